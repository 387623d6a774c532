"""Says, in the data's own terms, why a coefficient is infinite or missing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Block
from logit_report.encoding.collinearity import repeated_columns
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.separation.detection import find_separation
from logit_report.inference.estimates.predictors import Predictor, cell_codes
from logit_report.inference.estimates.rarity import is_round, roundest
from logit_report.support.linalg import Array
from logit_report.support.names import plain_number
from logit_report.support.notes import Note

_MOST_NOTES = 12

_Cells = tuple[Sequence[Predictor], Array]
"""This pairs some predictors with the outcomes that each combination of their levels rules out."""


def aliasing_notes(model: Model) -> list[Note]:
    notes = []
    for column in model.design.aliased:
        others = repeated_columns(model.design, column)
        if model.method.estimates_intercept:
            is_constant = others == [0] and model.design.coding.intercept
            key = "constant" if is_constant else "collinear" if others else "empty"
            notes.append(Note(key, column=column, columns=others))
        elif column:  # Matched sets remove the intercept, which is column 0 and needs no note.
            others = [other for other in others if other]
            key = "collinear_in_sets" if others else "constant_in_sets"
            notes.append(Note(key, column=column, columns=others))
    return _abridged(notes)


def separation_notes(model: Model, predictors: Sequence[Predictor]) -> list[Note]:
    """Explain the first separated copy. The causes are found in the rows, so a loaded model has none."""
    copies = model.fitted.copies if model.provides(Need.ROWS) else []
    return next((_causes(copy, predictors) for copy in copies if copy.separation), [])


def _causes(model: FittedModel, predictors: Sequence[Predictor]) -> list[Note]:
    """Name the cells of factors that lack an outcome, and then whatever separates the remaining rows."""
    estimates = model.estimates[0]
    involved = [p for p in predictors if not np.isfinite(estimates[model.places_of(p.terms)]).all()]
    if not model.provides(Need.PROBABILITIES):
        return [Note("ranked_in_sets", predictors=involved)]
    in_terms = ([p for p in involved if p.levels and term in p.terms] for term in model.terms)
    groups = list({tuple(group): None for group in in_terms if group})
    equations = model.limit.equations(model.beta)
    notes: list[Note] = []
    explained: list[_Cells] = []
    for group in groups:
        frequency, ruled_out, unexplained = model.blocks.sum(partial(_tabulate, equations, group, explained))
        empty = (ruled_out == frequency) & (frequency > 0)
        explained.append((group, empty))
        for cell in np.flatnonzero((empty & (unexplained > 0)).any(axis=0)):
            codes = np.unravel_index(cell, [len(p.levels or ()) for p in group])
            absent, present = (np.flatnonzero(side[:, cell]).tolist() for side in (empty, ~empty))
            settings = [(p, int(code)) for p, code in zip(group, codes, strict=True)]
            key = "cell_all" if len(present) == 1 and (present != [0] or len(empty) > 2) else "cell_none"
            outcomes = present if key == "cell_all" else absent
            notes.append(Note(key, settings=settings, outcomes=outcomes, count=int(frequency[cell])))
    notes = _abridged(notes)
    remaining = model.blocks.sum(partial(_count_unexplained, equations, explained))
    if remaining:
        certain = [p for p in involved if np.isinf(estimates[model.places_of(p.terms)]).any()]
        blamed = certain if _threshold(model, certain) or _suffice(model, certain, groups) else involved
        boundary = Note("boundary", predictors=blamed, count=remaining, total=model.dataset.nobs)
        notes.append(_threshold(model, blamed) or boundary)
    if remaining and model.is_multinomial and (apart := _outcomes_apart(model)):
        notes.append(Note("apart", outcomes=apart))
    return [*notes, Note("use_firth" if model.provides(Need.FIRTH) else "use_firth_or_merge")]


def _abridged(notes: list[Note]) -> list[Note]:
    hidden = len(notes) - _MOST_NOTES
    return notes if hidden <= 1 else [*notes[:_MOST_NOTES], Note("and_more", count=hidden)]


def _impossible(equations: Equations, block: Block) -> Array:
    """Mark, by outcome and row, where the limiting model leaves a probability of zero."""
    assert equations.drift is not None
    family = equations.family
    level = np.tile(family.null_predictors(np.ones(family.outcomes))[:, None], len(block.rows))
    return np.asarray(family.probabilities(family.limit(level, block.matrix.times(equations.drift))) == 0)


def _unexplained(impossible: Array, explained: Sequence[_Cells], block: Block) -> Array:
    for group, empty in explained:
        impossible = impossible & ~empty[:, cell_codes(group, block.unencoded())[0]]
    return impossible


def _tabulate(
    equations: Equations, group: Sequence[Predictor], explained: Sequence[_Cells], block: Block
) -> tuple[Array, ...]:
    """Count each cell's observations, those for which each outcome is ruled out, and those not yet named."""
    cells, shape = cell_codes(group, block.unencoded())
    impossible, counts, size = _impossible(equations, block), block.rows.frequencies, np.prod(shape)
    per_outcome = (
        np.array([np.bincount(cells, counts * flags, size) for flags in by_outcome])
        for by_outcome in (impossible, _unexplained(impossible, explained, block))
    )
    return np.bincount(cells, counts, size), *per_outcome


def _count_unexplained(equations: Equations, explained: Sequence[_Cells], block: Block) -> int:
    unexplained = _unexplained(_impossible(equations, block), explained, block)
    return int(block.rows.frequencies @ unexplained.any(axis=0))


def _outcomes_apart(model: FittedModel) -> list[int]:
    """Return the outcomes that the predictors never confuse with any other."""
    equations, codes = model.limit.equations(model.beta), np.arange(model.family.outcomes)
    confused = model.blocks.sum(
        lambda block: 1.0 * ~_impossible(equations, block) @ (block.rows.y[:, None] == codes)
    )
    np.fill_diagonal(confused, 0)
    return [int(code) for code in codes if not (confused[code].any() or confused[:, code].any())]


def _suffice(
    model: FittedModel, predictors: Sequence[Predictor], groups: Sequence[Sequence[Predictor]]
) -> bool:
    """Tell whether these predictors, with the cells already named, explain the whole separation."""
    named = {*predictors, *(predictor for group in groups for predictor in group)}
    factors = {factor for predictor in named for factor in predictor.factors}
    others = model.places_of([term for term in model.terms if not factors.issuperset(term.factors)])
    if not predictors or not others:
        return bool(predictors)
    narrower = find_separation(model.likelihood.holding(model.to_parameters[others]), model.null_beta)
    if narrower is None:
        return False
    theirs, every = narrower.limit.equations(model.beta), model.limit.equations(model.beta)
    return not model.blocks.sum(
        lambda block: int((_impossible(theirs, block) != _impossible(every, block)).sum())
    )


def _threshold(model: FittedModel, predictors: Sequence[Predictor]) -> Note | None:
    """Return a note if one measurement alone splits two outcomes."""
    if len(predictors) != 1 or predictors[0].levels or model.family.outcomes > 2:
        return None
    values = predictors[0].values
    extents = model.rows.sum(lambda rows: tuple(Extent.of(values(rows)[rows.y == k]) for k in (0, 1)))
    lower = int((extents[1].low, extents[1].high) < (extents[0].low, extents[0].high))
    below, above = extents[lower].high, extents[1 - lower].low
    if below > above:
        return None
    # Both are someone's own values, so any that has many digits is rounded into the gap between them.
    middle = (below + above) / 2
    below = below if is_round(below) else roundest(below, middle)
    above = above if is_round(above) else -roundest(-above, -middle)
    below, above = (plain_number(float(f"{value:.12g}")) for value in (below, above))
    return Note("threshold", predictors=predictors, lower=lower, upper=1 - lower, below=below, above=above)
