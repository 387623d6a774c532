"""Writes out each variance estimator and Rubin's rules afresh, from statsmodels' scores and Hessians.

These are the textbook formulas on whole arrays. They share no code with the estimators that they check.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.estimation.model import FittedModel
from logit_report.inference.statsmodels.likelihoods import Weighted, derivative
from logit_report.inference.statsmodels.peers import PeerFit
from logit_report.support.linalg import Array

_MOST_CELLS = 5e7  # The Hessians of all the units of a jackknife may hold so many numbers.
_ZERO = 1e-7  # A smaller eigenvalue is the error of numerical differentiation.
_MOST_STEPS = 60  # A replicate whose refit takes more steps has no maximum nearby.


@dataclass(frozen=True)
class Maximum:
    """This is where statsmodels' fit ended. `rows` has one row for each observation."""

    peer: Any
    rows: Rows
    estimate: Array
    bread: Array  # This is the inverse information.

    @property
    def influence(self) -> Array:
        """Return each observation's first-order share in the estimate's error."""
        return np.asarray(self.peer.score_obs(self.estimate) @ self.bread)

    @property
    def clusters(self) -> Array:
        return np.asarray(pd.factorize(self.rows.roles["cluster"])[0])


Rebuilt = tuple[Array | None, float | None]
"""These are a covariance and its degrees of freedom. Either is None if it cannot be derived here."""


def variance_of(model: FittedModel, maximum: Maximum) -> Rebuilt:
    count = len(maximum.rows)
    match model.variance.kind:
        case "hessian":
            return maximum.bread, math.inf
        case "HC0":
            return _squares(maximum.influence), math.inf
        case "HC1":
            return _squares(maximum.influence) * np.divide(count, count - len(maximum.estimate)), math.inf
        case "HC3":
            return _jackknife(maximum, np.arange(count)), math.inf
        case "CR1":
            totals = _totals(maximum.influence, maximum.clusters)
            return _squares(totals) * len(totals) / (len(totals) - 1), len(totals) - 1
        case "CR3":
            squares, count = _jackknife(maximum, maximum.clusters), maximum.clusters.max() + 1
            return None if squares is None else squares * (count - 1) / count, None
        case "survey":
            return _linearised(model, maximum)
        case "replicates":
            return _replicated(model, maximum)
    return None, None


def pooled(fits: Sequence[PeerFit]) -> PeerFit:
    """Apply Rubin's rules, with Barnard and Rubin's degrees of freedom."""
    copies, estimates = len(fits), np.array([fit.estimates for fit in fits])
    loglik, mean = float(np.mean([fit.loglik for fit in fits])), estimates.mean(axis=0)
    if any(fit.errors is None for fit in fits):
        return PeerFit(loglik, mean, None)
    between = (1 + 1 / copies) * estimates.var(axis=0, ddof=1)
    total = np.mean(np.array([fit.errors for fit in fits]) ** 2, axis=0) + between
    if any(fit.df is None for fit in fits):
        return PeerFit(loglik, mean, np.sqrt(total))
    complete, share = np.array([fit.df for fit in fits]).min(axis=0), between / total
    observed = complete * (1 - 2 / (complete + 3)) * (1 - share)
    return PeerFit(loglik, mean, np.sqrt(total), 1 / (share**2 / (copies - 1) + 1 / observed))


def _jackknife(maximum: Maximum, units: Array) -> Array | None:
    """Sum the squares of the Newton steps towards the fits that each leave out one unit."""
    if (units.max() + 1) * len(maximum.estimate) ** 2 > _MOST_CELLS:
        return None

    def scores(parameters: Array) -> Array:
        return _totals(maximum.peer.score_obs(parameters), units)

    # With the information made the identity, a direction that rests on one unit has an eigenvalue of zero.
    root = np.linalg.cholesky(maximum.bread)
    rest = np.eye(len(root)) + root.T @ derivative(scores, maximum.estimate) @ root
    sizes, directions = np.linalg.eigh(rest)
    if np.any((sizes > _ZERO) & (sizes < 1e-3)):  # Numerical Hessians have too few digits to invert these.
        return None
    along = np.einsum("gi,gij->gj", scores(maximum.estimate) @ root, directions)
    steps = np.einsum("gij,gj->gi", directions, np.where(sizes > _ZERO, along / sizes, 0))
    return _squares(steps @ root.T)


def _linearised(model: FittedModel, maximum: Maximum) -> Rebuilt:
    """Sampled units that have no row in the fit have a total of zero, and still count in their stratum."""
    rows, strata = maximum.rows, model.dataset.strata
    assert strata is not None
    frame = pd.DataFrame(maximum.influence)
    stratum = np.searchsorted(strata.keys, rows.roles.get("strata", np.zeros(len(rows))))
    totals = frame.groupby([stratum, rows.roles.get("cluster", np.arange(len(rows)))]).sum()
    covariance, df = np.zeros_like(maximum.bread), len(totals)
    for place in np.unique(stratum):
        sampled, values = strata.units[place], totals.loc[place].to_numpy()
        # A stratum of one unit has no spread about its own mean, so it is centred at zero.
        mean = values.sum(axis=0, keepdims=True) / sampled * (sampled > 1)
        squares = _squares(values - mean) + (sampled - len(values)) * _squares(mean)
        covariance += squares * sampled / max(sampled - 1, 1) * (1 - sampled / strata.population[place])
        df -= 1
    return covariance, df


def _replicated(model: FittedModel, maximum: Maximum) -> Rebuilt:
    """Each replicate is refitted by Newton steps with the full sample's Hessian."""
    moves = []
    for factors in maximum.rows.roles["replicates"].T:
        replicate = Weighted(maximum.peer.rows, maximum.rows.weights * factors)
        move = np.zeros(len(maximum.bread))
        for _ in range(_MOST_STEPS):
            step = maximum.bread @ replicate.score(maximum.estimate + move)
            move += step
            if np.abs(step).max() <= 1e-6 * np.abs(move).max() + 1e-12:
                break
        else:
            return None, None
        moves.append(move)
    scales = np.asarray(model.options.replicate_scale, float)
    return np.transpose(moves) * scales @ np.array(moves), len(moves) - 1


def _totals(values: Array, units: Array) -> Array:
    return np.column_stack([np.bincount(units, column) for column in values.T])


def _squares(values: Array) -> Array:
    return np.asarray(values.T @ values)
