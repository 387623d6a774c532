"""Whether predicted risks come true: in groups, and by regressing the outcome on the predicted log-odds."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import quantiles
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.together import maximise_together, weighted_scores
from logit_report.estimation.variance import Variance
from logit_report.families import Family, Ordinal
from logit_report.families.base import CERTAIN, sigmoid
from logit_report.families.binary import Binary
from logit_report.formula.bases import RestrictedCubicSpline, is_rising
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.performance.ranking import Ranking, Target
from logit_report.inference.performance.sample import Sample, dense
from logit_report.inference.performance.shares import Shares
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array
from logit_report.support.memo import once

Basis = Callable[[Array], Array]
"""Makes the columns of a regression from the predicted log-odds."""

_SLOPE_TOLERANCE = 1e-3  # standard errors
_DIVERGED = 1e6  # Only an infinite or undetermined coefficient has so large a variance.
_LEAST_EXPECTED = 0.25  # If a group of new rows expects fewer events, one stray outcome decides the test.
_CURVE_POINTS = 100
_BARS = 40
# A spline has its knots at these quantiles, if the rarer outcome has at least so many observations.
_KNOTS = {100: (0.05, 0.35, 0.65, 0.95), 20: (0.1, 0.5, 0.9)}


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
        block, width = Block(rows, dense(columns), {}), len(columns)
        family = Binary() if count == 2 else Ordinal(count)
        likelihood = Likelihood(
            family, Memory([block]), width, 0, family.free_directions(width, range(width))
        )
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
        residuals = self.likelihood.family.loglik_and_score(eta, rows.y)[1]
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
    """The calibration slopes of other models on the sample, whose cells are stacked along the first axis."""
    found = np.full(len(scores), np.nan)
    if own := recalibration(sample, target, straight):
        gradients = partial(_line_gradients, own.likelihood.family, scores, counts)
        found = maximise_together(gradients, own.beta, own.bread, len(scores), _SLOPE_TOLERANCE)[:, -1]
    # A model that did not settle, or that predicts with certainty, needs a fit of its own.
    for place in np.flatnonzero(np.isnan(found) | (np.abs(scores).max(axis=1) >= CERTAIN / counts.shape[1])):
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


@once
def curve(sample: Sample, outcome: int, level: float) -> pd.DataFrame:
    """Fit a spline with as many knots as the events allow, and trace all but its outer 1% at each end."""
    ranking = sample.ranking(outcome)
    uncertain = np.abs(ranking.scores) < CERTAIN
    logits, everyone = ranking.scores[uncertain], ranking.everyone[uncertain]
    bases: list[Basis] = []
    if len(logits) > 1:
        for needed, shares in _KNOTS.items():
            knots = tuple(quantiles(logits, everyone, shares))
            if ranking.totals.min() >= needed and is_rising(knots):
                bases.append(RestrictedCubicSpline(knots))
        bases.append(straight)
    for basis in bases:
        if fitted := recalibration(sample, outcome, basis):
            break
    else:
        return pd.DataFrame(columns=["predicted", "observed", "conf_low", "conf_high"], dtype=float)
    first, last = sigmoid(quantiles(logits, everyone, [0.01, 0.99]))
    predicted = np.linspace(first, last, _CURVE_POINTS)
    grid = np.clip(np.log(predicted / (1 - predicted)), logits[0], logits[-1])
    contrasts = np.vstack([np.ones(len(grid)), basis(grid)]).T
    wald = Wald(contrasts @ fitted.beta, *fitted.variance(sample, ranking).errors(contrasts))
    low, high = map(sigmoid, wald.limits(level))
    return pd.DataFrame(
        {"predicted": predicted, "observed": sigmoid(wald.estimate), "conf_low": low, "conf_high": high}
    )


def histogram(ranking: Ranking) -> pd.DataFrame:
    """The predicted probabilities, counted in bars of a round width from zero."""
    highest = max(float(ranking.probabilities[-1]), 1e-9)
    unit = 10.0 ** math.floor(math.log10(highest / _BARS))
    width = next(unit * step for step in (1, 2, 5, 10) if unit * step * _BARS * 1.25 >= highest)
    edges = (np.arange(math.ceil(highest / width) + 1) * width).round(14)
    bars = (np.searchsorted(edges, ranking.probabilities, side="right") - 1).clip(max=len(edges) - 2)
    everyone, events = (np.bincount(bars, w, len(edges) - 1) for w in (ranking.everyone, ranking.counts[1]))
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "n": everyone, "events": events})


def in_groups(sample: Sample, outcome: int, groups: int, level: float) -> pd.DataFrame:
    merged, expected = _grouped(sample.ranking(outcome), groups)
    each = np.eye(len(expected))
    hits, among = np.stack([0 * each, each], axis=1), np.stack([each, each], axis=1)
    observed = Shares.of(sample, merged, hits, among)
    low, high = observed.limits(level)
    return pd.DataFrame(
        {
            "group": np.arange(1, len(expected) + 1),
            "n": merged.everyone,
            "events": merged.counts[1],
            "expected": expected,
            "predicted": expected / merged.everyone,
            "observed": observed.estimate,
            "conf_low": low,
            "conf_high": high,
        }
    )


@once
def hosmer_lemeshow(sample: Sample, outcome: int) -> HypothesisTest:
    """The test has two degrees of freedom fewer on the fitted rows than on new ones."""
    if not sample.is_independent:
        return HypothesisTest()
    merged, expected = _grouped(sample.ranking(outcome), 10)
    if sample.is_new and np.minimum(expected, merged.everyone - expected).min() < _LEAST_EXPECTED:
        return HypothesisTest()
    variance = expected * (1 - expected / merged.everyone)
    terms = ((merged.counts[1] - expected) ** 2 / variance)[variance > 0]
    df = len(terms) if sample.is_new else max(len(terms) - 2, 0)
    return HypothesisTest.of(terms.sum() if df else math.nan, df)


def _grouped(ranking: Ranking, groups: int) -> tuple[Ranking, Array]:
    """Cut at quantiles of predicted risk, keeping ties together, and count the events expected in each."""
    if not isinstance(groups, int | np.integer) or not 2 <= groups <= 1000:
        raise LogitReportError(f"groups= must be a whole number from 2 to 1000, not {groups!r:.60}.")
    cumulative = np.cumsum(ranking.everyone)
    # Find the last rank at or below each quantile. Multiplying first keeps a whole rank from rounding down.
    ranks = np.arange(1, groups) * (round(cumulative[-1]) - 1) // groups
    starts = np.unique([0, *np.searchsorted(cumulative, ranks, side="right") + 1])
    starts = starts[starts < len(cumulative)]
    return ranking.merged(starts), np.add.reduceat(ranking.everyone * ranking.probabilities, starts)
