"""An evaluation's figures."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logit_report.report.document.chart import Axis, Chart, Histogram, Series
from logit_report.report.evaluation.page import Page
from logit_report.report.registry import EVALUATION_FIGURES
from logit_report.report.sections import performance_charts


@EVALUATION_FIGURES.register("calibration")
def calibration_chart(page: Page) -> Chart:
    """For two outcomes, the smooth curve joins the groups, over a histogram of the predictions."""
    context, results, words = page.context, page.results, page.context.words
    grouped = performance_charts.calibration_chart(context, results)
    if not page.is_binary:
        return _curves_chart(page, grouped)
    curve, bars = (
        performance_charts.percentages(results.calibration_curve(level=context.level)),
        results.histogram(),
    )
    assert grouped.x.limits is not None
    highest = max(min(grouped.x.limits[1], 102), 102 * bars["high"].max(), np.nanmax(curve, initial=0))
    limits = (-0.02 * highest, highest)
    series = [Series("guide", limits, limits), replace(grouped.series[1], label=page.say("groups"), colour=1)]
    if curve.size:
        series.insert(1, Series("line", curve[0], curve[1], curve[2], curve[3], page.say("curve"), colour=0))
    caption = [page.say("calibration")]
    if page.sample.sampling != "unknown":
        caption.append(page.say("bands"))
    x, y = (replace(axis, limits=limits) for axis in (grouped.x, grouped.y))
    histogram = Histogram(100 * np.append(0, bars["high"]), bars["n"].to_numpy(), words("column.n"))
    return Chart("calibration", " ".join(caption), x, y, series, histogram=histogram)


def _curves_chart(page: Page, grouped: Chart) -> Chart:
    """One smooth curve for each outcome. One that has no curve keeps its groups."""
    series = []
    for (outcome, label), groups in zip(
        performance_charts.labelled_outcomes(page.context), grouped.series[1:], strict=True
    ):
        predicted, observed, _, _ = performance_charts.percentages(
            page.results.calibration_curve(outcome, page.context.level)
        )
        series.append(Series("line", predicted, observed, label=label) if len(predicted) else groups)
    highest = 1.04 * max(float(np.max([one.x, one.y])) for one in series)
    limits = (-0.02 * highest, highest)
    x, y = (Axis(axis.title, limits) for axis in (grouped.x, grouped.y))
    return Chart("calibration", page.say("curves"), x, y, [Series("guide", limits, limits), *series])


@EVALUATION_FIGURES.register("roc", honours=["threshold"])
def roc_chart(page: Page) -> Chart:
    return performance_charts.roc_chart(page.context, page.results)


@EVALUATION_FIGURES.register("decision_curve")
def decision_chart(page: Page) -> Chart:
    return performance_charts.decision_chart(page.context, page.results)
