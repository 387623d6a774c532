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
from logit_report.support.linalg import Array, invert

_GROUPS_PER_COLUMN = 3
_ROUNDS = 3
_RIDGE = 1e-3  # This keeps a model solvable whose standardised columns repeat each other.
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

    def means(self, x: Array) -> Array:
        totals = np.array([np.bincount(self.codes, line, len(self.sizes)) for line in x])
        return np.asarray(totals / np.maximum(self.sizes, 1))

    def with_means(self, x: Array) -> Array:
        """Add the group means of as many lines of `x` as the number of groups can bear."""
        means = self.means(x)
        is_constant = np.einsum("ij,ij->i", x, x) - means**2 @ self.sizes < _ROUNDING * len(self.codes)
        room = max(len(self.sizes) // _GROUPS_PER_COLUMN - int(is_constant.sum()), 0)
        return np.vstack(
            [x, means[~is_constant & (means.std(axis=1) > _ROUNDING)][:room].take(self.codes, axis=1)]
        )

    def for_whole_groups(self, x: Array, known: int) -> Array:
        """Choose the lines of `x` that a model of so many whole groups can take, with the intercept first."""
        varying = np.flatnonzero(self.means(x).std(axis=1) > _ROUNDING)
        return np.append(0, varying[: max(known // _GROUPS_PER_COLUMN, 1)])

    def intercepts(self, x: Array, targets: Array, known: Array, random: np.random.Generator) -> Array:
        """Draw each row's random intercept from its posterior, in a linear model of each target on `x`.

        Only the `known` rows inform it. The other members' imputed values would feed back into each other.
        """
        seen = Groups(self.codes[known], np.bincount(self.codes[known], minlength=len(self.sizes)))
        both = np.vstack([x, targets]).take(known, axis=1)
        means = seen.means(both)
        within = both @ both.T - means * seen.sizes @ means.T
        drawn = np.zeros((len(targets), len(self.sizes)))
        for place in range(len(targets)):
            own = [*range(len(x)), len(x) + place]
            drawn[place] = _drawn_intercepts(seen.sizes, means[own], within[np.ix_(own, own)], random)
        return drawn.take(self.codes, axis=1)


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
        inverse = invert(gram[:-1, :-1] + _RIDGE * np.eye(width))
        to_residual = np.append(-inverse @ gram[:-1, -1], 1)
        noise = max(to_residual @ within @ to_residual, _ROUNDING * rows) / random.chisquare(within_df)
        mean_square = sizes @ (to_residual @ means) ** 2 / random.chisquare(between_df)
        spread = max(mean_square - noise, 0) / typical_size
        reliability = sizes * spread / (sizes * spread + noise)
    to_residual[:-1] += np.sqrt(noise) * np.linalg.cholesky(inverse) @ random.standard_normal(width)
    errors = np.sqrt(spread * (1 - reliability)) * random.standard_normal(len(sizes))
    return np.asarray(reliability * (to_residual @ means) + errors)
