"""Reads JSON that may hold anything. Each accessor gives the type that it names, or says what is wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from logit_report.support import limits
from logit_report.support.linalg import Array

T = TypeVar("T")

_NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}


class DamageError(Exception):
    """What is wrong with the file, as the end of a sentence."""


@dataclass(frozen=True)
class JsonEntry:
    value: Any
    place: str = ""

    def __getitem__(self, key: str) -> JsonEntry:
        entry = self.get(key, None)
        entry.require(key in self, "is missing")
        return entry

    def __contains__(self, key: str) -> bool:
        return key in self._of_type(dict, "an object")

    def get(self, key: str, default: Any) -> JsonEntry:
        return JsonEntry(
            self._of_type(dict, "an object").get(key, default), f"{self.place}/{key}".lstrip("/")
        )

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise DamageError(f"{self.place[:100]!r} {problem}")

    def members(self) -> dict[str, JsonEntry]:
        return {key: self[key] for key in self._of_type(dict, "an object")}

    def items(self, length: int | None = None) -> list[JsonEntry]:
        return [JsonEntry(value, f"{self.place}/{k}") for k, value in enumerate(self._list(length))]

    def text(self) -> str:
        return self._of_type(str, "text")

    def choice(self, *choices: T) -> T:
        self.require(self.value in choices, "has a value that is not allowed there")
        return choices[choices.index(self.value)]

    def count(self) -> int:
        self.require(0 <= self._of_type(int, "a whole number") < limits.MAGNITUDE, "is out of range")
        return int(self.value)

    def number(self) -> float:
        return float(JsonEntry([self.value], self.place).numbers(1)[0])

    def numbers(self, length: int | None = None) -> Array:
        """Finite ones."""
        self.require(set(map(type, self._list(length))) <= {int, float}, "holds something that is no number")
        self.require(all(abs(value) < 1e300 for value in self.value), "holds a number that is out of range")
        return np.array(self.value, float)

    def figure(self) -> float:
        return float(JsonEntry([self.value], self.place).figures(1)[0])

    def figures(self, length: int | None = None) -> Array:
        """Numbers that may be infinite or undefined."""
        values = self._list(length)
        is_special = [value in (None, "inf", "-inf") for value in values]
        figures = JsonEntry(
            [0 if s else v for v, s in zip(values, is_special, strict=True)], self.place
        ).numbers()
        for place in np.flatnonzero(is_special):
            figures[place] = _NOT_FINITE[values[place]]
        return figures

    def symmetric(self, size: int) -> Array:
        """From its lower triangle."""
        rows = [row.numbers(k + 1) for k, row in enumerate(self.items(size))]
        matrix = np.empty((size, size))
        matrix[np.tril_indices(size)] = matrix.T[np.tril_indices(size)] = np.concatenate(rows)
        return matrix

    def levels(self) -> tuple[Any, ...]:
        levels = self._list(None)
        self.require(set(map(type, levels)) <= {str, int, float, bool}, "holds something that is no level")
        self.require(0 < len(set(levels)) == len(levels), "must list each level once")
        return tuple(levels)

    def _list(self, length: int | None) -> list[Any]:
        values = self._of_type(list, "a list")
        self.require(length in (None, len(values)), f"has {len(values):,} entries in place of {length}")
        return values

    def _of_type(self, expected: type[T], name: str) -> T:
        self.require(type(self.value) is expected, f"is not {name}")
        value: T = self.value
        return value
