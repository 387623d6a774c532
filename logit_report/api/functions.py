"""The functions that take data: those that fit, and `columns`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from logit_report.api.fitted import Fit
from logit_report.errors import LogitReportError
from logit_report.estimation import fitting
from logit_report.inference.public import public
from logit_report.options import Options
from logit_report.options.of_fit import FitOptions, ReadingOptions

if TYPE_CHECKING:
    from logit_report.api.comparison import Comparison


@public(FitOptions)
def fit(formula: str, data: Any, **options: Unpack[FitOptions]) -> Fit:
    """Fit a logistic regression. Two outcome values make it binary, and more make it multinomial.

    Args:
        formula: Such as "low ~ age + race * smoke". Add "+ (1 | site)" for a random intercept.
        data: A path, or a pandas, Polars, Arrow or Dask table.

    Example:
        >>> fit = lr.fit("low ~ age + lwt + race + smoke", "examples/birthwt.csv", units={"lwt": 10})
        >>> fit.report("report.html")
    """
    return fit_each([formula], data, Options.of(options))[0]


@public(FitOptions)
def fit_arrays(
    X: Any,  # noqa: N803
    y: Any,
    names: Sequence[str] | None = None,
    intercept: bool = True,
    **options: Unpack[FitOptions],
) -> Fit:
    """Like `fit`, for a matrix. Options that name a column take an array too.

    Args:
        X: An array, a list of rows, a sparse matrix or a table, with one row per observation.
        y: The outcomes.
        names: Of X's columns. By default a table's own, or x1, x2, ...
        intercept: Whether the model has one.

    Example:
        >>> lr.fit_arrays([1, 2, 3, 4, 5], [0, 1, 0, 1, 1], names=["dose"])
    """
    from logit_report.data.arrays import as_table

    formula, table, named = as_table(X, y, names, intercept, options)
    return fit(formula, table, **named)


@public(FitOptions)
def fit_models(formulas: Sequence[str], data: Any, **options: Unpack[FitOptions]) -> Comparison:
    """Fit several models on the rows that are complete for all of them, and set them side by side.

    Args:
        formulas: Two or more. One such as "+ age + race" adds a block of terms to the one before.
        data: A path, or a pandas, Polars, Arrow or Dask table.

    Example:
        >>> lr.fit_models(["low ~ smoke", "low ~ smoke + race"], "examples/birthwt.csv").statistics()
    """
    from logit_report.api.comparison import compare

    if isinstance(formulas, str) or len(formulas) < 2:
        raise LogitReportError("fit_models() takes a list of two or more formulas. For one, use fit().")
    return compare(*fit_each(formulas, data, Options.of(options)))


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


@public(ReadingOptions)
def columns(data: Any, *, lang: str = "en", **options: Unpack[ReadingOptions]) -> pd.DataFrame:
    """One row for each column: its label, how it would be read, its values, its gaps, and any question.

    Args:
        data: A path, or a pandas, Polars, Arrow or Dask table.
        lang: The language: en or ko.

    Example:
        >>> lr.columns("examples/birthwt.csv")
    """
    from logit_report.data.overview import overview

    return overview(data, Options.of(options)).frame(lang)


def whole_formulas(formulas: Sequence[str]) -> list[str]:
    """A formula that starts with + is a block of terms, which is added to the formula before it."""
    whole: list[str] = []
    for formula in formulas:
        is_block = whole and isinstance(formula, str) and formula.lstrip().startswith("+")
        whole.append(f"{whole[-1]} {formula.lstrip()}" if is_block else formula)
    return whole


def fit_each(formulas: Sequence[str], data: Any, options: Options) -> list[Fit]:
    models = fitting.fit_models(whole_formulas(formulas), data, options)
    for model in models if options.exposure else ():
        from logit_report.inference.exposure.study import check_study

        check_study(model)
    return list(map(Fit, models))
