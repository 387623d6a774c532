"""Gives tables and pages a measurement's range, its percentiles and a readable step.

A fit works these out from its rows. A saved file keeps them as a `Summary`, in round numbers that give away
nobody's own value, and a loaded model answers from that.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logit_report.blocks.quantiles import quantiles
from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Rows
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.formula.expressions import ColumnRef, Node, evaluate, variables_in
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import (
    Predictor,
    as_entered,
    displayed,
    moderators,
    single_variables,
    variables_of,
)
from logit_report.inference.estimates.rarity import Holders, roundest
from logit_report.support.linalg import Array

SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True)
class Summary:
    """A summary gives a measurement in round numbers. Only a few people lie beyond `low` and `high`."""

    low: float
    high: float
    percentiles: Sequence[float]  # These are at `SHARES`.
    step: float = 1.0  # Its odds ratio is given for this increase.
    two_values: tuple[float, float] | None = None  # An indicator has only these values, such as 0 and 1.

    @classmethod
    def of_two(cls, low: float, high: float) -> Summary:
        return cls(low, high, [low] * len(SHARES), two_values=(low, high))

    @property
    def is_indicator(self) -> bool:
        return self.two_values is not None

    def at(self, shares: Sequence[float]) -> list[float]:
        values = np.interp(shares, (0, *SHARES, 1), (self.low, *self.percentiles, self.high))
        return list(map(float, values))


@dataclass(frozen=True)
class Summarised:
    """A loaded model answers the questions of `_Measured` from its summaries."""

    summaries: Mapping[str, Summary]

    def landmarks(self, predictor: Predictor, shares: Sequence[float]) -> list[float]:
        return self.summaries[predictor.name].at(shares)

    def step(self, predictor: Predictor) -> float:
        return self.summaries[predictor.name].step

    def extent(self, predictor: Predictor) -> Extent:
        return Extent(-math.inf, math.inf)

    def some_values(self, node: Node) -> Array:
        return self.evaluated(node, np.linspace(0, 1, 101).tolist())

    def evaluated(self, node: Node, shares: Sequence[float]) -> Array:
        """Evaluate an expression with its measurements at these quantiles and its categories at level 0."""
        columns = {
            name: np.array(self.summaries[name].at(shares))
            if name in self.summaries
            else np.zeros(len(shares), int)
            for name in variables_in(node)
        }
        return np.asarray(evaluate(node, columns))


@dataclass(frozen=True)
class _Measured:
    model: FittedModel

    def landmarks(self, predictor: Predictor, shares: Sequence[float]) -> list[float]:
        """Return quantiles, rounded to values that a reader can remember but that stay within the data."""
        return _round_quantiles(*predictor.distribution(self.model).tally(), shares)

    def step(self, predictor: Predictor) -> float:
        """Return 1, or a power of ten if 1 is far too small or too large a step to read."""
        spread = float(np.std(predictor.values(self.model.dataset.pilot)))
        variable = self.model.dataset.variables.get(predictor.name)
        is_readable = not spread or 0.02 < spread < (30 if variable and variable.kind == "date" else 500)
        return 1.0 if is_readable else float(10.0 ** math.floor(math.log10(spread)))

    def extent(self, predictor: Predictor) -> Extent:
        """Return bounds that no fitted row exceeds."""
        return predictor.distribution(self.model).extent()

    def some_values(self, node: Node) -> Array:
        """Return values of an expression from across its range."""
        return np.asarray(evaluate(node, self.model.dataset.pilot.columns))

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """Summarise each column of numbers, and each number that a table shows."""
        model, shown = self.model, displayed(self.model)
        columns = {
            name: Predictor(Expression(name, ColumnRef(name)), (), ())
            for name, variable in model.dataset.variables.items()
            if variable.levels is None
        }
        summaries = {}
        everyone = (*single_variables(model), *variables_of(model), *shown)
        for name, predictor in (columns | {p.name: p for p in everyone}).items():
            if predictor.levels is None:
                # The main table compares a curve, and splits an interaction, at percentiles of all rows.
                is_in_table = predictor in shown and (predictor.is_curved or moderators(predictor, shown))
                summaries[name] = self._summary(predictor, is_exact=bool(is_in_table))
            elif predictor.is_indicator and name in columns:
                summaries[name] = self._of_two_values(columns[name], *sorted(predictor.levels.keys.tolist()))
                if not summaries[name].is_indicator:  # A loaded model then shows log(x) in place of x.
                    entered = as_entered(model, replace(predictor, levels=None, is_indicator=False))
                    summaries[entered.name] = self._summary(entered, is_exact=False)
        if (offset := model.options.offset) and offset not in summaries:
            low, high = Holders.of(model, _offsets).usual_range()
            summaries[offset] = Summary(low, high, [roundest(low, high)] * len(SHARES))
        return summaries

    def _summary(self, predictor: Predictor, is_exact: bool) -> Summary:
        holders = Holders.of(self.model, predictor.values)
        low, high = holders.usual_range()
        values = self.landmarks(predictor, SHARES) if is_exact else _round_quantiles(*holders.tally, SHARES)
        step = self.model.options.units.get(predictor.name) or self.step(predictor)
        return Summary(low, high, np.clip(values, low, high).tolist(), step)

    def _of_two_values(self, column: Predictor, low: float, high: float) -> Summary:
        """If one of the two is a rare value, the column is kept as any other measurement is."""
        if (low, high) in ((0, 1), (1, 2)):
            return Summary.of_two(low, high)
        holders = Holders.of(self.model, column.values)
        is_common = holders.is_common(low) and holders.is_common(high)
        return Summary.of_two(low, high) if is_common else self._summary(column, is_exact=False)


Measurements = _Measured | Summarised


@kept_in_file
def measurements(model: FittedModel) -> Measurements:
    return _Measured(model)


def summaries_of(model: Model) -> Mapping[str, Summary]:
    return measurements(model).summaries


def _round_quantiles(distinct: Array, frequency: Array, shares: Sequence[float]) -> list[float]:
    values = quantiles(distinct, frequency, shares)
    spread = np.ptp(quantiles(distinct, frequency, [0.1, 0.9])) or np.ptp(distinct) or 1.0
    decimals = 1 - math.floor(math.log10(spread))
    if np.all(distinct == np.round(distinct)):
        decimals = min(decimals, 0)

    def rounded(value: float) -> float:
        """Near an end, a value takes further digits rather than leave the data."""
        candidates = (round(value, places) + 0.0 for places in range(decimals, decimals + 12))
        return next((each for each in candidates if distinct[0] <= each <= distinct[-1]), value)

    return list(map(rounded, values.tolist()))


def _offsets(rows: Rows) -> Array:
    assert rows.offset is not None
    return rows.offset
