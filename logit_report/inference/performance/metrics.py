"""The figures that sum up a model's performance, with their limits, pooled over any imputed copies."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, kept_in_file
from logit_report.estimation.variance import Influence, Variance
from logit_report.estimation.variance.pooled import rubin
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.performance import calibration, decisions
from logit_report.inference.performance.ranking import Ranking, Scorer, Target, cells_of
from logit_report.inference.performance.recalibration import Basis, recalibration, straight
from logit_report.inference.performance.sample import Sample, fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.support.distributions import critical_z
from logit_report.support.linalg import Array
from logit_report.support.memo import once

DISCRIMINATION = ("auc", "concordance")  # Only these have limits on the fitted rows too.
CALIBRATION = ("observed_expected", "calibration_intercept", "calibration_slope")


class Figure(NamedTuple):
    estimate: float = math.nan
    error: float = math.nan
    df: float = math.inf

    @classmethod
    def of(cls, estimate: float, variance: Variance) -> Figure:
        """Take the error of the last estimate that `variance` covers. A perfect ranking has none."""
        (error,), (df,) = variance.errors(np.eye(len(variance.matrix))[-1:])
        return cls(estimate, error if error > 1e-12 else math.nan, df)


@kept_in_file
def original_performance(model: FittedModel) -> dict[str, float]:
    """The figures on the fitted rows, for an evaluation to show beside those on new rows."""
    threshold = decisions.usual_threshold(model.dataset)
    return summary(fitted_rows(model), reported_outcomes(model), 0.95, threshold)


def summary(sample: Sample, codes: Sequence[int], level: float, threshold: float) -> dict[str, float]:
    """Every figure of one outcome against the rest or, given several outcomes, of the whole model."""
    is_ordered = len(codes) > 1 and sample.is_ordered
    found = figures(sample, ["concordance"] * is_ordered + ["auc", "brier"], codes, level)
    if len(sample.dataset.outcome) == 2:
        found["threshold"] = threshold
    found["accuracy"] = sample.accuracy(threshold).share_correct
    if len(codes) == 1:
        found |= decisions.rates(sample, codes[0], threshold, level if sample.is_new else None)
        test = calibration.hosmer_lemeshow(sample, codes[0])
        for end, value in (("", test.statistic), ("_df", test.df), ("_p_value", test.p_value)):
            found[f"hosmer_lemeshow{end}"] = value
    return found | figures(sample, CALIBRATION, codes, level) | {"nobs": sample.dataset.nobs}


def figures(sample: Sample, names: Iterable[str], codes: Sequence[int], level: float) -> dict[str, float]:
    """The named figures, each followed by its limits where it has any."""
    critical_z(level)  # This refuses a wrong level before the work.
    found = {}
    for name in names:
        wald = pooled(sample, name, *codes)
        found[name] = float(wald.estimate)
        if sample.is_new or name in DISCRIMINATION:
            found[f"{name}_low"], found[f"{name}_high"] = _limits(name, wald, len(codes), level)
    return found


@once
def pooled(sample: Sample, name: str, *codes: int) -> Wald:
    """One figure with its error, by Rubin's rules if the sample has imputed copies."""
    is_of_ranks = name in ("concordance", "calibration_slope") and len(codes) > 1 and sample.is_ordered
    targets = (None,) if is_of_ranks else codes
    estimates, errors, df = np.array([_MEASURES[name](copy, targets) for copy in sample.copies]).T
    return Wald(*rubin(estimates, errors, df))


def miscalibrated(sample: Sample, codes: Sequence[int], level: float) -> dict[str, list[int]]:
    """The outcomes that are clearly "above" or "below" their expected numbers, by Bonferroni's rule."""
    chance = (1 - level) / len(codes)
    sides: dict[str, list[int]] = {}
    for code in codes:
        ratio, low, high = figures(sample, ["observed_expected"], [code], 1 - chance).values()
        if ratio == 0:  # An outcome that never occurred has no error, so it gets Poisson's limit.
            ranking = sample.ranking(code)
            high = -math.log(chance / 2) / (ranking.everyone @ ranking.probabilities)
        if low > 1 or high < 1:
            sides.setdefault("above" if low > 1 else "below", []).append(code)
    return sides


def delong_influence(sample: Sample, ranking: Ranking) -> Array:
    """Each cell's influence on the AUC. Independent rows get DeLong's factor n/(n − 1) within each class."""
    influence = ranking.concordance_influence()
    if not sample.is_independent or len(influence) > 2:
        return influence
    return np.asarray(influence * np.sqrt(ranking.totals / (ranking.totals - 1))[:, None])


def _limits(name: str, wald: Wald, outcomes: int, level: float) -> tuple[float, float]:
    """A bounded figure's error shrinks near its bound, so its limits are found on an unbounded scale."""
    estimate, error = wald.estimate, wald.error
    if name in DISCRIMINATION:
        low, high = special.expit(wald.on_logits().limits(level))
    elif name in ("brier", "observed_expected"):
        low, high = np.exp(Wald(np.log(estimate), error / estimate, wald.df).limits(level))
    else:
        low, high = wald.limits(level)
    return float(low), float(np.minimum(high, min(outcomes, 2)) if name == "brier" else high)


def _concordance(sample: Sample, targets: Sequence[Target]) -> Figure:
    """The mean over several outcomes has an error only on new rows."""
    rankings = list(map(sample.ranking, targets))
    estimate = float(np.mean([ranking.concordance for ranking in rankings]))
    # A single event makes up nearly all of the AUC's variance, and yet gives no means to estimate it.
    is_lone = targets[0] is not None and min(_sizes(sample, target).min() for target in targets) < 2
    if is_lone or (len(rankings) > 1 and not sample.is_new):
        return Figure(estimate)
    influences = [delong_influence(sample, ranking) / len(rankings) for ranking in rankings]
    if len(rankings) == 1:
        variance = sample.variance(rankings[0], influences[0][None], domains=len(influences[0]))
    else:
        parts = [(r.scorer, r.scores, own.ravel()) for r, own in zip(rankings, influences, strict=True)]
        variance = sample.variance_of(sample.blocks, partial(_summed_influence, parts), 1)
    figure = Figure.of(estimate, variance)
    welch = min(map(partial(_welch_df, sample), targets, influences))
    return figure._replace(df=min(figure.df, welch))


def _sizes(sample: Sample, target: Target) -> Array:
    """Count the observations of each class, without their weights."""
    frequency = sample.dataset.frequency
    return frequency if target is None else np.array([frequency.sum() - frequency[target], frequency[target]])


def _welch_df(sample: Sample, target: Target, influence: Array) -> float:
    """Welch's degrees of freedom for the AUC, whose variance is a sum of one component from each class."""
    components = np.sum(sample.ranking(target).counts * influence**2, axis=1)
    return float(components.sum() ** 2 / np.sum(components**2 / np.maximum(_sizes(sample, target) - 1, 1)))


def _summed_influence(parts: Sequence[tuple[Scorer, Array, Array]], block: Block) -> Influence:
    each = [by_cell[cells_of(scorer, scores, block)] for scorer, scores, by_cell in parts]
    return Influence.of(block.rows, np.sum(each, axis=0)[None])


def _brier(sample: Sample, codes: Sequence[int]) -> Figure:
    # Any threshold gives the same score, and the usual one shares its pass with the classification table.
    accuracy = sample.accuracy(decisions.usual_threshold(sample.dataset))
    estimate = float(accuracy.squared_errors[list(codes)].sum())
    if not sample.is_new:
        return Figure(estimate)
    influence = partial(_brier_influence, sample.equations, list(codes), estimate, accuracy.confusion.sum())
    return Figure.of(estimate, sample.variance_of(sample.blocks, influence, 1))


def _brier_influence(
    equations: Equations, codes: list[int], mean: float, total: float, block: Block
) -> Influence:
    errors = (equations.probabilities(block)[codes] - (block.rows.y == np.array(codes)[:, None])) ** 2
    return Influence.of(block.rows, (errors.sum(axis=0, keepdims=True) - mean) / total)


def _intercept(sample: Sample, codes: Sequence[int]) -> Figure:
    """A model of several outcomes has no one intercept, since the outcomes' errors cancel."""
    return _last_coefficient(sample, codes[0], None) if len(codes) == 1 else Figure()


def _slope(sample: Sample, targets: Sequence[Target]) -> Figure:
    slopes = [_last_coefficient(sample, target, straight) for target in targets]
    return slopes[0] if len(slopes) == 1 else Figure(float(np.mean([slope.estimate for slope in slopes])))


def _last_coefficient(sample: Sample, target: Target, basis: Basis | None) -> Figure:
    fitted = recalibration(sample, target, basis)
    if fitted is None:
        return Figure()
    if not sample.is_new:
        return Figure(fitted.beta[-1])
    return Figure.of(fitted.beta[-1], fitted.variance(sample, sample.ranking(target)))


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


_MEASURES: dict[str, Callable[..., Figure]] = {
    "auc": _concordance,
    "concordance": _concordance,
    "brier": _brier,
    "observed_expected": _observed_expected,
    "calibration_intercept": _intercept,
    "calibration_slope": _slope,
}
