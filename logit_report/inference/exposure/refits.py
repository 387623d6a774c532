"""One refit of a study, and what is read from it: the exposure's odds ratios and the test of a term."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logit_report.encoding.coding import Term
from logit_report.encoding.factors import Factor
from logit_report.estimation.fitting import Condition, refit
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.contrasts import keep_relations
from logit_report.inference.estimates.main_table import Estimate, Estimates, JointTest
from logit_report.inference.exposure.study import Covariates
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array

# Each equation has one ratio per unit, or one for each level after the reference.
Ratios = Sequence[Sequence[Estimate]]

NO_TEST = JointTest(HypothesisTest())
RATIO_COLUMNS = ("nobs", "events", "odds_ratio", "conf_low", "conf_high", "p_value")


@dataclass(frozen=True)
class Slopes:
    """The exposure's coefficients in all equations."""

    values: Array
    covariance: Array


@dataclass(frozen=True)
class ExposureFit:
    """A model with one form of the exposure. It holds a copy of the rows, so callers should not keep it."""

    estimates: Estimates
    factor: Factor

    @classmethod
    def of(
        cls, whole: Estimates, factor: Factor, covariates: Covariates, where: Condition | None = None
    ) -> ExposureFit:
        """Refit with this form of the exposure, unless that is the very model that `whole` describes."""
        model, terms = whole.model, [(factor,), *covariates]
        is_the_fit = set(map(frozenset, terms)) == {frozenset(term.factors) for term in model.terms}
        if where or not (is_the_fit and model.design.coding.intercept):
            model = refit(model.fitted, terms, where)
        return cls(Estimates(model, whole.level, whole.interval), factor)

    @property
    def model(self) -> FittedModel:
        return self.estimates.model.fitted

    def term(self, *others: Factor) -> Term:
        """The exposure's term, or its product with other factors."""
        return next(term for term in self.model.terms if set(term.factors) == {self.factor, *others})

    @property
    def columns(self) -> Array:
        """One contrast for each of the exposure's coefficients."""
        return self.model.design.to_raw[list(self.term().columns)]

    def columns_where(self, moderator: Factor, code: int) -> Array:
        """The contrasts for the exposure's effect at one level of a factor that multiplies it."""
        if not code:
            return self.columns
        design, product = self.model.design, self.term(moderator)
        own = [column for column in product.columns if (moderator, code) in design.coding.pieces[column]]
        return np.asarray(self.columns + design.to_raw[own])

    def slopes(self) -> Slopes | None:
        """The exposure's coefficients, or None if any of them has no finite estimate."""
        contrasts = self.model.in_each_equation(self.columns)
        if self.model.diverges(contrasts) or not self.are_identified(self.columns).all():
            return None
        return Slopes(contrasts @ self.model.beta, self.model.variance.of(contrasts).matrix)

    def ratios(self, unit: float = 1.0, columns: Array | None = None) -> Ratios:
        contrasts = unit * (self.columns if columns is None else columns)
        equations, count = len(self.model.compared_outcomes), len(contrasts)
        estimable = np.tile(self.are_identified(contrasts), equations)
        flat = self.estimates.of_contrasts(self.model, self.model.in_each_equation(contrasts), estimable)
        return [flat[k * count : (k + 1) * count] for k in range(equations)]

    def are_identified(self, contrasts: Array) -> Array:
        """Which contrasts have an estimate. One has none if its level is absent or a covariate repeats it."""
        return keep_relations(contrasts, self.model.design.relations)

    def test(self, *others: Factor) -> JointTest:
        return self.estimates.joint_test([self.term(*others)])


def no_ratios(model: FittedModel, factor: Factor) -> Ratios:
    return [[Estimate()] * (len(factor.levels) - 1 if factor.levels else 1)] * len(model.compared_outcomes)


def ratio_fields(estimate: Estimate) -> dict[str, float]:
    ratio, low, high = np.exp([estimate.value, estimate.low, estimate.high]).tolist()
    return {"odds_ratio": ratio, "conf_low": low, "conf_high": high, "p_value": estimate.p_value}


def count_fields(model: FittedModel, counts: Array, equation: int | None) -> dict[str, float]:
    """A frame's `nobs` and `events`. An ordinal outcome, or a test over all equations, has no one event."""
    is_undefined = model.is_ordinal or (equation is None and model.is_multinomial)
    events = math.nan if is_undefined else _tidy(counts[(equation or 0) + 1])
    return {"nobs": _tidy(counts.sum()), "events": events}


def _tidy(count: float) -> float:
    """A count stays a whole number unless it is an average over imputed copies."""
    return round(count) if abs(count - round(count)) < 1e-6 else float(count)
