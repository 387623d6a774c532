"""Finds predictors whose new values are unlike the fitted ones, as another coding or unit would make them.

A model cannot tell that sex is now 0/1 and no longer 1/2. It just predicts badly, and gets the blame. The
checks use only the round summaries that a saved model keeps too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.estimation.model import Model
from logit_report.inference.estimates.summaries import Summary, summaries_of
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number
from logit_report.support.questions import Answer, Question

_BEYOND_THE_RANGE = 14  # Up to so many fitted rows lie outside a summary's range.
_BEYOND_CHANCE = 4.0  # standard errors
_SMALL = 0.2  # A value is small below this share of the fitted 10th or 90th percentile, whichever is larger.
_FEWEST_SMALL = 20

_Found = tuple[Array, Extent, list[float]]


def unfamiliar(model: Model, source: Source[Rows]) -> list[Question]:
    """One question for each doubtful column of numbers."""
    summaries, variables = summaries_of(model), model.dataset.variables
    numbers = [name for name, variable in variables.items() if variable.kind in ("number", "boolean")]
    checked = {name: summaries[name] for name in numbers if name in summaries}
    found = source.sum(partial(_of_block, checked))
    questions = (_question(name, checked[name], model.dataset.rows_used, *found[name]) for name in checked)
    return list(filter(None, questions))


def _of_block(summaries: Mapping[str, Summary], rows: Rows) -> dict[str, _Found]:
    """Count each column's values: all, those outside the range, those other than zero, and the small."""
    found = {}
    for name, summary in summaries.items():
        values, others = rows.columns[name].astype(float, copy=False), []
        if summary.two_values:
            is_outside = ~np.isclose(values[:, None], summary.two_values, rtol=1e-6, atol=0).any(axis=1)
            others = np.unique(values[is_outside])[:3].tolist()
        else:
            is_outside = (values < summary.low) | (values > summary.high)
        large = max(abs(summary.percentiles[0]), abs(summary.percentiles[-1]))
        is_small = (values != 0) & (np.abs(values) < _SMALL * large)
        counts = [len(values), *map(np.count_nonzero, (is_outside, values, is_small))]
        found[name] = np.array(counts), Extent.of(values), others
    return found


def _question(
    name: str, summary: Summary, fitted: int, counts: Array, extent: Extent, others: list[float]
) -> Question | None:
    total, outside, nonzero, small = counts.tolist()
    fields: dict[str, Any] = {"total": total, "insist": Answer("confirmed", [name])}
    if summary.two_values:
        values, pair = _shown(sorted(set(others))[:3]), _shown(summary.two_values)
        key = "few_others" if outside < total / 5 else "recoded"
        if key == "few_others":  # These may be codes for no answer, whereas many mean another coding.
            fields["as_missing"] = Answer("missing", {name: values})
        fields |= {"count": outside, "values": values, "pair": pair}
        return Question(f"new.{key}", name, **fields) if outside else None
    ends = {"low": summary.low, "high": summary.high, "first": extent.low, "last": extent.high}
    fields |= {end: f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}" for end, value in ends.items()}
    if outside > total / 2 and _exceeds_chance(outside, total, min(_BEYOND_THE_RANGE, fitted), fitted):
        return Question("new.outside", name, count=outside, **fields)
    # Where the range starts near zero, values in a larger unit stay inside it, but crowd its low end.
    if small >= max(0.9 * nonzero, _FEWEST_SMALL):
        return Question("new.small", name, count=small, **fields)
    return None


def _shown(values: Iterable[float]) -> list[Any]:
    return [plain_number(float(f"{value:.6g}")) for value in values]


def _exceeds_chance(count: int, total: int, other_count: int, other_total: int) -> bool:
    """Whether the first share is clearly the larger. A small fit has a narrow range by chance."""
    pooled = (count + other_count) / (total + other_total)
    error = math.sqrt(pooled * (1 - pooled) * (1 / total + 1 / other_total))
    return count / total - other_count / other_total > _BEYOND_CHANCE * error
