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
    """Where a method's descent ended. `point` must hold the curvature there, and its inverse."""

    design: Design
    likelihood: Likelihood
    null_beta: Array
    point: Point
    history: Sequence[tuple[float, float]]
    separation: Separation | None = None
    learning_rate: float | None = None
    covariance: Array | None = None  # A method with nuisance parameters gives the whole inverse Hessian.
    response: Family | None = None  # This gives the probabilities, if the likelihood's family does not.
    figures: Mapping[str, float] = field(default_factory=dict)  # These join `statistics()`.
    notes: Sequence[Note] = ()  # These stand under every table of estimates.


class Method(ABC):
    """A method needs only a name, a keyword and `estimate`. Every other result then comes from refitting.

    The remaining members describe the method, or permit shortcuts that hold for it.
    """

    name: ClassVar[str]  # The catalogues describe the method in `estimation.NAME`.
    keyword: ClassVar[str] = "ml"  # This value of `method=` asks for the method.
    gaps: ClassVar[Gaps] = {}
    interval: ClassVar[str] = "wald"  # Tables show this kind unless the user chooses another.
    is_penalised: ClassVar[bool] = False  # Sentences then call the likelihood penalised.
    estimates_intercept: ClassVar[bool] = True
    nuisance_parameters: ClassVar[int] = 0
    # A shortcut for crude ratios: a lone factor's estimates are those of its table of counts, once this
    # much is added to each cell. Zero also says that the method is plain maximum likelihood.
    added_to_cells: ClassVar[float | None] = None

    def applies(self, options: Options) -> bool:
        """Whether the method suits this design. Several methods can share a keyword."""
        return not (options.matched or options.group)

    @abstractmethod
    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum: ...

    def null_loss(self, dataset: Dataset) -> float | None:
        """A shortcut: the loss of the model without slopes, if that has a closed form."""
        return None
