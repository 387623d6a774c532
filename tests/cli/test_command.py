import dataclasses
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from samples import BIRTHWT, DATA, ROOT, read, sample

import logit_report as lr
from logit_report.cli import main
from logit_report.cli.arguments import parser
from logit_report.cli.frames import results_of
from logit_report.estimation import fitting
from logit_report.estimation.variance import Variance
from logit_report.options import Options
from logit_report.report.wording.numerals import STYLES

BIRTHS = str(DATA / "birthwt.csv")
RESULTS = results_of(lr.Fit)
# For the results that only some designs have, by a word in their names.
STUDIES = {
    "proportional": [ROOT / "examples/anes96.csv", "PID ~ age", "--ordinal"],
    "matched": [ROOT / "examples/infert.csv", "case ~ induced", "--matched", "set"],
    "group_": [ROOT / "examples/bacteria.csv", "present ~ week + (1 | child)"],
    "complete": [ROOT / "examples/pima_gaps.csv", "diabetes ~ bmi + bp", "--impute", "2"],
}
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


def process(*arguments, **environment):
    environment = os.environ | environment
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


def test_it_prints_the_table_and_writes_each_format(run, tmp_path):
    options = ["--reference", "race=white", "--units", "lwt=10", "--labels", "lwt=Weight (lb)"]
    outputs = [part for suffix in ("html", "csv", "json", "md") for part in ("-o", f"out.{suffix}")]
    fit = sample("binary")
    assert run(BIRTHS, BIRTHWT, *options, *outputs) == f"{fit}\n"
    assert (tmp_path / "out.html").read_text("utf-8").count("<h2>") == 9
    assert (tmp_path / "out.md").read_text("utf-8") == fit.table().to_markdown()
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), fit.coefficients(), check_dtype=False, rtol=1e-14)
    assert json.loads((tmp_path / "out.json").read_text("utf-8"))["crosscheck"]["status"] == "agrees"


@pytest.mark.parametrize(
    ("data", "formula", "flags", "options"),
    [
        (
            "housing",
            "Sat ~ Infl",
            "--counts Freq --ordinal Low,Medium,High",
            {"counts": "Freq", "ordinal": ["Low", "Medium", "High"]},
        ),
        ("anes96", "PID ~ age", "--baseline 6 --cov hc1", {"baseline": 6, "cov": "HC1"}),
        (
            "birthwt",
            "low ~ race",
            "--event 0 --levels race=white,other,black",
            {"event": 0, "levels": {"race": ["white", "other", "black"]}},
        ),
        ("birthwt", "low ~ age", "--solver plain --learning-rate 2", {"solver": "plain", "learning_rate": 2}),
        ("endometrial", "HG ~ NV", "--method firth", {"method": "firth"}),
        (
            "apiclus1",
            "sch_wide ~ ell",
            "--weights pw --cluster dnum --memory 1kB",
            {"weights": "pw", "cluster": "dnum"},
        ),
    ],
)
def test_flags_mean_what_options_do(run, data, formula, flags, options):
    expected = f"{lr.fit(formula, read(data), **options)}\n".replace("ordinal=True", "--ordinal")
    assert run(DATA / f"{data}.csv", formula, *flags.split()) == expected


def test_every_option_has_a_flag_and_the_help_is_complete():
    text = parser().format_help()
    assert set(Options.keywords()) - vars(parser().parse_args(["data", "formula"])).keys() == {"functions"}
    assert all(name in text for name in STYLES)
    assert lr.Choices.__annotations__.keys() - vars(parser().parse_args([])).keys() == {"strict"}


def test_every_method_is_a_result_or_has_a_flag_of_its_own():
    methods = {name for name, _ in inspect.getmembers(lr.Fit, inspect.isfunction) if name[0] != "_"}
    flags = vars(parser().parse_args([])).keys() | {"report", "crosscheck"}  # which are -o and --check
    assert methods - set(RESULTS) - flags == {"arrays"}  # matrices, for further work in Python


def test_several_formulas_are_fitted_on_the_same_rows(run):
    text = run(DATA / "pima.csv", "type ~ age", "type ~ age + bp", "-o", "models.html", "-o", "models.csv")
    assert [line.split()[1:] for line in text.splitlines() if line.startswith("Observations")] == [
        ["287", "287"]
    ]
    assert "LR χ²" in text
    assert list(pd.read_csv("models.csv")["model"]) == ["Model 1"] * 2 + ["Model 2"] * 3


def test_a_study_of_an_exposure_prints_its_models(run):
    study, fit = (
        [BIRTHS, "low ~ smoke + age", "--exposure"],
        lr.fit("low ~ smoke + age", BIRTHS, exposure="smoke"),
    )
    assert run(*study, "smoke") == f"{fit.table('models')}\n"
    assert run(*study, "smoke", "--columns", "adjusted") == f"{fit.table(columns=['adjusted'])}\n"
    assert "--exposure" in run(*study, "smokes", status=1)


def test_an_approach_prints_its_propensity_table_or_frame(run):
    study = [BIRTHS, "low ~ smoke + age", "--exposure", "smoke", "--propensity", "match"]
    fit = lr.fit("low ~ smoke + age", BIRTHS, exposure="smoke")
    assert run(*study) == f"{fit.table('propensity', propensity='match')}\n"
    assert fit.propensity("match").to_string(index=False) in run(*study, "--result", "propensity")


def test_a_choice_that_no_output_honours_is_refused(run, tmp_path):
    model = [BIRTHS, "low ~ smoke + age"]
    for outputs in (
        ["--exposure", "smoke", "-o", "paper.html"],
        ["-o", "table.md"],
        ["--manuscript", "a.docx"],
    ):
        assert "--bootstrap 5 would change nothing" in run(*model, *outputs, "--bootstrap", "5", status=1)
    assert not list(tmp_path.iterdir())
    run(*model, "--exposure", "smoke", "--bootstrap", "5", "-o", "all.json")
    assert json.loads((tmp_path / "all.json").read_text("utf-8"))["performance"]["bootstrap"] == 5
    assert "Exp(B)" in run(*model, "--exposure", "smoke", "--sections", "appendix", "--style", "textbook")

    assert "--columns" in run(
        *model, "--table", "fit", "--study", "prediction", "--manuscript", "a.md", "--columns", "p", status=1
    )
    evaluation = [*model, "--evaluate", BIRTHS, "--threshold", "0.3"]
    assert "--threshold 0.3 would change nothing" in run(*evaluation, status=1)
    run(*evaluation, "-o", "new.json", "--manuscript", "paper.md")
    assert json.loads((tmp_path / "new.json").read_text("utf-8"))["threshold"] == 0.3


def test_the_textbook_a_table_and_sections(run, tmp_path):
    run(BIRTHS, "low ~ lwt", "--textbook", "--lang", "ko", "-o", "lesson.html")
    assert "경사하강법" in (tmp_path / "lesson.html").read_text("utf-8")
    assert run(BIRTHS, "low ~ lwt", "--table", "characteristics").startswith("Characteristics by low")
    assert "We modelled" in run(BIRTHS, "low ~ lwt", "--sections", "methods")
    assert "Corrected for optimism" in run(BIRTHS, "low ~ lwt", "--table", "performance", "--bootstrap", "5")


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_prints_and_saves(run, tmp_path, name):
    needs = {
        "odds_ratio": ["variable=race", "value=black", "reference=white"],
        "wald_test": ["hypothesis=race[T.other] = race[T.white]"],
        "adjusted_risks": ["variable=race"],
        "joint_effects": ["first=smoke", "second=ui"],
    }
    study = next(
        (arguments for word, arguments in STUDIES.items() if word in name),
        [BIRTHS, "low ~ lwt + rcs(age, 3) + race + smoke + ui", "--exposure", "smoke", "--subgroups", "race"],
    )
    assert run(*study, "--result", name, *needs.get(name, []), "-o", "r.csv", "-o", "r.json").strip()
    assert len(pd.read_csv("r.csv")) == len(json.loads((tmp_path / "r.json").read_text())) > 0


def test_predictions_for_a_new_file(run, tmp_path):
    (tmp_path / "new.csv").write_text("age\n20\n30\n")
    run(BIRTHS, "low ~ age", "--result", "predict", "data=new.csv", "interval=true", "-o", "p.csv")
    expected = lr.fit("low ~ age", BIRTHS).predict({"age": [20, 30]}, interval=True)
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), expected)
    assert "overwrite" in run(
        BIRTHS, "low ~ age", "--result", "predict", "data=new.csv", "-o", "new.csv", status=1
    )


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (["nowhere.csv", "y ~ x"], "no file"),
        ([BIRTHS, "low ~ agee"], "'age'"),
        ([BIRTHS, "low age"], "~"),
        ([BIRTHS, "low ~ age", "--event", "7"], "--event names"),
        ([BIRTHS, "low ~ age", "--learning-rate", "1"], "--learning-rate belongs to --solver plain"),
        ([BIRTHS, "low ~ age", "--solver", "plain", "--max-steps", "2"], "not converged"),
        ([BIRTHS, "low ~ age", "--style", "lancet"], "--style cannot be"),
        ([BIRTHS, "low ~ age", "--table", "odds"], "--table cannot be 'odds'"),
        ([BIRTHS, "low ~ age", "--result", "wald_test"], "hypothesis"),
        ([BIRTHS, "low ~ age", "-o", "fine.html", "-o", "no/folder.html"], "folder"),
        ([BIRTHS, "low ~ age", "-o", BIRTHS], "overwrite"),
        ([BIRTHS, "low ~ age", "--bootstrap", "9"], "It is for 'performance'"),
        (
            [BIRTHS, "low ~ age", "--predict", BIRTHS, "--threshold", "0.3"],
            "--threshold would change nothing",
        ),
        ([BIRTHS, "low ~ age", "--predict", BIRTHS, "--title", "Risks"], "--title would change nothing"),
        ([BIRTHS, "low ~ age", "--evaluate", BIRTHS, "--digits", "3"], "--digits would change nothing"),
        ([BIRTHS, "low ~ age", "--result", "vif", "--level", "0.9"], "--level would change nothing"),
        ([BIRTHS, "low ~ age", "--save", "m.json", "-o", "m.json"], "the same file"),
        ([BIRTHS, "low ~ age", "--save", "m.json", "--calculator", "risk.pdf"], "'.html'"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(run, tmp_path, arguments, mentions):
    assert mentions in run(*arguments, status=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "flags",
    [
        "--load m.json",
        "--figure roc",
        "--unseen missing",
        "low~lwt --save m.json",
        "+lwt --manuscript a.docx --validation new.csv",
        "--units age",
        "--units age=ten",
        "--result pie",
        "--textbook --table fit",
        "--frobnicate",
    ],
)
def test_wrong_usage_exits_with_2(flags):
    with pytest.raises(SystemExit, match="2"):
        main([BIRTHS, "low ~ age", *flags.split()])


@pytest.mark.parametrize("flags", [["--check"], ["-o", "report.html"]])
def test_a_differing_cross_check_exits_with_3(run, monkeypatch, flags):
    def spoilt(*arguments):
        return [
            dataclasses.replace(m, variance=Variance(m.variance.matrix * 1.001))
            for m in fit_models(*arguments)
        ]

    assert "differs" not in run(BIRTHS, "low ~ age", *flags)
    fit_models = fitting.fit_models
    monkeypatch.setattr(fitting, "fit_models", spoilt)
    assert "The cross-check differs" in run(BIRTHS, "low ~ age", *flags, status=3)


def test_check_fits_all_rows_where_a_report_would_sample(run, monkeypatch):
    for budget in ("_SECONDS_FOR_ALL", "_MOST_SECONDS"):
        monkeypatch.setattr(f"logit_report.inference.statsmodels.comparison.{budget}", 0)
    assert "fitted all 189" not in run(BIRTHS, "low ~ age", "--table", "crosscheck")
    assert "fitted all 189" in run(BIRTHS, "low ~ age", "--check")


def test_ctrl_c_stops_cleanly(run, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "fit_models", interrupted)
    assert run(BIRTHS, "low ~ age", status=130) == ""


def test_help_and_the_text_table_load_only_what_they_need():
    assert "numpy" not in process("-X", "importtime", "-m", "logit_report", "--help").stderr
    imports = process("-X", "importtime", "-m", "logit_report", BIRTHS, "low ~ age").stderr
    assert "numpy" in imports
    slow = ("statsmodels", "matplotlib", "jinja2", "scipy.stats", "scipy.optimize")
    assert not [name for name in slow if f" {name}\n" in imports or f" {name}." in imports]


def test_an_ascii_terminal_keeps_signs_and_rules():
    done = process("-m", "logit_report", BIRTHS, "low ~ lwt", "--style", "textbook", PYTHONIOENCODING="ascii")
    assert done.returncode == 0
    assert all(part in done.stdout for part in ("-0.0141", "Wald chi^2", "-----"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a POSIX shell and /dev/full")
@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ('"$1" "low ~ age" -o out.md > /dev/full', 1, "Cannot print the result: No space left on device"),
        ('"$1" "low ~ age" -o out.md >&-', 0, "Wrote out.md"),
        ("--help > /dev/full", None, ""),
    ],
)
def test_a_full_or_closed_stdout_gives_no_traceback(tmp_path, arguments, status, says):
    shell = ["sh", "-c", f'"$0" -m logit_report {arguments}', sys.executable, BIRTHS]
    done = subprocess.run(shell, capture_output=True, text=True, cwd=tmp_path, env=ENVIRONMENT)
    assert says in done.stderr and not re.search("Traceback|Exception", done.stderr)
    assert status is None or (done.returncode == status and (tmp_path / "out.md").exists())


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [sys.executable, "-m", "logit_report", BIRTHS, "low ~ age", "--result", "influence"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, env=ENVIRONMENT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_exposure_is_refused_beside_several_formulas(run):
    assert "--adjust" in run(BIRTHS, "low ~ age", "low ~ age + lwt", "--exposure", "age", status=1)
