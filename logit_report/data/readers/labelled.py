"""Stata, SPSS and SAS files, with their variable labels, value labels and declared missing codes."""

from __future__ import annotations

import math
import mmap
import re
import struct
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk, from_series
from logit_report.data.readers import encoding
from logit_report.data.readers.measures import CodedColumn, declared_measures
from logit_report.data.readers.table import InputTable, in_memory, reading, selection
from logit_report.errors import optional_module
from logit_report.options import Options
from logit_report.support.questions import refusal

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
}
# This encoding gives each byte a character of its own, so the library hands over the file's text untouched.
_AS_BYTES = "ISO-8859-1"
# Windows writes its own, larger character sets under the names of the standards.
_DECLARED = {"EUC-KR": "cp949", "ISO-8859-1": "cp1252", "WINDOWS-1255": "cp1255"}
# The library decodes with iconv, which has other names than Python for some encodings. Its CP1255 carries
# the last letter of each cell over to the next, so Hebrew is read by the standard with the same letters.
_ICONV_NAMES = {"euc_jis_2004": "EUC-JP", "big5hkscs": "BIG5-HKSCS", "cp1255": "ISO-8859-8"}
# SPSS and SAS show a number of seconds as a time in these formats.
_TIME_FORMAT = re.compile(r"([DM]?TIME(AMPM)?|HHMM|MMSS|HOUR|TOD|(B|E|IS)8601TM)[\d.]*")
_STATA_DATE = re.compile(r"%-?[td]")
_STATA_CELLS = 1 << 23  # pandas loads every column of a block, so a block has this many cells.


class LabelledTable(InputTable):
    def __init__(self, path: Path, names: Sequence[str], options: Options) -> None:
        self._library = optional_module("pyreadstat", "labelled", "Reading Stata, SPSS and SAS files")
        self.path = self._file = path  # If it was unpacked, `path` is later set to the archive.
        self._options = options
        self._reader = _READERS[path.suffix.lower()]
        if self._reader == "read_xport":
            _require_one_data_set(path)
        self._encoding: str | None = None  # None leaves the text in the encoding that the file declares.
        if options.encoding:
            self._use(encoding.named(options.encoding))
        elif self._reader in ("read_dta", "read_xport"):  # These formats declare no encoding.
            self._encoding = _AS_BYTES
            self._detect(_texts_of(self._read(metadataonly=True)[1]), names)
        else:
            self._encoding = _DECLARED.get(self._read(metadataonly=True)[1].file_encoding)
        _, self._described = self._read(metadataonly=True)
        self.header = self._described.column_names
        self.labels = {place: label for place, label in enumerate(self._described.column_labels) if label}
        if self._reader == "read_sav" and (place := _weight_place(path, self._described)) is not None:
            self.saved_weight = self.header[place]

    def chunks(self, columns: Mapping[str, int], keep_text: Collection[str]) -> Source[Chunk]:
        with reading(self._file):
            frame = self._frame([self.header[place] for place in selection(columns)[0]])
        measures = declared_measures(self._described)
        decoded = {}
        for name, place in columns.items():
            stored = self.header[place]
            labels = self._described.variable_value_labels.get(stored, {})
            column = CodedColumn(name, frame[stored], labels, measures.get(stored))
            decoded[name] = column.read(name in keep_text, self._options)
        self.codes = {name: found.codes for name, found in decoded.items() if found.codes}
        self.levels_by_code = {name: found.levels for name, found in decoded.items() if found.levels}
        self.notes = [*self.encoding.notes, *(note for found in decoded.values() for note in found.notes)]
        return in_memory(
            lambda name: from_series(decoded[name].values, name, name in keep_text), columns, len(frame)
        )

    def _frame(self, stored: list[str]) -> pd.DataFrame:
        is_stata = self._reader == "read_dta"
        if is_stata and self.encoding.name == "utf-8" and _are_plain_numbers(stored, self._described):
            return _stata_numbers(self._file, stored, len(self.header))
        frame = self._read(usecols=stored)[0]
        if self._encoding == _AS_BYTES:  # The names and labels were plain ASCII, but the cells may not be.
            texts = [name for name in stored if self._described.readstat_variable_types[name] == "string"]
            if self._detect((text for name in texts for text in frame[name].dropna().unique()), ()):
                frame = self._read(usecols=stored)[0]
        formats = self._described.original_variable_types
        if times := [name for name in stored if _TIME_FORMAT.fullmatch(formats[name] or "")]:
            # The library would make these times of day, and so drop the whole days of a long duration.
            seconds = self._read(usecols=times, disable_datetime_conversion=True)[0]
            frame = frame.assign(**{name: pd.to_timedelta(seconds[name], unit="s") for name in times})
        return frame

    def _detect(self, texts: Iterable[str], names: Sequence[str]) -> bool:
        """Settles the encoding if any of these undecoded texts goes beyond ASCII."""
        content = "\n".join(text for text in texts if not text.isascii()).encode(_AS_BYTES)
        if content:
            self._use(encoding.detected(content, names))
        return bool(content)

    def _use(self, found: encoding.Encoding) -> None:
        self.encoding, self._encoding = found, found.name

    def _read(self, **settings: Any) -> tuple[pd.DataFrame, Any]:
        name = self._encoding and _ICONV_NAMES.get(self._encoding, self._encoding.replace("_", "-"))
        try:
            read = getattr(self._library, self._reader)
            cells, described = read(self._file, encoding=name, output_format="dict", **settings)
        except (self._library.ReadstatError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise encoding.undecodable(self._file) from None
            raise
        # The library's own conversion to a frame is slower than Arrow's, and imports much more.
        columns = {name: pa.array(values, from_pandas=True) for name, values in cells.items()}
        return pa.table(columns).to_pandas(), described


def _are_plain_numbers(names: Sequence[str], described: Any) -> bool:
    """Whether pandas can read these columns and decode no text. It decodes any strL, whose width is 0."""
    kinds, formats = described.readstat_variable_types, described.original_variable_types
    has_cells = described.number_rows and all(described.variable_storage_width.values())
    return bool(has_cells) and all(
        name.isascii() and kinds[name] != "string" and not _STATA_DATE.match(formats[name] or "")
        for name in names
    )


def _stata_numbers(path: Path, names: Sequence[str], width: int) -> pd.DataFrame:
    """pandas reads numbers by the block, which is several times as fast as pyreadstat's cell by cell."""
    settings: dict[str, Any] = {"convert_dates": False, "convert_categoricals": False, "columns": names}
    with pd.read_stata(path, chunksize=_STATA_CELLS // width, **settings) as blocks:
        return pd.concat(list(blocks), ignore_index=True)


def _texts_of(described: Any) -> list[str]:
    value_labels = (text for labels in described.value_labels.values() for text in labels.values())
    return [*described.column_names, *filter(None, described.column_labels), *value_labels]


def _require_one_data_set(path: Path) -> None:
    """Refuse a transport file with several data sets, whose second the library would read as more rows."""
    start = b"HEADER RECORD*******MEMB"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(start) != content.rfind(start):
            raise refusal("several_data_sets", file=path.name)


def _weight_place(path: Path, described: Any) -> int | None:
    """The column of the saved weight. The header gives its position in a row, in slots of 8 bytes from 1."""
    with path.open("rb") as file:
        header = file.read(80)
    byte_order = "<" if header[64] else ">"  # That field holds 2 or 3, which shows the byte order.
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
