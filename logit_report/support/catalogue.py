"""The wording of every output: one catalogue per language, which a user's own folder can override."""

from __future__ import annotations

import os
import string
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from logit_report.errors import LogitReportError, listed
from logit_report.support.particles import particle_after, split_particle

LANGUAGES = ("en", "ko")
_MOST_LISTED = 12
_MOST_TYPED = 20
_PACKAGE = Path(__file__).resolve().parents[1]
# A built package holds the templates; a clone, installed or not, has them beside the package.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


class Catalogue(string.Formatter):
    """`catalogue("table.title", count=3)` fills in a sentence.

    Whole numbers get thousands marks, lists are joined, and `{count:row|rows}` adds the fitting noun.
    `{values:listed}` lists values as they are typed in Python, and `{name:이}` adds a Korean particle.
    """

    def __init__(self, name: str = "en", folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        if self.folder and not self.folder.is_dir():
            raise LogitReportError(f"templates= must name a folder, and {str(folder)!r} is not one.")
        built_in, own = _built_in(str(name)), _users_own(self.folder, str(name))
        if not (built_in or own):
            raise LogitReportError(
                f"lang= cannot be {name!r}. Choose from {listed(LANGUAGES)}, or put {name}.toml in a folder "
                "and name that with templates=."
            )
        self._entries = _built_in("en") | built_in | own

    def __call__(self, key: str, /, **fields: Any) -> str:
        if key not in self._entries:
            raise LogitReportError(
                f"A template asks for the entry {key}, which this release's catalogue lacks. Add it to your "
                "own, or start again from the new template."
            )
        try:
            return self.vformat(self._entries[key], (), fields)
        except (LookupError, ValueError, TypeError) as error:
            raise LogitReportError(
                f"The catalogue's {key} cannot be filled in ({error!r}). "
                + (f"Its fields are {listed(fields)}." if fields else "It has no fields.")
            ) from None

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def format_field(self, value: Any, format_spec: str) -> str:
        spec, closing, particle = split_particle(format_spec)
        text = self._formatted(value, spec) + closing
        return text + particle_after(text, particle) if particle else text

    def _formatted(self, value: Any, format_spec: str) -> str:
        if format_spec == "listed":
            return self._as_typed(list(value))
        if isinstance(value, list | tuple):
            return self.joined(value, format_spec or "and")
        if isinstance(value, Integral):
            one, _, many = format_spec.partition("|")
            return f"{value:,} {one if value == 1 else many}".strip()
        return format(value, format_spec)

    def _as_typed(self, values: Sequence[Any]) -> str:
        texts = list(map(repr, values[:_MOST_TYPED]))
        if len(values) > _MOST_TYPED:
            texts.append(self("list.others", count=len(values) - _MOST_TYPED))
        return ", ".join(texts)

    def joined(self, items: Sequence[Any], conjunction: str = "and") -> str:
        texts = list(map(str, items))
        if len(texts) > _MOST_LISTED:
            texts[_MOST_LISTED - 2 :] = [self("list.others", count=len(texts) - _MOST_LISTED + 2)]
        if len(texts) < 2:
            return "".join(texts)
        return self(f"list.{conjunction}", first=", ".join(texts[:-1]), last=texts[-1])


@cache
def _built_in(name: str) -> dict[str, str]:
    """A language has a folder with one file per topic. The validation page has a single file."""
    files = sorted((TEMPLATES / name).glob("*.toml")) if name in LANGUAGES else [TEMPLATES / f"{name}.toml"]
    topics = (_flattened(tomllib.loads(file.read_text("utf-8"))) for file in files if file.is_file())
    return {key: text for topic in topics for key, text in topic.items()}


def _users_own(folder: Path | None, name: str) -> dict[str, str]:
    if folder is None or not (file := folder / f"{name}.toml").is_file():
        return {}
    try:
        return _flattened(tomllib.loads(file.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise LogitReportError(f"{file.name} is not valid TOML in UTF-8: {error}.") from None


def _flattened(entries: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, entry in entries.items():
        flat |= _flattened(entry, f"{prefix}{key}.") if isinstance(entry, dict) else {prefix + key: entry}
    return flat
