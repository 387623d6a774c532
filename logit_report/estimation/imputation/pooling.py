"""Fits each completed copy, and pools the fits into one model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Gap, Gaps, Need
from logit_report.estimation.model import FittedModel
from logit_report.estimation.single import Terms, design_of, encoded, fit_blocks
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.support.notes import Note
from logit_report.support.progress import track

Copy = tuple[Dataset, Source[Rows]]

_OF_LIKELIHOOD = ("loglik", "penalized_loglik", "group_lr_statistic")  # These cannot be pooled.
_NO_LIKELIHOOD = Gap(
    "pooled_likelihood",
    "Fits to imputed copies have no one likelihood, so they are pooled by Wald's method. Use that.",
)
_GAPS: Gaps = {
    **dict.fromkeys(
        (Need.LOGLIK, Need.CRITERIA, Need.LR_TESTS, Need.SCORE_TESTS, Need.NESTED_TESTS), _NO_LIKELIHOOD
    ),
    Need.INDEPENDENT_ROWS: Gap(
        "pooled_rows", "The bootstrap would have to impute every resample afresh. Leave out bootstrap=."
    ),
    Need.INFLUENCE: Gap(
        "pooled_influence",
        "A row's influence differs between imputed copies. Look at the fit to the complete rows, without "
        "impute= or imputed=.",
    ),
}


def fit_copies(copies: Sequence[Copy], terms: Terms, intercept: bool) -> FittedModel:
    """All copies share one design, so that their coefficients mean the same."""
    design = design_of(copies[0][0], terms, intercept)
    fits = _fits(copies, design)
    # If any copy has a column that repeats others, none may estimate it.
    strictest = max((fit.design for fit in fits), key=lambda each: (len(each.aliased), len(each.repairs)))
    if any(fit.design is not strictest for fit in fits):
        fits = _fits(copies, strictest)
    return _pooled(fits)


def share_of(rows: Rows, copies: int) -> Rows:
    """The rows at a fraction of their weight, so that all the copies together count each observation once."""
    frequency = rows.frequencies / copies
    return replace(
        rows, frequency=frequency, weight=frequency if rows.weight is None else rows.weight / copies
    )


def _fits(copies: Sequence[Copy], design: Design) -> list[FittedModel]:
    fits = []
    for number, (dataset, rows) in enumerate(track(copies, "Imputed copies"), 1):
        try:
            fits.append(fit_blocks(dataset, design, encoded(dataset, design, rows)))
        except LogitReportError as refusal:
            if number == 1:
                raise
            raise LogitReportError(f"In completed copy {number}: {refusal}") from None
    return fits


def _pooled(fits: Sequence[FittedModel]) -> FittedModel:
    first, count = fits[0], len(fits)
    estimates = np.array([[*fit.beta, *fit.response.nuisance] for fit in fits])
    beta, nuisance = np.split(estimates.mean(axis=0), [len(first.beta)])
    response = first.response.with_nuisance(nuisance.tolist())
    blocks: list[Block] = [block for fit in fits for block in fit.blocks.sum(lambda block: [block])]
    stacked = Memory([replace(block, rows=share_of(block.rows, count)) for block in blocks])
    totals = np.mean([(fit.dataset.frequency, fit.dataset.weights) for fit in fits], axis=0)
    of_design = {name: value for name, value in first.figures.items() if name not in _OF_LIKELIHOOD}
    return replace(
        first,
        dataset=replace(first.dataset, frequency=totals[0], weights=totals[1]),
        likelihood=replace(first.likelihood, blocks=stacked),
        beta=beta,
        loss=np.nan,
        curvature=np.mean([fit.curvature for fit in fits], axis=0),
        bread=np.mean([fit.bread for fit in fits], axis=0),
        variance=PooledVariance.pooling(estimates, [fit.variance for fit in fits]),
        response=response,
        gaps={**_GAPS, **first.gaps},
        figures={**of_design, **response.figures, "imputations": count},
        notes=[*first.notes, Note("pooled", count=count)],
        separations=[fit.separation for fit in fits if fit.separation],
        imputations=fits,
    )
