"""The figures. With two outcomes, the curves of the development and validation sets are overlaid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.inference.performance import calibration
from logit_report.report.document.chart import MOST_SERIES, Chart, Series
from logit_report.report.evaluation.charts import smooth_calibration_chart
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.paper.flow import undivided_chart
from logit_report.report.sections import performance_charts
from logit_report.report.sections.performance import figure_cell


def charts(study: Study) -> list[Chart]:
    found = [*_flows(study), *filter(None, [study.nomogram])]
    if study.is_binary:
        return [*found, _roc(study), _calibration(study), _decisions(study)]
    return found + (_of_each_outcome(study) if study.context.model.family.outcomes <= MOST_SERIES else [])


def _flows(study: Study) -> Iterator[Chart]:
    """A set gets a flow diagram if it lost rows before they reached the model."""
    for name in study.sets:
        own = study.context_of(name)
        if own.model.dataset.rows_outside or own.model.dataset.rows_incomplete:
            caption = study.say(f"figure.flow_{name}" if study.page else "figure.flow")
            yield replace(undivided_chart(own), name=f"flow_{name}", caption=caption)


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
    """Treating everyone has a curve for each set, since its benefit depends on how common the event is."""
    charts = {name: performance_charts.decision_chart(study.context, one) for name, one in study.sets.items()}
    if not study.page:
        return replace(charts["development"], caption=study.say("figure.decision"))
    models, others = [], []
    for colour, (name, chart) in enumerate(charts.items()):
        model, everyone, _ = chart.series
        own, for_all = (study.say(f"figure.{curve}_{name}") for curve in ("model", "treat_all"))
        models.append(Series("line", model.x, model.y, label=own, colour=colour))
        others.append(replace(everyone, shape="guide", label=for_all, colour=colour))
    y_axis = max((one.y for one in charts.values()), key=lambda axis: max(axis.limits or [0]))
    caption = study.say("figure.decisions")
    return replace(chart, caption=caption, y=replace(y_axis, guide=0), series=[*models, *others])


def _of_each_outcome(study: Study) -> list[Chart]:
    """A curve for each outcome leaves no room for two sets, so these show the last."""
    context, (*_, (name, results)) = study.context, study.sets.items()
    made = performance_charts.roc_chart(context, results), smooth_calibration_chart(context, results)
    where = study.say(f"in.{name}")
    return [replace(chart, caption=study.say(f"figure.{chart.name}_each", where=where)) for chart in made]
