"""Strata and clusters that several columns name together, as in surveys pooled over years."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from logit_report.data.cells import Cells, Chunk, Numbers
from logit_report.data.cleaning.columns import Columns, read_rows
from logit_report.data.cleaning.variables import Reader, Variable
from logit_report.data.sample.roles import is_missing, label_of
from logit_report.options import Options
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class _CodeReader(Reader):
    """Reads a column whose cells are its levels' codes already."""

    def read(self, cells: Cells) -> Array:
        assert isinstance(cells, Numbers)
        return cells.values


def with_joint_columns(columns: Columns, options: Options) -> Columns:
    """Each role of several columns gets one more under the role's name, with a level for each combination."""
    for role, parts in options.role_columns.items():
        if len(parts) > 1:
            columns = _with_joint_column(columns, options.roles[role], parts)
    return columns


def _with_joint_column(columns: Columns, name: str, parts: tuple[str, ...]) -> Columns:
    readers = {part: columns.readers[part] for part in parts}
    found = columns.chunks.sum(lambda chunk: [_values(readers, chunk).dropna().drop_duplicates()])
    combinations = pd.concat(found).drop_duplicates().sort_values(list(parts), ignore_index=True)
    labels = [
        [str(label_of(readers[part].variable, value)) for value in combinations[part]] for part in parts
    ]
    variable = Variable(name, "text", tuple(map(", ".join, zip(*labels, strict=True))))
    return replace(
        columns,
        chunks=columns.chunks.map(partial(_with_codes, name, readers, combinations)),
        readers={**columns.readers, name: _CodeReader(variable)},
    )


def _values(readers: Mapping[str, Reader], chunk: Chunk) -> pd.DataFrame:
    """The columns' numbers or codes, with NaN for each gap."""
    columns = read_rows(readers, chunk).columns.items()
    return pd.DataFrame(
        {
            name: np.where(is_missing(readers[name].variable, values), np.nan, values)
            for name, values in columns
        }
    )


def _with_codes(name: str, readers: Mapping[str, Reader], combinations: pd.DataFrame, chunk: Chunk) -> Chunk:
    numbered = combinations.assign(**{name: combinations.index})
    codes = _values(readers, chunk).merge(numbered, how="left")[name].fillna(-1).to_numpy(np.int32)
    return replace(chunk, cells={**chunk.cells, name: Numbers(codes)})
