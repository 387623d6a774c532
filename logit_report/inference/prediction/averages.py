"""Averages the rows' probabilities with a variable set to one value for everyone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError, RowError
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.separation.cones import generic_direction
from logit_report.inference.estimates.contrasts import Setting, raw_design
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.prediction.probabilities import Support
from logit_report.support.linalg import Array, row_quadratics


@dataclass(frozen=True)
class Average:
    """An average has a figure for each outcome, and its gradient by the parameters for the delta method."""

    value: Array
    gradient: Array

    def __add__(self, other: Average) -> Average:
        return Average(self.value + other.value, self.gradient + other.gradient)

    def __sub__(self, other: Average) -> Average:
        return self + other * -1

    def __mul__(self, factor: float) -> Average:
        return Average(self.value * factor, self.gradient * factor)

    @staticmethod
    def joined(parts: Collection[Average]) -> Average:
        return Average(np.concatenate([p.value for p in parts]), np.concatenate([p.gradient for p in parts]))


@dataclass(frozen=True)
class Response:
    """A response turns a design matrix into probabilities. By default it does so as `predict` does."""

    equations: Equations

    def total(self, matrix: Matrix, rows: Rows) -> Average:
        """Return the weighted sum of the rows' probabilities."""
        family, eta = self.equations.family, self.equations.eta(matrix, rows.offset)
        by_beta = matrix.transposed_times(rows.weigh(family.jacobian(eta)).reshape(-1, len(rows)))
        by_nuisance = rows.weigh(family.nuisance_jacobian(eta)).sum(axis=2)
        gradient = np.hstack([by_beta.reshape(family.outcomes, -1), by_nuisance])
        return Average(rows.weigh(family.probabilities(eta)).sum(axis=1), gradient)


@dataclass(frozen=True)
class _Shifted(Matrix):
    """This matrix has `shift` added to every row of data. It serves only for products with vectors."""

    shift: Array

    def times(self, coefficients: Array) -> Array:
        return np.asarray(super().times(coefficients) + (coefficients @ self.shift)[:, None])

    def transposed_times(self, vectors: Array) -> Array:
        return np.asarray(super().transposed_times(vectors) + np.outer(vectors.sum(axis=1), self.shift))

    def take(self, rows: Array | slice) -> Matrix:
        taken = super().take(rows)
        return _Shifted(taken.dense, taken.groups, taken.layout, self.shift)


def matrices_at(model: FittedModel, settings: Sequence[Setting]) -> Callable[[Rows], Iterator[Matrix]]:
    """Return a function that yields the design matrix of some rows under each setting in turn.

    Unless the variable interacts, a setting changes every row's columns by the same amounts. One matrix
    then serves all settings.
    """
    design, predictor = model.design, settings[0].predictor
    moves, factors = set(predictor.moves), [factor for term in predictor.terms for factor in term.factors]
    if not all(factor.name in moves or moves.issuperset(factor.variables) for factor in factors):
        changes = [setting.columns for setting in settings]
        return lambda rows: map(design.matrix, map(rows.detached().setting, changes))
    raw = raw_design(model, [[setting] for setting in settings])
    shifts = (raw - raw[0]) @ design.to_raw

    def shifted(rows: Rows) -> Iterator[Matrix]:
        first = design.matrix(rows.setting(settings[0].columns))
        return (_Shifted(first.dense, first.groups, first.layout, shift) for shift in shifts)

    return shifted


def mean_over(blocks: Source[Block], totals: Callable[[Block], list[Average]]) -> list[Average]:
    weight, sums = blocks.sum(lambda block: (block.rows.weights.sum(), tuple(totals(block))))
    return [total * (1 / weight) for total in sums]


def risks_at(
    model: FittedModel, response: Response, settings: Sequence[Setting], blocks: Source[Block]
) -> list[Average]:
    """Return the mean risk under each setting.

    It is NaN if the setting takes anyone to where the fitted data say nothing. Its gradient is NaN if the
    setting rests on one cluster.
    """
    predictor, matrices = settings[0].predictor, matrices_at(model, settings)
    support, is_diverging = Support.of(model, model.relations), diverges(model, predictor)

    def totals(rows: Rows) -> list[Average]:
        return [_total(response, support, is_diverging, matrix, rows) for matrix in matrices(rows)]

    try:
        # Under separation, the pilot rows often show that no risk is defined, which saves a slow pass.
        if is_diverging and np.isnan(Average.joined(tried := totals(model.dataset.pilot)).value).all():
            return tried
        risks = mean_over(blocks, lambda block: totals(block.unencoded()))
    except RowError as error:
        raise LogitReportError(error.problem) from None
    for place in _resting_on_one_cluster(model, matrices):
        risks[place].gradient[:] = np.nan
    return risks if model.places_of(predictor.terms) else [risk * np.nan for risk in risks]


def diverges(model: FittedModel, predictor: Predictor) -> bool:
    estimates = model.estimates[0][model.places_of(predictor.terms)]
    return bool(model.separation) and not np.isfinite(estimates).all()


def _resting_on_one_cluster(model: FittedModel, matrices: Callable[[Rows], Iterator[Matrix]]) -> list[int]:
    """Find the settings that move the rows in a direction about which only one cluster has information.

    Another variable may have such a direction too, as a dummy for each cluster does. That weighs the same
    at every setting, and does no harm.
    """
    if model.variance.lone is None:
        return []
    pilot = model.dataset.pilot
    ones = np.ones((1, len(pilot)))
    sums = np.vstack([x.transposed_times(ones) for x in (model.design.matrix(pilot), *matrices(pilot))])
    lone = row_quadratics(np.tile(sums, model.family.equations), model.variance.lone)
    return np.flatnonzero(lone[1:] - lone.min() > 1e-9 * max(lone.max(), model.variance.lone.max())).tolist()


def _total(response: Response, support: Support, diverges: bool, matrix: Matrix, rows: Rows) -> Average:
    total, is_undefined = response.total(matrix, rows), bool(support.breaks_relation(matrix).any())
    if diverges:
        eta = support.equations.eta(matrix, rows.offset)
        probabilities = support.equations.family.probabilities(eta)
        # A risk that has run into 0 or 1 is uncertain, but the delta method cannot see it.
        total.gradient[((probabilities == 0) | (probabilities == 1)).any(axis=1)] = np.nan
        is_undefined = is_undefined or _doubts_any(support, matrix, probabilities, eta)
    return total * (np.nan if is_undefined else 1)


def _doubts_any(support: Support, matrix: Matrix, probabilities: Array, eta: Array) -> bool:
    """Tell whether separation leaves any probability undetermined. Rows that are alike are tried once."""
    assert support.loose is not None
    direction = support.loose @ generic_direction(support.loose.shape[1])
    keys = matrix.times(direction.reshape(len(eta), -1)).sum(axis=0) + np.pi * probabilities.argmax(axis=0)
    rows = np.unique(keys.round(12), return_index=True)[1]
    return support.doubts_any(matrix.take(rows), eta[:, rows])
