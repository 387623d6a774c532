"""Tables that people lay out by hand, which may have titles above the header, empty rows and totals."""

from __future__ import annotations

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logit_report.blocks.sources import Memory, Source, Stream, in_threads
from logit_report.data.cells import Chunk, from_text, spelling_of
from logit_report.data.readers import total_labels
from logit_report.data.readers.table import InputTable, positions
from logit_report.support.linalg import Array
from logit_report.support.names import fold_name, plain_number, tidy
from logit_report.support.questions import Question

HEADER_SEARCH_ROWS = 100

# A batch holds some rows: their columns of Arrow text, keyed by place in the header, and their positions.
Batch = tuple[Mapping[int, Any], Array]


def find_header(rows: Iterable[Sequence[object]], names: Sequence[str]) -> tuple[tuple[int, int], int]:
    """The header's score and row. The score counts the wanted names in a row, and then its filled cells."""
    wanted = {fold_name(name) for name in names}
    best, header_row, header = (0, 0), 0, [""]
    for place, row in enumerate(islice(rows, HEADER_SEARCH_ROWS)):
        cells = [fold_name(str(cell)) if cell != "" else "" for cell in row]
        score = len(wanted.intersection(cells)), len(cells) - cells.count("")
        if score[0] > best[0] or (score[0] == best[0] and _is_title(header, cells)):
            best, header_row, header = score, place, cells
        elif wanted and best[0] == len(wanted) and place > header_row + 3:
            break
    return best, header_row


def _is_title(earlier: Sequence[str], later: Sequence[str]) -> bool:
    """Whether the earlier row is a title or a caption, and the later one more likely the header.

    Having fewer filled cells is not enough, since pandas and R leave the heading of their row names empty.
    """
    above, below = list(filter(None, earlier)), list(filter(None, later))
    if above[1:] and above[0].endswith(":") and above[0] not in below and set(above[1:]) <= set(below):
        return True  # It is a caption such as "Variables:, y, x".
    is_much_wider = len(below) >= 2 * len(above)
    return len(below) > len(above) and (is_much_wider or count_words(later) > count_words(earlier))


def count_words(row: Sequence[str]) -> int:
    """The number of cells that hold a letter, apart from the first, which may name the row."""
    return sum(any(map(str.isalpha, cell)) for cell in row[1:])


class Sheet(InputTable):
    has_types = False
    sheet: str | None = None  # Only a workbook's sheets have names.
    decimal: str | None = None

    @abstractmethod
    def _batches(self, places: Sequence[int]) -> Iterator[list[Any]]:
        """These columns of the rows below the header, as Arrow text with null for an empty cell."""

    @abstractmethod
    def _line(self, row: int) -> int:
        """The line of the file, or the row of the worksheet, that holds this row of the batches."""

    def _is_streamed(self, columns: int) -> bool:
        return False

    def locate(self, position: int) -> Question:
        return line_of(self._line(position + bisect_right(self._empty_rows, position)), self.sheet)

    def top(self, rows: int) -> list[list[str]]:
        arrays = [
            array[: rows + len(self._empty_rows)] for array in next(self._batches(range(len(self.header))))
        ]
        filled = ~_empty(arrays)
        return [array.filter(filled).fill_null("").to_pylist() for array in arrays] if filled.any() else []

    def summary_rows(self, in_every_column: bool) -> total_labels.Rows:
        if not in_every_column:
            return total_labels.among(self._first_labels)
        batches = self._data_rows(range(len(self.header)))
        return total_labels.among(cell for batch in batches for cell in self._labels(batch, batch[0]))

    def _labels(self, batch: Batch, places: Iterable[int]) -> Iterator[tuple[str, int, object]]:
        arrays, position = batch
        for place in places:
            found = pc.indices_nonzero(pc.match_substring_regex(arrays[place], total_labels.ANY))
            found = found[-total_labels.MOST_ROWS :]
            for row, label in zip(found.to_pylist(), arrays[place].take(found).to_pylist(), strict=True):
                yield self.header[place], int(position[row]), label

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        parse = partial(self._parse, columns, keep_text)
        read = partial(self._data_rows, sorted({0, *columns.values()}))
        if self._is_streamed(len(columns)):
            return Stream[Chunk](read, lambda batch: [parse(batch)]).stored()
        return Memory(list(in_threads(parse, read())))

    def _parse(self, columns: Mapping[str, int], keep_text: Collection[str], batch: Batch) -> Chunk:
        arrays, position = batch
        read = partial(from_text, decimal=self.decimal, point_is_safe=self.point_is_safe)
        return Chunk({name: read(arrays[at], name in keep_text) for name, at in columns.items()}, position)

    def _data_rows(self, places: Sequence[int]) -> Iterator[Batch]:
        """The rows that are not empty. `places` includes the first column, where people write "Total"."""
        start = 0
        self._first_labels: list[tuple[str, int, object]] = []
        self._empty_rows: list[int] = []  # Each is given as the number of filled rows above it.
        for arrays in self._batches(places):
            if (empty := _empty(arrays)).any():
                rows = start + len(self._empty_rows) + np.arange(len(empty))
                filled = ~np.isin(rows, self._wholly_empty)  # A row with other cells is only incomplete.
                self._empty_rows += (start + np.cumsum(filled)[~filled]).tolist()
                arrays = [array.filter(filled) for array in arrays]
            position = positions(start, len(arrays[0]))
            start += len(position)
            if len(position):
                batch = dict(zip(places, arrays, strict=True)), position
                self._first_labels += self._labels(batch, [0])
                yield batch

    @cached_property
    def _wholly_empty(self) -> Array:
        every_column = range(len(self.header))
        return np.flatnonzero(np.concatenate([_empty(arrays) for arrays in self._batches(every_column)]))


class Grid(Sheet):
    """A sheet that is already in memory as rows of cells."""

    def __init__(
        self,
        path: Path,
        rows: Sequence[Sequence[Any]],
        header_row: int,
        sheet: str | None,
        decimal: str | None,
    ) -> None:
        self.path, self.sheet, self.decimal = path, sheet, decimal
        self._rows = rows[header_row + 1 :]
        self._first_line = header_row + 2
        self.header = [tidy(str(plain_number(c) if isinstance(c, float) else c)) for c in rows[header_row]]
        self.header_place = line_of(header_row + 1, sheet)

    def _batches(self, places: Sequence[int]) -> Iterator[list[Any]]:
        # A sheet repeats most of its values, and spelling a number takes ten times as long as finding it.
        spelt = lru_cache(4096, typed=True)(lambda cell: spelling_of(cell, self.decimal or ".") or None)
        yield [pa.array([spelt(row[at]) for row in self._rows], pa.string()) for at in places]

    def _line(self, row: int) -> int:
        return row + self._first_line


def line_of(number: int, sheet: str | None = None) -> Question:
    return Question("line" if sheet is None else "sheet_row", number=str(number), sheet=sheet)


def _empty(arrays: Sequence[Any]) -> Array:
    """Marks the rows that hold nothing in these columns."""
    empty = np.ones(len(arrays[0]), bool)
    for array in arrays:
        empty &= pc.utf8_is_space(array).fill_null(True).to_numpy(zero_copy_only=False)
        if not empty.any():
            break
    return empty
