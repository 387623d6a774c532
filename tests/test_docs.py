"""The examples in the docs, and those in examples/, run as they stand."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from samples import ROOT

from logit_report.cli import main

PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_project(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(page):
    text, names = page.read_text("utf-8"), {}
    for code in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(code, page.name, "exec"), names)
    steps = r"logit-report (examples/[^\n]*|study\.toml$)|^```toml\n(data = .*?)^```"
    for arguments, study in re.findall(steps, text.replace("\\\n", ""), re.DOTALL | re.MULTILINE):
        if study:
            Path("study.toml").write_text(study, "utf-8")
        assert main(shlex.split(arguments or "study.toml")) == 0
    links = re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name)
def test_an_example_writes_its_page(script, tmp_path):
    runpy.run_path(str(script))
    assert "<table>" in (tmp_path / f"{script.stem}.html").read_text("utf-8")
