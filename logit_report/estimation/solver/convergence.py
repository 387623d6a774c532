"""Descends to the likelihood's maximum and proves that it is one, or else finds the separation.

A small gradient proves little, since it also vanishes as separated coefficients grow. The proof uses the
shift, which is the most that the remaining Newton step would move any row's linear predictors. A shift below
`FINITE` shows that a maximum exists, and one below `_SETTLED` that the covariance has converged too.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.data.dataset import Dataset
from logit_report.errors import ConvergenceError
from logit_report.estimation.likelihood import MAX_STEPS, Likelihood
from logit_report.estimation.separation.detection import Separation, find_separation, undecidable
from logit_report.estimation.solver.descent import (
    Descent,
    Objective,
    Point,
    Preconditioned,
    descend,
    line_search,
)
from logit_report.estimation.solver.warm_start import Start
from logit_report.support.linalg import Array

# Below this shift, the residuals that the step predicts keep their signs and give a score of zero. No
# separated table has such residuals, so a finite maximum exists.
FINITE = 0.5
# A row's curvature changes by at most the factor exp(shift), so below this the covariance is settled.
_SETTLED = 1e-6
_NEAR = 1e-2  # The shift is measured only within so many standard errors, since that takes a pass.


def maximise(
    likelihood: Likelihood, start: Start, null_beta: Array, max_steps: int
) -> tuple[Descent, Separation | None]:
    descent, shift = _descend_and_prove(likelihood, start, max_steps)
    steps_left = max_steps + 1 - len(descent.history)
    if shift < FINITE or not (steps_left or max_steps == MAX_STEPS):
        return descent if shift <= _SETTLED else settle(likelihood, descent), None
    separation = find_separation(likelihood, null_beta)
    objective = separation.limit if separation else likelihood
    rule = Preconditioned(None, likelihood.hessian_cost)
    second = descend(objective, objective.at(descent.point.beta, curvature=True), rule, steps_left)
    whole = replace(second, history=descent.history + second.history) if separation else descent.then(second)
    return settle(objective, whole), separation


def finished(likelihood: Likelihood, point: Point) -> Point:
    """One more Newton step with the last Hessian, and a new Hessian there if that is cheap."""
    point = point.polished()
    return point if likelihood.hessian_cost else likelihood.at(point.beta, curvature=True)


def require_convergence(descent: Descent, dataset: Dataset, advice: str = "") -> None:
    if descent.converged:
        return
    if not advice and dataset.options.max_steps:
        advice = "Raise max_steps=, or leave it out."
    raise ConvergenceError(
        f"The descent has not converged: after {len(descent.history) - 1:,} steps it is still about "
        f"{descent.remaining:.2g} standard errors from the maximum, so no standard errors are given. "
        + (advice or "Check the predictors and the offset for extreme values, or use method='firth'."),
        history_frame(descent.history, dataset.nobs),
    )


def history_frame(history: Sequence[tuple[float, float]], nobs: int) -> pd.DataFrame:
    """The steps of a descent, with the loss as a mean over observations, as textbooks give it."""
    loss, norm = np.array(history).T / nobs
    return pd.DataFrame({"step": np.arange(len(loss)), "loss": loss + 0.0, "gradient_norm": norm})


def settle(likelihood: Likelihood, descent: Descent) -> Descent:
    """Go on from a converged descent until its covariance has converged too.

    An outlier can carry most of the curvature, and still be moving when the step is tiny in standard errors.
    """
    if not descent.converged:
        return descent
    further = descend(likelihood, descent.point, _Settling(likelihood), MAX_STEPS)
    if not further.converged:
        raise undecidable()
    return descent.then(further)


class _Settling:
    """Takes Newton steps until the shift is negligible or the variances stop changing.

    The second test is needed because the linear predictor of an outlier can go on moving to no effect.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        self._variances = np.full(likelihood.size, np.nan)
        self.remaining = math.inf

    def arrived(self, point: Point) -> bool:
        assert point.inverse is not None
        self._step = -point.inverse @ point.gradient
        self.remaining = math.sqrt(abs(self._step @ point.gradient))
        before, self._variances = self._variances, point.inverse.diagonal()
        steady = np.allclose(self._variances, before, rtol=_SETTLED / 10, atol=0)
        return self.remaining < _NEAR and (steady or self._likelihood.shift(self._step) <= _SETTLED)

    def step(self, objective: Objective, point: Point) -> Point | None:
        return line_search(objective, point, self._step, curvature=True)


def _descend_and_prove(likelihood: Likelihood, start: Start, max_steps: int) -> tuple[Descent, float]:
    """The descent and its last shift. It stops once the covariance is settled or separation is suspected."""
    first = likelihood.at(start.beta)
    # Between two close cut points, the curvature changes faster than the shift shows.
    settled = 0.0 if likelihood.family.has_cut_points else _SETTLED
    rule = Preconditioned(
        start.inverse, likelihood.hessian_cost or 1, inspect_at=settled / start.shift_per_error(first)
    )
    shift = math.inf

    def is_decided(point: Point) -> bool:
        nonlocal shift
        if point.inverse is None or rule.remaining > _NEAR:
            return False
        shift = newton_shift(likelihood, point)
        return not settled < shift < FINITE

    descent = descend(likelihood, first, rule, max_steps, is_decided)
    return replace(descent, converged=descent.converged or shift <= settled), shift


def newton_shift(likelihood: Likelihood, point: Point) -> float:
    """The shift of the Newton step, or infinity if the Hessian is too nearly singular to trust that step."""
    assert point.inverse is not None and point.curvature is not None
    free, curvatures = likelihood.free, point.curvature.diagonal()
    identified = curvatures if free is None else curvatures @ free**2
    if not (np.all(identified > 1e-90) and np.all(point.inverse.diagonal() * curvatures < 1e10)):
        return math.inf
    return likelihood.shift(point.inverse @ point.gradient)
