"""Shows the declared keywords to `help()`, and answers a keyword that does not exist."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from logit_report.options.declaration import declared
from logit_report.options.of_presentation import Choices, PathName

__all__ = ["Choices", "PathName", "spelt_out"]

F = TypeVar("F", bound=Callable[..., Any])


def spelt_out(keywords: type) -> Callable[[F], F]:
    """Show a function's `**` keywords one by one to `help()`, as `Unpack` does to editors."""
    options = declared(keywords).values()

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        shared = [option for option in options if option.name not in {parameter.name for parameter in own}]
        parameters = [
            inspect.Parameter(
                each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type
            )
            for each in shared
        ]
        function.__signature__ = signature.replace(parameters=own + parameters)  # type: ignore[attr-defined]
        before, heading, example = inspect.cleandoc(function.__doc__ or "").partition("\n\nExample:")
        described = "".join(f"\n    {option.name}: {option.help}" for option in shared)
        function.__doc__ = f"{before}{described}{heading}{example}"
        return function

    return decorate
