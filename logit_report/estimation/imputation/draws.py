"""Draws one variable's missing values, given the predictors of its imputation model.

`x` has one standardised column per row of the array, the first of them ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory
from logit_report.estimation.likelihood import Ridge
from logit_report.estimation.solver.descent import Preconditioned, descend
from logit_report.families import Binary, Multinomial
from logit_report.support.linalg import Array, invert

RIDGE = 1e-3  # This keeps a model solvable whose standardised columns repeat each other.
_DONORS = 5
_FEWEST_WITH_OUTCOME = 25  # With fewer donors of the same outcome, those of other outcomes serve too.
_HEAP = 0.05  # A value is heaped if a larger share of the rows has it.
_PULL = 1 / 2.5**2  # A normal prior on each coefficient keeps it finite under separation.


def standardised(x: Array, weights: Array | None = None) -> Array:
    centred = x - np.average(x, 1, weights)[:, None]
    return np.asarray(centred / np.maximum(np.sqrt(np.average(centred**2, 1, weights)), 1e-100)[:, None])


@dataclass
class MeanMatching:
    """Predictive mean matching: a gap takes the value of a row whose prediction is among the nearest."""

    values: Array
    known: Array
    gaps: Array
    outcome: Array

    def draw(self, x: Array, random: np.random.Generator) -> Array:
        # A resample carries the uncertainty of both the regression and the donors.
        resample = random.choice(self.known, len(self.known))
        times = np.bincount(resample)
        used = np.flatnonzero(times)
        roots, weighted = np.sqrt(times[used]), x.take(used, axis=1)
        weighted *= roots
        target = roots * (self.values[used] - self.values[used[0]])
        predicted = invert(np.dot(weighted, weighted.T) + RIDGE * np.eye(len(x))) @ (weighted @ target) @ x
        donors = np.empty(len(self.gaps), int)
        for outcome in np.unique(self.outcome[self.gaps]):
            # Donors with the same outcome keep any curve between this variable and the outcome.
            alike = resample[self.outcome[resample] == outcome]
            pool = alike if len(alike) >= _FEWEST_WITH_OUTCOME else resample
            own = self.outcome[self.gaps] == outcome
            donors[own] = pool[_donors(predicted[pool], predicted[self.gaps[own]], random)]
        return self._moved(self.values[donors], predicted[self.gaps] - predicted[donors])

    def _moved(self, given: Array, distances: Array) -> Array:
        """Move each donor's value by the distance between the predictions, to the nearest observed value.

        In a tail the nearest donors lie mostly towards the middle, and would pull the values in with each
        sweep. A value that many rows share, such as a dose of zero, is a kind of its own and stays.
        """
        seen, midpoints, heaps = self._distribution
        return np.where(np.isin(given, heaps), given, seen[np.searchsorted(midpoints, given + distances)])

    @cached_property
    def _distribution(self) -> tuple[Array, Array, Array]:
        """The observed values, the points halfway between them, and those values that are heaped."""
        seen, counts = np.unique(self.values[self.known], return_counts=True)
        return seen, seen[1:] / 2 + seen[:-1] / 2, seen[counts > max(len(self.known) * _HEAP, 2)]


def _donors(offered: Array, wanted: Array, random: np.random.Generator) -> Array:
    """Choose for each wanted prediction one of the nearest that are offered, and give its place."""
    order, asked = np.argsort(offered), np.argsort(wanted)  # Sorted searches are several times as fast.
    ranked, wanted, width = offered[order], wanted[asked], min(2 * _DONORS, len(offered))
    first = np.clip(np.searchsorted(ranked, wanted) - _DONORS, 0, len(ranked) - width)
    # The nearest form a run. It slides up for as long as the donor gained is nearer than the one lost.
    count, steps = min(_DONORS, width), np.arange(width - min(_DONORS, width))[:, None]
    first += np.sum(ranked[first + steps + count] - wanted < wanted - ranked[first + steps], axis=0)
    chosen = ranked[first + random.integers(count, size=len(wanted))]
    # Where predictions tie, as they do when all predictors are categories, any of the tied rows may give.
    ties = np.searchsorted(ranked, chosen), np.searchsorted(ranked, chosen, "right")
    donors = np.empty(len(wanted), int)
    donors[asked] = order[random.integers(*ties)]
    return donors


class Logistic:
    """Draws a category from a logistic model, whose coefficients it draws from their posterior.

    If `allowed` is given, it has a line for each value from 0 up, which marks the gaps that may take it.
    """

    def __init__(self, values: Array, known: Array, gaps: Array, allowed: Array | None) -> None:
        self._keys, codes = np.unique(values[known], return_inverse=True)
        self._allowed = True if allowed is None else allowed[self._keys]
        self._rows, self._gaps = Rows({}, known, codes), gaps
        self._family = Binary() if len(self._keys) == 2 else Multinomial(len(self._keys))
        self._last: tuple[Array, Array | None] | None = None  # Each sweep starts from the last one's fit.
        self._sweeps = 0

    def draw(self, x: Array, random: np.random.Generator) -> Array:
        family, width = self._family, len(x)
        if len(self._keys) == 1:
            return np.repeat(self._keys, len(self._gaps))
        anchor = np.zeros((family.equations, width))
        anchor[:, 0] = family.null_predictors(np.bincount(self._rows.y))
        block = Block(self._rows, Matrix.of_dense(x.take(self._rows.position, axis=1)), {})
        ridge = Ridge(family, Memory([block]), width, hessian_cost=3, anchor=anchor.ravel(), pull=_PULL)
        beta, inverse = self._last or (anchor.ravel(), None)
        rule = Preconditioned(inverse, ridge.hessian_cost, certify=False, tolerance=0.5)
        point = descend(ridge, ridge.at(beta, curvature=inverse is None), rule, 100).point
        self._sweeps += 1
        # Once the random start is forgotten, the curvature hardly changes from sweep to sweep.
        if inverse is None or self._sweeps == 3:
            inverse = ridge.at(point.beta, curvature=True).inverse
        assert inverse is not None
        beta = point.beta - inverse @ point.gradient
        self._last = beta, inverse
        drawn = beta + np.linalg.cholesky(inverse) @ random.standard_normal(len(beta))
        chances = family.probabilities(drawn.reshape(-1, width) @ x[:, self._gaps])
        bounds = np.cumsum(chances * self._allowed, axis=0)
        return np.asarray(self._keys[np.sum(bounds < bounds[-1] * random.random(len(self._gaps)), axis=0)])
