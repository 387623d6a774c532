"""Word, with native tables, figures as pictures, and a landscape page for a table that needs one."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from docx.enum.section import WD_ORIENT
from docx.shared import Inches, Length

from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import (
    Bullets,
    Code,
    Document,
    Element,
    Figures,
    Heading,
    Maths,
    Paragraph,
)
from logit_report.report.document.table import Table
from logit_report.report.tables.forest import in_parts
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.sheets import sheet_of
from logit_report.report.writers.word_styles import add_paragraph, blank, element
from logit_report.report.writers.word_tables import Room, add_table, fits

_ON_NEW_PAGES = ("tables", "figures", "supplement", "author")  # A manuscript starts these on new pages.
_FOREST_ROWS = 44  # So many rows fit a page at nearly their own size.
_RELATION = re.compile(r" ([=<>]) (?=\.?\d)")  # A line should not break within "P < 0.001".
_LONE_WIDTH = 330  # A narrow chart without a neighbour is so many points wide.


@dataclass(frozen=True)
class _Heading:
    text: str
    style: str
    starts_page: bool = False


_Item = Element | _Heading


def write(document: Document, words: Words) -> bytes:
    file = blank(document, words)
    upright = _room(file)
    items: list[_Item] = [_Heading(document.title, "Title"), _Heading(document.subtitle, "Aside")]
    for section in document.sections:
        starts_page = document.is_manuscript and section.key in _ON_NEW_PAGES
        items += [_Heading(section.title, "Heading 1", starts_page), *section.blocks]
    items = [item for item in items if not isinstance(item, _Heading) or item.text]
    for place, (item, is_turned) in enumerate(zip(items, _turned(items, upright), strict=True)):
        if is_turned != (_room(file) != upright):
            _turn(file, is_first=not place)
        _add(file, item, words)
    buffer = io.BytesIO()
    file.save(buffer)
    return buffer.getvalue()


def _room(file: Any) -> Room:
    page = file.sections[-1]
    width = page.page_width - page.left_margin - page.right_margin
    return Room(Length(width).pt, Length(page.page_height - page.top_margin - page.bottom_margin).pt)


def _turned(items: list[_Item], upright: Room) -> list[bool]:
    """Which items go on landscape pages: wide tables, and the headings that lead to them."""
    turned = [isinstance(item, Table) and not fits(item, upright) for item in items]
    for place in reversed(range(len(items) - 1)):
        if isinstance(items[place], _Heading):
            turned[place] = turned[place + 1]
    return turned


def _turn(file: Any, is_first: bool) -> None:
    """Change from upright pages to landscape ones, or back."""
    if not is_first:
        file.add_section()
        # The break gets an empty paragraph of its own, which could spill over and leave a blank page.
        *_, last, empty = file.paragraphs
        if empty._p.getprevious() is last._p:
            last._p.set_sectPr(empty._p.pPr.sectPr)
            empty._p.getparent().remove(empty._p)
    page = file.sections[-1]
    page.page_width, page.page_height = page.page_height, page.page_width
    is_turned = page.page_width > page.page_height
    page.orientation = WD_ORIENT.LANDSCAPE if is_turned else WD_ORIENT.PORTRAIT
    page.left_margin = page.right_margin = Inches(0.5) if is_turned else page.top_margin


def _add(file: Any, item: _Item, words: Words) -> None:
    match item:
        case _Heading():
            look = add_paragraph(file, item.text, item.style).paragraph_format
            look.page_break_before = item.starts_page or None
        case Heading():
            add_paragraph(file, item.text, "Heading 2")
        case Table():
            add_table(file, item, _room(file), words)
        case Paragraph():
            text = _RELATION.sub("\xa0\\1\xa0", item.text)
            add_paragraph(file, text, "Aside" if item.tone == "aside" else "Body Text")
        case Bullets():
            if item.title:
                add_paragraph(file, item.title, "Heading 2")
            for text in item.items:
                add_paragraph(file, text, "List Bullet")
        case Figures():
            _add_figures(file, item, words)
        case Maths():
            from logit_report.report.writers.word_equations import add_formula  # Only a lesson has formulas.

            add_formula(file, item)
        case Code():
            add_paragraph(file, item.text, "Code")


def _add_figures(file: Any, figures: Figures, words: Words) -> None:
    """Narrow charts stand two abreast, in a table without rules."""
    room = _room(file)
    for is_wide, same in groupby(figures.charts, lambda chart: chart.wide):
        charts = list(same)
        if is_wide or len(charts) == 1:
            for part in (part for chart in charts for part in _page_by_page(chart, words)):
                _add_chart(file.add_paragraph(), file.add_paragraph(), part, room)
            continue
        grid = file.add_table(0, 2)
        for start in range(0, len(charts), 2):
            row = grid.add_row()
            row._tr.get_or_add_trPr().append(element("cantSplit"))
            for cell, chart in zip(row.cells, charts[start : start + 2], strict=False):
                frame = cell.paragraphs[0]
                _add_chart(frame, cell.add_paragraph(), chart, room, is_paired=True)
                frame.paragraph_format.keep_with_next = False  # It would tie all rows to one page.
        add_paragraph(file, "", "Table Note")  # Without it, Word would join the next table to this one.


def _page_by_page(chart: Chart, words: Words) -> list[Chart]:
    """A long forest figure is divided, since shrinking it to one page would leave its text unreadable."""
    first, *others = in_parts(chart, _FOREST_ROWS)
    caption = words("page.continued", title=chart.label or chart.caption)
    return [first, *(replace(part, label="", caption=caption) for part in others)]


def _add_chart(frame: Any, caption: Any, chart: Chart, room: Room, is_paired: bool = False) -> None:
    from logit_report.report.writers import picture  # A file of tables alone needs no matplotlib.

    widest = room.width if chart.wide else room.width / 2 - 12 if is_paired else _LONE_WIDTH
    sheet = sheet_of(chart, widest / 72)  # Its labels may need more than this width.
    scale = min(widest / Inches(sheet.width).pt, (room.height - 72) / Inches(sheet.height).pt, 1)
    frame._p.style, caption._p.style = "Figure", "FigureCaption"
    shape = frame.add_run().add_picture(picture.png(sheet), Inches(sheet.width * scale))
    shape._inline.attrib.update({"distL": "0", "distR": "0"})  # LibreOffice insets it by default.
    shape._inline.docPr.set("descr", chart.caption)
    if chart.label:
        caption.add_run(f"{chart.label}. ").bold = True
    caption.add_run(chart.caption)
