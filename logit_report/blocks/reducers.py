"""Partial results that can be added across blocks of rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from logit_report.support.linalg import Array


def add(total: Any, part: Any) -> Any:
    """Tuples add by position, dictionaries by key and everything else with `+`. None adds nothing."""
    if total is None or part is None:
        return part if total is None else total
    if type(total) is tuple:
        return tuple(map(add, total, part))
    if isinstance(total, dict):
        for key, value in part.items():
            total[key] = add(total.get(key), value)
        return total
    return total + part


@dataclass(frozen=True)
class Extent:
    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, values: Array) -> Extent:
        return cls(float(values.min()), float(values.max())) if values.size else cls()

    def __add__(self, other: Extent) -> Extent:
        return Extent(min(self.low, other.low), max(self.high, other.high))


@dataclass(frozen=True)
class Largest:
    """Keeps the `most` records with the largest first entry. Each record is a row of an array."""

    records: Array
    most: int

    @classmethod
    def of(cls, records: Array, most: int) -> Largest:
        if len(records) > most:
            records = records[records[:, 0] >= np.partition(records[:, 0], -most)[-most]]
        return cls(records[np.argsort(-records[:, 0], kind="stable")[:most]], most)

    def __add__(self, other: Largest) -> Largest:
        return Largest.of(np.concatenate([self.records, other.records]), self.most)


class Tally:
    """Sums of values per distinct key. `values` has one row per key."""

    def __init__(self, keys: Array, values: Array) -> None:
        self._parts = [_grouped(keys, values)]

    def __add__(self, other: Tally) -> Tally:
        self._parts += other._parts
        # Merging only when the backlog has doubled keeps the total cost near linear.
        if sum(len(keys) for keys, _ in self._parts[1:]) > len(self._parts[0][0]):
            self.totals()
        return self

    def totals(self) -> tuple[Array, Array]:
        """The keys in ascending order, and their sums."""
        if len(self._parts) > 1:
            keys, values = zip(*self._parts, strict=True)
            self._parts = [_grouped(np.concatenate(keys), np.concatenate(values))]
        return self._parts[0]


def coded(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, unsorted, and each key's place among them. Hashing is faster than sorting."""
    codes, distinct = pd.factorize(keys)
    return distinct, codes


def sum_by_code(codes: Array, values: Array, size: int) -> Array:
    """Add up the rows of `values` that share a code."""
    if values.ndim == 1:
        return np.bincount(codes, values, size)
    return np.asarray(membership(codes, size, np.ones(len(codes))) @ values)


def membership(codes: Array, size: int, weights: Array) -> sparse.csc_array:
    """A sparse matrix of codes × rows of data, which holds each row's weight at its code."""
    starts = np.arange(len(codes) + 1, dtype=np.int32)
    return sparse.csc_array((weights, codes.astype(np.int32, copy=False), starts), shape=(size, len(codes)))


def _grouped(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct, codes = np.unique(keys, return_inverse=True)
    return distinct, sum_by_code(codes, values, len(distinct))
