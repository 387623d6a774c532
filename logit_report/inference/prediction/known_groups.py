"""Predicts for rows of a group that the fit has seen, with that group's own intercept."""

from __future__ import annotations

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import predictor_covariance
from logit_report.estimation.model import FittedModel
from logit_report.inference.designs.random_intercept import intercepts_of
from logit_report.inference.hypotheses.wald import Wald
from logit_report.support.linalg import Array, row_quadratics


def within_groups(model: FittedModel, block: Block, keys: Array) -> tuple[Array, Wald]:
    """Mark the rows of known groups, and give every row its probabilities as if its group were known.

    The error has two parts: that of the parameters, and that of the intercept given those.
    """
    found, equations, size = intercepts_of(model), model.limit.equations(model.beta), len(model.beta)
    places = np.searchsorted(found.keys, keys).clip(max=len(found.keys) - 1)
    eta, covariance = equations.of(block) + found.modes[places], model.variance.matrix
    by_eta = equations.family.jacobian(eta)
    by_intercept = by_eta.sum(axis=1)
    spread = predictor_covariance(block.matrix, covariance[:size, :size])
    with_mode = (found.slopes @ covariance[:, :size])[places].reshape(len(keys), len(eta), -1)
    across = np.einsum("naj,jn->an", with_mode, block.matrix.to_dense())
    of_intercept = (row_quadratics(found.slopes, covariance) + found.errors**2)[places]
    variances = np.einsum("kan,abn,kbn->kn", by_eta, spread, by_eta)
    variances += by_intercept * (2 * (by_eta * across).sum(axis=1) + by_intercept * of_intercept)
    probabilities = Wald(equations.family.probabilities(eta), np.sqrt(variances), np.array(np.inf))
    return found.keys[places] == keys, probabilities
