"""Finds the encoding of text that declares none."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from logit_report.support.notes import Note
from logit_report.support.questions import Answer, Question, QuestionError, refusal

# The candidates are the code pages of Windows, in which Excel saves text, a few of Unix, and UTF-16.
_USUAL = ("cp949", "cp1252")
_CANDIDATES = (
    *(*_USUAL, "gb18030", "big5hkscs", "cp932", "cp874"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("euc_jis_2004", "koi8-r", "iso8859-2", "utf-16-le", "utf-16-be", "utf-16"),
)
_SAMPLE_BYTES = 4_000
_SAMPLE_WORDS = 500


class Encoding(NamedTuple):
    name: str = "utf-8"
    rivals: Sequence[str] = ()  # These other encodings are about as likely as the one named.

    @property
    def notes(self) -> list[Note]:
        return [] if self.name == "utf-8" else [Note("encoding", encoding=self.name.upper())]

    def doubts(self, texts: Collection[str]) -> list[Question]:
        """A question that shows both readings, if a rival encoding would read these texts differently."""
        for rival in self.rivals:
            reread = {text: text.encode(self.name, "replace").decode(rival, "replace") for text in texts}
            if differing := [text for text in texts if reread[text] != text][:3]:
                first, second = " ".join(differing)[:60], " ".join(reread[text] for text in differing)[:60]
                best, other = Answer("encoding", self.name), Answer("encoding", rival)
                return [Question("encoding", first=first, second=second, best=best, rival=other)]
        return []


def named(encoding: Any) -> Encoding:
    """Checks an encoding that the user typed, and gives it Python's own name."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise refusal("unknown_encoding", option=Answer("encoding"), value=encoding) from None
    return Encoding(codecs.lookup(encoding).name.removesuffix("-sig"))


def detected(content: bytes, names: Sequence[str]) -> Encoding:
    """Lets chardet choose among the encodings in which the content holds the wanted columns' `names`."""
    start = content[:_SAMPLE_BYTES].rstrip(b"\0")
    # UTF-16 has a zero byte with each digit and separator, and other text has at most a stray one.
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or start.count(0) > len(start) / 5:
        words = [content[:_SAMPLE_BYTES]]
    else:
        words = _words_beyond_ascii(content)
        # Stata and SAS cut a label to a number of bytes, which may leave a few words incomplete.
        if sum("\ufffd" in word.decode(errors="replace") for word in words) * 2 < max(len(words), 1):
            return Encoding()
    import chardet

    foreign = [name for name in names if not name.isascii()]
    fitting = [c for c in _CANDIDATES if all(name in content.decode(c, "ignore") for name in foreign)]
    sample = b" ".join(words)
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=fitting or _CANDIDATES, compat_names=False
    )
    confidence = {named(guess["encoding"] or "utf-8").name: guess["confidence"] for guess in found}
    best, most = next(iter(confidence.items()))
    # Most files are Korean or Western, so it takes less to make one of those a rival.
    rivals = [name for name, own in confidence.items() if own >= most * (0.5 if name in _USUAL else 0.7)]
    # Many code pages agree on a dash or a ü. Of those that give the same text, the most familiar is named.
    alike = (name for name in fitting if sample.decode(name, "replace") == sample.decode(best, "replace"))
    return Encoding(next(alike, best), rivals)


def undecodable(path: Path) -> QuestionError:
    return refusal("undecodable", file=path.name, answer=Answer("encoding"))


def _words_beyond_ascii(content: bytes) -> list[bytes]:
    """Only words beyond ASCII tell encodings apart. Each counts once, since a table repeats its labels."""
    words = dict.fromkeys(() if content.isascii() else re.split(rb"[\x00-\x2f;]+", content))
    return list(islice((word for word in words if not word.isascii()), _SAMPLE_WORDS))
