"""Refits a model under many sets of row weights, such as the resamples of a bootstrap.

On small data one descent is nearly all overhead, and on large data it is bound by reading the rows. So
the refits advance together and share each pass. Any that fails to converge gets a descent of its own.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import MAX_STEPS, Equations, Likelihood
from logit_report.estimation.model import FittedModel
from logit_report.estimation.solver.descent import Preconditioned, descend
from logit_report.estimation.solver.together import Reweighted, maximise_together, scores_together
from logit_report.support.linalg import Array

_SMALLEST_HESSIAN_COST = 3.0


def refits(
    model: FittedModel, blocks: Source[Reweighted], count: int, tolerance: float
) -> list[Equations | None]:
    """Each refit stops within `tolerance` standard errors of its optimum. It is None if it has none."""
    likelihood = model.likelihood
    betas = np.full((count, likelihood.size), np.nan)
    if shares_passes(model):

        def scores(betas: Array, chosen: Array) -> Array:
            return blocks.sum(partial(scores_together, model.family, betas, chosen))

        betas = maximise_together(scores, model.beta, model.bread, count, tolerance)
    return [
        likelihood.equations(beta) if is_found else _alone(model, blocks, place, tolerance)
        for place, (beta, is_found) in enumerate(zip(betas, np.isfinite(betas).all(axis=1), strict=True))
    ]


def shares_passes(model: FittedModel) -> bool:
    """Only the plain likelihood has a gradient that is just a weighted sum over the rows."""
    return type(model.likelihood) is Likelihood and not model.separation


def _alone(model: FittedModel, blocks: Source[Reweighted], place: int, tolerance: float) -> Equations | None:
    """A refit's curvature is near the model's own, which therefore preconditions its descent."""
    likelihood = replace(model.likelihood, blocks=blocks.map(partial(_with_weights, place)))
    if model.separation:
        descent = likelihood.minimise(model.null_beta)
    else:
        cost = max(likelihood.hessian_cost, _SMALLEST_HESSIAN_COST)
        rule = Preconditioned(model.bread, cost, certify=False, tolerance=tolerance)
        descent = descend(likelihood, likelihood.at(model.beta), rule, MAX_STEPS)
    return likelihood.equations(descent.point.beta) if descent.converged else None


def _with_weights(place: int, reweighted: Reweighted) -> Block:
    block, weights = reweighted
    return replace(block, rows=replace(block.rows, frequency=weights[place], weight=weights[place]))
