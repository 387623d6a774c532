"""Counts and moments of variables within groups of rows, all from one pass.

Table 1 and a model's case mix are both made of these. Nothing here needs a model, so any rows with any
weights can be tabulated.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.support.linalg import Array

PerRow = Callable[[Rows], Array]


@dataclass(frozen=True, eq=False)
class Reading:
    """How to read one variable from the rows: as codes of so many `levels`, or else as numbers."""

    values: PerRow
    levels: int = 0
    is_known: PerRow | None = None  # Only a variable with gaps needs this.

    def narrowed(self, groups_of: PerRow, rows: Rows) -> Rows:
        """The rows that have a value and a group, with the value as column "x" and the group as `y`."""
        rows = rows.where(self.is_known(rows)) if self.is_known else rows
        groups = groups_of(rows).astype(np.intp)
        return replace(rows, columns={"x": self.values(rows)}, y=groups).where(groups >= 0).detached()


@dataclass(frozen=True)
class Counts:
    """A categorical variable's observations, without and with their sampling weights, as levels × groups."""

    counts: Array
    weighted: Array

    @property
    def nobs(self) -> Array:
        return np.asarray(self.counts.sum(axis=0))

    @property
    def shares(self) -> Array:
        return np.asarray(self.weighted / self.weighted.sum(axis=0))

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.counts + other.counts, self.weighted + other.weighted)

    def combined(self, mixing: Array) -> Counts:
        """New groups, each of which counts the old ones as often as its column of `mixing` says."""
        return Counts(self.counts @ mixing, self.weighted @ mixing)


@dataclass(frozen=True)
class Moments:
    """A measurement in each group. `sums` has the weighted totals of (x − centre)ᵏ for k from 0 to 3."""

    nobs: Array
    centre: float  # It lies near the values, so that a large mean does not swamp their spread.
    sums: Array

    @property
    def weights(self) -> Array:
        return np.asarray(self.sums[0])

    @property
    def means(self) -> Array:
        return np.asarray(self.centre + self.sums[1] / self.weights)

    @property
    def spreads(self) -> Array:
        """The mean squared deviations. One that is mere rounding error is zero."""
        _, first, second, _ = self.sums / self.weights
        return np.where(second - first**2 <= 1e-12 * second + 1e-28 * self.centre**2, 0, second - first**2)

    @property
    def variances(self) -> Array:
        return np.asarray(self.spreads * self.nobs / (self.nobs - 1))

    @property
    def skewness(self) -> Array:
        _, first, second, third = self.sums / self.weights
        return np.where(self.spreads > 0, (third - 3 * first * second + 2 * first**3) / self.spreads**1.5, 0)

    def __add__(self, other: Moments) -> Moments:
        if not self.nobs.any():
            return other
        shift, (s0, s1, s2, s3) = other.centre - self.centre, other.sums
        moved = [s0, s1 + shift * s0, s2 + shift * (2 * s1 + shift * s0)]
        moved.append(s3 + shift * (3 * s2 + shift * (3 * s1 + shift * s0)))
        return Moments(self.nobs + other.nobs, self.centre, self.sums + np.array(moved))

    def combined(self, mixing: Array) -> Moments:
        return Moments(self.nobs @ mixing, self.centre, self.sums @ mixing)


Tabulation = Counts | Moments


def tabulate(
    source: Source[Rows], readings: Sequence[Reading], groups_of: PerRow | None = None, groups: int = 1
) -> tuple[Tabulation, ...]:
    """Each variable by group. `groups_of` gives a row's group, or −1 to leave it out."""
    return source.sum(partial(_of_block, readings, groups_of or everyone, groups))


def everyone(rows: Rows) -> Array:
    return np.zeros(len(rows), np.intp)


def narrowed_values(rows: Rows) -> Array:
    """The variable's values, in rows that `Reading.narrowed` gave."""
    return rows.columns["x"]


def _of_block(
    readings: Sequence[Reading], groups_of: PerRow, groups: int, rows: Rows
) -> tuple[Tabulation, ...]:
    codes = groups_of(rows).astype(np.intp)
    rows, codes = rows.where(codes >= 0), codes[codes >= 0]
    members = (codes == np.arange(groups)[:, None]).astype(float)
    complete = rows, codes, rows.weigh(members), members @ rows.frequencies  # for variables without gaps
    found: list[Tabulation] = []
    for reading in readings:
        known, own, weighted, nobs = complete
        if reading.is_known:
            chosen = reading.is_known(rows)
            known, own, weighted = rows.where(chosen), codes[chosen], weighted[:, chosen]
            nobs = np.bincount(own, known.frequency, groups)
        values = reading.values(known) if len(known) else np.zeros(0)
        if reading.levels:
            found.append(_counts(known, values.astype(np.intp) * groups + own, (reading.levels, groups)))
        else:
            found.append(moments_of(values, weighted, nobs))
    return tuple(found)


def moments_of(values: Array, members: Array, nobs: Array) -> Moments:
    """`members` has a row for each group, with the weight that each value has in it."""
    centre = float(values.mean(dtype=float)) if len(values) else 0.0
    deviations = values - np.float64(centre)
    squares = deviations * deviations
    sums = members.sum(axis=1), members @ deviations, members @ squares, members @ (squares * deviations)
    return Moments(nobs, centre, np.array(sums))


def _counts(rows: Rows, cells: Array, shape: tuple[int, int]) -> Counts:
    counts = np.bincount(cells, rows.frequency, shape[0] * shape[1]).astype(float)
    weighted = counts if rows.weight is None else np.bincount(cells, rows.weight, counts.size)
    return Counts(counts.reshape(shape), weighted.reshape(shape))
