"""A covariance with its degrees of freedom, and what every estimator of one offers."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from logit_report.data.dataset import Dataset
from logit_report.estimation.gaps import NO_FIRTH, Gap, Gaps, Need
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.options import Options
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, chi_square, row_quadratics, thin_product
from logit_report.support.notes import Note

COLLAPSED = 1e-10  # a sandwich variance below this share of the model's own is rounding error


@dataclass(frozen=True)
class Variance:
    """`matrix` covers the coefficients, then any nuisance parameters. A contrast may leave those out."""

    matrix: Array
    df: float = math.inf
    model_based: Array | None = None  # beside a sandwich, to tell where that has collapsed
    kind: str = "hessian"
    figures: Mapping[str, float] = field(default_factory=dict)  # for `statistics()`
    notes: Sequence[Note] = ()

    def of(self, contrasts: Array) -> Self:
        """The variance of these combinations."""
        model_based = None if self.model_based is None else _transformed(self.model_based, contrasts)
        return replace(self, matrix=_transformed(self.matrix, contrasts), model_based=model_based)

    def errors(self, contrasts: Array) -> tuple[Array, Array]:
        """Standard errors and their degrees of freedom."""
        return self.errors_by(lambda matrix: row_quadratics(contrasts, matrix))

    def errors_by(self, variances_of: Callable[[Array], Array]) -> tuple[Array, Array]:
        """The same, for contrasts that are too many to write out.

        An error is NaN where a sandwich has collapsed, as it does for the dummy of a whole cluster.
        """
        variances = variances_of(self.matrix)
        floor = 0 if self.model_based is None else COLLAPSED * variances_of(self.model_based)
        return np.sqrt(np.where(variances > floor, variances, np.nan)), np.full(variances.shape, self.df)

    def test(self, values: Array) -> HypothesisTest:
        """Of the hypothesis that the values, whose variance this is, have a mean of zero."""
        floor = self.model_based
        if floor is not None and np.isnan(chi_square(values, self.matrix - COLLAPSED * floor)):
            return HypothesisTest(df=len(values))
        return HypothesisTest.of(chi_square(values, self.matrix), len(values), self.df)


@dataclass(frozen=True)
class Estimator:
    """The model's own: the variance of the score is the Hessian, and the covariance is its inverse."""

    dataset: Dataset
    gaps: ClassVar[Gaps] = {}

    @staticmethod
    def applies(options: Options) -> bool:
        return True

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        """At a minimum of the likelihood, in every direction, free or not."""
        assert point.curvature is not None
        return Variance(point.curvature)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        assert point.inverse is not None
        return Variance(point.inverse)


class Sandwich(Estimator):
    """The variance of the score comes from the scores themselves."""

    gaps: ClassVar[Gaps] = {
        Need.LR_TESTS: Gap(
            "sandwich_lr",
            "Likelihood-ratio tests and profile intervals assume independent, unweighted rows, so they are "
            "not valid with cov=, cluster=, weights= or strata=. Use Wald or score tests and Wald intervals.",
        ),
        Need.NESTED_TESTS: Gap("sandwich_lr"),
        Need.FIRTH: NO_FIRTH,
    }

    @abstractmethod
    def meat(self, likelihood: Likelihood, point: Point) -> Variance: ...

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        return replace(self.meat(likelihood, point), model_based=point.curvature)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        assert point.inverse is not None
        return replace(self.meat(likelihood, point).of(point.inverse), model_based=point.inverse)


DEPENDENT_ROWS = Gap(
    "dependent_rows",
    "The bootstrap resamples independent, unweighted rows, which this design does not have. "
    "Leave out bootstrap=, or test the model on new data with evaluate().",
)


def _transformed(matrix: Array, contrasts: Array) -> Array:
    size = contrasts.shape[1]
    return np.asarray(thin_product(contrasts, matrix[:size, :size]) @ contrasts.T)
