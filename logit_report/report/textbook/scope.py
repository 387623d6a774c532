"""Which fits and choices the lesson can work through."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from numbers import Real

from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.model import FittedModel
from logit_report.report.context import Context

_METHODS = {
    "firth": "Firth's penalised likelihood (method='firth')",
    "pseudo_likelihood": "a survey's weighted likelihood (weights= or strata=)",
    "conditional": "the conditional likelihood of matched sets (matched=)",
    "marginal": "a random intercept, (1 | group)",
}
_VARIANCES = {
    "survey": "a survey's standard errors (weights= or strata=)",
    "CR": "clustered standard errors (cluster=)",
    "HC": "robust standard errors (cov=)",
}
_FASTEST_RATE = 1e30  # safe for the smallest columns that can be fitted, and short of overflow


def require_teachable(context: Context) -> None:
    """The lesson's formulas give the numbers of plain maximum likelihood, and no others."""
    beyond = _beyond_the_formulas(context.model)
    if not beyond and context.estimates.interval == "profile":
        beyond = ["profile intervals (interval='profile')"]
    if beyond:
        raise LogitReportError(
            "The lesson works through plain maximum likelihood, with standard errors from the Hessian, so "
            f"its formulas would not give this fit's numbers: it has {' and '.join(beyond)}. "
            "Fit the model without that for the lesson, or make a report."
        )


def chosen_sections(given: Iterable[str | int] | str | None, names: Sequence[str]) -> list[str]:
    """Sections go by name, by their number in the whole lesson, or by a range such as "1-8"."""
    if given is None:
        return list(names)
    parts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    chosen: set[str] = set()
    for item in (item.strip() for part in parts for item in str(part).split(",")):
        if not (numbers := re.fullmatch(r"(\d{1,9})(?: ?[-–] ?(\d{1,9}))?", item)):
            require_choice("sections", item, names)
            chosen.add(item)
            continue
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if not 1 <= first <= last <= len(names):
            raise LogitReportError(
                f"sections= cannot be {item!r}. This lesson has sections 1 to {len(names)}."
            )
        chosen.update(names[first - 1 : last])
    if not chosen:
        raise LogitReportError(
            "sections= is empty. Name some, as in sections='1-8', or leave it out for all."
        )
    return [name for name in names if name in chosen]


def require_switches(**switches: object) -> None:
    for name, value in switches.items():
        if value not in (True, False):
            raise LogitReportError(f"{name}= must be True or False, not {value!r}.")


def require_learning_rate(learning_rate: float | None) -> None:
    if learning_rate is None:
        return
    is_number: bool = isinstance(learning_rate, Real) and not isinstance(learning_rate, bool)
    if not (is_number and 1 / _FASTEST_RATE <= learning_rate <= _FASTEST_RATE):
        raise LogitReportError(
            f"learning_rate= must be a positive number, from {1 / _FASTEST_RATE:g} to {_FASTEST_RATE:g}, "
            f"not {learning_rate!r}. Leave it out for a safe one."
        )


def _beyond_the_formulas(model: FittedModel) -> list[str]:
    found = []
    method, variance = model.method.name, model.copies[0].variance.kind
    if method != "likelihood":
        found.append(_METHODS.get(method, f"the method {method!r}"))
    if variance != "hessian" and method != "pseudo_likelihood":
        named = (text for kind, text in _VARIANCES.items() if variance.startswith(kind))
        found.append(next(named, f"{variance} standard errors (cov=)"))
    if model.imputations:
        found.append("estimates pooled over imputations (impute= or imputed=)")
    return found
