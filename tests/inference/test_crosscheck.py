"""The comparison with statsmodels agrees when it should, can fail, and says when it cannot judge."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from statsmodels.discrete.discrete_model import Logit

import logit_report as lr
from logit_report.estimation.variance import Variance
from logit_report.inference.statsmodels.crosscheck import crosscheck

VOTERS = pd.read_csv(Path(__file__).parents[1] / "cases/reference/data/anes96.csv").assign(
    quarter=lambda d: d.index % 4,
    street=lambda d: d.index % 236,
    party=lambda d: np.digitize(d.PID, [0, 2, 5]),
    republican=lambda d: d.party == 3,
    born=lambda d: 1996 - d.age,
    many=lambda d: 1500 * d.educ,
)
BINARY, MULTINOMIAL = "republican ~ selfLR + age", "party ~ selfLR + age"
ORDERED = {"ordinal": [1, 2, 3]}


def check(formula, full=False, **options):
    return crosscheck(lr.fit(formula, VOTERS, **options)._model, full)


def keys(verdict):
    return [note.key for note in verdict.notes]


def failed(verdict):
    return set(verdict.table.query("difference > tolerance").quantity)


@pytest.mark.parametrize(
    ("formula", "options", "conventions"),
    [
        (BINARY, {}, []),
        (BINARY, {"solver": "plain"}, []),
        (BINARY, {"offset": "logpopul", "counts": "educ"}, []),
        (BINARY, {"cov": "HC0"}, []),
        (BINARY, {"cov": "HC1"}, ["check_hc1"]),
        (BINARY, {"cov": "HC3"}, ["check_hc3"]),
        ("republican ~ born + I(born**2)", {}, []),
        ("republican ~ age + born + educ", {}, ["check_aliased"]),
        ("republican ~ C(educ)", {"cluster": "educ"}, ["check_no_errors"]),
        (MULTINOMIAL, {"baseline": 3}, []),
        (BINARY, {"cluster": "quarter"}, ["check_cr3"]),
        (BINARY, {"cluster": "quarter", "cov": "CR1"}, ["check_cr1"]),
        (MULTINOMIAL, {"cluster": "income"}, ["check_cr3"]),
        (BINARY, {"matched": "street"}, ["check_numerical"]),
        (BINARY, {"matched": "street", "offset": "logpopul"}, ["check_numerical"]),
        (MULTINOMIAL, ORDERED, ["check_numerical"]),
        (MULTINOMIAL, ORDERED | {"cluster": "income", "cov": "CR1"}, ["check_cr1", "check_numerical"]),
    ],
)
def test_agreement_explains_differences_of_convention(formula, options, conventions):
    verdict = check(formula, **options)
    assert (verdict.status, verdict.complete) == ("agrees", True)
    assert keys(verdict) == ["check_full", *conventions]


@pytest.mark.parametrize("formula", [BINARY, MULTINOMIAL])
def test_each_planted_error_is_found(formula):
    model = lr.fit(formula, VOTERS)._model
    nudge = 1e-4 * np.sqrt(model.variance.matrix.diagonal())
    planted = {
        "estimate": replace(model, beta=model.beta + nudge),
        "std_error": replace(model, variance=Variance(model.variance.matrix * 1.00001)),
        "loglik": replace(model, loss=model.loss + 1e-4),
        "p_value": replace(model, variance=Variance(model.variance.matrix * np.nan)),
    }
    for quantity, wrong in planted.items():
        verdict = crosscheck(wrong, full=False)
        assert verdict.status == "differs"
        assert quantity in failed(verdict)


@pytest.mark.parametrize("formula", [BINARY, MULTINOMIAL])
def test_the_quick_check_says_what_it_covered_and_can_fail(formula):
    model = lr.fit(formula, VOTERS, counts="many")._model
    verdict = crosscheck(model, full=False)
    assert (verdict.status, verdict.complete) == ("agrees", False)
    assert keys(verdict) == ["check_sample", "check_score"]
    assert verdict.notes[0].fields["count"] < verdict.notes[0].fields["total"] == VOTERS.many.sum()
    wrong = replace(model, beta=model.beta + 1e-3 * np.sqrt(model.variance.matrix.diagonal()))
    assert failed(crosscheck(wrong, full=False)) == {"all_rows_score"}


def test_a_sample_of_matched_data_keeps_its_sets_whole():
    table = pd.concat([VOTERS.assign(street=VOTERS.street + 236 * copy) for copy in range(20)])
    verdict = crosscheck(lr.fit(BINARY, table, matched="street")._model, full=False)
    assert (verdict.status, keys(verdict)) == ("agrees", ["check_sample", "check_numerical"])
    assert verdict.notes[0].fields["count"] % 4 == 0


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        (BINARY, {"method": "firth"}, "check_firth_peer"),
        (BINARY, {"weights": "educ"}, "check_survey_peer"),
        (MULTINOMIAL, {"offset": "logpopul"}, "check_no_offset"),
        ("republican ~ PID", {}, "check_separated"),
    ],
)
def test_a_model_that_statsmodels_lacks_is_unavailable(formula, options, reason):
    verdict = check(formula, **options)
    assert (verdict.status, keys(verdict)) == ("unavailable", [reason])


def test_too_many_people_to_write_out_is_unavailable():
    model = lr.fit(BINARY, VOTERS.assign(many=10**6), counts="many")._model
    assert keys(crosscheck(model, full=True)) == ["check_too_large"]


def test_a_failure_inside_statsmodels_is_never_agreement(monkeypatch):
    real_fit = Logit.fit
    monkeypatch.setattr(Logit, "fit", lambda self, start, **settings: real_fit(self, maxiter=1, disp=0))
    verdict = check(BINARY)
    assert (verdict.status, keys(verdict)) == ("unavailable", ["check_not_converged"])
    monkeypatch.setattr(Logit, "fit", lambda *_, **__: np.linalg.inv(np.zeros((2, 2))))
    verdict = check(BINARY)
    assert verdict.status == "unavailable"
    assert "Singular matrix" in verdict.notes[0].fields["problem"]


def test_a_very_wide_model_is_only_scored_unless_the_check_is_full(monkeypatch):
    monkeypatch.setattr("logit_report.inference.statsmodels.crosscheck._MOST_WORK", 1)
    fit = lr.fit("low ~ age + lwt", ROOT / "examples/birthwt.csv")
    quick, full = fit.crosscheck(), fit.crosscheck(full=True)
    assert quick.status == full.status == "agrees"
    assert "standard errors were not compared" in quick.reason
    assert "fitted all 189" in full.reason
