"""Each ratio's own P, cases and controls, a journal's footnotes, and capitals."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf
from samples import numbers, prose, read, row, rows_of, sample

import logit_report as lr
from logit_report.api.presentation import context_of
from logit_report.report.sections.odds import main_table
from logit_report.report.wording.capitals import capitalised, uncapitalised, uncapitalised_level
from logit_report.report.wording.catalogue import Words


def test_each_p_is_that_of_the_ratio_before_it():
    data = read("birthwt")
    crude, adjusted = (smf.logit(f"low ~ {terms}", data).fit(disp=0) for terms in ("race", "race + smoke"))
    fit = lr.fit("low ~ race + smoke", data)
    table = fit.table(columns=["crude", "p", "adjusted", "p"])
    assert row(table, "white")[1::2] == [f"{peer.pvalues['race[T.white]']:.3f}" for peer in (crude, adjusted)]
    joint = [peer.wald_test_terms(scalar=True).table["pvalue"]["race"] for peer in (crude, adjusted)]
    assert row(table, "race") == [f"{p:.3f}" for p in joint]
    assert row(fit.table(columns=["crude", "p"]), "white") == row(table, "white")[:2]
    assert row(fit.table(columns=["p", "adjusted"]), "white") == row(table, "white")[:1:-1]


def test_a_case_control_study_counts_cases_and_controls_and_no_events():
    data = read("birthwt")
    table = lr.fit("low ~ race + smoke", data, study="case-control").table()
    assert rows_of(table)[0][1:3] == ["Cases, n (%)", "Controls, n (%)"]
    for cell, code in zip(row(table, "black"), (1, 0), strict=False):
        is_black = data["race"][data["low"] == code] == "black"
        assert cell == f"{is_black.sum()} ({100 * is_black.mean():.1f})"
    assert "59 cases and 130 controls" in prose(table)
    assert "event" not in prose(table).lower()


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("kind", ["binary", "survey", "ordinal", "multinomial", "interaction"])
def test_a_journals_footnote_fits_three_lines(kind, lang):
    table = main_table(replace(context_of(sample(kind)._model, {"lang": lang}), for_journal=True))
    assert 0 < sum(map(len, table.notes)) <= 3 * (135 if lang == "en" else 75)


@pytest.mark.parametrize(
    ("label", "in_table", "in_sentence"),
    [
        ("body mass index", "Body mass index", "body mass index"),
        ("Body Mass Index", "Body Mass Index", "body mass index"),
        ("Living in Seoul", "Living in Seoul", "living in Seoul"),
        ("Serum CRP", "Serum CRP", "serum CRP"),
        ("bmi", "BMI", "bmi"),
        *((name, name, name) for name in ("pH", "eGFR", "x1", "ses_score", "log(dose)", "μg dose", "나이")),
        *(
            (name, name, name)
            for name in ("Apgar score", "Glasgow Coma Scale", "HbA1c", "C-reactive protein")
        ),
    ],
)
def test_a_label_has_a_capital_in_a_table_and_none_in_a_sentence(label, in_table, in_sentence):
    assert (capitalised(label, Words()), uncapitalised(label, Words())) == (in_table, in_sentence)


def test_a_level_keeps_its_capital_unless_it_is_a_common_word():
    assert [uncapitalised_level(level, Words()) for level in ("Placebo", "Seoul")] == ["placebo", "Seoul"]


def test_a_question_stays_out_of_sentences():
    question = "Did you smoke while you were pregnant?"
    fit = lr.fit("low ~ smoke + age", read("birthwt"), labels={"smoke": question})
    assert row(fit.table(), question)
    assert question[1:] not in prose(fit.report(sections=["summary"]))


def test_a_csv_file_keeps_the_datas_own_spelling(tmp_path):
    assert "\nblack," in sample("binary").table().save(tmp_path / "t.csv").read_text("utf-8-sig")


def test_a_described_column_has_a_crude_ratio_from_the_rows_that_have_it():
    data = read("birthwt")
    data.loc[:19, "lwt"] = None
    fit = lr.fit("low ~ smoke + age", data, describe=["lwt", "race"])
    peer = smf.logit("low ~ lwt", data).fit(disp=0)
    ratio, p = row(fit.table(), "lwt")
    assert numbers(ratio) == pytest.approx(
        np.exp([peer.params["lwt"], *peer.conf_int().loc["lwt"]]), abs=5e-3
    )
    assert p == f"{peer.pvalues['lwt']:.3f}"
    assert fit.crude().set_index("term")["p_value"]["lwt"] == pytest.approx(peer.pvalues["lwt"])
    assert row(fit.table(), "white")[0] == "23/96 (24.0)"
    assert "lwt (n = 169)" in prose(fit.table())
    assert "lwt" not in prose(fit.table(columns=["adjusted", "p"])).lower()


def test_a_condition_is_put_into_words():
    fit = lr.fit("low ~ I(age >= 25)", read("birthwt"), labels={"age": "Age (years)"})
    assert row(fit.table(), "Age ≥25 years")


def test_probabilities_that_are_asked_of_a_case_control_study_come_with_a_warning(monkeypatch):
    monkeypatch.setattr("logit_report.report.writers.drawing.figure", lambda chart: chart.caption)
    for study in ("case-control", "cohort"):
        fit = lr.fit("low ~ age", read("birthwt"), study=study)
        texts = list(map(fit.figure, ("probability:age", "calibration", "decision_curve")))
        texts += [prose(fit.table("equation")), prose(fit.textbook(sections=["prediction"]))]
        assert {"how many cases and controls were chosen" in text for text in texts} == {study != "cohort"}
    with pytest.raises(lr.LogitReportError, match="no absolute risks"):
        lr.fit("low ~ age", read("birthwt"), study="case-control").figure("nomogram")


def test_the_report_of_a_case_control_study_states_no_absolute_risk():
    text = prose(lr.fit("low ~ smoke + age", read("birthwt"), study="case-control").report()).lower()
    assert not [
        word for word in ("risk ratio", "predicted probability", "predictive", "brier") if word in text
    ]
