"""Chained equations: each incomplete variable is drawn in turn, given the current values of all the others.

A variable's model holds the outcome, the formula's terms that do not involve it, every other variable, the
design, and the outcome times whatever the variable interacts with.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logit_report.blocks.reducers import coded, sum_by_code
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import in_threads
from logit_report.data.dataset import Dataset
from logit_report.data.levels import Levels
from logit_report.data.sample.roles import is_missing
from logit_report.data.strata import unit_of
from logit_report.encoding.coding import code
from logit_report.encoding.encoder import Design
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.draws import Logistic, MeanMatching
from logit_report.estimation.single import Terms
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.parser import Expression
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.progress import track

SWEEPS = 10
_MOST_DUMMIES = 50  # for groups or strata; more enter through their means
_MOST_LEVELS = 50  # of a variable that is imputed
_OUTCOME = "~outcome"  # no column of a table can be named so


def gaps_of(dataset: Dataset, rows: Rows) -> dict[str, Array]:
    """The places of the missing values, for each variable that has any."""
    variables = dataset.all_variables
    places = {
        name: np.flatnonzero(is_missing(variables[name], rows.columns[name])) for name in dataset.imputable
    }
    for name, gaps in places.items():
        if len(gaps) == len(rows):
            raise LogitReportError(
                f"{name!r} has no value in any row used, so it cannot be imputed. Leave it out."
            )
    return {name: gaps for name, gaps in places.items() if len(gaps)}


def filled_at_random(rows: Rows, gaps: Mapping[str, Array], random: np.random.Generator) -> Rows:
    columns = dict(rows.columns)
    for name, places in gaps.items():
        columns[name] = columns[name].copy()
        columns[name][places] = random.choice(np.delete(columns[name], places), len(places))
    return replace(rows, columns=columns)


def completed_copies(dataset: Dataset, filled: Rows, gaps: Mapping[str, Array], terms: Terms) -> list[Rows]:
    """`filled` has any values in the `gaps`, and `terms` are the formula's."""
    modelled = [name for name in filled.columns if name in dataset.imputable or name in dataset.variables]
    chain = _Chain.of(dataset, filled.keeping(modelled), gaps, terms)
    copies = range(dataset.options.impute or 0)
    seeds = track([np.random.default_rng([dataset.options.seed, copy]) for copy in copies], "Imputations")
    return [
        replace(filled, columns={**filled.columns, **columns}) for columns in in_threads(chain.run, seeds)
    ]


@dataclass(frozen=True)
class _Chain:
    rows: Rows  # with the outcome and the design as further columns
    own: Sequence[str]  # the columns that it had before those
    gaps: Mapping[str, Array]
    design: Design  # every column of every variable's model
    predictors: Mapping[str, list[int]]  # the columns of each variable's model
    categorical: set[str]
    groups: Array | None  # codes, where the groups are too many for dummies

    @classmethod
    def of(cls, dataset: Dataset, filled: Rows, gaps: Mapping[str, Array], terms: Terms) -> _Chain:
        mains = _main_effects(dataset, filled, terms)
        for name in gaps:
            if len(mains[name].levels or ()) > _MOST_LEVELS:
                raise LogitReportError(
                    f"{name!r} has gaps and more than {_MOST_LEVELS} levels, which is too many to impute. "
                    "Group its levels, or leave it out."
                )
        columns, factors, groups = _outcome_and_design(filled)
        rows = replace(filled, columns={**filled.columns, **columns})
        outcome = factors[0]
        crossed = {
            name: [(outcome, mains[other]) for other in _moderators(dataset, terms, name)] for name in gaps
        }
        shared = [(factor,) for factor in (*factors, *mains.values())] + list(terms)
        every = dict.fromkeys([*shared, *(term for some in crossed.values() for term in some)])
        design = Design.of(
            code(sorted(every, key=len), True, 1), rows.take(slice(0, None, len(rows) // 400 + 1)), 0
        )
        predictors = {}
        for name in gaps:
            usable = {*shared, *crossed[name]}
            held = [t for t in design.coding.terms if t.factors in usable and name not in t.variables]
            predictors[name] = [0, *(column for term in held for column in term.columns)]
            if len(predictors[name]) * len(mains[name].levels or (0,)) > limits.PARAMETERS:
                raise LogitReportError(f"The model that imputes {name!r} is too large. Group its levels.")
        categorical = {name for name in gaps if mains[name].levels}
        return cls(rows, list(filled.columns), gaps, design, predictors, categorical, groups)

    def run(self, random: np.random.Generator) -> dict[str, Array]:
        rows = filled_at_random(self.rows, self.gaps, random)
        matrix = self.design.matrix(rows).to_dense()
        centre, spread = matrix.mean(axis=1, keepdims=True), matrix.std(axis=1, keepdims=True)
        centre[0], spread[spread == 0] = 0, 1
        matrix = (matrix - centre) / spread
        drawers = {name: self._drawer(name) for name in self.gaps}
        # With one incomplete variable and no groups, a second sweep would only repeat the first.
        for _ in range(SWEEPS if len(self.gaps) > 1 or self.groups is not None else 1):
            for name, gaps in self.gaps.items():
                x = matrix[self.predictors[name]]
                if self.groups is not None:
                    x = np.vstack([x, self._of_group(x, name, rows.columns[name])])
                rows.columns[name][gaps] = drawers[name].draw(x, random)
                matrix[:, gaps] = (self.design.matrix(rows.take(gaps)).to_dense() - centre) / spread
        return {name: rows.columns[name] for name in self.own}

    def _drawer(self, name: str) -> Logistic | MeanMatching:
        values, gaps = self.rows.columns[name], self.gaps[name]
        known = np.delete(np.arange(len(values)), gaps)
        return (
            Logistic(values, known, gaps)
            if name in self.categorical
            else MeanMatching(values, known, gaps, self.rows.y)
        )

    def _of_group(self, x: Array, name: str, values: Array) -> Array:
        """The other members' mean of the variable, and the whole group's mean of each predictor."""
        assert self.groups is not None
        sizes = np.bincount(self.groups)
        own = np.unique(values)[1:, None] == values if name in self.categorical else values[None]
        own = (own - own.mean(axis=1, keepdims=True)) / np.maximum(own.std(axis=1, keepdims=True), 1e-100)
        # Means that could stand in for the groups' dummies would give the row's own value away.
        predictors = x[1 : 1 + len(sizes) // 10]
        totals = sum_by_code(self.groups, np.vstack([own, predictors]).T, len(sizes))[self.groups].T
        totals[: len(own)] -= own
        return np.asarray(totals / sizes[self.groups])


def _main_effects(dataset: Dataset, rows: Rows, terms: Terms) -> dict[str, Factor]:
    """Each variable by itself: as the formula has it, if it does; as categories, if it has two values."""
    variables = {**dataset.variables, **dataset.other_variables}
    plain = {factor.expression.column: factor for term in terms for factor in term}
    mains = {}
    for name, values in rows.columns.items():
        is_categorical = variables[name].levels is not None or len(np.unique(values)) <= 2
        own = plain.get(name)
        mains[name] = (
            own if own and (own.levels or not is_categorical) else _factor(name, values, is_categorical)
        )
    return mains


def _factor(name: str, values: Array, is_categorical: bool) -> Factor:
    keys = np.unique(values).tolist() if is_categorical else []
    return Factor(
        Expression(name, ColumnRef(name)), Levels.of(keys, keys, name, None) if len(keys) > 1 else None
    )


def _outcome_and_design(rows: Rows) -> tuple[dict[str, Array], list[Factor], Array | None]:
    """Their columns and factors, the outcome's first; and the groups, if they are too many for dummies."""
    numbers = {"~offset": rows.offset, "~weight": None if rows.weight is None else np.log(rows.weight)}
    columns = {name: values for name, values in numbers.items() if values is not None}
    groupings = [unit_of(rows)] if "cluster" in rows.roles else []
    groupings += [rows.roles[role] for role in ("matched", "group", "strata") if role in rows.roles]
    categories, many = {_OUTCOME: rows.y}, None
    for distinct, codes in map(coded, groupings):
        if len(distinct) <= _MOST_DUMMIES:
            categories["~group"] = codes
            break
        many = codes if many is None else many
    factors = [_factor(name, values, name in categories) for name, values in (categories | columns).items()]
    return categories | columns, factors, many


def _moderators(dataset: Dataset, terms: Terms, name: str) -> list[str]:
    """The variables that this one interacts with, in the formula or in the analysis of subgroups."""
    together = [
        {variable for factor in term for variable in factor.variables} for term in terms if len(term) > 1
    ]
    if dataset.options.exposure in dataset.variables:
        together += [{str(dataset.options.exposure), *part.variables} for part in dataset.subgroups]
    return sorted({other for variables in together if name in variables for other in variables} - {name})
