"""Figure 1: from those read to those analysed."""

from __future__ import annotations

from dataclasses import replace

from logit_report.report.context import Context
from logit_report.report.document.chart import Chart, FlowBox
from logit_report.report.registry import FIGURES
from logit_report.report.wording import remarks
from logit_report.report.wording.names import printable

_MOST_REASONS = 8


@FIGURES.register("flow")
def flow_chart(context: Context) -> Chart:
    model, words = context.model, context.words
    dataset, subset = model.dataset, model.options.subset
    inside = dataset.rows_read - dataset.rows_outside
    excluded = _exclusions(context, inside)
    stages = []
    if dataset.rows_outside:
        outside = words("paper.flow.outside", count=dataset.rows_outside, condition=printable(subset))
        stages.append(FlowBox(words("paper.flow.read", size=size(context, dataset.rows_read)), [outside]))
    if excluded or not stages:
        key = "paper.flow.eligible" if stages else "paper.flow.read"
        stages.append(FlowBox(words(key, size=size(context, inside)), excluded))
    chart = Chart.flow("flow", words("paper.flow.caption"), [*stages, FlowBox("\n".join(_analysed(context)))])
    return replace(chart, wide=any(stage.excluded for stage in stages))  # one column of boxes is narrow


def size(context: Context, rows: int) -> str:
    """Where a row of the table stands for several observations, only rows can be counted."""
    if remarks.has_grouped_rows(context.names):
        return context.words("paper.flow.rows", count=rows)
    return context.words.counted(rows)


def _exclusions(context: Context, inside: int) -> list[str]:
    model, words, lines = context.model, context.words, []
    dataset = model.dataset
    if dataset.rows_incomplete:
        lines.append(words("paper.flow.incomplete", count=dataset.rows_incomplete))
        by_size = sorted(dataset.exclusions.items(), key=lambda gap: -gap[1])
        reasons = {name: count for name, count in by_size if count}
        for name, count in list(reasons.items())[:_MOST_REASONS]:
            lines.append(words("paper.flow.missing_in", name=context.names.variable(name), count=count))
        if len(reasons) > _MOST_REASONS:
            lines.append(words("paper.flow.more", count=len(reasons) - _MOST_REASONS))
        if sum(reasons.values()) > dataset.rows_incomplete:
            lines.append(words("paper.flow.overlap"))
    if weightless := inside - dataset.rows_incomplete - dataset.rows_used:
        lines.append(words("paper.flow.weightless", count=weightless))
    return lines


def _analysed(context: Context) -> list[str]:
    model, words = context.model, context.words
    lines = [words("paper.flow.analysed", count=model.dataset.nobs)]
    if model.family.outcomes == 2:
        events = round(model.dataset.frequency[1])
        lines.append(words("paper.flow.events", count=events, event=context.names.event))
    for name in ("clusters", "groups", "sets", "imputations"):
        if name in model.figures and not (name == "clusters" and model.options.strata):
            lines.append(words(f"paper.flow.{name}", count=int(model.figures[name])))
    return lines
