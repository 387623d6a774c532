"""The only functions that a formula can call, apart from transforms and the caller's own.

All of them accept complex numbers: the imaginary part carries an exact derivative (the complex-step
method), from which marginal effects follow.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from logit_report.support.linalg import Array
from logit_report.support.names import single_precision


@dataclass(frozen=True)
class Labels:
    """A text column inside an expression, where it can only be compared."""

    name: str
    codes: Array
    levels: tuple[Any, ...]


def _flat(function: Callable[..., Any], *arguments: Any) -> Array:
    """Apply a function whose derivative is zero wherever it has one."""
    return np.asarray(function(*map(np.real, arguments)), float)


def _logical(function: Callable[..., Any], *conditions: Any) -> Array:
    """An undefined condition stays undefined, where numpy would count it as true."""
    stacked = np.real(np.broadcast_arrays(*conditions))
    return np.where(np.isnan(stacked).any(axis=0), np.nan, function(stacked != 0, axis=0))


def all_true(*conditions: Any) -> Array:
    return _logical(np.all, *conditions)


def any_true(*conditions: Any) -> Array:
    return _logical(np.any, *conditions)


def none_true(*conditions: Any) -> Array:
    return 1 - any_true(*conditions)


def snapped(values: Any, limit: Any) -> Any:
    """The values, with `limit` in place of its 32-bit form. Stata's 0.10000000149 was typed as 0.1."""
    if np.ndim(limit) or not single_precision(limit) % 1:
        return values
    return np.where(values == single_precision(limit), limit, values)


def _round(x: Array, decimals: float = 0) -> Array:
    return np.asarray(np.round(x.real, int(decimals)))


def _remainder(x: Array, divisor: Array) -> Array:
    return np.asarray(np.remainder(np.real(x), np.real(divisor)) + (x - np.real(x)))


def _absolute(x: Array) -> Array:
    return np.asarray(x * np.sign(np.real(x)))


def _cube_root(x: Array) -> Array:
    return np.asarray(np.where(np.real(x) < 0, -1, 1) * np.where(np.real(x) < 0, -x, x) ** (1 / 3))


def _identity(x: Any) -> Any:
    return x


def _mean(*items: Array) -> Array:
    """A scale score: each row's mean of several columns."""
    return np.asarray(sum(items) / len(items))


def _sum(*items: Array) -> Array:
    return np.asarray(sum(items))


def _where(condition: Array, if_true: Any, if_false: Any) -> Array:
    return np.where(np.isnan(condition), np.nan, np.where(np.real(condition) != 0, if_true, if_false))


def row_by_row(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Array:
    """Call the user's function on copies. It sees rows in blocks, so it must not look at other rows."""

    def on(rows: slice) -> Array:
        copies = (np.array(argument[rows]) if np.ndim(argument) else argument for argument in arguments)
        return np.atleast_1d(np.asarray(function(*copies, **keywords), float))

    result = on(slice(None))
    if half := result.shape[-1] // 2:
        part = on(slice(half))
        if not np.allclose(part, result[..., :half], rtol=1e-9, atol=1e-12, equal_nan=True):
            raise ValueError("its value for a row depends on other rows. Add it to the data as a column")
    return result


def differentiable(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Array:
    """Call a function of real numbers. For complex arguments, finite differences supply its derivative."""
    real = [np.real(argument) for argument in arguments]
    result = np.asarray(function(*real, **keywords), float)
    for place, argument in enumerate(arguments):
        if np.iscomplexobj(argument):
            x = real[place]
            step = 1e-4 * np.minimum(np.where(x == 0, np.inf, np.abs(x)), np.ptp(x) or 1.0)
            far_left, left, right, far_right = (
                np.asarray(function(*real[:place], x + k * step, *real[place + 1 :], **keywords), float)
                for k in (-2, -1, 1, 2)
            )
            result = result + 1j * argument.imag * (8 * (right - left) - (far_right - far_left)) / (12 * step)
    return result


# numpy's own versions of these carry the imaginary part through.
_SMOOTH = (
    "log log2 log10 log1p exp exp2 expm1 sqrt square power reciprocal minimum maximum clip "
    "sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
)

CONSTANTS = {f"{module}.{name}": getattr(np, name) for module in ("np", "numpy") for name in ("pi", "e")}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SMOOTH.split()},
    **{name: partial(_flat, getattr(np, name)) for name in ("floor", "ceil", "trunc", "rint", "sign")},
    **dict.fromkeys(("abs", "absolute", "fabs"), _absolute),
    **dict.fromkeys(("radians", "deg2rad"), partial(np.multiply, np.pi / 180)),
    "I": _identity,
    "cbrt": _cube_root,
    "exp10": partial(np.power, 10.0),
    "mean": _mean,
    "round": _round,
    "sum": _sum,
    "where": _where,
}
SCORES = ("mean", "sum")  # They take two or more items.
ARGUMENT_COUNTS = {
    "power": (2,),
    "minimum": (2,),
    "maximum": (2,),
    "round": (1, 2),
    "clip": (3,),
    "where": (3,),
}

ARITHMETIC: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.FloorDiv: partial(_flat, np.floor_divide),
    ast.Mod: _remainder,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
LOGIC: dict[type[ast.AST], Callable[..., Any]] = {
    ast.And: all_true,
    ast.BitAnd: all_true,
    ast.Or: any_true,
    ast.BitOr: any_true,
    ast.Not: none_true,
    ast.Invert: none_true,
}
COMPARISONS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
