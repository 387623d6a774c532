"""Word's native tables: how one fits the page, and its three rules."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import dropwhile, groupby
from typing import Any

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from logit_report.report.document.table import Row, Table
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.canvas import inches
from logit_report.report.writers.word_styles import add_paragraph

_NARROW_LABELS, _WIDEST, _LONGEST_WORD = 10, 24, 9  # Past so many ems, labels, cells and headers wrap.
_NOTE_SIZE, _NOTE_LINE = 8, 10  # These are the size of a note and the height of its lines, in points.
_HEADINGS = 84  # The caption and the headers take so many points.
_THICK, _THIN = 8, 4  # Rules are measured in eighths of a point.


@dataclass(frozen=True)
class Room:
    """What lies within a page's margins, in points."""

    width: float
    height: float


@dataclass(frozen=True)
class _Type:
    """A font's size, the `padding` beside a cell's text and the `spacing` above and below, in points."""

    size: float
    padding: float
    spacing: float

    @property
    def line(self) -> float:
        """An exact height, since a Korean font's own would make every row half as tall again."""
        return self.size + 2

    def widths(self, ems: Sequence[float]) -> list[float]:
        return [own * self.size + 2 * self.padding for own in ems]


# A table that is too wide even at 8 points gets a landscape page. One too wide at 7.5 is then divided.
_TYPES = (_Type(9, 4, 1.2), _Type(8.5, 3.5, 1), _Type(8, 2.5, 0.5), _Type(7.5, 2, 0.4))


def fits(table: Table, room: Room) -> bool:
    return sum(_TYPES[2].widths(_least_ems(table))) <= room.width


def add_table(file: Any, table: Table, room: Room, words: Words) -> None:
    """A table that is too wide goes on in parts, each with the labels. No part nears Word's 63 columns."""
    parts = [table.with_columns(places) for places in _divided(table, room)]
    for count, part in enumerate(parts, 1):
        title = table.full_title if count == 1 else words("page.continued", title=table.label or table.title)
        add_paragraph(file, title, "Caption")
        rows = part.rows if count == 1 else _from_first_filled(part.rows)
        notes = table.notes if count == len(parts) else []
        file.element.body._insert_tbl(parse_xml(_grid(replace(part, rows=rows, notes=notes), room)))
        for place, note in enumerate(notes or [""], 1):
            look = add_paragraph(file, note, "Table Note").paragraph_format
            look.keep_with_next = place < len(notes)
        look.space_after = Pt(8 if notes else 0)


def _from_first_filled(rows: Sequence[Row]) -> Sequence[Row]:
    """The later parts of a triangular matrix would begin with pages of empty rows."""
    if any(row.indent or row.role != "body" for row in rows):
        return rows
    return list(dropwhile(lambda row: not any(cell.text for cell in row.cells), rows))


def _divided(table: Table, room: Room) -> Iterator[list[int]]:
    """The columns of each part. A group stays together, unless it is itself too wide."""
    ems = _least_ems(table)
    is_whole = sum(_TYPES[-1].widths(ems)) <= room.width
    labels, *widths = _TYPES[-1 if is_whole else 2].widths(ems)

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


def _ems(text: str, bold: bool = False) -> float:
    return inches(text, 72, bold)


def _label_ems(row: Row) -> float:
    return 0 if row.role == "panel" else row.indent + _ems(row.label, row.role == "heading")


def _least_ems(table: Table) -> list[float]:
    """The least width of the labels and of each column. Labels and headers may wrap, but numbers never."""
    grid = [[_ems(lead + cell.text) for lead, cell in cells] for _, cells in table.aligned()]
    cells = [min(max(column), _WIDEST) for column in zip([0] * len(table.columns), *grid, strict=True)]
    bodies = [min(max(map(_label_ems, table.rows), default=0), _NARROW_LABELS), *cells]
    headers = [table.stub, *(column.title for column in table.columns)]
    words = [max((_ems(word, True) for word in header.split()), default=1) for header in headers]
    return [max(min(word, _LONGEST_WORD), body) + 0.2 for word, body in zip(words, bodies, strict=True)]


def _layout(table: Table, room: Room) -> tuple[_Type, list[float], bool]:
    """The type, the columns' widths, and whether one page holds the table.

    The type is the largest at which a page does, or else the largest that is narrow enough.
    """
    least, labels = _least_ems(table), list(map(_label_ems, table.rows))
    unwrapped = [min(max(labels, default=0), _WIDEST), *(_ems(c.title, True) for c in table.columns)]
    note_lines = (math.ceil(1.05 * _ems(note) * _NOTE_SIZE / room.width) for note in table.notes)
    notes = sum(lines * _NOTE_LINE + 2 for lines in note_lines)
    layouts = []
    for one in [one for one in _TYPES[:-1] if sum(one.widths(least)) <= room.width] or _TYPES[-1:]:
        widths = _spread(one.widths(least), one.widths([ems + 0.2 for ems in unwrapped]), room.width)
        lines = [max(math.ceil(ems * one.size / (widths[0] - 2 * one.padding)), 1) for ems in labels]
        height = sum(lines) * one.line + 2 * one.spacing * len(lines) + notes + _HEADINGS
        layouts.append((one, widths, height <= room.height))
    return max(layouts, key=lambda layout: layout[2])


def _spread(least: Sequence[float], wanted: Sequence[float], width: float) -> list[float]:
    """Spare room goes first to the labels, then to the headers that would wrap, and then to all alike."""
    widths = list(least)
    for places in ([0], range(1, len(widths))):
        lacking = {place: max(wanted[place] - widths[place], 0) for place in places}
        share = min(max(width - sum(widths), 0) / (sum(lacking.values()) or 1), 1)
        widths = [own + share * lacking.get(place, 0) for place, own in enumerate(widths)]
    return [own + (width - sum(widths)) / len(widths) for own in widths]


def _grid(table: Table, room: Room) -> str:
    """The table as WordprocessingML, since python-docx takes many times as long to build it cell by cell."""
    type_, widths, is_whole = _layout(table, room)
    margins = "".join(f'<w:{side} w:w="{_twips(type_.padding)}" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in widths)
    rows = [*_header_rows(table), *_body_rows(table, is_whole)]
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{_twips(sum(widths))}" w:type="dxa"/>'
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(_row(row, type_, widths) for row in rows)}</w:tbl>"
    )


@dataclass(frozen=True)
class _Cell:
    text: str
    bold: bool = False
    indent: float = 0  # It is measured in ems.
    span: int = 1
    is_underlined: bool = False


@dataclass(frozen=True)
class _Row:
    cells: Sequence[_Cell]
    above: int = 0  # This and `below` are the thicknesses of its rules.
    below: int = 0
    stays: bool = True  # Word keeps a table whole only by keeping each row with the next.
    is_header: bool = False  # A header is repeated on every page.


def _header_rows(table: Table) -> Iterator[_Row]:
    if table.groups:
        cells = [_Cell(title, True, 0, span, bool(title)) for title, span in [("", 1), *table.groups]]
        yield _Row(cells, above=_THICK, is_header=True)
    cells = [_Cell(title, True) for title in (table.stub, *(column.title for column in table.columns))]
    yield _Row(cells, 0 if table.groups else _THICK, _THIN if table.rows else _THICK, is_header=True)


def _body_rows(table: Table, is_whole: bool) -> Iterator[_Row]:
    for place, (row, figures) in enumerate(table.aligned()):
        is_heading, following = row.role in ("heading", "panel"), len(table.rows) - 1 - place
        cells = [_Cell(row.label, is_heading, row.indent)]
        cells += [_Cell(cell.text, indent=_ems(lead)) for lead, cell in figures]
        if row.role == "panel":
            cells = [replace(cells[0], span=len(cells))]
        stays = (is_whole or is_heading or place < 2 or following < 2) if following else bool(table.notes)
        yield _Row(cells, _THIN * (row.role == "ruled"), 0 if following else _THICK, stays)


def _row(row: _Row, type_: _Type, widths: Sequence[float]) -> str:
    space, start, cells = _twips(type_.spacing), 0, []
    style = '<w:pStyle w:val="TableText"/>' + "<w:keepNext/>" * row.stays
    height = f'w:line="{_twips(type_.line)}" w:lineRule="exact"'
    spacing = f'<w:spacing w:before="{space}" w:after="{space}" {height}/>'
    for cell in row.cells:
        rules = {"top": row.above, "bottom": row.below}
        borders = "".join(f'<w:{side} w:val="single" w:sz="{size}"/>' for side, size in rules.items() if size)
        frame = f'<w:tcW w:w="{_twips(sum(widths[start : start + cell.span]))}" w:type="dxa"/>'
        frame += f'<w:gridSpan w:val="{cell.span}"/>' * (cell.span > 1)
        frame += f"<w:tcBorders>{borders}</w:tcBorders>" * bool(borders)
        frame += '<w:vAlign w:val="bottom"/>' * row.is_header
        indent = f'<w:ind w:left="{_twips(cell.indent * type_.size)}"/>' * bool(cell.indent)
        font = "<w:b/>" * cell.bold + f'<w:sz w:val="{round(2 * type_.size)}"/>'
        run = f'<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{escape(cell.text)}</w:t></w:r>'
        # The paragraph's own rule stops short of the cell's edges, which parts it from the next group's.
        rule = f'<w:pBdr><w:bottom w:val="single" w:sz="{_THIN}" w:space="1"/></w:pBdr>' * cell.is_underlined
        paragraph = f"<w:p><w:pPr>{style}{rule}{spacing}{indent}</w:pPr>{run * bool(cell.text)}</w:p>"
        cells.append(f"<w:tc><w:tcPr>{frame}</w:tcPr>{paragraph}</w:tc>")
        start += cell.span
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * row.is_header}</w:trPr>{''.join(cells)}</w:tr>"


def _twips(points: float) -> int:
    return round(20 * points)
