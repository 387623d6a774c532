"""Estimates of contrasts with Wald or profile-likelihood intervals."""

from __future__ import annotations

import numpy as np
import pandas as pd

from logit_report.errors import require_choice
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.inference.estimates.profile import affords_profiles, profile
from logit_report.inference.hypotheses.wald import Wald
from logit_report.support.distributions import critical_z, two_sided_p
from logit_report.support.linalg import Array
from logit_report.support.progress import track

INTERVALS = ("wald", "profile")


def usual_interval(model: Model) -> str:
    """The kind of interval that tables show unless the user chooses one."""
    return model.method.interval if has_automatic_profiles(model) else "wald"


def has_automatic_profiles(model: Model) -> bool:
    return model.provides(Need.LR_TESTS) and affords_profiles(model.fitted)


def lacks_time_for_profiles(model: Model) -> bool:
    """Whether the method prefers profile intervals, and only the budget of work rules them out."""
    return model.provides(Need.LR_TESTS) and usual_interval(model) != model.method.interval


def estimate_contrasts(
    model: Model, contrasts: Array, estimable: Array, level: float, interval: str
) -> pd.DataFrame:
    """A row for each contrast. With profile intervals, the statistic is the signed likelihood-ratio root."""
    require_choice("interval", interval, INTERVALS)
    wald = Wald(
        *(model.estimates if contrasts is model.to_parameters else model.combine(contrasts, estimable))
    )
    columns = wald.columns(level)
    if interval == "profile":
        model.require(Need.LR_TESTS)
        for row in track(np.flatnonzero(estimable), "Profile intervals"):
            found = profile(model.fitted, contrasts[row], wald.estimate[row], critical_z(level))
            columns["statistic"][row], columns["conf_low"][row], columns["conf_high"][row] = found
        columns["p_value"] = two_sided_p(columns["statistic"])
    return pd.DataFrame(columns)


def coefficients(model: Model, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
    frame = estimate_contrasts(model, model.to_parameters, model.estimable, level, interval)
    frame.insert(0, "term", [parameter.term for parameter in model.parameters])
    if model.is_multinomial:
        frame.insert(0, "outcome", [parameter.outcome for parameter in model.parameters])
    return frame


def covariance(model: Model) -> Array:
    """The covariance of the coefficients, which is NaN for those that have no standard error."""
    defined = np.where(np.isnan(model.estimates[1]), np.nan, 1.0)
    matrix = model.variance.of(model.to_parameters).matrix * np.outer(defined, defined)
    return np.asarray((matrix + matrix.T) / 2)
