"""Keeps the result of a function with the object that it was computed from."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

Owner = TypeVar("Owner")
P = ParamSpec("P")
T = TypeVar("T")


def once(function: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Compute each result once for its first argument. Callers share the result, so they must not change it.

    Unlike `functools.cache`, this keeps nothing alive: the results go when that argument does.
    """

    @wraps(function)
    def remembering(owner: Owner, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        memo: dict[object, T] = vars(owner).setdefault("_memo", {})
        key = function, arguments, tuple(keywords.items())
        if key not in memo:
            memo[key] = function(owner, *arguments, **keywords)
        return memo[key]

    return remembering
