"""Independent rows: the model's own variance, and the sandwiches HC0, HC1 and HC3."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.gaps import Gaps
from logit_report.estimation.leverage import Leverage
from logit_report.estimation.likelihood import Equations, Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import SANDWICH_GAPS, Estimator
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.influence import Influence
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

T = TypeVar("T")


class Robust(Estimator):
    gaps: ClassVar[Gaps] = SANDWICH_GAPS
    sampling = "independent"

    @staticmethod
    def applies(options: Options) -> bool:
        return options.cov in ("HC0", "HC1", "HC3")

    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        return Variance(source.sum(lambda block: influence(block).squares()))

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        kind, nobs = str(self.dataset.options.cov), self.dataset.nobs
        scores = partial(_left_out_scores, point.inverse) if kind == "HC3" else Influence.scores
        outer = self.of_total(likelihood.blocks, partial(scores, likelihood.equations(point.beta))).matrix
        if kind == "HC1":
            outer *= nobs / (nobs - likelihood.rank) if nobs > likelihood.rank else np.nan
        return Variance(outer, model_based=point.curvature, kind=kind, notes=[Note("robust", kind=kind)])


class ModelBased(Robust):
    """If the model holds, the variance of the score is the Hessian, and the covariance is its inverse."""

    gaps: ClassVar[Gaps] = {}

    @staticmethod
    def applies(options: Options) -> bool:
        return True

    def of_score(self, likelihood: Likelihood, point: Point) -> Variance:
        assert point.curvature is not None
        return Variance(point.curvature)

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        assert point.inverse is not None
        return Variance(point.inverse)


def _left_out_scores(bread: Array | None, equations: Equations, block: Block) -> Influence:
    """Each observation's score as it would be if the fit had left that observation out."""
    assert bread is not None
    return replace(Influence.scores(equations, block), multiples=Leverage.of(equations, bread, block).score)
