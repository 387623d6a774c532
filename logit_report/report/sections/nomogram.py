"""A nomogram's rulers: the points, each variable, the total, and the probability."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.prediction.nomogram import Scoring
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis
from logit_report.report.document.nomogram import Nomogram, Ruler
from logit_report.report.registry import FIGURES
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.capitals import capitalised
from logit_report.support.linalg import Array

_MOST_RULERS, _MOST_LEVELS = 40, 20
_WIDEST_GAP = 25  # Neighbouring numbers on a line should be at most so many points apart.
_PERCENTAGES = (50, 10, 90, 1, 99, 30, 70, 5, 95, 20, 80, 40, 60, 0.1, 99.9, 2, 98, 0.5, 0.2, 0.01)


@FIGURES.register("nomogram", needs=[Need.PROBABILITIES], needs_rows=False)
def nomogram_chart(context: Context) -> Nomogram:
    if context.chosen_cases:  # A nomogram is handed on without its caption.
        raise LogitReportError(
            "A case-control study gives no absolute risks, so it has no nomogram. If the rows were not "
            "chosen by their outcome, fit with study='cohort'."
        )
    scoring, words = Scoring(context.model), context.words
    rulers = [
        _sum_ruler(words("nomogram.points"), 100, 100),
        *(ruler for predictor in scoring.predictors for ruler in _rulers(context, scoring, predictor)),
        _sum_ruler(words("nomogram.total"), scoring.most_points, _total_width(scoring)),
        *(_probability_ruler(context, scoring, k) for k in range(context.model.family.equations)),
    ]
    if len(rulers) > _MOST_RULERS or any(len(p.levels or ()) > _MOST_LEVELS for p in scoring.predictors):
        raise LogitReportError(
            f"A nomogram can show {_MOST_RULERS} lines, and {_MOST_LEVELS} levels on each. This model needs "
            "more. Use calculator() instead."
        )
    caption = words("nomogram.caption", outcome=captions.outcome_phrase(context))
    return Nomogram("nomogram", caption, Axis(), Axis(), [], wide=True, rulers=rulers)


def _total_width(scoring: Scoring) -> float:
    step = _step(scoring.most_points / 20)
    return math.ceil(scoring.most_points / step - 1e-9) * step


def _sum_ruler(title: str, most: float, width: float) -> Ruler:
    totals = np.arange(0, width + 1e-9, _step(most / 20))
    return Ruler(title, 0, 1, [(total / width, numerals.plain(total)) for total in totals], is_sum=True)


def _rulers(context: Context, scoring: Scoring, predictor: Predictor) -> Iterator[Ruler]:
    """A curve gets a line for each stretch in which it only rises or only falls."""
    words, values = context.words, scoring.values(predictor)
    title = context.names.predictor(predictor)
    places = scoring.points(predictor, values) / 100

    def ticks(shown: Array) -> list[tuple[float, str]]:
        texts = [context.names.answer(Setting(predictor, value)) for value in shown.tolist()]
        texts = [capitalised(text, words) for text in texts] if context.for_journal else texts
        return list(zip((scoring.points(predictor, shown) / 100).tolist(), texts, strict=True))

    if predictor.levels:
        yield Ruler(title, places.min(), places.max(), sorted(ticks(values)), has_levels=True)
        return
    moves = np.flatnonzero(np.abs(np.diff(places)) > 1e-9)
    turns = moves[1:][np.diff(np.sign(np.diff(places)[moves])) != 0]
    decimals = 2 - math.floor(math.log10(np.ptp(values) or 1))
    finest = 10.0 ** -(decimals + 3)
    if scoring.is_whole(predictor) or context.names.kind(predictor) == "date":
        decimals, values, finest = min(decimals, 0), np.round(values), 1.0
    for start, end in pairwise([0, *turns, len(values) - 1]):
        ends, stretch = values[[start, end]], places[start : end + 1]
        ends = np.where([start > 0, end < len(values) - 1], ends.round(decimals), ends)
        shown = _round_values(ends[0], ends[1], 10.0**-decimals)
        for _ in range(2):  # A steep part of a curve needs finer numbers than the rest.
            rising = np.sort(shown)
            wide = np.flatnonzero(np.abs(np.diff(scoring.points(predictor, rising))) > _WIDEST_GAP)
            finer = [_round_values(rising[gap], rising[gap + 1], finest)[2:] for gap in wide]
            shown = np.concatenate([shown, *finer])
        marks = ticks(shown)
        # Where one variable has several lines, a reader must know which of them holds their value.
        own = (
            words("nomogram.stretch", name=title, low=marks[0][1], high=marks[1][1]) if turns.size else title
        )
        yield Ruler(own, stretch.min(), stretch.max(), marks)


def _round_values(low: float, high: float, finest: float) -> Array:
    """The ends, and then round numbers between them, the roundest first."""
    values = [low, high]
    for parts in (3, 12):
        step = max(_step((high - low) / parts), finest) if high > low else finest
        multiples = np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        between = [float(f"{multiple * step:.12g}") for multiple in multiples]
        if parts == 3 or not (set(values[2:]) - set(between)):
            values += between
        else:  # Steps of 5 and of 2 would mix into an uneven scale.
            values = [low, high, *between]
    return np.array(list(dict.fromkeys(values)))


def _probability_ruler(context: Context, scoring: Scoring, equation: int) -> Ruler:
    low, high = 100 * scoring.probabilities(np.array([0, scoring.most_points]))[equation]
    shown = np.array([percent for percent in _PERCENTAGES if low <= percent <= high])
    if len(shown) < 4:
        shown = _round_values(low, high, 1e-9)[2:]
    places = scoring.totals(equation, shown / 100) / _total_width(scoring)
    names = context.names
    if context.model.is_ordinal:
        title = context.words("nomogram.at_least", value=names.outcome_value(equation + 1))
    else:
        title = context.words("nomogram.probability", event=names.event)
    ticks = list(zip(places.tolist(), map(numerals.plain, shown), strict=True))
    return Ruler(title, 0, scoring.most_points / _total_width(scoring), ticks, is_sum=True)


def _step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on that is at least this."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= least * (1 - 1e-9))
