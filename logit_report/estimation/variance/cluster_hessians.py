"""Each cluster's own part of the Hessian, H_g.

There can be too many clusters, or too many columns, to hold a square matrix for each. So H_g is either
applied to a vector in one pass over the rows, or kept as a *root*: a few rows Z with ZᵀZ = H_g.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.estimation.likelihood import Equations, predictor_covariance
from logit_report.estimation.variance.influence import Influence
from logit_report.families import Curvature
from logit_report.support.linalg import Array

_BACKLOG = 2_000_000  # cells of rows that may wait to be folded into the roots
_SPARSE_FROM = 12  # columns for each one that a row fills


@dataclass(frozen=True)
class ClusterHessians:
    """A cluster is known by its place among the sorted `keys`."""

    equations: Equations
    blocks: Source[Block]
    cluster_of: Callable[[Rows], Array]
    keys: Array

    def leverages(self, bread: Array) -> Array:
        """The trace of H⁻¹H_g for every cluster. No eigenvalue exceeds it."""
        return np.asarray(self.blocks.sum(partial(self._leverages, bread)).totals()[1])

    def times(self, vectors: Array) -> Array:
        """H_g · vectors[g] for every cluster."""
        return np.asarray(self.blocks.sum(partial(self._times, vectors)).totals()[1])

    def roots(self, places: Array) -> list[Any]:
        """The roots of the clusters at these places. They are sparse if the design is mostly dummies."""
        is_wanted = np.zeros(len(self.keys), bool)
        is_wanted[places] = True
        found = dict(self.blocks.sum(partial(self._roots, is_wanted)).folded())
        nothing = np.zeros((0, self.equations.coefficients.size))
        return [found.get(place, nothing) for place in places.tolist()]

    def _places(self, block: Block) -> Array:
        return np.searchsorted(self.keys, self.cluster_of(block.rows))

    def _curvature(self, block: Block) -> Curvature:
        curvature = self.equations.family.curvature(self.equations.of(block), block.rows.y)
        return {pair: block.rows.weigh(weights) for pair, weights in curvature.items()}

    def _leverages(self, bread: Array, block: Block) -> Tally:
        spread = predictor_covariance(block.matrix, bread)
        parts = [(1 if a == b else 2) * w * spread[a, b] for (a, b), w in self._curvature(block).items()]
        return Tally(self.cluster_of(block.rows), np.sum(parts, axis=0))

    def _times(self, vectors: Array, block: Block) -> Tally:
        places, x = self._places(block), _design_rows(block.matrix)
        by_equation = np.split(vectors, self.equations.family.equations, axis=1)
        shifts = np.array([_row_products(x, part, places) for part in by_equation])
        changes = np.zeros_like(shifts)
        for (a, b), weights in self._curvature(block).items():
            changes[a] += weights * shifts[b]
            if a != b:
                changes[b] += weights * shifts[a]
        return Influence(block.rows, block.matrix, changes / block.rows.weights).tally(places)

    def _roots(self, is_wanted: Array, block: Block) -> _Roots:
        places = self._places(block)
        if not (wanted := is_wanted[places]).all():
            chosen = np.flatnonzero(wanted)
            block = Block(block.rows.keeping(()).take(chosen), block.matrix.take(chosen), {})
            places = places[chosen]
        x, parts = _design_rows(block.matrix), []
        for factors in _cholesky_columns(self._curvature(block)):
            used = factors.any(axis=0)
            some = x if used.all() else x[used]
            pieces = [some * factor[used, None] for factor in factors]
            parts.append((places[used], _joined(pieces, axis=1)))
        return _Roots(parts)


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
        order = np.argsort(places, kind="stable")
        places, rows = places[order], _joined([rows for _, rows in self._parts], axis=0)
        edges = np.flatnonzero(np.diff(places, prepend=-1, append=-1)).tolist()
        for start, end in pairwise(edges):
            yield int(places[start]), _fewest_rows(rows[order[start:end]])


def _fewest_rows(rows: Any) -> Any:
    """Rows with the same Gram matrix, and no more of them than the columns that they use."""
    if not isinstance(rows, np.ndarray):
        columns = np.unique(rows.indices)
        if rows.shape[0] <= len(columns):
            return rows
        root = sparse.csr_array(_fewest_rows(rows[:, columns].toarray()))
        return sparse.csr_array(
            (root.data, columns[root.indices], root.indptr), (root.shape[0], rows.shape[1])
        )
    if len(rows) <= rows.shape[1]:
        return rows
    factor, pivots, rank, _ = lapack.dpstrf(np.dot(rows.T, rows))
    return np.triu(factor[:rank]).take(np.argsort(pivots), axis=1)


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


def _design_rows(matrix: Matrix) -> Any:
    """Rows of data × columns."""
    is_sparse = len(matrix.layout) > _SPARSE_FROM * (len(matrix.dense) + len(matrix.groups))
    return matrix.to_sparse() if is_sparse else matrix.to_dense().T


def _joined(parts: list[Any], axis: int) -> Any:
    if sparse.issparse(parts[0]):
        return sparse.csr_array((sparse.hstack if axis else sparse.vstack)(parts, format="csr"))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def _row_products(x: Any, vectors: Array, places: Array) -> Array:
    """Each row of `x` times the vector at its place."""
    if not isinstance(x, np.ndarray):
        rows = np.repeat(np.arange(len(places)), np.diff(x.indptr))
        return np.bincount(rows, x.data * vectors[places[rows], x.indices], len(places))
    return np.asarray(np.einsum("nj,nj->n", x, vectors.take(places, axis=0)))
