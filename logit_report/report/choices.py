"""Refuses a choice that an output cannot honour, so that none is ignored in silence.

The language, the level, the unit and a journal's number formats are conventions, which hold wherever there
is something for them to apply to. A request is a choice that only some outputs can meet, and each output
says in its registration which it meets.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from logit_report.errors import LogitReportError, listed
from logit_report.report.registry import FIGURES, TABLES

LAYOUTS = ("economics", "textbook")  # the styles that list coefficients in place of odds ratios

# Each request, with the value that asks for nothing.
REQUESTS = {
    "style": None,
    "interval": "wald",
    "digits": None,
    "columns": None,
    "bootstrap": 0,
    "threshold": None,
    "by": None,
    "test": "smd",
    "check": False,
}


def requests_in(choices: Mapping[str, Any]) -> dict[str, Any]:
    """The choices that ask for something."""
    given = {name: choices[name] for name in REQUESTS if choices.get(name) is not None}
    if given.get("style") not in LAYOUTS:
        given.pop("style", None)
    return {name: value for name, value in given.items() if REQUESTS[name] is None or value != REQUESTS[name]}


def require_honoured(
    requests: Mapping[str, Any], honoured: Collection[str], shown: str, has_notes: bool = True
) -> None:
    """Refuse a request that is not among the `honoured`. `shown` names the output for the message.

    Whatever has notes honours `check`, since it states the verdict there.
    """
    if "columns" in requests and "style" in requests:
        raise LogitReportError(
            f"style={requests['style']!r} has columns of its own. Leave out columns=, or the style."
        )
    for name, value in requests.items():
        if name not in honoured and not (name == "check" and has_notes):
            users = {key: None for kind in (TABLES, FIGURES) for key in kind if name in kind[key].honours}
            purpose = f" It is for {listed(users)}." if users else ""
            raise LogitReportError(
                f"{name}={value!r} would change nothing in {shown}.{purpose} Leave it out."
            )
