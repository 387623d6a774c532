"""Reads rows to predict, coded just as the fitted ones were."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.arrays import columns_of_ones, predictor_table
from logit_report.data.cells import Chunk, narrowed
from logit_report.data.cleaning.codes import ask_about_codes
from logit_report.data.cleaning.columns import complete_rows, inspect_columns, read_rows
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.declarations import answers_for, missing_codes
from logit_report.data.cleaning.variables import Reader, Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import unseen_level
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.errors import LogitReportError, listed
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.names import level_finder, matching_columns, plain_number

Unseen = Literal["error", "missing"]
ANY_OTHER = "(any other value)"  # In a saved model, this level stands for those that it does not name.


@contextmanager
def read_new_data(
    data: Any, dataset: Dataset, unseen: Unseen = "error"
) -> Iterator[tuple[Source[Rows], pd.Index[Any]]]:
    """The complete rows, and the index of all rows. A level that the fit never saw may count as missing."""
    known, options, table = _opened(data, dataset)
    declarations = {}
    for name, variable in known.items():
        declared = Declaration(missing=missing_codes(options, name), is_answered=answers_for(options, name))
        declarations[name] = declared.as_fitted(variable.levels)
    with table.locating_errors():
        columns = inspect_columns(table, declarations, options.decimal)
        if columns.rows:
            ask_about_codes(table, columns, declarations)
        table.require_answers()
        rows = columns.chunks.expand(partial(_rows, columns.readers, known, options.offset, unseen))
        yield rows, pd.RangeIndex(columns.rows) if table.index is None else table.index


def has_column(data: Any, dataset: Dataset, name: str) -> bool:
    """Tell whether new data has this column. Columns without names are the model's variables."""
    return bool(matching_columns([name], _opened(data, dataset)[2].header)[name])


def _opened(data: Any, dataset: Dataset) -> tuple[dict[str, Variable], Options, InputTable]:
    known, options = dict(dataset.variables), dataset.options
    if options.offset:
        known.setdefault(options.offset, Variable(options.offset, "number"))
    data = _as_table(data, list(known))
    if not isinstance(data, str | os.PathLike) or Path(data).resolve() != dataset.path:
        options = options.changed(sheet=None)  # It named a sheet of the fitted file.
    return known, options, open_table(data, list(known), options)


def _as_table(data: Any, names: list[str]) -> Any:
    """Single rows become tables, and columns without names take those of the fit."""
    if isinstance(data, pd.Series):
        return data.to_frame() if [data.name] == names else data.to_frame().T.infer_objects()
    if isinstance(data, Mapping):
        return data if any(map(np.ndim, data.values())) else [data]
    if isinstance(data, pd.DataFrame):
        is_unnamed = isinstance(data.columns, pd.RangeIndex) and not set(map(str, data.columns)) & set(names)
    elif isinstance(data, np.ndarray):
        is_unnamed = not data.dtype.names
    else:
        is_rows = isinstance(data, list | tuple) and not all(isinstance(row, Mapping) for row in data)
        is_unnamed = is_rows or hasattr(data, "toarray")  # A sparse matrix has this method.
    if not is_unnamed:
        return data
    table = predictor_table(data)
    if table.shape == (len(names), 1):  # A single row was given as a flat list.
        table = table.T.reset_index(drop=True)
    if table.shape[1] == len(names) + 1 and (ones := columns_of_ones(table)):
        # If several columns are all ones, the intercept is the one whose default name the fit lacks.
        skipped = [place for place in ones if f"x{place + 1}" not in names]
        if len(skipped) == 1 or len(ones) == 1 or ones == list(range(ones[0], ones[-1] + 1)):
            table = table.drop(columns=skipped[0] if len(skipped) == 1 else ones[0])
    if table.shape[1] != len(names):
        raise LogitReportError(f"An array to predict needs {len(names)} column(s): {listed(names, 20)}.")
    return table.set_axis(names, axis="columns")


def _rows(
    readers: Mapping[str, Reader],
    known: Mapping[str, Variable],
    offset: str | None,
    unseen: Unseen,
    chunk: Chunk,
) -> list[Rows]:
    if not len(chunk.position) or not len(rows := complete_rows(readers, read_rows(readers, chunk))[0]):
        return []
    columns = {name: recoded(rows, readers[name].variable, known[name], unseen) for name in known}
    rows = replace(rows, columns=columns, offset=columns[offset].astype(float) if offset else None)
    if unseen == "missing":
        codes = [columns[name] for name, variable in known.items() if variable.levels is not None]
        rows = rows.take(np.flatnonzero(np.min(codes, axis=0) >= 0)) if codes else rows
    return [rows] if len(rows) else []


def recoded(rows: Rows, found: Variable, known: Variable, unseen: Unseen) -> Array:
    """Recodes a column, which was `found` in the new rows, to the levels that are `known` from the fit."""
    values = rows.columns[known.name]
    if known.levels is None:
        if (found.kind == "date") != (known.kind == "date"):
            raise LogitReportError(
                f"{known.name!r} held {known.kind}s in the fit, but holds {found.kind}s here."
            )
        return values
    distinct, first, places = np.unique(values, return_index=True, return_inverse=True)
    codes, as_label = [], bool if found.kind == "boolean" else plain_number
    find = level_finder(known.levels)
    any_other = known.levels.index(ANY_OTHER) if ANY_OTHER in known.levels else None
    for value, row in zip(distinct.tolist(), first, strict=True):
        label = found.levels[value] if found.levels else as_label(value)
        if (code := find(label)) is None:
            code = any_other
        if code is None and unseen == "error":
            raise unseen_level(known.name, label, known.levels, rows.position[row])
        codes.append(-1 if code is None else code)
    return narrowed(np.array(codes), len(known.levels))[places]
