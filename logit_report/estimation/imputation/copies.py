"""The completed copies of a table, made here or elsewhere."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.data.sample.criteria import Criteria, in_whole_rows, with_counts
from logit_report.data.sample.roles import is_missing
from logit_report.data.sample.selection import pilot_rows
from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.chained import completed_copies, filled_at_random, gaps_of
from logit_report.estimation.imputation.groups import groupings
from logit_report.estimation.imputation.pooling import Copy, fit_copies, share_of
from logit_report.estimation.methods.rows_by_group import require_memory
from logit_report.estimation.model import FittedModel
from logit_report.estimation.single import design_of, fit_rows, terms_of
from logit_report.support.notes import Note


def fit_imputed(dataset: Dataset, source: Source[Rows]) -> FittedModel:
    """The rows have gaps under impute=, and hold all the copies under imputed=."""
    require_memory(source, "Multiple imputation")
    rows = Rows.joined(source.sum(lambda some: [some]))
    if dataset.options.imputed:
        numbers = rows.roles["imputed"]
        completed = [rows.where(numbers == number).detached() for number in np.unique(numbers) if number]
        return _pooled(dataset, completed, rows.where(numbers == 0).detached())
    gaps = gaps_of(dataset, rows)
    filled = filled_at_random(rows, gaps, np.random.default_rng(dataset.options.seed))
    dataset, source = _copy(dataset, filled)
    terms = terms_of(dataset, source)
    incomplete = [places for name, places in gaps.items() if name in (*dataset.variables, *dataset.pending)]
    if not incomplete:
        unneeded = replace(dataset, notes=[*dataset.notes, Note("nothing_to_impute")])
        return fit_rows(unneeded, Memory([rows]), terms, dataset.formula.intercept)
    width = design_of(dataset, terms, dataset.formula.intercept).stored_width + len(rows.columns)
    if 16 * len(rows) * width * (dataset.options.impute or 0) > dataset.options.memory_bytes:
        raise LogitReportError(
            f"{dataset.options.impute} completed copies of {len(rows):,} rows need more memory than is "
            "allowed. Raise memory=, or lower impute=."
        )
    complete = rows.take(np.delete(np.arange(len(rows)), np.concatenate(incomplete)))
    completed = completed_copies(dataset, rows, gaps, terms)
    if dataset.pending:
        criteria = Criteria(dataset.steps, dataset.all_variables)
        complete = complete.where(criteria.judge(complete).met == len(dataset.steps))
        dataset, completed = _within_subset(dataset, rows, completed)
    return _pooled(dataset, completed, complete.detached())


def _within_subset(dataset: Dataset, original: Rows, completed: list[Rows]) -> tuple[Dataset, list[Rows]]:
    """Keep each copy's rows that meet the criteria, and give the dataset the means of their counts."""
    variables, steps = dataset.all_variables, len(dataset.steps)
    criteria = Criteria(dataset.steps, variables)
    was_inside = replace(criteria, imputed=dataset.pending).judge(original).met == steps
    verdicts = [criteria.judge(rows, original) for rows in completed]
    are_inside = [verdict.met == steps for verdict in verdicts]
    shares = np.mean(are_inside, axis=0)
    leaving = np.mean([verdict.exclusions(steps, was_inside) for verdict in verdicts], axis=0)
    leaving = in_whole_rows(leaving, shares.sum())
    exclusions = np.array([(step.failed, step.unknown) for step in dataset.steps]) + leaving
    gaps = {
        name: round(shares @ is_missing(variables[name], values)) for name, values in original.columns.items()
    }
    keeps_groups = all(
        len(np.unique(codes[inside])) == len(np.unique(codes[was_inside]))
        for codes in groupings(original)
        for inside in are_inside
    )
    dataset = replace(
        dataset,
        steps=with_counts(dataset.steps, dataset.rows_read, exclusions),
        rows_outside=int(exclusions.sum()),
        rows_used=dataset.rows_used - int(leaving.sum()),
        missing={name: gaps[name] if name in dataset.imputable else n for name, n in dataset.missing.items()},
        other_gaps={name: gaps.get(name, count) for name, count in dataset.other_gaps.items()},
        groups=dataset.groups if keeps_groups else (),
    )
    return dataset, [
        rows.where(inside).detached() for rows, inside in zip(completed, are_inside, strict=True)
    ]


def _pooled(dataset: Dataset, completed: list[Rows], complete: Rows) -> FittedModel:
    """Levels, knots and cut points come from all the copies together."""
    copies = [_copy(dataset, rows) for rows in completed]
    terms = terms_of(copies[0][0], Memory([share_of(rows, len(completed)) for rows in completed]))
    model = fit_copies(copies, terms, dataset.formula.intercept)
    return replace(model, original=Memory([complete]) if len(complete) else None)


def _copy(dataset: Dataset, rows: Rows) -> Copy:
    source = Memory([rows])
    counted = dataset.of_rows(source)
    return replace(counted, rows_used=dataset.rows_used, pilot=pilot_rows(len(rows), rows)[0]), source
