"""A few round numbers for each measurement, which can be passed on without giving away anyone's value."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.rows import Rows
from logit_report.estimation.model import FittedModel, once_per_model, sample_of
from logit_report.estimation.rowless import SHARES, Rowless, Summary
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import landmarks, readable_unit
from logit_report.inference.estimates.predictors import Predictor, displayed, moderators, variables_of
from logit_report.support.linalg import Array

_ENOUGH_ROWS = 50_000  # for round numbers


@once_per_model
def summaries_of(model: FittedModel) -> dict[str, Summary]:
    """Of each column of numbers that is not used as categories, and each number that a table shows."""
    if isinstance(model, Rowless):
        return dict(model.summaries)
    columns = {
        name: Predictor(Expression(name, ColumnRef(name)), (), ())
        for name, variable in model.dataset.variables.items()
        if variable.levels is None
    }
    sample = replace(model, likelihood=replace(model.likelihood, blocks=sample_of(model, _ENOUGH_ROWS)))
    summaries, shown = {}, displayed(model)
    for name, predictor in (columns | {p.name: p for p in (*variables_of(model), *shown)}).items():
        if predictor.levels is None:
            low, high = _usual_range(*predictor.distribution(sample).tally())
            # The main table compares a curve, and splits an interaction, at percentiles of all rows.
            is_in_table = predictor in shown and (predictor.is_curved or moderators(predictor, shown))
            percentiles = np.clip(
                landmarks(model if is_in_table else sample, predictor, SHARES), low, high
            ).tolist()
            summaries[name] = Summary(low, high, percentiles, readable_unit(model, predictor))
        elif predictor.is_indicator and name in columns:
            summaries[name] = Summary.of_two(*sorted(predictor.levels.keys.tolist()))
    if (offset := model.options.offset) and offset not in summaries:
        low, high = _usual_range(*Distribution(sample.rows, _offsets).tally())
        summaries[offset] = Summary(low, high, [_roundest(low, high)] * len(SHARES))
    return summaries


def _offsets(rows: Rows) -> Array:
    assert rows.offset is not None
    return rows.offset


def _usual_range(distinct: Array, frequency: Array) -> tuple[float, float]:
    """The smallest and largest values are somebody's own, so the range ends just inside them."""
    return _lower_end(distinct, frequency), -_lower_end(-distinct[::-1], frequency[::-1]) + 0.0


def _lower_end(distinct: Array, frequency: Array) -> float:
    """The roundest number from the second smallest value to the fifth, or to 0.1% of a large sample."""
    cumulative = np.cumsum(frequency)
    ranks = np.minimum([2, max(5, cumulative[-1] / 1000)], cumulative[-1] / 2)
    start, end = distinct[np.searchsorted(cumulative, ranks - 1e-6)].tolist()
    return _roundest(start, end)


def _roundest(start: float, end: float) -> float:
    """The first of the numbers between these two that have the fewest digits."""
    if start <= 0 <= end:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(start), abs(end))))
    slack = 1e-15 * abs(start)  # a value that is read back from the design matrix may be off by so much
    for decimals in range(coarsest, coarsest + 15):
        nearest = round(start, decimals)
        above = nearest if nearest >= start - slack else round(nearest + 10.0**-decimals, decimals)
        if above <= end + slack:
            return above
    return start
