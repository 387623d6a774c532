"""Capital letters. A label starts with one in a table, and without one inside a sentence.

Names, abbreviations and what looks like code are exceptions. A catalogue's `[spelling]` lists the words
whose case cannot be told from their letters.
"""

from __future__ import annotations

import re
from functools import cache

from logit_report.support.catalogue import Catalogue

# Two letters or more that are not the start of x1, a_b, a.b, kg/m², log(x) or a[1].
# A Korean particle that follows is no part of the word.
_FIRST_WORD = re.compile(r"[^\W\d_가-힣]{2,}(?![^\W가-힣]|[(\[/]|\.\w)")
_WORD = re.compile(r"[^\W\d_]+")


def capitalised(text: str, words: Catalogue) -> str:
    """Give a text its capital: "age" becomes "Age", but "pH" and "log(x)" stay as they are."""
    first = _FIRST_WORD.match(text, len(text) - len(text.lstrip()))
    if not first or not first[0].islower() or first[0][0] > "ɏ":  # A capital would change μ or β.
        return text
    spelt = _spellings(words("spelling.fixed")).get(first[0], first[0].capitalize())
    return text[: first.start()] + spelt + text[first.end() :]


def uncapitalised(label: str, words: Catalogue) -> str:
    """A variable's label as inside a sentence: "body mass index", but "Apgar score" and "BMI"."""
    first, found = _FIRST_WORD.match(label), _WORD.findall(label)
    if not first or not first[0].istitle() or words("language") != "en":
        return label
    may_name_place = {"in", "from", "to"} & set(found)
    is_title_case = all(word[0].isupper() for word in found if len(word) > 3) and not may_name_place
    lowered = [word for word in found if word.istitle() and word[1:]] if is_title_case else found[:1]
    names = _spellings(words("spelling.fixed"))
    if any(word.lower() in names for word in lowered):
        return label
    return _WORD.sub(lambda word: word[0].lower() if word[0] in lowered else word[0], label)


def uncapitalised_level(level: str, words: Catalogue) -> str:
    """Levels are often places and brands, so only those that start with a common word lose their capital."""
    first = _FIRST_WORD.match(level)
    is_common = first and first[0].lower() in _spellings(words("spelling.common"))
    return uncapitalised(level, words) if is_common else level


@cache
def _spellings(listed: str) -> dict[str, str]:
    return {word.lower(): word for word in listed.split()}
