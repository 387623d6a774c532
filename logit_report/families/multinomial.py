"""Unordered outcomes: eta[k − 1] is the log-odds of outcome k against outcome 0."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from logit_report.families.base import CERTAIN, MARGIN_TOLERANCE, BaselineLogit, Curvature, own_places
from logit_report.support.linalg import Array

_MODERATE = 15.0  # Log-odds up to this size need no shift against overflow.


@dataclass(frozen=True)
class Multinomial(BaselineLogit):
    name: ClassVar[str] = "multinomial"

    def compared_outcomes(self, labels: Sequence[Any]) -> Sequence[Any]:
        return labels[1:]

    def probabilities(self, eta: Array) -> Array:
        weights: Array = np.exp(_at_most(eta, _MODERATE))
        weights /= weights.sum(axis=0)
        return weights

    def jacobian(self, eta: Array) -> Array:
        p = self.probabilities(eta)
        return np.asarray(p[:, None] * (np.eye(self.outcomes)[:, 1:, None] - p[1:]))

    def _parts(self, eta: Array, y: Array) -> tuple[Array, Array, Array]:
        observed = own_places(y)
        if eta.min(initial=0) > -_MODERATE and eta.max(initial=0) < _MODERATE:  # No row needs a shift.
            linear, odds = np.zeros(len(y)), np.empty((self.outcomes, len(y)))
            odds[0] = 1
            np.exp(eta, out=odds[1:])
        else:
            shifted = _at_most(eta, _MODERATE)
            linear, odds = np.minimum(shifted.take(observed) + _MODERATE, 0), np.exp(shifted, out=shifted)
        # Summing the other outcomes apart keeps the digits of a probability near 1.
        own = odds.take(observed)
        odds.ravel()[observed] = 0
        others = odds.sum(axis=0)
        odds.ravel()[observed] = -others
        odds[1:] *= -1 / (own + others)
        # A very unlikely outcome is raised to a floor, and the linear part makes up for that.
        raised = np.maximum(own, np.exp(-_MODERATE))
        return linear, (others + (own - raised)) / raised, odds[1:]

    def curvature(self, eta: Array, y: Array) -> Curvature:
        p, curvature = self.probabilities(eta), {}
        complements = (1 - np.eye(self.outcomes)[1:]) @ p  # 1 − p, without cancellation
        for a, own in enumerate(p[1:]):
            curvature[a, a] = own * complements[a]
            curvature |= {(a, b): weights for b, weights in enumerate(-own * p[a + 2 :], a + 1)}
        return curvature

    def penalty_score(self, eta: Array, spread: Array) -> Array:
        p = self.probabilities(eta)[1:]
        term = np.einsum("aan->an", spread) - 2 * np.einsum("abn,bn->an", spread, p)
        return np.asarray(p * (term - (p * term).sum(axis=0)) / 2)

    def limit(self, eta: Array, drift: Array) -> Array:
        possible = _at_most(drift, 0.0) >= -MARGIN_TOLERANCE
        full = _at_most(eta, 0.0)
        floor = np.where(possible, full.real, -np.inf).max(axis=0) - CERTAIN
        full = np.where(possible, full, floor)
        return np.asarray(full[1:] - full[0])


def _at_most(eta: Array, ceiling: float) -> Array:
    """The linear predictors of all outcomes, the baseline's included, lowered together to the ceiling."""
    shifted = np.empty((len(eta) + 1, eta.shape[1]), eta.dtype)
    shifted[0] = ceiling - eta.real.max(axis=0, initial=ceiling)
    np.add(eta, shifted[0], out=shifted[1:])
    return shifted
