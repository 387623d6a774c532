"""A limit on the work of a search, for data on which it would otherwise wander for hours.

Searches nest: a profile runs restricted fits, whose line searches may each fit a random intercept's spread.
Each loop has a limit of its own, but those multiply. An allowance counts the evaluations of all of them
together. It does not read the clock, so the same data gives the same result on every machine.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from logit_report.errors import ConvergenceError

MOST_EVALUATIONS = 1500  # A search for profile limits usually evaluates the likelihood about ten times.
NOT_FOUND = "A profile limit could not be found. Use Wald tests and intervals, or method='firth'."

_left: ContextVar[float] = ContextVar("evaluations", default=math.inf)


@contextmanager
def allowance() -> Iterator[None]:
    """Raise a `ConvergenceError` once the enclosed search has used up its evaluations."""
    token = _left.set(MOST_EVALUATIONS)
    try:
        yield
    finally:
        _left.reset(token)


def spend(evaluations: float = 1) -> None:
    if _left.get() < evaluations:
        raise ConvergenceError(NOT_FOUND)
    _left.set(_left.get() - evaluations)
