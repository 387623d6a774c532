"""Finds columns that repeat earlier ones exactly, and repairs those that nearly do.

The Gram matrix XᵀX keeps only half the digits of X, so it cannot tell the two apart. It only names the
*suspects*, the columns that earlier ones nearly explain. Their residuals are then computed from the rows
themselves, and examined again.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack, solve_triangular

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.support.linalg import Array

_SUSPECT = 1e-5  # A suspect has less than this share of its sum of squares unexplained.
_ROUNDING = 1e-13  # A sum's rounding error is at most this share of the numbers that were added.


def weighted_gram(blocks: Source[Block]) -> Array:
    return blocks.sum(lambda block: block.matrix.gram(block.rows.weight))


def is_well_conditioned(design: Design, gram: Array, weight: float) -> bool:
    """If the Gram matrix of some rows passes this test, then no column of the whole table is redundant."""
    factor, failed = lapack.dpotrf(gram)
    noise = _ROUNDING * _magnitudes(design, gram, weight)
    return not failed and bool(np.all(factor.diagonal() ** 2 > _SUSPECT * gram.diagonal() + noise**2))


def condition(design: Design, blocks: Source[Block]) -> Design:
    """The design with its repairs and aliased columns."""
    unmixed, rows = blocks.sum(lambda block: (block.matrix.gram(), len(block.rows)))
    magnitudes = _magnitudes(design, unmixed, rows)
    mixing, gram = np.eye(design.width), unmixed
    changed: set[int] = set()
    aliased: set[int] = set()
    for _ in range(2 * design.width + 2):
        suspects = _residualise(gram, mixing, aliased, _ROUNDING * (magnitudes @ np.abs(mixing)))
        if not suspects:
            break
        changed = (changed | suspects) - aliased
        columns = sorted(changed)
        across, within = blocks.sum(partial(_residual_products, mixing[:, columns].T))
        gram = unmixed.copy()
        gram[columns], gram[:, columns] = across, across.T
        gram[np.ix_(columns, columns)] = within
    else:
        raise LogitReportError("The predictors are too nearly collinear to tell apart. Leave some out.")
    repairs = {j: mixing[:, j] / np.sqrt(gram[j, j] / rows) for j in sorted(changed - aliased)}
    design = replace(design, repairs=repairs)
    relations = solve_triangular(design.mixing, mixing[:, sorted(aliased)])
    return replace(design, aliased=dict(zip(sorted(aliased), relations.T, strict=True)))


def repeated_columns(design: Design, column: int) -> list[int]:
    """The columns of which an aliased one is a combination; none if it is zero throughout."""
    mix = design.mixing @ design.aliased[column]
    shares = np.abs(mix)
    if design.coding.intercept:
        shifts = mix * design.centre / design.scale
        shares[0] = abs(mix[0] - shifts.sum()) / max(1, np.abs(shifts).max() * 1e-4)
    return [int(other) for other in np.flatnonzero(shares > 1e-7 * shares.max()) if other != column]


def _magnitudes(design: Design, gram: Array, rows: float) -> Array:
    """Each column's length before centring, which is what its rounding error scales with."""
    return np.asarray(np.sqrt(gram.diagonal() + rows * (design.centre / design.scale) ** 2))


def _residualise(gram: Array, mixing: Array, aliased: set[int], noise: Array) -> set[int]:
    """A Cholesky factorisation in formula order that sets aside, and residualises, what it cannot trust."""
    inverse_factor = np.zeros_like(gram)
    sound: list[int] = []
    suspects: set[int] = set()
    for column in sorted(set(range(len(gram))) - aliased):
        earlier = inverse_factor[: len(sound), : len(sound)]
        projection = earlier @ gram[sound, column]
        regression = projection @ earlier
        total = gram[column, column]
        left = total - projection @ projection
        trusted = left > _SUSPECT * total
        if trusted and left > noise[column] ** 2:
            inverse_factor[len(sound), : len(sound) + 1] = np.append(-regression, 1) / np.sqrt(left)
            sound.append(column)
        else:
            mixing[:, column] -= mixing[:, sound] @ regression
            (aliased if trusted or total <= noise[column] ** 2 else suspects).add(column)
    return suspects


def _residual_products(mixes: Array, block: Block) -> tuple[Array, Array]:
    residuals = block.matrix.times(mixes)
    return block.matrix.transposed_times(residuals), residuals @ residuals.T
