"""Columns whose codes have value labels. They are categories, unless the formula needs their numbers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.data.cells import Chunk, Numbers, Text
from logit_report.data.cleaning.contents import Declaration
from logit_report.support.names import find_level

LevelsByCode = Mapping[Any, str]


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
    return replace(declaration, missing=[*words, *(labels[place] for place in places if place is not None)])


def as_codes(levels_by_code: Mapping[str, LevelsByCode], chunk: Chunk) -> Chunk:
    cells = dict(chunk.cells)
    for name, levels in levels_by_code.items():
        if isinstance(text := cells[name], Text):
            code_of = {label: code for code, label in levels.items()}
            numbers = np.array([*(code_of[label] for label in text.categories or ()), np.nan], float)
            cells[name] = Numbers(numbers[text.codes], emptied=text.emptied)
    return Chunk(cells, chunk.position)
