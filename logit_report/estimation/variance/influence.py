"""Influence values: how far each observation moves a statistic.

To first order, a statistic's error is the weighted total of its influence values. So the variance of a
total is all that an estimator has to know about a design.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from logit_report.blocks.matrix import Indicators, Matrix
from logit_report.blocks.reducers import Tally, coded
from logit_report.blocks.rows import Block, Rows
from logit_report.estimation.likelihood import Equations
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Influence:
    """The unweighted influence values of one block: each row of `matrix`, times each of its `multiples`.

    That is the form of a model's scores, where the multiples are one residual for each equation.
    """

    rows: Rows
    matrix: Matrix
    multiples: Array
    domains: Array | None = None
    domain_count: int = 1

    @classmethod
    def of(cls, rows: Rows, values: Array | Matrix) -> Influence:
        """An array has one row for each statistic."""
        matrix = values if isinstance(values, Matrix) else Matrix.of_dense(values)
        return cls(rows, matrix, np.ones((1, len(rows))))

    @classmethod
    def in_cells(cls, rows: Rows, cells: Array, size: int, values: Array | None = None) -> Influence:
        """Each observation adds 1, or its value, to one of so many cells."""
        # A matrix needs one dense column, which this layout leaves out.
        matrix = Matrix(np.zeros((1, len(rows))), (Indicators(cells, size),), 1 + np.arange(size))
        return cls(rows, matrix, np.ones((1, len(rows))) if values is None else values[None])

    @classmethod
    def scores(cls, equations: Equations, block: Block) -> Influence:
        residuals = equations.family.score(equations.of(block), block.rows.y)
        return cls(block.rows, block.matrix, residuals)

    def within(self, domains: Array, count: int) -> Influence:
        """The same for means within domains, such as cases and controls. `domains` gives each row's.

        With clusters, it matters how many of them each domain rests on.
        """
        return replace(self, domains=domains, domain_count=count)

    def totals(self, codes: Array, size: int) -> Array:
        """The weighted total of the rows that share each code."""
        return self.matrix.sums_by(codes, size, self.rows.weigh(self.multiples))

    def tally(self, keys: Array) -> Tally:
        """The weighted total of the rows that share each key."""
        distinct, codes = coded(keys)
        return Tally(distinct, self.totals(codes, len(distinct)))

    def squares(self, factors: Array | float = 1.0) -> Array:
        """The sum over observations of factor · u · uᵀ, where u is an observation's weighted influence."""
        weighted, factors = self.rows.weigh(self.multiples), factors / self.rows.frequencies
        count, width = len(weighted), len(self.matrix.layout)
        outer = np.empty((count, width, count, width))
        for a in range(count):
            outer[a, :, a] = self.matrix.gram(factors * weighted[a] ** 2)
            for b in range(a):  # `gram` takes only weights ≥ 0, and 2xy = (x + y)² − x² − y²
                both = self.matrix.gram(factors * (weighted[a] + weighted[b]) ** 2)
                outer[a, :, b] = outer[b, :, a] = (both - outer[a, :, a] - outer[b, :, b]) / 2
        return outer.reshape(count * width, -1)
