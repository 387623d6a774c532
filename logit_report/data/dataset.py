"""What a fit knows about its rows: their variables, their outcomes, and who was left out and why."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.variables import Variable
from logit_report.data.levels import Levels
from logit_report.data.sample.criteria import Step, with_counts
from logit_report.data.sample.selection import Account
from logit_report.data.strata import Strata
from logit_report.errors import LogitReportError
from logit_report.formula.parser import Expression, Formula
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note


@dataclass(frozen=True)
class Dataset:
    """A dataset holds all that is known about the rows of a fit, without the rows themselves.

    `variables` are the predictors, and `other_variables` all other columns that were read. `frequency` counts
    the observations with each outcome, and `weights` adds up their sampling weights, which are rescaled from
    the table's `mean_weight` to a mean of 1. `pilot` holds a few hundred rows from across the table.

    The rows read are either outside the subset, incomplete, of weight zero, or used. `missing` counts each
    column's gaps that cost a row or are imputed, and `other_gaps` those of the columns that only travel with
    the rows. `groups` counts the clusters or sets that were read, left after each of the subset's `steps`,
    and used. Under imputation, a count that differs between the completed copies is their mean.

    `imputable` names the columns whose gaps `impute=` fills, and `pending` those of them on whose imputed
    values the subset depends.
    """

    formula: Formula
    options: Options
    variables: Mapping[str, Variable]
    labels: Mapping[str, str]
    outcome: Levels
    frequency: Array
    weights: Array
    rows_read: int
    rows_used: int
    rows_incomplete: int
    missing: Mapping[str, int]
    pilot: Rows
    notes: Sequence[Note]
    path: Path | None
    index: pd.Index[Any] | None

    rows_outside: int = 0
    steps: Sequence[Step] = ()
    groups: Sequence[int] = ()
    incomplete_by_arm: Mapping[float, float] = field(default_factory=dict)  # Only a trial has these.

    strata: Strata | None = None
    replicates: tuple[str, ...] = ()
    mean_weight: float = 1.0

    # These columns travel with the rows, and their gaps cost none.
    subgroups: Sequence[Expression] = ()
    auxiliary: Sequence[Expression] = ()
    described: Sequence[Expression] = ()
    other_variables: Mapping[str, Variable] = field(default_factory=dict)
    other_gaps: Mapping[str, int] = field(default_factory=dict)
    indicators: Collection[str] = ()  # These columns run from 0 to 1, so 1 is taken for a yes.

    imputable: Sequence[str] = ()
    pending: Sequence[str] = ()

    @property
    def nobs(self) -> int:
        return round(round(float(self.frequency.sum()), 6))  # A mean over copies may end in exactly .5.

    @property
    def rows_weightless(self) -> int:
        return self.rows_read - self.rows_outside - self.rows_incomplete - self.rows_used

    @property
    def exclusions(self) -> Mapping[str, int]:
        """The gaps that cost rows, by column. Imputation fills all but the outcome's and the design's."""
        if not (self.options.impute or self.options.imputed):
            return self.missing
        needed = {*self.formula.outcome.variables, *self.options.roles.values()}
        return {name: count for name, count in self.missing.items() if name in needed} or self.missing

    def with_account(self, account: Account, steps: Sequence[Step]) -> Dataset:
        """The same model's dataset for another table, whose rows went through these steps."""
        return replace(self, **row_counts(account, steps), missing=account.missing)

    @property
    def all_variables(self) -> dict[str, Variable]:
        return {**self.variables, **self.other_variables}

    def of_rows(self, rows: Source[Rows]) -> Dataset:
        """The dataset of some of its rows, or of a completed copy of them."""
        count, frequency, weights = rows.sum(partial(_totals, len(self.outcome))) or (0, np.zeros(1), None)
        if not frequency.all():
            absent = self.outcome.labels[int(np.argmin(frequency))]
            raise LogitReportError(
                f"None of these rows has the outcome {absent!r}, so they cannot be fitted."
            )
        return replace(self, frequency=frequency, weights=weights, rows_used=count)


def row_counts(account: Account, steps: Sequence[Step]) -> dict[str, Any]:
    """The fields of a `Dataset` that count rows."""
    return {
        "rows_read": account.read,
        "rows_outside": account.read - account.inside,
        "rows_incomplete": account.inside - account.complete,
        "rows_used": account.used,
        "steps": with_counts(steps, account.read, account.exclusions),
        "groups": account.group_counts(),
        "incomplete_by_arm": account.incomplete_by_arm,
    }


def _totals(outcomes: int, rows: Rows) -> tuple[int, Array, Array]:
    frequency, weights = (np.bincount(rows.y, w, outcomes) for w in (rows.frequency, rows.weight))
    return len(rows), frequency, weights
