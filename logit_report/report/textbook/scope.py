"""Which fits and choices the lesson can work through."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.model import FittedModel
from logit_report.options.kinds import POSITIVE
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


def require_teachable(context: Context, learning_rate: float | None) -> None:
    """Refuses any fit but plain maximum likelihood, since the lesson's formulas give only its numbers."""
    # These bounds allow a safe rate for the smallest columns that can be fitted, and prevent overflow.
    if learning_rate is not None and abs(math.log10(POSITIVE.check("learning_rate", learning_rate))) > 30:
        raise LogitReportError("learning_rate= takes a number from 1e-30 to 1e30, or None for a safe one.")
    beyond = _beyond_the_formulas(context.fitted)
    if not beyond and context.estimates.interval == "profile":
        beyond = ["profile intervals (interval='profile')"]
    if beyond:
        raise LogitReportError(
            "The lesson works through plain maximum likelihood, with standard errors from the Hessian, so "
            f"its formulas would not give this fit's numbers: it has {' and '.join(beyond)}. "
            "Fit the model without that for the lesson, or make a report."
        )


def chosen_sections(given: Iterable[str | int] | str | None, names: Sequence[str]) -> list[str]:
    """The chosen sections. Each is given by name, by its number, or in a range such as "1-8"."""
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
