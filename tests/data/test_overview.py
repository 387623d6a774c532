"""The overview says of each column what a fit would make of it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from clean_table import ROWS, assert_refused, clean_table

import logit_report as lr
from logit_report.data.overview import overview
from logit_report.options import Options

TABLE = clean_table()
ROW = TABLE.index


@pytest.fixture
def survey(tmp_path):
    table = TABLE[["y", "x", "g"]].assign(k=TABLE.k.mask(ROW < 4, 99), x=TABLE.x.mask(ROW > 150))
    labels = {"y": {0: "No", 1: "Yes"}, "k": {1: "low", 2: "mid", 3: "high", 99: "무응답"}}
    pyreadstat.write_sav(
        table, tmp_path / "a.sav", column_labels={"k": "Level"}, variable_value_labels=labels
    )
    return tmp_path / "a.sav"


def test_a_labelled_file(survey):
    found = overview(survey, Options())
    y, x, g, k = found.columns
    assert (y.kind, y.values, y.reference, y.suspects) == ("categories", {0: "No", 1: "Yes"}, 0, [])
    assert (x.kind, x.values, x.missing, x.extent.high) == ("numbers", {}, 9, TABLE.x[:151].max())
    assert (list(g.values), g.reference) == (["east", "north", "south"], "east")
    assert (k.label, k.values[99], k.suspects) == ("Level", "무응답", [99])
    assert "k (Level): 범주; 1 = low, 2 = mid, 3 = high, 99 = 무응답" in found.to_text("ko")
    assert found.frame().question.str.contains("missing={'k': [99]}", regex=False).tolist() == [0, 0, 0, 1]


def test_options_answer_its_questions(survey):
    found = overview(survey, Options.of({"missing": {"K": [99]}, "reference": {"k": "mid"}}))
    k = found.columns[-1]
    assert (found.questions, k.missing, list(k.values), k.reference) == ([], 4, [1, 2, 3], 2)


def test_labels_may_name_a_labelled_code(survey):
    labels = {"k[2]": "Middling", "y[1]": "Ill", "k[3]": "high"}
    text = lr.fit("y ~ k", survey, missing=[99], labels=labels).table().to_text()
    assert all(label.lower() in text.lower() for label in labels.values())


@pytest.mark.parametrize("memory", [None, "1KB"])
def test_every_kind_of_column_in_an_untidy_file(memory, tmp_path):
    table = pd.DataFrame(
        {
            "id": [f"P{row}" for row in ROW],
            "k": TABLE.k,
            "flag": TABLE.flag,
            "dose": np.resize(["1.5", "2.5", "refused", ""], ROWS),
            "seen": np.resize(["2024-01-02", "2023-05-06"], ROWS),
            "stay": np.resize(["1:30:00", "26:00:00"], ROWS),
            "blank": "",
            "twin": 1,
        }
    )
    pd.concat([table, table.twin], axis=1).to_csv(tmp_path / "a.csv", index=False)
    frame = overview(tmp_path / "a.csv", Options.of({"memory": memory})).frame()
    assert frame[["name", "read_as", "values", "missing"]].to_numpy().tolist() == [
        ["id", "free text", "", 0],
        ["k", "numbers", "1, 2, 3", 0],
        ["flag", "true or false", "False, True", 0],
        ["dose", "numbers", "1.5 to 2.5", 80],
        ["seen", "dates", "2023-05-06 to 2024-01-02", 0],
        ["stay", "durations", "1:30:00 to 1 day, 2:00:00", 0],
        ["blank", "empty", "", ROWS],
    ]
    assert "'twin' more than once" in frame.question[0]
    assert "missing={'dose': ['refused']}" in frame.question[3]


def test_a_column_of_lists_does_not_hide_the_others():
    found = overview(TABLE[["y"]].assign(tags=[[1]] * ROWS), Options())
    assert [column.name for column in found.columns] == ["y"]
    assert "'tags' holds lists" in found.to_text()


def test_a_variable_label_in_the_formula_leads_to_its_column(survey):
    assert_refused(["no column 'Level'", "Did you mean 'k'"], "y ~ Level", survey)


def test_it_passes_over_a_codebook_and_says_what_it_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"name": list(TABLE), "meaning": "?"}).to_excel(book, sheet_name="Codes", index=False)
        TABLE.to_excel(book, sheet_name="Data", index=False)
    found = overview(tmp_path / "a.xlsx", Options())
    assert [column.name for column in found.columns] == list(TABLE)
    assert "read was 'Data'" in found.to_text()
    TABLE.replace({"south": "서울"}).to_csv(tmp_path / "a.csv", encoding="cp949")
    assert "read as CP949" in overview(tmp_path / "a.csv", Options()).to_text()


@pytest.mark.parametrize(("label", "suspects"), [("잘 모르겠다", [99]), ("ns/nc", [99]), ("Other", [])])
def test_a_code_that_stands_apart_is_questioned_however_it_is_worded(label, suspects, tmp_path):
    labels = {"k": {1: "low", 2: "mid", 3: "high", 99: label}}
    table = TABLE.k.mask(ROW < 4, 99).to_frame()
    pyreadstat.write_dta(table, tmp_path / "a.dta", variable_value_labels=labels)
    assert overview(tmp_path / "a.dta", Options()).columns[0].suspects == suspects


@pytest.mark.parametrize("columns", [list(TABLE), ["g", "h"]])
@pytest.mark.parametrize("index", [ROW, ROW.map("P{}".format)])
def test_row_names_without_a_heading_do_not_make_the_first_row_the_header(columns, index, tmp_path):
    table = TABLE[columns].set_axis(index)
    (tmp_path / "a.csv").write_text("Study A\n" + table.to_csv())
    table[:20].to_excel(tmp_path / "a.xlsx")
    for name in ("a.csv", "a.xlsx"):
        assert lr.columns(tmp_path / name).name.tolist() == columns


@pytest.mark.parametrize("columns", [["x", "z"], ["x", "g"], ["g", "x"]])
def test_decimal_commas_do_not_pass_for_the_separator(columns, tmp_path):
    TABLE[columns].to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(lr.columns(tmp_path / "a.csv"), lr.columns(TABLE[columns]))
