"""The variables that Table 1 describes: the model's, those of `describe=`, and the outcome."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.levels import Counts, Levels, count_values
from logit_report.errors import LogitReportError
from logit_report.estimation.described import Described, described, described_column
from logit_report.estimation.model import FittedModel
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import Predictor, as_entered, variables_of
from logit_report.inference.table1.tabulation import Reading
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.names import plain_number


@dataclass(frozen=True, eq=False)
class Subject:
    """A variable of Table 1. The outcome is the one that has no `predictor`.

    `excluded` rows were left out for lack of its value. Rows with `gaps` lacked it too, but were analysed.
    """

    expression: Expression
    levels: Levels | None
    reading: Reading
    predictor: Predictor | None
    excluded: int = 0
    gaps: int = 0

    @property
    def name(self) -> str:
        return self.predictor.name if self.predictor else self.expression.name

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.expression.variables)

    @property
    def missing(self) -> int:
        return self.excluded + self.gaps


@once
def subjects_of(model: FittedModel) -> list[Subject]:
    dataset, outcome = model.dataset, model.dataset.formula.outcome

    def missing(expression: Expression) -> int:
        return max(dataset.missing.get(name, 0) for name in expression.variables)

    subjects = []
    for predictor in _predictors(model):
        reading, count = Reading(predictor.values, len(predictor.levels or ())), missing(predictor.expression)
        counts = (0, count) if model.imputations else (count, 0)
        subjects.append(Subject(predictor.expression, predictor.levels, reading, predictor, *counts))
    for column in [*described(model), *_subgroup_columns(model)]:
        predictor = _as_predictor(model, column)
        is_imputed = model.options.impute and column not in described(model)
        is_known = None if is_imputed else partial(_is_known, column, predictor)
        reading = Reading(predictor.values, len(predictor.levels or ()), is_known)
        subjects.append(Subject(predictor.expression, predictor.levels, reading, predictor, gaps=column.gaps))
    reading = Reading(attrgetter("y"), len(dataset.outcome))
    return [*subjects, Subject(outcome, dataset.outcome, reading, None, missing(outcome))]


def _predictors(model: FittedModel) -> list[Predictor]:
    """The model's variables in their own units, so log(x) is described as x. The exposure comes first.

    A number that is made of several columns, such as a scale score, stays one variable.
    """
    shown = {}
    for variable in variables_of(model):
        entered = as_entered(model, variable)
        predictor = entered if len(entered.expression.variables) > 1 else variable
        shown[predictor.name] = predictor
    return sorted(shown.values(), key=lambda one: model.options.exposure not in one.expression.variables)


def _subgroup_columns(model: FittedModel) -> list[Described]:
    """A trial's Table 1 also describes its subgroup variables, except design columns such as the centre."""
    dataset, options = model.dataset, model.options
    if options.study != "trial":
        return []
    others = {*(part.name for part in dataset.described), *options.roles.values(), dataset.formula.group}
    names = dict.fromkeys(name for part in dataset.subgroups for name in part.variables)
    found = []
    for name in names:
        if name in dataset.other_variables and name not in others:
            with suppress(LogitReportError):  # A condition may rest on a column that cannot be described.
                found.append(described_column(model, Expression(name, ColumnRef(name))))
    return found


def _as_predictor(model: FittedModel, column: Described) -> Predictor:
    """A number with just two values is counted, as it would be in the formula."""
    factor = column.factor
    predictor = Predictor(factor.expression, (factor,), (), factor.levels)
    if factor.levels or column.variable.kind not in ("number", "boolean"):
        return predictor
    values = set(model.rows.sum(partial(_some_values, column)))
    keys = [0.0, 1.0] if values <= {0, 1} else sorted(values)
    if len(keys) != 2:
        return predictor
    labels = (False, True) if column.variable.kind == "boolean" else tuple(map(plain_number, keys))
    return replace(predictor, levels=Levels(labels, np.array(keys), (0, 1)), is_indicator=True)


def _is_known(column: Described, predictor: Predictor, rows: Rows) -> Array:
    """In new rows, a number that had two values may have a third, which counts as a gap."""
    if predictor.is_indicator and predictor.levels:
        return np.isin(rows.columns[column.variable.name], predictor.levels.keys)
    return column.is_known(rows)


def _some_values(column: Described, rows: Rows) -> Counts:
    return count_values(rows.columns[column.variable.name][column.is_known(rows)], None, 2)
