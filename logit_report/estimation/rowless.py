"""A model without its rows: what a saved one is once it has been loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel

SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)


def needs_rows(what: str) -> str:
    return (
        f"{what} needs the rows that the model was fitted to, and a saved model has none. Fit the model "
        "again, or judge it on new rows with evaluate()."
    )


class NoRows(Source[Block]):
    def sum(self, function: Callable[[Block], Any]) -> NoReturn:
        raise LogitReportError(needs_rows("This"))

    def expand(self, function: Callable[[Block], list[Any]]) -> NoReturn:
        raise LogitReportError(needs_rows("This"))


@dataclass(frozen=True)
class Summary:
    """What is kept of a measurement, in round numbers. Only a few rows lie beyond `low` and `high`."""

    low: float
    high: float
    percentiles: Sequence[float]  # at `SHARES`
    step: float = 1.0  # that its odds ratio is given for
    two_values: tuple[float, float] | None = None  # if it only ever has these, such as 0 and 1

    @classmethod
    def of_two(cls, low: float, high: float) -> Summary:
        return cls(low, high, [low] * len(SHARES), two_values=(low, high))

    @property
    def is_indicator(self) -> bool:
        return self.two_values is not None

    def at(self, shares: Sequence[float]) -> list[float]:
        values = np.interp(shares, (0, *SHARES, 1), (self.low, *self.percentiles, self.high))
        return list(map(float, values))


@dataclass(frozen=True, eq=False)
class Rowless(FittedModel):
    """Its blocks refuse every pass, and its dataset's pilot rows are made up from the summaries."""

    summaries: Mapping[str, Summary] = field(default_factory=dict)  # by predictor, for those without levels
    statistics: Mapping[str, float] = field(default_factory=dict)  # what `statistics()` gave
    case_mix: Mapping[str, Sequence[float]] = field(default_factory=dict)  # mean and SD, or levels' shares
    performance: Mapping[str, float] = field(default_factory=dict)  # what `performance()` gave
