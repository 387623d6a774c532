"""A classifier for scikit-learn's pipelines and model selection. It needs the extra "sklearn"."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from logit_report.api.fitted import Fit
from logit_report.api.functions import fit
from logit_report.errors import LogitReportError, optional_module, require_choice
from logit_report.export.layout import selection
from logit_report.formula.parser import OTHER_COLUMNS, parse, quoted
from logit_report.support.linalg import Array

optional_module("sklearn", "sklearn", "LogitClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.class_weight import compute_sample_weight  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

__all__ = ["LogitClassifier"]


class LogitClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression without a ridge or lasso.

    After `fit`, `fit_` is the `Fit` with all its tables. `coef_` and `intercept_` are laid out as in
    scikit-learn's `LogisticRegression`, with one coefficient for each column of the design.

    Args:
        formula: The right side of a formula over a DataFrame's columns, such as "age + rcs(bmi, 4) + race".
            By default X must be numbers, and each column is a term.
        method: "ml", "firth", or "auto": maximum likelihood, but Firth's method where the data are separated.
        class_weight: A weight for each class, or "balanced". It multiplies any `sample_weight`.
        options: Further options of `logit_report.fit`, such as {"ordinal": True}.

    Example:
        >>> from logit_report.sklearn import LogitClassifier
        >>> births = pd.read_csv("examples/birthwt.csv")
        >>> classifier = LogitClassifier("age + race + smoke").fit(births, births["low"])
        >>> classifier.fit_.odds_ratios()
    """

    def __init__(
        self,
        formula: str | None = None,
        *,
        method: Literal["auto", "ml", "firth"] = "auto",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.method = method
        self.class_weight = class_weight
        self.options = options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """Fit the model.

        Args:
            X: One row per observation.
            y: The classes. The first is the baseline: in an ordered categorical's order, or else sorted.
            sample_weight: Sampling weights. Firth's method takes only whole numbers, as repeated rows.

        Example:
            >>> classifier.fit(births, births["low"])
        """
        if y is None:
            raise LogitReportError("LogitClassifier requires y to be passed, but the target y is None.")
        if self.formula is not None and "~" in self.formula:
            raise LogitReportError("formula= takes only the right side, as in 'age + sex'. The outcome is y.")
        table, options = self._table(X, reset=True), dict(self.options or {})
        method, values = self._method(options), _classes_of(y)
        check_consistent_length(table, values, sample_weight)
        self.classes_, codes = np.unique(values, return_inverse=True)
        if hasattr(X, "columns"):
            y = self._take_outcome_from(table, y, codes, options)
        if self.formula is None:  # Here a number is a number, and never a code for no answer.
            options.setdefault("missing", [])
        name = getattr(y, "name", None)
        outcome = _unused(name if isinstance(name, str) else "y", table)
        weights = self._weights(values, sample_weight)
        self._labels, order = _labels_and_order(y, codes, options.get("ordinal"))
        table[outcome] = pd.Categorical(self._labels[codes], order, ordered=bool(options.get("ordinal")))
        present = set(self._labels[codes if weights is None else codes[weights != 0]])
        if len(present) < 2:
            found = "only one class" if present else "no class, since every weight is zero"
            raise LogitReportError(f"y has {found}. It needs at least two classes.")
        if not options.get("ordinal") and options.get("event") is None and options.get("baseline") is None:
            options["baseline"] = next(label for label in order if label in present)
        self.fit_ = _fitted(
            f"{quoted(outcome)} ~ {self.formula or OTHER_COLUMNS}", table, weights, method, options
        )
        self.intercept_, self.coef_ = self._coefficients()
        return self

    def predict_proba(self, X: Any) -> Array:  # noqa: N803
        """One column of probabilities for each of `classes_`.

        Args:
            X: Rows with the columns that were fitted.

        Example:
            >>> classifier.predict_proba(births)
        """
        check_is_fitted(self, "fit_")
        table, model = self._table(X, reset=False), self.fit_._model
        predicted = self.fit_.predict(table)
        if model.design.aliased and predicted.isna().any(axis=None):
            warnings.warn(
                "Some columns were constant or redundant in the fitted rows, but are not in these. Their "
                "coefficients count as zero.",
                stacklevel=2,
            )
            predicted = Fit(replace(model, design=replace(model.design, aliased={}))).predict(table)
        if len(lacking := np.flatnonzero(predicted.isna().any(axis=1))):
            cause = "a missing value, or separation leaves it open" if model.separation else "a missing value"
            raise LogitReportError(
                f"Row {lacking[0] + 1} has no probability: it has {cause}. Impute in an earlier step of the "
                "pipeline, and use method='firth' for separated data."
            )
        return predicted.rename(columns=str).reindex(columns=self._labels, fill_value=0.0).to_numpy()

    def predict_log_proba(self, X: Any) -> Array:  # noqa: N803
        """The logarithms of `predict_proba`.

        Args:
            X: Rows with the columns that were fitted.

        Example:
            >>> classifier.predict_log_proba(births)
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:  # noqa: N803
        """The likeliest class of each row.

        Args:
            X: Rows with the columns that were fitted.

        Example:
            >>> classifier.predict(births)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _method(self, options: dict[str, Any]) -> str:
        require_choice("method", self.method, ("auto", "ml", "firth"))
        if options.get("trials"):
            raise LogitReportError("A classifier's y holds classes, so it takes no trials=. Use lr.fit().")
        method = options.pop("method", self.method)
        if self.method not in ("auto", method):
            raise LogitReportError(
                f"method={self.method!r} contradicts the method in options. Give just one."
            )
        return str(method)

    def _take_outcome_from(
        self, table: pd.DataFrame, y: Any, codes: Array, options: Mapping[str, Any]
    ) -> Any:
        """Remove the outcome if X holds it, since it must not predict itself, and return it in place of y.

        It is known by its values: `cross_val_predict` passes y as bare codes, without its name or order.
        """
        formula = f"{_unused('y', table)} ~ {self.formula or OTHER_COLUMNS}"
        named = parse(formula, options.get("functions") or {}).mentioned
        firsts = np.unique(codes, return_index=True)[1]
        for name in table.columns:
            is_named_so = name == getattr(y, "name", None)
            if name in named and not is_named_so:
                continue
            own = table[name].array.take(firsts)
            if own.isna().any() or len(set(own)) < len(own) or not own.take(codes).equals(table[name].array):
                continue
            if self.formula is None or name in named:
                raise LogitReportError(f"{name!r} is the outcome, so it cannot be a predictor. Leave it out.")
            column = table.pop(name)
            y = y if isinstance(y, pd.Series) and not is_named_so else column
        return y

    def _weights(self, y: Array, sample_weight: Any) -> Array | None:
        if sample_weight is None and self.class_weight is None:
            return None
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights = column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=float))
        if self.class_weight != "balanced":
            return np.asarray(weights * compute_sample_weight(self.class_weight, y))
        codes = np.searchsorted(self.classes_, y)
        totals = np.bincount(codes, weights)
        return np.asarray(weights * totals.mean() / np.where(totals > 0, totals, 1)[codes])

    def _coefficients(self) -> tuple[Array, Array]:
        """Return `intercept_` and `coef_`. A coefficient that is not estimable counts as zero."""
        model = self.fit_._model
        raw = np.zeros((model.family.equations, model.design.width))
        places, signs = selection(model)
        raw.flat[places] = np.where(model.estimable, signs * model.estimates[0], 0)
        if not model.design.coding.intercept:
            raw = np.column_stack([np.zeros(len(raw)), raw])
        # Each intercept is for the log-odds of an outcome above one level.
        if model.is_ordinal and len(raw) > 1:
            return raw[:, 0], raw[:1, 1:]
        by_outcome = pd.DataFrame([np.zeros(raw.shape[1]), *raw], list(map(str, self.fit_.outcomes)))
        by_class = by_outcome.reindex(self._labels).to_numpy()
        # scikit-learn gives two classes one row, and centres the rows of more classes.
        if len(by_class) == 2:
            by_class = np.diff(by_class, axis=0)
        else:
            by_class = by_class - by_outcome.mean().to_numpy()
        return by_class[:, 0], by_class[:, 1:]

    def _table(self, rows: Any, reset: bool) -> pd.DataFrame:
        if self.formula is not None and hasattr(rows, "columns"):
            validate_data(self, rows, reset=reset, skip_check_array=True)
            table = rows if isinstance(rows, pd.DataFrame) else rows.to_pandas()
            return pd.DataFrame(table.reset_index(drop=True).rename(columns=str))
        values = validate_data(self, rows, reset=reset, dtype=float)
        names = getattr(self, "feature_names_in_", [f"x{place + 1}" for place in range(values.shape[1])])
        return pd.DataFrame(values, columns=names)


def _classes_of(y: Any) -> Array:
    values = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_classification_targets(values)
    return np.asarray(values)


def _labels_and_order(y: Any, codes: Array, ordinal: Sequence[Any] | bool | None) -> tuple[Array, list[str]]:
    """Return the text by which the fit knows each class, and those texts in the outcome's own order."""
    values = np.asarray(y).ravel()[np.unique(codes, return_index=True)[1]]
    if isinstance(ordinal, list | tuple) and values.tolist() == list(range(len(ordinal))):
        values = np.sort(ordinal)  # `cross_val_predict` has numbered the sorted classes.
    labels = np.array(list(map(str, values)), object)
    if isinstance(dtype := getattr(y, "dtype", None), pd.CategoricalDtype) and dtype.ordered:
        return labels, list(labels[np.argsort(dtype.categories.get_indexer(pd.Index(values)))])
    if ordinal is True and isinstance(values[0], str):
        raise LogitReportError(
            "The classes are text without an order. List them from the lowest, as in "
            "options={'ordinal': ['mild', 'moderate', 'severe']}."
        )
    return labels, list(labels[np.argsort(values)])


def _fitted(
    formula: str, table: pd.DataFrame, weights: Array | None, method: str, options: dict[str, Any]
) -> Fit:
    def fitted_by(method: Any, role: str) -> Fit:
        if weights is None:
            return fit(formula, table, **options, method=method)
        if options.get(role):
            raise LogitReportError(
                f"sample_weight and class_weight take the place of {role}=. Give just one."
            )
        column = _unused("weight", table)
        weighting: dict[str, Any] = {role: column, "confirmed": [column, *options.get("confirmed", ())]}
        return fit(formula, table.assign(**{column: weights}), **options | weighting, method=method)

    can_repeat_rows = weights is None or not (weights % 1).any()
    if method == "firth" and not can_repeat_rows:
        raise LogitReportError("Firth's method takes only whole weights, as repeated rows. Use method='ml'.")
    if method == "firth":
        return fitted_by("firth", "counts")
    fitted = fitted_by("ml" if method == "auto" else method, "weights")
    if method == "auto" and fitted.separated and can_repeat_rows:
        with suppress(LogitReportError):  # An ordinal model, for one, has no Firth's method.
            fitted = fitted_by("firth", "counts")
            warnings.warn("The data are separated, so the model was fitted by Firth's method.", stacklevel=3)
    return fitted


def _unused(name: str, table: pd.DataFrame) -> str:
    while name in table.columns:
        name += "_"
    return name
