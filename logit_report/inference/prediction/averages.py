"""Mean probabilities over the rows with a variable set to one value, and their gradients."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError, RowError
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.estimation.separation.cones import generic_direction
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.prediction.probabilities import Support
from logit_report.support.linalg import Array, row_quadratics


@dataclass(frozen=True)
class Average:
    """One figure for each outcome, with its gradient by the parameters, which the delta method needs."""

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
    """How rows' probabilities follow from their design matrix. By default it is as in `predict`."""

    equations: Equations

    def total(self, matrix: Matrix, rows: Rows) -> Average:
        """The weighted sum of the probabilities."""
        family, eta = self.equations.family, self.equations.eta(matrix, rows.offset)
        by_beta = matrix.transposed_times(rows.weigh(family.jacobian(eta)).reshape(-1, len(rows)))
        by_nuisance = rows.weigh(family.nuisance_jacobian(eta)).sum(axis=2)
        gradient = np.hstack([by_beta.reshape(family.outcomes, -1), by_nuisance])
        return Average(rows.weigh(family.probabilities(eta)).sum(axis=1), gradient)


def mean_over(blocks: Source[Block], totals: Callable[[Block], list[Average]]) -> list[Average]:
    weight, sums = blocks.sum(lambda block: (block.rows.weights.sum(), tuple(totals(block))))
    return [total * (1 / weight) for total in sums]


def risks_at(
    model: FittedModel, response: Response, settings: Sequence[Setting], blocks: Source[Block]
) -> list[Average]:
    """A risk is NaN if its setting takes anyone to where the fitted data says nothing.

    Its gradient is NaN if the setting rests on one cluster.
    """
    predictor = settings[0].predictor
    risk = partial(_risk, model, response, Support.of(model, model.relations), diverges(model, predictor))
    try:
        # The pilot rows usually show that a risk is undefined, which saves a pass over all rows.
        tried = [risk(one, model.dataset.pilot) for one in settings]
        defined = [one for one, total in zip(settings, tried, strict=True) if np.isfinite(total.value).all()]
        averages = mean_over(blocks, partial(_risks, risk, defined))
    except RowError as error:
        raise LogitReportError(error.problem) from None
    for average, is_lone in zip(averages, _rest_on_one_cluster(model, defined), strict=True):
        if is_lone:
            average.gradient[:] = np.nan
    found = {one.raw: average for one, average in zip(defined, averages, strict=True)}
    unknown = tried[0] * np.nan
    return [found.get(one.raw, unknown) if model.places_of(predictor.terms) else unknown for one in settings]


def diverges(model: FittedModel, predictor: Predictor) -> bool:
    estimates = model.estimates[0][model.places_of(predictor.terms)]
    return bool(model.separation) and not np.isfinite(estimates).all()


def _rest_on_one_cluster(model: FittedModel, settings: Sequence[Setting]) -> Array:
    """Whether each setting moves the rows into a direction that only one cluster informs.

    Another variable may have such a direction too, as a dummy for each cluster does. That weighs the same
    at every setting, and does no harm.
    """
    if model.variance.lone is None:
        return np.zeros(len(settings), bool)
    pilot = model.dataset.pilot
    tables = [pilot, *(pilot.setting(setting.columns) for setting in settings)]
    sums = np.vstack(
        [model.design.matrix(rows).transposed_times(np.ones((1, len(pilot)))) for rows in tables]
    )
    lone = row_quadratics(np.tile(sums, model.family.equations), model.variance.lone)
    return np.asarray(lone[1:] - lone.min() > 1e-9 * max(lone.max(), model.variance.lone.max()))


def _risks(
    risk: Callable[[Setting, Rows], Average], settings: Sequence[Setting], block: Block
) -> list[Average]:
    rows = block.unencoded().detached()
    return [risk(setting, rows) for setting in settings]


def _risk(
    model: FittedModel, response: Response, support: Support, diverges: bool, setting: Setting, rows: Rows
) -> Average:
    """The sum of the rows' probabilities under the setting."""
    matrix = model.design.matrix(rows.setting(setting.columns))
    total, is_undefined = response.total(matrix, rows), bool(support.breaks_relation(matrix).any())
    if diverges:
        eta = support.equations.eta(matrix, rows.offset)
        probabilities = support.equations.family.probabilities(eta)
        # A risk that has run into 0 or 1 is uncertain, but the delta method cannot see it.
        total.gradient[((probabilities == 0) | (probabilities == 1)).any(axis=1)] = np.nan
        is_undefined = is_undefined or _doubts_any(support, matrix, probabilities, eta)
    return total * (np.nan if is_undefined else 1)


def _doubts_any(support: Support, matrix: Matrix, probabilities: Array, eta: Array) -> bool:
    """Whether separation leaves any row's probability undetermined. Rows that are alike are tried once."""
    assert support.loose is not None
    direction = support.loose @ generic_direction(support.loose.shape[1])
    keys = matrix.times(direction.reshape(len(eta), -1)).sum(axis=0) + np.pi * probabilities.argmax(axis=0)
    rows = np.unique(keys.round(12), return_index=True)[1]
    return support.doubts_any(matrix.take(rows), eta[:, rows])
