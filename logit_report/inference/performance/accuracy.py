"""Observed against predicted outcomes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import Equations
from logit_report.support.linalg import Array

# Probabilities and thresholds are rounded alike, so that floating-point error cannot part two that are equal.
DECIMALS = 9


@dataclass(frozen=True)
class Accuracy:
    """`confusion` counts observed × predicted outcomes. `squared_errors` has each outcome's Brier score."""

    confusion: Array
    squared_errors: Array

    @classmethod
    def of(cls, equations: Equations, blocks: Source[Block], threshold: float) -> Accuracy:
        confusion, squared_errors = blocks.sum(partial(_errors, equations, threshold))
        return cls(confusion, squared_errors / confusion.sum())

    @property
    def share_correct(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    def against_rest(self, outcome: int) -> Array:
        """Collapse the counts to a two-by-two table, with the other outcomes first and this one second."""
        sides = np.eye(2)[(np.arange(len(self.confusion)) == outcome).astype(int)]
        return np.asarray(sides.T @ self.confusion @ sides)


def predicted_outcomes(probabilities: Array, threshold: float) -> Array:
    """Two outcomes are told apart at the threshold. With more, the likeliest is predicted."""
    rounded = probabilities.round(DECIMALS)
    if len(rounded) > 2:
        return np.asarray(rounded.argmax(axis=0))
    return np.asarray(rounded[1] >= np.round(threshold, DECIMALS))


def _errors(equations: Equations, threshold: float, block: Block) -> tuple[Array, Array]:
    rows, probabilities, count = block.rows, equations.probabilities(block), equations.family.outcomes
    cells = rows.y.astype(int) * count + predicted_outcomes(probabilities, threshold)
    confusion = np.bincount(cells, rows.weights, count**2).reshape(count, count)
    return confusion, (probabilities - (rows.y == np.arange(count)[:, None])) ** 2 @ rows.weights
