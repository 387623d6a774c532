"""Decides how to read the wanted columns of a table, and turns their cells into numbers and codes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pyarrow as pa

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data import numerals
from logit_report.data.cells import Chunk, Text
from logit_report.data.cleaning.contents import Contents, Declaration
from logit_report.data.cleaning.decimals import Dialect
from logit_report.data.cleaning.recoding import (
    as_codes,
    emptied,
    needs_codes,
    numbers_among,
    with_missing_labels,
)
from logit_report.data.cleaning.second_header import ask_about_second_header
from logit_report.data.cleaning.variables import Reader, Variable, decide, provisional
from logit_report.data.readers.table import InputTable
from logit_report.errors import RowError
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.questions import QuestionError


@dataclass(frozen=True)
class Columns:
    """The cells of the wanted columns, with a reader for each that turns its cells into values."""

    chunks: Source[Chunk]
    readers: Mapping[str, Reader]
    rows: int

    @property
    def variables(self) -> dict[str, Variable]:
        return {name: reader.variable for name, reader in self.readers.items()}

    def rows_with(self, name: str, values: Sequence[float], most: int = 1) -> list[int]:
        """The first rows in which a column has one of these numbers or codes, at most `most` per chunk."""
        return self.chunks.sum(partial(_rows_with, self.readers[name], values, most))


def inspect_columns(
    table: InputTable, declarations: Mapping[str, Declaration], decimal: str | None
) -> Columns:
    """Sums up what each column holds in one pass, and decides from that how to read it."""
    keep_text = {name for name, declaration in declarations.items() if declaration.keeps_spelling}
    chunks = table.chunks(table.find(declarations), keep_text)
    labelled = table.levels_by_code
    by_code = {name: levels for name, levels in labelled.items() if needs_codes(declarations[name], levels)}
    declarations = {
        name: with_missing_labels(declaration, labelled[name]) if name in labelled else declaration
        for name, declaration in declarations.items()
    }
    if any(declaration.missing for declaration in declarations.values()):
        chunks = chunks.map(partial(emptied, declarations))
    if by_code:
        chunks = chunks.map(partial(as_codes, by_code))
    rows, all_contents = chunks.sum(partial(_contents, declarations)) or (0, {})
    if not rows:
        return Columns(chunks, {}, 0)
    ask_about_second_header(table, all_contents)
    if table.encoding.rivals:
        table.ask(*table.encoding.doubts(_shown_texts(table, all_contents)))
    proven = frozenset(mark for contents in all_contents.values() for mark in contents.proofs)
    dialect = Dialect(decimal, proven, table.point_is_safe, table.has_types)
    readers = {}
    for name, declaration in declarations.items():
        try:
            readers[name] = decide(name, all_contents[name], declaration, dialect)
        except QuestionError as error:
            (question,) = error.questions
            rows_with_it = chunks.sum(partial(_find_spelling, name, question.fields.get("spelling")))
            question.position = min(rows_with_it, default=None)
            table.ask(question)
            readers[name] = provisional(name, all_contents[name])
    for name, reader in readers.items():
        if name in labelled and reader.variable.levels is not None:
            readers[name] = replace(reader, variable=replace(reader.variable, order="codes"))
        elif spelt := _doubtful_codes(all_contents[name], declarations[name], reader):
            more = declarations[name]._replace(missing=[*declarations[name].missing, *spelt])
            return inspect_columns(table, {**declarations, name: more}, decimal)
    return Columns(chunks, readers, rows)


def _shown_texts(table: InputTable, all_contents: Mapping[str, Contents]) -> list[str]:
    """The names, labels and words of these columns, which the output would show."""
    places = table.find(all_contents).values()
    names = [text for place in places for text in (table.header[place], table.labels.get(place, ""))]
    return names + [word for contents in all_contents.values() for word in contents.words]


def _doubtful_codes(contents: Contents, declaration: Declaration, reader: Reader) -> list[str]:
    """The cells such as 9,999 that match a code in missing=, now that the decimal mark is known."""
    if not (declaration.missing and contents.doubtful) or reader.variable.levels is not None:
        return []
    cells = sorted(contents.doubtful - set(declaration.missing))
    values = numerals.values(pa.array(cells, pa.string()), reader.decimal_mark)
    return list(compress(cells, np.isin(values, numbers_among(declaration.missing))))


def read_rows(readers: Mapping[str, Reader], chunk: Chunk) -> Rows:
    columns = {name: reader.read(chunk.cells[name]) for name, reader in readers.items()}
    return Rows(columns, chunk.position, np.zeros(len(chunk.position), np.int8))


def complete_rows(readers: Mapping[str, Reader], rows: Rows) -> tuple[Rows, dict[str, int]]:
    """The rows without gaps, and the number of gaps in each column that has any."""
    gaps: dict[str, Array] = {}
    doubtful = []
    for name in rows.columns:
        if readers[name].is_complete:
            continue
        values = rows.columns[name]
        if readers[name].variable.levels is not None:
            if values.min(initial=0) < 0:
                gaps[name] = values < 0
        elif values.dtype.kind == "f" and not float(np.dot(values, values)) < limits.MAGNITUDE**2:
            doubtful.append(name)  # The sum of squares shows a NaN, an infinity or a huge value.
            gaps[name] = np.isnan(values)
    if gaps:
        rows = rows.take(np.flatnonzero(~np.any(list(gaps.values()), axis=0)))
    for name in doubtful:
        values = rows.columns[name]
        refuse_first(
            rows,
            np.abs(values, dtype=float) >= limits.MAGNITUDE,
            name,
            "Replace it with a finite number of ordinary size, or leave the cell empty.",
        )
    return rows, {name: count for name, gap in gaps.items() if (count := int(gap.sum()))}


def refuse_first(rows: Rows, wrong: Array, name: str, remedy: str) -> None:
    if wrong.any():
        row = int(np.argmax(wrong))
        raise RowError(rows.position[row], f"column {name!r} holds {rows.columns[name][row]:.15g}. {remedy}")


def _contents(declarations: Mapping[str, Declaration], chunk: Chunk) -> tuple[int, dict[str, Contents]]:
    return len(chunk.position), {
        name: Contents.of(chunk.cells[name], declaration) for name, declaration in declarations.items()
    }


def _rows_with(reader: Reader, wanted: Sequence[float], most: int, chunk: Chunk) -> list[int]:
    values = reader.read(chunk.cells[reader.variable.name]).astype(float).round(3)  # 99.9 may have 32 bits
    return list(chunk.position[np.isin(values, wanted)][:most].tolist())


def _find_spelling(name: str, spelling: str | None, chunk: Chunk) -> list[int]:
    cells = chunk.cells[name]
    if spelling is None or not isinstance(cells, Text):
        return []
    code = cells.spellings.index(spelling).as_py()
    return [] if code < 0 else list(chunk.position[cells.codes == code][:1])
