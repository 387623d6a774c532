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

_SAMPLE_CELLS = 4_500_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A model holds all that is needed to predict and to make Wald tests. A saved file loads as one.

    The coefficients and their variance are in the design's working basis.
    """

    dataset: Dataset
    design: Design
    method: Method
    family: Family
    response: Family  # This gives the probabilities, averaged over any random intercept.
    beta: Array
    variance: Variance
    gaps: Gaps  # These are the results that the model cannot give, with the reasons.
    figures: Mapping[str, float]  # The method and the variance add these to the statistics.
    notes: Sequence[Note]  # These say how the fit differs from plain maximum likelihood.
    separations: Sequence[Boundary] = ()  # Each imputed copy that is separated has its own.
    # A loaded model has here the results that are marked `kept_in_file`.
    kept: Mapping[Callable[..., Any], Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the results that were cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def fitted(self) -> FittedModel:
        """Return this model with its rows. Where they are optional, ask `provides(Need.ROWS)` first."""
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
        """Return a label for each equation that has slopes of its own."""
        return self.family.compared_outcomes(self.dataset.outcome.labels)

    @cached_property
    def parameters(self) -> list[Parameter]:
        every = self.family.parameters(self.design.coding.names, self.dataset.outcome.labels)
        return [parameter for parameter in every if parameter.column or self.method.estimates_intercept]

    @cached_property
    def to_parameters(self) -> Array:
        """Return the matrix that turns `beta` into the parameters that users see."""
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
        """Return each parameter's estimate, its standard error, and that error's degrees of freedom."""
        return self.combine(self.to_parameters, self.estimable)

    @cached_property
    def relations(self) -> Array:
        """Return, as columns, the combinations of design columns that are zero in every row.

        A contrast or a new row for which one of them is not zero has no estimate.
        """
        return self._relations_of(self.terms)

    def testable(self, terms: Sequence[Term], beside: Sequence[Term]) -> Array:
        """Return the contrasts that are zero if these terms add nothing to those `beside` them.

        They are the terms' coefficients, less what aliased columns of the other terms can stand in for. A
        region, for example, adds nothing to a model that has its cities.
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
        """Repeat contrasts of one equation's slopes for every equation that has slopes of its own."""
        return np.kron(np.eye(len(self.compared_outcomes), self.family.equations), contrasts)

    def combine(self, contrasts: Array, estimable: Array) -> tuple[Array, Array, Array]:
        """Return the estimate, standard error and degrees of freedom of each row of `contrasts`.

        An estimate is ±inf if separation makes it diverge, and NaN if the data do not determine it.
        """
        estimates = np.where(estimable, contrasts @ self.beta, np.nan)
        for separation in self.separations:
            signs = separation.signs(contrasts)
            estimates[signs != 0] += signs[signs != 0] * np.inf
        errors, df = self.variance.errors(contrasts)
        return estimates, np.where(np.isfinite(estimates), errors, np.nan), df

    def diverges(self, contrasts: Array) -> bool:
        """Tell whether separation leaves any of these contrasts without a finite limit."""
        return any(separation.loose_parts(contrasts).any() for separation in self.separations)

    def places_of(self, terms: Sequence[Term]) -> list[int]:
        """Return the indices of these terms' estimable parameters, in all equations."""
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
        """Map each aliased column to its relation. A wholly redundant variable has none: it is ignored."""
        relations = dict(self.design.aliased)
        uses = Counter(name for term in self.terms for name in set(term.variables))
        for term in self.terms:
            if relations.keys() >= set(term.columns) and all(uses[name] == 1 for name in term.variables):
                for column in term.columns:
                    del relations[column]
        return relations


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedModel(Model):
    """A fitted model also has the likelihood of its rows, so it can be refitted and checked."""

    likelihood: Likelihood
    null_beta: Array  # It has no slopes, and its intercepts give the outcomes' shares.
    loss: float  # This is the minimum that the method reached.
    curvature: Array
    bread: Array  # This is the inverse of the curvature.
    history: Sequence[tuple[float, float]]
    separations: Sequence[Separation] = ()
    learning_rate: float | None = None
    imputations: Sequence[FittedModel] = ()  # These are the fits to the completed copies that it pools.
    original: Source[Rows] | None = None  # With imputation, these rows were complete from the start.

    @property
    def fitted(self) -> FittedModel:
        return self

    @property
    def separation(self) -> Separation | None:
        return next(iter(self.separations), None)

    @property
    def copies(self) -> Sequence[FittedModel]:
        """Return the fits whose results are pooled. Without imputation, that is just this fit."""
        return self.imputations or [self]

    @property
    def blocks(self) -> Source[Block]:
        return self.likelihood.blocks

    @property
    def rows(self) -> Source[Rows]:
        return self.blocks.map(Block.unencoded)

    @property
    def limit(self) -> Likelihood:
        """Return the objective that `beta` minimises. Under separation it is the limiting model's."""
        return self.separation.limit if self.separation else self.likelihood

    @property
    def estimator(self) -> Estimator:
        """The variance estimator depends on the options alone, so every refit has the same kind."""
        return estimator_for(self.dataset)

    @property
    def rank(self) -> int:
        """Return the number of parameters that were estimated."""
        return self.likelihood.rank + self.method.nuisance_parameters

    def holding(self, contrasts: Array) -> Likelihood:
        """Return the objective with these contrasts fixed. It has a minimum, even under separation."""
        if not len(contrasts):
            return self.limit
        if self.separation:
            return self.separation.holding(self.likelihood, contrasts, self.null_beta)
        return self.likelihood.holding(contrasts)


def kept_in_file(function: Callable[[FittedModel], T]) -> Callable[[Model], T]:
    """Mark a result that a fit computes once from its rows, and that a loaded model has from its file."""
    computed = once(function)

    @wraps(function)
    def result(model: Model) -> T:
        return cast(T, model.kept[result]) if result in model.kept else computed(model.fitted)

    return result


@once
def sample_of(model: FittedModel, rows: int | None) -> Source[Block]:
    """Return a sample of about so many rows, or all of them if `rows` is None."""
    if rows is None or rows >= model.dataset.rows_used:
        return model.blocks
    # A sample lies within every larger one, so rows that are slow to read are read once for all samples.
    largest = _SAMPLE_CELLS // model.design.stored_width
    source = model.blocks if model.blocks.resident or rows >= largest else sample_of(model, largest)
    return Memory([uniform_sample(source, rows / model.dataset.rows_used)])
