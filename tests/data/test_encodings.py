"""Text is read in the encoding that it was saved in, and any but UTF-8 is stated."""

import unicodedata

import numpy as np
import pytest
from clean_table import assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr

TABLE = clean_table()[["y", "x", "income", "g"]]
FORMULA = "y ~ x + income + g"


@pytest.fixture
def saved(tmp_path):
    def save(table, encoding):
        table.to_csv(tmp_path / "data.csv", index=False, encoding=encoding)
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize(
    ("encoding", "levels"),
    [
        ("cp949", ["남", "여"]),
        ("cp949", ["A군", "B군"]),
        ("cp949", ["없음", "있음"]),
        ("cp1252", ["Genève", "Zürich"]),
        ("cp1252", ["18–25", "26–40"]),
        ("cp1252", ["Aucun", "Décès"]),
        ("gb18030", ["对照组", "实验组"]),
        ("cp932", ["あり", "なし"]),
        ("cp932", ["東京", "大阪"]),
        ("cp1251", ["город", "село"]),
        ("cp1250", ["kobieta", "mężczyzna"]),
        ("cp1253", ["ναι", "όχι"]),
        ("cp1254", ["erkek", "kadın"]),
        ("cp874", ["ชาย", "หญิง"]),
        ("big5hkscs", ["台北", "高雄"]),
        ("utf-16-le", ["남", "여"]),
        ("utf-16-be", ["a", "b"]),
        ("utf-8", ["no", "sí"]),
        ("utf-8", ["≥±¤", "§¶†"]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_encodings_under_an_ascii_header(encoding, levels, order, saved):
    fit = lr.fit(FORMULA, saved(TABLE.assign(y=np.take(levels[::order], TABLE.y)), encoding))
    assert set(fit.outcomes) == set(levels)
    stated = notes_of(fit).get("encoding")
    assert stated == (None if encoding == "utf-8" else {"encoding": encoding.upper()})


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "°C"), ("cp1252", "décès"), ("gb18030", "男女")])
def test_a_name_in_the_formula_settles_the_encoding(encoding, name, saved):
    table = TABLE.rename(columns={"x": name})
    fit = lr.fit(f"y ~ `{name}`", saved(table, encoding))
    assert_matches(fit, "y ~ x", TABLE, names=False)
    assert any(encoding.upper() in note for note in fit.notes)


@pytest.mark.parametrize("spelling", ["sjis", "Shift_JIS", "euc_jp", "utf_8_sig", "U16", "utf_32_le"])
def test_pythons_spellings(spelling, saved):
    table = TABLE.replace({"south": "東京"})
    assert_matches(lr.fit(FORMULA, saved(table, spelling), encoding=spelling), FORMULA, table)


@pytest.mark.parametrize("wrong", ["korean2", "hex", "rot13", 949, "utf-8"])
def test_a_wrong_encoding(wrong, saved):
    assert_refused(["encoding="], FORMULA, saved(TABLE.assign(note="서울"), "cp949"), encoding=wrong)


def test_where_two_encodings_are_alike_likely_both_readings_are_shown(saved):
    table = TABLE.assign(g=np.take(["死亡", "存活"], TABLE.income % 2))
    path = saved(table, "gbk")
    misread = "死亡".encode("gbk").decode("cp949")
    assert_refused(["死亡", "encoding='gb18030'", misread, "encoding='cp949'"], FORMULA, path)
    assert_matches(lr.fit(FORMULA, path, encoding="gb18030"), FORMULA, table.astype({"g": "category"}))
    assert_matches(lr.fit("y ~ x", path), "y ~ x", table)


def test_a_stray_zero_byte_does_not_pass_for_utf_16(saved):
    table = TABLE.replace({"south": "서울"})
    path = saved(table, "utf-8")
    path.write_bytes(path.read_bytes().replace(b"east", b"east\0", 1))
    assert_matches(lr.fit(FORMULA, path), FORMULA, table)


def test_decomposed_letters(saved):
    table = TABLE.replace({"south": "서울"}).rename(columns={"g": "지역"})
    path = saved(table, "utf-8")
    path.write_text(unicodedata.normalize("NFD", path.read_text("utf-8")), "utf-8")
    assert_matches(lr.fit("y ~ 지역", path), "y ~ 지역", table)


@pytest.mark.parametrize("level", ["37°C", "5 µg", "€10", "kg/m²", "£5", "±1"])
def test_a_lone_sign_in_western_text(level, saved):
    fit = lr.fit(FORMULA, saved(TABLE.replace({"south": level}), "cp1252"))
    assert level.lower() in fit.table().to_text().lower()
