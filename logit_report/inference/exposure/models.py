"""The exposure from the crude model to the full one: per unit, by group, as a trend and as a spline."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.rows import Rows
from logit_report.data.levels import raw_values
from logit_report.encoding.factors import Factor
from logit_report.encoding.transforms import learn
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.formula.expressions import Call, ColumnRef, Constant, Node, evaluate
from logit_report.formula.learnt import Curve, curve_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import Setting, reference_value
from logit_report.inference.estimates.main_table import Estimates, JointTest
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.exposure.refits import (
    NO_TEST,
    ExposureFit,
    Ratios,
    count_fields,
    no_ratios,
    ratio_fields,
)
from logit_report.inference.exposure.study import Covariates, exposure_groups, is_ordered, study_of
from logit_report.inference.hypotheses.wald import Wald, wald_test
from logit_report.inference.prediction.effects import adjusted_risks
from logit_report.inference.table1.partitions import Grouping
from logit_report.support.linalg import Array
from logit_report.support.progress import track

_POINTS = 81
_BARS = 40


@dataclass(frozen=True)
class Stage:
    """One model. Each part is None where the exposure has no such form."""

    covariates: Covariates
    linear: Ratios | None
    groups: Ratios | None
    joint: JointTest | None  # of the groups
    trend: JointTest | None
    nonlinear: JointTest | None
    overall: JointTest | None  # of the spline
    curve: Array | None  # the spline's log odds ratios: equations × (estimate, low, high) × `Spline.grid`


@dataclass(frozen=True)
class Spline:
    """All values are in the measurement's own units. The grid leaves out the outer 1% on each side."""

    factor: Factor
    knots: Array
    reference: float
    grid: Array
    changes: Array  # of the basis, from the reference to each point of the grid


@once_per_model
def stages_of(model: FittedModel, level: float, interval: str) -> list[Stage]:
    whole = Estimates(model, level, interval)
    return [_stage(whole, covariates) for covariates in track(study_of(model).stages, "Exposure models")]


def exposure_frame(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    stages = enumerate(stages_of(model, level, interval), 1)
    records = [{"model": number, **record} for number, stage in stages for record in _records(model, stage)]
    names = [
        "model",
        "outcome",
        "contrast",
        "nobs",
        "events",
        "odds_ratio",
        "conf_low",
        "conf_high",
        "p_value",
    ]
    frame = pd.DataFrame(records, columns=names)
    return frame if model.is_multinomial else frame.drop(columns="outcome")


@once_per_model
def group_counts(model: FittedModel) -> tuple[Array, Array]:
    groups = exposure_groups(model)
    assert groups is not None
    return groups.counts(model)


@once_per_model
def spline_of(model: FittedModel) -> Spline | None:
    """The formula's own rcs(), or else one with four knots. None for a factor, or for too few values."""
    study = study_of(model)
    factor = _spline_factor(model) if study.is_measured else None
    if factor is None or (curve := curve_of(factor.expression.node)) is None:
        return None
    quantity = Predictor(study.quantity, (), ())
    low, median, high = quantity.distribution(model).weighted_quantiles([0.01, 0.5, 0.99])
    if low == high:
        extent = quantity.distribution(model).extent()
        low, high = extent.low, extent.high
    is_banded = any(form.levels for form in study.forms)  # then reference= names a band
    chosen = (
        curve.reference
        if is_banded
        else reference_value(model, replace(quantity, factors=tuple(study.forms)))
    )
    reference = _memorable(median, high - low) if chosen is None else chosen
    knots = _knots_in_own_units(model, curve)
    grid = np.linspace(min(low, reference, *knots), max(high, reference, *knots), _POINTS)
    grid = np.union1d(grid, [reference])
    basis = curve.basis(_at(model, curve.argument, grid))
    return Spline(factor, knots, reference, grid, (basis - basis[:, grid == reference]).T)


@once_per_model
def histogram_of(model: FittedModel) -> tuple[Array, Array]:
    """Edges over the spline's grid, and the percentage of all observations between them."""
    spline, quantity = spline_of(model), study_of(model).quantity
    assert spline is not None
    low, high = spline.grid[[0, -1]]
    bars = int(np.clip(np.sqrt(model.dataset.nobs), 8, _BARS))
    edges = np.linspace(low, high, bars + 1)
    if not (raw_values(quantity, model.dataset.pilot) % 1).any():  # each bar takes equally many whole numbers
        width = np.ceil((high - low) / bars)
        edges = np.arange(np.ceil(low) - 0.5, high + width, width)
    weights = model.rows.sum(
        lambda rows: np.histogram(raw_values(quantity, rows), edges, weights=rows.weights)[0]
    )
    return edges, 100 * weights / model.dataset.weights.sum()


def _stage(whole: Estimates, covariates: Covariates) -> Stage:
    model = whole.model
    study, groups, trend, spline = (
        study_of(model),
        exposure_groups(model),
        _trend_factor(model),
        spline_of(model),
    )
    parts: dict[str, Any] = dict.fromkeys(
        ["linear", "groups", "joint", "trend", "nonlinear", "overall", "curve"]
    )
    # A form that cannot be fitted leaves its own cells empty, and no others.
    if study.is_measured:
        parts["linear"] = no_ratios(model, study.factor)
        with suppress(LogitReportError):
            parts["linear"] = ExposureFit.of(whole, study.factor, covariates).ratios(study.unit)
    if groups:
        factor = study.as_in_formula(groups.factor)
        parts |= {"groups": no_ratios(model, groups.factor), "joint": NO_TEST}
        with suppress(LogitReportError):
            fit = ExposureFit.of(whole, factor, covariates)
            parts |= {"groups": fit.ratios(), "joint": fit.test()}
    if trend:
        parts["trend"] = NO_TEST
        with suppress(LogitReportError):
            parts["trend"] = ExposureFit.of(whole, trend, covariates).test()
    if spline:
        parts |= {"nonlinear": NO_TEST, "overall": NO_TEST}
        with suppress(LogitReportError):
            fit = ExposureFit.of(whole, spline.factor, covariates)
            parts |= {"nonlinear": _bends_test(fit), "overall": fit.test(), "curve": _curve(fit, spline)}
    return Stage(covariates, **parts)


def _records(model: FittedModel, stage: Stage) -> Iterator[dict[str, Any]]:
    everyone, groups = model.dataset.frequency, exposure_groups(model)
    for equation, outcome in enumerate(model.compared_outcomes):
        rows = []
        if stage.linear:
            rows.append(("linear", everyone, stage.linear[equation][0]))
        if groups and stage.groups:
            labels = map(str, groups.levels.labels[1:])
            rows += zip(labels, group_counts(model)[0][1:], stage.groups[equation], strict=True)
        for contrast, counts, estimate in rows:
            described = {"outcome": outcome, "contrast": contrast}
            yield described | count_fields(model, counts, equation) | ratio_fields(estimate)
    for contrast, test in {"trend": stage.trend, "nonlinear": stage.nonlinear}.items():
        if test:
            yield {"contrast": contrast, **count_fields(model, everyone, None), "p_value": test.p_value}


@once_per_model
def _trend_factor(model: FittedModel) -> Factor | None:
    """One number for each group: a measurement's median in it, or an ordered level's rank."""
    study, groups = study_of(model), exposure_groups(model)
    if groups is None or len(groups) < 3:
        return None
    if study.is_measured:
        scores = np.array([_median(model, groups, code) for code in range(len(groups))])
    elif is_ordered(model, study.exposure):
        scores = np.argsort(groups.levels.natural).astype(float)
    else:
        return None
    columns = tuple(map(ColumnRef, groups.expression.variables))
    return Factor(
        Expression(f"trend({groups.name})", Call("trend", partial(_scores, groups, scores), columns))
    )


def _median(model: FittedModel, groups: Grouping, code: int) -> float:
    exposure = study_of(model).exposure
    members = model.rows.map(partial(_members, groups, code))
    return float(Distribution(members, exposure.values).weighted_quantiles([0.5])[0])


def _members(groups: Grouping, code: int, rows: Rows) -> Rows:
    return rows.where(groups.codes(rows) == code)


def _scores(groups: Grouping, scores: Array, *values: Array) -> Array:
    columns = dict(zip(groups.expression.variables, values, strict=True))
    keys = values[0] if groups.expression.column else evaluate(groups.expression.node, columns)
    return np.asarray(scores[groups.levels.codes(keys)])


def _spline_factor(model: FittedModel) -> Factor | None:
    study = study_of(model)
    for form in study.forms:
        curve = curve_of(form.expression.node)
        if curve and curve.kind == "rcs" and form.variables == study.quantity.variables:
            return form
    number = study.exposure.expression
    name = f"rcs({number.name}, 4)"
    try:
        node = learn(Call("rcs", None, (number.node, Constant(4))), model.rows, name)
    except LogitReportError:
        return None
    curve = curve_of(node)
    assert curve is not None
    return Factor(Expression(name, node), None, tuple(f"[{k}]" for k in range(1, len(curve.knots))))


def _at(model: FittedModel, argument: Node, values: Array) -> Array:
    """A spline's argument, such as log(x), at these values of the measurement."""
    name = study_of(model).quantity.column
    return np.asarray(evaluate(argument, {name: values})) if name else values


def _knots_in_own_units(model: FittedModel, curve: Curve) -> Array:
    """Those of rcs(log(x)) are found among the values of x. A function that turns back has none."""
    quantity = study_of(model).quantity
    if curve.is_of_column or not quantity.column:
        return np.array(curve.knots)
    values, _ = Predictor(quantity, (), ()).distribution(model).tally()
    transformed = _at(model, curve.argument, values)
    if transformed[0] > transformed[-1]:
        values, transformed = values[::-1], transformed[::-1]
    if (np.diff(transformed) < 0).any():
        return np.empty(0)
    return np.sort(np.interp(curve.knots, transformed, values))


def _memorable(value: float, spread: float) -> float:
    """Rounded to about a hundredth of the spread, and never to zero, which a logarithm could not take."""
    return round(float(value), 2 - int(np.floor(np.log10(spread)))) or float(value)


def _bends_test(fit: ExposureFit) -> JointTest:
    """The first column of the basis is the straight line."""
    bends = fit.columns[1:]
    if not fit.are_identified(fit.columns).all():
        return NO_TEST
    return JointTest(wald_test(fit.model, fit.model.in_each_equation(bends)))


def _curve(fit: ExposureFit, spline: Spline) -> Array | None:
    model = fit.model
    contrasts = model.in_each_equation(spline.changes @ fit.columns)
    if model.diverges(contrasts) or not fit.are_identified(fit.columns).all():
        return None
    wald = Wald(*model.combine(contrasts, np.ones(len(contrasts), bool)))
    figures = np.array([wald.estimate, *wald.limits(fit.estimates.level)]).reshape(3, -1, len(spline.grid))
    figures[..., spline.grid == spline.reference] = 0
    return figures.transpose(1, 0, 2)


@once_per_model
def risks_of(model: FittedModel, level: float) -> pd.DataFrame:
    """`adjusted_risks` at each level of a factor exposure, with the reference first."""
    exposure = study_of(model).exposure
    return adjusted_risks(
        model, [Setting(exposure, code) for code in range(len(exposure.levels or ()))], level
    )
