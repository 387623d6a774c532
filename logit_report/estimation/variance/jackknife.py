"""How far the estimates would move if each cluster were left out: one Newton step, (H − H_g)⁻¹ s_g.

The work is done in whitened coordinates, where H = I. A cluster's *leverage* is the trace of its H_g. An
eigenvalue of 1 marks a *lone* direction: only that cluster says anything about it, so its residuals there
are zero, and no sandwich can see its sampling variation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from logit_report.blocks.reducers import sum_by_code
from logit_report.blocks.rows import Rows
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.cluster_hessians import Clusters
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.freedom import OfCoefficients
from logit_report.support.linalg import Array, invert

_ALL_SOLVED = 1600  # up to so many clusters, each gets an exact solution
_SAMPLED = 400  # with more, only about so many do
_HIGH_LEVERAGE = 0.04  # a cluster above this is always among them
_LONE_GAP = 1e-6  # between an eigenvalue and 1
_TOLERANCE = 1e-6  # bounds the relative error of the moves; the true error is far smaller


def jackknife(clusters: Clusters, likelihood: Likelihood, point: Point) -> Variance:
    """The variance CR3, with each contrast's degrees of freedom and the lone directions."""
    assert point.inverse is not None
    whitening, count = _whitening(likelihood, point), clusters.count
    if count <= _ALL_SOLVED:
        solved, multiplicity = np.arange(count), np.ones(count)
    else:
        leverages = clusters.leverages(point.inverse)
        solved, multiplicity = _sampled(leverages)
    roots = [root @ whitening for root in clusters.roots(solved)]
    order = np.argsort([-np.vdot(root, root) for root in roots], kind="stable")
    solved, multiplicity = solved[order], multiplicity[order]
    inflated, lone = zip(*(_inflated(roots[place]) for place in order), strict=True)
    owners = np.repeat(np.arange(len(solved)), list(map(len, inflated)))
    freedom = OfCoefficients(whitening, np.concatenate(inflated), owners, multiplicity)

    moves = clusters.scores() @ whitening
    loads = np.einsum("rj,rj->r", freedom.roots, moves[solved[owners]])
    moves[solved] += sum_by_code(owners, freedom.roots * loads[:, None], len(solved))
    if count > _ALL_SOLVED:
        moves = _iterated(clusters, whitening, moves, solved, leverages)
    matrix = whitening @ (moves.T @ moves) @ whitening.T * (count - 1) / count
    lone_part = _lone_part(whitening, np.concatenate(lone))
    return Variance(matrix, count - 1, point.inverse, lone=lone_part, freedom=freedom)


def with_lone_clusters(
    variance: Variance, likelihood: Likelihood, point: Point, cluster_of: Callable[[Rows], Array]
) -> Variance:
    """Mark the lone directions of any other sandwich over clusters."""
    assert point.inverse is not None
    whitening = _whitening(likelihood, point)
    # Every cluster's score is zero in a lone direction, so a sandwich of full rank has none.
    unwhitened = whitening.T @ point.curvature
    spread = unwhitened @ variance.matrix @ unwhitened.T
    if not len(spread) or invert(spread + 1e-12 * np.eye(len(spread))).diagonal().max() < 1 / _LONE_GAP:
        return variance
    clusters = Clusters.of(likelihood, point.beta, cluster_of)
    suspects = np.flatnonzero(clusters.leverages(point.inverse) > 1 - _LONE_GAP)
    if not len(suspects):
        return variance
    lone = [_inflated(root @ whitening)[1] for root in clusters.roots(suspects)]
    return replace(variance, lone=_lone_part(whitening, np.concatenate(lone)))


def _whitening(likelihood: Likelihood, point: Point) -> Array:
    """Columns W that span the free directions, with WᵀHW = I."""
    assert point.inverse is not None
    root = np.linalg.cholesky(likelihood.within_free(point.inverse))
    return np.asarray(root if likelihood.free is None else likelihood.free @ root)


def _sampled(leverages: Array) -> tuple[Array, Array]:
    """A systematic sample with chances in proportion to leverage, and how many clusters each stands for."""
    order = np.argsort(-leverages, kind="stable")
    chances = np.minimum(leverages[order] / min(leverages.sum() / _SAMPLED, _HIGH_LEVERAGE), 1)
    is_drawn = np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0
    return order[is_drawn], 1 / chances[is_drawn]


def _inflated(root: Array) -> tuple[Array, Array]:
    """From a whitened root of H_g: a root of H_g (I − H_g)⁻¹, and the cluster's lone directions."""
    gram = np.dot(root, root.T)
    if 0 < gram.trace() < 0.9:
        factor = lapack.dpotrf(np.eye(len(gram)) - gram, lower=True)[0]
        return lapack.dtrtrs(factor, root, lower=True)[0], root[:0]
    sizes, rotation = np.linalg.eigh(gram)
    directions, is_lone = rotation.T @ root, sizes > 1 - _LONE_GAP
    inflated = directions[~is_lone] / np.sqrt(1 - sizes[~is_lone, None])
    # Every cluster keeps a row, even if it has nothing to add.
    return inflated if len(inflated) else np.zeros((1, root.shape[1])), directions[is_lone]


def _iterated(clusters: Clusters, whitening: Array, first: Array, solved: Array, leverages: Array) -> Array:
    """Repeat d ← s + H_g d for the clusters that are not solved yet. Their low leverage makes it converge."""
    moves, contraction = first, leverages.copy()
    contraction[solved] = 0
    while True:
        corrections = clusters.times(moves @ whitening.T) @ whitening
        corrections[solved] = 0
        last, moves = moves, first + corrections
        remaining = contraction**2 @ np.einsum("gj,gj->g", change := moves - last, change)
        if not remaining > _TOLERANCE**2 * np.vdot(moves, moves):
            return np.asarray(moves)


def _lone_part(whitening: Array, directions: Array) -> Array | None:
    unwhitened = directions @ whitening.T
    return unwhitened.T @ unwhitened if len(directions) else None
