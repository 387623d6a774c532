"""Decides, from its contents in the whole table, what each column holds and how to read it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from logit_report.blocks.reducers import Extent
from logit_report.data import numerals
from logit_report.data.cells import Cells, NumberKind, Numbers, narrowed
from logit_report.data.cleaning.categories import levels_by_spelling, look_alikes
from logit_report.data.cleaning.contents import Contents, Declaration, about_cell
from logit_report.data.cleaning.decimals import Dialect, decimal_mark
from logit_report.data.numerals import (
    CURRENCIES,
    DASHES,
    MARKERS,
    TEXT_MARKERS,
    looks_like_choices,
    looks_like_grades,
)
from logit_report.support import dates, limits
from logit_report.support.answers import in_order, is_band
from logit_report.support.linalg import Array
from logit_report.support.names import fold, plain_number, tidy
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, refusal

_CENSORED = re.compile(r"[<>≤≥]=? ?(-?[\d.,]+|[A-Z]{2,4})")
_RANGE = re.compile(r"[\d.,]+ ?(-|–|~|to) ?[\d.,]+")
_ANSWERS = {"yes", "no", "y", "n", "true", "false"}
_MOST_GAP_WORDS = 5


@dataclass(frozen=True)
class Variable:
    """A column as the model sees it. Its values are numbers or, if it has `levels`, codes that index them."""

    name: str
    kind: NumberKind | Literal["text"]
    levels: tuple[Any, ...] | None = None
    order: Literal["spelling", "codes", "type"] = "spelling"  # It says where the levels' order came from.
    is_ordered: bool = False  # Its type says that the order is a ranking.


@dataclass(frozen=True)
class Reader:
    """Turns cells into a variable's values: NaN, or code −1, where missing."""

    variable: Variable
    meanings: Mapping[str, Any] | None = None  # It gives each spelling's value. Numerals need none.
    decimal_mark: str = "."
    notes: Sequence[Note] = ()
    extent: Extent | None = None  # Only a column of numbers has a range, and it may be unknown.
    is_complete: bool = False  # Every row is known to hold a finite number of ordinary size.
    has_sas_zeros: bool = False

    def read(self, cells: Cells) -> Array:
        values = self._values(cells)
        return _without_sas_zeros(values) if self.has_sas_zeros else values

    def _values(self, cells: Cells) -> Array:
        levels = self.variable.levels
        if isinstance(cells, Numbers):
            return cells.values if levels is None else np.full(len(cells.values), -1, np.int8)
        if self.meanings is None:
            return np.append(numerals.values(cells.spellings, self.decimal_mark), np.nan).take(cells.codes)
        missing = np.nan if levels is None else -1
        table = np.array([*(self.meanings.get(s, missing) for s in cells.spellings.to_pylist()), missing])
        return (table if levels is None else narrowed(table, len(levels))).take(cells.codes)


def decide(name: str, contents: Contents, declaration: Declaration, dialect: Dialect) -> Reader:
    """Decides how to read a column. Where its cells leave that open, a `QuestionError` asks."""
    reader = _reader(name, contents, declaration, dialect)
    if declaration.must_vary and contents.words:
        _ask_about_lone_value(reader, contents)
    for constant in (*declaration.compared, *declaration.thresholds):
        _refuse_mismatched_date(reader, constant)
    return reader


def provisional(name: str, contents: Contents) -> Reader:
    """Reads a column while a question about it is open, so that the other questions can be found."""
    if contents.kinds or sum(contents.numerals.values()) >= sum(contents.words.values()):
        kind: NumberKind = "date" if "date" in contents.kinds else "number"
        return Reader(Variable(name, kind), decimal_mark=min(contents.proofs, default="."))
    level_of = {cell: tidy(cell) for cell in contents.words | contents.numerals if tidy(cell) not in MARKERS}
    return _text_reader(Variable(name, "text", tuple(in_order(set(level_of.values())))), level_of, contents)


def _ask_about_lone_value(reader: Reader, contents: Contents) -> None:
    """Beside just one other value, a dash or NA may be the second of two answers and not a gap."""
    name, levels, extent = reader.variable.name, reader.variable.levels, reader.extent
    dropped = [word for word in contents.words if tidy(word) and word not in (reader.meanings or ())]
    if dropped and reader.variable.kind == "number" and extent and extent.low == extent.high:
        levels = (plain_number(extent.low),)
    if reader.variable.kind == "boolean" and reader.meanings:
        levels = tuple(reader.meanings)
    if dropped and levels and len(levels) == 1:
        answer = Answer("levels", {name: [tidy(dropped[0]), levels[0]]})
        raise about_cell("lone_value", name, dropped[0], value=levels[0], answer=answer)


def _refuse_mismatched_date(reader: Reader, constant: Any) -> None:
    """Dates count in days since 1970, so `seen >= 2020` would silently hold for every date after 1975."""
    variable, is_empty = reader.variable, reader.extent == Extent()
    if isinstance(constant, str):
        if variable.kind == "number" and not is_empty and dates.YEAR_FIRST.match(constant):
            raise refusal("number_beside_date", variable.name, value=constant)
    elif variable.kind == "date" and re.fullmatch(r"(19|20)\d\d(\d{4})?", str(constant)):
        raise refusal("date_beside_number", variable.name, value=str(constant))


def _reader(name: str, contents: Contents, declaration: Declaration, dialect: Dialect) -> Reader:
    if contents.categories is not None:
        return _declared_categories(name, contents.categories, contents)
    if declaration.identifier and not contents.kinds:
        return _categories(name, contents, declaration)
    words = {word: count for word, count in contents.words.items() if tidy(word) not in MARKERS}
    if declaration.categorical and not contents.kinds:
        words |= {word: count for word, count in contents.words.items() if tidy(word) == "None"}
    has_numbers = contents.numerals or contents.kinds - {"boolean"}
    if (
        words
        and {fold(word) for word in words} <= {"true", "false"}
        and not (has_numbers or declaration.fitted_as_text or MARKERS.intersection(declaration.levels or ()))
    ):
        meanings = {word: float(fold(word) == "true") for word in words}
        return Reader(Variable(name, "boolean"), meanings, notes=_missing_notes(name, contents, meanings))
    if _holds_categories(contents, words, declaration, dialect):
        reader = _categories(name, contents, declaration)
        if contents.words or declaration.keeps_spelling:
            return reader
        return replace(reader, notes=[*reader.notes, Note("digits_as_categories", variable=name)])
    _refuse_mixture(name, contents, words)
    return _numbers(name, contents, declaration, dialect)


def _numbers(name: str, contents: Contents, declaration: Declaration, dialect: Dialect) -> Reader:
    kind: NumberKind = min(contents.kinds - {"number"}, default="number")
    mark, notes = decimal_mark(name, contents, dialect)
    notes = _missing_notes(name, contents, {}) + notes
    if kind in ("date", "duration"):
        notes.append(Note(kind, variable=name))
    if kind == "date" and contents.extent.high >= dates.LAST_DAY:
        notes.append(Note("last_day", variable=name))
    extent, has_sas_zeros = contents.extent, contents.has_sas_zeros
    if contents.numerals:
        values = numerals.values(pa.array(list(contents.numerals)), mark)
        extent += Extent.of(values)
        has_sas_zeros |= bool(numerals.is_sas_zero(values).any())
    if has_sas_zeros:
        notes.append(Note("sas_zeros", variable=name))
        extent = Extent.of(_without_sas_zeros(np.array([extent.low, extent.high])))
    # Python writes "None" for a gap, and people write it for a dose of zero.
    none = next((word for word in contents.words if tidy(word) == "None"), None)
    if none and declaration.may_hold_codes and kind == "number" and extent.low > 0:
        raise about_cell("none_or_zero", name, none, answer=Answer("missing", {name: ["None"]}))
    is_ordinary = max(-extent.low, extent.high) < limits.MAGNITUDE
    is_complete = is_ordinary and not (contents.has_gaps or contents.has_text)
    known = None if contents.is_cut_short else extent
    return Reader(Variable(name, kind), None, mark, notes, known, is_complete, has_sas_zeros)


def _without_sas_zeros(values: Array) -> Array:
    return np.where(numerals.is_sas_zero(values), 0.0, values)


def _holds_categories(
    contents: Contents, words: Mapping[str, int], declaration: Declaration, dialect: Dialect
) -> bool:
    """Whether a column is read as categories. Its `words` are the spellings that are not numbers or gaps."""
    if contents.kinds:
        return False
    if declaration.fitted_as_text is not None:
        return declaration.fitted_as_text
    if any(str(value) in contents.words for value in (*declaration.named, *(declaration.levels or ()))):
        return True
    if not contents.numerals:
        return any(tidy(word) not in TEXT_MARKERS | DASHES for word in contents.words)
    if words:
        return declaration.categorical or _numerals_are_labels(contents.numerals, words)
    if looks_like_grades(contents.numerals) and any(tidy(word) in DASHES for word in contents.words):
        return True
    if declaration.categorical:
        return _spelling_matters(contents.numerals)
    # Where columns have types, digits are stored as text on purpose.
    is_whole = not contents.words and all(code.removeprefix("-").isdecimal() for code in contents.numerals)
    return dialect.has_types and is_whole and not declaration.calculated


def _numerals_are_labels(numbers: Mapping[str, int], words: Mapping[str, int]) -> bool:
    """Whether a few numerals stand among categories, as in 0, 1-2 and 3+, and not words among numbers."""
    texts = [tidy(word) for word in words]
    if all(text.lower() in _ANSWERS for text in texts):
        return False
    are_small_counts = all(number.strip().isdecimal() and int(number) <= 10 for number in numbers)
    if are_small_counts and all(map(is_band, texts)) and (min(words.values()) > 1 or texts[0].endswith("+")):
        return True
    if all(map(_CENSORED.fullmatch, texts)):
        return False
    share = sum(words.values()) / sum(numbers.values())
    if any(map(_RANGE.fullmatch, texts)) and min(words.values()) > 1:
        return share > 0.1 and len(words) + 1 >= len(numbers)
    return share > 1 and len(words) >= len(numbers)


def _spelling_matters(codes: Mapping[str, int]) -> bool:
    """Whether reading the codes as numbers would change them, as with 01, 1.10 beside 1.1, or 16 digits."""
    return looks_like_choices(codes) or any(
        re.match(r"\s*(0\d|-?\d{16})", code) or (re.fullmatch(r"\d+\.\d*[1-9]0", code) and code[:-1] in codes)
        for code in codes
    )


def _refuse_mixture(name: str, contents: Contents, words: Mapping[str, int]) -> None:
    """Refuses a column of numbers or dates that also holds words, or that mixes currencies."""
    are_few = 0 < 10 * sum(contents.numerals.values()) < sum(words.values())
    if are_few and not contents.kinds and not any(_CENSORED.fullmatch(tidy(word)) for word in words):
        odd, usual = next(iter(contents.numerals)), max(words, key=words.__getitem__)
        raise about_cell("among_words", name, odd, usual=usual, answer=Answer("missing"))
    if words:
        # A word with digits, such as 3o or <0.5, is a value to correct and must not be offered as a gap.
        gaps = sorted({tidy(word) for word in words if not re.search(r"\d", word)})
        answer = Answer("missing", {name: gaps}) if 0 < len(gaps) <= _MOST_GAP_WORDS else Answer("missing")
        key = "among_dates" if "date" in contents.kinds else "among_numbers"
        raise about_cell(key, name, min(words, key=words.__getitem__), answer=answer)
    if "date" in contents.kinds and (contents.numerals or "number" in contents.kinds):
        raise refusal("dates_and_numbers", name)
    priced = {sign: cell for cell in contents.numerals for sign in CURRENCIES if sign in cell}
    if len(priced) > 1:
        raise about_cell("two_currencies", name, priced.popitem()[1])


def _categories(name: str, contents: Contents, declaration: Declaration) -> Reader:
    if contents.is_cut_short:
        raise refusal("free_text", name, count=contents.most, answer=Answer("cluster", name))
    level_of = levels_by_spelling(name, contents.words | contents.numerals, declaration)
    levels = (sorted if declaration.identifier else in_order)(set(level_of.values()))
    reader = _text_reader(Variable(name, "text", tuple(levels)), level_of, contents)
    notes = [*reader.notes]
    if not declaration.identifier:
        notes += _merge_notes(name, levels, level_of)
    elif len({str(level).casefold() for level in levels}) < len(levels):
        notes.append(Note("identifiers_apart", variable=name))  # It names none, as they may be private.
    if declaration.categorical and not declaration.levels and (alike := look_alikes(levels)):
        notes.append(Note("kept_apart", variable=name, spellings=alike))
    return replace(reader, notes=notes)


def _declared_categories(name: str, categories: Mapping[str, Any], contents: Contents) -> Reader:
    """A categorical type gives the levels and their order. Only a blank one is missing."""
    level_of = {spelling: level for spelling, level in categories.items() if tidy(spelling)}
    levels = tuple(level_of.values())
    # pandas sorts the categories unless it is given an order, so a sorted list declares nothing.
    is_sorted = not contents.is_ordered and list(level_of) == sorted(level_of)
    variable = Variable(name, "text", levels, "spelling" if is_sorted else "type", contents.is_ordered)
    reader = _text_reader(variable, level_of, contents)
    if alike := look_alikes([level for level in levels if level in contents.words]):
        return replace(reader, notes=[*reader.notes, Note("kept_apart", variable=name, spellings=alike)])
    return reader


def _text_reader(variable: Variable, level_of: Mapping[str, Any], contents: Contents) -> Reader:
    code_of = {level: code for code, level in enumerate(variable.levels or ())}
    meanings = {spelling: code_of[level] for spelling, level in level_of.items()}
    return Reader(variable, meanings, notes=_missing_notes(variable.name, contents, meanings))


def _merge_notes(name: str, levels: Sequence[Any], level_of: Mapping[str, Any]) -> list[Note]:
    spellings: dict[Any, list[str]] = {level: [] for level in levels}
    for spelling, level in level_of.items():
        spellings[level].append(spelling)
    return [
        Note("merged", variable=name, spellings=sorted(s for s in found if s != str(level)), level=level)
        for level, found in spellings.items()
        if len(found) > 1
    ]


def _missing_notes(name: str, contents: Contents, meanings: Mapping[str, Any]) -> list[Note]:
    found = {word: count for word, count in contents.words.items() if word not in meanings and tidy(word)}
    found |= contents.emptied
    spellings = sorted({tidy(word) for word in found})
    count = sum(found.values())
    return [Note("read_as_missing", variable=name, spellings=spellings, count=count)] if found else []
