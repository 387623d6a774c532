"""Each kind of study gets its own set, in a journal's words, and every sentence is held to the frames."""

import math
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pinned import assert_prints, assert_shows, at, charts_of, sentences_of, table_of
from samples import HOSTILE, ROOT
from studies import STUDIES, SURVEY, cohort

import logit_report as lr
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.events import event_noun

FIGURES = ["odds_ratio", "conf_low", "conf_high", "p_value"]
LABELS = {
    "y": "Death",
    "bmi": "Body mass index (kg/m²)",
    "crp": "C-reactive protein (mg/L)",
    "age": "Age (years)",
    "sex": "Sex",
    "sex[f]": "Women",
    "sex[m]": "Men",
    "smoker": "Smoking",
    "drug": "Treatment",
}
TRIAL = {"study": "trial", "exposure": "drug", "reference": {"drug": "Placebo"}}
PAPERS = {
    "factors": ("y ~ bmi + age + sex + smoker + dose", {"describe": ["crp"], "units": {"age": 10}}),
    "cohort": ("y ~ smoker + age + sex", {"study": "cohort", "exposure": "smoker"}),
    "survey": (
        "y ~ bmi + age + sex + income + smoker + region",
        SURVEY
        | {"exposure": "bmi", "adjust": [["age", "sex"]], "subgroups": ["sex", "age >= 60"], "impute": 2}
        | {"subset": ["age > 35", "crp < 30"]},
    ),
    "measured": (STUDIES["measured"][0], STUDIES["measured"][1] | {"study": "cohort"}),
    "case_control": ("status ~ smoker + age", {"exposure": "smoker", "subgroups": ["sex"]}),
    "trial": ("cured ~ drug + age", TRIAL | {"subgroups": ["sex"], "cluster": "site"}),
    "three_arms": (
        "y ~ dose + (1 | site)",
        {"study": "trial", "exposure": "dose", "reference": {"dose": "none"}},
    ),
    "ordinal": (STUDIES["ordinal"][0], STUDIES["ordinal"][1] | {"study": "trial"}),
    "multinomial": ("grade ~ bmi + sex + region", {}),
    "curves": ("y ~ rcs(age, 3) + bmi * sex + log(crp) + cut(income, [40, 60]) + I(weight > 2)", {}),
}
every_paper = pytest.mark.parametrize("name", PAPERS)


@cache
def rows():
    table = cohort()
    drug = np.where(table["arm"], "Indomethacin", "Placebo")
    status = np.where(table["y"], "Case", "Control")
    return table.assign(
        drug=drug, status=status, cured=table["y"].mask(table["arm"] * (table.index % 2) == 1, 0)
    )


@cache
def fitted(name):
    formula, options = PAPERS[name]
    return lr.fit(formula, rows(), labels=LABELS, **options)


@cache
def paper(name, lang="en"):
    return fitted(name).manuscript(lang=lang)


def prose(output, section=None):
    """The text for the journal, on one line and with its citations filled in."""
    text = " ".join(output.to_text().split())
    text = re.split("For the author|저자 확인", text)[0]
    return re.search(f" {section} -+ (.*?) [A-Z]\\w+ ---", text)[1] if section else text


def numbers(pattern, text):
    """What the pattern's groups hold, without the level of the intervals."""
    found = re.search(pattern, re.sub(r"; (Table|Figure) S?\d[^)]*", "", text))
    assert found, f"{pattern!r} is not in {text!r}"
    return " ".join(found.groups()).replace("95%", "")


@every_paper
def test_a_journals_reader_meets_no_code_and_short_methods(name):
    text = prose(paper(name))
    assert not re.search(r"[~{}_]|[<>]=| == |\w=|--\w|\bnan\b|not shown", text.replace("logit_report", ""))
    assert not re.search(r"\b(bmi|crp|smoker|drug)\b", text), "These columns have labels."
    assert len(prose(paper(name), "Methods").split()) < 350


@every_paper
def test_results_cite_every_table_and_figure_in_order(name):
    results = prose(paper(name), "Results")
    for kind in ("Table ", "Table S", "Figure "):
        shown = re.findall(rf"{kind}(\d)\. ", prose(paper(name)).partition(results)[2])
        assert list(dict.fromkeys(re.findall(rf"{kind}(\d)", results))) == shown


@every_paper
def test_a_korean_manuscript_has_no_english_sentence(name):
    text = prose(paper(name, "ko"))
    for label in (*LABELS.values(), "body mass index", "logit_report"):
        text = text.replace(label.partition(" (")[0], "")
    assert not re.search(r"[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}|\bnan\b", text)


@pytest.mark.parametrize(
    ("name", "tables", "figures"),
    [
        ("factors", "characteristics odds_ratios", "forest"),
        ("survey", "characteristics models risks full_model complete_cases", "flow spline subgroups"),
        ("case_control", "characteristics models full_model", "flow subgroups"),
        ("trial", "characteristics models", "subgroups"),
    ],
)
def test_each_kind_of_study_has_its_set(name, tables, figures):
    document = paper(name).document
    assert [table.key for table in document.tables] == tables.split()
    assert [chart.name for chart in document.charts] == figures.split()
    assert document.sections[-1].key == "author"


@pytest.mark.parametrize(
    ("formula", "options", "states_risks", "is_survey"),
    [
        ("y ~ smoker", {}, False, False),
        ("y ~ smoker", {"weights": "weight"}, False, False),
        ("y ~ smoker", {"weights": "weight", "study": "cross-sectional"}, True, True),
        ("y ~ smoker", SURVEY, True, True),
        ("y ~ smoker", {"study": "case-control"}, False, False),
        ("status ~ smoker", SURVEY, False, True),
    ],
)
def test_risks_and_surveys_are_claimed_only_where_the_design_allows(
    formula, options, states_risks, is_survey
):
    text = prose(lr.fit(formula, rows(), exposure="smoker", **options).manuscript())
    assert bool(re.search("risk|prevalence", text, re.IGNORECASE)) == states_risks
    assert ("survey" in text) == is_survey


def test_the_risk_factors_results_quote_the_frames():
    fit, text = fitted("factors"), prose(paper("factors"), "Results")
    adjusted, tests = fit.contrasts().set_index("term"), fit.term_tests().set_index("term")["p_value"]
    names = {"bmi": "body mass index", "age": "age", "smoker": "smoking", "sex": "sex", "dose": "dose"}
    unclear = numbers("no significant association with (.*?)\\.", text)
    assert [term for term, name in names.items() if name in unclear] == [t for t in names if tests[t] >= 0.05]
    for term, step in {"bmi": "kg/m²", "age": "10 years"}.items():
        quoted = numbers(rf"higher with .*?increasing {names[term]} \(OR (\S+) per {step};(.*?)\)", text)
        assert_prints(quoted, *adjusted.loc[term, FIGURES])
    used = rows().dropna(subset="smoker")
    assert_prints(numbers(r"Death occurred in (.*?\))", text), used["y"].sum(), 100 * used["y"].mean())
    crude = numbers("In crude analyses, death was significantly associated with (.*?) \\(", text)
    for term, name in {**names, "crp": "C-reactive protein"}.items():
        assert (name in crude) == (lr.fit(f"y ~ {term}", used).term_tests()["p_value"][0] < 0.05)


def test_an_exposures_results_quote_the_frames():
    fit = lr.fit("y ~ age + sex + bmi", rows(), exposure="age", adjust=["sex"], labels=LABELS)
    frame = fit.exposure_models().set_index(["model", "contrast"])[FIGURES]
    text = prose(fit.manuscript(), "Results")
    quoted = numbers(
        r"After adjustment, each increase of 1 year in age .*? higher odds of death \((.*?)\)", text
    )
    assert_prints(quoted, *frame.loc[3, "linear"])
    assert_prints(numbers(r"unadjusted OR was (.*?\))", text), *frame.loc[1, "linear"][:3])
    assert_prints(numbers(r"quartile 1, the OR was (.*?\)) in quartile 4", text), *frame.loc[3, "Q4"][:3])
    for phrase, contrast in (("trend", "trend"), ("non-linearity", "nonlinear")):
        assert_prints(numbers(f"P for {phrase} ([^)]+)", text), frame.loc[(3, contrast), "p_value"])


def test_the_risks_of_quartiles_are_those_of_a_fit_with_quartiles():
    table = rows().assign(quartile=lambda t: pd.qcut(t["bmi"], 4, labels=list("abcd")))
    risks = lr.fit("y ~ quartile + age + sex + crp", table).adjusted_risks("quartile")
    expected = 100 * risks[["risk", "conf_low", "conf_high"]].to_numpy()
    np.testing.assert_allclose(
        [r.cells[0].values for r in table_of(paper("measured"), "risks").rows], expected, 1e-6
    )
    quoted = re.findall(r"([\d.]+)% in quartile", prose(paper("measured"), "Results"))
    assert_prints(" ".join(quoted), *expected[:, 0])


def test_risks_are_stated_with_and_without_the_exposure():
    without, exposed = fitted("cohort").adjusted_risks("smoker").itertuples()
    text = prose(paper("cohort"), "Results")
    quoted = numbers(r"adjusted risk of death was (\S+)% with smoking and (\S+)% without \(", text)
    assert_prints(quoted, 100 * exposed.risk, 100 * without.risk)
    assert_prints(
        numbers(r"risk difference was (.*?\)), and the risk ratio (.*?\))", text), *contrasts_of(exposed)
    )


def contrasts_of(risk):
    difference = 100 * np.array([risk.risk_difference, risk.difference_low, risk.difference_high])
    return *difference, risk.risk_ratio, risk.ratio_low, risk.ratio_high


def bent(log_odds, size=4000):
    random = np.random.default_rng(0)
    x = random.uniform(3, 11, size).round(1)
    table = {"y": (random.logistic(size=size) < log_odds(x) - 1) * 1, "x": x, "z": random.normal(size=size)}
    return pd.DataFrame(table)


@pytest.mark.parametrize(
    ("log_odds", "phrase"),
    [
        (
            lambda x: 0.1 * (x - 7) ** 2,
            r"U-shaped, and the odds were lowest at about (6\.[89]|7(\.[12])?) hours",
        ),
        (
            lambda x: -0.1 * (x - 6) ** 2,
            r"inverted U, and the odds were highest at about (5\.[5-9]|6(\.[1-5])?) h",
        ),
        (lambda x: 0.5 * np.maximum(6 - x, 0), "odds fell .*(no significant change above|steeply at lower)"),
        (lambda x: 0.1 * x + np.exp(x - 10), "odds rose .*(no significant change below|steeply at higher)"),
    ],
)
def test_a_curve_is_described_by_its_shape_and_never_as_a_trend(log_odds, phrase):
    table = bent(log_odds)
    fit = lr.fit("y ~ x + z", table, exposure="x", labels={"x": "Sleep (hours)"})
    text = " ".join(sentences_of(fit.report(sections=["results"]).document, "results"))
    assert re.search(phrase, text) and not re.search("trend|each increase", text, re.IGNORECASE)
    spline, reference = lr.fit("y ~ rcs(x, 4) + z", table), float(numbers(r"Compared with (\S+) hours", text))
    quoted = re.findall(r"(\S+) \(95% CI (\S+)\) at (\S+) hours", text)
    assert len(quoted) == 2
    for *figures, value in quoted:
        assert_prints(
            " ".join(figures), *spline.odds_ratio("x", float(value), reference).iloc[0][FIGURES[:3]]
        )


def test_an_association_differs_only_after_holms_correction_and_then_has_its_ratios():
    frame, text = fitted("measured").subgroups().set_index("level"), prose(paper("measured"), "Results")
    p_value = frame["p_interaction"]["f"]
    assert_prints(numbers(r"differed by sex \((.*?)\)", text), p_value, 4 * p_value)
    quoted = numbers(r"The OR was (.*?\)) in women and (.*?\)) in men", text)
    assert_prints(quoted, *frame.loc[["f", "m"], FIGURES[:3]].to_numpy().ravel())
    more = ["sex", "smoker", "region", "dose", "arm"]
    assert len(more) * p_value > 0.05
    text = prose(lr.fit("y ~ bmi + age + sex + crp", rows(), exposure="bmi", subgroups=more).manuscript())
    assert "association differed" not in text
    assert_prints(numbers(r"with sex \((.*?)\) was not significant after Holm", text), p_value)


def test_only_ratios_on_one_side_of_1_are_called_stronger():
    table = bent(lambda x: 0.2 * x).assign(sex=lambda t: np.where(t["z"] > 0, "Men", "Women"))
    table["y"] |= (table["sex"] == "Men") & (table["x"] > 9)
    fit = lr.fit("y ~ x", table, exposure="x", subgroups=["sex"])
    quoted = numbers(r"stronger in men \((.*?)\) than in women \((.*?)\)", prose(fit.manuscript()))
    assert_prints(quoted, *fit.subgroups()[FIGURES[:3]].to_numpy().ravel())


def test_a_matched_study_is_written_as_one():
    table = pd.read_csv(ROOT / "tests/cases/designs/data/bdendo.csv")
    fit = lr.fit("cancer ~ estrogen + gall", table, matched="set", exposure="estrogen", subgroups=["age"])
    output = fit.manuscript()
    text = prose(output)
    assert "matched case–control study" in text and "Each case was matched with 4 controls." in text
    fewer = lr.fit("cancer ~ gall", table.assign(gall=table["gall"].mask(table.index == 1)), matched="set")
    assert "After exclusions, each case was matched with 3 or 4 controls." in prose(fewer.manuscript())
    assert not re.search("risk|prevalence|event|occurred", text, re.IGNORECASE)
    counts = pd.crosstab(table["estrogen"], table["cancer"])[[1, 0]]
    shares = 100 * counts / counts.sum()
    exposed = [(counts[k]["Yes"], counts[k].sum(), shares[k]["Yes"]) for k in (1, 0)]
    assert_prints(numbers(r"recorded estrogen in (.*?controls \S+)", text), *np.ravel(exposed))
    expected = {
        at(level, f"{name}, n (%)"): (counts[k][level], shares[k][level])
        for level in counts.index
        for k, name in ((1, "Cases"), (0, "Controls"))
    }
    assert_shows(table_of(output, "models").with_columns([0, 1]), expected)
    with pytest.raises(lr.LogitReportError, match="probabilities"):
        fit.table("risks")


def test_a_trial_has_its_events_by_arm_and_the_number_needed_to_treat():
    fit, text = fitted("trial"), prose(paper("trial"), "Results")
    placebo, treated = fit.adjusted_risks("drug").itertuples()
    crude, adjusted = fit.exposure_models()[FIGURES].to_numpy()
    events = rows().groupby("drug")["cured"].agg(["sum", "size", "mean"]) * [1, 1, 100]
    effects = contrasts_of(treated)
    needed = [math.ceil(-100 / difference) for difference in effects[:3]]
    cells = {
        "Events/N (%)": (events.loc["Indomethacin"], events.loc["Placebo"]),
        "Unadjusted OR (95% CI)": (crude[:3], 1),
        ("Unadjusted OR (95% CI)", "P"): (crude[3], math.nan),
        "Adjusted OR (95% CI)": (adjusted[:3], 1),
        ("Adjusted OR (95% CI)", "P"): (adjusted[3], math.nan),
        "Adjusted risk, % (95% CI)": [
            100 * np.array([r.risk, r.conf_low, r.conf_high]) for r in (treated, placebo)
        ],
        "Risk difference, percentage points (95% CI)": (effects[:3], 0),
        "Risk ratio (95% CI)": (effects[3:], 1),
        "Number needed to treat (95% CI)": (needed, math.nan),
    }
    expected = {at(row, arm): both[k] for row, both in cells.items() for k, arm in enumerate(events.index)}
    assert_shows(table_of(paper("trial"), "models"), expected)
    quoted = numbers("occurred in (.*?) in the indomethacin group and (.*?) in the placebo group", text)
    assert_prints(quoted, *events.to_numpy().ravel())
    assert_prints(numbers(r"lower with indomethacin than with placebo \((.*?)\)", text), *adjusted)
    assert_prints(numbers(r"to prevent one event was (.*?\))", text), *needed)
    assert "P" not in [column.title for column in table_of(paper("trial"), "characteristics").columns]


def test_a_trials_forest_counts_the_events_in_each_arm():
    columns = {
        column.title: column.texts for column in charts_of(paper("trial").document)["subgroups"].columns
    }
    for arm, own in rows().groupby("drug"):
        for place, some in {0: own, 2: own.query("sex == 'f'"), 3: own.query("sex == 'm'")}.items():
            assert_prints(columns[arm][place], some["cured"].sum(), len(some), 100 * some["cured"].mean())


def test_no_number_needed_to_treat_is_given_for_a_difference_that_may_be_zero():
    output = lr.fit("y ~ drug", rows().query("sex == 'm'").head(60), **TRIAL).manuscript()
    assert table_of(output, "models").rows[-1].cells[0].text == "—"
    assert "needed to treat" not in prose(output, "Results")


def test_each_sensitivity_analysis_is_a_row_under_its_outcome():
    others = {
        "Women": lr.fit("y ~ age + crp", rows(), subset="sex == 'f'"),
        "Clustered": lr.fit("y ~ age + sex + crp", rows(), cluster="site"),
        "Cure": lr.fit("cured ~ age + sex + crp", rows()),
    }
    main = lr.fit("y ~ age + sex + crp", rows(), exposure="age", units={"age": 5}, labels=LABELS)
    output, expected, ratios = main.manuscript(sensitivity=others), {}, {}
    for name, fit in {"Main analysis": main, **others}.items():
        slope, outcome = fit.coefficients().iloc[1], "cured" if name == "Cure" else "y"
        values = (rows().query("sex == 'f'") if name == "Women" else rows())[outcome]
        ratios[name] = np.exp(5 * slope[["estimate", "conf_low", "conf_high"]].to_numpy(float))
        cells = {
            "Events/N (%)": (values.sum(), len(values), 100 * values.mean()),
            "OR (95% CI)": ratios[name],
        }
        panel = "Outcome: cured" if name == "Cure" else "Outcome: death"
        expected |= {
            at(name, title, panel): cell for title, cell in (cells | {"P": slope["p_value"]}).items()
        }
    assert_shows(table_of(output, "sensitivity"), expected)
    text = prose(output)
    low, high = sorted([ratios["Clustered"], ratios["Women"]], key=tuple)
    assert_prints(numbers(r"ranged from (.*?\) to .*?\))", text), *low, *high)
    assert_prints(numbers(r"With cured as the outcome, the OR was (.*?\))", text), *ratios["Cure"])
    assert "“Women” does not adjust for sex." in text


def test_a_sensitivity_analysis_takes_the_main_reference_and_never_the_opposite_event():
    main = lr.fit("y ~ drug + age", rows(), exposure="drug", reference={"drug": "Placebo"})
    first, second = table_of(
        main.manuscript(sensitivity={"Same": lr.fit("y ~ drug + age", rows())}), "sensitivity"
    ).rows
    np.testing.assert_allclose(second.cells[1].values, first.cells[1].values, 1e-6)
    with pytest.raises(lr.LogitReportError, match=r"'Alive' has the baseline outcome 1.*event="):
        main.manuscript(sensitivity={"Alive": lr.fit("y ~ drug", rows(), event=0)})


def test_quartiles_of_whole_numbers_are_labelled_with_the_values_that_they_hold():
    table = bent(lambda x: 0.1 * x).round()
    models = table_of(lr.fit("y ~ x", table, exposure="x").manuscript(), "models")
    spans = table.groupby(pd.qcut(table["x"], 4))["x"].agg(["min", "max"]).astype(int).to_numpy()
    inner = [f"Q{k} ({low}–{high})" for k, (low, high) in enumerate(spans[1:3], 2)]
    assert [row.label for row in models.rows[2:6]] == [f"Q1 (≤{spans[0, 1]})", *inner, f"Q4 (≥{spans[3, 0]})"]


def test_under_a_curve_the_sensitivity_analyses_keep_the_main_quartiles():
    table = bent(lambda x: 0.1 * (x - 7) ** 2)
    output = lr.fit("y ~ x", table, exposure="x").manuscript(
        sensitivity={"Half": lr.fit("y ~ x", table, subset="z > 0")}
    )
    half = table.assign(quartile=pd.qcut(table["x"], 4, labels=list("abcd"))).query("z > 0")
    shown = [row.cells[1].values for row in table_of(output, "sensitivity").rows[-3:]]
    np.testing.assert_allclose(shown, lr.fit("y ~ quartile", half).contrasts()[FIGURES[:3]], 1e-6)


@pytest.mark.parametrize(
    ("formula", "options", "other", "mentions"),
    [
        ("y ~ arm", {"study": "trial"}, None, "exposure="),
        ("y ~ 1", {}, None, "at least one predictor"),
        ("y ~ bmi", {}, "y ~ bmi", "Name it with exposure="),
        ("y ~ bmi", {"exposure": "bmi"}, "y ~ age", "'Other' does not hold the exposure 'bmi'"),
    ],
)
def test_what_no_manuscript_can_be_made_of_is_refused(formula, options, other, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit(formula, rows(), **options).manuscript(sensitivity=other and {"Other": lr.fit(other, rows())})


@pytest.mark.parametrize(
    ("outcome", "base", "value", "noun"),
    [
        ("status", "Alive", "Died", "death"),
        ("birth weight", "Normal", "Low", "low birth weight"),
        ("infection", "Not infected", "Infected", "infection"),
        ("group", "Control", "Case", "being a case"),
        ("lung cancer", "Control", "Case", "lung cancer"),
        ("y", "0", "1", "the outcome"),
    ],
)
def test_an_event_is_named_by_a_noun(outcome, base, value, noun):
    assert event_noun(Words(), outcome, value, base) == noun


@pytest.mark.parametrize(("exposure", "multiplicative"), [(None, 0), ("smoker", 0), ("bmi", 1)])
def test_an_interaction_is_tested_once_on_each_scale(exposure, multiplicative):
    fit = lr.fit("y ~ smoker * sex + bmi", rows(), labels=LABELS, exposure=exposure)
    text = prose(fit.manuscript())
    assert text.count("(ratio of") == text.count("Multiplicative interaction was") == multiplicative
    assert text.count("(RERI ") == 1 and "clear evidence" not in text


@pytest.mark.parametrize(
    ("outcome", "reference", "said"),
    [
        (1, "low", "in 12 of 12 participants with high risk, so the OR for that group is infinite"),
        (0, "low", "in 0 of 12 participants with high risk, so the OR for that group is zero"),
        (1, "high", "in 12 of 12 participants with high risk, so some ORs that involve that group are zero"),
    ],
)
def test_an_infinite_ratio_comes_with_the_counts_that_cause_it(outcome, reference, said):
    table = pd.DataFrame({"y": [outcome] * 12 + [0, 1] * 15, "risk": ["high"] * 12 + ["low"] * 30})
    fit = lr.fit("y ~ risk", table, reference={"risk": reference})
    assert said in prose(fit.manuscript(), "Results")
    assert "12명" in prose(fit.manuscript(lang="ko"))


@pytest.mark.parametrize(
    ("study", "others", "these"),
    [(None, "those without death", "those with death"), ("case-control", "controls", "cases")],
)
def test_a_measurement_that_separates_is_put_into_words(study, others, these):
    table = rows().head(60).assign(y=lambda t: (t["bmi"] > 27) * 1)
    text = prose(lr.fit("y ~ bmi + age", table, labels=LABELS, study=study).manuscript(), "Results")
    low, high = table.query("y == 0")["bmi"].max(), table.query("y == 1")["bmi"].min()
    assert f"at most {low:g} kg/m² in all {others}, and at least {high:g} kg/m² in all {these}." in text
    assert "No OR could be estimated for age" in text and "no significant" not in text


def test_a_subgroups_caption_leaves_out_only_what_is_constant_in_it():
    fit = lr.fit("y ~ arm + age + sex", rows(), exposure="arm", subgroups=["sex", "age >= 60"])
    older = lr.fit("y ~ arm + age + sex", rows(), subset="age >= 60").odds_ratios().set_index("term")
    assert fit.subgroups()["odds_ratio"].iloc[-1] == pytest.approx(older["odds_ratio"]["arm"])
    assert "age and sex, except for any that is constant within the subgroup." in prose(fit.manuscript())


def test_a_ratio_that_rests_on_one_cluster_is_called_untested():
    table = rows().assign(site=lambda t: t.index % 20, city=lambda t: (t["site"] == 3) * 1)
    text = prose(lr.fit("y ~ age + city", table, cluster="site").manuscript(), "Results")
    assert "The association with city could not be tested." in text and "No OR" not in text


def test_a_variable_is_reported_if_only_its_joint_test_is_significant():
    counts = {"y": list("aabbcc"), "smoker": [0, 1] * 3, "n": [50, 50, 60, 40, 40, 60]}
    fit = lr.fit("y ~ smoker", counts, counts="n", labels={"smoker": "Smoking"})
    assert fit.contrasts()["p_value"].min() > 0.05 > fit.term_tests()["p_value"][0]
    assert "The overall test was significant for smoking" in prose(fit.manuscript())


def test_results_say_which_ratios_lose_significance_in_the_complete_cases():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"height": random.normal(size=600), "income": random.normal(size=600)})
    slope = np.where(table.index < 200, 0, 2)
    table["y"] = (random.random(600) < 1 / (1 + np.exp(-slope * table["height"]))).astype(int)
    table.loc[200:, "income"] = np.nan
    assert lr.fit("y ~ height + income", table).term_tests()["p_value"].min() > 0.05
    text = prose(lr.fit("y ~ height + income", table, impute=5).manuscript())
    assert "In the 200 participants with complete data, an OR for height was no longer significant" in text
    assert "ORs of continuous variables are per unit" in text.partition("Table S1. ")[2]


def test_outcomes_without_a_telling_name_keep_their_own_panels():
    table = rows().assign(event=rows()["cured"])
    other = {"Other": lr.fit("event ~ smoker", table)}
    text = prose(lr.fit("y ~ smoker", table, exposure="smoker").manuscript(sensitivity=other))
    assert "Outcome: y" in text and "Outcome: event" in text


def test_each_subgroup_panel_counts_the_two_levels_that_it_compares():
    fit = lr.fit("y ~ dose", rows(), exposure="dose", reference={"dose": "none"}, subgroups=["sex"])
    text = fit.table("subgroups").to_text()
    for (dose, _), y in rows().dropna(subset="y").groupby(["dose", "sex"], observed=True)["y"]:
        assert text.count(f" {y.sum():.0f}/{len(y)} ") == (2 if dose == "none" else 1)


def test_a_trials_baseline_has_what_its_subgroups_go_by():
    fit = lr.fit("y ~ drug", rows(), subgroups=["sex", "age >= 60", "site"], cluster="site", **TRIAL)
    baseline, known = fit.characteristics().drop_duplicates("variable"), rows().dropna(subset="y")
    assert list(baseline["variable"]) == ["drug", "sex", "age"]
    assert baseline["mean"].iloc[2] == pytest.approx(known["age"].mean())


@pytest.mark.parametrize(
    ("term", "method", "row"),
    [
        ("log2(crp + 1)", "base-2 logarithm of C-reactive protein, after adding 1 mg/L", "Log₂-transformed"),
        ("log1p(crp)", "natural logarithm of C-reactive protein, after adding 1 mg/L", "Log-transformed"),
        ("sqrt(crp)", "square root of C-reactive protein", "Square-root-transformed C"),
        ("scale(crp)", "standardised C-reactive protein", "Standardised C-reactive protein, per SD"),
        ("rcs(log(crp), 3)", "log-transformed C-reactive protein with a restricted cubic", "C-reactive"),
    ],
)
def test_a_transformation_is_put_into_words(term, method, row):
    output = lr.fit(f"y ~ {term}", rows(), labels=LABELS).manuscript()
    assert method in prose(output, "Methods") and row in prose(output).partition("Table 2. ")[2]
    assert not re.search(r"\w\(", prose(output))


@pytest.mark.parametrize("propensity", [None, "ate"])
def test_methods_give_every_transformation_of_a_study_of_one_exposure(propensity):
    exposure = "arm" if propensity else "crp"
    fit = lr.fit("y ~ arm + log(crp + 1) + sqrt(age)", rows(), exposure=exposure, labels=LABELS)
    methods = prose(fit.manuscript(propensity=propensity), "Methods")
    assert "after adding 1 mg/L" in methods and "square root of age" in methods


def test_methods_and_table_give_the_same_cut_points():
    fit = lr.fit("y ~ quantiles(income, 3)", rows(), **SURVEY)
    low, high = numbers(r"weighted quantiles \((\S+) and (\S+)\)", prose(fit.manuscript())).split()
    assert f"Q2 (>{low} to {high})" in prose(fit.manuscript())


def test_a_users_text_stays_text_in_a_manuscript():
    table = rows().assign(
        region=lambda t: t["region"].map(dict(zip(["east", "north", "west"], HOSTILE, strict=False)))
    )
    fit = lr.fit("y ~ region + sex", table, study="trial", exposure="region", labels={"y": "<b>{0}</b>"})
    html = fit.manuscript(sensitivity={"<i>{x}": fit}).to_html()
    assert not re.search(r"<img src=x|<b>\{|<i>\{", html) and "&lt;i&gt;{x}" in html
