"""Linear algebra that several layers share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular

Array = NDArray[Any]

_WIDE = 100  # Beyond so many rows or columns, it pays to exploit a matrix's structure.


def invert(matrix: Array) -> Array:
    """Invert a symmetric positive matrix of any scaling. A singular one gets a huge but finite inverse."""
    if not matrix.size:
        return matrix
    unit = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-100))
    rescale = unit[:, None] * unit
    scaled = matrix * rescale
    factor, failed = lapack.dpotrf(scaled)
    if failed:
        values, vectors = np.linalg.eigh(scaled)
        inverse: Array = (vectors / np.maximum(values, 1e-14)) @ vectors.T
    else:
        root, _ = lapack.dtrtri(factor)
        inverse = root @ root.T
    inverse *= rescale
    return inverse


def complement(rows: Array, within: Array | None = None) -> Array:
    """Orthonormal columns that span everything orthogonal to `rows`, `within` the span of these columns."""
    basis = np.eye(rows.shape[1]) if within is None else within
    spanned = row_space(rows if within is None else rows @ within)
    if not spanned.size:
        return basis
    # The reflections of a QR decomposition turn the first columns into the rows' span, and free the rest.
    reflectors, factors, *_ = lapack.dgeqrf(spanned.T)
    rotated = lapack.dormqr("R", "N", reflectors, factors, basis, 64 * len(basis))[0]
    return np.asarray(rotated[:, len(spanned) :])


def row_space(rows: Array) -> Array:
    """Orthonormal rows that span the same space as `rows`."""
    lengths = np.linalg.norm(rows, axis=1)
    rows = rows[lengths > 0] / lengths[lengths > 0, None]
    if len(rows) > _WIDE:  # If they are far from dependent, a Cholesky factor is ten times as fast.
        gram = rows @ rows.T
        factor, failed = lapack.dpotrf(gram)
        if not failed and lapack.dpocon(factor, np.linalg.norm(gram, 1))[0] > 1e-3:
            return np.asarray(solve_triangular(factor, rows, trans="T"))
    _, sizes, basis = np.linalg.svd(rows, full_matrices=False)
    spanning: Array = basis[sizes > 1e-13]
    return spanning


def chi_square(values: Array, covariance: Array) -> float:
    """values' covariance⁻¹ values, or NaN if the covariance is singular (too few clusters, say)."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    if not len(values) or not np.all(spread > 0):
        return np.nan
    sizes, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
    if sizes[0] < 1e-12:
        return np.nan
    return float(np.sum((vectors.T @ (values / spread)) ** 2 / sizes))


def row_quadratics(rows: Array, matrix: Array) -> Array:
    """rᵀ · matrix · r for each row r. Rows that are shorter than the matrix end in zeros."""
    size = rows.shape[1]
    return np.asarray((thin_product(rows, matrix[:size, :size]) * rows).sum(axis=1))


def thin_product(rows: Array, matrix: Array) -> Array:
    """rows @ matrix. A contrast in a wide model is nearly all zeros, and need not read the whole matrix."""
    if len(matrix) > _WIDE and len(used := np.flatnonzero(rows.any(axis=0))) < len(matrix) / 4:
        rows, matrix = rows[:, used], matrix[used]
    return np.asarray(rows @ matrix)
