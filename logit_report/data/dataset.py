"""From a formula and a table to the rows that a model uses, with an account of those left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.declarations import read_columns
from logit_report.data.cleaning.variables import Variable
from logit_report.data.levels import Counts, Levels, first_row, labels_of, raw_values
from logit_report.data.outcome import outcome_levels
from logit_report.data.readers.table import InputTable
from logit_report.data.request import Request
from logit_report.data.sample.criteria import Criteria, Step, with_counts
from logit_report.data.sample.doubts import ask_about_weights
from logit_report.data.sample.joint import with_joint_columns
from logit_report.data.sample.roles import require_numbers
from logit_report.data.sample.selection import Account, Selected, Selection, outcome_counts, pilot_rows
from logit_report.data.strata import Strata
from logit_report.errors import LogitReportError, listed
from logit_report.formula.expressions import bind
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note


@dataclass(frozen=True)
class Dataset:
    """All that is known about the rows of a fit, without the rows themselves."""

    formula: Formula
    options: Options
    variables: Mapping[str, Variable]
    labels: Mapping[str, str]
    outcome: Levels
    frequency: Array  # per outcome code
    weights: Array  # the same, with sampling weights
    rows_read: int
    rows_used: int
    rows_incomplete: int
    missing: Mapping[str, int]  # gaps per column, in the rows that were left out or are to be imputed
    pilot: Rows  # a few hundred rows from across the table
    notes: Sequence[Note]
    path: Path | None
    index: pd.Index[Any] | None
    rows_outside: int = 0  # the subset
    strata: Strata | None = None  # of a survey
    mean_weight: float = 1.0  # as the table has them
    other_variables: Mapping[str, Variable] = field(default_factory=dict)  # read beside the predictors
    subgroups: Sequence[Expression] = ()  # their columns travel with the rows, and may have gaps
    auxiliary: Sequence[Expression] = ()
    described: Sequence[Expression] = ()  # the columns of describe= that the formula does not use
    other_gaps: Mapping[str, int] = field(default_factory=dict)  # in the rows used, of columns like those
    steps: Sequence[Step] = ()  # the criteria of the subset, with the rows that each left out
    groups: Sequence[int] = ()  # the clusters or sets read, those left by each step, and those used
    replicates: tuple[str, ...] = ()  # the columns of replicate weights
    imputable: Sequence[str] = ()  # the columns whose gaps impute= fills
    pending: Sequence[str] = ()  # those of them on whose imputed values the subset depends

    @property
    def nobs(self) -> int:
        return round(float(self.frequency.sum()))

    @property
    def exclusions(self) -> Mapping[str, int]:
        """The gaps that cost rows, by column. Imputation fills all but the outcome's and the design's."""
        if not (self.options.impute or self.options.imputed):
            return self.missing
        needed = {*self.formula.outcome.variables, *self.options.roles.values()}
        return {name: count for name, count in self.missing.items() if name in needed} or self.missing

    def with_account(self, account: Account, steps: Sequence[Step]) -> Dataset:
        """The same model's dataset for another table, whose rows went through these steps."""
        return replace(self, **_counts(account, steps), missing=account.missing)

    @property
    def all_variables(self) -> dict[str, Variable]:
        return {**self.variables, **self.other_variables}

    def of_rows(self, rows: Source[Rows]) -> Dataset:
        """The same for some of its rows, or for a completed copy of them."""
        count, frequency, weights = rows.sum(partial(_totals, len(self.outcome))) or (0, np.zeros(1), None)
        if not frequency.all():
            absent = self.outcome.labels[int(np.argmin(frequency))]
            raise LogitReportError(
                f"None of these rows has the outcome {absent!r}, so they cannot be fitted."
            )
        return replace(self, frequency=frequency, weights=weights, rows_used=count)


def prepare(
    table: InputTable, request: Request, formula: Formula, options: Options
) -> tuple[Dataset, Source[Rows]]:
    """Rows must be complete for all the request's formulas, so that their models share them."""
    companions = [other for other in request.formulas if other is not formula]
    if request.extras:
        companions.append(replace(formula, terms=(tuple(request.extras),)))
    as_given, options = options.replicates, options.changed(replicates=request.replicates)
    options, columns = read_columns(table, formula, companions, options.with_group(formula.group))
    columns = with_joint_columns(columns, options)
    variables = {name: reader.variable for name, reader in columns.readers.items()}
    bound = partial(_bound, {name: variable.levels for name, variable in variables.items()})
    terms = tuple(tuple(map(bound, term)) for term in formula.terms)
    formula = replace(formula, outcome=bound(formula.outcome), terms=terms)
    require_numbers(formula.outcome, variables, options)
    steps = [replace(step, condition=bound(step.condition)) for step in request.steps]

    selection = _selection(request, formula, options, columns, Criteria(steps, variables))
    selected = columns.chunks.expand(selection.select)
    by_copy = selected.sum(partial(_summary, columns.rows))
    account, counted, weighed, pilots = by_copy[_first_of(by_copy, options)]
    if not account.used:
        raise _no_rows_error(account, steps)
    pilot = Rows.joined(pilots)
    outcome = outcome_levels(
        formula.outcome,
        counted,
        _outcome_labels(formula.outcome, counted, variables, options),
        options,
        pilot.y,
        partial(first_row, selected, _outcome_values),
        variables.get(formula.outcome.column or ""),
    )
    ask_about_weights(table, options, selected.map(attrgetter("rows")), pilot, account.used)
    table.require_answers()
    frequency, weights = (np.array([by_key[key] for key in outcome.keys]) for by_key in (counted, weighed))
    rescale = frequency.sum() / weights.sum()  # sampling weights get a mean of 1
    gaps = by_copy[0][0].missing if 0 in by_copy else account.missing
    counted_gaps = {*selection.required, *selection.criteria.imputed}
    joint = [options.roles[role] for role, parts in options.role_columns.items() if len(parts) > 1]
    places = table.find(name for name in columns.readers if name not in joint)
    predictors = {name: variables[name] for name in formula.predictors}
    dataset = Dataset(
        formula=formula,
        options=options.changed(replicates=as_given),
        variables=predictors,
        labels={n: table.labels[at] for n, at in places.items() if at in table.labels} | dict(options.labels),
        outcome=outcome,
        frequency=frequency,
        weights=weights * rescale,
        **_counts(account, steps),
        missing={name: gaps[name] for name in variables if name in gaps and name in counted_gaps},
        pilot=pilot,
        notes=[*table.notes, *(note for reader in columns.readers.values() for note in reader.notes)],
        path=table.path and table.path.resolve(),
        index=pd.RangeIndex(columns.rows) if options.imputed and table.index is None else table.index,
        strata=selection.strata,
        mean_weight=1 / rescale,
        other_variables={name: variables[name] for name in variables if name not in predictors},
        subgroups=list(map(bound, request.subgroups)),
        auxiliary=list(map(bound, request.auxiliary)),
        described=[bound(part) for part in request.described if part.name not in predictors],
        other_gaps={name: count for name, count in gaps.items() if name not in predictors},
        replicates=request.replicates,
        imputable=list(selection.criteria.imputed),
        pending=list(account.pending),
    )
    if account.pending:
        # Imputing from the subset alone would give every pending row a value inside it.
        wider = replace(selection, criteria=replace(selection.criteria, ignored=dataset.pending))
        selected = columns.chunks.expand(wider.select)
    return dataset, selected.expand(partial(_coded, outcome, rescale))


def _selection(
    request: Request, formula: Formula, options: Options, columns: Columns, criteria: Criteria
) -> Selection:
    predictors = [name for each in request.formulas for name in each.predictors]
    helping = [name for part in (*request.subgroups, *request.auxiliary) for name in part.variables]
    kept = [*formula.predictors, *helping, *(part.name for part in request.described)]
    required = {*options.roles.values(), *request.groups}
    required.update(name for each in request.formulas for name in each.outcome.variables)
    if options.impute:
        # All formulas' predictors are imputed together, so that their copies are completed alike.
        imputable = list(dict.fromkeys([*formula.predictors, *helping, *predictors]))
        kept += [*predictors, *(name for step in criteria.steps for name in step.condition.variables)]
        criteria = replace(criteria, imputed=[name for name in imputable if name not in required])
    else:
        required.update(predictors)
    selection = Selection(
        columns.readers,
        options,
        criteria,
        formula.outcome.name,
        partial(raw_values, formula.outcome),
        required=[name for name in columns.readers if name in required],
        kept=list(dict.fromkeys(kept)),
    )
    return selection.with_design(columns.chunks)


_Summary = tuple[Account, Counts, Counts, list[Rows]]


def _counts(account: Account, steps: Sequence[Step]) -> dict[str, Any]:
    return {
        "rows_read": account.read,
        "rows_outside": account.read - account.inside,
        "rows_incomplete": account.inside - account.complete,
        "rows_used": account.used,
        "steps": with_counts(steps, account.read, account.exclusions),
        "groups": account.group_counts(),
    }


def _bound(levels: Mapping[str, Any], part: Expression) -> Expression:
    node = bind(part.node, levels)
    return part if node is part.node else replace(part, node=node)


def _summary(total: int, selected: Selected) -> dict[int, _Summary]:
    rows = selected.rows
    return {selected.copy: (selected.account, *outcome_counts(rows), pilot_rows(total, rows))}


def _totals(outcomes: int, rows: Rows) -> tuple[int, Array, Array]:
    frequency, weights = (np.bincount(rows.y, w, outcomes) for w in (rows.frequency, rows.weight))
    return len(rows), frequency, weights


def _first_of(by_copy: Mapping[int, _Summary], options: Options) -> int:
    """The first completed copy, once it is clear that the others match it."""
    if not options.imputed:
        return 1
    completed = sorted(by_copy.keys() - {0})
    if len(completed) < 2:
        raise LogitReportError(
            f"{options.imputed!r} numbers {len(completed)} completed copies, and pooling needs at least two. "
            "Stack the copies as 1, 2, ..., with the incomplete original as 0, or use impute=."
        )
    account, outcomes, *_ = by_copy[completed[0]]
    for copy, (other, values, *_) in sorted(by_copy.items()):
        if other.read != account.read:
            raise LogitReportError(
                f"In {options.imputed!r}, copy {completed[0]} has {account.read:,} rows but copy {copy} has "
                f"{other.read:,}. Every copy must hold all rows: export them in the long form, and filter "
                "with subset=."
            )
        if values.keys() - outcomes.keys():
            raise LogitReportError(
                f"In {options.imputed!r}, copy {copy} has an outcome that copy {completed[0]} lacks. "
                "Check that the copies are of the same data."
            )
    return completed[0]


def _no_rows_error(account: Account, steps: Sequence[Step]) -> LogitReportError:
    missing = account.missing
    if not account.inside:
        last = next(
            step for step in with_counts(steps, account.read, account.exclusions) if not step.remaining
        )
        rows = last.failed + last.unknown
        which = "rows" if rows == account.read else "rows that the earlier criteria leave"
        return LogitReportError(
            f"None of the {rows:,} {which} meets the condition {last.condition.name!r}. Check its values and "
            "their spelling, or leave out subset=."
        )
    if account.complete:
        return LogitReportError(
            "Every row has a count, weight or number of trials of zero. Check that column."
        )
    gaps = ", ".join(f"{name!r} in {count:,}" for name, count in sorted(missing.items(), key=lambda m: -m[1]))
    return LogitReportError(
        f"No row is complete. Of {account.inside:,} rows, these columns are missing: {gaps}. Leave "
        f"{listed([max(missing, key=missing.__getitem__)])} out of the model, or fill it in."
    )


def _outcome_labels(
    outcome: Expression, frequency: Counts, variables: Mapping[str, Variable], options: Options
) -> list[Any]:
    variable = variables.get(outcome.column or "")
    if options.trials and len(frequency) < 2:
        amount = "all" if 1.0 in frequency else "none"
        raise LogitReportError(
            f"In {outcome.name!r}, {amount} of the trials are events, so there is nothing to model."
        )
    boolean = variable is not None and variable.kind == "boolean" and not options.trials
    return labels_of(sorted(frequency), outcome, boolean)


def _outcome_values(selected: Selected) -> tuple[Array, Array]:
    return selected.rows.y, selected.rows.position


def _coded(outcome: Levels, rescale: float, selected: Selected) -> list[Rows]:
    rows = selected.rows
    weight = rows.weight if rows.weight is None or rows.weight is rows.frequency else rows.weight * rescale
    rows = replace(rows, y=outcome.codes(rows.y), weight=weight)
    if rows.y.min(initial=0) < 0:  # a row outside the subset, which only helps to impute
        rows = rows.where(rows.y >= 0)
    return [rows] if len(rows) else []
