"""Groups the spellings in a column of text into levels."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from logit_report.data.cleaning.contents import Declaration, about_cell
from logit_report.data.numerals import DASHES, MARKERS, TEXT_MARKERS
from logit_report.support import dates
from logit_report.support.names import fold, fold_level, level_finder, tidy
from logit_report.support.questions import Answer

_SHORT_WORDS = {"no", "ja", "si", "sí", "ok"}
_GRADE = re.compile(r"\(?(\d ?\+|\+\d|\+{1,4}|±|\+/?-)\)?")
_MEASUREMENT = re.compile(r"[<>≤≥~(]? ?[-+−]?[$€£¥₩]? ?[-+−]?\d[\d.,]* ?\D{0,12}")


def levels_by_spelling(name: str, counts: Mapping[str, int], declaration: Declaration) -> dict[str, Any]:
    """The level that each spelling stands for. Spellings that mean "missing" are left out."""
    chosen = list(declaration.levels or ())
    texts = {spelling: _unquoted(spelling) for spelling in counts}
    named = (*declaration.named, *declaration.compared, *chosen)
    markers = _markers(set(texts.values())) - {str(value) for value in named}
    texts = {spelling: text for spelling, text in texts.items() if text not in markers}
    if chosen:
        find = level_finder(chosen)
        places = {spelling: find(text) for spelling, text in texts.items()}
        return texts | {spelling: chosen[place] for spelling, place in places.items() if place is not None}
    if declaration.identifier:  # Where files were joined, one may have written the identifier 7 as 7.0.
        return texts | {s: text[:-2] for s, text in texts.items() if text[-2:] == ".0" and text[:-2] in texts}
    if declaration.categorical:
        return texts
    if not declaration.keeps_spelling:
        _refuse_quantities(name, texts, counts)
    return _merged(name, texts, counts)


def look_alikes(levels: Collection[Any]) -> list[str]:
    """Levels that differ from another only in letter case or a full stop."""
    uses = Counter(fold_level(str(level)) for level in levels)
    return [str(level) for level in levels if uses[fold_level(str(level))] > 1]


def _markers(texts: set[str]) -> set[str]:
    """The texts that spell a gap. Among grades such as 1+, a dash is the lowest grade if no other is."""
    is_grade = (
        texts & DASHES
        and any(_GRADE.fullmatch(fold_level(text)) for text in texts)
        and not any(fold(text) in ("0", "neg", "negative", "음성") for text in texts)
    )
    return texts & (TEXT_MARKERS if is_grade else TEXT_MARKERS | DASHES)


def _unquoted(spelling: str) -> str:
    """Removes the quotes that the parser leaves around a cell when a space follows the separator."""
    text = tidy(spelling)
    return text[1:-1].strip() if spelling.startswith(' "') and text.endswith('"') else text


def _refuse_quantities(name: str, texts: Mapping[str, str], counts: Mapping[str, int]) -> None:
    """Refuses dates, times, measurements and a misplaced number, which would pass for categories."""
    spellings = [spelling for spelling, text in texts.items() if text not in MARKERS]
    if sum(bool(dates.ANY_ORDER.fullmatch(text)) for text in texts.values()) > len(texts) / 2:
        odd = spellings[int(np.argmax(np.isnan(dates.read_dates(spellings))))]
        raise about_cell("odd_date", name, odd)
    if sum(bool(dates.DURATION.match(text)) for text in texts.values()) > len(texts) / 2:
        odd = min(spellings, key=lambda spelling: bool(dates.DURATION.match(spelling)))
        raise about_cell("odd_duration", name, odd, answer=Answer("missing"))
    measured = [spelling for spelling, text in texts.items() if _MEASUREMENT.fullmatch(text)]
    with_units = [spelling for spelling in measured if not texts[spelling].removeprefix("-").isdecimal()]
    if with_units and len(measured) > max(len(texts) / 2, 12):
        raise about_cell("with_units", name, with_units[0])
    is_alone = sum(counts[spelling] for spelling in measured) == 1
    if is_alone and measured[0].isdigit() and sum(counts.values()) > 20:
        usual = max(texts, key=counts.__getitem__)
        raise about_cell("among_words", name, measured[0], usual=usual, answer=Answer("missing"))


def _merged(name: str, texts: Mapping[str, str], counts: Mapping[str, int]) -> dict[str, str]:
    """Each spelling's level: the commonest of the texts that differ from it only in case or a full stop."""
    alike = defaultdict[str, Counter[str]](Counter)
    for spelling, text in texts.items():
        alike[fold_level(text)][text] += counts[spelling]
    commonest: dict[str, str] = {}
    for key, variants in alike.items():
        if len(variants) > 1 and _are_codes(key, variants):
            rarest = min(variants, key=variants.__getitem__)
            spelling = next(spelling for spelling, text in texts.items() if text == rarest)
            raise about_cell("letter_case", name, spelling, codes=sorted(variants), answer=Answer("levels"))
        commonest |= dict.fromkeys(variants, max(sorted(variants, reverse=True), key=variants.__getitem__))
    return {spelling: commonest[text] for spelling, text in texts.items()}


def _are_codes(key: str, variants: Collection[str]) -> bool:
    """Whether letter case may carry meaning. It does not in a word, but it may in A/a, AaBb or M."""
    if len({re.sub(r"\.$", "", unicodedata.normalize("NFKC", text)) for text in variants}) == 1:
        return False
    words = [word for text in variants for word in re.findall(r"[^\W\d_]+", text)]
    if any(len(word) <= 8 and word not in (word.lower(), word.upper(), word.capitalize()) for word in words):
        return True
    return key not in _SHORT_WORDS and all(len(word) < 3 for word in words)
