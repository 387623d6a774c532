"""The kinds of value that options take. A kind checks a Python value, and reads one from a flag's text."""

from __future__ import annotations

import copy
import csv
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from logit_report.errors import LogitReportError, require_choice

# The first = outside brackets ends the key, so that "I(age >= 60)=Older" has the key "I(age >= 60)".
_KEY_AND_VALUE = re.compile(r"((?:[^=(\[]|\(.*\)(?=[=\[])|\[.*?\])+)=(.*)", re.DOTALL)
# A colon within a quoted value or name belongs to the condition. An apostrophe within a word opens no quote.
_WORDS_AND_CONDITION = re.compile(r"""((?:[^'"`:]|(?<=\w)')+):(.+)""", re.DOTALL)


class Kind:
    """This kind takes any value as it is. The others override what they need to."""

    metavar = "VALUE"  # This stands for the value in the command's help.
    is_value_optional = False  # If so, the flag alone means True.

    def check(self, name: str, value: Any) -> Any:
        """Return the value as it is kept. Lists are copied, so that later changes do not reach a fit."""
        return value

    def read(self, text: str, earlier: Any) -> Any:
        """Return the keyword's value. `earlier` is its value so far if the flag is repeated, or else None."""
        return text


class Single(Kind):
    """A single value that passes a test. `wanted` ends the refusal "NAME= takes ..."."""

    def __init__(
        self, metavar: str, wanted: str, accepts: Callable[[Any], object], parse: Callable[[str], Any] = str
    ) -> None:
        self.metavar, self.wanted, self.accepts, self.parse = metavar, wanted, accepts, parse

    def check(self, name: str, value: Any) -> Any:
        _require(self.accepts(value), name, self.wanted, value)
        return value

    def read(self, text: str, earlier: Any) -> Any:
        with suppress(ValueError):
            return self.parse(text)
        raise ValueError(f"{text!r} is not {self.wanted}")


TEXT = Single("TEXT", "text", lambda value: isinstance(value, str))
FUNCTION = Single("FUNCTION", "a function", callable)
SIZE = Single("SIZE", "a positive size such as '500MB' or '2GB'", lambda value: bytes_in(value))
POSITIVE = Single(
    "NUMBER", "a positive number", lambda value: _is(Real, value) and 0 < value < math.inf, float
)
SHARE = Single(
    "SHARE", "a number between 0 and 1, such as 0.95", lambda value: _is(Real, value) and 0 < value < 1, float
)
NOUN = Single(
    "NOUN",
    "a word or two for the observations, such as 'births' (the step of an odds ratio is the fit's units=)",
    lambda value: isinstance(value, str) and len(value) <= 40 and any(map(str.isalpha, value)),
)


def whole(least: int = 0, most: float = math.inf) -> Single:
    limits = f", {least} or more" if most == math.inf else f" from {least} to {most:,}"
    return Single("N", f"a whole number{limits}", lambda n: _is(Integral, n) and least <= n <= most, int)


class Switch(Kind):
    """True or False. Its flag takes no value."""

    def check(self, name: str, value: Any) -> bool:
        _require(value in (True, False), name, "True or False", value)
        return bool(value)


class File(Single):
    """A path. In a study file it is relative to that file."""

    def __init__(self, metavar: str = "FILE") -> None:
        super().__init__(metavar, "a path", lambda value: isinstance(value, str | os.PathLike))


class OneOf(Kind):
    def __init__(self, choices: list[str]) -> None:
        self.metavar = "{" + "|".join(choices) + "}"
        self.choices = choices

    def check(self, name: str, value: Any) -> Any:
        require_choice(name, value, self.choices)
        return value

    def read(self, text: str, earlier: Any) -> str:
        return next((choice for choice in self.choices if choice.casefold() == text.casefold()), text)


class NumberOrWord(Kind):
    """A number or a word, which the function that uses it checks."""

    def read(self, text: str, earlier: Any) -> Any:
        with suppress(ValueError):
            return float(text)
        return text


class Label(Kind):
    metavar = "TEXT"

    def check(self, name: str, value: Any) -> str:
        return str(value)


class Column(Kind):
    """The name of a column that plays a role in the model, and holds numbers."""

    metavar = "COLUMN"

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, str):  # An array's values would not belong in the message.
            raise LogitReportError(f"{name}= takes the name of a column, not a {type(value).__name__}.")
        return value


class GroupColumn(Column):
    """A column whose values only name groups of rows, even where they are numbers."""


class JointName(str):
    """The printable name of several columns that together name a group, such as "year + stratum"."""

    parts: tuple[str, ...]


class GroupColumns(GroupColumn):
    """One such column, or several that name a group together."""

    metavar = "COLUMN[,...]"

    def check(self, name: str, value: Any) -> Any:
        if not (isinstance(value, list | tuple) and value):
            return super().check(name, value)
        names = Names().check(name, value)
        joint = JointName(" + ".join(names))
        joint.parts = names
        return joint if len(names) > 1 else names[0]

    def read(self, text: str, earlier: Any) -> Any:
        return _unwrapped([*_as_list(earlier or []), *_split(text)])


class Positives(Kind):
    """One positive number, or a list of them."""

    metavar = "NUMBER[,...]"

    def check(self, name: str, value: Any) -> Any:
        numbers = tuple(float(POSITIVE.check(name, number)) for number in _as_list(value))
        return numbers[0] if isinstance(value, Real) else numbers

    def read(self, text: str, earlier: Any) -> Any:
        return _unwrapped([POSITIVE.read(part, None) for part in _split(text)])


class Items(Kind):
    """A list in which an item may be repeated. A single item needs no list around it."""

    metavar = "A,B"

    def check(self, name: str, value: Any) -> Any:
        return _as_list(value)

    def read(self, text: str, earlier: Any) -> Any:
        return _split(text)


class Levels(Items):
    def check(self, name: str, value: Any) -> Any:
        is_ordered = isinstance(value, Iterable) and not isinstance(value, str | set)
        _require(is_ordered, name, "a list of levels in their order", value)
        levels = _as_list(value)
        if not levels or len(set(map(str, levels))) < len(levels):
            raise LogitReportError(f"{name}= must list each level once, not {levels!r}.")
        return levels


class LevelsOrSwitch(Levels):
    """Levels in their order, or True for the order that they have already."""

    is_value_optional = True

    def check(self, name: str, value: Any) -> Any:
        return (value or None) if isinstance(value, bool) else super().check(name, value)


class Names(Items):
    """A list of different names or conditions. A repeated flag adds to it."""

    def check(self, name: str, value: Any) -> Any:
        names = _as_list(value)
        _require(
            all(isinstance(n, str) for n in names), name, "a list of names, such as ['age', 'sex']", value
        )
        return tuple(dict.fromkeys(names))

    def read(self, text: str, earlier: Any) -> Any:
        # The commas within brackets, as in "grade in [1, 2]", belong to their condition.
        has_brackets = "[" in text or "(" in text
        names = re.split(r",(?![^\[(]*[\])])", text) if has_brackets else _split(text)
        return [*_as_list(earlier or []), *map(str.strip, names)]


class NamesOrPrefix(Names):
    metavar = "PREFIX|A,B"

    def check(self, name: str, value: Any) -> Any:
        return value if isinstance(value, str) else super().check(name, value)

    def read(self, text: str, earlier: Any) -> Any:
        return _unwrapped(super().read(text, earlier))


class Blocks(Items):
    """A list of lists of names. A flat list is one block, and so is each use of the flag."""

    def check(self, name: str, value: Any) -> Any:
        blocks = _as_list(value)
        if blocks and all(isinstance(block, str) for block in blocks):
            blocks = [blocks]
        return tuple(Names().check(name, block) for block in blocks)

    def read(self, text: str, earlier: Any) -> Any:
        return [*(earlier or []), Names().read(text, None)]


class PerVariable(Kind):
    """A dictionary with a value of one kind for each variable."""

    def __init__(self, each: Kind, key: str = "VAR") -> None:
        self.metavar = f"{key}={each.metavar}"
        self.each = each

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise LogitReportError(f"{name}= takes a dictionary, such as {name}={{'age': ...}}.")
        checked = {}
        for key, item in value.items():
            try:
                checked[str(key)] = self.each.check(name, item)
            except LogitReportError as refusal:
                raise LogitReportError(f"For {key!r}, {refusal}") from None
        return checked

    def read(self, text: str, earlier: Any) -> Any:
        key, value = key_and_value(text)
        return (earlier or {}) | {key: self.each.read(value, None)}


class Codes(Kind):
    """A list of values for all columns, or a dictionary with a list for each."""

    metavar = "[VAR=]A,B"

    def check(self, name: str, value: Any) -> Any:
        return PerVariable(Items()).check(name, value) if isinstance(value, Mapping) else _as_list(value)

    def read(self, text: str, earlier: Any) -> Any:
        named = _KEY_AND_VALUE.fullmatch(text)
        codes = list(map(literal, _split(named[2] if named else text)))
        if earlier is not None and isinstance(earlier, dict) != bool(named):
            raise ValueError("give codes for all columns, or VAR=CODES for each, but not both")
        return (earlier or {}) | {named[1].strip(): codes} if named else (earlier or []) + codes


class Criteria(Kind):
    """One condition, a list of them, or a dictionary from the words for each to the condition."""

    metavar = "[WORDS:]CONDITION"

    def check(self, name: str, value: Any) -> Any:
        for words, condition in steps_in(value):
            is_text = isinstance(condition, str) and isinstance(words, str | None)
            _require(is_text, name, "a condition as text, a list of them, or {words: condition}", value)
        return copy.deepcopy(value) if steps_in(value) else None

    def read(self, text: str, earlier: Any) -> Any:
        worded = _WORDS_AND_CONDITION.fullmatch(text)
        step = {worded[1].strip(): worded[2].strip()} if worded else text
        if earlier is None:
            return step
        return [*earlier, step] if isinstance(earlier, list) else [earlier, step]


def steps_in(criteria: Any) -> list[tuple[Any, Any]]:
    """List each criterion's words, or None, and its condition. A list may mix conditions and dictionaries."""
    if isinstance(criteria, Mapping):
        return list(criteria.items())
    if isinstance(criteria, list | tuple):
        return [step for item in criteria for step in steps_in(item)]
    return [(None, criteria)]


def bytes_in(size: object) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMGT]?)(I?)B?", str(size).strip().upper())
    if not found:
        return None
    return float(found[1]) * math.pow(1024 if found[3] else 1000, " KMGT".index(found[2] or " "))


def key_and_value(text: str) -> tuple[str, str]:
    if not (found := _KEY_AND_VALUE.fullmatch(text)):
        raise ValueError(f"write {text!r} as NAME=VALUE")
    return found[1].strip(), found[2].strip()


def literal(text: str) -> Any:
    """Read a number, true, false, or a JSON list or object. Anything else stays text."""
    with suppress(ValueError):
        return json.loads(text)
    return text


def _split(text: str) -> list[str]:
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]


def _as_list(value: Any) -> list[Any]:
    """Put a single value in a list, and turn numpy's scalars into Python's."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [item.item() if getattr(item, "shape", None) == () else item for item in items]


def _unwrapped(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _is(kind: type, number: object) -> bool:
    return isinstance(number, kind) and not isinstance(number, bool)


def _require(condition: object, name: str, wanted: str, value: object) -> None:
    if not condition:
        raise LogitReportError(f"{name}= takes {wanted}, not {value!r:.80}.")
