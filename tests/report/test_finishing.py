"""Numbers, citations and shared axes."""

import math
import re

import docx
import openpyxl
import pytest
from samples import sample

from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Bullets, Document, Figures, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.output import Output
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import printable
from logit_report.report.writers.finishing import sharing_axes


def table(key):
    return Table(f"About {key}", "Name", [Column("N")], [Row("all", [Cell("1", (1.0,))])], key=key)


def paper(text, lang="en", **choices):
    chart = Chart("curve:a b", "A curve.", Axis(), Axis(), [Series("line", [0, 1], [0, 1])])
    sections = [
        Section("results", "Results", [Paragraph(text), Bullets("Also", [text]), table("one"), table("two")]),
        Section("appendix", "Appendix", [table("three"), Figures([chart])]),
    ]
    return Output(Document("Title", "", sections, **choices), Words(lang))


def text_of(path):
    if path.suffix == ".docx":
        return " ".join(paragraph.text for paragraph in docx.Document(path).paragraphs)
    if path.suffix == ".xlsx":
        return " ".join(str(row[0]) for sheet in openpyxl.load_workbook(path) for row in sheet.values)
    return re.sub("</?strong>", "", path.read_text("utf-8"))


@pytest.mark.parametrize(("lang", "tab", "fig"), [("en", "Table", "Figure"), ("ko", "표", "그림")])
@pytest.mark.parametrize("suffix", [".html", ".txt", ".md", ".tex", ".docx", ".xlsx"])
def test_every_format_numbers_and_cites(tmp_path, suffix, lang, tab, fig):
    cited = (
        f"See {cite_table('two')} ({cite_figure('curve:a b')}) ({cite_table('three')}, {cite_table('one')})."
    )
    text = text_of(paper(cited, lang).save(tmp_path / f"paper{suffix}"))
    assert text.count(f"See {tab} 2 ({fig} A1) ({tab} A1, {tab} 1).") == 2
    assert f"{fig} A1. A curve." in text
    if suffix == ".tex":
        assert re.findall(r"thetable}{(\w+)}", text) == ["1", "2", "A1"]
    else:
        assert re.findall(rf"{tab} (\w+)\. About (\w+)", text) == [
            ("1", "one"),
            ("2", "two"),
            ("A1", "three"),
        ]


def test_a_lone_table_and_a_document_that_opts_out_have_no_numbers():
    assert "Table 1" not in sample("binary").table().to_text()
    text = paper(f"See {cite_table('two')}.", numbered=False).to_text()
    assert "See “About two”." in text
    assert not re.search("Table|Figure", text)


def test_a_citation_of_what_is_left_out_leaves_a_whole_sentence():
    text = paper(f"It rose ({cite_table('gone')}), as {cite_figure('gone')} has it.").to_text()
    assert "It rose, as a figure not shown has it." in text


def test_users_text_is_never_a_citation():
    label = printable(cite_table("one")) + " {table:one} [@one] \\ref{one}"
    assert label.strip() in paper(label).to_text()


def test_one_quantity_gets_one_span_whichever_way_its_axis_runs():
    risk = Axis("Risk", (0, math.nan))
    curve = Chart("a", "", Axis("Age"), risk, [Series("line", [20, 80], [5, 10], [1, 8], [9, 30])])
    rows = Chart("b", "", risk, Axis(), [Series("rows", [40, 50], [0, 1], [30, 45], [55, 70])], ["x", "y"])
    first, second = sharing_axes([curve, rows])
    assert first.y.limits == second.x.limits
    assert first.y.limits[0] == 0
    assert 70 < first.y.limits[1] < 75
    assert first.x == curve.x
    assert sharing_axes([curve])[0].y == risk


def test_shared_ratios_get_ticks_for_their_joint_span():
    axes = [Axis("OR", ends, True, [(end, str(end)) for end in ends]) for ends in ((0.5, 2), (1, 10))]
    first, second = sharing_axes([Chart("", "", Axis(), axis, []) for axis in axes])
    assert first.y == second.y
    assert first.y.ticks[0][0] == first.y.limits[0] <= 0.5
    assert first.y.ticks[-1][0] == first.y.limits[1] >= 10
