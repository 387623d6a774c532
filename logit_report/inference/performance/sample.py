"""The rows that a model is judged by, and the variance that their design gives to a figure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import Any, Literal, TypeVar, cast

import numpy as np

from logit_report.blocks.matrix import Indicators, Matrix
from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.estimation.variance import Variance
from logit_report.estimation.variance.scores import totals_by
from logit_report.estimation.variance.survey import Linearised
from logit_report.inference.performance.accuracy import Accuracy
from logit_report.inference.performance.ranking import Ranking, Scorer, Target, by_log_odds, cells_of
from logit_report.options import Options
from logit_report.support.linalg import Array

T = TypeVar("T")
Sampling = Literal["independent", "clusters", "survey", "unknown"]
Values = Callable[[Block], Matrix]


@dataclass(frozen=True, eq=False)
class Sample:
    """`dataset` describes these very rows. Where their sampling is unknown, every variance is NaN."""

    equations: Equations
    blocks: Source[Block]
    dataset: Dataset
    sampling: Sampling
    is_new: bool = False  # the model was not fitted to them
    imputations: Sequence[Sample] = ()  # the completed copies, which `blocks` holds stacked
    _memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_independent(self) -> bool:
        return self.sampling == "independent"

    @property
    def is_ordered(self) -> bool:
        return bool(self.dataset.options.ordinal) and len(self.dataset.outcome) > 2

    @property
    def is_binned(self) -> bool:
        """Rows that are not in memory are ranked in narrow bins."""
        return not self.blocks.resident

    @property
    def copies(self) -> Sequence[Sample]:
        return self.imputations or [self]

    def once(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(self, *arguments)`, kept for the next caller, who must not change it."""
        if (key := (function, arguments)) not in self._memo:
            self._memo[key] = function(self, *arguments)
        return cast(T, self._memo[key])

    def ranking(self, target: Target) -> Ranking:
        return self.once(_ranking, target)

    def accuracy(self, threshold: float = 0.5) -> Accuracy:
        return self.once(_accuracy, threshold)

    def variance(self, ranking: Ranking, influences: Array) -> Variance:
        """Of several figures, given the influence on each of an observation in each cell."""
        flat = influences.reshape(len(influences), -1)
        if self.is_independent:
            return Variance(flat * ranking.counts.ravel() @ flat.T)
        return self.variance_of_totals(partial(_looked_up, ranking.scorer, ranking.scores, flat), len(flat))

    def variance_of_counts(self, ranking: Ranking) -> Variance:
        """Of a few cells. It holds only for influences, since it takes no account of their sum."""
        if self.is_independent:
            return Variance(np.diag(ranking.counts.ravel()))
        size = ranking.counts.size
        return self.variance_of_totals(partial(_indicators, ranking.scorer, ranking.scores, size), size)

    def variance_of_totals(self, values: Values, size: int) -> Variance:
        """Of the weighted totals of `size` values, which have a mean of zero."""
        if self.sampling == "unknown":
            return Variance(np.full((size, size), np.nan))
        if self.sampling == "independent":
            return Variance(self.blocks.sum(lambda block: values(block).gram(block.rows.weights)))
        if self.sampling == "survey":
            scores = partial(_weighted, values)
            return Linearised(self.dataset).of_total(self.blocks, scores)
        role = "cluster" if self.dataset.options.cluster else "group"
        totals, sizes = (tally.totals()[1] for tally in self.blocks.sum(partial(_by_cluster, values, role)))
        # As in the jackknife: a large cluster pulls the figure towards itself, and so hides its own part.
        moves = totals / (1 - sizes / sizes.sum())[:, None]
        return Variance((len(moves) - 1) / len(moves) * moves.T @ moves, len(moves) - 1)


def sampling_of(options: Options) -> Sampling:
    if options.is_survey:
        return "survey"
    return "clusters" if options.cluster or options.group else "independent"


@once_per_model
def fitted_rows(model: FittedModel) -> Sample:
    model.require(Need.PROBABILITIES)
    copies = list(map(fitted_rows, model.imputations))
    sampling = "unknown" if copies else sampling_of(model.options)
    return Sample(model.equations, model.blocks, model.dataset, sampling, imputations=copies)


def accuracy_of(model: FittedModel) -> Accuracy:
    return fitted_rows(model).accuracy()


def dense(values: Array) -> Matrix:
    return Matrix(values, (), np.arange(len(values)))


def _ranking(sample: Sample, target: Target) -> Ranking:
    return Ranking.of(sample.blocks, *by_log_odds(sample.equations, sample.blocks, target))


def _accuracy(sample: Sample, threshold: float) -> Accuracy:
    if sample.imputations:
        copies = [copy.accuracy(threshold) for copy in sample.imputations]
        return Accuracy(*(np.mean(same, axis=0) for same in zip(*map(astuple, copies), strict=True)))
    return Accuracy.of(sample.equations, sample.blocks, threshold)


def _looked_up(scorer: Scorer, scores: Array, by_cell: Array, block: Block) -> Matrix:
    return dense(by_cell.take(cells_of(scorer, scores, block), axis=1))


def _indicators(scorer: Scorer, scores: Array, size: int, block: Block) -> Matrix:
    cells = cells_of(scorer, scores, block)
    # A matrix needs one dense column, which its layout leaves out.
    return Matrix(np.zeros((1, len(cells))), (Indicators(cells, size),), 1 + np.arange(size))


def _weighted(values: Values, block: Block) -> tuple[Matrix, Array]:
    return values(block), block.rows.weights[None]


def _by_cluster(values: Values, role: str, block: Block) -> tuple[Tally, Tally]:
    clusters = block.rows.roles[role]
    return totals_by(clusters, *_weighted(values, block)), Tally(clusters, block.rows.weights)
