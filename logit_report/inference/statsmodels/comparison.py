"""Chooses how much of a fit statsmodels can check within a budget of work, and makes that comparison.

If all rows would take too long, both programs fit a sample, and statsmodels evaluates our estimate on
every row. The notes say which of these was done. The budget is in estimated seconds, which depend only on
the size of the model, so the same data always gets the same check.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.inference.diagnostics.samples import fit_to_sample, sample_size
from logit_report.inference.statsmodels import differences, fits, peers
from logit_report.inference.statsmodels.crosscheck import Verdict
from logit_report.inference.statsmodels.peers import UnavailableError
from logit_report.support.notes import Note

_SECONDS_FOR_ALL = 0.5
_MOST_SECONDS = 4  # A wide model's smallest useful sample may take this long.
_LARGEST_SET = 100  # ConditionalLogit needs gigabytes for sets of several hundred members.
_LARGEST_IN_SAMPLE = 30  # In a sample, sets and groups are thinned to about so many members.
_NUMERICAL_SLACK = 1000  # Numerical derivatives make the tolerances so many times wider.
_RESAMPLING_SLACK = 100  # Both programs find the refits of a jackknife or of replicates to about six digits.
# A standardised coefficient with a larger variance rests on probabilities that statsmodels rounds to 0 or 1.
_LARGEST_VARIANCE = 1e5


def compare(model: FittedModel, full: bool) -> Verdict:
    try:
        _require_counterpart(model)
        seconds = model.dataset.nobs * peers.seconds_per_fit(model)
        if _has_large_sets(model) or (seconds > _SECONDS_FOR_ALL and not full):
            return _within_budget(model, seconds)
        return _of_all_rows(model)
    except UnavailableError as unavailable:
        return Verdict([unavailable.note])


def _require_counterpart(model: FittedModel) -> None:
    if model.method.name not in peers.CHECKED_METHODS:
        raise UnavailableError("check_no_peer")
    if model.separation:
        raise UnavailableError("check_separated")


def _has_large_sets(model: FittedModel) -> bool:
    return bool(model.options.matched and peers.group_sizes(model).max() > _LARGEST_SET)


def _of_all_rows(model: FittedModel) -> Verdict:
    table, conventions = _compare_fits(model)
    key = "check_stepped" if model.options.group or model.method.name == "firth" else "check_full"
    covered = Note(key, peer=peers.peer_of(model), count=model.dataset.nobs)
    return Verdict([covered, *conventions], table, complete=True)


def _within_budget(model: FittedModel, seconds_for_all: float) -> Verdict:
    nobs, each = model.dataset.nobs, peers.seconds_per_fit(model, _LARGEST_IN_SAMPLE)
    size = sample_size(model, each)
    if size >= nobs and seconds_for_all <= _MOST_SECONDS and not _has_large_sets(model):
        return _of_all_rows(model)
    is_affordable = min(size, nobs) * each <= _MOST_SECONDS
    parts = [_of_sample(model, size) if is_affordable else Verdict([Note("check_too_wide")]), _scored(model)]
    remedy = Note("check_large_sets" if _has_large_sets(model) else "check_rest", count=_LARGEST_SET)
    notes = [*(note for part in parts for note in part.notes), remedy]
    tables = [part.table for part in parts if len(part.table)]
    return Verdict(notes, pd.concat(tables, ignore_index=True)) if tables else Verdict(notes)


def _of_sample(model: FittedModel, size: float) -> Verdict:
    try:
        sample = fit_to_sample(model, size, _LARGEST_IN_SAMPLE)
        _require_counterpart(sample)
        table, conventions = _compare_fits(sample)
    except (UnavailableError, LogitReportError):
        return Verdict([Note("check_sample_failed")])
    counts = {"count": sample.dataset.nobs, "total": model.dataset.nobs}
    return Verdict([Note("check_sample", peer=peers.peer_of(model), **counts), *conventions], table)


def _scored(model: FittedModel) -> Verdict:
    """Have statsmodels evaluate our estimate on all rows, where that costs little more than our fit."""
    if model.options.matched:
        seconds = model.dataset.nobs * peers.seconds_per_score(model)
        is_cheap = seconds <= _SECONDS_FOR_ALL and not _has_large_sets(model)
    else:
        is_cheap = peers.has_exact_derivatives(model) and not model.method.is_penalised
    if not is_cheap or model.imputations:
        return Verdict([])
    loglik, score = fits.their_loglik_and_score(model)
    if not np.isfinite(loglik + score.sum()):  # statsmodels overflows on extreme rows.
        return Verdict([])
    note = Note("check_score", count=model.dataset.nobs)
    return Verdict([note], differences.at_our_estimate(model, loglik, score))


def _compare_fits(model: FittedModel) -> tuple[pd.DataFrame, list[Note]]:
    """Return the table, and notes on how statsmodels' figures were made and on what was not compared."""
    theirs, is_exact = fits.their_fit(model), peers.has_exact_derivatives(model)
    if model.bread.diagonal().max() > _LARGEST_VARIANCE:
        theirs = replace(theirs, errors=None)
    is_resampled = model.variance.kind in (*peers.JACKKNIVES, "replicates")
    slack = _NUMERICAL_SLACK if not is_exact else _RESAMPLING_SLACK if is_resampled else 1
    table = differences.of_fits(model, theirs, model.estimable, slack)
    has_errors = "std_error" in set(table["quantity"])
    applicable = {
        "check_weighted": model.options.weights,
        "check_penalised": model.method.name == "firth",
        "check_integrated": model.options.group,
        "check_sandwich": has_errors and model.variance.kind != "hessian",
        "check_pooled": model.imputations,
        "check_our_df": has_errors and theirs.df is None,
        "check_no_errors": not has_errors,
        "check_aliased": not model.estimable.all(),
        "check_numerical": not is_exact,
    }
    return table, [Note(key) for key, applies in applicable.items() if applies]
