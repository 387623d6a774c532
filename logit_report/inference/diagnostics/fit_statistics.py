"""Figures for the model as a whole."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
import pandas as pd

from logit_report.errors import ConvergenceError
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, kept_in_file
from logit_report.inference.hypotheses.classical import for_few_groups, joint_test, lowest_loss, lr_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.memo import once


def loglik(model: FittedModel) -> float:
    """The log-likelihood without any penalty, or NaN if the fit has none."""
    return model.figures.get("loglik", -model.loss + 0.0) if model.provides(Need.LOGLIK) else math.nan


def null_loss(model: FittedModel) -> float:
    """The loss without any slopes."""
    known = model.method.null_loss(model.dataset)
    return lowest_loss(model, model.to_parameters[model.places_of(model.terms)]) if known is None else known


@once
def global_tests(model: FittedModel) -> dict[str, HypothesisTest]:
    """The tests of all slopes together. A model without an intercept has none."""
    if not model.design.coding.intercept:
        return {}
    return {test: _global_test(model, test) for test in ("lr", "score", "wald")}


def _global_test(model: FittedModel, test: str) -> HypothesisTest:
    """A test whose restricted fit fails is left empty, so that it does not cost the other statistics."""
    slopes = model.to_parameters[model.places_of(model.terms)]
    with suppress(ConvergenceError):
        if test != "lr":
            return joint_test(model, model.terms, test)
        lr = lr_test(null_loss(model) if model.provides(Need.LOGLIK) else math.nan, model.loss, len(slopes))
        if model.provides(Need.LR_TESTS):
            return for_few_groups(model, slopes, lr)
        return HypothesisTest(lr.statistic, len(slopes))  # It still describes the fit, but is no longer χ².
    return HypothesisTest(df=len(slopes))


@kept_in_file
def fit_statistics(model: FittedModel) -> pd.Series[float]:
    """The figures of `statistics()`. NaN marks one that has no meaning for this fit."""
    nobs, tests, fitted = model.dataset.nobs, global_tests(model), loglik(model)
    comparable = fitted if model.provides(Need.CRITERIA) else math.nan
    null = comparable - tests["lr"].statistic / 2 if tests else math.nan
    figures = {"nobs": nobs, "parameters": model.rank, "loglik": fitted, "null_loglik": null}
    for name in ("lr", "score", "wald"):
        found = tests[name].series() if tests else HypothesisTest().series() * math.nan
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
    """The number of events for each slope of one equation."""
    slopes = len(model.places_of(model.terms)) / len(model.compared_outcomes)
    return model.family.limiting_events(model.dataset.frequency) / slopes if slopes else math.nan
