"""From the choices of presentation to the context that tables, pages and figures are built from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from logit_report.estimation.model import Model
from logit_report.inference.estimates.intervals import usual_interval
from logit_report.inference.estimates.main_table import estimates_of
from logit_report.options.declaration import checked, defaults
from logit_report.options.of_presentation import Choices
from logit_report.report.choices import requests_in
from logit_report.report.context import Context
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import printable


def context_of(model: Model, choices: Mapping[str, Any]) -> Context:
    """A choice reaches the context by itself if that has a field of its name."""
    given = checked(Choices, choices)
    chosen = defaults(Choices) | given
    return Context(
        estimates_of(model, chosen["level"], chosen["interval"] or usual_interval(model)),
        Words(chosen["lang"], chosen["templates"], chosen["unit"] and printable(chosen["unit"]).strip()),
        ratio_digits=chosen["digits"],
        requests=requests_in(given) if chosen["strict"] else {},
        **{field.name: chosen[field.name] for field in fields(Context) if field.name in chosen},
    )
