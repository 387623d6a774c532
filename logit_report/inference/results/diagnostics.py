"""Diagnostics, and the course of the descent."""

from __future__ import annotations

import pandas as pd

from logit_report.estimation.fitting import computing
from logit_report.estimation.solver.convergence import history_frame
from logit_report.inference.diagnostics import weak_spots
from logit_report.inference.results.base import Base


class Diagnostics(Base):
    @computing()
    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors; `adjusted_gvif` is the inflation of a standard error.

        Example:
            >>> fit.vif()
        """
        return weak_spots.variance_inflation(self._model).copy()

    @computing()
    def linearity(self) -> pd.DataFrame:
        """For each measurement that enters as a straight line, the score test against a cubic.

        Example:
            >>> fit.linearity()
        """
        return weak_spots.linearity(self._model).copy()

    @computing()
    def influence(self) -> pd.DataFrame:
        """Leverage, Cook's distance and residuals, for one observation of each row, on the input's index.

        Example:
            >>> fit.influence().nlargest(3, "cooks_distance")
        """
        return weak_spots.influence(self._model)

    @computing()
    def dfbetas(self) -> pd.DataFrame:
        """How far each coefficient falls, in standard errors, without one observation of each row.

        Example:
            >>> fit.dfbetas().abs().max()
        """
        return weak_spots.dfbetas(self._model)

    def history(self) -> pd.DataFrame:
        """The mean loss and its gradient's norm at each step of the descent, starting point first.

        Example:
            >>> fit.history()
        """
        return history_frame(self._model.history, self._model.dataset.nobs)
