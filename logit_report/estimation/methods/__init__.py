"""The methods of estimation. A new method is one subclass of `Method`, and one entry in `METHODS`."""

from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.methods.base import Method, Optimum
from logit_report.estimation.methods.firth import FirthsMethod
from logit_report.estimation.methods.matched import ConditionalLogit
from logit_report.estimation.methods.maximum_likelihood import MaximumLikelihood, PseudoLikelihood
from logit_report.estimation.methods.random_intercept import RandomIntercept
from logit_report.options import Options

__all__ = ["METHODS", "Method", "Optimum", "method_for"]

METHODS: list[Method] = [
    ConditionalLogit(),
    RandomIntercept(),
    PseudoLikelihood(),
    MaximumLikelihood(),
    FirthsMethod(),
]


def method_for(options: Options) -> Method:
    """The first method that answers to `method=` and suits the design."""
    require_choice("method", options.method, list(dict.fromkeys(method.keyword for method in METHODS)))
    for method in METHODS:
        if method.keyword == options.method and method.applies(options):
            return method
    raise LogitReportError(f"method={options.method!r} is not offered for this design. Leave it out.")
