"""Computes the numbers of the main table, before any wording or rounding."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from logit_report.encoding.coding import Term
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.fitting import refit
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.inference.estimates.contrasts import (
    Contrast,
    contrast_rows,
    plain_comparisons,
    standard_comparisons,
)
from logit_report.inference.estimates.crude import without_refits
from logit_report.inference.estimates.intervals import (
    INTERVALS,
    coefficients,
    estimate_contrasts,
    has_automatic_profiles,
    profiled,
)
from logit_report.inference.estimates.predictors import (
    Predictor,
    displayed,
    frequencies_and_weights,
    moderators,
)
from logit_report.inference.hypotheses.classical import joint_test
from logit_report.inference.hypotheses.curves import nonlinearity_test
from logit_report.inference.hypotheses.interactions import interaction_test
from logit_report.inference.hypotheses.wald import Columns
from logit_report.support.distributions import HypothesisTest, critical_z
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.progress import track


@dataclass(frozen=True)
class Estimate:
    """An estimate is on the log-odds scale. With `by_likelihood`, profile limits stand in for Wald's."""

    estimable: bool = False
    value: float = math.nan
    error: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    by_likelihood: bool = False


@dataclass(frozen=True)
class JointTest:
    result: HypothesisTest
    by_likelihood: bool = False

    @property
    def p_value(self) -> float:
        return self.result.p_value


@dataclass(frozen=True, eq=False)
class Entry:
    """An entry is one variable of the main table. Its estimates go by equation, then by comparison."""

    predictor: Predictor
    comparisons: Sequence[Contrast]
    adjusted: Sequence[Sequence[Estimate]]
    test: JointTest
    interactions: dict[Predictor, JointTest] = field(default_factory=dict)
    nonlinearity: JointTest | None = None  # Only a curve has this test.

    @property
    def is_inestimable(self) -> bool:
        """Tell whether no comparison has an estimate, as for a variable that sets were matched on."""
        return bool(self.comparisons) and not any(one.estimable for some in self.adjusted for one in some)


@dataclass(frozen=True)
class Estimates:
    """These are a model's numbers at one confidence level and with one kind of interval."""

    model: Model
    level: float
    interval: str

    def __post_init__(self) -> None:
        critical_z(self.level)
        require_choice("interval", self.interval, INTERVALS)

    @cached_property
    def entries(self) -> list[Entry]:
        return [self._entry(predictor) for predictor in track(displayed(self.model), "Table")]

    @cached_property
    def coefficients(self) -> list[Estimate]:
        """Return an estimate for each parameter."""
        return self.of_contrasts(self.model, self.model.to_parameters, self.model.estimable)

    @cached_property
    def is_adjusted(self) -> bool:
        """Tell whether any crude odds ratio comes from a smaller model."""
        return any(
            len(own_terms(self.model, entry.predictor)) < len(self.model.terms) for entry in self.entries
        )

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Return `coefficients()` at this level and with this kind of interval."""
        return coefficients(self.model, self.level, self.interval)

    @property
    def has_crude(self) -> bool:
        """Tell whether crude odds ratios would differ from the adjusted ones, and can be computed."""
        return self.is_adjusted and self.model.provides(Need.ROWS)

    @once
    def overall(self, entry: Entry) -> Entry | None:
        """Return the variable's entry in the model without its interactions, or None if that fit fails."""
        if not entry.interactions:
            return entry
        predictor = entry.predictor
        with suppress(LogitReportError):
            model = refitted(self.model.fitted, additive_terms(self.model, predictor))
            if own := [term for term in model.terms if set(term.factors) <= set(predictor.factors)]:
                comparisons = plain_comparisons(self.model, predictor)
                test = self._tested(partial(joint_test, model, own), model)
                if test.result.df:
                    return Entry(predictor, comparisons, self._compare(model, comparisons), test)
        return None

    def crude(self, entry: Entry) -> Sequence[Sequence[Estimate]]:
        return self._crudes[entry]

    @cached_property
    def _crudes(self) -> dict[Entry, Sequence[Sequence[Estimate]]]:
        comparisons = {entry.predictor: entry.comparisons for entry in self.entries if entry.comparisons}
        wanted = comparisons if self.is_adjusted else {}
        known = without_refits(self.model.fitted, wanted, self.level, self.interval)
        return {
            entry: self._listed(known[entry.predictor]) if entry.predictor in known else self._crude(entry)
            for entry in track(self.entries, "Crude odds ratios")
        }

    def _listed(self, columns: Columns) -> list[list[Estimate]]:
        flat = _estimates(columns, np.ones(len(columns["estimate"]), bool))
        return self._by_equation([_standing_in(one) if self._lacks_limits(one) else one for one in flat])

    def _crude(self, entry: Entry) -> Sequence[Sequence[Estimate]]:
        """Fit just this variable and those that it interacts with, on the same rows."""
        if model := crude_model(self.model.fitted, entry.predictor):
            with suppress(LogitReportError):
                return self._compare(model, entry.comparisons)
        return [[Estimate()] * len(entry.comparisons)] * len(entry.adjusted)

    def frequency(self, entry: Entry) -> tuple[Array, Array] | None:
        """Return counts and weighted counts by the variable, its moderators and the outcome."""
        return self._frequency.get(entry)

    def joint_test(self, terms: Sequence[Term]) -> JointTest:
        return self._tested(partial(joint_test, self.model, terms))

    def _entry(self, predictor: Predictor) -> Entry:
        comparisons, known = standard_comparisons(self.model, predictor), score_tests(self.model)
        tests = {
            key: JointTest(known[key]) if key in known else self._tested(run)
            for key, run in _joint_tests(self.model, predictor).items()
        }
        test, bends = tests[predictor.name], tests.get(f"{predictor.name}, nonlinear")
        others = moderators(predictor, displayed(self.model))
        interactions = {other: tests[f"{predictor.name} × {other.name}"] for other in others}
        bends = bends if bends and bends.result.df else None
        return Entry(
            predictor, comparisons, self._compare(self.model, comparisons), test, interactions, bends
        )

    def _tested(self, run: Callable[[str], HypothesisTest], other: Model | None = None) -> JointTest:
        """Run the test that suits the intervals. If separation leaves Wald's undefined, use the LR test."""
        model, test = other or self.model, run("lr" if self.interval == "profile" else "auto")
        if model.separation and math.isnan(test.statistic) and test.df and model.provides(Need.LR_TESTS):
            with suppress(LogitReportError):
                return JointTest(run("lr"), by_likelihood=True)
        return JointTest(test)

    def _compare(self, model: Model, comparisons: Sequence[Contrast]) -> list[list[Estimate]]:
        flat = self.of_contrasts(model, *contrast_rows(model, comparisons)) if comparisons else []
        return self._by_equation(flat)

    def _by_equation(self, flat: list[Estimate]) -> list[list[Estimate]]:
        equations = len(self.model.compared_outcomes)
        count = len(flat) // equations
        return [flat[k * count : (k + 1) * count] for k in range(equations)]

    def _lacks_limits(self, estimate: Estimate) -> bool:
        return math.isinf(estimate.value) and self.interval == "wald"

    def of_contrasts(self, model: Model, contrasts: Array, estimable: Array) -> list[Estimate]:
        """Estimate contrasts of this model or a refit. An infinite one gets its profile limit."""
        estimates = _estimates(
            estimate_contrasts(model, contrasts, estimable, self.level, self.interval), estimable
        )
        infinite = [place for place, estimate in enumerate(estimates) if self._lacks_limits(estimate)]
        for place in track(infinite if infinite and has_automatic_profiles(model) else [], "Intervals"):
            with suppress(LogitReportError):
                wald = estimates[place]
                _, p_value, low, high = profiled(model.fitted, contrasts[place], wald.value, self.level)
                estimates[place] = _standing_in(replace(wald, p_value=p_value, low=low, high=high))
        return estimates

    @property
    def has_unprofiled(self) -> bool:
        """Tell whether the budget of work left an infinite estimate without its profile limit."""
        if not (self.model.provides(Need.LR_TESTS) and self.model.separation):
            return False
        every = (one for entry in self.entries for some in entry.adjusted for one in some)
        return any(self._lacks_limits(one) and not one.by_likelihood for one in every)

    @cached_property
    def _frequency(self) -> dict[Entry, tuple[Array, Array]]:
        if not self.model.provides(Need.ROWS):
            return {}
        groups = {
            entry: [entry.predictor, *entry.interactions] for entry in self.entries if entry.comparisons
        }
        groups = {entry: group for entry, group in groups.items() if all(p.levels for p in group)}
        counts, weights = frequencies_and_weights(self.model.fitted, list(groups.values()))
        return dict(zip(groups, zip(counts, weights, strict=True), strict=True))


def _joint_tests(model: Model, predictor: Predictor) -> dict[str, Callable[[str], HypothesisTest]]:
    """Return a variable's tests in the main table, under the names that a saved file has for them."""
    everyone = displayed(model)
    tests = {predictor.name: partial(joint_test, model, predictor.terms)}
    for other in moderators(predictor, everyone):
        pair = predictor, other
        tests[f"{predictor.name} × {other.name}"] = partial(interaction_test, model, pair, everyone)
    if predictor.is_curved:
        tests[f"{predictor.name}, nonlinear"] = partial(nonlinearity_test, model, predictor)
    return dict(tests)


@kept_in_file
def score_tests(model: FittedModel) -> dict[str, HypothesisTest]:
    """Return the main table's score tests, which a loaded model could not compute again."""
    predictors = displayed(model) if model.estimator.prefers_score_tests else []
    tests = {key: run("auto") for each in predictors for key, run in _joint_tests(model, each).items()}
    return {key: test for key, test in tests.items() if test.is_score}


def _estimates(columns: Columns, estimable: Array) -> list[Estimate]:
    rows = np.column_stack(list(columns.values())).tolist()
    return [Estimate(bool(known), *row) for known, row in zip(estimable, rows, strict=True)]


def _standing_in(by_profile: Estimate) -> Estimate:
    """Mark profile limits in a table of Wald's. The statistic is left out, as it would pass for a z."""
    return replace(by_profile, statistic=math.nan, by_likelihood=True)


@once
def estimates_of(model: Model, level: float, interval: str) -> Estimates:
    return Estimates(model, level, interval)


def own_terms(model: Model, predictor: Predictor) -> list[Term]:
    """Return the terms of a variable and of the variables that it interacts with."""
    factors = {f for other in (predictor, *moderators(predictor, displayed(model))) for f in other.factors}
    return [term for term in model.terms if factors.issuperset(term.factors)]


def crude_model(model: FittedModel, predictor: Predictor) -> FittedModel | None:
    """Fit a variable's own terms, or return None if that fails, as it does for a constant."""
    terms = own_terms(model, predictor)
    if len(terms) == len(model.terms) and model.design.coding.intercept:
        return model
    try:
        return refit(model, [term.factors for term in terms])
    except LogitReportError:
        return None


def additive_terms(model: Model, predictor: Predictor) -> tuple[tuple[Factor, ...], ...]:
    """Take this variable out of its interactions, so that `a*b*c` becomes `a + b*c`."""
    shared = {f for other in displayed(model) if other is not predictor for f in other.factors}
    terms: dict[frozenset[Factor], tuple[Factor, ...]] = {}
    for term in model.terms:
        own = tuple(factor for factor in term.factors if factor in predictor.factors)
        rest = tuple(factor for factor in term.factors if factor not in own)
        if shared.isdisjoint(own):  # I(a * b) is itself an interaction, and has no parts to keep.
            for part in filter(None, (own, rest)):
                terms.setdefault(frozenset(part), part)
    return tuple(sorted(terms.values(), key=len))


@once
def refitted(model: FittedModel, terms: tuple[tuple[Factor, ...], ...]) -> FittedModel:
    """Refit other terms. A fully coded factor stands in for an intercept, so a model with one keeps it."""
    has_dummies = any(all(factor.levels for factor in term.factors) for term in model.terms)
    return refit(model, terms, intercept=model.design.coding.intercept or has_dummies)
