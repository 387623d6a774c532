"""The numbers of Table 1: each variable in everyone and in groups, with standardised differences."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.reducers import Tally, add
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory, Source
from logit_report.estimation.imputation.pooling import share_of
from logit_report.estimation.model import FittedModel
from logit_report.inference.table1.partitions import Grouping, grouping_named
from logit_report.inference.table1.significance import GroupTest, compare_groups, pooled
from logit_report.inference.table1.subjects import Subject, subjects_of
from logit_report.inference.table1.tabulation import (
    Counts,
    PerRow,
    Reading,
    Tabulation,
    everyone,
    narrowed_values,
    tabulate,
)
from logit_report.support.linalg import Array
from logit_report.support.memo import once

SKEWED_FROM = 1.0  # A measurement is skewed if its moment coefficient of skewness is larger in size.
_FEWEST_TO_SUMMARISE = 3  # A mean and SD would give away the values of two people.
_MOST_LEVELS_COMPARED = 100
_COLUMNS = (
    "variable level group nobs count percent mean sd median q1 q3 missing smd "
    "test statistic df denominator_df p_value"
)


@dataclass(frozen=True, eq=False)
class Characteristic:
    """The figures of one variable. The last axis of each array is everyone, and then the groups.

    A category has `counts` and `shares` by level. A measurement has its mean and SD as `moments` and, if it
    is skewed, its median and lower and upper `quartiles`. It is not compared if it was cut into these groups.
    """

    subject: Subject
    nobs: Array
    counts: Array | None = None
    shares: Array | None = None
    moments: Array | None = None
    quartiles: Array | None = None
    is_compared: bool = True

    @property
    def smd(self) -> float:
        """The largest absolute standardised difference between two groups."""
        if self.shares is not None:
            return _smd_of_shares(self.shares[:, 1:])
        assert self.moments is not None
        return _smd_of_means(self.moments[0, 1:], self.moments[1, 1:] ** 2) if self.is_compared else math.nan

    def beside(self, other: Characteristic | None) -> Characteristic:
        """Make this sample and another the two groups of one table. The other may lack the variable."""
        joined: dict[str, Any] = {}
        for name in ("nobs", "counts", "shares", "moments", "quartiles"):
            if (own := getattr(self, name)) is not None:
                theirs = getattr(other, name) if other else own * np.nan
                joined[name] = np.stack([own[..., 0], own[..., 0], theirs[..., 0]], axis=-1)
        return replace(self, **joined)


@dataclass(frozen=True, eq=False)
class Description:
    """Variables within groups. `sources` has the rows of each of the model's copies, or of one sample.

    Those rows may be a selection of the model's, or have other weights. Observations whose group is unknown
    are left out. A measurement gets quartiles if it is among `skewed` or, by default, if it is skewed.
    """

    model: FittedModel
    sources: Sequence[Source[Rows]]
    subjects: Sequence[Subject]
    grouping: Grouping | None = None  # Without one, the groups are the outcomes.
    is_grouped: bool = True
    skewed: Collection[Subject] | None = None

    @property
    def codes(self) -> Sequence[int]:
        """The groups, in the order of the columns."""
        levels = self.grouping.levels if self.grouping else self.model.dataset.outcome
        return levels.natural if self.is_grouped else [0]

    @cached_property
    def nobs(self) -> Array:
        return np.round(self._tabulations[-1].nobs, 6)

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        return list(map(self._characteristic, self.subjects, self._tabulations))

    @cached_property
    def units(self) -> Array | None:
        """How many clusters or matched sets have anyone in each column."""
        role = self.model.estimator.unit_role
        if role is None or self.model.options.strata:
            return None
        members = partial(_members, role, self._groups_of, len(self.codes))
        _, counts = reduce(add, (source.sum(members) for source in self.sources)).totals()
        return np.asarray(np.count_nonzero(counts @ self._mixing, axis=0))

    @cached_property
    def tests(self) -> list[GroupTest]:
        return list(map(self._test, range(len(self.subjects))))

    @cached_property
    def without_outcome(self) -> Description:
        return replace(self, subjects=[subject for subject in self.subjects if subject.predictor])

    def is_matched_on(self, subject: Subject) -> bool:
        """Whether it is constant within every matched set. Cases and controls then differ only by design."""
        if self.grouping or not self.model.options.matched:
            return False
        _, sums = self._narrowed(subject, self.sources[0]).sum(_sums_by_set).totals()
        sizes, totals, squares = sums.T
        return bool(np.allclose(totals**2 / sizes, squares, rtol=1e-12, atol=0))

    def frame(self) -> pd.DataFrame:
        records = chain.from_iterable(map(self._records, self.characteristics, self.tests))
        return pd.DataFrame(records, columns=_COLUMNS.split()).astype({"df": float})

    @cached_property
    def _groups_of(self) -> PerRow:
        """Gives each row the place of its group among the columns, or −1."""
        places = np.append(np.argsort(self.codes), -1)
        return partial(_places, self.grouping, places) if self.is_grouped else everyone

    @property
    def _mixing(self) -> Array:
        """The matrix that turns sums by group into the table's columns: everyone, and then each group."""
        return np.column_stack([np.ones(len(self.codes)), np.eye(len(self.codes))])

    @cached_property
    def _by_copy(self) -> list[tuple[Tabulation, ...]]:
        """Tabulate every subject in each imputed copy. One further tabulation counts the observations."""
        readings = [*(subject.reading for subject in self.subjects), Reading(everyone, 1)]
        return [tabulate(source, readings, self._groups_of, len(self.codes)) for source in self.sources]

    @cached_property
    def _tabulations(self) -> list[Tabulation]:
        return [total.combined(self._mixing / len(self.sources)) for total in reduce(add, self._by_copy)]

    def _narrowed(self, subject: Subject, source: Source[Rows]) -> Source[Rows]:
        return source.map(partial(subject.reading.narrowed, self._groups_of)).stored()

    def _characteristic(self, subject: Subject, found: Tabulation) -> Characteristic:
        nobs = np.round(found.nobs, 6)
        if isinstance(found, Counts):
            return Characteristic(subject, nobs, found.counts, found.shares)
        is_shown = nobs > _FEWEST_TO_SUMMARISE - 0.5
        is_skewed = abs(found.skewness[0]) > SKEWED_FROM if self.skewed is None else subject in self.skewed
        return Characteristic(
            subject,
            nobs,
            moments=np.where(is_shown, [found.means, np.sqrt(found.variances)], np.nan),
            quartiles=self._quartiles(subject, is_shown) if is_skewed else None,
            is_compared=not (self.grouping and self.grouping.subject.variables == subject.columns),
        )

    def _quartiles(self, subject: Subject, is_shown: Array) -> Array:
        source, *others = narrowed = [self._narrowed(subject, source) for source in self.sources]
        if others:
            blocks = (rows for copy in narrowed for rows in copy.sum(lambda rows: [rows]))
            source = Memory([share_of(rows, len(narrowed)) for rows in blocks])
        quartiles = np.full((3, len(is_shown)), np.nan)
        for column in np.flatnonzero(is_shown).tolist():
            rows = source.map(partial(_in_group, column - 1)) if column else source
            quartiles[:, column] = Distribution(rows, narrowed_values).weighted_quantiles([0.5, 0.25, 0.75])
        return quartiles

    def _test(self, place: int) -> GroupTest:
        one = self.characteristics[place]
        is_too_wide = one.subject.reading.levels > _MOST_LEVELS_COMPARED
        if not one.is_compared or is_too_wide or self.is_matched_on(one.subject):
            return GroupTest()
        median, tests = None if one.quartiles is None else float(one.quartiles[0, 0]), []
        for copy, source, found in zip(self.model.copies, self.sources, self._by_copy, strict=True):
            rows = partial(self._narrowed, one.subject, source)
            tests.append(compare_groups(copy.estimator, found[place], rows, median))
        return pooled(tests)

    def _records(self, one: Characteristic, test: GroupTest) -> Iterator[dict[str, Any]]:
        outcome, levels = self.model.dataset.outcome, one.subject.levels
        groups = [self.grouping.label(k) if self.grouping else str(outcome.labels[k]) for k in self.codes]
        shared = {"variable": one.subject.name, "missing": one.subject.missing, "smd": one.smd}
        shared |= vars(test) | {"test": test.name}  # `frame` picks the fields that are columns.
        for place, group in enumerate([None, *groups]):
            record = shared | {"group": group, "nobs": one.nobs[place]}
            if levels and one.counts is not None and one.shares is not None:
                for code in levels.natural:
                    figures = {"count": one.counts[code, place], "percent": 100 * one.shares[code, place]}
                    yield record | {"level": str(levels.labels[code])} | figures
                continue
            for names, values in ((("mean", "sd"), one.moments), (("median", "q1", "q3"), one.quartiles)):
                if values is not None:
                    record |= dict(zip(names, values[:, place], strict=True))
            yield record


def describe(model: FittedModel, by: str | None) -> Description:
    return description_of(model, None if by is None else grouping_named(model, by))


@once
def description_of(model: FittedModel, grouping: Grouping | None) -> Description:
    """Describe every variable but the one that makes the groups. For other rows, `replace` its sources."""
    grouped = grouping.subject if grouping else model.dataset.formula.outcome
    names = {grouped.name, grouping.expression.name} if grouping else {grouped.name}
    subjects = [one for one in subjects_of(model) if not (one.levels and one.expression.name in names)]
    return Description(model, [copy.rows for copy in model.copies], subjects, grouping)


def side_by_side(model: FittedModel, new: Source[Rows], recoded: Collection[str]) -> list[Characteristic]:
    """Describe the fitted rows and new ones, which may lack a column or hold it `recoded` in other values."""
    own = Description(model, [copy.rows for copy in model.copies], subjects_of(model), is_grouped=False)
    skewed = [one.subject for one in own.characteristics if one.quartiles is not None]
    columns = set(new.sum(lambda rows: list(rows.columns)))
    comparable = (one for one in own.subjects if not (one.predictor and one.levels and one.name in recoded))
    shared = [one for one in comparable if not one.predictor or columns >= set(one.columns)]
    others = replace(own, sources=[new], subjects=shared, skewed=skewed).characteristics
    by_subject = dict(zip(shared, others, strict=True))
    return [one.beside(by_subject.get(one.subject)) for one in own.characteristics]


def _smd_of_means(means: Array, variances: Array) -> float:
    sizes = np.abs(means[:, None] - means) / np.sqrt((variances[:, None] + variances) / 2)
    np.fill_diagonal(sizes, np.nan)
    return float(np.fmax.reduce(sizes.ravel()))


def _smd_of_shares(shares: Array) -> float:
    """`shares` are levels × groups. With over two levels it is Yang and Dalton's Mahalanobis distance."""
    groups = [column for column in shares.T if np.isfinite(column).all()]
    if len(shares) > _MOST_LEVELS_COMPARED or len(groups) < 2:
        return math.nan
    # For two multinomials, the distance needs no matrix: d² = 4s/(2 − s), where s = Σ (a − b)²/(a + b).
    largest = min(max(np.nansum((a - b) ** 2 / (a + b)) for a, b in combinations(groups, 2)), 2)
    return float(np.sqrt(4 * largest / (2 - largest))) if largest < 2 - 1e-12 else math.inf


def _places(grouping: Grouping | None, places: Array, rows: Rows) -> Array:
    return np.asarray(places[grouping.codes(rows) if grouping else rows.y])


def _members(role: str, groups_of: PerRow, groups: int, rows: Rows) -> Tally:
    return Tally(rows.roles[role], (groups_of(rows)[:, None] == np.arange(groups)).astype(float))


def _sums_by_set(rows: Rows) -> Tally:
    return Tally(rows.roles["matched"], narrowed_values(rows).astype(float)[:, None] ** np.arange(3))


def _in_group(group: int, rows: Rows) -> Rows:
    return rows.where(rows.y == group)
