"""Defines the decorator of every function and method that users call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar, cast

from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.fitting import computing
from logit_report.options.declaration import declared
from logit_report.options.of_fit import FitOptions
from logit_report.options.of_presentation import Choices

F = TypeVar("F", bound=Callable[..., Any])

_MOST_LISTED = 12


class UnknownKeywordError(LogitReportError, TypeError):
    """It is also a TypeError, which is what Python raises for an unknown keyword."""


def public(keywords: type | None = None) -> Callable[[F], F]:
    """Answer an unknown keyword with the nearest one, and keep numpy's warnings from the user.

    `keywords` is the `TypedDict` that the function's `**` parameter unpacks. Editors read that by themselves,
    and here its entries are added to the signature and the docstring that `help()` shows.
    """

    def decorate(function: F) -> F:
        if keywords:
            _spell_out(function, keywords)

        @wraps(function)
        def checking(*arguments: Any, **given: Any) -> Any:
            if given:
                _require_known(function, given)
            with computing():
                return function(*arguments, **given)

        return cast(F, checking)

    return decorate


def _spell_out(function: Callable[..., Any], keywords: type) -> None:
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    shared = [option for name, option in declared(keywords).items() if name not in signature.parameters]
    by_keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(each.name, by_keyword, default=each.default, annotation=each.type)
        for each in shared
    ]
    function.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    before, heading, example = inspect.cleandoc(function.__doc__ or "").partition("\n\nExample:")
    described = "".join(f"\n    {option.name}: {option.help}" for option in shared)
    function.__doc__ = f"{before}{described}{heading}{example}"


def _require_known(function: Callable[..., Any], given: Collection[str]) -> None:
    parameters = inspect.signature(function).parameters
    known = [name for name, each in parameters.items() if name != "self" and each.kind != each.VAR_POSITIONAL]
    for name in given:
        if name not in known:
            raise UnknownKeywordError(f"{function.__name__}() has no option {name!r}.{_hint(name, known)}")


def _hint(name: str, known: list[str]) -> str:
    nearest = suggestion(name, known)
    if name in declared(FitOptions):
        return f"{nearest} For the model, pass it to fit()."
    if name in declared(Choices):
        return f"{nearest} For the output, pass it to a fit's table(), report() or manuscript()."
    return nearest or (f" It takes {listed(known, _MOST_LISTED)}." if 0 < len(known) <= _MOST_LISTED else "")
