"""Whatever a file holds, loading it gives a working model or a clear refusal."""

import copy
import json
import random
from contextlib import suppress

import pytest
from travelling import model, new_rows, saved

import logit_report as lr
from logit_report.export import layout

STRANGE = [None, True, -1, 0, 10**400, 1e308, "inf", "", "text", [], [[]], [None], {}, {"a": 1}]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def entries_of(kind, path):
    return json.loads(saved(model(kind), path).read_text("utf-8"))


def places_in(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(key,), *((key, *rest) for rest in places_in(value[key]))]]


def changed(entries, place, value, signed=True):
    """An ellipsis removes the entry. With a new checksum, only the checks of each entry can tell."""
    holder = entries = copy.deepcopy(entries)
    for key in place[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return json.dumps(entries | {"checksum": layout.checksum(entries)} if signed else entries)


@pytest.mark.parametrize("kind", ["splines", "bands", "empty_slope", "survey", "aliased", "ordinal"])
def test_any_entry_may_be_missing_or_strange(path, kind):
    entries, rng, rows = entries_of(kind, path), random.Random(0), new_rows(3)
    places = [place for place in places_in(entries) if place[0] not in ("statistics", "performance")]
    refused = 0
    for place in rng.sample(places, 40):
        path.write_text(changed(entries, place, rng.choice([..., *STRANGE])))
        try:
            loaded = lr.load(path)
        except lr.LogitReportError as refusal:
            assert "model.json" in str(refusal) and len(str(refusal)) < 600
            refused += 1
        else:
            with suppress(lr.LogitReportError):
                assert len(loaded.predict(rows, interval=True)) and str(loaded)
    assert refused > 20


@pytest.mark.parametrize(
    "place",
    [
        ("coefficients", 0, "estimate"),
        ("standardised", "coefficients", 1),
        ("factors", "rcs(age, 4)", "transforms", 0, "knots", 0),
    ],
)
def test_a_changed_number_is_noticed(path, place):
    path.write_text(changed(entries_of("splines", path), place, 0.5, signed=False))
    with pytest.raises(lr.LogitReportError, match="changed since it was saved"):
        lr.load(path)


def test_labels_may_be_edited(path):
    path.write_text(changed(entries_of("binary", path), ("labels", "arm"), "Treatment", signed=False))
    assert "Treatment" in str(lr.load(path))


@pytest.mark.parametrize(
    ("place", "value", "mentions"),
    [
        (("version",), 2, "format 2.*Upgrade logit_report"),
        (("standardised", "covariance", 0, 0), -1.0, "negative variance"),
        (("standardised", "scale", 1), 0, "> 0.0 - at `\\$.standardised.scale"),
        (("factors", "arm", "reference"), "low dose", "not those of the terms"),
        (("factors", "arm", "levels"), list(range(6000)), "length <= 5000"),
        (("formula",), "y ~ __import__('os').getcwd()", "damaged: Cannot"),
        (("formula",), "y ~ (a + b + c + d + e + f + g + h + i + j + k + l + m + n)**14", "more than 2,000"),
        (("options", "memory"), "1TB", "a saved model cannot have"),
    ],
)
def test_a_refusal_names_the_cause(path, place, value, mentions):
    path.write_text(changed(entries_of("binary", path), place, value))
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.load(path)


def test_other_files_are_told_apart(path, monkeypatch):
    whole = model("binary").save(path).read_bytes()
    for content, mentions in [
        (whole[:900], "cut short"),
        (b"", "not a saved model"),
        (b"\x80\x04\x95\xff", "not a saved model"),
        (b"[" * 100_000, "not a saved model"),
        (model("binary").table().save(path).read_bytes(), "not a saved model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(lr.LogitReportError, match=mentions):
            lr.load(path)
    for wrong, mentions in [
        (path.parent, "Cannot read"),
        (path.parent / "no.json", "No such file"),
        (3, "path"),
    ]:
        with pytest.raises(lr.LogitReportError, match=mentions):
            lr.load(wrong)
    monkeypatch.setattr(layout, "MOST_BYTES", 10)
    with pytest.raises(lr.LogitReportError, match="larger than a saved model can be"):
        lr.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_still_opens(path, encoding):
    text = json.dumps(entries_of("bands", path), indent=4, sort_keys=True).replace(".0,\n", ",\n")
    path.write_text(text, encoding, newline="\r\n")
    assert lr.load(path).predict(new_rows()).round(9).equals(model("bands").predict(new_rows()).round(9))
