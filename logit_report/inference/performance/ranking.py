"""Observations counted by their outcome and by what the model predicts for them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import Equations
from logit_report.families.base import CERTAIN, sigmoid
from logit_report.support.linalg import Array

BIN_WIDTH = 2.0**-12  # The log-odds of rows that are not in memory are rounded to this.
_ROUNDING = 1e-10  # Predictions that differ only by floating-point error become ties.

Target = int | None
"""The code of the outcome that is set against the rest, or None for ordered outcomes all at once."""

Scorer = Callable[[Block], tuple[Array, Array]]
"""Each row's score, and its class: 1 with the target and 0 without, or its place among ordered outcomes."""


@dataclass(frozen=True)
class Ranking:
    """`counts` has a row for each class, and a column for each of the distinct, ascending `scores`.

    An entry is called a cell. The scores are log-odds, unless a scorer says otherwise.
    """

    scorer: Scorer
    scores: Array
    counts: Array

    @classmethod
    def of(cls, blocks: Source[Block], scorer: Scorer, classes: int) -> Ranking:
        return rankings(blocks, scorer, classes, lambda block: block.rows.weights[None])[0]

    @cached_property
    def probabilities(self) -> Array:
        return sigmoid(self.scores)

    @cached_property
    def everyone(self) -> Array:
        return np.asarray(self.counts.sum(axis=0))

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def concordance(self) -> float:
        return float(concordance(self.counts))

    def concordance_influence(self) -> Array:
        """How far one more observation in each cell would move the concordance."""
        below = _below(self.counts)
        lower = np.tri(len(below), k=-1)
        wins = lower @ below + lower.T @ (self.totals[:, None] - below)
        rivals = self.totals.sum() - self.totals
        return np.asarray((wins - self.concordance * rivals[:, None]) / _pairs(self.totals))

    def roc(self) -> pd.DataFrame:
        """Sensitivity and specificity, if the outcome is predicted at or above each threshold."""
        rates = [np.append(0, np.cumsum(counts[::-1])) / counts.sum() for counts in self.counts]
        thresholds = np.append(np.inf, self.probabilities[::-1])
        return pd.DataFrame({"threshold": thresholds, "specificity": 1 - rates[0], "sensitivity": rates[1]})

    def merged(self, starts: Array) -> Ranking:
        """Merge the scores from each of these places up to the next into one."""
        return replace(self, scores=self.scores[starts], counts=np.add.reduceat(self.counts, starts, axis=1))


def concordance(counts: Array) -> Array:
    """The share of pairs of different classes that are in the right order. With two classes it is the AUC.

    The last two axes of `counts` are those of a ranking's.
    """
    wins = counts[..., 1:, :] * _below(counts[..., :-1, :]).cumsum(axis=-2)
    return np.asarray(wins.sum(axis=(-2, -1)) / _pairs(counts.sum(axis=-1)))


def rankings(
    blocks: Source[Block], scorer: Scorer, classes: int, weightings: Callable[[Block], Array]
) -> list[Ranking]:
    """Rank the same rows under several sets of weights, which `weightings` gives, with just one sort."""
    if blocks.resident:  # One sort of everything is quicker than merging sorted parts.
        parts = blocks.sum(lambda block: [(*scorer(block), weightings(block))])
        scores, counts = _counted(classes, *(np.hstack(same) for same in zip(*parts, strict=True)))
    else:
        scores, by_score = blocks.sum(partial(_tally, scorer, classes, weightings)).totals()
        counts = np.ascontiguousarray(by_score.T)
    return [Ranking(scorer, scores, own) for own in counts.reshape(-1, classes, len(scores))]


def cells_of(scorer: Scorer, scores: Array, block: Block) -> Array:
    """Each row's place among a ranking's flattened cells."""
    own, classes = scorer(block)
    # A search among many scores is several times quicker in order, since it then stays in the cache.
    order, places = np.argsort(own), np.empty(len(own), np.intp)
    places[order] = np.searchsorted(scores, own[order], side="right") - 1
    return np.asarray(classes * len(scores) + places)


def by_log_odds(equations: Equations, blocks: Source[Block], target: Target) -> tuple[Scorer, int]:
    """The scorer that ranks rows by their predicted log-odds, and its number of classes."""
    scorer = partial(_log_odds, equations, target, _ROUNDING if blocks.resident else BIN_WIDTH)
    return scorer, equations.family.outcomes if target is None else 2


def _below(counts: Array) -> Array:
    """How many of each class rank below each score. Ties count half."""
    return np.asarray(counts.cumsum(axis=-1) - counts / 2)


def _pairs(totals: Array) -> Array:
    """How many pairs of observations are of different classes."""
    return np.asarray((totals.sum(axis=-1) ** 2 - (totals**2).sum(axis=-1)) / 2)


def _log_odds(equations: Equations, target: Target, resolution: float, block: Block) -> tuple[Array, Array]:
    if target is None:  # The mean log-odds over the cuts is the linear predictor, but for a constant.
        p = equations.probabilities(block)
        odds = p[::-1].cumsum(axis=0)[-2::-1] / p.cumsum(axis=0)[:-1]
        logits = np.clip(np.log(odds), -CERTAIN, CERTAIN).mean(axis=0)
    else:
        logits = equations.family.log_odds(equations.of(block), target)
    classes = block.rows.y if target is None else block.rows.y == target
    return np.round(np.clip(logits, -CERTAIN, CERTAIN) / resolution) * resolution, classes.astype(np.intp)


def _counted(classes: int, scores: Array, own_classes: Array, weightings: Array) -> tuple[Array, Array]:
    distinct, places = np.unique(scores, return_inverse=True)
    cells = own_classes * len(distinct) + places
    counts = np.array([np.bincount(cells, weights, classes * len(distinct)) for weights in weightings])
    return distinct, counts.reshape(-1, len(distinct))


def _tally(scorer: Scorer, classes: int, weightings: Callable[[Block], Array], block: Block) -> Tally:
    scores, counts = _counted(classes, *scorer(block), weightings(block))
    return Tally(scores, counts.T)
