"""Performance on fitted and on new rows, against R (tests/r/evaluation.R) and against simulation."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pinned import with_limits
from samples import ROOT, read
from scipy.special import expit

import logit_report as lr
from logit_report.inference.performance import optimism
from logit_report.inference.performance.paired import paired_auc_test

R = json.loads((ROOT / "tests/r/evaluation.json").read_text("utf-8"))
PIMA = "diabetes ~ glu + bmi + ped + age"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def table(name):
    return pd.read_csv(ROOT / f"tests/cases/designs/data/{name}.csv")


@cache
def pima(formula=PIMA):
    return lr.fit(formula, table("pima_train"))


def assert_figures(figures, expected, tolerance=2e-5):
    for name, values in expected.items():
        assert_allclose(with_limits(figures, name), values, atol=tolerance, err_msg=name)


def voters(**options):
    rows = read("anes96")
    rows["party"] = pd.cut(rows["PID"], [-1, 1, 4, 6], labels=False) + 1
    return lr.fit("party ~ selfLR + age", rows[::2], **options).evaluate(rows[1::2])


# New rows


def test_independent_rows():
    evaluation = pima().evaluate(table("pima_test"))
    figures = evaluation.performance(threshold=0.3)
    assert_figures(figures, R["new_rows"])
    assert_allclose(figures[["auc", "brier", "calibration_slope"]], R["val_prob"], atol=1e-6)
    assert_allclose(figures.filter(like="hosmer_lemeshow"), R["hosmer_lemeshow"], atol=1e-6)
    assert_allclose(evaluation.calibration_curve().iloc[[0, 29, 59, 99]], R["curve"], atol=2e-5)


@pytest.mark.parametrize(
    ("name", "data", "design", "slack"),
    [
        ("stratified", "apistrat", {"strata": "type", "fpc": "population"}, 0.004),
        ("two_stage", "apiclus1", {"cluster": "district", "strata": "state"}, 0.03),
    ],
)
def test_a_survey(name, data, design, slack):
    fit = lr.fit("met ~ ell + meals + type", table("apiclus1"))
    figures = fit.evaluate(table(data).assign(state=1), weights="weight", **design).performance()
    expected = dict(R[name])
    auc = expected.pop("auc")
    assert_figures(figures, expected)
    assert figures["auc"] == pytest.approx(auc[0], abs=1e-8)
    # R's error is the jackknife's, which linearisation only approaches.
    assert_allclose(with_limits(figures, "auc"), auc, atol=slack)
    assert np.isnan(figures["hosmer_lemeshow_p_value"])


def test_ordered_outcomes_have_one_concordance_and_one_slope():
    figures = voters(ordinal=True).performance()
    assert figures.index[0] == "concordance"
    assert_figures(figures, R["ordinal"])


def test_unordered_outcomes_are_each_set_against_the_rest():
    evaluation = voters()
    for outcome, expected in enumerate(R["multinomial"], 1):
        assert_figures(evaluation.performance(outcome), expected)
    whole = evaluation.performance()
    assert whole["auc"] == pytest.approx(np.mean([each["auc"][0] for each in R["multinomial"]]))
    assert whole["auc_low"] < whole["auc"] < whole["auc_high"]


def test_youdens_threshold_is_the_best_on_the_rows_that_are_judged():
    for results in (pima(), pima().evaluate(table("pima_test"))):
        curve, figures = results.roc(), results.performance(threshold="youden")
        best = curve.loc[(curve["sensitivity"] + curve["specificity"]).idxmax()]
        assert_allclose(figures[["sensitivity", "specificity"]], best[["sensitivity", "specificity"]])
        assert results.classification("youden").equals(results.classification(round(figures["threshold"], 4)))
    assert_allclose(figures[["sensitivity", "specificity"]], R["youden"])


def test_net_benefit_treats_a_risk_that_equals_the_threshold():
    rows = pd.DataFrame({"y": [1, 0, 1, 0], "x": list("aabb"), "n": [2, 8, 6, 4]})  # risks of 0.2 and 0.6
    curve = lr.fit("y ~ x", rows, counts="n").decision_curve([0.6, 0.2, 0.61, 0])
    assert list(curve) == ["threshold", "net_benefit", "treat_all"]
    assert_allclose(curve["net_benefit"], [0.3 - 0.2 * 1.5, 0.4 - 0.6 / 4, 0, 0.4], atol=1e-12)
    assert_allclose(curve["treat_all"], [-0.5, 0.25, 0.4 - 0.6 * 61 / 39, 0.4], atol=1e-12)


@pytest.mark.parametrize(
    ("threshold", "counts"), [(1 / 3, [[0, 30], [0, 30]]), (2 / 3, [[20, 10], [10, 20]])]
)
def test_a_risk_that_equals_a_recurring_threshold_predicts_the_event(threshold, counts):
    rows = pd.DataFrame({"y": [1, 0, 1, 0], "x": list("aabb"), "n": [10, 20, 20, 10]})
    assert lr.fit("y ~ x", rows, counts="n").classification(threshold).to_numpy().tolist() == counts


def test_copying_every_row_within_its_cluster_narrows_no_interval():
    rows = table("pima_test").assign(person=range(332))
    once, thrice = (pima().evaluate(pd.concat([rows] * times), cluster="person") for times in (1, 3))
    assert_allclose(thrice.performance().drop("nobs"), once.performance().drop("nobs"), atol=1e-6)
    assert_allclose(thrice.decision_curve([0.2, 0.4]), once.decision_curve([0.2, 0.4]), atol=1e-6)
    plain = pima().evaluate(rows).performance()
    assert_allclose(with_limits(once.performance(), "auc"), with_limits(plain, "auc"), atol=5e-4)


def test_a_random_intercept_is_judged_by_the_probabilities_that_it_predicts():
    rows = table("apiclus1")
    fit = lr.fit("met ~ ell + type + (1 | district)", rows)
    risk, figures = fit.predict(rows.drop(columns="district"))[1], fit.evaluate(rows).performance()
    assert figures["observed_expected"] == pytest.approx(rows["met"].sum() / risk.sum())
    refit = lr.fit("met ~ logit", rows.assign(logit=np.log(risk / (1 - risk))))
    assert figures["calibration_slope"] == pytest.approx(refit.coefficients()["estimate"].iloc[1], abs=1e-5)
    alone = fit.evaluate(rows, independent=True).performance()
    assert figures["auc_low"] < alone["auc_low"]


@pytest.mark.parametrize("clusters", [None, 15])
def test_intervals_keep_their_level(clusters):
    random = np.random.default_rng(0)
    fit = lr.fit("y ~ x", {"y": [1, 0, 1, 0], "x": [0, 0, 1, 1], "n": [1, 2, 1, 1]}, counts="n")

    def drawn(size, count):
        group = np.arange(size) % count
        x = 1.5 * random.normal(size=size)
        shift = random.normal(size=count)[group] if clusters else 0
        rows = {"x": x, "y": 1 * (random.random(size) < expit(np.log(2) * (x - 1) + shift)), "g": group}
        evaluation = fit.evaluate(rows, cluster="g" if count < size else None, confirmed=["x"])
        benefit = evaluation.decision_curve([0.3]).iloc[0]
        names = {"net_benefit": "benefit", "conf_low": "benefit_low", "conf_high": "benefit_high"}
        return pd.concat([evaluation.performance(threshold=0.3), benefit[list(names)].rename(names)])

    truth = drawn(100_000, 100_000)
    trials = pd.DataFrame([drawn(150, clusters or 150) for _ in range(120)])
    names = [name.removesuffix("_low") for name in trials if name.endswith("_low")]
    covered = {
        name: ((trials[f"{name}_low"] <= truth[name]) & (truth[name] <= trials[f"{name}_high"])).mean()
        for name in names
    }
    assert len(names) == 10
    # One share of 120 has a standard error of 2 points.
    assert min(covered.values()) > 0.88, covered
    assert 0.92 < np.mean(list(covered.values())) < 0.98


@pytest.mark.parametrize("design", [{}, {"weights": "bmi"}, {"cluster": "age"}])
def test_a_lone_event_gives_the_auc_no_interval(design):
    rows = table("pima_test")
    rows["diabetes"] = rows["diabetes"].iloc[[0, *[1] * 331]].to_numpy()
    assert with_limits(pima().evaluate(rows, **design).performance(), "auc").isna().tolist() == [0, 1, 1]


def test_more_calibration_groups_than_a_design_can_afford_are_refused():
    assert len(pima().calibration(groups=101)) == 101
    with pytest.raises(lr.LogitReportError, match="from 2 to 100,"):
        pima().evaluate(table("pima_test"), cluster="age").calibration(groups=101)


def test_hosmer_lemeshow_is_withheld_where_a_group_of_new_rows_expects_almost_nothing():
    evaluation = pima().evaluate(table("pima_test")[:40])
    assert evaluation.calibration()["expected"].min() < 0.25
    assert np.isnan(evaluation.performance()["hosmer_lemeshow_p_value"])


# Fitted rows


def test_a_fit_is_calibrated_on_its_own_rows():
    figures = pima().performance()
    names = ["nobs", "calibration_intercept", "calibration_slope", "observed_expected"]
    assert_allclose(figures[names], [200, 0, 1, 1], atol=1e-6)
    assert "calibration_slope_low" not in figures


def test_imputed_copies_are_pooled_by_rubins_rules():
    fit = lr.fit("diabetes ~ glu + bmi + skin", table("pima_imputed"), imputed="imputation")
    assert_allclose(with_limits(fit.performance(), "auc"), R["imputed"], atol=1e-6)
    counts = fit.classification().to_numpy()
    assert fit.performance()["accuracy"] == pytest.approx(counts.trace() / 300)


def test_the_bootstrap_agrees_with_rms():
    corrected = pima().performance(bootstrap=500).filter(regex="_corrected$")
    # Three standard errors: one resample's figures have deviations of 0.026, 0.013 and 0.15.
    assert (np.abs(corrected - R["validate"]) < [0.0037, 0.0019, 0.021]).all()


def test_one_bootstrap_serves_every_outcome_and_output(monkeypatch, tmp_path):
    counts, refits = [], optimism.refits
    monkeypatch.setattr(optimism, "refits", lambda *given: counts.append(given[2]) or refits(*given))
    fit = lr.fit("Sat ~ Infl", read("housing"), counts="Freq")
    fit.report(sections=["performance", "methods"], bootstrap=4).save(tmp_path / "report.json")
    fit.performance("Low", bootstrap=4)
    assert counts == [4]


# The paired test


def test_the_paired_test_on_new_rows():
    first, second = (pima(formula).evaluate(table("pima_test")) for formula in (PIMA, "diabetes ~ glu"))
    assert_allclose(first.auc_test(second)[["statistic", "p_value"]], R["paired_new"], rtol=1e-6)
    with pytest.raises(lr.LogitReportError, match="the same rows"):
        first.auc_test(pima().evaluate(table("pima_test")[1:]))


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("paired_fitted", "diabetes ~ glu + bp", "diabetes ~ bmi + ped"),
        ("paired_nested", "diabetes ~ glu", PIMA),
    ],
)
def test_the_paired_test_on_fitted_rows_in_any_order_and_coding(name, first, second):
    shuffled = lr.fit(second, table("pima_train").sample(frac=1, random_state=0), event=0)
    for other in (pima(second), shuffled):
        test = paired_auc_test(pima(first)._model, other._model)
        assert_allclose([test.statistic, test.p_value], R[name], rtol=1e-6)


def test_noise_does_not_win_the_paired_test():
    random, rejected = np.random.default_rng(1), []
    for _ in range(60):
        rows = pd.DataFrame(random.normal(size=(200, 9)), columns=list("abcdefghi"))
        rows["y"] = random.random(200) < 0.4
        rejected.append(paired_auc_test(*(lr.fit(f, rows)._model for f in ("y ~ a", "y ~ ."))).p_value)
    # DeLong's test alone rejects about a quarter.
    assert np.isfinite(rejected).all()
    assert np.mean(np.array(rejected) < 0.05) < 0.12
    assert np.isnan(paired_auc_test(*(lr.fit(f, rows[:60])._model for f in ("y ~ a", "y ~ ."))).p_value)
