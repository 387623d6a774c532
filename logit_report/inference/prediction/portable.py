"""Takes out of a model whatever came straight from its rows, and leaves its predictions as they were."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.encoding.encoder import Design
from logit_report.estimation.model import Model, once_per_model
from logit_report.estimation.separation.cones import directions, in_cone
from logit_report.estimation.separation.detection import Boundary, Separation
from logit_report.estimation.variance import Variance
from logit_report.families import Family
from logit_report.families.base import MARGIN_TOLERANCE
from logit_report.inference.estimates.summaries import summaries_of
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Portable:
    """A model's numbers in a working basis with round centres. The fit's own are some row's values."""

    design: Design
    beta: Array
    variance: Variance
    boundaries: list[Boundary]  # several if imputed copies differ in theirs; predictions use the first


@once_per_model
def portable(model: Model) -> Portable:
    design, equations = model.design, model.family.equations
    centre = np.round(design.centre / design.scale) * design.scale + 0.0
    shifts = (centre - design.centre) / design.scale
    repairs = {column: _shifted(mix, shifts) for column, mix in design.repairs.items()}
    shifts[list(repairs)] = 0  # those columns have kept their values
    aliased = {column: _shifted(mix, shifts) for column, mix in design.aliased.items()}
    change = np.eye(len(model.variance.matrix))
    if model.method.estimates_intercept:
        for start in range(0, equations * design.width, design.width):
            change[start, start : start + design.width] += shifts
    of_beta = change[: len(model.beta), : len(model.beta)]
    boundaries = [_boundary(separation, of_beta) for separation in model.separations]
    distinct: dict[frozenset[bytes], Boundary] = {}
    for boundary in boundaries:
        cone = (boundary.generators @ boundary.loose.T).round(8) + 0.0
        distinct.setdefault(frozenset(margin.tobytes() for margin in cone), boundary)
    return Portable(
        replace(design, centre=centre, repairs=repairs, aliased=aliased),
        of_beta @ model.beta,
        model.variance.of(change),
        list(distinct.values()),
    )


def exposed_measurements(model: Model) -> list[str]:
    """Those that separate the outcomes together. The margins then hold the rows next to the boundary."""
    if not model.separation:
        return []
    design = model.design
    loose = np.hstack([separation.loose for separation in model.separations])
    loose = loose.reshape(model.family.equations, design.width, -1)
    moved = np.abs(design.mixing @ loose).max(axis=(0, 2)) > 1e-9
    factors = (factor for column in np.flatnonzero(moved) for factor, _ in design.coding.pieces[column])
    summaries = summaries_of(model)
    names = dict.fromkeys(name for factor in factors if not factor.levels for name in factor.variables)
    measured = [name for name in names if name in summaries and not summaries[name].is_indicator]
    return measured if len(measured) > 1 else []


def _shifted(mix: Array, shifts: Array) -> Array:
    """The same mix of columns once their centres have moved: the intercept makes up for it."""
    return np.concatenate([[mix[0] + shifts @ mix], mix[1:]])


def _boundary(separation: Boundary, change: Array) -> Boundary:
    """The same boundary in the new basis, with the fewest generators that span its cone."""
    drift, loose, margins = separation.drift.ravel(), separation.loose, separation.generators
    if isinstance(separation, Separation) and not separation.is_complete:
        limit = separation.limit.rowwise
        margins = np.concatenate(limit.blocks.sum(partial(_outermost_in, limit.family, drift, loose)))
    margins = _outermost(margins, drift @ loose)
    # Dividing by the triangle makes the columns orthonormal again, and keeps rows of zeros exactly zero.
    inverse = np.linalg.inv(np.linalg.qr(change @ loose, mode="r"))
    moved = (change @ drift).reshape(separation.drift.shape)
    return Boundary(moved, change @ loose @ inverse, directions(margins @ inverse))


def _outermost_in(family: Family, drift: Array, loose: Array, block: Block) -> list[Array]:
    def margins(direction: Array) -> Array:
        eta = block.matrix.times(direction.reshape(family.equations, -1))
        return family.margins(eta, block.rows.y).ravel()

    raised = margins(drift) > MARGIN_TOLERANCE
    found = np.column_stack([margins(direction)[raised] for direction in loose.T])
    return [_outermost(directions(found), drift @ loose) if raised.any() else found]


def _outermost(margins: Array, drift: Array) -> Array:
    """Those that are no sum of others. The drift raises them all, so it can put them on one plane."""
    if np.linalg.matrix_rank(margins) == len(margins):
        return margins
    waiting = margins / (margins @ drift)[:, None]
    kept = waiting[:0]
    while len(waiting):
        corners = np.unique([waiting.argmin(axis=0), waiting.argmax(axis=0)])
        kept, waiting = np.concatenate([kept, waiting[corners]]), np.delete(waiting, corners, axis=0)
        waiting = waiting[~in_cone(waiting, directions(kept))]
    kept = directions(kept)
    for place in reversed(range(len(kept))):
        others = np.delete(kept, place, axis=0)
        if len(others) and in_cone(kept[[place]], others)[0]:
            kept = others
    return kept
