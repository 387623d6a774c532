"""Reads linear hypotheses such as "a = b, 2 * c = -1".

formulaic's parser refuses "= -1" and "1e-3", and reads "a = b = 0" as "a = b". So each coefficient's name
becomes an alias, Python's parser builds the tree, and nothing is ever executed.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from logit_report.errors import LogitReportError, listed
from logit_report.support.linalg import Array


def parse_constraints(hypothesis: str, places: Mapping[str, int], size: int) -> tuple[Array, Array]:
    """Return weights and values, such that the hypothesis says weights @ coefficients = values."""
    try:
        rows = []
        for equation in _aliased(str(hypothesis), places).split(","):
            trees = (ast.parse(side.strip(), mode="eval") for side in re.split("==?", equation))
            sides = [_linear(tree.body, size) for tree in trees]
            rows += [left - right for left, right in pairwise(sides)] or sides
        forms = np.asarray_chkfinite(rows)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise LogitReportError(
            f"Cannot read the hypothesis {hypothesis!r}. Write linear equations, such as 'a = b, 2 * c = 1', "
            f"in these coefficients: {listed(places, 20)}."
        ) from None
    return forms[:, :-1], -forms[:, -1]


def _aliased(hypothesis: str, places: Mapping[str, int]) -> str:
    """Each name becomes `_[place]`. Spaces and backticks within it do not matter."""
    by_squeezed = {_squeezed(name): place for name, place in places.items()}
    longest_first = sorted(by_squeezed, key=len, reverse=True)
    names = "|".join(r"[\s`]*".join(map(re.escape, name)) for name in longest_first)

    def alias(match: re.Match[str]) -> str:
        return f" _[{places.get(match[1], by_squeezed[_squeezed(match[1])])}] "

    return re.sub(rf"(?<![\w.])`?({names})`?(?![\w\[(:.])", alias, hypothesis).replace("−", "-")


def _squeezed(name: str) -> str:
    return re.sub(r"[\s`]", "", name)


def _linear(node: ast.expr, size: int) -> Array:
    """Evaluate a linear expression to each coefficient's weight, followed by its constant."""
    match node:
        case ast.Constant(int(number) | float(number)):
            return np.append(np.zeros(size), float(number))
        case ast.Subscript(ast.Name("_"), ast.Constant(int(place))):
            return np.eye(1, size + 1, place).ravel()
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
            return -_linear(operand, size) if isinstance(sign, ast.USub) else _linear(operand, size)
        case ast.BinOp(left, operator, right):
            return _combined(_linear(left, size), operator, _linear(right, size))
    raise ValueError


def _combined(left: Array, operator: ast.operator, right: Array) -> Array:
    match operator:
        case ast.Add():
            return np.asarray(left + right)
        case ast.Sub():
            return np.asarray(left - right)
        case ast.Mult() if not left[:-1].any():
            return np.asarray(left[-1] * right)
        case ast.Mult() | ast.Div() if not right[:-1].any():
            return np.asarray(left * right[-1] if isinstance(operator, ast.Mult) else left / right[-1])
    raise ValueError
