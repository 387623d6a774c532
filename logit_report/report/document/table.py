"""The one table model that every format is written from."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import ClassVar, Literal

_WHOLE_PART = re.compile(r"[(<> −]*(?:[\d,]+|∞|(?=\.))")
_Path = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Cell:
    """`values` are the unrounded numbers behind the text."""

    text: str = ""
    values: tuple[float, ...] = ()

    def __str__(self) -> str:
        return self.text

    def marked(self, mark: str) -> Cell:
        return replace(self, text=self.text + mark)

    @property
    def whole_part(self) -> str:
        """What stands left of the first number's decimal point."""
        found = _WHOLE_PART.match(self.text) if self.values else None
        return found[0] if found else ""


@dataclass(frozen=True)
class Scale:
    """The logarithmic axis of a forest column."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def place(self, ratio: float) -> float:
        """How far along the axis a ratio lies, from 0 to 1. One beyond the axis is put at its end."""
        return math.log(min(max(ratio, self.low), self.high) / self.low) / math.log(self.high / self.low)


@dataclass(frozen=True)
class Column:
    """`parts` name a cell's values where it has several. A column with a `scale` is drawn, not written."""

    title: str
    parts: Sequence[str] = ()
    group: str = ""
    scale: Scale | None = None


@dataclass(frozen=True)
class Row:
    """A "panel" heads one part of a stacked table, and a "ruled" row has a line above it."""

    label: str
    cells: Sequence[Cell] = ()
    indent: int = 0
    role: Literal["body", "heading", "panel", "ruled"] = "body"


@dataclass(frozen=True)
class Table:
    """`key` is what a text cites it by (see `citations.cite_table`).

    `number` ("A2") and `label` ("Table A2") are filled in when a document is written.
    """

    kind: ClassVar[str] = "table"
    title: str
    stub: str  # This is the title of the column of labels.
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = field(default_factory=list)
    key: str = ""
    verbatim: bool = False  # Its labels are code, and so get no capitals.
    number: str = ""
    label: str = ""

    @property
    def full_title(self) -> str:
        return f"{self.label}. {self.title}" if self.label else self.title

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper row of headers, as titles and spans; empty if there is none."""
        spans = [(title, len(list(same))) for title, same in groupby(c.group for c in self.columns)]
        return spans if any(title for title, _ in spans) else []

    @property
    def has_forest(self) -> bool:
        return any(column.scale for column in self.columns)

    def cells(self, row: Row) -> list[Cell]:
        return [*row.cells, *[Cell()] * (len(self.columns) - len(row.cells))]

    def aligned(self) -> Iterator[tuple[Row, list[tuple[str, Cell]]]]:
        """Each cell with the characters that, printed invisibly before it, align its decimal point."""
        rule = next((place for place, row in enumerate(self.rows) if row.role == "ruled"), len(self.rows))
        for rows in (self.rows[:rule], self.rows[rule:]):  # Statistics beneath a rule align among themselves.
            grid = list(map(self.cells, rows))
            widest = [max((cell.whole_part for cell in cells), key=len) for cells in zip(*grid, strict=True)]
            for row, cells in zip(rows, grid, strict=True):
                yield row, [(_lead(cell, wide), cell) for cell, wide in zip(cells, widest, strict=True)]

    def without_forest(self) -> Table:
        return self.with_columns([place for place, column in enumerate(self.columns) if not column.scale])

    def with_columns(self, places: Sequence[int]) -> Table:
        grid = zip(self.rows, map(self.cells, self.rows), strict=True)
        rows = [replace(row, cells=[cells[place] for place in places]) for row, cells in grid]
        return replace(self, columns=[self.columns[place] for place in places], rows=rows)


def stacked(parts: Sequence[Table]) -> Table:
    """Tables with the same columns, each under its title. One alone needs no heading."""
    if len(parts) == 1:
        return parts[0]
    rows = [row for part in parts for row in (Row(part.title, role="panel"), *part.rows)]
    return replace(parts[0], rows=rows)


def side_by_side(parts: Sequence[Table]) -> Table:
    """Each table becomes a group of columns under its title. Rows are matched by their labels."""
    by_path = [dict(_paths(part.rows)) for part in parts]
    first_seen = {path: rank for rank, path in enumerate(dict.fromkeys(p for rows in by_path for p in rows))}
    rows = []
    for path in sorted(first_seen, key=lambda p: [first_seen[p[:depth]] for depth in range(1, len(p) + 1)]):
        found = [own.get(path) for own in by_path]
        cells = [cell for part, row in zip(parts, found, strict=True) for cell in part.cells(row or Row(""))]
        rows.append(replace(next(filter(None, found)), cells=cells))
    columns = [replace(column, group=part.title) for part in parts for column in part.columns]
    return replace(parts[0], columns=columns, rows=rows)


def _paths(rows: Sequence[Row]) -> Iterator[tuple[_Path, Row]]:
    """A row's path is its label after those of the rows that it stands under."""
    above: list[tuple[int, _Path]] = [(-2, ())]
    seen: Counter[tuple[_Path, str]] = Counter()
    for row in rows:
        depth = -1 if row.role == "panel" else row.indent
        while above[-1][0] >= depth:
            above.pop()
        parent = above[-1][1]
        seen[parent, row.label] += 1
        above.append((depth, (*parent, (row.label, seen[parent, row.label]))))
        yield above[-1][1], row


def _lead(cell: Cell, widest: str) -> str:
    """The padding that aligns a cell with the column's `widest` whole part. A word is taken as one digit."""
    own = len(cell.whole_part) if cell.values else 1
    return widest[: max(len(widest) - own, 0)] if cell.text else ""
