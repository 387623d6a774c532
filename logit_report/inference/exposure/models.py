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
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.formula.expressions import Call, ColumnRef, evaluate
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.main_table import Estimates, JointTest
from logit_report.inference.estimates.predictors import variables_of
from logit_report.inference.exposure.refits import (
    NO_TEST,
    RATIO_COLUMNS,
    ExposureFit,
    Ratios,
    count_fields,
    no_ratios,
    ratio_fields,
)
from logit_report.inference.exposure.spline import Shape, bends_test, fitted_curve, shape_of, spline_of
from logit_report.inference.exposure.study import Covariates, exposure_groups, is_ordered, study_of
from logit_report.inference.prediction.effects import adjusted_risks
from logit_report.inference.table1.partitions import Grouping
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.progress import track


@dataclass(frozen=True)
class Stage:
    """The results of one model. A part is None where the exposure has no such form."""

    covariates: Covariates
    linear: Ratios | None = None
    groups: Ratios | None = None
    joint: JointTest | None = None  # This tests all the groups together.
    trend: JointTest | None = None
    nonlinear: JointTest | None = None
    overall: JointTest | None = None  # This tests the whole spline.
    curve: Array | None = None  # `fitted_curve` describes its layout.
    shape: Shape | None = None


@once
def stages_of(model: FittedModel, level: float, interval: str) -> list[Stage]:
    whole = Estimates(model, level, interval)
    return [_stage(whole, covariates) for covariates in track(study_of(model).stages, "Exposure models")]


def exposure_frame(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    stages = enumerate(stages_of(model, level, interval), 1)
    records = [{"model": number, **record} for number, stage in stages for record in _records(model, stage)]
    frame = pd.DataFrame(records, columns=["model", "outcome", "contrast", *RATIO_COLUMNS])
    return frame if model.is_multinomial else frame.drop(columns="outcome")


@once
def group_counts(model: FittedModel) -> tuple[Array, Array]:
    """Observations by the exposure's group and the outcome, without and with weights."""
    groups = exposure_groups(model)
    assert groups is not None
    return groups.counts(model)


def _stage(whole: Estimates, covariates: Covariates) -> Stage:
    """A form of the exposure that cannot be fitted leaves its own cells empty, and no others."""
    model, stage = whole.model.fitted, Stage(covariates)
    study, fitted = study_of(model), partial(ExposureFit.of, whole, covariates=covariates)
    if study.is_measured:
        stage = replace(stage, linear=no_ratios(model, study.factor))
        with suppress(LogitReportError):
            stage = replace(stage, linear=fitted(study.factor).ratios(study.unit))
    if groups := exposure_groups(model):
        stage = replace(stage, groups=no_ratios(model, groups.factor), joint=NO_TEST)
        with suppress(LogitReportError):
            fit = fitted(study.as_in_formula(groups.factor))
            stage = replace(stage, groups=fit.ratios(), joint=fit.test())
    if trend := _trend_factor(model):
        stage = replace(stage, trend=NO_TEST)
        with suppress(LogitReportError):
            stage = replace(stage, trend=fitted(trend).test())
    if spline := spline_of(model):
        stage = replace(stage, nonlinear=NO_TEST, overall=NO_TEST)
        with suppress(LogitReportError):
            fit = fitted(spline.factor)
            curve = fitted_curve(fit, spline)
            shape = shape_of(fit, spline, curve)
            stage = replace(stage, nonlinear=bends_test(fit), overall=fit.test(), curve=curve, shape=shape)
    return stage


def _records(model: FittedModel, stage: Stage) -> Iterator[dict[str, Any]]:
    everyone, groups = model.dataset.frequency, exposure_groups(model)
    for equation, outcome in enumerate(model.compared_outcomes):
        rows = [("linear", everyone, stage.linear[equation][0])] if stage.linear else []
        if groups and stage.groups:
            labels = map(str, groups.levels.labels[1:])
            rows += zip(labels, group_counts(model)[0][1:], stage.groups[equation], strict=True)
        for contrast, counts, estimate in rows:
            described = {"outcome": outcome, "contrast": contrast}
            yield described | count_fields(model, counts, equation) | ratio_fields(estimate)
    for contrast, test in {"trend": stage.trend, "nonlinear": stage.nonlinear}.items():
        if test:
            yield {"contrast": contrast, **count_fields(model, everyone, None), "p_value": test.p_value}


@once
def _trend_factor(model: FittedModel) -> Factor | None:
    """The term for the test of trend. It scores each group by its median, or an ordered level by its rank."""
    study, groups = study_of(model), exposure_groups(model)
    if groups is None or len(groups) < 3:
        return None
    if study.is_measured:
        each = (Distribution(rows, study.exposure.values) for rows in groups.divided(model.rows))
        scores = np.concatenate([distribution.weighted_quantiles([0.5]) for distribution in each])
    elif is_ordered(model, study.exposure):
        scores = np.argsort(groups.levels.natural).astype(float)
    else:
        return None
    node = Call("trend", partial(_scores, groups, scores), tuple(map(ColumnRef, groups.expression.variables)))
    return Factor(Expression(f"trend({groups.name})", node))


def _scores(groups: Grouping, scores: Array, *values: Array) -> Array:
    columns = dict(zip(groups.expression.variables, values, strict=True))
    keys = values[0] if groups.expression.column else evaluate(groups.expression.node, columns)
    return np.asarray(scores[groups.levels.codes(keys)])


@once
def risks_of(model: FittedModel, level: float) -> pd.DataFrame:
    """`adjusted_risks` in each of the exposure's groups, with the reference first."""
    study, groups = study_of(model), exposure_groups(model)
    assert groups is not None
    exposure = study.exposure
    if study.is_measured:  # The full model is refitted with the groups in place of the number.
        factor = study.as_in_formula(groups.factor)
        model = ExposureFit.of(Estimates(model, level, "wald"), factor, study.stages[-1]).model
        exposure = next(predictor for predictor in variables_of(model) if factor in predictor.factors)
    return adjusted_risks(model, [Setting(exposure, code) for code in range(len(groups))], level)
