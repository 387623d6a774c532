"""A fitted model, and the one place where linear combinations of its coefficients get their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sampling import uniform_sample
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.coding import Term
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Gaps, Need
from logit_report.estimation.likelihood import Equations, Likelihood
from logit_report.estimation.methods import Method
from logit_report.estimation.separation.detection import Separation
from logit_report.estimation.variance import Variance
from logit_report.families import Family, Multinomial, Ordinal, Parameter
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Coefficients, curvature and variance are in the design's working basis."""

    dataset: Dataset
    design: Design
    method: Method
    likelihood: Likelihood
    null_beta: Array  # no slopes, and intercepts that give the outcomes' shares
    beta: Array
    loss: float  # what the method minimised
    curvature: Array
    bread: Array  # the inverse curvature
    variance: Variance
    response: Family  # turns linear predictors into probabilities
    history: Sequence[tuple[float, float]]
    gaps: Gaps  # what this fit cannot give
    figures: Mapping[str, float]  # what its method and variance add to the statistics
    notes: Sequence[Note]  # how it differs from plain maximum likelihood
    separation: Separation | None = None
    learning_rate: float | None = None
    imputations: Sequence[FittedModel] = ()  # the fits to completed copies, if this model pools them
    original: Source[Rows] | None = None  # then also the rows that were complete from the start
    _memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"_memo": {}}

    def provides(self, need: Need) -> bool:
        return need not in self.gaps

    def require(self, need: Need) -> None:
        if gap := self.gaps.get(need):
            raise LogitReportError(gap.message)

    @property
    def copies(self) -> Sequence[FittedModel]:
        """The fits whose results are to be pooled: just this one, unless values were imputed."""
        return self.imputations or [self]

    @property
    def options(self) -> Options:
        return self.dataset.options

    @property
    def family(self) -> Family:
        return self.likelihood.family

    @property
    def blocks(self) -> Source[Block]:
        return self.likelihood.blocks

    @property
    def rows(self) -> Source[Rows]:
        return self.blocks.map(Block.unencoded)

    @property
    def limit(self) -> Likelihood:
        """The objective whose minimum `beta` is: under separation, that of the limiting model."""
        return self.separation.limit if self.separation else self.likelihood

    @property
    def equations(self) -> Equations:
        """What gives the probabilities."""
        return replace(self.limit.equations(self.beta), family=self.response)

    @property
    def terms(self) -> Sequence[Term]:
        return self.design.coding.terms

    @property
    def rank(self) -> int:
        """The number of parameters that were estimated."""
        return self.likelihood.rank + self.method.nuisance_parameters

    @property
    def is_ordinal(self) -> bool:
        return isinstance(self.family, Ordinal)

    @property
    def is_multinomial(self) -> bool:
        return isinstance(self.family, Multinomial)

    @property
    def compared_outcomes(self) -> Sequence[Any]:
        """One label per equation that has slopes of its own."""
        return self.family.compared_outcomes(self.dataset.outcome.labels)

    @cached_property
    def parameters(self) -> list[Parameter]:
        every = self.family.parameters(self.design.coding.names, self.dataset.outcome.labels)
        return [parameter for parameter in every if parameter.column or self.method.estimates_intercept]

    @cached_property
    def to_parameters(self) -> Array:
        """One row per parameter, which gives its value when it multiplies `beta`."""
        rows = np.zeros((len(self.parameters), self.family.equations, self.design.width))
        equations, columns, sign = np.array(
            [(p.equation, p.column, -1 if p.is_cut else 1) for p in self.parameters]
        ).T
        rows[np.arange(len(rows)), equations] = self.design.to_raw[columns] * sign[:, None]
        return rows.reshape(len(rows), -1)

    @cached_property
    def estimable(self) -> Array:
        return np.array([parameter.column not in self.design.aliased for parameter in self.parameters])

    @cached_property
    def estimates(self) -> tuple[Array, Array, Array]:
        """Each parameter's estimate, its standard error, and that error's degrees of freedom."""
        return self.combine(self.to_parameters, self.estimable)

    @cached_property
    def relations(self) -> Array:
        """Mixes of columns that are zero in all the data, as columns. What breaks one has no estimate."""
        return self._relations_of(self.terms)

    def testable(self, terms: Sequence[Term], beside: Sequence[Term]) -> Array:
        """Contrasts that are zero if these terms add nothing to those `beside` them.

        They are the terms' coefficients, less what aliased columns of the others can stand in for: a
        region adds nothing to its cities.
        """
        design = self.design
        columns = [column for term in terms for column in term.columns if column not in design.aliased]
        contrasts = design.to_raw[columns] * design.scale[columns, None]
        if columns and (relations := self._relations_of(beside)).size:
            mixes = design.mixing @ relations
            rotation, sizes, _ = np.linalg.svd(mixes[columns] / np.abs(mixes).max(axis=0))
            contrasts = rotation[:, np.count_nonzero(sizes > 1e-7) :].T @ contrasts
        return self.in_each_equation(contrasts)

    def in_each_equation(self, contrasts: Array) -> Array:
        """Contrasts of one equation's slopes, repeated for every equation that has slopes of its own."""
        return np.kron(np.eye(len(self.compared_outcomes), self.family.equations), contrasts)

    def combine(self, contrasts: Array, estimable: Array) -> tuple[Array, Array, Array]:
        """The like of `estimates` for the rows of `contrasts`: ±inf if diverging, NaN if undefined."""
        estimates = np.where(estimable, contrasts @ self.beta, np.nan)
        for separation in filter(None, (copy.separation for copy in self.copies)):
            signs = separation.signs(contrasts)
            estimates[signs != 0] += signs[signs != 0] * np.inf
        errors, df = self.variance.errors(contrasts)
        return estimates, np.where(np.isfinite(estimates), errors, np.nan), df

    def diverges(self, contrasts: Array) -> bool:
        """Whether separation leaves any of these without a finite limit."""
        return any(copy.separation and copy.separation.loose_parts(contrasts).any() for copy in self.copies)

    def holding(self, contrasts: Array) -> Likelihood:
        """The objective with these contrasts fixed. It attains its minimum, even under separation."""
        if not len(contrasts):
            return self.limit
        if self.separation:
            return self.separation.holding(self.likelihood, contrasts, self.null_beta)
        return self.likelihood.holding(contrasts)

    def places_of(self, terms: Sequence[Term]) -> list[int]:
        """The estimable parameters of these terms, in all equations."""
        columns = {column for term in terms for column in term.columns} - self.design.aliased.keys()
        return sorted(place for column in columns for place in self._places_by_column[column])

    @cached_property
    def _places_by_column(self) -> list[list[int]]:
        places: list[list[int]] = [[] for _ in range(self.design.width)]
        for place, parameter in enumerate(self.parameters):
            places[parameter.column].append(place)
        return places

    def _relations_of(self, terms: Sequence[Term]) -> Array:
        kept = self._binding_relations
        mixes = [kept[column] for term in terms for column in term.columns if column in kept] if kept else []
        return np.reshape(mixes, (-1, self.design.width)).T

    @cached_property
    def _binding_relations(self) -> dict[int, Array]:
        """By aliased column. A wholly redundant variable has none, since it simply leaves the model."""
        relations = dict(self.design.aliased)
        uses = Counter(name for term in self.terms for name in set(term.variables))
        for term in self.terms:
            if relations.keys() >= set(term.columns) and all(uses[name] == 1 for name in term.variables):
                for column in term.columns:
                    del relations[column]
        return relations


def once_per_model(
    function: Callable[Concatenate[FittedModel, P], T],
) -> Callable[Concatenate[FittedModel, P], T]:
    """Keep each result with the model, so that no output computes it twice. Callers must not change it."""

    @wraps(function)
    def remembering(model: FittedModel, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = function, arguments, tuple(keywords.items())
        if key not in model._memo:
            model._memo[key] = function(model, *arguments, **keywords)
        return cast(T, model._memo[key])

    return remembering


@once_per_model
def sample_of(model: FittedModel, rows: int | None) -> Source[Block]:
    """About so many of the rows; all for None."""
    if rows is None or rows >= model.dataset.rows_used:
        return model.blocks
    return Memory([uniform_sample(model.blocks, rows / model.dataset.rows_used)])
