"""Compares the refit with the user's own result, and explains any difference."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import compress
from typing import Any

import numpy as np

from logit_report.estimation.fitting import computing
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.inference.diagnostics.fit_statistics import loglik
from logit_report.inference.statsmodels import differences, peers
from logit_report.inference.statsmodels.adoption import peer_results, terms
from logit_report.inference.statsmodels.adoption.peer_results import Translation
from logit_report.inference.statsmodels.adoption.terms import Refit, TheirDesign
from logit_report.inference.statsmodels.crosscheck import CheckedModel, Verdict
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

# The user's fit stopped by its own rule, which is mostly loose, so the tolerances are so many times wider.
_SLACK = {"newton": 100, "irls": 1000}
_LOOSE_SLACK = 10_000


def adopt(result: Any, options: Mapping[str, Any]) -> FittedModel:
    with computing(), warnings.catch_warnings(action="ignore"):
        kind = peer_results.kind_of(result)
        translation, applied = peer_results.as_asked(result, kind)
        design = terms.their_design(result.model, options.get("functions") or {})
        refit = terms.refit(design, translation, options)
        verdict, findings = _compared(result, kind, translation, refit, design), []
        if applied:  # The fit's other faults would otherwise hide behind the ignored option.
            fitted = peer_results.as_fitted(result, kind)
            like = terms.refit(design, fitted, options)
            same = _compared(result, kind, fitted, like, design)
            findings = _findings(result, like.model, same)
            if same.status == "agrees":
                findings.append(Note("check_otherwise_agrees"))
        else:
            findings = _findings(result, refit.model, verdict)
    model, is_explained = refit.model, bool(findings)
    notes = [Note("check_result", peer=kind), *translation.notes, *findings, *verdict.notes]
    parts = {part.name: getattr(model, part.name) for part in fields(model) if part.init}
    parts["notes"] = [*model.notes, *_remarks(design, refit)]
    return CheckedModel(**parts, verdict=replace(verdict, notes=notes, is_explained=is_explained))


def _compared(result: Any, kind: str, translation: Translation, refit: Refit, design: TheirDesign) -> Verdict:
    model, theirs = refit.model, peer_results.figures(result, kind, translation)
    width = len(design.names)
    order = [
        width + p.equation if p.is_cut else p.equation * width + refit.places[p.column]
        for p in model.parameters
    ]
    assert theirs.errors is not None
    theirs = peers.PeerFit(theirs.loglik, theirs.estimates[order], theirs.errors[order])
    slack = _SLACK.get(peer_results.optimiser(result), _LOOSE_SLACK)
    if not peers.has_exact_derivatives(model):
        slack = _LOOSE_SLACK
    table = differences.of_fits(model, theirs, np.ones(len(order), bool), slack)
    notes = []
    if not model.provides(Need.LOGLIK):
        table = table[table["quantity"] != "loglik"]
    if np.isfinite(model.variance.df) or result.use_t:
        table = table[~table["quantity"].isin(["p_value", "limits"])]
        notes.append(Note("check_other_reference"))
    return Verdict(notes, table.reset_index(drop=True), complete=True)


def _findings(result: Any, model: FittedModel, verdict: Verdict) -> list[Note]:
    """Say what is wrong with the user's fit, given ours of the very same model."""
    findings = []
    if model.separation:
        loose = ~np.isfinite(model.estimates[0]) & model.estimable
        findings.append(Note("check_result_separated", columns=_columns(model, loose)))
    if not model.estimable.all():
        findings.append(Note("check_result_collinear", columns=_columns(model, ~model.estimable)))
    table = verdict.table.set_index("quantity")
    beyond = table.index[table["difference"] > table["tolerance"]]
    if not (model.separation or peer_results.has_converged(result)):
        findings.append(Note("check_result_not_converged"))
    elif not findings and "estimate" in beyond and table["statsmodels"].get("loglik", np.inf) < loglik(model):
        findings.append(Note("check_result_stopped_short", method=peer_results.optimiser(result)))
    if model.options.is_survey and peer_results.has_counted_weights(result):
        findings.append(Note("check_result_counted_weights"))
    if not findings and "std_error" in beyond and np.isnan(table["statsmodels"]["std_error"]):
        findings.append(Note("check_result_no_errors"))
    return findings


def _columns(model: FittedModel, chosen: Array) -> list[int]:
    return sorted({parameter.column for parameter in compress(model.parameters, chosen)})


def _remarks(design: TheirDesign, refit: Refit) -> list[Note]:
    """Return the notes that go under the main table."""
    remarks = []
    if design.rows_dropped:
        remarks.append(Note("dropped_by_peer", count=design.rows_dropped))
    if design.is_formula and refit.plain:
        names = [design.names[column] for term in refit.plain for column in term.columns]
        remarks.append(Note("taken_as_columns", spellings=names))
    return remarks
