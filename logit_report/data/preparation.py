"""From a formula and a table to the rows that a model uses, and the `Dataset` that describes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.declarations import read_columns
from logit_report.data.cleaning.variables import Variable
from logit_report.data.dataset import Dataset, row_counts
from logit_report.data.levels import Counts, Levels, first_row, labels_of, raw_values
from logit_report.data.outcome import outcome_levels
from logit_report.data.readers.table import InputTable
from logit_report.data.request import Request
from logit_report.data.sample.criteria import Criteria, Step, with_counts
from logit_report.data.sample.doubts import ask_about_weights
from logit_report.data.sample.joint import with_joint_columns
from logit_report.data.sample.roles import require_numbers
from logit_report.data.sample.selection import Account, Selected, Selection, outcome_counts, pilot_rows
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.questions import Answer, QuestionError, refusal


def prepare(
    table: InputTable, request: Request, formula: Formula, options: Options
) -> tuple[Dataset, Source[Rows]]:
    """Read the rows for one formula. They must be complete for the others too, so that all share them."""
    companions = [other for other in request.formulas if other is not formula]
    if request.extras:
        companions.append(replace(formula, terms=(tuple(request.extras),)))
    as_given, options = options.replicates, options.changed(replicates=request.replicates)
    options, columns = read_columns(table, formula, companions, options.with_group(formula.group))
    columns = with_joint_columns(columns, options)
    variables = columns.variables
    levels = {name: variable.levels for name, variable in variables.items()}
    bound = partial(Expression.bound, levels=levels)
    terms = tuple(tuple(map(bound, term)) for term in formula.terms)
    formula = replace(formula, outcome=bound(formula.outcome), terms=terms)
    require_numbers(formula.outcome, variables, options)
    steps = [step.bound(levels) for step in request.steps]

    selection = _selection(request, formula, options, columns, Criteria(steps, variables))
    selected = columns.chunks.expand(selection.select)
    by_copy = selected.sum(partial(_summary, columns.rows))
    _, counted, weighed, pilots = by_copy[_first_of(by_copy, options)]
    account = Account.mean([by_copy[copy][0] for copy in sorted(by_copy) if copy])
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
    ask_about_weights(table, options, selected.view(attrgetter("rows")), pilot, account.used)
    table.require_answers()
    frequency, weights = (np.array([by_key[key] for key in outcome.keys]) for by_key in (counted, weighed))
    rescale = frequency.sum() / weights.sum()  # Sampling weights get a mean of 1.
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
        **row_counts(account, steps),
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
        indicators={name for name, reader in columns.readers.items() if reader.extent == Extent(0, 1)},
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


def _summary(total: int, selected: Selected) -> dict[int, _Summary]:
    rows = selected.rows
    return {selected.copy: (selected.account, *outcome_counts(rows), pilot_rows(total, rows))}


def _first_of(by_copy: Mapping[int, _Summary], options: Options) -> int:
    """Check that stacked copies match each other, and give the number of the first completed one."""
    if not options.imputed:
        return 1
    completed = sorted(by_copy.keys() - {0})
    if len(completed) < 2:
        raise refusal("few_copies", options.imputed, count=len(completed), answer=Answer("impute"))
    first, (account, outcomes, *_) = completed[0], by_copy[completed[0]]
    for copy, (other, values, *_) in sorted(by_copy.items()):
        if other.read != account.read:
            sizes: dict[str, Any] = {"first": first, "rows": account.read, "copy": copy, "other": other.read}
            raise refusal("unequal_copies", options.imputed, answer=Answer("subset"), **sizes)
        if values.keys() - outcomes.keys():
            raise refusal("unlike_copies", options.imputed, first=first, copy=copy)
    return first


def _no_rows_error(account: Account, steps: Sequence[Step]) -> QuestionError:
    if not account.inside:
        counted = with_counts(steps, account.read, account.exclusions)
        last = next(step for step in counted if not step.remaining)
        rows = last.failed + last.unknown
        key = "none_meets" if rows == account.read else "none_left_meets"
        return refusal(key, count=rows, condition=last.condition.name, option=Answer("subset"))
    if account.complete:
        return refusal("all_weightless")
    by_size = sorted(account.missing.items(), key=lambda gap: -gap[1])
    gaps = ", ".join(f"{name!r} ({count:,})" for name, count in by_size)
    return refusal("none_complete", worst=by_size[0][0], count=account.inside, gaps=gaps)


def _outcome_labels(
    outcome: Expression, frequency: Counts, variables: Mapping[str, Variable], options: Options
) -> list[Any]:
    variable = variables.get(outcome.column or "")
    if options.trials and len(frequency) < 2:
        raise refusal("only_events" if 1.0 in frequency else "no_events", outcome.name)
    boolean = variable is not None and variable.kind == "boolean" and not options.trials
    return labels_of(sorted(frequency), outcome, boolean)


def _outcome_values(selected: Selected) -> tuple[Array, Array]:
    return selected.rows.y, selected.rows.position


def _coded(outcome: Levels, rescale: float, selected: Selected) -> list[Rows]:
    rows = selected.rows
    weight = rows.weight if rows.weight is None or rows.weight is rows.frequency else rows.weight * rescale
    rows = replace(rows, y=outcome.codes(rows.y), weight=weight)
    if rows.y.min(initial=0) < 0:  # Only a row outside the subset can have another outcome.
        rows = rows.where(rows.y >= 0)
    return [rows] if len(rows) else []
