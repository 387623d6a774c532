"""Numbers, sums and matrices in LaTeX."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from logit_report.support.linalg import Array

_MOST_SIDE = 6


def number(value: float, digits: int = 4, decimals: int = 4) -> str:
    """A number in LaTeX, with at least `decimals` decimals and at least `digits` significant digits."""
    if not value or not math.isfinite(value):
        return "0" if not value else r"\infty" if value > 0 else r"-\infty"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if not -5 < int(exponent) < 9:
        return rf"{mantissa} \times 10^{{{int(exponent)}}}"
    return f"{value:.{max(decimals, digits - 1 - int(exponent))}f}"


def exact(value: float) -> str:
    """A count or a chosen value in LaTeX, without trailing zeros."""
    return f"{value:.10f}".rstrip("0").rstrip(".") if 1e-4 <= abs(value) < 1e15 else number(value, 6)


def shortest(value: float, digits: int = 4) -> str:
    """The exact number, or the rounded one if that is shorter."""
    return min(exact(value), number(value, digits), key=len)


def operand(text: str) -> str:
    """Puts a number in brackets if its sign or power of ten would confuse the operation."""
    return f"({text})" if text.startswith("-") or " " in text else text


def fraction(above: object, below: object) -> str:
    return rf"\frac{{{above}}}{{{below}}}"


def product(left: str, right: str) -> str:
    return rf"{left} \times {operand(right)}"


def sigmoid_of(eta: float) -> str:
    return fraction(1, f"1 + e^{{{number(-eta)}}}")


def abreast(*parts: str) -> str:
    """Several equations on one line."""
    return r", \qquad ".join(parts)


def in_lines(parts: Sequence[str], most: int) -> list[str]:
    """Many short equations, at most so many abreast."""
    return [abreast(*parts[start : start + most]) for start in range(0, len(parts), most)]


def sum_lines(left: str, terms: Sequence[str], result: str | None = None) -> list[str]:
    """`left` = the terms added up, broken into lines that fit a page."""
    terms = terms or ["0"]
    signed = [terms[0], *(f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in terms[1:])]
    if result is not None and [result] != list(terms):
        signed.append(f"= {result}")
    per_line = 4 if any(r"\times" in term for term in terms) else 6
    lines = [" ".join(signed[k : k + per_line]) for k in range(0, len(signed), per_line)]
    return [f"{left} = {lines[0]}", *(rf"\qquad {line}" for line in lines[1:])]


def abridged(count: int, most: int) -> list[int | None]:
    """The places to show, with None where some are skipped."""
    return list(range(count)) if count <= most else [*range(most - 2), None, count - 1]


def matrix(values: Array, show: Callable[[Any], str]) -> str:
    places = abridged(len(values), _MOST_SIDE)

    def entry(row: int | None, column: int | None) -> str:
        if row is None:
            return r"\ddots" if column is None else r"\vdots"
        return r"\cdots" if column is None else show(values[row, column])

    rows = (" & ".join(entry(row, column) for column in places) for row in places)
    return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"


def is_abridged(values: Array) -> bool:
    return len(values) > _MOST_SIDE
