"""Every method of a fit against R. tests/r/expected.R made the stored values."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logit, softmax
from scipy.stats import norm, t

import logit_report as lr

HERE = Path(__file__).parents[1]
EXPECTED = json.loads((HERE / "r/expected.json").read_text())
R = EXPECTED["packages"]
BIRTHWT = pd.read_csv(HERE / "cases/reference/data/birthwt.csv")
VOTERS = pd.read_csv(HERE / "cases/reference/data/anes96.csv").assign(
    party=lambda d: np.digitize(d.PID, [0, 2, 5]),
    republican=lambda d: d.party == 3,
    school=lambda d: pd.cut(d.educ, [0, 3, 5, 7], labels=["a", "b", "c"]),
    shift=lambda d: d.logpopul / 5,
    weight=lambda d: 1 + d.age % 4,
)
FAMILIES = {
    "binary": ("republican", {}),
    "multinomial": ("party", {}),
    "ordinal": ("party", {"ordinal": [1, 2, 3]}),
}
VARIANTS = {
    "plain": {},
    "offset": {"offset": "shift"},
    "HC1": {"cov": "HC1"},
    "HC3": {"cov": "HC3"},
    "weights": {"weights": "weight"},
    "cluster": {"cluster": "income"},
    "CR1": {"cluster": "income", "cov": "CR1"},
    "everything": {"offset": "shift", "weights": "weight", "cluster": "income"},
}
LIMITS = ["conf_low", "conf_high"]
RATIO = ["odds_ratio", *LIMITS]


def assert_close(got, want, tolerance=1e-6):
    np.testing.assert_allclose(
        np.squeeze(np.asarray(got, float)), np.squeeze(want), rtol=tolerance, atol=1e-10
    )


@cache
def voting(family, variant="plain", terms="selfLR * school + age"):
    outcome, options = FAMILIES[family]
    return lr.fit(f"{outcome} ~ {terms}", VOTERS, **options, **VARIANTS[variant])


@pytest.fixture(scope="module")
def births():
    return lr.fit("low ~ age * smoke + lwt + race + ht", BIRTHWT, units={"age": 10})


@pytest.fixture(scope="module")
def additive():
    return lr.fit("low ~ age + lwt + race + smoke", BIRTHWT)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("family", FAMILIES)
class TestEveryFamilyWithEveryOption:
    @pytest.fixture
    def fit(self, family, variant):
        return voting(family, variant)

    @pytest.fixture
    def expected(self, family, variant):
        return EXPECTED[f"{family}.{variant}"]

    def test_coefficients(self, fit, expected):
        assert_close(fit.coefficients()[["estimate", "std_error"]], expected["coefficients"])
        assert_close(fit.coefficients()["p_value"], expected["p_values"], 1e-5)
        assert_close(np.sqrt(np.diag(fit.covariance())), np.array(expected["coefficients"])[:, 1])

    def test_term_and_global_tests(self, fit, expected):
        for test, statistics in expected["tests"].items():
            assert_close([*fit.term_tests(test).statistic, fit.statistics()[f"{test}_statistic"]], statistics)

    def test_likelihood_methods_need_independent_rows(self, fit, expected):
        if "profile" in expected:
            assert_close(fit.coefficients(interval="profile")[LIMITS].iloc[[1, -1]], expected["profile"])
            return
        assert np.isnan(fit.statistics()["lr_p_value"])
        for refused in (lambda: fit.term_tests("lr"), lambda: fit.coefficients(interval="profile")):
            with pytest.raises(lr.LogitReportError, match="Use Wald"):
                refused()

    def test_predictions(self, fit, expected):
        assert_close(fit.predict(VOTERS[:2], interval=True)[["probability", *LIMITS]], expected["prediction"])

    def test_marginal_effects(self, fit, expected):
        assert_close(fit.marginal_effects()[["estimate", "std_error"]], expected["marginal_effects"])

    def test_adjusted_risks(self, fit, expected):
        risks = fit.adjusted_risks("school")
        assert_close(risks[["risk", "std_error"]], expected["risks"])
        log_ratio, error = np.transpose(expected["log_risk_ratios"])
        ratios = np.exp(log_ratio + np.outer([0, -1, 1], np.multiply(expected["critical_value"], error))).T
        others = risks[risks.value != "a"]
        agree = (others["p_value"] < 0.05).to_numpy() == (np.log(ratios[:, 1:]).prod(axis=1) > 0)
        assert_close(others[["risk_ratio", "ratio_low", "ratio_high"]][agree], ratios[agree])

    def test_diagnostics(self, fit, expected):
        assert_close(fit.dfbetas()[:2], expected["dfbetas"])
        for name in ("leverage", "cooks_distance"):
            assert_close(fit.influence()[name][:2], expected[name])
        assert_close(fit.linearity().set_index("term").statistic["age"], expected["linearity"])
        if fit.family == "ordinal":
            assert_close(fit.proportional_odds_test().statistic, expected["proportional_odds"])


def test_term_tests_respect_marginality(births):
    assert_close(births.term_tests("lr").statistic, R["lr"])
    assert_close(births.term_tests("score").statistic, R["score"])
    assert_close(births.statistics().score_statistic, R["global_score"])


def test_survey_wald_tests():
    terms = "republican ~ selfLR + school + age"
    fit = lr.fit(terms, VOTERS, weights="weight", cluster="income", cov="linearised")
    assert_close(fit.term_tests().statistic, R["survey_wald"])


@pytest.mark.parametrize("outcomes", [2, 3])
def test_firth_profile_against_a_general_optimiser(outcomes):
    x, y = np.arange(9.0) / 4 - 1, np.array([0, 0, 0, 1, 1, 2, 1, 2, 2]).clip(max=outcomes - 1)
    design = np.column_stack([x**0, x])

    def penalised_loss(coefficients):
        p = softmax(np.pad(design @ coefficients.reshape(-1, 2).T, ((0, 0), (1, 0))), axis=1)
        rows = zip(p[:, 1:], design, strict=True)
        information = sum(np.kron(np.diag(q) - np.outer(q, q), np.outer(row, row)) for q, row in rows)
        return -np.log(p[range(9), y]).sum() - np.linalg.slogdet(information)[1] / 2

    def lowest(*last):
        return minimize(
            lambda rest: penalised_loss(np.append(rest, last)), np.zeros(2 * outcomes - 2 - len(last))
        ).fun

    row = (
        lr.fit("y ~ x", pd.DataFrame({"x": x, "y": y}), method="firth")
        .coefficients(interval="profile")
        .iloc[-1]
    )
    rises = 2 * (np.array([lowest(value) for value in (row.conf_low, row.conf_high, 0)]) - lowest())
    assert_close(rises, np.square([norm.ppf(0.975), norm.ppf(0.975), row.statistic]))


def test_linear_hypothesis(births):
    result = births.wald_test("race[T.other] = race[T.white], 2 * lwt + age = -0.1")
    assert_close(result[["statistic", "df"]], [R["hypothesis"], 2])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("age = lwt = 0", "age, lwt"),
        ("lwt == -1e-2", "100 * lwt + 1"),
        ("age : smoke[T.yes] / 2", "age:smoke[T.yes]"),
    ],
)
def test_ways_to_write_a_hypothesis(births, written, meant):
    assert_close(births.wald_test(written), births.wald_test(meant))


def test_multinomial_hypotheses_name_their_equation():
    fit = voting("multinomial")
    assert_close(fit.wald_test("age = 0").statistic, EXPECTED["multinomial.plain"]["tests"]["wald"][2])
    rebased = lr.fit(fit.formula, VOTERS, baseline=2).coefficients().set_index(["outcome", "term"])
    assert_close(fit.wald_test("[3]age = [2]age").statistic, rebased.statistic[3, "age"] ** 2)


def test_odds_ratios_within_strata(births):
    table = births.contrasts().set_index("term")
    assert_close(table.loc["age", RATIO], R["age_by_smoke"])
    assert_close(table.loc["smoke", RATIO], R["smoke_by_age"])
    assert list(table.stratum["smoke"]) == ["age = 19", "age = 23", "age = 26"]
    assert_close(births.odds_ratios().set_index("term").loc["age", RATIO], R["age_by_smoke"][0])


def test_odds_ratios_between_chosen_values(births):
    assert_close(births.odds_ratio("race", "white", "other")[RATIO], R["white_vs_other"])
    assert_close(births.odds_ratio("age", 30, 20, at={"smoke": "yes"})[RATIO], R["age_by_smoke"][1])
    curved = lr.fit("low ~ bs(lwt, df=4) + race", BIRTHWT)
    assert_close(curved.odds_ratio("lwt", 160, 110)[RATIO], R["spline"])


def test_prediction_intervals(births):
    assert_close(births.predict(interval=True)[:5], R["prediction"])
    ordinal = voting("ordinal", terms="selfLR + school + age").predict(VOTERS[:2], interval=True)
    assert_close(ordinal.drop(columns="outcome"), R["ordinal_prediction"])


def assert_delong(figures, theirs, level, fewest):
    """pROC's limits are AUC ± z · SE. Ours use that SE on the logit scale, with Welch's t."""
    low, auc, high = theirs
    error = (high - low) / 2 / norm.ppf((1 + level) / 2) / (auc * (1 - auc))
    assert_close(figures["auc"], auc)
    critical = (logit(figures["auc_high"]) - logit(figures["auc_low"])) / 2 / error
    assert norm.ppf((1 + level) / 2) < critical < t.ppf((1 + level) / 2, fewest - 1)


def test_discrimination(births):
    assert_delong(births.performance(level=0.9), R["auc"], 0.9, BIRTHWT["low"].sum())
    assert_close(births.roc()[["specificity", "sensitivity"]][::-1], R["roc"])
    assert_close(births.classification(0.3), R["classification"])
    fit = voting("multinomial", terms="selfLR + school + age")
    for outcome, theirs in enumerate(np.transpose(R["multinomial_auc"]), 1):
        assert_delong(fit.performance(outcome), theirs, 0.95, (VOTERS["party"] == outcome).sum())
    assert_close(fit.performance().auc, np.mean(R["multinomial_auc"][1]))


def test_calibration(births):
    assert_close(births.performance()[["hosmer_lemeshow", "hosmer_lemeshow_df"]], [R["hosmer_lemeshow"], 8])
    assert_close(births.calibration()[LIMITS], R["wilson"])


def test_a_decile_that_falls_on_a_person_includes_them():
    table = pd.DataFrame({"x": np.arange(91), "y": np.arange(91) % 10 < np.arange(91) // 10})
    assert list(lr.fit("y ~ x", table).calibration().n) == [10] + [9] * 9


def test_bootstrap_is_seeded_and_agrees_with_rms(additive):
    corrected = additive.performance(bootstrap=400, seed=1)[["auc_corrected", "brier_corrected"]]
    # One resample's optimism has a standard deviation of about 0.04 in the AUC and 0.014 in the Brier score.
    assert np.all(abs(corrected - R["corrected"]) < 3 * np.array([0.04, 0.014]) / np.sqrt(400))
    first, again, other = (additive.performance(bootstrap=3, seed=seed).auc_corrected for seed in (1, 1, 2))
    assert first == again != other


def test_variance_inflation(additive):
    assert_close(additive.vif()[["gvif", "adjusted_gvif"]], R["gvif"])
    assert_close(voting("multinomial", terms="selfLR + school + age").vif().gvif, R["multinomial_gvif"])
    # polr differentiates numerically.
    assert_close(voting("ordinal", terms="selfLR + school + age").vif().gvif, R["ordinal_gvif"], 1e-4)


def test_linearity(additive):
    assert_close(additive.linearity().statistic, R["linearity"])


def test_influence(births):
    assert_close(births.influence().iloc[[0, 1, 2, -3, -2, -1]], R["influence"])
    leverage = voting("multinomial", terms="selfLR + school + age").influence().leverage
    assert_close(leverage[:5], R["multinomial_leverage"])


@pytest.mark.parametrize("outcome", ["republican", "party"])
def test_a_collapsed_sandwich_gives_no_standard_error(outcome):
    saturated = lr.fit(f"{outcome} ~ school", VOTERS, cluster="school", cov="CR1")
    assert saturated.coefficients().std_error.isna().all()
    assert saturated.term_tests().p_value.isna().all()
    assert saturated.predict(interval=True).conf_low.isna().all()
    few = lr.fit(f"{outcome} ~ age + selfLR + income", VOTERS, cluster="school", cov="CR1")
    assert few.coefficients().std_error.notna().all()
    assert np.isnan(few.statistics().wald_statistic)


@pytest.mark.parametrize(
    ("call", "mentions"),
    [
        (lambda fit: fit.coefficients(level=95), "between 0 and 1"),
        (lambda fit: fit.term_tests("rao"), "'score'"),
        (lambda fit: fit.wald_test("age * lwt = 0"), "linear"),
        (lambda fit: fit.wald_test("agee = 0"), "'age'"),
        (lambda fit: fit.wald_test("age = 0, age = 1"), "contradict"),
        (lambda fit: fit.odds_ratio("age", 30, 20), "depends on 'smoke'"),
        (lambda fit: fit.odds_ratio("age", 30, 20, at="yes"), "dictionary"),
        (lambda fit: fit.odds_ratio("race", "green", "white"), "'green'"),
        (lambda fit: fit.adjusted_risks("lwtt"), "Did you mean 'lwt'"),
        (lambda fit: fit.adjusted_risks("lwt", 120), "as a list"),
        (lambda fit: fit.adjusted_risks("lwt", ["heavy"]), "holds numbers"),
        (lambda fit: fit.calibration(groups=1), "groups="),
        (lambda fit: fit.classification(50), "threshold="),
        (lambda fit: fit.classification("half"), "threshold="),
        (lambda fit: fit.performance(bootstrap=-1), "bootstrap="),
        (lambda fit: fit.performance(bootstrap=True), "bootstrap="),
        (lambda fit: fit.proportional_odds_test(), "ordinal="),
    ],
)
def test_refusals_name_the_cause(births, call, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        call(births)


def test_a_comparison_that_the_other_variables_rule_out_has_no_odds_ratio():
    """Beside its region, a city can be compared only with the other cities of that region."""
    table = VOTERS.assign(city=VOTERS.income % 4, region=VOTERS.income % 4 // 2)
    fit, cities = (lr.fit(f"republican ~ {terms}", table) for terms in ("region + C(city)", "C(city)"))
    assert fit.contrasts()["odds_ratio"].notna().tolist() == [False, True, False, False]
    assert fit.odds_ratio("region", 1, 0)[RATIO].isna().all(axis=None)
    for pair in ((1, 0), (2, 3)):
        assert_close(fit.odds_ratio("city", *pair)[RATIO], cities.odds_ratio("city", *pair)[RATIO])


def test_quartiles_that_coincide_give_one_adjusted_risk():
    table = VOTERS.assign(visits=np.resize([0, 0, 0, 0, 0, 1, 1, 1, 3], len(VOTERS)))
    assert lr.fit("republican ~ visits + age", table).adjusted_risks("visits")["value"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("below", "above", "shown"), [(0.298335, 0.301292, (0.299, 0.3)), (-52_341, -50_000, (-52_000, -50_000))]
)
def test_a_separating_measurement_is_described_in_round_numbers(below, above, shown):
    fit = lr.fit("y ~ x", {"x": [below - 2, below - 1, below, above, above + 1], "y": [0, 0, 0, 1, 1]})
    sentence = "at most {} wherever y = 0, and at least {} wherever".format(*shown)
    assert sentence in fit.notes[0].replace("−", "-").replace(",000", "000")


def test_each_new_row_is_predicted_in_its_own_group_whatever_the_other_rows_hold():
    fit = lr.fit("republican ~ age + educ + (1 | selfLR)", VOTERS[:300])
    row, beta = {"age": 50, "educ": 3}, fit.coefficients()["estimate"]
    mode = fit.group_effects().set_index("group")["estimate"][2]
    own, average = softmax([0, beta @ [1, 50, 3] + mode])[1], fit.predict(row).iloc[0, 1]
    assert abs(own - average) > 0.01
    for other in ("new", 999, None):
        found = fit.predict(pd.DataFrame(row | {"selfLR": [2, other, other, *[3, 4, 5] * 20]}))
        assert_close(found.iloc[:2, 1], [own, average])
    assert_close(fit.predict(np.array([[1, 50, 3], [1, 30, 2]])).iloc[0, 1], average)
