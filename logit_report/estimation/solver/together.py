"""Maximises many similar likelihoods at once, so that they share each pass over the rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import Equations
from logit_report.families import Family
from logit_report.support.linalg import Array

Reweighted = tuple[Block, Array]
"""A block, and a row of weights for each refit. They replace the block's own weights."""

_MOST_STEPS_TOGETHER = 60


def maximise_together(
    gradients: Callable[[Array, Array], Array], start: Array, inverse: Array, count: int, tolerance: float
) -> Array:
    """BFGS on `count` concave objectives, whose maxima are near `start` and curvatures near `inverse`'s.

    `gradients(points, chosen)` gives the gradient of each chosen objective at its own point. There is no
    line search, so a row of the result is NaN where the steps did not settle.
    """
    maxima, active = np.full((count, len(start)), np.nan), np.arange(count)
    points, inverses = np.tile(start, (count, 1)), np.tile(inverse, (count, 1, 1))
    slopes = gradients(points, active)
    for _ in range(_MOST_STEPS_TOGETHER):
        steps = np.einsum("bij,bj->bi", inverses, slopes)
        points = points + steps
        decrements = np.einsum("bi,bi->b", steps, slopes)
        is_done = np.abs(decrements) < tolerance**2
        maxima[active[is_done]] = points[is_done]
        goes_on = decrements >= tolerance**2
        if not goes_on.any():
            break
        active, points, steps, inverses = (each[goes_on] for each in (active, points, steps, inverses))
        before, slopes = slopes[goes_on], gradients(points, active)
        inverses = _updated(inverses, steps, before - slopes)
    return maxima


def weighted_scores(family: Family, eta: Array, y: Array, weights: Array) -> Array:
    """Each row's weighted score. Like `eta`, it has the shape refits × equations × rows."""
    flat = eta.transpose(1, 0, 2).reshape(family.equations, -1)
    scores = family.score(flat, np.tile(y, len(eta))) * weights.ravel()
    return scores.reshape(family.equations, len(eta), -1).transpose(1, 0, 2)


def _updated(inverses: Array, steps: Array, changes: Array) -> Array:
    """The BFGS update of each inverse curvature, from a step and the fall in the gradient along it."""
    scaled = steps / np.einsum("bi,bi->b", steps, changes)[:, None]
    image = np.einsum("bij,bj->bi", inverses, changes)
    other = (steps + scaled * np.einsum("bi,bi->b", changes, image)[:, None]) / 2 - image
    half = scaled[:, :, None] * other[:, None, :]
    return np.asarray(inverses + half + half.transpose(0, 2, 1))


def scores_together(family: Family, betas: Array, chosen: Array, reweighted: Reweighted) -> Array:
    """One block's part of the gradient of each chosen refit, at that refit's row of `betas`."""
    block, weights = reweighted
    rows, coefficients = block.rows, betas.reshape(len(betas) * family.equations, -1)
    matrix = block.matrix.for_many_vectors()
    eta = Equations(family, coefficients).eta(matrix, rows.offset).reshape(len(betas), family.equations, -1)
    scores = weighted_scores(family, eta, rows.y, weights[chosen])
    return matrix.transposed_times(scores.reshape(-1, len(rows))).reshape(betas.shape)
