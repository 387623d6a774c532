"""The case mix: how the predictors are spread in a sample, to set new rows beside the original ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.levels import raw_values
from logit_report.encoding.factors import Factor
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.support.linalg import Array

CaseMix = Mapping[str, Sequence[float]]
"""For each predictor, its mean and standard deviation, or the share of each of its levels."""

Parts = dict[str, list[Array]]
Described = Mapping[str, tuple[Sequence[Any], Factor | None]]


@kept_in_file
def case_mix(model: FittedModel) -> CaseMix:
    variables = described(model)
    parts = model.blocks.sum(lambda block: parts_of(variables, block.unencoded()))
    return combined(variables, parts, model.dataset.nobs)


def described(model: Model) -> Described:
    """Each predictor's levels, if any, and the factor that codes them. Dates and durations are left out."""
    factors = {factor.expression.column: factor for factor in model.design.factors if factor.levels}
    variables: dict[str, tuple[Sequence[Any], Factor | None]] = {}
    for name, variable in model.dataset.variables.items():
        if (factor := factors.get(name)) and factor.levels:
            variables[name] = factor.levels.labels, factor
        elif variable.kind not in ("date", "duration"):
            variables[name] = variable.levels or (), None
    return variables


def parts_of(variables: Described, rows: Rows) -> Parts:
    return {name: [_part(rows, name, *coding)] for name, coding in variables.items()}


def combined(variables: Described, parts: Parts, nobs: int) -> CaseMix:
    mix = {}
    for name, (levels, _) in variables.items():
        if levels:
            mix[name] = (np.sum(parts[name], axis=0) / np.sum(parts[name])).tolist()
        else:
            weights, means, variances = np.array(parts[name]).T
            mean = np.average(means, weights=weights)
            variance = np.average(variances + (means - mean) ** 2, weights=weights)
            mix[name] = [float(mean), float(np.sqrt(variance * nobs / max(nobs - 1, 1)))]
    return mix


def _part(rows: Rows, name: str, levels: Sequence[Any], factor: Factor | None) -> Array:
    if factor and factor.levels:
        return np.bincount(factor.levels.codes(raw_values(factor.expression, rows)), rows.weight, len(levels))
    values, weights = rows.columns[name], rows.weights
    if levels:
        return np.bincount(values, weights, len(levels))
    total = weights.sum()
    mean = values @ weights / total
    return np.array([total, mean, (values - mean) ** 2 @ weights / total])
