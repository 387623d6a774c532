"""The total of the rows' values by cluster."""

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Tally, coded
from logit_report.support.linalg import Array


def totals_by(keys: Array, matrix: Matrix, weights: Array) -> Tally:
    distinct, codes = coded(keys)
    return Tally(distinct, matrix.sums_by(codes, len(distinct), weights[0]))
