"""Matches the names and levels that users type to those that their data holds."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from logit_report.support.questions import Answer, Question, QuestionError

IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|no)|(subject|patient)(id)?)|.*[a-z](Id|ID)|.*번호|Unnamed: 0"
)
POWERS = {"²": 2, "³": 3}
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060"))


def tidy(text: str) -> str:
    """The text in composed Unicode, without invisible characters or stray spaces."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def fold(text: str) -> str:
    """Removes the differences that people do not mean: letter case, spacing and variant forms of letters."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def fold_name(name: str) -> str:
    return fold(name.replace("_", " "))


def fold_level(text: str) -> str:
    """The text as `fold` gives it, without the full stop that phones and typists add to an answer."""
    return re.sub(r"(?<=[^.])\.$", "", fold(text)).rstrip()


def matching_columns(names: Iterable[str], header: Sequence[str]) -> dict[str, list[int]]:
    """The places in the header that match each name. An exact match wins over one in another letter case."""
    exact = _places(header)
    found = {}
    for name in names:
        places = exact.get(name) or _places(map(tidy, header)).get(tidy(name))
        is_power = name[-1:] in POWERS and name[:-1] in exact  # Once folded, x² would match a column x2.
        if not (places or is_power):
            places = _places(map(fold_name, header)).get(fold_name(name))
        found[name] = places or []
    return found


def find_level(value: Any, levels: Sequence[Any]) -> int | None:
    """The place of `value` among the levels, however it was typed: 6, '6', '6.0', 'Yes' or 'yes'."""
    return level_finder(levels)(value)


def level_finder(levels: Sequence[Any]) -> Callable[[Any], int | None]:
    """Return `find_level` for these levels. It indexes them once, however many values are looked up."""
    exact = _places(levels)

    @cache
    def by_spelling(spell: Callable[[str], str]) -> dict[str, list[int]]:
        return _places(spell(str(level)) for level in levels)

    def find(value: Any) -> int | None:
        if isinstance(value, str | int | float) and value in exact:
            return exact[value][0]
        if alike := by_spelling(tidy).get(tidy(str(value))):
            return alike[0]
        with suppress(TypeError, ValueError, KeyError):
            return exact[float(value)][0]
        for folded in (fold, fold_level):
            if alike := by_spelling(folded).get(folded(str(value))):
                return alike[0] if len(alike) == 1 else None
        return None

    return find


def require_level(value: Any, levels: Sequence[Any], variable: str, option: str) -> int:
    place = find_level(value, levels)
    if place is None:
        asker = Answer(option.removesuffix("=")) if option.endswith("=") else option
        raise QuestionError(Question("no_level", variable, asker=asker, value=value, levels=levels))
    return place


def plain_number(value: float) -> int | float:
    return int(value) if float(value).is_integer() and abs(value) < 1e16 else float(value)


def single_precision(value: float) -> float:
    """The value that a typed number has once it is stored in a 32-bit column, such as Stata's."""
    return float(np.float32(value))


def _places(header: Iterable[Any]) -> dict[Any, list[int]]:
    places: dict[Any, list[int]] = {}
    for place, name in enumerate(header):
        places.setdefault(name, []).append(place)
    return places
