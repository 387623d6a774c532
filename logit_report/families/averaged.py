"""A family's probabilities, averaged over a normal random intercept."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from logit_report.families.base import Curvature, Family
from logit_report.support.linalg import Array

_CELLS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Averaged(Family):
    """A family for predictions only. Rows of one group are dependent, so a single row has no likelihood."""

    within: Family  # the family, given the intercept
    sd: float
    name: ClassVar[str] = "averaged"

    def probabilities(self, eta: Array) -> Array:
        return self._mean(self.within.probabilities, eta, self.grid[1])

    def jacobian(self, eta: Array) -> Array:
        return self._mean(self.within.jacobian, eta, self.grid[1])

    def nuisance_jacobian(self, eta: Array) -> Array:
        z, weights = self.grid
        return np.asarray(self._mean(self.within.jacobian, eta, z * weights).sum(axis=1, keepdims=True))

    @property
    def nuisance(self) -> tuple[float, ...]:
        return (self.sd,)

    def with_nuisance(self, values: Sequence[float]) -> Family:
        return replace(self, sd=float(values[0]))

    @property
    def figures(self) -> dict[str, float]:
        return spread_figures(self.sd)

    def contrasts(self) -> Array:
        return self.within.contrasts()

    def null_predictors(self, totals: Array) -> Array:
        return self.within.null_predictors(totals)

    def loglik_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def curvature(self, eta: Array, y: Array) -> Curvature:
        raise NotImplementedError

    @cached_property
    def grid(self) -> tuple[Array, Array]:
        """An even grid of standard normal values, with weights. It averages a sigmoid to ten digits."""
        step = 0.8 / max(self.sd, 1)
        z = step * np.arange(-math.ceil(7 / step), math.ceil(7 / step) + 1)
        return z, special.softmax(-(z**2) / 2)

    def _mean(self, function: Callable[[Array], Array], eta: Array, weights: Array) -> Array:
        """The weighted sum of a function over the grid. Few rows take many of its values in one call."""
        count, total = max(_CELLS_AT_ONCE // max(eta.size, 1), 1), np.zeros(())
        for first in range(0, len(weights), count):
            z = self.grid[0][first : first + count]
            values = function((eta[:, None] + self.sd * z[:, None]).reshape(len(eta), -1))
            by_value = values.reshape(*values.shape[:-1], len(z), eta.shape[1])
            total = total + np.einsum("k,...kn->...n", weights[first : first + count], by_value)
        return total


def spread_figures(sd: float) -> dict[str, float]:
    """The groups' spread, in the three ways that papers give it."""
    return {
        "group_sd": sd,
        "icc": 1 - math.pi**2 / (3 * sd**2 + math.pi**2),
        "median_odds_ratio": float(np.exp(math.sqrt(2) * sd * special.ndtri(0.75))),
    }
