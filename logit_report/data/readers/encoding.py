"""Finds the encoding of text that declares none."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from logit_report.errors import LogitReportError
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, Question, QuestionError

_CANDIDATES = ("cp949", "cp1252", "gb18030", "cp932", "cp1251", "utf-16", "utf-16-le", "utf-16-be")
_SAMPLE_BYTES = 4_000
_SAMPLE_WORDS = 500


class Encoding(NamedTuple):
    name: str = "utf-8"
    doubt: Question | None = None  # shows two readings, if another encoding is nearly as likely

    @property
    def notes(self) -> list[Note]:
        return [] if self.name == "utf-8" else [Note("encoding", encoding=self.name.upper())]


def named(encoding: Any) -> Encoding:
    """The encoding that the user typed, under Python's own name for it."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise LogitReportError(
            f"encoding= names {encoding!r}, which Python does not know as an encoding of text. "
            "Give a name such as 'cp949' or 'latin-1'."
        ) from None
    return Encoding(codecs.lookup(encoding).name.removesuffix("-sig"))


def detected(content: bytes, names: Sequence[str]) -> Encoding:
    """chardet's choice, among the encodings in which the wanted columns' `names` occur in the content."""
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
    found = chardet.detect_all(
        b" ".join(words), ignore_threshold=True, include_encodings=fitting or _CANDIDATES, compat_names=False
    )
    likely = [guess for guess in found if 2 * guess["confidence"] >= found[0]["confidence"]]
    near = {named(guess["encoding"] or "utf-8").name for guess in likely}
    best, *rivals = [name for name in _CANDIDATES if name in near] or near
    return Encoding(best, _doubt(words, best, rivals))


def undecodable(path: Path) -> QuestionError:
    return QuestionError(Question("undecodable", file=path.name, answer=Answer("encoding")))


def _words_beyond_ascii(content: bytes) -> list[bytes]:
    """Only these tell encodings apart. Each counts once, since a table repeats its labels."""
    words = dict.fromkeys(() if content.isascii() else re.split(rb"[\x00-\x2f;]+", content))
    return list(islice((word for word in words if not word.isascii()), _SAMPLE_WORDS))


def _doubt(words: Sequence[bytes], best: str, rivals: Sequence[str]) -> Question | None:
    for rival in rivals:
        readings = [(word.decode(best, "replace"), word.decode(rival, "replace")) for word in words]
        if differing := [pair for pair in readings if pair[0] != pair[1]][:3]:
            first, second = (" ".join(reading)[:60] for reading in zip(*differing, strict=True))
            answers: dict[str, Any] = {"best": Answer("encoding", best), "rival": Answer("encoding", rival)}
            return Question("encoding", first=first, second=second, **answers)
    return None
