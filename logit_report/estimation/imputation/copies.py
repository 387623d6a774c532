"""The completed copies of a table, made here or elsewhere."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.data.selection import pilot_rows
from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.chained import completed_copies, filled_at_random, gaps_of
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
    incomplete = [places for name, places in gaps.items() if name in dataset.variables]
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
    return _pooled(dataset, completed_copies(dataset, filled, gaps, terms), complete.detached())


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
