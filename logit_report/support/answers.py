"""Reads what a level's English or Korean words say: yes or no, no answer, or a place on a scale."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from logit_report.support.names import fold

NO_ANSWER = re.compile(
    r"(?i)missing|refus|unknown|don.?t know|no answer|not (appl|answered|stated)|prefer not|^(n/?a|dk)$"
    r"|결측|모름|무응답|미응답|응답 ?거[부절]|비해당"
)

_YES = r"y|yes|t|true|cases?|pos|positive|presen(t|ce)|\+|예|네|응|유|양성|사례군?|환자군?|증례군?|그렇다"
_NO = r"n|no|f|false|controls?|neg|negative|absen(t|ce)|none|-|아니[오요다]|무|음성|대조군?"
_OTHER_IS_YES = (
    r"no|none|(healthy )?controls?|placebo|sham|(usual|standard) care|없음|(정상 ?)?대조군?|위약군?"
)
_NEGATIONS = (  # Each turns "not X" into "X".
    (r"^(did not |not ?|non ?|no |un|never )|^[비미불무안] ?", ""),
    (r"\b(not|non) ", ""),
    (r"\bwithout\b", "with"),
    (r"\bnegative\b", "positive"),
    (r"\babsent\b", "present"),
    (r"-(\)?)$", r"+\1"),
    ("없", "있"),
    ("음성", "양성"),
    (r" ?(없음|아님|안 ?함)$", ""),
    ("안 ?함$", "함"),
    ("^무", "유"),
)

_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_NUMBERED = re.compile(rf"(?P<before>.*?)(?P<number>(?:(?<![\w.-])-)?(?:{_NUMBER}))(?P<after>.*)")
_BELOW = re.compile(r"[<≤]|\b(under|below|less|fewer|up to|younger)\b|미만|이하|^~|-inf")
_ABOVE = re.compile(r"[>≥+]|\b(over|above|more|greater|older|at least)\b|이상|초과")
_NO_STEM = re.compile(rf"{_BELOW.pattern}|{_ABOVE.pattern}|[\W\d]|than")
_SIGNS = re.compile(r"\(?(\++|-+)\)?")
_DASHES = str.maketrans("−–—", "---")
_SCALE = re.compile(r"(?: ?[-~] ?\W?[\d.,]+)? ?(k\b|[천만억])")
_SCALES = {"k": 1e3, "천": 1e3, "만": 1e4, "억": 1e8}
_UNITS = {
    **{"min": 1 / 1440, "minute": 1 / 1440, "hour": 1 / 24, "day": 1},
    **{"week": 7, "month": 30.4375, "year": 365.25},
    **{"분": 1 / 1440, "시간": 1 / 24, "일": 1, "주": 7, "개월": 30.4375, "년": 365.25},
    **{"μg": 1e-6, "mcg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3},
}
_UNIT = re.compile(rf"\d\+? ?({'|'.join(_UNITS)})s?(?![a-z])")
_NOTHING = {"none", "never", "no", "nil", "zero", "neg", "negative", "없음", "음성"}
_TRACES = {"±", "+-", "+/-", "trace"}


def is_denial(level: Any, other: Any) -> bool:
    """Whether the two are a plain pair, such as control and case or not X and X, in that order."""
    no, yes = (_plain(str(word)) for word in (level, other))
    if re.fullmatch(_NO, no) and re.fullmatch(_YES, yes):
        return True
    if re.fullmatch(_OTHER_IS_YES, no) and not re.fullmatch(f"{_NO}|{_OTHER_IS_YES}", yes):
        return True
    return no != yes and any(re.sub(*negation, no, count=1) == yes for negation in _NEGATIONS)


def side_of(level: Any) -> bool | None:
    """Gives True for a word that means yes, False for one that means no, and None for any other."""
    word = _plain(str(level))
    return True if re.fullmatch(_YES, word) else False if re.fullmatch(_NO, word) else None


def _plain(word: str) -> str:
    """The word without a leading code, as in "1. Yes", and with spaces in place of hyphens."""
    return re.sub(r"(?<=\w)[-_](?=\w)", " ", re.sub(r"^\(?\d+ ?[.):=-]? ?(?=[^\W\d])", "", fold(word)))


def in_order(levels: Iterable[Any]) -> list[Any]:
    """Sorts bands and grades by their numbers, and other text alphabetically with "2" before "10"."""
    levels = sorted(levels, key=_naturally)
    bands = _bands(levels)
    stems = {band.stem for band in bands.values()} - {None}
    # "Control" stays ahead of "Dose 1", but "unknown" goes after "5-9".
    if not _form_a_scale(bands) or (len(bands) < len(levels) and stems - {""}):
        return levels
    # Mixed units, as in 6 months and 1 year, are converted to one.
    is_mixed = len({band.unit for band in bands.values()} - {None}) > 1
    places = {
        level: (band.number * (_UNITS[band.unit] if is_mixed and band.unit else 1), band.tie)
        for level, band in bands.items()
    }
    return [*sorted(bands, key=places.__getitem__), *(level for level in levels if level not in bands)]


def is_scale(levels: Collection[Any]) -> bool:
    """Whether numbers alone put these levels in order, as in <5, 5-9, ≥10 or Dose 2, Dose 10."""
    bands = _bands(levels)
    return bands.keys() == set(levels) and _form_a_scale(bands)


def is_band(level: Any) -> bool:
    """Whether a level can be ordered among numbers without being one, like 3+, 1-2, "none" and "trace"."""
    band = _band(level)
    return band is not None and (band.tie != 0 or band.stem is None)


class _Band(NamedTuple):
    """A level's place on a scale. Of levels with one number, <5 comes first, then 5, 5-9 and >5."""

    number: float
    tie: int
    stem: str | None = None  # The letters before the number, such as "dose". It is None without digits.
    unit: str | None = None


def _bands(levels: Iterable[Any]) -> dict[Any, _Band]:
    return {level: band for level in levels if (band := _band(level))}


def _form_a_scale(bands: Mapping[Any, _Band]) -> bool:
    stems = {band.stem for band in bands.values()} - {None}
    return len(stems) == 1 or (not stems and any("+" in str(level) for level in bands))


def _band(level: Any) -> _Band | None:
    text = fold(str(level)).translate(_DASHES)
    if text in _NOTHING:
        return _Band(0, -2)
    if text in _TRACES:
        return _Band(0.5, 0)
    if _SIGNS.fullmatch(text):
        return _Band(text.count("+") or 1 - text.count("-"), 0)
    if not (found := _NUMBERED.fullmatch(text)):
        return None
    number = float(found["number"].replace(",", ""))
    if scale := _SCALE.match(found["after"]):
        number *= _SCALES[scale[1]]
    is_range = any(map(str.isdecimal, found["after"]))
    tie = 1 if is_range else -1 if _BELOW.search(text) else 2 if _ABOVE.search(text) else 0
    unit = _UNIT.search(text)
    return _Band(number, tie, _NO_STEM.sub("", found["before"]), unit[1] if unit else None)


def _naturally(level: Any) -> tuple[list[Any], str]:
    parts = re.split(r"(\d{1,18})", str(level).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(level)
