"""Table 1's tests of whether a variable differs between groups, each true to the study's design."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import special

from logit_report.blocks.matrix import Indicators, Matrix
from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.reducers import Tally, coded
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.data.strata import unit_of
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import estimator_for
from logit_report.estimation.variance.pooled import pooled_test
from logit_report.estimation.variance.survey import Linearised
from logit_report.support.distributions import HypothesisTest, upper_tail
from logit_report.support.linalg import Array, chi_square

_MOST_CELLS = 600  # whose covariance the Rao–Scott test needs
_TABLES_DRAWN = 20_000
_CELLS_DRAWN = 4_000_000


@dataclass(frozen=True)
class GroupTest:
    """The catalogues describe each `name`."""

    name: str | None = None
    result: HypothesisTest = field(default_factory=HypothesisTest)

    @property
    def p_value(self) -> float:
        return self.result.p_value


class Narrow:
    """Rows cut down to one variable, with the group in place of the outcome."""

    @staticmethod
    def rows(rows: Rows, values: Array, groups: Array) -> Rows:
        return replace(rows, columns={"x": values}, y=groups.astype(np.intp)).where(groups >= 0).detached()

    @staticmethod
    def values(rows: Rows) -> Array:
        return rows.columns["x"]


def unit_role(model: FittedModel) -> str | None:
    """The role that names the clusters, groups or matched sets within which rows are alike."""
    return next((role for role in ("cluster", "group", "matched") if role in model.options.roles), None)


def compare_groups(
    model: FittedModel, narrow: Callable[[Rows], Rows], groups: int, levels: int | None, by_ranks: bool
) -> GroupTest:
    """Of a variable with so many levels, or else of a measurement. Imputed copies are pooled by D2."""
    tests = []
    for copy in model.copies:
        source = copy.rows.map(narrow).stored()
        try:
            if levels:
                tests.append(_compare_shares(copy, source, groups, levels))
            else:
                tests.append(_compare_means(copy, source, groups, by_ranks))
        except LogitReportError:  # the design has no degrees of freedom among these rows
            return GroupTest()
    if any(math.isnan(test.p_value) for test in tests):
        return GroupTest()
    if len({test.p_value for test in tests}) == 1:  # nothing here was imputed
        return tests[0]
    return GroupTest(tests[0].name, pooled_test([test.result for test in tests]))


def _is_independent(model: FittedModel) -> bool:
    return not model.options.is_survey and unit_role(model) is None


# Measurements


def _compare_means(model: FittedModel, source: Source[Rows], groups: int, by_ranks: bool) -> GroupTest:
    source = _ranked(source) if by_ranks else source
    counts, weights, totals = source.sum(partial(_totals, groups))
    present = counts > 0
    means = np.where(present, totals / weights, 0)
    squares = source.sum(partial(_squares, means))
    size = np.count_nonzero(present)
    if size < 2 or squares.sum() <= 1e-24 * (weights @ means**2):
        return GroupTest()
    if not _is_independent(model):
        result = _design_based(model, source, means, weights, squares.sum())
        return GroupTest("design_ranks" if by_ranks else "design_means", result)
    counts, means, squares = counts[present], means[present], squares[present]
    if by_ranks:
        return GroupTest("wilcoxon" if size == 2 else "kruskal", _kruskal_wallis(counts, means, squares))
    result = _welch(means, squares / (counts - 1) / counts, counts - 1)
    return GroupTest("welch" if size == 2 else "welch_anova", result)


def _design_based(
    model: FittedModel, source: Source[Rows], means: Array, weights: Array, squares: float
) -> HypothesisTest:
    variance, df = _variance_of_means(model, source, means, weights)
    present = weights > 0
    contrasts = np.diff(np.eye(len(means))[present], axis=0)
    spread = contrasts @ variance @ contrasts.T
    # Where the groups were matched on the variable, nothing is left to vary.
    if not spread.diagonal().min() > 1e-10 * squares / weights.sum() ** 2:
        return HypothesisTest()
    wald = HypothesisTest.of(chi_square(contrasts @ means, spread), len(contrasts), df)
    if len(contrasts) == 1:
        return wald
    # The design's degrees of freedom flatter groups that each have few units. Welch's own do not.
    units = _effective_units(model, source, len(means))[present]
    variances = variance.diagonal()[present]
    if units.min() < 1 + 1e-9 or not variances.all():
        return HypothesisTest()
    bias = np.mean(1 - 1 / units) if _is_linearised(model) else 1.0
    welch = _welch_reference(wald.statistic * bias, variances, units - 1)
    return replace(wald, p_value=float(np.maximum(wald.p_value, welch.p_value)))


def _kruskal_wallis(counts: Array, means: Array, squares: Array) -> HypothesisTest:
    """From the mid-ranks' sums of squares, which allow for ties."""
    between = counts @ (means - counts @ means / counts.sum()) ** 2
    return HypothesisTest.of(float((counts.sum() - 1) * between / (between + squares.sum())), len(counts) - 1)


def _welch(means: Array, variances: Array, df: Array) -> HypothesisTest:
    """`variances` are those of the means. With two groups this is the square of Welch's t."""
    if df.min() < 1 or (len(means) > 2 and not variances.all()):
        return HypothesisTest()
    if len(means) == 2:
        statistic = float((means[0] - means[1]) ** 2 / variances.sum())
        return HypothesisTest(
            statistic, 1, upper_tail(statistic, 1, variances.sum() ** 2 / np.sum(variances**2 / df))
        )
    centre = np.average(means, weights=1 / variances)
    return _welch_reference(float(np.sum((means - centre) ** 2 / variances)), variances, df)


def _welch_reference(statistic: float, variances: Array, df: Array) -> HypothesisTest:
    """For a Wald statistic of several means, whose variances each have their own degrees of freedom."""
    size, shares = len(df), (1 / variances) / np.sum(1 / variances)
    doubt = float(np.sum((1 - shares) ** 2 / df)) / (size**2 - 1)
    statistic /= 1 + 2 * (size - 2) * doubt
    return HypothesisTest(statistic, size - 1, upper_tail(statistic, size - 1, 1 / (3 * doubt)))


def _ranked(source: Source[Rows]) -> Source[Rows]:
    """Each value becomes its weighted mid-rank, as a share of everyone."""
    distinct, _ = Distribution(source, Narrow.values).tally()
    borders = (distinct[1:] + distinct[:-1]) / 2
    placed = source.map(
        lambda rows: replace(rows, columns={"x": borders.searchsorted(Narrow.values(rows))})
    ).stored()
    tally = placed.sum(lambda rows: Tally(Narrow.values(rows), rows.weights))
    weights = np.bincount(*tally.totals(), len(distinct))
    ranks = (np.cumsum(weights) - weights / 2) / weights.sum()
    return placed.map(lambda rows: replace(rows, columns={"x": ranks[Narrow.values(rows)]}))


def _totals(groups: int, rows: Rows) -> Array:
    parts = rows.frequency, rows.weight, rows.weigh(Narrow.values(rows).astype(float))
    return np.array([np.bincount(rows.y, part, groups) for part in parts], float)


def _squares(means: Array, rows: Rows) -> Array:
    return np.bincount(rows.y, rows.weigh((Narrow.values(rows) - means[rows.y]) ** 2), len(means))


def _variance_of_means(
    model: FittedModel, source: Source[Rows], means: Array, weights: Array
) -> tuple[Array, float]:
    """Linearised in a survey. Otherwise by the cluster jackknife, which keeps its level with few clusters."""
    deviations = partial(_deviations, means)
    if _is_linearised(model):
        variance, df = _linearised(model, source, deviations, len(means))
        return np.nan_to_num(variance / np.outer(weights, weights)), df
    totals = _cluster_totals(model, source, deviations, len(means))
    left = weights - _cluster_totals(model, source, _weights, len(means))
    # A group that lies within one cluster has no error that could be estimated.
    moves = np.where(weights > 0, totals / np.where(left > 1e-9 * weights, left, np.nan), 0)
    if np.isnan(moves).any():
        return np.full((len(means), len(means)), np.nan), 0
    return (len(moves) - 1) / len(moves) * moves.T @ moves, len(moves) - 1


def _deviations(means: Array, rows: Rows) -> tuple[Array, Array]:
    return rows.y, rows.weigh(Narrow.values(rows) - means[rows.y])


# Categories


def _compare_shares(model: FittedModel, source: Source[Rows], groups: int, levels: int) -> GroupTest:
    cells = partial(_cells, groups)
    table = source.sum(lambda rows: np.bincount(*cells(rows), levels * groups)).reshape(levels, groups)
    used = np.ix_(table.any(axis=1), table.any(axis=0))
    if min(table[used].shape) < 2:
        return GroupTest()
    if _is_independent(model):
        return _independence(table[used])
    if table.size > _MOST_CELLS:
        return GroupTest()
    variance, df = _variance_of_shares(model, source, table)
    kept = np.arange(table.size).reshape(table.shape)[used].ravel()
    return GroupTest("rao_scott", _rao_scott(table[used] / table.sum(), variance[np.ix_(kept, kept)], df))


def _variance_of_shares(model: FittedModel, source: Source[Rows], table: Array) -> tuple[Array, float]:
    """Of a table's cells, as far as an association between its levels and groups goes."""
    groups = table.shape[1]
    cells, units = partial(_cells, groups), _effective_units(model, source, groups)[table.any(axis=0)]
    if _is_linearised(model):
        variance, df = _linearised(model, source, cells, table.size)
        to_shares = (np.eye(table.size) - table.reshape(-1, 1) / table.sum()) / table.sum()
        variance = to_shares @ variance @ to_shares.T
        if (
            unit_role(model)
            and np.count_nonzero(_cluster_totals(model, source, _weights, groups), axis=1).max() == 1
        ):
            # Groups of whole clusters, such as regions, each rest on their own few.
            return variance / np.mean(1 - 1 / units), min(df, float(np.sum(units - 1)))
        return variance, df
    totals = _cluster_totals(model, source, cells, table.size).reshape(-1, *table.shape)
    sizes, whole = totals.sum(axis=1, keepdims=True), np.where(table.any(axis=0), table.sum(axis=0), 1)
    # A cluster pulls its group's shares towards its own, which hides this much of its residual's variance.
    residuals = (totals - sizes * table / whole) / np.sqrt(1 - sizes / whole)
    residuals = residuals.reshape(len(totals), -1) / table.sum()
    return residuals.T @ residuals, min(len(totals) - 1, float(np.sum(units - 1)))


def _cells(groups: int, rows: Rows) -> tuple[Array, Array]:
    return Narrow.values(rows).astype(np.intp) * groups + rows.y, rows.weights


def _pearson(table: Array) -> tuple[float, Array]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(np.sum((table - expected) ** 2 / expected)), expected


def _independence(table: Array) -> GroupTest:
    """Pearson's test, or Fisher's where Cochran's rule finds the expected counts too small."""
    statistic, expected = _pearson(table)
    pearson = HypothesisTest.of(statistic, (table.shape[0] - 1) * (table.shape[1] - 1))
    if expected.min() >= 1 and np.mean(expected < 5) <= 0.2:
        return GroupTest("chi_square", pearson)
    from scipy import stats  # slow to import

    counts = np.round(table).astype(int)
    if table.size == 4:
        return GroupTest("fisher", replace(pearson, p_value=float(stats.fisher_exact(counts).pvalue)))
    draws = int(np.clip(_CELLS_DRAWN // table.size, 2000, _TABLES_DRAWN))
    margins = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    drawn = special.gammaln(margins.rvs(draws, method="patefield") + 1).sum(axis=(1, 2))
    as_unlikely = np.count_nonzero(drawn >= special.gammaln(counts + 1).sum() * (1 - 1e-13))
    return GroupTest("fisher_simulated", replace(pearson, p_value=(as_unlikely + 1) / (draws + 1)))


def _rao_scott(shares: Array, variance: Array, df: float) -> HypothesisTest:
    """Pearson's statistic with Rao and Scott's second-order correction, referred to F."""
    if not (np.isfinite(variance).all() and df > 0):  # as when a group lies within one cluster
        return HypothesisTest()
    interactions = np.kron(*(np.diff(np.eye(size), axis=0) for size in shares.shape))
    scaled = interactions * np.where(shares > 0, 1 / shares, 0).ravel()
    effects = np.linalg.pinv(scaled @ interactions.T, hermitian=True) @ scaled @ variance @ scaled.T
    trace = np.trace(effects)  # the design effects are its eigenvalues, over the number of observations
    if not trace > 1e-14:
        return HypothesisTest()
    statistic, rank = _pearson(shares)[0] / trace, trace**2 / np.sum(effects * effects.T)
    count = len(interactions)
    return HypothesisTest(statistic * count, count, upper_tail(statistic * rank, rank, rank * df))


# The variance of totals, where each row adds an amount to one of some cells

Amounts = Callable[[Rows], tuple[Array, Array]]


def _is_linearised(model: FittedModel) -> bool:
    return isinstance(estimator_for(model.dataset), Linearised)


def _linearised(model: FittedModel, source: Source[Rows], amounts: Amounts, size: int) -> tuple[Array, float]:
    blocks = source.view(partial(_indicator_block, amounts, size))
    variance = Linearised(model.dataset).of_total(blocks, lambda b: (b.matrix, amounts(b.rows)[1][None]))
    return variance.matrix, variance.df


def _effective_units(model: FittedModel, source: Source[Rows], groups: int) -> Array:
    """How many equally weighty clusters, or else observations, each group is worth."""
    if unit_role(model):
        weights = _cluster_totals(model, source, _weights, groups)
        return np.asarray(weights.sum(axis=0) ** 2 / np.sum(weights**2, axis=0))
    total, squares = source.sum(
        lambda rows: tuple(
            np.bincount(rows.y, w, groups) for w in (rows.weights, rows.weights**2 / rows.frequencies)
        )
    )
    return np.asarray(total**2 / squares)


def _weights(rows: Rows) -> tuple[Array, Array]:
    return rows.y, rows.weights


def _indicator_block(amounts: Amounts, size: int, rows: Rows) -> Block:
    cells = Indicators(amounts(rows)[0], size)
    return Block(rows, Matrix(np.ones((1, len(rows))), (cells,), 1 + np.arange(size)), {})


def _cluster_totals(model: FittedModel, source: Source[Rows], amounts: Amounts, size: int) -> Array:
    role = str(unit_role(model))

    def totals(rows: Rows) -> Tally:
        (distinct, codes), (cells, values) = (
            coded(unit_of(rows) if role == "cluster" else rows.roles[role]),
            amounts(rows),
        )
        return Tally(
            distinct, np.bincount(codes * size + cells, values, len(distinct) * size).reshape(-1, size)
        )

    return source.sum(totals).totals()[1]
