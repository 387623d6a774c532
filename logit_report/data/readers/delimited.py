"""CSV, TSV and other delimited text, plain or compressed.

Arrow reads the rows. Python's csv module looks at the top of the file and, after a fault, finds its line.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, pairwise, tee
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from logit_report.data.numerals import proven_mark
from logit_report.data.readers import encoding
from logit_report.data.readers.archive import limit_growth, open_bytes
from logit_report.data.readers.encoding import Encoding
from logit_report.data.readers.sheet import HEADER_SEARCH_ROWS, Grid, Sheet, count_words, find_header, line_of
from logit_report.data.readers.table import batch_bytes, exceeds, reading
from logit_report.options import Options
from logit_report.support import limits
from logit_report.support.names import IDENTIFIER_NAME, tidy
from logit_report.support.notes import Note
from logit_report.support.questions import Question, refusal

T = TypeVar("T")

_SEPARATORS = ",;\t| "
_NO_CONTENT = _SEPARATORS + "\x1a\0"  # Old programs end a file with Ctrl-Z or zero bytes.
_PIECE = 1 << 20
_MOST_RAGGED = 20


class _File(NamedTuple):
    path: Path
    encoding: Encoding
    lines: int
    has_quotes: bool

    @classmethod
    def scan(cls, path: Path, names: Sequence[str], named: str | None) -> _File:
        """Counts the lines, and detects the encoding from the first piece that goes beyond ASCII."""
        lines, has_quotes, sample = 0, False, b""
        for piece in _pieces(path):
            if not sample or (sample.isascii() and not piece.isascii()):
                # Where a lone \r ends the lines, as on old Macs, a piece may end within a character.
                is_cut = len(piece) == _PIECE + limits.LINE_BYTES
                sample = piece.rpartition(b"\r")[0] if is_cut else piece
            lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == 10)) or piece.count(b"\r")
            has_quotes = has_quotes or b'"' in piece
        chosen = encoding.named(named) if named else encoding.detected(sample, names)
        return cls(path, chosen, lines, has_quotes)

    @contextmanager
    def text(self) -> Iterator[Iterator[str]]:
        try:
            with io.TextIOWrapper(open_bytes(self.path), self.encoding.name, newline="") as text:
                yield chain([text.readline().lstrip("\ufeff")], text)
        except UnicodeError:
            raise encoding.undecodable(self.path) from None


class _Record(NamedTuple):
    line: int
    lines: list[str]  # There are several if a quoted cell holds a line break.
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip(_NO_CONTENT)


def open_delimited(path: Path, names: Sequence[str], options: Options) -> Sheet:
    file = _File.scan(path, names, options.encoding)
    with file.text() as text:
        top = list(_top(text, len))
    found = {
        mark: find_header((_first_record(top[start:], mark) for start in range(len(top))), names)
        for mark in _SEPARATORS
        if mark == "," or any(mark in line for line in top)
    }

    def merit(mark: str) -> tuple[int, ...]:
        """The best separator finds the wanted names, or else the most words. A space is a last resort."""
        (matched, filled), line = found[mark]
        words = count_words(_first_record(top[line:], mark))  # Decimal commas give many cells, but no words.
        return matched, filled > 1 and mark != " ", words, filled, -line

    separator = max(found, key=merit)
    (_, filled), header_line = found[separator]
    if not filled:
        raise refusal("empty_file", file=path.name)
    table = DelimitedTable(file, separator, header_line, options)
    return table.as_grid() if separator == " " else table


class DelimitedTable(Sheet):
    def __init__(self, file: _File, separator: str, header_line: int, options: Options) -> None:
        self.path, self._separator, self._file = file.path, separator, file
        self._budget = options.memory_bytes
        self.header_place = line_of(header_line + 1)
        header, *top = _top(self._records(header_line), lambda record: len(record.lines[0]))
        self._skipped = header.line + len(header.lines) - 1
        top = [record for record in top if not record.is_empty] or [header]
        self.header = [tidy(name) for name in header.cells]
        self.encoding, self.notes = file.encoding, file.encoding.notes
        if _has_row_names(header, top, separator):
            self.header = ["", *self.header]
            self.notes = [*self.notes, Note("row_names")]
        # Some programs end every row with a separator, and others only the header.
        cells = top[0].cells
        surplus = max(self.header, cells, key=len)[min(len(self.header), len(cells)) :]
        self._width = len(self.header) if "".join(surplus).strip() else len(cells)
        self.header = self.header[: self._width]
        self.decimal = options.decimal
        marks = (proven_mark(cell.strip()) for record in top for cell in record.cells[:100] if "," in cell)
        self.point_is_safe = separator == "," and "," not in marks

    def _is_streamed(self, columns: int) -> bool:
        return exceeds(self._budget, self._file.lines, columns)

    def _line(self, row: int) -> int:
        lines = (record.line for record in self._records(self._skipped) if len(record.cells) == self._width)
        return next(islice(lines, row, None))

    def as_grid(self) -> Grid:
        """Reads the table in Python, because Arrow cannot read columns that are aligned with spaces."""
        rows = {record.line: record.cells for record in self._checked_records()}
        self.require_answers()
        rows[self._skipped] = list(self.header)
        empty = [""] * self._width
        lines = [rows.get(line + 1, empty) for line in range(max(rows))]
        grid = Grid(self._file.path, lines, self._skipped - 1, None, self.decimal)
        grid.notes, grid.encoding = self.notes, self.encoding
        return grid

    def _batches(self, places: Sequence[int]) -> Iterator[list[Any]]:
        count, pending = 0, []
        ragged: list[str] = []
        with reading(self._file.path):
            try:
                for batch in self._arrow_reader([str(place) for place in places], ragged):
                    count += len(batch)
                    pending.append(batch)
                    if sum(part.nbytes for part in pending) > batch_bytes(self._budget):
                        yield _joined(pending)
                        pending = []
            except (pa.ArrowInvalid, UnicodeError):
                rows = sum(1 for _ in self._checked_records())
                self.require_answers()
                if rows:  # A file without rows is refused later.
                    raise
            has_surplus = self._width > len(self.header)
            # A quote that is never closed swallows rows without any error.
            if ragged or has_surplus or (self._file.has_quotes and self._skipped + count < self._file.lines):
                for _ in self._checked_records():
                    pass
        if pending:
            yield _joined(pending)

    def _arrow_reader(self, wanted: list[str], ragged: list[str]) -> Any:
        return arrow_csv.open_csv(
            open_bytes(self._file.path),
            arrow_csv.ReadOptions(
                encoding=self._file.encoding.name,
                skip_rows=self._skipped,
                column_names=[str(place) for place in range(self._width)],
                block_size=2 * _PIECE,
            ),
            arrow_csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=self._file.has_quotes,
                invalid_row_handler=partial(_skip, ragged),
            ),
            arrow_csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _records(self, skipped: int) -> Iterator[_Record]:
        """The rows that follow the first `skipped` lines, without the empty ones."""
        line = skipped + 1
        with self._file.text() as text:
            lines: Iterator[str] = islice(text, skipped, None)
            if self._separator == " ":
                lines = (line.strip() + "\n" for line in lines)
            lines, copies = tee(lines)
            reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
            try:
                for cells in reader:
                    record = _Record(line, list(islice(copies, skipped + reader.line_num + 1 - line)), cells)
                    line += len(record.lines)
                    if cells:
                        yield record
            except csv.Error:
                raise refusal("long_cell", line=line_of(line), most=csv.field_size_limit()) from None

    def _checked_records(self) -> Iterator[_Record]:
        """The filled rows, as far as the first that has the wrong number of cells, which is asked about."""
        for record in self._records(self._skipped):
            line, lines, cells = record
            if len(lines) > 1 and self._swallows_rows(lines):
                raise refusal("open_quote", line=line_of(line))
            if record.is_empty:
                continue
            if len(cells) != self._width or "".join(cells[len(self.header) :]).strip():
                text, width = lines[0].strip()[:80], len(self.header)
                self.ask(Question("ragged", line=line_of(line), count=len(cells), width=width, text=text))
                return
            yield record

    def _swallows_rows(self, lines: list[str]) -> bool:
        """Whether one record's lines are rows between stray quotes, rather than a cell with line breaks."""
        try:
            next(csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        return self._width > 2 and all(line.count(self._separator) == self._width - 1 for line in lines)


def _pieces(path: Path) -> Iterator[bytes]:
    """The unpacked file in pieces that end with a line. An overlong line is refused here, before parsing."""
    size = 0
    with io.BufferedReader(open_bytes(path)) as stream:
        while piece := stream.read(_PIECE) + stream.readline(limits.LINE_BYTES):
            last_line_start = max(piece.rfind(b"\n", 0, -2), piece.rfind(b"\r", 0, -2)) + 1
            if len(piece) - last_line_start > limits.LINE_BYTES:
                raise refusal("long_line", file=path.name, megabytes=limits.LINE_BYTES // 10**6)
            size += len(piece)
            limit_growth(path, size)
            yield piece


def _top(rows: Iterable[T], length: Callable[[T], int]) -> Iterator[T]:
    """The first rows, in which the header and separator are looked for. It takes fewer if they are long."""
    seen = 0
    for row in islice(rows, HEADER_SEARCH_ROWS):
        yield row
        seen += length(row)
        if seen > limits.LINE_BYTES:
            return


def _first_record(lines: list[str], separator: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _has_row_names(header: _Record, rows: list[_Record], separator: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading."""
    names = [row.cells[0] for row in rows]
    if not (
        all(len(row.cells) == len(header.cells) + 1 for row in rows)
        and any(row.cells[-1].strip() for row in rows)
        and len(set(names)) == len(rows)
    ):
        return False
    if all(record.lines[0].startswith('"') for record in (header, *rows)):
        return True
    # Without quotes, the extra cell could also come from a decimal comma, or from a missing last heading.
    if separator == "," or (
        IDENTIFIER_NAME.fullmatch(header.cells[0]) and len({row.cells[1] for row in rows}) < len(rows)
    ):
        return False
    return len(rows) > 2 and all(
        a.isdecimal() and b.isdecimal() and int(a) < int(b) for a, b in pairwise(names)
    )


def _skip(ragged: list[str], row: Any) -> str:
    """Arrow passes over a few rows of the wrong length, so that the file's other questions can be found."""
    if row.text.strip(_NO_CONTENT):
        ragged.append(row.text)
    return "skip" if len(ragged) <= _MOST_RAGGED else "error"


def _joined(batches: list[Any]) -> list[Any]:
    return [column.combine_chunks() for column in pa.Table.from_batches(batches).columns]
