"""Reads numbers as people write them, such as 1,234.5 or 1 234,5, from Arrow arrays of text."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logit_report.support.linalg import Array
from logit_report.support.names import plain_number

TEXT_MARKERS = frozenset(
    {"", ".", "..", "?", "??", "???", "NA", "N/A", "n/a", "N/a", "n/A", "n.a.", "N.A.", "n.a", "N.A", "<NA>"}
    | {"NaN", "nan", "NAN", "NaT", "NULL", "null", "(null)", "<null>", r"\N"}
    | {"#N/A", "#n/a", "#NA", "#NV", "#N/D", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"}
)
"""Spellings that mean "missing" in any column."""

DASHES = frozenset({"-", "--", "---", "–", "—"})

MARKERS = (
    TEXT_MARKERS
    | DASHES
    | {"None", "Null", "na", "Na", "Nan", "-nan", "...", "…", "missing", "Missing", "MISSING", "결측"}
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}  # Stata's extended missing values
)
"""Spellings that mean "missing" among numbers."""

CURRENCIES = "$€£¥₩"


class Style(IntEnum):
    """The decimal marks under which a spelling is a number. A word is a number under neither."""

    WORD = 0
    WHOLE = 1  # It is the same number under either decimal mark.
    POINT = 2
    COMMA = 3
    EITHER = 4  # It is a different number under each mark, as 1.234 and 1,234 are.


MARK_STYLES = {".": Style.POINT, ",": Style.COMMA}


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+|[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return rf"(?i)^[-+]?((({grouped}|\d+)([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"


_GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_MARKER_SET = pa.array(sorted(MARKERS))
_PLAIN = re.compile(r"[-+]?\d*([.,])?\d+([eE][-+]?\d+)?")
_WORD = re.compile(r"^[^\d]*$|[^\W\d_]{2}")  # No numeral lacks a digit, or has two letters in a row.
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_CHOICES = re.compile(r"(1?\d)(?:,([1-9]|1\d))?")


def spelt(number: float, decimal_mark: str = ".") -> str:
    """Spells a number so that it cannot be mistaken for thousands: 1.234 becomes 1.2340."""
    text = str(plain_number(number))
    if _EITHER.fullmatch(text):
        text += "0"
    return text.replace(".", decimal_mark)


def is_sas_zero(values: Any) -> Any:
    """pandas reads each zero of a SAS transport file as 16⁻⁶⁵, which a CSV file may round to 5.4e-79."""
    return (np.float64(5.39e-79) < values) & (values < np.float64(5.41e-79))


def proven_mark(cell: str) -> str | None:
    """The decimal mark of a plain numeral, unless it could as well mark thousands."""
    plain = _PLAIN.fullmatch(cell)
    return plain[1] if plain and not _EITHER.fullmatch(cell) else None


def looks_like_thousands(cells: Collection[str]) -> bool:
    """Whether 2.950 is 2950. Whoever pads 2.95 with a zero would not write 870 and 950 without decimals."""
    hundreds = {cell for cell in cells if len(cell) == 3 and cell.isdigit()}
    return len(hundreds) > 1 and any(cell.endswith("0") and _EITHER.fullmatch(cell) for cell in cells)


def looks_like_choices(cells: Collection[str]) -> bool:
    """Whether 1,2 may list two answers: every cell is a small number, or two in rising order."""
    found = [_CHOICES.fullmatch(cell.strip()) for cell in cells]
    pairs = [(int(match[1]), int(match[2])) for match in found if match and match[2]]
    are_halves = len(pairs) > 1 and all(second == 5 for _, second in pairs)
    return all(found) and bool(pairs) and all(first < second for first, second in pairs) and not are_halves


def looks_like_grades(cells: Collection[str]) -> bool:
    """Whether every cell is +1, +2 or the like, beside which a dash is a result."""
    return all(re.fullmatch(r"\+\d", cell.strip()) for cell in cells)


def styles(spellings: Any) -> Array:
    """Each spelling's `Style`. A few plain words are told at a glance, without compiling the patterns."""
    if len(spellings) < 1000 and all(map(_WORD.search, spellings.to_pylist())):
        return np.zeros(len(spellings), np.int8)
    text = _normalised(spellings)
    point, comma = (_matches(text, grammar) for grammar in _GRAMMAR.values())
    both = np.where(_matches(text, "[.,]"), Style.EITHER, Style.WHOLE)
    return np.select([point & comma, point, comma], [both, Style.POINT, Style.COMMA], Style.WORD)


def values(spellings: Any, decimal_mark: str) -> Array:
    """Reads each spelling as a number, with NaN for a word."""
    text = _normalised(spellings)
    text = pc.if_else(pc.match_substring_regex(text, _GRAMMAR[decimal_mark]), text, None)
    digits = pc.replace_substring_regex(text, "[, '’]" if decimal_mark == "." else "[. '’]", "")
    return _cast(pc.replace_substring(digits, ",", "."))


def read_plain(
    column: Any, decimal: str | None, point_is_safe: bool
) -> tuple[Array, dict[str, str], dict[str, int]] | None:
    """Reads a tidy column quickly. It gives the values, a cell that proves the decimal mark, and the gaps.

    The result is None if the column needs a closer look. With `point_is_safe`, 1.234 is not a thousand.
    """
    head = [cell for cell in column[:64].to_pylist() if cell is not None and cell not in MARKERS]
    is_plain = head and all(map(_PLAIN.fullmatch, head))
    if not is_plain or looks_like_grades(head) or looks_like_choices(head):
        return None
    proofs = {mark: cell for cell in reversed(head) if (mark := proven_mark(cell))}
    marks = {*proofs, decimal} - {None} or {"." if point_is_safe and not looks_like_thousands(head) else None}
    if len(marks) > 1 or (marks != {"."} and pc.any(pc.match_substring(column, ".")).as_py()):
        return None
    digits = pc.replace_substring(column, ",", ".") if marks == {","} else column
    with suppress(pa.ArrowInvalid):
        # Most columns hold no marker, and looking for one would take longer than the cast.
        if np.count_nonzero(np.isnan(numbers := _cast(digits))) == column.null_count:
            return numbers, proofs, {}
    missing = pc.is_in(column, _MARKER_SET)
    markers = {found["values"]: found["counts"] for found in column.filter(missing).value_counts().tolist()}
    with suppress(pa.ArrowInvalid):
        return _cast(pc.if_else(missing, None, digits)), proofs, markers
    return None


def _normalised(spellings: Any) -> Any:
    # Full-width digits are digits, but a footnote's ² or a ½ is not.
    text = pc.utf8_normalize(pc.replace_substring_regex(spellings, r"\p{No}", "x"), "NFKD")
    text = pc.utf8_trim(text, ' \t\r\n"\u200b\0')
    text = pc.replace_substring_regex(text, "^[−–]", "-")
    return pc.replace_substring_regex(text, f"^(-?)[{CURRENCIES}] ?| ?[{CURRENCIES}]$", r"\1")


def _matches(text: Any, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False))


def _cast(digits: Any) -> Array:
    return np.asarray(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))
