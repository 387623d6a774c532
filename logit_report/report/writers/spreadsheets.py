"""Excel and CSV, with numbers as numbers: each part of a cell gets a column of its own."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd

from logit_report.report.document.elements import Bullets, Code, Document, Paragraph
from logit_report.report.document.table import Cell, Table
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.numerals import fixed
from logit_report.report.writers.escaping import escape_spreadsheet
from logit_report.report.writers.text import display_width

_LONGEST_SHEET_NAME = 31
# Excel forbids the punctuation, and counts an emoji as two characters.
_UNFIT_FOR_SHEET_NAME = re.compile(r"[][:*?/\\'\U00010000-\U0010ffff]")


def frame_csv(frame: pd.DataFrame, index: bool = False) -> bytes:
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    names = [name if isinstance(name, tuple) else (name,) for name in frame.columns]
    headers = [escape_spreadsheet(": ".join(filter(None, map(str, name)))) for name in names]
    frame = frame.set_axis(range(len(headers)), axis="columns")
    for column in frame.select_dtypes(exclude="number"):
        frame[column] = frame[column].astype(object).map(escape_spreadsheet)
    text = frame.to_csv(index=False, header=headers, lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read Hangul.


def table_csv(document: Document, words: Words) -> bytes:
    table = next(document.tables).without_forest()
    headers = [": ".join(filter(None, header)) for header in zip(*_headers(table), strict=True)]
    rows = [[row.label, *values] for row, values in zip(table.rows, _values(table), strict=True)]
    return frame_csv(pd.DataFrame(rows, columns=headers, dtype=object))


def excel(document: Document, words: Words) -> bytes:
    import xlsxwriter  # It is an optional package, which CSV files must not need.

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        style = cache(lambda **look: book.add_format(look))  # Making a format costs more than writing a cell.
        if document.title:
            _write_prose(book.add_worksheet(words("page.text_sheet")), style, document)
        for number, table in enumerate(document.tables, 1):
            name = _UNFIT_FOR_SHEET_NAME.sub(" ", f"{table.label or number} {table.title}")
            name = name[:_LONGEST_SHEET_NAME].strip()
            _write_table(book.add_worksheet(name), style, table.without_forest())
    return buffer.getvalue()


def _headers(table: Table) -> list[list[str]]:
    parts = [(column, part) for column in table.columns for part in column.parts or [column.title]]
    repeats = len({(column.group, part) for column, part in parts}) < len(parts)
    rows = [
        ["", *(column.group for column, _ in parts)],
        ["", *(column.title if repeats and column.parts else "" for column, _ in parts)],
        [table.stub, *(part for _, part in parts)],
    ]
    return list(filter(any, rows))


def _values(table: Table) -> list[list[float | str]]:
    widths = [len(column.parts) or 1 for column in table.columns]
    return [
        [value for cell, width in zip(table.cells(row), widths, strict=True) for value in _split(cell, width)]
        for row in table.rows
    ]


def _split(cell: Cell, width: int) -> list[float | str]:
    values: list[float | str] = ["" if math.isnan(value) else value for value in cell.values] or [cell.text]
    return (values + [""] * width)[:width]


def _write_table(sheet: Any, style: Callable[..., Any], table: Table) -> None:
    """Only `write_string` is sure to keep text from becoming a formula or a link."""
    headers = _headers(table)
    sheet.write_string(0, 0, table.full_title, style(bold=True))
    for line, texts in enumerate(headers, 1):
        edges = {"top": int(line == 1), "bottom": int(line == len(headers))}
        for column, text in enumerate(texts):
            look = style(bold=True, text_wrap=True, align="right" if column else "left", **edges)
            sheet.write_string(line, column, text, look)
    first = len(headers) + 1
    for line, (row, values) in enumerate(zip(table.rows, _values(table), strict=True), first):
        sheet.write_string(
            line, 0, row.label, style(indent=row.indent, bold=row.role in ("heading", "panel"))
        )
        for column, value in enumerate(values, 1):
            if isinstance(value, float) and math.isfinite(value):
                code = "#,##0" if value.is_integer() else "0.000" if 1e-3 <= abs(value) < 1e6 else "0.00E+00"
                sheet.write_number(line, column, value, style(num_format=code, align="right"))
            elif value:
                text = value if isinstance(value, str) else fixed(value, 0).text
                sheet.write_string(line, column, text, style(align="right"))
    for line, note in enumerate(table.notes, first + len(table.rows) + 1):
        sheet.write_string(line, 0, note)
    longest = max(map(display_width, [table.stub, *(row.label for row in table.rows)]))
    sheet.set_column(0, 0, min(longest + 6, 60))
    sheet.set_column(1, len(headers[0]), 14)
    sheet.freeze_panes(first, 1)


def _write_prose(sheet: Any, style: Callable[..., Any], document: Document) -> None:
    lines = [(document.title, True), (document.subtitle, False)]
    for section in document.sections:
        own = [(section.title, True)]
        for block in section.blocks:
            if isinstance(block, Paragraph | Code):
                own.append((block.text, False))
            elif isinstance(block, Bullets):
                own += [(block.title, True), *((item, False) for item in block.items)]
        if len(own) > 1:
            lines += own
    sheet.set_column(0, 0, 120)
    for line, (text, is_title) in enumerate(lines):
        sheet.write_string(line, 0, text, style(bold=is_title, text_wrap=True, valign="top"))
