"""Probabilities under a random intercept, for the very groups that the model was fitted to.

A few large groups with low intercepts make the observed risks lower than a new group's would be. So
adjusted risks average each row's probability over the posterior of its own group's intercept. At the rows'
own values, that gives back the observed risk.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block, Rows
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.inference.designs.random_intercept import Intercepts, intercepts_of
from logit_report.inference.prediction.averages import Average, Response
from logit_report.support.linalg import Array

_NODES = 9  # of the adaptive Gauss–Hermite rule


@dataclass(frozen=True)
class InOwnGroups(Response):
    """`equations` give the probabilities at an intercept of zero."""

    intercepts: Intercepts
    nodes: Array  # nodes × groups
    posterior: Array  # the same

    def probabilities(self, matrix: Matrix, rows: Rows) -> Array:
        family = self.equations.family
        return np.asarray(
            sum(share * family.probabilities(eta) for eta, share in self._at_nodes(matrix, rows))
        )

    def total(self, matrix: Matrix, rows: Rows) -> Average:
        """When the parameters change, each group's posterior is taken to move with its mode."""
        family, places = self.equations.family, _places(self.intercepts, rows)
        jacobian = rows.weigh(
            np.asarray(sum(share * family.jacobian(eta) for eta, share in self._at_nodes(matrix, rows)))
        )
        by_mode = [np.bincount(places, slopes, len(self.intercepts.keys)) for slopes in jacobian.sum(axis=1)]
        gradient = np.array(by_mode) @ self.intercepts.slopes
        direct = matrix.transposed_times(jacobian.reshape(-1, len(rows))).reshape(family.outcomes, -1)
        gradient[:, : direct.shape[1]] += direct
        return Average(rows.weigh(self.probabilities(matrix, rows)).sum(axis=1), gradient)

    def residuals(self, block: Block) -> Array:
        score, at_nodes = self.equations.family.loglik_and_score, self._at_nodes(block.matrix, block.rows)
        return np.asarray(sum(share * score(eta, block.rows.y)[1] for eta, share in at_nodes))

    def _at_nodes(self, matrix: Matrix, rows: Rows) -> Iterator[tuple[Array, Array]]:
        """For each node, the rows' linear predictors and their posterior probability."""
        eta, places = self.equations.eta(matrix, rows.offset), _places(self.intercepts, rows)
        for node, share in zip(self.nodes, self.posterior, strict=True):
            yield eta + node[places], share[places]


@once_per_model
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
