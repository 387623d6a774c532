"""Chooses the layout of a chart."""

from __future__ import annotations

from logit_report.report.document.chart import Chart
from logit_report.report.document.nomogram import Nomogram
from logit_report.report.writers import flow_diagram, forest_plot, nomogram_plot, plots
from logit_report.report.writers.canvas import Sheet

_WIDE, _HALF = 7.0, 4.2  # inches


def sheet_of(chart: Chart, width: float | None = None) -> Sheet:
    """`width` is what is on offer, in inches. Some charts need more, and some less."""
    width = width or (_WIDE if chart.wide else _HALF)
    if isinstance(chart, Nomogram):
        return nomogram_plot.sheet(chart, width)
    if chart.stages:
        return flow_diagram.sheet(chart, width)
    return plots.sheet(chart, width) if chart.columns is None else forest_plot.sheet(chart, width)
