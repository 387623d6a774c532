"""Defines the odds ratios that tables show: between two levels or values, within an interaction's strata."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.errors import LogitReportError, RowError, listed
from logit_report.estimation.model import Model
from logit_report.formula.learnt import curve_of
from logit_report.inference.estimates.intervals import estimate_contrasts
from logit_report.inference.estimates.predictors import Predictor, displayed, find_predictor, moderators
from logit_report.inference.estimates.summaries import SHARES, measurements
from logit_report.support.linalg import Array, thin_product
from logit_report.support.memo import once
from logit_report.support.names import find_level, plain_number, require_level

_MOST_COMPARISONS = 240
_NEARLY_EQUAL = 0.05  # A curve is not shown this near its reference, as a share of its range.


@dataclass(frozen=True)
class Setting:
    """A setting gives a predictor one value, which is a level's code or a number."""

    predictor: Predictor
    value: float

    @classmethod
    def of(cls, predictor: Predictor, given: Any) -> Setting:
        levels = predictor.levels
        is_amount = levels and predictor.is_indicator and list(levels.keys) != [0, 1]
        if levels and is_amount and find_level(given, levels.labels) is None:
            predictor = replace(predictor, levels=None)  # A dose of 5 or 10 can still be set to 7.
        if predictor.levels:
            code = require_level(given, predictor.levels.labels, predictor.name, "The comparison")
            return cls(predictor, code)
        with suppress(TypeError, ValueError):
            if math.isfinite(number := float(given)):
                return cls(predictor, number)
        raise LogitReportError(f"{predictor.name!r} holds numbers, so it cannot be set to {given!r}.")

    @property
    def raw(self) -> Any:
        return self.predictor.levels.keys[int(self.value)] if self.predictor.levels else self.value

    @property
    def columns(self) -> dict[str, Any]:
        return self.predictor.columns_at(self.raw)

    @property
    def label(self) -> Any:
        levels = self.predictor.levels
        return levels.labels[int(self.value)] if levels else plain_number(self.value)


@dataclass(frozen=True)
class Contrast:
    """A contrast is the odds at `value` over the odds at `reference`.

    If it is `per_unit`, the predictor is linear and only the difference of the two matters.
    """

    value: Setting
    reference: Setting
    stratum: tuple[Setting, ...] = ()
    per_unit: bool = False


@once
def standard_comparisons(model: Model, predictor: Predictor) -> list[Contrast]:
    """Return the main table's comparisons, or none if an interaction has too many strata to print."""
    within = plain_comparisons(model, predictor)
    strata = [
        [Setting(other, value) for value in typical_values(model, other)]
        for other in moderators(predictor, displayed(model))
    ]
    if strata and len(within) * math.prod(map(len, strata)) > _MOST_COMPARISONS:
        return []
    return [replace(comparison, stratum=stratum) for stratum in product(*strata) for comparison in within]


@once
def plain_comparisons(model: Model, predictor: Predictor) -> list[Contrast]:
    """Return the comparisons that the main table makes within any one stratum."""
    unit = model.options.units.get(predictor.name)
    if predictor.levels and not unit:
        pairs = [(float(code), 0.0) for code in range(1, len(predictor.levels))]
    elif predictor.levels:
        raise LogitReportError(f"units= is for measurements, but {predictor.name!r} is only ever 0 or 1.")
    elif predictor.is_linear:
        pairs = [(readable_unit(model, predictor), 0.0)]
    else:
        low, _, middle, _, high = values = measurements(model).landmarks(predictor, SHARES)
        if low == high:
            values = measurements(model).landmarks(predictor, [0, 1])
        if (chosen := reference_value(model, predictor)) is not None:
            middle = chosen
            values = [value for value in values if abs(value - chosen) > _NEARLY_EQUAL * (high - low)]
        pairs = [
            (value, middle) for value in dict.fromkeys([middle + unit] if unit else values) if value != middle
        ]
    per_unit = predictor.is_linear and not predictor.levels
    return [
        Contrast(Setting(predictor, value), Setting(predictor, base), (), per_unit) for value, base in pairs
    ]


def reference_value(model: Model, predictor: Predictor) -> float | None:
    """Return the value that the user chose to compare a curve with, in `reference=` or in the formula."""
    references, curves = model.options.reference, (curve_of(f.expression.node) for f in predictor.factors)
    names = [predictor.name, *(factor.name for factor in predictor.factors if not factor.levels)]
    given = next((references[name] for name in names if name in references), None)
    if given is None:
        return next((c.reference for c in curves if c and c.reference is not None), None)
    value = Setting.of(predictor, given).value
    extent, margin = measurements(model).extent(predictor), 1e-7 * abs(value)
    if not extent.low - margin <= value <= extent.high + margin:
        raise LogitReportError(
            f"reference= must be within the values of {predictor.name!r}, {extent.low:g} to "
            f"{extent.high:g}, not {given!r}."
        )
    return value


def readable_unit(model: Model, predictor: Predictor) -> float:
    """Return the step that an odds ratio is given for: the user's choice, or one that suits the spread."""
    return float(model.options.units.get(predictor.name) or measurements(model).step(predictor))


def chosen_comparison(
    everyone: Sequence[Predictor], variable: str, value: Any, reference: Any, at: Mapping[str, Any]
) -> Contrast:
    if not isinstance(at, Mapping):
        raise LogitReportError(f"at= takes a dictionary, such as at={{'sex': 'female'}}, not {at!r}.")
    predictor = find_predictor(variable, everyone)
    stratum = tuple(Setting.of(find_predictor(name, everyone), given) for name, given in at.items())
    fixed = [setting.predictor.moves for setting in stratum]
    if unset := [other.name for other in moderators(predictor, everyone) if other.moves not in fixed]:
        raise LogitReportError(
            f"The odds ratio for {predictor.name!r} depends on {listed(unset)}. "
            f"Say where, as in at={{{unset[0]!r}: ...}}."
        )
    comparison = Contrast(Setting.of(predictor, value), Setting.of(predictor, reference), stratum)
    if predictor.moves in fixed or comparison.value == comparison.reference:
        raise LogitReportError(f"Give two different values of {predictor.name!r}, and leave it out of at=.")
    return comparison


def estimate_comparisons(
    model: Model, comparisons: Sequence[Contrast], level: float, interval: str
) -> pd.DataFrame:
    """Estimate one predictor's log odds ratios, with a row per comparison for each equation in turn."""
    return pd.DataFrame(estimate_contrasts(model, *contrast_rows(model, comparisons), level, interval))


def contrast_rows(model: Model, comparisons: Sequence[Contrast]) -> tuple[Array, Array]:
    """Return the comparisons as combinations of `beta`, and whether the data determine each.

    They do not if a comparison breaks a relation among the columns, as a change of city would that
    leaves the region as it was.
    """
    design = model.design
    raw = raw_design(model, [(c.value, *c.stratum) for c in comparisons])
    raw -= raw_design(model, [(c.reference, *c.stratum) for c in comparisons])
    working = thin_product(raw, design.to_raw)
    estimable = keep_relations(working, model.relations) & raw[:, design.estimable].any(axis=1)
    return model.in_each_equation(working), np.tile(estimable, len(model.compared_outcomes))


def keep_relations(contrasts: Array, relations: Array) -> Array:
    """Tell which contrasts leave every exact relation among the design's columns as it is."""
    return np.asarray(np.abs(contrasts @ relations).sum(axis=1) <= 1e-7 * np.linalg.norm(contrasts, axis=1))


def typical_values(model: Model, predictor: Predictor) -> Sequence[float]:
    """Return the codes of all levels, or the distinct quartiles, or the extremes if those coincide."""
    if predictor.levels:
        return range(len(predictor.levels))
    landmarks = measurements(model).landmarks
    quartiles = sorted(set(landmarks(predictor, [0.25, 0.5, 0.75])))
    return quartiles if len(quartiles) > 1 else sorted(set(landmarks(predictor, [0, 1])))


def raw_design(model: Model, settings: Sequence[Sequence[Setting]]) -> Array:
    """Return a design row for each list of settings, with only the columns of its first predictor filled in.

    The other settings in a list are those of the predictors that this one interacts with.
    """
    values: dict[str, Array] = {}
    for same in zip(*settings, strict=True):
        values |= same[0].predictor.columns_at(np.array([setting.raw for setting in same]))
    rows = Rows(values, np.arange(len(settings)), np.zeros(len(settings), int))
    try:
        return model.design.raw_columns(rows, settings[0][0].predictor.moves)
    except RowError as error:
        raise LogitReportError(error.problem) from None
