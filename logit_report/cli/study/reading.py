"""Reads a study file. It is only ever data, so nothing in it is run."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from logit_report.cli.advice import options_named, respelt
from logit_report.cli.declarations import OPTIONS
from logit_report.cli.study.keys import COLUMN_KEYS, as_key
from logit_report.errors import LogitReportError
from logit_report.options import Options, kinds
from logit_report.support.catalogue import LANGUAGES
from logit_report.support.questions import Question, QuestionError, nearest

Place = tuple[str, ...]  # The keys that lead to a value, such as ("column", "age", "label").

_MOST_BYTES = 5_000_000
_OPTION_OF = {key: option for option, key in COLUMN_KEYS.items()}


class StudyFile:
    """`read` gives the settings under the names of the command's flags."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        self.columns: list[str] = []  # The file names these under [column.NAME].
        self._text = ""

    @property
    def lang(self) -> str | None:
        """The language, which is needed even when the rest of the file cannot be read."""
        found = re.search(r"""^lang *= *["'](\w+)""", self._text, re.MULTILINE)
        return found[1] if found and found[1] in LANGUAGES else None

    def read(self) -> dict[str, Any]:
        entries = self._parsed()
        columns = self._table(entries.pop("column", {}), ("column",))
        settings = self._settings(entries, (), OPTIONS)
        for column, own in columns.items():
            self._add_column(settings, column, self._table(own, ("column", column)))
        for name, analysis in settings.get("sensitivity", {}).items():
            if isinstance(analysis, Mapping):
                known = [key for key in Options.keywords() if key in OPTIONS]
                settings["sensitivity"][name] = self._settings(analysis, ("sensitivity", name), known)
        self.columns = list(columns)
        return settings

    def require_model(self, settings: Mapping[str, Any]) -> None:
        """`settings` has the flags too, which may supply what the file lacks."""
        if "load" in settings:
            return
        if "data" not in settings:
            self._refuse(("data",), "no_data")
        if not settings.get("formulas"):
            self._refuse(("formula",), "no_formula")

    def add_lines(self, questions: Iterable[Question]) -> None:
        """Send the user to the setting that each question is about, or else to its column's heading."""
        for question in questions:
            column = ("column", str(question.column))
            places = [(*column, COLUMN_KEYS.get(answer.option, "")) for answer in question.answers]
            if line := self._first_of([*places, column]):
                in_data = question.place
                question.place = Question("study.both", line=line, in_data=in_data) if in_data else line

    def locate(self, message: str) -> Question | None:
        """Find the line that a refusal is about: the one with the option, and the column, that it names."""
        for option in options_named(message)[:1]:
            named = [column for column in self.columns if repr(column) in message]
            places = [("column", column, COLUMN_KEYS.get(option, "")) for column in named]
            return self._first_of([*places, (option,)])
        return None

    def _first_of(self, places: Iterable[Place]) -> Question | None:
        return next(map(self._at, filter(None, map(self._line_of, places))), None)

    def _parsed(self) -> dict[str, Any]:
        try:
            with self.path.open("rb") as file:
                content = file.read(_MOST_BYTES + 1)
        except OSError as error:
            raise LogitReportError(f"Cannot read {str(self.path)!r}: {error.strerror}.") from None
        if len(content) > _MOST_BYTES:
            raise LogitReportError(f"{self.path.name!r} is larger than 5 MB, so it is no study file.")
        self._text = content.decode("utf-8-sig", "replace")
        if "\ufffd" in self._text and "\ufffd".encode() not in content:
            raise QuestionError(Question("study.encoding", file=self.path.name))
        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            problem, _, where = str(error).partition(" (at ")
            lines = self._text.rstrip().split("\n")
            number = int(found[0]) if (found := re.search(r"\d+", where)) else len(lines)
            text = lines[min(number, len(lines)) - 1].strip()
            self._refuse(number, _syntax_mistake(problem, text), text=text[:200], problem=problem)

    def _settings(self, entries: Mapping[str, Any], within: Place, known: Iterable[str]) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        keys = ["data", "formula", *known]
        for key, value in entries.items():
            place = (*within, key)
            if key not in keys:
                self._refuse(place, "key", name=key, nearest=nearest(key, keys))
            if key == "formula":
                formulas = self._checked(place, kinds.Names(), value)
                settings["formulas"] = [formula for formula in formulas if formula.strip()]
            elif value is False and within:  # A sensitivity analysis switches an option off in this way.
                settings[key] = None
            else:
                kind = kinds.File() if key == "data" else OPTIONS[key].kind
                checked = self._checked(place, kind, value)
                value = checked if isinstance(kind, kinds.Items) else value  # One item becomes a list.
                settings[key] = self._beside(checked) if isinstance(kind, kinds.File) else value
        return settings

    def _add_column(self, settings: dict[str, Any], column: str, entries: Mapping[str, Any]) -> None:
        for key, value in entries.items():
            place = ("column", column, key)
            if key == "values":
                labels = self._table(value, place).items()
                option, given = "labels", {f"{column}[{code}]": label for code, label in labels}
            elif key in _OPTION_OF:
                option, given = _OPTION_OF[key], {column: value}
            elif key in OPTIONS or key in ("data", "formula"):
                self._refuse(place, "misplaced", name=key)
            else:
                self._refuse(place, "key", name=key, nearest=nearest(key, ["values", *_OPTION_OF]))
            # The file is written with empty texts to fill in, and those that stay empty say nothing.
            given = {name: item for name, item in given.items() if item != ""}
            self._checked(place, OPTIONS[option].kind, given)
            if not isinstance(settings.get(option, {}), dict):
                self._refuse(place, "missing_twice")
            if given:
                settings[option] = settings.get(option, {}) | given

    def _beside(self, paths: Any) -> Any:
        if isinstance(paths, list):
            return list(map(self._beside, paths))
        return str(self.path.parent / Path(paths).expanduser())

    def _table(self, value: Any, place: Place) -> dict[str, Any]:
        if not isinstance(value, dict):
            self._refuse(place, "values" if place[-1] == "values" else "table", name=place[-1])
        return value

    def _checked(self, place: Place, kind: kinds.Kind, value: Any) -> Any:
        try:
            return kind.check(place[-1], value)
        except LogitReportError as refusal:
            if isinstance(kind, kinds.OneOf):
                closest = nearest(str(value), kind.choices)
                self._refuse(
                    place, "choice", name=place[-1], value=value, choices=kind.choices, nearest=closest
                )
            self._refuse(place, "value", problem=respelt(str(refusal), as_key))

    def _refuse(self, place: Place | int, key: str, **fields: Any) -> NoReturn:
        question = Question(f"study.{key}", **fields)
        number = place if isinstance(place, int) else self._line_of(place)
        question.place = self._at(number) if number else None
        raise QuestionError(question) from None

    def _at(self, number: int) -> Question:
        return Question("study.line", file=self.path.name, number=str(number))

    def _line_of(self, place: Place) -> int | None:
        """tomllib keeps no positions, so each line is parsed alone, under the heading that it follows."""
        heading = ""
        for number, line in enumerate(self._text.split("\n"), 1):
            key, is_assignment, _ = line.partition("=")
            is_heading = line.lstrip().startswith("[") and not is_assignment
            # A value that runs over several lines cannot be parsed alone, but its key can.
            for text in [line] if is_heading else [f"{heading}\n{line}", f"{heading}\n{key}= 0"]:
                with suppress(tomllib.TOMLDecodeError):
                    entries = tomllib.loads(f"{text}\n")
                    heading = line if is_heading else heading
                    if _holds(entries, place):
                        return number
        return None


def _holds(entries: Any, place: Place) -> bool:
    return not place or (
        isinstance(entries, dict) and place[0] in entries and _holds(entries[place[0]], place[1:])
    )


def _syntax_mistake(problem: str, line: str) -> str:
    """Name the commonest slips in Notepad, for which TOML's own messages are no help."""
    if re.search("[“”‘’]", line):
        return "curly_quotes"
    if "\\" in line:
        return "backslash"
    return "twice" if re.search("overwrite|twice|Duplicate", problem) else "syntax"
