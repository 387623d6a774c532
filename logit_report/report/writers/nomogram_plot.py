"""Draws a nomogram: rulers one beneath the other, with their titles to the left."""

from __future__ import annotations

from itertools import count

from matplotlib.figure import Figure

from logit_report.report.document.nomogram import Nomogram, Ruler
from logit_report.report.writers.canvas import COLOURS, INK, add_axes, inches, shortened

_TITLE, _LABEL = 9.5, 8  # points
_LINE, _TICK, _GAP, _SPACE = 0.15, 0.045, 0.15, 0.06  # inches
_LONGEST_TITLE, _LONGEST_LABEL = 34, 26  # characters

_Label = tuple[float, str, int]  # its place, its text, and its tier: even ones are above the line


def draw(figure: Figure, chart: Nomogram, width: float) -> None:
    """Its units are inches, from the top left."""
    titles = [shortened(ruler.title, _LONGEST_TITLE) for ruler in chart.rulers]
    texts = [shortened(text, _LONGEST_LABEL) for ruler in chart.rulers for _, text in ruler.ticks]
    overhang = max(inches(text, _LABEL) for text in texts) / 2 + _SPACE
    left = max(inches(title, _TITLE, bold=True) for title in titles) + overhang + _SPACE
    length = max(width - left - overhang, 4.0)
    axes, y = add_axes(figure, 0, 0, *figure.get_size_inches()), 0.0
    for ruler, title in zip(chart.rulers, titles, strict=True):
        labels, colour = _labels(ruler, length), INK if ruler.is_sum else COLOURS[0]
        deepest = max((tier for _, _, tier in labels), default=0)
        y += _GAP + _LINE * (deepest // 2 + 1)
        axes.text(0.02, y, title, size=_TITLE, va="center", weight="bold" if ruler.is_sum else "normal")
        axes.plot([left + ruler.start * length, left + ruler.end * length], [y, y], color=colour, linewidth=1)
        for place, text, tier in labels:
            reach = (_TICK + _LINE * (tier // 2)) * (1 if tier % 2 else -1)
            axes.plot([left + place * length] * 2, [y, y + reach], color=colour, linewidth=0.7)
            baseline = y + reach + (0.115 if tier % 2 else -0.035)
            axes.text(left + place * length, baseline, text, size=_LABEL, ha="center")
        y += _LINE * ((deepest + 1) // 2)
    figure.set_size_inches(left + length + overhang, y + _GAP)
    axes.set(xlim=(0, left + length + overhang), ylim=(y + _GAP, 0))
    axes.set_axis_off()


def _labels(ruler: Ruler, length: float) -> list[_Label]:
    placed: list[_Label] = []

    def has_room(place: float, text: str, tier: int) -> bool:
        return all(
            abs(place - other) * length > (inches(text, _LABEL) + inches(its, _LABEL)) / 2 + _SPACE
            for other, its, own in placed
            if own == tier
        )

    for place, whole in ruler.ticks:
        text = shortened(whole, _LONGEST_LABEL)
        # Even a ruler too short for two numbers in a row must show which way it runs.
        tiers = count() if ruler.has_levels else range(2 if len(placed) < 2 else 1)
        if (tier := next((tier for tier in tiers if has_room(place, text, tier)), None)) is not None:
            placed.append((place, text, tier))
    return placed
