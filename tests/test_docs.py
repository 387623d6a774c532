"""The examples in the docs, and those in examples/, run as they stand."""

import re
import runpy
import shlex
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from samples import ROOT

from logit_report.cli import main

PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_project(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shutil.copy(ROOT / "example.toml", tmp_path)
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
    links = re.findall(
        r"\]\(([^)#:]*)(?:#([^)]+))?\)", re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    )
    assert [link for link in links if not leads_somewhere(page, *link)] == []


def leads_somewhere(page, file, anchor):
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readmes_first_command_writes_the_manuscript_that_it_shows():
    arguments = re.search(r"bin/logit-report (.*)", (ROOT / "README.md").read_text("utf-8"))[1]
    assert main(shlex.split(arguments)) == 0
    runpy.run_path(str(ROOT / "examples/survey_paper.py"))
    ours, shown = (ZipFile(name).read("word/document.xml") for name in ("paper.docx", "survey_paper.docx"))
    # The author's page spells its advice for the interface in use.
    assert ours.partition(b"For the author")[0] == shown.partition(b"For the author")[0]
    assert all("<table>" in Path(name).read_text("utf-8") for name in ("report.html", "survey_paper.html"))


SCRIPTS = [script for script in sorted(ROOT.glob("examples/*.py")) if script.stem != "survey_paper"]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_an_example_writes_its_page(script, tmp_path):
    runpy.run_path(str(script))
    assert "<table>" in (tmp_path / f"{script.stem}.html").read_text("utf-8")
