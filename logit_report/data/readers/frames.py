"""Tables that are already loaded: pandas, Polars, Arrow and Dask."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from logit_report.blocks.sources import Distributed, Source
from logit_report.data.cells import Cells, Chunk, from_arrow, from_series
from logit_report.data.readers import total_labels
from logit_report.data.readers.table import InputTable, in_memory, positions, selection
from logit_report.errors import LogitReportError
from logit_report.support.questions import Question

_LAST_ROWS = 20  # Totals that a program appended to a frame are looked for in this many last rows.


class PandasTable(InputTable):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame, self.index = frame, frame.index
        self.header = list(map(str, frame.columns.tolist()))

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        return in_memory(partial(_read_column, self._frame, columns, keep_text), columns, len(self._frame))

    def top(self, rows: int) -> list[list[str]]:
        return [list(map(str, column)) for column in self._frame.iloc[:rows].to_numpy(object).T]

    def summary_rows(self, in_every_column: bool) -> total_labels.Rows:
        frame = self._frame
        rows = np.arange(0 if in_every_column else max(len(frame) - _LAST_ROWS, 0), len(frame))
        columns = frame.items() if in_every_column else [(n, _series(frame, n, 0)) for n in self.header[:1]]
        return total_labels.among(
            (str(name), row, cell)
            for name, column in (("", frame.index), *columns)
            if column.dtype.kind in "OU"
            for row, cell in zip(rows.tolist(), column.take(rows).tolist(), strict=True)
        )

    def locate(self, position: int) -> Question:
        (index,) = self._frame.index[position : position + 1].tolist()
        return Question("indexed_row", number=str(position + 1), index=index)


class ArrowTable(InputTable):
    def __init__(self, table: Any) -> None:
        try:
            self._table = pa.table(table)
        except pa.ArrowException as error:
            raise LogitReportError(
                f"Cannot read this {type(table).__name__} as a table: {error}. Give columns of numbers "
                "or text."
            ) from None
        self.header = column_names(self._table.schema)

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        categorical = categorical_columns(self._table.schema)

        def read(name: str) -> Cells:
            place = columns[name]
            declared = pd.CategoricalDtype() if self.header[place] in categorical else None
            return from_arrow(self._table.column(place), name, name in keep_text, declared)

        return in_memory(read, columns, self._table.num_rows)


class PolarsTable(InputTable):
    def __init__(self, frame: Any) -> None:
        self._frame = frame.lazy()
        self.header = frame.collect_schema().names()

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        import polars

        places, narrow = selection(columns)
        return ArrowTable(self._frame.select(polars.nth(places)).collect()).chunks(narrow, keep_text)


class DaskTable(InputTable):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.header = [str(name) for name in frame.columns]

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        import dask

        places, narrow = selection(columns)
        used = self._frame[[self._frame.columns[place] for place in places]]
        partitions = dask.persist(*used.to_delayed())  # type: ignore[attr-defined,no-untyped-call]
        starts = accumulate(Distributed[Any](partitions).sum(lambda part: [len(part)]), initial=0)
        read = dask.delayed(partial(_read_partition, narrow, keep_text))  # type: ignore[attr-defined]
        return Distributed(list(map(read, partitions, starts)))


def column_names(schema: Any) -> list[str]:
    """The index that pandas adds to an Arrow table has no name, so `.` leaves it out."""
    return ["" if name.startswith("__index_level_") else name for name in schema.names]


def pandas_columns(schema: Any) -> dict[str, Any]:
    """What pandas recorded about each column, if it wrote the table."""
    return {column["field_name"]: column for column in (schema.pandas_metadata or {}).get("columns", ())}


def categorical_columns(schema: Any) -> set[str]:
    """The columns that were categorical in pandas. Parquet forgets this of any that hold numbers."""
    return {name for name, column in pandas_columns(schema).items() if column["pandas_type"] == "categorical"}


def _series(frame: pd.DataFrame, name: str, place: int) -> pd.Series[Any]:
    """pandas finds a column by its name three times as fast as by its place."""
    return frame[name] if frame.columns.is_unique and name in frame.columns else frame.iloc[:, place]


def _read_column(
    frame: pd.DataFrame, columns: Mapping[str, int], keep_text: Collection[str], name: str
) -> Cells:
    try:
        return from_series(_series(frame, name, columns[name]), name, name in keep_text)
    except (UnicodeError, OverflowError) as error:
        raise LogitReportError(f"Cannot read column {name!r}: {error}. Correct that cell.") from None


def _read_partition(
    columns: Mapping[str, int], keep_text: Collection[str], frame: pd.DataFrame, start: int
) -> Chunk:
    cells = {name: _read_column(frame, columns, keep_text, name) for name in columns}
    return Chunk(cells, positions(start, len(frame)))
