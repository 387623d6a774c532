"""A matrix with factors kept as codes, against the same matrix written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from logit_report.blocks.matrix import Indicators, Matrix


@pytest.mark.parametrize(
    ("rows", "widths"),
    [(50, ()), (50, (3, 4)), (5000, (5, 3, 4)), (5000, (3, 100, 7, 2, 6)), (30_000, (20, 120))],
    ids=str,
)
def test_products_are_those_of_the_written_out_matrix(rows, widths):
    """With enough rows, groups are crossed. The one of width 6 has values, and never is."""
    rng = np.random.default_rng(rows)
    dense = rng.normal(size=(3, rows))
    groups = tuple(
        Indicators(
            rng.integers(width, size=rows, dtype=np.int8),
            width,
            rng.normal(size=rows) if width == 6 else None,
        )
        for width in widths
    )
    stack = np.vstack([dense, *(group.scaled(np.eye(group.width)[:, group.codes]) for group in groups)])
    layout = rng.permutation(len(stack))[len(widths) :]
    matrix, x = Matrix(dense, groups, layout), stack[layout]
    coefficients, weights = rng.normal(size=(2, len(x))), rng.uniform(size=(6 if rows == 50 else 2, rows))
    form, codes = rng.normal(size=(len(x), len(x))), rng.integers(4, size=rows)
    for found, expected in (
        (matrix.to_dense(), x),
        (matrix.times(coefficients), coefficients @ x),
        (matrix.transposed_times(weights), weights @ x.T),
        (matrix.grams(weights), [x * w @ x.T for w in weights]),
        (matrix.quadratic(form), (form @ x * x).sum(axis=0)),
        (matrix.sums_by(codes, 4, weights[0]), np.eye(4)[:, codes] * weights[0] @ x.T),
    ):
        assert_allclose(found, expected, rtol=1e-10, atol=1e-10)
