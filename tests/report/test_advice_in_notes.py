"""A note spells its advice for the interface in use."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest

import logit_report as lr
from logit_report.cli import main
from logit_report.cli.frames import results_of
from logit_report.support.catalogue import TEMPLATES

# The outcome's column is named like an option with a value, and must stay as it is.
FORMULA = "Q('impute=3') ~ x"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"impute=3": rng.choice(["new {one}", "old"], 40), "x": rng.normal(size=40)})
    table.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "study.toml").write_text(f'data = "data.csv"\nformula = "{FORMULA}"')
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["data.csv", FORMULA], '--event "new {one}"'), (["study.toml"], 'event = "new {one}"')],
)
def test_the_command_gives_a_flag_or_a_key_and_python_a_keyword(folder, capsys, arguments, advice, lang):
    assert main([*arguments, "--lang", lang]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert advice in printed and "event=" not in printed and "--impute" not in printed
    assert "event='new {one}'" in " ".join(lr.fit(FORMULA, "data.csv").table(lang=lang).to_text().split())


def test_the_command_offers_every_result_that_a_sentence_names():
    files = TEMPLATES.glob("*/*.toml")
    sentences = " ".join(str(tomllib.loads(file.read_text("utf-8"))) for file in files)
    named = set(re.findall(r"(?<![\w.])([a-z_]+)\(\)", sentences))
    assert "term_tests" in named and named <= {*results_of(lr.Fit), *results_of(lr.Evaluation)}
