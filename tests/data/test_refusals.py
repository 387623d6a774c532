"""Bad input is refused with its cause and a remedy."""

import time

import numpy as np
import pandas as pd
import pytest
from clean_table import ROWS, assert_refused, clean_table

TABLE = clean_table()


def cycle(*values):
    return np.resize(values, ROWS)


def spoilt(column, value):
    return TABLE[column].astype(object).mask(TABLE.index == 40, value)


@pytest.mark.parametrize(
    ("formula", "v", "options", "words"),
    [
        ("v ~ x", 1, {}, ["'v'", "nothing to model"]),
        ("v ~ x", TABLE.z, {}, ["'v'", "measurement"]),
        ("v ~ x", 100.5 + TABLE.k, {}, ["I(v > 102.5)"]),
        ("k / v ~ x", 7, {"weights": "v"}, ["k ~ ...", "trials='v'"]),
        ("v ~ x", spoilt("h", "1").replace({"new": "no", "old": "yes"}), {}, ["Row 41", "'1'"]),
        ("y ~ v", spoilt("h", "odd"), {"levels": {"v": ["new", "old"]}}, ["Row 41", "'odd'"]),
        ("v ~ x", spoilt("k", 9), {"ordinal": [1, 2, 3]}, ["Row 41", "holds 9"]),
        ("y ~ v", TABLE.k + 17 * 10**17, {}, ["'v'", "Subtract"]),
        ("y ~ v", TABLE.k + 10**15, {}, ["'v'", "Subtract"]),
        ("v ~ x", TABLE.income // 1500, {}, ["'v'", "trials="]),
        ("v ~ x", pd.Timestamp("2024-01-01"), {}, ["'v'", "dates"]),
        ("y ~ v", "same", {}, ["'v'", "Leave it out"]),
        ("y ~ v", spoilt("x", np.inf), {}, ["Row 41", "'v'", "inf"]),
        ("y ~ v", spoilt("x", 1e200), {}, ["Row 41", "1e+200"]),
        ("y ~ x + v", None, {}, ["No row is complete", "'v'"]),
        ("y ~ v", [f"P{row}" for row in range(ROWS)], {}, ["'v'", "identifier"]),
        ("y ~ v", cycle("AA", "Aa", "aa"), {}, ["'Aa'", "levels="]),
        ("y ~ v", cycle("<0.5", "<0.5", "0.7"), {}, ["'<0.5'", "among numbers"]),
        ("y ~ v", cycle("yes", "no", "yes", "no", "1", "0"), {}, ["among numbers"]),
        ("y ~ v", cycle("$5.50", "€7.25"), {}, ["currency"]),
        ("y ~ v", TABLE.x.astype(str) + " kg", {}, ["kg", "Remove units"]),
        ("y ~ v", cycle("01/02/2024", "03/04/2024"), {}, ["'01/02/2024'", "2024-03-31"]),
        ("y ~ v", cycle("2024-01-02", "2024-13-01"), {}, ["Row 2", "'2024-13-01'"]),
        ("y ~ x", spoilt("k", -9), {"counts": "v"}, ["Row 41", "'v'", "-9"]),
        ("y ~ x", spoilt("k", 1.5), {"counts": "v"}, ["1.5", "weights="]),
        ("y ~ x", 0, {"counts": "v"}, ["zero"]),
        ("y ~ x", TABLE.g, {"offset": "v"}, ["offset=", "'v'"]),
        ("y ~ x", pd.Timestamp("2024-01-01"), {"counts": "v"}, ["counts=", "dates"]),
        ("y ~ x", spoilt("x", -1), {"weights": "v"}, ["Row 41", "negative"]),
        ("k ~ x", 2, {"trials": "v"}, ["3 events", "2 trials"]),
    ],
)
def test_columns(formula, v, options, words):
    assert_refused(words, formula, TABLE.assign(v=v), **options)


def test_free_text_loses_no_rows_unseen():
    table = pd.DataFrame({"y": np.arange(30_000) % 2, "remark": [f"r{row}" for row in range(30_000)]})
    assert_refused(["'remark'", "20,000"], "y ~ I(remark == 'r1')", table)


@pytest.mark.parametrize("name", ["id", "patient_no", "Unnamed: 0"])
def test_row_numbers(name):
    assert_refused([name, "identifier"], "y ~ .", TABLE.assign(**{name: range(ROWS)}))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ incmoe", ["'incmoe'", "Did you mean 'income'"]),
        ("y = x", ["one ~"]),
        ("y ~ x +", ["Cannot read"]),
        ("y ~ blood pressure", ["Q('blood pressure')"]),
        ("y ~ x + y", ["both sides"]),
        ("y ~ 0", ["no terms"]),
        ("y ~ x + (x | g)", ["cluster="]),
        ("y ~ factor(k)", ["C(k)"]),
        ("y ~ as.factor(k)", ["C(k)"]),
        ("y ~ g.isin(['east'])", ["I(g in ['east'])"]),
        ("y ~ x²", ["I(x**2)"]),
        ("y ~ sqtr(x)", ["Did you mean 'sqrt'"]),
        ("y ~ log(g)", ["'g'", "text"]),
        ("y ~ I(g == 'west')", ["'west'", "'east'"]),
        ("y ~ C(g, Sum)", ["reference="]),
        ("y ~ poly(k, 3)", ["different values"]),
    ],
)
def test_formulas(formula, words):
    assert_refused(words, formula, TABLE)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"refrence": {}}, ["Did you mean 'reference'"]),
        ({"reference": "east"}, ["dictionary"]),
        ({"reference": {"g": "west"}}, ["'west'", "'east'"]),
        ({"reference": {"gg": "east"}}, ["'gg'", "not a column"]),
        ({"levels": {"g": ["east", "north"]}}, ["'south'"]),
        ({"levels": {"g": ["east", "east"]}}, ["once"]),
        ({"event": 2}, ["event=", "0, 1"]),
        ({"event": 1, "baseline": 1}, ["just one"]),
        ({"units": {"g": 10}}, ["categories"]),
        ({"units": {"x": 0}}, ["positive"]),
        ({"functions": {"f": 3}}, ["function"]),
        ({"memory": "plenty"}, ["2GB"]),
        ({"counts": TABLE.k}, ["name of a column"]),
        ({"learning_rate": 0.1}, ["plain"]),
    ],
)
def test_options(options, words):
    assert_refused(words, "y ~ x + g", TABLE, **options)


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("y ~ " + "x + " * 30_000 + "x", "100,000 characters"),
        ("y ~ " + "*".join(f"I(x + {k})" for k in range(40)), "2,000 terms"),
        ("y ~ (" + "+".join(f"I(x + {k})" for k in range(40)) + ")^20", "2,000 terms"),
        ("y ~ " + ":".join(f"I(x + {k})" for k in range(9)), "at most 8"),
        ("y ~ C(a):C(b):C(c)", "limit is 5,000"),
        ("C(x) ~ a", "2 to 100"),
        ("y ~ poly(x, 1000000)", "1 to 20"),
        ("y ~ bs(x, df=1000000)", "to 100"),
    ],
    ids=lambda text: text[:20],
)
def test_limits_are_enforced_before_the_work(formula, limit):
    rows = np.arange(2000)
    table = pd.DataFrame({"y": rows % 2, "x": rows / 7, "a": rows % 499, "b": rows % 503, "c": rows % 509})
    start = time.process_time()
    assert_refused([limit], formula, table)
    assert time.process_time() - start < 2
