"""Asks about an outcome's odd values, each of which would get an equation of its own."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from logit_report.data.cleaning.codes import census, suspects
from logit_report.support.answers import NO_ANSWER, is_denial, side_of
from logit_report.support.names import fold

_RARE = 2  # A value that at most this many people have may be a slip.
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")


def strays(frequency: Mapping[Any, float], is_ordinal: bool = False) -> list[Any]:
    """The odd ones among three or more values. In an ordinal outcome, only codes for no answer are odd."""
    numerals = [label for label in frequency if isinstance(label, str) and _WHOLE.fullmatch(label)]
    if len(numerals) == len(frequency):  # These are digits stored as text, or codes without labels.
        found = strays({int(label): frequency[label] for label in numerals}, is_ordinal)
        return [label for label in numerals if int(label) in found]
    if is_ordinal:
        return _codes(frequency) or _no_answers(frequency)
    words = _no_answers(frequency)
    if len(frequency) - len(words) == 2:
        return words
    ranked = sorted(frequency, key=frequency.__getitem__, reverse=True)
    return _codes(frequency) or _misspellings(ranked, frequency) or _lone_values(ranked, frequency)


def _codes(frequency: Mapping[Any, float]) -> list[Any]:
    if not all(isinstance(label, int | float) for label in frequency):
        return []
    counts, others = census(np.array(list(frequency), float))
    found = suspects(({value: frequency.get(value, 1) for value in counts}, others))
    return [label for label in frequency if label in found]


def _no_answers(frequency: Mapping[Any, float]) -> list[Any]:
    """Finds words such as "refused", or 99 among words. A level NA is kept, as the user has declared it."""
    found = [label for label in frequency if NO_ANSWER.search(str(label)) and label != "NA"]
    codes = [label for label in frequency if isinstance(label, str) and re.fullmatch(r"-?9*[789]", label)]
    has_other_digits = any(re.search(r"\d", str(label)) for label in frequency if label not in codes)
    return found if has_other_digits else found + codes


def _misspellings(ranked: list[Any], frequency: Mapping[Any, float]) -> list[Any]:
    """Values such as Y beside yes and no, or a rare word that is one letter away from a common one."""
    is_yes_or_no = {side_of(ranked[0]), side_of(ranked[1])} == {True, False}
    most = np.inf if len(ranked) <= 4 else _RARE
    return [
        label
        for place, label in enumerate(ranked[2:], 2)
        if (is_yes_or_no and side_of(label) is not None)
        or any(
            frequency[label] <= min(most, frequency[common] / 5) and _is_typo(str(label), str(common))
            for common in ranked[:place]
        )
    ]


def _is_typo(odd: str, usual: str) -> bool:
    is_code = len(usual) <= 3 and usual.isupper()
    if is_code or len(usual) < 3 or abs(len(odd) - len(usual)) > 1 or not (odd + usual).isalpha():
        return False
    odd, usual = fold(odd), fold(usual)
    if len(odd) == len(usual):
        return sorted(odd) == sorted(usual) or (len(usual) > 3 and sum(map(str.__ne__, odd, usual)) == 1)
    short, long = sorted((odd, usual), key=len)
    return any(long[:place] + long[place + 1 :] == short for place in range(len(long)))


def _lone_values(ranked: list[Any], frequency: Mapping[Any, float]) -> list[Any]:
    """The values that only one or two people have, in an outcome that is otherwise binary.

    The more such a value looks like a third category, as 2 does beside 0 and 1, the rarer it must be.
    """
    first, second, *rest = ranked
    if not all(isinstance(label, int | float) for label in ranked):
        ratio = 5 if is_denial(first, second) or is_denial(second, first) else 40
    else:
        low, high = sorted((first, second))
        ratio = 20 if high - low != 1 or low - 1 in rest or high + 1 in rest else 10
    people = [frequency[label] for label in rest]
    return rest if max(people) <= _RARE and frequency[second] >= ratio * sum(people) else []
