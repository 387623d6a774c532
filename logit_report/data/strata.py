"""A survey's sample design: how many units were drawn in each stratum, and from how many.

It is taken from every sampled row, also those that the model leaves out.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from logit_report.blocks.reducers import Tally, coded
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.variables import Variable
from logit_report.data.replicate_scale import check_scale
from logit_report.data.sample.roles import is_missing, label_of, role_values
from logit_report.errors import LogitReportError, RowError
from logit_report.options import Options
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class Strata:
    """Each array has one entry per stratum, in the order of `keys`. An unstratified design has one."""

    keys: Array
    labels: tuple[Any, ...]
    units: Array
    population: Array  # It is infinite without fpc=.

    @cached_property
    def factors(self) -> Array:
        """What multiplies each stratum's sum of squares."""
        return np.asarray((1 - self.units / self.population) * self.units / np.maximum(self.units - 1, 1))

    def places(self, keys: Array) -> Array:
        return np.searchsorted(self.keys, keys)

    def weights(self, rows: Rows) -> Array:
        """The sampling weights that the population sizes imply."""
        return np.asarray((self.population / self.units)[self.places(stratum_of(rows))])


def stratum_of(rows: Rows) -> Array:
    return rows.roles["strata"].astype(float, copy=False) if "strata" in rows.roles else np.zeros(len(rows))


def unit_of(rows: Rows) -> Array:
    """Units are nested in strata, so their numbers may repeat. A complex number holds both, and sorts."""
    return _paired(stratum_of(rows), rows.roles["cluster"])


def read_strata(table: Source[Rows], variables: Mapping[str, Variable], options: Options) -> Strata:
    """`table` has all rows, with their gaps. Replicate weights stand for strata, and are checked here too."""
    if options.replicates:
        check_scale(table, options)
    drawn, sizes = table.sum(partial(_tally, variables, options))
    found, observations = drawn.totals()
    keys, places = np.unique(found.real, return_inverse=True)
    units = np.bincount(places, None if options.cluster else observations)
    labels = tuple(label_of(variables[options.strata], key) if options.strata else "" for key in keys)
    strata = Strata(keys, labels, units, np.full(len(keys), np.inf))
    return strata if sizes is None else _with_population(strata, sizes.totals()[0], options)


def _tally(variables: Mapping[str, Variable], options: Options, rows: Rows) -> tuple[Tally, Tally | None]:
    """Count each unit's observations, and collect the distinct pairs of a stratum and its population."""
    rows = _sampled(rows, variables, options)
    rows = replace(rows, roles=role_values(rows, options))
    observations = np.ones(len(rows))
    for name in filter(None, (options.counts, options.trials)):
        observations *= np.nan_to_num(rows.columns[name]).clip(0)
    distinct, codes = coded(unit_of(rows) if options.cluster else stratum_of(rows))
    drawn = Tally(distinct, np.bincount(codes, observations, len(distinct)))
    if not options.fpc:
        return drawn, None
    return drawn, Tally(_paired(stratum_of(rows), rows.columns[options.fpc]), observations)


def _sampled(rows: Rows, variables: Mapping[str, Variable], options: Options) -> Rows:
    """A row without a weight was not in the sample. One with a weight needs its place in the design."""
    weights = rows.columns[options.weights] if options.weights else np.ones(len(rows))
    placed = ~np.isnan(weights)
    for role in ("strata", "cluster", "fpc"):
        if name := options.roles.get(role):
            gaps = is_missing(variables[name], rows.columns[name])
            if (options.strata or options.fpc) and (wrong := gaps & (weights > 0)).any():
                raise RowError(
                    rows.position[np.argmax(wrong)],
                    f"column {name!r} is empty, but {role}= needs a value for every sampled row, or the "
                    "design is unknown. Fill it in, or delete the row if it was not in the sample.",
                )
            placed &= ~gaps
    return rows.where(placed)


def _with_population(strata: Strata, pairs: Array, options: Options) -> Strata:
    def where(place: Any) -> str:
        return f" in the stratum {strata.labels[place]!r}" if options.strata else ""

    places, sizes = strata.places(pairs.real), pairs.imag
    for first in np.flatnonzero(np.diff(places) == 0)[:1]:
        raise LogitReportError(
            f"{options.fpc!r} is both {sizes[first]:g} and {sizes[first + 1]:g}{where(places[first])}. "
            "fpc= takes the number of sampling units in a stratum's population, so give one per stratum, "
            "with strata=."
        )
    for place in np.flatnonzero(sizes < strata.units)[:1]:
        raise LogitReportError(
            f"{options.fpc!r} is {sizes[place]:g}{where(place)}, but {strata.units[place]:,.0f} units were "
            "sampled. fpc= takes the number of sampling units in the population, not a fraction. Correct it."
        )
    return replace(strata, population=sizes)


def _paired(first: Array, second: Array) -> Array:
    pairs = np.empty(len(first), complex)
    pairs.real, pairs.imag = first, second
    return pairs
