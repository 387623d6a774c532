"""One column of one chunk of a table, reduced to numbers or to coded text.

Nothing is decided here: what a spelling means can depend on rows in other chunks.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from logit_report.data import numerals
from logit_report.support import dates
from logit_report.support.linalg import Array
from logit_report.support.questions import refusal

NumberKind = Literal["number", "boolean", "date", "duration"]
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_TIMES: dict[NumberKind, tuple[re.Pattern[str], Callable[[list[str]], Array]]] = {
    "date": (dates.YEAR_FIRST, dates.read_dates),
    "duration": (dates.DURATION, dates.read_durations),
}


@dataclass(frozen=True)
class Numbers:
    """A column of numbers, in which NaN is missing. Dates and durations are counted in days."""

    values: Array
    kind: NumberKind = "number"
    proofs: Mapping[str, str] = field(default_factory=dict)  # A cell proves each of these decimal marks.
    markers: Mapping[str, int] = field(default_factory=dict)  # It counts the gaps spelt NA or the like.
    emptied: Mapping[str, int] = field(default_factory=dict)  # It counts the cells that missing= named.

    def __getitem__(self, rows: slice | Array) -> Numbers:
        """Only the first slice of a column keeps the `markers`, so that they are counted once."""
        is_first = isinstance(rows, slice) and not rows.start
        return replace(self, values=self.values[rows], markers=self.markers if is_first else {})


@dataclass(frozen=True)
class Text:
    """A column of text. Its `codes` index `spellings`, an Arrow array, and −1 is an empty cell."""

    codes: Array
    spellings: Any
    categories: Sequence[Any] | None = None  # A categorical type has one for each spelling.
    is_ordered: bool = False  # The categorical type is ordered.
    emptied: Mapping[str, int] = field(default_factory=dict)

    @property
    def counts(self) -> Array:
        """The number of cells with each spelling."""
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.spellings) + 1)[1:]

    def __getitem__(self, rows: slice | Array) -> Text:
        return replace(self, codes=self.codes[rows])


Cells = Numbers | Text


@dataclass(frozen=True)
class Chunk:
    """Some rows of the columns that the model uses. `position` counts the table's rows from 0."""

    cells: Mapping[str, Cells]
    position: Array

    def __getitem__(self, rows: slice | Array) -> Chunk:
        return Chunk({name: cells[rows] for name, cells in self.cells.items()}, self.position[rows])


def from_series(series: pd.Series[Any], name: str, keep_text: bool) -> Cells:
    """With `keep_text`, dates and long integers become text, which can name a level and loses no digit."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        values = series.to_numpy()
        if not (keep_text and dtype.kind in "iu" and _too_long(values)):
            return Numbers(values, "boolean" if dtype.kind == "b" else "number")
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories.tolist()
        spellings = pa.array(map(str, categories), pa.string())
        return Text(series.cat.codes.to_numpy(), spellings, categories, bool(dtype.ordered))
    if isinstance(series.array, pd.arrays.ArrowExtensionArray):  # Since pandas 3, text is stored so.
        return from_arrow(pa.array(series.array), name, keep_text)
    content = pd.api.types.infer_dtype(series)
    if content == "boolean" or content in _NUMERIC_OBJECTS:
        values = series.to_numpy(float, na_value=np.nan)
        if not (keep_text and content == "integer" and _too_long(values)):
            return Numbers(values, "boolean" if content == "boolean" else "number")
    if not keep_text and dtype.kind in "mM":
        return Numbers(dates.days(series), "duration" if dtype.kind == "m" else "date")
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:
        distinct = None
    if distinct is None or dtype.kind == "c":
        raise refusal("nested", name)
    spellings = pa.array(distinct if content == "string" else map(spelling_of, distinct), pa.string())
    return text_or_dates(codes, spellings, keep_text)


def from_arrow(
    column: Any, name: str, keep_text: bool, categorical: pd.CategoricalDtype | None = None
) -> Cells:
    """An unordered Arrow dictionary is only a compression of text, unless pandas calls it `categorical`."""
    kind = column.type
    if kind in (pa.string(), pa.large_string()) and categorical is None:
        return _from_strings(column, keep_text)
    if pa.types.is_dictionary(kind) and pa.types.is_unsigned_integer(kind.index_type):
        # Polars gives its categories unsigned codes, which older versions of Arrow cannot hand to pandas.
        column = column.cast(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
    if pa.types.is_dictionary(kind) and not kind.ordered and categorical is None:
        coded = column.to_pandas().cat
        if coded.categories.inferred_type == "string":
            return text_or_dates(coded.codes.to_numpy(), pa.array(list(coded.categories)), keep_text)
        column = column.cast(column.type.value_type)
    if pa.types.is_integer(column.type) and keep_text:
        series = column.to_pandas(integer_object_nulls=True)
    else:
        series = column.to_pandas(date_as_object=keep_text)
    if categorical is not None and series.dtype != "category":
        series = series.astype(categorical)
    return from_series(series, name, keep_text)


def from_text(column: Any, keep_text: bool, decimal: str | None, point_is_safe: bool) -> Cells:
    """A column of a text file, as an Arrow array in which empty cells are null."""
    if not keep_text and (plain := numerals.read_plain(column, decimal, point_is_safe)):
        return Numbers(plain[0], "number", *plain[1:])
    return _from_strings(column, keep_text)


def _from_strings(column: Any, keep_text: bool) -> Cells:
    coded = column.dictionary_encode()
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return text_or_dates(codes.to_numpy(), coded.dictionary, keep_text)


def spelling_of(value: Any, decimal_mark: str = ".") -> str:
    """A typed cell as text."""
    if isinstance(value, float):
        return numerals.spelt(value, decimal_mark)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def narrowed(codes: Array, size: int) -> Array:
    """Stores codes from −1 to `size` in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(-size - 1), copy=False)


def _too_long(integers: Array) -> bool:
    return bool(np.any(np.abs(integers) >= 2**53))


def text_or_dates(codes: Array, spellings: Any, keep_text: bool) -> Cells:
    """Text becomes numbers of days if every spelling is a date, or every one a duration, or a gap."""
    first = [] if keep_text else spellings[:5].to_pylist()
    for kind, (pattern, read) in _TIMES.items():
        if any(map(pattern.match, first)):
            days = read(spellings.to_pylist())
            unread = np.flatnonzero(np.isnan(days))
            words = spellings.take(unread).to_pylist()
            if all(word.strip() in numerals.MARKERS for word in words):
                counts = np.bincount(codes[codes >= 0], minlength=len(days))[unread].tolist()
                markers = dict(zip(words, counts, strict=True))
                return Numbers(np.append(days, np.nan)[codes], kind, markers=markers)
    return Text(narrowed(codes, len(spellings)), spellings)
