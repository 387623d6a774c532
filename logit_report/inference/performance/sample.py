"""The rows that a model is judged by, and the variance that their design gives to a figure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import Estimator, Influence, Variance, estimator_for
from logit_report.inference.performance.accuracy import Accuracy
from logit_report.inference.performance.ranking import Ranking, Target, by_log_odds, cells_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """`dataset` describes these very rows. Without an estimator, every variance is NaN."""

    equations: Equations
    blocks: Source[Block]
    dataset: Dataset
    estimator: Estimator | None
    is_new: bool = False  # The model was not fitted to these rows.
    imputations: Sequence[Sample] = ()  # These are the completed copies, which `blocks` holds stacked.

    def __getstate__(self) -> dict[str, object]:
        """A pickle leaves out the results that were cached."""
        return vars(replace(self))

    @property
    def is_independent(self) -> bool:
        return self.estimator is not None and self.estimator.is_independent

    @property
    def sampling(self) -> str:
        """The catalogues' key for the design."""
        return self.estimator.sampling if self.estimator else "unknown"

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

    @once
    def ranking(self, target: Target) -> Ranking:
        return Ranking.of(self.blocks, *by_log_odds(self.equations, self.blocks, target))

    @once
    def accuracy(self, threshold: float) -> Accuracy:
        if self.imputations:
            copies = [astuple(copy.accuracy(threshold)) for copy in self.imputations]
            return Accuracy(*(np.mean(same, axis=0) for same in zip(*copies, strict=True)))
        return Accuracy.of(self.equations, self.blocks, threshold)

    def cells(self, ranking: Ranking) -> Source[Rows]:
        """Give each row its cell in place of its outcome. For independent rows, the cells' counts suffice."""
        if self.is_independent:
            counts = ranking.counts.ravel()
            cells = np.flatnonzero(counts)
            return Memory([Rows({}, cells, cells, counts[cells], counts[cells])])
        scorer, scores = ranking.scorer, ranking.scores
        return self.blocks.view(lambda block: replace(block.rows, y=cells_of(scorer, scores, block)))

    def variance(self, ranking: Ranking, influences: Array, domains: int = 1) -> Variance:
        """The variance of several figures, given the influence on each of an observation in each cell.

        If they are made of means within each class, as the AUC is, `domains` is the number of classes.
        """
        flat = influences.reshape(len(influences), -1)
        return self.variance_of(self.cells(ranking), partial(_looked_up, flat, domains), len(flat))

    def variance_of(self, source: Source[T], influence: Callable[[T], Influence], size: int) -> Variance:
        if self.estimator is None:
            return Variance(np.full((size, size), np.nan))
        return self.estimator.of_total(source, influence)


@once
def fitted_rows(model: FittedModel) -> Sample:
    model.require(Need.PROBABILITIES)
    copies = list(map(fitted_rows, model.imputations))
    # Stacked copies repeat each observation, so only the copies one by one have a variance.
    estimator = None if copies else estimator_for(model.dataset)
    return Sample(model.equations, model.blocks, model.dataset, estimator, imputations=copies)


def _looked_up(by_cell: Array, domains: int, rows: Rows) -> Influence:
    influence = Influence.of(rows, by_cell.take(rows.y, axis=1))
    return influence.within(rows.y * domains // by_cell.shape[1], domains)
