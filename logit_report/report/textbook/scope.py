"""Which fits and choices the lesson can work through."""

from __future__ import annotations

from numbers import Real

from logit_report.errors import LogitReportError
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


def require_descent(standardise: bool, learning_rate: float | None) -> None:
    if standardise not in (True, False):
        raise LogitReportError(f"standardise= must be True or False, not {standardise!r}.")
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
