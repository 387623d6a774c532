"""Predicts probabilities, for the rows of the fit or for new ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.data.dataset import Dataset
from logit_report.data.new_data import Unseen, has_column, read_new_data
from logit_report.encoding.factors import with_seen_levels
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations, predictor_covariance
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.separation.cones import in_cone, surely_all_in_cone
from logit_report.estimation.variance import Variance
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.families.base import MARGIN_TOLERANCE, sigmoid
from logit_report.inference.designs.random_intercept import has_groups, intercepts_of
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.prediction.known_groups import within_groups
from logit_report.support.distributions import critical_z
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number


@dataclass(frozen=True)
class _Part:
    """This holds one block's predictions: probabilities and any limits × outcomes × rows."""

    position: Array
    figures: Array
    doubts: Sequence[tuple[Array, Array]] = ()  # Separation leaves these positions and margins open.


@dataclass(frozen=True)
class Support:
    """This finds the rows about which the fitted data say nothing, because of collinearity or separation.

    It holds none of the fit's rows, so that it is cheap to send to Dask's workers.
    """

    equations: Equations
    relations: Array
    loose: Array | None
    generators: Array | None

    @classmethod
    def of(cls, model: Model, relations: Array) -> Support:
        separation = model.separation
        if separation is None:
            return cls(model.equations, relations, None, None)
        return cls(model.equations, relations, separation.loose, separation.generators)

    def breaks_relation(self, matrix: Matrix) -> Array:
        """Mark the rows in which an aliased column is not the combination that it was in the fit."""
        if not self.relations.size:
            return np.zeros(matrix.rows, bool)
        return np.asarray((np.abs(matrix.times(self.relations.T)) > 1e-6).any(axis=0))

    def doubtful_margins(self, matrix: Matrix, eta: Array) -> tuple[Array, Array]:
        """Return the rows that may fall on either side of a separating boundary, with their margins."""
        if self.generators is None:
            return np.zeros(0, int), np.zeros((0, 0))
        margins = self._winning_margins(matrix, eta)
        doubtful = np.flatnonzero(~in_cone(margins, self.generators))
        return doubtful // (len(margins) // matrix.rows), margins[doubtful]

    def doubts_any(self, matrix: Matrix, eta: Array) -> bool:
        if self.generators is None:
            return False
        return not surely_all_in_cone(self._winning_margins(matrix, eta), self.generators)

    def _winning_margins(self, matrix: Matrix, eta: Array) -> Array:
        """Return the undetermined parts of the margins of each row's likeliest outcome, row after row."""
        assert self.loose is not None
        family, count = self.equations.family, self.loose.shape[1]
        contrasts = family.contrasts()[family.probabilities(eta).argmax(axis=0)]
        loose_eta = np.array([matrix.times(part.T) for part in np.split(self.loose, family.equations)])
        parts = np.einsum("nca,arn->ncr", contrasts, loose_eta).reshape(-1, count)
        return np.where(np.abs(parts) < MARGIN_TOLERANCE, 0, parts)


def predict(model: Model, data: Any, level: float | None, unseen: Unseen = "error") -> pd.DataFrame:
    """Return a column for each outcome or, given a `level`, a tidy frame with intervals."""
    model.require(Need.PROBABILITIES)
    if level is not None:
        critical_z(level)  # This refuses a wrong level before the work is done.
    support = Support.of(model, model.design.relations)
    forecast = partial(_forecast, support, model.variance, level, data is not None)
    if data is not None:
        parts, index = _of_new_rows(model, data, model.dataset, unseen, forecast)
    else:
        fitted, index = model.fitted, input_index(model.dataset.index, model.dataset.rows_read)
        if has_groups(fitted):
            parts = fitted.blocks.sum(lambda b: _in_known_groups(fitted, level, b, b.rows.roles["group"]))
        else:
            parts = fitted.blocks.sum(forecast)
    values = np.full((3 if level else 1, model.family.outcomes, len(index)), np.nan)
    repeats = np.zeros(len(index))  # A row with imputed values occurs once in each copy, and gets the mean.
    for part in parts:
        position, figures, earlier = part.position, part.figures, repeats[part.position]
        if earlier.any():
            figures = (np.where(earlier, values[:, :, position], 0) * earlier + figures) / (earlier + 1)
        values[:, :, position], repeats[position] = figures, earlier + 1
    if data is not None and model.provides(Need.ROWS) and has_groups(model.fitted):
        for part in _of_known_groups(model.fitted, data, level):
            is_undefined = np.isnan(values[0][:, part.position])
            values[:, :, part.position] = np.where(is_undefined, np.nan, part.figures)
    if model.separation and (doubts := [each for part in parts for each in part.doubts]):
        positions, margins = map(np.concatenate, zip(*doubts, strict=True))
        values[:, :, positions[~model.separation.never_negative(margins)]] = np.nan
    return _by_outcome(model, values[0], index) if level is None else _with_limits(model, values, index)


def _by_outcome(model: Model, probabilities: Array, index: pd.Index[Any]) -> pd.DataFrame:
    outcome, name = model.dataset.outcome, model.dataset.formula.outcome.name
    labels = pd.Index([outcome.labels[code] for code in outcome.natural], name=name)
    return pd.DataFrame(probabilities[list(outcome.natural)].T, index, labels)


def _with_limits(model: Model, values: Array, index: pd.Index[Any]) -> pd.DataFrame:
    shown, names = reported_outcomes(model), ("probability", "conf_low", "conf_high")
    columns = {name: figures[shown].T.ravel() for name, figures in zip(names, values, strict=True)}
    frame = pd.DataFrame(columns, index.repeat(len(shown)))
    if len(shown) > 1:
        frame.insert(0, "outcome", pd.Index(model.dataset.outcome.labels).take(np.tile(shown, len(index))))
    return frame


def _of_new_rows(
    model: Model, data: Any, dataset: Dataset, unseen: Unseen, forecast: Callable[[Block], list[_Part]]
) -> tuple[list[_Part], pd.Index[Any]]:
    design = model.design

    def of_rows(rows: Rows) -> list[_Part]:
        rows = with_seen_levels(design.factors, rows) if unseen == "missing" else rows
        return forecast(Block(rows, design.matrix(rows), {})) if len(rows) else []

    with read_new_data(data, dataset, unseen) as (source, index):
        return source.sum(of_rows) or [], index


def _of_known_groups(model: FittedModel, data: Any, level: float | None) -> list[_Part]:
    """Predict the new rows of known groups. There are none if the table has no column of groups."""
    dataset, name, keys = model.dataset, str(model.options.group), intercepts_of(model).keys
    if not has_column(data, dataset, name):
        return []
    group = dataset.all_variables[name]
    # Numbers that only name groups are read as levels, so that any other value, even text, is a new group.
    if are_names := group.kind == "number" and name not in dataset.variables:
        group = replace(group, levels=tuple(map(plain_number, keys)))

    def forecast(block: Block) -> list[_Part]:
        given = block.rows.columns[name]
        return _in_known_groups(model, level, block, keys[given] if are_names else given)

    with_group = replace(dataset, variables={**dataset.variables, name: group})
    return _of_new_rows(model, data, with_group, "missing", forecast)[0]


def _in_known_groups(model: FittedModel, level: float | None, block: Block, keys: Array) -> list[_Part]:
    known, probabilities = within_groups(model, block, keys)
    figures = np.array([probabilities.estimate, *(probability_limits(probabilities, level) if level else ())])
    return [_Part(block.rows.position[known], figures[:, :, known])]


def input_index(index: pd.Index[Any] | None, rows: int) -> pd.Index[Any]:
    return pd.RangeIndex(rows) if index is None else index


def reported_outcomes(model: Model) -> list[int]:
    """Return the event's code if there are two outcomes, and otherwise all codes in their own order."""
    return [1] if model.family.outcomes == 2 else list(model.dataset.outcome.natural)


def probability_limits(probabilities: Wald, level: float) -> tuple[Array, Array]:
    """Return delta-method limits on the logit scale, which stay in [0, 1]. The first axis is the outcome."""
    p = probabilities.estimate
    others = np.tensordot(1 - np.eye(len(p)), p, 1)  # This is 1 − p, without cancellation.
    on_logits = replace(probabilities, estimate=np.log(p / others), error=probabilities.error / (p * others))
    low, high = on_logits.limits(level)
    return sigmoid(low), sigmoid(high)


def for_predictions(variance: Variance) -> tuple[Variance, float]:
    """Return the variance with one number of degrees of freedom for all rows, and a factor on the errors.

    Under a random intercept every probability depends on the intercept, which is a group-level term.
    """
    if not isinstance(freedom := variance.freedom, GroupLevel):
        return variance, 1.0
    df = freedom.together()
    return replace(variance, df=df), math.sqrt(1 + freedom.columns / df)


def _forecast(
    support: Support, variance: Variance, level: float | None, is_new: bool, block: Block
) -> list[_Part]:
    family, matrix, eta = support.equations.family, block.matrix, support.equations.of(block)
    figures = [family.probabilities(eta)]
    if level is not None:
        variances = partial(_variances, matrix, family.jacobian(eta), family.nuisance_jacobian(eta))
        variance, widening = for_predictions(variance)
        figures += probability_limits(Wald(figures[0], *variance.errors_by(variances), widening), level)
    values, position = np.array(figures), block.rows.position
    if not is_new:
        return [_Part(position, values)]
    values[:, :, support.breaks_relation(matrix)] = np.nan
    doubtful, margins = support.doubtful_margins(matrix, eta)
    return [_Part(position, values, [(position[doubtful], margins)] if len(doubtful) else [])]


def _variances(matrix: Matrix, by_eta: Array, by_nuisance: Array, covariance: Array) -> Array:
    """Return the delta-method variance of each probability of each row."""
    size = len(covariance) - by_nuisance.shape[1]
    spread = predictor_covariance(matrix, covariance[:size, :size])
    variances = (np.einsum("kan,abn->kbn", by_eta, spread) * by_eta).sum(axis=1)
    for place, slope in enumerate(by_nuisance.transpose(1, 0, 2), size):
        with_eta = matrix.times(covariance[place, :size].reshape(len(spread), -1))
        variances += slope * (2 * (by_eta * with_eta).sum(axis=1) + covariance[place, place] * slope)
    return np.asarray(variances)
