"""Helpers for the likelihoods of matched sets and random intercepts, which sort their rows by group."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError

T = TypeVar("T")


class Recent(Generic[T]):
    """A cache of the last two results. It lets restricted copies of a likelihood share sorted rows."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, T] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        found = self._kept.pop(key) if key in self._kept else make()
        self._kept = dict([*list(self._kept.items())[-1:], (key, found)])
        return found


def require_memory(source: Source[Any], design: str) -> None:
    if not source.resident:
        raise LogitReportError(
            f"{design} needs all rows in memory at once, and these are streamed or on Dask. "
            "Raise memory=, or pass a pandas table."
        )
