"""The figures. With two outcomes, the curves of the development and validation sets are overlaid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.inference.performance import calibration, decisions
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.evaluation.charts import smooth_calibration_chart
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.paper.flow import flow_chart
from logit_report.report.sections import performance_charts
from logit_report.report.sections.performance import figure_cell
from logit_report.support.memo import once


def charts(study: Study) -> list[Chart]:
    dataset, found = study.context.model.dataset, [study.nomogram] if study.nomogram else []
    if dataset.rows_used < dataset.rows_read:
        found.append(replace(flow_chart(study.context), caption=study.say("figure.flow")))
    if study.is_binary:
        return [*found, _roc(study), _calibration(study), _decisions(study)]
    return found + (_of_each_outcome(study) if len(dataset.outcome) <= MOST_SERIES else [])


@once
def decision_curves(study: Study) -> dict[str, pd.DataFrame]:
    """For each set, at the same thresholds."""
    samples = {name: results._sample for name, results in study.sets.items()}
    thresholds = decisions.round_thresholds(list(samples.values())[-1].ranking(1))
    return {name: decisions.decision_curve(sample, 1, thresholds, None) for name, sample in samples.items()}


def _roc(study: Study) -> Chart:
    context, series = study.context, [Series("guide", [0, 100], [0, 100])]
    figures = {"development": study.own, "validation": study.page.figures if study.page else {}}
    for name, results in study.sets.items():
        area = figure_cell(context, {"auc": figures[name]["auc"]}, "auc")
        label = study.say(f"figure.area_{name}" if study.page else "figure.area", value=area)
        series += performance_charts.roc_series(results, None, label)
    caption = study.say("figure.rocs" if study.page else "figure.roc")
    return replace(
        performance_charts.roc_chart(replace(context, threshold=None)), caption=caption, series=series
    )


def _calibration(study: Study) -> Chart:
    """The last set has its groups, band and histogram. The development set beside it has just its curve."""
    context, (*_, results) = study.context, study.sets.values()
    chart = smooth_calibration_chart(context, results)
    bands = [study.say("figure.bands")] if results._sample.estimator else []
    if not study.page:
        return replace(chart, caption=" ".join([study.say("figure.calibration"), *bands]))
    guide, *curves, groups = chart.series
    series = [guide, *(replace(curve, label=study.say("set.validation"), colour=1) for curve in curves)]
    series.append(replace(groups, label="" if curves else study.say("set.validation"), colour=1))
    own = calibration.curve(context.results._sample, 1, context.level)
    if len(own):
        predicted, observed, _, _ = performance_charts.percentages(own)
        series.insert(1, Series("line", predicted, observed, label=study.say("set.development"), colour=0))
    return replace(chart, caption=" ".join([study.say("figure.calibrations"), *bands]), series=series)


def _decisions(study: Study) -> Chart:
    words, lines, alternatives = study.context.words, [], []
    for colour, (name, curve) in enumerate(decision_curves(study).items()):
        x, benefit, of_all = 100 * curve[["threshold", "net_benefit", "treat_all"]].to_numpy().T
        model, everyone = (
            (study.say(f"figure.{key}_{name}") if study.page else words(f"performance.{key}"))
            for key in ("model", "treat_all")
        )
        lines.append(Series("line", x, benefit, label=model, colour=colour))
        alternatives.append(Series("guide", x, of_all, label=everyone, colour=colour))
    highest = max(float(np.max(one.y)) for one in (*lines, *alternatives))
    caption = study.say("figure.decisions" if study.page else "figure.decision")
    x_axis = Axis(words("performance.threshold_axis"), (0, x[-1]))
    y_axis = Axis(words("performance.benefit_axis"), (-0.2 * highest, 1.08 * highest), guide=0)
    return Chart("decision_curve", caption, x_axis, y_axis, [*lines, *alternatives], wide=True)


def _of_each_outcome(study: Study) -> list[Chart]:
    """A curve for each outcome leaves no room for two sets, so these show the last."""
    context, (*_, (name, results)) = study.context, study.sets.items()
    made = performance_charts.roc_chart(context, results), smooth_calibration_chart(context, results)
    where = study.say(f"in.{name}")
    return [replace(chart, caption=study.say(f"figure.{chart.name}_each", where=where)) for chart in made]
