"""The scale c of replicate weights, in V = Σ c (replicate's estimate − full estimate)².

It depends on how the replicates were made, and a wrong one multiplies every variance. It can be checked
from the weights. With f a row's replicate weight over its full weight, every scheme has Σ c (f − 1)² near 1,
since that is the variance which it gives to the row alone.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.sample.replicates import are_confirmed, replicate_factors
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.questions import Answer, refusal

_WIDEST_RATIO = 3  # Calibration moves that sum by less than this factor, and a wrong scale by 4 or more.


def scales_of(options: Options, count: int) -> Array:
    return np.broadcast_to(np.asarray(options.replicate_scale, float), count)


def check_scale(table: Source[Rows], options: Options) -> None:
    """`table` has all rows. Those that no replicate changes were sampled with certainty, and do not count."""
    given, count, first = options.replicate_scale, len(options.replicates), options.replicates[0]
    option = Answer("replicate_scale")
    if isinstance(given, tuple) and len(given) not in (1, count):
        raise refusal("scale_count", option=option, given=len(given), count=count)
    squares, changed = table.sum(partial(_squares, options))
    if not changed:
        raise refusal("replicates_unchanged", first, weights=options.weights)
    implied = float(f"{changed / squares.sum():.2g}")
    if given is None:
        raise refusal("no_scale", option=option, implied=implied)
    ratio = float(scales_of(options, count) @ squares / changed)
    if not (1 / _WIDEST_RATIO < ratio < _WIDEST_RATIO or are_confirmed(options)):
        insist = Answer("confirmed", [first])
        raise refusal("wrong_scale", option=option, implied=implied, times=ratio**0.5, insist=insist)


def _squares(options: Options, rows: Rows) -> tuple[Array, int]:
    """Each replicate's sum of (f − 1)², and the number of rows that any replicate changes."""
    squares = (replicate_factors(rows.where(rows.columns[options.weights] > 0), options) - 1) ** 2
    return squares.sum(axis=0), int(np.count_nonzero(squares.sum(axis=1) > 0.01))
