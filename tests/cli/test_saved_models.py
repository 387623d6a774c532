import json
import re
import shlex

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from samples import DATA, ROOT
from travelling import model, new_rows

import logit_report as lr

BIRTHS, FORMULA = DATA / "birthwt.csv", "low ~ rcs(lwt, 3) + race"


@pytest.fixture
def saved(run):
    run(BIRTHS, FORMULA, "--save", "model.json")
    return lr.fit(FORMULA, BIRTHS)


def test_a_saved_model_predicts_a_file_as_the_fit_does(run, saved, tmp_path):
    (tmp_path / "new.csv").write_text("id,lwt,race\na,110,white\nb,,black\nc,150,martian\nd,200,Other\n")
    assert "'martian'" in run("--load", "model.json", "--predict", "new.csv", status=1)
    expected = saved.predict("new.csv", True, 0.9, "missing")
    for source in (["--load", "model.json"], [BIRTHS, FORMULA]):
        text = run(*source, "--predict", "new.csv", "--unseen", "missing", "--level", "0.9", "-o", "p.csv")
        assert "No probability for 2 of 4 rows" in text
        assert_frame_equal(pd.read_csv("p.csv"), expected.assign(row=[1, 2, 3, 4])[["row", *expected]])


def test_a_saved_model_is_evaluated_on_a_file(run, saved, tmp_path):
    loaded, expected = (
        ["--load", "model.json", "--evaluate", BIRTHS],
        saved.evaluate(BIRTHS, subset="age > 20"),
    )
    assert run(*loaded, "--subset", "age > 20", "-o", "v.html", "-o", "v.json") == f"{expected}\n"
    assert "<svg" in (tmp_path / "v.html").read_text("utf-8")
    run(*loaded, "--subset", "age > 20", "--result", "roc", "-o", "roc.csv")
    assert_frame_equal(pd.read_csv("roc.csv"), expected.roc())
    assert run(*loaded, "--figure", "calibration", "-o", "c.svg") and (tmp_path / "c.svg").exists()
    assert (
        run(BIRTHS, FORMULA, "--evaluate", BIRTHS, "--lang", "ko")
        == f"{saved.evaluate(BIRTHS).table(lang='ko')}\n"
    )


def test_the_manuals_commands_run(run, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for arguments in re.findall(
        r"^logit-report (.*)", (ROOT / "docs/saved.md").read_text("utf-8"), re.MULTILINE
    ):
        run(*shlex.split(arguments))
    assert {"validation.html", "risks.csv", "risk.html", "nomogram.png"} <= {
        path.name for path in tmp_path.iterdir()
    }


def test_each_line_of_several_outcomes_names_its_row(run):
    model("multinomial").save("model.json")
    new_rows(2).to_csv("new.csv", index=False)
    run("--load", "model.json", "--predict", "new.csv", "-o", "p.csv")
    assert pd.read_csv("p.csv")["row"].tolist() == [1, 1, 1, 2, 2, 2]


def test_reading_flags_are_about_the_new_file(run, saved):
    with pd.ExcelWriter("new.xlsx") as book:
        for sheet, weights in {"first": [100, 110], "second": [999, 140]}.items():
            pd.DataFrame({"lwt": weights, "race": "white"}).to_excel(book, sheet_name=sheet, index=False)
    run(
        "--load",
        "model.json",
        "--predict",
        "new.xlsx",
        "--sheet",
        "second",
        "--missing",
        "999",
        "-o",
        "p.csv",
    )
    expected = saved.predict({"lwt": [None, 140], "race": ["white"] * 2})[1]
    assert pd.read_csv("p.csv")["probability"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


@pytest.mark.parametrize("codes", ["lwt=999", "999"])
def test_codes_for_a_new_file_add_to_the_models_own(run, tmp_path, codes):
    run(BIRTHS, "low ~ age + lwt", "--missing", "age=0", "--save", "model.json")
    (tmp_path / "new.csv").write_text("age,lwt\n0,120\n25,999\n25,120\n")
    assert "No probability for 2 of 3" in run(
        "--load", "model.json", "--predict", "new.csv", "--missing", codes
    )


def test_a_saved_model_gives_tables_results_figures_and_its_calculator(run, saved, tmp_path):
    loaded = ["--load", "model.json"]
    assert run(*loaded, "-o", "t.docx", "-o", "t.json", "-o", "t.csv") == f"{lr.load('model.json')}\n"
    assert len(json.loads((tmp_path / "t.json").read_text())["coefficients"]) == 5
    assert run(*loaded, "--table", "equation") == f"{saved.table('equation')}\n"
    run(*loaded, "--result", "term_tests", "-o", "r.csv")
    assert_frame_equal(pd.read_csv("r.csv"), saved.term_tests())
    assert "Nomogram" in run(*loaded, "--figure", "nomogram", "-o", "n.png", "-o", "n.pdf")
    assert (tmp_path / "n.png").read_bytes()[1:4] + (tmp_path / "n.pdf").read_bytes()[1:4] == b"PNGPDF"
    run(*loaded, "--calculator", "risk.html", "--lang", "ko")
    assert "확률 계산기" in (tmp_path / "risk.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (["--method", "firth"], "--method belongs to fitting"),
        (["--check"], "--check needs the fitted rows"),
        (["--result", "vif"], "a saved model has none"),
        (["--textbook", "-o", "lesson.html"], "a saved model has none"),
        (["-o", "model.json"], "overwrite"),
        (["--predict", BIRTHS, "-o", BIRTHS], "overwrite"),
    ],
)
def test_a_mistake_with_a_saved_model_writes_nothing(run, saved, tmp_path, arguments, mentions):
    assert mentions in run("--load", "model.json", *arguments, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]
