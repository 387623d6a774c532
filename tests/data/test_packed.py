"""Parquet, Feather and archives give the clean table's fit."""

import bz2
import gc
import gzip
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from clean_table import assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr
from logit_report.support import limits

TABLE = clean_table()[["y", "x", "income", "g"]]
FORMULA = "y ~ x + income + g"
TEXT = TABLE.to_csv(index=False)
BUDGETS = pytest.mark.parametrize("memory", [None, "1KB"])


@BUDGETS
def test_parquet_keeps_categories_and_leaves_out_the_index(memory, tmp_path):
    table = TABLE.assign(g=pd.Categorical(TABLE.g, ["south", "east", "north"]), k=TABLE.income % 3)
    table = table.astype({"k": "category"})[TABLE.x > 4]
    table.to_parquet(tmp_path / "data.parquet", row_group_size=50)
    assert_matches(lr.fit("y ~ .", tmp_path / "data.parquet", memory=memory), FORMULA + " + k", table)


def test_parquet_named_after_its_compression(tmp_path):
    TABLE.to_parquet(path := tmp_path / "data.parquet.gzip", compression="gzip")
    assert_matches(lr.fit(FORMULA, path), FORMULA, TABLE)


@BUDGETS
@pytest.mark.parametrize("keys", [["g"], ["y", "g"]])
@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_partitioned_folders(writer, keys, memory, tmp_path):
    if writer == "polars":
        pl.from_pandas(TABLE).write_parquet(tmp_path, partition_by=keys)
    else:
        TABLE.to_parquet(tmp_path, partition_cols=keys)
    assert_matches(lr.fit(FORMULA, tmp_path, memory=memory), FORMULA, TABLE)


@BUDGETS
@pytest.mark.parametrize(
    "key",
    [
        np.resize(["01", "02", "10"], len(TABLE)),
        np.resize([1, 2, 10], len(TABLE)),
        np.resize([0.5, 2, 10], len(TABLE)),
        pd.Categorical(np.resize(["1", "2", "10"], len(TABLE)), ["1", "2", "10"], ordered=True),
        pd.Categorical(np.resize(["EU", "NA", "a b/c"], len(TABLE))),
    ],
)
def test_a_key_keeps_the_type_that_it_was_saved_with(key, memory, tmp_path):
    table = TABLE.assign(k=key)
    table.to_parquet(tmp_path, partition_cols=["k"])
    assert_matches(lr.fit("y ~ x + k", tmp_path, memory=memory), "y ~ x + k", table)


def test_the_lost_order_of_a_key_is_asked_for(tmp_path):
    order = ["south", "east", "north"]
    table = TABLE.assign(g=pd.Categorical(TABLE.g, order, ordered=True))
    table.to_parquet(tmp_path, partition_cols=["g"])
    assert_refused(["'g'", "order", "levels="], FORMULA, tmp_path)
    assert_matches(lr.fit(FORMULA, tmp_path, levels={"g": order}), FORMULA, table)


def test_a_readme_is_passed_over_but_a_damaged_part_is_not(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "study=1", partition_cols=["g"])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study=1" / "README.md").write_text("About")
    fit = lr.fit("y ~ .", "study=1")
    assert_matches(fit, FORMULA, TABLE)
    assert notes_of(fit) == {"other_files": {"spellings": ["README.md"]}}
    (tmp_path / "study=1" / "g=east" / "more.parquet").write_bytes(TABLE.to_parquet()[:-9])
    assert_refused(["Cannot read 'more.parquet'"], FORMULA, "study=1")


@BUDGETS
def test_a_partition_for_missing_values(memory, tmp_path):
    TABLE.assign(g=TABLE.g.mask(TABLE.index < 9)).to_parquet(tmp_path, partition_cols=["g"])
    assert_matches(lr.fit(FORMULA, tmp_path, memory=memory), FORMULA, TABLE[9:])


@BUDGETS
def test_files_of_a_folder_may_differ_in_types_and_columns(memory, tmp_path):
    table = TABLE.assign(x=TABLE.x.mask(TABLE.index < 80, TABLE.x.round()))
    table[:20].drop(columns="income").astype({"x": int}).to_parquet(tmp_path / "a.parquet")
    table[20:80].astype({"x": "int8"}).to_parquet(tmp_path / "b.parquet")
    table[80:].iloc[:, ::-1].to_parquet(tmp_path / "c.parquet")
    assert_matches(lr.fit(FORMULA, tmp_path, memory=memory), FORMULA, table[20:])
    table.astype({"x": str}).to_parquet(tmp_path / "d.parquet")
    assert_refused(["one table", "Field x"], FORMULA, tmp_path, memory=memory)


@BUDGETS
def test_categories_from_polars(memory, tmp_path):
    order = ["south", "east", "north"]
    pl.from_pandas(TABLE).cast({"g": pl.Categorical}).write_parquet(path := tmp_path / "data.parquet")
    assert_matches(lr.fit(FORMULA, path, memory=memory), FORMULA, TABLE)
    pl.from_pandas(TABLE).cast({"g": pl.Enum(order)}).write_ipc(path := tmp_path / "data.feather")
    assert_matches(lr.fit(FORMULA, path), FORMULA, TABLE.assign(g=pd.Categorical(TABLE.g, order)))


def test_feather(tmp_path):
    table = TABLE.assign(g=pd.Categorical(TABLE.g, ["south", "east", "north"]))
    table.to_feather(path := tmp_path / "data.feather")
    assert_matches(lr.fit("y ~ g + x", path), "y ~ g + x", table)
    pl.from_pandas(TABLE).write_ipc(path := tmp_path / "data.arrow")
    assert_matches(lr.fit(FORMULA, path), FORMULA, TABLE)


@pytest.fixture
def zipped(tmp_path):
    def save(members):
        with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return tmp_path / "data.zip"

    return save


@BUDGETS
def test_a_zip_with_one_table(memory, zipped):
    others = {"study/": "", "study/README.txt": "About", "codes.pdf": "", "__MACOSX/study/._a.csv": "\0"}
    for table in ({"study/a.csv": TEXT}, {"a.parquet": TABLE.to_parquet()}):
        fit = lr.fit(FORMULA, path := zipped(others | table), memory=memory)
        gc.collect()
        assert_matches(fit, FORMULA, TABLE)
        assert len(fit.predict(path)) == len(TABLE)
    assert_matches(lr.fit(FORMULA, zipped({"a.txt": TEXT}), memory=memory), FORMULA, TABLE)


def test_packed_files_as_pandas_and_the_cdc_give_them(tmp_path):
    TABLE.to_csv(path := tmp_path / "data.zip", index=False)
    assert_matches(lr.fit(FORMULA, path), FORMULA, TABLE)
    pyreadstat.write_xport(TABLE, plain := tmp_path / "DEMO.XPT")
    (path := tmp_path / "DEMO.XPT.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert_matches(lr.fit(FORMULA, path), FORMULA, TABLE)


def test_a_zip_leaves_no_copy_behind(zipped, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    fit = lr.fit(FORMULA, zipped({"../a.csv": TEXT}))
    assert_refused(["Cannot read", "a.sav"], FORMULA, zipped({"a.sav": TEXT}))
    gc.collect()
    assert not list(scratch.iterdir())
    assert_matches(fit, FORMULA, TABLE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_temporary_disk_is_not_blamed_on_the_file(zipped, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / "a.csv").symlink_to("/dev/full")
    monkeypatch.setattr(tempfile, "mkdtemp", lambda *_: str(scratch))
    assert_refused(["no room", "TMPDIR"], FORMULA, zipped({"a.csv": TEXT}))


def test_a_zip_without_exactly_one_table(zipped):
    assert_refused(["2 tables", "'a.csv', 'b.csv'"], FORMULA, zipped({"a.csv": TEXT, "b.csv": TEXT}))
    assert_refused(["no table"], FORMULA, zipped({"a.pdf": TEXT}))


def test_files_that_unpack_too_far(zipped, tmp_path, monkeypatch):
    assert_refused(["line", "2 MB"], FORMULA, zipped({"a.csv": "1" * 5_000_000}))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    assert_matches(lr.fit(FORMULA, zipped({"a.csv": TEXT})), FORMULA, TABLE)
    padded = TEXT + "\n" * 1_000_000
    assert_refused(["data.zip", "200 times"], FORMULA, zipped({"a.csv": padded}))
    (path := tmp_path / "data.csv.bz2").write_bytes(bz2.compress(padded.encode()))
    assert_refused(["data.csv.bz2", "200 times"], FORMULA, path)
