"""What a report adds without being asked keeps to a budget of work, and says what it left out."""

import re

import numpy as np
import pytest
from samples import DATA, ROOT, numbers, prose, row

import logit_report as lr
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver import allowance
from logit_report.inference.diagnostics import samples as sampling
from logit_report.inference.estimates import profile

TUMOURS = "HG ~ NV + PI + EH", DATA / "endometrial.csv"


@pytest.fixture
def evaluations(monkeypatch):
    """Every evaluation of a likelihood appends to this list."""
    made, evaluate = [], Likelihood._point
    monkeypatch.setattr(Likelihood, "_point", lambda *given: made.append(1) or evaluate(*given))
    return made


def test_a_profile_along_which_the_spread_of_groups_escapes_is_given_up(evaluations):
    rows = {
        "y": [0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1],
        "b": [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0],
        "k": [0, 0, 0, 1, 2, 1, 2, 2, 0, 0, 1, 2, 2, 1, 2, 2],
        "z": [3.51, 0, 0, 0, 0, 1.66, 1.34, 0, 8.16, 2.25, 0, 0, 0, 0, 0, 2.94],
        "site": [9, 8, 8, 10, 5, 9, 6, 13, 13, 2, 7, 12, 10, 10, 0, 4],
    }
    assert "shown without its limit" in prose(lr.fit("y ~ b + k + z + (1 | site)", rows).table())
    assert len(evaluations) < 1000


def test_a_search_ends_with_its_allowance_and_is_not_repeated(evaluations, monkeypatch):
    fit = lr.fit(*TUMOURS)
    monkeypatch.setattr(allowance, "MOST_EVALUATIONS", 3)
    evaluations.clear()
    for _ in range(2):
        with pytest.raises(lr.LogitReportError, match="could not be found"):
            fit.odds_ratio("NV", 1, 0, interval="profile")
    assert len(evaluations) == 4


def test_limits_that_are_within_the_budget_need_no_note():
    for method in ("ml", "firth"):
        text = prose(lr.fit(*TUMOURS, method=method).table())
        assert "without its limit" not in text and "would take long" not in text


def test_limits_of_infinite_estimates_are_left_out_beyond_the_budget(monkeypatch):
    monkeypatch.setattr(profile, "_MOST_SECONDS", 0)
    fit = lr.fit(*TUMOURS)
    assert "∞" in row(fit.table(), "NV") and "shown without its limit" in prose(fit.table())
    assert np.isfinite(fit.coefficients(interval="profile")["conf_low"][1])


def test_firths_table_falls_back_on_wald_intervals_beyond_the_budget(monkeypatch):
    monkeypatch.setattr(profile, "_MOST_SECONDS", 0)
    fit = lr.fit(*TUMOURS, method="firth")
    assert "Wald’s method" in prose(fit.table()) and "would take long" in prose(fit.table())
    asked = prose(fit.table(interval="profile"))
    assert "penalised profile likelihood" in asked and "would take long" not in asked


@pytest.mark.parametrize(("levels", "is_affordable"), [(200, True), (1200, False)])
def test_the_budget_is_known_from_the_size_of_the_model(levels, is_affordable, evaluations):
    random = np.random.default_rng(0)
    table = {"y": random.integers(2, size=10 * levels), "g": np.arange(10 * levels) % levels}
    model = lr.fit("y ~ C(g)", table, method="firth")._model
    evaluations.clear()
    assert profile.affords_profiles(model) == is_affordable
    assert not evaluations


def test_separated_sets_of_counts_compare_rows_and_not_people():
    cells = {"y": [1, 0, 0] * 2, "x": [1, 1, 0] * 2, "s": [0] * 3 + [1] * 3, "n": [510, 310, 900] * 2}
    model = lr.fit("y ~ x", cells, counts="n", matched="s")._model
    assert model.estimates[0].tolist() == [np.inf]
    assert model.likelihood.rowwise.blocks.sum(lambda block: len(block.rows)) == 4


def test_a_report_tests_linearity_in_a_sample_beyond_the_budget(monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=6000)
    fit = lr.fit("y ~ x", {"x": x, "y": (random.logistic(size=6000) < x + x**2) * 1})
    assert "in a sample" not in prose(fit.table("linearity"))
    monkeypatch.setattr(sampling, "_SECONDS", 1e-5)
    table = fit.table("linearity")
    assert re.search(r"in a sample of 4\d\d of the 6,000 observations", prose(table))
    assert 15 < numbers(row(table, "x")[0])[0] < fit.linearity()["statistic"][0] / 5


def test_a_report_survives_limits_of_the_spread_that_cannot_be_found(monkeypatch):
    monkeypatch.setattr(allowance, "MOST_EVALUATIONS", 1)
    fit = lr.fit("present ~ week + (1 | child)", ROOT / "examples/bacteria.csv")
    assert fit.group_spread()[["conf_low", "conf_high"]].isna().all(axis=None)
    text = prose(fit.report(sections=["summary", "design"]))
    assert f"{fit.statistics()['median_odds_ratio']:.2f}" in text and "nan" not in text
