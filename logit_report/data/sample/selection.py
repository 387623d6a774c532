"""Which rows of a table a model uses, and an account of those that it leaves out.

Rows to fit and new rows to judge a model by take the same road: the criteria of `subset=`, then the rows
without gaps, then those that stand for at least one observation.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import add
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cells import Chunk
from logit_report.data.cleaning.columns import complete_rows, read_rows
from logit_report.data.cleaning.variables import Reader
from logit_report.data.levels import Counts, count_values
from logit_report.data.sample.criteria import Criteria, in_whole_rows
from logit_report.data.sample.replicates import check_replicates, replicate_factors
from logit_report.data.sample.roles import is_missing, whole_numbers, with_roles
from logit_report.data.strata import Strata, read_strata
from logit_report.errors import RowError
from logit_report.options import MOST_COPIES, Options
from logit_report.support import limits
from logit_report.support.linalg import Array

_PILOT_ROWS = 400


@dataclass(frozen=True)
class Account:
    """An account counts the rows that were read, inside the subset, complete, and of positive weight.

    `exclusions` and `pending` are those of `Verdicts`. `missing` counts each column's gaps inside the subset.
    `groups` holds the keys of the groups that were read, left after each criterion, and used.
    `incomplete_by_arm` counts a trial's rows with gaps by the raw value of their arm.
    """

    read: int
    inside: int
    complete: int
    used: int
    exclusions: Array
    missing: dict[str, int]
    pending: dict[str, int]
    groups: tuple[list[Array], ...]
    incomplete_by_arm: Counts

    def __add__(self, other: Account) -> Account:
        # `add` fills a dictionary in place, so it is given a copy.
        own = (dict(value) if isinstance(value, dict) else value for value in vars(self).values())
        return Account(*map(add, own, vars(other).values()))

    @staticmethod
    def mean(copies: Sequence[Account]) -> Account:
        """Imputed copies differ in their counts where the subset depends on an imputed value."""
        if len(copies) == 1:
            return copies[0]
        first = copies[0]
        used = float(np.mean([copy.used for copy in copies]))
        exclusions = in_whole_rows(np.mean([copy.exclusions for copy in copies], axis=0), used)
        inside = first.read - int(exclusions.sum())
        complete = round(used) + first.complete - first.used
        return replace(
            first, inside=inside, complete=min(complete, inside), used=round(used), exclusions=exclusions
        )

    def group_counts(self) -> list[int]:
        return [len(pd.unique(np.concatenate(keys))) for keys in self.groups]


@dataclass(frozen=True)
class Selected:
    rows: Rows  # Their `y` still holds the outcome's raw values.
    account: Account
    copy: int


@dataclass(frozen=True)
class Selection:
    """Rows need the `required` columns, and take the `kept` ones along."""

    readers: Mapping[str, Reader]
    options: Options
    criteria: Criteria
    outcome: str
    read_outcome: Callable[[Rows], Array]
    required: Collection[str]
    kept: Collection[str]
    strata: Strata | None = None

    def with_design(self, chunks: Source[Chunk]) -> Selection:
        """Learn and check a survey's design, which belongs to all sampled rows and not just those used."""
        if not self.options.is_survey:
            return self
        sample = self._one_copy(chunks)
        if self.options.replicates:
            check_replicates(sample, self.options)
        return replace(self, strata=read_strata(sample, self.criteria.variables, self.options))

    def select(self, chunk: Chunk) -> list[Selected]:
        return [self._selected(rows, copy) for copy, rows in self._copies(chunk).items()]

    def _copies(self, chunk: Chunk) -> dict[int, Rows]:
        """Split the rows by their copy of imputed data. Any other table is copy 1."""
        rows, name = read_rows(self.readers, chunk), self.options.imputed
        if not name:
            return {1: rows}
        if (gaps := np.isnan(rows.columns[name])).any():
            raise RowError(
                rows.position[np.argmax(gaps)],
                f"column {name!r} is empty. imputed= needs each row's copy, with 0 for the original.",
            )
        numbers = whole_numbers(rows, name, "The number of a copy")
        distinct = np.unique(numbers)
        if len(distinct) > MOST_COPIES + 1:
            raise RowError(
                rows.position[0], f"{name!r} has too many values to number imputed copies. Check it."
            )
        return {int(number): rows.where(numbers == number) for number in distinct}

    def _one_copy(self, chunks: Source[Chunk]) -> Source[Rows]:
        """Imputed copies repeat one sample, so the last stands for all."""
        if not self.options.imputed:
            return chunks.view(lambda chunk: self._copies(chunk)[1])
        last = max(chunks.sum(lambda chunk: list(self._copies(chunk))))
        return chunks.expand(lambda chunk: [rows for k, rows in self._copies(chunk).items() if k == last])

    def _selected(self, table: Rows, copy: int) -> Selected:
        verdicts, steps = self.criteria.judge(table), len(self.criteria.steps)
        inside = table.where(verdicts.met == steps)
        complete, missing = self._complete(inside)
        used, count = self._weighted(replace(complete, y=self.read_outcome(complete)))
        account = Account(
            read=len(table),
            inside=len(inside),
            complete=len(complete),
            used=count,
            exclusions=verdicts.exclusions(steps),
            missing=missing,
            pending=verdicts.pending,
            groups=self._groups(table, verdicts.met, used),
            incomplete_by_arm=self._incomplete_by_arm(inside, complete),
        )
        return Selected(used.keeping(self.kept), account, copy)

    def _complete(self, rows: Rows) -> tuple[Rows, dict[str, int]]:
        complete, missing = complete_rows(self.readers, rows.keeping(self.required))
        if len(complete) < len(rows):
            rows = rows.take(np.searchsorted(rows.position, complete.position))
        for name in self.kept:
            if name not in self.required:
                missing |= complete_rows(self.readers, rows.keeping([name]))[1]
        return rows, missing

    def _incomplete_by_arm(self, rows: Rows, complete: Rows) -> Counts:
        name = self.options.exposure
        if self.options.study != "trial" or name not in rows.columns:
            return {}
        arms = rows.columns[name][~np.isin(rows.position, complete.position)]
        return count_values(arms[~is_missing(self.readers[name].variable, arms)], None, limits.OUTCOMES)

    def _weighted(self, rows: Rows) -> tuple[Rows, int]:
        """Apply `with_roles`, and add the weights and replicates that a survey's design implies."""
        options = self.options
        used, count = with_roles(rows, self.outcome, options)
        if self.strata and options.fpc and not options.weights:
            used = replace(used, weight=used.weights * self.strata.weights(used))
        if options.replicates:
            used = replace(used, roles={**used.roles, "replicates": replicate_factors(used, options)})
        return used, count

    def _groups(self, table: Rows, met: Array, used: Rows) -> tuple[list[Array], ...]:
        """A survey's sampling units are no repeated rows, so they are not followed through the flow."""
        options = self.options
        name = options.group or options.matched or options.cluster
        if not name or options.strata:
            return ()
        keys = table.columns[name]
        is_placed = ~is_missing(self.readers[name].variable, keys)
        stages = [keys[is_placed & (met >= passed)] for passed in range(len(self.criteria.steps) + 1)]
        found = [[pd.unique(some)] for some in stages]
        is_whole = len(used) == len(stages[-1]) and not options.trials
        return *found, found[-1] if is_whole else [pd.unique(used.columns[name])]


def outcome_counts(rows: Rows) -> tuple[Counts, Counts]:
    """Count the observations with each raw value of the outcome, and add up their weights."""
    frequency = count_values(rows.y, rows.frequency, limits.OUTCOMES)
    if rows.weight is rows.frequency:
        return frequency, dict(frequency)
    return frequency, count_values(rows.y, rows.weight, limits.OUTCOMES)


def pilot_rows(total: int, rows: Rows) -> list[Rows]:
    """Take this block's share of a few hundred rows from across a table of `total` rows."""
    stride = max(1, min(math.ceil(total / _PILOT_ROWS) | 1, len(rows) // 16))
    return [rows.take(slice(None, None, stride)).detached()]
