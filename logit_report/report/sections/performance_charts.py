"""The ROC curve, the calibration plot and the decision curve, of the fitted rows or of new ones."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.performance import decisions
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.judged import Judged
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.registry import FIGURES
from logit_report.report.wording import numerals

_ROC_POINTS = 300


@FIGURES.register("roc", honours=["threshold"])
def roc_chart(context: Context, results: Judged | None = None) -> Chart:
    results, words = results or context.results, context.words
    series = [Series("guide", [0, 100], [0, 100])]
    for outcome, label in labelled_outcomes(context):
        series += roc_series(results, outcome, label)
    if context.threshold is not None and len(results.outcomes) == 2:
        threshold = results._threshold(context.threshold)
        rates = decisions.rates(results._sample, 1, threshold)
        label = words("performance.at_threshold", threshold=threshold_text(context, threshold))
        x, y = 100 - 100 * rates["specificity"], 100 * rates["sensitivity"]
        series.append(Series("reference", [x], [y], label=label))
    across, up = (Axis(words(f"figure.{name}"), (-1, 101)) for name in ("false_positives", "sensitivity"))
    return Chart("roc", words("figure.roc"), across, up, series)


def roc_series(results: Judged, outcome: Any, label: str) -> list[Series]:
    """The curve in percent, thinned for drawing. There is none if new rows lack the outcome."""
    curve = results.roc(outcome)
    x, y = 100 * (1 - curve["specificity"].to_numpy()), 100 * curve["sensitivity"].to_numpy()
    if np.isnan(x[0] + y[0]):
        return []
    # Keep points at even distances along the curve, each with the one before it, so that corners stay.
    ends = np.searchsorted(x + y, np.linspace(0, (x + y)[-1], _ROC_POINTS // len(results.outcomes) * 2))
    kept = np.unique(np.clip([ends - 1, ends], 0, len(x) - 1))
    return [Series("line", x[kept], y[kept], label=label)]


def threshold_text(context: Context, threshold: float) -> str:
    """A threshold is printed as the user typed it. One that was found in the data gets four digits."""
    return numerals.plain(float(f"{threshold:.4g}") if isinstance(context.threshold, str) else threshold)


@FIGURES.register("calibration", needs=[Need.PROBABILITIES])
def calibration_chart(context: Context, results: Judged | None = None) -> Chart:
    results, words = results or context.results, context.words
    series, highest, has_bars = [], 0.0, False
    for outcome, label in labelled_outcomes(context):
        groups = results.calibration(outcome, level=context.level)
        predicted, observed, low, high = figures = percentages(groups)
        has_bars = not label and not np.isnan(low).all()
        with_bars = Series("points", predicted, observed, low, high)
        series.append(Series("path", predicted, observed, label=label) if label else with_bars)
        highest = max(highest, np.nanmax(figures[:2] if label else figures))
    limits, caption = (-0.02 * highest, 1.04 * highest), [words("figure.calibration")]
    if has_bars:
        caption.append(words("figure.wilson", level=context.numerals.confidence))
    x, y = (Axis(words(f"figure.{name}"), limits) for name in ("probability_axis", "observed"))
    return Chart("calibration", " ".join(caption), x, y, [Series("guide", limits, limits), *series])


@FIGURES.register("decision_curve", needs=[Need.PROBABILITIES])
def decision_chart(context: Context, results: Judged | None = None) -> Chart:
    """With more than two outcomes, each has its curve, and there is none for treating everyone."""
    results, words = results or context.results, context.words
    if len(results.outcomes) > MOST_SERIES:
        raise LogitReportError("There are too many outcomes to plot. decision_curve() gives their curves.")
    series, highest, reach, caption = [], 0.0, 0.0, [words("performance.decision_curve")]
    for outcome, label in labelled_outcomes(context):
        curve = 100 * results.decision_curve(None, outcome, context.level).select_dtypes("number")
        x, benefit = curve["threshold"].to_numpy(), curve["net_benefit"].to_numpy()
        has_band = not label and "conf_low" in curve and curve["conf_low"].notna().any()
        band = curve[["conf_low", "conf_high"]].to_numpy().T if has_band else (None, None)
        series.append(Series("line", x, benefit, band[0], band[1], label or words("performance.model")))
        if not label:
            series.append(
                Series("line", x, curve["treat_all"].to_numpy(), label=words("performance.treat_all"))
            )
        if has_band:
            caption.append(words("performance.band", level=context.numerals.confidence))
        highest = max(highest, curve.drop(columns="threshold").max().max() if has_band else benefit.max())
        reach = max(reach, x.max())
    series.append(Series("guide", [0, reach], [0, 0], label=words("performance.treat_none")))
    x_axis = Axis(words("performance.threshold_axis"), (0, reach))
    y_axis = Axis(words("performance.benefit_axis"), (-0.2 * (highest or 1), 1.08 * (highest or 1)))
    return Chart("decision_curve", " ".join(caption), x_axis, y_axis, series, wide=True)


def percentages(frame: pd.DataFrame) -> Any:
    return 100 * frame[["predicted", "observed", "conf_low", "conf_high"]].to_numpy().T


def labelled_outcomes(context: Context) -> list[tuple[Any, str]]:
    """A lone event needs no label in a legend."""
    codes, outcomes = reported_outcomes(context.model), context.model.dataset.outcome.labels
    return [(outcomes[code], context.names.outcome_value(code) if len(codes) > 1 else "") for code in codes]
