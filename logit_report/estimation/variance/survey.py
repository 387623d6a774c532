"""Taylor linearisation: the variance of the total score under a survey's design."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.reducers import Tally, sum_by_code
from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.data.strata import Strata, stratum_of, unit_of
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Gaps, Need
from logit_report.estimation.likelihood import Equations, Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import DEPENDENT_ROWS, Sandwich, Variance
from logit_report.estimation.variance.scores import outer_products, residuals, totals_by
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

Scores = Callable[[Block], tuple[Matrix, Array]]
"""A block's weighted scores: a matrix, and the residuals that multiply its rows."""


class Linearised(Sandwich):
    gaps: ClassVar[Gaps] = {**Sandwich.gaps, Need.INDEPENDENT_ROWS: DEPENDENT_ROWS}

    @staticmethod
    def applies(options: Options) -> bool:
        return options.is_survey

    def meat(self, likelihood: Likelihood, point: Point) -> Variance:
        return self.of_total(likelihood.blocks, partial(_scores, likelihood.equations(point.beta)))

    def of_total(self, blocks: Source[Block], scores: Scores) -> Variance:
        """Sampled units that hold none of these rows score zero, and still count in their stratum."""
        strata, options = self.dataset.strata, self.dataset.options
        assert strata is not None
        if options.cluster:
            keys, by_unit = blocks.sum(partial(_unit_totals, scores)).totals()
            units, places = len(keys), strata.places(keys.real)
            outer = by_unit.T * strata.factors[places] @ by_unit
            used, totals = np.unique(places), sum_by_code(places, by_unit, len(strata.keys))
            totals = totals[used]
        else:
            nobs, outer, by_stratum = blocks.sum(partial(_row_totals, strata, scores))
            units = round(nobs)
            keys, totals = by_stratum.totals()
            used = strata.places(keys)
        sampled = strata.units[used]
        # A stratum of one unit has no spread about its own mean, so it is centred at zero.
        outer -= totals.T * np.where(sampled > 1, strata.factors[used] / sampled, 0) @ totals
        if (df := units - len(used)) < 1:
            raise LogitReportError(
                "No stratum has two sampling units among the rows used, so the design has no degrees of "
                "freedom. Check strata=, cluster= and subset=, or merge strata."
            )
        figures = {"design_df": df}
        if options.cluster:
            figures["clusters"] = units
        if options.strata:
            figures["strata"] = len(used)
        notes = _notes(options, figures, [strata.labels[place] for place in used[sampled == 1]])
        return Variance(outer, df, kind="survey", figures=figures, notes=notes)


def _scores(equations: Equations, block: Block) -> tuple[Matrix, Array]:
    return block.matrix, residuals(equations, block)


def _unit_totals(scores: Scores, block: Block) -> Tally:
    return totals_by(unit_of(block.rows), *scores(block))


def _row_totals(strata: Strata, scores: Scores, block: Block) -> tuple[float, Array, Tally]:
    """Without clusters, each observation is a unit."""
    rows, (matrix, residual) = block.rows, scores(block)
    keys = stratum_of(rows)
    outer = outer_products(matrix, residual, strata.factors[strata.places(keys)] / rows.frequencies)
    return rows.frequencies.sum(), outer, totals_by(keys, matrix, residual)


def _notes(options: Options, figures: dict[str, int], lonely: list[object]) -> list[Note]:
    notes = [Note("linearised", df=figures["design_df"])]
    if options.strata:
        notes.append(Note("strata", variable=options.strata, count=figures["strata"]))
    if options.cluster:
        notes.append(Note("sampling_units", variable=options.cluster, count=figures["clusters"]))
    if options.fpc:
        notes.append(Note("fpc", variable=options.fpc))
    if lonely:
        notes.append(Note("lonely", spellings=lonely))
    return notes
