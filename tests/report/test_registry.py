"""A new table with its sentence is one module, which may lie outside the package, and catalogue entries."""

import runpy

import pytest
from samples import ROOT, prose, sample

import logit_report as lr
from logit_report.cli import main
from logit_report.report import registry

MODULE = """
import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.report.document.table import Column, Row, Table
from logit_report.report.registry import FINDINGS, SECTIONS, TABLES
from logit_report.report.wording import numerals


def e_values(context):
    ratios = context.results.odds_ratios().set_index("term")["odds_ratio"].iloc[1:]
    away = np.maximum(ratios, 1 / ratios)
    return away + np.sqrt(away * (away - 1))


@TABLES.register("e_values", honours=["digits"], needs_rows=False)
def e_value_table(context):
    digits, words = context.ratio_digits or 2, context.words
    rows = [Row(term, [numerals.fixed(value, digits)]) for term, value in e_values(context).items()]
    return Table(words("e_value.title"), words("column.term"), [Column(words("e_value.column"))], rows)


@SECTIONS.register("e_values", place=25, honours=["digits"], needs=[Need.LR_TESTS])
def e_value_section(context):
    yield e_value_table(context)


@FINDINGS.register("e_values", place=15)
def e_value_sentence(context):
    yield context.words("e_value.largest", value=numerals.fixed(e_values(context).max(), 2))
"""
CATALOGUE = """
section.e_values = "Unmeasured confounding"
[e_value]
title = "E-values"
column = "E-value"
largest = "The largest E-value is {value}."
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for kind in (registry.TABLES, registry.SECTIONS, registry.FINDINGS):
        monkeypatch.setattr(kind, "_parts", dict(kind))
    (tmp_path / "en.toml").write_text(CATALOGUE)
    (tmp_path / "e_values.py").write_text(MODULE)
    runpy.run_path(str(tmp_path / "e_values.py"))
    return tmp_path


def test_the_report_gains_the_section_and_the_sentence(folder):
    report = sample("binary").report(templates=folder)
    assert [section.key for section in report.document.sections][1:4] == ["odds_ratios", "e_values", "data"]
    largest = max(row.cells[0].values[0] for row in report.document.sections[2].blocks[0].rows)
    assert f"The largest E-value is {largest:.2f}." in prose(report)


def test_the_table_honours_its_own_choices_and_refuses_others(folder):
    table = sample("binary").table("e_values", digits=4, templates=folder)
    assert len(next(table.document.tables).rows[0].cells[0].text.split(".")[1]) == 4
    with pytest.raises(lr.LogitReportError, match="bootstrap=5 would change nothing in the table 'e_values'"):
        sample("binary").table("e_values", bootstrap=5, templates=folder)


def test_a_section_whose_need_is_unmet_gives_the_reason(folder):
    (section,) = sample("survey").report(sections=["e_values"], templates=folder).document.sections
    assert [block.kind for block in section.blocks] == ["paragraph"]


def test_a_loaded_model_offers_what_needs_no_rows(folder):
    loaded = lr.load(sample("binary").save(folder / "model.json"))
    assert "E-values" in str(loaded.table("e_values", templates=folder))
    with pytest.raises(lr.LogitReportError, match=r"only tables are .*e_values.* For 'tests'"):
        loaded.table("tests")


def test_the_command_has_the_table_and_knows_its_choices(folder, capsys):
    call = [str(ROOT / "examples/birthwt.csv"), "low ~ smoke", "--table", "e_values"]
    assert main([*call, "--templates", str(folder), "--digits", "3"]) == 0
    assert "E-values" in capsys.readouterr().out
    assert main([*call, "--templates", str(folder), "--bootstrap", "5"]) == 1
    assert "would change nothing" in capsys.readouterr().err
