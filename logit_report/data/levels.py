"""The levels of a factor or of the outcome, and their order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cells import narrowed
from logit_report.errors import LogitReportError, RowError, listed
from logit_report.formula.expressions import evaluate, is_condition, text_levels
from logit_report.formula.functions import Labels
from logit_report.formula.parser import Expression
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.names import level_finder, plain_number, single_precision
from logit_report.support.notes import Note
from logit_report.support.questions import refusal

T = TypeVar("T")
Counts = dict[float, float]  # It counts the observations of each number, or of each code of text.


@dataclass(frozen=True)
class Levels:
    """A variable's levels, with the reference first.

    `labels` are the values as the user knows them, and `keys` are the numbers or codes that the rows hold.
    """

    labels: tuple[Any, ...]
    keys: Array
    natural: tuple[int, ...]  # It lists the levels' codes in their order before the reference came first.
    notes: tuple[Note, ...] = ()  # They state, under the table, any guess about these levels.

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def of(
        cls,
        keys: Sequence[float],
        labels: Sequence[Any],
        name: str,
        order: Sequence[Any] | None,
        row_of: Callable[[float], int] | None = None,
    ) -> Levels:
        """Puts levels in the given `order`. If that lacks one, `row_of` finds its row for the refusal."""
        places = list(range(len(labels)))
        if order is not None:
            ranks = list(map(level_finder(order), labels))
            if unlisted := [label for label, rank in zip(labels, ranks, strict=True) if rank is None]:
                row = row_of(keys[ranks.index(None)]) if row_of else None
                raise refusal("unlisted_level", name, row, cell=unlisted[0], levels=order, others=unlisted)
            places.sort(key=lambda place: ranks[place] or 0)
        return cls(tuple(labels[p] for p in places), np.array(keys)[places], tuple(range(len(places))))

    def with_first(self, first: int) -> Levels:
        order = [first, *(code for code in range(len(self)) if code != first)]
        labels, natural = tuple(self.labels[k] for k in order), tuple(np.argsort(order).tolist())
        return replace(self, labels=labels, keys=self.keys[order], natural=natural)

    def codes(self, values: Array) -> Array:
        """Each value's level, or −1 if it has none."""
        if values.dtype.kind == "i" and values.dtype.itemsize <= 2 and self.keys.dtype.kind == "i":
            table = np.full(max(self.keys.max(), values.max(initial=0)) + 1, -1)
            table[self.keys] = np.arange(len(self))
            return narrowed(table, len(self)).take(values)
        order = np.argsort(self.keys)
        if len(order) == 2:
            codes = order.take((values > self.keys.min()).view(np.int8))
        else:
            codes = order.take(np.searchsorted(self.keys[order], values), mode="clip")
        codes[self.keys.take(codes) != values] = -1
        return narrowed(codes, len(self))


def first_row(source: Source[T], read: Callable[[T], tuple[Array, Array]], key: float) -> int:
    """Finds the row in which a raw value first occurs. `read` gives a block's values and their positions."""
    return min(source.sum(partial(_first_in_block, read, key)))


def _first_in_block(read: Callable[[T], tuple[Array, Array]], key: float, block: T) -> list[int]:
    values, position = read(block)
    return list(position[values == key][:1])


def raw_values(expression: Expression, rows: Rows) -> Array:
    """An expression's finite numbers, or its codes if it is text."""
    if expression.column is None and expression.name in rows.columns:  # A contrast set the term itself.
        return rows.columns[expression.name]
    values = evaluate(expression.node, rows.columns)
    if isinstance(values, Labels):
        return values.codes
    if expression.column is None:
        require_finite(expression, values, rows)
    return np.asarray(values)


def require_finite(expression: Expression, values: Array, rows: Rows) -> None:
    if values.shape[-1:] != (len(rows),):
        raise LogitReportError(f"{expression.name} must give one number for every row.")
    usable = np.atleast_2d(np.abs(values) < limits.MAGNITUDE).all(axis=0)
    if not usable.all():
        row = int(np.argmin(usable))
        inputs = ", ".join(f"{name} = {rows.columns[name][row]:g}" for name in expression.variables)
        raise RowError(
            rows.position[row],
            f"{expression.name} has no finite value where {inputs}. Correct or remove such rows, or use "
            "another function, such as log1p(x) for log(x).",
        )


def count_values(values: Array, count: Array | None, most: int) -> Counts:
    """The observations of each distinct value. Only `most` + 1 are kept, since the caller refuses more."""
    if values.dtype.kind == "i":
        frequency = np.bincount(values, count)
        keys = np.flatnonzero(frequency)
        frequency = frequency[keys]
    elif count is None:
        keys, frequency = np.unique(values, return_counts=True)
    else:
        keys = np.unique(values)
        frequency = np.bincount(np.searchsorted(keys, values), count)
    return dict(zip(keys[: most + 1].tolist(), frequency.tolist(), strict=False))


def labels_of(keys: Sequence[float], expression: Expression, boolean: bool) -> list[Any]:
    """The user's values behind raw ones."""
    if (text := text_levels(expression.node)) is not None:
        return [text[int(key)] for key in keys]
    return list(map(bool if boolean or is_condition(expression.node) else as_typed, keys))


def as_typed(key: float) -> int | float:
    """A number as it was typed: 0.1, and not the 0.10000000149 that a 32-bit column makes of it."""
    short = float(f"{key:.6g}")
    return plain_number(short if key % 1 and single_precision(short) == key else key)


def unseen_level(name: str, level: object, levels: tuple[object, ...], position: int) -> RowError:
    return RowError(
        position,
        f"{name!r} is {level!r}, a level that the model was not fitted on. Use one of {listed(levels, 20)}.",
    )
