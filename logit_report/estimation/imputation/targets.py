"""What is drawn in one step: a variable, or the factor that several ready-made dummies stand for.

Dummies that were drawn one at a time could give a row two levels of their factor, or none.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.data.dataset import Dataset
from logit_report.data.sample.roles import is_missing, label_of
from logit_report.estimation.dummies import DummySet, are_no_and_yes, dummy_sets_among
from logit_report.estimation.imputation.deduction import Deduced
from logit_report.estimation.imputation.groups import groupings
from logit_report.support.linalg import Array
from logit_report.support.names import fold_name


@dataclass(frozen=True, eq=False)
class Target:
    """`values` are the variable's, and mean nothing at the `gaps`."""

    names: tuple[str, ...]
    values: Array
    gaps: Array

    def allowed(self, gaps: Array | slice) -> Array | None:
        """Mark the levels that these gaps may take, with a line for each level, if any are ruled out."""
        return None

    def fill(self, rows: Rows, drawn: Array) -> None:
        rows.columns[self.names[0]][self.gaps] = drawn


@dataclass(frozen=True, eq=False)
class _Dummies(Target):
    """Its values number the dummies from 1, with 0 for none. A row that lacks any of the dummies is a gap."""

    is_one: Array  # Both have a line for each dummy, and a place for each gap.
    is_zero: Array

    def allowed(self, gaps: Array | slice) -> Array:
        ones = self.is_one.sum(axis=0)
        return np.vstack([ones == 0, ~self.is_zero & (ones == self.is_one)])[:, gaps]

    def fill(self, rows: Rows, drawn: Array) -> None:
        for level, name in enumerate(self.names, 1):
            rows.columns[name][self.gaps] = drawn == level


def targets_of(dataset: Dataset, deduced: Deduced) -> list[Target]:
    """List all that is left to draw, with the fewest gaps first."""
    columns = deduced.rows.columns
    factors = []
    for dummies in _dummy_sets(dataset, deduced.rows):
        lines = np.array([columns[name] for name in dummies.columns])
        is_one, is_zero = lines == 1, lines == 0
        gaps = np.flatnonzero(~(is_one | is_zero).all(axis=0))
        if len(gaps) and is_one.sum(axis=0).max() == 1:
            factors.append(
                _Dummies(dummies.columns, dummies(*is_one), gaps, is_one[:, gaps], is_zero[:, gaps])
            )
    taken = {name for factor in factors for name in factor.names}
    others = [
        Target((name,), columns[name], gaps) for name, gaps in deduced.gaps.items() if name not in taken
    ]
    return sorted([*others, *factors], key=lambda target: len(target.gaps))


def _dummy_sets(dataset: Dataset, rows: Rows) -> list[DummySet]:
    """The proof rests on the rows that have every column which could belong to a set."""
    columns = dict(_indicators(dataset, rows.columns))
    ones = np.array([values == 1 for values in columns.values()], float).reshape(-1, len(rows))
    names = [name for name, meetings in zip(columns, ones @ ones.T, strict=True) if not meetings.all()]
    if not names:
        return []
    complete = rows.where(~np.any([is_missing(dataset.all_variables[n], columns[n]) for n in names], axis=0))
    if not len(complete):
        return []
    has_units = not rows.roles.keys().isdisjoint(("cluster", "group", "matched"))
    units = groupings(complete)[-1] if has_units else None
    readers = {name: partial(_ones, name) for name in columns}
    return dummy_sets_among(readers, complete, Memory([complete]), lambda: (complete, units))


def _indicators(dataset: Dataset, columns: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """Yield the columns of no and yes, apart from those that `confirmed=` keeps to themselves."""
    confirmed = set(map(fold_name, dataset.options.confirmed))
    for name, values in columns.items():
        variable = dataset.all_variables[name]
        is_binary = np.array_equal(np.unique(values[~is_missing(variable, values)]), [0, 1])
        if (
            is_binary
            and fold_name(name) not in confirmed
            and are_no_and_yes([label_of(variable, k) for k in (0, 1)])
        ):
            yield name, values


def _ones(name: str, rows: Rows) -> Array:
    return np.asarray(rows.columns[name] == 1)
