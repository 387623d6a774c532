"""What every drawing shares: colours, fonts, the size of a text and the look of an axis."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from logit_report.report.document.chart import Axis
from logit_report.report.wording import numerals
from logit_report.report.writers.text import display_width

INK, FAINT = "#222222", "#8a8f98"
COLOURS = ("#2a72b5", "#d55e00", "#00936b", "#b85c9e", "#c48a00", "#56b4e9", "#7f7f7f", "#8c564b")
CHARACTER = 0.072  # inches, on average
_JOURNAL_FONTS = ("Arial", "Liberation Sans")
_HANGUL_FONTS = (
    "Malgun Gothic",
    "Apple SD Gothic Neo",
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
    "NanumGothic",
)
_SETTINGS: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": INK,
    "ytick.color": INK,
    "legend.loc": "upper center",
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "logit_report",
}
settings_lock = threading.RLock()  # matplotlib's settings are global


@contextmanager
def styled(for_page: bool = False) -> Iterator[None]:
    """Free of the user's own matplotlib settings, so that the same input gives the same page.

    A page sets the text in its own font, so it is laid out in matplotlib's, which is wide and always there.
    """
    settings = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    fonts = ["DejaVu Sans", *_first_installed(_HANGUL_FONTS)]
    if not for_page:
        fonts = [*_first_installed(_JOURNAL_FONTS), *fonts]
    with (
        settings_lock,
        mpl.rc_context(settings | _SETTINGS | {"font.family": fonts}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # SVG leaves glyphs to the browser
        yield


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Placed in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def inches(text: str, size: float, bold: bool = False) -> float:
    """The width of a line. Hangul gets its room even on a machine that has no font for it."""
    font = font_manager.FontProperties(size=size, weight="bold" if bold else "normal")
    narrow = "".join(character for character in text if display_width(character) < 2)
    width = text_to_path.get_text_width_height_descent(narrow, font, ismath=False)[0] if narrow else 0
    return (width + size * (len(text) - len(narrow))) / 72


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long labels tend to differ at their ends."""
    if display_width(text) <= most:
        return text
    kept = most * len(text) // display_width(text) - 1
    return f"{text[: kept * 2 // 3]}…{text[-(kept // 3) :]}"


def set_up(axes: Axes, name: str, axis: Axis, length: float) -> None:
    """Gives the "x" or "y" axis, which is so many inches long, its title, scale, limits and ticks."""
    drawn = axes.xaxis if name == "x" else axes.yaxis
    drawn.set_label_text(shortened(axis.title, int(length / CHARACTER) + 8))
    if axis.log:
        axes.set(**{f"{name}scale": "log"})
        drawn.set_minor_locator(ticker.NullLocator())
    if axis.limits:
        axes.set(**{f"{name}lim": [None if math.isnan(limit) else limit for limit in axis.limits]})
    if axis.guide is not None:
        (axes.axvline if name == "x" else axes.axhline)(axis.guide, color=FAINT, linewidth=0.8, zorder=0)
    if axis.ticks:
        drawn.set_ticks(*zip(*axis.ticks, strict=True))
        return
    is_long = name == "x" and len(numerals.plain(round(max(map(abs, axes.get_xlim()))))) > 6
    most = 3 if is_long else 2 if length < 1 else 6
    evenly = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.whole)
    drawn.set_major_locator(ticker.LogLocator(numticks=6) if axis.log else evenly)
    drawn.set_major_formatter(
        ticker.FuncFormatter(_power_of_ten if axis.log else lambda value, _: _tick(value, name))
    )


@cache
def _first_installed(fonts: tuple[str, ...]) -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in fonts if name in installed][:1]


def _tick(value: float, axis: str) -> str:
    text = numerals.plain(value)
    return numerals.significant(value, 2).text if axis == "y" and len(text) > 7 else text


def _power_of_ten(value: float, _: int) -> str:
    exponent = round(math.log10(value))
    return (
        numerals.plain(value) if abs(exponent) < 3 else "10" + str(exponent).translate(numerals.SUPERSCRIPTS)
    )
