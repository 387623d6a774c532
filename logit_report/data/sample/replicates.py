"""The columns of a survey's replicate weights: which they are, and whether they fit the full weights.

They travel with the rows as *factors*, each replicate weight divided by the row's full weight. A replicate
then follows whatever else multiplies the weights, such as counts or a propensity weight.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.names import fold
from logit_report.support.questions import Answer, QuestionError, refusal

_WIDEST_RATIO = 10  # One replicate's total may differ from the full one by this factor.
_WIDEST_MEAN_RATIO = 1.5  # The mean of all replicates' totals may differ by this one.


def with_prefix(prefix: str, header: Sequence[str], taken: Collection[str]) -> tuple[str, ...]:
    """Find the header's columns that start with the prefix and are not `taken`, in the header's order."""
    start, others = fold(prefix), set(map(fold, taken))
    alike = [name for name in header if fold(name).startswith(start) and fold(name) not in others]
    # Beside rep1 and rep2, the prefix "rep" does not mean reported_age.
    numbered = [name for name in alike if re.fullmatch(r"[\W_]*\d+", fold(name).removeprefix(start))]
    return tuple(numbered or alike)


def require_replicates(names: Sequence[str], options: Options, header: Sequence[str]) -> None:
    option = Answer("replicates")
    if len(names) < 2:
        raise refusal("few_replicates", option=option, count=len(names), names=list(header))
    if options.weights in names:
        raise refusal("weight_among_replicates", options.weights, option=option)


def replicate_factors(rows: Rows, options: Options) -> Array:
    """Give the factors as rows × replicates."""
    weights = rows.columns[options.weights]
    return np.asarray(_replicates(rows, options) / np.where(weights > 0, weights, 1)).T


def check_replicates(table: Source[Rows], options: Options) -> None:
    """`table` has all rows, since a replicate may well leave a subset empty."""
    totals, weight, from_weights, from_one = table.sum(partial(_checked_totals, options))
    if not weight or are_confirmed(options):
        return
    ratios = totals / weight
    worst = int(np.argmax(np.abs(np.log(np.abs(ratios)))))
    if from_one < from_weights / 4:
        raise _doubt("replicate_multipliers", options.replicates[0], weights=options.weights)
    is_one_off = not 1 / _WIDEST_RATIO < ratios[worst] < _WIDEST_RATIO
    if is_one_off or not 1 / _WIDEST_MEAN_RATIO < ratios.mean() < _WIDEST_MEAN_RATIO:
        name = options.replicates[worst]
        raise _doubt("replicate_scale", name, total=totals[worst], weights=options.weights, full=weight)


def are_confirmed(options: Options) -> bool:
    """Tell whether the user vouches for the replicates. Naming one of them confirms them all."""
    return not set(map(fold, options.confirmed)).isdisjoint(map(fold, options.replicates))


def _doubt(key: str, column: str, position: int | None = None, **fields: Any) -> QuestionError:
    return refusal(key, column, position, insist=Answer("confirmed", [column]), **fields)


def _replicates(rows: Rows, options: Options) -> Array:
    return np.array([rows.columns[name] for name in options.replicates], float)


def _checked_totals(options: Options, rows: Rows) -> tuple[Array, float, float, float]:
    """Refuse gaps and negative values, and add up each replicate and the full weights.

    The last two numbers tell whole weights from multipliers. They are the sums of squared differences
    between each row's mean replicate and its full weight, and between that mean and 1.
    """
    rows = rows.where(rows.columns[options.weights] > 0)
    weights, values = rows.columns[options.weights].astype(float), _replicates(rows, options)
    if not np.isfinite(values).all():
        row, place = np.argwhere(~np.isfinite(values.T))[0]
        raise refusal("replicate_gap", options.replicates[place], int(rows.position[row]))
    if values.min(initial=0) < 0 and not are_confirmed(options):
        row, place = np.argwhere(values.T < 0)[0]
        name, value = options.replicates[place], values[place, row]
        raise _doubt("negative_replicate", name, int(rows.position[row]), value=value)
    means = values.mean(axis=0)
    return values.sum(axis=1), weights.sum(), np.sum((means - weights) ** 2), np.sum((means - 1) ** 2)
