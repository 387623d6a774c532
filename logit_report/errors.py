"""The exceptions that the package raises, and small helpers for wording them."""

from __future__ import annotations

import difflib
import importlib
import sysconfig
import traceback
from collections.abc import Collection, Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class LogitReportError(ValueError):
    """A refusal. The message names the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of the whole traceback: the caller's own lines, and the message."""
        frames = traceback.extract_tb(self.__traceback__)
        own = [frame for frame in frames if frame.line and not _is_library(Path(frame.filename))]
        return [*(f"----> {frame.lineno} {frame.line}" for frame in own), f"{type(self).__name__}: {self}"]


class ConvergenceError(LogitReportError):
    """The descent did not reach the maximum. `history` holds the steps that it took."""

    def __init__(self, message: str, history: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.history = history


class RowError(LogitReportError):
    """A fault in one row. The table that holds the row turns `position` into a line number."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(int(position), problem)
        self.position = int(position)
        self.problem = problem

    def __str__(self) -> str:
        return f"Row {self.position + 1}: {self.problem}"


def _is_library(file: Path) -> bool:
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    folders = Path(__file__).parent, Path(sysconfig.get_path("stdlib"))
    return bool(is_installed) or any(file.is_relative_to(folder) for folder in folders)


def listed(values: Iterable[object], most: int = 8) -> str:
    shown = [repr(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def closest(word: str, candidates: Iterable[str]) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[nearest[0]] if nearest else None


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest candidate. It is empty if none is near."""
    found = closest(word, candidates)
    return "" if found is None else f" Did you mean {found!r}?"


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise LogitReportError(
            f"{name}= cannot be {value!r}.{suggestion(str(value), choices)} "
            f"Choose from {listed(choices, len(choices))}."
        )


def optional_module(name: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise LogitReportError(
            f'{purpose} needs the package {name}. Install logit_report with the extra "{extra}": '
            f'pip install ".[{extra}]" in its folder.'
        ) from None
