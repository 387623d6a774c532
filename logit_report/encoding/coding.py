"""Which columns a formula's terms become. The rules and the names are formulaic's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from logit_report.data.cells import narrowed
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.support import limits
from logit_report.support.linalg import Array

# A part says of each factor in a product whether it leaves out its reference level.
_Part = dict[Factor, bool]


@dataclass(frozen=True, eq=False)
class Term:
    factors: tuple[Factor, ...]
    columns: range

    @property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.variables))

    def contains(self, other: Term) -> bool:
        """Whether this is a higher-order interaction of the other term."""
        return set(self.factors) > set(other.factors)


@dataclass(frozen=True)
class Product:
    """Columns that hold one product of numbers, each within one cell of some categories.

    `slots` maps a cell to 1 + its place in `columns`, or to 0 if the cell has no column.
    """

    numbers: tuple[tuple[Factor, int], ...]
    categories: tuple[Factor, ...]
    slots: Array
    columns: tuple[int, ...]


@dataclass(frozen=True)
class Coding:
    intercept: bool
    terms: tuple[Term, ...]
    names: tuple[str, ...]
    # The pieces of a column are its factors, each with the level or basis column that it contributes.
    pieces: tuple[tuple[tuple[Factor, int], ...], ...]
    products: tuple[Product, ...]


_ONE_CELL = np.ones(1, np.int8)


def code(terms: Sequence[tuple[Factor, ...]], intercept: bool, equations: int) -> Coding:
    parts_of = _full_rank_parts(terms, intercept)
    widths = [
        sum(math.prod(len(_indices(*item)) for item in part.items()) for part in parts) for parts in parts_of
    ]
    if (total := (sum(widths) + intercept) * equations) > limits.PARAMETERS:
        widest = ":".join(factor.name for factor in terms[widths.index(max(widths))])
        raise LogitReportError(
            f"The model has {total:,} parameters, and the limit is {limits.PARAMETERS:,}. Its largest term "
            f"is {widest}, with {max(widths) * equations:,}. Group levels or leave out terms."
        )
    names = ["Intercept"] if intercept else []
    pieces: list[tuple[tuple[Factor, int], ...]] = [()] if intercept else []
    products = [Product((), (), _ONE_CELL, (0,))] if intercept else []
    coded = []
    for factors, parts, width in zip(terms, parts_of, widths, strict=True):
        coded.append(Term(factors, range(len(names), len(names) + width)))
        for part in parts:
            # The first factor varies fastest.
            choices = product(*([(f, k) for k in _indices(f, part[f])] for f in reversed(part)))
            columns = [choice[::-1] for choice in choices]
            products += _products(columns, len(names))
            pieces += columns
            names += [":".join(_name(factor, k, part[factor]) for factor, k in column) for column in columns]
    return Coding(intercept, tuple(coded), _distinct(names), tuple(pieces), tuple(products))


def _full_rank_parts(terms: Sequence[tuple[Factor, ...]], intercept: bool) -> list[list[_Part]]:
    """Give each term only the columns that earlier terms do not already span."""
    spanned: set[frozenset[Factor]] = {frozenset()} if intercept else set()
    result = []
    for factors in terms:
        choices = product(*([(f,), ()] if f.levels else [(f,)] for f in factors))
        subsets = [sum(choice, ()) for choice in choices]
        fresh = [subset for subset in subsets if frozenset(subset) not in spanned]
        spanned.update(map(frozenset, fresh))
        result.append(_merged([{f: f.levels is not None for f in subset} for subset in fresh]))
    return result


def _merged(parts: list[_Part]) -> list[_Part]:
    """Merge a product with its product by a factor's non-reference levels, into one by all the levels."""
    merged: list[_Part] = []
    for part in sorted(parts, key=len):
        for other in merged:
            extra = part.items() - other.items()
            if len(part) == len(other) + 1 and len(extra) == 1 and (added := extra.pop())[1]:
                merged = _merged([*(kept for kept in merged if kept is not other), part | {added[0]: False}])
                break
        else:
            merged.append(part)
    return merged


def _indices(factor: Factor, reduced: bool) -> range:
    return range(1 if reduced else 0, len(factor.levels or factor.suffixes))


def _name(factor: Factor, index: int, reduced: bool) -> str:
    if factor.levels is None:
        return factor.name + factor.suffixes[index]
    return f"{factor.name}[{'T.' if reduced else ''}{factor.levels.labels[index]}]"


def _products(columns: Sequence[tuple[tuple[Factor, int], ...]], first: int) -> list[Product]:
    categories = tuple(factor for factor, _ in columns[0] if factor.levels)
    if not categories:
        return [Product(column, (), _ONE_CELL, (first + k,)) for k, column in enumerate(columns)]
    shape = [len(factor.levels or ()) for factor in categories]
    by_numbers: dict[tuple[tuple[Factor, int], ...], list[int]] = {}
    for place, column in enumerate(columns):
        by_numbers.setdefault(tuple(piece for piece in column if not piece[0].levels), []).append(place)
    products = []
    for numbers, places in by_numbers.items():
        slots = np.zeros(shape, int)
        for slot, place in enumerate(places, 1):
            slots[tuple(level for factor, level in columns[place] if factor.levels)] = slot
        products.append(
            Product(numbers, categories, narrowed(slots, len(places)), tuple(first + p for p in places))
        )
    return products


def _distinct(names: list[str]) -> tuple[str, ...]:
    """A name that is taken, as when a column is itself called Intercept, is put in backticks."""
    seen: dict[str, None] = {}
    for name in names:
        seen[f"`{name}`" if name in seen else name] = None
    return tuple(seen)
