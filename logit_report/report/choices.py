"""Refuses a choice that an output cannot honour, so that none is ignored in silence.

A convention is a choice that every output accepts: the language, the level, the unit or a journal's number
formats. A request is a choice that only some outputs can meet, such as `bootstrap=`. An output honours the
requests that its registration lists.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from logit_report.errors import LogitReportError, listed
from logit_report.options.declaration import declared, defaults
from logit_report.options.of_presentation import Choices, Wording
from logit_report.report.registry import FIGURES, TABLES

LAYOUTS = ("economics", "textbook")  # These styles list coefficients in place of odds ratios.

_CONVENTIONS = {*declared(Wording), "strict"}
_PASSIVE = {"interval": "wald", "bootstrap": 0}  # Like their defaults, these values ask for nothing.


def requests_in(choices: Mapping[str, Any]) -> dict[str, Any]:
    """The choices that ask for something."""
    usual = defaults(Choices)
    return {
        name: value
        for name, value in choices.items()
        if name not in _CONVENTIONS
        and value not in (None, usual[name], _PASSIVE.get(name))
        and (name != "style" or value in LAYOUTS)
    }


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
