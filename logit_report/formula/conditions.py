"""Conditions that choose rows, such as `subset="age >= 20"`. Unlike terms, they meet missing values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from logit_report.formula.expressions import (
    CONDITION,
    NOTNA,
    Call,
    ColumnRef,
    Node,
    applied,
    evaluate,
    is_condition,
    variables_in,
)
from logit_report.formula.functions import Labels, all_true, any_true, none_true
from logit_report.support.linalg import Array
from logit_report.support.questions import Answer, refusal


def as_condition(node: Node, option: str, text: str) -> Node:
    """Refuse a quantity where true or false is needed. A bare column is checked once its values are seen."""
    if isinstance(node, ColumnRef):
        return Call(CONDITION, partial(_zero_or_one, option, node.name), (node,))
    if isinstance(node, Call) and node.name == "I":
        return as_condition(node.arguments[0], option, text)
    if not isinstance(node, Call) or not is_condition(node) or not variables_in(node):
        raise refusal("not_a_condition", option=Answer(option), text=text)
    if node.function in (all_true, any_true, none_true):
        return replace(node, arguments=tuple(as_condition(part, option, text) for part in node.arguments))
    return node


def holds(node: Node, columns: Mapping[str, Array], unknown: Mapping[str, Array]) -> Array:
    """The rows where a bound condition is known to be true. `unknown` marks each column's missing cells."""
    return np.asarray(truth(node, columns, unknown, unknown) == 1)


def truth(
    node: Node, columns: Mapping[str, Array], unknown: Mapping[str, Array], gaps: Mapping[str, Array]
) -> Array:
    """A bound condition's value in each row: 1, 0, or NaN where it depends on an `unknown` cell.

    As in R and SQL, "true or unknown" is true and "false and unknown" is false. `notna` looks at `gaps`,
    the cells that the table left empty, which may have been imputed since.
    """
    with np.errstate(all="ignore"):
        return np.asarray(_value(node, columns, unknown, gaps), float)


def _value(
    node: Node, columns: Mapping[str, Array], unknown: Mapping[str, Array], gaps: Mapping[str, Array]
) -> Any:
    """Evaluate a node as `evaluate` does, but with NaN or the code −1 wherever its value is unknown."""
    if isinstance(node, ColumnRef) and node.name in unknown:
        blank = np.nan if node.levels is None else -1
        return evaluate(node, {node.name: np.where(unknown[node.name], blank, columns[node.name])})
    if not isinstance(node, Call):
        return evaluate(node, columns)
    if node.name == NOTNA:
        return 1.0 - gaps[variables_in(node)[0]]
    arguments = [_value(argument, columns, unknown, gaps) for argument in node.arguments]
    result = applied(node, arguments)
    if node.name in ("I", "where"):  # where() is known if the branch that it takes is.
        return result
    result = np.where(reduce(np.logical_or, map(_is_unknown, arguments), False), np.nan, result)
    if node.function in (all_true, any_true):  # One false part settles "and", and one true part settles "or".
        settled = node.function is any_true
        is_settled = (np.sign(np.abs(argument)) == settled for argument in arguments)
        return np.where(reduce(np.logical_or, is_settled), float(settled), result)
    return result


def _is_unknown(value: Any) -> Any:
    if isinstance(value, Labels):
        return value.codes < 0
    return False if isinstance(value, str | None) else np.isnan(value)


def _zero_or_one(option: str, name: str, values: Array | Labels) -> Array:
    if isinstance(values, Labels):
        example = repr(next(iter(values.levels), ""))
    elif (other := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        example = f"{values[np.argmax(other)]:g}"
    else:
        return values
    raise refusal("not_true_or_false", name, option=Answer(option), value=example)
