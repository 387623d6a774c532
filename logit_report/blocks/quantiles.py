"""Means and quantiles of one quantity over a whole source, counting each row by its frequency."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from logit_report.blocks.reducers import Extent, Tally
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.support.linalg import Array

_MOST_DISTINCT = 1 << 20
_CELLS = 1 << 12


@dataclass(frozen=True)
class Distribution:
    source: Source[Rows]
    values: Callable[[Rows], Array]

    def total(self, function: Callable[[Array], Any]) -> Any:
        """The sum over observations of a function of the quantity, which may return several rows."""
        values = self.values
        return self.source.sum(lambda rows: np.asarray(function(values(rows))) @ rows.frequencies)

    def mean(self, function: Callable[[Array], Any] = np.asarray) -> Any:
        return self.total(function) / self.total(np.ones_like)

    def extent(self) -> Extent:
        values = self.values
        return self.source.sum(lambda rows: Extent.of(values(rows)))

    def tally(self) -> tuple[Array, Array]:
        """Distinct values and their counts. Past a million rows, values snap to a million-step grid."""
        values, extent = self.values, self.extent()
        exact = self.source.sum(len) <= _MOST_DISTINCT or extent.low == extent.high
        step = 2.0 ** np.ceil(np.log2((extent.high - extent.low or 1) / _MOST_DISTINCT))

        def count(rows: Rows) -> Tally:
            return Tally(values(rows) if exact else np.round(values(rows) / step) * step, rows.frequencies)

        distinct, frequency = self.source.sum(count).totals()
        return np.clip(distinct, extent.low, extent.high), frequency

    def weighted_quantiles(self, shares: Any) -> Array:
        """R's type 7, with sampling weights as in Hmisc's `wtd.quantile(normwt=TRUE)`. Exact at any size.

        A histogram shows which of its cells hold the ranks wanted, and only their values are sorted.
        """
        values, extent = self.values, self.extent()

        def cell(x: Array) -> Array:
            return ((x - extent.low) / (extent.high - extent.low or 1.0) * _CELLS).astype(np.intp)

        def histogram(rows: Rows) -> tuple[Array, float]:
            weights = np.bincount(cell(np.asarray(values(rows), float)), rows.weight, _CELLS + 1)
            return weights, rows.frequencies.sum()

        in_cells, nobs = self.source.sum(histogram)
        per_weight, ranks = nobs / in_cells.sum(), _ranks(shares, nobs)
        wanted = np.zeros(_CELLS + 1, bool)
        wanted[_neighbours(np.cumsum(in_cells) * per_weight, ranks)] = True

        def count(rows: Rows) -> Tally:
            x = np.asarray(values(rows), float)
            chosen = wanted[cell(x)]
            return Tally(x[chosen], rows.weights[chosen])

        distinct, weights = self.source.sum(count).totals()
        passed_over = np.cumsum(np.where(wanted, 0, in_cells))[cell(distinct)]
        return _interpolated(distinct, (passed_over + np.cumsum(weights)) * per_weight, ranks)


def quantiles(distinct: Array, frequency: Array, shares: Any) -> Array:
    """What `np.quantile` gives when each value is repeated as often as its frequency says."""
    cumulative = np.cumsum(frequency)
    return _interpolated(distinct, cumulative, _ranks(shares, cumulative[-1]))


def _ranks(shares: Any, nobs: float) -> Array:
    """The ranks of these quantiles, counted from 0.

    A rank that is whole but for rounding is made whole, or its value could fall on the wrong side of its own
    quantile.
    """
    ranks: Array = np.asarray(shares) * (nobs - 1)
    return np.where(np.isclose(ranks, np.round(ranks), rtol=1e-14, atol=0), np.round(ranks), ranks)


def _neighbours(cumulative: Array, ranks: Array) -> Array:
    """The places of the observations just below and just above each rank."""
    reached = np.array([np.floor(ranks), np.ceil(ranks)]) + 1
    rounding = np.minimum(1e-10 * reached, 0.01)  # A sum of weights may miss a whole number by this much.
    return np.asarray(np.minimum(np.searchsorted(cumulative, reached - rounding), len(cumulative) - 1))


def _interpolated(distinct: Array, cumulative: Array, ranks: Array) -> Array:
    below, above = distinct[_neighbours(cumulative, ranks)]
    return np.asarray(below + (ranks - np.floor(ranks)) * (above - below))
