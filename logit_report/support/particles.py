"""Korean particles, whose form depends on whether the word before them ends in a consonant."""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

# The form after a consonant, and the form after a vowel.
PARTICLES = {"이": "가", "은": "는", "을": "를", "과": "와", "으로": "로", "이나": "나", "이라": "라"}
_FORMS = {form: pair for pair in PARTICLES.items() for form in pair}
_AT_END = re.compile(rf"(?P<rest>[^가-힣]*?) ?(?P<closing>[)”’]*)(?P<particle>{'|'.join(_FORMS)})")
_UNSPOKEN = re.compile(r"(?:(?<=\S) ?(?:\([^()]*\)|\[[^\[\]]*\])|[^\w%+])+$")  # a bracket is passed over
_SPOKEN_AS = {"%": "퍼센트", "+": "플러스", "²": "제곱", "³": "세제곱", "kg": "킬로그램", "mg": "밀리그램"}
_SPOKEN_AS |= dict(zip("0123456789", "영일이삼사오육칠팔구", strict=True))
_LETTERS = {"l": "엘", "m": "엠", "n": "엔", "r": "알"}  # the names of all others end in a vowel
_FINALS = 28  # Unicode gives each Hangul syllable so many forms: without a final consonant, and with each
_RIEUL = 8


def split_particle(spec: str) -> tuple[str, str, str]:
    """A format spec such as `or ”이`, as the spec proper, any closing marks, and the particle."""
    found = _AT_END.fullmatch(spec)
    return (found["rest"], found["closing"], found["particle"]) if found else (spec, "", "")


def particle_after(text: str, particle: str) -> str:
    """`particle` may be given in either form."""
    after_consonant, after_vowel = _FORMS[particle]
    ending = _ending(text)
    if ending == "vowel" or (ending == "rieul" and after_vowel == "로"):
        return after_vowel
    return after_consonant


def _ending(text: str) -> Literal["vowel", "rieul", "consonant"]:
    word = _UNSPOKEN.sub("", unicodedata.normalize("NFC", text[-200:]))
    word = next((spoken for written, spoken in _SPOKEN_AS.items() if word.endswith(written)), word)
    if latin := re.search("[A-Za-z]+$", word):
        word = _latin_sound(latin[0])
    final = (ord(word[-1]) - ord("가")) % _FINALS if "가" <= word[-1:] <= "힣" else 0
    if not final:
        return "vowel"
    return "rieul" if final == _RIEUL else "consonant"


def _latin_sound(word: str) -> str:
    """A syllable that ends as the word does: BMI is spelt out, and protein is read as a word."""
    if word[-1].isupper() or len(word) == 1 or not re.search("[aeiouy]", word, re.IGNORECASE):
        return _LETTERS.get(word[-1].lower(), "")
    if re.search("le?$", word):
        return "엘"
    return "엔" if re.search("([mn]e?|ng|ck|[aeiou]p)$", word) else ""
