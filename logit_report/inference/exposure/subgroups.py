"""The exposure's odds ratio within subgroups, and the tests of whether it differs between them.

Each subgroup has a fit of its own, and so its own slopes for the covariates. The test of interaction must
compare those very ratios, so it comes from the model in which the subgroup variable multiplies every term.
With common slopes, a confounder whose effect differs between subgroups would pass for an interaction.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.data.levels import Levels
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.main_table import Estimates, JointTest
from logit_report.inference.exposure.refits import (
    NO_TEST,
    RATIO_COLUMNS,
    ExposureFit,
    Ratios,
    Slopes,
    count_fields,
    no_ratios,
    ratio_fields,
)
from logit_report.inference.exposure.study import Covariates, exposure_groups, study_of, subgroupings, without
from logit_report.inference.hypotheses.lone_clusters import levels_in_one_cluster
from logit_report.inference.hypotheses.wald import wald_test
from logit_report.inference.table1.partitions import Grouping
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.progress import track

_FEWEST_EVENTS = 5
_FEWEST_FOR_SANDWICH = 15
Problem = Literal[
    "empty", "no_events", "all_events", "lacks_outcome", "too_small", "one_cluster", "separated", "unfitted"
]


@dataclass(frozen=True)
class Subgroup:
    """One subgroup's counts by outcome, without and with weights, and its ratios or why it has none."""

    code: int
    counts: Array
    weights: Array
    ratios: Ratios
    problem: Problem | None = None
    slopes: Slopes | None = None

    @property
    def has_ratio(self) -> bool:
        return any(estimate.estimable for some in self.ratios for estimate in some)


@dataclass(frozen=True)
class Division:
    """The subgroups of one variable or condition, in their natural order."""

    grouping: Grouping
    subgroups: Sequence[Subgroup]
    interaction: JointTest
    unknown: float  # So many observations are in none of the subgroups.
    corrected_p: float = math.nan  # This is the interaction's P after Holm's correction.


@once
def divisions_of(model: FittedModel, level: float, interval: str) -> list[Division]:
    whole = Estimates(model, level, interval)
    found = [_division(whole, grouping) for grouping in track(subgroupings(model), "Subgroups")]
    corrected = holm(np.array([division.interaction.p_value for division in found]))
    return [replace(division, corrected_p=p) for division, p in zip(found, corrected, strict=True)]


def fewest_events(model: FittedModel) -> int:
    """How many events, and non-events, a subgroup needs to have a ratio and to enter the test.

    A sandwich that ignores leverage needs more. The fit bends towards a few events and shrinks their
    residuals, so that with under 15 a 95% interval misses up to 12% of the time.
    """
    return _FEWEST_FOR_SANDWICH if model.variance.kind in ("survey", "CR1", "HC0", "HC1") else _FEWEST_EVENTS


def holm(p_values: Array) -> Array:
    """Holm's step-down correction. A test that could not be made does not count as one."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


@once
def counts_by_arm(model: FittedModel, grouping: Grouping) -> tuple[Array, Array]:
    """Observations by the exposure's group, the subgroup and the outcome, without and with weights."""
    arms = exposure_groups(model)
    assert arms is not None
    counts, weights = zip(*(grouping.counts(model, rows) for rows in arms.divided(model.rows)), strict=True)
    return np.array(counts), np.array(weights)


def subgroup_frame(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    """The frame of `subgroups()`. It names each row's contrast and outcome only where there are several."""
    records = [record for one in divisions_of(model, level, interval) for record in _records(model, one)]
    is_needed = {"outcome": model.is_multinomial, "contrast": len(study_of(model).exposure.levels or ()) > 2}
    names = ["variable", "level", *filter(is_needed.get, is_needed), *RATIO_COLUMNS, "p_interaction"]
    return pd.DataFrame(records, columns=names)


def _records(model: FittedModel, division: Division) -> Iterator[dict[str, Any]]:
    levels, grouping = study_of(model).exposure.levels, division.grouping
    contrasts = list(map(str, levels.labels[1:])) if levels else ["linear"]
    for subgroup in division.subgroups:
        for equation, outcome in enumerate(model.compared_outcomes):
            for contrast, estimate in zip(contrasts, subgroup.ratios[equation], strict=True):
                yield {
                    "variable": grouping.name,
                    "level": grouping.label(subgroup.code),
                    "outcome": outcome,
                    "contrast": contrast,
                    **count_fields(model, subgroup.counts, equation),
                    **ratio_fields(estimate),
                    "p_interaction": division.interaction.p_value,
                }


def _division(whole: Estimates, grouping: Grouping) -> Division:
    model = whole.model.fitted
    counts, weights = grouping.counts(model)
    is_lone = levels_in_one_cluster(model, grouping.codes, len(grouping))
    nothing = no_ratios(model, study_of(model).factor)
    subgroups = [
        Subgroup(code, counts[code], weights[code], nothing, _problem_of(model, counts[code], is_lone[code]))
        for code in grouping.levels.natural
    ]
    estimated = _within_matched_sets if model.options.matched else _fitted_apart
    unknown = round(float(model.dataset.frequency.sum() - counts.sum()), 6)
    return Division(grouping, *estimated(whole, grouping, subgroups), unknown)


def _problem_of(model: FittedModel, counts: Array, is_lone: bool) -> Problem | None:
    if not counts.any():
        return "empty"
    if not counts.all():
        return "lacks_outcome" if len(counts) > 2 else "no_events" if counts[0] else "all_events"
    if model.family.limiting_events(counts) < fewest_events(model):
        return "too_small"
    return "one_cluster" if is_lone else None


def _fitted_apart(
    whole: Estimates, grouping: Grouping, subgroups: Sequence[Subgroup]
) -> tuple[list[Subgroup], JointTest]:
    fitted = [one if one.problem else _own_fit(whole, grouping, one) for one in subgroups]
    compared = [one for one in fitted if one.has_ratio]
    if len(compared) < 2:
        return fitted, NO_TEST
    slopes = [one.slopes for one in compared if one.slopes]
    if len(slopes) == len(compared) and _are_independent(whole):
        return fitted, JointTest(_heterogeneity(slopes))
    try:
        fit, factor = _interaction_fit(whole, grouping, compared)
        return fitted, fit.test(factor)
    except LogitReportError:
        return fitted, NO_TEST


def _own_fit(whole: Estimates, grouping: Grouping, subgroup: Subgroup) -> Subgroup:
    model, members = whole.model.fitted, partial(_is_in, grouping, [subgroup.code])
    study, events = study_of(model), model.family.limiting_events(subgroup.counts)
    try:
        fit = ExposureFit.of(whole, study.factor, _within(model, grouping), members)
        if events <= len(fit.model.places_of(fit.model.terms)) / len(model.compared_outcomes):
            return replace(subgroup, problem="too_small")
        return replace(_with_ratios(subgroup, fit.ratios(study.unit)), slopes=fit.slopes())
    except LogitReportError:
        return replace(subgroup, problem="unfitted")


def _within_matched_sets(
    whole: Estimates, grouping: Grouping, subgroups: Sequence[Subgroup]
) -> tuple[list[Subgroup], JointTest]:
    """A fit to each subgroup would part cases from their controls, so one model gives all the ratios.

    If the members of a set are always in the same subgroup, these ratios are those of separate fits.
    """
    modelled = [one for one in subgroups if one.counts.all()]  # Small ones stay in, to keep the sets whole.
    shown = {one.code: place for place, one in enumerate(modelled) if not one.problem}
    if not shown:
        return list(subgroups), NO_TEST
    try:
        fit, factor = _interaction_fit(whole, grouping, modelled)
    except LogitReportError:
        return [replace(one, problem=one.problem or "unfitted") for one in subgroups], NO_TEST
    unit = study_of(whole.model.fitted).unit
    columns = {code: fit.columns_where(factor, place) for code, place in shown.items()}
    fitted = [
        _with_ratios(one, fit.ratios(unit, columns[one.code])) if one.code in shown else one
        for one in subgroups
    ]
    if len(shown) < 2:
        return fitted, NO_TEST
    if len(shown) == len(modelled):
        return fitted, fit.test(factor)
    differences = np.concatenate(np.diff(list(columns.values()), axis=0))
    return fitted, JointTest(wald_test(fit.model, differences[fit.are_identified(differences)]))


def _with_ratios(subgroup: Subgroup, ratios: Ratios) -> Subgroup:
    is_separated = any(one.estimable and not np.isfinite(one.value) for some in ratios for one in some)
    return replace(subgroup, ratios=ratios, problem="separated" if is_separated else None)


def _interaction_fit(
    whole: Estimates, grouping: Grouping, subgroups: Sequence[Subgroup]
) -> tuple[ExposureFit, Factor]:
    """The model in which these subgroups multiply every term, and the factor that names them."""
    model, levels, codes = whole.model, grouping.levels, [one.code for one in subgroups]
    kept = Levels(tuple(levels.labels[code] for code in codes), levels.keys[codes], tuple(range(len(codes))))
    factor = Factor(replace(grouping.expression, name=f"subgroup({grouping.name})"), kept)
    exposure, covariates = study_of(model.fitted).factor, _within(model.fitted, grouping)
    products = [(*term, factor) for term in [(), *covariates, (exposure,)]] if len(codes) > 1 else []
    is_everyone = math.isclose(sum(one.counts.sum() for one in subgroups), model.dataset.frequency.sum())
    where = None if is_everyone else partial(_is_in, grouping, codes)
    return ExposureFit.of(whole, exposure, (*covariates, *products), where), factor


def _are_independent(whole: Estimates) -> bool:
    """Whether Wald's test is wanted, and the subgroups' estimates are independent, as Cochran's Q assumes."""
    model = whole.model.fitted
    is_sandwich = model.variance.model_based is not None
    return whole.interval == "wald" and not (is_sandwich or model.options.group or model.imputations)


def _heterogeneity(slopes: Sequence[Slopes]) -> HypothesisTest:
    """Cochran's Q, which is Wald's test in the interaction model and saves fitting that wide model."""
    values = np.array([one.values for one in slopes])
    precisions = np.linalg.inv([one.covariance for one in slopes])
    common = np.linalg.solve(precisions.sum(axis=0), np.einsum("kij,kj->i", precisions, values))
    statistic = np.einsum("ki,kij,kj->", values - common, precisions, values - common)
    return HypothesisTest.of(float(statistic), values.size - len(common), math.inf)


def _within(model: FittedModel, grouping: Grouping) -> Covariates:
    """The covariates within a subgroup. A category is constant there, but a measurement still varies."""
    covariates = study_of(model).stages[-1]
    return without(covariates, grouping.name) if grouping.is_of_values else covariates


def _is_in(grouping: Grouping, codes: Sequence[int], rows: Rows) -> Array:
    return np.isin(grouping.codes(rows), codes)
