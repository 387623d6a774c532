"""Builds the likelihoods that statsmodels lacks from the log-likelihoods and scores of its own models.

Nothing here uses the package's families or its solver, so a fault in those cannot repeat itself.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special
from statsmodels.base.model import LikelihoodModel
from statsmodels.discrete.discrete_model import Logit, MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from logit_report.support.linalg import Array

_STEP = 5e-5  # The columns are standardised, so one size of difference suits every parameter.


def derivative(function: Callable[[Array], Any], parameters: Array) -> Array:
    """Differentiate by central differences. The last axis of the result runs over the parameters."""
    steps = _STEP * np.eye(len(parameters))
    rises = [function(parameters + step) - function(parameters - step) for step in steps]
    return np.asarray(np.stack(rises, axis=-1) / (2 * _STEP))


def row_model(name: str, y: Array, design: Array, offset: Array | None, outcomes: int) -> Any:
    """Make the model of independent rows that has this name in statsmodels."""
    if name == "OrderedModel":  # Its cut points take the place of the intercept.
        return _Ordered(y.astype(int), design[:, 1:], offset=offset, distr="logit", hasconst=False)
    if name == "Logit":
        return Logit(y, design, offset=offset, check_rank=False, hasconst=False)
    model = _Multinomial(np.eye(outcomes)[y], design, check_rank=False, hasconst=False)
    model.shift = 0.0 if offset is None else offset[:, None]
    return model


class _Multinomial(MNLogit):  # type: ignore[misc]
    """MNLogit ignores an offset, so it is added to the linear predictors here."""

    shift: Array | float

    def cdf(self, predictors: Array) -> Any:
        return super().cdf(predictors + self.shift)

    def loglikeobs(self, parameters: Array) -> Any:
        return super().loglikeobs(parameters).sum(axis=1)


class _Ordered(OrderedModel):  # type: ignore[misc]
    """The parameters here are the cut points themselves, and not the logarithms of their gaps.

    A jackknife's step depends on the parametrisation, and ours is taken in the cut points.
    """

    def transform_threshold_params(self, parameters: Array) -> Array:
        return np.concatenate([[-np.inf], parameters[1 - self.k_levels :], [np.inf]])

    def transform_reverse_threshold_params(self, cuts: Array) -> Array:
        return cuts[:-1]

    def cdf(self, predictors: Array) -> Any:
        return special.expit(predictors)  # This equals SciPy's logistic.cdf, and is five times as fast.

    def score_obs(self, parameters: Array) -> Array:
        return derivative(self.loglikeobs, parameters)


class _Assembled(LikelihoodModel):  # type: ignore[misc]
    """This is made from a model of independent rows, and statsmodels' optimisers can maximise it."""

    def __init__(self, rows: Any) -> None:
        self.rows, self.endog = rows, rows.endog

    def hessian(self, parameters: Array) -> Array:
        hessian = derivative(self.score, parameters)
        return np.asarray((hessian + hessian.T) / 2)


class Weighted(_Assembled):
    """In the pseudo-likelihood, each row counts by its sampling weight."""

    def __init__(self, rows: Any, weights: Array) -> None:
        super().__init__(rows)
        self.weights = weights

    def loglike(self, parameters: Array) -> float:
        return float(self.weights @ self.rows.loglikeobs(parameters))

    def score(self, parameters: Array) -> Array:
        return np.asarray(self.weights @ self.rows.score_obs(parameters))

    def score_obs(self, parameters: Array) -> Array:
        return np.asarray(self.weights[:, None] * self.rows.score_obs(parameters))


class Penalised(_Assembled):
    """The score is Firth's. The log-likelihood and the Hessian are the plain ones, as the fit reports them.

    `supposed` holds the same rows once for each outcome, as if every row had that outcome.
    """

    def __init__(self, rows: Any, supposed: Sequence[Any]) -> None:
        super().__init__(rows)
        self._supposed = supposed

    def loglike(self, parameters: Array) -> float:
        return float(self.rows.loglike(parameters))

    def score(self, parameters: Array) -> Array:
        """The derivative of the information is the third moment of a row's score over its outcomes."""
        total, inverse = self.rows.score(parameters), np.linalg.inv(-self.hessian(parameters))
        for rows in self._supposed:
            chances, scores = np.exp(rows.loglikeobs(parameters)), rows.score_obs(parameters)
            total = total + chances * np.sum(scores @ inverse * scores, axis=1) @ scores / 2
        return np.asarray(total)

    def hessian(self, parameters: Array) -> Array:
        return np.asarray(self.rows.hessian(parameters))


class Integrated(_Assembled):
    """A random intercept's marginal likelihood is summed over a fixed grid of standard normal values.

    `rows` holds the data once for each value of the grid, with that value as a further predictor. The
    coefficient of that predictor is the standard deviation of the intercepts.
    """

    def __init__(self, rows: Any, groups: Array, grid: Array) -> None:
        super().__init__(rows)
        self._log_prior = special.log_softmax(-(grid**2) / 2)[:, None]
        self._cells = np.add.outer(np.arange(len(grid)) * (groups.max() + 1), groups).ravel()

    def loglike(self, parameters: Array) -> float:
        return float(np.sum(special.logsumexp(self._log_joint(parameters), axis=0)))

    def score(self, parameters: Array) -> Array:
        """By Fisher's identity, this is the posterior mean of the rows' scores."""
        posterior = special.softmax(self._log_joint(parameters), axis=0)
        return np.asarray(posterior.ravel()[self._cells] @ self.rows.score_obs(parameters))

    def _log_joint(self, parameters: Array) -> Array:
        """Return the log-probability of each value of the grid together with each group's outcomes."""
        totals = np.bincount(self._cells, self.rows.loglikeobs(parameters))
        return np.asarray(totals.reshape(len(self._log_prior), -1) + self._log_prior)
