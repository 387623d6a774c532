"""Chained equations: each incomplete variable is drawn in turn, given the current values of all the others.

One round through the incomplete variables is a *sweep*.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import in_threads
from logit_report.data.dataset import Dataset
from logit_report.data.sample.roles import is_missing
from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.deduction import Deduced, deduce
from logit_report.estimation.imputation.draws import Logistic, MeanMatching
from logit_report.estimation.imputation.groups import Groups, groupings
from logit_report.estimation.imputation.models import Models, imputation_models
from logit_report.estimation.single import Terms
from logit_report.support.linalg import Array
from logit_report.support.progress import track

SWEEPS = 10


def gaps_of(dataset: Dataset, rows: Rows) -> dict[str, Array]:
    """Find the places of the missing values of each variable that is imputed and has any."""
    gaps = {}
    for name in dataset.imputable:
        places = np.flatnonzero(is_missing(dataset.all_variables[name], rows.columns[name]))
        if len(places) == len(rows):
            raise LogitReportError(
                f"{name!r} has no value in any row used, so it cannot be imputed. Leave it out."
            )
        if len(places):
            gaps[name] = places
    return gaps


def filled_at_random(rows: Rows, gaps: Mapping[str, Array], random: np.random.Generator) -> Rows:
    columns = dict(rows.columns)
    for name, places in gaps.items():
        columns[name] = columns[name].copy()
        columns[name][places] = random.choice(np.delete(columns[name], places), len(places))
    return replace(rows, columns=columns)


def completed_copies(dataset: Dataset, rows: Rows, gaps: Mapping[str, Array], terms: Terms) -> list[Rows]:
    """`terms` are the formula's. Columns that only travel with the rows keep their gaps."""
    seed, copies = dataset.options.seed, range(dataset.options.impute or 0)
    modelled = [name for name in rows.columns if name in dataset.imputable or name in dataset.variables]
    deduced = deduce(rows.keeping(modelled), gaps, dataset.all_variables)
    filled = filled_at_random(deduced.rows, deduced.gaps, np.random.default_rng(seed))
    models = imputation_models(dataset, filled, deduced, terms)
    groups = [Groups.of(codes) for codes in groupings(rows)]
    chain = _Chain(filled.setting(models.columns), deduced, models, groups[-1] if groups else None)
    seeds = track([np.random.default_rng([seed, copy]) for copy in copies], "Imputations")
    return [
        replace(rows, columns={**rows.columns, **{name: copy.columns[name] for name in gaps}})
        for copy in in_threads(chain.run, seeds)
    ]


@dataclass(frozen=True)
class _Chain:
    """A chain completes copies of `rows`, whose gaps hold any values. `groups` are the design's smallest."""

    rows: Rows
    deduced: Deduced
    models: Models
    groups: Groups | None

    @cached_property
    def first_sweep(self) -> dict[str, list[str]]:
        """Order the variables by their numbers of gaps, each with those that its model leaves out.

        At first these are all that have yet to be drawn. Two close relatives that are missing together would
        otherwise hold each other at their random start for many sweeps.
        """
        gaps = self.deduced.gaps
        names = sorted(gaps, key=lambda name: len(gaps[name]))
        return {name: names[place:] for place, name in enumerate(names, 1)}

    @cached_property
    def later_sweeps(self) -> dict[str, list[str]]:
        """Later, a model leaves out only the variables that are missing wherever its own is.

        If that changes nothing, the gaps are monotone, and one sweep is enough.
        """
        gaps = self.deduced.gaps
        return {
            name: [other for other in later if np.isin(gaps[name], gaps[other]).all()]
            for name, later in self.first_sweep.items()
        }

    def run(self, random: np.random.Generator) -> Rows:
        gaps, design = self.deduced.gaps, self.models.design
        rows = filled_at_random(self.rows, gaps, random)
        matrix = design.matrix(rows).to_dense()
        centre, spread = _centre_and_spread(matrix)
        matrix = (matrix - centre) / spread
        turns = [self._step(name, matrix, without) for name, without in self.first_sweep.items()]
        if self.first_sweep != self.later_sweeps:
            turns += [self._step(name, matrix, some) for name, some in self.later_sweeps.items()] * (
                SWEEPS - 1
            )
        for step in turns:
            places = gaps[step.name]
            rows.columns[step.name][places] = step.draw(matrix, random)
            matrix[:, places] = (design.matrix(rows.take(places)).to_dense() - centre) / spread
        return rows

    def _step(self, name: str, matrix: Array, without: Sequence[str]) -> _RowStep | _GroupStep:
        values, gaps = self.rows.columns[name], self.deduced.gaps[name]
        columns = np.array(self.models.predictors(name, without))
        if name in self.deduced.groups:
            groups = Groups.of(self.deduced.groups[name])
            lacking, places = np.unique(groups.codes[gaps], return_inverse=True)
            drawer = self._drawer(name, values[groups.members], lacking, np.zeros(len(groups.sizes)))
            usable = groups.for_whole_groups(matrix[columns], len(groups.sizes) - len(lacking))
            return _GroupStep(name, drawer, columns[usable], groups, places)
        known = np.delete(np.arange(len(values)), gaps)
        is_category = name in self.models.categorical
        targets = _standardised(np.unique(values)[1:, None] == values if is_category else values[None])
        return _RowStep(
            name, self._drawer(name, values, gaps, self.rows.y), columns, self.groups, targets, known
        )

    def _drawer(self, name: str, values: Array, gaps: Array, outcome: Array) -> Logistic | MeanMatching:
        known = np.delete(np.arange(len(values)), gaps)
        if name in self.models.categorical:
            return Logistic(values, known, gaps)
        return MeanMatching(values, known, gaps, outcome)


@dataclass(frozen=True)
class _RowStep:
    """Draws a value for each row that lacks one. `targets` hold the variable, or its levels' indicators."""

    name: str
    drawer: Logistic | MeanMatching
    columns: Array
    groups: Groups | None
    targets: Array
    known: Array

    def draw(self, matrix: Array, random: np.random.Generator) -> Array:
        x = matrix[self.columns]
        if self.groups:
            x = self.groups.with_means(x)
            x = np.vstack([x, _standardised(self.groups.intercepts(x, self.targets, self.known, random))])
        return self.drawer.draw(x, random)


@dataclass(frozen=True)
class _GroupStep:
    """Draws a property once for each group that lacks it. `places` gives each gap's group among those."""

    name: str
    drawer: Logistic | MeanMatching
    columns: Array
    groups: Groups
    places: Array

    def draw(self, matrix: Array, random: np.random.Generator) -> Array:
        x = self.groups.means(matrix[self.columns])
        x[1:] = _standardised(x[1:])
        return np.asarray(self.drawer.draw(x, random)[self.places])


def _centre_and_spread(matrix: Array) -> tuple[Array, Array]:
    """Give each column's mean and standard deviation. The intercept and other constants keep their scale."""
    centre, spread = matrix.mean(axis=1, keepdims=True), matrix.std(axis=1, keepdims=True)
    centre[0], spread[spread == 0] = 0, 1
    return centre, spread


def _standardised(x: Array) -> Array:
    return np.asarray((x - x.mean(axis=1, keepdims=True)) / np.maximum(x.std(axis=1, keepdims=True), 1e-100))
