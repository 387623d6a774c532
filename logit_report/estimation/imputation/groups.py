"""How strata, clusters, matched sets and the groups of a random intercept enter the imputation.

They enter through means: those of the predictors, and a random intercept of the variable that is imputed. A
dummy for each would fit the noise of small groups, which biases the odds ratios within them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logit_report.blocks.reducers import coded, sum_by_code
from logit_report.blocks.rows import Rows
from logit_report.data.strata import unit_of
from logit_report.support.linalg import Array, invert

_GROUPS_PER_COLUMN = 3
_ROUNDS = 3
_RIDGE = 1e-3  # keeps a model solvable whose standardised columns repeat each other
_ROUNDING = 1e-9


def groupings(rows: Rows) -> list[Array]:
    """Each row's code in each kind of group that the design has, with strata before their units."""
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
        """One row of each group."""
        return np.unique(self.codes, return_index=True)[1]

    def means(self, x: Array) -> Array:
        return np.asarray(sum_by_code(self.codes, x.T, len(self.sizes)).T / np.maximum(self.sizes, 1))

    def with_means(self, x: Array) -> Array:
        """The lines of `x`, and then the group means of as many of them as the number of groups can bear."""
        means = self.means(x)[:, self.codes]
        is_constant = self._is_constant(x)
        room = max(len(self.sizes) // _GROUPS_PER_COLUMN - int(is_constant.sum()), 0)
        return np.vstack([x, means[~is_constant & (means.std(axis=1) > _ROUNDING)][:room]])

    def for_whole_groups(self, x: Array, known: int) -> Array:
        """Which lines of `x` a model of so many whole groups can take. The first is the intercept."""
        varying = np.flatnonzero(self.means(x).std(axis=1) > _ROUNDING)
        return np.append(0, varying[: max(known // _GROUPS_PER_COLUMN, 1)])

    def intercepts(self, x: Array, values: Array, known: Array, random: np.random.Generator) -> Array:
        """Each row's random intercept in a linear model of `values` on `x`, drawn from its posterior.

        Only the `known` rows inform it. The other members' imputed values would feed back into each other.
        """
        seen = Groups(self.codes[known], np.bincount(self.codes[known], minlength=len(self.sizes)))
        x, values, sizes = x[:, known], values[known], seen.sizes
        of_groups = int(seen._is_constant(x).sum())
        between_df = np.count_nonzero(sizes) - of_groups
        within_df = len(known) - np.count_nonzero(sizes) - (len(x) - of_groups)
        if min(between_df, within_df) < 1:
            return np.zeros(len(self.codes))
        both = np.vstack([x, values])
        means, typical_size = (
            seen.means(both),
            (len(known) - sizes @ sizes / len(known)) / (between_df + of_groups - 1),
        )
        share = np.zeros(len(sizes))  # of the variance of a group's mean, the part that is its intercept's
        # Generalised least squares alternates with the analysis of variance of its residuals.
        for _ in range(_ROUNDS):
            whitened = both - ((1 - np.sqrt(1 - share)) * means)[:, seen.codes]
            gram = whitened @ whitened.T
            inverse = invert(gram[:-1, :-1] + _RIDGE * np.eye(len(x)))
            contrast = np.append(-inverse @ gram[:-1, -1], 1)
            residuals, centres = contrast @ both, contrast @ means
            within = np.sum((residuals - centres[seen.codes]) ** 2) / random.chisquare(within_df) + _ROUNDING
            between = max(sizes @ centres**2 / random.chisquare(between_df) - within, 0) / typical_size
            share = sizes * between / (sizes * between + within)
        contrast[:-1] += np.sqrt(within) * np.linalg.cholesky(inverse) @ random.standard_normal(len(x))
        drawn = share * (contrast @ means) + np.sqrt(between * (1 - share)) * random.standard_normal(
            len(sizes)
        )
        return np.asarray(drawn[self.codes])

    def _is_constant(self, x: Array) -> Array:
        """Whether each line of `x` is the same throughout each group."""
        return np.asarray(np.abs(x - self.means(x)[:, self.codes]).max(axis=1) < _ROUNDING)
