"""Reads a statsmodels result into plain data, and refuses what has no counterpart here."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.discrete_model import Logit, MNLogit
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.miscmodels.ordinal_model import OrderedModel

from logit_report.errors import LogitReportError
from logit_report.inference.statsmodels.peers import PeerFit
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

_USUAL_ARGUMENTS = {"missing_idx", "formula", "model_spec", "design_info", "hasconst"}
_HONOURED = {
    "Logit": {"offset"},
    "MNLogit": set(),
    "GLM": {"offset", "exposure", "freq_weights", "var_weights", "family", "n_trials"},
    "OrderedModel": {"offset"},
    "ConditionalLogit": {"offset", "groups"},
}
_WEIGHTS = ("freq_weights", "var_weights")
_ROW_ARGUMENTS = ("offset", *_WEIGHTS)
_SWALLOWED_BY_FIT = (*_ROW_ARGUMENTS, "weights", "groups")


@dataclass
class Translation:
    """This is the same model in our terms. `columns` has the values for counts=, cluster= and so on."""

    outcome: Any
    columns: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    variance_factor: float = 1.0  # This turns statsmodels' variances into those of our convention.


def kind_of(result: Any) -> str:
    """Return the name of the result's model, or refuse a result that cannot be carried over."""
    known = (Logit, MNLogit, GLM, OrderedModel, ConditionalLogit)
    if isinstance(result, known):
        raise LogitReportError(
            f"This {type(result).__name__} is not fitted yet. Pass what its fit() returns."
        )
    model = getattr(result, "model", result)
    kind = type(model).__name__
    if type(model) not in known:  # A subclass, such as GEE, has another objective.
        raise LogitReportError(
            "from_statsmodels() takes a fitted Logit, MNLogit, binomial GLM, OrderedModel or "
            f"ConditionalLogit, not {kind}. For other models of this data, use fit()."
        )
    if re.match("L1|Regularized", type(result).__name__) or getattr(result, "regularized", False):
        raise _refusal("A fit from fit_regularized()", "Use fit(), or method='firth' for separated data.")
    if hasattr(result, "k_constr"):
        raise _refusal("A constrained fit", "Use fit(), and test the constraint with wald_test().")
    if model.endog is None:
        raise LogitReportError("remove_data() has deleted this result's rows. Fit it again, and keep them.")
    if kind == "OrderedModel" and not isinstance(model.distr, type(stats.logistic)):
        name = getattr(model.distr, "name", type(model.distr).__name__)
        raise _refusal(f"distr={'probit' if name == 'norm' else name!r}", "Fit with distr='logit'.")
    if kind == "GLM":
        _require_logistic(result)
    return kind


def _require_logistic(result: Any) -> None:
    family, link = type(result.family).__name__, type(result.family.link).__name__
    if family != "Binomial":
        raise _refusal(f"The {family} family", "Fit with family=sm.families.Binomial().")
    if link.lower() != "logit":
        raise _refusal(f"The {link} link", "Only the logit link gives odds ratios.")
    if result.scale != 1:
        raise _refusal(
            f"scale={result.model.scaletype!r}", "For overdispersion, fit with cov_type='HC0' instead."
        )


def _refusal(what: str, remedy: str) -> LogitReportError:
    return LogitReportError(f"{what} cannot be carried over from statsmodels. {remedy}")


def ignored_arguments(result: Any, kind: str) -> dict[str, Any]:
    """Return what the model or its fit() accepted, and statsmodels then made no use of."""
    model, settings = result.model, getattr(result, "mle_settings", {})
    given = {name: getattr(model, name, None) for name in model._init_keys}
    ignored = {name: given[name] for name in given if name not in _USUAL_ARGUMENTS | _HONOURED[kind]}
    ignored |= {name: settings[name] for name in _SWALLOWED_BY_FIT if name in settings}
    return {name: value for name, value in ignored.items() if value is not None}


def as_fitted(result: Any, kind: str) -> Translation:
    """Translate the model that statsmodels did fit. It gives HC0 for any HC that is asked of it."""
    covariance = _covariance(result)
    return _translation(result, kind, {}, "HC0" if covariance.startswith("HC") else covariance)


def as_asked(result: Any, kind: str) -> tuple[Translation, list[str]]:
    """Translate the model that the user asked for, and list the options that only we apply."""
    ignored, covariance = ignored_arguments(result, kind), _covariance(result)
    usable = {
        name: np.asarray(value, float)
        for name, value in ignored.items()
        if name in _ROW_ARGUMENTS and np.shape(value) == (len(result.model.endog),)
    }
    translation, applied = _translation(result, kind, usable, covariance), list(usable)
    for name in ignored:
        key = "check_ignored_applied" if name in usable else "check_ignored_by_both"
        translation.notes.append(Note(key, option=name))
    if covariance in ("HC1", "HC3"):
        applied.append(covariance)
        key = "check_ignored_hc" if "cov" in translation.options else "check_ignored_hc_weighted"
        translation.notes.append(Note(key, option=covariance))
    return translation, applied


def _covariance(result: Any) -> str:
    name, settings = getattr(result, "cov_type", "nonrobust"), getattr(result, "cov_kwds", {})
    name = name.upper() if name.upper().startswith("HC") else name.lower()
    if name not in ("nonrobust", "HC0", "HC1", "HC3", "cluster"):
        raise _refusal(f"cov_type={name!r}", "Use 'nonrobust', 'HC0', 'HC1', 'HC3' or 'cluster'.")
    if settings.get("scaling_factor") is not None:
        raise _refusal("The covariance's scaling_factor", "Leave it out of cov_kwds.")
    if name == "cluster" and np.ndim(settings["groups"]) > 1:
        raise _refusal("Two-way clustering", "Give one column of groups.")
    return name


def _translation(result: Any, kind: str, further: Mapping[str, Array], covariance: str) -> Translation:
    model = result.model
    honoured = [name for name in _ROW_ARGUMENTS if name in _HONOURED[kind]]
    given: dict[str, Any] = {name: getattr(model, name, None) for name in honoured} | dict(further)
    ones = np.ones(len(model.endog))
    counts, weights = (ones if given.get(name) is None else given[name] for name in _WEIGHTS)
    if kind in ("MNLogit", "OrderedModel"):
        translation = _categories(model, kind)
    else:
        translation, counts, weights = _events(model, kind, counts, weights)
    if given.get("offset") is not None:
        name = getattr(getattr(model, "offset", None), "name", getattr(model, "_offset_name", None))
        translation.columns["offset"] = pd.Series(np.asarray(given["offset"], float) * ones, name=name)
    if kind == "ConditionalLogit":
        translation.columns["matched"] = model.groups
    _add_weights(translation, counts, weights, covariance)
    _add_covariance(translation, result, covariance)
    return translation


def outcome_name(model: Any) -> str:
    if formula := getattr(model, "formula", None):
        return re.sub(r"^C\((\w+)\)$", r"\1", str(formula).partition("~")[0].strip())
    names = model.endog_names
    return str(names[0] if isinstance(names, list) else names or "y")


def _categories(model: Any, kind: str) -> Translation:
    if kind == "OrderedModel":
        labels = list(model.labels)
    else:
        labels = _levels_in([model._ynames_map[code] for code in range(model.J)])
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    codes = np.asarray(model.endog, int)
    if empty := np.flatnonzero(np.bincount(codes, minlength=len(labels)) == 0).tolist():
        raise LogitReportError(
            f"No row has the outcome {labels[empty[0]]!r}, so statsmodels' estimates for it mean nothing. "
            "Drop it with remove_unused_categories(), and fit again."
        )
    options = {"ordinal": labels} if kind == "OrderedModel" else {"baseline": labels[0]}
    return Translation(pd.Categorical.from_codes(codes, pd.Index(labels)), options=options)


def _levels_in(names: Sequence[Any]) -> list[Any]:
    """Find the levels in the names of an outcome's dummies, which a formula writes as y[a] and y[b]."""
    found = [re.fullmatch(r".+?\[(.*)\]", str(name)) for name in names]
    return [match[1] for match in found if match] if all(found) else list(names)


def _events(model: Any, kind: str, counts: Array, weights: Array) -> tuple[Translation, Array, Array]:
    """Translate a binary outcome. Counts or weights that prove to be trials come back as ones."""
    share, ones = np.asarray(model.endog, float), np.ones(len(model.endog))
    trials = model.n_trials * ones if kind == "GLM" else ones
    if np.all(trials == 1) and np.isin(share, (0, 1)).all():
        names = model.endog_names
        if isinstance(names, list) and (levels := _levels_in(names)) != names:
            outcome = pd.Categorical.from_codes(1 - share.astype(int), pd.Index(levels))
            note = Note("check_first_level", level=levels[0])
            return Translation(outcome, options={"event": levels[0]}, notes=[note]), counts, weights
        return Translation(share.astype(int)), counts, weights
    if np.all(trials == 1) and np.any(weights != 1):
        trials, weights = weights, ones
    elif np.all(trials == 1):
        trials, counts = counts, ones
    if not (_are_whole(trials) and _are_whole(share * trials)):
        raise _refusal(
            f"The fractional outcome {outcome_name(model)!r}",
            "Give a GLM two columns, of events and non-events, or the numbers of trials as var_weights.",
        )
    translation = Translation(np.rint(share * trials), {"trials": np.rint(trials)})
    translation.notes.append(Note("check_binomial_constant"))
    return translation, counts, weights


def _add_weights(translation: Translation, counts: Array, weights: Array, covariance: str) -> None:
    """Whole weights count observations, unless a sandwich shows that var_weights were meant for a sample."""
    if not _are_whole(counts):
        counts, weights = np.ones(len(counts)), counts * weights
    elif covariance == "nonrobust" and _are_whole(weights):
        counts, weights = counts * weights, np.ones(len(counts))
    if np.any(counts != 1):
        translation.columns["counts"] = np.rint(counts)
    if np.any(weights != 1):
        translation.columns["weights"] = weights
        translation.notes.append(Note("check_sampling_weights"))


def _add_covariance(translation: Translation, result: Any, covariance: str) -> None:
    columns, rows = translation.columns, len(result.model.endog)
    if covariance == "nonrobust":
        return
    if covariance == "cluster":
        columns["cluster"], translation.options["cov"] = result.cov_kwds["groups"], "CR1"
        count = len(np.unique(columns["cluster"]))
        is_corrected = result.cov_kwds["use_correction"]
        translation.variance_factor = (
            (rows - np.size(result.params)) / (rows - 1) if is_corrected else count / (count - 1)
        )
    elif "trials" in columns:  # statsmodels takes each row of trials as one unit.
        if "counts" in columns or covariance != "HC0":
            raise _refusal(
                f"cov_type={covariance!r} on rows of trials", "Use 'HC0' without freq_weights, or 'cluster'."
            )
        columns["cluster"], translation.options["cov"] = np.arange(1, rows + 1), "CR1"
        translation.variance_factor = rows / (rows - 1)
    elif "weights" in columns:
        units = np.sum(columns.get("counts", 1) * (columns["weights"] > 0))
        translation.variance_factor = units / (units - 1)
    else:
        translation.options["cov"] = covariance
    if translation.variance_factor != 1:
        translation.notes.append(Note("check_factor", factor=f"{translation.variance_factor:.4f}"))


def _are_whole(values: Array) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=0, atol=1e-8))


def figures(result: Any, kind: str, translation: Translation) -> PeerFit:
    """Read statsmodels' figures, by equation and then by its columns, with any cut points last."""
    estimates = np.asarray(result.params, float).ravel("F")
    jacobian = np.eye(len(estimates))
    if kind == "OrderedModel":  # It holds the first cut point, and the logarithms of the gaps.
        first = result.model.k_vars
        gaps = np.exp(estimates[first + 1 :])
        jacobian[first:, first:] = np.tri(len(gaps) + 1) * np.append(1, gaps)
        estimates = np.append(estimates[:first], np.cumsum(np.append(estimates[first], gaps)))
    try:
        covariance = np.asarray(getattr(result, "_results", result).cov_params())
    except ValueError:  # Its Hessian could not be inverted.
        covariance = jacobian * np.nan
    variances = np.sum(jacobian @ covariance * jacobian, axis=1) * translation.variance_factor
    return PeerFit(_loglik(result, kind), estimates, np.sqrt(variances))


def _loglik(result: Any, kind: str) -> float:
    if kind != "GLM":
        return float(result.llf)
    # A GLM's own adds binomial coefficients, and is wrong once its family object has served another model.
    model, fitted = result.model, np.asarray(result.mu)
    per_trial = xlogy(model.endog, fitted) + xlogy(1 - model.endog, 1 - fitted)
    return float(np.sum(model.iweights * model.n_trials * per_trial))


def has_counted_weights(result: Any) -> bool:
    """Tell whether its standard errors take the weights for numbers of observations."""
    frequencies = getattr(result.model, "freq_weights", None)
    are_fractions = frequencies is not None and not _are_whole(frequencies)
    return _covariance(result) == "nonrobust" or (are_fractions and _covariance(result) != "cluster")


def has_converged(result: Any) -> bool:
    """Tell whether statsmodels says that it converged. ConditionalLogit never says."""
    return bool(getattr(result, "mle_retvals", {}).get("converged", getattr(result, "converged", True)))


def optimiser(result: Any) -> str:
    return str(getattr(result, "mle_settings", {}).get("optimizer") or result.method).lower()
