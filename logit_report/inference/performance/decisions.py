"""What follows from acting on the predictions at a threshold: predictive values and net benefit."""

from __future__ import annotations

import math
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import quantiles
from logit_report.blocks.rows import Block
from logit_report.data.dataset import Dataset
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Equations
from logit_report.inference.performance.accuracy import DECIMALS, predicted_outcomes
from logit_report.inference.performance.ranking import Ranking, Scorer
from logit_report.inference.performance.sample import Sample
from logit_report.inference.performance.shares import Shares
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_RARE = 0.2  # An outcome with a smaller share is seldom predicted at 0.5.
_MOST_THRESHOLDS = 10_000
_THRESHOLDS_AT_ONCE = 100

# These mark each rate's numerator and denominator in a flattened table of observed × predicted.
_RATES = {
    "sensitivity": ([0, 0, 0, 1], [0, 0, 1, 1]),
    "specificity": ([1, 0, 0, 0], [1, 1, 0, 0]),
    "ppv": ([0, 0, 0, 1], [0, 1, 0, 1]),
    "npv": ([1, 0, 0, 0], [1, 0, 1, 0]),
}
RATES = tuple(_RATES)


def threshold_for(sample: Sample, fitted: Dataset, chosen: Any) -> float:
    """Turn the user's `threshold=` into a probability. `fitted` describes the model's own rows."""
    if chosen is None:
        return usual_threshold(fitted)
    is_youden = isinstance(chosen, str) and chosen.lower() == "youden"
    if not is_youden and not (isinstance(chosen, Real) and 0 < float(chosen) < 1):
        raise LogitReportError(
            f"threshold= must lie between 0 and 1, such as 0.2, or be 'youden', not {chosen!r:.60}."
        )
    if chosen != 0.5 and len(fitted.outcome) > 2:
        raise LogitReportError("threshold= is for two outcomes. With more, the likeliest is predicted.")
    return youden(sample) if is_youden else float(chosen)


@once
def youden(sample: Sample) -> float:
    """Find the cut-off with the greatest sensitivity plus specificity. A tie goes to the lowest.

    Every number between two neighbouring predictions classifies alike, so a round one is chosen.
    """
    ranking = sample.ranking(1)
    without, having = ranking.counts.cumsum(axis=1) / ranking.totals[:, None]
    # The first entry stands for predicting the event in everyone.
    place = int(np.argmax(np.append(0, without - having)[:-1].round(12)))
    below, above = np.append(0, ranking.probabilities)[place : place + 2].tolist()
    candidates = (round((below + above) / 2, decimals) for decimals in range(2, DECIMALS + 1))
    found = next((one for one in candidates if below < one < above), (below + above) / 2)
    return float(np.clip(found, 10.0**-DECIMALS, 1 - 10.0**-DECIMALS))  # Separation predicts 0 and 1.


def usual_threshold(dataset: Dataset) -> float:
    """The default is a half. If one of two outcomes is rare, it is the event's share, to two digits."""
    shares = dataset.weights / dataset.weights.sum()
    if len(shares) > 2 or shares.min() >= _RARE:
        return 0.5
    return round(float(shares[1]), 1 - math.floor(math.log10(shares.min())))


def rates(sample: Sample, outcome: int, threshold: float, level: float | None = None) -> dict[str, float]:
    """Sensitivity, specificity and the predictive values, each followed by its limits if given a level."""
    scorer = partial(_predicted, sample.equations, outcome, threshold)
    table = Ranking(scorer, np.arange(2), sample.accuracy(threshold).against_rest(outcome))
    found: dict[str, float] = {}
    for pair in (RATES[:2], RATES[2:]):  # The denominators of a pair have no cell in common.
        hits, among = np.array([_RATES[name] for name in pair]).transpose(1, 0, 2)
        columns = {"": hits @ table.counts.ravel() / (among @ table.counts.ravel())}
        if level is not None:
            columns["_low"], columns["_high"] = Shares.of(sample, table, hits, among).limits(level)
        found |= {name + end: float(columns[end][k]) for k, name in enumerate(pair) for end in columns}
    return found


def decision_curve(sample: Sample, outcome: int, thresholds: Any, level: float) -> pd.DataFrame:
    """Only new rows get limits: on its own rows, a model's benefit is too high."""
    wanted = _round_thresholds(sample.ranking(outcome)) if thresholds is None else _checked(thresholds)
    batches = np.array_split(wanted, math.ceil(len(wanted) / _THRESHOLDS_AT_ONCE))
    return pd.concat([_net_benefit(sample, outcome, batch, level) for batch in batches], ignore_index=True)


def by_thresholds(sample: Sample, outcome: int, ascending: Array) -> Ranking:
    """Rank the rows by the number of these thresholds that their risk of the outcome reaches."""
    scorer, size = partial(_reached, sample.equations, outcome, ascending), len(ascending) + 1
    return Ranking(scorer, np.arange(size), sample.blocks.sum(partial(_counted, scorer, size)))


def _net_benefit(sample: Sample, outcome: int, thresholds: Array, level: float) -> pd.DataFrame:
    ascending = np.unique(thresholds)
    ranking = by_thresholds(sample, outcome, ascending)
    treated = ranking.scores > np.searchsorted(ascending, thresholds)[:, None]
    odds, (without, having) = thresholds / (1 - thresholds), ranking.counts / ranking.totals.sum()
    benefit = treated @ having - odds * (treated @ without)
    frame = pd.DataFrame(
        {"threshold": thresholds, "net_benefit": benefit, "treat_all": having.sum() - odds * without.sum()}
    )
    if not sample.is_new:
        return frame
    # Newcombe's method adds the squared margins of the shares that are treated rightly and wrongly.
    hits = np.block([[0 * treated, treated], [treated, 0 * treated]])
    shares = Shares.of(sample, ranking, hits, np.ones(hits.shape))
    low, high = (np.abs(limit - shares.estimate).reshape(2, -1) for limit in shares.limits(level))
    spreads = shares.covariance.diagonal().reshape(2, -1).prod(axis=0) ** 0.5
    correlation = np.where(spreads > 0, shares.covariance.diagonal(len(thresholds)) / spreads, 0)

    def margin(right: Array, wrong: Array) -> Array:
        return np.asarray(np.sqrt(right**2 + (odds * wrong) ** 2 - 2 * correlation * right * odds * wrong))

    below, above = margin(low[0], high[1]), margin(high[0], low[1])
    return frame.assign(conf_low=benefit - below, conf_high=benefit + above)


def _checked(thresholds: Any) -> Array:
    try:
        values = np.atleast_1d(np.array(thresholds, float))
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim != 1 or not 0 < len(values) <= _MOST_THRESHOLDS:
        raise LogitReportError(
            f"thresholds= takes a list of up to {_MOST_THRESHOLDS:,} probabilities, such as [0.1, 0.2]."
        )
    for wrong in values[~((values >= 0) & (values < 1))][:1]:
        raise LogitReportError(
            f"thresholds= takes probabilities from 0 to below 1, such as 0.2 for 20%, not {wrong:g}."
        )
    return values


def _round_thresholds(ranking: Ranking) -> Array:
    """Step in whole percentages, or finer if need be, up to the 99th percentile of the predictions."""
    highest = min(max(float(quantiles(ranking.probabilities, ranking.everyone, 0.99)), 1e-6), 0.99)
    decimals = -math.floor(math.log10(highest / 20))
    return np.asarray(np.arange(1, math.floor(highest * 10**decimals) + 1) / 10**decimals)


def _predicted(equations: Equations, outcome: int, threshold: float, block: Block) -> tuple[Array, Array]:
    return predicted_outcomes(equations.probabilities(block), threshold) == outcome, block.rows.y == outcome


def _reached(equations: Equations, outcome: int, thresholds: Array, block: Block) -> tuple[Array, Array]:
    risks = equations.probabilities(block)[outcome].round(DECIMALS)
    return np.searchsorted(thresholds.round(DECIMALS), risks, side="right"), block.rows.y == outcome


def _counted(scorer: Scorer, size: int, block: Block) -> Array:
    scores, classes = scorer(block)
    return np.bincount(classes * size + scores, block.rows.weight, 2 * size).reshape(2, size)
