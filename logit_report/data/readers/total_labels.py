"""Patterns for the labels of a row that sums up others, such as "Total". Python and Arrow both use them."""

from __future__ import annotations

import re
from collections.abc import Iterable

Rows = dict[tuple[str, str], list[int]]  # It maps a column and a label to the rows that hold it.

MOST_ROWS = 1000  # A label on more rows than this is a category.

_PLAIN_SUM = r"(grand |sub-? ?)?totals?|sum|summe|gesamt|[합총소] ?계|총합계?|계"
_SUM = rf"(.* )?({_PLAIN_SUM})|total[ei]|(total|all) .*|all|overall|combined|both|전체|[合小総总]計|Σ"
_AVERAGE = "mean|average|평균"
_LARGEST, _SMALLEST, _COUNT = "max(imum)?|최대값?|최댓값", "min(imum)?|최소값?|최솟값", "n|count"


def _whole_cell(*words: str) -> str:
    return rf"(?i)^\s*({'|'.join(words)})\s*:?\s*$"


SUM, AVERAGE = map(_whole_cell, (_SUM, _AVERAGE))
LARGEST, SMALLEST, COUNT = map(_whole_cell, (_LARGEST, _SMALLEST, _COUNT))
IN_ANY_COLUMN = re.compile(_whole_cell(_SUM, _AVERAGE))
ANY = _whole_cell(_SUM, _AVERAGE, _LARGEST, _SMALLEST, _COUNT)


def among(cells: Iterable[tuple[str, int, object]]) -> Rows:
    """The labels among some cells, each given with its column and its row."""
    found: Rows = {}
    for column, row, cell in cells:
        if isinstance(cell, str) and re.match(ANY, cell):
            found.setdefault((column, cell.strip()), []).append(row)
    return found
