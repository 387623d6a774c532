"""Takes shortcuts to crude odds ratios, for the methods that permit them. The general path is a refit.

A factor's ratios come from its table of counts. The measurements are fitted side by side, since a refit for
each would read a large table once per variable. That takes a third of the time, or a sixth if streamed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import xlog1py

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, sample_of
from logit_report.inference.estimates.contrasts import Contrast
from logit_report.inference.estimates.predictors import Predictor, cross_tabulate
from logit_report.inference.hypotheses.wald import Columns, Wald
from logit_report.support.distributions import critical_z, two_sided_p
from logit_report.support.linalg import Array
from logit_report.support.progress import track

_MANY_ROWS = 200_000
_SAMPLE_CELLS = 4_000_000
_MOST_STEPS = 12
_SETTLED = 1e-5  # The last step may move any row's log-odds by this much.
_SETTLED_IF_MANY = 2e-4  # Among many rows, the largest shift is about twenty times the typical one.
_SIGNS = np.array([1, -1, -1, 1])[:, None]  # A table's cells enter its log odds ratio with these signs.


def without_refits(
    model: FittedModel, comparisons: Mapping[Predictor, Sequence[Contrast]], level: float, interval: str
) -> dict[Predictor, Columns]:
    """Estimate the log odds ratios of those predictors that allow it, by equation and then by comparison.

    An infinite one always gets profile limits.
    """
    added = model.method.added_to_cells
    is_independent = model.provides(Need.INDEPENDENT_ROWS) and model.provides(Need.LR_TESTS)
    if added is None or model.is_ordinal or not is_independent:
        return {}
    # A condition on several variables is one term, and yet is compared within strata of theirs.
    unstratified = [p for p, some in comparisons.items() if not any(one.stratum for one in some)]
    alone = [p for p in unstratified if [term.factors for term in p.terms] == [p.factors[:1]]]
    found = {}
    if not model.options.offset:
        factors = [p for p in alone if p.levels and (p.levels is p.factors[0].levels or p.is_linear)]
        for factor, counts in zip(factors, cross_tabulate(model, [[p] for p in factors]), strict=True):
            if len(counts) > 1 and counts.any(axis=1).all():
                found[factor] = _from_counts(counts + added, counts.sum(axis=1), level, interval)
    if model.family.outcomes == 2 and interval == "wald" and added == 0:
        numbers = [p for p in alone if not p.levels and p.name in model.design.held]
        for number, slope, error in zip(numbers, *_lone_slopes(model, numbers), strict=True):
            if np.isfinite(error):
                steps = np.array([c.value.value - c.reference.value for c in comparisons[number]])
                found[number] = _wald(slope * steps, error * np.abs(steps), level)
    return found


def _wald(estimates: Array, errors: Array, level: float) -> Columns:
    errors = np.where(np.isfinite(estimates), errors, np.nan)
    return Wald(estimates, errors, np.full(len(estimates), np.inf)).columns(level)


def _from_counts(cells: Array, totals: Array, level: float, interval: str) -> Columns:
    """`cells` is levels × outcomes, with the method's addition. `totals` has each level's observations."""
    fitted = cells * (totals / cells.sum(axis=1))[:, None]
    tables = _two_by_two(cells)
    estimates = _log_odds_ratios(tables)
    columns = _wald(estimates, np.sqrt((1 / _two_by_two(fitted)).sum(axis=0)), level)
    profiled = np.isinf(estimates) | (interval == "profile")
    if profiled.any():
        root, low, high = _profiles(tables[:, profiled], critical_z(level))
        figures = {"statistic": root, "p_value": two_sided_p(root), "conf_low": low, "conf_high": high}
        for name, values in figures.items():
            columns[name][profiled] = values
    return columns


def _two_by_two(cells: Array) -> Array:
    """Cut out the 2 × 2 table of each outcome and level against the first. No other cell affects its OR."""
    corners = np.broadcast_arrays(cells[1:, 1:], cells[1:, :1], cells[:1, 1:], cells[:1, :1])
    return np.array([corner.T.ravel() for corner in corners])


def _log_odds_ratios(tables: Array) -> Array:
    return np.asarray((_SIGNS * np.log(tables)).sum(axis=0))


def _profiles(tables: Array, z: float) -> tuple[Array, Array, Array]:
    """Return each 2 × 2 table's signed likelihood-ratio root and profile limits.

    The best fit with any given odds ratio keeps the table's margins. It only moves some of the count from
    one diagonal to the other, so bisection on that amount finds the limits.
    """

    def deviance(moved: Array) -> Array:
        shares = np.where(tables > 0, _SIGNS * moved / tables, 0)
        return np.asarray(-2 * xlog1py(tables, shares).sum(axis=0))

    def limit(farthest: Array) -> Array:
        inside, outside = np.zeros_like(farthest), farthest
        for _ in range(64):
            middle = (inside + outside) / 2
            is_inside = deviance(middle) < z**2
            inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
        return np.where(farthest, _log_odds_ratios(tables + _SIGNS * inside), np.copysign(np.inf, farthest))

    a, b, c, d = tables
    to_independence = (b * c - a * d) / np.maximum(tables.sum(axis=0), 1e-300)
    roots = -np.sign(to_independence) * np.sqrt(np.maximum(deviance(to_independence), 0)) + 0.0
    return roots, limit(-np.minimum(a, d)), limit(np.minimum(b, c))


def _lone_slopes(model: FittedModel, numbers: Sequence[Predictor]) -> tuple[Array, Array]:
    """Return each measurement's slope in a model of its own, and its error, which is NaN on failure."""
    held = np.reshape([model.design.held[number.name] for number in numbers], (-1, 3))
    places, scales = held[:, 0].astype(int), held[:, 2]
    start = np.zeros((len(numbers), 2))
    start[:, 0] = model.family.null_predictors(model.dataset.weights)
    rows = model.dataset.rows_used
    if numbers and rows > _MANY_ROWS:
        sample = sample_of(model, min(rows // 16, _SAMPLE_CELLS // model.design.stored_width))
        rough, errors = _newton(sample, places, start, 0.05)
        start = np.where(np.isfinite(errors)[:, None], rough, start)
    settled = _SETTLED_IF_MANY if rows > _MANY_ROWS else _SETTLED
    coefficients, errors = _newton(model.blocks, places, start, settled)
    return coefficients[:, 1] / scales, errors / scales


def _newton(blocks: Source[Block], places: Array, start: Array, settled: float) -> tuple[Array, Array]:
    """Fit an intercept and a slope to each of these dense columns by Newton's method, in shared passes."""
    coefficients, errors = start.copy(), np.full(len(places), np.nan)
    pending = np.arange(len(places))
    for _ in track(range(_MOST_STEPS), "Crude odds ratios"):
        if not len(pending):
            break
        sums, reaches = blocks.sum(partial(_scores_and_information, places[pending], coefficients[pending]))
        residual, residual_x, weight, weight_x, weight_xx = sums.T
        mean = weight_x / weight
        information = weight_xx - mean * weight_x
        slope_step = (residual_x - mean * residual) / information
        steps = np.column_stack([residual / weight - mean * slope_step, slope_step])
        coefficients[pending] += steps
        is_sound = information > 1e-6 * weight_xx  # Otherwise the column is nearly constant, or separates.
        shift = np.abs(steps[:, 0]) + np.abs(slope_step) * np.max(reaches, axis=0)
        is_settled = is_sound & (shift < settled)
        errors[pending[is_settled]] = information[is_settled] ** -0.5
        pending = pending[is_sound & ~is_settled]
    return coefficients, errors


def _scores_and_information(places: Array, coefficients: Array, block: Block) -> tuple[Array, list[Array]]:
    """For each column, sum the score's two entries and the information's three, and find the largest |x|."""
    rows, sums, reach = block.rows, np.empty((len(places), 5)), np.empty(len(places))
    y, offset = rows.y.astype(float), 0.0 if rows.offset is None else rows.offset
    for row, (place, (intercept, slope)) in enumerate(zip(places, coefficients, strict=True)):
        x = block.matrix.dense[place]
        p = 1 / (1 + np.exp(x * -slope - (intercept + offset)))
        residual, weight = rows.weigh(y - p), rows.weigh(p * (1 - p))
        weight_x = weight * x
        sums[row] = residual.sum(), np.dot(residual, x), weight.sum(), weight_x.sum(), np.dot(weight_x, x)
        reach[row] = max(x.max(), -x.min())
    return sums, [reach]
