"""Matched sets and random intercepts, where the likelihood itself allows for the groups.

Under a random intercept, a *group-level* term is one that is constant within groups, or nearly so. Its
estimate is a regression on G groups with p such columns, however many rows the groups hold. Maximum
likelihood divides the groups' spread by G where G − p would be unbiased, so its z is too large by
√(G / (G − p)), and has only G − p degrees of freedom.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.estimation.gaps import Gaps
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.clustered import ClusterJackknife
from logit_report.estimation.variance.covariance import Freedom, Variance, transformed, whitening
from logit_report.estimation.variance.independent import ModelBased
from logit_report.estimation.variance.influence import Influence
from logit_report.options import Options
from logit_report.support.distributions import HypothesisTest, upper_tail
from logit_report.support.linalg import Array, row_quadratics
from logit_report.support.notes import Note

_NEARLY_CONSTANT = 0.05  # the share of a group-level column's variation that may lie within groups
_NEGLIGIBLE = 0.01  # as a share of a contrast's variance


@dataclass(frozen=True, eq=False)
class GroupLevel(Freedom):
    """`between` is the part of the covariance `total` that comes from the group-level columns."""

    between: Array
    total: Array
    groups: int
    columns: int

    def of(self, contrasts: Array) -> Self:
        between, total = (transformed(matrix, contrasts) for matrix in (self.between, self.total))
        return replace(self, between=between, total=total)

    def each(self, contrasts: Array) -> Array:
        return self._reference(self._weights(contrasts))[0]

    def together(self) -> float:
        return float(self._reference(self._greatest_weight)[0])

    def widening(self, contrasts: Array) -> Array:
        return np.sqrt(self._reference(self._weights(contrasts))[1])

    def test(self, statistic: float, count: int) -> HypothesisTest:
        df, bias = map(float, self._reference(self._greatest_weight))
        return HypothesisTest(statistic, count, upper_tail(statistic / bias, count, df))

    def likelihood_ratio(self, test: HypothesisTest) -> HypothesisTest:
        """In a linear regression on G groups, the Wald statistic is exactly G · (exp(LR / G) − 1)."""
        groups = float(np.multiply(*self._reference(self._greatest_weight)))
        if math.isinf(groups):
            return test
        wald = float(groups * np.expm1(test.statistic / groups))
        return replace(test, p_value=self.test(wald, test.df).p_value)

    def _weights(self, contrasts: Array) -> Array:
        """How fully the rule applies: wholly if half of a contrast's variance is between the groups."""
        shares = row_quadratics(contrasts, self.between) / row_quadratics(contrasts, self.total)
        return np.where(shares > _NEGLIGIBLE, np.minimum(2 * shares, 1), 0)

    @property
    def _greatest_weight(self) -> Array:
        return np.asarray(self._weights(np.eye(len(self.total))).max(initial=0))

    def _reference(self, weights: Array) -> tuple[Array, Array]:
        """The degrees of freedom, and the factor by which the variance is too small."""
        left = np.where(weights > 0, self.groups - self.columns or np.nan, np.inf)
        return left / weights**2, 1 + weights * self.columns / left


class WithinGroups(ClusterJackknife):
    """The coefficients get the model's own variance. For any other statistic, the groups are clusters."""

    gaps: ClassVar[Gaps] = {}
    prefers_score_tests = False

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.matched or options.group)

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        return ModelBased(self.dataset).of_score(likelihood, point)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        variance = ModelBased(self.dataset).of_estimates(likelihood, point)
        if self.dataset.options.matched:
            return variance
        freedom = _group_level(likelihood, point)
        df = freedom.groups - freedom.columns
        note = Note("group_level", df=df) if df else Note("group_level_exhausted")
        return replace(variance, freedom=freedom, notes=[note] if freedom.columns > 1 else [])


def _group_level(likelihood: Likelihood, point: Point) -> GroupLevel:
    assert point.inverse is not None
    gram, totals, sizes = likelihood.blocks.sum(_by_group)
    by_group = totals.totals()[1] / np.sqrt(sizes.totals()[1])[:, None]
    orthonormal = whitening(gram)
    explained = by_group @ orthonormal.T
    shares, mixes = np.linalg.eigh(explained.T @ explained)
    constant = mixes[:, shares > 1 - _NEARLY_CONSTANT].T @ orthonormal
    # An ordinal model's equations all move together. Projecting drops what aliasing or separation holds.
    directions = np.tile(constant, likelihood.family.equations) @ point.curvature @ point.inverse
    directions = whitening(directions @ point.curvature @ directions.T) @ directions
    # The last row and column stand for the intercepts' SD, which follows the coefficients.
    between, total = (np.pad(matrix, (0, 1)) for matrix in (directions.T @ directions, point.inverse))
    return GroupLevel(between, total, len(by_group), min(len(constant), len(by_group)))


def _by_group(block: Block) -> tuple[Array, Tally, Tally]:
    rows, groups = block.rows, block.rows.roles["group"]
    totals = Influence.of(rows, block.matrix).tally(groups)
    return block.matrix.gram(rows.weights), totals, Tally(groups, rows.weights)
