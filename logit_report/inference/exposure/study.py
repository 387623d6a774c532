"""A study of one exposure: which variable it is, and what each of its models adjusts for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from logit_report.encoding.collinearity import repeated_columns
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.fitting import computing
from logit_report.estimation.model import FittedModel
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import readable_unit
from logit_report.inference.estimates.predictors import Predictor, as_entered, displayed, moderators
from logit_report.inference.table1.partitions import Grouping, quantile_groups, subgrouping
from logit_report.support.answers import is_scale
from logit_report.support.memo import once
from logit_report.support.names import fold_name

Covariates = tuple[tuple[Factor, ...], ...]  # Each inner tuple is one term.


@dataclass(frozen=True, eq=False)
class Study:
    """What a fit's `exposure=` and `adjust=` mean.

    `exposure` is a factor, or the one number that stands for a measurement, such as x or log(x). `quantity`
    is that measurement in its own units, and `unit` the step of its odds ratio. `forms` are the factors
    through which the formula holds the exposure, and `moderators` the variables that it multiplies there.
    `stages` lists each model's covariates, from the crude model to the full one.
    """

    exposure: Predictor
    quantity: Expression
    unit: float
    forms: Sequence[Factor]
    stages: Sequence[Covariates]
    moderators: Sequence[Predictor]

    @property
    def is_measured(self) -> bool:
        return self.exposure.levels is None

    @cached_property
    def factor(self) -> Factor:
        """The exposure as one term."""
        return self.as_in_formula(Factor(self.exposure.expression, self.exposure.levels))

    def as_in_formula(self, factor: Factor) -> Factor:
        """Prefer the formula's own factor if it has the same columns, which saves repeating the fit."""
        is_number = factor.levels is None or factor.levels.keys.tolist() == [0, 1]
        same = (form for form in self.forms if form.name == factor.name and (form.levels or is_number))
        return next(same, factor)


@computing()
def check_study(model: FittedModel) -> None:
    """Refuse a wrong exposure=, adjust= or subgroups= now, and not when a report is asked for."""
    if model.options.exposure:
        study_of(model)
        subgroupings(model)


@once
def study_of(model: FittedModel) -> Study:
    if not model.options.exposure:
        raise LogitReportError("This needs the study's exposure. Name that variable with exposure= in fit().")
    everyone = displayed(model)
    own = _named("exposure", model.options.exposure, model)
    exposure = as_entered(model, own[0])  # The option units= changes how log(x) is shown, never the model.
    forms = [factor for predictor in own for factor in predictor.factors]
    quantity = exposure.expression
    if len(quantity.variables) == 1 and _is_measured(own):
        (name,) = quantity.variables
        quantity = Expression(name, ColumnRef(name))
        if exposure.levels:  # The formula holds the measurement only in bands.
            exposure = Predictor(quantity, tuple(forms), exposure.terms)
    # Taking the exposure out of a product leaves the other variable, which is then adjusted for.
    full = _distinct(tuple(f for f in term.factors if f not in forms) for term in model.terms)
    matched_on = _constant_in_sets(model)
    full = tuple(term for term in full if frozenset(term) not in matched_on)
    stages = dict.fromkeys([(), *(_stage(model, names, full, own) for names in model.options.adjust), full])
    others = dict.fromkeys(other for one in own for other in moderators(one, everyone) if other not in own)
    unit = 1.0 if exposure.levels else readable_unit(model, exposure)
    return Study(exposure, quantity, unit, forms, list(stages), list(others))


@once
def exposure_groups(model: FittedModel) -> Grouping | None:
    """A factor's levels or, for a measurement, the formula's own bands or else its quartiles."""
    study = study_of(model)
    if not study.is_measured:
        groups = Grouping.of(study.exposure)
        reference_first = replace(groups.levels, natural=tuple(range(len(groups))))
        return groups if is_ordered(model, study.exposure) else replace(groups, levels=reference_first)
    for form in study.forms:
        if bands_of(form.expression.node):
            return Grouping.of_bands(study.quantity, form)
    return quantile_groups(study.quantity, model.rows, 4)


@once
def subgroupings(model: FittedModel) -> list[Grouping]:
    """The groupings of subgroups=, and then those of the variables that multiply the exposure."""
    study, parts = study_of(model), list(model.dataset.subgroups)
    for part in parts:
        if set(part.variables) & set(model.dataset.formula.outcome.variables):
            raise LogitReportError(
                f"subgroups= cannot divide the rows by the outcome, as {part.name!r} does."
            )
        if part.column in study.quantity.variables and not study.is_measured:
            raise LogitReportError(
                f"{part.name!r} is the exposure, so it cannot vary within its own subgroups. Leave it out of "
                "subgroups=."
            )
    found = [subgrouping(model, part) for part in parts]
    named = {name for part in parts for name in part.variables}
    for other in study.moderators:
        if other.levels and named.isdisjoint(other.expression.variables):
            found.append(Grouping.of(other))
        elif (name := other.expression.variables[0]) not in named:
            found.append(subgrouping(model, Expression(name, ColumnRef(name))))
    return found


def is_ordered(model: FittedModel, exposure: Predictor) -> bool:
    """Whether a factor's levels are a ranking: by its type, by levels=, or as bands such as 0, 1-2 and 3+."""
    if exposure.levels is None or len(exposure.levels) < 3:
        return False
    if exposure.name in model.options.levels or exposure.expression.levels is not None:
        return True
    variable, labels = model.dataset.variables.get(exposure.name), exposure.levels.labels
    return variable is not None and (variable.is_ordered or (variable.kind == "text" and is_scale(labels)))


def _constant_in_sets(model: FittedModel) -> set[frozenset[Factor]]:
    """The terms that matching has already held fixed, so that no model adjusts for them."""
    if model.method.estimates_intercept:
        return set()
    constant = {column for column in model.design.aliased if not any(repeated_columns(model.design, column))}
    return {frozenset(term.factors) for term in model.terms if constant.issuperset(term.columns)}


def _is_measured(own: Sequence[Predictor]) -> bool:
    """Whether the exposure is a measurement. It is if cut into bands, but not as a condition: I(x > 30)."""
    return any(not predictor.levels or bands_of(predictor.expression.node) for predictor in own)


def _named(option: str, name: str, model: FittedModel) -> list[Predictor]:
    """The predictors that a name stands for: a column's, or that of a term as the formula spells it."""
    everyone, wanted = displayed(model), name.strip("` ")
    for spelt in (str, fold_name):
        found = [predictor for predictor in everyone if spelt(wanted) in map(spelt, _spellings(predictor))]
        if found:
            return found
    if fold_name(wanted) in map(fold_name, model.dataset.formula.outcome.variables):
        raise LogitReportError(f"{option}= names {name!r}, which is the outcome. Name a variable right of ~.")
    names = list(model.dataset.formula.predictors)
    raise LogitReportError(
        f"{option}= names {name!r}, which is not in the formula.{suggestion(name, names)} Add it there, or "
        f"choose from {listed(names, 20)}."
    )


def _spellings(predictor: Predictor) -> list[str]:
    names = [predictor.name, *predictor.expression.variables]
    return names + [spelling for f in predictor.factors for spelling in (f.name, f.name.replace(" ", ""))]


def _stage(
    model: FittedModel, names: Sequence[str], full: Covariates, own: Sequence[Predictor]
) -> Covariates:
    """The terms of the full model that need no other variables than these."""
    chosen = [predictor for name in names for predictor in _named("adjust", name, model)]
    if any(predictor in own for predictor in chosen):
        raise LogitReportError(
            f"adjust= lists covariates, but {model.options.exposure!r} is the exposure of every model. "
            "Leave it out of adjust=."
        )
    columns = {name for predictor in chosen for name in predictor.expression.variables}
    return tuple(term for term in full if all(columns.issuperset(factor.variables) for factor in term))


def _distinct(terms: Iterable[tuple[Factor, ...]]) -> Covariates:
    return tuple({frozenset(term): term for term in terms if term}.values())


def without(covariates: Covariates, name: str) -> Covariates:
    """Take one column out of the terms, for a fit to rows in which that column is constant."""
    return _distinct(tuple(f for f in term if f.variables != (name,)) for term in covariates)
