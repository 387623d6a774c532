"""Learns what a formula's transforms need from the rows used: means, polynomials, knots and cut points."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.quantiles import Distribution, quantiles
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.levels import raw_values
from logit_report.errors import LogitReportError
from logit_report.formula.bands import MOST_BANDS, FixedBands, QuantileBands
from logit_report.formula.bases import (
    BSpline,
    CyclicSpline,
    NaturalSpline,
    OrthonormalPolynomials,
    Polynomial,
    Powers,
    RestrictedCubicSpline,
    Scaling,
    monic_polynomials,
    require_size,
)
from logit_report.formula.expressions import Call, ColumnRef, Node, evaluate, text_levels
from logit_report.formula.learnt import Curve, Learnt, bands_of, curve_of, finite_number
from logit_report.formula.parser import Expression
from logit_report.support import limits
from logit_report.support.linalg import Array

# Harrell's knots are evenly spaced quantiles, from this share to 1 minus it.
_OUTER_SHARE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}


def learn(node: Node, source: Source[Rows], name: str) -> Node:
    """Fix the state of every transform in the expression `name`, innermost first."""
    if not isinstance(node, Call):
        return node
    arguments = tuple(learn(argument, source, name) for argument in node.arguments)
    if node.function is not None:
        return replace(node, arguments=arguments)
    if text_levels(arguments[0]) is not None:
        raise LogitReportError(f"{name} needs numbers, but its column holds categories.")
    x = Distribution(source, partial(raw_values, Expression(name, arguments[0])))
    settings = [evaluate(setting, {}) for setting in arguments[1:]]
    try:
        learnt = Call(node.name, _LEARNERS[node.name](x, *settings, **node.keywords), arguments[:1])
        if curve := curve_of(learnt):
            _check_reference(curve, source)
    except LogitReportError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        reason = str(error).split("() ")[-1]
        raise LogitReportError(f"Cannot use {name}: {reason}. See the manual for its settings.") from None
    return learnt


def first_column_number(node: Node) -> int:
    """The number in the name of a basis's first column. As in formulaic, it is 1 for most bases."""
    match node:
        case Call(function=Powers() | BSpline(include_intercept=True)):
            return 0
    return 1


def chosen_reference(part: Expression, references: Mapping[str, Any]) -> Any:
    """A factor's reference level, if any. `reference=` may name bands by the column that they cut."""
    chosen = references.get(part.column or part.name, part.reference)
    if bands_of(part.node) is None:
        return chosen
    if part.name not in references and len(part.variables) == 1:
        chosen = references.get(part.variables[0], chosen)
    return chosen.replace(">=", "≥") if isinstance(chosen, str) else chosen


def _center(x: Distribution) -> Scaling:
    return Scaling(float(x.mean()), 1.0)


def _scale(x: Distribution, center: float = True, scale: float = True, ddof: int = 1) -> Scaling:
    """As in R and formulaic, each setting is a switch or the number to use."""
    mean = float(x.mean() if center is True else center)
    if scale is not True:
        return Scaling(mean, float(scale) or 1.0)
    variance = x.total(lambda values: (values - mean) ** 2) / max(x.total(np.ones_like) - ddof, 1)
    return Scaling(mean, float(np.sqrt(variance)) or 1.0)


def _poly(x: Distribution, degree: int = 1, raw: bool = False) -> Polynomial:
    require_size("degree", degree, 1, limits.POLYNOMIAL_DEGREE)
    if raw:
        return Powers(int(degree))
    centres: list[float] = []
    norms: list[float] = []

    def moments(values: Array) -> list[Array]:
        squared = monic_polynomials(centres, norms, values)[-1] ** 2
        return [squared, values * squared]

    for _ in range(degree + 1):
        norm, first_moment = x.total(moments).tolist()
        if not norm > (1e-20 * norms[-1] * norms[1] / norms[0] if len(norms) > 1 else 0):
            raise ValueError("the degree must be below the number of different values")
        centres.append(first_moment / norm)
        norms.append(norm)
    return OrthonormalPolynomials(tuple(centres[:-1]), tuple(norms))


def _b_spline(
    x: Distribution,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
) -> BSpline:
    require_size("degree", degree, 1, limits.POLYNOMIAL_DEGREE)
    least = degree + 1 if include_intercept else degree
    if df is not None:
        require_size("df", df, least, limits.SPLINE_DF)
    placed = _knots(x, None if df is None else df - least, knots, lower_bound, upper_bound, by_people=True)
    return BSpline(placed, int(degree), bool(include_intercept))


def _cubic_spline(
    spline_class: type[NaturalSpline],
    x: Distribution,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    constraints: str | None = None,
) -> NaturalSpline:
    if constraints not in (None, "center") or (df is None and knots is None):
        raise ValueError("it needs df= or knots=, and constraints= can only be 'center'")
    lost_columns = sum([spline_class is CyclicSpline, constraints is not None])
    if df is not None:
        require_size("df", df, 1 if lost_columns else 2, limits.SPLINE_DF)
    count = None if df is None else df - 2 + lost_columns
    spline = spline_class(_knots(x, count, knots, lower_bound, upper_bound, by_people=False))
    return replace(spline, means=tuple(x.mean(spline).tolist())) if constraints else spline


def _knots(
    x: Distribution,
    count: int | None,
    knots: Sequence[float] | None,
    lower: float | None,
    upper: float | None,
    by_people: bool,
) -> tuple[float, ...]:
    """As in formulaic, B-splines take quantiles of all values, and cubic splines of the distinct ones."""
    extent = x.extent()
    lower, upper = extent.low if lower is None else lower, extent.high if upper is None else upper
    if count is not None:
        if knots is not None:
            raise ValueError("give df= or knots=, not both")
        distinct, frequency = x.tally()
        inside = (lower <= distinct) & (distinct <= upper)
        if inside.sum() < 2:
            raise ValueError("it needs several different values")
        frequency = frequency[inside] if by_people else np.ones(inside.sum())
        knots = quantiles(distinct[inside], frequency, np.linspace(0, 1, count + 2)[1:-1]).tolist()
    return tuple(map(finite_number, (lower, *sorted(knots or ()), upper)))


def _restricted_cubic_spline(
    x: Distribution, knots: int | Sequence[float] | None = None, *, reference: float | None = None
) -> RestrictedCubicSpline:
    reference = None if reference is None else finite_number(reference)
    if isinstance(knots, int) and knots in _OUTER_SHARE:
        return RestrictedCubicSpline(_harrell_knots(x, knots), reference)
    if not isinstance(knots, list | tuple):
        raise ValueError("give the number of knots, from 3 to 7, as in rcs(x, 4), or a list of knots")
    spline, extent = RestrictedCubicSpline(tuple(sorted(map(finite_number, knots))), reference), x.extent()
    if spline.knots[1] <= extent.low or spline.knots[-2] >= extent.high:
        raise ValueError(
            f"the values run from {extent.low:g} to {extent.high:g}, and all knots but the first and last "
            "must lie between those"
        )
    return spline


def _harrell_knots(x: Distribution, count: int) -> tuple[float, ...]:
    """Knots that coincide count once. If that leaves too few, three are spread over the distinct values."""
    knots = np.unique(x.weighted_quantiles(_knot_shares(count)))
    if len(knots) < 3:
        distinct, _ = x.tally()
        if len(distinct) < 3:
            raise ValueError("a curve needs at least 3 different values. Use the variable by itself")
        knots = np.quantile(distinct, _knot_shares(3))
    return tuple(knots.tolist())


def _knot_shares(count: int) -> Array:
    return np.linspace(_OUTER_SHARE[count], 1 - _OUTER_SHARE[count], count)


def _check_reference(curve: Curve, source: Source[Rows]) -> None:
    if curve.reference is None:
        return
    if (name := curve.variable) is None:
        raise ValueError("reference= is a value of one column, but this spline uses several")
    extent = Distribution(source, partial(raw_values, Expression(name, ColumnRef(name)))).extent()
    # The margin lets a 32-bit column's smallest or largest value be named as it was typed.
    margin = 1e-7 * abs(curve.reference)
    if not extent.low - margin <= curve.reference <= extent.high + margin:
        raise ValueError(
            f"reference= must be within the values of {name!r}, {extent.low:g} to {extent.high:g}"
        )


def _quantile_bands(x: Distribution, groups: int = 0) -> QuantileBands:
    """A group that ties leave empty joins the one below it, which holds the tied values."""
    require_size("the number of groups, as in quantiles(x, 4),", groups, 2, MOST_BANDS)
    points = x.weighted_quantiles(np.arange(1, groups) / groups)
    sizes = x.source.sum(lambda rows: np.bincount(points.searchsorted(x.values(rows)), rows.weight, groups))
    kept = np.flatnonzero(sizes[1:])  # A cut point stays if anyone is in the group just above it.
    if not len(kept):
        raise ValueError(
            f"so many rows have the value {points[-1]:g} that all fall in one group. Choose the groups "
            f"yourself, as in cut(x, [{points[-1]:g}])"
        )
    return QuantileBands(tuple(points[kept].tolist()), (*(kept + 1).tolist(), groups))


def _fixed_bands(x: Distribution, points: Sequence[float] | None = None) -> FixedBands:
    if not isinstance(points, list | tuple):
        raise ValueError(
            "give a list of cut points, as in cut(x, [18.5, 25, 30]), or write quantiles(x, 4) for groups "
            "of equal size"
        )
    return FixedBands(tuple(sorted(map(finite_number, points))))


_LEARNERS: dict[str, Callable[..., Learnt]] = {
    "center": _center,
    "scale": _scale,
    "standardize": partial(_scale, ddof=0),
    "poly": _poly,
    "bs": _b_spline,
    "cr": partial(_cubic_spline, NaturalSpline),
    "cs": partial(_cubic_spline, NaturalSpline),
    "cc": partial(_cubic_spline, CyclicSpline),
    "rcs": _restricted_cubic_spline,
    "quantiles": _quantile_bands,
    "cut": _fixed_bands,
}
