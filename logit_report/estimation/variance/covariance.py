"""A covariance matrix, with what is needed to turn it into honest intervals and tests."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, chi_square, row_quadratics, thin_product
from logit_report.support.notes import Note

COLLAPSED = 1e-10  # a sandwich variance below this share of the model's own is rounding error
LONE = 1e-7  # a contrast rests on one cluster if more than this share of its variance does

Quadratics = Callable[[Array], Array]
"""Gives cᵀ · matrix · c for each of some contrasts c."""


class Freedom(ABC):
    """Degrees of freedom that differ from one contrast to the next."""

    @abstractmethod
    def of(self, contrasts: Array) -> Self:
        """The same for these combinations of the estimates."""

    @abstractmethod
    def each(self, contrasts: Array) -> Array:
        """The degrees of freedom of each contrast's standard error."""

    @abstractmethod
    def together(self) -> float:
        """The degrees of freedom of the whole covariance matrix."""

    def widening(self, contrasts: Array) -> Array:
        """What multiplies each contrast's standard error in its interval and its test."""
        return np.ones(len(contrasts))

    def test(self, statistic: float, count: int) -> HypothesisTest:
        """The P value of a Wald statistic for all the estimates."""
        return HypothesisTest.of(statistic, count, self.together())

    def likelihood_ratio(self, test: HypothesisTest) -> HypothesisTest:
        """A likelihood-ratio test of all the estimates, with the P that suits these degrees of freedom."""
        return test


@dataclass(frozen=True)
class Variance:
    """`matrix` covers the estimates, and then any nuisance parameters, which a contrast may leave out.

    `df` serves every contrast, unless `freedom` gives each its own. It is then a cautious value, for
    predictions. `lone` is the part of `model_based` that no sandwich can estimate, because a single
    cluster holds all the information about it.
    """

    matrix: Array
    df: float = math.inf
    model_based: Array | None = None  # what independent rows would give; it shows where a sandwich fails
    kind: str = "hessian"
    figures: Mapping[str, float] = field(default_factory=dict)  # for `statistics()`
    notes: Sequence[Note] = ()
    lone: Array | None = None
    freedom: Freedom | None = None

    def of(self, contrasts: Array) -> Self:
        """The variance of these combinations of the estimates."""
        model_based, lone = (
            None if matrix is None else transformed(matrix, contrasts)
            for matrix in (self.model_based, self.lone)
        )
        freedom = self.freedom and self.freedom.of(contrasts)
        matrix = transformed(self.matrix, contrasts)
        return replace(self, matrix=matrix, model_based=model_based, lone=lone, freedom=freedom)

    def errors(self, contrasts: Array) -> tuple[Array, Array]:
        """Standard errors and their degrees of freedom. An error that cannot be estimated is NaN."""
        df = self.freedom.each(contrasts) if self.freedom else self.df
        return self._errors(partial(row_quadratics, contrasts), df)

    def errors_by(self, variances_of: Quadratics) -> tuple[Array, Array]:
        """Like `errors`, for contrasts that are too many to write out, such as one for every row."""
        return self._errors(variances_of, self.df)

    def widening(self, contrasts: Array) -> Array:
        """What multiplies each contrast's standard error in its interval and its test."""
        return self.freedom.widening(contrasts) if self.freedom else np.ones(len(contrasts))

    def rests_on_one_cluster(self, contrasts: Array) -> Array:
        return np.broadcast_to(self._is_lone(partial(row_quadratics, contrasts)), len(contrasts))

    @property
    def joint_df(self) -> float:
        """The degrees of freedom of all the estimates together. NaN if any rests on one cluster."""
        if np.any(self._is_lone(np.diagonal)):
            return math.nan
        return self.freedom.together() if self.freedom else self.df

    def test(self, values: Array) -> HypothesisTest:
        """Wald's test that the values, whose variance this is, have a mean of zero."""
        statistic, count = self._wald(values, self.matrix), len(values)
        if self.freedom and not math.isnan(statistic):
            return self.freedom.test(statistic, count)
        return HypothesisTest.of(statistic, count, self.df)

    def _errors(self, variances_of: Quadratics, df: Array | float) -> tuple[Array, Array]:
        variances = variances_of(self.matrix)
        floor = 0 if self.model_based is None else COLLAPSED * variances_of(self.model_based)
        is_known = (variances > floor) & ~self._is_lone(variances_of)
        return np.sqrt(np.where(is_known, variances, np.nan)), np.full(variances.shape, df)

    def _is_lone(self, variances_of: Quadratics) -> Array:
        if self.lone is None or self.model_based is None:
            return np.array(False)
        return np.asarray(variances_of(self.lone) > LONE * variances_of(self.model_based))

    def _wald(self, values: Array, matrix: Array) -> float:
        """The statistic under this covariance, or NaN where the sandwich has failed."""
        floor = self.model_based
        has_collapsed = floor is not None and np.isnan(chi_square(values, matrix - COLLAPSED * floor))
        return math.nan if has_collapsed or np.any(self._is_lone(np.diagonal)) else chi_square(values, matrix)


def transformed(matrix: Array, contrasts: Array) -> Array:
    size = contrasts.shape[1]
    return np.asarray(thin_product(contrasts, matrix[:size, :size]) @ contrasts.T)


def whitening(covariance: Array) -> Array:
    """Combinations whose covariance is I. There are fewer of them if the matrix is singular."""
    scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    sizes, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = sizes > 1e-11
    return np.asarray((directions[:, kept] / np.sqrt(sizes[kept])).T / scale)
