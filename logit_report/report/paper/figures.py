"""The exposure's spline, and the shares of an ordinal outcome in each of the exposure's groups."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logit_report.inference.exposure.models import group_counts
from logit_report.inference.exposure.spline import histogram_of, spline_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_BANDS, MOST_SERIES, Axis, Chart, Histogram, Series
from logit_report.report.paper import labels
from logit_report.report.paper.models import stages
from logit_report.report.paper.phrases import named_ps
from logit_report.report.registry import FIGURES
from logit_report.report.tables.forest import scale_for
from logit_report.report.wording import captions
from logit_report.support.linalg import Array

_MOST_BARS = 20
_MOST_SEGMENTS = 12


@FIGURES.register("spline")
def spline_chart(context: Context) -> Chart | None:
    model, words, names = context.model, context.words, context.names
    spline, full, quantity = spline_of(model.fitted), stages(context)[-1], study_of(model.fitted).quantity
    if spline is None or full.curve is None or len(full.curve) > MOST_SERIES:
        return None
    has_bands, series = len(full.curve) <= MOST_BANDS, []
    for equation, (ratio, low, high) in enumerate(np.exp(full.curve).clip(1e-6, 1e6)):
        label = names.against_baseline(equation) if model.is_multinomial else ""
        line = Series("line", spline.grid, ratio, label=label)
        series.append(replace(line, low=low, high=high) if has_bands else line)
    (reference,) = labels.values(context, quantity, [spline.reference])
    label = words("paper.spline.reference", value=reference)
    series.append(Series("reference", [spline.reference], [1], label=label))
    if len(spline.knots):
        series.append(Series("knots", spline.knots, label=words("paper.spline.knots")))
    fields = {
        "target": labels.odds_of(context),
        "exposure": labels.exposure(context),
        "reference": labels.with_unit(context, reference),
        "level": context.numerals.confidence,
        "knots": knots(context),
    }
    applicable = {"caption": True, "band": has_bands, "at": len(spline.knots), "histogram": True}
    caption = captions.applicable(context, "paper.spline", applicable, **fields)
    return Chart(
        "spline",
        " ".join([*caption, *labels.adjusted_for(context)]),
        _axis(context, spline.grid),
        _ratio_axis(context, full.curve if has_bands else full.curve[:, 0]),
        series,
        wide=True,
        histogram=Histogram(*histogram_of(model.fitted), words("column.percent")),
        remarks=list(named_ps(context, overall=full.overall, nonlinear=full.nonlinear).values()),
    )


@FIGURES.register("outcomes")
def outcomes_chart(context: Context) -> Chart | None:
    model, words, names = context.model, context.words, context.names
    groups = exposure_groups(model.fitted)
    is_readable = groups and len(groups) <= _MOST_BARS and model.family.outcomes <= _MOST_SEGMENTS
    if not (groups and is_readable and model.is_ordinal):
        return None
    codes = list(groups.levels.natural)
    counts, weights = (table[codes] for table in group_counts(model.fitted))
    shares = 100 * weights / weights.sum(axis=1, keepdims=True)
    series = [
        Series("bars", segment, np.arange(len(codes)), label=names.outcome_value(outcome))
        for outcome, segment in enumerate(shares.T)
    ]
    categories = [
        words("paper.outcomes.group", name=labels.group(context, groups, code), count=round(count))
        for code, count in zip(codes, counts.sum(axis=1), strict=True)
    ]
    caption = [words("paper.outcomes.caption", outcome=names.outcome, exposure=labels.exposure(context))]
    if model.options.is_survey:
        caption.append(words("paper.note.weighted"))
    axis = Axis(words("column.percent"), (0, 100))
    return Chart("outcomes", " ".join(caption), axis, Axis(), series, categories, wide=True)


def knots(context: Context) -> str:
    spline = spline_of(context.fitted)
    assert spline is not None
    values = labels.values(context, study_of(context.fitted).quantity, spline.knots)
    return labels.with_unit(context, context.words.in_full(values))


def _ratio_axis(context: Context, logs: Array) -> Axis:
    """An axis with round ticks that fits the curve closely, and leaves room above for the P values."""
    scale = scale_for(np.exp(logs).ravel())
    low, high = np.nanmin(logs), np.nanmax(logs)
    low, high = np.exp([low - 0.08 * (high - low), high + 0.15 * (high - low)]).clip(scale.low, scale.high)
    ticks = [tick for tick in scale.ticks if low <= tick[0] <= high]
    if len(ticks) < 3:
        low, high, ticks = scale.low, scale.high, list(scale.ticks)
    return Axis(context.words("figure.odds_ratio"), (low, high), True, ticks, guide=1)


def _axis(context: Context, grid: Array) -> Axis:
    quantity, title = study_of(context.fitted).quantity, labels.exposure_heading(context)
    variable = context.model.dataset.variables.get(quantity.column or "")
    if variable is None or variable.kind != "date":
        return Axis(title)
    days = np.quantile(grid, [0.1, 0.5, 0.9]).round()
    return Axis(title, ticks=list(zip(days, labels.values(context, quantity, days), strict=True)))
