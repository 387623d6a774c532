"""The comparison with statsmodels agrees when it should, can fail, and says when it cannot judge."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from statsmodels.discrete.discrete_model import Logit

import logit_report as lr
from logit_report.inference.statsmodels.crosscheck import crosscheck

VOTERS = pd.read_csv(Path(__file__).parents[1] / "cases/reference/data/anes96.csv").assign(
    quarter=lambda d: d.index % 4,
    street=lambda d: d.index % 236,
    party=lambda d: np.digitize(d.PID, [0, 2, 5]),
    republican=lambda d: d.party == 3,
    born=lambda d: 1996 - d.age,
    many=lambda d: 1500 * d.educ,
    gaps=lambda d: d.age.mask(d.index % 7 == 0),
    streets=500,
)
BINARY, MULTINOMIAL = "republican ~ selfLR + age", "party ~ selfLR + age"
ORDERED = {"ordinal": [1, 2, 3]}
SURVEY = {"weights": "educ", "strata": "quarter", "cluster": "street"}
GROUPED, IMPUTED = "republican ~ age + (1 | income)", "republican ~ selfLR + gaps"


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
        (BINARY, {"cov": "HC0"}, ["sandwich"]),
        (BINARY, {"cov": "HC1"}, ["sandwich"]),
        (BINARY, {"cov": "HC3", "counts": "educ"}, ["sandwich"]),
        ("republican ~ born + I(born**2)", {}, []),
        ("republican ~ age + born + educ", {}, ["aliased"]),
        ("republican ~ C(educ)", {"cluster": "educ"}, ["no_errors"]),
        (MULTINOMIAL, {"baseline": 3, "offset": "logpopul"}, []),
        (BINARY, {"cluster": "quarter"}, ["sandwich", "our_df"]),
        (BINARY, {"cluster": "quarter", "cov": "CR1"}, ["sandwich"]),
        (MULTINOMIAL, {"cluster": "income"}, ["sandwich", "our_df"]),
        (BINARY, {"matched": "street", "offset": "logpopul"}, ["numerical"]),
        (MULTINOMIAL, ORDERED, ["numerical"]),
        (MULTINOMIAL, ORDERED | {"cluster": "income"}, ["sandwich", "our_df", "numerical"]),
        (BINARY, {"weights": "educ", "counts": "selfLR"}, ["weighted", "sandwich"]),
        (BINARY, {"weights": "educ", "cluster": "income", "cov": "CR3"}, ["weighted", "sandwich", "our_df"]),
        (MULTINOMIAL, SURVEY | {"fpc": "streets", "subset": "age > 60"}, ["weighted", "sandwich"]),
        (MULTINOMIAL, ORDERED | SURVEY, ["weighted", "sandwich", "numerical"]),
        (MULTINOMIAL, {"method": "firth"}, ["penalised"]),
        (GROUPED, {}, ["integrated", "our_df", "numerical"]),
        ("party ~ age + (1 | street)", ORDERED, ["integrated", "our_df", "numerical"]),
        (IMPUTED, {"impute": 3}, ["pooled"]),
        (IMPUTED, {"impute": 3} | SURVEY, ["weighted", "sandwich", "pooled"]),
    ],
)
def test_every_design_agrees_and_says_how_it_was_checked(formula, options, conventions):
    verdict = check(formula, **options)
    assert (verdict.status, verdict.complete) == ("agrees", True)
    assert keys(verdict)[1:] == [f"check_{key}" for key in conventions]


@pytest.mark.parametrize(
    ("formula", "options", "size"),
    [
        (BINARY, {}, 1e-5),
        (MULTINOMIAL, {}, 1e-5),
        (BINARY, SURVEY, 1e-5),
        (BINARY, {"method": "firth"}, 1e-5),
        (GROUPED, {}, 1e-2),
    ],
)
def test_each_planted_error_is_found(formula, options, size):
    model = lr.fit(formula, VOTERS, **options)._model
    variance, nudge = model.variance, size * np.sqrt(model.bread.diagonal())
    planted = {
        "estimate": replace(model, beta=model.beta + nudge),
        "std_error": replace(model, variance=replace(variance, matrix=variance.matrix * (1 + size))),
        "loglik": replace(model, figures={**model.figures, "loglik": -model.loss - size}),
    }
    for quantity, wrong in planted.items():
        verdict = crosscheck(wrong, full=False)
        assert verdict.status == "differs"
        assert quantity in failed(verdict)


def test_missing_standard_errors_are_no_agreement():
    model = lr.fit(BINARY, VOTERS)._model
    wrong = replace(model, variance=replace(model.variance, matrix=model.variance.matrix * np.nan))
    assert "std_error" in failed(crosscheck(wrong, full=False))


@pytest.mark.parametrize("options", [SURVEY, {"cluster": "income", "cov": "CR1"}])
def test_wrong_degrees_of_freedom_are_found_where_no_note_disclaims_them(options):
    model = lr.fit(BINARY, VOTERS, **options)._model
    wrong = replace(model, variance=replace(model.variance, df=model.variance.df + 4))
    assert failed(crosscheck(wrong, full=False)) == {"p_value", "limits"}


def test_pooling_that_leaves_out_a_copy_or_the_spread_between_copies_is_found():
    model = lr.fit(IMPUTED, VOTERS, impute=3)._model
    within = np.mean([copy.variance.matrix for copy in model.copies], axis=0)
    narrow = replace(model, variance=replace(model.variance, matrix=within))
    assert "std_error" in failed(crosscheck(narrow, full=False))
    assert "estimate" in failed(crosscheck(replace(model, imputations=model.copies[1:]), full=False))


def test_a_wrong_spread_of_the_groups_is_found():
    model = lr.fit("republican ~ age + (1 | selfLR)", VOTERS[:300])._model
    wrong = replace(model, figures={**model.figures, "group_sd": 1.01 * model.figures["group_sd"]})
    assert not failed(crosscheck(model, full=False))
    assert "group_sd" in failed(crosscheck(wrong, full=False))


@pytest.mark.parametrize("formula", [BINARY, MULTINOMIAL])
def test_the_quick_check_says_what_it_covered_and_can_fail(formula):
    model = lr.fit(formula, VOTERS, counts="many", confirmed=["many"])._model
    verdict = crosscheck(model, full=False)
    assert (verdict.status, verdict.complete) == ("agrees", False)
    assert keys(verdict) == ["check_sample", "check_score", "check_rest"]
    assert verdict.notes[0].fields["count"] < verdict.notes[0].fields["total"] == VOTERS.many.sum()
    wrong = replace(model, beta=model.beta + 1e-3 * np.sqrt(model.variance.matrix.diagonal()))
    assert failed(crosscheck(wrong, full=False)) == {"all_rows_score"}


def test_a_sample_of_matched_data_keeps_its_sets_whole():
    table = pd.concat([VOTERS.assign(street=VOTERS.street + 236 * copy) for copy in range(5)])
    verdict = crosscheck(lr.fit(BINARY, table, matched="street")._model, full=False)
    assert (verdict.status, keys(verdict)) == (
        "agrees",
        ["check_sample", "check_numerical", "check_score", "check_rest"],
    )
    assert verdict.notes[0].fields["count"] % 4 == 0


@pytest.mark.parametrize("full", [False, True])
def test_large_matched_sets_are_thinned(full):
    cells = {"y": [1, 0] * 4, "x": [1, 1, 0, 0] * 2, "s": [0] * 4 + [1] * 4, "n": [510, 310, 190, 220] * 2}
    verdict = crosscheck(lr.fit("y ~ x", cells, counts="n", matched="s")._model, full)
    assert (verdict.status, keys(verdict)[-1]) == ("agrees", "check_large_sets")
    assert verdict.notes[0].fields["count"] < 100


def test_matched_sets_with_a_wide_factor_are_only_scored():
    random = np.random.default_rng(0)
    table = {"y": [1, 0, 0] * 900, "s": np.arange(2700) // 3, "g": random.integers(120, size=2700)}
    verdict = crosscheck(lr.fit("y ~ C(g)", table, matched="s")._model, full=False)
    assert (verdict.status, keys(verdict)) == ("agrees", ["check_too_wide", "check_score", "check_rest"])


@pytest.mark.parametrize(
    ("formula", "options"),
    [(GROUPED, {"counts": "many", "confirmed": ["many"]}), (IMPUTED, {"impute": 2} | SURVEY)],
)
def test_a_sample_keeps_the_design(formula, options, monkeypatch):
    for budget in ("statsmodels.comparison._SECONDS_FOR_ALL", "diagnostics.samples._SECONDS"):
        monkeypatch.setattr(f"logit_report.inference.{budget}", 1e-3)
    verdict = check(formula, **options)
    assert (verdict.status, keys(verdict)[0]) == ("agrees", "check_sample")
    assert "std_error" in set(verdict.table.quantity)


def test_separated_data_is_unavailable():
    verdict = check("republican ~ PID")
    assert (verdict.status, keys(verdict)) == ("unavailable", ["check_separated"])


def test_too_many_people_to_write_out_is_unavailable():
    model = lr.fit(BINARY, VOTERS.assign(many=10**6), counts="many", confirmed=["many"])._model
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
    monkeypatch.setattr("logit_report.inference.statsmodels.comparison._MOST_SECONDS", 0)
    monkeypatch.setattr("logit_report.inference.statsmodels.comparison._SECONDS_FOR_ALL", 0)
    fit = lr.fit("low ~ age + lwt", ROOT / "examples/birthwt.csv")
    quick, full = fit.crosscheck(), fit.crosscheck(full=True)
    assert quick.status == full.status == "agrees"
    assert "standard errors were not compared" in quick.reason
    assert "fitted all 189" in full.reason


@pytest.mark.parametrize("formula", [BINARY, MULTINOMIAL])
def test_replicate_weights_agree_and_a_wrong_scale_is_found(formula):
    jackknife = {f"rep{k}": VOTERS.educ * (VOTERS.index % 12 != k) * 12 / 11 for k in range(12)}
    options = {"weights": "educ", "replicates": "rep", "replicate_scale": 11 / 12}
    model = lr.fit(formula, VOTERS.assign(**jackknife), **options)._model
    assert (crosscheck(model, full=False).status, crosscheck(model, full=False).complete) == ("agrees", True)
    wrong = replace(model, variance=replace(model.variance, matrix=model.variance.matrix * 12 / 11))
    assert "std_error" in failed(crosscheck(wrong, full=False))


@pytest.mark.parametrize("options", [{"method": "firth"}, {"weights": "w"}, {"cluster": "site"}])
def test_extreme_values_raise_no_false_alarm(options):
    random = np.random.default_rng(1)
    x = random.lognormal(0, 4, 400)
    y = (3 * (x - 1) + random.logistic(size=400) > 0) * 1
    table = {"y": y, "x": x, "w": random.lognormal(0, 1, 400), "site": np.arange(400) % 40}
    check = lr.fit("y ~ x", table, **options).crosscheck()
    assert check.status == "agrees" and "std_error" in set(check.table["quantity"])
