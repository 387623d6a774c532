"""Excel and CSV, with numbers as numbers: each part of a cell gets a column of its own."""

from __future__ import annotations

import io
import math
import re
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
    headers = [
        ": ".join(map(str, name)).strip(": ") if isinstance(name, tuple) else name for name in frame.columns
    ]
    frame = frame.set_axis(range(len(headers)), axis="columns")
    for column in frame.select_dtypes(exclude="number"):
        frame[column] = frame[column].astype(object).map(escape_spreadsheet)
    text = frame.to_csv(
        index=False, header=list(map(escape_spreadsheet, map(str, headers))), lineterminator="\n"
    )
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read Hangul


def table_csv(document: Document, words: Words) -> bytes:
    table = next(document.tables).without_forest()
    headers = [": ".join(filter(None, header)) for header in zip(*_headers(table), strict=True)]
    rows = [[row.label, *values] for row, values in zip(table.rows, _values(table), strict=True)]
    return frame_csv(pd.DataFrame(rows, columns=headers, dtype=object))


def excel(document: Document, words: Words) -> bytes:
    import xlsxwriter  # optional, while CSV is not

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        if document.title:
            _write_prose(book, document, words)
        for number, table in enumerate(document.tables, 1):
            name = _UNFIT_FOR_SHEET_NAME.sub(" ", f"{table.label or number} {table.title}")
            name = name[:_LONGEST_SHEET_NAME].strip()
            _write_table(book, book.add_worksheet(name), table.without_forest())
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


def _write_table(book: Any, sheet: Any, table: Table) -> None:
    """Only `write_string` is sure to keep text from becoming a formula or a link."""
    headers, bold = _headers(table), book.add_format({"bold": True})
    sheet.write_string(0, 0, table.full_title, bold)
    for line, texts in enumerate(headers, 1):
        edges = {"top": int(line == 1), "bottom": int(line == len(headers))}
        for column, text in enumerate(texts):
            look = {"bold": True, "text_wrap": True, "align": "right" if column else "left"}
            sheet.write_string(line, column, text, book.add_format(look | edges))
    formats = {
        code: book.add_format({"num_format": code, "align": "right"})
        for code in ("#,##0", "0.00E+00", "0.000")
    }
    first = len(headers) + 1
    for line, (row, values) in enumerate(zip(table.rows, _values(table), strict=True), first):
        sheet.write_string(
            line,
            0,
            row.label,
            book.add_format({"indent": row.indent, "bold": row.role in ("heading", "panel")}),
        )
        for column, value in enumerate(values, 1):
            if isinstance(value, float) and math.isfinite(value):
                code = "#,##0" if value.is_integer() else "0.000" if 1e-3 <= abs(value) < 1e6 else "0.00E+00"
                sheet.write_number(line, column, value, formats[code])
            elif value:
                text = value if isinstance(value, str) else fixed(value, 0).text
                sheet.write_string(line, column, text, formats["0.000"])
    for line, note in enumerate(table.notes, first + len(table.rows) + 1):
        sheet.write_string(line, 0, note)
    sheet.set_column(
        0, 0, min(max(display_width(text) for text in (table.stub, *(r.label for r in table.rows))) + 6, 60)
    )
    sheet.set_column(1, len(headers[0]), 14)
    sheet.freeze_panes(first, 1)


def _write_prose(book: Any, document: Document, words: Words) -> None:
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
    sheet = book.add_worksheet(words("page.text_sheet"))
    sheet.set_column(0, 0, 120)
    for line, (text, is_title) in enumerate(lines):
        sheet.write_string(
            line, 0, text, book.add_format({"bold": is_title, "text_wrap": True, "valign": "top"})
        )
