"""How numbers are printed: rounded honestly, and in a journal's style."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from logit_report.report.document.table import Cell
from logit_report.report.wording.catalogue import Words

UNDEFINED = "—"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS = 13
_BOUND = re.compile(r"(?:<=|>=) ?(?=[-−.]?\d)")
_RANGE = re.compile(r"(\d[\d,]*(?:\.\d+)?) ?- ?(\d[\d,]*(?:\.\d+)?)( ?[^\d-]*)")
_SMALLEST_PLAIN_RATIO = 1e-4  # Smaller ones are written with a power of ten.


@dataclass(frozen=True)
class NumberStyle:
    interval: str = "{} ({})"
    between: str = "–"
    p_decimals: int = 3
    p_leading_zero: bool = True
    p_bound: str = "{}{}"
    r2_leading_zero: bool = True
    decimals: int = 3  # These are the decimals of coefficients and standard errors.


STYLES = {
    "default": NumberStyle(),
    "jama": NumberStyle(between="-", p_decimals=2, p_leading_zero=False),
    "nejm": NumberStyle(p_decimals=2),
    "apa": NumberStyle(
        interval="{} [{}]", between=", ", p_leading_zero=False, p_bound="{} {}", r2_leading_zero=False
    ),
    "economics": NumberStyle(),
    "textbook": NumberStyle(decimals=4),
}


def fixed(value: float, decimals: int) -> Cell:
    if math.isnan(value):
        return Cell(UNDEFINED)
    if math.isinf(value):
        return Cell("∞" if value > 0 else "−∞", (value,))
    text = _scientific(value, 3) if abs(value) >= 1e12 else f"{value:z,.{decimals}f}"
    return Cell(text.replace("-", "−"), (float(value),))


def significant(value: float, digits: int) -> Cell:
    if not value or not math.isfinite(value):
        return fixed(value, 0)
    rounded = abs(float(f"{value:.{digits - 1}e}"))
    if 1e-4 <= rounded < 1e6:
        return fixed(value, max(digits - 1 - math.floor(math.log10(rounded)), 0))
    return Cell(_scientific(value, digits).replace("-", "−"), (float(value),))


def visible(value: float, decimals: int) -> Cell:
    """Print these decimals, or three significant digits if the number is too small or large for them."""
    return fixed(value, decimals) if not value or 10**-decimals <= abs(value) < 1e6 else significant(value, 3)


def whole(value: float) -> Cell:
    return fixed(value, 0)


def percent(share: float) -> Cell:
    """A share as a percentage. It prints as 0.0 or 100.0 only if it is exactly that."""
    cell = fixed(100 * share * (1 + 1e-15), 1)  # The nudge rounds 31.25 up, as by hand.
    return Cell("<0.1" if 0 < share < 0.0005 else ">99.9" if 0.9995 <= share < 1 else cell.text, cell.values)


def plain(value: float) -> str:
    """A value as someone would type it. Years stay free of thousands marks."""
    if value and not 1e-6 <= abs(value) < 1e15:
        return significant(value, 3).text.replace(".00×", "×")
    text = f"{value:z{',' if abs(value) >= 10_000 else ''}.{max(11 - len(str(int(abs(value)))), 1)}f}"
    return text.rstrip("0").rstrip(".").replace("-", "−")


def count_and_percent(count: float, share: float) -> Cell:
    return combined("{} ({})", whole(count), percent(share))


def typeset(level: str) -> str:
    """Give a typed limit or range its proper signs: "<=20" becomes "≤20", and "20-50 mm" "20–50 mm"."""
    if bound := _BOUND.match(level):
        return ("≤" if level[0] == "<" else "≥") + level[bound.end() :]
    if span := _RANGE.fullmatch(level):
        low, high, unit = span.groups()
        if float(low.replace(",", "")) < float(high.replace(",", "")):  # The month 2024-03 is no range.
            return f"{low}–{high}{unit}"
    return level


def marks(values: Sequence[float]) -> list[str]:
    """Knots or cut points, to three digits, or to more if they lie so close together that they need them."""
    largest = max(map(abs, values)) or 1.0
    spread = (max(values) - min(values)) or largest
    fewest = max(2 - math.floor(math.log10(largest)), 1 - math.floor(math.log10(spread)), 0)
    for decimals in range(fewest + 2):
        if all(math.isclose(round(value, decimals), value, rel_tol=1e-9) for value in values):
            break  # These are the values as they were measured, which rounding would misstate.
    else:
        decimals = fewest
    while len({round(value, decimals) for value in values}) < len(set(values)):
        decimals += 1
    if not 1e-6 <= largest < 1e15 or decimals > _MOST_DECIMALS:
        return list(map(plain, values))
    return [f"{value:z{',' if largest >= 10_000 else ''}.{decimals}f}".replace("-", "−") for value in values]


def combined(pattern: str, *cells: Cell) -> Cell:
    values = tuple(cell.values[0] if cell.values else math.nan for cell in cells)
    return Cell(pattern.format(*cells), values)


def ratio(log: float, decimals: int = 2) -> Cell:
    """Print a ratio from its logarithm, since the ratio itself can overflow."""
    if math.isnan(log) or math.isinf(log):
        return fixed(math.exp(log), 0)
    if abs(log) > 99 * math.log(10):
        return Cell(">10⁹⁹" if log > 0 else "<10⁻⁹⁹", (math.exp(min(max(log, -700), 700)),))
    value = math.exp(log)
    if value >= 10_000:
        return Cell(_scientific(value, 2), (value,))
    return significant(value, 2) if value < 10**-decimals else fixed(value, decimals)


@dataclass(frozen=True)
class Numerals:
    """The formats that depend on the style, the language or the confidence level."""

    style: NumberStyle
    words: Words
    level: float
    digits: int | None = None  # The user may choose the decimals of ratios and coefficients.

    def coefficient(self, value: float) -> Cell:
        return visible(value, self.digits or self.style.decimals)

    def r2(self, value: float) -> Cell:
        cell = fixed(value, 3)
        return cell if self.style.r2_leading_zero else Cell(re.sub(r"\b0\.", ".", cell.text), cell.values)

    def p(self, value: float) -> Cell:
        if math.isnan(value):
            return Cell(UNDEFINED)
        style, alpha = self.style, round(1 - self.level, 12)
        decimals = 3 if value < 0.01 else style.p_decimals
        while decimals < _MOST_DECIMALS and (round(value, decimals) < alpha) != (value < alpha):
            decimals += 1
        text = f"{value:.{decimals}f}"
        if value < 0.001:
            text = style.p_bound.format("<", "0.001")
        elif float(text) == 1:
            text = style.p_bound.format(">", "0." + "9" * decimals)
        return Cell(text if style.p_leading_zero else text.replace("0.", ".", 1), (float(value),))

    def p_phrase(self, value: float, key: str = "number.p") -> str:
        """A P value as it stands in a sentence: "P = 0.018"."""
        text = self.p(value).text
        relation = text[0] if text[0] in "<>" else "="
        return self.words(key, relation=relation, value=text.lstrip("<> "))

    def ratios(self, estimate: float, low: float, high: float, decimals: int = 2) -> Sequence[Cell]:
        """A ratio and its limits, from logarithms. All get the chosen decimals, or as many as they need."""
        logs = estimate, low, high
        if self.digits:
            return [_bounded_ratio(log, self.digits) for log in logs]
        # A ratio of 0.004 needs three decimals to show its first digit.
        needed = [math.ceil(-log / math.log(10)) for log in logs if math.log(_SMALLEST_PLAIN_RATIO) < log < 0]
        return _told_apart(ratio, logs, max([decimals, *needed]))

    def probability(self, estimate: float, low: float, high: float) -> Cell:
        """A probability with its interval, in percent."""
        if math.isnan(low):
            return percent(estimate)
        return self.interval(*_told_apart(fixed, (100 * estimate, 100 * low, 100 * high), 1))

    def difference(self, estimate: float, low: float, high: float, decimals: int) -> Cell:
        return self.interval(*self.differences(estimate, low, high, decimals), signed=True)

    def differences(self, estimate: float, low: float, high: float, decimals: int) -> Sequence[Cell]:
        """A difference and its limits one by one, as a sentence quotes them."""
        return _told_apart(fixed, (estimate, low, high), decimals)

    def limits(self, low: Cell, high: Cell, signed: bool = False) -> Cell:
        """A dash would be lost among minus signs, so a quantity that can be negative takes "to"."""
        spelt_out = (signed or low.text[0] in "<>" or high.text[0] in "<>") and self.style.between != ", "
        between = self.words("number.to") if spelt_out else self.style.between
        return combined("{}" + between + "{}", low, high)

    def interval(self, estimate: Cell, low: Cell, high: Cell, *, signed: bool = False) -> Cell:
        if not (estimate.values and low.values and high.values):
            return estimate
        limits = self.limits(low, high, signed)
        return Cell(self.style.interval.format(estimate, limits), estimate.values + limits.values)

    @property
    def confidence(self) -> str:
        return plain(100 * self.level)

    def interval_title(self, name: str) -> str:
        return self.style.interval.format(name, self.words("column.interval", level=self.confidence))


def _bounded_ratio(log: float, decimals: int) -> Cell:
    """Print a ratio with no more than these decimals. One that would print as zero becomes "<0.01"."""
    if -math.inf < log < -decimals * math.log(10):
        return Cell(f"<{10**-decimals:.{decimals}f}", (math.exp(log),))
    return ratio(log, decimals)


def _told_apart(show: Callable[[float, int], Cell], figures: Sequence[float], fewest: int) -> list[Cell]:
    """Print an estimate and its limits with enough decimals to tell them from each other and from zero."""
    _, low, high = figures
    distinct = set(filter(math.isfinite, figures))
    if low > 0 or high < 0:
        distinct.add(0.0)
    for decimals in range(fewest, _MOST_DECIMALS + 1):
        if len({show(value, decimals).text for value in distinct}) == len(distinct):
            return [show(value, decimals) for value in figures]
    return [show(value, fewest) for value in figures]


def _scientific(value: float, digits: int) -> str:
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(SUPERSCRIPTS)}"
