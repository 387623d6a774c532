"""Charts as matplotlib figures, as pictures, and as SVG that can stand inside a page."""

from __future__ import annotations

import hashlib
import io
import re
from typing import Any
from xml.etree import ElementTree

import matplotlib as mpl
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.text import Text

from logit_report.report.document.chart import Chart
from logit_report.report.document.nomogram import Nomogram
from logit_report.report.writers import flow_diagram, forest_plot, nomogram_plot, plots
from logit_report.report.writers.canvas import INK, settings_lock, styled
from logit_report.report.writers.text import display_width

_DOTS_PER_INCH = 300
_WIDE, _NARROW = 7.0, 4.4  # inches
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))


class _Figure(Figure):
    chart: Chart

    def savefig(self, fname: Any, **choices: Any) -> None:
        """As matplotlib's, but as journals ask: at 300 dots per inch, or with TrueType fonts in a PDF."""
        choices.setdefault("dpi", _DOTS_PER_INCH)
        texts = "".join(text.get_text() for text in self.findobj(Text))
        # Embedded as TrueType, Noto's Korean font makes a PDF that readers find fault with.
        font_type = 3 if display_width(texts) > len(texts) else 42
        with settings_lock, mpl.rc_context({"pdf.fonttype": font_type, "ps.fonttype": font_type}):
            super().savefig(fname, **choices)

    def _repr_html_(self) -> str:
        """A notebook shows it even though pyplot has never seen it."""
        return svg(self.chart)


def figure(chart: Chart) -> Figure:
    with styled():
        return _drawn(chart)


def png(chart: Chart, width: float) -> tuple[bytes, float, float]:
    """The picture, with its width and height in inches. Its labels may need more than the `width` asked."""
    buffer = io.BytesIO()
    with styled():
        made = _drawn(chart, width)
        made.savefig(buffer, format="png")
    return buffer.getvalue(), made.get_figwidth(), made.get_figheight()


def svg(chart: Chart) -> str:
    """It takes its font and its ink from the page, and shares no style or id with other figures."""
    buffer = io.BytesIO()
    with styled(for_page=True):
        made = _drawn(chart)
        made.patch.set_visible(False)
        for axes in made.axes:
            axes.patch.set_visible(False)
        FigureCanvasSVG(made).print_svg(buffer, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
    prefix = hashlib.sha1(buffer.getvalue() + f"{chart.label}{chart.name!a}".encode()).hexdigest()[:6]
    root = ElementTree.fromstring(buffer.getvalue())
    root.remove(root[0])  # a rule for *, which would restyle the whole page
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "g" and element.attrib.pop("id", None) == "live":
            element.set("class", "live")
        if element.tag != "text":
            element.text = None
        element.tail = None
        element.attrib = {
            name.rpartition("}")[2]: _own(name, value, prefix) for name, value in element.items()
        }
    root.attrib |= {
        "role": "img",
        "aria-label": " ".join([chart.caption, *chart.remarks, *_stages_in_words(chart)]),
        "fill": "currentColor",
        "stroke-linejoin": "round",
    }
    if any(series.live for series in chart.series):
        root.set("data-plot", _plot_area(made))
    return ElementTree.tostring(root, "unicode")


def _plot_area(made: Figure) -> str:
    """For a script: the plot's left, top, width and height in the SVG's points, then both axes' limits."""
    axes, (across, up) = made.axes[0], 72 * made.get_size_inches()
    box = axes.get_position()
    area = box.x0 * across, (1 - box.y1) * up, box.width * across, box.height * up
    return " ".join(f"{value:.12g}" for value in (*area, *axes.get_xlim(), *axes.get_ylim()))


def _own(attribute: str, value: str, prefix: str) -> str:
    if attribute == "id":
        return f"f{prefix}{value}"
    if attribute == "style":
        return re.sub(r"font-family:[^;]*;? ?", "", value).replace(INK, "currentColor")
    if value.startswith(("#", "url(#")):
        return value.replace("#", f"#f{prefix}")
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", value).split())


def _drawn(chart: Chart, width: float | None = None) -> Figure:
    made = _Figure()
    made.chart = chart
    width = width or (_WIDE if chart.wide else _NARROW)
    if isinstance(chart, Nomogram):
        nomogram_plot.draw(made, chart, width)
    elif chart.stages:
        flow_diagram.draw(made, chart, width)
    elif chart.columns is not None:
        forest_plot.draw(made, chart, width)
    else:
        plots.draw(made, chart, width)
    return made


def _stages_in_words(chart: Chart) -> list[str]:
    """For a screen reader, since a flow diagram's numbers may stand nowhere else."""
    return [f"{line}." for stage in chart.stages for line in (*stage.text.split("\n"), *stage.excluded)]
