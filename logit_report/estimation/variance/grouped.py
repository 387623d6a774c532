"""Matched sets and random intercepts, where the likelihood itself allows for the groups."""

from __future__ import annotations

from typing import ClassVar

from logit_report.estimation.gaps import Gaps
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.clustered import ClusterJackknife
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.independent import ModelBased
from logit_report.options import Options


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
        return ModelBased(self.dataset).of_estimates(likelihood, point)
