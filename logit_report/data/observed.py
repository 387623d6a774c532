"""Reads new rows with their outcomes and their sample design, to judge a model by."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.codes import ask_about_codes
from logit_report.data.cleaning.columns import Columns, inspect_columns, read_rows
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.declarations import declarations_for
from logit_report.data.cleaning.totals import refuse_totals
from logit_report.data.cleaning.variables import Reader, Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import labels_of, raw_values, unseen_level
from logit_report.data.new_data import Unseen, recoded, variables_in
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.data.request import steps_of
from logit_report.data.sample.criteria import Criteria, Step
from logit_report.data.sample.joint import with_joint_columns
from logit_report.data.sample.replicates import require_replicates, with_prefix
from logit_report.data.sample.roles import is_missing, require_numbers
from logit_report.data.sample.selection import Selected, Selection
from logit_report.data.strata import Strata
from logit_report.errors import LogitReportError, require_choice
from logit_report.formula.expressions import bind
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.names import find_level, fold_name
from logit_report.support.notes import Note

Variables = Mapping[str, Variable]

_DESIGN = ("counts", "weights", "cluster", "strata", "fpc")


@dataclass(frozen=True)
class Reading:
    """What the caller says of the new table. `options` are like those of a fit."""

    options: Mapping[str, Any] = field(default_factory=dict)
    subset: Any = None  # criteria as in a fit; False for all rows; None for the fit's own
    independent: bool = False
    unseen: Unseen = "error"

    def __post_init__(self) -> None:
        require_choice("unseen", self.unseen, ("error", "missing"))
        criteria = Options(subset=self.subset).criteria
        if not (isinstance(self.subset, bool) or all(isinstance(text, str) for _, text in criteria)):
            raise LogitReportError("subset= takes a condition such as 'age >= 20', or False for all rows.")
        if self.independent and any(self.options.get(role) for role in ("cluster", "strata", "fpc")):
            raise LogitReportError("independent=True rules out cluster=, strata= and fpc=. Choose one.")


@dataclass(frozen=True)
class Observed:
    selected: Source[Selected]  # coded as in the fit; `used` also counts rows dropped for an unseen level
    options: Options
    steps: Sequence[Step]
    strata: Strata | None
    lacks_groups: bool  # the fitted rows were in clusters, and nothing says whether these are
    notes: Sequence[Note]
    cell_notes: Sequence[Note]
    path: Path | None
    index: pd.Index[Any] | None


@contextmanager
def read_observed(data: Any, dataset: Dataset, reading: Reading) -> Iterator[Observed]:
    """A role that the caller does not name is played by the fit's column, if the table has it."""
    formula, given = dataset.formula, Options.of(reading.options)
    known = {**dataset.variables, **variables_in(formula.outcome.node)}
    inherited = _inherited(dataset.options, given, list(known))
    table = open_table(data, [*known, *chain(*given.role_columns.values())], inherited)
    with table.locating_errors():
        options, notes, lacks_groups = _design_in(table, inherited, given, reading)
        steps = _steps(table, dataset.options, reading.subset)
        columns = with_joint_columns(_columns(table, formula, known, steps, options), options)
        variables = {name: reader.variable for name, reader in columns.readers.items()}
        if reading.subset is None:
            steps = _inherited_steps(formula, steps, columns, options)
        else:
            steps = [
                _bound(step, {name: found.levels for name, found in variables.items()}) for step in steps
            ]
        options = options.changed(subset=[{s.words: s.condition.name} for s in steps] or None)
        require_numbers(formula.outcome, variables, options)
        selection = Selection(
            columns.readers,
            options,
            Criteria(steps, variables),
            formula.outcome.name,
            partial(_outcomes, formula.outcome, variables, known),
            required=list(dict.fromkeys([*known, *options.roles.values()])),
            kept=[name for name in known if name not in formula.outcome.variables],
        ).with_design(columns.chunks)
        coded = partial(_coded_as_fitted, dataset, variables, reading.unseen)
        yield Observed(
            columns.chunks.expand(selection.select).map(coded),
            options,
            steps,
            selection.strata,
            lacks_groups,
            notes,
            [*table.notes, *(note for reader in columns.readers.values() for note in reader.notes)],
            table.path and table.path.resolve(),
            table.index,
        )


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
    known = dataset.variables
    columns = {name: recoded(rows, found[name], known[name], unseen) for name in rows.columns}
    is_seen = np.ones(len(rows), bool)
    for name, values in columns.items():
        is_seen &= ~is_missing(known[name], values)
    return replace(selected, rows=replace(rows, columns=columns, y=codes).where(is_seen))


def _missing(fitted: Options, given: Options, names: Sequence[str]) -> Any:
    """A dictionary replaces the fit's codes of the columns that it names, and a list adds to them."""
    if fitted.missing is None or given.missing is None:
        return given.missing if fitted.missing is None else fitted.missing
    names = [*names, *fitted.roles.values(), *given.roles.values()]
    own = fitted.missing if isinstance(fitted.missing, Mapping) else dict.fromkeys(names, fitted.missing)
    if isinstance(given.missing, Mapping):
        return {**own, **given.missing}
    return {name: [*own.get(name, ()), *given.missing] for name in (*names, *own)}


def _inherited(fitted: Options, given: Options, names: Sequence[str]) -> Options:
    """The fit's options without those that spoke of its own file, or of how it was estimated."""
    return fitted.changed(
        missing=_missing(fitted, given, names),
        sheet=given.sheet,
        encoding=given.encoding,
        decimal=given.decimal,
        memory=given.memory or fitted.memory,
        cluster=fitted.cluster or fitted.group,
        group=None,
        cov=None,
    )


def _design_in(
    table: InputTable, fitted: Options, given: Options, reading: Reading
) -> tuple[Options, list[Note], bool]:
    if fitted.imputed and _has_columns(table, [fitted.imputed]) and isinstance(reading.subset, bool | None):
        raise LogitReportError(
            f"The new table has the column {fitted.imputed!r}, so its rows may be imputed copies of each "
            f"other. Take one copy, as with subset='{fitted.imputed} == 1'."
        )
    roles: dict[str, Any] = {}
    absent = []
    for role in _DESIGN:
        name = getattr(given, role) or getattr(fitted, role)
        is_ignored = reading.independent and role in ("cluster", "strata", "fpc")
        if is_ignored or (given.unweighted and role in ("counts", "weights")):
            name = None
        elif name and not getattr(given, role) and not _has_columns(table, fitted.role_columns[role]):
            absent.append(role)
            name = None
        roles[role] = name
    if not (roles["counts"] or roles["weights"] or given.unweighted):
        table.ask_about_saved_weight()
    notes = [Note(f"lacks_{role}", variable=getattr(fitted, role)) for role in absent]
    if "strata" in absent:  # the units may be numbered within strata, and the populations are theirs
        roles["fpc"] = None
    lacks_groups = "cluster" in absent or (
        "strata" in absent and bool(roles["cluster"]) and not given.cluster
    )
    roles |= _replicates_in(table, fitted, given, roles["weights"] if not reading.independent else None)
    lacks_groups |= bool(
        fitted.replicates and not (roles["replicates"] or reading.independent or given.roles)
    )
    if lacks_groups:
        notes.append(Note("no_intervals"))
    return fitted.changed(imputed=None, **roles), notes, lacks_groups


def _replicates_in(table: InputTable, fitted: Options, given: Options, weights: str | None) -> dict[str, Any]:
    """The caller's replicate weights, or else the fit's if the table has them."""
    own = given if given.replicates else fitted
    names = own.replicates or ()
    if isinstance(names, str):
        names = with_prefix(names, table.header, [weights or ""])
    if given.replicates:
        require_replicates(names, given, table.header)
    elif not (weights and _has_columns(table, names)) or given.cluster or given.strata:
        names = ()
    return {"replicates": names or None, "replicate_scale": own.replicate_scale if names else None}


def _steps(table: InputTable, fitted: Options, subset: Any) -> list[Step]:
    """The caller's criteria or, without any, those of the fit whose columns the table has."""
    if subset is False:
        return []
    if subset not in (None, True):
        return steps_of(fitted.changed(subset=subset))
    steps = steps_of(fitted)
    return [step for step in steps if subset or _has_columns(table, step.condition.variables)]


def _has_columns(table: InputTable, names: Iterable[str]) -> bool:
    return set(map(fold_name, names)) <= set(map(fold_name, table.header))


def _columns(
    table: InputTable,
    formula: Formula,
    known: Mapping[str, Variable],
    steps: Sequence[Step],
    options: Options,
) -> Columns:
    declarations = declarations_for([replace(formula, group=None), _of_conditions(formula, steps)], options)
    for name, variable in known.items():
        declarations[name] = Declaration(
            levels=variable.levels,
            fitted_as_text=variable.levels is not None,
            missing=declarations[name].missing,
            is_amount=declarations[name].is_amount,
            is_answered=declarations[name].is_answered,
            compared=declarations[name].compared,
        )
    columns = inspect_columns(table, declarations, options.decimal)
    if not columns.rows:
        raise LogitReportError(
            "The new table has a header but no rows. Check the file, or the filter applied."
        )
    refuse_totals(table, columns, formula.outcome.column, options)
    ask_about_codes(table, columns, declarations)
    return columns


def _bound(step: Step, levels: Mapping[str, Any]) -> Step:
    return replace(step, condition=replace(step.condition, node=bind(step.condition.node, levels)))


def _inherited_steps(
    formula: Formula, steps: Sequence[Step], columns: Columns, options: Options
) -> list[Step]:
    """The fit's criteria that all new rows meet.

    One that no new row meets only set rows aside to test the model. One that some meet may say whom the model
    is for, so the caller must decide.
    """
    variables = {name: reader.variable for name, reader in columns.readers.items()}
    uses = declarations_for([_of_conditions(formula, steps)], options)
    # A criterion may name a level, such as a site, that the new rows lack.
    levels = {name: _with_absent(variables[name].levels, use.compared) for name, use in uses.items()}
    met = []
    for step in (_bound(step, levels) for step in steps):
        inside = columns.chunks.sum(partial(_count_inside, Criteria([step], variables), columns.readers))
        if 0 < inside < columns.rows:
            raise LogitReportError(
                f"The model was fitted to rows where {step.condition.name}, and {inside:,} of the "
                f"{columns.rows:,} new rows are such. Say which to use: subset={step.condition.name!r}, "
                "another condition, or subset=False for all."
            )
        if inside:
            met.append(step)
    return met


def _count_inside(criteria: Criteria, readers: Mapping[str, Reader], chunk: Chunk) -> int:
    return int(criteria.judge(read_rows(readers, chunk)).met.sum())


def _of_conditions(formula: Formula, steps: Sequence[Step]) -> Formula:
    return replace(formula, terms=tuple((step.condition,) for step in steps), group=None)


def _with_absent(levels: tuple[Any, ...] | None, named: Sequence[Any]) -> tuple[Any, ...] | None:
    return levels and (*levels, *dict.fromkeys(v for v in named if find_level(v, levels) is None))
