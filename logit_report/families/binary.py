"""Two outcomes: eta is the log-odds of outcome 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from logit_report.families.base import BaselineLogit, Curvature, density, logistic_parts, sigmoid
from logit_report.options import Options
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Binary(BaselineLogit):
    outcomes: int = 2
    name: ClassVar[str] = "binary"
    curvature_bound: ClassVar[float] = 0.25

    @staticmethod
    def applies(outcomes: int, options: Options) -> bool:
        return outcomes == 2

    def probabilities(self, eta: Array) -> Array:
        return np.concatenate([sigmoid(-eta), sigmoid(eta)])

    def log_odds(self, eta: Array, outcome: int) -> Array:
        return np.asarray(eta[0] if outcome else -eta[0])

    def jacobian(self, eta: Array) -> Array:
        slope = density(eta)
        return np.array([-slope, slope])

    def _parts(self, eta: Array, y: Array) -> tuple[Array, Array, Array]:
        sign = (2 * y - 1).astype(float)
        against = sign * eta[0]
        linear, odds, residual = logistic_parts(np.negative(against, out=against))
        residual *= sign
        return linear, odds, residual[None]

    def curvature(self, eta: Array, y: Array) -> Curvature:
        return {(0, 0): density(eta[0])}

    def penalty_score(self, eta: Array, spread: Array) -> Array:
        small = np.exp(-np.abs(eta))
        skew = np.copysign(1 - small, -eta) / (1 + small)  # This is 1 − 2p, without the slow tanh.
        return np.asarray(spread[0] * small / (1 + small) ** 2 * skew / 2)
