"""Samples of rows. Which rows are drawn depends only on their positions, not on how they are stored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.support.linalg import Array

_ROWS_PER_LEVEL = 200
# A row is drawn if the fractional part of position × an irrational number is below its chance. Such parts
# spread evenly, whatever the order of the rows. These are the numbers' first 32 binary places. Each kind of
# sample has its own, so that one can be drawn from the other.
_GOLDEN_RATIO = np.uint32(2654435769)
_ROOT_OF_TWO = np.uint32(1779033703)


def uniform_sample(blocks: Source[Block], share: float) -> Block:
    return collected(blocks.view(lambda block: block.take(_drawn(block, share, _GOLDEN_RATIO))))


def balanced_sample(blocks: Source[Block], weights: Array, size: int) -> Source[Block]:
    """About `size` rows that keep rare outcomes and levels, weighted to stand for the whole table."""
    per_outcome = size / len(weights) / weights
    per_level = [_ROWS_PER_LEVEL / np.maximum(rows, 1) for rows in blocks.sum(_level_sizes)]

    def chance(block: Block) -> Array:
        chances = block.rows.weigh(per_outcome.take(block.rows.y))
        for group, least in zip(block.matrix.groups, per_level, strict=True):
            if least.max() > per_outcome.min():
                np.maximum(chances, least.take(group.codes), out=chances)
        return np.asarray(np.minimum(chances, 1))

    return blocks.view(lambda block: _weighted_draw(block, chance))


def collected(blocks: Source[Block]) -> Block:
    return Block.joined(blocks.sum(lambda block: [block]))


def with_frequency(block: Block, frequency: Array) -> Block:
    """The same rows, standing for other numbers of observations, each of which keeps its sampling weight."""
    rows = block.rows
    weight = rows.weights / rows.frequencies * frequency
    return replace(block, rows=replace(rows, frequency=frequency, weight=weight))


def _weighted_draw(block: Block, chance: Callable[[Block], Array]) -> Block:
    chances = chance(block)
    drawn = _drawn(block, chances, _ROOT_OF_TWO)
    sample = block.take(drawn)
    return replace(sample, rows=replace(sample.rows, weight=sample.rows.weights / chances[drawn]))


def _drawn(block: Block, chances: Array | float, stride: np.uint32) -> Array:
    return np.flatnonzero(block.rows.position.astype(np.uint32) * stride < chances * 2.0**32)


def _level_sizes(block: Block) -> tuple[Array, ...]:
    return tuple(np.bincount(group.codes, minlength=group.width) for group in block.matrix.groups)
