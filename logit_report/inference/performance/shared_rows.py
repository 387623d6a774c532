"""Recognises "new" rows that the model was fitted to, which would flatter it."""

from __future__ import annotations

import math

import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.inference.performance import metrics
from logit_report.inference.performance.sample import Sample, fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.support.memo import once

_DISTINCT = 0.9  # A prediction identifies a row only if this share of the rows have one of their own.
_BEYOND_CHANCE = 0.3  # This share of the smaller sample must match. Chance alone gives less than a fifth.
_FEWEST = 10


@once
def shared_rows(new: Sample, model: Model) -> int:
    """About how many of the new observations are fitted ones. It is 0 where that cannot be told.

    The very same rows give the same counts and Brier score, which a loaded model can check too. A fit can
    also find some of its rows among others, by their predictions and outcomes.
    """
    codes = reported_outcomes(model)
    if np.allclose(new.dataset.frequency, model.dataset.frequency, rtol=1e-9):
        original = metrics.original_performance(model).get("brier", math.nan)
        if math.isclose(metrics.pooled(new, "brier", *codes).estimate, original, rel_tol=1e-6):
            return new.dataset.nobs
    if not model.provides(Need.ROWS):
        return 0
    samples = new, fitted_rows(model.fitted)
    ours, theirs = rankings = [sample.ranking(codes[0]) for sample in samples]
    for sample, ranking in zip(samples, rankings, strict=True):
        if sample.is_binned or len(ranking.scores) < _DISTINCT * sample.dataset.nobs:
            return 0
    _, own, other = np.intersect1d(ours.scores, theirs.scores, assume_unique=True, return_indices=True)
    shared = int(np.count_nonzero(ours.counts[:, own] * theirs.counts[:, other]))
    smaller = min(sample.dataset.nobs for sample in samples)
    return shared if shared >= max(_BEYOND_CHANCE * smaller, _FEWEST) else 0
