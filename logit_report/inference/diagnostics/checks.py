"""Runs a report's diagnostics within a budget of work, and picks the rows and ranges that it plots."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Largest
from logit_report.blocks.rows import Block
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.estimation.leverage import Leverage
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, sample_of
from logit_report.inference.diagnostics.samples import fit_to_sample, sample_size
from logit_report.inference.diagnostics.weak_spots import (
    INFLUENCE,
    linearity,
    row_influence,
    variance_inflation,
)
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.hypotheses.classical import proportional_odds_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array

HIGH_INFLATION = 10.0
HIGH_COOKS_DISTANCE = 0.5
_TIMES_THE_SAMPLE = 3  # A smaller table is tested whole, since a sample needs a fit of its own.
_ROWS_LISTED = 5
_FEW_VALUES = 10
_GRID = 70  # Points that share a cell of a grid this fine are drawn once.
_PLOTTED = [INFLUENCE.index(name) for name in ("cooks_distance", "leverage", "standardized_residual")]


@dataclass(frozen=True)
class Checks:
    model: FittedModel

    @cached_property
    def inflation(self) -> pd.DataFrame:
        return variance_inflation(self.model)

    @cached_property
    def linearity(self) -> pd.DataFrame:
        return linearity(self.linearity_fit)

    @cached_property
    def linearity_fit(self) -> FittedModel:
        """Return the model itself or, if testing its linearity would be slow, its fit to a sample."""
        model = self.model
        powers = 2 * len(model.design.held)
        columns = (model.design.stored_width + powers) * model.family.equations
        size = sample_size(model, seconds_per_observation=5e-9 * columns + 5e-11 * columns**2)
        if powers and model.dataset.rows_used > _TIMES_THE_SAMPLE * size:
            with suppress(LogitReportError):
                return fit_to_sample(model, size)
        return model

    @cached_property
    def proportional_odds(self) -> HypothesisTest:
        return proportional_odds_test(self.model) if self.model.is_ordinal else HypothesisTest()

    @cached_property
    def influential(self) -> Array:
        """List Cook's distance, leverage, residual and row number for the rows of largest distance."""
        model = self.model
        if not model.provides(Need.INFLUENCE):
            return np.zeros((0, 4))
        return model.blocks.sum(partial(_most_influential, model.equations, model.bread, model.rank)).records

    def influence_cloud(self, most_rows: int | None) -> Array:
        """Return the leverage and absolute residual of each row to plot, without points that overlap."""
        model = self.model
        model.require(Need.INFLUENCE)
        records = partial(_influence_records, model.equations, model.bread, model.rank)
        points = np.abs(np.concatenate(sample_of(model, most_rows).sum(lambda b: [records(b)]))[:, 1:3])
        farthest = np.vstack([points, np.abs(self.influential[:, 1:3])]).max(axis=0, initial=1e-300)
        _, first_in_cell = np.unique(np.round(points / farthest * _GRID), axis=0, return_index=True)
        return np.asarray(points[first_in_cell])

    def has_few_whole_values(self, predictor: Predictor) -> bool:
        """Tell whether it is a grade or a small count, which categories suit better than a spline."""

        def are_few(distinct: Array) -> bool:
            return len(distinct) <= _FEW_VALUES and not (distinct % 1).any()

        in_pilot = np.unique(predictor.values(self.model.dataset.pilot))
        return are_few(in_pilot) and are_few(predictor.distribution(self.model).tally()[0])


def rows_in_sample(model: FittedModel, most_rows: int) -> int:
    return sample_of(model.copies[0], most_rows).sum(lambda block: len(block.rows))


def central_range(model: FittedModel, predictor: Predictor, most_rows: int | None) -> tuple[float, float]:
    """Return the range from the 1st to the 99th percentile, or the whole range if those two are equal."""
    blocks = sample_of(model.copies[0], most_rows)
    values = np.concatenate(blocks.sum(lambda block: [predictor.values(block.unencoded())]))
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    return (low, high) if low < high else (values.min(), values.max())


def _most_influential(equations: Equations, bread: Array, parameters: int, block: Block) -> Largest:
    """Find the block's rows with the largest Cook's distance. Residuals are worked out only for those."""
    distances = np.nan_to_num(Leverage.of(equations, bread, block).cooks_distance(parameters), posinf=0)
    last = min(_ROWS_LISTED, len(distances))
    candidates = np.flatnonzero(distances >= np.partition(distances, -last)[-last])
    return Largest.of(_influence_records(equations, bread, parameters, block.take(candidates)), _ROWS_LISTED)


def _influence_records(equations: Equations, bread: Array, parameters: int, block: Block) -> Array:
    """Return the records of `Checks.influential`, for every row whose Cook's distance is defined."""
    figures = row_influence(equations, bread, parameters, block)[_PLOTTED]
    records = np.vstack([figures, block.rows.position + 1])
    return np.asarray(records[:, np.isfinite(records).all(axis=0) & (records[0] > 0)].T)
