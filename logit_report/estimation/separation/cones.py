"""Decides whether vectors lie in a cone, which is the set of non-negative sums of some generators.

By Farkas's lemma there is a proof either way. For a vector inside, it is a face: a few generators whose sum
gives that vector. For one outside, it is a witness: a direction that the vector points against and no
generator does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from logit_report.support.linalg import Array

_ON_SURFACE = 1e-8  # A unit vector this near the cone counts as inside it.
_MOST_WITNESSES = 30
_TRIAL_PROOFS = 5  # So many proofs show how many vectors each one tends to settle.

Oracle = Callable[[Array], Array]
"""A function that finds generators which the cone does not hold yet, and which point against a direction."""


class Cone:
    """A cone that keeps its witnesses, since the proof for one vector often settles many others."""

    def __init__(self, generators: Array, oracle: Oracle | None = None) -> None:
        self._generators, self._oracle = generators, oracle
        # Unit vectors that no generator points against. Whatever does point against one is outside.
        self._witnesses = np.zeros((0, generators.shape[1]))

    def contains(self, vectors: Array) -> Array:
        inside = np.ones(len(vectors), bool)
        doubtful = np.flatnonzero(vectors.any(axis=1))
        if len(doubtful):
            doubtful = doubtful[~self._first_face.covers(_unit(vectors[doubtful]))]
        for places, verdict in self.verdicts(vectors[doubtful]):
            inside[doubtful[places]] = verdict
        return inside

    def verdicts(self, vectors: Array) -> Iterator[tuple[Array, bool]]:
        """For each proof, the places of the vectors that it settles, and whether they are inside."""
        pending = np.flatnonzero(vectors.any(axis=1))
        vectors = _unit(vectors[pending])
        while len(pending):
            settled, inside = self._refuted(vectors), False
            if not settled.any():
                settled, inside = self._prove_first(vectors)
            yield pending[settled], inside
            pending, vectors = pending[~settled], vectors[~settled]

    @cached_property
    def _first_face(self) -> _Face:
        """The face of the first generators. With empty cells, that is often the whole cone."""
        return _Face(self._generators[: self._generators.shape[1]])

    def _refuted(self, vectors: Array) -> Array:
        return np.asarray((vectors @ self._witnesses.T < -_ON_SURFACE).any(axis=1))

    def _prove_first(self, vectors: Array) -> tuple[Array, bool]:
        while True:
            weights = _nearest_mix(self._generators, vectors[0])
            gap = weights @ self._generators - vectors[0]
            distance = float(np.linalg.norm(gap))
            if distance < _ON_SURFACE or not self._finds_generators_against(gap / distance):
                break
        if distance < _ON_SURFACE:
            settled = _Face(self._generators[weights > 0]).covers(vectors)
        else:
            self._witnesses = np.vstack([self._witnesses[-_MOST_WITNESSES:], gap / distance])
            settled = self._refuted(vectors)
        settled[0] = True
        return settled, distance < _ON_SURFACE

    def _finds_generators_against(self, direction: Array) -> bool:
        known = len(self._generators)
        if self._oracle is not None and len(missed := self._oracle(direction)):
            self._generators = directions(np.concatenate([self._generators, missed]))
        return len(self._generators) > known


class _Face:
    """The cone of a few generators. If they are independent, least squares finds each vector's mix."""

    def __init__(self, generators: Array) -> None:
        self._generators, self._inverse = generators, np.linalg.pinv(generators)

    def covers(self, vectors: Array) -> Array:
        mixes = np.maximum(vectors @ self._inverse, 0)
        return np.asarray(np.abs(mixes @ self._generators - vectors).max(axis=1) < _ON_SURFACE)


def in_cone(vectors: Array, generators: Array) -> Array:
    return Cone(generators).contains(vectors)


def surely_all_in_cone(vectors: Array, generators: Array) -> bool:
    """Whether all vectors are proved to be inside. It gives up, with False, if that needs too many proofs."""
    most, settled, total = _affordable_proofs(*generators.shape), 0, np.count_nonzero(vectors.any(axis=1))
    for proofs, (places, inside) in enumerate(Cone(generators).verdicts(vectors), 1):
        settled += len(places)
        foreseen = proofs * total / settled if proofs >= _TRIAL_PROOFS else 0
        if not inside or proofs > most or foreseen > 2 * most:
            return False
    return True


def _affordable_proofs(generators: int, dimensions: int) -> float:
    """How many proofs to try. Those for empty cells are quick, and those for measurements slow."""
    most = 20 + 4 * dimensions
    return most if generators < 10 * dimensions else min(most, 2 + 4e6 / (generators * dimensions**2))


def directions(vectors: Array) -> Array:
    """The distinct directions among these vectors, as unit vectors."""
    unit = _unit(vectors)
    return np.asarray(unit[np.unique(unit.round(10), axis=0, return_index=True)[1]])


def generic_direction(size: int) -> Array:
    """A direction along which different vectors have different values, so that one number identifies each."""
    return np.asarray(np.cos(np.arange(1, size + 1)))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _nearest_mix(generators: Array, vector: Array) -> Array:
    from scipy.optimize import lsq_linear, nnls

    nearest = int(np.argmax(generators @ vector))
    if np.abs(generators[nearest] - vector).max() < 1e-12:  # This is so for any row in an empty cell.
        return np.eye(1, len(generators), nearest).ravel()
    weights = nnls(generators.T, vector, maxiter=50 * max(generators.shape))[0]
    slopes = generators @ (weights @ generators - vector)
    if slopes.min() > -1e-12 and np.abs(slopes[weights > 0]).max(initial=0) < 1e-12:
        return np.asarray(weights)
    # On degenerate cones, nnls can report success at a point that is not the nearest.
    return np.asarray(lsq_linear(generators.T, vector, (0, np.inf), "bvls", tol=1e-14).x)
