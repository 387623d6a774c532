"""Changes that the options ask for before anything is decided about a column.

The cells that `missing=` names are emptied. A column with value labels arrives as categories, and goes back
to its codes if the formula needs numbers.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logit_report.data import numerals
from logit_report.data.cells import Cells, Chunk, Numbers, Text, narrowed, spelling_of, text_or_dates
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.numerals import MARK_STYLES, Style
from logit_report.formula.functions import snapped
from logit_report.support import dates
from logit_report.support.linalg import Array
from logit_report.support.names import find_level, tidy

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
LevelsByCode = Mapping[Any, str]


def emptied(declarations: Mapping[str, Declaration], chunk: Chunk) -> Chunk:
    cells = dict(chunk.cells)
    for name, declaration in declarations.items():
        if declaration.missing:
            cells[name] = _emptied(cells[name], declaration)
    return Chunk(cells, chunk.position)


def numbers_among(codes: Sequence[Any]) -> list[float]:
    return [float(code) for code in codes if _NUMBER.fullmatch(str(code))]


def _emptied(cells: Cells, declaration: Declaration) -> Cells:
    if isinstance(cells, Numbers):
        return _without_numbers(cells, declaration.missing)
    named = _named_spellings(cells, declaration.missing)
    if not named.any():
        return cells
    places = np.flatnonzero(named)
    counts = dict(zip(cells.spellings.take(places).to_pylist(), cells.counts[places].tolist(), strict=True))
    codes = np.append(np.where(named, -1, np.cumsum(~named) - 1), -1)[cells.codes]
    spellings = cells.spellings.filter(~named)
    rest: Cells
    if cells.categories is None:
        rest = text_or_dates(codes, spellings, declaration.keeps_spelling)
    else:
        categories = [category for category, gone in zip(cells.categories, named, strict=True) if not gone]
        rest = replace(
            cells, codes=narrowed(codes, len(spellings)), spellings=spellings, categories=categories
        )
    return replace(rest, emptied={spelling: count for spelling, count in counts.items() if count})


def _without_numbers(cells: Numbers, codes: Sequence[Any]) -> Numbers:
    if cells.kind == "date":
        texts = list(map(str, codes))
        wanted = dict(zip(texts, dates.read_dates(texts).tolist(), strict=True))
    else:
        wanted = {spelling_of(number): number for number in numbers_among(codes) if cells.kind == "number"}
    values, counts = cells.values, {word: count for word, count in cells.markers.items() if word in codes}
    markers = {word: count for word, count in cells.markers.items() if word not in codes}
    for spelling, number in wanted.items():
        found = snapped(cells.values, number) == number
        if number == 0:
            found |= numerals.is_sas_zero(cells.values)
        if found.any():
            values, counts[spelling] = np.where(found, np.nan, values), int(found.sum())
    return replace(cells, values=values, markers=markers, emptied=counts)


def _named_spellings(cells: Text, codes: Sequence[Any]) -> Array:
    """Which spellings `missing=` names. Letter case is ignored, except in short codes such as m and M."""
    words = [tidy(str(code)) for code in codes]
    texts = pc.utf8_trim_whitespace(cells.spellings)
    long = pa.array([word.lower() for word in words if re.search(r"[^\W\d]{3}", word)], pa.string())
    by_text = pc.or_(pc.is_in(texts, pa.array(words)), pc.is_in(pc.utf8_lower(texts), long))
    named = np.array(by_text.to_numpy(zero_copy_only=False))
    if numbers := numbers_among(codes):
        styles = numerals.styles(cells.spellings)
        for mark, style in MARK_STYLES.items():
            is_plain = (styles == Style.WHOLE) | (styles == style)
            if is_plain.any():
                named |= is_plain & np.isin(numerals.values(cells.spellings, mark), numbers)
    return named


def needs_codes(declaration: Declaration, levels: LevelsByCode) -> bool:
    """Whether the formula needs the column's codes. In I(g == 2), 2 is a code unless it is a label."""
    if any(isinstance(code, str) for code in levels):
        return False
    labels = list(levels.values())
    return (
        declaration.calculated
        or declaration.fitted_as_text is False
        or any(not isinstance(v, str) and find_level(v, labels) is None for v in declaration.compared)
    )


def with_missing_labels(declaration: Declaration, levels: LevelsByCode) -> Declaration:
    """Translates the codes in `missing=` into labels, which is what the cells hold by now."""
    codes, labels = list(levels), list(levels.values())
    places = [find_level(value, codes) for value in declaration.missing]
    words = [value for value in declaration.missing if isinstance(value, str)]
    return declaration._replace(missing=[*words, *(labels[place] for place in places if place is not None)])


def as_codes(levels_by_code: Mapping[str, LevelsByCode], chunk: Chunk) -> Chunk:
    cells = dict(chunk.cells)
    for name, levels in levels_by_code.items():
        if isinstance(text := cells[name], Text):
            code_of = {label: code for code, label in levels.items()}
            numbers = np.array([*(code_of[label] for label in text.categories or ()), np.nan], float)
            cells[name] = Numbers(numbers[text.codes], emptied=text.emptied)
    return Chunk(cells, chunk.position)
