"""Logistic regression by gradient descent, with checked, journal-ready reports."""

import importlib
from typing import TYPE_CHECKING, Any

from logit_report.errors import ConvergenceError, LogitReportError
from logit_report.version import VERSION

if TYPE_CHECKING:
    from logit_report.api.comparison import Comparison, compare
    from logit_report.api.evaluation import Evaluation
    from logit_report.api.fitted import CrossCheck, Fit
    from logit_report.api.functions import columns, fit, fit_arrays, fit_models, from_statsmodels
    from logit_report.api.loaded import load
    from logit_report.options.of_fit import FitOptions
    from logit_report.options.of_presentation import Choices
    from logit_report.report.output import Output

__version__ = VERSION
__all__ = [
    "Choices",
    "Comparison",
    "ConvergenceError",
    "CrossCheck",
    "Evaluation",
    "Fit",
    "FitOptions",
    "LogitReportError",
    "Output",
    "columns",
    "compare",
    "fit",
    "fit_arrays",
    "fit_models",
    "from_statsmodels",
    "load",
]
_NAMES_BY_MODULE = {
    "api.comparison": ["Comparison", "compare"],
    "api.evaluation": ["Evaluation"],
    "api.fitted": ["CrossCheck", "Fit"],
    "api.functions": ["columns", "fit", "fit_arrays", "fit_models", "from_statsmodels"],
    "api.loaded": ["load"],
    "options.of_fit": ["FitOptions"],
    "options.of_presentation": ["Choices"],
    "report.output": ["Output"],
}


def __getattr__(name: str) -> Any:
    # A name's module is imported on first use, so that a call pays only for what it needs.
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
