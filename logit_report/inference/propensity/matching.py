"""Greedy 1:1 matching on the logit of the score, without replacement and within a caliper."""

from __future__ import annotations

import math

import numpy as np

from logit_report.support.linalg import Array

CALIPER = 0.2  # standard deviations of the logit
_DECIMALS = 10  # Rows with the same covariates must tie, though their logits may differ by rounding error.


def pairs_of(log_odds: Array, is_exposed: Array) -> Array:
    """Return the places of the unexposed in one row, and those of their exposed partners in another.

    The exposed choose in falling order of their scores. Each takes the nearest row that is still free, and
    ties go to the earlier row.
    """
    log_odds, is_finite = log_odds.round(_DECIMALS), np.isfinite(log_odds)
    caliper = CALIPER * log_odds[is_finite].std(ddof=1) if is_finite.sum() > 1 else 0.0
    exposed, unexposed = np.flatnonzero(is_exposed & is_finite), np.flatnonzero(~is_exposed & is_finite)
    exposed = exposed[np.argsort(-log_odds[exposed], kind="stable")]
    # The choosers move down the scale, so the free rows form two stacks, each with its nearest row on top:
    # those below the chooser, and those that have been passed over above it.
    unexposed = unexposed[np.lexsort((-unexposed, log_odds[unexposed]))]
    below = [(-math.inf, -1), *zip(log_odds[unexposed].tolist(), unexposed.tolist(), strict=True)]
    above = [(math.inf, -1)]
    pairs = []
    for score, chooser in zip(log_odds[exposed].tolist(), exposed.tolist(), strict=True):
        while below[-1][0] > score:
            tied = [below.pop()]
            while below[-1][0] == tied[0][0]:
                tied.append(below.pop())
            above += reversed(tied)  # The earliest of them stays on top.
        (low, low_row), (high, high_row) = below[-1], above[-1]
        if min(score - low, high - score) <= caliper:
            is_tie = abs(score - low - (high - score)) < 4 * 10**-_DECIMALS
            takes_lower = low_row < high_row if is_tie else score - low < high - score
            pairs.append(((below if takes_lower else above).pop()[1], chooser))
    return np.array(pairs, np.intp).reshape(-1, 2).T
