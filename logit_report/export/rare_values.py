"""Finds the places where a model holds a value that fewer than five people share.

A level's name is such a value, and so is a knot at the minimum or maximum. A measurement can also be worked
out from the model's other numbers if it sets only a few people apart. With one person's payout among zeros,
the column's mean times the number of rows is that payout, and its coefficient and variance tell it too.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Rows
from logit_report.data.levels import raw_values
from logit_report.encoding.factors import Factor
from logit_report.estimation.model import FittedModel
from logit_report.formula.bands import QuantileBands
from logit_report.formula.expressions import (
    Call,
    ColumnRef,
    Node,
    evaluate,
    is_condition,
    text_levels,
    variables_in,
)
from logit_report.formula.learnt import bands_of, curve_of
from logit_report.inference.estimates.predictors import Predictor, cell_codes, single_variables
from logit_report.inference.estimates.rarity import FEWEST_PEOPLE, Holders, is_round, rows_and_units
from logit_report.inference.estimates.summaries import summaries_of
from logit_report.support.answers import side_of
from logit_report.support.linalg import Array

_NUMBER = re.compile(r"(?<![\w.])\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+")
_CODES = range(-12, 13)  # These whole numbers are taken for codes, which say nothing by themselves.
_MOST_COMMON_VALUES = 2  # Beside so few common values, a mean and an SD can be solved for a rare one.


def rare_levels(model: FittedModel) -> Iterator[tuple[str, Any]]:
    """Yield each rare level with its variable, unless the user typed it or it is a yes, a no or a code."""
    for factor in model.design.factors:
        part, name = factor.expression, factor.expression.column or factor.name
        if factor.levels and not (bands_of(part.node) or part.levels or name in model.options.levels):
            labels = dict(zip(factor.levels.keys.tolist(), factor.levels.labels, strict=True))
            rare = [labels[key] for key in _rare_and_common(model, partial(raw_values, part))[0]]
            yield from ((name, label) for label in rare if label not in _CODES and side_of(label) is None)


def rare_measurements(model: FittedModel) -> Iterator[str]:
    """Yield the terms in which a measurement sets only a few people apart."""
    for factor in model.design.factors:
        if not factor.levels and any(gives_away(model, node) for node in _numbers_in(factor.expression.node)):
            yield factor.name
    for term in (term for term in model.terms if len(term.factors) > 1):
        if _has_slope_of_few(model, [each for each in single_variables(model) if term in each.terms]):
            yield term.name


def gives_away(model: FittedModel, node: Node) -> bool:
    """Tell whether a number has one or two common values, and beside them only a few people's own."""
    if isinstance(node, ColumnRef):
        if (summary := summaries_of(model).get(node.name)) and summary.is_indicator:
            return False
    elif _distinct(model, node) >= max(_distinct(model, ColumnRef(name)) for name in variables_in(node)):
        return False  # An expression that merges no values tells no more than its columns.
    if _distinct(model, node) >= _MOST_COMMON_VALUES + FEWEST_PEOPLE:
        return False
    rare, common = _rare_and_common(model, _reader(node))
    are_few = len(rare) < FEWEST_PEOPLE and len(common) <= _MOST_COMMON_VALUES
    return are_few and any(value not in _CODES for value in rare)


def rare_knots(model: FittedModel, factor: Factor) -> list[float]:
    """Return the knots or cut points that the data placed on a rare minimum or maximum."""
    curve, bands = curve_of(factor.expression.node), bands_of(factor.expression.node)
    knots = curve.knots if curve else bands.cut_points if isinstance(bands, QuantileBands) else ()
    if not knots:
        return []
    typed = set(map(float, _NUMBER.findall(factor.name)))
    read = argument_of(factor)
    extent, holders = Distribution(model.rows, read).extent(), Holders.of(model, read)
    outermost = (knot for knot in knots if math.isclose(knot, extent.low) or math.isclose(knot, extent.high))
    return [knot for knot in outermost if abs(knot) not in typed and not holders.is_common(knot)]


def argument_of(factor: Factor) -> Callable[[Rows], Array]:
    """Return a function that gives, for some rows, the number that a spline or bands are made of."""
    assert isinstance(factor.expression.node, Call)
    return _reader(factor.expression.node.arguments[0])


def _has_slope_of_few(model: FittedModel, members: list[Predictor]) -> bool:
    """Tell whether a few people decide one of the slopes in an interaction of these variables.

    Each combination of levels has a slope of its own, and only rows in which no measurement is 0 bear on it.
    """
    measurements = [each for each in members if not each.levels]
    categories = [each for each in members if each.is_indicator or any(f.levels for f in each.factors)]

    def cell(rows: Rows) -> Array:
        bears = np.all([each.values(rows) != 0 for each in measurements], axis=0)
        return np.where(bears, cell_codes(categories, rows)[0] if categories else 0, -1)

    return bool(measurements) and any(code >= 0 for code in _rare_and_common(model, cell)[0])


def _rare_and_common(model: FittedModel, read: Callable[[Rows], Array]) -> tuple[list[float], list[float]]:
    """Divide the values into those that few people have and the rest."""
    holders = Holders.of(model, read)
    values, counts = model.rows.sum(lambda rows: Tally(read(rows), rows.frequencies)).totals()

    def is_rare(value: float, count: float) -> bool:
        is_exact = value % 1 and not is_round(value)  # It could be one person's measurement, often repeated.
        return holders.are_few(value, count) or bool(is_exact and not holders.is_common(value))

    rare = np.array(list(map(is_rare, values.tolist(), counts)))
    return values[rare].tolist(), values[~rare].tolist()


def _numbers_in(node: Node) -> Iterator[Node]:
    """Yield the columns and expressions whose amounts the model uses. A condition uses no amount."""
    if variables_in(node) and not is_condition(node) and text_levels(node) is None:
        for argument in node.arguments if isinstance(node, Call) else ():
            yield from _numbers_in(argument)
        yield node


def _distinct(model: FittedModel, node: Node) -> float:
    """Count the different values, in a sample if there are many rows. A basis has too many to count."""
    values = _reader(node)(rows_and_units(model)[0])
    return len(np.unique(values)) if values.ndim == 1 else math.inf


def _reader(node: Node) -> Callable[[Rows], Array]:
    return lambda rows: np.asarray(evaluate(node, rows.columns))
