"""What the learning rate does, with two sliders that move the path over the loss and the fitted curve."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logit_report.families.base import sigmoid
from logit_report.report.document.chart import Axis, Chart, Contours, Series
from logit_report.report.document.elements import Element, Explorer, Figures, Maths, Slider
from logit_report.report.sections.probabilities import value_axis
from logit_report.report.textbook.derivations import derivation
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.textbook.notation import abreast, fraction, number
from logit_report.report.textbook.shares import Split, probability_axis, span
from logit_report.report.textbook.walk import Run
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array

_STEPS = 40
_CONTOUR_GRID = 25
_MULTIPLES = (0.02, 0.05, 0.2, 0.5, 0.9, 1.4, 1.85, 2.3, 3.2)  # The slider's rates, as multiples of 1/λ.
_COMPARED_MULTIPLES, _COMPARED_STEPS = (0.02, 0.5, 1.85, 2.3), 20


def learning_rate(lesson: Lesson) -> Iterator[Element]:
    walk = lesson.walk
    if walk.main.arrived and not walk.main.steps:
        yield lesson.say("no_descent")
        return
    if lesson.model.separation:
        yield lesson.say("rates_separated")
        yield _explorer(lesson)
        return
    steepest, overshoots = number(walk.steepest, 4, 0), 1 / walk.steepest
    yield lesson.say("curvature")
    limits = [
        rf"\frac{{{k}}}{{\lambda}} = {fraction(k, steepest)} = {number(k * overshoots, 3, 0)}" for k in (1, 2)
    ]
    yield Maths([abreast(rf"\lambda = {steepest}", *limits)], worked=True)
    once, twice = (numerals.significant(k * overshoots, 3) for k in (1, 2))
    yield lesson.say("rates", overshoots=once, fails=twice)
    if lesson.model.is_ordinal:
        yield lesson.say("rates_ordinal")
    yield derivation(lesson, "rate")
    yield _explorer(lesson)
    runs = [walk.run(_rounded(multiple * overshoots), _COMPARED_STEPS) for multiple in _COMPARED_MULTIPLES]
    series = [
        Series("path", range(run.steps + 1), run.losses, label=f"α = {numerals.plain(run.rate)}")
        for run in runs
    ]
    yield Figures([Chart("rates", lesson.text("figure_rates"), *_loss_axes(lesson), series)])


def _explorer(lesson: Lesson) -> Explorer:
    walk, main = lesson.walk, lesson.walk.main
    unit = walk.safe_rate if lesson.model.separation else 1 / walk.steepest
    rates = sorted({main.rate, *(_rounded(multiple * unit) for multiple in _MULTIPLES)})
    runs = [walk.run(rate, _STEPS) for rate in rates]
    chosen = runs[rates.index(main.rate)]
    places = _places(lesson)
    charts = [_path_chart(lesson, chosen, places), _loss_chart(lesson, chosen)]
    curves = np.zeros((2, len(walk.start) + 1))
    if lesson.slopes:
        chart, curves = _curve_chart(lesson, chosen)
        charts.append(chart)
    readings = [[_readings(lesson, run, step, places) for step in range(run.steps + 1)] for run in runs]
    labels = [lesson.text("loss_column"), *(lesson.coefficients[k].plain_symbol(lesson.b) for k in places)]
    sliders = [
        Slider(lesson.text("rate"), [_rate_text(lesson, run) for run in runs], rates.index(main.rate)),
        Slider(lesson.text("step"), list(map(str, range(_STEPS + 1))), _STEPS),
    ]
    frames = {
        "runs": [_frames(run, places, curves) for run in runs],
        "readings": [list(map(" ".join, run)) for run in readings],
    }
    shown = list(zip(labels, readings[sliders[0].start][-1], strict=True))
    return Explorer("descent", lesson.text("hint_descent"), sliders, shown, charts, frames)


def _rounded(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")


def _loss_axes(lesson: Lesson) -> tuple[Axis, Axis]:
    return Axis(lesson.text("step"), whole=True), Axis(lesson.text("loss_column"))


def _loss_chart(lesson: Lesson, run: Run) -> Chart:
    """The loss by step, with room above its start, where too large a learning rate takes it."""
    walk, (x, y) = lesson.walk, _loss_axes(lesson)
    first, lowest = run.losses[0], min(walk.loss(walk.goal), run.losses.min())
    fall = max(first - lowest, 1e-6)
    axes = replace(x, limits=(-1, _STEPS + 1)), replace(y, limits=(lowest - 0.1 * fall, first + 0.6 * fall))
    series = [Series("path", range(run.steps + 1), run.losses, colour=1, live=True)]
    caption = lesson.text("figure_loss")
    if not lesson.model.separation:
        series.insert(0, Series("guide", [-1, _STEPS + 1], [lowest, lowest]))
        caption += " " + lesson.text("figure_lowest")
    return Chart("loss", caption, *axes, series)


def _places(lesson: Lesson) -> list[int]:
    """The two coefficients that lower the loss most on their way."""
    walk = lesson.walk
    moves = np.abs(walk.goal - walk.start) * walk.sizes
    return sorted(np.argsort(-moves.round(9), kind="stable")[:2].tolist())


def _rate_text(lesson: Lesson, run: Run) -> str:
    walk, rate = lesson.walk, numerals.plain(run.rate)
    if run.was_stopped:
        return lesson.text("rate_stops", rate=rate)
    if lesson.model.separation or run.rate <= 1 / walk.steepest:
        return rate
    return lesson.text("rate_fails" if walk.never_settles(run.rate) else "rate_overshoots", rate=rate)


def _readings(lesson: Lesson, run: Run, step: int, places: Sequence[int]) -> list[str]:
    return [lesson.shown(value).text for value in (run.losses[step], *run.betas[step, places])]


def _frames(run: Run, places: Sequence[int], curves: Array) -> list[list[float]]:
    """Gives the sliders each step's loss, its point on the path, and the middle and rise of its curve."""
    path = run.betas[:, places] if len(places) == 2 else np.column_stack([run.betas[:, places], run.losses])
    shapes = np.column_stack([run.betas, np.ones(run.steps + 1)]) @ curves.T
    steps = np.column_stack([run.losses, path, shapes])
    return [[_rounded(loss, 7), *(_rounded(value, 5) for value in others)] for loss, *others in steps]


def _path_chart(lesson: Lesson, run: Run, places: list[int]) -> Chart:
    """The descent's path over the contours of two coefficients, or along the loss curve if there is one."""
    walk = lesson.walk
    start, goal, sizes = walk.start[places], walk.goal[places], walk.sizes[places]
    # The minimum is in the middle, so that steps which overshoot it stay in view.
    distances = np.abs(goal - start)
    reach = np.maximum(1.25 * distances, max(0.7 * (distances * sizes).max(), 1e-3) / sizes)
    middle = goal
    if lesson.model.separation:  # There is no minimum, so the path itself fills the figure.
        middle, reach = (start + goal) / 2, 0.55 * reach
    grids = np.linspace(middle - reach, middle + reach, _CONTOUR_GRID).T
    axes = []
    for place, grid in zip(places, grids, strict=True):
        coefficient = lesson.coefficients[place]
        title = coefficient.plain_symbol(lesson.b)
        if not coefficient.is_cut:
            title += f": {lesson.names.column(coefficient.column)}"
        axes.append(Axis(title, (grid[0], grid[-1])))

    def loss_at(*values: float) -> float:
        beta = walk.goal.copy()
        beta[places] = values
        loss = walk.loss(beta)
        return loss if math.isfinite(loss) else math.nan  # Cut points that are out of order have no loss.

    path = run.betas[:, places]
    if len(places) == 1:
        curve = np.array(list(map(loss_at, grids[0])))
        margin = 0.08 * np.ptp(curve)
        y = Axis(lesson.text("loss_column"), (curve.min() - margin, curve.max() + margin))
        steps = Series("path", path[:, 0], run.losses, colour=1, live=True)
        return Chart(
            "path", lesson.text("figure_slope"), axes[0], y, [Series("line", grids[0], curve), steps]
        )
    heights = np.array([[loss_at(x, y) for x in grids[0]] for y in grids[1]])
    lowest, highest = np.nanmin(heights), np.nanquantile(heights, 0.95)
    levels = lowest + (highest - lowest) * np.linspace(0.14, 1, 8) ** 2.2
    if lesson.model.separation:
        levels = lowest + (highest - lowest) * np.geomspace(0.004, 1, 8)
    series = [Series("path", path[:, 0], path[:, 1], colour=1, live=True)]
    caption = [lesson.text("figure_path")]
    if not lesson.model.separation:
        axes = [replace(axis, guide=value) for axis, value in zip(axes, goal, strict=True)]
        caption.append(lesson.text("figure_minimum"))
    if len(lesson.coefficients) > 2:
        caption.append(lesson.text("figure_slice"))
    contours = Contours(grids[0], grids[1], heights, levels)
    return Chart("path", " ".join(caption), axes[0], axes[1], series, contours=contours)


def _curve_chart(lesson: Lesson, run: Run) -> tuple[Chart, Array]:
    """Draws the fitted curve at the last step, and returns a matrix that gives the curve of any other.

    That matrix turns (coefficients, 1) into the logit at the middle of the axis and its rise across it.
    With one plain measurement, this is the model's own curve. Otherwise the axis is the final logit, and
    the curve is the sigmoid of the least-squares line of a step's logits on it.
    """
    walk, split, predictors = lesson.walk, Split.of(lesson), lesson.predictors
    is_exact = len(lesson.slopes) == len(predictors) == 1 and predictors[0].is_linear
    if is_exact and not predictors[0].levels and not lesson.model.options.offset:
        values = predictors[0].values(walk.block.unencoded()).astype(float)
        axis, caption = value_axis(lesson, predictors[0], values), lesson.text("figure_moving")
    else:
        values = walk.logits(walk.goal)[split.equation]
        axis, caption = Axis(lesson.text("axis_final")), lesson.text("figure_moving_many")
    dots = split.dots(lesson, values)
    low, high = span(dots, values, lesson)
    shares = split.weights / split.weights.sum()
    centred = values - shares @ values
    slope = shares * centred / (shares @ centred**2 or 1)
    weights = np.stack([shares + slope * ((low + high) / 2 - shares @ values), slope * (high - low)])
    offset = np.zeros(len(values)) if walk.block.rows.offset is None else walk.block.rows.offset
    by_coefficient = np.stack(list(map(walk.sums, weights))) @ walk.to_equations[split.equation]
    curves = np.column_stack([by_coefficient, weights @ offset])
    middle, rise = curves @ np.append(run.betas[-1], 1)
    curve = sigmoid(middle + rise * np.linspace(-0.5, 0.5, 101))
    series = [Series("line", np.linspace(low, high, 101), curve, colour=1, live=True), dots]
    caption = f"{caption} {split.caption(lesson)}"
    axis = replace(axis, limits=(low, high))
    return Chart("curve", caption, axis, probability_axis(lesson), series), curves
