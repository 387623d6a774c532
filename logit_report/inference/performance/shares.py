"""Shares of the observations, with Wilson's limits at the design's effective sample size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.estimation.variance import Influence
from logit_report.inference.performance.ranking import Ranking
from logit_report.inference.performance.sample import Sample
from logit_report.support.distributions import critical_t
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Shares:
    estimate: Array
    covariance: Array
    effective_size: Array
    df: Array

    @classmethod
    def of(cls, sample: Sample, ranking: Ranking, hits: Array, among: Array) -> Shares:
        """For each share, `hits` and `among` mark the cells of its numerator and of its denominator.

        Any two denominators must be the same or have no cell in common.
        """
        hits, among = (marks.reshape(len(marks), -1).astype(float) for marks in (hits, among))
        size = among @ ranking.counts.ravel()
        estimate = hits @ ranking.counts.ravel() / size
        influences = np.nan_to_num((hits - estimate[:, None] * among) / size[:, None])
        # The influences are combinations of the cells' totals, whose variance takes one cheap pass.
        in_cells = partial(_in_cells, among.argmax(axis=0))
        of_counts = sample.variance_of(sample.cells(ranking), in_cells, ranking.counts.size)
        errors, df = of_counts.errors(influences)
        effects = 1.0 if sample.is_independent else _design_effects(sample, estimate, size, errors)
        df = np.where(np.isfinite(errors), df, of_counts.df)
        return cls(estimate, of_counts.of(influences).matrix, size / effects, df)

    def limits(self, level: float) -> tuple[Array, Array]:
        z, size, share = critical_t(level, self.df), self.effective_size, self.estimate.clip(0, 1)
        centre = (size * share + z**2 / 2) / (size + z**2)
        margin = z * np.sqrt(size * share * (1 - share) + z**2 / 4) / (size + z**2)
        return np.maximum(centre - margin, 0), np.minimum(centre + margin, 1)


def _in_cells(domains: Array, rows: Rows) -> Influence:
    """`domains` gives the denominator to which each cell belongs."""
    return Influence.in_cells(rows, rows.y, len(domains)).within(domains[rows.y], int(domains.max()) + 1)


def _design_effects(sample: Sample, estimate: Array, size: Array, errors: Array) -> Array:
    """Each share's variance over that of a simple random sample of the same size."""
    effects = errors**2 * size / (estimate * (1 - estimate))
    # A share of none or all has no spread to measure, so it borrows the others' typical effect.
    is_measured = (estimate > 0) & (estimate < 1 - 1e-12) & (effects > 1e-9)
    usual = max(float(np.median(effects[is_measured])), 1) if is_measured.any() else np.nan
    least = sample.estimator.least_design_effect if sample.estimator else 0
    return np.asarray(np.maximum(np.where(is_measured, effects, usual), least))
