"""Spells the advice in a catalogue's sentence for the interface in use.

The catalogues name an option or a result as Python does: `impute=20`, `event={other}`, `missing=` or
`term_tests()`. The command sets `RESPELL`, to turn each of these into a flag or a study file's key.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextvars import ContextVar

RESPELL: ContextVar[Callable[[str], str] | None] = ContextVar("RESPELL", default=None)

_ADVICE = re.compile(r'(?<![\w(])[a-z_]+(?:\(\)|=(?:\{\w+\}|"\w+"|\d+|True)?(?!\w))', re.ASCII)


def respelt_entry(entry: str, fill: Callable[[str], str]) -> str:
    """The entry with its advice filled in and respelt. Its other fields, with the user's text, are left."""
    if (respell := RESPELL.get()) is None:
        return entry
    return _ADVICE.sub(lambda found: respell(fill(found[0])).replace("{", "{{").replace("}", "}}"), entry)
