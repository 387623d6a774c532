"""Builds blocks of the design matrix.

The matrix is in a working basis: columns are centred and scaled, and any that nearly repeats earlier ones
is replaced by its residual. Coefficients in the formula's own terms are `to_raw` times the working ones.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from logit_report.blocks.matrix import Indicators, Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.encoding.coding import Coding, Product
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.support import limits
from logit_report.support.linalg import Array

_SPARSE_FROM_CELLS = 20_000  # Dummies with more cells than this are kept as codes.
_BLOCK_BYTES = 6 << 20
_FEWEST_ROWS, _MOST_ROWS = 2048, 65_536  # These limit the length of a block.
_COMPLEX_STEP = 1e-100


@dataclass(frozen=True)
class Design:
    """A design turns rows into a matrix in the working basis.

    The `dense` products are stored column by column, and each `grouped` one as a single column of codes.
    Every column's `scale` is a power of two, so that scaling loses no digit.
    """

    coding: Coding
    dense: tuple[Product, ...]
    grouped: tuple[Product, ...]
    centre: Array
    scale: Array
    # A column that nearly repeats earlier ones is repaired: this combination of columns takes its place.
    repairs: Mapping[int, Array] = field(default_factory=dict)
    # A column that repeats them exactly is aliased: this combination of working columns is zero in every row.
    aliased: Mapping[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, coding: Coding, pilot: Rows, rows: int) -> Design:
        is_grouped = [
            len(p.columns) > 1 and len(p.columns) * rows > _SPARSE_FROM_CELLS for p in coding.products
        ]
        dense = tuple(p for p, grouped in zip(coding.products, is_grouped, strict=True) if not grouped)
        grouped = tuple(p for p, grouped in zip(coding.products, is_grouped, strict=True) if grouped)
        centre, scale = np.zeros(len(coding.names)), np.ones(len(coding.names))
        if numeric := [product for product in coding.products if product.numbers]:
            values = _FactorValues(pilot)
            sample = np.array([values.numbers(product) for product in numeric], float)
            centred = np.array([coding.intercept and not product.categories for product in numeric])
            for product, middle, size in zip(numeric, *_centre_and_scale(sample, centred), strict=True):
                if size * limits.MAGNITUDE < 1:
                    raise LogitReportError(
                        f"{coding.names[product.columns[0]]} is too small to compute with. Rescale it."
                    )
                for column in product.columns:
                    centre[column], scale[column] = middle, size
        return cls(coding, dense, grouped, centre, scale)

    @property
    def width(self) -> int:
        return len(self.coding.names)

    @property
    def is_conditioned(self) -> bool:
        """Whether its collinear columns have been dealt with already."""
        return bool(self.repairs or self.aliased)

    @property
    def stored_width(self) -> int:
        """How many numbers are stored for each row. A group of indicators needs only one."""
        return sum(len(product.columns) for product in self.dense) + len(self.grouped)

    @cached_property
    def estimable(self) -> list[int]:
        """The columns that are not aliased."""
        return [column for column in range(self.width) if column not in self.aliased]

    @property
    def relations(self) -> Array:
        """As columns, the combinations of working columns that are zero in every row."""
        return np.reshape(list(self.aliased.values()), (-1, self.width)).T

    @cached_property
    def to_raw(self) -> Array:
        unscale = np.diag(1 / self.scale)
        unscale[0] -= self.centre / self.scale
        return unscale @ self.mixing if self.repairs else unscale

    @property
    def mixing(self) -> Array:
        """The matrix that turns the unrepaired columns into the working ones."""
        mixing = np.eye(self.width)
        for column, mix in self.repairs.items():
            mixing[:, column] = mix
        return mixing

    def matrix(self, rows: Rows) -> Matrix:
        return self.repaired(self._unrepaired(rows, float))

    def slope(self, rows: Rows, variable: str) -> Matrix:
        """The matrix's derivative by one variable. An imaginary step gives it without cancellation."""
        stepped = rows.setting({variable: rows.columns[variable] + 1j * _COMPLEX_STEP})
        tiny = self._unrepaired(stepped, complex).imaginary()
        groups = tuple(
            replace(group, values=group.scaled(np.array(1 / _COMPLEX_STEP))) for group in tiny.groups
        )
        dense = tiny.dense / _COMPLEX_STEP
        dense[np.abs(tiny.dense) > 1e-60] = np.nan  # The tangent is vertical there, as sqrt's is at zero.
        return self.repaired(Matrix(dense, groups, tiny.layout))

    def raw_matrix(self, rows: Rows) -> Matrix:
        """The columns just as the formula defines them."""
        centre, scale = np.zeros(self.width), np.ones(self.width)
        return Design(self.coding, self.dense, self.grouped, centre, scale).matrix(rows)

    def raw_columns(self, rows: Rows, names: Iterable[str]) -> Array:
        """Give the raw matrix as rows × columns, filling in only the columns that depend on these names."""
        values, raw = _FactorValues(rows), np.zeros((len(rows), self.width + 1))
        for product in (product for name in names for product in self._products_by_name.get(name, ())):
            columns = np.array([self.width, *product.columns])  # A reference level goes to the spare column.
            slots = values.slots(product) if product.categories else 1
            raw[np.arange(len(rows)), columns[slots]] = values.numbers(product)
        return raw[:, :-1]

    def repaired(self, matrix: Matrix) -> Matrix:
        if not self.repairs:
            return matrix
        return matrix.with_columns(list(self.repairs), matrix.times(np.array(list(self.repairs.values()))))

    def encode(self, equations: int, rows: Rows, exact: Collection[str] = ()) -> list[Block]:
        """Blocks small enough to stay in the processor's cache for the length of a pass.

        Columns in `exact` are kept beside the matrix, since centring can change their last bit.
        """
        held = {name: place for name, place in self.held.items() if name not in exact}
        others = {name: rows.columns[name] for name in rows.columns if name not in held}
        whole = Block(replace(rows, columns=others), self.matrix(rows), held)
        return cache_sized(whole, equations)

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.variables))

    @cached_property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.coding.terms for factor in term.factors))

    @cached_property
    def held(self) -> dict[str, tuple[int, float, float]]:
        """Plain numbers that are stored only in the matrix, with their row there, centre and scale.

        Reading one back can change its last bit, so any that a function or a comparison uses is left out.
        """
        uses = Counter(name for factor in self.factors for name in factor.variables)
        held = {}
        for product in self.dense:
            if len(product.numbers) == 1 and not product.categories:
                (factor, _), column = product.numbers[0], product.columns[0]
                if factor.is_plain_number and uses[factor.name] == 1:
                    held[factor.name] = int(self._layout[column]), self.centre[column], self.scale[column]
        return held

    @cached_property
    def _products_by_name(self) -> dict[str, list[Product]]:
        """The products that involve each name, whether of a factor or of a factor's variable."""
        found: dict[str, list[Product]] = {}
        for product in self.coding.products:
            factors = [*(factor for factor, _ in product.numbers), *product.categories]
            for name in {name for factor in factors for name in (factor.name, *factor.variables)}:
                found.setdefault(name, []).append(product)
        return found

    @cached_property
    def _layout(self) -> Array:
        """Each column's place in the stored matrix, which has the dense columns before the grouped ones."""
        stack = [column for product in self.dense for column in product.columns]
        stack += [column for product in self.grouped for column in (self.width, *product.columns)]
        return np.argsort(stack, kind="stable")[: self.width]

    def _unrepaired(self, rows: Rows, dtype: type) -> Matrix:
        values = _FactorValues(rows)
        dense: Array = np.empty((self.stored_width - len(self.grouped), len(rows)), dtype)
        start = 0
        for product in self.dense:
            out, first = dense[start : start + len(product.columns)], product.columns[0]
            start += len(out)
            if product.categories:
                out[:] = values.slots(product) == np.arange(1, len(out) + 1)[:, None]
                out *= values.numbers(product) / self.scale[first]
            else:
                np.subtract(values.numbers(product), self.centre[first], out=out[0], dtype=dtype)
                if self.scale[first] != 1:
                    out *= 1 / self.scale[first]
        groups = tuple(
            Indicators(
                values.slots(product),
                len(product.columns) + 1,
                values.numbers(product) / self.scale[product.columns[0]] if product.numbers else None,
            )
            for product in self.grouped
        )
        return Matrix(dense, groups, self._layout)


def cache_sized(block: Block, equations: int, fewest: int = 1) -> list[Block]:
    """Cut a block into pieces that fit the cache. They share its matrix, but own their other columns."""
    bytes_per_row = 8 * (len(block.matrix.dense) + 2 * equations**2)
    longest = min(max(_BLOCK_BYTES // bytes_per_row, _FEWEST_ROWS), _MOST_ROWS)
    pieces = max(math.ceil(len(block.rows) / longest), fewest)
    size = math.ceil(len(block.rows) / pieces)
    return [block.take(slice(start, start + size)) for start in range(0, len(block.rows), size)]


class _FactorValues:
    """Evaluates each factor once, however many terms use it."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._known: dict[Factor, Array] = {}

    def numbers(self, product: Product) -> Array:
        if len(product.numbers) == 1:
            factor, index = product.numbers[0]
            return np.asarray(self._of(factor)[index])
        return reduce(operator.mul, (self._of(f)[index] for f, index in product.numbers), np.ones(1))

    def slots(self, product: Product) -> Array:
        codes = [self._of(factor) for factor in product.categories]
        return np.asarray(product.slots.take(codes[0]) if len(codes) == 1 else product.slots[tuple(codes)])

    def _of(self, factor: Factor) -> Array:
        if factor.is_plain_number:  # Caching it would hold a copy of every column at once.
            return factor.values(self._rows)
        if factor not in self._known:
            self._known[factor] = factor.values(self._rows)
        return self._known[factor]


def _centre_and_scale(sample: Array, centred: Array) -> tuple[Sequence[float], Sequence[float]]:
    """Each column's median, and its median deviation among those that are not zero. Outliers sway neither."""
    count = sample.shape[1]
    centre = np.where(centred, np.sort(sample, axis=1)[:, count // 2], 0.0)
    deviations = np.sort(np.abs(sample - centre[:, None]), axis=1)
    middle = count - 1 - np.count_nonzero(deviations, axis=1) // 2
    typical = deviations[np.arange(len(sample)), middle]
    return centre.tolist(), (2.0 ** np.round(np.log2(np.where(typical > 0, typical, 1.0)))).tolist()
