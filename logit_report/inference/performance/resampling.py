"""Bootstrap resamples, as weights on the original rows, so that no row is copied."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.strata import unit_of
from logit_report.estimation.model import FittedModel
from logit_report.estimation.solver.together import Reweighted
from logit_report.support.linalg import Array

_Key = tuple[int, int]


def resampled(model: FittedModel, count: int, seed: Sequence[int]) -> Source[Reweighted]:
    """Draw so many resamples of the clusters or, if there are none, of the observations.

    A survey's strata are ignored, which makes the resamples vary slightly too much.
    """
    random = np.random.default_rng(seed)
    if model.options.cluster:
        tally = model.blocks.sum(lambda block: Tally(unit_of(block.rows), block.rows.weights))
        clusters, _ = tally.totals()
        times = _times_drawn(random, len(clusters), np.full(count, len(clusters)))
        return model.blocks.map(partial(_by_cluster, clusters, times))
    # Blocks are resampled apart, so first decide how many of the draws fall in each.
    sizes = model.blocks.sum(lambda block: {_key(block): block.rows.frequencies.sum()})
    shares = np.array(list(sizes.values())) / sum(sizes.values())
    draws = random.multinomial(model.dataset.nobs, shares, count).T
    return model.blocks.map(partial(_by_observation, dict(zip(sizes, draws, strict=True)), seed))


def _by_cluster(clusters: Array, times: Array, block: Block) -> Reweighted:
    return block, block.rows.weigh(times[:, np.searchsorted(clusters, unit_of(block.rows))])


def _by_observation(draws: Mapping[_Key, Array], seed: Sequence[int], block: Block) -> Reweighted:
    rows, own = block.rows, draws[_key(block)]
    random = np.random.default_rng([*seed, *_key(block), 1])
    if rows.frequency is None:
        return block, rows.weigh(_times_drawn(random, len(rows), own))
    times = random.multinomial(own, rows.frequency / rows.frequency.sum())
    return block, times * (rows.weights / rows.frequency)


def _times_drawn(random: np.random.Generator, units: int, draws: Array) -> Array:
    """How often each of so many equally likely units is drawn, with a row for each number of draws."""
    cells = random.integers(units, size=draws.sum()) + units * np.repeat(np.arange(len(draws)), draws)
    return np.bincount(cells, minlength=units * len(draws)).reshape(-1, units).astype(float)


def _key(block: Block) -> _Key:
    return int(block.rows.position[0]), int(block.rows.y[0])
