"""Applies a model to new rows whose outcomes are known, and keeps just what is needed to judge it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Extent
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.data.new_data import Unseen
from logit_report.data.sample.inheritance import Reading
from logit_report.data.sample.new_rows import read_observed
from logit_report.data.sample.selection import Account, Selected
from logit_report.encoding.encoder import Design
from logit_report.encoding.factors import with_seen_levels
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import Model
from logit_report.estimation.variance import estimator_for
from logit_report.inference.performance.sample import Sample
from logit_report.inference.performance.unfamiliar import unfamiliar
from logit_report.inference.prediction.probabilities import Support
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note
from logit_report.support.questions import QuestionError


@dataclass(frozen=True)
class NewRows:
    """The sample holds the rows' predictions, and `rows` holds their predictors.

    `unfamiliar` names the predictors whose values are unlike the fit's, but which the user confirmed.
    `rows_unpredicted` counts complete rows with a level or a combination of which the model knows nothing.
    """

    sample: Sample
    rows: Source[Rows]
    unfamiliar: Collection[str]
    notes: Sequence[Note]
    rows_unpredicted: int


@dataclass(frozen=True)
class _Part:
    """A block of new rows with their predictions, and the count of those that were left out."""

    block: Block | None  # Its matrix holds the linear predictors, and its rows the predictors' values.
    account: Account
    unpredicted: int


def new_rows(model: Model, data: Any, reading: Reading) -> NewRows:
    model.require(Need.PROBABILITIES)
    support = Support.of(model, model.design.relations)
    with read_observed(data, model.dataset, reading) as observed:
        encode = partial(_encoded, model.design, reading.unseen)
        open_rows = _left_open(model, support, observed.selected.view(lambda some: encode(some.rows)))
        parts = observed.selected.map(partial(_predicted, encode, support, open_rows)).stored()
    account, unpredicted, frequency, weights, clusters = parts.sum(partial(_totals, model.family.outcomes))
    _require_outcomes(model, account, unpredicted, frequency)
    options, notes = observed.options, list(observed.notes)
    has_design = not observed.lacks_groups
    if clusters.low == clusters.high and not options.strata:
        # All rows are in one cluster. Unweighted ones can count as independent, but weighted ones were read
        # as a single sampling unit, which gives no variance.
        has_design = not options.is_survey
        notes.append(Note("one_cluster" if has_design else "one_weighted_cluster", variable=options.cluster))
        options = options.changed(cluster=None, cov=None)
    rescale = frequency.sum() / weights.sum()  # Sampling weights get a mean of 1, as in a fit.
    dataset = replace(
        model.dataset.with_account(account, observed.steps),
        notes=observed.cell_notes,
        path=observed.path,
        index=observed.index,
        strata=observed.strata,
        options=options,
        frequency=frequency,
        weights=weights * rescale,
        rows_used=account.used - unpredicted,
    )
    equations = Equations(model.response, np.eye(model.family.equations))
    blocks = parts.expand(partial(_block, rescale))
    rows = blocks.map(Block.unencoded)
    doubts = unfamiliar(model, rows)
    if questions := [doubt for doubt in doubts if doubt.column not in Options.of(reading.options).confirmed]:
        raise QuestionError(*questions)
    notes += [Note("unfamiliar", variable=doubt.column) for doubt in doubts]
    estimator = estimator_for(dataset) if has_design else None
    sample = Sample(equations, blocks.map(_without_columns).stored(), dataset, estimator, is_new=True)
    return NewRows(sample, rows, [str(doubt.column) for doubt in doubts], notes, unpredicted)


def _encoded(design: Design, unseen: Unseen, rows: Rows) -> Block | None:
    if unseen == "missing" and len(rows):
        rows = with_seen_levels(design.factors, rows)
    return Block(rows, design.matrix(rows), {}) if len(rows) else None


def _left_open(model: Model, support: Support, blocks: Source[Block | None]) -> Array:
    """The positions of the rows that may fall on either side of a separating boundary."""

    def doubts(block: Block | None) -> list[tuple[Array, Array]]:
        if block is None:
            return []
        doubtful, margins = support.doubtful_margins(block.matrix, support.equations.of(block))
        return [(block.rows.position[doubtful], margins)] if len(doubtful) else []

    if not model.separation or not (found := blocks.sum(doubts)):
        return np.zeros(0, int)
    positions, margins = map(np.concatenate, zip(*found, strict=True))
    return np.asarray(positions[~model.separation.never_negative(margins)])


def _predicted(encode: partial[Block | None], support: Support, open_rows: Array, some: Selected) -> _Part:
    if block := encode(some.rows):
        known = ~(support.breaks_relation(block.matrix) | np.isin(block.rows.position, open_rows))
        rows, eta = block.rows.where(known), support.equations.of(block).compress(known, axis=1)
    if not block or not len(rows):
        return _Part(None, some.account, some.account.used)
    kept = Block(replace(rows.detached(), offset=None), Matrix.of_dense(eta), {})  # eta holds the offset.
    used = 1 + np.count_nonzero(np.diff(rows.position))  # With trials=, two rows share a position.
    return _Part(kept, some.account, some.account.used - int(used))


def _totals(outcomes: int, part: _Part) -> tuple[Account, int, Array, Array, Extent]:
    # `add` fills dictionaries in place, so they are copied.
    own = replace(part.account, missing=dict(part.account.missing)), part.unpredicted
    if part.block is None:
        return *own, np.zeros(outcomes), np.zeros(outcomes), Extent()
    rows = part.block.rows
    frequency, weights = (np.bincount(rows.y, w, outcomes) for w in (rows.frequencies, rows.weights))
    return *own, frequency, weights, Extent.of(rows.roles.get("cluster", np.zeros(0)))


def _block(rescale: float, part: _Part) -> list[Block]:
    if part.block is None:
        return []
    rows = part.block.rows
    return [replace(part.block, rows=rows if rescale == 1 else replace(rows, weight=rows.weights * rescale))]


def _without_columns(block: Block) -> Block:
    return replace(block, rows=replace(block.rows, columns={}))


def _require_outcomes(model: Model, account: Account, unpredicted: int, frequency: Array) -> None:
    if np.count_nonzero(frequency) > 1:
        return
    if frequency.any():
        label = model.dataset.outcome.labels[int(np.argmax(frequency))]
        raise LogitReportError(
            f"In every usable new row, {model.dataset.formula.outcome.name!r} is {label!r}. To judge a model "
            "takes rows with different outcomes. For its predictions alone, use predict()."
        )
    gaps = ", ".join(f"{name!r} in {count:,}" for name, count in account.missing.items())
    causes = {
        "are outside the subset": account.read - account.inside,
        f"have missing values ({gaps})": account.inside - account.complete,
        "stand for no observation": account.complete - account.used,
        "have values of which the model knows nothing": unpredicted,
    }
    found = "; ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
    raise LogitReportError(f"None of the {account.read:,} new rows can be used: {found}. Check the table.")
