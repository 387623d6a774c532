"""Table 1: every number held to `characteristics()`, and its wording for each kind of reader."""

import re

import numpy as np
import pandas as pd
import pytest
from pinned import assert_shows, at, cells_of, column, labelled, words
from samples import prose, read
from studies import STUDIES, SURVEY, cohort, study

import logit_report as lr


def assert_table_one(table, frame, test):
    expected, over = {}, table.columns[1].group
    has_gaps = frame["missing"].any()
    for row in frame.itertuples():
        where = (column("all"),) if pd.isna(row.group) else (labelled(table, row.group), over)
        expected[at(column("n"), *where)] = row.nobs
        if isinstance(row.level, str):
            label, figures = words("data.shares", name=row.variable), (row.count, row.percent)
            if row.level in ("0", "no"):
                continue
            expected[at(label if row.level in ("1", "yes") else (label, row.level), *where)] = figures
        elif np.isnan(row.median):
            label = words("data.mean", name=row.variable)
            expected[at(label, *where)] = row.mean, row.sd
        else:
            label = words("paper.table_one.median", name=row.variable)
            expected[at(label, *where)] = row.median, row.q1, row.q3
        expected[at(label, column("p") if test == "p" else "SMD")] = row.p_value if test == "p" else row.smd
        if has_gaps:
            expected[at(label, "Missing")] = row.missing
    if table.rows[1].label in ("Clusters", "Matched sets"):
        table.rows.pop(1)
    assert_shows(table, expected)


@pytest.mark.parametrize("name", STUDIES)
def test_table_one(name):
    fit = study(name)
    (table,) = fit.table("characteristics", test="p").document.tables
    assert_table_one(table, fit.characteristics(STUDIES[name][1]["exposure"]), "p")


def test_table_one_of_a_plain_fit_goes_by_the_outcome_or_as_asked():
    fit = lr.fit("y ~ income + crp + region + arm", cohort(), cluster="site")
    for by in (None, "region"):
        (table,) = fit.table("characteristics", by=by).document.tables
        groups = [rows for _, rows in cohort().dropna(subset="income").groupby(by or "y")]
        assert [cell.values[0] for cell in table.rows[1].cells] == [
            24,
            *(g["site"].nunique() for g in groups),
        ]
        assert table.columns[0].parts == ["Mean, median or n", "SD, lower quartile or %", "Upper quartile"]
        assert_table_one(table, fit.characteristics(by), "smd")
    assert "SMD" not in prose(fit.table("characteristics", test="none"))
    assert "from Wald, rank or Rao–Scott tests" in prose(fit.table("characteristics", test="p"))


def test_table_one_counts_people():
    births = read("birthwt")
    grouped = births.value_counts(["low", "lwt", "race"]).reset_index()
    same = lr.fit("low ~ lwt + race", grouped, counts="count").table("characteristics", test="p")
    assert same.to_text() == lr.fit("low ~ lwt + race", births).table("characteristics", test="p").to_text()


def first_table(output):
    return next(table for table in output.document.tables if table.key == "characteristics")


def test_a_thesis_has_each_statistic_beside_its_p():
    fit = lr.fit("low ~ age + lwt + race + ht", read("birthwt")[100:])
    table = first_table(fit.table("characteristics", test="statistic", digits=3))
    tests = fit.characteristics().drop_duplicates("variable")
    assert [header.title for header in table.columns[-2:]] == ["χ², t or z", "P"]
    rows = [row for row in table.rows[1:] if not row.indent]
    for row, test in zip(rows, tests.itertuples(), strict=True):
        statistic, p = row.cells[-2:]
        assert statistic.text.replace("−", "-") == ("" if test.test == "fisher" else f"{test.statistic:.3f}")
        assert p.values == (test.p_value,)
        assert p.text.endswith("†") == (test.test == "fisher")
    assert re.fullmatch(r"\d+\.\d{3} \(\d\.\d{3}\)", rows[0].cells[0].text)
    assert "†Fisher’s exact test." in table.notes[0]


def test_cases_come_before_controls():
    table = first_table(lr.fit("y ~ age", cohort(), study="case-control").manuscript())
    assert table.title == "Characteristics of cases and controls"
    for title, y in (("Cases", 1), ("Controls", 0)):
        ages = cohort()["age"][cohort()["y"] == y]
        assert cells_of(table)[at("age, mean (SD)", title)].values == pytest.approx((ages.mean(), ages.std()))
    assert [header.title for header in table.columns] == ["All", "Cases", "Controls", "P"]


def test_a_matching_variable_is_not_tested_though_the_sets_differ_in_size():
    rows = cohort().assign(town=lambda t: t["set"] % 7 + 0.5)
    rows = rows[(rows["y"] == 1) | (rows.index % 5 > 0)]
    table = first_table(
        lr.fit("y ~ age", rows, matched="set", describe=["town"]).table("characteristics", test="p")
    )
    assert [bool(row.cells[-1].values) for row in table.rows[-2:]] == [True, False]
    assert "A dash marks a matching variable." in table.notes[0]


def test_the_reference_comes_first_unless_the_levels_have_an_order():
    reference = {"region": "west", "dose": "low"}
    fit = lr.fit("y ~ region + dose", cohort(), reference=reference, levels={"dose": ["none", "low", "high"]})
    levels = [row.label for row in first_table(fit.table("characteristics")).rows if row.indent]
    assert (levels[0], levels[-3:]) == ("west", ["none", "low", "high"])


def test_a_trial_shows_its_baseline_by_arm_without_tests():
    table = first_table(
        lr.fit("y ~ arm + age + (1 | site)", cohort(), study="trial", exposure="arm").manuscript()
    )
    assert [row.label for row in table.rows] == ["N", "age, mean (SD)"]
    assert len(table.columns) == 3


def test_a_journal_counts_as_missing_only_those_who_were_analysed():
    fit = lr.fit("y ~ income + age", cohort(), describe=["smoker"])
    gaps = cohort().dropna(subset="income")["smoker"].isna().sum()
    for output, excluded in (
        (fit.manuscript(), 0),
        (fit.table("characteristics"), cohort()["income"].isna().sum()),
    ):
        cells = cells_of(first_table(output))
        assert [cell.values[0] for place, cell in cells.items() if place.column == "Missing"] == [
            excluded,
            0,
            gaps,
        ]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_the_fullest_footnote_fits_three_lines_and_names_no_option(lang):
    fit = lr.fit("y ~ income + crp + sex", cohort(), impute=2, describe=["smoker"], **SURVEY)
    (note,) = first_table(fit.manuscript(lang=lang)).notes
    assert len(note) < {"en": 330, "ko": 200}[lang]
    assert "=" not in note
