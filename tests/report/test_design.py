"""Each design's report is whole and clean, and its own tables and chart show the frames' numbers."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pinned import assert_close, assert_prints, assert_shows, at, charts_of, said, sentences_of, words
from samples import ROOT

import logit_report as lr

DATA = ROOT / "tests/cases/designs/data"
SURVEY = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
FITS = {
    "survey": ("hi_chol ~ race + female", "nhanes", SURVEY | {"subset": "age != '00 to 19'"}),
    "matched": ("cancer ~ gall + obese + age", "bdendo", {"matched": "set"}),
    "random": ("present ~ treatment + week + (1 | child)", "bacteria", {}),
    "ordinal": ("rating ~ temp + (1 | judge)", "wine", {"ordinal": True}),
    "imputed": ("diabetes ~ glu + skin + age", "pima_imputed", {"imputed": "imputation"}),
    "impute": ("cancer ~ gall + obese + age", "bdendo", {"matched": "set", "impute": 3}),
}


@cache
def fitted(kind):
    formula, data, options = FITS[kind]
    return lr.fit(formula, DATA / f"{data}.csv", **options)


def table(kind, name):
    return next(fitted(kind).table(name).document.tables)


@pytest.mark.parametrize("kind", FITS)
def test_every_design_has_a_clean_report_in_both_languages(kind, tmp_path):
    for lang in ("en", "ko"):
        report = fitted(kind).report(lang=lang)
        assert "design" in [section.key for section in report.document.sections]
        assert not re.search(r"\b(nan|inf|None)\b", report.to_text())
    assert json.loads(report.save(tmp_path / "all.json").read_text("utf-8"))["statistics"]["nobs"] > 0


def test_the_survey_table():
    rows = pd.read_csv(DATA / "nhanes.csv").dropna().query("age != '00 to 19'")
    units, strata = len(rows.groupby(["stratum", "psu"])), rows.stratum.nunique()
    figures = {
        "nobs": len(rows),
        "weighted_nobs": rows.weight.sum(),
        "effective_nobs": rows.weight.sum() ** 2 / (rows.weight**2).sum(),
        "strata": strata,
        "clusters": units,
        "design_df": units - strata,
    }
    expected = {at(words(f"design.{name}"), words("column.value")): value for name, value in figures.items()}
    assert_shows(table("survey", "survey"), expected)


def test_the_table_of_sets():
    sets = pd.read_csv(DATA / "bdendo.csv").dropna(subset="obese").groupby("set").cancer
    shapes = (sets.sum().astype(str) + ":" + (sets.size() - sets.sum()).astype(str)).value_counts()
    assert_shows(
        table("matched", "sets"), {at(shape, words("design.sets")): n for shape, n in shapes.items()}
    )


def test_the_table_of_the_spread():
    spread, shown = fitted("random").group_spread(), table("random", "spread")
    column = shown.columns[0].title
    expected = {
        at(words(f"design.{r.term}"), column): (r.estimate, r.conf_low, r.conf_high)
        for r in spread.itertuples()
    }
    assert_shows(shown, expected | {at(words("design.spread_test"), column): spread["p_value"][0]})
    (sentence,) = said("design.spread", sentences_of(fitted("random").report().document, "summary"))
    assert_prints(" ".join([sentence["icc"], sentence["ratio"]]), *spread["estimate"][1:])


def test_the_caterpillar_ranks_the_groups_and_names_none():
    report, effects = fitted("random").report(), fitted("random").group_effects().sort_values("estimate")
    (series,) = charts_of(report.document)["groups"].series
    assert_close(
        [series.y, series.low, series.high], np.exp(effects[["estimate", "conf_low", "conf_high"]].T)
    )
    assert list(series.x) == list(range(1, 51))
    assert not any(name in report.to_text() for name in effects["group"])


def test_the_tables_of_an_imputed_fit():
    gaps = pd.read_csv(DATA / "pima_imputed.csv").query("imputation == 0").skin.isna()
    counts = {
        at("skin", words("design.imputed")): gaps.sum(),
        at("skin", words("column.percent")): 100 * gaps.mean(),
    }
    assert_shows(table("imputed", "imputed"), counts)
    shown, expected = table("imputed", "complete_cases"), {}
    ratio = shown.columns[0].title
    pooled, complete = (
        words("design.pooled", count=300),
        words("design.complete", count=300 - int(gaps.sum())),
    )
    for r in fitted("imputed").complete_cases().itertuples():
        row = r.term if r.comparison == "per 1" else (r.term, r.comparison)
        expected[at(row, ratio, pooled)] = r.odds_ratio, r.conf_low, r.conf_high
        expected[at(row, words("design.missing_information"), pooled)] = r.missing_information
        expected[at(row, ratio, complete)] = r.complete_odds_ratio, r.complete_conf_low, r.complete_conf_high
    assert_shows(shown, expected)


@pytest.mark.parametrize("name", ["survey", "sets", "spread", "imputed", "complete_cases"])
def test_a_table_of_another_design_names_the_option(name):
    with pytest.raises(lr.LogitReportError, match=r"\w=|\(1 \| site\)"):
        lr.fit("diabetes ~ glu", DATA / "pima_train.csv").table(name)


def test_a_title_rounds_the_mean_number_of_events_over_imputed_outcomes():
    copies = [
        pd.DataFrame({"copy": copy, "x": np.arange(40) % 7, "y": (np.arange(40) < events).astype(int)})
        for copy, events in enumerate([15, 16, 16], 1)
    ]
    fit = lr.fit("y ~ x", pd.concat(copies), imputed="copy")
    assert "16 events in 40" in next(fit.table().document.tables).title


def test_only_gaps_that_cost_rows_are_reasons_for_leaving_out_and_imputation_is_described_once():
    table = pd.read_csv(ROOT / "examples/birthwt.csv").assign(w=1.0)
    for name, rows in {"low": [0, 1], "w": [2], "age": range(5, 20), "lwt": range(30, 60)}.items():
        table[name] = table[name].mask(table.index.isin(rows))
    fit = lr.fit("low ~ age + smoke", table, weights="w", impute=2, auxiliary=["lwt"], exposure="smoke")
    assert "we left out 3 for missing values (low in 2 and w in 1)" in " ".join(fit.notes)
    methods = fit.report(sections=["methods"]).to_markdown()
    assert methods.count("by chained equations") == 1


def test_an_ordinal_model_with_a_random_intercept_is_named_as_both():
    assert "random-intercept proportional-odds" in fitted("ordinal").report().to_markdown()


def test_identifiers_that_differ_in_case_stay_apart_and_are_not_named():
    table = pd.read_csv(ROOT / "examples/birthwt.csv")
    fit = lr.fit("low ~ age", table.assign(ward=np.resize(list("abcdeA"), len(table))), cluster="ward")
    assert fit.statistics()["clusters"] == 6
    assert fit.notes == ["Some values of ward differ only in letter case. They count as different."]


def test_a_paper_does_not_claim_to_adjust_for_what_was_matched_on():
    study = {"matched": "set", "exposure": "induced", "adjust": [["parity"]]}
    sets = pd.read_csv(ROOT / "examples/infert.csv").eval("parity = set % 3")
    fit = lr.fit("case ~ induced + spontaneous + parity", sets, **study)
    without = lr.fit("case ~ induced + spontaneous", sets, **study | {"adjust": []})
    pd.testing.assert_frame_equal(fit.exposure_models(), without.exposure_models())
    assert not re.search("adjusted for [^.]*parity", fit.report().to_markdown())


@pytest.mark.parametrize(("kind", "is_f"), [("survey", True), ("imputed", True), ("random", False)])
def test_tables_of_tests_say_when_p_is_from_f(kind, is_f):
    for name in ("tests", "global_tests"):
        assert (words("footnote.referred_to_f") in " ".join(table(kind, name).notes)) == is_f


def test_the_summary_says_that_values_were_imputed():
    summary = sentences_of(fitted("impute").report().document, "summary")
    assert said("summary.imputed", summary) == [{"count": "3"}]
