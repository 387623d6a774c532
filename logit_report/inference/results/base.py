"""What kind of fit this is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from logit_report.estimation.model import FittedModel


@dataclass(frozen=True, eq=False, repr=False)
class Base:
    _model: FittedModel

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
