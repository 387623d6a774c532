"""The interface that every reader offers, and the helpers that they share."""

from __future__ import annotations

import errno
import math
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logit_report.blocks.sources import THREADS, Memory, Source, in_threads
from logit_report.data.cells import Cells, Chunk, Numbers
from logit_report.data.readers import total_labels
from logit_report.data.readers.encoding import Encoding
from logit_report.errors import LogitReportError, RowError, closest
from logit_report.support.linalg import Array
from logit_report.support.names import POWERS, matching_columns
from logit_report.support.notes import Note
from logit_report.support.questions import Question, QuestionError, nearest, refusal

CHUNK_ROWS = 1 << 18
_CACHE_BYTES = 6 << 20
_BYTES_PER_CELL = 24  # This covers the column as read, the reader's buffers and the design matrix.


class Code(NamedTuple):
    """One value in a column of a Stata or SPSS file, with its label and the number of cells that hold it."""

    label: str | None
    cells: int


class InputTable(ABC):
    """A table whose header is known, and whose columns are read on request.

    It also collects the questions about its data, so that they can all be asked in one message.
    """

    header: Sequence[str]
    path: Path | None = None
    index: pd.Index[Any] | None = None
    has_types = True  # It is False in text files and workbooks, whose cells all arrive as text.
    point_is_safe = False  # It is True if commas separate the cells and no early cell has a decimal comma.
    encoding = Encoding()
    notes: Sequence[Note] = ()
    questions: Sequence[Question] = ()
    header_place: Question | None = None  # This clause says on which line the header stands.
    afterword: Question | None = None  # It ends every refusal if the wrong sheet may have been read.

    # Only Stata, SPSS and SAS files declare the rest. The last two are known once the columns are read.
    labels: Mapping[int, str] = {}  # Variable labels are keyed by place in the header.
    saved_weight: str | None = None  # SPSS was weighting rows by this column when it saved the file.
    codes: Mapping[str, Mapping[Any, Code]] = {}  # It has the values of each labelled or nominal column.
    levels_by_code: Mapping[str, Mapping[Any, str]] = {}  # It has those columns that became categories.

    @abstractmethod
    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        """Reads `columns`, which maps names to places in the header. Those in `keep_text` are not parsed."""

    def find(self, names: Iterable[str]) -> dict[str, int]:
        """Each name's place in the header."""
        found = matching_columns(names, self.header)
        if unclear := [self._about_name(name, places) for name, places in found.items() if len(places) != 1]:
            doubts = self.encoding.doubts(self.header)
            raise QuestionError(*self.questions, *doubts, *unclear, afterword=self.afterword)
        return {name: places[0] for name, places in found.items()}

    def _about_name(self, name: str, places: Sequence[int]) -> Question:
        if places:
            question = Question("repeated_column", name, places=[place + 1 for place in places])
            question.place = self.header_place
            return question
        if name[-1:] in POWERS and name[:-1] in self.header:
            return Question("power", name, term=f"I({name[:-1]}**{POWERS[name[-1]]})")
        # SPSS shows variable labels in its dialogues, so people take them for names.
        by_label = {label: self.header[place] for place, label in self.labels.items()}
        meant = nearest(name, self.header) or nearest(
            by_label.get(closest(name, by_label) or "", ""), self.header
        )
        return Question("no_column", name, nearest=meant, names=list(self.header))

    def top(self, rows: int) -> list[list[str]]:
        """Every column's first cells, as text. Formats that nobody edits by hand give none."""
        return []

    def summary_rows(self, in_every_column: bool) -> total_labels.Rows:
        """The rows that say "Total" or the like, in the first column or in every column."""
        return {}

    def ask(self, *questions: Question) -> None:
        """Keeps questions for `require_answers`, so that reading can go on and find the others."""
        for question in questions:
            if question.position is not None:
                question.place = self.locate(question.position)
            # A table may be read more than once, which would raise the same question again.
            if (question.column, question.key) not in {(known.column, known.key) for known in self.questions}:
                self.questions = [*self.questions, question]

    def require_answers(self) -> None:
        if self.questions:
            raise QuestionError(*self.questions, afterword=self.afterword)

    def locate(self, position: int) -> Question:
        """A clause that says where a row stands."""
        return Question("row", number=str(position + 1))

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Names the place of a fault in a row, and raises any open questions on the way out.

        While a question is open, its column is read provisionally, which may itself cause a later fault.
        Such a fault is therefore reported only if it is a question about another column.
        """
        try:
            yield
        except QuestionError as error:
            asked = {question.column for question in self.questions}
            self.ask(*(question for question in error.questions if question.column not in asked))
        except LogitReportError as error:
            if not self.questions:
                raise self._located(error) from error.__cause__
        self.require_answers()

    def _located(self, error: LogitReportError) -> LogitReportError:
        if isinstance(error, RowError):
            error = LogitReportError(f"{self.locate(error.position).worded()}: {error.problem}")
        if self.afterword and type(error) is LogitReportError:
            return LogitReportError(f"{error} {self.afterword.worded()}")
        return error


def positions(start: int, count: int) -> Array:
    return np.arange(start, start + count, dtype=np.int32 if start + count < 2**31 else np.int64)


def selection(columns: Mapping[str, int]) -> tuple[list[int], dict[str, int]]:
    """The places to read, and each name's place among those. One column is always read, to count the rows."""
    places = sorted(set(columns.values())) or [0]
    new_place = {place: new for new, place in enumerate(places)}
    return places, {name: new_place[place] for name, place in columns.items()}


def in_memory(read: Callable[[str], Cells], names: Collection[str], rows: int) -> Memory[Chunk]:
    """Read whole columns, then cut them into chunks for the threads to share."""
    if rows <= CHUNK_ROWS / 8:
        return Memory([Chunk({name: read(name) for name in names}, positions(0, rows))])
    order = list(names)
    shares = [order[first :: 4 * THREADS] for first in range(4 * THREADS)]
    cells = ChainMap(*in_threads(lambda share: {name: read(name) for name in share}, shares))
    whole = Chunk({name: cells[name] for name in names}, positions(0, rows))
    # The columns of a row-major array share cache lines, so a chunk of all of them must fit in the cache.
    stride = max((c.values.strides[0] for c in cells.values() if isinstance(c, Numbers)), default=0)
    most = CHUNK_ROWS if stride <= 8 else min(max(_CACHE_BYTES // stride, 2048), CHUNK_ROWS)
    chunks = THREADS * math.ceil(rows / (most * THREADS))  # Each thread gets the same number.
    size = math.ceil(rows / chunks)
    return Memory([whole[start : start + size] for start in range(0, rows, size)])


def exceeds(budget: float, rows: int, columns: int) -> bool:
    """Whether a file's used columns must be streamed."""
    return rows * columns * _BYTES_PER_CELL > budget


def batch_bytes(budget: float) -> int:
    """How much of a file to read at a time. Several batches are held at once, as text and as numbers."""
    return int(min(budget / 16, 16e6))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a format's library raises for a damaged file into a refusal that names the file."""
    try:
        yield
    except (LogitReportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise refusal("no_room", file=path.name) from None
        reason = str(error).partition("\n")[0].rstrip(".")[:200] or Question("damaged")
        raise refusal("unreadable_file", file=path.name, reason=reason) from error
