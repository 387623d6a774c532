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

_allowance: ContextVar[tuple[float, str]] = ContextVar("allowance", default=(math.inf, ""))


@contextmanager
def at_most(evaluations: float, refusal: str) -> Iterator[None]:
    """Raise a `ConvergenceError` with this message once the likelihood has been evaluated so often."""
    token = _allowance.set((evaluations, refusal))
    try:
        yield
    finally:
        _allowance.reset(token)


def spend(evaluations: float = 1) -> None:
    left, refusal = _allowance.get()
    if left < evaluations:
        raise ConvergenceError(refusal)
    _allowance.set((left - evaluations, refusal))
