"""The criteria of `subset=`, which are applied one after another.

A criterion is true, false or unknown for a row, and only true lets the row stay. The exception is a row that
is *pending*: its criterion is unknown because of a gap that will be imputed. Such a row stays for now, and
each completed copy decides for itself.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.cleaning.variables import Variable
from logit_report.data.sample.roles import is_missing
from logit_report.formula.conditions import truth
from logit_report.formula.parser import Expression
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Step:
    """One criterion. Of the rows that met the earlier ones, it counts those that it excluded and left."""

    words: str | None
    condition: Expression
    failed: int = 0
    unknown: int = 0
    remaining: int = 0

    def bound(self, levels: Mapping[str, tuple[Any, ...] | None]) -> Step:
        return replace(self, condition=self.condition.bound(levels))


class Verdicts(NamedTuple):
    """For each row, which criterion excluded it, if any.

    `met` is the number of criteria that a row passed, and `is_unknown` says whether the next one was unknown
    rather than false. `pending` counts, by column, the gaps that leave a row pending.
    """

    met: Array
    is_unknown: Array
    pending: dict[str, int]

    def exclusions(self, steps: int, among: Array | slice = slice(None)) -> Array:
        """Count the rows that failed each criterion, and those for which it was unknown, as steps × 2."""
        reasons = 2 * self.met[among].astype(np.intp) + self.is_unknown[among]
        return np.bincount(reasons, minlength=2 * steps)[: 2 * steps].reshape(steps, 2)


@dataclass(frozen=True)
class Criteria:
    """A gap in an `imputed` column leaves a row pending. `ignored` columns count as a gap in every row."""

    steps: Sequence[Step]
    variables: Mapping[str, Variable]
    imputed: Collection[str] = ()
    ignored: Collection[str] = ()

    def judge(self, rows: Rows, original: Rows | None = None) -> Verdicts:
        """If `rows` are a completed copy, `original` has the same rows with their gaps."""
        met, is_unknown = np.zeros(len(rows), np.int16), np.zeros(len(rows), bool)
        awaited: dict[str, Array] = {}
        for number, step in enumerate(self.steps):
            is_left = met == number
            some, names = rows.where(is_left), step.condition.variables
            unknown = self._gaps(some, names)
            gaps = self._gaps(original.where(is_left), names) if original else dict(unknown)
            unknown |= {name: np.ones(len(some), bool) for name in names if name in self.ignored}
            value = truth(step.condition.node, some.columns, unknown, gaps)
            passes, is_undecided = value == 1, np.isnan(value)
            for name in (name for name in names if name in self.imputed):
                is_pending = is_undecided & unknown[name]
                awaited.setdefault(name, np.zeros(len(rows), bool))[is_left] |= is_pending
                passes |= is_pending
            met[is_left] += passes
            is_unknown[is_left] = is_undecided & ~passes
        stays = met == len(self.steps)
        pending = {name: count for name, mask in awaited.items() if (count := int(np.sum(mask & stays)))}
        return Verdicts(met, is_unknown, pending)

    def _gaps(self, rows: Rows, names: Sequence[str]) -> dict[str, Array]:
        return {name: is_missing(self.variables[name], rows.columns[name]) for name in names}


def with_counts(steps: Sequence[Step], rows_read: int, exclusions: Array) -> list[Step]:
    """Give the steps their counts, from an array like that of `Verdicts.exclusions`."""
    remaining = rows_read - exclusions.sum(axis=1).cumsum()
    return [
        replace(step, failed=failed, unknown=unknown, remaining=left)
        for step, (failed, unknown), left in zip(steps, exclusions.tolist(), remaining.tolist(), strict=True)
    ]


def in_whole_rows(exclusions: Array, remaining: float) -> Array:
    """Round mean exclusions over imputed copies so that they add up, with the rounded number `remaining`."""
    stages = np.round(np.round(remaining + np.append(0, exclusions.ravel()[::-1].cumsum()), 6))
    return np.asarray(np.diff(stages)[::-1].reshape(exclusions.shape), int)
