"""The exact conditional likelihood of matched sets: given how many cases a set has, which rows are they?

Only differences within a set matter, so each set's own intercept drops out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import coded
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sampling import collected
from logit_report.blocks.sources import Memory, Source, Stream
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.methods.rows_by_group import Recent
from logit_report.families.base import MARGIN_TOLERANCE, loss_and_residual, sigmoid
from logit_report.support.linalg import Array

LARGEST_SET = 20_000  # A set with several cases and several controls may have so many members.
_CELLS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Sets:
    """Matched sets of the same size and number of cases.

    The cases come first in each set, and every member's values are differences from the first member's.
    """

    x: Array  # columns × members × sets
    offset: Array | float
    cases: int

    def eta(self, beta: Array) -> Array:
        return np.asarray((beta @ self.flat).reshape(self.x.shape[1:]) + self.offset)

    @property
    def flat(self) -> Array:
        return self.x.reshape(len(self.x), -1)


@dataclass(frozen=True)
class Conditional(Likelihood):
    arranged: Recent[Memory[Sets]] = field(default_factory=Recent)
    distinct: Recent[Memory[Sets]] = field(default_factory=Recent)

    @property
    def sets(self) -> Memory[Sets]:
        """The matched sets that hold both a case and a control.

        Under separation, they are without the members whose outcome has become certain.
        """
        key = self.blocks, None if self.drift is None else self.drift.tobytes()
        return self.arranged.get(key, lambda: Memory(list(_arranged(collected(self.blocks), self.drift))))

    @property
    def rowwise(self) -> Likelihood:
        """The likelihood of case–control pairs, which is separated exactly when this one is."""
        sets = self.distinct.get(self.blocks, self._sets_of_rows).blocks
        pairs = Stream[Block](lambda: sets, _pairs)
        return Likelihood(self.family, pairs, self.width, self.hessian_cost, self.free, self.drift)

    def differences(self) -> Source[Block]:
        return self.sets.map(lambda sets: _as_block(sets.flat))

    def shift(self, step: Array) -> float:
        spreads = (np.ptp((step @ sets.flat).reshape(sets.x.shape[1:]), axis=0) for sets in self.sets.blocks)
        return max((float(spread.max()) for spread in spreads), default=0.0)

    def _sets_of_rows(self) -> Memory[Sets]:
        """Each row counts once here, since separation does not depend on how many people it stands for."""
        block = collected(self.blocks)
        if block.rows.frequency is None and self.drift is None:
            return self.sets
        return Memory(list(_arranged(replace(block, rows=replace(block.rows, frequency=None)), None)))

    def _sums(self, beta: Array, curvature: bool) -> tuple[float, Array, Array | None]:
        nothing = 0.0, np.zeros(self.size), np.zeros((self.size, self.size)) if curvature else None
        loglik, score, information = self.sets.sum(partial(_set_sums, beta, curvature)) or nothing
        return -loglik, -score, information


def _arranged(block: Block, drift: Array | None) -> Iterator[Sets]:
    rows = block.rows
    x, is_case, group = block.matrix.to_dense(), rows.y == 1, coded(rows.roles["matched"])[1]
    people = np.arange(len(rows))
    if drift is not None:
        people = people[_undecided(drift[0] @ x, is_case, group)]
    if rows.frequency is not None:
        people = np.repeat(people, rows.frequency[people].astype(int))
    sizes = np.bincount(group[people])
    cases = np.bincount(group[people], is_case[people]).astype(int)
    people = people[np.argsort(2 * group[people] + ~is_case[people], kind="stable")]
    starts = np.cumsum(sizes) - sizes
    shapes, shape_of = coded(sizes * (len(people) + 1) + cases)
    for shape, code in enumerate(shapes.tolist()):
        size, count = divmod(code, len(people) + 1)
        if not 0 < count < size:
            continue
        # Choosing the controls, with signs reversed, gives the same likelihood. The smaller side acts as the
        # cases.
        members, sign = (np.arange(size), 1) if 2 * count <= size else (np.arange(size)[::-1], -1)
        count, firsts = min(count, size - count), starts[shape_of == shape]
        if count > 1 and size > LARGEST_SET:
            raise LogitReportError(
                f"A matched set has {size:,} observations, and the limit is {LARGEST_SET:,}. Sets that large "
                "need no conditioning: leave out matched=, and put their column in the formula with C()."
            )
        step = max(_CELLS_AT_ONCE // (size * (len(x) if count == 1 else len(x) + 4 * _nodes(size))), 1)
        for first in range(0, len(firsts), step):
            chosen = people[members[:, None] + firsts[first : first + step]]
            offset = 0.0 if rows.offset is None else _from_first(rows.offset[chosen], sign)
            yield Sets(_from_first(x.take(chosen, axis=1), sign), offset, count)


def _from_first(values: Array, sign: int) -> Array:
    """Subtract each set's first member, so that a column which is constant within sets is exactly zero."""
    values -= values[..., :1, :].copy()
    return values if sign > 0 else -values


def _undecided(rank: Array, is_case: Array, group: Array) -> Array:
    """The members whose outcome is not certain in the limit: cases and controls that tie along the drift."""
    lowest_case, highest_control = np.full(group.max() + 1, np.inf), np.full(group.max() + 1, -np.inf)
    np.minimum.at(lowest_case, group[is_case], rank[is_case])
    np.maximum.at(highest_control, group[~is_case], rank[~is_case])
    return np.where(is_case, rank - highest_control[group], lowest_case[group] - rank) <= MARGIN_TOLERANCE


def _pairs(sets: Sets) -> Iterator[Block]:
    """Each case minus each control of its set."""
    controls = sets.x[:, None, sets.cases :]
    step = max(_CELLS_AT_ONCE // controls.size, 1)
    for first in range(0, sets.cases, step):
        cases = sets.x[:, first : min(first + step, sets.cases), None]
        yield _as_block((cases - controls).reshape(len(sets.x), -1))


def _as_block(x: Array) -> Block:
    rows = Rows({}, np.arange(x.shape[1]), np.ones(x.shape[1], np.int8))
    return Block(rows, Matrix.of_dense(x), {})


def _set_sums(beta: Array, curvature: bool, sets: Sets) -> tuple[float, Array, Array | None]:
    """The log-likelihood, the score and, if asked for, the information."""
    return (_one_case if sets.cases == 1 else _several_cases)(sets, sets.eta(beta), curvature)


def _one_case(sets: Sets, eta: Array, curvature: bool) -> tuple[float, Array, Array | None]:
    """With one case, the likelihood is a softmax over the members. The case comes first, so its eta is 0."""
    top = eta.max(axis=0)
    chance = np.exp(eta - top)
    # Summing the controls apart keeps the digits of a case that is nearly certain.
    controls = chance[1:].sum(axis=0)
    loglik = -float(np.sum(top + np.log1p(controls + np.expm1(-top))))
    chance /= controls + chance[0]
    if not curvature:
        return loglik, -sets.flat @ chance.ravel(), None
    means = np.einsum("jns,ns->js", sets.x, chance)
    spread = ((sets.x - means[:, None]) * np.sqrt(chance)).reshape(len(means), -1)
    return loglik, -means.sum(axis=1), spread @ spread.T


def _several_cases(sets: Sets, eta: Array, curvature: bool) -> tuple[float, Array, Array | None]:
    """The chance of this very number of cases comes from inverting the count's characteristic function.

    That is a short sum over nodes on the unit circle. At each node the members act as independent
    Bernoulli trials with complex probabilities, so the score and the information are mixtures of theirs.
    """
    size, cases = len(eta), sets.cases
    eta = eta + _centring_intercept(eta, cases)
    sign = np.where(np.arange(size) < cases, 1.0, -1.0)[:, None]
    count = _nodes(size)
    angles = 2 * np.pi * np.arange(count // 2 + 1) / count  # The other half are their conjugates.
    turned = np.exp(1j * angles)[:, None, None] * sigmoid(eta)
    factors = sigmoid(-eta) + turned
    shares = factors.prod(axis=1) * (np.exp(-1j * cases * angles) * np.where(angles, 2, 1) / count)[:, None]
    chance = shares.real.sum(axis=0)
    shares /= chance
    trials = turned / factors
    expected = np.einsum("ks,kns->ns", shares, trials).real
    loglik = -float(loss_and_residual(-sign * eta)[0].sum() + np.log(chance).sum())
    score = sets.flat @ ((sign > 0) - expected).ravel()
    if not curvature:
        return loglik, score, None
    within = np.einsum("ks,kns->ns", shares, trials * (1 - trials)).real
    between = (sets.x.transpose(2, 0, 1) @ (trials - expected).transpose(2, 1, 0)).transpose(1, 0, 2)
    between = between.reshape(len(sets.x), -1)
    information = sets.flat * within.ravel() @ sets.flat.T + (between * shares.T.ravel() @ between.T).real
    return loglik, score, (information + information.T) / 2


def _nodes(size: int) -> int:
    """The number of nodes for sets of this size.

    More nodes than members are exact, and by Hoeffding's bound √(22 · size) nodes err by less than 1e-18. An
    odd number avoids the node at −1, where a factor can be zero.
    """
    return min(size + 1, math.ceil(math.sqrt(22 * size)) + 2) | 1


def _centring_intercept(eta: Array, cases: int) -> Array:
    """For each set, an intercept under which the observed number of cases is likely, found by bisection.

    Any intercept gives the same conditional likelihood, but another could make this probability underflow.
    """
    even = math.log(cases / (len(eta) - cases))
    low, high = even - eta.max(axis=0), even - eta.min(axis=0)
    for _ in range(200):
        middle = (low + high) / 2
        excess = sigmoid(eta + middle).sum(axis=0) - cases
        if not np.abs(excess).max() > 0.25:
            break
        low, high = np.where(excess < 0, middle, low), np.where(excess < 0, high, middle)
    return np.asarray(middle)
