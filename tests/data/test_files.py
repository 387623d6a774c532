"""A file as people save it gives the clean table's fit, or a message that says where it is broken."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from clean_table import ROWS, assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr

TABLE = clean_table()[["y", "x", "income", "g"]]
FORMULA = "y ~ x + income + g"
TEXT = TABLE.to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines()
TOTALS = f"{TABLE.y.sum()},{TABLE.x.sum():.2f},{TABLE.income.sum()},"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def text_of(table=TABLE, **settings):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | settings)


def with_lines(number, *lines):
    """The first new line gets this number."""
    return "\n".join([*LINES[: number - 1], *lines, *LINES[number - 1 :]]) + "\n"


def with_cell(value, column="x", table=TABLE):
    """On line 92, below the rows from which a column's type is first guessed."""
    return text_of(table.assign(**{column: table[column].astype(object).mask(table.index == 90, value)}))


def incomes(pattern, mark=","):
    return TABLE.assign(income=[pattern.format(income).replace(",", mark) for income in TABLE.income])


def with_remarks(remarks):
    return "\n".join(f"{line},{remarks.get(number, 'note')}" for number, line in enumerate(LINES, 1)) + "\n\n"


READABLE = {
    "semicolons": text_of(sep=";", decimal=","),
    "quoted decimal commas": text_of(incomes("{:,}", "."), decimal=","),
    "aligned": TABLE.to_string(index=False),
    "sep line": "sep=|\n" + text_of(sep="|"),
    "spaces": text_of(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "row names from R": text_of(TABLE.rename(index=str), sep=" ", index=True, index_label=False, quoting=2),
    "row names without quotes": text_of(sep="\t", index=True, index_label=False),
    "row names and spaces": text_of(sep=" ", index=True, index_label=False),
    "caption": f"Variables:,{LINES[0]}\n\n{TEXT}",
    **{
        f"{name} is last": text_of(TABLE.assign(name=["Kim"] * (ROWS - 1) + [name]).iloc[:, ::-1])
        for name in ("Sum", "Total", "Max", "N")
    },
    "old Mac": TEXT.replace("\n", "\r"),
    "end of file mark": TEXT + "\x1a",
    "trailing separators": TEXT.replace("\n", ",\n"),
    "empty rows": with_lines(2, "", "  ", ",,,", ","),
    "titles": 'Study "A, 2024\n\ny,x\n' + TEXT,
    "header in capitals": TEXT.replace(LINES[0], " Y,X ,Income,G"),
    "line breaks in cells": text_of(TABLE.assign(**{"long\nnote": "a,\nb"})),
    "loose quotes": with_remarks({20: '"Fine" she said'}),
    "unused duplicate": text_of(pd.concat([TABLE, TABLE.x.rename("u"), TABLE.x.rename("u")], axis=1)),
    "surname": text_of(TABLE.assign(name=np.where(TABLE.index == 9, "Sum", "Kim")).iloc[:, ::-1]),
    "total as a category": text_of(TABLE.assign(hip=np.resize(["partial", "total"], ROWS)).iloc[:, ::-1]),
    "currency": text_of(incomes("${:,.2f}")),
    "narrow spaces": text_of(incomes("{:,}", "\u202f")),
    "Swiss": text_of(incomes("{:,}", "'")),
}


@pytest.mark.parametrize("text", READABLE.values(), ids=READABLE)
def test_text_layouts(text, saved):
    assert_matches(lr.fit(FORMULA, saved(text)), FORMULA, TABLE)


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_habits(seed, saved):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    decimal, gaps = pick(".", ","), random.random(ROWS) < 0.05
    table = incomes("{:,}", pick("", " ", "," if decimal == "." else ".")).assign(
        x=TABLE.x.astype(str).str.replace(".", decimal).mask(gaps, pick("", "NA", ".", "#N/A", "-", "null")),
        g=[pick(g, g, g, g, g.upper(), f" {g} ") for g in TABLE.g],
    )
    text = pick("", "Title\n\n") + text_of(table[random.permutation(table.columns)], sep=pick(*",;\t|"))
    content = text.replace("\n", pick("\n", "\r\n")).encode(pick("utf-8", "utf-8-sig", "utf-16"))
    path = pick(saved(content), saved(gzip.compress(content), "data.txt.gz"))
    assert_matches(lr.fit(FORMULA, path, memory=pick(None, "1KB")), FORMULA, TABLE[~gaps])


def test_what_was_merged_or_read_as_missing_is_noted(saved):
    assert notes_of(lr.fit(FORMULA, saved(with_cell("n/a")))) == {
        "read_as_missing": {"variable": "x", "spellings": ["n/a"], "count": 1}
    }
    assert notes_of(lr.fit(FORMULA, saved(with_cell("EAST", "g")))) == {
        "merged": {"variable": "g", "spellings": ["EAST"], "level": "east"}
    }


def test_a_row_with_data_in_other_columns_only_is_counted_and_keeps_its_place(saved):
    path = saved(with_lines(4, ",,,", ",,,east"))
    fit = lr.fit("y ~ x", path)
    assert fit._model.dataset.rows_incomplete == 1
    assert np.flatnonzero(fit.predict(path)[1].isna()).tolist() == [2]


def test_thousands_or_decimals(saved):
    path = saved(text_of(incomes("{:,}", ".")[["y", "income"]], sep=";"))
    assert_refused(["Line 2", "'income'", "decimal="], "y ~ income", path)
    assert_matches(lr.fit("y ~ income", path, decimal=","), "y ~ income", TABLE)


def test_weak_signs_of_thousands_are_noted_or_refused(saved):
    fit = lr.fit("y ~ income", saved(text_of(incomes("{:,}")[["y", "income"]])))
    assert_matches(fit, "y ~ income", TABLE)
    assert notes_of(fit)["thousands"]["variable"] == "income"
    grams = pd.DataFrame({"y": [0, 1, 0, 1], "day": [1.3, 2.3, 4.3, 7.4], "g": ["2.512", 950, "2.950", 870]})
    for table, separator in [(grams, ";"), (grams, ","), (grams.assign(g=["2.512", "3.104"] * 2), ";")]:
        assert_refused(["Line 2", "decimal="], "y ~ g", saved(text_of(table, sep=separator)))
    assert not notes_of(lr.fit("y ~ x", saved(text_of(TABLE[["y", "x"]], float_format="%.3f"))))


def test_codes_keep_their_spelling(saved):
    table = TABLE.assign(g=TABLE.g.map({"east": "1.1", "north": "1.10", "south": "1.2"}))
    assert_matches(lr.fit("y ~ C(g)", saved(text_of(table))), "y ~ C(g)", table)


BROKEN = {
    **{
        cell: (with_cell(cell), ["Line 92", "'x'", cell])
        for cell in ("3o", "<0.5", "5²", "1,5", "1,234", "inf")
    },
    "infinite first row": (with_lines(2, "1,inf,1,east"), ["Line 2", "finite"]),
    "number among words": (with_cell("7", "g"), ["Line 92", "'g'", "'7'"]),
    "short row": (with_lines(30, "1,2"), ["Line 30", "'1,2'"]),
    "many short rows": (with_lines(30, *["1,2"] * 50), ["Line 30", "'1,2'"]),
    "short aligned row": (TABLE.to_string(index=False) + "\n1 2", ["Line 162", "'1 2'"]),
    "long first row": (with_lines(2, "1,2,3,4,east"), ["Line 2", "5 cell"]),
    "below empty rows": (with_lines(9, "", ",,,", "1,3o,1,east"), ["Line 11", "3o"]),
    "below line breaks": (with_cell("3o", table=TABLE.assign(note="a\nb")), ["Line 182", "3o"]),
    "open quote": (with_remarks({20: '"Fine'}), ["Line 20", "quotation"]),
    "ditto marks": (with_remarks({20: '"', 21: '"'}), ["Line 20", "quotation"]),
    "units": (with_lines(2, ",kg,,"), ["Line 2", "'x'", "kg"]),
    "second header": (with_lines(50, LINES[0]), ["Line 50", "header"]),
    "totals": (TEXT + TOTALS, ["Line 162", "total"]),
    "totals on top": (with_lines(2, TOTALS + "everyone"), ["Line 2", "total"]),
    "absent last heading": (
        text_of(TABLE.assign(u=1), sep="\t", index=True, index_label="id").replace("\tu\n", "\n"),
        ["Line 2", "6 cell"],
    ),
    "duplicate": (TEXT.replace("income", "x ", 1), ["Line 1", "'x'", "more than once"]),
    "no rows": (LINES[0], ["no rows"]),
    "empty": ("", ["empty"]),
    "blank": ("\n \n", ["empty"]),
}


@pytest.mark.parametrize("memory", [None, "1KB"])
@pytest.mark.parametrize(("text", "words"), BROKEN.values(), ids=BROKEN)
def test_broken_text(text, words, memory, saved):
    assert_refused(words, FORMULA, saved(text), memory=memory)


@pytest.mark.parametrize(
    ("rows", "role", "label"),
    [
        ("a,,10,100 b,,20,90 Total,,30,190", "trials", "Total"),
        ("a,,10,100 b,,20,90 All,,30,190", "trials", "All"),
        ("a,u,1,20 a,v,9,20 a,Total,10,40 b,u,2,20 b,v,8,30 b,Total,10,50", "trials", "Total"),
        ("a,u,1,20 a,v,9,20 a_Total,,10,40 b,u,2,20 b,v,8,30 b_Total,,10,50", "trials", "a Total"),
        ("a,,1,5 b,,1,9 Total,,1,14 a,,0,7 b,,0,3 Total,,0,10", "counts", "Total"),
        ("a,,yes,5 a,,no,7 a,,Total,12 b,,yes,9 b,,no,3 b,,Total,12", "counts", "Total"),
    ],
)
def test_totals_in_a_grouped_table(rows, role, label, saved):
    path = saved("g,unused,y,n\n" + rows.replace(" ", "\n").replace("_", " "))
    assert_refused(["Line 4", repr(label)], "y ~ g", path, **{role: "n"})
    assert_refused(["Row 3", repr(label)], "y ~ g", pd.read_csv(path), **{role: "n"})


@pytest.mark.parametrize(
    ("rows", "role", "people"),
    [
        ("Partial,1,20 Partial,0,30 Total,1,10 Total,0,40", "counts", 100),
        ("a,1,5 a,0,5 b,1,4 b,0,6 Both,1,15 Both,0,5", "counts", 40),
        ("a,20,50 b,13,50 Combined,10,100", "trials", 200),
    ],
)
def test_groups_that_only_sound_like_totals(rows, role, people, saved):
    fit = lr.fit("y ~ g", saved("g,y,n\n" + rows.replace(" ", "\n")), **{role: "n"})
    assert fit.statistics()["nobs"] == people


@pytest.mark.parametrize(
    "rows", [{"All": "sum", "N": "count"}, {"Max": "max"}, {"Min": "min"}, {"N": "count"}]
)
def test_statistics_below_the_data(rows, saved):
    table = TABLE[["y", "x"]]
    table = pd.concat([table, table.agg(list(rows.values())).set_axis(list(rows))])
    assert_refused(["Line 162", "sum up"], "y ~ x", saved(table.to_csv()))
    assert_refused(["Row 161", "sum up"], "y ~ x", table)


@pytest.mark.parametrize("row", ["yes/no,(kg),($),name", "Did you?,Your weight,Your income,Where?"])
def test_a_second_header_above_text_columns(row, saved):
    path = saved(text_of(TABLE.assign(y=np.take(["no", "yes"], TABLE.y))).replace("\n", f"\n{row}\n", 1))
    assert_refused(["Line 2", "second header"], "y ~ g", path)
    assert_refused(["Row 1", "second header"], "y ~ g", pd.read_csv(path))


@pytest.mark.parametrize(("name", "word"), [("data.rds", "Save the data"), ("data.csv.xz", "Unpack")])
def test_other_formats(name, word, saved):
    assert_refused([word], FORMULA, saved(b"\xfd7z", name))


@pytest.mark.parametrize(
    "suffix", ["xlsx", "xlsb", "ods", "parquet", "feather", "sav", "dta", "xpt", "sas7bdat", "csv.gz", "zip"]
)
def test_damaged_files(suffix, saved):
    assert_refused(["Cannot read", f"data.{suffix}"], FORMULA, saved(TEXT, f"data.{suffix}"))


def test_missing_file(saved):
    assert_refused(["no file", "Did you mean 'data.csv'"], FORMULA, saved(TEXT).with_name("dta.csv"))


def test_a_giant_line_is_refused_before_it_is_read(saved):
    for content in (b"1" * 5_000_000, TEXT.encode() + b"1," * 2_500_000):
        assert_refused(["data.csv.gz", "line", "2 MB"], FORMULA, saved(gzip.compress(content), "data.csv.gz"))


def test_lines_that_end_as_on_old_macs_are_not_one_giant_line(saved):
    table = pd.concat([TABLE.assign(note="가" * 300)] * 25)
    fit = lr.fit(FORMULA, saved(text_of(table, lineterminator="\r")))
    assert_matches(fit, FORMULA, table.reset_index())
    assert not notes_of(fit)


def test_an_identifier_is_the_same_with_a_decimal_point(saved):
    ids = [f"{row % 40}{'.0' * (row >= 80)}" for row in range(ROWS)]
    assert lr.fit("y ~ x", saved(text_of(TABLE.assign(id=ids))), cluster="id").statistics()["clusters"] == 40
