"""Firth's penalised likelihood, and the search for the highest of its maxima.

The penalty rewards information. A row far from the others gives a great deal of that, but only while its
fitted probability is moderate. So there can be one maximum at which that probability is moderate, and
another at which it is nearly 0 or 1. The search tries both for each such row.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from logit_report.blocks.reducers import Largest
from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design
from logit_report.errors import ConvergenceError
from logit_report.estimation.gaps import Gap, Gaps, Need
from logit_report.estimation.likelihood import MAX_STEPS, Equations, Likelihood, predictor_covariance
from logit_report.estimation.methods.base import Method, Optimum
from logit_report.estimation.solver.convergence import history_frame, require_convergence
from logit_report.estimation.solver.descent import Descent, Point, Preconditioned, descend
from logit_report.estimation.solver.plain import descend_from_zero
from logit_report.estimation.solver.problem import Problem
from logit_report.estimation.solver.warm_start import fit_ridge
from logit_report.support.bordered import inverse_and_log_determinant
from logit_report.support.linalg import Array, invert, row_space
from logit_report.support.notes import Note

_FAR = 6.0  # A row is far if its log-odds have a larger variance. A level with a single row has 5.3.
_ROWS_TRIED = 6
_SAME_LOSS = 1e-6
_LAST_DIGIT = 1e-11  # The coefficients of standardised columns are refined to this accuracy.
_MOST_REFINING_STEPS = 20


@dataclass(frozen=True)
class Firth(Likelihood):
    """The log-likelihood plus half the log-determinant of the information.

    A restricted fit keeps the penalty of the full model, so that the two likelihoods can be compared.
    """

    full: Array | None = None  # the free directions of the full model
    held: Array | None = None  # orthonormal rows that span the directions which a test or profile fixes
    information_cost: float = 1  # Forming the information costs so many gradient passes.

    curvature_is_exact: ClassVar[bool] = False  # The information leaves out the penalty's own curvature.

    @property
    def evaluation_cost(self) -> float:
        """One pass forms the information, and another the leverages."""
        return 2 * self.information_cost

    def at(self, beta: Array, curvature: bool = False) -> Point:
        loss, gradient, information = self._sums(beta, curvature=True)
        assert information is not None
        identified = information if self.full is None else self.full.T @ information @ self.full
        inverse, log_determinant = inverse_and_log_determinant(identified)
        if not np.isfinite(log_determinant):
            return self._point(beta, np.inf, gradient, None)
        if self.full is not None:
            inverse = self.full @ inverse @ self.full.T
        pull = self.blocks.sum(partial(_penalty_score, self.equations(beta), inverse))
        point = self._point(beta, loss - log_determinant / 2, gradient - pull.ravel(), None)
        # A log-determinant loses digits in proportion to the inflation of the variances.
        point = replace(point, noise=1e-14 * float(inverse.diagonal() @ information.diagonal()))
        return (
            replace(point, curvature=information, inverse=self._given_held(inverse)) if curvature else point
        )

    def holding(self, contrasts: Array) -> Self:
        held = row_space(contrasts @ self.basis) @ self.basis.T
        return replace(
            super().holding(contrasts), held=held if self.held is None else np.vstack([self.held, held])
        )

    def unpenalised(self) -> Likelihood:
        return self.rowwise

    def _given_held(self, inverse: Array) -> Array:
        """The restricted inverse Hessian is a Schur complement of the full one."""
        if self.held is None:
            return inverse
        across = self.held @ inverse
        return np.asarray(inverse - np.dot(across.T, invert(across @ self.held.T) @ across))


class FirthsMethod(Method):
    name: ClassVar[str] = "firth"
    keyword: ClassVar[str] = "firth"
    added_to_cells: ClassVar[float | None] = 0.5
    interval: ClassVar[str] = "profile"
    is_penalised: ClassVar[bool] = True
    gaps: ClassVar[Gaps] = {
        Need.CRITERIA: Gap("firth_criteria"),
        Need.SCORE_TESTS: Gap(
            "firth_score",
            "Firth's method has no score test. Use test='lr', the penalised likelihood-ratio test.",
        ),
        Need.NESTED_TESTS: Gap("firth_nested"),
    }

    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum:
        problem = Problem.of(dataset, design, blocks)
        plain, design, rate = problem.likelihood, problem.design, None
        # Every evaluation forms the information anyway, so refits may as well use it.
        firth = Firth(
            plain.family,
            plain.blocks,
            plain.width,
            0,
            plain.free,
            full=plain.free,
            information_cost=max(plain.hessian_cost, 1),
        )
        if dataset.options.solver == "plain":
            found = descend_from_zero(problem, firth, may_be_separated=False)
            descent, rate = found.descent, found.learning_rate
            if _highest_maximum(problem, firth, MAX_STEPS).point.loss < descent.point.loss - _SAME_LOSS:
                raise ConvergenceError(
                    "The plain descent ended at a local maximum of the penalised likelihood, and there is a "
                    "higher one. Use the default solver.",
                    history_frame(descent.history, dataset.nobs),
                )
        else:
            descent = _highest_maximum(problem, firth, problem.max_steps)
            advice = "" if dataset.options.max_steps else "Check the predictors for extreme values."
            require_convergence(descent, dataset, advice)
            descent = _refined(firth, descent)
        point, kept = descent.point, np.ix_(design.estimable, design.estimable)
        # The determinant depends on the columns' scale, so it is reported for the formula's own columns.
        rescaling = plain.family.equations * np.linalg.slogdet(design.to_raw[kept])[1]
        figures = {"loglik": -plain.at(point.beta).loss, "penalized_loglik": -point.loss - rescaling}
        optimum = Optimum(design, firth, problem.null_beta, point, descent.history, learning_rate=rate)
        return replace(optimum, figures=figures, notes=[Note("firth")])


def _highest_maximum(problem: Problem, firth: Firth, max_steps: int) -> Descent:
    def from_start(beta: Array) -> Descent:
        first = firth.at(beta, curvature=True)
        return descend(firth, first, Preconditioned(None, hessian_cost=1), max_steps)

    # The first start is near the unpenalised maximum, where far rows have extreme probabilities.
    rows = problem.sample or firth.blocks
    best = from_start(
        fit_ridge(problem.likelihood, rows, problem.null_curvature, problem.first_beta, 0.1).beta
    )
    while best.converged and (starts := list(_other_starts(problem, firth, best.point))):
        others = (descent for descent in map(from_start, starts) if descent.converged)
        other = min(others, key=lambda descent: descent.point.loss, default=best)
        if other.point.loss > best.point.loss - _SAME_LOSS:
            break
        best = other
    return best


def _refined(firth: Firth, descent: Descent) -> Descent:
    """Go on until the coefficients have ten digits.

    The information leaves out the penalty's own curvature, so a last Newton step would not square the
    error, as it does for the plain likelihood.
    """
    assert descent.point.inverse is not None
    tolerance = _LAST_DIGIT / np.sqrt(descent.point.inverse.diagonal().max())
    rule = Preconditioned(None, hessian_cost=0, certify=False, tolerance=tolerance)
    return descent.then(descend(firth, descent.point, rule, _MOST_REFINING_STEPS))


def _other_starts(problem: Problem, firth: Firth, point: Point) -> Iterator[Array]:
    """Further starts for the search. There are none unless some row is far from the others."""
    assert point.inverse is not None
    far = firth.blocks.sum(partial(_far_rows, firth.equations(point.beta), point.inverse)).records
    if not len(far):
        return
    yield problem.first_beta
    for steepness in (2, 5):
        yield problem.first_beta + steepness * (point.beta - problem.first_beta)
    for _, margin, *contrast in far:
        direction = point.inverse @ contrast
        # Start from the nearest coefficients that make an extreme probability moderate, or the reverse.
        target = np.sign(margin) * (1.5 if abs(margin) > 4 else 12)
        yield point.beta + (target - margin) * direction / (direction @ contrast)


def _far_rows(equations: Equations, inverse: Array, block: Block) -> Largest:
    """A record for each far margin, which is a row's log-odds of its own outcome against one other.

    It holds about what the fit would gain by making the margin moderate, its value, and its contrast.
    """
    family, y = equations.family, block.rows.y
    margins, spread = family.margins(equations.of(block), y), predictor_covariance(block.matrix, inverse)
    signs = family.contrasts()[y]  # rows × margins × equations
    variance = np.einsum("nma,abn,nmb->mn", signs, spread, signs)
    gain = np.log1p(variance * block.rows.weights / 4) / 2 - margins**2 / (2 * variance)
    places = np.flatnonzero((variance > _FAR) & (gain > -3))
    places = places[np.argsort(-gain.ravel()[places])[:_ROWS_TRIED]]
    margin, row = np.divmod(places, len(y))
    contrasts = signs[row, margin][:, :, None] * block.matrix.take(row).to_dense().T[:, None]
    flat = contrasts.reshape(len(places), len(inverse))
    return Largest.of(np.column_stack([gain.ravel()[places], margins.ravel()[places], flat]), _ROWS_TRIED)


def _penalty_score(equations: Equations, inverse: Array, block: Block) -> Array:
    spread = predictor_covariance(block.matrix, inverse)
    score = equations.family.penalty_score(equations.of(block), spread)
    return block.matrix.transposed_times(block.rows.weigh(score))
