"""The case mix: how the predictors are spread in a sample, to set new rows beside the original ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.levels import raw_values
from logit_report.encoding.factors import Factor
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.inference.estimates.predictors import variables_of
from logit_report.inference.performance.new_rows import NewRows
from logit_report.inference.table1.tabulation import Counts, Reading, Tabulation, tabulate
from logit_report.support.linalg import Array

CaseMix = Mapping[str, Sequence[float]]
"""For each predictor, its mean and standard deviation, or the share of each of its levels."""

Described = dict[str, tuple[Sequence[Any], Factor | None]]


@kept_in_file
def case_mix(model: FittedModel) -> CaseMix:
    return case_mix_in(model, model.rows)


def case_mix_in(model: Model, source: Source[Rows]) -> CaseMix:
    variables = described(model)
    readings = [Reading(partial(_values, name, by), len(levels)) for name, (levels, by) in variables.items()]
    return dict(zip(variables, map(_figures, tabulate(source, readings)), strict=True))


def side_by_side(model: Model, new: NewRows) -> pd.DataFrame:
    """The outcome and each predictor in the original and the new rows. Two-valued numbers are counted."""
    dataset, mixes = model.dataset, (case_mix(model), case_mix_in(model, new.rows))
    shares = [weights / weights.sum() for weights in (dataset.weights, new.sample.dataset.weights)]
    records: list[tuple[Any, ...]] = [
        (dataset.formula.outcome.name, "share", dataset.outcome.labels[code], *(s[code] for s in shares))
        for code in dataset.outcome.natural
    ]
    indicators = {p.name: p.levels for p in variables_of(model) if p.is_indicator and p.levels}
    for name, (levels, _) in described(model).items():
        figures = np.array([mix.get(name, [np.nan] * (len(levels) or 2)) for mix in mixes]).T
        if name in indicators and name not in new.unfamiliar:
            levels, (low, high) = indicators[name].labels, indicators[name].keys
            higher = ((figures[0] - low) / (high - low)).round(12)
            figures = np.array([1 - higher, higher])
        kinds = [("share", level) for level in levels] or [("mean", None), ("sd", None)]
        records += [(name, *kind, *pair) for kind, pair in zip(kinds, figures, strict=True)]
    frame = pd.DataFrame(records, columns=["variable", "statistic", "level", "original", "new"], dtype=object)
    return frame.astype({"variable": str, "statistic": str, "original": float, "new": float})


def described(model: Model) -> Described:
    """Each predictor's levels, if any, and the factor that codes them. Dates and durations are left out."""
    factors = {factor.expression.column: factor for factor in model.design.factors if factor.levels}
    variables: Described = {}
    for name, variable in model.dataset.variables.items():
        if (factor := factors.get(name)) and factor.levels:
            variables[name] = factor.levels.labels, factor
        elif variable.kind not in ("date", "duration"):
            variables[name] = variable.levels or (), None
    return variables


def _figures(found: Tabulation) -> list[float]:
    if isinstance(found, Counts):
        return list(map(float, found.shares[:, 0]))
    return [float(found.means[0]), float(np.sqrt(found.variances[0]))]


def _values(name: str, factor: Factor | None, rows: Rows) -> Array:
    if factor and factor.levels:
        return factor.levels.codes(raw_values(factor.expression, rows))
    return rows.columns[name]
