"""What a table of new rows takes over from the fit: missing codes, the design's columns and the criteria."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.data.cells import Chunk
from logit_report.data.cleaning.columns import Columns, read_rows
from logit_report.data.cleaning.declarations import declarations_for
from logit_report.data.cleaning.variables import Reader
from logit_report.data.new_data import Unseen
from logit_report.data.readers.table import InputTable
from logit_report.data.request import steps_of
from logit_report.data.sample.criteria import Criteria, Step
from logit_report.data.sample.replicates import require_replicates, with_prefix
from logit_report.errors import LogitReportError, require_choice
from logit_report.formula.parser import Formula, quoted
from logit_report.options import Options
from logit_report.support.names import find_level, fold_name
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, refusal

_DESIGN = ("counts", "weights", "cluster", "strata", "fpc")


@dataclass(frozen=True)
class Reading:
    """The caller's instructions for reading a table of new rows.

    `options` are like those of a fit. `subset` holds criteria, or False for all rows. True applies the
    fit's criteria, and None leaves the choice to `inherited_steps`.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    subset: Any = None
    independent: bool = False
    unseen: Unseen = "error"

    def __post_init__(self) -> None:
        require_choice("unseen", self.unseen, ("error", "missing"))
        criteria = Options(subset=self.subset).criteria
        if not (isinstance(self.subset, bool) or all(isinstance(text, str) for _, text in criteria)):
            raise LogitReportError("subset= takes a condition such as 'age >= 20', or False for all rows.")
        if self.independent and any(self.options.get(role) for role in ("cluster", "strata", "fpc")):
            raise LogitReportError("independent=True rules out cluster=, strata= and fpc=. Choose one.")


def _missing(fitted: Options, given: Options, names: Sequence[str]) -> Any:
    """A dictionary replaces the fit's codes of the columns that it names, and a list adds to them."""
    if fitted.missing is None or given.missing is None:
        return given.missing if fitted.missing is None else fitted.missing
    names = [*names, *fitted.roles.values(), *given.roles.values()]
    own = fitted.missing if isinstance(fitted.missing, Mapping) else dict.fromkeys(names, fitted.missing)
    if isinstance(given.missing, Mapping):
        return {**own, **given.missing}
    return {name: [*own.get(name, ()), *given.missing] for name in (*names, *own)}


def inherited_options(fitted: Options, given: Options, names: Sequence[str]) -> Options:
    """Drop the options that spoke of the fit's own file, and count its groups as clusters."""
    return fitted.changed(
        missing=_missing(fitted, given, names),
        sheet=given.sheet,
        encoding=given.encoding,
        decimal=given.decimal,
        unweighted=given.unweighted,
        memory=given.memory or fitted.memory,
        cluster=fitted.cluster or fitted.group,
        group=None,
        confirmed=(*fitted.confirmed, *given.confirmed),
    )


def design_in(
    table: InputTable, fitted: Options, given: Options, reading: Reading
) -> tuple[Options, list[Note], bool]:
    """Give the new table's options, notes on the roles that it lacks, and whether its groups are unknown."""
    if fitted.imputed and has_columns(table, [fitted.imputed]) and isinstance(reading.subset, bool | None):
        raise refusal("new_copies", fitted.imputed, answer=Answer("subset", f"{quoted(fitted.imputed)} == 1"))
    roles: dict[str, Any] = {}
    absent = []
    for role in _DESIGN:
        name = getattr(given, role) or getattr(fitted, role)
        is_ignored = reading.independent and role in ("cluster", "strata", "fpc")
        if is_ignored or (given.unweighted and role in ("counts", "weights")):
            name = None
        elif name and not getattr(given, role) and not has_columns(table, fitted.role_columns[role]):
            absent.append(role)
            name = None
        roles[role] = name
    notes = [Note(f"lacks_{role}", variable=getattr(fitted, role)) for role in absent]
    if "strata" in absent:  # The units may be numbered within strata, and the populations are theirs.
        roles["fpc"] = None
    roles |= _replicates_in(table, fitted, given, roles["weights"] if not reading.independent else None)
    lacks_units = "cluster" in absent or ("strata" in absent and roles["cluster"] and not given.cluster)
    lacks_replicates = fitted.replicates and not (roles["replicates"] or reading.independent or given.roles)
    if lacks_groups := bool(lacks_units or lacks_replicates):
        notes.append(Note("no_intervals"))
    return fitted.changed(imputed=None, cov=_inherited_cov(fitted.cov, roles), **roles), notes, lacks_groups


def _inherited_cov(cov: str | None, roles: Mapping[str, Any]) -> str | None:
    """A chosen estimator for clusters or a survey still holds, if the new table has the columns for it."""
    has_units = roles["cluster"] and not (roles["strata"] or roles["fpc"])
    applies = {"CR1": has_units, "CR3": has_units, "linearised": roles["weights"] and not roles["replicates"]}
    return cov if applies.get(cov or "") else None


def _replicates_in(table: InputTable, fitted: Options, given: Options, weights: str | None) -> dict[str, Any]:
    """Choose the caller's replicate weights, or else the fit's if the table has them."""
    own = given if given.replicates else fitted
    names = own.replicates or ()
    if isinstance(names, str):
        names = with_prefix(names, table.header, [weights or ""])
    if given.replicates:
        require_replicates(names, given, table.header)
    elif not (weights and has_columns(table, names)) or given.cluster or given.strata:
        names = ()
    return {"replicates": names or None, "replicate_scale": own.replicate_scale if names else None}


def steps_to_read(table: InputTable, fitted: Options, subset: Any) -> list[Step]:
    """Choose the caller's criteria or, without any, those of the fit whose columns the table has."""
    if subset is False:
        return []
    if subset not in (None, True):
        return steps_of(fitted.changed(subset=subset))
    steps = steps_of(fitted)
    return [step for step in steps if subset or has_columns(table, step.condition.variables)]


def has_columns(table: InputTable, names: Iterable[str]) -> bool:
    return set(map(fold_name, names)) <= set(map(fold_name, table.header))


def inherited_steps(
    formula: Formula, steps: Sequence[Step], columns: Columns, options: Options
) -> list[Step]:
    """Keep those of the fit's criteria that all new rows meet.

    A criterion that no new row meets, such as year < 2020, split the data into rows to fit and rows to test,
    so it is dropped. One that only some meet may say whom the model is for, so the caller must decide.
    """
    variables = columns.variables
    conditions = replace(formula, terms=tuple((step.condition,) for step in steps), group=None)
    uses = declarations_for([conditions], options)
    # A criterion may name a level, such as a site, that the new rows lack.
    levels = {name: _with_absent(variables[name].levels, use.compared) for name, use in uses.items()}

    def count_inside(some: Sequence[Step]) -> int:
        return columns.chunks.sum(partial(_count_inside, Criteria(some, variables), columns.readers))

    met = [step for step in (step.bound(levels) for step in steps) if count_inside([step])]
    if met and (inside := count_inside(met)) < columns.rows:
        texts = [step.condition.name for step in met]
        condition = texts[0] if len(met) == 1 else " and ".join(f"({text})" for text in texts)
        answers: dict[str, Any] = {"answer": Answer("subset", condition), "all": Answer("subset", False)}
        raise refusal("which_new_rows", condition=condition, inside=inside, count=columns.rows, **answers)
    return met


def _count_inside(criteria: Criteria, readers: Mapping[str, Reader], chunk: Chunk) -> int:
    return int(np.sum(criteria.judge(read_rows(readers, chunk)).met == len(criteria.steps)))


def _with_absent(levels: tuple[Any, ...] | None, named: Sequence[Any]) -> tuple[Any, ...] | None:
    return levels and (*levels, *dict.fromkeys(v for v in named if find_level(v, levels) is None))
