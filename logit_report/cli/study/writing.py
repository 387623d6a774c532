"""Writes the study file that `--init` starts from: the command's arguments, and a table for each column."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from logit_report.cli.declarations import OPTIONS, OTHER_OUTPUTS, OUTPUT_FILES
from logit_report.cli.study.keys import COLUMN_KEYS, as_key, heading, line
from logit_report.data.overview import Column, Overview
from logit_report.options import kinds
from logit_report.support.catalogue import Catalogue

_SUGGESTED = {"study": "cross-sectional", "exposure": "", "unit": "", "title": ""}
_MOST_VALUES = 30


def study_text(settings: Mapping[str, Any], overview: Overview, path: Path) -> str:
    """`settings` has the arguments that were given, under the names of their flags."""
    lang = settings.get("lang", "en")
    words, general = Catalogue(lang), dict(settings)
    by_column = {column.name: _taken(general, column.name) for column in overview.columns}
    formulas = general.pop("formulas", None) or [""]
    lines = [*_comment(words("study.opening", file=path.name)), ""]
    lines.append(line("data", _relative(general.pop("data"), path)))
    lines += [*_comment(" ".join(clause.worded(lang, as_key) for clause in overview.sources)), ""]
    formula = formulas if len(formulas) > 1 else formulas[0]
    lines += [*_comment(words("study.formula")), line("formula", formula), ""]
    for name, value in general.items():
        is_path = isinstance(OPTIONS[name].kind, kinds.File)
        if value != {}:
            lines.append(line(name, _relative(value, path) if is_path else value))
    if not general.keys() & {*OUTPUT_FILES, *OTHER_OUTPUTS}:
        lines += [line("manuscript", "manuscript.docx"), line("output", "report.html")]
    for name in (name for name in _SUGGESTED if name not in general):
        lines += ["", *_comment(words(f"study.option.{name}")), *_comment(line(name, _SUGGESTED[name]))]
    for question in overview.questions:
        if question.column not in by_column:
            lines += ["", *_comment(words("study.question", text=question.worded(lang, as_key)))]
    lines += ["", *_comment(words("study.columns"))]
    for column in overview.columns:
        lines += ["", heading(column.name), *_column(column, by_column[column.name], words, lang)]
    return "\n".join([*lines, ""])


def _taken(settings: dict[str, Any], column: str) -> dict[str, Any]:
    """Move what the settings say about one column out of them, and return it by the column's keys."""
    own: dict[str, Any] = {}
    for option, key in COLUMN_KEYS.items():
        if isinstance(settings.get(option), dict):
            settings[option] = dict(settings[option])
            if column in settings[option]:
                own[key] = settings[option].pop(column)
    levels = [
        name for name in settings.get("labels", {}) if name.startswith(f"{column}[") and name.endswith("]")
    ]
    own["values"] = {name[len(column) + 1 : -1]: settings["labels"].pop(name) for name in levels}
    return own


def _column(column: Column, own: dict[str, Any], words: Catalogue, lang: str) -> Iterator[str]:
    yield line("label", own.pop("label", column.label or ""))
    labels = {str(code): label or "" for code, label in column.values.items() if code not in column.suspects}
    labels |= own.pop("values")
    # Labels would turn a measurement into a factor, so those that a file gives to one are only shown.
    is_measurement = column.kind == "numbers" and any(column.values.values())
    if labels and len(labels) <= _MOST_VALUES:
        yield from _comment(line("values", labels)) if is_measurement else [line("values", labels)]
    yield from (line(key, value) for key, value in own.items())
    if column.values and "reference" not in own:
        yield from _comment(line("reference", column.reference or next(iter(column.values))))
    for question in column.questions:
        yield from _comment(words("study.question", text=question.worded(lang, as_key)))
    if "missing" not in own and column.suspects:
        yield from _comment(line("missing", column.suspects))


def _relative(paths: Any, study: Path) -> Any:
    if isinstance(paths, list):
        return [_relative(path, study) for path in paths]
    path = Path(paths).expanduser().absolute()
    # On Windows, no relative path leads to another drive.
    is_reachable = path.drive == study.absolute().drive
    return (Path(os.path.relpath(path, study.parent)) if is_reachable else path).as_posix()


def _comment(text: str) -> list[str]:
    """Every line gets its own #, and control characters go, so that a user's text cannot become a setting."""
    lines = ["".join(filter(str.isprintable, each)) for each in text.splitlines()]
    return [f"# {each}" for each in lines]
