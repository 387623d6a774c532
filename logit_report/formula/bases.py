"""Scalings, polynomials and splines, each defined by a few numbers that were learnt from the data.

Called with x, a basis gives one row per column of the design. Each class refuses numbers that make no
sense with a ValueError, whether they come from the formula's settings or from a saved model.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from logit_report.formula.functions import differentiable
from logit_report.support import limits
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Scaling:
    centre: float
    scale: float

    def __post_init__(self) -> None:
        if not self.scale:
            raise ValueError("the scale cannot be zero")

    def __call__(self, x: Array) -> Array:
        return (x - self.centre) / self.scale


@dataclass(frozen=True)
class Powers:
    kind: ClassVar[str] = "poly"
    degree: int

    def __post_init__(self) -> None:
        require_size("degree", self.degree, 1, limits.POLYNOMIAL_DEGREE)

    def __call__(self, x: Array) -> Array:
        return np.array([x**power for power in range(1, self.degree + 1)])


@dataclass(frozen=True)
class OrthonormalPolynomials:
    kind: ClassVar[str] = "poly"
    centres: tuple[float, ...]
    norms: tuple[float, ...]  # These are the polynomials' sums of squares, starting with the constant's.

    def __post_init__(self) -> None:
        require_size("degree", self.degree, 1, limits.POLYNOMIAL_DEGREE)
        if len(self.norms) != self.degree + 1 or min(self.norms) <= 0:
            raise ValueError("it needs one positive norm for each degree from 0")

    @property
    def degree(self) -> int:
        return len(self.centres)

    def __call__(self, x: Array) -> Array:
        polynomials = np.array(monic_polynomials(self.centres, self.norms, x)[1:])
        return np.asarray(polynomials / np.sqrt(self.norms[1:])[:, None])


def monic_polynomials(centres: Sequence[float], norms: Sequence[float], x: Array) -> list[Array]:
    """The three-term recurrence for polynomials that are orthogonal over the data."""
    polynomials = [np.ones_like(x)]
    for k, centre in enumerate(centres):
        earlier = norms[k] / norms[k - 1] * polynomials[k - 1] if k else 0
        polynomials.append((x - centre) * polynomials[k] - earlier)
    return polynomials


@dataclass(frozen=True)
class BSpline:
    kind: ClassVar[str] = "bs"
    knots: tuple[float, ...]  # The first and last are the bounds.
    degree: int
    include_intercept: bool

    def __post_init__(self) -> None:
        require_size("degree", self.degree, 1, limits.POLYNOMIAL_DEGREE)
        _require_bounded_knots(self.knots)

    def __call__(self, x: Array) -> Array:
        return differentiable(self._columns, x)

    def _columns(self, x: Array) -> Array:
        from formulaic.transforms import basis_spline  # type: ignore[import-untyped]

        settings = _formulaic_settings(self.knots)
        columns = basis_spline(x, degree=self.degree, include_intercept=self.include_intercept, **settings)
        return np.array(list(columns.values()))


@dataclass(frozen=True)
class NaturalSpline:
    kind: ClassVar[str] = "cr"
    degree: ClassVar[int] = 3
    knots: tuple[float, ...]  # The first and last are the bounds.
    # If the curve is to average zero, these are the unconstrained columns' means.
    means: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _require_bounded_knots(self.knots)
        if self.knots[0] == self.knots[-1]:
            raise ValueError("it needs several different values")
        if self.means and len(self.means) != len(set(self.knots)) - (self.kind == "cc"):
            raise ValueError("it needs one mean for each column")

    def __call__(self, x: Array) -> Array:
        return differentiable(self._columns, x)

    def _columns(self, x: Array) -> Array:
        from formulaic.transforms.cubic_spline import cubic_spline  # type: ignore[import-untyped]

        constraints = np.array([self.means]) if self.means else None
        settings = _formulaic_settings(self.knots)
        columns = cubic_spline(x, cyclic=self.kind == "cc", constraints=constraints, **settings)
        return np.array(list(columns.values()))


@dataclass(frozen=True)
class CyclicSpline(NaturalSpline):
    kind: ClassVar[str] = "cc"


@dataclass(frozen=True)
class RestrictedCubicSpline:
    """Harrell's basis: x itself, then a bend at each knot but the last two, in the units of x."""

    kind: ClassVar[str] = "rcs"
    degree: ClassVar[int] = 3
    knots: tuple[float, ...]
    reference: float | None = None

    def __post_init__(self) -> None:
        if not 3 <= len(self.knots) <= limits.SPLINE_DF or not is_rising(self.knots):
            raise ValueError(f"it needs 3 to {limits.SPLINE_DF} different knots")

    def __call__(self, x: Array) -> Array:
        *starts, next_to_last, last = self.knots
        # Past the last knot the cubes would cancel to a line, and lose digits; the line is added instead.
        within = np.where(x.real < last, x, last)
        beyond, correction = x - within, _cube_above(within, next_to_last) / (last - next_to_last)
        bends = (
            _cube_above(within, knot) + (last - knot) * (3 * (next_to_last - knot) * beyond - correction)
            for knot in starts
        )
        return np.array([x, *(bend / (last - starts[0]) ** 2 for bend in bends)])


Polynomial = Powers | OrthonormalPolynomials
Basis = Polynomial | BSpline | NaturalSpline | RestrictedCubicSpline


def nonlinear_contrasts(basis: Basis) -> Array:
    """Independent rows whose product with the basis's coefficients is zero just if the curve is a line."""
    if isinstance(basis, Polynomial):
        return np.eye(basis.degree)[1:]
    if isinstance(basis, RestrictedCubicSpline):
        return np.eye(len(basis.knots) - 1)[1:]
    # Between two knots the curve is a polynomial, so it is straight there if it is straight on these points.
    x = np.concatenate([np.linspace(*ends, 2 * basis.degree + 2) for ends in pairwise(basis.knots)])
    columns = basis(x).T
    lines = np.linalg.qr(np.column_stack([np.ones_like(x), x - x.mean()])).Q
    _, sizes, directions = np.linalg.svd(columns - lines @ (lines.T @ columns), full_matrices=False)
    return np.asarray(directions[sizes > 1e-9 * np.linalg.norm(columns)])


def require_size(setting: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f"{setting} must be a whole number from {least} to {most}")


def is_rising(values: Sequence[float]) -> bool:
    return all(left < right for left, right in pairwise(values))


def _require_bounded_knots(knots: Sequence[float]) -> None:
    if len(knots) < 2:
        raise ValueError("it needs a lower and an upper bound")
    if len(knots) - 2 > limits.SPLINE_DF or list(knots) != sorted(knots):
        raise ValueError(
            f"it takes at most {limits.SPLINE_DF} knots, all between {knots[0]:g} and {knots[-1]:g}"
        )


def _formulaic_settings(knots: Sequence[float]) -> dict[str, Any]:
    lower, *inner, upper = knots
    return {
        "knots": inner,
        "lower_bound": lower,
        "upper_bound": upper,
        "extrapolation": "extend",
        "_state": {},
    }


def _cube_above(x: Array, knot: float) -> Array:
    excess = np.where(x.real > knot, x - knot, 0)
    return np.asarray(excess * excess * excess)
