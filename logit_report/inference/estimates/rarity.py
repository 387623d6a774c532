"""Tells the values of a measurement that many people share from those that could identify someone.

A row is not always a person. Visits repeat a patient's values, and a row of counts or trials may be one
person's. So people are counted cautiously: as clusters, groups or matched sets where the fit has those, and
otherwise as runs of neighbouring rows with the same value.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sampling import collected
from logit_report.data.strata import unit_of
from logit_report.estimation.model import FittedModel, sample_of
from logit_report.support.linalg import Array
from logit_report.support.memo import once

FEWEST_PEOPLE = 5
_ENOUGH_ROWS = 50_000  # A larger table is sampled, which can only make a value look rarer than it is.
_FEWEST_UNITS = 10  # Fewer clusters or values than this are places or doses, and not people.
_LONGEST_RUN = 25  # In a sorted table, longer runs of one value are taken to be several people's.
_LARGEST_PERSON = 12  # Units with more rows than this, on average, may be hospitals or schools.
_ROUND_DIGITS = 4


@dataclass(frozen=True)
class Holders:
    """This holds one measurement for each row, with a number for the person whose row it is."""

    values: Array
    people: Array
    frequency: Array
    has_small_units: bool = False

    @classmethod
    def of(cls, model: FittedModel, read: Callable[[Rows], Array]) -> Holders:
        rows, units = rows_and_units(model)
        values = np.asarray(read(rows), float)
        if units is not None and (count := units.max() + 1) >= _FEWEST_UNITS:
            return cls(values, units, rows.frequencies, len(rows) <= _LARGEST_PERSON * count)
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (np.diff(values) != 0) | (np.diff(rows.position // _LONGEST_RUN) != 0)
        # A run is numbered by its first position, which imputed copies share, so their rows count once.
        return cls(values, rows.position[is_first][np.cumsum(is_first) - 1], rows.frequencies)

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """Return the distinct values, and how many observations have each."""
        distinct, places = np.unique(self.values, return_inverse=True)
        return distinct, np.bincount(places, self.frequency)

    def is_common(self, value: float) -> bool:
        """Tell whether this value can be shown without singling anyone out.

        Rows may repeat a person in ways that the fit was not told of, so a value with many digits must also
        fill a twentieth of the rows. A round value that fills a tenth of them is a dose or a code.
        """
        has_it = np.isclose(self.values, value, rtol=1e-9, atol=0)
        if min(len(np.unique(self.people[has_it])), has_it.sum() / self._repeats) >= FEWEST_PEOPLE:
            return is_round(value) or bool(has_it.mean() >= 0.05)
        return is_round(value) and has_it.mean() >= 0.1 and self.frequency[has_it].sum() >= FEWEST_PEOPLE

    def are_few(self, value: float, observations: float) -> bool:
        """Tell whether the observations of a level are those of fewer than five people.

        Here only many small units count as people, since an arm of a trial may well be three hospitals.
        """
        if observations < FEWEST_PEOPLE:
            return True
        if not self.has_small_units or observations > FEWEST_PEOPLE * _LARGEST_PERSON:
            return False
        return len(np.unique(self.people[self.values == value])) < FEWEST_PEOPLE

    def usual_range(self) -> tuple[float, float]:
        """Return round limits that only a few people lie beyond. A common extreme is itself a limit."""
        mirrored = Holders(-self.values, self.people, self.frequency)
        low, high = self._lower_limit(), -mirrored._lower_limit() + 0.0
        return min(low, high), max(low, high)

    @cached_property
    def _repeats(self) -> int:
        """If a table stacks six waves of the same people, every value occurs a multiple of six times."""
        counts = np.unique(self.values, return_counts=True)[1]
        return int(np.gcd.reduce(counts)) if len(counts) > _FEWEST_UNITS else 1

    def _lower_limit(self) -> float:
        order = np.argsort(self.values)
        values = self.values[order]
        # These are the people's lowest values, in rising order. Of very few, only a quarter are passed over.
        minima = values[np.sort(np.unique(self.people[order], return_index=True)[1])]
        rank = max(min(FEWEST_PEOPLE, len(minima) // 4), 2)
        start = float(max(minima[:rank][-1], _next_above(values, values[0])))
        for value in (float(values[0]), start):
            if self.is_common(value):
                return _shortened(value) if is_round(value) else value
        further = minima[: max(rank + 2, len(minima) // 1000)][-1]
        end = min(max(further, _next_above(values, start)), values[len(values) // 2])
        return roundest(*sorted((start, float(end))))


def is_round(value: float) -> bool:
    """Tell whether a value has few digits, also where a 32-bit column has blurred them."""
    return math.isclose(value, _shortened(value), rel_tol=1e-7)


def roundest(start: float, end: float) -> float:
    """Return the first of the numbers between these two that have the fewest digits."""
    if start <= 0 <= end:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(start), abs(end))))
    slack = 1e-15 * abs(start)  # A value that is read back from the design matrix may be off by so much.
    for decimals in range(coarsest, coarsest + 15):
        nearest = round(start, decimals)
        above = nearest if nearest >= start - slack else round(nearest + 10.0**-decimals, decimals)
        if above <= end + slack:
            return above
    return start


def _shortened(value: float) -> float:
    return float(f"{value:.{_ROUND_DIGITS}g}")


def _next_above(rising: Array, value: float) -> float:
    return float(rising[min(int(np.searchsorted(rising, value, side="right")), len(rising) - 1)])


@once
def rows_and_units(model: FittedModel) -> tuple[Rows, Array | None]:
    """Return the rows, or a sample of many, and the number of each row's cluster, group or set, if any."""
    rows = collected(sample_of(model, _ENOUGH_ROWS)).unencoded()
    keys = unit_of(rows) if "cluster" in rows.roles else rows.roles.get("group", rows.roles.get("matched"))
    return rows, None if keys is None else np.unique(keys, return_inverse=True)[1]
