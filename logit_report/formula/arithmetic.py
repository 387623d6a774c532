"""Expressions and splines as plain arithmetic, which a reader can apply by hand and a page can evaluate.

A tree is a tuple: ("column", name), ("value", number or level), or an operation with its arguments.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial import Polynomial as Series

from logit_report.formula.bands import Bands, FixedBands
from logit_report.formula.bases import (
    Basis,
    BSpline,
    CyclicSpline,
    OrthonormalPolynomials,
    Powers,
    Scaling,
)
from logit_report.formula.expressions import Call, ColumnRef, Constant, Node, level_named, text_levels
from logit_report.formula.functions import ARITHMETIC, COMPARISONS, LOGIC
from logit_report.formula.parser import backticked
from logit_report.support.dates import read_dates
from logit_report.support.linalg import Array

Tree = tuple[Any, ...]

_SIGNS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.USub: "negative", ast.UAdd: "I", ast.And: "and", ast.Or: "or", ast.Not: "not"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
_OPERATIONS = {(ARITHMETIC | LOGIC | COMPARISONS)[operation]: sign for operation, sign in _SIGNS.items()}
_INFIX = set(_SIGNS.values()) - {"negative", "I", "not"}


def tree_of(node: Node) -> Tree:
    """The tree of an expression that is no basis. A user's own function is named with brackets, as "f()"."""
    if isinstance(node, ColumnRef):
        return "column", node.name
    if isinstance(node, Constant):
        return "value", node.value
    function, arguments = node.function, tuple(map(tree_of, node.arguments))
    if isinstance(function, Scaling):
        moved = minus(arguments[0], function.centre)
        return moved if function.scale == 1 else ("/", moved, ("value", function.scale))
    if isinstance(function, partial) and node.name == "condition":
        return _OPERATIONS[function.args[0]], *_compared(node)
    name = _OPERATIONS[function] if function and node.name in ("arithmetic", "condition") else node.name
    settings = (("setting", key, value) for key, value in node.keywords.items())
    return arguments[0] if name == "I" else (name, *arguments, *settings)


def plain_level(level: Any) -> Any:
    """A table's own type, such as one of pandas' intervals, becomes its text."""
    return level if isinstance(level, str | int | float) else str(level)


def minus(tree: Tree, number: float) -> Tree:
    return ("-" if number > 0 else "+", tree, ("value", abs(number))) if number else tree


def power(tree: Tree, exponent: int) -> Tree:
    return tree if exponent == 1 else ("^", tree, ("value", exponent))


def within_band(bands: Bands, argument: Tree, place: int) -> Tree:
    signs = (">=", "<") if isinstance(bands, FixedBands) else (">", "<=")
    ends = (None, *bands.cut_points, None)[place : place + 2]
    tests = [
        (sign, argument, ("value", end)) for sign, end in zip(signs, ends, strict=True) if end is not None
    ]
    return ("and", *tests) if len(tests) > 1 else tests[0]


def text_of(tree: Tree, bracketed: bool = True) -> str:
    """The tree as a formula would spell it."""
    operation, *arguments = tree
    if operation == "column":
        return backticked(arguments[0])
    if operation == "setting":
        return f"{arguments[0]}={arguments[1]!r}"
    if operation == "value":
        text = repr(arguments[0]).removesuffix(".0")
        return f"({text})" if bracketed and text.startswith("-") else text
    if operation == "^":
        text = "^".join(map(text_of, arguments))
    elif operation in _INFIX:
        text = f" {operation} ".join(map(text_of, arguments))
    elif operation in ("negative", "not"):
        text = ("-" if operation == "negative" else "not ") + text_of(arguments[0])
    else:
        return f"{operation.removesuffix('()')}({', '.join(text_of(part, False) for part in arguments)})"
    return f"({text})" if bracketed else text


@dataclass(frozen=True)
class Pieces:
    """A basis as polynomials. Piece k applies from `breaks[k - 1]` on, in powers of x − `origins[k]`."""

    breaks: Sequence[float]
    origins: Sequence[float]
    coefficients: Array  # Its axes are the pieces, the columns, and the powers from 0.

    @classmethod
    def of(cls, basis: Basis) -> Pieces:
        if isinstance(basis, Powers):
            return cls([], [0.0], np.eye(basis.degree + 1)[None, 1:])
        if isinstance(basis, OrthonormalPolynomials):
            middle, reach = basis.centres[0], 2 * math.sqrt(basis.norms[1] / basis.norms[0])
            origin = _round_origin(middle, reach / basis.degree**2)
            return cls(
                [], [origin], _powers(basis, middle - reach, middle + reach, origin, basis.degree)[None]
            )
        knots = sorted(set(basis.knots))
        if len(knots) == 1:  # The column never varied.
            return cls([], knots, _powers(basis, knots[0], knots[0] + 1, knots[0], basis.degree)[None])
        inner = [_powers(basis, start, end, start, basis.degree) for start, end in pairwise(knots)]
        if isinstance(basis, CyclicSpline):
            starts = [knot - knots[0] for knot in knots[:-1]]
            return cls(starts[1:], starts, np.array(inner))
        first, last = knots[0], knots[-1]
        degree = basis.degree if isinstance(basis, BSpline) else 1  # The others go on as straight lines.
        origin = _round_origin(first, knots[1] - first)
        before = _powers(basis, 2 * first - knots[1], first, origin, degree)
        after = _powers(basis, last, 2 * last - knots[-2], last, degree)
        return cls(knots, [origin, *knots], np.array([before, *inner, after]))


def argument_of(basis: Basis, node: Node) -> Tree:
    """Give what the pieces are polynomials of. For a cyclic spline, it is how far x is into its period."""
    if not isinstance(basis, CyclicSpline):
        return tree_of(node)
    start, period = basis.knots[0], basis.knots[-1] - basis.knots[0]
    return "%", minus(tree_of(node), start), ("value", period)


def _round_origin(near: float, reach: float) -> float:
    """A round number to take powers around: zero, unless it is so far off that they would lose digits."""
    return 0.0 if abs(near) < 5 * reach else round(near, -math.floor(math.log10(reach)))


def _powers(basis: Basis, start: float, end: float, origin: float, degree: int) -> Array:
    """Between two knots each column is a polynomial, so a few of its values give its coefficients."""
    points = np.polynomial.chebyshev.chebpts1(degree + 1) * (end - start) / 2 + (start + end) / 2
    coefficients = np.zeros((len(columns := basis(points)), basis.degree + 1))
    for row, values in zip(coefficients, columns, strict=True):
        found = Chebyshev.fit(points - origin, values, degree).convert(kind=Series).coef
        row[: len(found)] = found
    return coefficients


def _compared(node: Call) -> list[Tree]:
    """The two sides of a comparison. Quoted text becomes the level that it names, or else a date's day."""
    levels = next(filter(None, map(text_levels, node.arguments)), None)
    sides = []
    for side in node.arguments:
        if isinstance(side, Constant) and levels:
            sides.append(("value", plain_level(levels[level_named(side.value, levels, "", node.option)])))
        elif isinstance(side, Constant) and isinstance(side.value, str):
            sides.append(("value", float(read_dates([side.value])[0])))
        else:
            sides.append(tree_of(side))
    return sides
