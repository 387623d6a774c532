"""How alike the two arms are in their covariates, before and after weighting or matching."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.inference.propensity.scores import Scored, arms_of, score_models, scored_rows
from logit_report.inference.table1.descriptives import Characteristic, Description, description_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once

_BINS = 20


@once
def descriptions(model: FittedModel, approach: str) -> tuple[Description, Description]:
    """Table 1 by the exposure, before and after. It has no medians, since balance is judged by means."""
    before = replace(description_of(model, arms_of(model)).without_outcome, skewed=[])
    sources = [source.map(Scored.weighted_rows) for source in scored_rows(model, approach)]
    return before, replace(before, sources=sources)


def balance_frame(model: FittedModel, approach: str) -> pd.DataFrame:
    before, after = descriptions(model, approach)
    records = chain.from_iterable(map(_records, before.characteristics, after.characteristics))
    return pd.DataFrame(records, columns=["variable", "level", "before", "after"])


def standardised_differences(before: Characteristic, after: Characteristic) -> tuple[Array, Array]:
    """One absolute difference for a measurement, or one for each level.

    Both are divided by the spread before weighting. Otherwise a wider spread could pass for better balance.
    """
    if before.shares is not None and after.shares is not None:
        means = before.shares[:, 1:], after.shares[:, 1:]
        variances = means[0] * (1 - means[0])
    else:
        assert before.moments is not None and after.moments is not None
        means, variances = (before.moments[:1, 1:], after.moments[:1, 1:]), before.moments[1:, 1:] ** 2
    first, second = (np.abs(np.diff(each)[:, 0]) / np.sqrt(variances.mean(axis=1)) for each in means)
    return first, second


def _records(before: Characteristic, after: Characteristic) -> Iterator[tuple[Any, ...]]:
    """Two levels have the same difference, so only the one that is not the reference is listed."""
    name, levels = before.subject.name, before.subject.levels
    first, second = standardised_differences(before, after)
    if levels is None:
        yield name, None, first[0], second[0]
        return
    for code in levels.natural if len(levels) > 2 else [1]:
        yield name, str(levels.labels[code]), first[code], second[code]


def overlap(model: FittedModel) -> tuple[Array, Array]:
    """The edges of equal bins of the score, and the share of each arm that lies in each bin."""
    total = sum(fit.blocks.sum(partial(_binned, fit.equations)) for fit in score_models(model))
    return np.linspace(0, 1, _BINS + 1), total / np.sum(total, axis=1, keepdims=True)


def _binned(equations: Equations, block: Block) -> Array:
    bins = np.minimum(equations.probabilities(block)[1] * _BINS, _BINS - 1).astype(np.intp)
    cells = block.rows.y.astype(np.intp) * _BINS + bins
    return np.bincount(cells, block.rows.weight, 2 * _BINS).reshape(2, _BINS)
