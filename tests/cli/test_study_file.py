"""From a coded survey to its documents through a study file, and the slips that an editor of one makes."""

import re
import tomllib

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf

import logit_report as lr
from logit_report.cli.declarations import OPTIONS
from logit_report.options import Options

STUDY = """\
data = "survey.csv"
formula = "y ~ sex + age + q"
style = "jama"

[column.sex]
label = "Gender"
values = { 1 = "Male", 2 = "Female" }
reference = 2

[column.q]
missing = [99]
"""
IN_PYTHON = {
    "labels": {"sex": "Gender", "sex[1]": "Male", "sex[2]": "Female"},
    "reference": {"sex": 2},
    "missing": {"q": [99]},
}


@pytest.fixture
def survey(tmp_path):
    random = np.random.default_rng(5)
    rows = pd.DataFrame(
        {name: random.integers(1, top, 300) for name, top in [("sex", 3), ("q", 6), ("r", 6)]}
    )
    rows["age"] = random.normal(45, 12, 300).round()
    rows["y"] = (random.logistic(size=300) < rows.sex - 1.5 + 0.3 * (rows.q - 3)) * 1
    rows.loc[::25, "q"], rows.loc[::30, "r"] = 99, 99
    rows.to_csv(tmp_path / "survey.csv", index=False)
    return rows


def test_a_study_file_gives_what_python_does_from_any_folder(run, survey, tmp_path, monkeypatch):
    (tmp_path / "study.toml").write_text(f'output = "table.md"\n{STUDY}'.replace("\n", "\r\n"), "utf-8-sig")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    table = lr.fit("y ~ sex + age + q", survey, **IN_PYTHON).table(style="jama")
    assert run("../study.toml") == f"{table}\n"
    assert (tmp_path / "table.md").read_text("utf-8") == table.to_markdown()


def test_flags_override_the_file_one_variable_at_a_time(run, survey, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    labels = IN_PYTHON["labels"] | {"age": "Years"}
    table = lr.fit("y ~ sex + age", survey, **IN_PYTHON | {"labels": labels}).table(style="apa")
    assert run("study.toml", "y ~ sex + age", "--style", "apa", "--labels", "age=Years") == f"{table}\n"


def test_asking_for_another_output_leaves_the_files_own_alone(run, survey, tmp_path):
    (tmp_path / "study.toml").write_text(f'output = "report.html"\n{STUDY}')
    run("study.toml", "--table", "fit")
    assert not (tmp_path / "report.html").exists()


def test_every_option_of_a_fit_is_a_key():
    assert set(Options.keywords()) - OPTIONS.keys() == {"functions"}


def test_the_columns_are_listed_with_every_question(run, survey):
    text = run("survey.csv")
    assert all(part in text for part in ("sex", "age", "--missing q=99", "--missing r=99"))
    frame = lr.columns(survey).set_index("name")
    assert list(frame.index) == list(survey)
    assert list(frame.index[frame["question"].fillna("") != ""]) == ["q", "r"]


def test_init_keeps_the_command_line(run, survey, tmp_path):
    flags = ["--labels", "sex=Gender", "--labels", "sex[1]=Male", "--reference", "sex=2", "--missing", "q=99"]
    arguments = [
        "survey.csv",
        "y ~ sex",
        "+ age + q",
        *flags,
        "--subset",
        "adults: age >= 18",
        "--level",
        "0.9",
    ]
    (tmp_path / "study").mkdir()
    run(*arguments, "-o", "models.md", "--init", "study/a.toml")
    assert tomllib.loads((tmp_path / "study/a.toml").read_text("utf-8"))["data"] == "../survey.csv"
    assert run("study/a.toml") == run(*arguments)
    assert (tmp_path / "models.md").exists()
    assert "exists already" in run(*arguments, "--init", "study/a.toml", status=1)


def test_a_korean_survey_becomes_a_thesis_chapter_in_two_commands_and_one_edit(run, survey, tmp_path):
    labelled = {"y": {0: "없음", 1: "있음"}, "sex": {1: "남자", 2: "여자"}}
    names = {"y": "이직 의도", "sex": "성별", "age": "연령"}
    pyreadstat.write_sav(survey, tmp_path / "설문.sav", column_labels=names, variable_value_labels=labelled)
    run("설문.sav", "--init", "study.toml", "--lang", "ko")
    text = (tmp_path / "study.toml").read_text("utf-8")
    assert text.count("# 질문:") == 2
    assert "study.toml" in run("study.toml", status=1)

    text = text.replace('formula = ""', 'formula = ["y ~ sex + age", "+ mean(q, r)"]')
    (tmp_path / "study.toml").write_text(text, "utf-8")
    asked = run("study.toml", status=1)
    assert "[column.q] missing = [99]" in asked and "[column.r] missing = [99]" in asked

    text = text.replace("# missing = [99]", "missing = [99]").replace('"남자"', '"남성"')
    (tmp_path / "study.toml").write_text(text, "utf-8")
    printed = run("study.toml")
    assert "성별" in printed and "남성" in printed
    assert (tmp_path / "manuscript.docx").exists() and (tmp_path / "report.html").exists()


def test_text_from_the_data_cannot_become_a_setting(run, tmp_path):
    name, value = 'a"]\noutput = "x', 'b\\"\n[c]\x7f'
    pd.DataFrame({"y": [0, 1] * 10, name: [value, value, "d", "d"] * 5}).to_parquet(tmp_path / "odd.parquet")
    run("odd.parquet", "--init", "study.toml")
    study = tomllib.loads((tmp_path / "study.toml").read_text("utf-8"))
    assert study["output"] == "report.html" and len(study["column"]) == 2


@pytest.mark.parametrize(
    ("right", "wrong", "line", "says"),
    [
        ("style =", "styel =", 3, "'style'"),
        ('"jama"', '"jamma"', 3, "Did you mean 'jama'"),
        ('style = "jama"', "impute = 1", 3, "from 2 to 1,000"),
        ('style = "jama"', 'functions = { f = "print" }', 3, "no key 'functions'"),
        ("label =", "lable =", 6, "'label'"),
        ("reference = 2", "reference = 3", 8, "3"),
        ("reference = 2", 'lang = "en"', 8, "above the first [column]"),
        ("reference = 2", 'label = "Sex"', 8, "twice"),
        ("[column.sex]", "[column.sexx]", 5, "'sex'"),
        ("[column.sex]", "[column.gender]", 5, "no column 'gender'"),
        ('"Gender"', "Gender", 6, "double quotes"),
        ('"Gender"', "“Gender”", 6, "straight quotes"),
        ('"survey.csv"', r'"C:\Users\survey.csv"', 1, "write /"),
        ('{ 1 = "Male", 2 = "Female" }', '["Male", "Female"]', 7, "a name for each value"),
        ('"y ~ sex + age + q"', '""', 2, "Write the model"),
        ("missing = [99]", "", 10, "[column.q] missing = [99]"),
    ],
)
def test_a_slip_gets_its_line_and_its_remedy(run, survey, tmp_path, right, wrong, line, says):
    (tmp_path / "study.toml").write_text(STUDY.replace(right, wrong), "utf-8")
    message = run("study.toml", status=1)
    assert re.search(rf"study.toml, line {line}\b", message) and says in message


def test_slips_are_told_in_the_files_language(run, survey, tmp_path):
    study = f'lang = "ko"\n{STUDY}'.replace("Gender", "성별")
    (tmp_path / "study.toml").write_text(study.replace("label", "lable"), "utf-8")
    assert "7번째 줄" in run("study.toml", status=1)
    (tmp_path / "study.toml").write_text(study, "cp949")
    assert "UTF-8이 아닙니다" in run("study.toml", status=1)


def test_sensitivity_analyses_are_the_main_one_but_for_what_they_change(run, survey, tmp_path):
    analyses = """
[sensitivity.Adjusted]
formula = "+ I(age > 50)"
[sensitivity.Everyone]
subset = false
"""
    study = f'exposure = "sex"\nsubset = "age > 30"\nmanuscript = "paper.md"\n{STUDY}{analyses}'
    (tmp_path / "study.toml").write_text(study)
    run("study.toml")

    def fit(more="", subset="age > 30"):
        return lr.fit(f"y ~ sex + age + q{more}", survey, exposure="sex", subset=subset, **IN_PYTHON)

    others = {"Adjusted": fit(" + I(age > 50)"), "Everyone": fit(subset=None)}
    assert (tmp_path / "paper.md").read_text("utf-8") == fit().manuscript(
        sensitivity=others, style="jama"
    ).to_markdown()


def test_a_sensitivity_analysis_keeps_the_other_columns_settings_and_may_drop_a_covariate(
    run, survey, tmp_path
):
    analysis = '[sensitivity.Other]\nformula = "y ~ sex + q + r"\nmissing = { r = [99] }\n'
    (tmp_path / "study.toml").write_text(
        f'exposure = "sex"\nadjust = ["age"]\nmanuscript = "paper.md"\n{STUDY}{analysis}'
    )
    run("study.toml")
    rows = survey.query("q < 99 and r < 99").assign(male=survey["sex"] == 1)
    ratio = np.exp(smf.logit("y ~ male + q + r", rows).fit(disp=0).params["male[T.True]"])
    assert re.search(rf"\| Other .*{ratio:.2f} \(", (tmp_path / "paper.md").read_text("utf-8"))


def test_a_heading_may_name_a_scale_score(run, survey, tmp_path):
    study = STUDY.replace("age + q", "mean(q, age)") + '[column."mean(q,age)"]\nlabel = "Stress"\n'
    (tmp_path / "study.toml").write_text(study)
    assert "\nStress " in run("study.toml")


def test_init_adds_no_output_to_one_that_was_asked_for(run, survey, tmp_path):
    arguments = ["survey.csv", "y ~ age", "--predict", "survey.csv"]
    run(*arguments, "--init", "study.toml")
    assert run("study.toml") == run(*arguments)


def test_a_list_of_one_needs_no_brackets(run, survey, tmp_path):
    (tmp_path / "study.toml").write_text(f'sections = "odds_ratios"\ncolumns = "adjusted"\n{STUDY}')
    fit = lr.fit("y ~ sex + age + q", survey, **IN_PYTHON)
    assert (
        run("study.toml") == f"{fit.report(sections=['odds_ratios'], columns=['adjusted'], style='jama')}\n"
    )
