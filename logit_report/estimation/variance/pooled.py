"""Rubin's rules: the variance within imputed copies, and that between them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from logit_report.estimation.variance.covariance import Quadratics, Variance, transformed
from logit_report.support.distributions import HypothesisTest, upper_tail
from logit_report.support.linalg import Array, invert, row_quadratics


@dataclass(frozen=True, kw_only=True)
class PooledVariance(Variance):
    """`matrix` is the total variance, of which `added` comes from imputing.

    `df` and `freedom` are those that complete data would have. Each error and test then loses some more.
    """

    added: Array
    copies: int

    @classmethod
    def pooling(cls, estimates: Array, variances: Sequence[Variance]) -> PooledVariance:
        """`estimates` has one row for each copy."""
        between = np.atleast_2d(np.cov(estimates, rowvar=False))
        total, added = _total(np.array([variance.matrix for variance in variances]), between)
        lone = [variance.lone for variance in variances if variance.lone is not None]
        pooled = replace(
            variances[0],
            matrix=total,
            df=min(variance.df for variance in variances),
            lone=np.mean(lone, axis=0) if lone else None,
        )
        return cls(**vars(pooled), added=added, copies=len(variances))

    def of(self, contrasts: Array) -> Self:
        return replace(super().of(contrasts), added=transformed(self.added, contrasts))

    def missing_information(self, contrasts: Array) -> Array:
        """The fraction of the information about each contrast that the gaps have cost."""
        errors, df = self.errors(contrasts)
        share = row_quadratics(contrasts, self.added) / errors**2
        return np.asarray(share + (1 - share) * 2 / (df + 3))

    def test(self, values: Array) -> HypothesisTest:
        """Li, Raghunathan and Rubin's D1. One contrast gets the same P as in its t test."""
        count, within = len(values), self.matrix - self.added
        if math.isnan(wald := self._wald(values, within)):
            return HypothesisTest(df=count)
        increase, complete_df = float(np.sum(self.added * invert(within))) / count, self.joint_df
        statistic, share = wald / (1 + increase), np.array(increase / (1 + increase))
        if count == 1:
            scaled, df = statistic, float(barnard_rubin(share, self.copies, complete_df))
        else:  # Under a design, Hotelling's factor and the observed data's degrees of freedom apply too.
            kept = 1 - (count - 1) / complete_df
            observed = kept * _observed_df(share, complete_df)
            scaled = statistic * kept
            df = float(1 / (1 / _d1_df(increase, count, self.copies) + 1 / observed))
        scaled /= self.widening(np.eye(count)).max() ** 2
        return HypothesisTest(statistic, count, upper_tail(scaled, count, df) if scaled >= 0 else math.nan)

    def _errors(self, variances_of: Quadratics, df: Array | float) -> tuple[Array, Array]:
        errors, complete_df = super()._errors(variances_of, df)
        return errors, barnard_rubin(variances_of(self.added) / errors**2, self.copies, complete_df)


def rubin(estimates: Array, errors: Array, df: Array | float) -> tuple[Array, Array, Array]:
    """The pooled estimates, errors and degrees of freedom of figures that have one row for each copy."""
    complete_df = np.broadcast_to(df, errors.shape).min(axis=0)
    if len(estimates) == 1:
        return estimates[0], errors[0], complete_df
    total, added = _total(errors**2, estimates.var(axis=0, ddof=1))
    return estimates.mean(axis=0), np.sqrt(total), barnard_rubin(added / total, len(estimates), complete_df)


def _total(within: Array, between: Array) -> tuple[Array, Array]:
    """Rubin's total variance and the part that imputing adds, from each copy's variance `within`."""
    added = (1 + 1 / len(within)) * between
    return within.mean(axis=0) + added, added


def barnard_rubin(share: Array, copies: int, complete_df: Array | float) -> Array:
    """Barnard and Rubin's degrees of freedom, where imputing causes this share of the variance."""
    return np.asarray(1 / (share**2 / (copies - 1) + 1 / _observed_df(share, complete_df)))


def pooled_test(tests: Sequence[HypothesisTest]) -> HypothesisTest:
    """Li, Meng, Raghunathan and Rubin's D2, for tests that have no estimates to pool."""
    copies, count = len(tests), tests[0].df
    if copies == 1 or not count:
        return tests[0]
    # The statistics are taken from the P values, so that each copy's degrees of freedom carry over.
    statistics = np.array([special.chdtri(count, max(test.p_value, 1e-300)) for test in tests])
    increase = (1 + 1 / copies) * np.sqrt(statistics).var(ddof=1)
    statistic = np.maximum(statistics.mean() - count * increase * (copies + 1) / (copies - 1), 0) / (
        1 + increase
    )
    df = count ** (-3 / copies) * (copies - 1) * (1 + 1 / increase) ** 2
    return HypothesisTest(float(statistic), count, upper_tail(statistic, count, df))


def _observed_df(share: Array, complete_df: Array | float) -> Array:
    observed = (1 - 2 / (complete_df + 3)) * complete_df * (1 - share)
    return np.where(np.isinf(complete_df), np.inf, observed)


def _d1_df(increase: float, count: int, copies: int) -> float:
    t, inverse = count * (copies - 1), np.divide(1, increase)
    if t > 4:
        return float(4 + (t - 4) * (1 + (1 - 2 / t) * inverse) ** 2)
    return float(t * (1 + 1 / count) * (1 + inverse) ** 2 / 2)
