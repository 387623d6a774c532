"""Each cluster's own part of the Hessian, H_g.

There can be too many clusters, or too many columns, to hold a square matrix for each. So H_g is either
applied to a vector in one pass over the rows, or kept as a *root*: a few rows Z with ZᵀZ = H_g.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import blas, lapack

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import Equations, Likelihood, predictor_covariance
from logit_report.families import Curvature
from logit_report.support.linalg import Array

_BACKLOG = 4_000_000  # cells of rows that may wait to be folded into the roots
_FEW_ROWS = 8  # clusters of so few rows are their own roots, and gain nothing from sparse algebra


@dataclass(frozen=True)
class _Part:
    """A block of rows, with each row's cluster and its weighted residuals and curvature."""

    matrix: Matrix
    present: Array  # the places of the clusters that have a row here
    codes: Array  # each row's cluster among those
    residuals: Array
    curvature: Curvature

    @property
    def places(self) -> Array:
        return self.present.take(self.codes)

    def by_row(self) -> _Part:
        """The same part with each row's values side by side in memory, as sums by cluster read them."""
        return replace(self, matrix=replace(self.matrix, dense=np.asfortranarray(self.matrix.dense)))

    def totals(self, multiples: Array) -> Array:
        """Each present cluster's total of the design's rows, times one multiple for each equation."""
        return self.matrix.sums_by(self.codes, len(self.present), multiples)


@dataclass(frozen=True)
class Clusters:
    """The rows of a fit by cluster. A cluster is known by its place among the sorted keys."""

    parts: Source[_Part]
    count: int
    size: int  # the number of coefficients
    rows: int

    @classmethod
    def of(cls, likelihood: Likelihood, beta: Array, cluster_of: Callable[[Rows], Array]) -> Clusters:
        blocks = likelihood.blocks
        found, rows = blocks.sum(lambda block: ([pd.unique(cluster_of(block.rows))], len(block.rows)))
        keys = np.sort(pd.unique(np.concatenate(found)))
        parts = blocks.map(partial(_part, likelihood.equations(beta), cluster_of, keys))
        return cls(parts, len(keys), likelihood.size, rows)

    def scores(self) -> Array:
        """Every cluster's score s_g, one in each row."""
        return self.parts.sum(partial(_scores, self.count)).array()

    def leverages(self, bread: Array) -> Array:
        """The trace of H⁻¹H_g for every cluster. No eigenvalue exceeds it."""
        return self.parts.sum(partial(_leverages, self.count, bread)).array()

    def times(self, vectors: Array) -> Array:
        """H_g times the cluster's own row of `vectors`, for every cluster."""
        return self.parts.sum(partial(_times, vectors)).array()

    def roots(self, places: Array) -> list[Any]:
        """The roots of the clusters at these places. They are sparse if the design is mostly dummies."""
        is_wanted = np.zeros(self.count, bool)
        is_wanted[places] = True
        found = dict(self.parts.sum(partial(_roots, is_wanted, self.rows > _FEW_ROWS * self.count)).folded())
        return [found.get(place, np.zeros((0, self.size))) for place in places.tolist()]


def _part(equations: Equations, cluster_of: Callable[[Rows], Array], keys: Array, block: Block) -> _Part:
    rows, family, eta = block.rows, equations.family, equations.of(block)
    distinct, codes = np.unique(cluster_of(rows), return_inverse=True)  # Sorted keys are quick to look up.
    curvature = {pair: rows.weigh(weights) for pair, weights in family.curvature(eta, rows.y).items()}
    residuals = rows.weigh(family.score(eta, rows.y))
    return _Part(block.matrix, keys.searchsorted(distinct), codes, residuals, curvature)


def _scores(count: int, part: _Part) -> _Totals:
    return _Totals(count, part.present, part.totals(part.residuals))


def _leverages(count: int, bread: Array, part: _Part) -> _Totals:
    spread = predictor_covariance(part.matrix, bread)
    by_pair = [(1 if a == b else 2) * weights * spread[a, b] for (a, b), weights in part.curvature.items()]
    return _Totals(count, part.present, np.bincount(part.codes, np.sum(by_pair, axis=0)))


def _times(vectors: Array, part: _Part) -> _Totals:
    part, by_equation = part.by_row(), np.split(vectors, len(part.residuals), axis=1)
    shifts = np.array([_row_products(part.matrix, own, part.places) for own in by_equation])
    changes = np.zeros_like(shifts)
    for (a, b), weights in part.curvature.items():
        changes[a] += weights * shifts[b]
        if a != b:
            changes[b] += weights * shifts[a]
    return _Totals(len(vectors), part.present, part.totals(changes))


def _row_products(matrix: Matrix, vectors: Array, places: Array) -> Array:
    """Each row of the design times the vector at its place."""
    if not matrix.is_mostly_dummies:
        return np.asarray(np.einsum("jn,nj->n", matrix.to_dense(), vectors.take(places, axis=0)))
    x = matrix.to_sparse()
    rows = np.repeat(np.arange(len(places)), np.diff(x.indptr))
    return np.bincount(rows, x.data * vectors[places[rows], x.indices], len(places))


class _Totals:
    """Totals by cluster, added up over blocks. A block has values only for the clusters that it meets."""

    def __init__(self, count: int, places: Array | None, values: Array) -> None:
        self._count, self._places, self._values = count, places, values

    def __add__(self, other: _Totals) -> _Totals:
        whole = self.array()
        if other._places is None:
            whole += other._values
        else:  # `take` copies whole rows, and is quicker than indexing.
            whole[other._places] = whole.take(other._places, axis=0) + other._values
        return self

    def array(self) -> Array:
        if self._places is not None:
            whole = np.zeros((self._count, *self._values.shape[1:]))
            whole[self._places] = self._values
            self._places, self._values = None, whole
        return self._values


def _roots(is_wanted: Array, are_long: bool, part: _Part) -> _Roots:
    chosen = slice(None) if is_wanted.all() else np.flatnonzero(is_wanted[part.places])
    matrix, places, found = part.matrix.take(chosen), part.places[chosen], []
    is_sparse = are_long and matrix.is_mostly_dummies
    x: Any = matrix.to_sparse() if is_sparse else np.ascontiguousarray(matrix.to_dense().T)
    for factors in _cholesky_columns({pair: weights[chosen] for pair, weights in part.curvature.items()}):
        used = factors.any(axis=0)
        some = x if used.all() else x[used]
        found.append((places[used], _joined([some * factor[used, None] for factor in factors], axis=1)))
    return _Roots(found)


class _Roots:
    """Rows by cluster, added up over blocks. Folding them only now and then keeps the cost near linear."""

    def __init__(self, parts: list[tuple[Array, Any]]) -> None:
        self._parts = parts
        self._folded_size = 0

    def __add__(self, other: _Roots) -> _Roots:
        self._parts += other._parts
        if sum(rows.size for _, rows in self._parts) > _BACKLOG + 4 * self._folded_size:
            places, roots = zip(*self.folded(), strict=True)
            self._parts = [(np.repeat(places, [root.shape[0] for root in roots]), _joined(list(roots), 0))]
            self._folded_size = self._parts[0][1].size
        return self

    def folded(self) -> Iterator[tuple[int, Any]]:
        places = np.concatenate([places for places, _ in self._parts])
        # numpy sorts narrow integers by their digits, which is several times as fast.
        order = np.argsort(places.astype(np.min_scalar_type(places.max(initial=0))), kind="stable")
        places, rows = places[order], _joined([rows for _, rows in self._parts], axis=0)
        rows = rows.take(order, axis=0) if isinstance(rows, np.ndarray) else rows[order]
        edges = np.flatnonzero(np.diff(places, prepend=-1, append=-1)).tolist()
        for start, end in pairwise(edges):
            yield int(places[start]), _fewest_rows(rows[start:end])


def _fewest_rows(rows: Any) -> Any:
    """Rows with the same Gram matrix, and no more of them than the columns that they use."""
    if not isinstance(rows, np.ndarray):
        columns = np.flatnonzero(np.bincount(rows.indices))
        if rows.shape[0] <= len(columns):
            return rows
        root = sparse.csr_array(_fewest_rows(rows[:, columns].toarray()))
        return sparse.csr_array(
            (root.data, columns[root.indices], root.indptr), (root.shape[0], rows.shape[1])
        )
    if len(rows) <= rows.shape[1]:
        return rows
    factor, pivots, rank, _ = lapack.dpstrf(blas.dsyrk(1.0, rows.T))  # both fill only the upper triangle
    return factor[:rank].take(pivots.argsort(), axis=1)


def _cholesky_columns(curvature: Curvature) -> list[Array]:
    """Vectors f, each equations × rows, whose products f·fᵀ add up to every row's curvature."""
    count = max(curvature)[0] + 1
    columns: list[Array] = []
    for a in range(count):
        column = np.zeros((count, len(curvature[a, a])))
        for b in range(a, count):
            column[b] = curvature.get((a, b), curvature.get((b, a), 0)) - sum(c[a] * c[b] for c in columns)
        is_new = column[a] > 1e-14 * curvature[a, a]
        columns.append(np.where(is_new, column / np.sqrt(column[a]), 0))
    return columns


def _joined(parts: list[Any], axis: int) -> Any:
    if sparse.issparse(parts[0]):
        return sparse.csr_array((sparse.hstack if axis else sparse.vstack)(parts, format="csr"))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
