"""What every family offers. A family is the distribution of one outcome, given its linear predictors.

Arrays hold one column per row of data. With K outcomes, the linear predictors `eta` have K − 1 rows, one per
equation, and `y` holds the codes 0 … K − 1.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special

from logit_report.options import Options
from logit_report.support.linalg import Array

Curvature = dict[tuple[int, int], Array]
"""Minus the log-likelihood's second derivative by equations a ≤ b. It is ≥ 0 if a = b, and otherwise ≤ 0."""

CERTAIN = 800.0  # exp(−800) is exactly zero in floating point
MARGIN_TOLERANCE = 1e-9
_LINEAR_FROM = 40.0  # Beyond this, log(1 + exp(x)) equals x in floating point.
_LOWEST = -700.0  # Further down, exp underflows, which makes it much slower.
_ROWS_PER_PRODUCT = 16  # A product of so many factors of exp(40) does not overflow.
_LEAST_MEAN_LOG = 1e-3  # Below this, the rounding of factors near 1 would show in their product's logarithm.


@dataclass(frozen=True)
class Parameter:
    """A coefficient as users see it, from one column and equation. A cut point is minus an intercept."""

    term: str
    outcome: Any  # None unless each outcome has slopes of its own
    equation: int
    column: int
    is_cut: bool = False


@dataclass(frozen=True)
class Family(ABC):
    outcomes: int
    name: ClassVar[str]
    curvature_bound: ClassVar[float] = 0.5
    has_penalty: ClassVar[bool] = True  # whether Firth's penalty is offered
    has_cut_points: ClassVar[bool] = False  # whether the intercepts must stay in order

    @staticmethod
    def applies(outcomes: int, options: Options) -> bool:
        return True

    @property
    def equations(self) -> int:
        return self.outcomes - 1

    @abstractmethod
    def probabilities(self, eta: Array) -> Array:
        """The probability of each outcome: outcomes × rows."""

    @abstractmethod
    def jacobian(self, eta: Array) -> Array:
        """Derivatives of the probabilities by eta: outcomes × equations × rows."""

    @abstractmethod
    def loglik_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        """Each row's log-likelihood, and its derivatives by eta."""

    def score(self, eta: Array, y: Array) -> Array:
        return self.loglik_and_score(eta, y)[1]

    def total_loglik_and_score(self, eta: Array, y: Array, weights: Array | None) -> tuple[float, Array]:
        """The weighted log-likelihood of all these rows together, and each row's unweighted score."""
        loglik, score = self.loglik_and_score(eta, y)
        return _total(loglik, weights), score

    @abstractmethod
    def curvature(self, eta: Array, y: Array) -> Curvature: ...

    def log_odds(self, eta: Array, outcome: int) -> Array:
        """The log-odds of one outcome against all the others."""
        probabilities = self.probabilities(eta)
        return np.asarray(
            np.log(probabilities[outcome] / np.delete(probabilities, outcome, axis=0).sum(axis=0))
        )

    @property
    def nuisance(self) -> tuple[float, ...]:
        """Parameters besides the coefficients, on which the probabilities depend."""
        return ()

    def with_nuisance(self, values: Sequence[float]) -> Family:
        return self

    @property
    def figures(self) -> dict[str, float]:
        """What the nuisance parameters add to a fit's statistics."""
        return {}

    def with_expected_information(self) -> Family:
        """The same family, with a curvature that is averaged over the outcomes."""
        return self

    def nuisance_jacobian(self, eta: Array) -> Array:
        """Derivatives of the probabilities by the nuisance parameters, laid out like `jacobian`."""
        return np.zeros((self.outcomes, 0, eta.shape[1]))

    @property
    def slope_sets(self) -> Array:
        """Equations × sets of slopes, with 1 where an equation uses a set."""
        return np.eye(self.equations)

    def compared_outcomes(self, labels: Sequence[Any]) -> Sequence[Any]:
        """The outcome that each set of slopes belongs to; None for a set that serves them all."""
        return [None]

    def parameters(self, columns: Sequence[str], labels: Sequence[Any]) -> list[Parameter]:
        return [
            Parameter(name, outcome, equation, column)
            for equation, outcome in enumerate(self.compared_outcomes(labels))
            for column, name in enumerate(columns)
        ]

    def free_directions(self, width: int, estimable: Sequence[int]) -> Array | None:
        """Orthonormal columns that span the coefficients which the model allows; None if it allows all."""
        if len(estimable) == width:
            return None
        return np.kron(np.eye(self.equations), np.eye(width)[:, estimable])

    def limiting_events(self, frequency: Array) -> float:
        """The number of observations that limits how many slopes can be estimated."""
        return float(frequency.min())

    def penalty_score(self, eta: Array, spread: Array) -> Array:
        """Derivative by eta of trace(spread · curvature) / 2: each row's share in Firth's score."""
        raise NotImplementedError

    def null_predictors(self, totals: Array) -> Array:
        """The eta that reproduces the outcomes' shares."""
        return np.asarray(np.log(totals[1:] / totals[0]))

    def contrasts(self) -> Array:
        """For each outcome, the combinations of eta whose growth makes it more likely.

        The shape is outcomes × combinations × equations. A direction separates the data if it lowers
        no row's combinations and raises some.
        """
        own = np.eye(self.outcomes)[:, 1:]
        return np.array([own[k] - np.delete(own, k, axis=0) for k in range(self.outcomes)])

    def margins(self, eta: Array, y: Array) -> Array:
        """Each row's margins, which are the values of its outcome's `contrasts`: combinations × rows."""
        margins = np.empty((self.contrasts().shape[1], len(y)))
        for outcome, contrasts in enumerate(self.contrasts()):
            margins[:, y == outcome] = contrasts @ eta[:, y == outcome]
        return margins

    def limit(self, eta: Array, drift: Array) -> Array:
        """Predictors that act like eta + t · drift as t grows without bound."""
        return np.where(np.abs(drift) > MARGIN_TOLERANCE, np.sign(drift) * CERTAIN, eta)


class BaselineLogit(Family):
    """A family whose eta are log-odds against outcome 0. A row's log-likelihood is linear − log(1 + odds)."""

    @abstractmethod
    def _parts(self, eta: Array, y: Array) -> tuple[Array, Array, Array]:
        """Each row's linear part, its odds, which are at most exp(40), and its score."""

    def loglik_and_score(self, eta: Array, y: Array) -> tuple[Array, Array]:
        linear, odds, score = self._parts(eta, y)
        return linear - special.log1p(odds), score

    def score(self, eta: Array, y: Array) -> Array:
        return self._parts(eta, y)[2]

    def total_loglik_and_score(self, eta: Array, y: Array, weights: Array | None) -> tuple[float, Array]:
        linear, odds, score = self._parts(eta, y)
        factors = 1 + odds
        if weights is None:  # Logarithms are slow, and one serves for the product of many rows.
            factors = np.multiply.reduceat(factors, np.arange(0, len(y), _ROWS_PER_PRODUCT))
        logs = _total(np.log(factors), weights)
        if logs < _LEAST_MEAN_LOG * (len(y) if weights is None else weights.sum()):
            logs = _total(special.log1p(odds), weights)
        return _total(linear, weights) - logs, score


def _total(values: Array, weights: Array | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def own_places(y: Array) -> Array:
    """Where each row's own outcome stands in a flattened array of outcomes × rows."""
    return y.astype(np.intp) * len(y) + np.arange(len(y))


def sigmoid(eta: Array) -> Array:
    """The logistic function, accurate in both tails. It takes the complex steps of marginal effects."""
    negative = eta.real < 0
    small = np.exp(_below_zero(eta))
    return np.asarray((small * negative + ~negative) / (1 + small))  # `np.where` would be slower


def logistic_parts(against: Array) -> tuple[Array, Array, Array]:
    """For an event with these log-odds against it: `linear`, `odds` and 1 − p, accurate in both tails.

    The event's log-probability is linear − log(1 + odds).
    """
    # This runs in every pass, so it works in place and avoids the slow `np.where` and `np.logaddexp`.
    odds, linear = against.clip(_LOWEST, _LINEAR_FROM), np.maximum(against, _LINEAR_FROM)
    np.exp(odds, out=odds)
    odds -= np.exp(_LOWEST)  # A certain event's odds are exactly zero.
    residual = 1 + odds
    return np.subtract(_LINEAR_FROM, linear, out=linear), odds, np.divide(odds, residual, out=residual)


def loss_and_residual(against: Array) -> tuple[Array, Array]:
    """−log p and 1 − p of an event with these log-odds against it."""
    linear, odds, residual = logistic_parts(against)
    return special.log1p(odds) - linear, residual


def density(eta: Array) -> Array:
    """The sigmoid's derivative."""
    small = np.exp(_below_zero(eta))
    return np.asarray(small / (1 + small) ** 2)


def _below_zero(eta: Array) -> Array:
    """−|eta|, in a form that keeps the imaginary part of a complex step."""
    return np.asarray(np.where(eta.real < 0, eta, -eta) if np.iscomplexobj(eta) else -np.abs(eta))
