"""Computes the log-likelihood, the global tests, the information criteria and the pseudo-R²."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from logit_report.errors import ConvergenceError
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.inference.hypotheses.classical import for_few_groups, joint_test, lowest_loss, lr_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.memo import once

GLOBAL_TESTS = ("lr", "score", "wald")


def loglik(model: FittedModel) -> float:
    """Return the log-likelihood without any penalty, or NaN if the fit has none."""
    return model.figures.get("loglik", -model.loss + 0.0) if model.provides(Need.LOGLIK) else math.nan


@once
def global_test(model: FittedModel, test: str) -> HypothesisTest:
    """Test all slopes together. The result is empty without an intercept, or if a restricted fit fails."""
    if not model.design.coding.intercept:
        return HypothesisTest()
    slopes = model.to_parameters[model.places_of(model.terms)]
    with suppress(ConvergenceError):
        if test != "lr":
            return joint_test(model, model.terms, test)
        null = model.method.null_loss(model.dataset) if model.provides(Need.LOGLIK) else math.nan
        lr = lr_test(lowest_loss(model, slopes) if null is None else null, model.loss, len(slopes))
        if model.provides(Need.LR_TESTS):
            return for_few_groups(model, slopes, lr)
        return HypothesisTest(lr.statistic, len(slopes))  # It still describes the fit, but is no longer χ².
    return HypothesisTest(df=len(slopes))


@kept_in_file
def fit_statistics(model: FittedModel) -> pd.Series[float]:
    """Return the figures of `statistics()`. NaN marks one that has no meaning for this fit."""
    return _statistics(model, GLOBAL_TESTS)


def likelihood_statistics(model: Model) -> pd.Series[float]:
    """Like `fit_statistics`, but without the score and Wald tests, which cost a pass over the rows."""
    return _statistics(model.fitted, ["lr"]) if model.provides(Need.ROWS) else fit_statistics(model)


def _statistics(model: FittedModel, tests: Sequence[str]) -> pd.Series[float]:
    nobs, fitted = model.dataset.nobs, loglik(model)
    comparable = fitted if model.provides(Need.CRITERIA) else math.nan
    null = comparable - global_test(model, "lr").statistic / 2
    figures = {"nobs": nobs, "parameters": model.rank, "loglik": fitted, "null_loglik": null}
    for name in tests:
        found = global_test(model, name).series() * (1 if model.design.coding.intercept else math.nan)
        figures |= {f"{name}_{part}": value for part, value in found.items()}
    cox_snell = -math.expm1(2 * (null - comparable) / nobs)
    figures |= {
        "deviance": -2 * fitted + 0.0,
        "aic": 2 * model.rank - 2 * comparable,
        "bic": math.log(nobs) * model.rank - 2 * comparable,
        "mcfadden_r2": 1 - np.divide(comparable, null),
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": np.divide(cox_snell, -math.expm1(2 * null / nobs)),
        "events_per_parameter": events_per_parameter(model),
    }
    return pd.Series(figures | dict(model.figures), dtype=float)


def events_per_parameter(model: FittedModel) -> float:
    """Count the events for each slope of one equation."""
    slopes = len(model.places_of(model.terms)) / len(model.compared_outcomes)
    return model.family.limiting_events(model.dataset.frequency) / slopes if slopes else math.nan
