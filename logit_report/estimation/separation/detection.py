"""Whether the likelihood has a finite maximum and, if not, where it escapes to.

Each row has margins, linear in the coefficients, that make its own outcome likelier as they grow. The data
is separated if some direction lowers no margin and raises one. Those directions form a cone. The linear
programmes below see only a working set of margins; a pass over the rows finds any that are violated.

The drift is one direction of the cone that raises every margin that can be raised. Infinitely far along it
lies the limiting model, in which those margins are certain and the others still have a finite fit.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from logit_report.blocks.rows import Block
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.separation.cones import Cone, directions, generic_direction
from logit_report.families import Family
from logit_report.families.base import MARGIN_TOLERANCE
from logit_report.support.linalg import Array, row_space
from logit_report.support.progress import track

_MOST_GENERATORS = 2000
_NEGLIGIBLE = 1e-9  # A part below this share of a contrast's length counts as zero.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Boundary:
    """What a model must know of a separation to tell which contrasts and predictions have a limit."""

    drift: Array  # one row for each equation
    loose: Array  # orthonormal columns: the directions about which the limiting model says nothing
    generators: Array  # separated margins, as functions of those directions

    def signs(self, contrasts: Array) -> Array:
        """Each contrast's limit: 0 if it is finite, ±1 if it is ±∞, and NaN if it could go either way."""
        parts = self.loose_parts(contrasts)
        signs = np.sign(parts @ self._loose_drift)
        certain = self.never_negative(parts * signs[:, None]) & (signs != 0)
        return np.where(parts.any(axis=1), np.where(certain, signs, np.nan), 0.0)

    def loose_parts(self, contrasts: Array) -> Array:
        parts: Array = contrasts @ self.loose
        # Rounding is judged column by column: beside a timestamp, the intercept's contrast is almost all
        # that slope, and a small part that diverges must still count.
        noise = np.linalg.norm(contrasts * np.where(self._is_loose, _NEGLIGIBLE, _ROUNDING), axis=1)
        parts[np.linalg.norm(parts, axis=1) <= noise] = 0
        return parts

    def never_negative(self, parts: Array) -> Array:
        """For each loose part of a contrast, whether no direction of the cone lowers it."""
        return self._cone.contains(parts)

    @cached_property
    def _cone(self) -> Cone:
        return Cone(self.generators, None)

    @cached_property
    def _is_loose(self) -> Array:
        """For each coefficient, whether some loose direction moves it."""
        return np.asarray(self.loose.any(axis=1))

    @cached_property
    def _loose_drift(self) -> Array:
        return np.asarray(self.drift.ravel() @ self.loose)


@dataclass(frozen=True)
class Separation(Boundary):
    limit: Likelihood  # the limiting model, in which separated margins are infinite
    is_complete: bool  # whether `generators` holds all the separated margins

    def holding(self, whole: Likelihood, contrasts: Array, null_beta: Array) -> Likelihood:
        """The limit of the `whole` model once these contrasts are fixed, whatever their values are."""
        is_moving = self.loose_parts(contrasts).any(axis=1)
        moving = contrasts[is_moving]
        # A contrast that can go either way takes any value without a change in the limit.
        if not len(moving) or (len(moving) == 1 and np.isnan(self.signs(moving)[0])):
            return self.limit.holding(contrasts[~is_moving]) if len(moving) < len(contrasts) else self.limit
        fixed = row_space(moving * self._is_loose)
        if (wider := self._without_drift_in(fixed)) is not None:
            return wider.holding(contrasts)
        held, drift = whole.holding(contrasts), _separating_direction(whole.rowwise, fixed)
        return held if drift is None else _limiting_model(held, drift, null_beta)[0]

    def _without_drift_in(self, fixed: Array) -> Likelihood | None:
        """The limit along the part of the drift that leaves the `fixed` contrasts alone.

        None unless that part separates all that can still be separated, as it does with empty cells.
        """
        _, sizes, rotation = np.linalg.svd(fixed @ self.loose, full_matrices=False)
        stopped = rotation[sizes > _NEGLIGIBLE]
        margins, rest = (part - part @ stopped.T @ stopped for part in (self.generators, self._loose_drift))
        movable = np.linalg.norm(margins, axis=1) > _NEGLIGIBLE
        if len(stopped) < len(rest) and not (self.is_complete and np.all(margins[movable] @ rest > 1e-3)):
            return None
        drift = (self.loose @ rest).reshape(-1, self.limit.width) if movable.any() else None
        return replace(self.limit, free=np.hstack([self.limit.basis, self.loose @ stopped.T]), drift=drift)

    @cached_property
    def _cone(self) -> Cone:
        return Cone(self.generators, None if self.is_complete else self._violated)

    def _violated(self, direction: Array) -> Array:
        return np.asarray(_violated_margins(self.limit.rowwise, self.loose @ direction) @ self.loose)


def find_separation(likelihood: Likelihood, null_beta: Array) -> Separation | None:
    """How the rows are separated, or None. `null_beta` is any point at which no probability is extreme."""
    drift = _separating_direction(likelihood.rowwise)
    if drift is None:
        return None
    limit, loose = _limiting_model(likelihood, drift, null_beta)
    found, skipped = limit.rowwise.blocks.sum(partial(_separated_margins, limit.family, drift, loose))
    margins = np.concatenate(found)
    chosen, dropped = _lowest_distinct(margins @ (drift @ loose), margins @ generic_direction(loose.shape[1]))
    by_equation, is_complete = drift.reshape(-1, likelihood.width), not (skipped or dropped)
    return Separation(by_equation, loose, directions(margins[chosen]), limit, is_complete)


def undecidable() -> LogitReportError:
    return LogitReportError(
        "The outcomes are so nearly separated by the predictors that floating-point arithmetic cannot give "
        "reliable estimates. Use method='firth', or check the predictors for extreme values."
    )


def _limiting_model(likelihood: Likelihood, drift: Array, null_beta: Array) -> tuple[Likelihood, Array]:
    """The model infinitely far along the drift, and the directions that it leaves loose."""
    limit = replace(likelihood, drift=drift.reshape(-1, likelihood.width))
    basis = likelihood.basis
    before, after = (_curvature(objective.rowwise, null_beta) for objective in (likelihood, limit))
    # Columns are scaled mainly by the rows that remain, since a separated outlier would dwarf those.
    unit = 1 / np.sqrt((after.diagonal() + 1e-6 * before.diagonal()) @ basis**2)
    sizes, vectors = np.linalg.eigh(basis.T @ after @ basis * np.outer(unit, unit))
    null = unit[:, None] * vectors[:, sizes <= 1e-13 * max(sizes[-1], 1)]
    rotated = basis @ np.linalg.qr(null, mode="complete")[0]
    loose = rotated[:, : null.shape[1]]
    # Rounding error becomes zero. In a column with a large mean it would be magnified in the intercept.
    loose[np.linalg.norm(loose, axis=1) < _NEGLIGIBLE] = 0
    if np.linalg.norm(drift - loose @ (drift @ loose)) > 1e-6 * np.linalg.norm(drift):
        raise undecidable()
    return replace(limit, free=rotated[:, null.shape[1] :]), loose


def _separating_direction(likelihood: Likelihood, fixed: Array | None = None) -> Array | None:
    """A direction that raises every margin that can be raised while leaving the `fixed` contrasts alone."""
    family, basis = likelihood.family, sparse.csr_array(likelihood.basis)
    lengths = np.sqrt(likelihood.blocks.sum(lambda block: block.matrix.gram().diagonal().copy()))
    # Short columns are stretched, or the programme would take their tiny margins for zero.
    reach = 1 / np.clip(np.tile(lengths, family.equations) @ basis.power(2), 1e-100, 1)
    basis = basis * reach
    drift = np.zeros(likelihood.size)
    working = sparse.csr_array((0, basis.shape[1]) if fixed is None else np.vstack([fixed, -fixed]) @ basis)
    for rounds in count():
        gain = likelihood.blocks.sum(partial(_unraised_total, family, drift)).ravel() @ basis
        if not np.abs(gain).max() > MARGIN_TOLERANCE:
            break
        for _ in track(iter(range(1000)), "Separation"):
            direction = basis @ _best_direction(gain, working)
            violated = _violated_margins(likelihood, direction)
            if not violated.shape[0]:
                break
            working = sparse.csr_array(sparse.vstack([working, violated @ basis]))
        else:
            raise undecidable()
        # A sum of the directions would pile up rounding errors, so take their mean.
        wider = (rounds * drift + direction) / (rounds + 1)
        before, after = (likelihood.blocks.sum(partial(_count_raised, family, d)) for d in (drift, wider))
        if after <= before:
            break
        drift = wider
    return drift if drift.any() else None


def _best_direction(gain: Array, margins: sparse.csr_array) -> Array:
    """The point of the unit cube that gains most and lowers none of these margins."""
    from scipy.optimize import linprog

    tight = dict.fromkeys(("primal_feasibility_tolerance", "dual_feasibility_tolerance"), 1e-10)
    # Zero is always feasible, so a failure is numerical, and another method may get through.
    for method, presolve in (("highs-ds", True), ("highs-ds", False), ("highs-ipm", False)):
        settings: dict[str, Any] = {"method": method, "options": tight | {"presolve": presolve}}
        limits: dict[str, Any] = {"A_ub": -margins, "b_ub": np.zeros(margins.shape[0]), "bounds": (-1, 1)}
        solved = linprog(-gain / np.abs(gain).max(), **limits, **settings)
        if solved.x is not None and (margins @ solved.x).min(initial=0) > -MARGIN_TOLERANCE:
            return np.where(np.abs(solved.x) > 1e-13, solved.x, 0)
    raise undecidable()


def _curvature(likelihood: Likelihood, beta: Array) -> Array:
    without_offset = likelihood.blocks.view(
        lambda b: replace(b, rows=replace(b.rows, offset=None, weight=None))
    )
    curvature = replace(likelihood, blocks=without_offset).at(beta, curvature=True).curvature
    assert curvature is not None
    return curvature


def _margins(family: Family, direction: Array, block: Block) -> Array:
    return family.margins(block.matrix.times(direction.reshape(family.equations, -1)), block.rows.y)


def _count_raised(family: Family, direction: Array, block: Block) -> int:
    return int(np.count_nonzero(_margins(family, direction, block) > MARGIN_TOLERANCE))


def _unraised_total(family: Family, drift: Array, block: Block) -> Array:
    """The sum of the margins that the drift does not yet raise, as a function of the coefficients."""
    unraised = _margins(family, drift, block) <= MARGIN_TOLERANCE
    weights = np.zeros((family.equations, len(block.rows)))
    for outcome, contrasts in enumerate(family.contrasts()):
        weights += contrasts.T @ (unraised & (block.rows.y == outcome))
    return block.matrix.transposed_times(weights)


def _violated_margins(likelihood: Likelihood, direction: Array) -> sparse.csr_array:
    """Some of the margins that the direction lowers, evenly spaced from the worst to the mildest."""
    most = 2 * likelihood.size + 20
    found = likelihood.blocks.sum(partial(_violations, likelihood.family, direction, most))
    margins = sparse.csr_array(sparse.vstack(found))
    return margins[_spread(margins @ direction, margins @ generic_direction(len(direction)), most)]


def _violations(family: Family, direction: Array, most: int, block: Block) -> list[sparse.csr_array]:
    margins, keys = (
        _margins(family, d, block).ravel() for d in (direction, generic_direction(len(direction)))
    )
    lowered = np.flatnonzero(margins < -MARGIN_TOLERANCE)
    return [_margin_rows(family, block, lowered[_spread(margins[lowered], keys[lowered], most)])]


def _spread(margins: Array, keys: Array, most: int) -> Array:
    places = _distinct(margins, keys)
    return places[:: -(-len(places) // most) or 1]


def _separated_margins(family: Family, drift: Array, loose: Array, block: Block) -> tuple[list[Array], int]:
    """The block's separated margins as functions of the loose directions, and how many were left out."""
    margins = _margins(family, drift, block).ravel()
    raised = np.flatnonzero(margins > MARGIN_TOLERANCE)
    keys = _margins(family, loose @ generic_direction(loose.shape[1]), block).ravel()
    chosen, skipped = _lowest_distinct(margins[raised], keys[raised])
    return [_margin_rows(family, block, raised[chosen]) @ loose], skipped


def _lowest_distinct(margins: Array, keys: Array) -> tuple[Array, int]:
    """The places of the lowest distinct margins, which bound the cone, and the number of the others."""
    places = _distinct(margins, keys)
    return places[:_MOST_GENERATORS], len(places[_MOST_GENERATORS:])


def _distinct(margins: Array, keys: Array) -> Array:
    """The place of one margin for each distinct key, from the lowest margin to the highest."""
    places = np.unique(keys.round(12), return_index=True)[1]
    return np.asarray(places[np.argsort(margins[places])])


def _margin_rows(family: Family, block: Block, chosen: Array) -> sparse.csr_array:
    """The chosen entries of a block's margins, each as a row that multiplies the coefficients."""
    combination, rows = np.divmod(chosen, len(block.rows))
    signs = family.contrasts()[block.rows.y[rows], combination]
    design = block.matrix.take(rows).to_sparse()
    margins = sparse.csr_array(sparse.hstack([design * sign[:, None] for sign in signs.T]))
    margins.eliminate_zeros()
    return margins
