"""Sends new rows, whose outcomes are known, through a fit's `Selection`, and codes them as its own were."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.declarations import declarations_for, inspected
from logit_report.data.cleaning.variables import Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import labels_of, raw_values, unseen_level
from logit_report.data.new_data import Unseen, recoded
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.data.sample.criteria import Criteria, Step
from logit_report.data.sample.doubts import ask_about_table, ask_about_weights
from logit_report.data.sample.inheritance import (
    Reading,
    design_in,
    has_columns,
    inherited_options,
    inherited_steps,
    steps_to_read,
)
from logit_report.data.sample.joint import with_joint_columns
from logit_report.data.sample.roles import is_missing, require_numbers
from logit_report.data.sample.selection import Selected, Selection, pilot_rows
from logit_report.data.strata import Strata
from logit_report.formula.expressions import Call, ColumnRef, Node
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

Variables = Mapping[str, Variable]


@dataclass(frozen=True)
class Observed:
    """New rows with their outcomes, coded as the fit's were.

    The account of `selected` counts a row as used even if it was dropped for an unseen level. `lacks_groups`
    says that the fitted rows were in clusters, and that nothing tells whether these are.
    """

    selected: Source[Selected]
    options: Options
    steps: Sequence[Step]
    strata: Strata | None
    lacks_groups: bool
    notes: Sequence[Note]
    cell_notes: Sequence[Note]
    path: Path | None
    index: pd.Index[Any] | None


@contextmanager
def read_observed(data: Any, dataset: Dataset, reading: Reading) -> Iterator[Observed]:
    """Reads the new rows. Weights, clusters and the like come from the fit's columns, unless named anew."""
    formula, given = dataset.formula, Options.of(reading.options)
    known = {**dataset.variables, **_variables_of(formula.outcome.node)}
    inherited = inherited_options(dataset.options, given, list(known))
    table = open_table(data, [*known, *chain(*given.role_columns.values())], inherited)
    with table.locating_errors():
        options, notes, lacks_groups = design_in(table, inherited, given, reading)
        steps = steps_to_read(table, dataset.options, reading.subset)
        extra = [part for part in dataset.described if has_columns(table, part.variables)]
        described = {part.name: dataset.other_variables[part.name] for part in extra}
        beside = [*(step.condition for step in steps), *extra]
        columns = with_joint_columns(_columns(table, formula, described | known, beside, options), options)
        variables = columns.variables
        if reading.subset is None:
            steps = inherited_steps(formula, steps, columns, options)
        else:
            steps = [step.bound({name: found.levels for name, found in variables.items()}) for step in steps]
        options = options.changed(subset=[{s.words: s.condition.name} for s in steps] or None)
        ask_about_table(table, options, list(known))
        require_numbers(formula.outcome, variables, options)
        selection = Selection(
            columns.readers,
            options,
            Criteria(steps, variables),
            formula.outcome.name,
            partial(_outcomes, formula.outcome, variables, known),
            required=list(dict.fromkeys([*known, *options.roles.values()])),
            kept=[name for name in known | described if name not in formula.outcome.variables],
        ).with_design(columns.chunks)
        selected = columns.chunks.expand(selection.select)
        if given.weights or given.counts:
            rows = selected.view(lambda some: some.rows)
            count, pilots = rows.sum(lambda some: (len(some), pilot_rows(columns.rows, some)))
            if count:
                ask_about_weights(table, options, rows, Rows.joined(pilots), count)
        table.require_answers()
        coded = partial(_coded_as_fitted, dataset, variables, reading.unseen)
        yield Observed(
            selected.map(coded),
            options,
            steps,
            selection.strata,
            lacks_groups,
            notes,
            [*table.notes, *(note for reader in columns.readers.values() for note in reader.notes)],
            table.path and table.path.resolve(),
            table.index,
        )


def _variables_of(node: Node) -> dict[str, Variable]:
    if isinstance(node, Call):
        return {name: found for part in node.arguments for name, found in _variables_of(part).items()}
    if isinstance(node, ColumnRef):
        return {node.name: Variable(node.name, "number" if node.levels is None else "text", node.levels)}
    return {}


def _outcomes(outcome: Expression, found: Variables, known: Variables, rows: Rows) -> Array:
    columns = {name: recoded(rows, found[name], known[name], "error") for name in outcome.variables}
    return raw_values(outcome, rows.setting(columns))


def _coded_as_fitted(dataset: Dataset, found: Variables, unseen: Unseen, selected: Selected) -> Selected:
    """The roles keep the new table's own codes, even if their columns are predictors too."""
    rows, outcome = selected.rows, dataset.formula.outcome
    codes = dataset.outcome.codes(rows.y)
    if codes.min(initial=0) < 0:
        row = int(np.argmin(codes))
        (label,) = labels_of([rows.y[row]], outcome, boolean=False)
        raise unseen_level(outcome.name, label, dataset.outcome.labels, rows.position[row])
    columns, is_seen = {}, np.ones(len(rows), bool)
    for name in rows.columns:
        if known := dataset.variables.get(name):
            columns[name] = recoded(rows, found[name], known, unseen)
            is_seen &= ~is_missing(known, columns[name])
        else:  # A described column costs no row, so a level that the fit never saw becomes a gap.
            known, has_value = dataset.other_variables[name], ~is_missing(found[name], rows.columns[name])
            columns[name] = np.full(len(rows), np.nan if known.levels is None else -1)
            columns[name][has_value] = recoded(rows.where(has_value), found[name], known, "missing")
    return replace(selected, rows=replace(rows, columns=columns, y=codes).where(is_seen))


def _columns(
    table: InputTable,
    formula: Formula,
    known: Mapping[str, Variable],
    beside: Sequence[Expression],
    options: Options,
) -> Columns:
    """Reads each `known` column as numbers or as categories, whichever it was in the fit."""
    everything = replace(formula, terms=(*formula.terms, tuple(beside)), group=None)
    declarations = declarations_for([everything], options)
    for name, variable in known.items():
        declarations[name] = declarations[name].as_fitted(variable.levels)
    return inspected(table, declarations, options, formula.outcome.column)
