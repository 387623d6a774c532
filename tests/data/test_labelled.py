"""Stata, SPSS and SAS files are read with what they declare: labels, measure levels and weights."""

import struct
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from clean_table import assert_matches, assert_refused, clean_table, notes_of

import logit_report as lr
from logit_report.data.readers import labelled, open_table
from logit_report.options import Options

TABLE = clean_table()[["y", "x", "income", "g"]]
FORMULA = "y ~ x + income + g"
CODED = TABLE.assign(g=TABLE.g.map({"south": 1, "east": 2, "north": 3}))
LABELS = {"g": {1: "south", 2: "east", 3: "north"}}
DECODED = TABLE.assign(g=pd.Categorical(TABLE.g, LABELS["g"].values()))
GAPS = TABLE.index % 10 == 0


def test_spss(tmp_path):
    path, table = tmp_path / "data.sav", CODED.assign(x=TABLE.x.mask(GAPS, 99))
    labels = {"variable_value_labels": LABELS | {"x": {99: "refused"}}, "column_labels": {"x": "Dose"}}
    pyreadstat.write_sav(table, path, missing_ranges={"x": [99]}, **labels)
    fit = lr.fit(FORMULA, path)
    assert_matches(fit, FORMULA, DECODED[~GAPS])
    assert fit._model.dataset.labels == {"x": "Dose"}
    pyreadstat.write_sav(table, path, **labels)
    assert_refused(["'x'", "99 = refused", "missing={'x': [99]}"], FORMULA, path)
    assert_refused(["99 = refused"], "y ~ g", path, weights="x")
    with pytest.raises(lr.LogitReportError, match="99 = refused"):
        fit.predict(path)
    for missing in ({"X": [99]}, [99]):
        assert_matches(lr.fit(FORMULA, path, missing=missing), FORMULA, DECODED[~GAPS])
    assert_matches(lr.fit(FORMULA, path, missing={"x": []}), FORMULA, DECODED.assign(x=table.x))


def test_options_take_codes_for_labels(tmp_path):
    pyreadstat.write_sav(CODED, path := tmp_path / "data.sav", variable_value_labels=LABELS)
    assert lr.fit("g ~ x", path, ordinal=[3, 1, 2]).outcomes == ("north", "south", "east")
    assert lr.fit("g ~ x", path, baseline="2").outcomes[0] == "east"
    assert lr.fit("y ~ g", path, reference={"g": 2}).coefficients()["term"][1] == "g[T.south]"
    pyreadstat.write_sav(CODED, path, variable_value_labels={"g": {1: "None", 2: "NA", 3: "Some"}})
    assert lr.fit("g ~ x", path).outcomes == ("None", "NA", "Some")


def test_stata(tmp_path):
    path, table = tmp_path / "data.dta", CODED.assign(x=TABLE.x.astype(object).mask(GAPS, "a"))
    labels = LABELS | {"income": {int(TABLE.income.max()): "top"}}
    pyreadstat.write_dta(table, path, variable_value_labels=labels, missing_user_values={"x": ["a"]})
    assert_matches(lr.fit(FORMULA, path), FORMULA, DECODED[~GAPS])


def test_stata_numbers_in_several_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "_STATA_CELLS", 200)
    table = DECODED.assign(g=DECODED.g.mask(TABLE.index > 150), x=TABLE.x.astype("float32"))
    table.to_stata(path := tmp_path / "data.dta", version=118)
    assert_matches(lr.fit(FORMULA, path), FORMULA, table.dropna())


def test_stata_dates_and_an_unused_long_text_that_is_not_utf_8(tmp_path):
    table = TABLE.assign(seen=pd.to_datetime(CODED.g, unit="D"), note="AAAA")
    table.to_stata(path := tmp_path / "data.dta", version=118, convert_dates={"seen": "td"})
    assert_matches(lr.fit("y ~ seen", path), "y ~ g", CODED, names=False)
    table.to_stata(path, version=118, convert_strl=["note"])
    assert_matches(lr.fit("y ~ x", in_cp949(path)), "y ~ x", TABLE)


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(version, tmp_path):
    table = TABLE.assign(x=TABLE.x.mask(GAPS)).rename(columns=str.upper)
    pyreadstat.write_xport(
        table, path := tmp_path / "DEMO.XPT", column_labels={"X": "Dose"}, file_format_version=version
    )
    fit = lr.fit(FORMULA, path)
    assert_matches(fit, FORMULA, TABLE[~GAPS])
    assert fit._model.dataset.labels == {"x": "Dose"}


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_with_two_data_sets(version, tmp_path):
    pyreadstat.write_xport(TABLE, path := tmp_path / "data.xpt", file_format_version=version)
    content = path.read_bytes()
    path.write_bytes(content + content[240:])  # the first three records describe the whole library
    assert_refused(["several data sets"], FORMULA, path)


def test_sas_data_set():
    """R's haven wrote the file from these columns."""
    table = pd.DataFrame({"y": [0, 1, 0, 1, 1, 0, 1, 0, 1, 0], "x": [1.5, 2, 3, 4.25, 5, 6, 7, None, 9, 2.5]})
    fit = lr.fit("y ~ x + g", Path(__file__).parent / "samples" / "small.sas7bdat")
    assert_matches(fit, "y ~ x + g", table.assign(g=list("남여여남여남남여여여")))
    assert fit._model.dataset.labels == {"x": "Dose"}


@pytest.fixture
def spss(tmp_path):
    def save(table=CODED, labels=None, **measures):
        path = tmp_path / "data.sav"
        pyreadstat.write_sav(table, path, variable_value_labels=labels, variable_measure=measures)
        return path

    return save


def test_a_labelled_scale_is_a_number(spss):
    path = spss(labels=LABELS, g="scale", y="nominal")
    fit = lr.fit(FORMULA, path)
    assert_matches(fit, FORMULA, CODED)
    assert notes_of(fit) == {"measure_scale": {"variable": "g"}}
    assert_matches(lr.fit("y ~ C(g)", path), "y ~ C(g)", DECODED)


def test_a_file_of_scales_declares_nothing(spss):
    assert_matches(lr.fit(FORMULA, spss(labels=LABELS, **dict.fromkeys(CODED, "scale"))), FORMULA, DECODED)


def test_a_scale_of_two_values_keeps_its_labels(spss):
    assert lr.fit(FORMULA, spss(labels={"y": {0: "well", 1: "ill"}}, y="scale")).outcomes == ("well", "ill")


@pytest.mark.parametrize("measure", ["nominal", "ordinal"])
def test_a_nominal_column_is_categories_without_labels(measure, spss):
    fit = lr.fit(FORMULA, spss(g=measure))
    assert_matches(fit, FORMULA, CODED.astype({"g": "category"}))
    assert notes_of(fit) == {"measure_categories": {"variable": "g"}}
    fit = lr.fit("y ~ g", spss(labels={"g": {3: "most"}}, g=measure))
    assert fit.coefficients()["term"].tolist() == ["Intercept", "g[T.2]", "g[T.most]"]


def test_a_nominal_column_as_numbers(spss):
    path, as_numbers = spss(g="nominal"), lr.fit("y ~ g", CODED)
    fit = lr.fit("y ~ I(g)", path)
    assert_matches(fit, "y ~ g", CODED, names=False)
    pd.testing.assert_frame_equal(as_numbers.predict(path), as_numbers.predict(CODED))


def test_measurements_and_counts_stay_numbers_though_called_nominal(spss):
    path = spss(**dict.fromkeys(CODED, "nominal"))
    fit = lr.fit("y ~ income", path)
    assert_matches(fit, "y ~ income", CODED)
    assert notes_of(fit)["measure_overruled"] == {"variable": "income", "count": CODED.income.nunique()}
    assert lr.fit("y ~ x", path, counts="g").statistics()["nobs"] == CODED.g.sum()


@pytest.mark.parametrize("measure", ["nominal", "ordinal"])
@pytest.mark.parametrize(
    "labels", [None, {99: "무응답"}, {1: "a", 2: "b", 3: "c", 99: "무응답"}, {1: "a", 2: "b", 3: "c"}]
)
def test_a_code_among_categories_is_questioned(labels, measure, spss):
    table = CODED.assign(g=CODED.g.mask(GAPS, 99))
    path = spss(table, labels and {"g": labels}, g=measure)
    assert_refused(["missing={'g': [99]}"], "y ~ g", path)
    assert_matches(lr.fit("y ~ g", path, missing={"g": [99]}), "y ~ C(g)", table[~GAPS], names=False)
    for fit in (lr.fit("y ~ g", path, missing={"g": []}), lr.fit("y ~ C(g)", path)):
        assert_matches(fit, "y ~ C(g)", table, names=False)


def test_a_labelled_code_that_is_stored_as_text(spss):
    table = CODED.assign(g=CODED.g.mask(GAPS, 99).astype(str))
    path = spss(table, {"g": {"1": "a", "2": "b", "3": "c", "99": "refused"}})
    assert_refused(["missing={'g': [99]}"], "y ~ g", path)
    assert_matches(lr.fit("y ~ g", path, missing={"g": [99]}), "y ~ g", table[~GAPS], names=False)


def test_a_code_whose_label_is_an_answer_is_not_questioned(spss):
    table = CODED.assign(g=CODED.g.mask(GAPS, 99))
    path = spss(table, {"g": LABELS["g"] | {99: "other"}}, g="nominal")
    assert_matches(lr.fit("y ~ g", path), "y ~ C(g)", table, names=False)


@pytest.mark.parametrize(
    ("name", "format"), [("a.sav", "TIME8"), ("a.sav", "DTIME11"), ("a.xpt", "HHMM5."), ("a.xpt", "MMSS5.")]
)
def test_times_are_durations_even_beyond_a_day(name, format, tmp_path):
    seconds = (2.0 * TABLE.income).mask(GAPS)
    write = pyreadstat.write_sav if name == "a.sav" else pyreadstat.write_xport
    write(TABLE.assign(t=seconds), tmp_path / name, variable_format={"t": format})
    fit = lr.fit("y ~ t", tmp_path / name)
    assert_matches(fit, "y ~ t", TABLE.assign(t=seconds / 86_400)[~GAPS])
    assert "duration" in notes_of(fit)


def weighted(spss, text_width):
    """As SPSS saves a file after WEIGHT BY. The weight is the last column, so it has the row's last slot."""
    path = spss(CODED.assign(note="a" * text_width, people=CODED.g))
    content = bytearray(path.read_bytes())
    content[76:80] = content[68:72]
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("text_width", [1, 9, 255, 256, 257, 504, 505, 600])
def test_the_saved_weight_is_found_behind_text_of_any_width(text_width, spss):
    assert open_table(weighted(spss, text_width), [], Options()).saved_weight == "people"


def test_a_saved_weight_is_asked_about(spss):
    path = weighted(spss, 1)
    assert_refused(["counts='people'", "weights='people'", "unweighted=True"], FORMULA, path)
    assert lr.fit(FORMULA, path, counts="people").statistics()["nobs"] == CODED.g.sum()
    assert_matches(lr.fit(FORMULA, path, unweighted=True), FORMULA, CODED)
    assert len(lr.fit(FORMULA, CODED).predict(path)) == len(CODED)


KOREAN = {"AAAA": "남부", "BBBB": "동부", "CCCC": "북부", "DDDDDD": "투여량"}
STAND_INS = {
    "variable_value_labels": {"g": {1: "AAAA", 2: "BBBB", 3: "CCCC"}},
    "column_labels": {"x": "DDDDDD"},
}


def in_cp949(path):
    """Old programs wrote the system's own encoding, which today's libraries cannot."""
    content = path.read_bytes()
    for stand_in, word in KOREAN.items():
        content = content.replace(stand_in.encode(), word.encode("cp949"))
    path.write_bytes(content)
    return path


def assert_korean(fit):
    assert fit.coefficients()["term"].tolist()[-2:] == ["g[T.동부]", "g[T.북부]"]
    assert fit._model.dataset.labels == {"x": "투여량"}
    assert notes_of(fit) == {"encoding": {"encoding": "CP949"}}


@pytest.mark.parametrize("version", [10, 13, 14])
def test_stata_labels_in_cp949(version, tmp_path):
    pyreadstat.write_dta(CODED, path := tmp_path / "data.dta", version=version, **STAND_INS)
    assert_korean(lr.fit(FORMULA, in_cp949(path)))
    assert_korean(lr.fit(FORMULA, path, encoding="ms949"))
    assert_refused(["data.dta", "encoding="], FORMULA, path, encoding="utf_8")


def declare(path, code_page):
    """Old versions of SPSS give a code page, and no record with the encoding's name."""
    content = path.read_bytes().replace(struct.pack("<4i", 7, 20, 1, 5) + b"UTF-8", b"")
    path.write_bytes(content.replace(struct.pack("<i", 65001), struct.pack("<i", code_page)))
    return path


@pytest.mark.parametrize(
    ("code_page", "codec", "label"),
    [
        (949, "cp949", "똠양꿍"),
        (51949, "cp949", "똠양꿍"),
        (1252, "cp1252", "éé °C"),
        (1250, "cp1250", "Łódź"),
        (874, "cp874", "ชาย"),
        (936, "gbk", "对照组"),
        (950, "big5", "對照組"),
    ],
)
def test_a_declared_encoding_stands(code_page, codec, label, tmp_path):
    pyreadstat.write_sav(CODED, path := tmp_path / "data.sav", **STAND_INS)
    path.write_bytes(path.read_bytes().replace(b"DDDDDD", label.encode(codec).ljust(6)))
    assert lr.fit(FORMULA, declare(path, code_page))._model.dataset.labels == {"x": label}


def test_encoding_overrules_a_wrong_declaration(tmp_path):
    pyreadstat.write_sav(CODED, path := tmp_path / "data.sav", **STAND_INS)
    assert_refused(["data.sav", "encoding="], FORMULA, in_cp949(path))
    assert_korean(lr.fit(FORMULA, path, encoding="cp949"))
    assert_korean(lr.fit(FORMULA, declare(path, 1252), encoding="cp949"))


def test_text_cells_in_cp949_under_ascii_labels(tmp_path):
    table = TABLE.assign(g=CODED.g.map(STAND_INS["variable_value_labels"]["g"]))
    pyreadstat.write_xport(table, path := tmp_path / "data.xpt")
    assert_matches(lr.fit(FORMULA, in_cp949(path)), FORMULA, table.replace(KOREAN))
