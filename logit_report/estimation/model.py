"""A model, which needs no rows, and a fitted model, which is a model together with its rows.

Every linear combination of the coefficients gets its estimate and standard error from `Model.combine`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sampling import uniform_sample
from logit_report.blocks.sources import Memory, Source
from logit_report.data.dataset import Dataset
from logit_report.encoding.coding import Term
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Gaps, Need, needs_rows
from logit_report.estimation.likelihood import Equations, Likelihood
from logit_report.estimation.methods import Method
from logit_report.estimation.separation.detection import Boundary, Separation
from logit_report.estimation.variance import Estimator, Variance, estimator_for
from logit_report.families import Family, Multinomial, Ordinal, Parameter
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.notes import Note

T = TypeVar("T")


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """All that is needed to predict and to make Wald tests. A saved file is loaded as one of these.

    The coefficients and their variance are in the design's working basis.
    """

    dataset: Dataset
    design: Design
    method: Method
    family: Family
    response: Family  # gives the probabilities: the family, or its average over a random intercept
    beta: Array
    variance: Variance
    gaps: Gaps  # what this model cannot give
    figures: Mapping[str, float]  # what its method and variance add to the statistics
    notes: Sequence[Note]  # how it differs from plain maximum likelihood
    separations: Sequence[Boundary] = ()  # one if the data is separated, or one for each imputed copy that is
    kept: Mapping[Callable[..., Any], Any] = field(default_factory=dict)  # see `kept_in_file`

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the results that were cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def fitted(self) -> FittedModel:
        """This model with its rows. Ask `provides(Need.ROWS)` first where an output can do without them."""
        raise LogitReportError(needs_rows("This"))

    @property
    def separation(self) -> Boundary | None:
        return next(iter(self.separations), None)

    def provides(self, need: Need) -> bool:
        return need not in self.gaps

    def require(self, need: Need) -> None:
        if gap := self.gaps.get(need):
            raise LogitReportError(gap.message)

    @property
    def options(self) -> Options:
        return self.dataset.options

    @property
    def equations(self) -> Equations:
        drift = self.separation.drift if self.separation else None
        return Equations(self.response, self.beta.reshape(-1, self.design.width), drift)

    @property
    def terms(self) -> Sequence[Term]:
        return self.design.coding.terms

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
        for separation in self.separations:
            signs = separation.signs(contrasts)
            estimates[signs != 0] += signs[signs != 0] * np.inf
        errors, df = self.variance.errors(contrasts)
        return estimates, np.where(np.isfinite(estimates), errors, np.nan), df

    def diverges(self, contrasts: Array) -> bool:
        """Whether separation leaves any of these without a finite limit."""
        return any(separation.loose_parts(contrasts).any() for separation in self.separations)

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


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedModel(Model):
    """A model together with the likelihood of its rows, from which it can be refitted and checked."""

    likelihood: Likelihood
    null_beta: Array  # no slopes, and intercepts that give the outcomes' shares
    loss: float  # what the method minimised
    curvature: Array
    bread: Array  # the inverse curvature
    history: Sequence[tuple[float, float]]
    separations: Sequence[Separation] = ()
    learning_rate: float | None = None
    imputations: Sequence[FittedModel] = ()  # the fits to completed copies, if this model pools them
    original: Source[Rows] | None = None  # then also the rows that were complete from the start

    @property
    def fitted(self) -> FittedModel:
        return self

    @property
    def separation(self) -> Separation | None:
        return next(iter(self.separations), None)

    @property
    def copies(self) -> Sequence[FittedModel]:
        """The fits whose results are to be pooled: just this one, unless values were imputed."""
        return self.imputations or [self]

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
    def estimator(self) -> Estimator:
        """It depends on the options alone, so every refit has the same kind."""
        return estimator_for(self.dataset)

    @property
    def rank(self) -> int:
        """The number of parameters that were estimated."""
        return self.likelihood.rank + self.method.nuisance_parameters

    def holding(self, contrasts: Array) -> Likelihood:
        """The objective with these contrasts fixed. It attains its minimum, even under separation."""
        if not len(contrasts):
            return self.limit
        if self.separation:
            return self.separation.holding(self.likelihood, contrasts, self.null_beta)
        return self.likelihood.holding(contrasts)


once_per_model = once


def kept_in_file(function: Callable[[FittedModel], T]) -> Callable[[Model], T]:
    """Marks a result that a fit computes from its rows, once, and that a loaded model has from its file."""
    computed = once(function)

    @wraps(function)
    def result(model: Model) -> T:
        return cast(T, model.kept[result]) if result in model.kept else computed(model.fitted)

    return result


@once_per_model
def sample_of(model: FittedModel, rows: int | None) -> Source[Block]:
    """About so many of the rows; all for None."""
    if rows is None or rows >= model.dataset.rows_used:
        return model.blocks
    return Memory([uniform_sample(model.blocks, rows / model.dataset.rows_used)])
