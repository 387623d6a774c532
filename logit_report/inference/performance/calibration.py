"""Whether predicted risks come true: along a smooth curve, and in groups of similar risk."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import quantiles
from logit_report.errors import LogitReportError
from logit_report.families.base import CERTAIN, sigmoid
from logit_report.formula.bases import RestrictedCubicSpline, is_rising
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.performance.ranking import Ranking
from logit_report.inference.performance.recalibration import Basis, recalibration, straight
from logit_report.inference.performance.sample import Sample
from logit_report.inference.performance.shares import Shares
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_LEAST_EXPECTED = 0.25  # If a group of new rows expects fewer events, one stray outcome decides the test.
_CURVE_POINTS = 100
_BARS = 40
# A spline has its knots at these quantiles, if the rarer outcome has at least so many observations.
_KNOTS = {100: (0.05, 0.35, 0.65, 0.95), 20: (0.1, 0.5, 0.9)}


@once
def curve(sample: Sample, outcome: int, level: float) -> pd.DataFrame:
    """Regress the outcome on a spline of the log-odds, and trace it from the 1st to the 99th percentile.

    If the events are too few for a spline, or it has no finite fit, the next simpler basis is tried.
    """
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
    # Under clusters, the work on the groups' covariance grows with the cube of their number.
    most = 1000 if sample.is_independent else 100
    if not isinstance(groups, int | np.integer) or not 2 <= groups <= most:
        raise LogitReportError(f"groups= must be a whole number from 2 to {most}, not {groups!r:.60}.")
    merged, expected = _grouped(sample.ranking(outcome), groups)
    sizes, each = merged.everyone, np.eye(len(expected))
    observed = Shares.of(sample, merged, hits=np.hstack([0 * each, each]), among=np.hstack([each, each]))
    low, high = observed.limits(level)
    counts = {"group": np.arange(1, len(sizes) + 1), "n": sizes, "events": merged.counts[1]}
    risks = {"predicted": expected / sizes, "observed": observed.estimate, "conf_low": low, "conf_high": high}
    return pd.DataFrame({**counts, "expected": expected, **risks})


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
    cumulative = np.cumsum(ranking.everyone)
    # Find the last rank at or below each quantile. Multiplying first keeps a whole rank from rounding down.
    ranks = np.arange(1, groups) * (round(cumulative[-1]) - 1) // groups
    starts = np.unique([0, *np.searchsorted(cumulative, ranks, side="right") + 1])
    starts = starts[starts < len(cumulative)]
    return ranking.merged(starts), np.add.reduceat(ranking.everyone * ranking.probabilities, starts)
