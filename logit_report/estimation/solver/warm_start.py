"""Where the descent starts, and its preconditioner. A large table starts at the fit to a sample."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sampling import balanced_sample, collected
from logit_report.blocks.sources import THREADS, Distributed, Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design, cache_sized
from logit_report.estimation.likelihood import Likelihood, Ridge
from logit_report.estimation.solver.descent import Point, Preconditioned, descend
from logit_report.families import Family
from logit_report.support.linalg import Array

_SAMPLE_BYTES = 32 << 20
_ROWS_WORTH_A_THREAD = 8192


@dataclass(frozen=True)
class Start:
    """Where a descent begins. `sample` is the objective of the sample that gave this start, if one did."""

    beta: Array
    inverse: Array
    sample: Likelihood | None = None

    def shift_per_error(self, point: Point) -> float:
        """The shift of a step of one standard error, as judged from the sample, or infinity."""
        if self.sample is None:
            return math.inf
        step = self.inverse @ point.gradient
        shift = self.sample.shift(step)
        return float(shift / np.sqrt(step @ point.gradient)) if shift > 0 else math.inf


def draw_sample(dataset: Dataset, design: Design, blocks: Source[Block]) -> Source[Block] | None:
    """A sample of about one row in 16, with at least 20 rows per column. A small table gets None."""
    size = max(
        min(dataset.rows_used // 16, _SAMPLE_BYTES // (8 * design.stored_width)), 20 * design.width, 2000
    )
    if dataset.rows_used <= 3 * size + 10_000:
        return None
    drawn = balanced_sample(blocks, dataset.weights, size)
    if isinstance(drawn, Distributed):  # The rows stay on the workers.
        return drawn.stored()
    sample = collected(drawn)
    threads = min(THREADS, len(sample.rows) // _ROWS_WORTH_A_THREAD)
    return Memory(cache_sized(sample, len(dataset.outcome) - 1, fewest=threads))


def fit_ridge(whole: Likelihood, rows: Source[Block], guess: Array, beta: Array, tolerance: float) -> Start:
    """Fit `rows` roughly under a ridge penalty, starting at `beta` with `guess` as the Hessian."""
    ridge = Ridge(whole.family, rows, whole.width, whole.hessian_cost or 1, whole.free, anchor=beta)
    inverse = ridge.inverse(guess + ridge.pull * np.eye(whole.size))
    rule = Preconditioned(inverse, ridge.hessian_cost, certify=False, tolerance=tolerance)
    point = descend(ridge, ridge.at(beta), rule, 50).point
    if point.inverse is None:
        point = ridge.at(point.beta, curvature=True)
    assert point.inverse is not None
    return Start(point.beta, point.inverse, ridge)


def mean_curvature(family: Family, weights: Array) -> Array:
    """The information per observation of a model with intercepts alone."""
    y = np.arange(family.outcomes)
    eta = np.repeat(family.null_predictors(weights)[:, None], len(y), axis=1)
    information = np.zeros((family.equations, family.equations))
    for (a, b), by_outcome in family.curvature(eta, y).items():
        information[a, b] = information[b, a] = by_outcome @ weights / weights.sum()
    return information
