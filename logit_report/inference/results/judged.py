"""Holds the public attributes and methods that a fit and an evaluation share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.performance.sample import Sample
from logit_report.inference.public import public
from logit_report.support.names import find_level, require_level

Threshold = float | Literal["youden"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Judged:
    """This is a model with the rows that it is judged by: a fit's own, or an evaluation's new ones."""

    _model: Model

    @property
    def _fitted(self) -> FittedModel:
        return self._model.fitted

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._model.dataset.formula.text

    @property
    def family(self) -> str:
        """One of "binary", "multinomial" and "ordinal"."""
        return self._model.family.name

    @property
    def outcomes(self) -> tuple[Any, ...]:
        """The outcome's values, with the baseline first."""
        return self._model.dataset.outcome.labels

    @property
    def separated(self) -> bool:
        """Whether the predictors separate the outcomes, so that some estimates are infinite."""
        return self._model.separation is not None

    @public()
    def roc(self, outcome: Any = None) -> pd.DataFrame:
        """The sensitivity and specificity at each threshold.

        Args:
            outcome: Of more than two outcomes, the one to set against the rest. By default, each in turn.

        Example:
            >>> fit.roc()
        """
        return self._per_outcome("roc", outcome, lambda code: self._sample.ranking(code).roc())

    @public()
    def calibration(self, outcome: Any = None, groups: int = 10, level: float = 0.95) -> pd.DataFrame:
        """Observed against predicted risk, in groups cut at quantiles of the predictions.

        Args:
            outcome: Of more than two outcomes, the one to set against the rest. By default, each in turn.
            groups: How many groups, at most.
            level: The confidence level.

        Example:
            >>> fit.calibration(groups=5)
        """
        from logit_report.inference.performance import calibration

        return self._per_outcome(
            "calibration", outcome, lambda code: calibration.in_groups(self._sample, code, groups, level)
        )

    @public()
    def classification(self, threshold: Threshold = None) -> pd.DataFrame:
        """Observations by observed and predicted outcome. Of more than two, the likeliest is predicted.

        Args:
            threshold: The probability from which the event is predicted, or "youden" for the cut-off with
                the greatest sensitivity plus specificity. By default 0.5, or the event's share if rare.

        Example:
            >>> fit.classification(0.3)
        """
        self._refuse_table("classification", threshold)
        sample, order = self._sample, list(self._model.dataset.outcome.natural)
        counts = sample.accuracy(self._threshold(threshold)).confusion[np.ix_(order, order)]
        if not (sample.dataset.options.is_survey or sample.imputations):
            counts = counts.round().astype(np.int64)
        labels = pd.Index([self.outcomes[code] for code in order])
        return pd.DataFrame(counts, labels.rename("observed"), labels.rename("predicted"))

    @public()
    def decision_curve(
        self, thresholds: Sequence[float] | None = None, outcome: Any = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The net benefit of treating those whose risk reaches each threshold, and of treating everyone.

        Args:
            thresholds: Probabilities. By default, round steps across the predictions.
            outcome: Of more than two outcomes, the one to set against the rest. By default, each in turn.
            level: The confidence level. Only new rows get limits.

        Example:
            >>> fit.decision_curve([0.2, 0.3, 0.4])
        """
        from logit_report.inference.performance import decisions

        self._refuse_table("decision_curve", thresholds)
        return self._per_outcome(
            "decision_curve",
            outcome,
            lambda code: decisions.decision_curve(self._sample, code, thresholds, level),
        )

    @property
    def _sample(self) -> Sample:
        from logit_report.inference.performance.sample import fitted_rows

        return fitted_rows(self._fitted)

    def _threshold(self, chosen: Threshold) -> float:
        from logit_report.inference.performance import decisions

        return decisions.threshold_for(self._sample, self._model.dataset, chosen)

    def _summary(self, outcome: Any, level: float, threshold: Threshold) -> dict[str, float]:
        from logit_report.inference.performance import metrics

        codes = self._outcome_codes("performance", outcome)
        return metrics.summary(self._sample, codes, level, self._threshold(threshold))

    def _outcome_codes(self, method: str, outcome: Any) -> list[int]:
        from logit_report.inference.prediction import probabilities

        if outcome is None:
            return probabilities.reported_outcomes(self._model)
        self._refuse_table(method, outcome)
        return [require_level(outcome, self.outcomes, self._model.dataset.formula.outcome.name, "outcome=")]

    def _per_outcome(
        self, method: str, outcome: Any, frame_of: Callable[[int], pd.DataFrame]
    ) -> pd.DataFrame:
        frames = {self.outcomes[code]: frame_of(code) for code in self._outcome_codes(method, outcome)}
        stacked: pd.DataFrame = pd.concat(frames, names=["outcome"]).reset_index(
            level=0, drop=len(self.outcomes) == 2
        )
        return stacked.reset_index(drop=True)

    def _refuse_table(self, method: str, value: Any) -> None:
        """Users who expect to pass new data as the first argument are told where it goes."""
        if isinstance(value, str):
            is_table = find_level(value, self.outcomes) is None and Path(value).suffix[1:2].isalpha()
        elif isinstance(value, list):
            is_table = any(isinstance(row, Mapping) for row in value[:1])
        else:
            is_frame = hasattr(type(value), "columns") or getattr(value, "ndim", 0) == 2
            is_table = is_frame or isinstance(value, Mapping | os.PathLike)
        if is_table:
            raise LogitReportError(
                f"{method}() takes no table. For new rows, use fit.evaluate(data).{method}()."
            )
