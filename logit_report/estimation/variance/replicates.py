"""Replicate weights: the spread of a statistic over the reweighted samples that a survey publishes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.data.replicate_scale import scales_of
from logit_report.estimation.likelihood import Likelihood, block_sums
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.solver.together import maximise_together, scores_together
from logit_report.estimation.variance.base import Estimator
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.influence import Influence
from logit_report.estimation.variance.jackknife import with_lone_clusters
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

T = TypeVar("T")

_TOLERANCE = 1e-6  # of a refit, as a share of its distance from the full estimates
_RUNAWAY = 10.0  # a refit that moves some row's log-odds this far has run into separation
_CELLS_AT_ONCE = 32_768  # rows × replicates that stay in the processor's cache


class Replicated(Estimator):
    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.replicates)

    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        return self._spread(source.sum(lambda block: _changes(influence(block))))

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        """From a refit under each replicate's weights. One that has no maximum takes a single Newton step."""
        assert point.inverse is not None and point.curvature is not None
        scores = partial(Influence.scores, likelihood.equations(point.beta))
        changes = likelihood.blocks.sum(lambda block: _changes(scores(block)))
        steps = changes @ point.inverse
        linearised = replace(self._spread(steps), model_based=point.inverse)

        def gradients(betas: Array, chosen: Array) -> Array:
            if np.all(betas == point.beta):  # the first pass has been made already
                return np.asarray(changes[chosen] - point.full_gradient)
            return likelihood.blocks.sum(partial(_gradients, likelihood, betas, chosen))

        tolerance = _TOLERANCE * np.sqrt(np.mean(np.sum(steps @ point.curvature * steps, axis=1))) + 1e-10
        moves = maximise_together(gradients, point.beta, point.inverse, len(steps), tolerance) - point.beta
        failed = np.array([_has_run_away(likelihood, move) for move in moves])
        variance = self._spread(np.where(failed[:, None], steps, moves))
        notes = [Note("replicates_separated", count=int(failed.sum()))] if failed.any() else []
        lone = with_lone_clusters(linearised, likelihood, point, _unit_of).lone
        return replace(variance, model_based=point.inverse, lone=lone, notes=[*variance.notes, *notes])

    def _spread(self, changes: Array) -> Variance:
        """`changes` has one row for each replicate: its statistics less the full sample's."""
        count = len(changes)
        matrix = changes.T * scales_of(self.dataset.options, count) @ changes
        figures = {"replicates": count, "design_df": count - 1}
        notes = [Note("replicates", count=count, df=count - 1)]
        return Variance(matrix, count - 1, kind="replicates", figures=figures, notes=notes)


def _changes(influence: Influence) -> Array:
    """How much each replicate changes the block's total."""
    rows, matrix = influence.rows, influence.matrix.for_many_vectors()
    extra = rows.roles["replicates"].T - 1
    return np.hstack([matrix.transposed_times(extra * part) for part in rows.weigh(influence.multiples)])


def _gradients(likelihood: Likelihood, betas: Array, chosen: Array, block: Block) -> Array:
    """The block's part of the score of each chosen replicate, at that replicate's row of `betas`."""
    weights = block.rows.weigh(block.rows.roles["replicates"].T)
    if likelihood.drift is not None:  # under separation, each refit's limit is taken on its own
        blocks = (replace(block, rows=replace(block.rows, weight=own)) for own in weights[chosen])
        pairs = zip(map(likelihood.equations, betas), blocks, strict=True)
        return np.array([block_sums(equations, False, own)[1].ravel() for equations, own in pairs])
    total, step = np.zeros_like(betas), max(_CELLS_AT_ONCE // len(betas), 256)
    for first in range(0, len(block.rows), step):
        rows = slice(first, first + step)
        some = Block(block.rows.take(rows), block.matrix.take(rows), {})
        total += scores_together(likelihood.family, betas, chosen, (some, weights[:, rows]))
    return total


def _has_run_away(likelihood: Likelihood, move: Array) -> bool:
    """The columns are scaled, so only a refit with some large coefficient needs a look at the rows."""
    if not np.isfinite(move).all():
        return True
    return bool(np.abs(move).max() > _RUNAWAY / 4 and likelihood.shift(move) > _RUNAWAY)


def _unit_of(rows: Rows) -> Array:
    """The rows of one sampling unit rise and fall together in every replicate."""
    factors = rows.roles["replicates"]
    return np.asarray((factors.round(1) * np.sqrt(np.arange(2, factors.shape[1] + 2) + np.pi)).sum(axis=1))
