"""Finds the 0/1 columns that are ready-made dummies of one factor, such as `pandas.get_dummies` makes.

Such columns are never 1 together. Two rare conditions may never meet either, so that alone proves nothing:
it must also be far too unlikely for independent columns. Names with a common stem lower that bar.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.support.answers import side_of
from logit_report.support.linalg import Array

_CHANCE = 1e-3  # This bounds the chance of merging any unrelated columns of a model.
_CHANCE_IF_NAMED_ALIKE = 0.02
_END_OF_STEM = re.compile(r"\[T\.|[\W_]+|(?<=\D)(?=\d+$)")

Readers = Mapping[str, Callable[[Rows], Array]]


@dataclass(frozen=True)
class DummySet:
    """Called with its columns, it gives each row's level: 1 for the first column, and 0 for none."""

    columns: tuple[str, ...]
    is_complete: bool  # Every row has one of the columns, so no level was left out.

    def __call__(self, *columns: Array) -> Array:
        return np.asarray(
            np.max([level * np.real(column) for level, column in enumerate(columns, 1)], axis=0)
        )

    @property
    def stem(self) -> str:
        """The stem of race_black and race_other is "race_". Unrelated names have an empty one."""
        first, *others = map(_stems, self.columns)
        return max(set(first).intersection(*others), key=len, default="")

    def level_in(self, column: str) -> str:
        """The level in race_black or race[T.black] is "black"."""
        level = column.removeprefix(self.stem)
        return level.removesuffix("]") if "[" in self.stem else level


@dataclass(frozen=True)
class _Overlaps:
    """Each matrix counts where two columns are both 1. Its diagonal counts the ones of each column."""

    observations: Array
    total: float
    units: Array  # Units are clusters, groups or matched sets.
    total_units: int
    is_of_units: Array  # It marks the columns that are constant within every unit.

    def log_chance(self, column: int, others: Sequence[int]) -> float:
        """Return the hypergeometric log-probability that an independent column never meets the others."""
        of_units = self.is_of_units[[column, *others]].all()
        counts, total = (self.units, self.total_units) if of_units else (self.observations, self.total)
        ones, free = counts[column, column], total - counts.diagonal()[list(others)].sum()
        ways = gammaln(np.array([free, total]) + 1) - gammaln(np.maximum([free - ones, total - ones], 0) + 1)
        return float(ways[0] - ways[1])

    def are_exclusive(self, columns: Sequence[int]) -> bool:
        return not np.triu(self.observations[np.ix_(columns, columns)], 1).any()


def are_no_and_yes(labels: Sequence[Any]) -> bool:
    """Tell whether the levels are a dummy's: 0 and 1, or words for no and yes, in that order."""
    return len(labels) == 2 and all(label == k or side_of(label) == k for k, label in enumerate(labels))


def dummy_sets_among(
    readers: Readers, pilot: Rows, rows: Source[Rows], in_units: Callable[[], tuple[Rows, Array | None]]
) -> list[DummySet]:
    """Find the sets among the candidates. Each of `readers` gives one candidate's zeros and ones.

    `rows` must have no gap or imputed value in them. `in_units` gives rows, with the code of each one's unit.
    """
    if len(readers) < 2:
        return []
    # Most columns meet every other in the pilot rows already, so most models need no pass.
    apart = _both(readers, pilot)[0] == 0
    readers = {name: readers[name] for name, row in zip(readers, apart, strict=True) if row.any()}
    if len(readers) < 2:
        return []
    names, overlaps = list(readers), _overlaps(readers, rows, *in_units())
    waiting = [column for column in range(len(names)) if overlaps.observations[column, column]]
    found = list(_named_alike(names, overlaps, waiting))
    waiting = [column for column in waiting if not any(column in columns for columns in found)]
    found += _proven(overlaps, waiting, np.log(_CHANCE / len(apart) ** 2))
    sets = [{names[k]: readers[names[k]] for k in sorted(columns)} for columns in found]
    return [DummySet(tuple(own), not rows.sum(partial(_count_without_any, own))) for own in sets]


def _named_alike(names: Sequence[str], overlaps: _Overlaps, waiting: Sequence[int]) -> Iterator[list[int]]:
    """Yield the columns that share a stem, if no two of them meet and that is unlikely as a whole."""
    by_stem: dict[str, list[int]] = {}
    for column in waiting:
        for stem in _stems(names[column]):
            by_stem.setdefault(stem, []).append(column)
    taken: set[int] = set()
    for columns in sorted(by_stem.values(), key=len, reverse=True):
        if taken.isdisjoint(columns) and overlaps.are_exclusive(columns):
            log_chance = sum(overlaps.log_chance(column, columns[:k]) for k, column in enumerate(columns))
            if log_chance < np.log(_CHANCE_IF_NAMED_ALIKE):
                taken.update(columns)
                yield columns


def _proven(overlaps: _Overlaps, waiting: Sequence[int], log_chance: float) -> Iterator[list[int]]:
    """Yield the sets in which each column, by itself, is too unlikely never to meet the rest."""
    waiting = sorted(waiting, key=lambda column: -overlaps.observations[column, column])
    while len(waiting) > 1:
        columns: list[int] = []
        for column in waiting:  # The commonest go first, since a rare column avoids many by chance.
            if not overlaps.observations[column, columns].any():
                columns.append(column)
        while len(columns) > 1:
            chances = [overlaps.log_chance(k, [other for other in columns if other != k]) for k in columns]
            if max(chances) < log_chance:
                yield columns
                break
            columns = [k for k, chance in zip(columns, chances, strict=True) if chance < max(chances)]
        waiting = [column for column in waiting[1:] if len(columns) < 2 or column not in columns]


def _overlaps(readers: Readers, source: Source[Rows], rows: Rows, units: Array | None) -> _Overlaps:
    observations, total = source.sum(partial(_both, readers))
    if units is None:
        return _Overlaps(observations, total, observations, 0, np.zeros(len(readers), bool))
    means = np.array([np.bincount(units, read(rows)) for read in readers.values()]) / np.bincount(units)
    return _Overlaps(observations, total, means @ means.T, means.shape[1], (means % 1 == 0).all(axis=1))


def _both(readers: Readers, rows: Rows) -> tuple[Array, float]:
    ones = np.array([read(rows) for read in readers.values()], float)
    return ones * rows.frequencies @ ones.T, rows.frequencies.sum()


def _count_without_any(readers: Readers, rows: Rows) -> int:
    return int(np.count_nonzero(sum(read(rows) for read in readers.values()) == 0))


def _stems(name: str) -> list[str]:
    """Return each start of a name that ends with a separator, or just before a final number."""
    return [name[: end.end()] for end in _END_OF_STEM.finditer(name) if end.start() > 1 and name[end.end() :]]
