"""Files in format 1 open in every release.

format_1/ holds a file of each kind, and what release 0.1.0 gave for it. Its people are simulated.
NEVER write those files again or edit them: if a test here fails, it is the reader that is wrong.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from travelling import people

import logit_report as lr

FOLDER = Path(__file__).with_name("format_1")
FILES = sorted(FOLDER.glob("*.json"))
FUNCTIONS = {"shrunk": lambda x, by: np.tanh(x / by)}


@cache
def recorded(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


def new_rows(kind):
    if kind != "rare_kinds":
        return FOLDER / "rows.csv"
    rows = recorded("rows")
    return rows.assign(share=(rows["stage"] / 10).astype("float32"), stay=pd.to_timedelta(rows["hour"], "D"))


def assert_gives_what_was_recorded(model, kind):
    results = {name: getattr(model, name)() for name in ("coefficients", "contrasts", "term_tests")}
    if not kind.startswith("matched"):
        results["predictions"] = model.predict(new_rows(kind), interval=True)
    for name, found in results.items():
        expected = recorded(name)[recorded(name)["kind"] == kind]
        assert len(found) == len(expected), name
        for figure in expected.select_dtypes(float) if len(found) else ():
            np.testing.assert_allclose(found[figure], expected[figure], rtol=1e-8, atol=1e-13, err_msg=name)


def test_no_file_is_lost():
    assert len(FILES) == 47


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_gives_what_its_fit_gave(path):
    model, entries = lr.load(path, FUNCTIONS), json.loads(path.read_text("utf-8"))
    assert_gives_what_was_recorded(model, path.stem)
    np.testing.assert_array_equal(model.statistics(), pd.Series(entries["statistics"]).astype(float))
    table = " ".join(str(model).split())
    assert all(note["en"] in table for notes in entries["notes"].values() for note in notes)
    assert str(model.table("equation"))


@pytest.mark.parametrize(
    "kind", ["splines", "conditions", "labelled", "pooled_unlike", "empty_slope", "random_ordinal", "survey"]
)
def test_a_file_can_be_saved_again_and_made_into_a_calculator(tmp_path, kind):
    model = lr.load(FOLDER / f"{kind}.json")
    assert_gives_what_was_recorded(lr.load(model.save(tmp_path / "again.json")), kind)
    assert "<form" in model.calculator(tmp_path / "risk.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["binary", "weighted_clusters", "conditions", "ordinal"])
def test_an_evaluation_shows_what_a_file_kept_of_the_original_rows(kind):
    entries = json.loads((FOLDER / f"{kind}.json").read_text("utf-8"))
    evaluation = lr.load(FOLDER / f"{kind}.json").evaluate(people(seed=3), subset=False)
    original = pd.Series(entries["performance"]).astype(float)
    np.testing.assert_array_equal(evaluation.original_performance()[original.index], original)
    shown = evaluation.characteristics()["original"].tolist()
    assert entries["case_mix"]["age"]["mean"] in shown and evaluation.report().to_text()
