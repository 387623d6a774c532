"""The restricted cubic spline of a measured exposure: its knots, its fitted curve and that curve's shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.data.levels import raw_values
from logit_report.encoding.factors import Factor
from logit_report.encoding.transforms import learn
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.formula.expressions import Call, Constant, Node, evaluate
from logit_report.formula.learnt import Curve, curve_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import reference_value
from logit_report.inference.estimates.main_table import JointTest
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.exposure.refits import NO_TEST, ExposureFit
from logit_report.inference.exposure.study import study_of
from logit_report.inference.hypotheses.classical import contrast_test
from logit_report.inference.hypotheses.wald import wald_of
from logit_report.inference.table1.partitions import as_measured
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_POINTS = 81
_BARS = 40


@dataclass(frozen=True)
class Spline:
    """A spline's layout, in the measurement's own units. The grid leaves out the outer 1% on each side."""

    factor: Factor
    knots: Array
    reference: float
    ends: Sequence[float]  # These are the outer knots, rounded. The shape is described between them.
    grid: Array
    changes: Array  # Each row is the basis at a point of the grid, less the basis at the reference.


@dataclass(frozen=True)
class Shape:
    """A curve's course, as far as its confidence limits show it.

    Over a stretch, the odds "rise" or "fall" if the interval of their change excludes zero, and are otherwise
    "flat". A curve with a peak or a trough is named by the stretches before and after that `turn`, as in
    "falls_rises". Any other is split at its reference, and named in the same way if just one side is flat.
    Failing that, it is named by its direction and its steeper half, as in "rises_late".
    """

    name: str
    turn: float | None = None


@once
def spline_of(model: FittedModel) -> Spline | None:
    """The formula's own rcs(), or else one with four knots. A factor, or too few values, gives None."""
    study = study_of(model)
    factor = _spline_factor(model) if study.is_measured else None
    if factor is None or (curve := curve_of(factor.expression.node)) is None:
        return None
    quantity = Predictor(study.quantity, (), ())
    low, median, high = quantity.distribution(model).weighted_quantiles([0.01, 0.5, 0.99])
    if low == high:
        extent = quantity.distribution(model).extent()
        low, high = extent.low, extent.high
    chosen = curve.reference
    if not any(form.levels for form in study.forms):  # With bands, reference= names a band and not a value.
        chosen = reference_value(model, replace(quantity, factors=tuple(study.forms)))
    reference = _rounded(model, median) if chosen is None else chosen
    knots = _knots_in_own_units(model, curve)
    ends = [_rounded(model, end) for end in (knots[[0, -1]] if len(knots) else (low, high))]
    grid = np.linspace(min(low, reference, *knots), max(high, reference, *knots), _POINTS)
    grid = np.union1d(grid, [reference, *ends])
    basis = curve.basis(_at(model, curve.argument, grid))
    return Spline(factor, knots, reference, ends, grid, (basis - basis[:, grid == reference]).T)


@once
def histogram_of(model: FittedModel) -> tuple[Array, Array]:
    """Edges over the spline's grid, and the percentage of all observations between them."""
    spline, quantity = spline_of(model), study_of(model).quantity
    assert spline is not None
    low, high = spline.grid[[0, -1]]
    bars = int(np.clip(np.sqrt(model.dataset.nobs), 8, _BARS))
    edges = np.linspace(low, high, bars + 1)
    if not (raw_values(quantity, model.dataset.pilot) % 1).any():  # Whole numbers need bars of whole widths.
        width = np.ceil((high - low) / bars)
        edges = np.arange(np.ceil(low) - 0.5, high + width, width)
    values = partial(raw_values, quantity)
    weights = model.rows.sum(lambda rows: np.histogram(values(rows), edges, weights=rows.weights)[0])
    return edges, 100 * weights / model.dataset.weights.sum()


def bends_test(fit: ExposureFit) -> JointTest:
    """The test of non-linearity. The first column of the basis is the straight line."""
    if not fit.are_identified(fit.columns).all():
        return NO_TEST
    return JointTest(contrast_test(fit.model, fit.model.in_each_equation(fit.columns[1:])))


def fitted_curve(fit: ExposureFit, spline: Spline) -> Array | None:
    """Log odds ratios against the reference, as equations × (estimate, low, high) × the grid."""
    if fit.slopes() is None:
        return None
    figures = _with_limits(fit, spline.changes).reshape(3, -1, len(spline.grid))
    figures[..., spline.grid == spline.reference] = 0
    return figures.transpose(1, 0, 2)


def shape_of(fit: ExposureFit, spline: Spline, curve: Array | None) -> Shape | None:
    """The curve's shape. There is none if the odds do not clearly change, or under several equations."""
    if curve is None or len(curve) > 1:
        return None
    first, last = np.searchsorted(spline.grid, spline.ends)
    heights = curve[0, 0]

    def course(start: int, end: int) -> str:
        _, low, high = _with_limits(fit, spline.changes[[end]] - spline.changes[[start]])[:, 0]
        return "rises" if low > 0 else "falls" if high < 0 else "flat"

    inner = heights[first : last + 1]
    turns = [place for place in (first + inner.argmin(), first + inner.argmax()) if first < place < last]
    if turns:
        turn = max(turns, key=lambda place: np.abs(heights[place] - heights[[first, last]]).min())
        name = f"{course(first, turn)}_{course(turn, last)}"
        decimals = 1 - int(np.floor(np.log10(np.ptp(spline.ends))))  # A turn is known only roughly.
        return None if name == "flat_flat" else Shape(name, round(float(spline.grid[turn]), decimals))
    if (direction := course(first, last)) == "flat":
        return None
    middle = int(np.searchsorted(spline.grid, spline.reference))
    if first < middle < last and (halves := [course(first, middle), course(middle, last)]).count("flat") == 1:
        return Shape("_".join(halves), spline.reference)
    at_ends_and_midway = np.interp(np.linspace(spline.ends[0], spline.ends[1], 3), spline.grid, heights)
    early, late = np.abs(np.diff(at_ends_and_midway))
    return Shape(f"{direction}_{'early' if early > late else 'late'}")


def _with_limits(fit: ExposureFit, changes: Array) -> Array:
    """The estimates of these changes of the basis, their lower limits and their upper limits."""
    contrasts = fit.model.in_each_equation(changes @ fit.columns)
    wald = wald_of(fit.model, contrasts, np.ones(len(contrasts), bool))
    return np.array([wald.estimate, *wald.limits(fit.estimates.level)])


def _spline_factor(model: FittedModel) -> Factor | None:
    study = study_of(model)
    for form in study.forms:
        curve = curve_of(form.expression.node)
        if curve and curve.kind == "rcs" and form.variables == study.quantity.variables:
            return form
    number = study.exposure.expression
    name = f"rcs({number.name}, 4)"
    try:
        node = learn(Call("rcs", None, (number.node, Constant(4))), model.rows, name)
    except LogitReportError:
        return None
    curve = curve_of(node)
    assert curve is not None
    return Factor(Expression(name, node), None, tuple(f"[{k}]" for k in range(1, len(curve.knots))))


def _at(model: FittedModel, argument: Node, values: Array) -> Array:
    """A spline's argument, such as log(x), at these values of the measurement."""
    name = study_of(model).quantity.column
    return np.asarray(evaluate(argument, {name: values})) if name else values


def _knots_in_own_units(model: FittedModel, curve: Curve) -> Array:
    """The knots as values of x, also for rcs(log(x)). A function of x that is not monotone gives none."""
    quantity = study_of(model).quantity
    if curve.is_of_column or not quantity.column:
        return np.array(curve.knots)
    values, _ = Predictor(quantity, (), ()).distribution(model).tally()
    transformed = _at(model, curve.argument, values)
    if transformed[0] > transformed[-1]:
        values, transformed = values[::-1], transformed[::-1]
    if (np.diff(transformed) < 0).any():
        return np.empty(0)
    return np.sort(np.interp(curve.knots, transformed, values))


def _rounded(model: FittedModel, value: float) -> float:
    """Round a value as it will be printed, but never to zero, which has no logarithm."""
    return as_measured(model, study_of(model).quantity, [value])[0] or float(value)
