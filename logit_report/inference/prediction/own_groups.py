"""Averages probabilities over the random intercepts of the groups that the model was fitted to.

A few large groups with low intercepts make the observed risks lower than a new group's would be. So
adjusted risks average each row's probability over the posterior of its own group's intercept. At the rows'
own values, that gives back the observed risk.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Tally, sum_by_code
from logit_report.blocks.rows import Block, Rows
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.inference.designs.random_intercept import Intercepts, intercepts_of
from logit_report.inference.prediction.averages import Average, Response
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_NODES = 9  # The adaptive Gauss–Hermite rule has so many.


@dataclass(frozen=True)
class InOwnGroups(Response):
    """`equations` give the probabilities at an intercept of zero."""

    intercepts: Intercepts
    nodes: Array  # This and `posterior` have the shape nodes × groups.
    posterior: Array

    def total(self, matrix: Matrix, rows: Rows) -> Average:
        """The gradient ends with the derivatives by each group's intercept.

        When the parameters change, each group's posterior is taken to move with its mode.
        """
        family, places = self.equations.family, _places(self.intercepts, rows)
        eta, value = self.equations.eta(matrix, rows.offset), np.zeros(family.outcomes)
        jacobian = np.zeros((family.outcomes, *eta.shape))
        for node, share in zip(self.nodes, self.posterior, strict=True):
            moved, weights = eta + node[places], rows.weigh(share[places])
            value += family.probabilities(moved) @ weights
            jacobian += family.jacobian(moved) * weights
        by_mode = sum_by_code(places, jacobian.sum(axis=1).T, len(self.intercepts.keys)).T
        gradient = by_mode @ self.intercepts.slopes
        direct = matrix.transposed_times(jacobian.reshape(-1, len(rows))).reshape(family.outcomes, -1)
        gradient[:, : direct.shape[1]] += direct
        return Average(value, np.hstack([gradient, by_mode]))


def intercepts_parts(model: FittedModel, gradient: Array, in_new_groups: bool) -> list[tuple[Array, Array]]:
    """Return what the groups' intercepts add to the variance of some figures, with degrees of freedom.

    The own groups' intercepts are uncertain. A risk would also differ in another sample of groups. A
    comparison of risks is left without that part, so that it agrees with the odds ratio within the groups.
    """
    parts = [(gradient**2 @ intercepts_of(model).errors ** 2, np.full(len(gradient), np.inf))]
    if in_new_groups:
        freedom = model.variance.freedom
        assert isinstance(freedom, GroupLevel)
        df = freedom.groups - freedom.columns or np.nan
        spread = model.figures["group_sd"] ** 2 * freedom.groups / df
        parts.append((spread * np.sum(gradient**2, axis=1), np.full(len(gradient), df)))
    return parts


@once
def in_own_groups(model: FittedModel) -> InOwnGroups:
    found, equations = intercepts_of(model), model.limit.equations(model.beta)
    standard, weights = special.roots_hermitenorm(_NODES)
    nodes = found.modes + standard[:, None] * found.errors
    logs = model.blocks.sum(partial(_logliks, equations, found, nodes)).totals()[1].T
    logs += (np.log(weights) + standard**2 / 2)[:, None] - (nodes / (model.figures["group_sd"] or 1)) ** 2 / 2
    return InOwnGroups(equations, found, nodes, special.softmax(logs, axis=0))


def _places(intercepts: Intercepts, rows: Rows) -> Array:
    return np.searchsorted(intercepts.keys, rows.roles["group"])


def _logliks(equations: Equations, intercepts: Intercepts, nodes: Array, block: Block) -> Tally:
    rows, eta, places = block.rows, equations.of(block), _places(intercepts, block.rows)
    logliks = [equations.family.loglik_and_score(eta + node[places], rows.y)[0] for node in nodes]
    return Tally(places, rows.weigh(np.array(logliks)).T)
