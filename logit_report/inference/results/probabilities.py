"""Predictions, and effects on the scale of probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from logit_report.data.new_data import Unseen
from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.fitting import computing
from logit_report.inference.estimates import contrasts
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import find_predictor, variables_of
from logit_report.inference.prediction import effects, probabilities
from logit_report.inference.results.base import Base


class Probabilities(Base):
    @computing()
    def predict(
        self,
        data: Any = None,
        interval: bool = False,
        level: float = 0.95,
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """One column of probabilities per outcome, on the input's index. Incomplete rows get NaN.

        Args:
            data: A path, a table, or one row as a dictionary. By default, the fitted table.
            interval: Give probability, conf_low and conf_high instead.
            level: The confidence level.
            unseen: For a level that the fit never saw: "error" refuses, and "missing" gives NaN.

        Example:
            >>> fit.predict({"age": 25, "lwt": 120, "race": "white", "smoke": "no"}, interval=True)
        """
        require_choice("unseen", unseen, ("error", "missing"))
        return probabilities.predict(self._model, data, level if interval else None, unseen)

    @computing()
    def marginal_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each variable's average effect on the probabilities, through every term that it appears in.

        Args:
            level: The confidence level.

        Example:
            >>> fit.marginal_effects()
        """
        return effects.marginal_effects(self._model, variables_of(self._model), level)

    @computing()
    def adjusted_risks(
        self, variable: str, values: Sequence[Any] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Mean probabilities with everyone set to each value, and differences and ratios to the first.

        Args:
            variable: A column in the formula.
            values: Levels or numbers. By default all its levels, or its quartiles.
            level: The confidence level.

        Example:
            >>> fit.adjusted_risks("smoke")
        """
        predictor = find_predictor(variable, variables_of(self._model))
        if values is None and predictor.levels:
            values = predictor.levels.labels
        elif values is None:
            values = contrasts.landmarks(self._model, predictor, [0.25, 0.5, 0.75])
        if np.ndim(values) != 1 or not len(values):
            raise LogitReportError(f"Give the values of {variable!r} as a list, with the reference first.")
        return effects.adjusted_risks(self._model, [Setting.of(predictor, value) for value in values], level)
