"""Holds the public methods that give a model's numbers on new rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.inference.performance import calibration, case_mix, metrics
from logit_report.inference.performance.new_rows import NewRows
from logit_report.inference.performance.paired import paired_test
from logit_report.inference.performance.sample import Sample
from logit_report.inference.public import public
from logit_report.inference.results.judged import Judged, Threshold


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Judged):
    """In the examples, `fit.evaluate` is given the fitted file, where you would give new rows."""

    _new: NewRows

    @public()
    def performance(
        self, outcome: Any = None, level: float = 0.95, threshold: Threshold = None
    ) -> pd.Series[float]:
        """Discrimination, calibration and accuracy. A figure's limits end in `_low` and `_high`.

        Args:
            outcome: Of more than two outcomes, the one to set against the rest. By default, the whole model.
            level: The confidence level.
            threshold: The probability from which the event is predicted, or "youden" for the cut-off with
                the greatest sensitivity plus specificity on these rows. By default, the fit's own.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").performance(threshold=0.3)
        """
        return pd.Series(self._summary(outcome, level, threshold), dtype=float)

    @public()
    def original_performance(self) -> pd.Series[float]:
        """What the fit's own `performance()` gives, which a saved model keeps.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").original_performance()
        """
        return pd.Series(metrics.original_performance(self._model), dtype=float)

    @public()
    def calibration_curve(self, outcome: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Observed against predicted risk as a smooth curve, with limits. It is empty if none fits.

        Args:
            outcome: Of more than two outcomes, the one to set against the rest. By default, each in turn.
            level: The confidence level.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").calibration_curve()
        """
        return self._per_outcome(
            "calibration_curve", outcome, lambda code: calibration.curve(self._sample, code, level)
        )

    @public()
    def histogram(self, outcome: Any = None) -> pd.DataFrame:
        """The observations and events whose predicted risk lies from `low` to below `high`.

        Args:
            outcome: Of more than two outcomes, the one whose risk is meant. By default, each in turn.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").histogram()
        """
        return self._per_outcome(
            "histogram", outcome, lambda code: calibration.histogram(self._sample.ranking(code))
        )

    @public()
    def characteristics(self) -> pd.DataFrame:
        """The outcome and the predictors in the original and the new rows: shares, or means and SDs.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").characteristics()
        """
        return case_mix.side_by_side(self._model, self._new)

    @public()
    def auc_test(self, other: Validation) -> pd.Series[float]:
        """DeLong's paired test of this model's AUC against another's, on the same new rows.

        Args:
            other: The other model's evaluation.

        Example:
            >>> smaller = lr.fit("low ~ lwt", "examples/birthwt.csv").evaluate("examples/birthwt.csv")
            >>> fit.evaluate("examples/birthwt.csv").auc_test(smaller)
        """
        if not isinstance(other, Validation):
            raise LogitReportError("auc_test() takes another evaluation, as in other_fit.evaluate(data).")
        test = paired_test(self._sample, other._sample)
        if not test.df:
            raise LogitReportError(
                "The paired test needs the same rows under one known design, and the same two outcomes or "
                "ordered ones. If gaps cost the models different rows, drop those rows first."
            )
        return test.series()

    @property
    def _sample(self) -> Sample:
        return self._new.sample
