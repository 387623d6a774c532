"""How each kind of variable, and each design, reads in tables and sentences."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from samples import ROOT, numbers, prose, read, row, rows_of, sample

import logit_report as lr

BIRTHS = read("birthwt")
BACTERIA = ROOT / "examples/bacteria.csv"


def body_of(table):
    """Without the header, and the forest's axis."""
    return rows_of(table)[1:-1]


def summary(fit, **choices):
    return prose(fit.report(sections=["summary"], **choices))


@pytest.mark.parametrize("values", [(1, 2), (5, 10), (-1, 1), np.float32([0.1, 0.7])])
def test_a_number_with_two_values_is_two_levels(values):
    rows = BIRTHS.assign(dose=np.asarray(values)[BIRTHS["ui"]])
    fit, indicator = lr.fit("low ~ age + dose", rows), lr.fit("low ~ age + ui", rows)
    low, high = (str(value).replace("-", "−") for value in values)
    assert row(fit.table(), low) == ["45/161 (28.0)", "1 (reference)", "1 (reference)"]
    assert row(fit.table(), high) == row(indicator.table(), "ui")
    assert row(fit.table("effects"), high) == row(indicator.table("effects"), "yes")


def test_a_number_with_two_values_can_still_be_used_as_an_amount():
    rows = BIRTHS.eval("dose = 5 + 5 * ui")
    per_one = np.exp(smf.logit("low ~ dose", rows).fit(disp=0).params["dose"])
    fit = lr.fit("low ~ dose", rows)
    assert fit.odds_ratio("dose", 7, 5)["odds_ratio"].item() == pytest.approx(per_one**2)
    assert fit.adjusted_risks("dose", [5, 7, 10])["risk"].is_monotonic_increasing
    assert list(lr.fit("low ~ log(dose)", rows).contrasts()["comparison"]) == ["10 vs 5"]
    assert list(fit.marginal_effects()["term"]) == ["dose[T.10]"]
    assert lr.fit("low ~ dose", rows, units={"dose": 1}).contrasts()["odds_ratio"].item() == pytest.approx(
        per_one
    )


def test_a_rare_third_value_keeps_a_number_a_number():
    rows = pd.concat([BIRTHS] * 30, ignore_index=True).eval("dose = 1 + ui")
    rows.loc[4321, "dose"] = 3
    assert list(lr.fit("low ~ dose", rows).contrasts()["comparison"]) == ["per 1"]


@pytest.mark.parametrize("pair", [(0, 1), (False, True), ("No", "Yes"), ("없음", "있음"), ("not x", "x")])
def test_a_yes_no_variable_takes_one_row(pair):
    fit = lr.fit("low ~ x", BIRTHS.assign(x=np.array(pair)[BIRTHS["ui"]]))
    assert body_of(fit.table()) == [["x", "14/28 (50.0)", "2.58 (1.14–5.83)", "0.023"]]
    assert [cells[0] for cells in rows_of(fit.table(style="textbook"))] == ["Term", "Intercept", "x"]


def test_a_yes_no_variable_keeps_its_levels_if_yes_is_the_reference():
    table = lr.fit("low ~ smoke", BIRTHS, reference={"smoke": "yes"}).table()
    assert [cells[0] for cells in body_of(table)] == ["Smoke", "Yes", "No"]


@pytest.mark.parametrize(
    ("term", "lang", "labels"),
    [
        ("cut(lwt, [110, 130.5])", "en", ["Weight category (lb)", "<110", "110 to <130.5", "≥130.5"]),
        (
            "cut(lwt, [110, 130.5])",
            "ko",
            ["Weight 구간 (lb)", "110 미만", "110 이상 130.5 미만", "130.5 이상"],
        ),
        ("quantiles(lwt, 3)", "en", ["Weight tertile (lb)", "Q1 (≤115)", "Q2 (>115 to 132)", "Q3 (>132)"]),
        (
            "quantiles(lwt, 3)",
            "ko",
            ["Weight 삼분위 (lb)", "Q1 (115 이하)", "Q2 (115 초과 132 이하)", "Q3 (132 초과)"],
        ),
    ],
)
def test_bands_show_their_ranges_in_order(term, lang, labels):
    assert list(BIRTHS["lwt"].quantile([1 / 3, 2 / 3])) == pytest.approx([115, 132])
    reference = "Q2" if term.startswith("q") else "110 to <130.5"
    table = lr.fit(
        f"low ~ {term}", BIRTHS, labels={"lwt": "Weight (lb)"}, reference={"lwt": reference}
    ).table(lang=lang)
    assert [cells[0] for cells in body_of(table)] == labels
    assert row(table, labels[2])[1].startswith("1 (")


def test_a_few_whole_numbers_that_bend_are_sent_to_categories():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"grade": rng.integers(1, 6, 900), "age": rng.integers(20, 80, 900)})
    rows["y"] = rng.logistic(size=900) < (rows["grade"] - 3) ** 2 / 2 - ((rows["age"] - 50) / 20) ** 2
    text = summary(lr.fit("y ~ grade + age", rows))
    assert "try categories: C(grade)." in text
    assert "straight line in age. Try a spline" in text


@pytest.mark.parametrize(
    ("column", "gaps", "is_advised"), [("age", 9, False), ("age", 10, True), ("low", 20, False)]
)
def test_many_incomplete_rows_point_to_imputation(column, gaps, is_advised):
    text = summary(lr.fit("low ~ age", BIRTHS.assign(**{column: BIRTHS[column].mask(BIRTHS.index < gaps)})))
    assert ("impute=" in text) == ("5.3%" in text) == is_advised


def test_a_separated_table_says_that_firths_method_was_not_used():
    assert prose(sample("separated").table()).endswith(
        "No penalty was applied here; refitting with Firth’s method would give finite estimates."
    )


def test_absolute_risks_warn_of_case_control_samples_unless_the_study_is_known():
    assert "case–control" in prose(sample("binary").table("effects"))
    assert "case–control" not in prose(lr.fit("low ~ age", read("birthwt"), study="cohort").table("effects"))


def test_the_descent_and_the_diagnostics_details_are_in_the_appendix():
    fit = sample("binary")
    *body, appendix = fit.report().document.sections
    assert "descent" not in prose(fit.report(sections=[section.key for section in body]))
    details = {"collinearity", "linearity", "influence"}
    assert details <= {block.key for block in appendix.blocks if block.kind == "table"}
    assert details == {table.key for table in fit.report(sections=["diagnostics"]).document.tables}


def test_a_surveys_methods_hold_what_a_reviewer_looks_for():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"stratum": np.repeat(range(6), 60), "unit": np.tile([1, 2], 180)})
    rows = rows.assign(age=rng.integers(10, 70, 360), w=rng.uniform(1, 9, 360), y=rng.integers(2, size=360))
    design = {"weights": "w", "strata": "stratum", "cluster": "unit"}
    whole = prose(lr.fit("y ~ age", rows, **design).report(sections=["methods"]))
    for phrase in (
        "weight w",
        "6 strata",
        "12 primary sampling units",
        "linearisation",
        "6 degrees",
        "at least two",
    ):
        assert phrase in whole
    assert "subpopulation" not in whole
    lonely = rows.query("stratum < 5 or unit == 1")
    part = prose(
        lr.fit("y ~ age", lonely, subset="age >= 20", **design).report(sections=["methods"], unit="adults")
    )
    for phrase in (
        f"{sum(lonely['age'] >= 20)} of 330 adults",
        "subpopulation",
        "single sampling unit (“5”)",
    ):
        assert phrase in part
    assert "at least two" not in part


def test_matched_sets_are_conditional_and_what_they_fix_is_untested():
    crude = lr.fit("low ~ lwt + smoke", BIRTHS, matched="age").table()
    assert "Crude conditional OR (95% CI)" in rows_of(crude)[0]
    fit = lr.fit("present ~ week * treatment", BACTERIA, matched="child")
    assert body_of(fit.table())[-1] == ["Treatment", "not estimable"]
    assert "conditional logistic regression" in summary(fit)
    assert "No test is possible for treatment" in summary(fit)


def test_a_random_intercepts_ratios_are_within_a_group():
    fit = lr.fit("present ~ week + (1 | child)", BACTERIA)
    assert prose(fit.table()).startswith("Odds of present within child")
    for output in (fit.table(style="textbook"), fit.report(sections=["summary"])):
        assert "within the same child" in prose(output)


def test_an_imputed_fit_blames_only_the_outcome_for_what_it_left_out():
    rows = BIRTHS.assign(
        age=BIRTHS["age"].mask(BIRTHS.index % 9 == 0), low=BIRTHS["low"].mask(BIRTHS.index == 5)
    )
    fit = lr.fit("low ~ age + smoke", rows, impute=3)
    text = prose(fit.report(sections=["summary", "methods"]))
    assert all(phrase in text for phrase in ("(low in 1)", "chained equations", "Rubin’s rules"))
    assert "impute=" not in text
    assert "t" in rows_of(fit.table("coefficients"))[0]


def test_the_methods_mention_the_bootstrap_only_if_it_was_used():
    assert "20 resamples" in prose(sample("binary").report(sections=["methods"], bootstrap=20))
    assert "bootstrap" not in prose(sample("binary").report(sections=["methods"], bootstrap=0))


def test_digits_set_ratios_and_coefficients():
    fit = sample("binary")
    assert row(fit.table(digits=3), "black")[2] == "3.599 (1.282–10.104)"
    assert numbers(row(fit.table("coefficients", digits=2), "black")[0]) == [1.28]
