"""Blocks of complete rows, before and after their design matrix is built."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from logit_report.blocks.matrix import Matrix, joined_or_none
from logit_report.support.linalg import Array


class LazyColumns(Mapping[str, Array]):
    """Columns that take no memory until one is asked for. `rows` chooses the part of each that is given."""

    def __init__(
        self, names: Iterable[str], read: Callable[[str], Array], rows: Array | slice = slice(None)
    ) -> None:
        self._names = dict.fromkeys(names)
        self._read = read
        self._rows = rows

    @classmethod
    def of(cls, columns: Mapping[str, Array], names: Iterable[str], rows: Array | slice) -> LazyColumns:
        # Two selections are merged into one, so that reading a few rows does not first copy many.
        if isinstance(columns, cls) and isinstance(earlier := columns._rows, np.ndarray):
            return cls(names, columns._read, earlier[rows])
        return cls(names, columns.__getitem__, rows)

    def __getitem__(self, name: str) -> Array:
        return self._read(name)[self._rows]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with `position` giving their places in it.

    `frequency` is the number of observations that each row stands for, and `weight` is that number times
    their sampling weight. Either is None where it would be 1 throughout. `roles` holds the design's columns,
    such as "cluster" and "strata", and under "replicates" an array of rows × replicate factors.
    """

    columns: Mapping[str, Array]
    position: Array
    y: Array
    frequency: Array | None = None
    weight: Array | None = None
    offset: Array | None = None
    roles: Mapping[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.position)

    @property
    def frequencies(self) -> Array:
        return np.ones(len(self)) if self.frequency is None else self.frequency

    @property
    def weights(self) -> Array:
        return np.ones(len(self)) if self.weight is None else self.weight

    def weigh(self, values: Array) -> Array:
        return values if self.weight is None else values * self.weight

    def take(self, rows: Array | slice) -> Rows:
        """The rows at a slice or an array of places."""
        return self._with(LazyColumns.of(self.columns, self.columns, rows), lambda values: values[rows])

    def where(self, chosen: Array) -> Rows:
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def keeping(self, names: Iterable[str]) -> Rows:
        return replace(self, columns=LazyColumns.of(self.columns, names, slice(None)))

    def setting(self, values: Mapping[str, Any]) -> Rows:
        """The same rows with some variables changed, to an array or to one value for all."""
        changed = {name: np.broadcast_to(value, len(self)) for name, value in values.items()}
        return replace(self, columns=ChainMap(changed, self.columns))  # type: ignore[arg-type]

    def detached(self) -> Rows:
        """The same rows in arrays of their own, which no longer keep a larger table alive."""
        return self._with({name: np.array(values) for name, values in self.columns.items()}, np.array)

    @staticmethod
    def joined(parts: Sequence[Rows]) -> Rows:
        return Rows(
            _joined([part.columns for part in parts]),
            np.concatenate([part.position for part in parts]),
            np.concatenate([part.y for part in parts]),
            joined_or_none([part.frequency for part in parts]),
            joined_or_none([part.weight for part in parts]),
            joined_or_none([part.offset for part in parts]),
            _joined([part.roles for part in parts]),
        )

    def _with(self, columns: Mapping[str, Array], change: Callable[[Array], Array]) -> Rows:
        frequency, weight, offset = (
            None if values is None else change(values)
            for values in (self.frequency, self.weight, self.offset)
        )
        roles = {role: change(values) for role, values in self.roles.items()}
        return Rows(columns, change(self.position), change(self.y), frequency, weight, offset, roles)


def _joined(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class Block:
    """Rows with their design matrix.

    A plain numeric predictor is stored once, in the matrix: `held` gives its row there, its centre and
    its scale. `rows.columns` has the other variables, and `columns` has all.
    """

    rows: Rows
    matrix: Matrix
    held: Mapping[str, tuple[int, float, float]]

    @property
    def columns(self) -> Mapping[str, Array]:
        return LazyColumns([*self.held, *self.rows.columns], self._column)

    def unencoded(self) -> Rows:
        return replace(self.rows, columns=self.columns)

    def take(self, rows: Array | slice) -> Block:
        return Block(self.rows.take(rows).detached(), self.matrix.take(rows), self.held)

    @staticmethod
    def joined(parts: Sequence[Block]) -> Block:
        rows = Rows.joined([part.rows for part in parts])
        return Block(rows, Matrix.joined([part.matrix for part in parts]), parts[0].held)

    def _column(self, name: str) -> Array:
        if name not in self.held:
            return self.rows.columns[name]
        row, centre, scale = self.held[name]
        return np.asarray(self.matrix.dense[row] * scale + centre)
