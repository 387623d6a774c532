"""One block of the design matrix, with factors kept as codes.

As everywhere in the package, arrays hold one column per row of data.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy import sparse

from logit_report.blocks.reducers import membership
from logit_report.support.linalg import Array

_MOST_CELLS = 8192
_SPARSE_FROM = 12  # Sparse algebra pays once a row fills only one column in so many.
_ROWS_AT_ONCE = 1024  # The products of so many rows stay in the cache.


@dataclass(frozen=True)
class Indicators:
    """A factor's dummies, kept as codes. A row holds 1, or its value, in the column that its code names."""

    codes: Array
    width: int
    values: Array | None = None

    def scaled(self, weights: Array) -> Array:
        return weights if self.values is None else weights * self.values

    def crossed_with(self, other: Indicators) -> Indicators | None:
        """The indicators of the pairs of levels, or None if either has values or there are too many pairs."""
        cells = self.width * other.width
        if self.values is None and other.values is None and cells <= min(len(self.codes) / 8, _MOST_CELLS):
            return Indicators(self.codes.astype(np.int16) * other.width + other.codes, cells)
        return None

    def take(self, rows: Array | slice) -> Indicators:
        return Indicators(self.codes[rows], self.width, None if self.values is None else self.values[rows])


@dataclass(frozen=True)
class Matrix:
    """A design matrix, stored as its `dense` columns followed by its `groups` of indicators.

    That order is called the stack. Column j of the design is entry `layout[j]` of the stack, so the layout
    leaves out reference levels and restores the formula's order.
    """

    dense: Array
    groups: tuple[Indicators, ...]
    layout: Array

    @classmethod
    def of_dense(cls, dense: Array) -> Matrix:
        return cls(dense, (), np.arange(len(dense)))

    @property
    def rows(self) -> int:
        return int(self.dense.shape[1])

    def times(self, coefficients: Array) -> Array:
        """Xβ for each row β of `coefficients`."""
        if self._is_plain:
            return np.asarray(coefficients @ self.dense)
        stacked = np.zeros((len(coefficients), self._height), coefficients.dtype)
        stacked[:, self.layout] = coefficients
        result: Array = stacked[:, : len(self.dense)] @ self.dense
        for group, places in self._crossed:
            result += group.scaled(stacked.take(places, axis=1).sum(axis=1).take(group.codes, axis=1))
        return result

    def transposed_times(self, vectors: Array) -> Array:
        """Xᵀv for each row v of `vectors`."""
        if self._is_plain:
            return np.asarray(self.dense @ vectors.T).T
        stacked = np.zeros((len(vectors), self._height))
        stacked[:, : len(self.dense)] = (self.dense @ vectors.T).T
        for group, places in self._crossed:
            for totals, vector in zip(stacked, group.scaled(vectors), strict=True):
                by_cell = np.bincount(group.codes, vector, group.width)
                totals += np.bincount(places.ravel(), np.tile(by_cell, len(places)), len(totals))
        return stacked[:, self.layout]

    def gram(self, weights: Array | None = None) -> Array:
        """XᵀWX, for weights ≥ 0."""
        return np.asarray(self.grams(np.ones((1, self.rows)) if weights is None else weights[None])[0])

    def grams(self, weights: Array) -> Array:
        """XᵀWX for each row of `weights`."""
        stacked = _dense_grams(self.dense, weights)
        if self.groups:
            by_row = np.ascontiguousarray(self.dense.T)
            stacked = np.array(
                [self._with_groups(g, by_row, w) for g, w in zip(stacked, weights, strict=True)]
            )
        return stacked if self._is_plain else stacked.take(self.layout, axis=1).take(self.layout, axis=2)

    def quadratic(self, form: Array) -> Array:
        """xᵀ · form · x for every row x."""
        stacked = form if self._is_plain else self._stacked(form)
        count = len(self.dense)
        beside_dense = stacked[:count, :count] @ self.dense
        result = np.zeros(self.rows)
        for group, part in self._parts():
            both_ways = stacked[:count, part] + stacked[part, :count].T
            beside_dense += group.scaled(both_ways.take(group.codes, axis=1))
            for other, other_part in self._parts():
                block = stacked[part, other_part]
                cells = (
                    block.diagonal().take(group.codes) if other is group else block[group.codes, other.codes]
                )
                result += group.scaled(other.scaled(cells))
        return np.asarray(result + np.einsum("jn,jn->n", beside_dense, self.dense))

    def sums_by(self, codes: Array, size: int, weights: Array) -> Array:
        """The weighted sum of the rows of data that share each code.

        If `weights` has a row for each equation, the equations' sums stand side by side.
        """
        sums = [self._sums_by(codes, size, own) for own in np.atleast_2d(weights)]
        return sums[0] if len(sums) == 1 else np.hstack(sums)

    def _sums_by(self, codes: Array, size: int, weights: Array) -> Array:
        parts = [membership(codes, size, weights) @ self.dense.T]
        if self._is_plain:
            return np.asarray(parts[0])
        for group in self.groups:
            cells = codes * group.width + group.codes
            parts.append(np.bincount(cells, group.scaled(weights), size * group.width).reshape(size, -1))
        return np.hstack(parts).take(self.layout, axis=1)

    def to_sparse(self) -> sparse.csr_array:
        """The matrix in the usual orientation, with one row per row of data."""
        parts = [sparse.csr_array(self.dense.T)]
        for group in self.groups:
            entries = group.scaled(np.ones(self.rows)), group.codes, np.arange(self.rows + 1)
            parts.append(sparse.csr_array(entries, shape=(self.rows, group.width)))
        return sparse.csr_array(sparse.hstack(parts, format="csr")[:, self.layout])

    def to_dense(self) -> Array:
        if self._is_plain:
            return self.dense
        padded = np.zeros((len(self.layout) + 1, self.rows), self.dense.dtype)
        padded[self._columns[: len(self.dense)]] = self.dense
        for group, part in self._parts():
            padded[self._columns[part].take(group.codes), np.arange(self.rows)] = group.scaled(np.ones(1))
        return padded[:-1]

    @property
    def is_mostly_dummies(self) -> bool:
        return len(self.layout) > _SPARSE_FROM * (len(self.dense) + len(self.groups))

    def for_many_vectors(self) -> Matrix:
        """Codes are looked up once for each vector, so many vectors are quicker with dummies written out."""
        return self if self.is_mostly_dummies else Matrix.of_dense(self.to_dense())

    def with_columns(self, columns: Sequence[int], values: Array) -> Matrix:
        """A matrix in which `columns`, old or new, hold the dense `values`."""
        count = len(self.dense)
        layout = np.zeros(max(len(self.layout), max(columns) + 1), int)
        layout[: len(self.layout)] = np.where(self.layout < count, self.layout, self.layout + len(columns))
        layout[list(columns)] = count + np.arange(len(columns))
        return Matrix(np.concatenate([self.dense, values]), self.groups, layout)

    def take(self, rows: Array | slice) -> Matrix:
        # Indexing with an array would return the rows of data in Fortran order.
        dense = self.dense[:, rows] if isinstance(rows, slice) else np.ascontiguousarray(self.dense[:, rows])
        return Matrix(dense, tuple(group.take(rows) for group in self.groups), self.layout)

    def imaginary(self) -> Matrix:
        """The imaginary part, which holds the derivative after a complex step."""
        groups = tuple(
            Indicators(group.codes, group.width, group.scaled(np.ones(self.rows)).imag)
            for group in self.groups
        )
        return Matrix(np.ascontiguousarray(self.dense.imag), groups, self.layout)

    @staticmethod
    def joined(parts: Sequence[Matrix]) -> Matrix:
        groups = tuple(
            Indicators(
                np.concatenate([group.codes for group in same]),
                same[0].width,
                joined_or_none([group.values for group in same]),
            )
            for same in zip(*(part.groups for part in parts), strict=True)
        )
        return Matrix(np.concatenate([part.dense for part in parts], axis=1), groups, parts[0].layout)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether `dense` is the whole matrix, in order."""
        return not self.groups and np.array_equal(self.layout, np.arange(len(self.dense)))

    @cached_property
    def _crossed(self) -> list[tuple[Indicators, Array]]:
        """The groups, with narrow ones crossed, so that a pass looks up one code for several factors.

        Each comes with an array of factors × cells, which gives the place in the stack of each cell's
        levels.
        """
        crossed: list[tuple[Indicators, Array]] = []
        for group, part in sorted(self._parts(), key=lambda pair: pair[0].width):
            places = np.arange(part.start, part.stop)[None]
            if crossed and (both := crossed[-1][0].crossed_with(group)):
                earlier, their_places = crossed.pop()
                places = np.vstack([their_places.repeat(group.width, axis=1), np.tile(places, earlier.width)])
                group = both
            crossed.append((group, places))
        return crossed

    @property
    def _height(self) -> int:
        return len(self.dense) + sum(group.width for group in self.groups)

    @cached_property
    def _columns(self) -> Array:
        """The design's column for each entry of the stack. Reference levels get a spare one at the end."""
        columns = np.full(self._height, len(self.layout))
        columns[self.layout] = np.arange(len(self.layout))
        return columns

    def _stacked(self, form: Array) -> Array:
        """A square matrix over the design's columns, put in the order of the stack."""
        padded = np.zeros((len(form) + 1, len(form) + 1))
        padded[:-1, :-1] = form
        return padded.take(self._columns, axis=0).take(self._columns, axis=1)

    def _parts(self) -> list[tuple[Indicators, slice]]:
        """Each group with its place in the stack."""
        starts = accumulate((group.width for group in self.groups), initial=len(self.dense))
        return [(g, slice(start, start + g.width)) for g, start in zip(self.groups, starts, strict=False)]

    def _with_groups(self, dense_gram: Array, by_row: Array, weights: Array) -> Array:
        """The Gram matrix of the whole stack. Indicators need only sums by their codes."""
        count, parts = len(dense_gram), self._parts()
        stacked = np.zeros((self._height, self._height))
        stacked[:count, :count] = dense_gram
        codes = [group.codes.astype(np.int32) for group in self.groups]
        for index, (group, part) in enumerate(parts):
            beside_dense = membership(codes[index], group.width, group.scaled(weights)) @ by_row
            stacked[part, :count], stacked[:count, part] = beside_dense, beside_dense.T
            squares = np.bincount(group.codes, group.scaled(group.scaled(weights)), group.width)
            np.fill_diagonal(stacked[part, part], squares)
            for later in range(index + 1, len(parts)):
                other, other_part = parts[later]
                cells = codes[index] * other.width + codes[later]
                sums = np.bincount(cells, group.scaled(other.scaled(weights)), group.width * other.width)
                stacked[part, other_part] = sums.reshape(group.width, other.width)
                stacked[other_part, part] = stacked[part, other_part].T
        return stacked


def _dense_grams(dense: Array, weights: Array) -> Array:
    """XᵀWX as ZᵀZ with Z = √W·X, in which BLAS sees a symmetric product and does half the work."""
    count, rows = dense.shape
    if count <= 32 and len(weights) > max(count / 2, 2):  # There are many outcomes and few columns.
        with np.errstate():  # This restores the buffer's size.
            np.setbufsize(_ROWS_AT_ONCE)  # numpy would copy shorter rows into its buffer to multiply them.
            return _grams_from_products(dense, weights)
    rooted = np.empty((count + -count % 4, rows))  # BLAS is up to a fifth faster on whole sets of four.
    rooted[count:] = 0
    grams = np.empty((len(weights), len(rooted), len(rooted)))
    for gram, own in zip(grams, weights, strict=True):
        np.multiply(dense, np.sqrt(own), out=rooted[:count])
        np.dot(rooted, rooted.T, out=gram)  # Unlike `@`, `np.dot` always lets other threads run.
    return grams[:, :count, :count]


def _grams_from_products(dense: Array, weights: Array) -> Array:
    """Each product of two columns is formed once, and one multiplication applies all the weights."""
    count, rows = dense.shape
    later, earlier = np.tril_indices(count)
    room, sums = np.empty((len(later), min(rows, _ROWS_AT_ONCE))), np.zeros((len(later), len(weights)))
    for start in range(0, rows, _ROWS_AT_ONCE):
        some, their_weights = (array[:, start : start + _ROWS_AT_ONCE] for array in (dense, weights))
        products = room[:, : some.shape[1]]
        for j in range(count):
            np.multiply(some[: j + 1], some[j], out=products[j * (j + 1) // 2 :][: j + 1])
        sums += products @ their_weights.T
    grams = np.empty((len(weights), count, count))
    grams[:, later, earlier] = grams[:, earlier, later] = sums.T
    return grams


def joined_or_none(parts: Sequence[Array | None]) -> Array | None:
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if present else None
