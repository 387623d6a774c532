"""Finds the levels and doses that come from a single cluster. No sandwich can estimate their variance."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.strata import unit_of
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.estimates.predictors import variables_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.notes import Note


def levels_in_one_cluster(model: FittedModel, codes: Callable[[Rows], Array], count: int) -> Array:
    """Mark the levels whose rows are all in one cluster. `codes` gives each row's level, or −1."""
    if not (model.options.cluster and model.provides(Need.ROWS)):
        return np.zeros(count, bool)
    parts = model.rows.sum(lambda rows: [_two_clusters_each(codes(rows), unit_of(rows), count)])
    levels, units = map(np.concatenate, zip(*parts, strict=True))
    return np.asarray(np.bincount(_two_clusters_each(levels, units, count)[0], minlength=count) == 1)


@once
def lone_cluster_notes(model: Model) -> list[Note]:
    """Say why some comparisons have an estimate, but no interval or P."""
    is_lone = model.variance.rests_on_one_cluster(model.to_parameters)
    affected = [one for one in variables_of(model) if is_lone[model.places_of(one.terms)].any()]
    return [Note("lone_cluster", predictors=affected)] if affected else []


def _two_clusters_each(codes: Array, units: Array, count: int) -> tuple[Array, Array]:
    """Keep one row of each level, and a second from another cluster if there is one."""
    first, second = np.full(count + 1, -1), np.full(count + 1, -1)  # The last place takes the code −1.
    first[codes] = np.arange(len(codes))
    others = np.flatnonzero(units != units[first[codes]])
    second[codes[others]] = others
    chosen = np.concatenate([first[:-1], second[:-1]])
    chosen = chosen[chosen >= 0]
    return codes[chosen], units[chosen]
