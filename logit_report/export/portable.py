"""Re-expresses a model without the numbers that came straight from its rows. It predicts as before.

Such numbers are the centres of the design's columns, which are some row's values, and the bounds of a
B-spline, which are the minimum and the maximum. Replacing either is a change of basis: the coefficients are
multiplied by a matrix, here called `change`.
"""

from __future__ import annotations

from dataclasses import fields, replace
from functools import partial
from itertools import pairwise

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.encoding.coding import code
from logit_report.encoding.encoder import Design
from logit_report.encoding.factors import Factor
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.estimation.separation.cones import directions, in_cone
from logit_report.estimation.separation.detection import Boundary, Separation
from logit_report.export.disclosure import Consent, knot_refusal
from logit_report.export.rare_values import argument_of, rare_knots
from logit_report.families import Family
from logit_report.families.base import MARGIN_TOLERANCE
from logit_report.formula.bases import BSpline
from logit_report.formula.expressions import Call
from logit_report.inference.estimates.rarity import Holders, roundest
from logit_report.support.linalg import Array
from logit_report.support.notes import Note


def portable(model: Model, consent: Consent) -> Model:
    """Return the model without its rows, on round centres and bounds."""
    design, change, notes = model.design, np.eye(model.design.width), list(model.notes)
    for factor in design.factors if model.provides(Need.ROWS) and not consent.rare_values else ():
        if rare := rare_knots(model.fitted, factor):
            design, step = _with_spline(model, design, factor, _with_round_bounds(model, factor, rare))
            change, notes = step @ change, [*notes, Note("round_bounds", spline=factor.name)]
    design, shifts = _with_round_centres(design)
    if model.method.estimates_intercept:
        change[0] += shifts @ change
    of_beta, of_all = np.kron(np.eye(model.family.equations), change), np.eye(len(model.variance.matrix))
    of_all[: len(of_beta), : len(of_beta)] = of_beta
    distinct: dict[frozenset[bytes], Boundary] = {}  # Imputed copies mostly share their boundary.
    for boundary in (_boundary(separation, of_beta) for separation in model.separations):
        cone = (boundary.generators @ boundary.loose.T).round(8) + 0.0
        distinct.setdefault(frozenset(margin.tobytes() for margin in cone), boundary)
    return replace(
        Model(**{field.name: getattr(model, field.name) for field in fields(Model)}),
        design=design,
        beta=of_beta @ model.beta,
        variance=model.variance.of(of_all),
        separations=list(distinct.values()),
        notes=notes,
    )


def _with_round_bounds(model: Model, factor: Factor, rare: list[float]) -> BSpline:
    """Return the factor's B-spline with round numbers in place of its rare bounds, or refuse.

    Beyond its inner knots a B-spline is one polynomial, so other bounds can give the very same curve. That
    is not so of the other splines, whose shape depends on where they end.
    """
    node = factor.expression.node
    assert isinstance(node, Call)
    if not isinstance(node.function, BSpline) or set(rare) & set(node.function.knots[1:-1]):
        raise knot_refusal(factor)
    lower, *inner, upper = node.function.knots
    low, high = Holders.of(model.fitted, argument_of(factor)).usual_range()
    first, last = min([*inner, high]), max([*inner, low])
    reach = (max(high, last) - min(low, first)) or 1.0
    if lower in rare:
        lower = low if low < first else roundest(first - reach, first - reach / 4)
    if upper in rare:
        upper = high if high > last else roundest(last + reach / 4, last + reach)
    return replace(node.function, knots=(lower, *inner, upper))


def _with_spline(model: Model, design: Design, factor: Factor, spline: BSpline) -> tuple[Design, Array]:
    """Return the design with another basis for this factor, and the change of the coefficients."""
    node, coding = factor.expression.node, design.coding
    assert isinstance(node, Call) and node.function is not None
    x = np.concatenate([np.linspace(*ends, 2 * spline.degree + 2) for ends in pairwise(spline.knots)])
    # `mixes` writes each old basis function as a sum of a constant and the new ones. `raw` extends that to
    # the design's columns, where a basis function may be multiplied by other factors, less the identity.
    constant = np.full(len(x), float(not spline.include_intercept))
    mixes = np.linalg.lstsq(np.column_stack([constant, *spline(x)]), node.function(x).T)[0]
    places = {frozenset(pieces): k for k, pieces in enumerate(coding.pieces)}
    raw = np.zeros_like(design.to_raw)
    for column, pieces in enumerate(coding.pieces):
        if factor in (indices := dict(pieces)):
            others = frozenset(pieces) - {(factor, indices[factor])}
            targets = [others, *(others | {(factor, k)} for k in range(len(factor.suffixes)))]
            for target, share in zip(targets, mixes[:, indices[factor]], strict=True):
                if abs(share) > 1e-13:
                    if target not in places or places[target] in design.aliased:
                        raise knot_refusal(factor)
                    raw[places[target], column] = share
            raw[column, column] -= 1
    change = np.eye(design.width) + np.linalg.solve(design.to_raw, raw @ design.to_raw)
    moved = replace(factor, expression=replace(factor.expression, node=replace(node, function=spline)))
    terms = [tuple(moved if each is factor else each for each in term.factors) for term in coding.terms]
    coding = code(terms, coding.intercept, model.family.equations)
    aliased = {column: change @ mix for column, mix in design.aliased.items()}
    return replace(design, coding=coding, dense=coding.products, grouped=(), aliased=aliased), change


def _with_round_centres(design: Design) -> tuple[Design, Array]:
    """Return the design with round centres, and how far each of its working columns has moved."""
    centre = np.round(design.centre / design.scale) * design.scale + 0.0
    shifts = (centre - design.centre) / design.scale
    repairs = {column: _shifted(mix, shifts) for column, mix in design.repairs.items()}
    shifts[list(repairs)] = 0  # Those columns have kept their values.
    aliased = {column: _shifted(mix, shifts) for column, mix in design.aliased.items()}
    return replace(design, centre=centre, repairs=repairs, aliased=aliased), shifts


def _shifted(mix: Array, shifts: Array) -> Array:
    """Return the same combination of columns after their centres have moved. The intercept absorbs that."""
    return np.concatenate([[mix[0] + shifts @ mix], mix[1:]])


def _boundary(separation: Boundary, change: Array) -> Boundary:
    """Return the same boundary in the new basis, with the fewest generators that span its cone."""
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
    """Return the margins that are not a non-negative sum of others.

    The drift raises every margin, so dividing by that rise puts them all on one plane. There the wanted ones
    are the corners of the convex hull.
    """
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
