"""The textbook solver: gradient descent from zero, on standardised columns, with a fixed learning rate."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from logit_report.encoding.collinearity import weighted_gram
from logit_report.encoding.encoder import Design
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.separation.detection import Separation, find_separation
from logit_report.estimation.solver.convergence import FINITE, newton_shift, require_convergence
from logit_report.estimation.solver.descent import Descent, Plain, Point, descend
from logit_report.estimation.solver.problem import Problem
from logit_report.estimation.solver.warm_start import mean_curvature
from logit_report.support.linalg import Array

MAX_STEPS = 300_000
_FIRST_LEG = 1_000  # The distance to the maximum is first measured after so many steps.
_STEPS_BEFORE_DOUBT = 2_000  # If so many steps do not converge, the data may be separated.
_GOAL = 1e-8  # Within so many standard errors, the covariance has converged too.
_PROMISED = 1e-6  # A descent that runs out of steps is accepted within so many standard errors.


@dataclass(frozen=True)
class Standardised:
    """The objective as a function of the coefficients of standardised columns."""

    likelihood: Likelihood
    to_working: Array
    means: Array  # The means and deviations are those of the formula's columns.
    deviations: Array
    safe_rate: float  # Any learning rate below twice this lowers the mean loss at every step.
    curvature_is_exact = True

    @classmethod
    def of(cls, likelihood: Likelihood, design: Design, nobs: float) -> Standardised:
        gram = weighted_gram(likelihood.blocks) / nobs
        # Centred moments come from the working basis, since raw ones would cancel for a year or a timestamp.
        to_scaled = np.linalg.inv(design.mixing)
        moments = to_scaled.T @ gram @ to_scaled
        shift = np.append(0, moments[0, 1:]) if design.coding.intercept else np.zeros(design.width)
        spread = np.sqrt(np.maximum(moments.diagonal() - shift**2, 0))
        spread[spread == 0] = 1
        standardise = np.diag(1 / spread)
        standardise[0] -= shift / spread
        one_equation = to_scaled @ standardise
        to_working = np.kron(np.eye(likelihood.family.equations), one_equation)
        if likelihood.free is not None:
            to_working = to_working @ np.linalg.qr(np.linalg.solve(to_working, likelihood.free))[0]
        steepest = (
            likelihood.family.curvature_bound * np.linalg.eigvalsh(one_equation.T @ gram @ one_equation)[-1]
        )
        return cls(
            likelihood, to_working, design.centre + shift * design.scale, spread * design.scale, 1 / steepest
        )

    def at(self, beta: Array, curvature: bool = False) -> Point:
        point = self.likelihood.at(self.to_working @ beta)
        gradient = point.gradient @ self.to_working
        return Point(beta, point.loss, gradient, gradient)

    def from_working(self, beta: Array) -> Array:
        return np.asarray(np.linalg.lstsq(self.to_working, beta, rcond=1e-15)[0])

    def curvature(self, working: Array) -> Array:
        return np.asarray(self.to_working.T @ working @ self.to_working)


@dataclass(frozen=True)
class PlainDescent:
    descent: Descent  # Its last point is in the working basis, and has its curvature.
    learning_rate: float
    separation: Separation | None = None


def descend_from_zero(problem: Problem, objective: Likelihood, may_be_separated: bool) -> PlainDescent:
    """Fit by plain steps alone. The Hessian only measures the distance to the maximum."""
    most = problem.dataset.options.max_steps or MAX_STEPS
    walker = _Walker(problem, objective)
    descent, separation = walker.onwards(min(most, _STEPS_BEFORE_DOUBT)), None
    is_proven = descent.converged and newton_shift(objective, descent.point) < FINITE
    if may_be_separated and not is_proven and (separation := find_separation(objective, problem.null_beta)):
        walker = _Walker(problem, separation.limit)
    if separation or not descent.converged:
        descent = walker.onwards(most)
    if walker.is_unstable or _has_risen(descent):
        advice = (
            f"The loss went up, so learning_rate={walker.rate:.3g} is too large. Lower it, or leave it out."
        )
    else:
        advice = "Raise max_steps= or learning_rate=, or use the default solver."
    is_near_enough = descent.remaining <= _PROMISED
    require_convergence(replace(descent, converged=is_near_enough), problem.dataset, advice)
    return PlainDescent(descent, walker.rate, separation)


class _Walker:
    """A plain descent that can be resumed, after its caller has looked for separation."""

    def __init__(self, problem: Problem, likelihood: Likelihood) -> None:
        dataset, family = problem.dataset, likelihood.family
        self._nobs, self._chosen_rate = dataset.nobs, dataset.options.learning_rate
        self._objective = objective = Standardised.of(likelihood, problem.design, dataset.nobs)
        # Equal cut points have no likelihood, so those start from the outcomes' shares.
        start = problem.null_beta if family.has_cut_points else np.zeros(likelihood.size)
        self._first = objective.at(objective.from_working(start))
        self._so_far = descend(objective, self._first, Plain(0, np.eye(len(self._first.beta))), 0)
        # Close cut points can be steeper than the family's bound.
        at_start = np.linalg.eigvalsh(mean_curvature(family, dataset.weights))[-1]
        safe = objective.safe_rate * min(family.curvature_bound / at_start, 1)
        self.rate = float(self._chosen_rate or 1.5 * safe)
        self.is_unstable = False

    def onwards(self, most: int) -> Descent:
        """Descend until the fit converges, the learning rate proves too large, or `most` steps are taken."""
        objective = self._objective
        while True:
            point = objective.likelihood.at(objective.to_working @ self._so_far.point.beta, curvature=True)
            if point.inverse is None:
                return replace(self._so_far, converged=False, remaining=math.inf)
            remaining = math.sqrt(abs(point.gradient @ point.inverse @ point.gradient))
            steps = len(self._so_far.history) - 1
            # The distance is measured each time the steps have doubled.
            leg = min(most - steps, max(steps, _FIRST_LEG))
            if remaining <= _GOAL or leg <= 0 or self.is_unstable or not self._walk(leg, point.inverse):
                return Descent(point, remaining <= _GOAL, remaining, self._so_far.history)

    def _walk(self, steps: int, inverse: Array) -> bool:
        """Take up to this many steps, and say whether the descent is now somewhere else."""
        objective, so_far = self._objective, self._so_far
        yardstick = objective.from_working(objective.from_working(inverse).T)
        leg = descend(objective, so_far.point, Plain(self.rate / self._nobs, yardstick, _GOAL / 2), steps)
        has_risen = not leg.converged and _has_risen(leg)
        is_stuck = not leg.converged and len(leg.history) <= steps  # The next step has no finite loss.
        if not self._chosen_rate and (has_risen or is_stuck):
            self.rate /= 2  # A penalty can be steeper than the bound on the likelihood's curvature.
            self._so_far = replace(leg, point=self._first, history=so_far.history[:1])
            return True
        # The loss is steepest at the start, so a rate that overshoots only there may still arrive.
        self.is_unstable = is_stuck or (has_risen and len(so_far.history) > 1)
        self._so_far = so_far.then(leg)
        return len(leg.history) > 1


def _has_risen(descent: Descent) -> bool:
    losses = np.array(descent.history)[:, 0]
    return bool(np.any(np.diff(losses) > 1e-9 * (1 + np.abs(losses[:-1]))))
