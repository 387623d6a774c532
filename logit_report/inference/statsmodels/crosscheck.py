"""Checks a fit against statsmodels, which fits the same rows from its own start."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from logit_report.blocks.sampling import uniform_sample
from logit_report.blocks.sources import Memory
from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import refit
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.estimation.single import design_of, encoded, fit_blocks
from logit_report.estimation.variance import COLLAPSED
from logit_report.inference.diagnostics.fit_statistics import loglik
from logit_report.inference.estimates.intervals import coefficients
from logit_report.inference.statsmodels import peers
from logit_report.inference.statsmodels.peers import UnavailableError
from logit_report.support.linalg import Array, row_quadratics
from logit_report.support.notes import Note

TOLERANCES = {
    "loglik": 1e-9,
    "estimate": 1e-6,
    "std_error": 1e-6,
    "statistic": 1e-5,
    "p_value": 1e-5,
    "limits": 1e-5,
    "all_rows_loglik": 1e-9,
    "all_rows_score": 1e-6,
}
_NUMERICAL_DERIVATIVES = 1000  # times the tolerance, where statsmodels has no analytic Hessian
_WORK_PER_SECOND = 5e8
_MOST_WORK = 2e10  # for a fit that nobody asked for
_COLUMNS = ["quantity", "term", "logit_report", "statsmodels", "difference", "tolerance"]


@dataclass(frozen=True)
class Verdict:
    """`table` has each quantity's largest difference; `notes` say what was covered, or why nothing was."""

    notes: Sequence[Note]
    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_COLUMNS))
    complete: bool = False
    is_explained: bool = False  # the notes name a fault of statsmodels' fit

    @property
    def headline(self) -> str:
        """The key of the sentence, under [check], that goes before the notes."""
        return "explained" if self.status == "differs" and self.is_explained else self.status

    @property
    def status(self) -> Literal["agrees", "differs", "unavailable"]:
        if self.table.empty:
            return "unavailable"
        return "agrees" if (self.table["difference"] <= self.table["tolerance"]).all() else "differs"


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedModel(FittedModel):
    """A model that came from a user's statsmodels result, and is compared with that."""

    verdict: Verdict


def crosscheck(model: FittedModel, full: bool) -> Verdict:
    if isinstance(model, CheckedModel):
        return model.verdict
    made = verdicts(model)
    if full not in made:
        with warnings.catch_warnings():
            peers.import_statsmodels()  # it installs warning filters of its own, so ours must come after
            warnings.simplefilter("ignore")
            made[full] = _verdict(model, full)
    return made[full]


@once_per_model
def verdicts(model: FittedModel) -> dict[bool, Verdict]:
    """The cross-checks made so far, by whether they were asked to be full ones."""
    return {}


def _verdict(model: FittedModel, full: bool) -> Verdict:
    work, nobs = peers.work_per_observation(model), model.dataset.nobs
    sample_size = max(int(_WORK_PER_SECOND / 10 / work), 30 * model.rank)
    try:
        _require_counterpart(model)
        if not full and peers.has_exact_derivatives(model) and min(nobs, sample_size) * work > _MOST_WORK:
            return _scored(model, [Note("check_too_wide")], [])
        if full or nobs <= max(_WORK_PER_SECOND / work, sample_size):
            table, conventions = _compare_fits(model)
            covered = Note("check_full", peer=peers.peer_of(model), count=nobs)
            return Verdict([covered, *conventions], table, complete=True)
        return _quick_check(model, sample_size)
    except UnavailableError as unavailable:
        return Verdict([unavailable.note])


def _require_counterpart(model: FittedModel) -> None:
    if gap := model.gaps.get(Need.PEER):
        raise UnavailableError(f"check_{gap.key}")
    if model.options.offset and peers.peer_of(model) == "MNLogit":
        raise UnavailableError("check_no_offset")
    if model.separation:
        raise UnavailableError("check_separated")


def _quick_check(model: FittedModel, size: int) -> Verdict:
    """Both fit a sample, and statsmodels evaluates our estimate on every row."""
    rows: list[list[Any]] = []
    try:
        sample = _fit_to_sample(model, size)
        _require_counterpart(sample)
        table, conventions = _compare_fits(sample)
        rows = table.to_numpy().tolist()
        covered = {"count": sample.dataset.nobs, "total": model.dataset.nobs}
        notes = [Note("check_sample", peer=peers.peer_of(model), **covered), *conventions]
    except (UnavailableError, LogitReportError):
        notes = [Note("check_sample_failed")]
    return _scored(model, notes, rows)


def _scored(model: FittedModel, notes: list[Note], rows: list[list[Any]]) -> Verdict:
    if peers.has_exact_derivatives(model) and (scored := _compare_on_all_rows(model)):
        return Verdict([*notes, Note("check_score", count=model.dataset.nobs)], _frame([*rows, *scored]))
    return Verdict(notes, _frame(rows))


def _compare_on_all_rows(model: FittedModel) -> list[list[Any]]:
    """Nothing if statsmodels overflows, as it does on extreme rows."""
    theirs, score = model.blocks.sum(partial(peers.their_loglik_and_score, model.equations))
    distance = float(np.sqrt(abs(score @ model.bread @ score)))
    if not np.isfinite(theirs + score.sum()):
        return []
    return [
        _largest("all_rows_loglik", [""], [loglik(model)], [theirs], [abs(theirs)]),
        _largest("all_rows_score", [""], [0.0], [distance], [1.0]),
    ]


def _fit_to_sample(model: FittedModel, size: int) -> FittedModel:
    dataset, terms = model.dataset, [term.factors for term in model.terms]
    share = min(size / dataset.rows_used, 1.0)
    if dataset.options.matched:  # sets stay whole
        return refit(model, terms, lambda rows: pd.util.hash_array(rows.roles["matched"]) < share * 2.0**64)
    rows = uniform_sample(model.blocks, share).unencoded()
    if rows.frequency is not None:
        count = rows.frequency.astype(np.int64)
        count = np.random.default_rng(0).binomial(count, min(size / count.sum(), 1.0)).astype(float)
        rows = replace(rows, frequency=count, weight=count).where(count > 0)
    dataset = dataset.of_rows(Memory([rows]))
    design = design_of(dataset, terms, model.design.coding.intercept)
    return fit_blocks(dataset, design, encoded(dataset, design, Memory([rows])))


def _compare_fits(model: FittedModel) -> tuple[pd.DataFrame, list[Note]]:
    """The table, and what was done to make the two programs' figures comparable."""
    theirs, kind = peers.their_fit(model), model.variance.kind
    floor = COLLAPSED * _unadjusted_errors(model)[model.estimable] ** 2
    if theirs.errors is not None and not np.all(theirs.errors**2 > floor):
        theirs = replace(theirs, errors=None)
    has_errors, is_exact = theirs.errors is not None, peers.has_exact_derivatives(model)
    applicable = {
        f"check_{kind.lower()}": kind == "HC3" or (has_errors and kind in ("HC1", "CR1", "CR3")),
        "check_no_errors": not has_errors and kind != "HC3",
        "check_aliased": not model.estimable.all(),
        "check_numerical": not is_exact,
    }
    table = differences(model, theirs, model.estimable, 1 if is_exact else _NUMERICAL_DERIVATIVES)
    return table, [Note(key) for key, applies in applicable.items() if applies]


def differences(model: FittedModel, theirs: peers.PeerFit, chosen: Array, slack: float = 1) -> pd.DataFrame:
    """Each quantity's largest difference. `theirs` has the `chosen` parameters; `slack` widens tolerances."""
    from scipy import stats

    ours, estimates, errors = coefficients(model)[chosen], theirs.estimates, theirs.errors
    names = [p.term if p.outcome is None else f"{p.outcome}: {p.term}" for p in model.parameters]
    terms = list(compress(names, chosen))
    scale = _unadjusted_errors(model)[chosen]
    if errors is not None:
        scale = np.where(np.isfinite(errors), errors, scale)
    rows = [
        _largest("loglik", [""], [loglik(model)], [theirs.loglik], [max(abs(theirs.loglik), 1)]),
        _largest("estimate", terms, ours["estimate"], estimates, scale),
    ]
    if errors is not None:
        reference = stats.norm() if np.isinf(model.variance.df) else stats.t(model.variance.df)
        z, margin = estimates / errors, reference.ppf(0.975) * errors
        p_values = 2 * reference.sf(np.abs(z))
        our_limits = np.concatenate([ours["conf_low"], ours["conf_high"]])
        limits = np.concatenate([estimates - margin, estimates + margin])
        rows += [
            _largest("std_error", terms, ours["std_error"], errors, errors),
            _largest("statistic", terms, ours["statistic"], z, np.maximum(np.abs(z), 1)),
            # A P value is z² times as sensitive as z.
            _largest("p_value", terms, ours["p_value"], p_values, (p_values + 1e-300) * np.maximum(z**2, 1)),
            _largest("limits", terms * 2, our_limits, limits, np.tile(errors, 2)),
        ]
    return _frame([[*row[:-1], row[-1] * slack] for row in rows])


def _unadjusted_errors(model: FittedModel) -> Array:
    return np.sqrt(row_quadratics(model.to_parameters, model.bread))


def _largest(quantity: str, terms: Sequence[str], ours: Any, theirs: Any, scale: Any) -> list[Any]:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    gaps = np.nan_to_num(np.abs(ours - theirs) / scale, nan=np.inf, posinf=np.inf)
    worst = int(np.argmax(gaps))
    return [quantity, terms[worst], ours[worst], theirs[worst], gaps[worst], TOLERANCES[quantity]]


def _frame(rows: list[list[Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=_COLUMNS)
