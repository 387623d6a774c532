"""An evaluation's figures."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logit_report.inference.performance import calibration
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.judged import Judged
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis, Chart, Histogram, Series
from logit_report.report.evaluation.page import Page
from logit_report.report.registry import EVALUATION_FIGURES
from logit_report.report.sections import performance_charts
from logit_report.report.sections.performance_charts import percentages


@EVALUATION_FIGURES.register("roc", honours=["threshold"])
def roc_chart(page: Page) -> Chart:
    return performance_charts.roc_chart(page.context, page.results)


@EVALUATION_FIGURES.register("decision_curve")
def decision_chart(page: Page) -> Chart:
    return performance_charts.decision_chart(page.context, page.results)


@EVALUATION_FIGURES.register("calibration")
def calibration_chart(page: Page) -> Chart:
    return smooth_calibration_chart(page.context, page.results)


def smooth_calibration_chart(context: Context, results: Judged) -> Chart:
    """For two outcomes, a smooth curve joins the groups, over a histogram of the predictions."""
    words, sample = context.words, results._sample
    grouped = performance_charts.calibration_chart(context, results)
    if len(results.outcomes) > 2:
        return _curves_chart(context, results, grouped)
    curve = percentages(calibration.curve(sample, 1, context.level))
    bars = calibration.histogram(sample.ranking(1))
    assert grouped.x.limits is not None
    highest = max(min(grouped.x.limits[1], 102), 102 * bars["high"].max(), np.nanmax(curve, initial=0))
    limits = (-0.02 * highest, highest)
    groups = replace(grouped.series[1], label=words("evaluation.groups"), colour=1)
    series = [Series("guide", limits, limits), groups]
    if curve.size:
        predicted, observed, low, high = curve
        series.insert(1, Series("line", predicted, observed, low, high, words("evaluation.curve"), colour=0))
    caption = [words("evaluation.calibration")]
    if sample.estimator:
        caption.append(words("evaluation.bands", level=context.numerals.confidence))
    x, y = (replace(axis, limits=limits) for axis in (grouped.x, grouped.y))
    histogram = Histogram(100 * np.append(0, bars["high"]), bars["n"].to_numpy(), words("column.n"))
    return Chart("calibration", " ".join(caption), x, y, series, histogram=histogram)


def _curves_chart(context: Context, results: Judged, grouped: Chart) -> Chart:
    """One smooth curve for each outcome. An outcome that has no curve keeps its groups."""
    series = []
    for code, groups in zip(reported_outcomes(context.model), grouped.series[1:], strict=True):
        predicted, observed, _, _ = percentages(calibration.curve(results._sample, code, context.level))
        series.append(Series("line", predicted, observed, label=groups.label) if len(predicted) else groups)
    highest = 1.04 * max(float(np.max([one.x, one.y])) for one in series)
    limits = (-0.02 * highest, highest)
    x, y = (Axis(axis.title, limits) for axis in (grouped.x, grouped.y))
    guide = Series("guide", limits, limits)
    return Chart("calibration", context.words("evaluation.curves"), x, y, [guide, *series])
