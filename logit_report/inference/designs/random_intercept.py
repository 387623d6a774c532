"""Estimates the spread of the random intercepts, and each group's own intercept."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from logit_report.data.sample.roles import label_of
from logit_report.errors import ConvergenceError, LogitReportError
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.methods.marginal_likelihood import (
    LARGEST_SD,
    Groups,
    Marginal,
    inflation,
    likeliest_intercepts,
    row_sums,
)
from logit_report.estimation.model import FittedModel
from logit_report.estimation.solver.allowance import allowance
from logit_report.estimation.variance.pooled import pooled_test, rubin
from logit_report.families.averaged import spread_figures
from logit_report.inference.hypotheses.classical import converged
from logit_report.inference.hypotheses.wald import Wald
from logit_report.support.distributions import HypothesisTest, critical_z
from logit_report.support.linalg import Array
from logit_report.support.memo import once


@dataclass(frozen=True)
class Intercepts:
    """These are the conditional modes of the groups' intercepts, in the order of the groups' keys."""

    keys: Array
    nobs: Array
    modes: Array
    errors: Array  # These take the model's parameters as known.
    slopes: Array  # These are the modes' derivatives by the parameters: groups × parameters.


def has_groups(model: FittedModel) -> bool:
    return isinstance(model.likelihood, Marginal)


@once
def intercepts_of(model: FittedModel) -> Intercepts:
    by_copy = []
    for copy in model.copies:
        marginal = _limit(copy)
        parts = marginal.groups.sum(partial(_intercepts, marginal.equations(copy.beta), marginal.sd))
        by_copy.append(list(map(np.concatenate, parts)))
    if any(not np.array_equal(own[0], by_copy[0][0]) for own in by_copy):
        raise LogitReportError(
            "The imputed copies have different groups, so their intercepts cannot be pooled."
        )
    keys, nobs, modes, errors, slopes = map(np.array, zip(*by_copy, strict=True))
    return Intercepts(keys[0], nobs[0], *rubin(modes, errors, math.inf)[:2], slopes.mean(axis=0))


def group_effects(model: FittedModel, level: float) -> pd.DataFrame:
    found, name = intercepts_of(model), str(model.options.group)
    variable = {**model.dataset.variables, **model.dataset.other_variables}[name]
    low, high = Wald(found.modes, found.errors, np.array(np.inf)).limits(level)
    return pd.DataFrame(
        {
            "group": [label_of(variable, key) for key in found.keys],
            "nobs": found.nobs.round().astype(int),
            "estimate": found.modes,
            "std_error": found.errors,
            "conf_low": low,
            "conf_high": high,
        }
    )


@once
def group_spread(model: FittedModel, level: float) -> pd.DataFrame:
    z, fits = critical_z(level), model.copies
    estimates = np.array([[_limit(fit).sd, *_profile_limits(fit, z)] for fit in fits])
    sd, low, high = estimates.mean(axis=0)
    if len(fits) > 1:  # Each side of the interval widens by the variance between the copies.
        added = z**2 * (1 + 1 / len(fits)) * estimates[:, 0].var(ddof=1)
        low, high = max(sd - math.sqrt((sd - low) ** 2 + added), 0), sd + math.sqrt((high - sd) ** 2 + added)
    test = pooled_test([HypothesisTest.of(fit.figures["group_lr_statistic"], 1) for fit in fits])
    columns = {"estimate": sd, "conf_low": low, "conf_high": high}
    frame = pd.DataFrame({name: spread_figures(value) for name, value in columns.items()})
    # Zero is the edge of the possible spreads, so half of all samples without one give a statistic of zero.
    p_value = test.p_value / 2 if test.statistic > 0 else 1.0
    return frame.assign(statistic=test.statistic, p_value=p_value).rename_axis("term").reset_index()


def _limit(model: FittedModel) -> Marginal:
    if not isinstance(model.limit, Marginal):
        raise LogitReportError(
            "This model has no random intercept. Add one to the formula, as in + (1 | site)."
        )
    return model.limit


def _intercepts(equations: Equations, sd: float, groups: Groups) -> tuple[list[Array], ...]:
    family, block, count = equations.family, groups.block, len(groups.starts)
    eta, z = equations.of(block), np.zeros(count)
    for _ in range(3):  # Each search stops early, and the next one squares its error.
        z, precision = likeliest_intercepts(family, groups, eta, sd, sd * z)
    by_beta = groups.column_totals(row_sums(family.curvature(eta + groups.spread(sd * z), block.rows.y)))
    slopes = np.column_stack([-(sd**2) * by_beta, 2 * z]) / precision[:, None]
    keys, nobs = block.rows.roles["group"][groups.starts], groups.totals(np.ones(len(block.rows)))
    return [keys], [nobs], [sd * z + 0.0], [sd / np.sqrt(precision)], [slopes]


def _profile_limits(model: FittedModel, z: float) -> tuple[float, float]:
    from scipy.optimize import brentq  # It is slow to import, and every command would wait for it.

    marginal = _limit(model)
    sd, error = marginal.sd, math.sqrt(model.variance.matrix[-1, -1])
    joint = marginal.joint()
    held = joint.holding(np.eye(1, joint.size, joint.size - 1))
    inverse = held.at(np.append(model.beta, sd), curvature=True).inverse
    fits = {sd: (model.beta, model.loss)}

    def beyond(value: float) -> float:
        """Return the profile's root at this sd, less z. It is positive outside the interval."""
        if value not in fits:
            nearest = min(fits, key=lambda known: abs(known - value))
            start = fits[nearest][0] * inflation(value) / inflation(nearest)
            point = converged(held.minimise(np.append(start, value), inverse))
            fits[value] = point.beta[:-1], point.loss
        return math.sqrt(max(2 * (fits[value][1] - model.loss), 0)) - z

    def limit(step: float) -> float:
        """Find the limit on the side of this first step. It is NaN if the fits on the way there fail."""
        inside = sd
        with suppress(ConvergenceError), allowance():
            while 0 < inside + step < LARGEST_SD and beyond(inside + step) < 0:
                inside, step = inside + step, 2 * step
            if inside + step >= LARGEST_SD:
                return math.inf
            return float(brentq(beyond, inside, max(inside + step, 0), xtol=1e-6 * abs(step)))
        return math.nan

    step = min(1.3 * z * error, 1.0) or 0.5
    return limit(-step) if model.figures["group_lr_statistic"] > z**2 else 0.0, limit(step)
