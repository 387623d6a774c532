"""Table 1's tests of whether a variable differs between groups.

Independent rows get the textbook's tests. Any other design gets Wald and Rao–Scott tests, whose variances
come from the fit's own estimator.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import special

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.strata import unit_of
from logit_report.errors import LogitReportError
from logit_report.estimation.variance import Estimator, Influence, Variance
from logit_report.estimation.variance.pooled import pooled_test
from logit_report.inference.table1.tabulation import (
    Counts,
    Moments,
    PerRow,
    Tabulation,
    moments_of,
    narrowed_values,
)
from logit_report.support.distributions import HypothesisTest, two_sided_p, upper_tail
from logit_report.support.linalg import Array

_MOST_CELLS = 600  # The Rao–Scott test needs the covariance of all of a table's cells.
_MOST_RANKED_EXACTLY = 100_000  # observations
_ENOUGH_UNITS = 20  # A group that is worth fewer sampling units needs a correction.
_TABLES_DRAWN = 20_000
_CELLS_DRAWN = 4_000_000

Narrowed = Callable[[], Source[Rows]]
"""Gives the rows as `Reading.narrowed` leaves them. A test that needs only the tabulation never calls it."""


@dataclass(frozen=True)
class GroupTest:
    """The catalogues describe each `name`. `symbol` is that of the statistic: t, z, F or χ².

    A t or z is of the first group minus the second. An exact test has no statistic.
    """

    NAMES: ClassVar[Sequence[str]] = (
        *("welch", "welch_anova", "design_means"),
        *("wilcoxon", "kruskal", "design_ranks"),
        *("chi_square", "rao_scott", "fisher", "fisher_simulated"),
    )
    name: str | None = None
    p_value: float = math.nan
    symbol: str = ""
    statistic: float = math.nan
    df: float = math.nan
    denominator_df: float = math.nan
    contrasts: int = 1  # So many differences are tested.

    @classmethod
    def of_t(cls, name: str, statistic: float, df: float) -> GroupTest:
        return cls(name, float(two_sided_p(np.array(statistic), df)), "t", statistic, df)

    @classmethod
    def of_chi_square(cls, name: str, statistic: float, df: int) -> GroupTest:
        return cls(name, upper_tail(statistic, df, math.inf), "χ²", statistic, df, contrasts=df)

    @classmethod
    def of_f(cls, name: str, statistic: float, df: float, denominator_df: float) -> GroupTest:
        p_value = upper_tail(statistic * df, df, denominator_df)
        return cls(name, p_value, "F", statistic, df, denominator_df, round(df))


def compare_groups(
    estimator: Estimator, found: Tabulation, rows: Narrowed, median: float | None
) -> GroupTest:
    """A measurement is compared by its ranks if its `median` is given, and otherwise by its means.

    The test has no name if the variable or the design cannot support one.
    """
    try:
        if isinstance(found, Counts):
            test = _compare_shares(estimator, found.weighted, rows)
        else:
            test = _compare_means(estimator, found, rows, median)
    except LogitReportError:  # The design has no degrees of freedom among these rows.
        return GroupTest()
    return GroupTest() if math.isnan(test.p_value) else test


def pooled(tests: Sequence[GroupTest]) -> GroupTest:
    """The tests of a variable in each imputed copy, combined by the D2 rule."""
    first = tests[0]
    if not all(test.name for test in tests):
        return GroupTest()
    if all(math.isclose(test.p_value, first.p_value, rel_tol=1e-9) for test in tests):  # Nothing was imputed.
        return first
    count = first.contrasts
    d2 = pooled_test([HypothesisTest(math.nan, count, test.p_value) for test in tests])
    return GroupTest(first.name, d2.p_value, "F", d2.statistic / count, count, contrasts=count)


def _variance(
    estimator: Estimator, source: Source[Rows], influence: Callable[[Rows], Influence], is_used: Array
) -> Variance:
    """The variance of the used entries of a table, whose columns are the groups.

    A plain sandwich is too small, and has too many degrees of freedom, for a group that rests on few sampling
    units or few heavy weights. If a group is worth n such units, its variance is multiplied by n/(n − 1), and
    the test takes Welch's degrees of freedom.
    """
    variance = estimator.of_total(source, influence).of(np.eye(is_used.size)[is_used.ravel()])
    if estimator.allows_for_small_domains:
        return variance
    units = _effective_units(estimator, source, is_used.shape[1])[is_used.any(axis=0)]
    if units.min() < 1 + 1e-9:
        return replace(variance, matrix=variance.matrix * np.nan)
    if units.min() >= _ENOUGH_UNITS:
        return variance
    left_by_strata = variance.df / (variance.df + variance.figures.get("strata", 1) - 1)
    df = min(left_by_strata * _welch_df(1 / units, units - 1) + len(units) - 2, variance.df)
    widening = np.resize(np.sqrt(units / (units - 1)), len(variance.matrix))
    return replace(variance.of(np.diag(widening)), df=df)


def _effective_units(estimator: Estimator, source: Source[Rows], groups: int) -> Array:
    """Kish's effective number of clusters, or else of observations, in each group."""
    if estimator.unit_role == "cluster":
        _, weights = source.sum(lambda rows: Tally(unit_of(rows), _by_group(rows, groups))).totals()
        return np.asarray(weights.sum(axis=0) ** 2 / np.sum(weights**2, axis=0))
    total = source.sum(lambda rows: np.bincount(rows.y, rows.weights, groups))
    squares = source.sum(lambda rows: np.bincount(rows.y, rows.weights**2 / rows.frequencies, groups))
    return np.asarray(total**2 / squares)


# Measurements


def _compare_means(estimator: Estimator, moments: Moments, rows: Narrowed, median: float | None) -> GroupTest:
    groups, by_ranks = len(moments.nobs), median is not None
    values: PerRow = narrowed_values
    if median is not None:
        moments, values = _ranked(rows(), moments.nobs, median)
    is_present = moments.nobs > 0
    used = moments.combined(np.eye(groups)[:, is_present])
    if len(used.nobs) < 2 or not used.spreads.any() or (used.nobs.min() < 2 and not by_ranks):
        return GroupTest()
    if estimator.is_independent:
        return _kruskal_wallis(used) if by_ranks else _welch(used)
    influence = partial(_deviations, values, np.nan_to_num(moments.means), moments.weights)
    variance = _variance(estimator, rows(), influence, is_present[None])
    return _wald("design_ranks" if by_ranks else "design_means", used, variance)


def _welch(moments: Moments) -> GroupTest:
    means, variances, df = moments.means, moments.variances / moments.nobs, moments.nobs - 1
    if len(means) > 2 and not variances.all():
        return GroupTest()
    if len(means) == 2:
        statistic = (means[0] - means[1]) / math.sqrt(variances.sum())
        return GroupTest.of_t("welch", statistic, variances.sum() ** 2 / np.sum(variances**2 / df))
    centre, size, left = np.average(means, weights=1 / variances), len(means), _welch_df(variances, df)
    between = float(np.sum((means - centre) ** 2 / variances)) / (size - 1)
    return GroupTest.of_f("welch_anova", between / (1 + 2 * (size - 2) / (3 * left)), size - 1, left)


def _welch_df(variances: Array, df: Array) -> float:
    """Welch's denominator degrees of freedom, from each mean's variance and degrees of freedom."""
    shares = (1 / variances) / np.sum(1 / variances)
    return (len(df) ** 2 - 1) / (3 * float(np.sum((1 - shares) ** 2 / df)))


def _kruskal_wallis(ranks: Moments) -> GroupTest:
    """The mid-ranks' own sums of squares allow for ties. With two groups this is Wilcoxon's test."""
    counts, means = ranks.nobs, ranks.means
    between = counts @ (means - np.average(means, weights=counts)) ** 2
    statistic = float((counts.sum() - 1) * between / (between + counts @ ranks.spreads))
    test = GroupTest.of_chi_square("kruskal", statistic, len(counts) - 1)
    if len(counts) > 2:
        return test
    return GroupTest("wilcoxon", test.p_value, "z", math.copysign(math.sqrt(statistic), means[0] - means[1]))


def _wald(name: str, moments: Moments, variance: Variance) -> GroupTest:
    """`variance` is that of the groups' means."""
    means, size = moments.means, len(moments.nobs)
    contrasts = -np.diff(np.eye(size), axis=0)
    errors, df = variance.errors(contrasts)
    # Where the groups were matched on the variable, nothing is left to vary.
    if not errors.min() ** 2 > 1e-10 * (moments.spreads @ moments.weights) / moments.weights.sum() ** 2:
        return GroupTest()
    if size == 2:
        return GroupTest.of_t(name, (means[0] - means[1]) / errors[0], df[0])
    joint = variance.of(contrasts)
    left = joint.joint_df - size + 2
    statistic = joint.test(contrasts @ means).statistic / (size - 1) * (1 - (size - 2) / joint.joint_df)
    return GroupTest.of_f(name, statistic, size - 1, left) if left > 0 else GroupTest()


def _ranked(source: Source[Rows], nobs: Array, median: float) -> tuple[Moments, PerRow]:
    """The moments of the weighted mid-ranks, as shares of everyone, and a function that gives each row's."""
    keys = narrowed_values if nobs.sum() <= _MOST_RANKED_EXACTLY else partial(_rounded_distances, median)
    distinct, weights = source.sum(lambda rows: Tally(keys(rows), _by_group(rows, len(nobs)))).totals()
    ties = weights.sum(axis=1)
    ranks = (np.cumsum(ties) - ties / 2) / ties.sum()
    return moments_of(ranks, weights.T, nobs), lambda rows: ranks[distinct.searchsorted(keys(rows))]


def _rounded_distances(median: float, rows: Rows) -> Array:
    """Round each distance from the median to 14 binary digits, which leaves few distinct values to rank.

    Rounding the values themselves to a fixed grid would tie most of them if the tails were long.
    """
    fractions, exponents = np.frexp(narrowed_values(rows) - np.float64(median))
    return np.asarray(np.ldexp(np.round(fractions * 2**14), exponents))


def _deviations(values: PerRow, means: Array, weights: Array, rows: Rows) -> Influence:
    moves = (values(rows) - means[rows.y]) / weights[rows.y]
    return Influence.in_cells(rows, rows.y, len(means), moves).within(rows.y, len(means))


def _by_group(rows: Rows, groups: int) -> Array:
    """Each row's weight, in the column of its group."""
    return np.where(rows.y[:, None] == np.arange(groups), rows.weights[:, None], 0)


# Categories


def _compare_shares(estimator: Estimator, table: Array, rows: Narrowed) -> GroupTest:
    has_level, has_group = table.any(axis=1), table.any(axis=0)
    used = table[np.ix_(has_level, has_group)]
    if min(used.shape) < 2 or (table.size > _MOST_CELLS and not estimator.is_independent):
        return GroupTest()
    if estimator.is_independent:
        return _independence(used)
    is_used = np.outer(has_level, has_group)
    return _rao_scott(used, _variance(estimator, rows(), partial(_cells, *table.shape), is_used))


def _cells(levels: int, groups: int, rows: Rows) -> Influence:
    cells = narrowed_values(rows).astype(np.intp) * groups + rows.y
    return Influence.in_cells(rows, cells, levels * groups).within(rows.y, groups)


def _pearson(table: Array) -> tuple[float, Array]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(np.sum((table - expected) ** 2 / expected)), expected


def _independence(table: Array) -> GroupTest:
    """Pearson's test, or Fisher's where Cochran's rule finds the expected counts too small."""
    statistic, expected = _pearson(table)
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    if expected.min() >= 1 and np.mean(expected < 5) <= 0.2:
        return GroupTest.of_chi_square("chi_square", statistic, df)
    from scipy import stats  # slow to import

    counts = np.round(table).astype(int)
    if table.size == 4:
        return GroupTest("fisher", float(stats.fisher_exact(counts).pvalue))
    draws = int(np.clip(_CELLS_DRAWN // table.size, 2000, _TABLES_DRAWN))
    margins = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    drawn = special.gammaln(margins.rvs(draws, method="patefield") + 1).sum(axis=(1, 2))
    as_unlikely = np.count_nonzero(drawn >= special.gammaln(counts + 1).sum() * (1 - 1e-13))
    return GroupTest("fisher_simulated", (as_unlikely + 1) / (draws + 1), contrasts=df)


def _rao_scott(table: Array, of_cells: Variance) -> GroupTest:
    """Pearson's statistic with Rao and Scott's second-order correction, referred to F."""
    (levels, groups), shares = table.shape, table / table.sum()
    # A cell's influence is its total less what its group's total would lead one to expect.
    of_group = np.kron(np.ones((levels, levels)), np.eye(groups))
    centring = (np.eye(table.size) - (table / table.sum(axis=0)).reshape(-1, 1) * of_group) / table.sum()
    interactions = np.kron(*(np.diff(np.eye(size), axis=0) for size in table.shape))
    scaled = interactions * np.where(shares > 0, 1 / shares, 0).ravel()
    variance = of_cells.of(scaled @ centring)
    if not (np.isfinite(variance.matrix).all() and variance.joint_df > 0):  # A group lies within one cluster.
        return GroupTest()
    effects = np.linalg.pinv(scaled @ interactions.T, hermitian=True) @ variance.matrix
    trace = np.trace(effects)  # Its eigenvalues are the design effects over the number of observations.
    if not trace > 1e-14:
        return GroupTest()
    rank = trace**2 / np.sum(effects * effects.T)
    test = GroupTest.of_f("rao_scott", _pearson(shares)[0] / trace, rank, rank * variance.joint_df)
    return replace(test, contrasts=len(interactions))
