"""Empties the cells that `missing=` names, before anything is decided about their column."""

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
from logit_report.data.numerals import Style
from logit_report.support import dates
from logit_report.support.linalg import Array
from logit_report.support.names import tidy

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")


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
        found = cells.values == number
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
        for mark, style in ((".", Style.POINT), (",", Style.COMMA)):
            is_plain = (styles == Style.WHOLE) | (styles == style)
            if is_plain.any():
                named |= is_plain & np.isin(numerals.values(cells.spellings, mark), numbers)
    return named
