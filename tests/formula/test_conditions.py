"""Conditions choose the rows that SQL would."""

import itertools
import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from logit_report import LogitReportError
from logit_report.formula.conditions import holds
from logit_report.formula.expressions import bind
from logit_report.formula.parser import parse_condition

LEVELS = ("a & b", "other", "white")
ROWS = list(itertools.product([0, 2, None], [0, 2, None], [0, 1, None], [*LEVELS, None]))


def chosen(text):
    a, b, flag, race = zip(*ROWS, strict=True)
    numbers = {"a": np.array(a, float), "b b": np.array(b, float), "flag": np.array(flag, float)}
    codes = np.array([LEVELS.index(level) if level else -1 for level in race])
    unknown = {name: np.isnan(values) for name, values in numbers.items()} | {"race": codes < 0}
    node = bind(parse_condition(text, {}, "subset").node, dict.fromkeys(numbers) | {"race": LEVELS})
    return np.flatnonzero(
        holds(pickle.loads(pickle.dumps(node)), numbers | {"race": codes}, unknown)
    ).tolist()


@pytest.mark.parametrize(
    ("ours", "sql"),
    [
        ("a > 1 or `b b` > 1", "a > 1 or b > 1"),
        ("not (a > 1 and `b b` > 1)", "not (a > 1 and b > 1)"),
        ("not (a > 1 or flag)", "not (a > 1 or flag)"),
        ("race == 'other' and a >= 2", "race = 'other' and a >= 2"),
        ("race != 'a & b'", "race != 'a & b'"),
        ("race not in ['other', 'white'] or (flag)", "race not in ('other', 'white') or flag"),
        ("a ≥ 1 & race == 'white' | flag", "a >= 1 and race = 'white' or flag"),
        ("flag", "flag"),
        ("~flag", "not flag"),
        ("~a == 2 | `b b` > -1", "not a = 2 or b > -1"),
        ("~a > 2", "not a > 2"),
        ("flag == True", "flag"),
        ("not 1 < a^2 < `b b`", "not (1 < a * a and a * a < b)"),
        ("where(flag, a, `b b`) > 1", "case flag when 1 then a when 0 then b end > 1"),
    ],
)
def test_unknown_values_count_as_in_sql(ours, sql):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table t (a, b, flag, race)")
        database.executemany("insert into t values (?, ?, ?, ?)", ROWS)
        expected = [row - 1 for (row,) in database.execute(f"select rowid from t where {sql}")]
    assert chosen(ours) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("race = 'other'", "Write =="),
        ("a > 1 and flag = 1", "Write =="),
        ("a => 1", "comparisons are"),
        ("a > 1 AND flag", "small letters"),
        ("race %in% c('other')", "several values"),
        ("a + 1", "not one"),
        ("a == 1 or 2", "not one"),
        ("1 < 2", "not one"),
        ("a", "holds 2"),
        ("flag and race", "holds 'a & b'"),
        ("race == 'Asian'", "no such value"),
        ("race > 1", "holds categories"),
        ("log(race) > 1", "holds text"),
        ("a == 'two'", "with text"),
        ("center(a) > 0", "learns from"),
        ("open('made', 'w')", "not a function"),
        ("", "as text"),
        (True, "as text"),
    ],
)
def test_refusals_name_the_option(text, words):
    with pytest.raises(LogitReportError, match=f"subset=.*{words}"):
        chosen(text)
