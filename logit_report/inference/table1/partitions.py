"""Ways to divide the rows: by a variable's levels, by a condition, or at quantiles of a measurement."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.declarations import is_measurement
from logit_report.data.cleaning.variables import Variable
from logit_report.data.levels import Counts, Levels, count_values, labels_of, raw_values
from logit_report.data.sample.roles import is_missing
from logit_report.encoding.factors import Factor
from logit_report.encoding.transforms import learn
from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.model import FittedModel
from logit_report.formula.conditions import holds
from logit_report.formula.expressions import CONDITION, Call, ColumnRef, Constant, evaluate, is_condition
from logit_report.formula.functions import none_true
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import Predictor, variables_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.names import fold_name

MOST_GROUPS = 50
_GAP = -0.123456789  # No level has this key, so it can stand for a missing value.
_MOST_DECIMALS = 13


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of the rows into groups.

    `subject` is the variable that labels name, such as age. `expression` gives each row's key among `levels`,
    and may be a function of that variable, such as its quartile.
    """

    subject: Expression
    expression: Expression
    levels: Levels
    cut_points: tuple[float, ...] = ()  # Only quantile groups have them. Each ends the group below it.
    is_of_values: bool = False  # Each group is one value of a column.
    is_of_dates: bool = False

    @classmethod
    def of(cls, predictor: Predictor) -> Grouping:
        assert predictor.levels is not None
        expression = predictor.expression
        return cls(expression, expression, predictor.levels, is_of_values=expression.column is not None)

    @classmethod
    def of_bands(cls, subject: Expression, factor: Factor) -> Grouping:
        bands = bands_of(factor.expression.node)
        assert bands is not None and factor.levels is not None
        cut_points = bands.cut_points if bands.kind == "quantiles" else ()
        return cls(subject, factor.expression, factor.levels, cut_points)

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def name(self) -> str:
        return self.subject.column or self.subject.name

    @property
    def is_halves(self) -> bool:
        return len(self.cut_points) == 1 and self.levels.labels[self.levels.natural[1]] == "Q2"

    @property
    def factor(self) -> Factor:
        return Factor(self.expression, self.levels)

    def label(self, code: int) -> str:
        """A group's name in a frame: its level or, for half of a measurement, its side of the median."""
        if self.is_halves:
            (median,) = self.cut_points
            shown = np.datetime64(math.floor(median), "D") if self.is_of_dates else f"{median:.10g}"
            return f">{shown}" if self.levels.keys[code] else f"≤{shown}"
        return str(self.levels.labels[code])

    def codes(self, rows: Rows) -> Array:
        """Each row's group, or −1 if that is unknown."""
        return self.levels.codes(raw_values(self.expression, rows))

    def divided(self, source: Source[Rows]) -> Iterator[Source[Rows]]:
        """The rows of each group in turn."""
        return (source.map(partial(_members, self, code)) for code in range(len(self)))

    def counts(self, model: FittedModel, rows: Source[Rows] | None = None) -> tuple[Array, Array]:
        """The model's observations, or those of `rows`, by group and outcome, without and with weights."""
        return (model.rows if rows is None else rows).sum(partial(_counts, self, model.family.outcomes))


@once
def grouping_named(model: FittedModel, name: str) -> Grouping | None:
    """The groups that `by=` asks for. The outcome's own values are None."""
    dataset = model.dataset
    parts = {part.name: part for part in (*dataset.described, *dataset.subgroups)}
    predictors = {key: one for one in variables_of(model) for key in (*one.expression.variables, one.name)}
    names = list(dict.fromkeys([dataset.formula.outcome.name, *parts, *predictors]))
    for key in (key for spelt in (str, fold_name) for key in names if spelt(key) == spelt(str(name))):
        if key in predictors:
            return _columns_by(model, predictors[key])
        return subgrouping(model, parts[key]) if key in parts else None
    raise LogitReportError(
        f"by= names {name!r}, which the fit does not have.{suggestion(str(name), names)} Choose from "
        f"{listed(names, 20)}, or add it to describe=."
    )


def groups_of(predictor: Predictor) -> Grouping:
    """A factor's levels as groups. Bands are named by the measurement that they divide."""
    name, *others = predictor.expression.variables
    if bands_of(predictor.expression.node) and not others:
        return Grouping.of_bands(Expression(name, ColumnRef(name)), predictor.factors[0])
    return Grouping.of(predictor)


def quantile_groups(subject: Expression, source: Source[Rows], count: int) -> Grouping | None:
    """Divide a measurement at its quantiles, or give None if ties leave a single group."""
    name = f"quantiles({subject.name}, {count})"
    try:
        node = learn(Call("quantiles", None, (subject.node, Constant(count))), source, name)
    except LogitReportError:
        return None
    expression, bands = Expression(name, node), bands_of(node)
    assert bands is not None
    levels = Levels.of(np.arange(len(bands.levels), dtype=float).tolist(), bands.levels, name, None)
    return Grouping.of_bands(subject, Factor(expression, levels))


def subgrouping(model: FittedModel, part: Expression) -> Grouping:
    """Divide the rows by a condition or a column. A measurement is split at its median."""
    for predictor in variables_of(model):
        if predictor.levels and part.column and predictor.expression.variables == (part.column,):
            if bands_of(predictor.expression.node):
                return Grouping.of_bands(part, predictor.factors[0])
            if predictor.name == part.column:
                return Grouping.of(predictor)
    dataset = model.dataset
    variables = [dataset.all_variables[name] for name in part.variables]
    if part.column is None:
        levels = Levels.of([0.0, 1.0], [False, True], part.name, None)
        return _with_gaps(Grouping(part, part, levels), variables)
    known = model.rows.expand(partial(_known_rows, variables[0]))
    found = known.sum(partial(_values, part)) or {}
    if len(found) > 1 and is_measurement(model.options, variables[0], found):
        halves = quantile_groups(part, known, 2) or _below_and_at_the_largest(part, known)
        median = as_measured(model, part, halves.cut_points, are_cut_points=True)
        halves = replace(halves, cut_points=median, is_of_dates=variables[0].kind == "date")
        return _with_gaps(halves, variables)
    if not 2 <= len(found) <= MOST_GROUPS:
        amount = "a single value" if len(found) < 2 else f"more than {MOST_GROUPS} values"
        raise LogitReportError(
            f"subgroups= cannot divide the rows by {part.name!r}, which has {amount} in those analysed. "
            "Leave it out, or give a condition."
        )
    keys = sorted(found)
    labels = labels_of(keys, part, variables[0].kind == "boolean")
    levels = Levels.of(keys, labels, part.name, model.options.levels.get(part.name))
    return _with_gaps(Grouping(part, part, levels, is_of_values=True), variables)


def as_measured(
    model: FittedModel, measurement: Expression, points: Iterable[float], are_cut_points: bool = False
) -> tuple[float, ...]:
    """Round to the measurement's own decimals, or to three digits of its spread if those are fewer.

    A cut point that falls between two recorded values is rounded down, which leaves everyone on their side.
    """
    points, values = tuple(points), raw_values(measurement, model.dataset.pilot)
    values = values[np.isfinite(values)]
    if not len(values):
        return points
    spread = np.ptp(np.quantile(values, [0.1, 0.9])) or np.ptp(values) or 1.0
    enough = max(2 - math.floor(math.log10(spread)), 0)
    own = next((k for k in range(enough + 1) if np.allclose(values, values.round(k), 1e-6, 0)), None)
    for decimals in range(enough if own is None else own, _MOST_DECIMALS):
        # The small margin keeps 42.1 whole where single precision has stored it as 42.0999985.
        shift = 0.49 / 10**decimals if are_cut_points and own is not None else 0
        rounded = tuple(round(float(point) - shift, decimals) + 0.0 for point in points)
        if len(set(rounded)) == len(set(points)):
            return rounded
    return points


@once
def has_whole_values(model: FittedModel, column: str) -> bool:
    return not model.rows.sum(lambda rows: np.count_nonzero(rows.columns[column] % 1 > 0))


def _columns_by(model: FittedModel, predictor: Predictor) -> Grouping:
    expression, name = predictor.expression, predictor.name
    if (count := len(predictor.levels or ())) > MOST_GROUPS:
        raise LogitReportError(f"by= cannot give a column to all {count:,} levels of {name!r}. Merge some.")
    found = groups_of(predictor) if predictor.levels else quantile_groups(expression, model.rows, 4)
    if found is None:
        raise LogitReportError(f"by= cannot cut {name!r} into quartiles, as most rows share one value.")
    return found


def _below_and_at_the_largest(part: Expression, source: Source[Rows]) -> Grouping:
    """Set the largest value against all others, for a measurement whose median is that value."""
    largest = max(source.sum(lambda rows: [float(raw_values(part, rows).max())]))
    node = learn(Call("cut", None, (part.node, Constant([largest]))), source, part.name)
    expression = Expression(f"cut({part.name})", node)
    return Grouping(part, expression, Levels.of([0.0, 1.0], labels_of([0, 1], expression, False), "", None))


def _with_gaps(grouping: Grouping, variables: Sequence[Variable]) -> Grouping:
    """Give the grouping an expression that stays finite where a missing value leaves the group unknown."""
    columns = tuple(ColumnRef(variable.name) for variable in variables)
    node = Call("subgroup", partial(_key_or_gap, grouping.expression, variables), columns)
    return replace(grouping, expression=Expression(f"subgroup({grouping.name})", node))


def _key_or_gap(expression: Expression, variables: Sequence[Variable], *values: Array) -> Array:
    columns: Mapping[str, Any] = {
        variable.name: column if variable.levels is None else column.astype(np.intp)
        for variable, column in zip(variables, values, strict=True)
    }
    unknown = {variable.name: is_missing(variable, columns[variable.name]) for variable in variables}
    node = expression.node
    if is_condition(node):
        fails = Call(CONDITION, none_true, (node,))
        return np.select([holds(node, columns, unknown), holds(fails, columns, unknown)], [1.0, 0.0], _GAP)
    keys = values[0] if expression.column else evaluate(node, columns)
    return np.where(unknown[variables[0].name], _GAP, keys)


def _known_rows(variable: Variable, rows: Rows) -> list[Rows]:
    known = rows.where(~is_missing(variable, rows.columns[variable.name]))
    return [known] if len(known) else []


def _values(part: Expression, rows: Rows) -> Counts:
    return count_values(raw_values(part, rows), rows.frequency, MOST_GROUPS)


def _members(grouping: Grouping, code: int, rows: Rows) -> Rows:
    return rows.where(grouping.codes(rows) == code)


def _counts(grouping: Grouping, outcomes: int, rows: Rows) -> tuple[Array, Array]:
    """Rows whose group is unknown are counted in an extra first group, which is then dropped."""
    cells, groups = (grouping.codes(rows).astype(np.intp) + 1) * outcomes + rows.y, len(grouping) + 1
    counts, weights = (np.bincount(cells, each, groups * outcomes) for each in (rows.frequency, rows.weight))
    return counts.reshape(groups, -1)[1:], weights.reshape(groups, -1)[1:]
