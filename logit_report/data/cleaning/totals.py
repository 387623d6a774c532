"""Finds rows of totals, which people add to a table and which would pass for observations.

Only arithmetic is proof. A label is not, since "total" is also a kind of hip replacement and "Max" is a name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.reducers import Extent
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.variables import Reader
from logit_report.data.readers import total_labels
from logit_report.data.readers.table import InputTable
from logit_report.options import Options
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.questions import Question

_SMALL_TABLE = 5000  # A table of groups with at most this many rows is searched in every column.
_MOST_LABELS = 20  # Each label costs a pass over the rows, so only the last ones are tried.

_Measures = Mapping[str, Callable[[Chunk], Array]]  # Each gives the numbers that a total would sum up.


@dataclass(frozen=True)
class _Comparison:
    """One column's values in the suspect rows, beside a summary of those in ordinary rows."""

    suspects: list[float]
    total: float
    filled: int
    nonzero: int
    extent: Extent

    def __add__(self, other: _Comparison) -> _Comparison:
        return _Comparison(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def exceeds(self) -> bool:
        """Whether every suspect is larger in size than every ordinary value."""
        return bool(np.abs(self.suspects).min() > max(-self.extent.low, self.extent.high) > 0)

    def adds_up(self, tolerance: float = 1e-4) -> bool:
        """Whether the suspects are subtotals, or one of them is the grand total."""
        sums = [sum(self.suspects), *self.suspects]
        return any(abs(value - self.total) <= tolerance * abs(self.total) < np.inf for value in sums)


def without_totals(table: InputTable, columns: Columns, outcome: str | None, options: Options) -> Columns:
    """Asks about rows of totals, and leaves them out, so that the other questions can be found."""
    groups = options.grouping_columns
    numeric = {
        name: partial(_values, reader)
        for name, reader in columns.readers.items()
        if reader.variable.levels is None and name not in groups
    }
    is_small_grouped = bool(options.counts or options.trials) and columns.rows <= _SMALL_TABLE
    labelled = {**table.summary_rows(is_small_grouped), **_levels_like_summaries(columns)}
    labelled = {key: rows for key, rows in labelled.items() if 0 < len(rows) < total_labels.MOST_ROWS}
    everyone = sorted({row for rows in labelled.values() for row in rows})
    for (name, label), rows in _with_subtotals_pooled(labelled):
        if len(rows) > 1 and not re.match(total_labels.SUM, label):
            continue  # On several rows, a label such as N means "no" and not a count.
        frequency = _frequency(columns, options, None if name == outcome else outcome)
        # A total leaves out any other summary rows, but a label that is a real category counts towards it.
        for left_out in [rows] if rows == everyone else [rows, everyone]:
            compared = columns.chunks.sum(partial(_compared, frequency or numeric, rows, left_out))
            if _sums_up(label, compared, bool(frequency)):
                key = "labelled_total" if name else "indexed_total"
                table.ask(Question(key, position=rows[0], name=name, cell=label))
                return _without(columns, everyone)
    for row in (columns.rows - 1, 0) if is_small_grouped or not table.has_types else ():
        if question := _about_unlabelled_total(columns, numeric, row):
            table.ask(question)
            return _without(columns, [row])
    return columns


def _without(columns: Columns, rows: list[int]) -> Columns:
    """The columns without these rows, which may have held their largest values."""
    chunks = columns.chunks.map(lambda chunk: chunk[~np.isin(chunk.position, rows)])
    readers = {name: replace(reader, extent=None) for name, reader in columns.readers.items()}
    return Columns(chunks, readers, columns.rows - len(rows))


def _about_unlabelled_total(columns: Columns, numeric: _Measures, row: int) -> Question | None:
    """A row without a label is a total only if each of its numbers sums up enough others."""
    if not any(columns.chunks.sum(partial(_is_largest_in_its_chunk, numeric, row))):
        return None
    compared = columns.chunks.sum(partial(_compared, numeric, [row], [row]))
    filled = {name: found for name, found in compared.items() if not np.isnan(found.suspects[0])}
    if all(found.adds_up() for found in filled.values()):
        for name, found in filled.items():
            if found.exceeds() and found.nonzero >= (9 if len(filled) == 1 else 4):
                return Question("total", position=row, name=name, cell=f"{found.suspects[0]:.15g}")
    return None


def _is_largest_in_its_chunk(measures: _Measures, row: int, chunk: Chunk) -> list[bool]:
    """Whether the row holds each column's largest value. This quick test clears nearly every ordinary row."""
    if not len(chunk.position) or not chunk.position[0] <= row <= chunk.position[-1]:
        return []
    place = row - chunk.position[0]
    sizes = (np.abs(measure(chunk)) for measure in measures.values())
    return [np.count_nonzero(size >= size[place]) == 1 for size in sizes]


def _levels_like_summaries(columns: Columns) -> total_labels.Rows:
    """The rows in which a categorical column of the model has a level such as "Total"."""
    return {
        (name, level): columns.rows_with(name, [code], total_labels.MOST_ROWS)
        for name, reader in columns.readers.items()
        for code, level in enumerate((reader.variable.levels or ())[: limits.PARAMETERS])
        if total_labels.IN_ANY_COLUMN.match(str(level))
    }


def _with_subtotals_pooled(labelled: total_labels.Rows) -> list[tuple[tuple[str, str], list[int]]]:
    """Lists the rows of each label, and pools subtotals, as "M Total" and "F Total" add up only together."""
    pools: dict[str, tuple[str, list[int]]] = {}
    for (name, label), rows in labelled.items():
        if re.match(total_labels.SUM, label):
            pools.setdefault(name, (label, []))[1].extend(rows)
    pooled = [((name, label), sorted(rows)) for name, (label, rows) in pools.items()]
    return list(labelled.items())[-_MOST_LABELS:] + [pool for pool in pooled if pool not in labelled.items()]


def _frequency(columns: Columns, options: Options, outcome: str | None) -> _Measures:
    """In a table of groups, a total must sum up the other rows' counts, and also their events."""
    size = options.trials or options.counts
    if size not in columns.readers:
        return {}
    frequency = partial(_values, columns.readers[size])
    if outcome is None:
        return {"count": frequency}
    events = partial(_values, columns.readers[outcome])
    return {"count": frequency, "events": events if options.trials else partial(_product, frequency, events)}


def _sums_up(label: str, compared: Mapping[str, _Comparison], is_grouped: bool) -> bool:
    """Whether the rows hold the statistic that their label names."""
    found = [c for c in compared.values() if not np.isnan(c.suspects).any()]
    if re.match(total_labels.SUM, label):
        if is_grouped:
            return bool(found) and all(c.adds_up(1e-12) and c.filled > len(c.suspects) for c in found)
        return any(c.exceeds() and c.adds_up() for c in found)
    if not any(
        len(c.suspects) == 1 and c.filled > 20 and c.extent.high - c.extent.low not in (0, 1) for c in found
    ):
        return False  # With so few rows or values, a match could be a coincidence.
    held = np.array([c.suspects[0] for c in found])
    if re.match(total_labels.AVERAGE, label):
        means = np.array([c.total / max(c.filled, 1) for c in found])
        roundings = [np.round(means, digits) for digits in range(1, 5)]
        return bool(np.isclose([means, *roundings], held, rtol=1e-4, atol=0).any(axis=0).all())
    statistics = {
        total_labels.LARGEST: [c.extent.high for c in found],
        total_labels.SMALLEST: [c.extent.low for c in found],
        total_labels.COUNT: [c.filled for c in found],
    }
    return any(re.match(kind, label) and values == held.tolist() for kind, values in statistics.items())


def _compared(
    measures: _Measures, rows: list[int], left_out: list[int], chunk: Chunk
) -> dict[str, _Comparison]:
    suspects, ordinary = np.isin(chunk.position, rows), ~np.isin(chunk.position, left_out)
    found = {}
    for name, measure in measures.items():
        values = measure(chunk)
        others = values[ordinary & ~np.isnan(values)]
        counts = len(others), int(np.count_nonzero(others))
        found[name] = _Comparison(values[suspects].tolist(), others.sum(), *counts, Extent.of(others))
    return found


def _values(reader: Reader, chunk: Chunk) -> Array:
    values = reader.read(chunk.cells[reader.variable.name]).astype(float, copy=False)
    return values if reader.variable.levels is None else np.where(values < 0, np.nan, values)


def _product(left: Callable[[Chunk], Array], right: Callable[[Chunk], Array], chunk: Chunk) -> Array:
    return np.asarray(left(chunk) * right(chunk))
