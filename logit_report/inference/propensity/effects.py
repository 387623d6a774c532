"""The two arms' risks after weighting or matching, and their difference and ratios."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from logit_report.blocks.reducers import Extent
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import Influence, Variance
from logit_report.estimation.variance.pooled import rubin
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.propensity.scores import (
    WEIGHTINGS,
    Pairs,
    Scored,
    pairs,
    score_models,
    scored_rows,
)
from logit_report.support.catalogue import Catalogue
from logit_report.support.linalg import Array
from logit_report.support.memo import once

MEASURES = ("risk_difference", "risk_ratio", "odds_ratio")

# Beyond any of these limits, simulated 95% intervals missed far more than 5% of the time.
_MOST_SKEWNESS = 2  # An arm's total weight would be so skewed if the exposure were drawn again by the scores.
_LARGEST_SHARE = 0.15  # One observation may have so much of its arm's weight.
_FEWEST_EVENTS = 5  # An arm needs so many events, and non-events, at its effective size.

_HARMLESS_BIAS = 0.3  # With so many standard errors of bias, a 95% interval still covers 94%.


@dataclass(frozen=True)
class Effects:
    """Arrays have the unexposed first. With imputation they are means over the copies."""

    measures: Wald  # The two ratios are logarithms.
    risks: Wald  # These are log-odds.
    withheld: str | None  # It says why there are no intervals: "overlap", "weight" or "events".
    overlap_may_help: bool
    is_widened: bool  # This says that the intervals allow for confounding that matching left.
    everyone: Array  # These count the observations, matched or not.
    analysed: Array
    events: Array
    effective_sizes: Array  # These are Kish's.


def effects_frame(model: FittedModel, approach: str, level: float) -> pd.DataFrame:
    effects = effects_of(model, approach)
    if effects.withheld:
        keys = [f"withheld.{effects.withheld}", *(["advice"] if effects.overlap_may_help else [])]
        warnings.warn(" ".join(Catalogue()(f"propensity.{key}") for key in keys), stacklevel=4)
    figures = np.column_stack([effects.measures.estimate, *effects.measures.limits(level)])
    figures[1:] = np.exp(figures[1:])
    frame = pd.DataFrame(figures, pd.Index(MEASURES, name="measure"), ["estimate", "conf_low", "conf_high"])
    return frame.reset_index().assign(p_value=effects.measures.p_value, nobs=round(effects.analysed.sum()))


@once
def effects_of(model: FittedModel, approach: str) -> Effects:
    """Each imputed copy has its own scores and estimates, which are pooled by Rubin's rules."""
    estimates, counts, warning_signs = [], [], []
    is_widened = False
    sources = scored_rows(model, approach)
    for copy, fit, source in zip(model.copies, score_models(model), sources, strict=True):
        sums, largest = source.sum(_sums)
        everyone, analysed, events, weights, weighted_events, squares = sums
        if not analysed.all():
            raise LogitReportError(
                "No exposed row has an unexposed one with a similar score, so the scores do not overlap. "
                "Leave out a covariate that is no confounder."
            )
        risks, sizes = weighted_events / weights, weights**2 / squares
        skewness = 0.0
        if approach == "match":
            variance, has_bias = _variance_of_pairs(pairs(fit))
            is_widened |= has_bias
        else:
            # The stacked estimating equations allow for the scores being estimated from the same rows.
            through_scores = source.sum(partial(_sensitivity, approach, risks)) @ fit.bread
            variance = copy.estimator.of_total(source, partial(_influence, risks, weights, through_scores))
            second, third = source.sum(partial(_moments_of_weights, approach))
            skewness = np.max(third / second**1.5)
        figures, gradients = _figures(risks)
        estimates.append((figures, *variance.errors(gradients)))
        counts.append((everyone, analysed, events, sizes))
        share = max(extent.high / weight for extent, weight in zip(largest, weights, strict=True))
        warning_signs.append((skewness, share, np.min(sizes * np.minimum(risks, 1 - risks))))
    estimate, error, df = rubin(*np.swapaxes(estimates, 0, 1))
    withheld = _reason_to_withhold(*np.mean(warning_signs, axis=0))
    error = error * np.nan if withheld else error
    measures, log_odds = (Wald(estimate[part], error[part], df[part]) for part in (slice(3), slice(3, 5)))
    may_help = withheld is not None and approach in ("ate", "att")
    return Effects(measures, log_odds, withheld, may_help, is_widened, *np.mean(counts, axis=0))


def _reason_to_withhold(skewness: float, share: float, events: float) -> str | None:
    if skewness > _MOST_SKEWNESS:
        return "overlap"
    if share > _LARGEST_SHARE:
        return "weight"
    return "events" if events < _FEWEST_EVENTS else None


def _figures(risks: Array) -> tuple[Array, Array]:
    """The three measures and the two risks' log-odds, with their gradients by the risks."""
    sign, logit_slopes = np.array([-1.0, 1.0]), 1 / (risks * (1 - risks))
    figures = [np.diff(scale)[0] for scale in (risks, np.log(risks), logit(risks))]
    gradients = [sign, sign / risks, sign * logit_slopes, *np.diag(logit_slopes)]
    return np.array([*figures, *logit(risks)]), np.nan_to_num(np.array(gradients), posinf=0, neginf=0)


def _sums(scored: Scored) -> tuple[Array, tuple[Extent, ...]]:
    """Each arm's totals, and the largest weight of one of its observations."""
    rows, arms, events = scored.block.rows, scored.arms, scored.events
    weights, analysed = rows.weigh(scored.weights), rows.frequencies * (scored.weights > 0)
    each = weights / rows.frequencies  # A row with a count stands for that many observations.
    summed = rows.frequencies, analysed, analysed * events, weights, weights * events, weights * each
    largest = tuple(Extent(0.0, each.max(where=arms == arm, initial=0)) for arm in (0, 1))
    return np.array([np.bincount(arms, values, 2) for values in summed]), largest


def _moments_of_weights(approach: str, scored: Scored) -> Array:
    """The second and third moments of each arm's weights, as the scores expect them to be.

    Intervals fail most where enormous weights are possible but happen to be absent from the sample. The
    observed weights cannot show that, so every row counts in both arms, by its chance of being there.
    """
    scores, frequencies = scored.scores, scored.block.rows.frequencies
    chances, weights = np.array([1 - scores, scores]), np.array(WEIGHTINGS[approach](scores))
    return np.array([np.nansum(frequencies * chances * weights**power, axis=1) for power in (2, 3)])


def _residuals(risks: Array, scored: Scored) -> Array:
    """The two risks' estimating functions: each row's weighted residual, in its own arm."""
    residuals = scored.weights * (scored.events - risks[scored.arms])
    return np.where(scored.arms == np.arange(2)[:, None], residuals, 0)


def _sensitivity(approach: str, risks: Array, scored: Scored) -> Array:
    """The derivatives of the estimating functions by the score's coefficients."""
    exposed, scores = scored.arms, scored.scores
    # These are the derivatives of the logarithm of each row's weight by the logit of its score.
    slopes = {"ate": scores - exposed, "att": 1 - exposed, "overlap": 1 - exposed - scores}[approach]
    return scored.block.matrix.transposed_times(scored.block.rows.weigh(_residuals(risks, scored) * slopes))


def _influence(risks: Array, weights: Array, through_scores: Array, scored: Scored) -> Influence:
    indirect = scored.block.matrix.times(through_scores) * (scored.arms - scored.scores)
    values = (_residuals(risks, scored) + indirect) / weights[:, None]
    return Influence.of(scored.block.rows, values).within(scored.arms, 2)


def _variance_of_pairs(matched: Pairs) -> tuple[Variance, bool]:
    """The variance of the two risks, and whether it was widened for the confounding that matching left.

    Where the exposed outnumber the unexposed, most partners lie at the caliper's lower edge. The bias is that
    mean gap in the logit of the score, times the slope of the outcome on it. Adding its square to the
    variance of the partners' risk restores the intervals' level.
    """
    events, log_odds = matched.events, matched.log_odds
    residuals, deviations = (values - values.mean(axis=1, keepdims=True) for values in (events, log_odds))
    count, slope = events.shape[1], np.sum(residuals * deviations) / np.sum(deviations**2)
    covariance, bias = residuals @ residuals.T / count**2, slope * np.mean(log_odds[1] - log_odds[0])
    of_difference = np.sum((residuals[1] - residuals[0]) ** 2) / count**2
    excess = np.fmax(bias**2 - _HARMLESS_BIAS**2 * of_difference, 0)
    covariance[0, 0] += excess
    return Variance(covariance), bool(excess)
