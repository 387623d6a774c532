"""What every estimator of variance offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal, TypeVar

from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.estimation.gaps import NO_FIRTH, Gap, Gaps, Need
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.influence import Influence
from logit_report.options import Options

T = TypeVar("T")

DEPENDENT_ROWS = Gap("dependent_rows")
SANDWICH_GAPS: Gaps = {
    Need.LR_TESTS: Gap(
        "sandwich_lr",
        "Likelihood-ratio tests and profile intervals assume independent, unweighted rows, so they are "
        "not valid with cov=, cluster=, weights= or strata=. Use Wald or score tests and Wald intervals.",
    ),
    Need.NESTED_TESTS: Gap("sandwich_lr"),
    Need.FIRTH: NO_FIRTH,
}


@dataclass(frozen=True)
class Estimator(ABC):
    """An estimator needs only `applies` and `of_total`. The coefficients then get the usual sandwich."""

    dataset: Dataset
    gaps: ClassVar[Gaps] = {**SANDWICH_GAPS, Need.INDEPENDENT_ROWS: DEPENDENT_ROWS}
    sampling: ClassVar[Literal["independent", "clusters", "survey"]] = "survey"
    prefers_score_tests: ClassVar[bool] = False  # for several coefficients at once, in place of Wald's
    least_design_effect: ClassVar[float] = 0.0  # Strata can truly make a share more precise.
    allows_for_small_domains: ClassVar[bool] = False  # whether `of_total` widens for a domain of few units

    @staticmethod
    @abstractmethod
    def applies(options: Options) -> bool: ...

    @abstractmethod
    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        """The variance of the weighted total of the rows' influence values, as R's svytotal gives it.

        `source` may hold just some of the dataset's rows. The others then count as zero.
        """

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        """The variance of the score in every direction, free or not, at a minimum of the likelihood."""
        scores = partial(Influence.scores, likelihood.equations(point.beta))
        return replace(self.of_total(likelihood.blocks, scores), model_based=point.curvature)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        assert point.inverse is not None
        return replace(self.of_score(likelihood, point).of(point.inverse), model_based=point.inverse)

    @property
    def is_independent(self) -> bool:
        """Whether the rows are independent and unweighted, as the textbook's tests assume."""
        return self.sampling == "independent"

    @property
    def unit_role(self) -> str | None:
        """The role that names the clusters, groups or matched sets within which rows are alike."""
        roles = self.dataset.options.roles
        return next((role for role in ("cluster", "group", "matched") if role in roles), None)
