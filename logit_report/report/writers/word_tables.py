"""Word's native tables: how one fits the page, and its three rules."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby
from typing import Any

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.shared import Pt

from logit_report.report.document.table import Row, Table
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.text import column_widths, display_width
from logit_report.report.writers.word_styles import element

_SIZES = (9, 8.5, 8)  # points; a table that fits at none of them is turned, and then divided
_DIGIT = 0.556  # of the font's size
_PADDING, _LINE, _ROW_SPACE = 4, 11, 2.4  # points: on either side of a cell; a line; above and below it
_NARROW_LABELS, _WIDE_LABELS = 20, 44  # in digits: the least and the most that labels get before they wrap


@dataclass(frozen=True)
class Room:
    """What lies within a page's margins, in points."""

    width: float
    height: float


def fits(table: Table, room: Room) -> bool:
    return sum(_least_widths(table, _SIZES[-1])) <= room.width


def add_table(file: Any, table: Table, room: Room, words: Words) -> None:
    """A table that is too wide goes on in parts, each with the labels. No part nears Word's 63 columns."""
    parts = [table.with_columns(places) for places in _divided(table, room)]
    for count, part in enumerate(parts, 1):
        title = table.full_title if count == 1 else words("page.continued", title=table.label or table.title)
        file.add_paragraph(title, "Caption")
        rows = part.rows if count == 1 else _from_first_filled(part.rows)
        _add_grid(file, replace(part, rows=rows, notes=table.notes if count == len(parts) else []), room)


def _from_first_filled(rows: Sequence[Row]) -> Sequence[Row]:
    """The later parts of a triangular matrix would begin with pages of empty rows."""
    if any(row.indent or row.role != "body" for row in rows):
        return rows
    return list(dropwhile(lambda row: not any(cell.text for cell in row.cells), rows))


def _divided(table: Table, room: Room) -> Iterator[list[int]]:
    """The columns of each part. A group stays together, unless it is itself too wide."""
    labels, *widths = _least_widths(table, _SIZES[-1])

    def can_hold(places: Sequence[int]) -> bool:
        return labels + sum(widths[place] for place in places) <= room.width

    part: list[int] = []
    for title, same in groupby(range(len(widths)), lambda place: table.columns[place].group):
        group = list(same)
        for unit in [group] if title and can_hold(group) else [[place] for place in group]:
            if part and not can_hold(part + unit):
                yield part
                part = []
            part += unit
    yield part


def _least_widths(table: Table, size: float) -> list[float]:
    """In points. Numbers never wrap; labels may, and headers between their words."""
    rows = [[len(lead) + _digits(cell.text) for lead, cell in cells] for _, cells in table.aligned()]
    cells = [min(max(column), _WIDE_LABELS) for column in zip([0] * len(table.columns), *rows, strict=True)]
    headers = [table.stub, *(column.title for column in table.columns)]
    words = [min(1.1 * max(map(_digits, header.split()), default=2), 16) for header in headers]  # in bold
    bodies = [min(column_widths(table)[0], _NARROW_LABELS), *cells]
    return [max(pair) * size * _DIGIT + 2 * _PADDING for pair in zip(words, bodies, strict=True)]


def _digits(text: str) -> float:
    """A text's width, in digits, with a little to spare."""
    return display_width(text) - 0.4 * sum(map(text.count, " .,()/")) + 0.3


def _layout(table: Table, room: Room) -> tuple[float, list[float]]:
    """The font's size and the columns' widths. Spare room goes to whatever wraps, and then to all alike."""
    size = next((size for size in _SIZES if sum(_least_widths(table, size)) <= room.width), _SIZES[-1])
    widths = _least_widths(table, size)
    headers = [min(column_widths(table)[0], _WIDE_LABELS), *(display_width(c.title) for c in table.columns)]
    wants = [
        max(count * size * _DIGIT + 2 * _PADDING - own, 0) for count, own in zip(headers, widths, strict=True)
    ]
    share = min(max(room.width - sum(widths), 0) / (sum(wants) or 1), 1)
    widths = [own + share * want for own, want in zip(widths, wants, strict=True)]
    return size, [own + (room.width - sum(widths)) / len(widths) for own in widths]


def _fits_one_page(table: Table, size: float, labels: float, room: Room) -> bool:
    def lines(text: str, width: float, size: float) -> int:
        return max(math.ceil(display_width(text) * size * 0.5 / width), 1)

    rows = sum(lines(row.label, labels - 2 * _PADDING, size) * _LINE + _ROW_SPACE for row in table.rows)
    notes = sum(lines(note, room.width, 8) * _LINE for note in table.notes)
    return rows + notes + 9 * _LINE <= room.height  # with a section's heading, the caption and the header


def _add_grid(file: Any, table: Table, room: Room) -> None:
    size, widths = _layout(table, room)
    grid = file.add_table(0, len(widths))
    grid.autofit = False
    margins = element("tblCellMar")
    margins.extend(element(side, w=20 * _PADDING, type="dxa") for side in ("left", "right"))
    grid._tbl.tblPr.xpath("w:tblLayout")[0].addnext(margins)
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width)
    pen = _Pen(grid, file.styles["Table Text"].style_id, size)
    cells = _add_headers(pen, table)
    # Word has no setting to keep a table whole: each row must be kept with the next.
    is_whole = _fits_one_page(table, size, widths[0], room)
    for place, (row, figures) in enumerate(table.aligned()):
        is_heading, below = row.role in ("heading", "panel"), len(table.rows) - 1 - place
        stays = is_whole or is_heading or place < 2 or below < 2
        cells = pen.add_row(stays if below else bool(table.notes))
        if row.role == "panel":
            cells = [cells[0].merge(cells[-1])]
        pen.write(cells[0], row.label, is_heading, size * row.indent)
        for cell, (lead, figure) in zip(cells[1:], figures, strict=False):
            pen.write(cell, figure.text, indent=size * _DIGIT * len(lead))
        if row.role == "ruled":
            _rule(cells, "top", 4)
    _rule(cells, "bottom", 8)
    for count, note in enumerate(table.notes or [""], 1):
        look = file.add_paragraph(note, "Table Note").paragraph_format
        look.keep_with_next = count < len(table.notes)
    look.space_after = Pt(8 if table.notes else 0)


@dataclass
class _Pen:
    """Writes a table's rows. It sets a style by its id, which is many times faster than by its name."""

    grid: Any
    style: str
    size: float
    keep: bool = False

    def add_row(self, keep_with_next: bool, is_header: bool = False) -> list[Any]:
        row, self.keep = self.grid.add_row(), keep_with_next
        row._tr.get_or_add_trPr().append(element("cantSplit"))
        if is_header:  # repeated on every page
            row._tr.trPr.append(element("tblHeader"))
        return list(row.cells)

    def write(self, cell: Any, text: str, bold: bool = False, indent: float = 0) -> None:
        paragraph = cell.paragraphs[0]
        paragraph._p.style = self.style
        if self.keep:
            paragraph.paragraph_format.keep_with_next = True
        if indent:
            paragraph.paragraph_format.left_indent = Pt(indent)
        if text:
            run = paragraph.add_run(text)
            if bold:
                run.bold = True
            if self.size != _SIZES[0]:
                run.font.size = Pt(self.size)


def _add_headers(pen: _Pen, table: Table) -> list[Any]:
    """Gives the cells of their last row."""
    if table.groups:
        cells, start = pen.add_row(True, is_header=True), 0
        for title, span in [("", 1), *table.groups]:
            merged = cells[start].merge(cells[start + span - 1])
            pen.write(merged, title, bold=True)
            _rule([merged], "top", 8)
            if title:
                _rule([merged], "bottom", 4)
            start += span
    cells = pen.add_row(True, is_header=True)
    if not table.groups:
        _rule(cells, "top", 8)
    _rule(cells, "bottom", 4)
    for cell, header in zip(cells, [table.stub, *(column.title for column in table.columns)], strict=True):
        pen.write(cell, header, bold=True)
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
    return cells


def _rule(cells: Sequence[Any], side: str, eighths_of_point: int) -> None:
    for cell in cells:
        properties = cell._tc.get_or_add_tcPr()
        if not properties.xpath("w:tcBorders"):
            properties.append(element("tcBorders"))
        properties.xpath("w:tcBorders")[0].append(element(side, val="single", sz=eighths_of_point))
