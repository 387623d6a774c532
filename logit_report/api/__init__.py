"""What users call, and what they get back."""

from logit_report.api.adoption import from_statsmodels
from logit_report.api.comparison import Comparison, compare
from logit_report.api.evaluation import Evaluation
from logit_report.api.fitted import CrossCheck, Fit
from logit_report.api.functions import columns, fit, fit_arrays, fit_models
from logit_report.api.loaded import load
from logit_report.options.of_fit import FitOptions
from logit_report.options.of_presentation import Choices
from logit_report.report.output import Output

__all__ = [
    "Choices",
    "Comparison",
    "CrossCheck",
    "Evaluation",
    "Fit",
    "FitOptions",
    "Output",
    "columns",
    "compare",
    "fit",
    "fit_arrays",
    "fit_models",
    "from_statsmodels",
    "load",
]
