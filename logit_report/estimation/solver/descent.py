"""Gradient descent: one loop, and two rules for taking a step. It knows nothing of logistic regression.

Distances are in standard errors. The distance to the minimum is √(gᵀH⁻¹g) for a gradient g and a Hessian H,
which is the length of the Newton step and does not depend on how the columns are scaled.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from logit_report.support.linalg import Array
from logit_report.support.progress import track

TOLERANCE = 5e-7  # A certified descent ends within so many standard errors of the minimum.
_STALL = 4  # Progress has stalled if so many steps do not, on average, halve the distance.
_PASSES_AFTER_RENEWAL = 6  # A descent needs about so many more once its preconditioner is fresh.
_ROUNDING_FLOOR = 1e-6  # A descent that stops improving this near the minimum has met rounding error.


@dataclass(frozen=True)
class Point:
    """The objective at `beta`. `gradient` and `inverse` keep to the directions that are free."""

    beta: Array
    loss: float
    gradient: Array
    full_gradient: Array
    curvature: Array | None = None
    inverse: Array | None = None
    noise: float = 0.0  # how far the loss may be off, beyond rounding

    def polished(self) -> Point:
        """The point one Newton step further on. That needs no pass over the rows, and squares the error."""
        assert self.inverse is not None
        step = -self.inverse @ self.gradient
        return replace(self, beta=self.beta + step, loss=self.loss + self.gradient @ step / 2)


class Objective(Protocol):
    @property
    def curvature_is_exact(self) -> bool: ...

    def at(self, beta: Array, curvature: bool = False) -> Point: ...


class Rule(Protocol):
    remaining: float
    """The distance to the minimum, in standard errors."""

    def arrived(self, point: Point) -> bool:
        """Take note of a new point, and say whether the descent is over."""

    def step(self, objective: Objective, point: Point) -> Point | None:
        """The next point, or None if no step helps."""


@dataclass(frozen=True)
class Descent:
    point: Point
    converged: bool
    remaining: float
    history: list[tuple[float, float]]  # Each step has its loss and the norm of its gradient.

    def then(self, later: Descent) -> Descent:
        """This descent followed by `later`, which must have started where this one ended."""
        return replace(later, history=self.history + later.history[1:])


def descend(
    objective: Objective,
    point: Point,
    rule: Rule,
    max_steps: int,
    interrupt: Callable[[Point], bool] | None = None,
) -> Descent:
    if not math.isfinite(point.loss):
        return Descent(point, False, math.inf, [(point.loss, math.nan)])
    history = []
    converged = False
    for step in track((step for step in range(max_steps + 1)), "Descent steps"):
        history.append((point.loss, math.sqrt(point.gradient @ point.gradient)))
        converged = rule.arrived(point)
        if (interrupt and interrupt(point)) or converged or step == max_steps:
            break
        if (following := rule.step(objective, point)) is None:
            break
        point = following
    return Descent(point, converged, rule.remaining, history)


class Preconditioned:
    """Steps along the preconditioned gradient, with secant corrections and a line search.

    The preconditioner, `inverse`, is renewed only if progress stalls and the steps saved would outweigh
    `hessian_cost`, the price of a Hessian in gradient passes. A price of 0 renews it at every step, which
    suits the small refits behind tests and profiles.

    With `certify`, the descent ends only on a point whose own Hessian shows that it is the minimum. That
    Hessian is formed once the minimum seems within reach, or within `inspect_at` standard errors for a
    caller that has a proof of its own. Without `certify`, `tolerance` standard errors are near enough.
    """

    def __init__(
        self,
        inverse: Array | None,
        hessian_cost: float,
        certify: bool = True,
        tolerance: float = 3e-5,
        inspect_at: float = 0,
    ) -> None:
        self._inverse = inverse
        self._hessian_cost = hessian_cost
        self._certify = certify
        self._tolerance = TOLERANCE if certify else tolerance
        self._inspect_at = inspect_at
        self._secants: deque[tuple[Array, Array, float]] = deque(maxlen=20)
        self._steps_since_refresh = 0
        self._rate = 1.0
        self._distances: list[float] = []
        self.direction: Array = np.zeros(0)  # the next step, before the line search shortens it
        self.remaining = math.inf

    def arrived(self, point: Point) -> bool:
        fresh = point.inverse is not None
        if point.inverse is not None:
            self._inverse, self._steps_since_refresh = point.inverse, 0
            if self._certify:  # A coefficient with a large standard error must still get its digits right.
                self._tolerance = TOLERANCE / math.sqrt(point.inverse.diagonal().max(initial=1.0))
        self.direction = -self._corrected(point.gradient)
        previous = self.remaining
        self.remaining = math.sqrt(max(-float(point.gradient @ self.direction), 0.0))
        self._rate = self.remaining / previous if 0 < previous < math.inf else 1.0
        self._distances.append(self.remaining)
        at_floor = self._certify and self.remaining < _ROUNDING_FLOOR and self._rate >= 1
        return (self.remaining <= self._tolerance or at_floor) and (fresh or not self._certify)

    def start_afresh(self) -> None:
        """Prepare for a descent from another start, keeping what is known of the curvature."""
        self._distances, self.remaining = [], math.inf

    def insist(self) -> None:
        """Turn a rough descent into a certified one, keeping what is known of the curvature."""
        self._certify, self._tolerance, self.remaining = True, TOLERANCE, math.inf

    def step(self, objective: Objective, point: Point) -> Point | None:
        following = line_search(objective, point, self.direction, self._wants_curvature())
        if following is None:  # The direction was poor, so try again with this point's own Hessian.
            if point.inverse is not None and not self._secants:
                return None
            self._secants.clear()
            return objective.at(point.beta, curvature=True)
        self._steps_since_refresh += 1
        move, change = following.beta - point.beta, following.gradient - point.gradient
        if following.inverse is not None and objective.curvature_is_exact:
            self._secants.clear()
        elif (agreement := move @ change) > 0:
            self._secants.append((move, change, agreement))
        else:
            self._secants.clear()
        return following

    def _wants_curvature(self) -> bool:
        """Whether to form the Hessian at the next point: if that may be the last, or progress stalls."""
        if not self._hessian_cost:
            return True
        # A step with a fresh Hessian squares the distance, and any other shrinks it as the last one did.
        expected = self.remaining * (self._rate if self._steps_since_refresh else min(self.remaining, 1))
        goal = max(self._tolerance, self._inspect_at)
        if self._certify and min(2 * expected, self.remaining) <= goal:
            return True
        passes_left = math.log(goal / self.remaining) / math.log(min(max(self._rate, 1e-9), 0.99))
        is_slow = len(self._distances) > _STALL and self.remaining > self._distances[-1 - _STALL] / 2**_STALL
        would_pay = passes_left > self._hessian_cost + _PASSES_AFTER_RENEWAL
        return self._steps_since_refresh >= _STALL and is_slow and would_pay

    def _corrected(self, gradient: Array) -> Array:
        """The preconditioned gradient, corrected to agree with the last steps (the L-BFGS recursion)."""
        assert self._inverse is not None
        shares = []
        for move, change, agreement in reversed(self._secants):
            shares.append(move @ gradient / agreement)
            gradient = gradient - shares[-1] * change
        direction: Array = self._inverse @ gradient
        for move, change, agreement in self._secants:
            direction += (shares.pop() - change @ direction / agreement) * move
        return direction


def line_search(objective: Objective, point: Point, direction: Array, curvature: bool) -> Point | None:
    """The first of ever shorter steps that lowers the loss enough (Armijo's rule), or None."""
    # Where every probability has saturated, the curvature vanishes and the step would be astronomical.
    reach = 10 * (1 + np.abs(point.beta).max())
    length = min(1.0, reach / (np.abs(direction).max() or 1.0))
    slope = point.gradient @ direction
    rounding = 1e-12 * (1 + abs(point.loss)) + point.noise
    for _ in range(40):
        trial = objective.at(point.beta + length * direction, curvature)
        if trial.loss <= point.loss + 1e-4 * length * slope + rounding:
            return trial
        length *= 0.4
    return None


class Plain:
    """The textbook rule, β ← β − α∇J. `yardstick` is an inverse Hessian that only measures the distance."""

    def __init__(self, learning_rate: float, yardstick: Array, tolerance: float = TOLERANCE) -> None:
        self._learning_rate = learning_rate
        self._yardstick = yardstick
        self._tolerance = tolerance
        self.remaining = math.inf

    def arrived(self, point: Point) -> bool:
        self.remaining = math.sqrt(abs(point.gradient @ self._yardstick @ point.gradient))
        return self.remaining <= self._tolerance

    def step(self, objective: Objective, point: Point) -> Point | None:
        following = objective.at(point.beta - self._learning_rate * point.gradient)
        return following if math.isfinite(following.loss) else None
