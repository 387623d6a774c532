"""Chooses the reader for a table or file. It is imported only then, since its library is slow to load."""

from __future__ import annotations

import os
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.data.readers.archive import COMPRESSIONS, unpack
from logit_report.data.readers.table import InputTable, reading
from logit_report.errors import LogitReportError
from logit_report.options import Options
from logit_report.support.questions import Answer, nearest, refusal

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".bz2")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LABELLED = (".dta", ".sav", ".zsav", ".xpt", ".sas7bdat")
_FEATHER = (".feather", ".arrow", ".ipc")
# A second suffix names the compression inside the file, which is still plain Parquet.
_PARQUET = (".parquet", ".pq", ".parquet.gzip", ".parquet.gz", ".parquet.snappy", ".parquet.zstd")
_BINARY = _WORKBOOKS + _LABELLED + _FEATHER
_UNREADABLE = (".json", ".jsonl", ".rds", ".rdata", ".rda", ".pkl", ".pdf", ".docx")
_ARCHIVES = (".xz", ".zst", ".7z", ".rar", ".tar", ".tgz")


def open_table(data: Any, names: Sequence[str], options: Options) -> InputTable:
    """Open any kind of data. The wanted columns' `names` help to find its sheet, separator and header."""
    from logit_report.data.readers import frames

    if isinstance(data, str | os.PathLike):
        # Path.expanduser would raise for a name such as ~$book.xlsx.
        return _open_file(Path(os.path.expanduser(data)), names, options)  # noqa: PTH111
    is_records = isinstance(data, list) and all(isinstance(row, Mapping) for row in data)
    if isinstance(data, Mapping) or is_records or (isinstance(data, np.ndarray) and data.dtype.names):
        try:
            data = pd.DataFrame(data)
        except ValueError as error:
            raise LogitReportError(f"The data's columns do not form a table: {error}.") from None
    if isinstance(data, pd.DataFrame):
        return frames.PandasTable(data)
    if isinstance(data, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ())):
        return frames.DaskTable(data)
    if hasattr(data, "collect_schema"):
        return frames.PolarsTable(data)
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        return frames.ArrowTable(data)
    raise LogitReportError(
        f"The data must be a path or a pandas, Polars, Arrow or Dask table, not a {type(data).__name__}. "
        "For arrays, use fit_arrays."
    )


def _open_file(path: Path, names: Sequence[str], options: Options) -> InputTable:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        neighbours = [file.name for file in path.parent.glob("*")] if os.path.isdir(path.parent) else []  # noqa: PTH112
        raise refusal("no_file", file=str(path)[:200], nearest=nearest(path.name, neighbours))
    if path.is_file() and not path.stat().st_size:
        raise refusal("empty_file", file=path.name)
    suffix = path.suffix.lower()
    # Compressed text is read as it is, but the libraries of the other formats need a plain file.
    is_packed = suffix == ".zip" or (suffix in COMPRESSIONS and path.stem.lower().endswith(_BINARY))
    if options.sheet is not None and not (is_packed or suffix in _WORKBOOKS):
        raise refusal("not_a_workbook", file=path.name, option=Answer("sheet"))
    if suffix in _ARCHIVES + _UNREADABLE:
        raise refusal("other_archive" if suffix in _ARCHIVES else "other_format", suffix=suffix)
    with reading(path):
        is_parquet = path.is_dir() or path.name.lower().endswith(_PARQUET)
        if is_parquet or suffix in _FEATHER:
            from logit_report.data.readers.columnar import ColumnarTable

            return ColumnarTable(path, "parquet" if is_parquet else "feather", options)
        if is_packed:
            return _open_packed(path, names, options)
        if suffix in _WORKBOOKS:
            from logit_report.data.readers.workbook import open_workbook

            return open_workbook(path, names, options)
        if suffix in _LABELLED:
            from logit_report.data.readers.labelled import LabelledTable

            return LabelledTable(path, names, options)
        from logit_report.data.readers.delimited import open_delimited

        return open_delimited(path, names, options)


def _open_packed(path: Path, names: Sequence[str], options: Options) -> InputTable:
    """Unpacks the table into a temporary folder, which lasts as long as anything may read from it."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        unpacked = unpack(path, folder, _TEXT + _BINARY + _PARQUET, _UNREADABLE + _ARCHIVES)
        table = _open_file(unpacked, names, options)
        weakref.finalize(table, cleanup.pop_all().close)
    table.path = path
    return table
