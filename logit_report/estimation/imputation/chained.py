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
from logit_report.estimation.imputation.draws import Logistic, MeanMatching, standardised
from logit_report.estimation.imputation.groups import Groups, GroupTerms, groupings
from logit_report.estimation.imputation.models import Models, imputation_models
from logit_report.estimation.imputation.targets import Target, targets_of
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
    # A column of the design, such as the centre, has no model, but it may divide the rows into subgroups.
    dividing = rows.keeping([name for part in dataset.subgroups for name in part.variables])
    filled = filled_at_random(
        dividing.setting(deduced.rows.columns), deduced.gaps, np.random.default_rng(seed)
    )
    models = imputation_models(dataset, filled, deduced, terms)
    groups = [Groups.of(codes) for codes in groupings(rows)]
    targets = targets_of(dataset, deduced)
    chain = _Chain(filled.setting(models.columns), targets, deduced, models, groups[-1] if groups else None)
    seeds = track([np.random.default_rng([seed, copy]) for copy in copies], "Imputations")
    return [
        replace(rows, columns={**rows.columns, **{name: copy.columns[name] for name in gaps}})
        for copy in in_threads(chain.run, seeds)
    ]


@dataclass(frozen=True)
class _Chain:
    """A chain completes copies of `rows`, whose gaps hold any values. `groups` are the design's smallest."""

    rows: Rows
    targets: Sequence[Target]
    deduced: Deduced
    models: Models
    groups: Groups | None

    @cached_property
    def first_sweep(self) -> dict[Target, list[Target]]:
        """Give each target, in its turn, those that its model leaves out.

        At first these are all that have yet to be drawn. Two close relatives that are missing together would
        otherwise hold each other at their random start for many sweeps.
        """
        return {target: list(self.targets[place:]) for place, target in enumerate(self.targets, 1)}

    @cached_property
    def later_sweeps(self) -> dict[Target, list[Target]]:
        """Later, a model leaves out only the targets that are missing wherever its own is.

        If that changes nothing, the gaps are monotone, and one sweep is enough.
        """
        return {
            target: [other for other in later if np.isin(target.gaps, other.gaps).all()]
            for target, later in self.first_sweep.items()
        }

    def run(self, random: np.random.Generator) -> Rows:
        drawn = {name: target.gaps for target in self.targets for name in target.names}
        rows = filled_at_random(self.rows, drawn, random)
        matrix = self.models.design.matrix(rows).to_dense()
        centre, spread = _centre_and_spread(matrix)
        matrix = (matrix - centre) / spread
        turns = [(target, self._step(target, matrix, some)) for target, some in self.first_sweep.items()]
        if self.first_sweep != self.later_sweeps:
            later = [(target, self._step(target, matrix, some)) for target, some in self.later_sweeps.items()]
            turns += later * (SWEEPS - 1)
        parts = {target: self.models.involving(target.names) for target in self.targets}
        for target, step in turns:
            target.fill(rows, step.draw(matrix, random))
            columns, design = parts[target]
            changed = design.matrix(rows.take(target.gaps)).dense
            matrix[columns[:, None], target.gaps] = (changed - centre[columns]) / spread[columns]
        return rows

    def _step(self, target: Target, matrix: Array, without: Sequence[Target]) -> _RowStep | _GroupStep:
        names = target.names
        # A source says nothing where it is missing too, and would only echo the target's last draw.
        sources = [source for name in names for source in self.deduced.sources.get(name, ())]
        barred = {*names, *sources, *(name for other in without for name in other.names)}
        columns = np.array(self.models.predictors(names, barred))
        if self.deduced.groups.keys() >= set(names):
            return self._group_step(target, matrix, columns)
        return self._row_step(target, columns)

    def _row_step(self, target: Target, columns: Array) -> _RowStep:
        values, gaps = target.values, target.gaps
        known = np.delete(np.arange(len(values)), gaps)
        drawer: Logistic | MeanMatching
        if self.models.categorical.isdisjoint(target.names):
            drawer, lines = MeanMatching(values, known, gaps, self.rows.y), values[None]
        else:
            drawer = Logistic(values, known, gaps, target.allowed(slice(None)))
            lines = np.unique(values[known])[1:, None] == values
        of_groups = GroupTerms.of(self.groups, lines, known, gaps) if self.groups else None
        return _RowStep(drawer, columns, of_groups)

    def _group_step(self, target: Target, matrix: Array, columns: Array) -> _GroupStep:
        # If dummies are constant within different kinds of group, their factor belongs to the smallest.
        groups = Groups.of(max((self.deduced.groups[name] for name in target.names), key=np.max))
        lacking, first, places = np.unique(groups.codes[target.gaps], return_index=True, return_inverse=True)
        values, known = target.values[groups.members], np.delete(np.arange(len(groups.sizes)), lacking)
        drawer: Logistic | MeanMatching
        if self.models.categorical.isdisjoint(target.names):
            drawer = MeanMatching(values, known, lacking, np.zeros(len(values)))
        else:
            drawer = Logistic(values, known, lacking, target.allowed(first))
        usable = groups.for_whole_groups(matrix[columns], len(known))
        return _GroupStep(drawer, columns[usable], groups, places)


@dataclass(frozen=True)
class _RowStep:
    """Draws a value for each row that lacks one."""

    drawer: Logistic | MeanMatching
    columns: Array
    of_groups: GroupTerms | None

    def draw(self, matrix: Array, random: np.random.Generator) -> Array:
        x = matrix[self.columns]
        return self.drawer.draw(self.of_groups.added_to(x, random) if self.of_groups else x, random)


@dataclass(frozen=True)
class _GroupStep:
    """Draws a property once for each group that lacks it. `places` gives each gap's group among those."""

    drawer: Logistic | MeanMatching
    columns: Array
    groups: Groups
    places: Array

    def draw(self, matrix: Array, random: np.random.Generator) -> Array:
        x = self.groups.means(matrix[self.columns])
        x[1:] = standardised(x[1:])
        return np.asarray(self.drawer.draw(x, random)[self.places])


def _centre_and_spread(matrix: Array) -> tuple[Array, Array]:
    """Give each column's mean and standard deviation. The intercept and other constants keep their scale."""
    centre, spread = matrix.mean(axis=1, keepdims=True), matrix.std(axis=1, keepdims=True)
    centre[0], spread[spread == 0] = 0, 1
    return centre, spread
