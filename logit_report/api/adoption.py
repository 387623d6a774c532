"""A fit from one that statsmodels made."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from logit_report.api.fitted import Fit
from logit_report.inference.public import public


@public()
def from_statsmodels(
    result: object,
    *,
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, float] | None = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
) -> Fit:
    """Refit a statsmodels model on the same rows. The new fit's cross-check compares with that very result.

    It says if the result had not converged, was separated or collinear, or ignored an option.

    Args:
        result: A fitted Logit, MNLogit, binomial GLM, OrderedModel or ConditionalLogit, from a formula or
            arrays. Its offset, weights and covariance carry over.
        labels: The names to show, by variable.
        units: The step that each odds ratio is for, by variable.
        functions: Your own functions that the formula calls, by name.

    Example:
        >>> import pandas as pd, statsmodels.formula.api as smf
        >>> result = smf.logit("low ~ age + race", pd.read_csv("examples/birthwt.csv")).fit(disp=0)
        >>> print(lr.from_statsmodels(result).crosscheck())
    """
    from logit_report.inference.statsmodels.adoption.verdict import adopt  # statsmodels is slow to import.

    return Fit(adopt(result, {"labels": labels, "units": units, "functions": functions}))
