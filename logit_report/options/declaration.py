"""What is declared about one option, and how the declarations of a `TypedDict` are read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

from logit_report.errors import LogitReportError, suggestion
from logit_report.options.kinds import Kind, OneOf


@dataclass(frozen=True)
class Option:
    help: str
    kind: Kind | None = None  # It is left out where the type is a `Literal`, which lists the values itself.
    default: Any = None


@dataclass(frozen=True)
class Declared:
    """An option together with the name and the type that its keyword has."""

    name: str
    type: Any
    help: str
    kind: Kind
    default: Any


@cache
def declared(keywords: type) -> dict[str, Declared]:
    """Read a `TypedDict` whose entries are written `name: Annotated[type, Option(...)]`."""
    found = {}
    for name, annotation in keywords.__annotations__.items():
        value_type, option = get_args(annotation)
        kind = option.kind or OneOf(_literals(value_type))
        found[name] = Declared(name, value_type, option.help, kind, option.default)
    return found


def defaults(keywords: type) -> dict[str, Any]:
    return {name: option.default for name, option in declared(keywords).items()}


def checked(keywords: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check and copy the given values. None asks for the default, and is left out."""
    options = declared(keywords)
    for name in given.keys() - options.keys():
        raise LogitReportError(f"There is no option {name!r}.{suggestion(name, options)}")
    return {name: options[name].kind.check(name, value) for name, value in given.items() if value is not None}


def _literals(value_type: Any) -> list[str]:
    if get_origin(value_type) is Literal:
        return list(get_args(value_type))
    return [value for part in get_args(value_type) for value in _literals(part)]
