"""What every method of estimation offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design
from logit_report.estimation.gaps import Gaps
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.separation.detection import Separation
from logit_report.estimation.solver.descent import Point
from logit_report.families import Family
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note


@dataclass(frozen=True)
class Optimum:
    """Where a method's descent ended. `point` has its curvature."""

    design: Design
    likelihood: Likelihood
    null_beta: Array
    point: Point
    history: Sequence[tuple[float, float]]
    separation: Separation | None = None
    learning_rate: float | None = None
    covariance: Array | None = None  # the inverse Hessian, if it also covers nuisance parameters
    response: Family | None = None  # from linear predictors to probabilities, if the family itself is not
    figures: Mapping[str, float] = field(default_factory=dict)  # for `statistics()`
    notes: Sequence[Note] = ()  # for the foot of every table of estimates


class Method(ABC):
    name: ClassVar[str]  # the catalogues describe it under this name
    gaps: ClassVar[Gaps] = {}
    interval: ClassVar[str] = "wald"  # in tables, unless the user chooses
    is_penalised: ClassVar[bool] = False
    estimates_intercept: ClassVar[bool] = True
    nuisance_parameters: ClassVar[int] = 0

    @abstractmethod
    def applies(self, options: Options) -> bool: ...

    @abstractmethod
    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum: ...

    def null_loss(self, dataset: Dataset) -> float | None:
        """The loss of the model without slopes, if that needs no fit."""
        return None
