"""Logistic regression by gradient descent, with checked, journal-ready reports."""

import importlib
from typing import TYPE_CHECKING, Any

from logit_report.errors import ConvergenceError, LogitReportError
from logit_report.version import VERSION

if TYPE_CHECKING:
    from logit_report.api import (
        Choices,
        Comparison,
        CrossCheck,
        Evaluation,
        Fit,
        FitOptions,
        Output,
        columns,
        compare,
        fit,
        fit_arrays,
        fit_models,
        from_statsmodels,
        load,
    )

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


def __getattr__(name: str) -> Any:
    # numpy and pandas load on first use, which keeps the command's --help instant.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("logit_report.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
