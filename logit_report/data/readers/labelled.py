"""Stata, SPSS and SAS files, with their variable labels, value labels and declared missing codes."""

from __future__ import annotations

import codecs
import math
import mmap
import re
import struct
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk, from_series
from logit_report.data.readers import encoding
from logit_report.data.readers.measures import CodedColumn, declared_measures
from logit_report.data.readers.table import InputTable, in_memory, reading, selection
from logit_report.errors import LogitReportError, optional_module
from logit_report.options import Options
from logit_report.support.notes import Note

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
}
# This encoding gives each byte a character of its own, so the library hands over the file's text untouched.
_AS_BYTES = "ISO-8859-1"


class LabelledTable(InputTable):
    def __init__(self, path: Path, names: Sequence[str], options: Options) -> None:
        library = optional_module("pyreadstat", "labelled", "Reading Stata, SPSS and SAS files")
        self.path = self._file = path
        self._options = options
        reader = _READERS[path.suffix.lower()]
        if reader == "read_xport":
            _require_one_data_set(path)
        self._read = getattr(library, reader)
        _, self._described = self._read(path, metadataonly=True, encoding=_AS_BYTES)
        stored, labels = self._described.column_names, self._described.column_labels
        self._text = _Decoder(path, names, options.encoding, _declared_encoding(library, reader, path))
        value_labels = (text for known in self._described.value_labels.values() for text in known.values())
        self._text.learn([*stored, *filter(None, labels), *value_labels])
        self.header = list(map(self._text, stored))
        self.labels = {place: self._text(label) for place, label in enumerate(labels) if label}
        if reader == "read_sav" and (place := _weight_place(path, self._described)) is not None:
            self.saved_weight = self.header[place]

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        stored = self._described.column_names
        with reading(self._file):
            frame, _ = self._read(
                self._file, usecols=[stored[place] for place in selection(columns)[0]], encoding=_AS_BYTES
            )
        self._decode(frame)
        measures = declared_measures(self._described)
        cells, codes, levels_by_code, notes = {}, {}, {}, self._text.notes()
        for name, place in columns.items():
            labels = self._described.variable_value_labels.get(stored[place], {})
            column = CodedColumn(
                name,
                frame[stored[place]],
                {self._text(code): self._text(label) for code, label in labels.items()},
                measures.get(stored[place]),
            )
            values, found, levels, remarks = column.read(name in keep_text, self._options)
            cells[name] = from_series(values, name, name in keep_text)
            notes += remarks
            if found:
                codes[name] = found
            if levels:
                levels_by_code[name] = levels
        self.codes, self.levels_by_code, self.notes = codes, levels_by_code, notes
        return in_memory(cells.__getitem__, columns, len(frame))

    def _decode(self, frame: pd.DataFrame) -> None:
        kinds = self._described.readstat_variable_types
        texts = {name: frame[name].dropna().unique().tolist() for name in frame if kinds[name] == "string"}
        self._text.learn(text for distinct in texts.values() for text in distinct)
        for name, distinct in texts.items():
            if not all(map(str.isascii, distinct)):
                frame[name] = frame[name].map(dict(zip(distinct, map(self._text, distinct), strict=True)))


class _Decoder:
    """Turns a file's bytes into its text. Old files name no encoding, or one that their text is not in."""

    def __init__(self, path: Path, names: Sequence[str], named: str | None, declared: str | None) -> None:
        self._path, self._names, self._declared = path, names, declared
        self._encoding = encoding.named(named) if named else None

    def learn(self, texts: Iterable[str]) -> None:
        """The first texts that go beyond ASCII settle the encoding."""
        if self._encoding is None and (telling := [text for text in texts if not text.isascii()]):
            if self._declared and all(_could_be(self._declared, text) for text in telling):
                self._encoding = self._declared
            else:
                self._encoding = encoding.detected("\n".join(telling).encode(_AS_BYTES), self._names)

    def __call__(self, value: Any) -> Any:
        if not isinstance(value, str) or value.isascii():
            return value
        try:
            return _decoded(value, self._encoding or "utf-8")
        except UnicodeError:
            raise LogitReportError(
                f"The text in {self._path.name!r} is not {self._encoding or 'utf-8'}. Name its encoding with "
                "encoding=, such as 'cp949'."
            ) from None

    def notes(self) -> list[Note]:
        return encoding.notes(self._encoding or "utf-8")


def _decoded(raw: str, name: str) -> str:
    """These programs cut text to a number of bytes, so the last letter may be incomplete. It is left out."""
    return codecs.getincrementaldecoder(name)().decode(raw.encode(_AS_BYTES))


def _could_be(declared: str, raw: str) -> bool:
    """Any bytes pass for Western text, which SPSS claims by default. But no word of it is all accents."""
    try:
        _decoded(raw, declared)
    except UnicodeError:
        return False
    return declared != "cp1252" or not re.search(r"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,}(?![A-Za-z])", raw)


def _declared_encoding(library: Any, reader: str, path: Path) -> str | None:
    try:
        _, described = getattr(library, reader)(path, metadataonly=True)
        # Stata's formats from 118 on are UTF-8. Like SAS's transport format, the earlier ones do not say.
        name = codecs.lookup(described.file_encoding or "utf-8").name
    except (library.ReadstatError, UnicodeError, LookupError):
        return None
    # Windows writes its own, larger character sets under the standards' names.
    return {"euc_kr": "cp949", "iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gbk"}.get(name, name)


def _require_one_data_set(path: Path) -> None:
    """The library would read a second data set's bytes as further rows of the first."""
    start = b"HEADER RECORD*******MEMB"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(start) != content.rfind(start):
            raise LogitReportError(f"{path.name!r} holds several data sets. Export the one to use by itself.")


def _weight_place(path: Path, described: Any) -> int | None:
    """An SPSS header gives the weight as a position in the row, counted from 1 in slots of 8 bytes."""
    with path.open("rb") as file:
        header = file.read(80)
    byte_order = "<" if header[64] else ">"  # the field there holds 2 or 3
    (wanted,) = struct.unpack_from(f"{byte_order}i", header, 76)
    slot = 1
    for place, name in enumerate(described.column_names):
        if slot == wanted:
            return place
        text_format = re.fullmatch(r"A(\d+)", described.original_variable_types[name] or "")
        width = int(text_format[1]) if text_format else described.variable_storage_width[name]
        # Text of over 255 bytes is stored in segments: 32 slots for every 252 bytes, and then the rest.
        segments = (width - 1) // 252 if width > 255 else 0
        slot += 32 * segments + math.ceil((width - 252 * segments) / 8)
    return None
