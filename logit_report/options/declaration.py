"""What is declared about one option, and how the declarations of a `TypedDict` are read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

from logit_report.errors import LogitReportError, listed, suggestion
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


class UnknownKeywordError(LogitReportError, TypeError):
    """It is also a TypeError, which is what Python raises for an unknown keyword."""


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
    require_known(given, options, "There is")
    return {name: options[name].kind.check(name, value) for name, value in given.items() if value is not None}


def require_known(given: Iterable[str], known: Iterable[str], opening: str) -> None:
    """`opening` starts the message, as in "predict() has"."""
    names = list(known)
    for name in given:
        if name not in names:
            hint = suggestion(name, names) or (
                f" It takes {listed(names, 12)}." if 0 < len(names) <= 12 else ""
            )
            raise UnknownKeywordError(f"{opening} no option {name!r}.{hint}")


def _literals(value_type: Any) -> list[str]:
    if get_origin(value_type) is Literal:
        return list(get_args(value_type))
    return [value for part in get_args(value_type) for value in _literals(part)]
