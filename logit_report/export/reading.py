"""Opens a saved model. The file is only ever read as data, and all of it is checked."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from logit_report.errors import LogitReportError, listed
from logit_report.estimation.model import Model
from logit_report.export import layout
from logit_report.export.estimates import restored_model
from logit_report.export.layout import DamageError, ModelFile, require
from logit_report.export.terms import check_functions
from logit_report.options import Options


def read_model(path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None) -> Model:
    if not isinstance(path, str | os.PathLike):
        raise LogitReportError(f"load() takes the path of a saved model, not a {type(path).__name__}.")
    name, own = repr(str(path)), Options.of({"functions": functions}).functions
    entries = _parsed(Path(path).expanduser(), name)
    if type(version := entries.get("version")) is int and layout.VERSION < version < 1000:
        raise LogitReportError(
            f"{name} is in format {version}, and this release reads formats up to {layout.VERSION}. "
            "Upgrade logit_report."
        )
    try:
        require(version == layout.VERSION, "its version is not valid")
        is_unchanged = entries.get("checksum") == layout.checksum(entries)
        require(is_unchanged, "it has been changed since it was saved, and only its labels may be")
        file = msgspec.convert(entries, ModelFile)
        if lacking := [function for function in file.functions if function not in own]:
            raise LogitReportError(
                f"The model in {name} uses your own {listed(lacking)}, and a file holds no code. Give it "
                f"again in Python, as in lr.load(path, functions={{{lacking[0]!r}: ...}})."
            )
        try:
            model = restored_model(file, own)
        except LogitReportError as refusal:  # The formula, an option or a transform was refused.
            reason = str(refusal).removeprefix("The saved model is damaged: ").split(". ")[0]
            raise DamageError(reason.rstrip(".")) from None
    except (DamageError, msgspec.ValidationError, RecursionError) as damage:
        raise _damaged(name, str(damage)[:300]) from None
    check_functions(file, model)
    return model


def _parsed(path: Path, name: str) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            content = stream.read(layout.MOST_BYTES + 1)
    except OSError as error:
        raise LogitReportError(f"Cannot read {name}: {error.strerror}. Check its name and folder.") from None
    if len(content) > layout.MOST_BYTES:
        raise LogitReportError(
            f"{name} is larger than a saved model can be, {layout.MOST_BYTES / 1e6:,.0f} MB. Check its name."
        )
    try:
        entries = json.loads(content)
    except (ValueError, RecursionError):
        if layout.FORMAT.encode() in content[:100]:
            raise _damaged(name, "it is cut short, or no longer valid JSON") from None
        entries = None
    if not isinstance(entries, dict) or entries.get("format") != layout.FORMAT:
        raise LogitReportError(
            f"{name} is not a saved model. Write one with fit.save() or --save; a table's or report's .json "
            "holds only its numbers."
        )
    return entries


def _damaged(name: str, problem: str) -> LogitReportError:
    return LogitReportError(f"{name} is damaged: {problem}. Use another copy, or fit and save it again.")
