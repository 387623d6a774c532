"""Ordered outcomes: eta[j] is the log-odds of an outcome above j.

Each equation has its own coefficients here. Proportional odds is the restriction that they share their
slopes, and lifting it gives the test of that assumption.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from logit_report.families.base import (
    Curvature,
    Family,
    Parameter,
    density,
    loss_and_residual,
    own_places,
    sigmoid,
)
from logit_report.options import Options
from logit_report.support.linalg import Array, complement


@dataclass(frozen=True)
class Ordinal(Family):
    name: ClassVar[str] = "ordinal"
    has_penalty: ClassVar[bool] = False
    has_cut_points: ClassVar[bool] = True

    @staticmethod
    def applies(outcomes: int, options: Options) -> bool:
        return bool(options.ordinal)

    @property
    def slope_sets(self) -> Array:
        return np.ones((self.equations, 1))

    def parameters(self, columns: Sequence[str], labels: Sequence[Any]) -> list[Parameter]:
        """The slopes, then the cut points, which are minus the intercepts."""
        cuts = [Parameter(f"{labels[j]}|{labels[j + 1]}", None, j, 0, True) for j in range(self.equations)]
        return super().parameters(columns, labels)[1:] + cuts

    def free_directions(self, width: int, estimable: Sequence[int]) -> Array:
        """Proportional odds: an intercept for each equation, and slopes that all share."""
        columns = np.eye(width)[:, estimable]
        shared = np.kron(self.slope_sets / np.sqrt(self.equations), columns[:, 1:])
        return np.hstack([np.kron(np.eye(self.equations), columns[:, :1]), shared])

    def unequal_slopes(self, width: int, estimable: Sequence[int]) -> Array:
        """The directions that proportional odds rules out."""
        return np.kron(complement(self.slope_sets.T), np.eye(width)[:, estimable[1:]])

    def limiting_events(self, frequency: Array) -> float:
        """The number of observations on the smaller side of the most even cut."""
        below = np.cumsum(frequency)[:-1]
        return float(np.minimum(below, frequency.sum() - below).max())

    def probabilities(self, eta: Array) -> Array:
        gaps = np.ones((self.outcomes, eta.shape[1]), eta.dtype)
        gaps[1:-1] = -np.expm1(eta[1:] - eta[:-1])
        gaps[1:] *= sigmoid(eta)
        gaps[:-1] *= sigmoid(-eta)
        return gaps

    def jacobian(self, eta: Array) -> Array:
        signs = np.eye(self.outcomes, self.equations, -1) - np.eye(self.outcomes, self.equations)
        return np.asarray(signs[:, :, None] * density(eta))

    def loglik_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        # P(y) = σ(at_least) · σ(−above) · (1 − exp(above − at_least)), which never cancels.
        at_least, above = _neighbours(eta, y)
        (too_low, upward), (too_high, downward) = loss_and_residual(-at_least), loss_and_residual(above)
        loglik = np.log(-np.expm1(above - at_least)) - too_low - too_high
        squeeze = 1 / np.expm1(at_least - above)
        return loglik, self._scatter(upward + squeeze, -downward - squeeze, y)

    def curvature(self, eta: Array, y: Array) -> Curvature:
        at_least, above = _neighbours(eta, y)
        squeeze = 1 / np.expm1(at_least - above)
        coupling = squeeze * (1 + squeeze)
        diagonal = self._scatter(density(at_least) + coupling, density(above) + coupling, y)
        within = {(j, j): diagonal[j] for j in range(self.equations)}
        return within | {(j - 1, j): -coupling * (y == j) for j in range(1, self.equations)}

    def with_expected_information(self) -> Family:
        return _ExpectedOrdinal(self.outcomes)

    def null_predictors(self, totals: Array) -> Array:
        below = np.cumsum(totals)[:-1]
        return np.asarray(np.log((totals.sum() - below) / below))

    def contrasts(self) -> Array:
        shape = self.outcomes, self.equations
        return np.stack([np.eye(*shape, -1), -np.eye(*shape)], axis=1)

    def _scatter(self, for_at_least: Array, for_above: Array, y: Array) -> Array:
        padded = np.zeros((self.outcomes + 1, len(y)))
        places = own_places(y)
        padded.ravel()[places], padded[1:].ravel()[places] = for_at_least, for_above
        return padded[1:-1]


@dataclass(frozen=True)
class _ExpectedOrdinal(Ordinal):
    """The ordinal family with its expected information, which stays steady when an outcome is rare."""

    def curvature(self, eta: Array, y: Array) -> Curvature:
        slope, p = density(eta), np.maximum(self.probabilities(eta), 1e-300)
        below, above = slope / p[:-1], slope / p[1:]
        within = {(j, j): slope[j] * (below[j] + above[j]) for j in range(self.equations)}
        return within | {(j - 1, j): -slope[j - 1] * below[j] for j in range(1, self.equations)}


def _neighbours(eta: Array, y: Array) -> tuple[Array, Array]:
    """The log-odds of at least y, and of more than y."""
    edge = np.full((1, len(y)), np.inf)
    padded = np.concatenate([edge, eta, -edge])
    places = own_places(y)
    return padded.take(places), padded[1:].take(places)
