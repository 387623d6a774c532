"""All questions about the data come together, in either language, with answers that work."""

import pickle
import string
import tomllib
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from clean_table import ROWS, assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr
from logit_report.data.overview import overview
from logit_report.options import Options
from logit_report.support.catalogue import TEMPLATES
from logit_report.support.questions import QuestionError

TABLE = clean_table()
ROW = TABLE.index
SURVEY = TABLE.assign(
    y=TABLE.y.mask(ROW == 3, 9),
    k=TABLE.k.mask(ROW == 5, 99),
    x=TABLE.x.astype(object).mask(ROW == 7, "refused").mask(ROW == 8, 999),
)
FORMULA = "y ~ x + k + g"


def saved(table, folder):
    table.to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


def refusal(formula, data, **options):
    with pytest.raises(QuestionError) as caught:
        lr.fit(formula, data, **options)
    return caught.value


@pytest.mark.parametrize("memory", [None, "1KB"])
def test_one_refusal_asks_everything_and_its_answer_works(memory, tmp_path):
    path = saved(SURVEY, tmp_path)
    error = refusal(FORMULA, path, memory=memory)
    asked = [(question.column, question.place.worded(), question.suspects) for question in error.questions]
    assert asked == [
        ("x", "Line 9", ["refused"]),
        ("x", "Line 10", [999]),
        ("k", "Line 7", [99]),
        ("y", "Line 5", [9]),
    ]
    answer = {"x": ["refused", 999], "k": [99], "y": [9]}
    assert str(error).endswith(f"missing={answer}")
    assert_matches(lr.fit(FORMULA, path, missing=answer), FORMULA, TABLE.drop([3, 5, 7, 8]))


def test_questions_in_korean_with_the_callers_spelling_of_options():
    error = pickle.loads(pickle.dumps(refusal("y ~ k", SURVEY[4:])))
    assert error.worded("ko", lambda answer: f"--{answer.option} {answer.value['k']}") == (
        "2번째 행(인덱스 5): 'k' 열의 1칸에 99가 있는데, 나머지 값은 1부터 3까지입니다. "
        "무응답 코드이면 --missing [99] 옵션을, 실제 값이면 --missing [] 옵션을 지정하세요."
    )


def test_a_code_is_questioned_among_numbers_that_labels_or_a_reference_made_categories():
    table = TABLE.assign(k=TABLE.k.mask(ROW % 9 == 0, 99))
    for options in ({"reference": {"k": 2}}, {"labels": {"k[1]": "low"}}):
        assert_refused(["missing={'k': [99]}"], "y ~ k", table, **options)
    assert_matches(lr.fit("y ~ k", table, labels={"k[99]": "other"}), "y ~ C(k)", table, names=False)


def test_all_unknown_columns_are_named_at_once():
    assert_refused(["Did you mean 'income'", "Did you mean 'flag'"], "y ~ incme + flg", TABLE)


def test_an_unknown_name_does_not_hide_the_other_questions():
    error = refusal("y ~ x + k + gg", SURVEY, reference={"flg": True})
    assert [(question.key, question.column) for question in error.questions] == [
        ("no_column", "gg"),
        ("not_a_column", "flg"),
        ("among_numbers", "x"),
        ("code", "y"),
        ("code", "x"),
        ("code", "k"),
    ]
    assert [question.column for question in refusal("yy ~ .", SURVEY).questions] == ["yy"]


@pytest.mark.parametrize("topic", ["questions", "formula", "rows"])
def test_both_languages_fill_in_the_same_fields(topic):
    def fields(language):
        entries = tomllib.loads((TEMPLATES / language / f"{topic}.toml").read_text("utf-8"))["question"]
        return {
            key: {part[1] for part in string.Formatter().parse(text)} - {None}
            for key, text in entries.items()
        }

    assert fields("ko") == fields("en")


@pytest.mark.parametrize(("mark", "value"), [("-", "Y"), ("-", 1), ("-", "TRUE"), ("NA", "EU")])
@pytest.mark.parametrize("formula", ["v ~ x", "h ~ v"])
def test_a_gaps_mark_beside_one_other_value(formula, mark, value, tmp_path):
    path = saved(TABLE.assign(v=np.take([mark, str(value)], TABLE.y), h=TABLE.flag * 1), tmp_path)
    assert_refused(["counts as missing", f"levels={ {'v': [mark, value]} }"], formula, path)
    fit = lr.fit(formula, path, levels={"v": [mark, value]})
    assert_matches(fit, formula, TABLE.assign(v=TABLE.y, h=TABLE.flag * 1), names=False)


@pytest.mark.parametrize(
    "pair", [["<5", "≥5"], ["1+", "2+"], ["-", "+"], ["(-)", "(+)"], ["Grade 1", "Grade 2"], ["0", "1+"]]
)
def test_a_full_stop_makes_no_outcome_of_its_own(pair, tmp_path):
    spelt = pd.Series(np.take(pair, TABLE.y))
    path = saved(TABLE.assign(v=spelt.mask(ROW % 7 == 0, spelt + ".")), tmp_path)
    assert_matches(lr.fit("v ~ x", path), "y ~ x", TABLE)


def test_predict_takes_a_spelling_that_the_fit_merged():
    table = TABLE.assign(g=TABLE.g.mask(ROW % 7 == 0, TABLE.g.str.upper() + "."))
    expected = lr.fit("y ~ g", TABLE).predict(TABLE)
    for new in (table, table.astype({"g": "category"})):
        pd.testing.assert_frame_equal(lr.fit("y ~ g", table).predict(new), expected)


@pytest.mark.parametrize("values", [[0, 1, 2], [-1, 0, 1]])
@pytest.mark.parametrize("spelling", [None, "%.17g", "%.2E"])
def test_zeros_as_pandas_reads_them_from_sas(values, spelling, tmp_path):
    clean = TABLE.assign(v=np.resize(values, ROWS))
    data = clean.assign(v=clean.v.replace(0, 16.0**-65))
    if spelling:
        data = saved(data.assign(v=[spelling % value for value in data.v]), tmp_path)
    fit = lr.fit("y ~ x", data, subset="v > 0")
    assert_matches(fit, "y ~ x", clean[clean.v > 0])
    assert "sas_zeros" in notes_of(fit)
    assert_matches(lr.fit("y ~ C(v)", data), "y ~ C(v)", clean)


def test_durations_and_times_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["y", "stay", "hour"])
    for y, k, income in TABLE[["y", "k", "income"]].to_numpy().tolist():
        book.active.append([y, timedelta(seconds=3 * income), time(8 + k, 30)])
    book.save(path := tmp_path / "data.xlsx")
    clean = TABLE.assign(stay=3 * TABLE.income / 86_400, hour=(8.5 + TABLE.k) / 24)
    assert_matches(lr.fit("y ~ stay + hour", path), "y ~ stay + hour", clean)


def test_a_condition_may_name_a_time():
    table = TABLE.assign(v=[f"0{k}:00:00" for k in TABLE.k])
    assert_matches(lr.fit("y ~ x", table, subset="v == '02:00:00'"), "y ~ x", TABLE[TABLE.k == 2])


def test_a_date_with_a_serial_number_is_no_time_of_day():
    table = TABLE.assign(v=np.resize(["2024-03-31-01", "2024-03-31-02"], ROWS))
    assert_refused(["'2024-03-31-01'", "C(v)"], "y ~ v", table)


@pytest.mark.parametrize("as_typed", [str, lambda day: day])
def test_the_last_day_of_9999(as_typed):
    days = [date.max if row % 9 == 0 else date(1970, 1, k) for row, k in enumerate(TABLE.k)]
    table = TABLE.assign(v=list(map(as_typed, days)))
    clean = TABLE.assign(v=[(day - date(1970, 1, 1)).days for day in days])
    fit = lr.fit("y ~ I(v > '1970-01-02')", table)
    assert_matches(fit, "y ~ I(v > 1)", clean, names=False)
    assert "last_day" in notes_of(fit)
    fit = lr.fit("y ~ v", table, missing=["9999-12-31"])
    assert_matches(fit, "y ~ v", clean[ROW % 9 > 0])


def test_an_option_names_a_term_whatever_its_spaces():
    fit = lr.fit("y ~ mean(x, k)", TABLE, labels={"mean(x,k)": "Stress"})
    assert "Stress" in fit.table().to_text()


def test_dates_are_not_compared_with_years_nor_numbers_with_dates():
    table = TABLE.assign(seen=[date(2018 + k, 6, 1) for k in TABLE.k], stamp=20180601 + 10_000 * TABLE.k)
    assert_refused(["'seen' holds dates", "2020"], "y ~ x", table, subset="seen >= 2020")
    assert_refused(["'seen' holds dates", "20200101"], "y ~ I(seen > 20200101)", table)
    assert_refused(["'stamp' holds numbers"], "y ~ x", table, subset="stamp >= '2020-01-01'")
    for subset in ("seen >= '2020-01-01'", "seen >= 18262", "stamp >= 20200101"):
        assert_matches(lr.fit("y ~ x", table, subset=subset), "y ~ x", TABLE[TABLE.k > 1])


@pytest.mark.parametrize("memory", [None, "1KB"])
@pytest.mark.parametrize(
    ("line", "text", "key"),
    [
        (1, "a,b", "ragged"),
        (1, "Who?,Ill?,How many?,Where?", "second_header"),
        (161, "Total,{y},{k},", "labelled_total"),
        (161, ",{y},{k},east", "total"),
    ],
)
def test_a_row_that_is_not_data_hides_no_question_and_adds_none(line, text, key, memory, tmp_path):
    table = SURVEY[["h", "y", "k", "g"]]
    lines = table.to_csv(index=False).splitlines()
    lines.insert(line, text.format(y=table.y.sum(), k=table.k.sum()))
    (path := tmp_path / "data.csv").write_text("\n".join(lines))
    first, *others = refusal("y ~ k + g", path, memory=memory).questions
    assert first.key == key and first.worded().startswith(f"Line {line + 1}")
    assert [(one.place.worded(), one.suspects) for one in others] == [
        (f"Line {7 + (line == 1)}", [99]),
        (f"Line {5 + (line == 1)}", [9]),
    ]
    assert first.key in [question.key for question in overview(path, Options()).questions]


def test_totals_are_looked_for_although_the_column_of_counts_is_misspelt():
    table = TABLE.assign(g=TABLE.g.mask(ROW == 9, "Total"))
    assert_refused(["Did you mean 'income'"], "y ~ g", table, counts="incme")


def test_a_frame_without_columns_and_a_file_without_a_whole_row(tmp_path):
    assert_refused(["no column 'y'"], "y ~ 1", pd.DataFrame(index=range(3)))
    (path := tmp_path / "data.csv").write_text("y,x\n1,2,3\n0,1,2\n")
    with pytest.raises(QuestionError, match="Line 2 has 3 cells"):
        lr.columns(path)
