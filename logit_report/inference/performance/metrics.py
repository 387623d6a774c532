"""The figures that sum up a model's performance, with their limits, pooled over any imputed copies."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, kept_in_file
from logit_report.estimation.variance import Variance
from logit_report.estimation.variance.pooled import rubin
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.performance import calibration, decisions
from logit_report.inference.performance.calibration import Recalibration
from logit_report.inference.performance.ranking import Ranking, Target, cells_of
from logit_report.inference.performance.sample import Sample, Values, dense, fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.support.distributions import critical_z
from logit_report.support.linalg import Array

_WITH_LIMITS_ON_FITTED_ROWS = ("auc", "concordance")


class Figure(NamedTuple):
    estimate: float = math.nan
    error: float = math.nan
    df: float = math.inf

    @classmethod
    def of(cls, estimate: float, variance: Variance) -> Figure:
        """The variance's last entry is its own. One that vanishes, as with a perfect ranking, is no use."""
        own = variance.matrix[-1, -1]
        return cls(estimate, math.sqrt(own) if own > 1e-24 else math.nan, variance.df)


def summary(sample: Sample, codes: Sequence[int], level: float, threshold: float) -> dict[str, float]:
    """Of one outcome against the rest or, given several, of the whole model."""
    critical_z(level)  # refuses a wrong level before the work
    figures: dict[str, float] = {}

    def add(name: str, measure: Callable[..., Figure], target: object, most: float | None = None) -> None:
        wald = _pooled([copy.once(measure, target) for copy in sample.copies])
        figures[name] = float(wald.estimate)
        if sample.is_new or name in _WITH_LIMITS_ON_FITTED_ROWS:
            ends = _log_limits(wald, level) if name in ("brier", "observed_expected") else wald.limits(level)
            low, high = ends if most is None else np.clip(ends, 0, most)
            figures[f"{name}_low"], figures[f"{name}_high"] = float(low), float(high)

    is_whole = len(codes) > 1
    is_ordered = is_whole and sample.is_ordered
    if is_ordered:
        add("concordance", _concordance, (None,), most=1)
    add("auc", _concordance, tuple(codes), most=1)
    add("brier", _brier, tuple(codes), most=2 if is_whole else 1)
    figures["accuracy"] = sample.accuracy(threshold).share_correct
    if not is_whole:
        figures |= _rates(sample, codes[0], threshold, level)
        test = sample.once(calibration.hosmer_lemeshow, codes[0])
        figures |= {
            "hosmer_lemeshow": test.statistic,
            "hosmer_lemeshow_df": test.df,
            "hosmer_lemeshow_p_value": test.p_value,
        }
    add("calibration_intercept", _intercept, tuple(codes))
    add("calibration_slope", _slope, (None,) if is_ordered else tuple(codes))
    add("observed_expected", _observed_expected, tuple(codes))
    return figures | {"nobs": sample.dataset.nobs}


@kept_in_file
def original_performance(model: FittedModel) -> dict[str, float]:
    """On the rows that the model was fitted to, for an evaluation to show beside that on new rows."""
    return summary(fitted_rows(model), reported_outcomes(model), 0.95, 0.5)


def delong_influence(sample: Sample, ranking: Ranking) -> Array:
    """For independent rows, DeLong divides by one less than the observations of each class."""
    influence = ranking.concordance_influence()
    if not sample.is_independent or len(influence) > 2:
        return influence
    return np.asarray(influence * np.sqrt(ranking.totals / (ranking.totals - 1))[:, None])


def _pooled(figures: Sequence[Figure]) -> Wald:
    estimates, errors, df = np.array(figures).T
    return Wald(*rubin(estimates, errors, df.min()))


def _log_limits(wald: Wald, level: float) -> tuple[Array, Array]:
    low, high = Wald(np.log(wald.estimate), wald.error / wald.estimate, wald.df).limits(level)
    return np.exp(low), np.exp(high)


def _rates(sample: Sample, outcome: int, threshold: float, level: float) -> dict[str, float]:
    limits = decisions.rate_limits(sample, outcome, threshold, level) if sample.is_new else {}
    figures = {}
    for name, rate in decisions.rates(sample, outcome, threshold).items():
        figures[name] = rate
        if limits:
            figures[f"{name}_low"], figures[f"{name}_high"] = limits[name]
    return figures


def _concordance(sample: Sample, targets: Sequence[Target]) -> Figure:
    """The mean over several outcomes has an error only on new rows."""
    rankings = list(map(sample.ranking, targets))
    estimate = float(np.mean([ranking.concordance for ranking in rankings]))
    if len(rankings) > 1 and not sample.is_new:
        return Figure(estimate)
    influences = [delong_influence(sample, ranking) / len(rankings) for ranking in rankings]
    if len(rankings) == 1:
        return Figure.of(estimate, sample.variance(rankings[0], influences[0][None]))
    return Figure.of(estimate, sample.variance_of_totals(summed(rankings, influences), 1))


def summed(rankings: Sequence[Ranking], influences: Sequence[Array]) -> Values:
    """Each row's influence through all these rankings."""
    parts = [(r.scorer, r.scores, values.ravel()) for r, values in zip(rankings, influences, strict=True)]
    return lambda block: dense(
        np.sum([v[cells_of(scorer, s, block)] for scorer, s, v in parts], axis=0)[None]
    )


def _brier(sample: Sample, codes: Sequence[int]) -> Figure:
    accuracy = sample.accuracy()
    estimate = float(accuracy.squared_errors[list(codes)].sum())
    if not sample.is_new:
        return Figure(estimate)
    influence = partial(_brier_influence, sample.equations, list(codes), estimate, accuracy.confusion.sum())
    return Figure.of(estimate, sample.variance_of_totals(influence, 1))


def _brier_influence(
    equations: Equations, codes: list[int], mean: float, total: float, block: Block
) -> Matrix:
    errors = (equations.probabilities(block)[codes] - (block.rows.y == np.array(codes)[:, None])) ** 2
    return dense((errors.sum(axis=0, keepdims=True) - mean) / total)


def _intercept(sample: Sample, codes: Sequence[int]) -> Figure:
    """Over all outcomes the errors cancel, so a whole model has none."""
    return _last_coefficient(sample, codes[0], None) if len(codes) == 1 else Figure()


def _slope(sample: Sample, targets: Sequence[Target]) -> Figure:
    if len(targets) == 1:
        return _last_coefficient(sample, targets[0], calibration.straight)
    return Figure(float(np.mean([sample.once(_slope, (target,)).estimate for target in targets])))


def _last_coefficient(sample: Sample, target: Target, basis: Callable[[Array], Array] | None) -> Figure:
    fitted = Recalibration.of(sample.ranking(target), basis)
    if fitted is None:
        return Figure()
    return Figure.of(fitted.beta[-1], fitted.variance(sample)) if sample.is_new else Figure(fitted.beta[-1])


def _observed_expected(sample: Sample, codes: Sequence[int]) -> Figure:
    if len(codes) > 1:
        return Figure()
    ranking = sample.ranking(codes[0])
    expected = ranking.everyone @ ranking.probabilities
    ratio = ranking.totals[1] / expected
    if not sample.is_new:
        return Figure(ratio)
    influence = (np.arange(2)[:, None] - ratio * ranking.probabilities) / expected
    return Figure.of(ratio, sample.variance(ranking, influence[None]))
