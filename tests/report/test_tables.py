"""What the tables say, against statsmodels, R's stored answers and counting."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from samples import DATA, numbers, prose, read, row, rows_of, sample

import logit_report as lr


def their_ratio(formula, table, term, unit=1):
    fitted = smf.logit(formula, table).fit(disp=0)
    return pytest.approx(np.exp(unit * np.r_[fitted.params[term], fitted.conf_int().loc[term]]), abs=0.005)


def test_the_main_table():
    table = sample("binary").table()
    assert prose(table).startswith("Odds of low: 59 events in 189 observations")
    assert row(table, "Weight, per 10 lb") == ["0.87 (0.77–0.98)", "0.85 (0.74–0.97)", "0.018"]
    assert row(table, "race") == ["0.024"]
    assert row(table, "white") == ["23/96 (24.0)", "1 (reference)", "1 (reference)"]
    assert row(table, "black") == ["11/26 (42.3)", "2.33 (0.94–5.77)", "3.60 (1.28–10.10)", "0.015"]
    assert not any(mark in str(table) for mark in ("Intercept", "[T.", "*"))


def test_crude_ratios_use_the_rows_of_the_adjusted_model():
    complete = read("pima").dropna(subset=["bp", "bmi"]).assign(y=lambda d: 1 * (d["type"] == "Yes"))
    table = lr.fit("type ~ age + bp + bmi", DATA / "pima.csv").table()
    assert numbers(row(table, "age")[0]) == their_ratio("y ~ age", complete, "age")
    assert f"Of 300 observations, we left out {300 - len(complete)} for missing" in prose(table)


def test_an_interaction_is_shown_within_strata():
    births = read("birthwt")
    table = lr.fit("low ~ age + race * smoke", births).table()
    smokers = ["race = white", *row(table, "race = white")]
    formula = "low ~ {}C(race, Treatment('white')) * smoke"
    assert smokers[1] == "19/52 (36.5)"
    assert numbers(smokers[2]) == their_ratio(formula.format(""), births, "smoke[T.yes]")
    assert numbers(smokers[3]) == their_ratio(formula.format("age + "), births, "smoke[T.yes]")
    tests = smf.logit("low ~ age + race * smoke", births).fit(disp=0).wald_test_terms(scalar=True)
    assert row(table, "Interaction with race") == [f"{tests.table['pvalue']['race:smoke']:.3f}"]


def test_a_polynomial_is_shown_at_stated_values():
    births = read("birthwt")
    table = lr.fit("low ~ age + I(age**2)", births).table()
    odds = (
        smf.logit("low ~ age + I(age**2)", births)
        .fit(disp=0)
        .predict(pd.DataFrame({"age": [31, 23]}))
        .map(lambda p: p / (1 - p))
    )
    assert row(table, "23") == ["1 (reference)"]
    assert numbers(row(table, "31")[0])[0] == pytest.approx(odds[0] / odds[1], abs=0.005)


def test_outcomes_stand_side_by_side_until_that_is_too_wide():
    few, many = sample("multinomial").table(), sample("seven_outcomes").table()
    assert rows_of(few)[0] == ["High vs Low", "Medium vs Low"]
    assert rows_of(few)[1][-1] == "Joint P"
    fitted = smf.mnlogit("PID ~ selfLR + age", read("anes96").assign(PID=lambda d: (d["PID"] + 1) % 7)).fit(
        disp=0
    )
    assert ["PID = 5 vs 6"] in rows_of(many)
    ratios = [numbers(row(many, "selfLR", k)[1])[0] for k in range(6)]
    assert ratios == pytest.approx(np.exp(fitted.params.loc["selfLR"]), abs=0.005)


def test_a_diverging_ratio_has_a_one_sided_limit_and_an_explanation():
    west = pd.DataFrame({"region": ["east"] * 30 + ["west"] * 14, "y": [0, 1, 1] * 10 + [0] * 14})
    table = lr.fit("y ~ region", west).table()
    events, ratio, _ = row(table, "west")
    assert (events, ratio[:5]) == ("0/14 (0.0)", "0 (0–")
    assert "no events among 14 observations with region = west" in prose(table)
    assert "Firth" in prose(table)


def test_a_collinear_column_is_named_with_what_it_repeats():
    table = lr.fit("low ~ age + lwt + both", read("birthwt").eval("both = age + lwt")).table()
    assert row(table, "both")[-1] == "not estimable"
    assert "Both is not estimable, since it is an exact combination of age and lwt" in prose(table)


def test_firth_tables_default_to_penalised_profile_limits():
    case = json.loads((DATA.parent / "cases/endometrial_firth.json").read_text())
    known = next(c for c in case["expect"]["coefficients"] if c["term"] == "EH")
    expected = np.exp([known[name] for name in ("estimate", "profile_low", "profile_high")])
    table = sample("firth").table()
    assert numbers(row(table, "EH")[1]) == pytest.approx(expected, abs=0.005)
    assert "penalised profile likelihood" in prose(table)


def test_an_unreadable_unit_is_replaced_and_named():
    births = read("birthwt").eval("grams = lwt * 453.6")
    table = lr.fit("low ~ grams", births).table()
    assert numbers(row(table, "grams, per 10,000")[0]) == their_ratio("low ~ grams", births, "grams", 10_000)


def test_columns_levels_and_level_labels_can_be_chosen():
    fit = lr.fit("low ~ ht", read("birthwt"), labels={"ht[1]": "present"})
    table = fit.table(columns=["p", "adjusted"], level=0.9, title="Mine")
    fitted = smf.logit("low ~ ht", read("birthwt")).fit(disp=0)
    assert rows_of(table)[0] == ["Characteristic", "P", "OR (90% CI)"]
    assert numbers(row(table, "present")[1])[1:] == pytest.approx(
        np.exp(fitted.conf_int(0.1).loc["ht"]), abs=0.005
    )
    assert str(table).startswith("Mine")


def test_the_economics_and_textbook_styles():
    fit = sample("binary")
    cells = rows_of(fit.table(style="economics"))
    assert cells[cells.index(["Black", "1.281**"]) + 1] == ["(0.527)"]
    assert ["Observations", "189"] in cells
    textbook = fit.table(style="textbook")
    assert rows_of(textbook)[0] == ["Term", "B", "SE", "Wald χ²", "df", "P", "Exp(B)", "95% CI"]
    assert row(textbook, "Intercept")[:2] == ["0.4372", "1.1919"]
    assert row(textbook, "race") == ["7.42", "2", "0.024"]


def test_percentages_are_weighted_and_counts_are_not():
    high = read("apiclus1").assign(pw=lambda d: d["pw"] * (1 + d["ell"]))
    table = lr.fit("sch_wide ~ stype", high, weights="pw").table()
    high = high[high["stype"] == "H"]
    events = high["sch_wide"] == "Yes"
    expected = [events.sum(), len(high), 100 * np.average(events, weights=high["pw"])]
    assert numbers(row(table, "H")[0]) == pytest.approx(expected, abs=0.05)


def test_effects_match_statsmodels_in_percentage_points():
    births = read("birthwt")
    table = lr.fit("low ~ lwt + smoke", births, units={"lwt": 10}).table("effects")
    theirs = smf.logit("low ~ lwt + smoke", births).fit(disp=0).get_margeff(dummy=True).margeff
    assert numbers(row(table, "yes")[1])[0] == pytest.approx(100 * theirs[0], abs=0.05)
    assert numbers(row(table, "lwt, per 10")[0])[0] == pytest.approx(1000 * theirs[1], abs=0.05)


def test_the_output_says_what_was_merged_and_read_as_missing(tmp_path):
    births = read("birthwt").astype({"age": object})
    births.loc[0, "smoke"], births.loc[1, "age"] = "NO", "n/a"
    births.to_csv(tmp_path / "typed.csv", index=False)
    fit = lr.fit("low ~ age + smoke", tmp_path / "typed.csv")
    assert "In smoke, “NO” counted as “no”." in fit.notes
    assert "In age, “n/a” counted as missing (1 cell)." in prose(fit.table())
    assert prose(fit.table("characteristics")).count("we left out 1 for missing values") == 1


@pytest.mark.parametrize(
    ("choices", "mentions"),
    [
        ({"name": "odds"}, "odds_ratios"),
        ({"style": "lancet"}, "jama"),
        ({"lang": "fr"}, "fr.toml"),
        ({"columns": ["or"]}, "adjusted"),
        ({"columns": "or"}, "adjusted"),
        ({"level": 95}, "0.95"),
        ({"stlye": "apa"}, "'style'"),
        ({"labels": {}}, "fit()"),
        ({"templates": "nowhere"}, "folder"),
    ],
)
def test_wrong_choices_are_refused(choices, mentions):
    with pytest.raises(lr.LogitReportError) as refusal:
        sample("binary").table(**choices)
    assert mentions in str(refusal.value)


@pytest.mark.parametrize(
    ("nested", "crossed"),
    [
        ("race + race:smoke", "race * smoke"),
        ("race + race:lwt", "race * lwt"),
        ("0 + race:smoke", "race * smoke"),
    ],
)
@pytest.mark.parametrize("interval", ["wald", "profile"])
def test_nested_coding_has_the_interaction_of_crossed_coding(nested, crossed, interval):
    births = read("birthwt")
    full, additive = (
        smf.logit(f"low ~ {f}", births).fit(disp=0) for f in (crossed, crossed.replace("*", "+"))
    )
    wald = full.wald_test_terms(scalar=True).table["pvalue"][crossed.replace(" * ", ":")]
    expected = wald if interval == "wald" else np.exp(additive.llf - full.llf)  # the tail of χ² on 2 df
    table = lr.fit(f"low ~ {nested}", births).table(interval=interval)
    assert row(table, "Interaction with race") == [f"{expected:.3f}"]


def test_a_variable_that_others_span_has_no_ratio():
    births = read("birthwt").assign(white=lambda d: d["race"] == "white")
    assert row(lr.fit("low ~ white + race", births).table(), "white")[-1] == "not estimable"


def test_a_sandwich_has_no_likelihood_ratio_test():
    tests = lr.fit("low ~ age", read("birthwt"), cov="HC1").table("global_tests")
    assert [cells[0] for cells in rows_of(tests)] == ["Test", "Score", "Wald"]


def test_labels_forgive_letter_case_and_other_variables_but_not_typos():
    labels = {"race[White]": "W", "income": "Income"}
    assert row(lr.fit("low ~ race", read("birthwt"), labels=labels).table(), "W")[0] == "23/96 (24.0)"
    with pytest.raises(lr.LogitReportError, match="Did you mean 'age'"):
        lr.fit("low ~ age", read("birthwt"), labels={"agee": "Age"})
