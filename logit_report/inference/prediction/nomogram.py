"""Turns an additive model into points for each value of each variable, and a probability for each total."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logit_report.errors import LogitReportError, listed
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.inference.estimates.contrasts import Setting, raw_design
from logit_report.inference.estimates.predictors import Predictor, displayed, moderators, variables_of
from logit_report.inference.estimates.summaries import summaries_of
from logit_report.support.linalg import Array

_GRID = 401


@dataclass(frozen=True)
class Scoring:
    """The variable with the widest effect runs from 0 to 100 points, and each of the others starts at 0."""

    model: Model

    def __post_init__(self) -> None:
        model = self.model
        model.require(Need.PROBABILITIES)
        interacting = [p.name for p in self.predictors if moderators(p, self.predictors)]
        obstacles = {
            "each outcome of a multinomial model has a sum of its own": model.is_multinomial,
            f"the effects of {listed(interacting)} depend on each other": interacting,
            "separation makes some of these infinite": model.separation,
            "some of this model's coefficients are not estimable": model.design.aliased,
            "an offset has no scale to draw": model.options.offset,
            "this model has no variables": not model.terms,
        }
        for obstacle, applies in obstacles.items():
            if applies:
                raise LogitReportError(
                    f"A nomogram adds up points for each variable, but {obstacle}. Use calculator() instead."
                )
        if not self._per_point > 1e-12:
            raise LogitReportError("No variable changes the probability, so a nomogram has nothing to show.")

    @cached_property
    def predictors(self) -> list[Predictor]:
        """Variables keep their own units, unless one number, such as a ratio, is made of several."""
        variables = variables_of(self.model)
        return displayed(self.model) if any(moderators(p, variables) for p in variables) else variables

    def values(self, predictor: Predictor) -> Array:
        """Return the codes of its levels, or a fine grid of its values."""
        if predictor.levels:
            return np.arange(len(predictor.levels))
        summary = summaries_of(self.model)[predictor.name]
        grid = np.linspace(summary.low, summary.high, _GRID)
        return np.unique(grid.round()) if self.is_whole(predictor) else grid

    def is_whole(self, predictor: Predictor) -> bool:
        """Tell whether it takes only whole values, as a count does, judging by its percentiles."""
        summary = summaries_of(self.model)[predictor.name]
        return all(value % 1 == 0 for value in (summary.low, summary.high, *summary.percentiles))

    def points(self, predictor: Predictor, values: Sequence[float] | Array) -> Array:
        return np.asarray((self._log_odds(predictor, values) - self._extents[predictor][0]) / self._per_point)

    @property
    def most_points(self) -> float:
        return sum(high - low for low, high in self._extents.values()) / self._per_point

    def probabilities(self, totals: Array) -> Array:
        """Return the probability of an outcome above each level. With two outcomes, that is the event's."""
        lowest = sum(low for low, _ in self._extents.values())
        intercepts = self._coefficients[:, :1] if self.model.design.coding.intercept else np.zeros((1, 1))
        each = self.model.response.probabilities(intercepts + lowest + totals * self._per_point)
        return np.cumsum(each[::-1], axis=0)[-2::-1]

    def totals(self, equation: int, probabilities: Array) -> Array:
        """Find by bisection the totals that give these probabilities, from 0 to `most_points`."""
        low, high = np.zeros(len(probabilities)), np.full(len(probabilities), self.most_points)
        for _ in range(50):
            middle = (low + high) / 2
            is_short = self.probabilities(middle)[equation] < probabilities
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        return low

    @cached_property
    def _coefficients(self) -> Array:
        design = self.model.design
        return np.asarray(self.model.beta.reshape(-1, design.width) @ design.to_raw.T)

    def _log_odds(self, predictor: Predictor, values: Sequence[float] | Array) -> Array:
        rows = raw_design(self.model, [[Setting(predictor, value)] for value in values])
        return np.asarray(rows @ self._coefficients[0])

    @cached_property
    def _extents(self) -> dict[Predictor, tuple[float, float]]:
        curves = {each: self._log_odds(each, self.values(each)) for each in self.predictors}
        return {predictor: (curve.min(), curve.max()) for predictor, curve in curves.items()}

    @cached_property
    def _per_point(self) -> float:
        return max(high - low for low, high in self._extents.values()) / 100
