"""The sandwich for clusters: the classical CR1, and the cluster jackknife CR3."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Gaps, Need
from logit_report.estimation.likelihood import Equations, Likelihood, block_sums
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import DEPENDENT_ROWS, Sandwich, Variance
from logit_report.estimation.variance.scores import residuals, totals_by
from logit_report.options import Options
from logit_report.support.linalg import Array, solve_semidefinite
from logit_report.support.notes import Note

_MOST_FOR_JACKKNIFE = 500  # clusters; with more, CR1 keeps its level
_CELLS_AT_ONCE = 10_000_000  # of the clusters' own Hessians


class Clustered(Sandwich):
    gaps: ClassVar[Gaps] = {**Sandwich.gaps, Need.INDEPENDENT_ROWS: DEPENDENT_ROWS}

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.cluster and (options.cov or not options.is_survey))

    def meat(self, likelihood: Likelihood, point: Point) -> Variance:
        options = self.dataset.options
        clusters, scores = self._totals(likelihood, point)
        count = len(clusters)
        kind = options.cov or ("CR3" if count <= _MOST_FOR_JACKKNIFE else "CR1")
        if kind == "CR3":
            scores = np.array(list(_left_out(likelihood, point, clusters, scores)))
        factor = (count - 1) / count if kind == "CR3" else count / (count - 1)
        note = Note(kind.lower(), variable=options.cluster, count=count, df=count - 1)
        figures = {"clusters": count, "design_df": count - 1}
        return Variance(factor * scores.T @ scores, count - 1, kind=kind, figures=figures, notes=[note])

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        """From the spread of the clusters' scores about their mean, which is what Hotelling's F assumes.

        With the jackknife's spread about zero, a test on a few dozen clusters would hardly ever reject.
        """
        _, scores = self._totals(likelihood, point)
        count, centred = len(scores), scores - scores.mean(axis=0)
        return Variance(centred.T @ centred * count / (count - 1), count - 1, point.curvature)

    def _totals(self, likelihood: Likelihood, point: Point) -> tuple[Array, Array]:
        """The clusters, and the score of each."""
        clusters, scores = likelihood.blocks.sum(partial(_scores, likelihood.equations(point.beta))).totals()
        if len(clusters) < 2:
            raise LogitReportError(
                f"cluster= needs at least two clusters, but {self.dataset.options.cluster!r} has one value. "
                "Leave it out."
            )
        return clusters, scores


def _scores(equations: Equations, block: Block) -> Tally:
    return totals_by(block.rows.roles["cluster"], block.matrix, residuals(equations, block))


def _left_out(likelihood: Likelihood, point: Point, clusters: Array, scores: Array) -> Iterator[Array]:
    """Each cluster's score as it would be after one Newton step towards the fit without that cluster."""
    assert point.curvature is not None
    free, equations = likelihood.free, likelihood.equations(point.beta)
    scale = np.sqrt(likelihood.within_free(point.curvature).diagonal())
    batch = max(_CELLS_AT_ONCE // likelihood.size**2, 1)
    for first in range(0, len(clusters), batch):
        chosen = clusters[first : first + batch]
        hessians = likelihood.blocks.sum(partial(_hessians, equations, chosen))
        for place, score in enumerate(scores[first : first + batch]):
            rest = likelihood.within_free(point.curvature - hessians[place])
            step = solve_semidefinite(rest, score if free is None else score @ free, scale)
            yield score + hessians[place] @ (step if free is None else free @ step)


def _hessians(equations: Equations, clusters: Array, block: Block) -> dict[int, Array]:
    """By each cluster's place among the sorted `clusters`."""
    keys = block.rows.roles["cluster"]
    order = np.argsort(keys, kind="stable")
    starts, ends = (np.searchsorted(keys[order], clusters, side) for side in ("left", "right"))
    ordered = Block(block.rows.keeping(()).take(order), block.matrix.take(order), {})
    hessians = {}
    for place in np.flatnonzero(starts < ends).tolist():
        hessian = block_sums(equations, True, ordered.take(slice(starts[place], ends[place])))[2]
        assert hessian is not None
        hessians[place] = hessian
    return hessians
