"""Harrell's bootstrap, which estimates how much better a model looks on the rows that it was fitted to.

The model is refitted to each resample, and judged both there and on the data. The mean difference is the
optimism. Clusters are resampled whole, and imputed copies take the resamples in turn.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.reweighted import refits, shares_passes
from logit_report.estimation.solver.together import Reweighted
from logit_report.families.base import CERTAIN, sigmoid
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.performance import metrics, recalibration
from logit_report.inference.performance.ranking import Scorer, Target, by_log_odds, concordance, rankings
from logit_report.inference.performance.resampling import resampled
from logit_report.inference.performance.sample import fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.support.distributions import critical_z
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.progress import track

_TOLERANCE = 1e-3  # In standard errors, this is far below the bootstrap's own noise.
# The work of a resample is counted in cells, which `_cells` defines. For a binary model they are its rows.
_FEW_CELLS, _SOME_CELLS, _CELLS_AT_ONCE = 250, 10_000, 200_000
_SPAN = 4 * CERTAIN  # Each refit's log-odds are shifted by a further span, so that one sort ranks them all.


@dataclass(frozen=True)
class Optimism:
    """Each target has three means over the resamples that could be fitted.

    They are the optimism of the AUC, that of the Brier score, and the refits' calibration slope on the data.
    """

    figures: Mapping[Target, Array]
    resamples: int


def usual_resamples(model: FittedModel, is_published: bool) -> int:
    """Decide how many resamples to take unasked.

    A report takes none where they would be slow or change nothing. Reviewers expect an internal validation,
    so a manuscript waits longer for one.
    """
    cells = _cells(model)
    if not can_resample(model) or cells > (_CELLS_AT_ONCE if is_published else _SOME_CELLS):
        return 0
    if is_published and cells <= _SOME_CELLS:
        return 50 if model.separation else 200
    if (model.separation and not is_published) or not is_material(model):
        return 0
    return 200 if cells <= _FEW_CELLS and shares_passes(model) else 50


def can_resample(model: FittedModel) -> bool:
    """Under a random intercept, a group that is drawn twice must count as two, and weights cannot do that."""
    return model.provides(Need.PROBABILITIES) and not model.options.group


def is_material(model: FittedModel) -> bool:
    """Whether the optimism is likely to exceed half the AUC's standard error.

    With k slopes, the optimism is about (k − 1)/z standard errors, where z is that of the AUC's logit.
    """
    sample, codes = fitted_rows(model), reported_outcomes(model)
    slopes = (model.likelihood.rank - model.family.equations) / len(model.compared_outcomes)
    if sample.is_ordered:
        walds = [metrics.pooled(sample, "concordance", *codes)]
    else:
        walds = [metrics.pooled(sample, "auc", code) for code in codes]
    is_slight = all(wald.estimate / wald.error > 2 * (slopes - 1) for wald in map(Wald.on_logits, walds))
    return slopes > 1 and not is_slight


def corrected(
    model: FittedModel, codes: Sequence[int], level: float, replicates: int, seed: int = 0
) -> dict[str, float]:
    """The corrected figures of one outcome against the rest or, given several, of the whole model."""
    found, sample = optimism(model, replicates, seed), fitted_rows(model)
    auc, brier, slope = np.array([found.figures[code] for code in codes]).T
    excesses, shrinkage = {"auc": auc.mean()}, slope.mean()
    if len(codes) > 1 and sample.is_ordered:
        excesses["concordance"], _, shrinkage = found.figures[None]
    apparent = metrics.figures(sample, [*excesses, "brier"], codes, level)
    figures: dict[str, float] = {}
    for name, excess in excesses.items():
        ends = ("", "_low", "_high")
        shifted = _shifted(np.array([apparent[name + end] for end in ends]), excess, level)
        figures |= {f"{name}_corrected{end}": value for end, value in zip(ends, shifted, strict=True)}
    return figures | {
        "brier_corrected": apparent["brier"] - brier.sum(),
        "calibration_slope_corrected": shrinkage,
        "bootstrap": found.resamples,
    }


@once
def optimism(model: FittedModel, replicates: int, seed: int) -> Optimism:
    _require_valid(model, replicates, seed)
    targets: list[Target] = [*reported_outcomes(model), *[None] * model.is_ordinal]
    batches = [np.zeros((0, len(targets), 3))]
    for number, (copy, count) in enumerate(track(list(_batches(model, replicates)), "Bootstrap")):
        blocks = resampled(copy, count, [seed, number])
        fitted = {place: one for place, one in enumerate(refits(copy, blocks, count, _TOLERANCE)) if one}
        if fitted:
            stacked = blocks.map(partial(_stacked, fitted))
            batches.append(np.stack([_judged(copy, stacked, target) for target in targets], axis=1))
    results = np.concatenate(batches)
    results = results[np.isfinite(results[..., :2]).all(axis=(1, 2))]  # A resample can lack an outcome.
    if len(results) < replicates / 2:
        raise LogitReportError("Most bootstrap resamples could not be fitted: the data has too few events.")
    # A refit that ranks the data perfectly, or not at all, has no slope.
    means = np.nansum(results, axis=0) / np.isfinite(results).sum(axis=0)
    figures_of = dict(zip(targets, means, strict=True))
    if model.family.outcomes == 2:
        figures_of[0] = figures_of[1]
    return Optimism(figures_of, len(results))


def _require_valid(model: FittedModel, replicates: int, seed: int) -> None:
    if not isinstance(replicates, int | np.integer) or not 2 <= replicates <= 100_000:
        raise LogitReportError(f"bootstrap= takes from 2 to 100,000 resamples, not {replicates!r:.60}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise LogitReportError(f"seed= takes a whole number, 0 or more, not {seed!r:.60}.")
    if not can_resample(model):
        raise LogitReportError(
            "The bootstrap cannot refit a random intercept. Fit with cluster= in its place, or test the "
            "model on new data with evaluate()."
        )


def _shifted(apparent: Array, excess: float, level: float) -> list[float]:
    """The corrected AUC and its limits, which keep their distances from it on the logit scale.

    The bootstrap corrects a weak model too little, by up to half the optimism. The lower limit allows for
    that as a further error.
    """
    estimate = apparent[0] - excess
    centre, (middle, low, high) = special.logit(estimate), special.logit(apparent)
    doubt = critical_z(level) * excess / 2 / (estimate * (1 - estimate))
    return [estimate, *special.expit([centre - np.hypot(middle - low, doubt), centre + high - middle])]


def _cells(model: FittedModel) -> int:
    """The work of one resample: its linear predictors, or the entries of its curvature if more."""
    return max(model.dataset.rows_used * model.family.equations, model.likelihood.size**2)


def _batches(model: FittedModel, replicates: int) -> Iterator[tuple[FittedModel, int]]:
    """Yield each imputed copy, or the fit itself, with how many of its resamples to take at once."""
    most = max(_CELLS_AT_ONCE // _cells(model), 1)
    for place, copy in enumerate(model.copies):
        share = len(range(place, replicates, len(model.copies)))
        yield from ((copy, min(most, share - first)) for first in range(0, share, most))


def _stacked(fitted: Mapping[int, Equations], reweighted: Reweighted) -> Block:
    """Repeat the rows once for each refit, with its linear predictors and its resample's weights."""
    block, weights = reweighted
    rows, count = block.rows, len(fitted)
    roles = {"refit": np.repeat(np.arange(count), len(rows)), "data": np.tile(rows.weights, count)}
    repeated = Rows({}, np.tile(rows.position, count), np.tile(rows.y, count), roles=roles)
    eta = np.hstack([equations.of(block) for equations in fitted.values()])
    return Block(replace(repeated, weight=weights[list(fitted)].ravel()), Matrix.of_dense(eta), {})


def _judged(model: FittedModel, stacked: Source[Block], target: Target) -> Array:
    """Judge each refit on its resample and on the data, and give it a row of `Optimism`'s three figures."""
    scorer, classes = by_log_odds(Equations(model.family, np.eye(model.family.equations)), stacked, target)
    on_resamples, on_data = rankings(stacked, partial(_kept_apart, scorer), classes, _both_weights)
    # Give each refit's cells a row of their own, padded with empty ones.
    refit = np.round(on_data.scores / _SPAN).astype(np.intp)
    place = np.arange(len(refit)) - np.searchsorted(refit, refit)
    scores = np.zeros((refit[-1] + 1, place.max() + 1))
    counts = np.zeros((2, len(scores), classes, scores.shape[1]))
    scores[refit, place] = on_data.scores - _SPAN * refit
    for own, ranking in zip(counts, (on_resamples, on_data), strict=True):
        own[refit, :, place] = ranking.counts.T
    errors = 0.0 if target is None else (sigmoid(scores)[:, None] - np.arange(2)[:, None]) ** 2
    auc, brier = concordance(counts), np.sum(counts * errors, axis=(2, 3)) / counts.sum(axis=(2, 3))
    slopes = recalibration.slopes(fitted_rows(model), target, scores, counts[1])
    return np.column_stack([auc[0] - auc[1], brier[0] - brier[1], slopes])


def _kept_apart(scorer: Scorer, block: Block) -> tuple[Array, Array]:
    scores, classes = scorer(block)
    # A resample that lacks an ordered outcome lets its cuts cross, which leaves no log-odds.
    return np.nan_to_num(scores, nan=-CERTAIN) + _SPAN * block.rows.roles["refit"], classes


def _both_weights(block: Block) -> Array:
    return np.array([block.rows.weights, block.rows.roles["data"]])
