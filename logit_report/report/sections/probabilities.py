"""Charts of the predicted probability along one variable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.inference.diagnostics.checks import central_range
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor, moderators
from logit_report.inference.prediction.effects import adjusted_risks
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_BANDS, MOST_SERIES, Axis, Chart, Series
from logit_report.report.registry import FIGURES
from logit_report.support.linalg import Array

_MOST_MARKS = 60
_MOST_NARROW_LEVELS = 12


def _by_name(context: Context) -> dict[str, Predictor]:
    return {predictor.name: predictor for predictor in context.predictors}


@FIGURES.register("probability:VARIABLE", needs=[Need.PROBABILITIES], each=_by_name)
def probability_chart(context: Context, predictor: Predictor) -> Chart | None:
    """Each outcome has a series. A binary outcome has one for each level of an interacting variable."""
    model, words, names = context.model, context.words, context.names
    levels, strata, codes = level_settings(predictor), _strata(context, predictor), reported_outcomes(model)
    count = len(codes) * len(strata)
    if count > MOST_SERIES or count * len(levels) > _MOST_MARKS:
        return None
    points = 20 if predictor.is_curved else 12  # Each point costs a pass, and a plain sigmoid needs few.
    settings = levels or [Setting(predictor, value) for value in plotted_range(context, predictor, points)]
    values = np.array([setting.value for setting in settings])
    size, sampled = context.rows_for_passes(5 * len(settings) * len(strata))
    # Under separation an interval would take the separated rows as certain, and look far too narrow.
    has_intervals = not model.separation and bool(levels or count <= MOST_BANDS)
    series = []
    for stratum in strata:
        frame = adjusted_risks(model.fitted, settings, context.level, size, stratum)
        figures = 100 * frame[["risk", "conf_low", "conf_high"]].to_numpy(float).reshape(len(values), -1, 3)
        for code, (risk, low, high) in zip(codes, figures.transpose(1, 2, 0), strict=True):
            shown = Series("rows", risk, values + 1) if levels else Series("line", values, risk)
            if has_intervals:
                shown = replace(shown, low=low, high=high)
            if stratum or len(codes) > 1:
                shown = replace(shown, label=names.stratum(stratum) if stratum else names.outcome_value(code))
            if np.isfinite(risk).any():
                series.append(shown)
    if not series:
        return None
    caption = words(
        "figure.probability" if has_intervals else "figure.probability_alone",
        target=names.event if len(codes) == 1 else names.outcome,
        variable=names.in_sentence(predictor.expression),
        level=context.numerals.confidence,
    )
    name, caption = f"probability:{predictor.name}", " ".join([caption, *sampled])
    probability = Axis(words("figure.probability_axis"), (0, math.nan))
    if not levels:
        return Chart(name, caption, value_axis(context, predictor, values), probability, series)
    categories = [names.predictor(predictor), *("\u2003" + names.answer(level) for level in levels)]
    is_wide = len(levels) > _MOST_NARROW_LEVELS
    return Chart(name, caption, probability, Axis(), series, categories, headings=[0], wide=is_wide)


def level_settings(predictor: Predictor) -> list[Setting]:
    return [Setting(predictor, code) for code in range(len(predictor.levels or ()))]


def plotted_range(context: Context, predictor: Predictor, points: int) -> Array:
    """Evenly spaced values of a measurement. The extremes are left out, since a curve says little there."""
    return np.linspace(*central_range(context.fitted, predictor, context.rows_within(0)[0]), points)


def value_axis(context: Context, predictor: Predictor, values: Array) -> Axis:
    axis = Axis(context.names.predictor(predictor))
    if context.names.kind(predictor) != "date":
        return axis
    days = np.quantile(values, [0.1, 0.5, 0.9]).round()
    return replace(axis, ticks=[(day, context.names.value(Setting(predictor, day))) for day in days])


def _strata(context: Context, predictor: Predictor) -> Sequence[Setting | None]:
    others = moderators(predictor, context.predictors) if context.model.family.outcomes == 2 else []
    return next((levels for levels in map(level_settings, others) if 0 < len(levels) <= MOST_BANDS), [None])
