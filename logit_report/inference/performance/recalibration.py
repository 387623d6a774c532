"""Recalibration: the regression of the outcome on a model's predicted log-odds.

With the log-odds as an offset, its intercept is the calibration intercept. With them as the only predictor,
its slope is the calibration slope. With a spline of them, it gives the smooth calibration curve.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory
from logit_report.encoding.encoder import cache_sized
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.together import maximise_together, weighted_scores
from logit_report.estimation.variance import Variance
from logit_report.families import Family, Ordinal
from logit_report.families.base import CERTAIN
from logit_report.families.binary import Binary
from logit_report.inference.performance.ranking import Ranking, Target
from logit_report.inference.performance.sample import Sample
from logit_report.support.linalg import Array
from logit_report.support.memo import once

Basis = Callable[[Array], Array]
"""Makes the columns of a regression from the predicted log-odds."""

_SLOPE_TOLERANCE = 1e-3  # standard errors
_DIVERGED = 1e6  # Only an infinite or undetermined coefficient has so large a variance.


@dataclass(frozen=True)
class Recalibration:
    """A regression of the classes on columns that are made from the log-odds. `beta` ends with the slopes."""

    likelihood: Likelihood
    block: Block  # It has a row for each cell in use, whose position is its place among the flattened cells.
    beta: Array
    bread: Array

    @classmethod
    def of(cls, scores: Array, counts: Array, basis: Basis | None) -> Recalibration | None:
        """Fit a ranking's cells. Without a basis, the log-odds are an offset.

        The result is None if a coefficient has no finite estimate.
        """
        cells = np.flatnonzero(counts)
        classes, places = np.divmod(cells, len(scores))
        logits, count = scores[places], len(counts)
        if (is_certain := np.abs(logits) >= CERTAIN / count).any():
            # Separation predicts some outcomes with certainty. That says nothing unless it is wrong.
            if count > 2 or (classes != (logits > 0))[is_certain].any():
                return None
            cells, classes, logits = cells[~is_certain], classes[~is_certain], logits[~is_certain]
        if not np.bincount(classes, minlength=count).all():
            return None
        weights = counts.ravel()[cells]
        columns = np.vstack([np.ones(len(cells)), *([] if basis is None else basis(logits))])
        rows = Rows({}, cells, classes, weights, weights, logits if basis is None else None)
        block, width = Block(rows, Matrix.of_dense(columns), {}), len(columns)
        family = Binary() if count == 2 else Ordinal(count)
        blocks = Memory(cache_sized(block, family.equations))
        likelihood = Likelihood(family, blocks, width, 0, family.free_directions(width, range(width)))
        start = np.zeros((family.equations, width))
        start[:, 1:2] = 1
        if count > 2:
            start[:, 0] = family.null_predictors(counts.sum(axis=1)) - np.average(logits, weights=weights)
        descent = likelihood.minimise(start.ravel())
        bread = descent.point.inverse
        if not descent.converged or bread is None or not bread.diagonal().max() < _DIVERGED:
            return None
        return cls(likelihood, block, descent.point.polished().beta, bread)

    def variance(self, sample: Sample, ranking: Ranking) -> Variance:
        if sample.is_independent:
            return Variance(self.bread)
        rows, eta = self.block.rows, self.likelihood.equations(self.beta).of(self.block)
        residuals = self.likelihood.family.score(eta, rows.y)
        scores = np.zeros((len(self.beta), ranking.counts.size))
        scores[:, rows.position] = (residuals[:, None] * self.block.matrix.dense).reshape(len(scores), -1)
        return sample.variance(ranking, self.bread @ scores)


def straight(logits: Array) -> Array:
    return logits[None]


@once
def recalibration(sample: Sample, target: Target, basis: Basis | None) -> Recalibration | None:
    ranking = sample.ranking(target)
    return Recalibration.of(ranking.scores, ranking.counts, basis)


def slopes(sample: Sample, target: Target, scores: Array, counts: Array) -> Array:
    """The calibration slope on this sample of each bootstrap refit, found in shared passes.

    Each refit has a ranking of the sample, and `scores` and `counts` stack those along their first axis.
    """
    found = np.full(len(scores), np.nan)
    if own := recalibration(sample, target, straight):
        gradients = partial(_line_gradients, own.likelihood.family, scores, counts)
        found = maximise_together(gradients, own.beta, own.bread, len(scores), _SLOPE_TOLERANCE)[:, -1]
    # A refit that puts no two outcomes in the wrong order has an infinite slope, which is not sought.
    held = np.where(counts > 0, scores[:, None], np.nan)
    is_perfect = (np.fmax.reduce(held, axis=2)[:, :-1] <= np.fmin.reduce(held, axis=2)[:, 1:]).all(axis=1)
    found[is_perfect] = np.nan
    # Any other that did not settle, or that predicts with certainty, needs a fit of its own.
    is_certain = np.abs(scores).max(axis=1) >= CERTAIN / counts.shape[1]
    for place in np.flatnonzero((np.isnan(found) | is_certain) & ~is_perfect):
        fitted = Recalibration.of(scores[place], counts[place], straight)
        found[place] = fitted.beta[-1] if fitted else np.nan
    return found


def _line_gradients(family: Family, scores: Array, counts: Array, points: Array, chosen: Array) -> Array:
    """Each point holds an intercept and a slope for each of the family's equations."""
    lines, logits = points.reshape(len(points), -1, 2), scores[chosen, None]
    eta = lines[..., :1] + lines[..., 1:] * logits
    residuals = sum(
        weighted_scores(family, eta, np.full(scores.shape[1], outcome), counts[chosen, outcome])
        for outcome in range(family.outcomes)
    )
    return np.stack([np.sum(residuals * column, axis=2) for column in (1, logits)], 2).reshape(points.shape)
