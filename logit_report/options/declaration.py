"""Declares one option, and reads such declarations from the entries of a `TypedDict`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from logit_report.errors import LogitReportError, suggestion
from logit_report.options.kinds import Kind, OneOf

_LISTED_BY_TYPE = OneOf([])


class Option(NamedTuple):
    """`kind` is left out where the type is a `Literal`. `declared` fills in that, the name and the type."""

    help: str
    kind: Kind = _LISTED_BY_TYPE
    default: Any = None
    name: str = ""
    type: Any = Any


@cache
def declared(keywords: type) -> dict[str, Option]:
    """Read a `TypedDict` whose entries are written `name: Annotated[type, Option(...)]`."""
    found = {}
    for name, annotation in keywords.__annotations__.items():
        value_type, option = get_args(annotation)
        kind = OneOf(_literals(value_type)) if option.kind is _LISTED_BY_TYPE else option.kind
        found[name] = option._replace(kind=kind, name=name, type=value_type)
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
