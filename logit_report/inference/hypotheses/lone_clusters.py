"""Levels and doses that come from a single cluster, whose sampling variation no sandwich can see."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.strata import unit_of
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.estimates.predictors import variables_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.notes import Note

Coding = tuple[Callable[[Rows], Array], int]  # each row's level or −1, and the number of levels


def in_one_cluster(model: FittedModel, codings: Sequence[Coding]) -> list[Array]:
    """For each coding, which of its levels have all their rows in one cluster."""
    if not (model.options.cluster and codings and model.provides(Need.ROWS)):
        return [np.zeros(count, bool) for _, count in codings]
    by_coding = model.rows.sum(partial(_specimens, codings))
    found = []
    for parts, (_, count) in zip(by_coding, codings, strict=True):
        codes, units = map(np.concatenate, zip(*parts, strict=True))
        found.append(np.bincount(_two_of_each(codes, units, count)[0], minlength=count) == 1)
    return found


@once
def lone_cluster_notes(model: Model) -> list[Note]:
    """Why some of the variables' comparisons have an estimate, but no interval or P."""
    is_lone = model.variance.rests_on_one_cluster(model.to_parameters)
    affected = [one for one in variables_of(model) if is_lone[model.places_of(one.terms)].any()]
    return [Note("lone_cluster", predictors=affected)] if affected else []


def _specimens(codings: Sequence[Coding], rows: Rows) -> tuple[list[tuple[Array, Array]], ...]:
    units = unit_of(rows)
    return tuple([_two_of_each(code(rows), units, count)] for code, count in codings)


def _two_of_each(codes: Array, units: Array, count: int) -> tuple[Array, Array]:
    """A row of each level, and a second from another cluster if there is one. It needs no sorting."""
    first, second = np.full(count + 1, -1), np.full(count + 1, -1)  # the last place takes the code −1
    first[codes] = np.arange(len(codes))
    others = np.flatnonzero(units != units[first[codes]])
    second[codes[others]] = others
    chosen = np.concatenate([first[:-1], second[:-1]])
    chosen = chosen[chosen >= 0]
    return codes[chosen], units[chosen]
