"""Describes every column of a table as a fit would read it, with all the questions that a fit might ask."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Extent
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.columns import Columns
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.declarations import (
    declarations_for,
    has_labelled_values,
    inspected,
    with_formula_spelling,
)
from logit_report.data.cleaning.variables import Reader
from logit_report.data.levels import as_typed
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.data.sample.doubts import ask_about_table
from logit_report.formula.expressions import ColumnRef, Constant
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.catalogue import Catalogue
from logit_report.support.names import find_level
from logit_report.support.questions import Answer, Question, QuestionError, Spell, as_keyword

_FEW_VALUES = 12  # A column with more values than this is summed up, and not listed.
_MANY_LEVELS = 50
_KINDS = {"number": "numbers", "boolean": "boolean", "date": "dates", "duration": "durations"}

_Tally = tuple[int, Extent, dict[float, int]]  # It holds the gaps, the range, and each value's count.


@dataclass(frozen=True)
class Column:
    name: str
    label: str | None
    kind: str  # It is numbers, categories, boolean, dates, durations, text or empty.
    values: Mapping[Any, str | None]  # It gives the label of each level, code or whole number, if few.
    extent: Extent | None  # Only numbers, dates and durations have a range.
    reference: Any
    missing: int
    questions: Sequence[Question]

    @property
    def suspects(self) -> list[Any]:
        """The values that may stand for no answer."""
        return [value for question in self.questions for value in question.suspects]

    def values_in(self, words: Catalogue) -> str:
        if self.values:
            texts = [f"{value} = {label}" if label else str(value) for value, label in self.values.items()]
            rest = [words("list.others", count=len(texts) - _FEW_VALUES)] if texts[_FEW_VALUES:] else []
            return ", ".join(texts[:_FEW_VALUES] + rest)
        if self.extent is None:
            return ""
        return words("columns.range", low=self._shown(self.extent.low), high=self._shown(self.extent.high))

    def _shown(self, value: float) -> str:
        if self.kind == "dates":
            return str(date(1970, 1, 1) + timedelta(value))
        if self.kind == "durations":
            return str(timedelta(seconds=round(value * 86_400)))
        return str(as_typed(value)) if value % 1 == 0 else f"{value:.6g}"


@dataclass(frozen=True)
class Overview:
    rows: int
    columns: Sequence[Column]
    questions: Sequence[Question]  # They include those about the file as a whole.
    sources: Sequence[Question]  # These clauses say which sheet was read, and in which encoding.

    def frame(self, lang: str = "en", spell: Spell = as_keyword) -> pd.DataFrame:
        """One row for each column. A question about the whole file stands with the first."""
        words, names = Catalogue(lang), {column.name for column in self.columns}
        general = [question for question in self.questions if question.column not in names]
        return pd.DataFrame(
            {
                "name": column.name,
                "label": column.label or "",
                "read_as": words(f"columns.{column.kind}"),
                "values": column.values_in(words),
                "missing": column.missing,
                "question": " ".join(
                    question.worded(lang, spell)
                    for question in (*([] if place else general), *column.questions)
                ),
            }
            for place, column in enumerate(self.columns)
        )

    def to_text(self, lang: str = "en", spell: Spell = as_keyword) -> str:
        words = Catalogue(lang)
        lines = [words("columns.size", rows=self.rows, count=len(self.columns))]
        lines += [*(clause.worded(lang, spell) for clause in self.sources), ""]
        for column in self.columns:
            gaps = words("columns.gaps", count=column.missing) if column.missing else ""
            facts = filter(None, [words(f"columns.{column.kind}"), column.values_in(words), gaps])
            lines.append(f"{column.name}{f' ({column.label})' if column.label else ''}: {'; '.join(facts)}")
        if self.questions:
            lines += ["", QuestionError(*self.questions).worded(lang, spell)]
        return "\n".join(lines)


def overview(data: Any, options: Options, names: Sequence[str] = ()) -> Overview:
    """Reads every column. Any known column `names` help to find the table's sheet and its header."""
    table = open_table(data, names, options)
    uses = Counter(name for name in table.header if name.strip())
    with suppress(QuestionError), table.locating_errors():  # The table keeps a question on repeated names.
        table.find(uses)
    terms = tuple((Expression(name, ColumnRef(name)),) for name, count in uses.items() if count == 1)
    everything = Formula("", Expression("1", Constant(1)), terms, True, ())
    options = with_formula_spelling(options, [everything], table)
    declarations = declarations_for([everything], options)
    ask_about_table(table, options)
    columns = _readable_columns(table, declarations, options)
    questions = _questions(table)
    return Overview(columns.rows, _described(table, columns, questions, options), questions, _sources(table))


def _readable_columns(table: InputTable, declarations: dict[str, Declaration], options: Options) -> Columns:
    """A column of lists or records is dropped from `declarations`, and leaves only its question."""
    while True:
        try:
            return inspected(table, declarations, options)
        except QuestionError as error:
            question = error.questions[0]
            if question.key != "nested" or question.column is None:
                raise
            table.ask(question)
            del declarations[question.column]


def _sources(table: InputTable) -> list[Question]:
    encoding = Question("read_in", encoding=table.encoding.name.upper(), answer=Answer("encoding"))
    return [*filter(None, [table.afterword]), *([encoding] if table.encoding.notes else [])]


def _questions(table: InputTable) -> list[Question]:
    """The questions in the columns' order. Free text is left out, as it is a fault only in a model."""
    places = {name: place for place, name in enumerate(table.header)}
    asked = (question for question in table.questions if question.key != "free_text")
    return sorted(asked, key=lambda question: places.get(question.column or "", -1))


def _described(table: InputTable, columns: Columns, asked: list[Question], options: Options) -> list[Column]:
    tallies = columns.chunks.sum(partial(_tallies, columns.readers))
    described = []
    for name, place in table.find(columns.readers).items():
        gaps, extent, cells = tallies[name]
        reader, filled = columns.readers[name], columns.rows - gaps
        kind = _kind(reader, filled, len(cells), options)
        is_listed = kind not in ("text", "dates", "durations")
        values = _values(table, reader, cells, kind, options) if is_listed else {}
        label = options.labels.get(name, table.labels.get(place))
        span = extent if filled and reader.variable.levels is None else None
        reference = _reference(values, options.reference.get(name)) if kind == "categories" else None
        questions = [question for question in asked if question.column == name]
        described.append(Column(name, label, kind, values, span, reference, gaps, questions))
    return described


def _kind(reader: Reader, filled: int, distinct: int, options: Options) -> str:
    name, kind = reader.variable.name, reader.variable.kind
    if not filled:
        return "empty"
    if kind == "text":
        return "text" if distinct > max(_MANY_LEVELS, filled / 10) or distinct == filled > 2 else "categories"
    is_named = name in options.reference or name in options.levels or has_labelled_values(options, name)
    return "categories" if is_named else _KINDS[kind]


def _values(
    table: InputTable, reader: Reader, cells: Mapping[float, int], kind: str, options: Options
) -> dict[Any, str | None]:
    name, levels = reader.variable.name, reader.variable.levels
    if levels is not None:
        code_of = {level: code for code, level in table.levels_by_code.get(name, {}).items()}
        found = [code_of.get(levels[int(key)], levels[int(key)]) for key in sorted(cells)]
    elif len(cells) <= _FEW_VALUES and (kind == "categories" or all(key % 1 == 0 for key in cells)):
        found = [bool(key) if kind == "boolean" else key for key in sorted(cells)]
    else:
        return {}
    typed = [as_typed(value) if isinstance(value, float) else value for value in found]
    own = {code: known.label for code, known in table.codes.get(name, {}).items()}
    return {value: options.labels.get(f"{name}[{value}]", own.get(value)) for value in typed}


def _reference(values: Mapping[Any, str | None], chosen: Any) -> Any:
    """The option may name a code or its label. Without it, the first level is the reference."""
    places = (find_level(chosen, list(names)) for names in (values, values.values()) if chosen is not None)
    return list(values)[next((place for place in places if place is not None), 0)] if values else chosen


def _tallies(readers: Mapping[str, Reader], chunk: Chunk) -> dict[str, _Tally]:
    tallies = {}
    for name, reader in readers.items():
        values, is_text = reader.read(chunk.cells[name]), reader.variable.levels is not None
        filled = values[values >= 0] if is_text else values[~np.isnan(values)]
        # The first cells show whether numbers are too varied to list, which spares sorting them all.
        is_varied = not is_text and len(np.unique(filled[:200])) > _FEW_VALUES
        keys, counts = np.unique(filled[:200] if is_varied else filled, return_counts=True)
        cells = dict(zip(keys.tolist(), counts.tolist(), strict=True))
        tallies[name] = len(values) - len(filled), Extent.of(filled), cells
    return tallies
