"""Inverts a positive matrix that is mostly diagonal, as the information of a factor with many levels is."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from logit_report.support.linalg import Array

_WORTHWHILE = 40  # A diagonal block with fewer columns is inverted along with the rest.


def inverse_and_log_determinant(matrix: Array) -> tuple[Array, float]:
    """The inverse and the log-determinant, which is −∞ if the matrix is singular.

    The diagonal block is inverted entry by entry. The remaining columns are the border, and only their Schur
    complement is factorised.
    """
    block = _diagonal_block(matrix)
    if block is None:
        return _by_cholesky(matrix)
    diagonal = matrix.diagonal()[block]
    border = np.delete(np.arange(len(matrix)), block)
    # Each column of the border, less what the block's columns explain of it.
    residuals = np.zeros((len(border), len(matrix)))
    residuals[np.arange(len(border)), border] = 1
    residuals[:, block] = -matrix[border, block] / diagonal
    inner, log_determinant = _by_cholesky(residuals @ matrix[border].T)
    inverse = residuals.T @ (inner @ residuals)
    np.einsum("jj->j", inverse)[block] += 1 / diagonal  # This is a writable view of the diagonal.
    return inverse, log_determinant + float(np.log(diagonal).sum())


def _diagonal_block(matrix: Array) -> slice | None:
    """The longest run of columns that form a diagonal block, or None if it is too short to pay."""
    if len(matrix) <= _WORTHWHILE:
        return None
    edges = np.concatenate([[0], np.flatnonzero(matrix.diagonal(1)) + 1, [len(matrix)]])
    longest = np.diff(edges).argmax()
    run = slice(edges[longest], edges[longest + 1])
    block = matrix[run, run]
    is_diagonal = np.count_nonzero(block != 0) == len(block) and np.all(block.diagonal() > 0)
    return run if is_diagonal and _WORTHWHILE <= len(block) < len(matrix) else None


def _by_cholesky(matrix: Array) -> tuple[Array, float]:
    factor, failed = lapack.dpotrf(matrix.T)
    if failed:
        return matrix, -np.inf
    root, _ = lapack.dtrtri(factor)
    return root @ root.T, 2 * float(np.log(factor.diagonal()).sum())
