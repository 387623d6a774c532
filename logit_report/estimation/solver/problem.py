"""Prepares a fit: the likelihood of the design's rows, a start and a preconditioner."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding import collinearity
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import MAX_STEPS, Likelihood
from logit_report.estimation.solver.warm_start import Start, draw_sample, fit_ridge, mean_curvature
from logit_report.families import Family, family_for
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    design: Design
    likelihood: Likelihood
    null_beta: Array  # Its slopes are zero, and its intercepts give the outcomes' shares.
    gram: Array  # XᵀX, of the sample if there is one
    sample: Source[Block] | None = None

    @classmethod
    def of(cls, dataset: Dataset, design: Design, blocks: Source[Block]) -> Problem:
        """Aliased columns are set aside here, and nearly collinear ones are replaced by their residuals."""
        family = family_for(len(dataset.outcome), dataset.options)
        if family.has_cut_points and not design.coding.intercept:
            raise LogitReportError("An ordinal model's cut points are its intercepts. Remove the 0 or -1.")
        sample = draw_sample(dataset, design, blocks)
        gram = collinearity.weighted_gram(sample or blocks)
        if not design.is_conditioned and not collinearity.is_well_conditioned(
            design, gram, dataset.weights.sum()
        ):
            design = collinearity.condition(design, blocks)
            if design.repairs:
                blocks, sample = repaired(design, blocks), sample and repaired(design, sample)
                gram = collinearity.weighted_gram(sample or blocks)
        if len(design.aliased) == design.width:
            raise LogitReportError(
                f"{design.coding.names[0]} is zero in every row. Add an intercept or a predictor."
            )
        cost = hessian_cost(design, family, dataset.rows_used)
        free = family.free_directions(design.width, design.estimable)
        null_beta = np.zeros((family.equations, design.width))
        if design.coding.intercept:
            null_beta[:, 0] = family.null_predictors(dataset.weights)
        likelihood = Likelihood(family, blocks, design.width, cost, free)
        return cls(dataset, design, likelihood, null_beta.ravel(), gram, sample)

    @property
    def max_steps(self) -> int:
        return self.dataset.options.max_steps or MAX_STEPS

    @property
    def null_curvature(self) -> Array:
        """The curvature of the model without slopes, which needs no further pass over the rows."""
        each = mean_curvature(self.likelihood.family, self.dataset.weights)
        return each * self.gram if each.size == 1 else np.kron(each, self.gram)

    @property
    def first_beta(self) -> Array:
        """The start of a descent: zero slopes, and intercepts that make up for the mean offset."""
        beta, offset = self.null_beta.copy(), self.dataset.pilot.offset
        if offset is not None and self.design.coding.intercept:
            beta[:: self.design.width] -= offset.mean()
        return beta

    def start(self) -> Start:
        if self.sample is None:
            return Start(self.first_beta, self.likelihood.inverse(self.null_curvature))
        # The sample's own error is several standard errors of the whole, so a rough fit will do.
        return fit_ridge(self.likelihood, self.sample, self.null_curvature, self.first_beta, tolerance=3.0)


def repaired(design: Design, blocks: Source[Block]) -> Source[Block]:
    return blocks.map(partial(_repaired, design)).stored()


def hessian_cost(design: Design, family: Family, rows: int) -> float:
    """The cost of forming and inverting the Hessian, in gradient passes, or 0 if it is negligible."""
    size = (design.stored_width + 3 * len(design.grouped)) * family.equations
    inversion = (design.width * family.equations) ** 3
    return 0 if rows * size**2 + inversion < 2e6 else 1 + size / 25 + inversion / (100 * rows * size)


def _repaired(design: Design, block: Block) -> Block:
    return replace(block, matrix=design.repaired(block.matrix))
