"""Taylor linearisation: the variance of a total under a survey's strata and sampling units."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from logit_report.blocks.reducers import Tally, sum_by_code
from logit_report.blocks.sources import Source
from logit_report.data.strata import Strata, stratum_of, unit_of
from logit_report.errors import LogitReportError
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.solver.descent import Point
from logit_report.estimation.variance.base import Estimator
from logit_report.estimation.variance.covariance import Variance
from logit_report.estimation.variance.influence import Influence
from logit_report.estimation.variance.jackknife import with_lone_clusters
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

T = TypeVar("T")


class Linearised(Estimator):
    @staticmethod
    def applies(options: Options) -> bool:
        return options.is_survey

    def of_total(self, source: Source[T], influence: Callable[[T], Influence]) -> Variance:
        """Sampled units that hold none of these rows total zero, and still count in their stratum.

        The degrees of freedom are the units less the strata, counting only those that hold a row.
        """
        strata, options = self.dataset.strata, self.dataset.options
        assert strata is not None
        if options.cluster:
            keys, by_unit = source.sum(lambda block: _unit_totals(influence(block))).totals()
            units, places = len(keys), strata.places(keys.real)
            outer = by_unit.T * strata.factors[places] @ by_unit
            used = np.unique(places)
            totals = sum_by_code(places, by_unit, len(strata.keys))[used]
        else:
            nobs, outer, by_stratum = source.sum(lambda block: _row_totals(strata, influence(block)))
            keys, totals = by_stratum.totals()
            units, used = round(nobs), strata.places(keys)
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

    def of_estimates(self, likelihood: Likelihood, point: Point) -> Variance:
        variance = super().of_estimates(likelihood, point)
        if not self.dataset.options.cluster:
            return variance
        return with_lone_clusters(variance, likelihood, point, unit_of)


def _unit_totals(influence: Influence) -> Tally:
    return influence.tally(unit_of(influence.rows))


def _row_totals(strata: Strata, influence: Influence) -> tuple[float, Array, Tally]:
    """Without clusters, each observation is a sampling unit."""
    keys = stratum_of(influence.rows)
    squares = influence.squares(strata.factors[strata.places(keys)])
    return influence.rows.frequencies.sum(), squares, influence.tally(keys)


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
