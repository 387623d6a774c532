"""Finds a sheet's hidden rows and its size before it is loaded. The workbook library tells neither.

The size matters because the library makes room for every cell up to the farthest, filled or not.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from logit_report.data.readers.archive import open_zip
from logit_report.support import limits
from logit_report.support.questions import Answer, refusal

_AFTER_ADDRESS = rb"[^>]*+(?<!/)>(?!</)"  # An empty cell's tag ends at once, and does not match.
_FILLED_COLUMN = re.compile(rb" r=.([A-Z]++)" + _AFTER_ADDRESS)
_LAST_FILLED_ROW = re.compile(rb"(?s:.*) r=.[A-Z]+(\d+)" + _AFTER_ADDRESS)
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row (?=[^>]*hidden=["'](?:1|true))[^>]*?\br=["'](\d+)""")
# Record types of .xlsb, from Microsoft's specification MS-XLSB. Type 1 is a cell with a format and no value.
_ROW, _FILLED_CELLS, _SHEET = 0, range(2, 12), 156
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Outline:
    """A sheet's size, from A1 to its farthest filled cells, and its hidden rows, which count from 0."""

    rows: int = 0
    columns: int = 0
    filled: int = 0
    hidden_rows: list[range] = field(default_factory=list)

    def limit_span(self, sheet: str) -> Outline:
        if self.rows * self.columns > max(limits.SHEET_CELLS, limits.SHEET_SPARSENESS * self.filled):
            size: dict[str, Any] = {"rows": self.rows, "columns": self.columns, "most": limits.SHEET_CELLS}
            raise refusal("sparse_sheet", sheet=sheet, answer=Answer("sheet"), **size)
        return self


def outlines(path: Path) -> Callable[[str], Outline]:
    """A function from a sheet's name to its outline, which refuses a sheet that is too large."""
    suffix = path.suffix.lower()
    if suffix == ".xls" or not is_zipfile(path):  # If it is no zip, the library gives the reason.
        return lambda sheet: Outline()
    with open_zip(path) as archive:
        if suffix == ".ods":  # All its sheets are loaded at once.
            found = {name: outline.limit_span(name) for name, outline in _ods_outlines(archive)}
            return lambda sheet: found.get(sheet, Outline())
        parts = _sheet_parts(archive, is_binary=suffix == ".xlsb")
    return partial(_excel_outline, path, parts)


def _excel_outline(path: Path, parts: dict[str, str], sheet: str) -> Outline:
    with ZipFile(path) as archive, archive.open(parts[sheet]) as part:
        outline = _xlsb_outline(part.read()) if path.suffix.lower() == ".xlsb" else _xlsx_outline(part)
    return outline.limit_span(sheet)


def _sheet_parts(archive: ZipFile, is_binary: bool) -> dict[str, str]:
    """Each sheet's file in the archive. The workbook gives it an id, and a list gives the id a file."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    main = "workbook.bin" if is_binary else "workbook.xml"
    workbook = archive.read(members[f"xl/{main}"])
    ids = {}
    if is_binary:
        for kind, body in _records(workbook):
            if kind == _SHEET:
                identifier, rest = _wide_text(body[8:])
                ids[identifier] = _wide_text(rest)[0]
    else:
        for sheet in ElementTree.fromstring(workbook).iterfind("{*}sheets/{*}sheet"):
            ids |= {value: sheet.attrib["name"] for key, value in sheet.items() if key.endswith("}id")}
    parts = {}
    for link in ElementTree.fromstring(archive.read(members[f"xl/_rels/{main}.rels"])):
        target = "xl/" + link.attrib["Target"].lower().removeprefix("/").removeprefix("xl/")
        if link.attrib["Id"] in ids and target in members:
            parts[ids[link.attrib["Id"]]] = members[target]
    return parts


def _xlsx_outline(part: IO[bytes]) -> Outline:
    """Regular expressions find the cells several times as fast as an XML parser would."""
    outline, rest = Outline(), b""
    while piece := part.read(1 << 20):
        text, _, rest = (rest + piece).rpartition(b"row>")
        if last := _LAST_FILLED_ROW.match(text):
            letters = _FILLED_COLUMN.findall(text)
            outline.filled += len(letters)
            outline.rows = max(outline.rows, int(last[1]))
            outline.columns = max(outline.columns, *map(_column_number, set(letters)))
        if b"hidden=" in text:
            outline.hidden_rows += [range(int(row) - 1, int(row)) for row in _HIDDEN_ROW.findall(text)]
    return outline


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _xlsb_outline(content: bytes) -> Outline:
    outline, row = Outline(), 0
    for kind, body in _records(content):
        if kind == _ROW:
            row, flags = struct.unpack_from("<I7xB", body)
            if flags & 0x10:
                outline.hidden_rows.append(range(row, row + 1))
        elif kind in _FILLED_CELLS:
            outline.filled += 1
            outline.rows = max(outline.rows, row + 1)
            outline.columns = max(outline.columns, int.from_bytes(body[:4], "little") + 1)
    return outline


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record of .xlsb has a type, a length and a body."""
    at = 0
    while at < len(content):
        kind, at = _varint(content, at)
        length, at = _varint(content, at)
        yield kind, content[at : at + length]
        at += length


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """A number stored seven bits to a byte, and where it ends. A byte's high bit says that more follow."""
    if content[at] < 0x80:
        return content[at], at + 1
    higher, end = _varint(content, at + 1)
    return content[at] - 0x80 + (higher << 7), end


def _wide_text(content: bytes) -> tuple[str, bytes]:
    end = 4 + 2 * int.from_bytes(content[:4], "little")
    return content[4:end].decode("utf-16-le"), content[end:]


def _ods_outlines(archive: ZipFile) -> Iterator[tuple[str, Outline]]:
    """In this format one element may stand for many equal rows or cells. It counts as one filled cell."""
    outline, top = Outline(), 0
    # A file with a password holds no XML, which the library will say.
    with archive.open("content.xml") as part, suppress(ElementTree.ParseError):
        for _, element in ElementTree.iterparse(part):
            if element.tag == f"{_ODS_TABLE}table":
                yield element.attrib[f"{_ODS_TABLE}name"], outline
                outline, top = Outline(), 0
            elif element.tag == f"{_ODS_TABLE}table-row":
                bottom, right = top + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)), 0
                for cell in element:
                    right += int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    if len(cell) or _ODS_VALUE_TYPE in cell.attrib:
                        outline.filled += 1
                        outline.rows, outline.columns = bottom, max(outline.columns, right)
                if element.get(f"{_ODS_TABLE}visibility", "visible") != "visible":
                    outline.hidden_rows.append(range(top, bottom))
                top = bottom
                element.clear()
