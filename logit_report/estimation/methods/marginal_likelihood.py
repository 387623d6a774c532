"""The likelihood of groups that share a normal random intercept, by adaptive Gauss–Hermite quadrature.

The intercept is sd · z for a standard normal z. The likelihood is then smooth and even in sd, so a spread of
zero is an ordinary maximum. The score is the posterior mean of the score given z. The information is the
posterior mean of that given z, less the posterior variance of the score (Louis's identity).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import ClassVar

import numpy as np
from scipy import linalg, sparse, special

from logit_report.blocks.reducers import coded
from logit_report.blocks.rows import Block
from logit_report.blocks.sampling import collected
from logit_report.blocks.sources import Memory
from logit_report.estimation.likelihood import Equations, Likelihood, block_information
from logit_report.estimation.methods.rows_by_group import Recent
from logit_report.estimation.solver.allowance import spend
from logit_report.estimation.solver.descent import Descent, Point, Preconditioned, descend
from logit_report.families import Curvature, Family
from logit_report.support.linalg import Array

LEAST_START = 0.3  # The gradient in sd vanishes at zero, so no descent may start there.
LARGEST_SD = 30.0
MOST_POINTS = 691
_NOISE = 0.02  # With few nodes, the loss can disagree with its gradient by this much.
_ROWS_AT_ONCE = 8192
_POINTS_PER_EVALUATION = 100  # So many nodes double the cost of an evaluation on a small table.


@dataclass(frozen=True, eq=False)
class Groups:
    """A block of whole groups, each in consecutive rows."""

    block: Block
    starts: Array
    first: int  # So many groups come before this block.

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.starts, append=len(self.block.rows))

    @property
    def places(self) -> slice:
        return slice(self.first, self.first + len(self.starts))

    def totals(self, values: Array) -> Array:
        """Each group's weighted total of values that have one column per row."""
        return np.asarray(np.add.reduceat(self.block.rows.weigh(values), self.starts, axis=-1))

    def column_totals(self, weights: Array) -> Array:
        """Each group's total of the design's columns, under one set of weights for each equation."""
        count = len(self.starts)
        codes, weights = self.spread(np.arange(count)), self.block.rows.weigh(weights)
        return self.block.matrix.sums_by(codes, count, weights)

    def spread(self, values: Array) -> Array:
        """Repeat each group's value for each of its rows."""
        return np.repeat(values, self.sizes, axis=-1)


@dataclass(frozen=True)
class Marginal(Likelihood):
    """The marginal likelihood of the coefficients, with sd profiled out: refitted for each `beta`.

    Tests and intervals can then treat it like any other likelihood.
    """

    sd: float = 1.0
    points: int = 5
    modes: Array | None = None  # each group's posterior mode in the fit, where searches start
    arranged: Recent[Memory[Groups]] = field(default_factory=Recent)

    has_nuisance: ClassVar[bool] = True

    @property
    def groups(self) -> Memory[Groups]:
        return self.arranged.get(self.blocks, lambda: Memory(list(_arranged(collected(self.blocks)))))

    @property
    def evaluation_cost(self) -> float:
        """Every row is evaluated at every node, and so is its curvature."""
        return 4 * self.points

    def joint(self) -> Joint:
        modes = np.zeros(self.groups.blocks[-1].places.stop) if self.modes is None else self.modes.copy()
        free = None if self.free is None else linalg.block_diag(self.free, np.eye(1))
        shared = self.family, self.blocks, self.width, self.hessian_cost, free, self.drift
        return Joint(*shared, groups=self.groups, points=self.points, modes=modes, judged_at=self.sd)

    def at(self, beta: Array, curvature: bool = False) -> Point:
        return self.profiled(self._with_best_sd(beta))

    def minimise(self, start: Array, inverse: Array | None = None, certify: bool = False) -> Descent:
        descent = self.joint().minimise(np.append(start, max(self.sd, LEAST_START)), None, certify)
        return replace(descent, point=self.profiled(descent.point))

    def for_score_test(self, point: Point) -> Point:
        """Use the expected information. Far from the maximum, the observed one can be singular."""
        sd = float(self._with_best_sd(point.beta).beta[-1])
        equations = replace(self.equations(point.beta), family=self.family.with_expected_information())
        information = self.groups.sum(partial(_expected_information, equations, sd, self.points))
        return self._point(point.beta, point.loss, point.full_gradient, information)

    def profiled(self, joint: Point) -> Point:
        """Turn a point of `joint` at which sd is at its best into a point of this objective."""
        curvature = joint.curvature
        if curvature is not None:
            across = curvature[-1, :-1]
            curvature = curvature[:-1, :-1] - np.outer(across, across) / max(curvature[-1, -1], 1e-12)
        return self._point(joint.beta[:-1], joint.loss, joint.full_gradient[:-1], curvature)

    def _with_best_sd(self, beta: Array) -> Point:
        held = replace(self, free=np.zeros((self.size, 0))).joint()
        return held.minimise(np.append(beta, max(self.sd, LEAST_START)), certify=True).point


@dataclass(frozen=True, kw_only=True)
class Joint(Likelihood):
    """The marginal likelihood of the coefficients and sd, which is the last parameter.

    Each evaluation updates `modes` in place, so that the next search for them starts nearby.
    """

    groups: Memory[Groups]
    points: int
    modes: Array
    judged_at: float  # the sd at which this number of points was found to be enough

    @property
    def size(self) -> int:
        return super().size + 1

    def at(self, beta: Array, curvature: bool = False) -> Point:
        spend(self.points / _POINTS_PER_EVALUATION)
        return replace(super().at(beta, curvature), noise=_NOISE)

    def minimise(self, start: Array, inverse: Array | None = None, certify: bool = False) -> Descent:
        """Start again with twice the points whenever the spread outgrows those in use."""
        rule = Preconditioned(inverse, self.hessian_cost, certify)
        outgrown = partial(is_wider, min(2 * abs(start[-1]) + 1, LARGEST_SD))
        descent = descend(self, self.at(start, curvature=inverse is None), rule, 50, outgrown)
        point, finer = descent.point, replace(self, points=2 * self.points + 1)
        if descent.converged and abs(point.beta[-1]) <= 1.1 * self.judged_at:
            return descent
        if finer.points > 2 * MOST_POINTS or not abs(point.beta[-1]) < LARGEST_SD:
            return descent
        if descent.converged and abs(finer.at(point.beta).loss - point.loss) < 1e-6:
            return descent
        return finer.minimise(point.beta, None, certify)

    def inverse(self, curvature: Array) -> Array:
        """Far from the maximum the Hessian can be indefinite. Absolute eigenvalues keep steps downhill."""
        free = self.within_free(curvature)
        scale = np.sqrt(np.maximum(np.abs(free.diagonal()), 1e-100))
        sizes, directions = np.linalg.eigh(free / np.outer(scale, scale))
        if sizes.min(initial=1) >= 0:
            return super().inverse(curvature)
        directions = self.basis @ (directions / scale[:, None])
        return np.asarray(directions / np.maximum(np.abs(sizes), 1e-3) @ directions.T)

    def _sums(self, beta: Array, curvature: bool) -> tuple[float, Array, Array | None]:
        work = partial(self._group_sums, self.equations(beta[:-1]), float(beta[-1]), curvature)
        loglik, score, information = self.groups.sum(work)
        return -float(loglik), -score, information

    def _group_sums(
        self, equations: Equations, sd: float, curvature: bool, groups: Groups
    ) -> tuple[float, Array, Array | None]:
        """One block's log-likelihood, score and, if asked for, information."""
        block, nodes = groups.block, Nodes.of(equations, sd, groups, self.points, self.modes[groups.places])
        self.modes[groups.places] = sd * nodes.mode
        by_sd = nodes.z * groups.totals(nodes.residual).sum(axis=0)
        mean_residual = np.einsum("akn,kn->an", nodes.residual, groups.spread(nodes.posterior))
        by_beta = block.matrix.transposed_times(block.rows.weigh(mean_residual))
        information = None
        if curvature:
            information = _mean_information(groups, nodes.curvature(equations.family), groups.spread(nodes.z))
            information -= _variance_of_score(groups, nodes.residual, by_sd, nodes.posterior)
        return nodes.loglik, np.append(by_beta, np.sum(nodes.posterior * by_sd)), information


@dataclass(frozen=True)
class Nodes:
    """Each group's posterior of z, on quadrature nodes that are centred at its mode."""

    groups: Groups
    mode: Array
    z: Array  # nodes × groups
    posterior: Array  # nodes × groups
    eta: Array  # the linear predictors of all rows at the first node, then at the second, and so on
    y: Array  # the outcomes, repeated likewise
    residual: Array  # equations × nodes × rows
    loglik: float  # the marginal log-likelihood of all these groups

    @classmethod
    def of(cls, equations: Equations, sd: float, groups: Groups, points: int, start: Array) -> Nodes:
        family, block, eta = equations.family, groups.block, equations.of(groups.block)
        mode, precision = likeliest_intercepts(family, groups, eta, sd, start)
        standard, log_weights = _quadrature(points)
        z = mode + standard[:, None] / np.sqrt(precision)
        at_nodes = (eta[:, None] + groups.spread(sd * z)).reshape(len(eta), -1)
        y, shape = np.tile(block.rows.y, len(z)), (len(z), len(block.rows))
        by_row, residual = family.loglik_and_score(at_nodes, y)
        logs = groups.totals(by_row.reshape(shape)) + log_weights[:, None] - z**2 / 2
        top = logs.max(axis=0)
        heights = np.exp(logs - top)
        total = heights.sum(axis=0)
        loglik = float(np.sum(top + np.log(total) - np.log(precision) / 2))
        return cls(groups, mode, z, heights / total, at_nodes, y, residual.reshape(-1, *shape), loglik)

    def curvature(self, family: Family) -> Curvature:
        """Each row's curvature at each node, times the node's posterior probability: nodes × rows."""
        shares = self.groups.spread(self.posterior)
        return {
            pair: w.reshape(shares.shape) * shares for pair, w in family.curvature(self.eta, self.y).items()
        }


def is_wider(sd: float, point: Point) -> bool:
    """A descent that passes the spread for which its points were chosen stops, so as to choose again."""
    return bool(abs(point.beta[-1]) > sd)


def inflation(sd: float) -> float:
    """About how much coefficients within groups exceed those of the population. It serves for starts."""
    return math.sqrt(1 + 0.346 * sd**2)


def likeliest_intercepts(
    family: Family, groups: Groups, eta: Array, sd: float, start: Array
) -> tuple[Array, Array]:
    """Each group's posterior mode of z, and the precision there. `start` has the intercepts in log-odds."""
    y, mode = groups.block.rows.y, np.clip(start / (sd or 1), -10, 10)
    for _ in range(200):
        moved = eta + groups.spread(sd * mode)
        slope = sd * groups.totals(family.score(moved, y).sum(axis=0)) - mode
        precision = sd**2 * groups.totals(row_sums(family.curvature(moved, y)).sum(axis=0)) + 1
        reach = 1.5 / max(abs(sd), 1e-9)  # Longer Newton steps can overshoot a logistic curve for ever.
        mode = mode + np.clip(slope / precision, -reach, reach)
        if not np.max(slope**2 / precision) > 1e-4:
            break
    return mode, precision


def row_sums(curvature: Curvature) -> Array:
    """How each equation's score falls as all the linear predictors rise together."""
    sums = np.array([curvature[a, a] for a in range(max(curvature)[0] + 1)])
    for (a, b), weights in curvature.items():
        if a != b:
            sums[[a, b]] += weights
    return sums


def _mean_information(groups: Groups, weights: Curvature, z: Array) -> Array:
    """The posterior mean of the information given z. `weights` come from `Nodes.curvature`."""
    block, together = groups.block, row_sums(weights) * z
    own = block_information(block.matrix, block.rows, {pair: w.sum(axis=0) for pair, w in weights.items()})
    across = block.matrix.transposed_times(block.rows.weigh(together.sum(axis=1))).ravel()
    corner = block.rows.weigh(np.einsum("akn,kn->n", together, z)).sum()
    return np.block([[own, across[:, None]], [across, corner]])


def _expected_information(equations: Equations, sd: float, points: int, groups: Groups) -> Array:
    """The expected information has no closed form, so this takes that of the working linear mixed model.

    That is XᵀWX less what each group's intercept absorbs, where W is the posterior mean of the curvature.
    """
    block, count = groups.block, len(groups.starts)
    nodes = Nodes.of(equations, sd, groups, points, np.zeros(count))
    weights = {pair: w.sum(axis=0) for pair, w in nodes.curvature(equations.family).items()}
    together = row_sums(weights)
    absorbed = groups.column_totals(together)
    shrinkage = sd**2 / (1 + sd**2 * groups.totals(together.sum(axis=0)))
    return np.asarray(
        block_information(block.matrix, block.rows, weights) - absorbed.T * shrinkage @ absorbed
    )


def _variance_of_score(groups: Groups, residual: Array, by_sd: Array, posterior: Array) -> Array:
    (nodes, count), rows = posterior.shape, len(groups.block.rows)
    x = np.ascontiguousarray(groups.block.matrix.to_dense().T)
    members = np.tile(np.arange(rows, dtype=np.int32), nodes)
    edges = np.append(np.add.outer(rows * np.arange(nodes), groups.starts), nodes * rows).astype(np.int32)
    weighted = groups.block.rows.weigh(residual)
    parts = [sparse.csr_array((part.ravel(), members, edges), (nodes * count, rows)) @ x for part in weighted]
    scores = np.column_stack([*parts, by_sd.ravel()]).reshape(nodes, count, -1)
    scores -= np.einsum("kg,kgj->gj", posterior, scores)
    spread = (scores * np.sqrt(posterior)[..., None]).reshape(nodes * count, -1)
    return np.asarray(spread.T @ spread)


@cache
def _quadrature(points: int) -> tuple[Array, Array]:
    """Nodes and log weights for ∫ f(x) dx / √(2π), where f is nearly a standard normal bell."""
    nodes, weights = special.roots_hermitenorm(points)
    kept = weights > 0
    return nodes[kept], np.log(weights[kept] / np.sqrt(2 * np.pi)) + nodes[kept] ** 2 / 2


def _arranged(block: Block) -> Iterator[Groups]:
    """Sort the rows by their groups' keys, and cut them into blocks of whole groups."""
    keys, codes = coded(block.rows.roles["group"])
    ranks = np.argsort(np.argsort(keys)).astype(np.min_scalar_type(len(keys)))[codes]
    order, edges = np.argsort(ranks, kind="stable"), np.append(0, np.cumsum(np.bincount(ranks)))
    cuts = np.unique(np.append(np.searchsorted(edges, np.arange(0, edges[-1], _ROWS_AT_ONCE)), len(keys)))
    bare = Block(block.rows.keeping(()), block.matrix, {})
    for first, last in pairwise(cuts.tolist()):
        yield Groups(bare.take(order[edges[first] : edges[last]]), edges[first:last] - edges[first], first)
