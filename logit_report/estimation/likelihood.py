"""The negative log-likelihood of all rows: the objective that every fit, test and interval minimises.

`beta` holds the coefficients in the design's working basis, one equation after the other. A restriction on
them, such as an aliased column, proportional odds or a hypothesis, confines `beta` to a subspace, whose
basis is `free`. Costs are counted in gradient passes: one such pass reads every row once.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.estimation.solver.allowance import spend
from logit_report.estimation.solver.descent import Descent, Point, Preconditioned, descend
from logit_report.families import Curvature, Family
from logit_report.support.linalg import Array, complement, invert

MAX_STEPS = 500


@dataclass(frozen=True)
class Equations:
    """A model's coefficients, with one row per equation.

    Under separation they stand for coefficients + ∞ · drift, where the drift is the direction in which the
    likelihood keeps rising.
    """

    family: Family
    coefficients: Array
    drift: Array | None = None

    def eta(self, matrix: Matrix, offset: Array | None) -> Array:
        eta = matrix.times(self.coefficients)
        if offset is not None:
            eta += offset
        return eta if self.drift is None else self.family.limit(eta, matrix.times(self.drift))

    def of(self, block: Block) -> Array:
        return self.eta(block.matrix, block.rows.offset)

    def probabilities(self, block: Block) -> Array:
        return self.family.probabilities(self.of(block))


@dataclass(frozen=True)
class Likelihood:
    family: Family
    blocks: Source[Block]
    width: int
    hessian_cost: float  # A Hessian costs so many gradient passes, or 0 if it is negligible.
    free: Array | None = None  # The columns are orthonormal. None leaves every direction free.
    drift: Array | None = None

    curvature_is_exact: ClassVar[bool] = True
    has_nuisance: ClassVar[bool] = False  # whether each evaluation fits a further parameter

    @property
    def evaluation_cost(self) -> float:
        """About what `at` costs, in gradient passes of the plain likelihood."""
        return 1

    @property
    def size(self) -> int:
        return self.width * self.family.equations

    @property
    def basis(self) -> Array:
        return np.eye(self.size) if self.free is None else self.free

    @property
    def rank(self) -> int:
        return self.size if self.free is None else int(self.free.shape[1])

    @property
    def rowwise(self) -> Likelihood:
        """The ordinary likelihood of independent rows. It is separated exactly when this objective is."""
        return Likelihood(self.family, self.blocks, self.width, self.hessian_cost, self.free, self.drift)

    def equations(self, beta: Array) -> Equations:
        return Equations(self.family, beta.reshape(-1, self.width), self.drift)

    def at(self, beta: Array, curvature: bool = False) -> Point:
        return self._point(beta, *self._sums(beta, curvature))

    def holding(self, contrasts: Array) -> Self:
        """The same objective with these contrasts fixed, at the values that a descent's start gives them."""
        return replace(self, free=complement(contrasts, within=self.free))

    def unpenalised(self) -> Likelihood:
        return self

    def with_expected_information(self) -> Self:
        return replace(self, family=self.family.with_expected_information())

    def for_score_test(self, point: Point) -> Point:
        """A restricted maximum, with the information that a score test there should use."""
        return point

    def within_free(self, curvature: Array) -> Array:
        return curvature if self.free is None else self.free.T @ curvature @ self.free

    def inverse(self, curvature: Array) -> Array:
        inverse = invert(self.within_free(curvature))
        return inverse if self.free is None else self.free @ inverse @ self.free.T

    def minimise(self, start: Array, inverse: Array | None = None, certify: bool = False) -> Descent:
        """Descend from `start`, with `inverse` as the preconditioner if there is one.

        Without `certify`, the descent may also end near a lowest loss that is approached but never attained.
        """
        first = self.at(start, curvature=inverse is None)
        return descend(self, first, Preconditioned(inverse, self.hessian_cost, certify), MAX_STEPS)

    def shift(self, step: Array) -> float:
        """The most that this step would change any row's log-odds of one outcome against another."""
        return self.blocks.sum(partial(_shifts, step.reshape(-1, self.width))).high

    def _sums(self, beta: Array, curvature: bool) -> tuple[float, Array, Array | None]:
        loglik, score, information = self.blocks.sum(partial(block_sums, self.equations(beta), curvature))
        return -loglik, -score.ravel(), information

    def _point(self, beta: Array, loss: float, gradient: Array, curvature: Array | None) -> Point:
        spend()
        if not np.isfinite(loss):
            return Point(beta, np.inf, gradient, gradient)
        projected = gradient if self.free is None else self.free @ (gradient @ self.free)
        inverse = None if curvature is None else self.inverse(curvature)
        return Point(beta, loss, projected, gradient, curvature, inverse)


@dataclass(frozen=True)
class Ridge(Likelihood):
    """The likelihood with a weak ridge penalty about `anchor`, which has a minimum even under separation."""

    anchor: Array = field(default_factory=lambda: np.zeros(1))
    pull: float = 0.5

    def at(self, beta: Array, curvature: bool = False) -> Point:
        loss, gradient, information = self._sums(beta, curvature)
        distance = beta - self.anchor
        if information is not None:
            information[np.diag_indices(self.size)] += self.pull
        loss += self.pull * distance @ distance / 2
        return self._point(beta, loss, gradient + self.pull * distance, information)


def block_sums(equations: Equations, curvature: bool, block: Block) -> tuple[float, Array, Array | None]:
    """One block's log-likelihood, score and, if asked for, information."""
    rows, family, eta = block.rows, equations.family, equations.of(block)
    loglik, score = family.total_loglik_and_score(eta, rows.y, rows.weight)
    information = block_information(block.matrix, rows, family.curvature(eta, rows.y)) if curvature else None
    return loglik, block.matrix.transposed_times(rows.weigh(score)), information


def block_information(matrix: Matrix, rows: Rows, curvature: Curvature) -> Array:
    """XᵀWX, with one block for each pair of equations."""
    if len(curvature) == 1:
        return matrix.gram(rows.weigh(curvature[0, 0]))
    equations, width = max(curvature)[0] + 1, len(matrix.layout)
    information = np.zeros((equations, width, equations, width))
    # `grams` takes only weights ≥ 0. Those between two equations are ≤ 0, and get their sign back below.
    weights = rows.weigh(np.array(list(curvature.values())))
    for (a, b), gram in zip(curvature, matrix.grams(np.abs(weights, out=weights)), strict=True):
        information[a, :, b] = information[b, :, a] = gram if a == b else -gram
    return information.reshape(equations * width, -1)


def predictor_covariance(matrix: Matrix, covariance: Array) -> Array:
    """Each row's covariance of its linear predictors: equations × equations × rows."""
    width = len(matrix.layout)
    equations = len(covariance) // width
    by_equation = covariance.reshape(equations, width, equations, width)
    spread = np.empty((equations, equations, matrix.rows))
    for a in range(equations):
        for b in range(a + 1):
            spread[a, b] = spread[b, a] = matrix.quadratic(by_equation[a, :, b])
    return spread


def _shifts(step: Array, block: Block) -> Extent:
    moves = block.matrix.times(step)
    return Extent.of(np.abs(moves) if len(moves) == 1 else moves.max(0, initial=0) - moves.min(0, initial=0))
