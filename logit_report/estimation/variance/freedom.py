"""Satterthwaite's degrees of freedom for the cluster jackknife (Pustejovsky and Tipton 2018).

A contrast that rests on three clusters has few degrees of freedom, however many clusters the others have.
The coordinates here are whitened, so that the Hessian is I and cluster g's part of it is H_g. With
S_g = H_g (I − H_g)⁻¹, the clusters' jackknife moves in the contrasts L have the covariances

    Γ_gg = Lᵀ S_g L    and    Γ_gh = −Lᵀ S_g S_h L.

Once L is scaled so that ΣΓ_gg = I, q contrasts have q(q + 1) / Σ_gh [(tr Γ_gh)² + tr(Γ_gh²)].
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from logit_report.blocks.reducers import membership
from logit_report.estimation.variance.covariance import Freedom, transformed, whitening
from logit_report.support.linalg import Array, row_quadratics, thin_product

_CELLS_AT_ONCE = 2_000_000
_MOST_PAIRED = 200  # clusters
_MOST_PRODUCTS = 4_000_000  # of numbers, in pairing them


@dataclass(frozen=True, eq=False)
class OfCoefficients(Freedom):
    """S_g is the Gram matrix of the rows of `roots` that cluster g owns. Clusters are in falling leverage.

    Where there are thousands, a sample stands for those of low leverage, each for `multiplicity` of them.
    """

    whitened: Array  # one row for each estimate
    roots: Array
    owners: Array
    multiplicity: Array

    def of(self, contrasts: Array) -> Self:
        return replace(self, whitened=thin_product(contrasts, self.whitened))

    def each(self, contrasts: Array) -> Array:
        directions = thin_product(contrasts, self.whitened)
        step = max(_CELLS_AT_ONCE // max(len(self.roots), 1), 1)
        parts = [self._each(directions[first : first + step]) for first in range(0, len(directions), step)]
        return np.concatenate(parts or [np.zeros(0)])

    def together(self) -> float:
        if len(self.whitened) == 1:
            return float(self._each(self.whitened)[0])
        loads = self.whitened @ self.roots.T
        loads = whitening(loads * self.multiplicity[self.owners] @ loads.T) @ loads
        count, starts = len(loads), np.flatnonzero(np.diff(self.owners)) + 1
        own = (part @ part.T for part in np.split(loads, starts, axis=1))
        within = self.multiplicity @ [np.trace(gamma) ** 2 + np.sum(gamma**2) for gamma in own]
        return float(count * (count + 1) / (within + self._between(loads[None])[0]))

    def _each(self, directions: Array) -> Array:
        loads = directions @ self.roots.T
        own = membership(self.owners, len(self.multiplicity), np.ones(len(self.owners))) @ loads.T**2
        squares = self.multiplicity @ own**2 + self._between(loads[:, None]) / 2
        return np.asarray((self.multiplicity @ own) ** 2 / squares)

    def _between(self, loads: Array) -> Array:
        """Σ (tr Γ_gh)² + tr(Γ_gh²) over g ≠ h, for each set of contrasts in `loads`: sets × q × roots.

        These terms are smaller than the others by a factor of the leverage. They are therefore taken
        from just as many clusters, of the highest leverage, as are quick to pair.
        """
        count = loads.shape[1]
        affordable = math.ceil(math.sqrt(_MOST_PRODUCTS / max(count**2 * self.roots.shape[1], 1)))
        clusters = min(len(self.multiplicity), _MOST_PAIRED, affordable)
        used = int(np.searchsorted(self.owners, clusters))
        summed = membership(self.owners[:used], clusters, np.ones(used))
        scale = np.sqrt(self.multiplicity[self.owners[:used]])
        totals = np.zeros(len(loads))
        for place, some in enumerate(loads[..., :used] * scale):
            moves = np.hstack([summed @ (self.roots[:used] * load[:, None]) for load in some])
            moves = moves.reshape(clusters * count, -1)
            gamma = (moves @ moves.T).reshape(clusters, count, clusters, count)
            pairs = np.einsum("gaha->gh", gamma) ** 2 + np.einsum("gahb,gbha->gh", gamma, gamma)
            totals[place] = pairs.sum() - pairs.diagonal() @ (1 / self.multiplicity[:clusters])
        return totals


@dataclass(frozen=True, eq=False)
class OfMeans(Freedom):
    """For means within domains, H_g is diagonal: it holds the cluster's share of each domain.

    The sums over clusters then need taking only once, for each pair of domains.
    """

    spreads: Array  # each domain's part of the covariance that independent rows would give
    first: Array  # Σ_g S_g
    second: Array  # Σ_gh of the products that multiply two domains' spreads

    @classmethod
    def from_shares(cls, shares: Array, spreads: Array) -> OfMeans:
        """`shares` is clusters × domains."""
        odds = shares / (1 - shares)
        pairs = odds.T @ odds
        return cls(spreads, odds.sum(axis=0), pairs + pairs**2 - odds.T**2 @ odds**2)

    def of(self, contrasts: Array) -> Self:
        return replace(self, spreads=np.array([transformed(spread, contrasts) for spread in self.spreads]))

    def each(self, contrasts: Array) -> Array:
        parts = np.array([row_quadratics(contrasts, spread) for spread in self.spreads])
        return np.asarray((self.first @ parts) ** 2 / np.sum(parts * (self.second @ parts), axis=0))

    def together(self) -> float:
        scaling = whitening(np.tensordot(self.first, self.spreads, 1))
        parts, count = scaling @ self.spreads @ scaling.T, len(scaling)
        traces, flat = np.trace(parts, axis1=1, axis2=2), parts.reshape(len(parts), -1)
        return float(count * (count + 1) / np.sum(self.second * (np.outer(traces, traces) + flat @ flat.T)))


@dataclass(frozen=True, eq=False)
class Remembered(Freedom):
    """What a saved model keeps: the degrees of freedom of some contrasts, and a cautious value for others."""

    contrasts: Array
    df: Array
    otherwise: float
    estimates: Array | None = None  # in terms of those that `contrasts` combine, if they differ

    def of(self, contrasts: Array) -> Self:
        return replace(self, estimates=contrasts if self.estimates is None else contrasts @ self.estimates)

    def each(self, contrasts: Array) -> Array:
        asked = contrasts if self.estimates is None else contrasts @ self.estimates
        cosines = np.abs(_unit_rows(asked) @ _unit_rows(self.contrasts).T)
        choices = np.column_stack([np.full(len(asked), 1 - 1e-12), cosines])
        return np.asarray(np.append(self.otherwise, self.df)[choices.argmax(axis=1)])

    def together(self) -> float:
        return (
            self.otherwise if self.estimates is None else float(self.each(np.eye(len(self.estimates))).min())
        )


def _unit_rows(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))
