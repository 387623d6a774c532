"""Finds the profile-likelihood limits of one contrast.

The profile is the lowest loss as a function of the contrast's value. Its root, √(2 · rise in loss), is
nearly a straight line, so Newton's method soon finds where the root reaches z. Each value that is tried
needs a restricted fit, called a knot. Such a fit stops as soon as a quadratic approximation predicts the
rest of its descent well enough.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logit_report.errors import ConvergenceError
from logit_report.estimation.likelihood import MAX_STEPS, Likelihood
from logit_report.estimation.methods.rows_by_group import Recent
from logit_report.estimation.model import FittedModel
from logit_report.estimation.solver.allowance import NOT_FOUND, allowance
from logit_report.estimation.solver.descent import Point, Preconditioned, descend
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_NEARBY = 6  # Within so many standard errors, the tangent is a good start for the fit at zero.
_ERROR = 3e-7  # A predicted root may be off by so much, or by this share of it if it exceeds 1.
_USUAL_EVALUATIONS = 10  # One contrast's profile evaluates the likelihood about so many times.
_MOST_SECONDS = 30  # The profiles that nobody asked for may take about this long in all.


def profile(model: FittedModel, contrast: Array, estimate: float, z: float) -> tuple[float, float, float]:
    """Return the signed root of the likelihood-ratio statistic against zero, and the two limits."""
    if np.isnan(estimate):  # Separation leaves the contrast free to take any value.
        return 0.0, -math.inf, math.inf
    key, unit = _normalised(contrast)
    if (found := _root_and_limits(model, key, z)) is None:
        raise ConvergenceError(NOT_FOUND)
    root, *limits = found
    low, high = sorted(limit * unit for limit in limits)
    return math.copysign(root, estimate), low, high


def loss_at_zero(model: FittedModel, contrast: Array) -> float:
    """Return the lowest loss with this contrast held at zero."""
    if model.separation and np.isnan(model.separation.signs(contrast[None])[0]):
        return model.loss
    with allowance():
        return model.loss + _profile_of(model, _normalised(contrast)[0]).zero.root ** 2 / 2


@once
def affords_profiles(model: FittedModel) -> bool:
    """Tell whether a table has time for the profile limits that it shows without being asked.

    Those are the limits of infinite estimates or, if the method prefers profiles, of all. The time is
    estimated from the model's size alone, so that every machine makes the same table.
    """
    wanted = model.estimable & (~np.isfinite(model.estimates[0]) | (model.method.interval == "profile"))
    cells = model.dataset.rows_used * (model.design.stored_width + 20) * model.family.equations
    seconds_per_pass = 1e-9 * (cells + 2 * model.likelihood.size**2)
    passes = np.count_nonzero(wanted) * _USUAL_EVALUATIONS * model.likelihood.evaluation_cost
    return bool(passes * seconds_per_pass <= _MOST_SECONDS)


def _normalised(contrast: Array) -> tuple[bytes, float]:
    """Return a key that all multiples of the contrast share, and which multiple this is."""
    unit = float(contrast[np.abs(contrast).argmax()])
    return (contrast / unit + 0.0).tobytes(), unit


@once
def _root_and_limits(model: FittedModel, key: bytes, z: float) -> tuple[float, float, float] | None:
    """Return None if the search fails. That is remembered too, so that no other table repeats it."""
    with suppress(ConvergenceError), allowance():
        curve = _profile_of(model, key)
        return curve.zero.root, curve.limit(-1, z), curve.limit(1, z)
    return None


def _profile_of(model: FittedModel, key: bytes) -> _Profile:
    """The profile is kept briefly, so that a variable's test and its interval share the fit at zero."""
    return _latest_profile(model).get(key, lambda: _Profile(model, np.frombuffer(key)))


@once
def _latest_profile(model: FittedModel) -> Recent[_Profile]:
    return Recent()


@dataclass(frozen=True)
class _Knot:
    """A knot is the best fit at one value of the contrast."""

    value: float
    beta: Array
    tangent: Array  # This is the derivative of the coefficients by the value.
    root: float = 0.0
    slope: float = 0.0  # This is the derivative of the loss by the value.
    remaining: float = 0.0  # `beta` and `root` include a predicted step of this length.


class _Profile:
    """`_scale` is the contrast's standard error or, if it diverges, its length. Steps are multiples of it."""

    def __init__(self, model: FittedModel, contrast: Array) -> None:
        self._model, self._contrast = model, contrast
        self._held = model.holding(contrast[None])
        separation, self._estimate = model.separation, float(contrast @ model.beta)
        self._diverges = model.diverges(contrast[None])
        if separation and self._diverges:
            self._estimate = separation.signs(contrast[None])[0] * math.inf
            # Moving in loose directions changes only the rows that are separated.
            direction = separation.loose @ (contrast @ separation.loose)
            beta = model.beta + separation.loose @ ((model.null_beta - model.beta) @ separation.loose)
            self._scale = math.sqrt(contrast @ contrast)
        else:
            direction, beta = model.bread @ contrast, model.beta
            self._scale = math.sqrt(contrast @ direction)
        # If holding the contrast ends the separation of other directions too, the fit knows nothing of
        # their curvature, and that changes all along the profile. Every step then forms it anew.
        self._curvature_is_unknown = self._held.rank > model.limit.rank
        if self._curvature_is_unknown:
            self._held = replace(self._held, hessian_cost=0)
        self._origin = _Knot(float(contrast @ beta), beta, direction / (contrast @ direction))

    @cached_property
    def zero(self) -> _Knot:
        model, origin = self._model, self._origin
        if self._diverges:
            is_near = not (self._curvature_is_unknown or model.family.has_cut_points)
        else:
            is_near = (self._estimate / self._scale) ** 2 < max(_NEARBY**2, model.loss / 4)
        if is_near:
            return _Path(self._held, model.loss, self._inverse).at(0.0, origin)
        return _Path(self._held, model.loss, None).at(0.0, self._without_slopes())

    def limit(self, side: int, z: float) -> float:
        """Find one limit by Newton's method on the root. Steps stay in a bracket, and at most double."""
        if self._estimate == side * math.inf:
            return self._estimate
        path = _Path(self._held, self._model.loss, self._inverse, z)
        if self._diverges:
            knot, reach = self.zero, 4 * self._scale
        else:
            reach = z * self._scale
            knot = path.at(self._estimate + side * reach, self._origin)
        inside, outside = replace(knot, value=self._estimate), side * math.inf
        for _ in range(200):
            inside, outside = (knot, outside) if knot.root < z else (inside, knot.value)
            if abs(outside - inside.value) < 1e-8 * self._scale:
                # Either an outlier makes the profile as steep as a wall, or the fit outside was not the
                # best one: Firth's penalty can have several optima.
                knot = _Path(self._held, self._model.loss, None).at(outside, inside)
                if knot.root >= z:
                    return knot.value
                inside, outside, reach = knot, side * math.inf, self._scale
            is_rising = side * knot.slope * knot.root > 0
            step = (z - knot.root) * knot.root / knot.slope if is_rising else math.inf
            if is_rising and path.is_finished(knot):
                return knot.value + step
            value = knot.value + math.copysign(min(abs(step), reach), side * (z - knot.root))
            if not min(inside.value, outside) < value < max(inside.value, outside):
                value = (inside.value + outside) / 2
            knot, reach = path.at(value, knot), 2 * reach
        raise ConvergenceError(NOT_FOUND)

    @cached_property
    def _inverse(self) -> Array | None:
        """The restricted fits are preconditioned by the inverse Hessian, projected to keep the contrast."""
        if self._curvature_is_unknown:
            return None
        bread, tangent = self._model.bread, self._origin.tangent
        across = bread @ self._contrast
        across -= (across @ self._contrast) / 2 * tangent
        return np.asarray(bread - np.column_stack([across, tangent]) @ np.array([tangent, across]))

    def _without_slopes(self) -> _Knot:
        """Far from the estimate, the model without slopes is a safer start than the tangent."""
        model, contrast, count = self._model, self._contrast, self._model.family.equations
        direction = contrast
        if model.family.has_cut_points:  # The cut points move together, or they would cross.
            direction = np.tile(contrast.reshape(count, -1).sum(axis=0), count)
        direction = model.likelihood.basis @ (direction @ model.likelihood.basis)
        return _Knot(float(contrast @ model.null_beta), model.null_beta, direction / (contrast @ direction))


class _Path:
    """A path makes restricted fits at successive values, which share what they learn of the curvature.

    Given `z`, the fits only serve to find where the root equals z, so they can be rough while far from that.
    """

    _rule: Preconditioned
    _needs_curvature: bool

    def __init__(
        self, held: Likelihood, lowest: float, inverse: Array | None, z: float | None = None
    ) -> None:
        self._held, self._lowest, self._z = held, lowest, z
        self._restart(inverse)
        # This is the relative error of a quadratic approximation, as measured by the first fit.
        self._inexactness: float | None = None

    def at(self, value: float, near: _Knot, halvings: int = 8) -> _Knot:
        """Fit at this value. A step that fails, as when cut points cross, is taken in two halves."""
        start = near.beta + (value - near.value) * near.tangent
        fit = self._fit_with_nuisance if self._held.has_nuisance else self._fit
        if (knot := fit(value, near, start)) is not None:
            return knot
        if not halvings:
            raise ConvergenceError(NOT_FOUND)
        self._restart(None)
        return self.at(value, self.at((value + near.value) / 2, near, halvings - 1), halvings - 1)

    def is_finished(self, knot: _Knot) -> bool:
        """Tell whether the rest of the way can be predicted. The error grows with the distance squared."""
        return self._distance(knot) ** 2 * (self._inexactness or 1.0) <= _ERROR * max(knot.root, knot.root**2)

    def _fit(self, value: float, near: _Knot, start: Array) -> _Knot | None:
        """Descend only until the rest of the way can be predicted. None if the descent fails."""
        knot = None

        def suffices(point: Point) -> bool:
            nonlocal knot
            knot = self._predicted(value, near.tangent, point, self._rule.direction, self._rule.remaining)
            if self._inexactness is None:
                self._inexactness = min(self._distance(knot), 1.0) if near.root == 0 else 1.0
            return self._suffices(knot)

        first = self._held.at(start, curvature=self._needs_curvature or not self._held.hessian_cost)
        self._rule.start_afresh()
        descent = descend(self._held, first, self._rule, MAX_STEPS, suffices)
        self._needs_curvature = False
        return knot if knot is not None and (descent.converged or self._suffices(knot)) else None

    def _fit_with_nuisance(self, value: float, near: _Knot, start: Array) -> _Knot | None:
        """Move the nuisance parameter with the coefficients, which is faster than a refit at each step."""
        descent = self._held.minimise(start, certify=True)
        if not descent.converged and math.isfinite(descent.point.loss):  # The spread grows without bound.
            raise ConvergenceError(NOT_FOUND)
        return self._predicted(value, near.tangent, descent.point, 0.0, 0.0) if descent.converged else None

    def _restart(self, inverse: Array | None) -> None:
        self._rule = Preconditioned(inverse, self._held.hessian_cost, certify=False)
        self._needs_curvature = inverse is None

    def _distance(self, knot: _Knot) -> float:
        """Return the distance still to go, in standard errors."""
        return knot.remaining + (0 if self._z is None else abs(knot.root - self._z))

    def _suffices(self, knot: _Knot) -> bool:
        """A rough fit will do if its predicted root cannot be on the wrong side of z."""
        gap = 0 if self._z is None else min(abs(knot.root - self._z), 1) * self._z
        return self.is_finished(knot) or knot.remaining**2 * (self._inexactness or 1.0) < gap / 20

    def _predicted(
        self, value: float, tangent: Array, point: Point, step: Array | float, remaining: float
    ) -> _Knot:
        """Predict where the descent would end if the loss were quadratic."""
        if point.inverse is not None and point.curvature is not None:
            tangent = tangent - point.inverse @ (point.curvature @ tangent)
        root = math.sqrt(max(2 * (point.loss - self._lowest) - remaining**2, 0.0))
        return _Knot(value, point.beta + step, tangent, root, float(point.full_gradient @ tangent), remaining)
