"""A random intercept: the maximum of the marginal likelihood."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import ClassVar

import numpy as np
from scipy import linalg

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import NO_FIRTH, Gap, Gaps, Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.methods.base import Method, Optimum
from logit_report.estimation.methods.marginal_likelihood import (
    LARGEST_SD,
    LEAST_START,
    MOST_POINTS,
    Groups,
    Marginal,
    inflation,
    is_wider,
    row_sums,
)
from logit_report.estimation.methods.maximum_likelihood import maximum_of
from logit_report.estimation.methods.rows_by_group import require_memory
from logit_report.estimation.solver.convergence import require_convergence
from logit_report.estimation.solver.descent import Descent, Point, Preconditioned, descend
from logit_report.estimation.solver.problem import Problem
from logit_report.estimation.variance.base import DEPENDENT_ROWS
from logit_report.families.averaged import Averaged
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

_POINTS = (5, 9, 13, 19, 27, 41, 61, 91, 137, 205, 307, 461, MOST_POINTS)
_QUADRATURE_ERROR = 3e-6  # Quadrature may move the maximum by so many standard errors.


class RandomIntercept(Method):
    name: ClassVar[str] = "marginal"
    nuisance_parameters: ClassVar[int] = 1
    gaps: ClassVar[Gaps] = {
        Need.INDEPENDENT_ROWS: DEPENDENT_ROWS,
        Need.INFLUENCE: Gap(
            "random_influence",
            "Leverage and residuals assume independent rows, so a model with a random intercept has none. "
            "group_effects() shows the groups that stand out.",
        ),
        Need.FIRTH: NO_FIRTH,
    }

    def applies(self, options: Options) -> bool:
        return bool(options.group)

    def estimate(self, dataset: Dataset, design: Design, blocks: Source[Block]) -> Optimum:
        require_memory(blocks, "A random intercept")
        problem = Problem.of(dataset, design, blocks)
        plain = problem.likelihood
        marginal = Marginal(plain.family, plain.blocks, plain.width, plain.hessian_cost and 3, plain.free)
        count = _require_suitable(dataset, marginal)
        # The fit without a spread is the start, and what separates it separates this model too.
        pooled = maximum_of(problem)
        limit = pooled.separation.limit if pooled.separation else plain
        objective, descent = _maximum(
            replace(marginal, free=limit.free, drift=limit.drift), pooled.point, problem
        )
        point, gain = descent.point, pooled.point.loss - descent.point.loss
        assert point.inverse is not None and pooled.point.inverse is not None
        if gain > 1e-9 + 1e-13 * point.loss:
            sign = np.append(np.ones(plain.size), np.sign(point.beta[-1]))
            objective = replace(objective, sd=abs(float(point.beta[-1])))
            point, covariance = objective.profiled(point), point.inverse * np.outer(sign, sign)
        else:
            objective, gain = replace(objective, sd=0.0, modes=None), 0.0
            point, covariance = pooled.point, linalg.block_diag(pooled.point.inverse, np.zeros((1, 1)))
        return replace(
            pooled,
            likelihood=replace(objective, free=plain.free, drift=None),
            point=point,
            covariance=covariance,
            history=descent.history,
            separation=pooled.separation and replace(pooled.separation, limit=objective),
            response=Averaged(plain.family.outcomes, plain.family, objective.sd),
            figures={"groups": count, "group_lr_statistic": 2 * gain},
            notes=[Note("random_intercept", variable=dataset.options.group, count=count)],
        )


def _maximum(marginal: Marginal, pooled: Point, problem: Problem) -> tuple[Marginal, Descent]:
    """Start with few quadrature nodes, and add nodes near the maximum until the estimates stop moving."""
    sd = _first_sd(marginal, pooled)
    start = np.append(pooled.beta * inflation(sd), sd)
    rough = marginal.joint()
    first = rough.at(start, curvature=True)
    rule = Preconditioned(None, hessian_cost=3, certify=False, tolerance=0.05)
    descent = descend(rough, first, rule, min(20, problem.max_steps), partial(is_wider, 3))
    marginal, inverse, judged_at = replace(marginal, modes=rough.modes), first.inverse, math.inf
    while abs((sd := abs(descent.point.beta[-1])) - judged_at) > 0.1 * sd + 0.01:
        assert inverse is not None
        marginal, point = _with_enough_points(marginal, descent.point, inverse, problem.dataset)
        joint = marginal.joint()
        steps = problem.max_steps + 1 - len(descent.history)
        rule.insist()
        descent = descent.then(descend(joint, point, rule, steps, partial(is_wider, 1.5 * sd + 1)))
        marginal, judged_at = replace(marginal, modes=joint.modes), sd
    require_convergence(descent, problem.dataset)
    return marginal, descent


def _with_enough_points(
    marginal: Marginal, near: Point, inverse: Array, dataset: Dataset
) -> tuple[Marginal, Point]:
    """Add nodes until the maximum is accurate. How far a finer rule moves it measures the coarser's error."""
    finer = (replace(marginal, points=points) for points in _POINTS if not is_wider(LARGEST_SD, near))
    before = 0.0
    for (_, coarse), (enough, fine) in pairwise((each, each.joint().at(near.beta)) for each in finer):
        change = fine.gradient - coarse.gradient
        error = math.sqrt(abs(change @ inverse @ change))
        # On large data, save a pass by assuming that the error goes on shrinking as it just has.
        shrinkage = min(error / before, 1) if before and marginal.hessian_cost else 1
        if error * max(shrinkage, 0.003) < _QUADRATURE_ERROR:
            return enough, fine
        before = error
    raise _unbounded(dataset)


def _first_sd(marginal: Marginal, pooled: Point) -> float:
    """A start for sd, from how much more the groups' residuals vary than independent rows' would."""
    excess, scale = marginal.groups.sum(partial(_excess_variation, marginal.equations(pooled.beta)))
    return float(np.clip(1.2 * math.sqrt(max(excess, 0) / (scale or 1)), LEAST_START, 2))


def _excess_variation(equations: Equations, groups: Groups) -> tuple[float, float]:
    family, eta, y = equations.family, equations.of(groups.block), groups.block.rows.y
    residual = groups.totals(family.score(eta, y).sum(axis=0))
    variance = groups.totals(row_sums(family.curvature(eta, y)).sum(axis=0))
    return float(np.sum(residual**2 - variance)), float(np.sum(variance**2))


def _unbounded(dataset: Dataset) -> LogitReportError:
    name = dataset.options.group
    return LogitReportError(
        f"The outcome hardly varies within the groups of {name!r}, beyond what the predictors fix, so their "
        f"spread is too large to estimate. Use cluster={name!r} in place of the random intercept."
    )


def _require_suitable(dataset: Dataset, marginal: Marginal) -> int:
    """Refuse data that cannot support a random intercept, and return the number of groups."""
    name, count = dataset.options.group, marginal.groups.blocks[-1].places.stop
    if marginal.family.slope_sets.shape[1] > 1:
        raise LogitReportError(
            f"A random intercept is offered for two outcomes or for ordered ones, but there are "
            f"{len(dataset.outcome)}. Add ordinal=, or use cluster={name!r}."
        )
    if count < 3:
        raise LogitReportError(
            f"{name!r} has {count} different values, which is too few groups to estimate their spread. "
            f"Put C({name}) in the formula instead."
        )
    if count == dataset.nobs:
        raise LogitReportError(
            f"Each observation has its own value of {name!r}, so there are no groups. Leave out the random "
            "intercept, or name the column that repeated observations share."
        )
    if not marginal.groups.sum(_mixed_groups):
        raise _unbounded(dataset)
    return int(count)


def _mixed_groups(groups: Groups) -> int:
    y = groups.block.rows.y
    return int(np.count_nonzero(y != groups.spread(y[groups.starts])))
