"""Runs the plain gradient descent that the lesson shows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sampling import balanced_sample, collected
from logit_report.blocks.sources import Memory
from logit_report.encoding.collinearity import weighted_gram
from logit_report.estimation.model import FittedModel
from logit_report.estimation.solver.descent import Plain, Point, descend
from logit_report.estimation.solver.plain import Standardised
from logit_report.support.linalg import Array

_MOST_ROWS = 5_000
_SAMPLE_ROWS = 2_000
_AFFORDABLE_WORK = 1e8
_NEAR_ENOUGH = 1e-7  # When the gradient is this short, the printed digits have settled.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Run:
    """One descent, with a row per step in each array. Losses and gradients are means per observation."""

    rate: float
    betas: Array
    losses: Array
    gradients: Array
    arrived: bool
    was_stopped: bool  # It ended at a step that would have put the cut points out of order.

    @property
    def steps(self) -> int:
        return len(self.losses) - 1

    @property
    def has_risen(self) -> bool:
        return bool(np.any(np.diff(self.losses) > 1e-9))

    @property
    def has_failed(self) -> bool:
        return self.was_stopped or (not self.arrived and bool(np.any(np.diff(self.losses[-10:]) > 1e-9)))


@dataclass(frozen=True)
class Walk:
    """The loss that the lesson descends, from which `run` makes a descent at any learning rate.

    Its columns are the estimable ones, each as (x − mean) / deviation. Without standardising, the means are
    0 and the deviations 1. Its coefficients are in the order of the model's estimable parameters.
    """

    model: FittedModel
    block: Block
    objective: Standardised
    means: Array
    deviations: Array
    to_columns: Array  # It maps the block's columns to those that the descent uses.
    to_equations: Array  # It maps the coefficients to an array of equations × columns.
    chosen_rate: float | None

    @classmethod
    def of(cls, model: FittedModel, standardise: bool, rate: float | None) -> Walk:
        dataset, design, kept = model.dataset, model.design, model.design.estimable
        is_large = dataset.rows_used > _MOST_ROWS
        source = balanced_sample(model.blocks, dataset.weights, _SAMPLE_ROWS) if is_large else model.blocks
        block = collected(source)
        likelihood = replace(model.likelihood, blocks=Memory([block]), free=None)
        every = Standardised.of(likelihood, design, block.rows.weights.sum())
        if standardise:
            means, deviations = every.means[kept], every.deviations[kept]
            to_columns = every.to_working[: design.width, kept]
        else:
            means, deviations = np.zeros(len(kept)), np.ones(len(kept))
            to_columns = np.linalg.inv(design.to_raw)[:, kept]
        to_equations = _to_equations(model)
        objective = replace(every, to_working=np.vstack(list(to_columns @ to_equations)))
        return cls(model, block, objective, means, deviations, to_columns, to_equations, rate)

    @property
    def is_sampled(self) -> bool:
        return self.model.dataset.rows_used > _MOST_ROWS

    @cached_property
    def frequency(self) -> float:
        return float(self.block.rows.weights.sum())

    @cached_property
    def start(self) -> Array:
        """The descent starts at zero. Cut points must differ, so they start from the outcomes' shares."""
        start = np.zeros(self.to_equations.shape[2])
        if self.model.is_ordinal:
            cuts = -self.model.family.null_predictors(self.model.dataset.weights)
            start[-len(cuts) :] = cuts
        return start

    @cached_property
    def goal(self) -> Array:
        """The fit's own estimates or, where those are infinite, the end of 200 safe steps."""
        if not self.model.separation:
            return self.objective.from_working(self.model.beta)
        return np.asarray(self.run(self.safe_rate, 200).betas[-1])

    @cached_property
    def safe_rate(self) -> float:
        """A round rate at which every step lowers the loss."""
        safe = 1.5 / (self.model.family.curvature_bound * np.linalg.eigvalsh(self._moments)[-1])
        if self.model.is_ordinal:  # Close cut points can be steeper than the family's bound.
            safe = min(safe, 1 / self._curvature_at(self.start))
        if not self.model.separation:  # Steps that do not overshoot show the path best.
            safe = min(safe, 1, 1 / self.steepest)
        rate = _rounded_down(safe)
        while self.model.is_ordinal and ((trial := self.run(rate, 100)).has_risen or trial.was_stopped):
            rate = _rounded_down(rate / 2)  # The cut points came closer on the way.
        return rate

    @cached_property
    def steepest(self) -> float:
        """The largest curvature of the mean loss at its minimum."""
        return self._curvature_at(self.goal)

    @cached_property
    def main(self) -> Run:
        """The descent that the lesson tabulates, with as many steps as its budget of work allows."""
        work = len(self.block.rows) * (len(self.objective.to_working) + 10)
        steps = min(max(int(_AFFORDABLE_WORK / work), 200), 1000 if self.model.separation else 10_000)
        rate = float(self.chosen_rate or self.safe_rate)
        return self.run(rate, 100 if self.never_settles(rate) else steps)

    def never_settles(self, rate: float) -> bool:
        return not self.model.separation and rate > 2 / self.steepest

    def run(self, rate: float, steps: int) -> Run:
        points: list[Point] = []
        sizes = self.sizes

        def has_arrived(point: Point) -> bool:
            return bool(np.linalg.norm(point.gradient / sizes) <= _NEAR_ENOUGH * self.frequency)

        def record(point: Point) -> bool:
            points.append(point)
            return has_arrived(point)

        rule = Plain(rate / self.frequency, np.eye(len(sizes)), tolerance=0)
        descend(self.objective, self.objective.at(self.start), rule, steps, record)
        betas = np.array([point.beta for point in points])
        gradients = np.array([point.gradient for point in points]) / self.frequency
        # What a calculation by hand finds to be zero should not read 3 × 10⁻¹⁷.
        gradients[np.abs(gradients) < _ROUNDING * sizes] = 0
        betas[np.abs(betas) < _ROUNDING * rate * sizes] = 0
        losses = np.array([point.loss for point in points]) / self.frequency
        arrived = has_arrived(points[-1])
        return Run(rate, betas, losses, gradients, arrived, not arrived and len(points) <= steps)

    def loss(self, beta: Array) -> float:
        return self.objective.at(beta).loss / self.frequency

    def raw(self, beta: Array) -> Array:
        """Converts coefficients of the descent to those of the formula's own columns."""
        return np.asarray(self.model.to_parameters[self.model.estimable] @ (self.objective.to_working @ beta))

    def logits(self, beta: Array) -> Array:
        """The logits at these coefficients, as an array of equations × rows."""
        return self.objective.likelihood.equations(self.objective.to_working @ beta).of(self.block)

    def sums(self, weights: Array) -> Array:
        """Each column's sum over the rows, with these weights."""
        return np.asarray(self.block.matrix.transposed_times(weights[None])[0] @ self.to_columns)

    def column(self, position: int) -> Array:
        return np.asarray(self.block.matrix.times(self.to_columns[None, :, position])[0])

    @cached_property
    def _moments(self) -> Array:
        gram = weighted_gram(self.objective.likelihood.blocks) / self.frequency
        return np.asarray(self.to_columns.T @ gram @ self.to_columns)

    @cached_property
    def sizes(self) -> Array:
        """The root mean square of each coefficient's column."""
        columns = np.abs(self.to_equations).sum(axis=0).argmax(axis=0)
        sizes = np.sqrt(self._moments.diagonal())[columns]
        return np.where(sizes > 0, sizes, 1)

    def _curvature_at(self, beta: Array) -> float:
        point = self.objective.likelihood.at(self.objective.to_working @ beta, curvature=True)
        assert point.curvature is not None
        return float(np.linalg.eigvalsh(self.objective.curvature(point.curvature))[-1] / self.frequency)


def _rounded_down(rate: float) -> float:
    """Rounds down to one significant digit."""
    unit = 10.0 ** math.floor(math.log10(rate))
    return float(f"{rate // unit * unit:.0e}")


def _to_equations(model: FittedModel) -> Array:
    """Maps the coefficients to equations × columns. An ordinal intercept is minus its cut point."""
    positions = {column: position for position, column in enumerate(model.design.estimable)}
    parameters = [parameter for parameter in model.parameters if parameter.column in positions]
    placing = np.zeros((model.family.equations, len(positions), len(parameters)))
    for place, parameter in enumerate(parameters):
        is_shared = model.is_ordinal and not parameter.is_cut
        equations = slice(None) if is_shared else parameter.equation
        placing[equations, positions[parameter.column], place] = -1 if parameter.is_cut else 1
    return placing
