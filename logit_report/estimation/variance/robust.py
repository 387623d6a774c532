"""The sandwich for independent rows: HC0, HC1 and HC3."""

from __future__ import annotations

from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.estimation.leverage import Leverage
from logit_report.estimation.likelihood import Equations, Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import Sandwich, Variance
from logit_report.estimation.variance.scores import outer_products, residuals
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note


class Robust(Sandwich):
    @staticmethod
    def applies(options: Options) -> bool:
        return options.cov in ("HC0", "HC1", "HC3")

    def meat(self, likelihood: Likelihood, point: Point) -> Variance:
        kind, nobs = str(self.dataset.options.cov), self.dataset.nobs
        bread = point.inverse if kind == "HC3" else None
        outer = likelihood.blocks.sum(partial(_outer_scores, likelihood.equations(point.beta), bread))
        if kind == "HC1":
            outer *= nobs / (nobs - likelihood.rank) if nobs > likelihood.rank else np.nan
        return Variance(outer, kind=kind, notes=[Note("robust", kind=kind)])


def _outer_scores(equations: Equations, bread: Array | None, block: Block) -> Array:
    """With `bread`, each score is what it would be if the fit had left that observation out."""
    frequencies = block.rows.frequencies
    if bread is None:
        return outer_products(block.matrix, residuals(equations, block), 1 / frequencies)
    return outer_products(block.matrix, Leverage.of(equations, bread, block).score, frequencies)
