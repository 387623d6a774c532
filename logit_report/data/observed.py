"""Reads new rows with their outcomes and their sample design, to judge a model by."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.codes import ask_about_codes
from logit_report.data.cleaning.columns import Columns, complete_rows, inspect_columns, read_rows
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.declarations import declarations_for
from logit_report.data.cleaning.totals import refuse_totals
from logit_report.data.cleaning.variables import Reader, Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import Levels, labels_of, raw_values, unseen_level
from logit_report.data.new_data import Unseen, recoded, variables_in
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.data.roles import require_numbers
from logit_report.data.selection import Account, Selected, meets, with_design
from logit_report.data.strata import Strata, read_strata
from logit_report.errors import LogitReportError, require_choice
from logit_report.formula.expressions import bind
from logit_report.formula.parser import Expression, Formula, parse_condition
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.names import find_level, fold_name
from logit_report.support.notes import Note

_DESIGN = ("counts", "weights", "cluster", "strata", "fpc")


@dataclass(frozen=True)
class Reading:
    """What the caller says of the new table. `options` are like those of a fit."""

    options: Mapping[str, Any] = field(default_factory=dict)
    subset: str | bool | None = None
    independent: bool = False
    unseen: Unseen = "error"

    def __post_init__(self) -> None:
        require_choice("unseen", self.unseen, ("error", "missing"))
        if not isinstance(self.subset, str | bool | None):
            raise LogitReportError("subset= takes a condition such as 'age >= 20', or False for all rows.")
        if self.independent and any(self.options.get(role) for role in ("cluster", "strata", "fpc")):
            raise LogitReportError("independent=True rules out cluster=, strata= and fpc=. Choose one.")


@dataclass(frozen=True)
class Observed:
    selected: Source[Selected]  # coded as in the fit; `used` also counts rows dropped for an unseen level
    options: Options
    strata: Strata | None
    lacks_groups: bool  # the fitted rows were in clusters, and nothing says whether these are
    notes: Sequence[Note]
    cell_notes: Sequence[Note]
    path: Path | None
    index: pd.Index[Any] | None


@dataclass(frozen=True)
class _Selection:
    readers: Mapping[str, Reader]
    known: Mapping[str, Variable]  # as the fit had them
    outcome: Expression
    levels: Levels
    options: Options
    subset: Expression | None
    strata: Strata | None
    unseen: Unseen

    def select(self, chunk: Chunk) -> Selected:
        rows = read_rows(self.readers, chunk)
        inside = rows.where(meets(self.subset, self.readers, rows)) if self.subset else rows
        needed = dict.fromkeys([*self.known, *self.options.roles.values()])
        complete, missing = complete_rows(self.readers, inside.keeping(needed))
        if not len(complete):
            return Selected(complete, Account(len(rows), len(inside), 0, 0, missing), 1)
        # The design's columns keep the new table's own codes, even if they are predictors too.
        complete = replace(complete, y=self._outcomes(complete))
        used, count = with_design(complete, self.outcome.name, self.options, self.strata)
        account = Account(len(rows), len(inside), len(complete), count, missing)
        return Selected(self._coded(used), account, 1)

    def _outcomes(self, rows: Rows) -> Array:
        columns = {name: self._column(rows, name, "error") for name in self.outcome.variables}
        return raw_values(self.outcome, rows.setting(columns))

    def _coded(self, rows: Rows) -> Rows:
        codes = self.levels.codes(rows.y)
        if codes.min(initial=0) < 0:
            row = int(np.argmin(codes))
            (label,) = labels_of([rows.y[row]], self.outcome, boolean=False)
            raise unseen_level(self.outcome.name, label, self.levels.labels, rows.position[row])
        names = [name for name in self.known if name not in self.outcome.variables]
        columns = {name: self._column(rows, name, self.unseen) for name in names}
        is_seen = np.ones(len(rows), bool)
        for name in names:
            if self.known[name].levels is not None:
                is_seen &= columns[name] >= 0
        return replace(rows, columns=columns, y=codes).where(is_seen)

    def _column(self, rows: Rows, name: str, unseen: Unseen) -> Array:
        return recoded(rows, self.readers[name].variable, self.known[name], unseen)


@contextmanager
def read_observed(data: Any, dataset: Dataset, reading: Reading) -> Iterator[Observed]:
    """A role that the caller does not name is played by the fit's column, if the table has it."""
    formula, given = dataset.formula, Options.of(reading.options)
    known = {**dataset.variables, **variables_in(formula.outcome.node)}
    inherited = _inherited(dataset.options, given, list(known))
    table = open_table(data, [*known, *given.roles.values()], inherited)
    with table.locating_errors():
        options, notes, lacks_groups = _design_in(table, inherited, given, reading)
        subset = _condition(table, dataset.options, reading.subset)
        columns = _columns(table, formula, known, subset, options)
        variables = {name: reader.variable for name, reader in columns.readers.items()}
        if subset:
            levels = {name: variable.levels for name, variable in variables.items()}
            if reading.subset is None:  # the fit's condition may name a site that these rows lack
                uses = declarations_for([replace(formula, terms=((subset,),))], options)
                levels |= {name: _with_absent(levels[name], uses[name].compared) for name in subset.variables}
            subset = replace(subset, node=bind(subset.node, levels))
        if subset and reading.subset is None:
            subset = subset if _holds_for_all(columns, subset) else None
        options = options.changed(subset=subset.name if subset else None)
        require_numbers(formula.outcome, variables, options)
        everything = columns.chunks.view(partial(read_rows, columns.readers))
        strata = read_strata(everything, variables, options) if options.is_survey else None
        selection = _Selection(
            columns.readers, known, formula.outcome, dataset.outcome, options, subset, strata, reading.unseen
        )
        cell_notes = [*table.notes, *(note for reader in columns.readers.values() for note in reader.notes)]
        yield Observed(
            columns.chunks.map(selection.select),
            options,
            strata,
            lacks_groups,
            notes,
            cell_notes,
            table.path and table.path.resolve(),
            table.index,
        )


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
    header = set(map(fold_name, table.header))
    if fitted.imputed and fold_name(fitted.imputed) in header and not isinstance(reading.subset, str):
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
        elif name and not getattr(given, role) and fold_name(name) not in header:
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
    if lacks_groups:
        notes.append(Note("no_intervals"))
    return fitted.changed(imputed=None, **roles), notes, lacks_groups


def _condition(table: InputTable, fitted: Options, subset: str | bool | None) -> Expression | None:
    text = subset if isinstance(subset, str) else fitted.subset
    if subset is False or text is None:
        return None
    condition = parse_condition(text, fitted.functions, "subset")
    header = set(map(fold_name, table.header))
    is_readable = all(fold_name(name) in header for name in condition.variables)
    return condition if is_readable or subset is not None else None


def _columns(
    table: InputTable,
    formula: Formula,
    known: Mapping[str, Variable],
    subset: Expression | None,
    options: Options,
) -> Columns:
    formula = replace(formula, group=None)
    declarations = declarations_for(
        [formula, replace(formula, terms=((subset,),) if subset else ())], options
    )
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


def _with_absent(levels: tuple[Any, ...] | None, named: Sequence[Any]) -> tuple[Any, ...] | None:
    return levels and (*levels, *dict.fromkeys(v for v in named if find_level(v, levels) is None))


def _holds_for_all(columns: Columns, subset: Expression) -> bool:
    """The fit's condition may say whom the model is for, or only which rows were set aside to test it."""
    readers = columns.readers
    inside = columns.chunks.sum(lambda chunk: int(meets(subset, readers, read_rows(readers, chunk)).sum()))
    if 0 < inside < columns.rows:
        raise LogitReportError(
            f"The model was fitted to rows where {subset.name}, and {inside:,} of the {columns.rows:,} "
            f"new rows are such. Say which to use: subset={subset.name!r}, another condition, or "
            "subset=False for all."
        )
    return bool(inside)
