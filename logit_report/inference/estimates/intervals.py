"""Estimates combinations of the coefficients, with Wald or profile-likelihood intervals."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from logit_report.errors import require_choice
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.estimates.profile import affords_profiles, profile
from logit_report.inference.hypotheses.classical import for_few_groups
from logit_report.inference.hypotheses.wald import Columns, wald_of
from logit_report.support.distributions import HypothesisTest, critical_t, critical_z
from logit_report.support.linalg import Array
from logit_report.support.progress import track

INTERVALS = ("wald", "profile")


def usual_interval(model: Model) -> str:
    """Return the kind of interval that tables show unless the user chooses one."""
    return model.method.interval if has_automatic_profiles(model) else "wald"


def has_automatic_profiles(model: Model) -> bool:
    return model.provides(Need.LR_TESTS) and affords_profiles(model.fitted)


def lacks_time_for_profiles(model: Model) -> bool:
    """Tell whether the method prefers profile intervals, and only the budget of work rules them out."""
    return model.provides(Need.LR_TESTS) and usual_interval(model) != model.method.interval


def estimate_contrasts(
    model: Model, contrasts: Array, estimable: Array, level: float, interval: str
) -> Columns:
    """With profile intervals, the statistic is the signed root of the likelihood-ratio statistic."""
    require_choice("interval", interval, INTERVALS)
    wald = wald_of(model, contrasts, estimable)
    columns = wald.columns(level)
    if interval == "profile":
        model.require(Need.LR_TESTS)
        for row in track(np.flatnonzero(estimable), "Profile intervals"):
            found = profiled(model.fitted, contrasts[row], wald.estimate[row], level)
            for name, value in zip(("statistic", "p_value", "conf_low", "conf_high"), found, strict=True):
                columns[name][row] = value
    return columns


def profiled(model: FittedModel, contrast: Array, estimate: float, level: float) -> tuple[float, ...]:
    """Return the signed likelihood-ratio root against zero, its P value, and the two profile limits."""
    # The limiting model has no variance for an infinite estimate, and so no degrees of freedom either.
    freedom = model.variance.freedom if math.isfinite(estimate) else None
    critical, df = critical_z(level), freedom.each(contrast[None])[0] if freedom else math.inf
    if math.isnan(df):
        return (math.nan,) * 4
    if freedom and math.isfinite(df):
        # A group-level term's limits lie where its small-sample test has P = 1 − level.
        groups = df * freedom.widening(contrast[None])[0] ** 2
        critical = math.sqrt(groups * math.log1p(critical_t(level, df) ** 2 / df))
    root, low, high = profile(model, contrast, estimate, critical)
    test = HypothesisTest.of(root**2, 1)
    return root, (for_few_groups(model, contrast[None], test) if freedom else test).p_value, low, high


def coefficients(model: Model, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
    names = ["outcome", "term"] if model.is_multinomial else ["term"]
    labels = {name: [getattr(parameter, name) for parameter in model.parameters] for name in names}
    columns = estimate_contrasts(model, model.to_parameters, model.estimable, level, interval)
    return pd.DataFrame({**labels, **columns})


def covariance(model: Model) -> Array:
    """Return the covariance of the coefficients, which is NaN for those that have no standard error."""
    defined = np.where(np.isnan(model.estimates[1]), np.nan, 1.0)
    matrix = model.variance.of(model.to_parameters).matrix * np.outer(defined, defined)
    return np.asarray((matrix + matrix.T) / 2)
