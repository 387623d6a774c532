"""One run of the command: what its flags and its study file ask for, and how it words a refusal."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from logit_report.cli import arguments, usage
from logit_report.cli.advice import as_flag, respelt
from logit_report.cli.declarations import OPTIONS, OTHER_OUTPUTS, OUTPUT_FILES
from logit_report.cli.study.keys import as_key
from logit_report.cli.study.reading import StudyFile
from logit_report.errors import LogitReportError
from logit_report.support.catalogue import LANGUAGES
from logit_report.support.questions import QuestionError

_OF_MANUSCRIPT = ("validation", "sensitivity")


class Invocation:
    def __init__(self) -> None:
        self.parser = arguments.parser()
        self.study: StudyFile | None = None
        self.settings: dict[str, Any] = {}  # These are only the arguments that were given.

    def read(self, argv: Sequence[str] | None) -> None:
        flags = self.parser.parse_intermixed_args(argv)
        self.settings = {name: value for name, value in vars(flags).items() if value is not None}
        if not flags.formulas:
            del self.settings["formulas"]
        if mistake := usage.mistake_in_words(flags):
            self.parser.error(mistake)
        if str(flags.data).lower().endswith(".toml"):
            self.study = StudyFile(self.settings.pop("data"))
            self.settings = _overridden(self.study.read(), self.settings)
            self.study.require_model(self.settings)
        if self.settings.get("manuscript") is True and "output" in self.settings:
            self.settings["manuscript"] = self.settings.pop("output")
        if mistake := usage.mistake_in_options(self.given):
            self.parser.error(mistake)

    @property
    def given(self) -> argparse.Namespace:
        """It has every argument as an attribute, with its default where it was not given."""
        defaults = {name: option.default for name, option in OPTIONS.items()}
        unset: dict[str, Any] = {"data": None, "formulas": [], "init": None, "result": None}
        return argparse.Namespace(**defaults | unset | self.settings)

    def among(self, names: Iterable[str]) -> dict[str, Any]:
        """Return those of the names that were given, with their values."""
        return {name: self.settings[name] for name in names if name in self.settings}

    @property
    def lang(self) -> str:
        lang = self.settings.get("lang") or (self.study and self.study.lang)
        return lang if lang in LANGUAGES else "en"

    def advice(self, in_python: str) -> str:
        """Spell an option such as `impute=20`, or a result such as `roc()`, as this run's user types it."""
        if in_python.endswith("()"):
            return f"--result {in_python.removesuffix('()')}"
        return respelt(in_python, as_key if self.study else as_flag)

    def worded(self, refusal: LogitReportError) -> str:
        spell = as_key if self.study else as_flag
        if isinstance(refusal, QuestionError):
            if self.study:
                self.study.add_lines(refusal.questions)
            return refusal.worded(self.lang, spell)
        place = self.study and self.study.locate(str(refusal))
        return (f"{place.worded(self.lang)}: " if place else "") + respelt(str(refusal), spell)


def _overridden(study: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    if flags.keys() & {*OUTPUT_FILES, *OTHER_OUTPUTS} and "init" not in flags:
        # Asking for one table must not write it over the report that the file names.
        dropped = {*OUTPUT_FILES, *(() if "manuscript" in flags else _OF_MANUSCRIPT)}
        dropped |= {*OTHER_OUTPUTS} if flags.keys() & OTHER_OUTPUTS else set()
        study = {name: value for name, value in study.items() if name not in dropped}
    return overlaid(study, flags)


def overlaid(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A change replaces a setting or, where that has an entry for each variable, just its own entries."""
    merged = settings | changes
    for name in settings.keys() & changes.keys() - {"subset"}:
        if isinstance(settings[name], dict) and isinstance(changes[name], dict):
            merged[name] = settings[name] | changes[name]
    return merged
