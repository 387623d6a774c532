"""Measures how far a fit lies from statsmodels' figures, and sets how far it may."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.intervals import coefficients
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.statsmodels.crosscheck import COLUMNS
from logit_report.inference.statsmodels.peers import PeerFit
from logit_report.support.linalg import Array, row_quadratics

TOLERANCES = {
    "loglik": 1e-9,
    "estimate": 1e-6,
    "group_sd": 1e-6,
    "std_error": 1e-6,
    "statistic": 1e-5,
    "p_value": 1e-5,
    "limits": 1e-5,
    "all_rows_loglik": 1e-9,
    "all_rows_score": 1e-6,
}

Difference = tuple[str, str, float, float, float, float]
"""This is a row of the verdict's table."""


def of_fits(model: FittedModel, theirs: PeerFit, chosen: Array, slack: float) -> pd.DataFrame:
    """Find each quantity's largest difference.

    `theirs` has only the `chosen` parameters, and `slack` multiplies the tolerances.
    """
    ours, estimates, errors = coefficients(model)[chosen], theirs.estimates, theirs.errors
    names = [p.term if p.outcome is None else f"{p.outcome}: {p.term}" for p in model.parameters]
    terms = list(compress(names, chosen))
    scale = np.sqrt(row_quadratics(model.to_parameters[chosen], model.bread))
    loglik = np.mean([maximised_loglik(copy) for copy in model.copies])
    rows = [
        _largest("loglik", [""], [loglik], [theirs.loglik], [max(abs(theirs.loglik), 1)]),
        _largest("estimate", terms, ours["estimate"], estimates, np.fmax(scale, ours["std_error"])),
    ]
    if theirs.group_sd:
        sd, error = theirs.group_sd
        rows.append(_largest("group_sd", [""], [model.figures["group_sd"]], [sd], [error]))
    # A sandwich gives no error for a coefficient that rests on a single cluster or row.
    given = np.isfinite(ours["std_error"].to_numpy()) | (model.variance.kind == "hessian")
    if errors is not None and given.any():
        df = model.estimates[2][chosen] if theirs.df is None else np.full(len(terms), theirs.df)
        widening = model.variance.widening(model.to_parameters)[chosen]
        wald = Wald(estimates[given], errors[given], df[given], widening[given])
        rows += _of_tests(list(compress(terms, given)), ours[given], wald)
    return _table(rows, slack)


def at_our_estimate(model: FittedModel, loglik: float, score: Array) -> pd.DataFrame:
    """The score is measured by the length of the Newton step that it calls for, in standard errors."""
    distance = np.sqrt(abs(score @ model.bread @ score))
    rows = [
        _largest("all_rows_loglik", [""], [maximised_loglik(model)], [loglik], [abs(loglik)]),
        _largest("all_rows_score", [""], [0.0], [distance], [1.0]),
    ]
    return _table(rows)


def maximised_loglik(model: FittedModel) -> float:
    """Return the log-likelihood without any penalty. Under sampling weights it is the pseudo-likelihood."""
    return model.figures.get("loglik", -model.loss)


def _of_tests(terms: list[str], ours: pd.DataFrame, theirs: Wald) -> list[Difference]:
    """Their P values and limits come from SciPy's t distribution, and not from `Wald`'s own methods."""
    estimates, errors, widened = theirs.estimate, theirs.error, theirs.error * theirs.widening
    df = np.minimum(theirs.df, 1e15)  # Some versions of SciPy give NaN for an infinite one.
    z, margin = estimates / errors, stats.t.ppf(0.975, df) * widened
    p_values = 2 * stats.t.sf(np.abs(estimates / widened), df)
    our_limits = np.concatenate([ours["conf_low"], ours["conf_high"]])
    limits = np.concatenate([estimates - margin, estimates + margin])
    return [
        _largest("std_error", terms, ours["std_error"], errors, errors),
        _largest("statistic", terms, ours["statistic"], z, np.maximum(np.abs(z), 1)),
        # A P value is z² times as sensitive as z.
        _largest("p_value", terms, ours["p_value"], p_values, (p_values + 1e-300) * np.maximum(z**2, 1)),
        _largest("limits", terms * 2, our_limits, limits, np.tile(errors, 2)),
    ]


def _largest(quantity: str, terms: Sequence[str], ours: Any, theirs: Any, scale: Any) -> Difference:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    gaps = np.nan_to_num(np.abs(ours - theirs) / np.asarray(scale), nan=np.inf, posinf=np.inf)
    gaps[np.isnan(ours) & np.isnan(theirs)] = 0  # Neither has a P value if no degrees of freedom are left.
    worst = int(np.argmax(gaps))
    return quantity, terms[worst], ours[worst], theirs[worst], gaps[worst], TOLERANCES[quantity]


def _table(rows: Sequence[Difference], slack: float = 1) -> pd.DataFrame:
    return pd.DataFrame([(*row[:-1], row[-1] * slack) for row in rows], columns=COLUMNS)
