"""Turns arrays into a formula and a table, so that they are fitted like any other data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.formula.parser import quoted
from logit_report.options import ROLES
from logit_report.support import limits


def as_table(
    predictors: Any, outcome: Any, names: Sequence[str] | None, intercept: bool, options: Mapping[str, Any]
) -> tuple[str, pd.DataFrame, dict[str, Any]]:
    """The formula, the table, and the options with column names in place of arrays."""
    table = _named(predictor_table(predictors), names)
    roles = {role: options[role] for role in ROLES if options.get(role) is not None}
    set_aside = {column for column in roles.values() if isinstance(column, str)}
    offered = [name for name in table.columns if name not in set_aside]
    ones = [name for name in columns_of_ones(table) if name in offered][:1]
    terms = [quoted(name) for name in offered if name not in ones]
    if not (intercept or ones):
        terms.append("0")
    index = table.index if isinstance(predictors, pd.DataFrame | pd.Series) else None
    columns = {}
    for role, values in {"y": outcome, **roles}.items():
        if role == "y" or not isinstance(values, str):
            name = str(getattr(values, "name", None) or role)
            while name in table.columns:
                name += "_"
            table[name], columns[role] = _column(role, values, len(table), index), name
    formula = f"{quoted(columns.pop('y'))} ~ {' + '.join(terms) or 1}"
    return formula, table, {**options, **columns}


def predictor_table(predictors: Any) -> pd.DataFrame:
    """Makes a frame of X, to which columns can be added without changing the caller's data."""
    shape: Sequence[int] = getattr(predictors, "shape", ())
    if len(shape) == 2 and shape[1] > limits.FORMULA_TERMS:
        raise LogitReportError(
            f"X has {shape[1]:,} columns, and the limit is {limits.FORMULA_TERMS:,}. Leave some out, or "
            "transpose X if its rows are the variables."
        )
    is_ragged = isinstance(predictors, list | tuple) and len(set(map(np.size, predictors))) > 1
    if predictors is not None and not is_ragged:
        with suppress(TypeError, ValueError):
            return _frame(predictors).copy(deep=False)
    raise LogitReportError("X must be a table of numbers, with one row of equal length per observation.")


def columns_of_ones(table: pd.DataFrame) -> list[Any]:
    """A column that holds only ones is the intercept, as statsmodels' add_constant adds it."""
    if not len(table):
        return []
    firsts = zip(table.columns, table.iloc[0].tolist(), strict=True)
    likely = [name for name, first in firsts if isinstance(first, Real) and first == 1]
    return [name for name in likely if _is_ones(table[name].iloc[:64]) and _is_ones(table[name])]


def _is_ones(column: pd.Series[Any]) -> bool:
    return bool((column.notna() & (column == 1)).all())


def _frame(values: Any) -> pd.DataFrame:
    if hasattr(values, "toarray"):  # A sparse matrix has this method.
        values = values.toarray()
    elif hasattr(values, "to_pandas"):  # Polars and Arrow have this one.
        values = values.to_pandas()
    return pd.DataFrame(values, copy=False)


def _named(table: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    if names is None:
        own = table.columns.tolist()
        names = [name if name and isinstance(name, str) else f"x{place}" for place, name in enumerate(own, 1)]
    if isinstance(names, str) or not len(set(names)) == len(names) == table.shape[1]:
        raise LogitReportError(f"X has {table.shape[1]} columns. Give each its own name with names=.")
    return table.set_axis(list(map(str, names)), axis="columns")


def _column(role: str, values: Any, rows: int, index: pd.Index[Any] | None) -> Any:
    if role == "trials" and np.isscalar(values):
        return values
    shape = np.shape(np.array(values, object) if isinstance(values, list | tuple) else values)
    if shape not in ((rows,), (rows, 1)):
        raise LogitReportError(
            f"X has {rows:,} rows, but {role} has the shape {shape}. Give one value for each row."
        )
    if index is not None and isinstance(values, pd.Series | pd.DataFrame) and not values.index.equals(index):
        raise LogitReportError(
            f"X and {role} have different indexes, so their rows may not match. Align them, or pass arrays."
        )
    is_flat_list = isinstance(values, list | tuple) and len(shape) == 1
    return _frame(pd.Series(values) if is_flat_list else values).iloc[:, 0].array
