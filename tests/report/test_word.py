"""Word files: their pages, fonts and tables."""

import io
import re
import shutil
import subprocess

import docx
import pytest
from docx.enum.section import WD_ORIENT
from PIL import Image
from samples import sample

from logit_report.report.document.elements import Document, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.output import Output
from logit_report.report.wording.catalogue import Words


def grid(rows, columns, text="{row}.{column} (0.50–10.00)"):
    headers = [Column(f"C{column}", group=f"G{column // 3}") for column in range(columns)]
    body = [
        Row(f"row{row}", [Cell(text.format(row=row, column=column)) for column in range(columns)])
        for row in range(rows)
    ]
    return Table("Grid", "Stub", headers, body, ["The note."])


def saved(folder, *blocks):
    return Output(Document("Title", "", [Section("a", "Heading", blocks)]), Words()).save(folder / "a.docx")


def test_a_report_has_native_tables_and_pictures_at_300_dpi(tmp_path):
    report = sample("binary").report(sections=["odds_ratios", "performance"])
    file, html = docx.Document(report.save(tmp_path / "report.docx")), report.to_html()
    assert len([table for table in file.tables if "tblHeader" in table._tbl.xml]) == html.count("<table>")
    assert len(file.inline_shapes) == html.count("<figure") + 1  # the forest column becomes a figure
    for shape in file.inline_shapes:
        part = file.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed]
        assert Image.open(io.BytesIO(part.blob)).width / shape.width.inches > 299


@pytest.mark.parametrize(
    ("lang", "millimetres", "tag"), [("en", (216, 279), "en-US"), ("ko", (210, 297), "ko-KR")]
)
def test_paper_language_and_fonts(tmp_path, lang, millimetres, tag):
    file = docx.Document(sample("toy").report(sections=["summary"], lang=lang).save(tmp_path / "r.docx"))
    page, styles = file.sections[0], file.styles.element
    assert (round(page.page_width.mm), round(page.page_height.mm)) == millimetres
    assert set(styles.xpath("//w:lang/@w:eastAsia" if lang == "ko" else "//w:lang/@w:val")) == {tag}
    assert not re.search("(ascii|hAnsi|eastAsia)Theme", styles.xml)
    assert {file.styles[name].font.name for name in ("Normal", "Title", "Heading 1")} == {"Arial"}


def test_only_a_wide_table_is_turned(tmp_path):
    file = docx.Document(saved(tmp_path, grid(2, 3), grid(2, 8), Paragraph("After")))
    turned = [page.orientation == WD_ORIENT.LANDSCAPE for page in file.sections]
    assert turned == [False, True, False] == [page.page_width > page.page_height for page in file.sections]
    assert len(file.tables) == 2


@pytest.mark.parametrize("text", ["{row}.{column} (0.50–10.00)", "{column}"])
def test_a_table_too_wide_for_any_page_goes_on_in_parts(tmp_path, text):
    table = grid(2, 70, text)
    file = docx.Document(saved(tmp_path, table))
    (page,) = file.sections
    for part in file.tables:
        assert len(part.columns) <= 63
        assert (
            sum(column.width.pt for column in part.columns)
            <= page.page_width.pt - 2 * page.left_margin.pt + 2
        )
        assert [row.cells[0].text for row in part.rows] == ["", "Stub", "row0", "row1"]
    assert all(int(half_points) >= 16 for half_points in file.element.xpath("//w:sz/@w:val"))
    shown = [cell.text for part in file.tables for cell in part.rows[-1].cells[1:]]
    assert shown == [cell.text for cell in table.rows[-1].cells]
    assert [p.text for p in file.paragraphs].count("Table 1 (continued)") == len(file.tables) - 1


@pytest.mark.skipif(not (shutil.which("soffice") and shutil.which("pdftotext")), reason="needs LibreOffice")
def test_a_table_stays_whole_if_a_page_can_hold_it_and_else_repeats_its_header(tmp_path):
    path = saved(tmp_path, *[Paragraph("Text")] * 25, grid(38, 2), grid(80, 1, "long"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", path], cwd=tmp_path, check=True)
    pages = subprocess.check_output(["pdftotext", "a.pdf", "-"], cwd=tmp_path).decode().split("\f")
    (whole,) = [page for page in pages if "10.00" in page]
    assert all(text in whole for text in ("Table 1.", "row37", "The note."))
    parts = [page for page in pages if "long" in page]
    assert len(parts) > 1
    assert all("C0" in part for part in parts)


def test_word_leaves_out_the_appendix_unless_it_is_asked_for(tmp_path):
    def text(**sections):
        path = sample("intercept_only").report(**sections).save(tmp_path / "report.docx")
        return [paragraph.text for paragraph in docx.Document(path).paragraphs]

    assert "Appendix" not in text()
    assert "Appendix" in text(sections=["summary", "appendix"])
    assert '<details class="optional">' in sample("intercept_only").report().to_html()
    assert "<details" not in sample("intercept_only").report(sections=["appendix"]).to_html()
