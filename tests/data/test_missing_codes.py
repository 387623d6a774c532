"""missing=, and the questions that lead to it."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from clean_table import ROWS, assert_matches, assert_refused, clean_table, notes_of, peer_fit

import logit_report as lr

TABLE = clean_table()
GAPS = TABLE.index % 12 == 5
ONE = TABLE.index == 5
AGE = 20 + TABLE.income % 55


def coded(values, code, where=GAPS):
    return TABLE.assign(v=pd.Series(np.resize(values, ROWS)).astype(object).mask(where, code).infer_objects())


def saved(table, folder, **how):
    table.to_csv(folder / "data.csv", index=False, **how)
    return folder / "data.csv"


@pytest.mark.parametrize(
    ("values", "code", "where"),
    [
        ([1, 2, 3, 4, 5], 99, ONE),
        ([1, 2, 3, 4, 5], 9, GAPS),
        ([0, 1], 9, GAPS),
        ([1, 2], 7, GAPS),
        ([0, 1], -9, ONE),
        (AGE, 99, GAPS),
        (AGE, 999, ONE),
        (AGE, -1, GAPS),
        (TABLE.income, -9, ONE),
        (TABLE.income, 9999999, ONE),
        (TABLE.z, -999, GAPS),
        (TABLE.x, 99.9, GAPS),
    ],
)
def test_a_code_is_questioned_until_missing_answers(values, code, where):
    table = coded(values, code, where)
    assert_refused(["Row 6", f"in {where.sum()} cell", f"missing={{'v': [{code}]}}"], "y ~ v", table)
    for missing in ({"v": [code]}, {"V": str(code)}, [code]):
        fit = lr.fit("y ~ v", table, missing=missing)
        assert_matches(fit, "y ~ v", table[~where])
        assert notes_of(fit)["read_as_missing"] == {
            "variable": "v",
            "spellings": [str(code)],
            "count": where.sum(),
        }
    for missing in ({"v": []}, []):
        assert lr.fit("y ~ v", table, missing=missing).statistics()["nobs"] == ROWS


@pytest.mark.parametrize(
    "values",
    [
        [-1, 1],
        [-1, 0, 1],
        [0, 99],
        [1, 3, 9],
        [4, 6, 8],
        range(10),
        range(100),
        range(-9, 50),
        [*range(20, 80), 99, *range(20, 80), *range(20, 80)],
        [1, 2, 3, 1000],
    ],
)
def test_real_values_are_not_questioned(values):
    table = TABLE.assign(v=np.resize(values, ROWS))
    assert_matches(lr.fit("y ~ v", table), "y ~ v", table)


def test_all_codes_are_named_at_once_and_the_range_is_true():
    table = TABLE.assign(v=np.resize([1, 2, 3, 4, 1, 2, 8, 9, 99, -9], ROWS))
    assert_refused(["[-9, 8, 9, 99]", "64 cell", "from 1 to 4"], "y ~ v", table)
    assert_refused(["[-9, 8, 9]"], "y ~ v", table, missing=[99])


def test_only_amounts_are_questioned():
    table = coded([1, 2, 3], 99)
    assert_refused(["99"], "y ~ I(v > 2)", table)
    assert_matches(lr.fit("y ~ C(v)", table), "y ~ C(v)", table)
    assert_matches(lr.fit("y ~ v + I(v == 99)", table), "y ~ v + I(v == 99)", table, names=False)
    assert lr.fit("y ~ x", table, counts="v").statistics()["nobs"] == table.v.sum()


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float64", "stata"])
def test_a_code_in_32_bits(dtype, tmp_path):
    table = coded(TABLE.x, 99.9).astype({"v": "float32"})
    table.to_stata(tmp_path / "data.dta")
    data = tmp_path / "data.dta" if dtype == "stata" else table.astype({"v": dtype})
    assert_refused(["Row 6", "[99.9]"], "y ~ v", data)
    assert_matches(lr.fit("y ~ v", data, missing=[99.9]), "y ~ v", table[~GAPS])


def test_a_condition_that_names_a_negative_code_answers_for_it():
    table = coded(TABLE.k, -9)
    assert_matches(lr.fit("y ~ v", table, subset="v != -9"), "y ~ v", table[~GAPS])


@pytest.mark.parametrize("spread", [5, 100, 30_000])
def test_one_code_in_a_long_table_is_found_wherever_the_rows_are(spread, tmp_path):
    rows = np.arange(25_001)
    clean = pd.DataFrame({"y": rows % 3 % 2, "v": rows % spread})
    table = clean.assign(v=clean.v.mask(rows == 17_003, 999_999))
    path = saved(table, tmp_path, float_format="%d")
    words = ["999999 in 1 cell", f"from 0 to {clean.v.max()}"]
    assert_refused(["Row 17004", *words], "y ~ v", table)
    assert_refused(["Row 17004", *words], "y ~ v", dd.from_pandas(table, npartitions=7))
    assert_refused(["Line 17005", *words], "y ~ v", path, memory="100KB")
    assert_refused(["Row 17004", *words], "y ~ v", table.assign(v=table.v.map("{:.1f}".format)))
    assert lr.fit("y ~ v", clean).statistics()["nobs"] == len(rows)


@pytest.mark.parametrize(
    ("values", "cell", "code"),
    [
        (TABLE.x, "Refused", "refused"),
        (TABLE.g, " unknown", "unknown"),
        (TABLE.g, "9", 9),
        (TABLE.x, "99.0", 99),
        (TABLE.x, "9,999", "9,999"),
    ],
)
@pytest.mark.parametrize("memory", [None, "1KB"])
def test_missing_in_a_file_and_in_new_rows(values, cell, code, memory, tmp_path):
    path = saved(coded(values, cell), tmp_path)
    fit, clean = lr.fit("y ~ v", path, missing={"v": [code]}, memory=memory), TABLE.assign(v=values)[~GAPS]
    assert_matches(fit, "y ~ v", clean)
    predicted = fit.predict(path)[1]
    assert predicted[GAPS].isna().all()
    np.testing.assert_allclose(predicted[~GAPS], peer_fit("y ~ v", clean).predict(), rtol=1e-6)


def test_a_code_written_with_a_thousands_mark(tmp_path):
    table = coded(TABLE.income, 999_999)
    path = saved(table.assign(v=table.v.map("{:,}".format)), tmp_path)
    assert_refused(["[999999]"], "y ~ v", path)
    assert_matches(lr.fit("y ~ v", path, missing=[999_999]), "y ~ v", table[~GAPS])


def test_missing_among_categories_and_dates():
    table = coded(TABLE.g, "unknown").astype({"v": "category"})
    assert_matches(lr.fit("y ~ v", table, missing=["unknown"]), "y ~ v", TABLE.assign(v=TABLE.g)[~GAPS])
    dates = (pd.Timestamp("1970-01-01") + pd.to_timedelta(AGE, "D")).astype(str)
    for code in ("unknown", "1900-01-01"):
        fit = lr.fit("y ~ v", coded(dates, code), missing=[code])
        assert_matches(fit, "y ~ v", TABLE.assign(v=AGE)[~GAPS])


def test_missing_must_name_a_column():
    assert_refused(["missing=", "Did you mean 'income'"], "y ~ income", TABLE, missing={"incme": [9]})


@pytest.mark.parametrize(
    ("pair", "stray", "where"),
    [
        ([0, 1], -9, ONE),
        ([1, 2], 9, GAPS),
        ([0, 1], 2, ONE),
        ([0, 1], 11, ONE),
        (["0", "1"], "9", GAPS),
        (["normal", "low"], "lo", ONE),
        (["alive", "dead"], "daed", TABLE.index.isin([5, 6, 7])),
        (["no", "yes"], "Y", GAPS),
        (["no", "yes"], "Don't know", GAPS),
    ],
)
def test_a_stray_outcome_is_questioned(pair, stray, where):
    table = coded(np.take(pair, TABLE.y), stray, where)
    assert_refused(["Row 6", f"{stray!r} in {where.sum()} of {ROWS}", "missing=", "C(v)"], "v ~ x", table)
    assert_matches(lr.fit("v ~ x", table, missing={"v": [stray]}, event=pair[1]), "y ~ x", TABLE[~where])
    assert len(lr.fit("C(v) ~ 1", table).outcomes) == 3


def test_strays_among_several_outcomes():
    assert_refused(["'nroth'"], "v ~ x", coded(TABLE.g, "nroth", ONE))
    assert_refused(["99"], "v ~ x", coded(TABLE.k, 99), ordinal=True)
    assert len(lr.fit("v ~ 1", coded(TABLE.g, "west", ONE)).outcomes) == 4
    assert len(lr.fit("v ~ 1", coded(["no", "yes"], "perhaps")).outcomes) == 3
