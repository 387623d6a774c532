"""The numbers of Table 1: each variable in everyone and in groups, with standardised differences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import Predictor, variables_of
from logit_report.inference.table1.partitions import MOST_GROUPS, Grouping, quantile_groups, subgrouping
from logit_report.inference.table1.significance import GroupTest, Narrow, compare_groups, unit_role
from logit_report.support.linalg import Array
from logit_report.support.names import fold_name

SKEWED_FROM = 1.0  # the size of the moment coefficient of skewness
_FEWEST_TO_SUMMARISE = 3  # a mean and SD would give away the values of two people
_MOST_LEVELS_COMPARED = 100
_COLUMNS = "variable level group nobs count percent mean sd median q1 q3 missing smd test p_value"


@dataclass(frozen=True, eq=False)
class Characteristic:
    """One variable. The last axis of each array is everyone, and then the groups in their natural order."""

    predictor: Predictor | None  # None for the outcome
    missing: int  # left out for this variable, or imputed
    smd: float
    is_compared: bool = True  # not so the measurement that was cut into these very groups
    counts: Array | None = None  # by level
    shares: Array | None = None
    moments: Array | None = None  # mean and SD
    quartiles: Array | None = None  # median, lower and upper; only if it is skewed


@dataclass(frozen=True, eq=False)
class Description:
    model: FittedModel
    grouping: Grouping | None  # None for the outcome
    nobs: Array
    characteristics: Sequence[Characteristic]

    @property
    def codes(self) -> Sequence[int]:
        """Of the groups, in the order of the columns."""
        return (self.grouping.levels if self.grouping else self.model.dataset.outcome).natural

    @cached_property
    def units(self) -> Array | None:
        """How many clusters or matched sets have anyone in each column."""
        role = unit_role(self.model)
        if role is None or self.model.options.strata:
            return None
        _, members = (
            _grouped(self.model, self.grouping).sum(partial(_members, role, len(self.codes))).totals()
        )
        return np.asarray(np.count_nonzero(_with_total(members, self.codes), axis=0))

    @cached_property
    def tests(self) -> list[GroupTest]:
        return list(map(self._test, self.characteristics))

    def frame(self) -> pd.DataFrame:
        records = (
            record
            for characteristic, test in zip(self.characteristics, self.tests, strict=True)
            for record in self._records(characteristic, test)
        )
        return pd.DataFrame(records, columns=_COLUMNS.split())

    def _test(self, one: Characteristic) -> GroupTest:
        levels = None if one.counts is None else len(one.counts)
        if not one.is_compared or (levels or 0) > _MOST_LEVELS_COMPARED:
            return GroupTest()
        narrow = partial(_narrowed, self.grouping, one.predictor)
        return compare_groups(self.model, narrow, len(self.codes), levels, by_ranks=one.quartiles is not None)

    def _records(self, one: Characteristic, test: GroupTest) -> Iterator[dict[str, Any]]:
        outcome = self.model.dataset.outcome
        groups = [self.grouping.label(k) if self.grouping else str(outcome.labels[k]) for k in self.codes]
        levels = one.predictor.levels if one.predictor else outcome
        shared = {
            "variable": one.predictor.name if one.predictor else self.model.dataset.formula.outcome.name,
            "missing": one.missing,
            "smd": one.smd,
            "test": test.name,
            "p_value": test.p_value,
        }
        for place, group in enumerate([None, *groups]):
            record = shared | {"group": group, "nobs": self.nobs[place]}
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
    return description_of(model, _grouping_named(model, by))


@once_per_model
def description_of(model: FittedModel, grouping: Grouping | None) -> Description:
    """Observations whose group is unknown are left out."""
    predictors = [p for p in variables_of(model) if not (grouping and _is_the_grouping(p, grouping))]
    codes = (grouping.levels if grouping else model.dataset.outcome).natural
    centres = {p: float(np.mean(p.values(model.dataset.pilot))) for p in predictors if not p.levels}
    categorical: list[Predictor | None] = [p for p in predictors if p.levels]
    if grouping:
        categorical.append(None)
    sizes = [len(p.levels or ()) if p else model.family.outcomes for p in categorical]
    by_group = model.rows.sum(
        partial(_sums, grouping, len(codes), centres, dict(zip(categorical, sizes, strict=True)))
    )
    (nobs, weights), moments, *tables = (_with_total(sums, codes) for sums in by_group)
    found: dict[Predictor | None, Characteristic] = {}
    for category, (counts, weighted) in zip(categorical, tables, strict=True):
        shares = weighted / weights
        found[category] = Characteristic(
            category, _missing(model, category), _smd_of_shares(shares[:, 1:]), counts=counts, shares=shares
        )
    for (predictor, centre), sums in zip(centres.items(), moments, strict=True):
        found[predictor] = _measurement(model, grouping, predictor, centre, sums / weights, nobs)
    in_order = [found[p] for p in (*predictors, None) if p in found]
    return Description(model, grouping, np.round(nobs, 6), in_order)


def _measurement(
    model: FittedModel,
    grouping: Grouping | None,
    predictor: Predictor,
    centre: float,
    moments: Array,
    nobs: Array,
) -> Characteristic:
    first, second, third = moments
    spread = np.maximum(second - first**2, 0)
    skewness = (third - 3 * first * second + 2 * first**3)[0] / spread[0] ** 1.5
    means, variances = centre + first, spread * nobs / (nobs - 1)
    hidden = np.where(nobs > _FEWEST_TO_SUMMARISE - 0.5, 1, np.nan)
    quartiles = None
    if abs(skewness) > SKEWED_FROM and spread[0] > 1e-12 * second[0]:
        source = model.rows.map(partial(_narrowed, grouping, predictor)).stored()
        codes = (grouping.levels if grouping else model.dataset.outcome).natural
        quartiles = np.column_stack(
            [
                _quartiles(source, code) if shown == 1 else np.full(3, np.nan)
                for code, shown in zip([None, *codes], hidden, strict=True)
            ]
        )
    is_compared = not (grouping and grouping.subject.variables == predictor.expression.variables)
    return Characteristic(
        predictor,
        _missing(model, predictor),
        _smd_of_means((means * hidden)[1:], variances[1:]) if is_compared else math.nan,
        is_compared,
        moments=np.array([means, np.sqrt(variances)]) * hidden,
        quartiles=quartiles,
    )


def _quartiles(source: Source[Rows], code: int | None) -> Array:
    members = source if code is None else source.map(lambda rows: rows.where(rows.y == code))
    return Distribution(members, Narrow.values).weighted_quantiles([0.5, 0.25, 0.75])


def _smd_of_means(means: Array, variances: Array) -> float:
    """The largest between two groups."""
    sizes = np.abs(means[:, None] - means) / np.sqrt((variances[:, None] + variances) / 2)
    np.fill_diagonal(sizes, np.nan)
    return float(np.fmax.reduce(sizes.ravel()))


def _smd_of_shares(shares: Array) -> float:
    """The same for levels × groups. With over two levels it is Yang and Dalton's Mahalanobis distance."""
    groups = [column for column in shares.T if np.isfinite(column).all()]
    if len(shares) > _MOST_LEVELS_COMPARED or len(groups) < 2:
        return math.nan
    # For two multinomials, the distance needs no matrix: d² = 4s/(2 − s), where s = Σ (a − b)²/(a + b).
    largest = min(max(np.nansum((a - b) ** 2 / (a + b)) for a, b in combinations(groups, 2)), 2)
    return float(np.sqrt(4 * largest / (2 - largest))) if largest < 2 - 1e-12 else math.inf


def _missing(model: FittedModel, predictor: Predictor | None) -> int:
    expression = predictor.expression if predictor else model.dataset.formula.outcome
    return max(model.dataset.missing.get(name, 0) for name in expression.variables)


def _is_the_grouping(predictor: Predictor, grouping: Grouping) -> bool:
    return predictor.levels is not None and predictor.expression.name == grouping.expression.name


@once_per_model
def _grouping_named(model: FittedModel, name: str | None) -> Grouping | None:
    dataset = model.dataset
    if name is None:
        return None
    makers: dict[str, Any] = {dataset.formula.outcome.name: lambda: None}
    for part in dataset.subgroups:
        makers[part.name] = partial(subgrouping, model, part)
    for predictor in variables_of(model):
        for spelling in (*predictor.expression.variables, predictor.name):
            makers[spelling] = partial(_groups_of, model, predictor)
    for spelt in (str, fold_name):
        for known, make in makers.items():
            if spelt(known) == spelt(str(name)):
                grouping: Grouping | None = make()
                return grouping
    raise LogitReportError(
        f"by= names {name!r}, which the fit does not have.{suggestion(str(name), list(makers))} Choose from "
        f"{listed(list(makers), 20)}, or add it to the formula."
    )


def _groups_of(model: FittedModel, predictor: Predictor) -> Grouping:
    expression = predictor.expression
    if predictor.levels and len(predictor.levels) > MOST_GROUPS:
        raise LogitReportError(
            f"by= cannot give a column to all {len(predictor.levels):,} levels of {predictor.name!r}. "
            "Choose another variable."
        )
    if bands_of(expression.node) and len(expression.variables) == 1:
        (name,) = expression.variables
        return Grouping.of_bands(Expression(name, ColumnRef(name)), predictor.factors[0])
    if predictor.levels:
        return Grouping.of(predictor)
    if (quartiles := quantile_groups(expression, model.rows, 4)) is None:
        raise LogitReportError(
            f"by= cannot cut {predictor.name!r} into quartiles, as most rows share one value."
        )
    return quartiles


def _with_total(by_group: Array, codes: Sequence[int]) -> Array:
    return np.concatenate([by_group.sum(axis=-1, keepdims=True), by_group[..., list(codes)]], axis=-1)


def _grouped(model: FittedModel, grouping: Grouping | None) -> Source[Rows]:
    return model.rows.view(partial(_narrowed, grouping, None))


def _narrowed(grouping: Grouping | None, predictor: Predictor | None, rows: Rows) -> Rows:
    return Narrow.rows(
        rows, predictor.values(rows) if predictor else rows.y, grouping.codes(rows) if grouping else rows.y
    )


def _members(role: str, groups: int, rows: Rows) -> Tally:
    return Tally(rows.roles[role], (rows.y[:, None] == np.arange(groups)).astype(float))


def _sums(
    grouping: Grouping | None,
    groups: int,
    centres: dict[Predictor, float],
    sizes: dict[Predictor | None, int],
    rows: Rows,
) -> tuple[Array, ...]:
    """By group: the totals, three powers of each measurement's deviations, and each category's table."""
    codes = grouping.codes(rows) if grouping else rows.y
    rows, codes = rows.where(codes >= 0), codes[codes >= 0].astype(np.intp)

    def tabulated(cells: Array, size: int) -> Array:
        counts = np.bincount(cells, rows.frequency, size)
        return np.array(
            [counts, counts if rows.weight is None else np.bincount(cells, rows.weight, size)], float
        )

    members = rows.weigh((codes == np.arange(groups)[:, None]).astype(float))
    powers = np.empty((len(centres), 3, groups))
    for sums, (predictor, centre) in zip(powers, centres.items(), strict=True):
        deviations = predictor.values(rows) - np.float64(centre)
        squares = deviations * deviations
        sums[:] = members @ deviations, members @ squares, members @ (squares * deviations)
    tables = (
        tabulated((p.values(rows) if p else rows.y).astype(np.intp) * groups + codes, size * groups).reshape(
            2, size, groups
        )
        for p, size in sizes.items()
    )
    return tabulated(codes, groups), powers, *tables
