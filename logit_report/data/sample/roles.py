"""The columns that options name: counts, trials, an offset, weights, and the names of groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.cleaning.columns import refuse_first
from logit_report.data.cleaning.variables import Variable
from logit_report.errors import LogitReportError, RowError
from logit_report.formula.parser import Expression
from logit_report.options import GROUPING_ROLES, Options
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number

_IF_CODE = "If this is a code for no answer, name it in missing=."


def with_roles(rows: Rows, outcome: str, options: Options) -> tuple[Rows, int]:
    """Give complete rows their frequencies, weights, offset and groups, and drop those of weight zero.

    The number is how many of the table's rows remain, since trials= makes two of each.
    """
    count = whole_numbers(rows, options.counts, "A count") if options.counts else None
    trials = whole_numbers(rows, options.trials, "A number of trials") if options.trials else None
    weights = None
    if options.weights:
        weights = rows.columns[options.weights].astype(float)
        refuse_first(rows, weights < 0, options.weights, "A weight cannot be negative. " + _IF_CODE)
    rows = replace(
        rows,
        frequency=count,
        weight=_product(count, weights),
        offset=rows.columns[options.offset].astype(float) if options.offset else None,
        roles=role_values(rows, options),
    )
    totals = _product(rows.weight, trials)
    used = len(rows) if totals is None else int(np.count_nonzero(totals))
    if trials is not None:
        rows = _split_trials(rows, trials, outcome, str(options.trials))
    return rows if rows.weight is None else rows.where(rows.weight > 0), used


def role_values(rows: Rows, options: Options) -> dict[str, Array]:
    named = options.roles.items()
    return {role: rows.columns[name].copy() for role, name in named if role in (*GROUPING_ROLES, "imputed")}


def is_missing(variable: Variable, values: Array) -> Array:
    return np.asarray(np.isnan(values) if variable.levels is None else values < 0)


def label_of(variable: Variable, value: float) -> Any:
    return plain_number(float(value)) if variable.levels is None else variable.levels[int(value)]


def require_numbers(outcome: Expression, variables: Mapping[str, Variable], options: Options) -> None:
    numeric = {name: f"{role}=" for role, name in options.roles.items() if role not in GROUPING_ROLES}
    numeric |= dict.fromkeys(options.replicates or (), "replicates=")
    if options.trials and outcome.column:
        numeric[outcome.column] = "With trials=, the outcome"
    for name, what in numeric.items():
        if variables[name].kind == "date":
            raise LogitReportError(f"{what} needs numbers, but {name!r} holds dates.")
        if levels := variables[name].levels:
            raise LogitReportError(
                f"{what} needs numbers, but {name!r} holds categories such as {levels[0]!r}."
            )
    if outcome.column and variables[outcome.column].kind in ("date", "duration"):
        raise LogitReportError(f"The outcome {outcome.name!r} holds dates or times. It needs categories.")


def whole_numbers(rows: Rows, name: str, what: str) -> Array:
    values = rows.columns[name].astype(float)
    refuse_first(rows, values < 0, name, f"{what} cannot be negative. {_IF_CODE}")
    fractional = np.abs(values - np.round(values)) > 1e-9
    refuse_first(
        rows, fractional, name, f"{what} must be a whole number. For sampling weights, use weights=."
    )
    refuse_first(rows, values > 2**53, name, f"{what} cannot be that large.")
    return np.round(values)


def _product(left: Array | None, right: Array | None) -> Array | None:
    return right if left is None else left if right is None else left * right


def _split_trials(rows: Rows, trials: Array, outcome: str, totals: str) -> Rows:
    """Turn each row into two, one that counts its non-events and one that counts its events."""
    events = whole_numbers(rows.setting({outcome: rows.y}), outcome, "With trials=, the number of events")
    if (excess := events > trials).any():
        row = int(np.argmax(excess))
        raise RowError(
            rows.position[row],
            f"{outcome!r} has {events[row]:.0f} events, but {totals!r} has only {trials[row]:.0f} trials. "
            "Correct the row; trials= takes events plus non-events.",
        )
    frequency = np.column_stack([trials - events, events]).ravel()
    doubled = rows.take(np.repeat(np.arange(len(rows)), 2))
    y = np.tile([0.0, 1.0], len(rows))
    return replace(
        doubled,
        y=y,
        frequency=_product(doubled.frequency, frequency),
        weight=_product(doubled.weight, frequency),
    )
