"""What was typed as code is printed as a journal would print it."""

import numpy as np
import pytest
from samples import prose, read

import logit_report as lr
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.numerals import typeset

BIRTHS = read("birthwt")
BIRTHS = BIRTHS.assign(band=np.select([BIRTHS.age <= 20, BIRTHS.age <= 25], ["<=20", "21-25"], ">=26"))


def labels_of(output):
    return [row.label for table in output.document.tables for row in table.rows]


def test_only_limits_and_ranges_are_typeset():
    typed = ["<=20", ">= 0.5 mm", "20-50", "1,000 - 2,000원", "0.5-1.5 mg/dL"]
    assert list(map(typeset, typed)) == ["≤20", "≥0.5 mm", "20–50", "1,000–2,000원", "0.5–1.5 mg/dL"]
    others = ["2024-03", "01-02-2024", "A-1", "COVID-19", "-1", "<=>", "5-FU"]
    assert list(map(typeset, others)) == others


@pytest.mark.parametrize(("lang", "row"), [("en", "Log-transformed weight"), ("ko", "로그 변환한 Weight")])
def test_a_manuscript_has_no_code(lang, row):
    fit = lr.fit("low ~ band + log(lwt)", BIRTHS, labels={"lwt": "Weight (lb)"})
    text = fit.manuscript(lang=lang).to_text()
    assert all(part in text for part in ("≤20", "21–25", "≥26", row))
    assert not any(code in text for code in ("<=", ">=", "21-25", "log("))


def test_a_csv_file_keeps_the_levels_as_typed(tmp_path):
    table = lr.fit("low ~ band", BIRTHS).table(style="jama")
    assert all(level in table.to_text() for level in ("≤20", "21–25"))
    saved = table.save(tmp_path / "table.csv").read_text("utf-8-sig")
    assert all(level in saved for level in ("<=20", "21-25"))


def test_a_bare_outcome_is_classified_as_no_and_yes():
    table = lr.fit("low ~ lwt", BIRTHS).table("classification")
    assert labels_of(table)[:2] == ["no", "yes"]
    assert "low = yes is predicted" in prose(table).lower()


def test_only_apa_drops_the_zero_of_r_squared():
    fit = lr.fit("low ~ lwt", BIRTHS)
    r2 = f"{fit.statistics()['nagelkerke_r2']:.3f}"
    assert f" {r2[1:]}" in fit.table("fit", style="apa").to_text()
    assert f" {r2}" in fit.table("fit", style="jama").to_text()


def test_korean_joins_two_nouns_by_a_particle():
    lists = ["나이", "체중"], ["체중", "나이"], ["나이", "체중", "키"]
    joined = [Words("ko").format("{names:을}", names=names) for names in lists]
    assert joined == ["나이와 체중을", "체중과 나이를", "나이, 체중, 키를"]
    citations = [cite_table("odds_ratios"), cite_figure("forest")]
    for others in (["나이 = 50", "흡연 = 예"], ["A군은 3명", "B군은 4명"], citations):
        assert Words("ko").format("{items}", items=others) == ", ".join(others)


def test_table_one_says_that_its_counts_are_averages():
    rows = BIRTHS.assign(lwt=BIRTHS.lwt.mask(BIRTHS.index % 5 == 0))
    fit = lr.fit("low ~ lwt + age", rows, impute=3, subset="lwt >= 120")
    for output in (fit.table("characteristics"), fit.manuscript()):
        table = next(table for table in output.document.tables if table.key == "characteristics")
        assert "Counts are averages over the imputed data sets, rounded." in table.notes[0]
