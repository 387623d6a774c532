"""Leverages and leave-one-out scores, for the diagnostics and for HC3."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import Equations, predictor_covariance
from logit_report.support.linalg import Array

_INDISPENSABLE = 1e-10  # A leverage this near 1 means that some coefficient rests on that one observation.


@dataclass(frozen=True)
class Leverage:
    """The figures are for a single observation, also where a row stands for several."""

    value: Array
    score: Array  # This is its score under a fit that leaves it out.
    spread: Array  # This is the covariance of its linear predictors.

    @property
    def shift(self) -> Array:
        """How far its own linear predictors move when it is left out."""
        return np.asarray(np.einsum("abn,bn->an", self.spread, self.score))

    def cooks_distance(self, parameters: int) -> Array:
        return np.asarray((self.score * self.shift).sum(axis=0) / parameters)

    @classmethod
    def of(cls, equations: Equations, bread: Array, block: Block) -> Leverage:
        family, rows, eta = equations.family, block.rows, equations.of(block)
        weight = rows.weights / rows.frequencies
        score = family.score(eta, rows.y) * weight
        spread = predictor_covariance(block.matrix, bread)
        if family.equations == 1:
            value = spread[0, 0] * family.curvature(eta, rows.y)[0, 0] * weight
            return cls(value, score / np.where(1 - value < _INDISPENSABLE, np.nan, 1 - value), spread)
        weights = np.zeros((len(rows), family.equations, family.equations))
        for (a, b), curvature in family.curvature(eta, rows.y).items():
            weights[:, a, b] = weights[:, b, a] = curvature * weight
        hat = weights @ spread.transpose(2, 0, 1)
        rest = np.eye(family.equations) - hat
        value = np.trace(hat, axis1=1, axis2=2)
        heavy = np.flatnonzero(value > 0.5)
        rest[heavy[np.linalg.eigvals(rest[heavy]).real.min(axis=1) < _INDISPENSABLE]] = np.nan
        return cls(value, np.linalg.solve(rest, score.T[..., None])[..., 0].T, spread)
