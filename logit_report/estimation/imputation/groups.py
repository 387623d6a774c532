"""How strata, clusters, matched sets and the groups of a random intercept enter the imputation.

They enter through means: those of the predictors, and a random intercept of the variable that is imputed. A
dummy for each would fit the noise of small groups, which biases the odds ratios within them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logit_report.blocks.reducers import coded
from logit_report.blocks.rows import Rows
from logit_report.data.strata import unit_of
from logit_report.estimation.imputation.draws import RIDGE, standardised
from logit_report.support.linalg import Array, invert

_GROUPS_PER_COLUMN = 3
_ROUNDS = 3
_ROUNDING = 1e-9


def groupings(rows: Rows) -> list[Array]:
    """Code the rows by each kind of group that the design has, with strata before their units."""
    keys = [rows.roles[role] for role in ("strata", "matched", "group") if role in rows.roles]
    if "cluster" in rows.roles:
        keys.append(unit_of(rows))
    return [coded(each)[1] for each in keys]


@dataclass(frozen=True)
class Groups:
    """Its methods take and give arrays with one line for each column of a model."""

    codes: Array
    sizes: Array

    @classmethod
    def of(cls, codes: Array) -> Groups:
        return cls(codes, np.bincount(codes))

    @property
    def members(self) -> Array:
        """Pick one row of each group."""
        return np.unique(self.codes, return_index=True)[1]

    def totals(self, x: Array, rows: Array | slice = slice(None)) -> Array:
        """Add up each group's values, where `x` holds just these rows."""
        codes = self.codes[rows]
        return np.array([np.bincount(codes, line, len(self.sizes)) for line in x])

    def means(self, x: Array) -> Array:
        return np.asarray(self.totals(x) / self.sizes)

    def for_whole_groups(self, x: Array, known: int) -> Array:
        """Choose the lines of `x` that a model of so many whole groups can take, with the intercept first."""
        varying = np.flatnonzero(self.means(x).std(axis=1) > _ROUNDING)
        return np.append(0, varying[: max(known // _GROUPS_PER_COLUMN, 1)])


@dataclass(frozen=True)
class GroupTerms:
    """The terms that groups add to the model of a variable that differs within them.

    `targets` hold the variable, or its levels' indicators. They are zero at the `gaps`, because only known
    rows may inform the random intercepts: imputed values would feed back into each other.
    """

    groups: Groups
    targets: Array
    gaps: Array

    @classmethod
    def of(cls, groups: Groups, values: Array, known: Array, gaps: Array) -> GroupTerms:
        targets = np.zeros(values.shape)
        targets[:, known] = standardised(values[:, known])
        return cls(groups, targets, gaps)

    def added_to(self, x: Array, random: np.random.Generator) -> Array:
        """Add as many group means of `x` as the number of groups can bear, and a drawn random intercept."""
        sizes, totals, squares = self.groups.sizes, self.groups.totals(x), x @ x.T
        means = totals / sizes
        is_constant = squares.diagonal() - means**2 @ sizes < _ROUNDING * x.shape[1]
        room = max(len(sizes) // _GROUPS_PER_COLUMN - int(is_constant.sum()), 0)
        means = means[~is_constant & (means.std(axis=1) > _ROUNDING)][:room]
        intercepts = standardised(self._intercepts(x, totals, squares, means, random), sizes)
        extended = np.empty((len(x) + len(means) + len(intercepts), x.shape[1]))
        extended[: len(x)] = x
        # In its default mode, `take` would first write to a buffer.
        np.vstack([means, intercepts]).take(self.groups.codes, axis=1, out=extended[len(x) :], mode="clip")
        return extended

    def _intercepts(
        self, x: Array, totals: Array, squares: Array, of_groups: Array, random: np.random.Generator
    ) -> Array:
        """Draw the groups' intercepts in a linear model of each target on `x` and the means `of_groups`.

        The known rows' sums are those of all rows, `totals` and `squares`, less those of the gaps.
        """
        groups, lost = self.groups, x[:, self.gaps]
        sizes = groups.sizes - np.bincount(groups.codes[self.gaps], minlength=len(groups.sizes))
        totals, squares = totals - groups.totals(lost, self.gaps), squares - lost @ lost.T
        drawn = np.zeros((len(self.targets), len(sizes)))
        for place, (target, total) in enumerate(zip(self.targets, groups.totals(self.targets), strict=True)):
            means, crossed = np.vstack([totals, total]) / np.maximum(sizes, 1), (x @ target)[:, None]
            within = np.block([[squares, crossed], [crossed.T, target @ target]]) - means * sizes @ means.T
            within = np.pad(within, (len(of_groups), 0))  # The group means do not vary within groups.
            drawn[place] = _drawn_intercepts(sizes, np.vstack([of_groups, means]), within, random)
        return drawn


def _drawn_intercepts(sizes: Array, means: Array, within: Array, random: np.random.Generator) -> Array:
    """Draw the groups' intercepts. `means` and `within` are of the predictors and, last, of the target.

    Generalised least squares alternates with an analysis of variance of its residuals. The two variances and
    the coefficients are drawn too, so that the intercepts carry their uncertainty.
    """
    rows, groups, width = sizes.sum(), np.count_nonzero(sizes), len(means) - 1
    # A predictor that is constant within groups costs a degree of freedom between them.
    of_groups = int(np.sum(within.diagonal()[:-1] < _ROUNDING * rows))
    between_df, within_df = groups - of_groups, rows - groups - (width - of_groups)
    if min(between_df, within_df) < 1:
        return np.zeros(len(sizes))
    typical_size = (rows - sizes @ sizes / rows) / (groups - 1)
    # A group's reliability is the share of its mean's variance that is due to its intercept.
    reliability = np.zeros(len(sizes))
    for _ in range(_ROUNDS):
        gram = within + means * (sizes * (1 - reliability)) @ means.T
        inverse = invert(gram[:-1, :-1] + RIDGE * np.eye(width))
        to_residual = np.append(-inverse @ gram[:-1, -1], 1)
        noise = max(to_residual @ within @ to_residual, _ROUNDING * rows) / random.chisquare(within_df)
        mean_square = sizes @ (to_residual @ means) ** 2 / random.chisquare(between_df)
        spread = max(mean_square - noise, 0) / typical_size
        reliability = sizes * spread / (sizes * spread + noise)
    to_residual[:-1] += np.sqrt(noise) * np.linalg.cholesky(inverse) @ random.standard_normal(width)
    errors = np.sqrt(spread * (1 - reliability)) * random.standard_normal(len(sizes))
    return np.asarray(reliability * (to_residual @ means) + errors)
