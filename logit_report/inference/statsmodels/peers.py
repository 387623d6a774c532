"""Chooses the statsmodels model that checks a fit, and estimates how much work that takes.

Importing statsmodels is slow, so this module does not. `likelihoods.py` and `fits.py` do.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logit_report.estimation.model import FittedModel
from logit_report.inference.designs.matched_sets import members_by_group
from logit_report.inference.diagnostics.samples import grouping_role
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.notes import Note

# These methods' objectives can be built from statsmodels' models. Any other has no cross-check.
CHECKED_METHODS = ("likelihood", "pseudo_likelihood", "firth", "conditional", "marginal")
JACKKNIVES = ("HC3", "CR3")
GRID_REACH = 8  # The grid covers so many standard deviations of the intercepts on each side.
_PEERS = {"binary": "Logit", "multinomial": "MNLogit", "ordinal": "OrderedModel"}


class UnavailableError(Exception):
    """There is nothing to compare with. The note says why."""

    def __init__(self, key: str, **fields: Any) -> None:
        self.note = Note(key, **fields)


@dataclass(frozen=True)
class PeerFit:
    """These are statsmodels' figures, with the parameters in our order."""

    loglik: float
    estimates: Array
    errors: Array | None  # They are None if this kind of variance cannot be rebuilt from statsmodels.
    df: Array | float | None = None  # They are None unless they were derived afresh.
    group_sd: tuple[float, float] | None = None  # A random intercept has its SD, and that SD's error.


def peer_of(model: FittedModel) -> str:
    return "ConditionalLogit" if model.options.matched else _PEERS[model.family.name]


def has_exact_derivatives(model: FittedModel) -> bool:
    """Tell whether statsmodels has the score and the Hessian of these rows in closed form."""
    return peer_of(model) in ("Logit", "MNLogit") and not model.options.group


def grid_step(sd: float, largest_group: float) -> float:
    """Return the spacing at which a sum resolves the narrowest posterior of an intercept to ten digits."""
    return 0.7 / math.sqrt(1 + sd**2 * (largest_group + 4) / 4)


@once
def group_sizes(model: FittedModel) -> Array:
    """Count the observations in each matched set or group. Without those, each observation stands alone."""
    role = grouping_role(model)
    return np.asarray(members_by_group(model, role).sum(axis=1)) if role else np.ones(1)


def seconds_per_score(model: FittedModel, largest_group: float = math.inf) -> float:
    """Estimate statsmodels' time for one observation's score, once groups are cut to this size.

    The estimate depends only on the model's shape, so that every machine checks the same rows.
    """
    sizes, parameters = np.minimum(group_sizes(model), largest_group), model.rank
    if peer_of(model) == "ConditionalLogit":  # It recurses over each set's members and cases, in Python.
        share_of_cases = float(model.dataset.frequency[1] / model.dataset.nobs)
        return 4e-6 * (1 + share_of_cases * float(sizes @ sizes / sizes.sum()))
    seconds = 2e-8 * model.family.equations + 3e-9 * parameters
    if peer_of(model) == "OrderedModel":  # Its score is a difference quotient for each parameter.
        seconds = parameters * (8e-8 + 2e-9 * parameters)
    if model.options.group:
        seconds *= 2 * GRID_REACH / grid_step(model.figures["group_sd"], sizes.max())
    return seconds


def seconds_per_fit(model: FittedModel, largest_group: float = math.inf) -> float:
    """Like `seconds_per_score`, for the fits to all imputed copies and their variance."""
    score, parameters = seconds_per_score(model, largest_group), model.rank
    numerical_hessian = 2 * parameters * score
    exact_hessian = 2.5e-10 * (model.design.width**2 + 400) * model.family.equations**2
    if model.options.group:
        seconds = numerical_hessian
    elif model.method.name == "firth":
        seconds = 2 * model.family.outcomes * (exact_hessian + score)
    elif model.method.name == "likelihood" and has_exact_derivatives(model):
        seconds = 8 * exact_hessian
    else:
        seconds = 40 * score + 2 * numerical_hessian
    if model.variance.kind in JACKKNIVES:
        units_per_observation = model.figures.get("clusters", model.dataset.nobs) / model.dataset.nobs
        seconds += numerical_hessian + units_per_observation * 2e-7 * parameters**2
    seconds += 10 * score * model.figures.get("replicates", 0)
    return seconds * len(model.copies)


def shipped_data(name: str) -> pd.DataFrame:
    """Load one of the data sets that are installed with statsmodels."""
    from statsmodels import datasets

    return pd.DataFrame(getattr(datasets, name).load_pandas().data)
