"""Paints a chart as a matplotlib figure with real axes, which its user can go on to change."""

from __future__ import annotations

import io
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import lines, patches, text, ticker, transforms
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Document, Figures, Section
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.canvas import INK, TICK, Area, Line, Panel, Sheet, Text
from logit_report.report.writers.formats import FRAGMENT
from logit_report.report.writers.sheets import sheet_of
from logit_report.report.writers.text import display_width
from logit_report.report.writers.typeface import DOTS_PER_INCH, SETTINGS_LOCK, font, own_settings

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": INK,
    "ytick.color": INK,
}


class _Figure(Figure):
    chart: Chart

    def savefig(self, fname: Any, **choices: Any) -> None:
        """Save as journals ask: at 300 dots per inch by default, and with TrueType fonts in a PDF."""
        choices.setdefault("dpi", DOTS_PER_INCH)
        texts = "".join(one.get_text() for one in self.findobj(text.Text))
        # Embedded as TrueType, Noto's Korean font makes a PDF that readers find fault with.
        font_type = 3 if display_width(texts) > len(texts) else 42
        with SETTINGS_LOCK, mpl.rc_context({"pdf.fonttype": font_type, "ps.fonttype": font_type}):
            super().savefig(fname, **choices)

    def __html__(self) -> str:
        """What Jinja2 inserts for `{{ figure }}`: the chart as a report draws it, with its caption."""
        section = Section("figure", "", [Figures([self.chart])])
        return str(FRAGMENT.write(Document("", "", [section]), Words()))

    def _repr_html_(self) -> str:
        """A notebook shows it even though pyplot has never seen it."""
        return self.__html__()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Quarto and nbconvert use this for PDF and Word."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue(), {"width": round(96 * self.get_figwidth())}


def figure(chart: Chart, width: float | None = None) -> Figure:
    sheet = sheet_of(chart, width)
    with own_settings(_SETTINGS):
        made = _Figure((sheet.width, sheet.height))
        made.chart = chart
        for panel in sheet.panels:
            _add_panel(made, panel, sheet)
        from_top_left = transforms.Affine2D().scale(1 / sheet.width, -1 / sheet.height).translate(0, 1)
        place = from_top_left + made.transFigure
        for mark in sheet.marks:
            if not isinstance(mark, Text):
                made.add_artist(_artist(mark)).set_transform(place)
            elif mark.text:
                face = font(mark.size, mark.bold)
                made.text(mark.x, mark.y, mark.text, font=face, ha=mark.align, c=mark.colour, transform=place)
    return made


def _add_panel(made: Figure, panel: Panel, sheet: Sheet) -> None:
    left, width = panel.left / sheet.width, panel.width / sheet.width
    bottom, height = 1 - (panel.top + panel.height) / sheet.height, panel.height / sheet.height
    axes: Axes = made.add_axes((left, bottom, width, height))
    for name, axis, scale, side in (("x", axes.xaxis, panel.x, "bottom"), ("y", axes.yaxis, panel.y, "left")):
        axes.set(**{f"{name}scale": "log" if scale.log else "linear", f"{name}lim": (scale.start, scale.end)})
        axis.set_major_locator(ticker.FixedLocator([value for value, _ in scale.ticks]))
        axis.set_major_formatter(ticker.FixedFormatter([label for _, label in scale.ticks]))
        axis.set_minor_locator(ticker.NullLocator())
        axis.set_tick_params(labelsize=font(scale.size).get_size(), length=TICK, pad=TICK)
        axis.set_label_text(scale.title, font=font(scale.size))
        axes.spines[side].set_visible(bool(scale.ticks))
    axes.xaxis.set_label_coords(0.5, 1 - (panel.title_baseline - panel.top) / panel.height)
    axes.xaxis.label.set_verticalalignment("baseline")
    axes.yaxis.set_label_coords((0.2 - panel.left) / panel.width, 0.5)
    for mark in panel.marks:
        artist = _artist(mark)
        artist.set_clip_on(panel.clips)
        axes.add_artist(artist)


def _artist(mark: Line | Area) -> lines.Line2D | patches.Polygon:
    x, y = np.asarray(mark.x, float), np.asarray(mark.y, float)
    if isinstance(mark, Area):
        return patches.Polygon(np.column_stack([x, y]), color=mark.colour, alpha=mark.opacity, linewidth=0)
    return lines.Line2D(
        x,
        y,
        color=mark.colour,
        alpha=mark.opacity,
        linewidth=mark.width,
        linestyle=mark.dashes if mark.width else "",
        marker=mark.marker,
        markersize=mark.size,
        markeredgewidth=mark.hollow,
        markerfacecolor="white" if mark.hollow else mark.colour,
    )
