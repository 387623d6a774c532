"""Refits a model to a seeded sample of its rows, for checks that would take too long on all of them."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.blocks.sampling import collected, with_frequency
from logit_report.blocks.sources import Memory
from logit_report.estimation.fitting import refit
from logit_report.estimation.model import FittedModel, sample_of

_SECONDS = 0.1  # A check of a sample should take about this long.
_LEAST_PER_PARAMETER = 30  # A sample has at least so many observations for each parameter.


def sample_size(model: FittedModel, seconds_per_observation: float) -> float:
    return max(_SECONDS / seconds_per_observation, _LEAST_PER_PARAMETER * model.rank)


def grouping_role(model: FittedModel) -> str | None:
    """Return the role of the column whose groups enter the likelihood as wholes."""
    return "matched" if model.options.matched else "group" if model.options.group else None


def fit_to_sample(model: FittedModel, size: float, largest_group: float = math.inf) -> FittedModel:
    """Fit the same terms by the same method and design, to about this many observations of each copy."""
    copies = []
    for copy in model.copies:
        blocks = Memory([_sample(copy, size, largest_group)])
        copies.append(replace(copy, likelihood=replace(copy.likelihood, blocks=blocks)))
    sampled = replace(model, imputations=copies) if model.imputations else copies[0]
    terms, intercept = [term.factors for term in model.terms], model.design.coding.intercept
    # Giving a condition, though every row meets it, makes the refit count its rows afresh.
    return refit(sampled, terms, lambda rows: np.ones(len(rows), bool), intercept)


def _sample(model: FittedModel, size: float, largest_group: float) -> Block:
    """Matched sets and groups are drawn whole, but thinned at random if they exceed `largest_group`."""
    random = np.random.default_rng(0)
    if role := grouping_role(model):
        block = collected(model.blocks)
        groups = pd.factorize(block.rows.roles[role])[0]
        sizes = np.bincount(groups, block.rows.frequencies)
        kept = np.minimum(sizes, largest_group)
        is_drawn = random.permutation(len(sizes)) < size / kept.mean()
        chances = (is_drawn * kept / sizes)[groups]
    else:
        block = collected(sample_of(model, round(size)))
        chances = 1.0 if block.rows.frequency is None else min(size / block.rows.frequency.sum(), 1.0)
    counts = random.binomial(block.rows.frequencies.astype(np.int64), chances)
    block = block.take(np.flatnonzero(counts))
    return block if block.rows.frequency is None else with_frequency(block, counts[counts > 0].astype(float))
