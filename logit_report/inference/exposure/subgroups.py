"""The exposure's odds ratio within subgroups, and the tests of whether it differs between them."""

from __future__ import annotations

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
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.inference.estimates.main_table import Estimates, JointTest
from logit_report.inference.exposure.refits import (
    NO_TEST,
    ExposureFit,
    Ratios,
    count_fields,
    no_ratios,
    ratio_fields,
)
from logit_report.inference.exposure.study import Covariates, study_of, subgroupings, without
from logit_report.inference.hypotheses.lone_clusters import in_one_cluster
from logit_report.inference.table1.partitions import Grouping
from logit_report.support.linalg import Array
from logit_report.support.progress import track

FEWEST_EVENTS = 5
FEWEST_FOR_SANDWICH = 20  # events
Problem = Literal[
    "empty", "no_events", "all_events", "lacks_outcome", "too_small", "one_cluster", "separated", "unfitted"
]


@dataclass(frozen=True)
class Subgroup:
    code: int
    counts: Array  # by outcome
    weights: Array
    ratios: Ratios
    problem: Problem | None = None
    is_fragile: bool = False  # its sandwich rests on so few events that the interval tends to be too narrow


@dataclass(frozen=True)
class Division:
    """The subgroups of one variable or condition, in their natural order."""

    grouping: Grouping
    subgroups: Sequence[Subgroup]
    interaction: JointTest
    unknown: float  # observations in none of them


@once_per_model
def divisions_of(model: FittedModel, level: float, interval: str) -> list[Division]:
    whole = Estimates(model, level, interval)
    return [_division(whole, grouping) for grouping in track(subgroupings(model), "Subgroups")]


def subgroup_frame(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    """With a column `contrast` if the exposure has more than two levels, and `outcome` if that has."""
    levels = study_of(model).exposure.levels
    names = ["variable", "level"]
    if model.is_multinomial:
        names.append("outcome")
    if levels and len(levels) > 2:
        names.append("contrast")
    names += ["nobs", "events", "odds_ratio", "conf_low", "conf_high", "p_value", "p_interaction"]
    divisions = divisions_of(model, level, interval)
    return pd.DataFrame([record for one in divisions for record in _records(model, one)], columns=names)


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
    model = whole.model
    counts, weights = grouping.counts(model)
    (is_lone,) = in_one_cluster(model, [(grouping.codes, len(grouping))])
    subgroups = [
        _subgroup(whole, grouping, k, counts[k], weights[k], is_lone[k]) for k in grouping.levels.natural
    ]
    # Where everyone has the same outcome, nothing can be learnt about the exposure. From a single cluster,
    # nothing can be learnt about the error, and a test that used it would reject far too often.
    informative = np.flatnonzero((np.count_nonzero(counts, axis=1) > 1) & ~is_lone)
    unknown = float(model.dataset.frequency.sum() - counts.sum())
    is_everyone = unknown < 1e-6 and len(informative) == len(grouping)
    test = _interaction(whole, grouping, informative, is_everyone) if len(informative) > 1 else NO_TEST
    return Division(grouping, subgroups, test, round(unknown, 6))


def _subgroup(
    whole: Estimates, grouping: Grouping, code: int, counts: Array, weights: Array, is_lone: bool
) -> Subgroup:
    model, study = whole.model, study_of(whole.model)
    failed = partial(Subgroup, code, counts, weights, no_ratios(model, study.factor))
    if problem := _problem_of(model, counts):
        return failed(problem)
    if is_lone:
        return failed("one_cluster")
    events = model.family.limiting_events(counts)
    try:
        fit = ExposureFit.of(whole, study.factor, _within(model, grouping), partial(_is_in, grouping, [code]))
        slopes = len(fit.model.places_of(fit.model.terms)) / len(model.compared_outcomes)
        if events <= slopes:
            return failed("too_small")
        ratios = fit.ratios(study.unit)
    except LogitReportError:
        return failed("unfitted")
    is_separated = any(e.estimable and not np.isfinite(e.value) for some in ratios for e in some)
    is_fragile = model.variance.kind in ("survey", "CR1", "HC0", "HC1") and events < FEWEST_FOR_SANDWICH
    return Subgroup(code, counts, weights, ratios, "separated" if is_separated else None, is_fragile)


def _problem_of(model: FittedModel, counts: Array) -> Problem | None:
    if not counts.any():
        return "empty"
    if not counts.all():
        return "lacks_outcome" if len(counts) > 2 else "no_events" if counts[0] else "all_events"
    return "too_small" if model.family.limiting_events(counts) < FEWEST_EVENTS else None


def _within(model: FittedModel, grouping: Grouping) -> Covariates:
    """A category is constant in its subgroup. A measurement still varies there, and stays a covariate."""
    covariates = study_of(model).stages[-1]
    return without(covariates, grouping.name) if grouping.is_of_values else covariates


def _interaction(whole: Estimates, grouping: Grouping, codes: Array, is_everyone: bool) -> JointTest:
    study, levels = study_of(whole.model), grouping.levels
    kept = Levels(tuple(levels.labels[k] for k in codes), levels.keys[codes], tuple(range(len(codes))))
    factor = Factor(replace(grouping.expression, name=f"subgroup({grouping.name})"), kept)
    # The subgroups' own term takes the place of one that it would repeat.
    covariates = [
        term
        for term in study.stages[-1]
        if not (grouping.is_of_values and all(f.variables == (grouping.name,) for f in term))
    ]
    terms = ((factor,), *covariates, (study.factor, factor))
    where = None if is_everyone else partial(_is_in, grouping, codes.tolist())
    try:
        return ExposureFit.of(whole, study.factor, terms, where).test(factor)
    except LogitReportError:
        return NO_TEST


def _is_in(grouping: Grouping, codes: Sequence[int], rows: Rows) -> Array:
    return np.isin(grouping.codes(rows), codes)
