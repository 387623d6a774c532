"""Finds a row of units or a second header, whose words would pass for levels of a text column."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from logit_report.data.cleaning.contents import Contents
from logit_report.data.numerals import MARKERS
from logit_report.data.readers.table import InputTable
from logit_report.support.questions import Question

_ROWS = 100
_DEEPEST = 3  # The data starts after at most this many rows. Qualtrics writes two below the header.
_NUMERAL = re.compile(r"\W{0,2}\d[\d\W]*")


def ask_about_second_header(table: InputTable, all_contents: Mapping[str, Contents]) -> None:
    """Asks about a second header, and takes its words out of the contents, so that they are read as gaps.

    It looks at every column of the first rows, since the evidence may lie in those that are not used.
    """
    lone = {name: contents.words for name, contents in all_contents.items() if 1 in contents.words.values()}
    if not lone or not (top := table.top(_ROWS)):
        return
    filled = [column for column in top if column[0].strip() not in MARKERS]
    if any(_NUMERAL.fullmatch(column[0]) for column in filled):
        return
    if sum(map(_is_headed, filled)) < max(2, len(filled) / 2):
        return
    cells = {name: top[place][:_DEEPEST] for name, place in table.find(lone).items()}
    if headed := [name for name in lone if lone[name].get(cells[name][0]) == 1]:
        table.ask(Question("second_header", position=0, name=headed[0], cell=cells[headed[0]][0][:60]))
    for name in headed:
        all_contents[name].words = {
            word: count for word, count in lone[name].items() if count > 1 or word not in cells[name]
        }


def _is_headed(column: Sequence[str]) -> bool:
    """Whether the first word stands above numbers, or above a few often repeated values."""
    below = [cell for cell in column[_DEEPEST:] if cell.strip() not in MARKERS]
    is_repetitive = len(set(below)) * 8 <= len(below) and column[0] not in column[1:]
    return bool(below) and (is_repetitive or all(map(_NUMERAL.fullmatch, below)))
