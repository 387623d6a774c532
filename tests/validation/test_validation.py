"""A quick subset of the validation passes, and fails once an error is planted."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.discrete.discrete_model import Logit

from logit_report.estimation.methods import firth
from logit_report.estimation.variance import ClusterJackknife, ClusterSandwich, Variance
from logit_report.families import Ordinal
from logit_report.validation import agreement, measures, page, simulation, stored, study
from logit_report.validation.__main__ import main

SCENARIOS = {scenario.name: scenario for scenario in study.FULL.scenarios}
CASES = {case.name: case for case in stored.cases()}
TINY = study.Plan(shipped=1, designs=2, replicates=1, scenarios=[SCENARIOS["binary"]])


@pytest.fixture
def one_stored_case(monkeypatch):
    monkeypatch.setattr(stored, "cases", lambda: [CASES["survey"]])


def simulated(scenario, measure, replicates=study.FULL.replicates):
    (rate,) = simulation.rates(SCENARIOS[scenario], replicates, [measure])
    return rate


def inflate_covariance(monkeypatch, module, factor):
    fit_models = module.fit_models

    def wrong(*arguments):
        return [
            replace(model, variance=Variance(model.variance.matrix * factor))
            for model in fit_models(*arguments)
        ]

    monkeypatch.setattr(module, "fit_models", wrong)


def test_the_quick_subset_passes_and_writes_its_report(tmp_path, capsys):
    assert main(["--quick", "-o", str(tmp_path / "validation.html")]) == 0
    assert capsys.readouterr().out.startswith("Passed.")
    html = (tmp_path / "validation.html").read_text(encoding="utf-8")
    for expected in ("Largest difference", "Spector", "Monte Carlo error", "Random intercept", "numpy "):
        assert expected in html


def test_slightly_wrong_standard_errors_fail(tmp_path, monkeypatch, one_stored_case):
    inflate_covariance(monkeypatch, agreement, 1.00001)
    monkeypatch.setattr(study, "FULL", TINY)
    assert main(["-o", str(tmp_path / "validation.txt")]) == 1
    text = " ".join((tmp_path / "validation.txt").read_text(encoding="utf-8").split())
    assert "FAILED" in text
    assert "spector, plain solver: beyond the tolerance in standard errors" in text


def test_intervals_that_are_too_narrow_fail(monkeypatch, one_stored_case):
    inflate_covariance(monkeypatch, measures, 0.01)
    findings = study.run(replace(TINY, replicates=10))
    assert not findings.failed_trials
    assert not findings.passed
    assert {"wald", "interval", "marginal_effect", "prediction"} <= {
        r.measure for r in findings.rates if not r.passed
    }
    text = " ".join(str(page.page(findings)).split())
    (rate,) = (rate for rate in findings.rates if rate.measure == "wald")
    assert f"Wald test of z: wrong in {rate.errors} of 10 samples" in text
    assert f"Wald test of z {10 * rate.errors}.0 FAILS" in text


def test_a_test_that_is_mostly_undefined_fails(monkeypatch):
    inflate_covariance(monkeypatch, measures, np.nan)
    assert not simulated("binary", "wald", 10).passed


@pytest.mark.parametrize(
    ("measure", "errors", "passes"),
    [
        ("wald", 0, False),
        ("wald", 20, True),
        ("wald", 60, False),
        ("global_wald", 0, True),
        ("global_wald", 60, False),
        ("global_lr", 60, True),
        ("global_lr", 80, False),
    ],
)
def test_only_a_measure_that_is_known_to_be_off_gets_a_wider_range(measure, errors, passes):
    assert simulation.Rate(SCENARIOS["binary"], measure, errors, 400, 400).passed == passes


class TestPlantedFaults:
    """Each fault is caught by the stored values, and by the simulation even if those had shared it."""

    def test_proportional_odds_by_the_observed_information(self, monkeypatch):
        monkeypatch.setattr(Ordinal, "with_expected_information", lambda family: family)
        assert "proportional_odds" in stored.compare(CASES["ordinal.plain"]).beyond
        assert not simulated("ordinal", "proportional_odds", 200).passed

    def test_few_clusters_with_cr1_and_z(self, monkeypatch):
        def with_z(estimator, *place):
            return replace(ClusterSandwich(estimator.dataset).of_estimates(*place), df=np.inf)

        monkeypatch.setattr(ClusterJackknife, "of_estimates", with_z)
        assert "std_error" in stored.compare(CASES["binary.cluster"]).beyond
        assert not simulated("clusters", "joint_wald", 100).passed

    def test_score_tests_that_never_reject(self, monkeypatch):
        monkeypatch.delattr(ClusterJackknife, "of_score")
        assert "score" in stored.compare(CASES["binary.cluster"]).beyond
        assert not simulated("clusters", "linearity").passed

    def test_firth_stopping_at_the_nearest_maximum(self, monkeypatch):
        monkeypatch.setattr(firth, "_other_starts", lambda *_: [])
        monkeypatch.setattr(firth, "fit_ridge", lambda likelihood, *_: likelihood.at(np.zeros(2)))
        assert stored.compare(CASES["firth_outlier"]).beyond == ["estimate"]

    def test_a_penalised_likelihood_in_the_working_scale(self, monkeypatch):
        slogdet = np.linalg.slogdet  # of the matrices that it gets, only the change of scale is triangular
        monkeypatch.setattr(np.linalg, "slogdet", lambda m: slogdet(m) if np.tril(m, -1).any() else (1, 0))
        assert "penalized_loglik" in stored.compare(CASES["firth"]).beyond


def test_other_processes_simulate_the_same(one_stored_case):
    plan = replace(TINY, shipped=0, designs=0, replicates=3)
    assert study.run(replace(plan, processes=1)).rates == study.run(plan).rates


@pytest.mark.parametrize("result", ["peer_failed", "unfinished"])
def test_fits_that_were_not_compared_do_not_count_as_agreement(monkeypatch, result, one_stored_case):
    if result == "unfinished":
        monkeypatch.setattr(agreement, "PLAIN_STEPS", 3)
    else:
        monkeypatch.setattr(Logit, "fit", None)
    findings = study.run(replace(TINY, designs=0))
    assert findings.trials[-1].result == result
    assert not findings.failed_trials
    assert not findings.passed


def test_an_unwritable_report_is_refused_before_the_work(tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(study, "run")
    assert main(["-o", str(tmp_path / "absent" / "validation.html")]) == 1
    assert "folder does not exist" in capsys.readouterr().err
