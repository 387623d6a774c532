"""Estimates the joint effect of two factors: each alone, both together, and their interaction.

On the multiplicative scale, interaction is OR₁₁ / (OR₁₀ · OR₀₁). On the additive scale it is the relative
excess risk due to interaction, RERI = OR₁₁ − OR₁₀ − OR₀₁ + 1, and the attributable proportion RERI / OR₁₁.

Those two are skewed, so their limits are their extremes over the Wald confidence region of the three log
odds ratios. That is a profile-likelihood interval for a quadratic log-likelihood. It misses equally often on
each side in small samples, which neither the delta method nor Zou's MOVER does.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError, listed
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.contrasts import Contrast, Setting, contrast_rows
from logit_report.inference.estimates.main_table import Estimate, estimates_of, refitted
from logit_report.inference.estimates.predictors import (
    Predictor,
    find_predictor,
    frequencies_and_weights,
    moderators,
    variables_of,
)
from logit_report.inference.hypotheses.wald import wald_of
from logit_report.support.distributions import critical_t, two_sided_p
from logit_report.support.linalg import Array
from logit_report.support.memo import once

Cell = tuple[int, int]  # A cell has a level code for each of the two variables.
# A measure takes the log odds ratios of the first alone, the second alone and both.
Measure = Callable[[Array], Array]

RATIOS = ("first", "second", "both", "multiplicative")
_FARTHEST = 40.0  # Beyond so many standard errors, a P value is zero.
_PRODUCT = np.array([-1.0, -1.0, 1.0])


def reri(logs: Array) -> Array:
    return np.asarray(_PRODUCT @ np.exp(logs) + 1)


def attributable_proportion(logs: Array) -> Array:
    return np.asarray(reri(logs) / np.exp(logs[2]))


@dataclass(frozen=True)
class JointEffects:
    """`model` has both variables and their product. Every odds ratio is against the `reference` cell."""

    model: FittedModel
    pair: tuple[Predictor, Predictor]
    level: float
    interval: str
    reference: Cell = (0, 0)

    @property
    def cells(self) -> list[Cell]:
        """Return the cells with neither factor, the first alone, the second alone, and both."""
        first, second = self.reference
        return [(first, second), (1 - first, second), (first, 1 - second), (1 - first, 1 - second)]

    @cached_property
    def ratios(self) -> dict[str, Estimate]:
        """Estimate the measures of `RATIOS` on the log scale."""
        contrasts, estimable = self._contrasts
        estimates = estimates_of(self.model, self.level, self.interval)
        return dict(zip(RATIOS, estimates.of_contrasts(self.model, contrasts, estimable), strict=True))

    @cached_property
    def additive(self) -> dict[str, Estimate]:
        """Estimate RERI and the attributable proportion. They are zero together, so they share a P value."""
        contrasts, estimable = (part[:3] for part in self._contrasts)
        wald, measures = wald_of(self.model, contrasts, estimable), (reri, attributable_proportion)
        values = {each.__name__: float(each(wald.estimate)) for each in measures}
        if not np.isfinite(wald.error).all():
            return {name: Estimate(bool(estimable.all()), value) for name, value in values.items()}
        # The degrees of freedom are those of the linear combination that is closest to RERI.
        closest = wald_of(self.model, (_PRODUCT * np.exp(wald.estimate) @ contrasts)[None], np.ones(1, bool))
        region = _Region(
            wald.estimate, self.model.variance.of(contrasts).matrix * np.square(closest.widening)
        )
        radius = float(critical_t(self.level, closest.df)[0])
        p_value = float(two_sided_p(np.array([region.radius_at_zero(reri)]), closest.df)[0])
        limits = ([region.extreme(each, radius, side) for side in (-1, 1)] for each in measures)
        return {
            name: Estimate(True, value, p_value=p_value, low=low, high=high)
            for (name, value), (low, high) in zip(values.items(), limits, strict=True)
        }

    @cached_property
    def recoded(self) -> JointEffects:
        """Take the cell with the lowest odds as the reference, if any is clearly below the present one.

        RERI compares excess risks, so it misleads if a factor lowers the odds. A
        ratio that is below 1 only by chance is no reason to turn a factor around.
        """
        usual = joint_effects(self.model, self.pair, 0.95, "wald")
        ratios = [usual.ratios[name] for name in RATIOS[:3]]
        if not (any(ratio.high < 0 for ratio in ratios) and all(math.isfinite(r.value) for r in ratios)):
            return self
        lowest = usual.cells[1 + int(np.argmin([ratio.value for ratio in ratios]))]
        return JointEffects(self.model, self.pair, self.level, self.interval, lowest)

    @cached_property
    def frequency(self) -> tuple[Array, Array]:
        """Return counts and weighted counts, by the first variable, the second and the outcome."""
        (counts,), (weights,) = frequencies_and_weights(self.model, [self.pair])
        return counts, weights

    def frame(self) -> pd.DataFrame:
        records = [(name, *np.exp([e.value, e.low, e.high]), e.p_value) for name, e in self.ratios.items()]
        additive = dict(self.additive)
        if self.recoded is not self:
            additive |= {f"{name}_recoded": estimate for name, estimate in self.recoded.additive.items()}
        records += [(name, e.value, e.low, e.high, e.p_value) for name, e in additive.items()]
        return pd.DataFrame(records, columns=["measure", "estimate", "conf_low", "conf_high", "p_value"])

    @cached_property
    def _contrasts(self) -> tuple[Array, Array]:
        """Return a combination of `beta` for each of `RATIOS`, and whether each is estimable."""
        (first, second), (without_first, without_second) = self.pair, self.reference

        def step(moved: Predictor, base: int, held: Setting) -> Array:
            comparison = Contrast(Setting(moved, 1 - base), Setting(moved, base), (held,))
            return np.asarray(contrast_rows(self.model, [comparison])[0][0])

        of_first = step(first, without_first, Setting(second, without_second))
        of_second = step(second, without_second, Setting(first, without_first))
        of_both = of_first + step(second, without_second, Setting(first, 1 - without_first))
        contrasts = np.array([of_first, of_second, of_both, of_both - of_first - of_second])
        # A variable that the sets were matched on has no odds ratio, although its interaction has.
        relations = self.model.relations
        return contrasts, np.abs(contrasts[:, : len(relations)] @ relations).sum(axis=1) < 1e-7


@dataclass(frozen=True)
class _Region:
    """A confidence region is an ellipsoid around three estimates. Its radius is in standard errors."""

    centre: Array
    covariance: Array

    def extreme(self, measure: Measure, radius: float, side: int) -> float:
        """Return the measure's least (side −1) or greatest (+1) value in the region of this radius.

        There can be several local extremes. So the search covers the whole surface first, and then ever
        smaller patches around the best point.
        """
        sizes, axes = np.linalg.eigh(self.covariance)
        stretch, best, reach = radius * axes * np.sqrt(np.maximum(sizes, 0)), np.zeros((3, 1)), 1.0
        for _ in range(10):
            directions = best + reach * _SPHERE
            directions /= np.linalg.norm(directions, axis=0)
            values = side * measure(self.centre[:, None] + stretch @ directions)
            best, reach = directions[:, [np.nanargmax(values)]], reach / 4
        return side * float(np.nanmax(values))

    def radius_at_zero(self, measure: Measure) -> float:
        """Return the radius at which a limit of the measure reaches zero."""
        from scipy.optimize import brentq

        side = -1 if measure(self.centre) > 0 else 1

        def gap(radius: float) -> float:
            return float(np.arctan(side * self.extreme(measure, radius, side)))

        if gap(_FARTHEST) < 0:
            return math.inf
        return 0.0 if gap(0) >= 0 else float(brentq(gap, 0, _FARTHEST, xtol=1e-10))


def _fibonacci_sphere(count: int) -> Array:
    """Return unit vectors, as columns, that are spread evenly over all directions."""
    places = np.arange(count) + 0.5
    height, angle = 1 - 2 * places / count, np.pi * (1 + math.sqrt(5)) * places
    return np.array([*(np.sqrt(1 - height**2) * wave(angle) for wave in (np.cos, np.sin)), height])


_SPHERE = _fibonacci_sphere(600)


def pair_named(model: FittedModel, first: str, second: str) -> tuple[Predictor, Predictor]:
    return find_predictor(first, variables_of(model)), find_predictor(second, variables_of(model))


def interacting_pairs(model: FittedModel) -> list[tuple[Predictor, Predictor]]:
    """Return the pairs of two-level variables that interact with each other, and with no third."""
    everyone = variables_of(model)
    partners = {one: moderators(one, everyone) for one in two_level_variables(model)}
    return [
        (one, others[0])
        for one, others in partners.items()
        if len(others) == 1
        and partners.get(others[0]) == [one]
        and everyone.index(one) < everyone.index(others[0])
    ]


def two_level_variables(model: FittedModel) -> list[Predictor]:
    return [predictor for predictor in variables_of(model) if len(predictor.levels or ()) == 2]


@once
def joint_effects(
    model: FittedModel, pair: tuple[Predictor, Predictor], level: float, interval: str
) -> JointEffects:
    _require_suitable(model, pair)
    return JointEffects(_with_product(model, pair), pair, level, interval)


def _require_suitable(model: FittedModel, pair: Sequence[Predictor]) -> None:
    if model.is_multinomial:
        raise LogitReportError(
            "Joint effects need one odds ratio for each cell, and a multinomial model has several. Compare "
            "two of its outcomes with subset=, or order them with ordinal=."
        )
    if set(pair[0].factors) & set(pair[1].factors):
        raise LogitReportError(
            f"Joint effects need two separate variables, not {listed(p.name for p in pair)}."
        )
    for one, other in (pair, pair[::-1]):
        if len(one.levels or ()) != 2:
            found = f"has {len(one.levels)} levels" if one.levels else "is a measurement"
            example = f"I({one.name} == {one.levels.labels[1]!r})" if one.levels else f"I({one.name} >= ...)"
            raise LogitReportError(
                f"Joint effects need variables with two levels, and {one.name!r} {found}. Put a condition "
                f"such as {example} in the formula in its place, and name that."
            )
        if third := [p.name for p in moderators(one, variables_of(model)) if p.moves != other.moves]:
            raise LogitReportError(
                f"The odds ratio for {one.name!r} also depends on {listed(third)}, so it has no one joint "
                "effect. Take that interaction out of the formula, or fit each stratum with subset=."
            )
    (counts,), _ = frequencies_and_weights(model, [pair])
    if len(empty := np.argwhere(counts.sum(axis=2) == 0)):
        cell = empty[0]
        where = " and ".join(
            f"{p.name} = {Setting(p, code).label}" for p, code in zip(pair, cell, strict=True)
        )
        raise LogitReportError(f"No row has {where}, and joint effects need all four combinations.")


def _with_product(model: FittedModel, pair: Sequence[Predictor]) -> FittedModel:
    terms = {frozenset(term.factors): term.factors for term in model.terms}
    wanted = [(factor,) for predictor in pair for factor in predictor.factors]
    wanted_products = [(one, other) for one in pair[0].factors for other in pair[1].factors]
    if all(frozenset(term) in terms for term in [*wanted, *wanted_products]):
        return model
    terms = {frozenset(term): term for term in [*wanted, *terms.values(), *wanted_products]}
    return refitted(model, tuple(terms.values()))
