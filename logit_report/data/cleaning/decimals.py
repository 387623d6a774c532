"""Finds the decimal mark of a column, and so whether its 1.234 is about one or about a thousand.

A cell such as 1.5 can be read in only one way, and so *proves* its mark. A cell such as 1.234 is *doubtful*.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from logit_report.data.cleaning.contents import Contents, about_cell
from logit_report.data.numerals import looks_like_choices, looks_like_thousands
from logit_report.support.notes import Note
from logit_report.support.questions import Answer

_HUNDREDS = re.compile(r"\D*(\d{3}|\d+[.,]\d+[.,])")


class Dialect(NamedTuple):
    """What the table as a whole says about its numbers."""

    decimal: str | None  # The user named this mark.
    proven: frozenset[str]  # The model's columns prove these marks.
    point_is_safe: bool  # Commas separate its cells, and its first rows show no decimal comma.
    has_types: bool  # Its columns have types, so text is text on purpose.


def decimal_mark(name: str, contents: Contents, dialect: Dialect) -> tuple[str, list[Note]]:
    """The mark that the user names or the column proves, or else the one that the rest of the table uses.

    In the last case, a note says so if that makes thousands of the column's numbers.
    """
    is_small = contents.numerals and contents.extent.high < 20
    if is_small and not dialect.decimal and looks_like_choices(contents.numerals):
        raise about_cell("decimal_or_list", name, contents.proofs[","], answer=Answer("decimal", ","))
    marks = {*contents.proofs, dialect.decimal or ""} - {""}
    if len(marks) > 1:
        odd = contents.proofs["." if dialect.decimal == "," else ","]
        raise about_cell("two_marks", name, odd, answer=Answer("decimal"))
    mark = marks.pop() if marks else None
    if dialect.decimal or not contents.doubtful:
        return mark or ".", []
    doubtful = sorted(cell for cell in contents.doubtful if not (mark and mark in cell))
    if mark:
        # Among numbers below a hundred, 1,234 is as likely a slip of the finger as a thousand.
        if not doubtful or any(map(_HUNDREDS.match, contents.numerals.keys() - set(doubtful))):
            return mark, []
    elif mark := _from_the_table(contents, dialect):
        cell = doubtful[0].strip()
        note = Note("thousands", variable=name, spellings=[cell], reading=re.sub("[.,]", "", cell))
        return mark, [] if mark in cell else [note]
    first = next(filter(set(doubtful).__contains__, contents.numerals), doubtful[0])
    own, other = (",", ".") if "," in first else (".", ",")
    answers = {"as_decimal": Answer("decimal", own), "as_thousands": Answer("decimal", other)}
    raise about_cell("decimal_or_thousands", name, first, **answers)


def _from_the_table(contents: Contents, dialect: Dialect) -> str | None:
    has_commas = any("," in cell for cell in contents.doubtful)
    if has_commas and any("." in cell for cell in contents.doubtful):
        return None
    if len(dialect.proven) == 1:
        return min(dialect.proven)
    if dialect.point_is_safe and (has_commas or not looks_like_thousands(contents.numerals)):
        return "."
    return None
