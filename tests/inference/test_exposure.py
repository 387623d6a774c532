"""An exposure's models and subgroups, against R (tests/r/paper.R) and against fits made by hand."""

import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from studies import ANSWERS, DOSES, STUDIES, SURVEY, cohort, study

import logit_report as lr
from logit_report.inference.exposure import refits
from logit_report.inference.exposure.subgroups import holm

FIGURES = ["odds_ratio", "conf_low", "conf_high", "p_value"]
# lme4 and VGAM stop sooner than glm does.
TOLERANCES = {"random": 2e-3, "multinomial": 1e-5}


def close(found, expected, tolerance=1e-6):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), tolerance, 1e-12)


def models(formula, data=None, **options):
    frame = lr.fit(formula, cohort() if data is None else data, **options).exposure_models()
    return frame.set_index(["model", "contrast"])


@pytest.mark.parametrize("name", ANSWERS["models"])
def test_models_and_subgroups_match_r(name):
    fit, answers, tolerance = study(name), ANSWERS["models"][name], TOLERANCES.get(name, 1e-6)
    frame = fit.exposure_models()
    is_test = frame["contrast"].isin(["trend", "nonlinear"])
    close(frame.loc[~is_test, FIGURES], answers["ratios"], tolerance)
    close(frame.loc[is_test, "p_value"], answers["tests"], tolerance)
    close(fit.subgroups()[[*FIGURES, "p_interaction"]], answers["subgroups"], tolerance)


def test_the_frames_have_the_documented_columns_and_counts():
    fit, table = study("measured"), cohort()
    frame, groups = fit.exposure_models(), fit.subgroups()
    assert list(frame) == ["model", "contrast", "nobs", "events", *FIGURES]
    assert list(groups) == ["variable", "level", "nobs", "events", *FIGURES, "p_interaction"]
    assert frame["contrast"].tolist() == ["linear", "Q2", "Q3", "Q4", "trend", "nonlinear"] * 3
    quartiles = table.groupby(pd.qcut(table["bmi"], 4))["y"].agg(["size", "sum"]).to_numpy().tolist()
    everyone = [len(table), table["y"].sum()]
    assert frame[["nobs", "events"]].to_numpy().tolist() == [everyone, *quartiles[1:], everyone, everyone] * 3
    median = table["income"].quantile(0.5, "lower")
    assert groups["level"].tolist() == ["f", "m", "no", "yes", "False", "True", f"≤{median}", f">{median}"]
    chosen = [table["smoker"] == "yes", table["age"] >= 60, table["income"] > median]
    assert groups["nobs"][3::2].tolist() == [rows.sum() for rows in chosen]
    assert groups["events"][3::2].tolist() == [table["y"][rows].sum() for rows in chosen]


@pytest.mark.parametrize(
    "form",
    ["rcs(bmi, 4)", "quantiles(bmi, 4)", "poly(bmi, 2)", "bmi + I(bmi**2)", "bmi * sex", "bmi + bmi:sex"],
)
def test_the_exposures_form_in_the_formula_does_not_change_the_models(form):
    covariates = "age" if "sex" in form else "age + sex"
    found = models(f"y ~ {form} + {covariates}", exposure="bmi")
    pd.testing.assert_frame_equal(found, models("y ~ bmi + age + sex", exposure="bmi"), rtol=1e-6)


@pytest.mark.parametrize("form", ["rcs(bmi, 4)", "quantiles(bmi, 4)", "bmi * dose"])
def test_nor_does_it_change_the_subgroups(form):
    found, expected = (
        lr.fit(f"y ~ {term} + dose + age", cohort(), exposure="bmi", subgroups=["dose"]).subgroups()
        for term in (form, "bmi")
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6)


def test_an_arm_is_compared_whatever_its_two_numbers():
    table = cohort().assign(arm=5 * cohort()["arm"] + 1)
    fit = lr.fit(STUDIES["arm"][0], table, **STUDIES["arm"][1])
    close(fit.exposure_models()[FIGURES], ANSWERS["models"]["arm"]["ratios"])
    close(fit.subgroups()[[*FIGURES, "p_interaction"]], ANSWERS["models"]["arm"]["subgroups"])


def test_another_quartile_can_be_the_reference():
    found = models("y ~ quantiles(bmi, 4) + age", exposure="bmi", reference={"bmi": "Q3"})["odds_ratio"]
    close(found[2, "Q1"], 1 / models("y ~ bmi + age", exposure="bmi")["odds_ratio"][2, "Q3"])


def test_the_formulas_own_bands_and_knots_are_used():
    banded = lr.fit("y ~ cut(bmi, [25, 30]) + age", cohort(), exposure="bmi")
    found = banded.exposure_models().query("model == 2").set_index("contrast")
    close(found.loc[["25 to <30", "≥30"], FIGURES], banded.odds_ratios()[FIGURES][1:3])
    curved = lr.fit("y ~ rcs(bmi, 5) + age", cohort(), exposure="bmi")
    bends = ", ".join(f"{term} = 0" for term in curved.coefficients()["term"][2:5])
    close(curved.exposure_models()["p_value"].iloc[-1], curved.wald_test(bends)["p_value"])


def test_a_variable_that_interacts_with_the_exposure_gives_subgroups():
    fit = lr.fit("y ~ bmi * sex + age", cohort(), exposure="bmi")
    assert fit.subgroups()["level"].tolist() == ["f", "m"]
    multiplied = lr.fit("y ~ (age + bmi) * sex", cohort())
    close(fit.subgroups()["p_interaction"], [multiplied.term_tests()["p_value"].iloc[-1]] * 2)


def test_holms_correction_is_rs():
    """As `p.adjust(c(0.04, NA, 0.01, 0.03, 0.9), "holm")`."""
    close(holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9])), [0.09, np.nan, 0.04, 0.09, 0.9])


def test_matched_sets_are_never_split():
    """Among women with gall-bladder disease alone, too few sets would be left to give a ratio."""
    table = pd.read_csv(ROOT / "tests/cases/designs/data/bdendo.csv")
    found = lr.fit("cancer ~ estrogen + gall", table, matched="set", exposure="estrogen", subgroups=["gall"])
    multiplied = lr.fit("cancer ~ estrogen * gall", table, matched="set")
    close(found.subgroups()[FIGURES], multiplied.contrasts().query("term == 'estrogen'")[FIGURES])


def test_a_small_subgroup_stays_in_its_sets_but_out_of_the_test():
    table = cohort().assign(ward=lambda t: np.where(t.index < 9, "c", t["sex"]))
    found = lr.fit("y ~ bmi", table, matched="set", exposure="bmi", subgroups=["ward"]).subgroups()
    multiplied = lr.fit("y ~ bmi * ward", table, matched="set", reference={"ward": "f"})
    assert found["odds_ratio"].isna().tolist() == [True, False, False]
    close(found["p_interaction"], [multiplied.coefficients()["p_value"].iloc[-1]] * 3)


def test_every_model_uses_the_rows_that_the_full_one_can():
    found = models("y ~ bmi + income", exposure="bmi")
    expected = models("y ~ bmi + income", cohort().dropna(subset="income"), exposure="bmi")
    pd.testing.assert_frame_equal(found, expected)
    assert found.loc[(1, "linear"), "nobs"] == cohort()["income"].count()


def test_only_ranked_levels_have_a_trend():
    assert "trend" not in set(study("factor").exposure_models()["contrast"])
    typed = cohort().assign(dose=pd.Categorical(cohort()["dose"], DOSES, ordered=True))
    ranked = lr.fit("y ~ rank + age", cohort().assign(rank=typed["dose"].cat.codes)).term_tests()
    close(models("y ~ dose + age", typed, exposure="dose").loc[(2, "trend"), "p_value"], ranked["p_value"][0])


def test_counts_stand_for_their_rows():
    table = cohort()[["y", "age", "sex"]]
    options = {"exposure": "age", "subgroups": ["sex"]}
    grouped = lr.fit("y ~ age + sex", table.value_counts().reset_index(), counts="count", **options)
    for method in ("exposure_models", "subgroups", "characteristics"):
        expected = getattr(lr.fit("y ~ age + sex", table, **options), method)()
        pd.testing.assert_frame_equal(getattr(grouped, method)(), expected, rtol=1e-6, check_dtype=False)


def test_imputed_copies_are_refitted_and_pooled():
    table, rng = cohort(), np.random.default_rng(0)
    copies = pd.concat(
        table.assign(copy=k, income=table["income"].fillna(pd.Series(rng.normal(50, 12, len(table)))))
        for k in (1, 2, 3)
    ).reset_index(drop=True)
    fit = lr.fit("y ~ income + age", copies, imputed="copy", exposure="income", subgroups=["sex"])
    crude = lr.fit("y ~ income", copies, imputed="copy").odds_ratios()
    men = lr.fit("y ~ income + age", copies, imputed="copy", subset="sex == 'm'").odds_ratios()
    close(fit.exposure_models()[FIGURES].iloc[0], crude[FIGURES].iloc[1])
    close(fit.subgroups()[FIGURES].iloc[1], men[FIGURES].iloc[1])


def test_a_condition_meets_its_limit_exactly():
    table = cohort().assign(x=lambda t: np.where(t.index % 3, t["bmi"] * 3.7, 0.1))
    found = lr.fit("y ~ age + x", table, exposure="age", subgroups=["x <= 0.1"]).subgroups()
    assert found["nobs"].tolist() == [400, 200]


def awkward():
    """Ward a is ordinary, b has no events, c has three, and in d the arm decides the outcome."""
    table = cohort().assign(ward=np.repeat(list("aaabcd"), 100))
    for ward, outcome in {"b": 0, "c": table.index % 100 < 3, "d": table["arm"]}.items():
        table["y"] = table["y"].mask(table["ward"] == ward, outcome).astype(int)
    return table


def test_a_subgroup_that_is_too_small_or_separated_says_so():
    fit = lr.fit("y ~ arm + age", awkward(), exposure="arm", subgroups=["ward"])
    ratios = fit.subgroups().set_index("level")["odds_ratio"]
    assert np.isfinite(ratios["a"]) and ratios[["b", "c"]].isna().all() and ratios["d"] == np.inf
    (table,) = fit.table("subgroups").document.tables
    texts = {row.label: row.cells[1].text for row in table.rows}
    assert (texts["b"], texts["c"]) == ("no events", "too small")
    assert texts["d"].startswith("separated: ∞")


def test_a_subgroup_without_the_reference_level_has_no_ratios():
    table = cohort()
    table = table[(table["sex"] == "f") | (table["region"] != "east")]
    found = lr.fit("y ~ region + age", table, exposure="region", subgroups=["sex"]).subgroups()
    assert found["odds_ratio"].isna().tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"exposure": "bmj"}, "exposure= names 'bmj'.*Did you mean 'bmi'"),
        ({"exposure": "y"}, "is the outcome"),
        ({"exposure": "bmi", "adjust": [["crp"]]}, "adjust= names 'crp', which is not in the formula"),
        ({"exposure": "bmi", "adjust": [["bmi", "age"]]}, "'bmi' is the exposure"),
        ({"exposure": "sex", "subgroups": ["sex"]}, "'sex' is the exposure"),
        ({"exposure": "bmi", "subgroups": ["y"]}, "by the outcome"),
        ({"exposure": "bmi", "subgroups": ["dose"], "subset": "dose == 'low'"}, "'dose'.*a single value"),
    ],
)
def test_a_wrong_study_is_refused_when_fitting(options, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit("y ~ bmi + age + sex", cohort(), **options)


def test_without_an_exposure_the_methods_say_what_is_missing():
    with pytest.raises(lr.LogitReportError, match="exposure="):
        lr.fit("y ~ bmi", cohort()).exposure_models()


def test_nothing_is_refitted_twice(monkeypatch, tmp_path):
    calls, refit = [], refits.refit
    monkeypatch.setattr(refits, "refit", lambda *given: calls.append(1) or refit(*given))
    fit = lr.fit("y ~ bmi + age + sex", cohort(), exposure="bmi", adjust=["age"], subgroups=["sex"])
    fit.report().to_text(), fit.exposure_models(), fit.subgroups(), fit.table("models")
    assert len(calls) == 3 * 4 - 1 + 2  # the forms in each model but the fit itself, and the subgroups


@pytest.mark.parametrize("source", ["streamed", "dask"])
def test_rows_that_are_not_in_memory_give_the_same(source, tmp_path):
    formula, options = STUDIES["measured"]
    options = options | SURVEY
    cohort().to_parquet(tmp_path / "cohort.parquet", row_group_size=130)
    if source == "dask":
        fit = lr.fit(
            formula, pytest.importorskip("dask.dataframe").from_pandas(cohort(), npartitions=3), **options
        )
    else:
        fit = lr.fit(formula, tmp_path / "cohort.parquet", memory=1000, **options)
    assert not fit._model.blocks.resident
    expected = lr.fit(formula, cohort(), **options)
    for method, arguments in (("exposure_models", ()), ("subgroups", ()), ("characteristics", ["bmi"])):
        found = getattr(fit, method)(*arguments)
        pd.testing.assert_frame_equal(found, getattr(expected, method)(*arguments), rtol=1e-5)


@pytest.mark.parametrize("shown", [{"units": {"lwt": 10}}, {"reference": {"lwt": 120}}])
def test_how_an_exposure_is_shown_never_changes_its_form(shown):
    fit = lr.fit("low ~ log(lwt) + age", ROOT / "examples/birthwt.csv", exposure="lwt", **shown)
    plain = lr.fit("low ~ log(lwt) + age", ROOT / "examples/birthwt.csv", exposure="lwt")
    pd.testing.assert_frame_equal(fit.exposure_models(), plain.exposure_models())
    assert "log(lwt)" in fit.report().to_markdown()
