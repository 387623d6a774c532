"""Each test and interval, tried on one sample: does it reject a true hypothesis, or miss the true value?"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.api.fitted import Fit
from logit_report.estimation.fitting import fit_models
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.inference.diagnostics.fit_statistics import global_test
from logit_report.inference.estimates.intervals import estimate_contrasts
from logit_report.inference.estimates.predictors import find_predictor, variables_of
from logit_report.inference.hypotheses.classical import TESTS, joint_test
from logit_report.inference.prediction.effects import marginal_effects
from logit_report.inference.propensity.effects import effects_of
from logit_report.support.linalg import Array
from logit_report.validation.scenarios import EFFECT, SLOPE, Scenario

LEVEL = 0.05
MAIN_TERMS, NULL_TERMS = "x + t + z + g", "u * g"
_STEP = 1e-5
# How each approach weights a person with the propensity e. Matching drops the exposed who lack a partner.
_TILTS: Mapping[str, Callable[[Array], Array]] = {
    "ate": np.ones_like,
    "att": lambda e: e,
    "overlap": lambda e: e * (1 - e),
    "match": lambda e: np.minimum(e, 1 - e),
}


@dataclass(frozen=True)
class Replicate:
    """One sample from a scenario, with the fits that several measures share."""

    scenario: Scenario
    table: pd.DataFrame

    @cached_property
    def model(self) -> FittedModel:
        return self.fitted(MAIN_TERMS)

    @cached_property
    def null_model(self) -> FittedModel:
        """None of its terms has an effect."""
        return self.fitted(NULL_TERMS)

    @cached_property
    def risks(self) -> pd.Series[Any]:
        """The adjusted risk of the last outcome, with everyone's t set to 1."""
        return Fit(self.model).adjusted_risks("t").iloc[-1]

    @cached_property
    def exposure_model(self) -> FittedModel:
        return self.fitted("x + t + z", exposure="t")

    def fitted(self, terms: str, **options: Any) -> FittedModel:
        if self.scenario.has_random_intercept:
            terms += " + (1 | group)"
        return fit_models([f"y ~ {terms}"], self.table, self.scenario.fit_options.changed(**options))[0]


@dataclass(frozen=True)
class Measure:
    """A test or interval. It is tried only on fits that provide its `need`, and that it `suits`."""

    errs: Callable[[Replicate], bool | None]  # None where the test or interval is undefined
    need: Need | None = None
    suits: Callable[[FittedModel], object] = lambda model: True

    def applies(self, model: FittedModel) -> bool:
        return bool(self.suits(model)) and (self.need is None or model.provides(self.need))


def _rejects(p_value: float) -> bool | None:
    return None if math.isnan(p_value) else bool(p_value < LEVEL)


def _misses(low: float, high: float, truth: float) -> bool | None:
    return None if math.isnan(low) or math.isnan(high) else not low <= truth <= high


def _term(name: str, test: str, sample: Replicate) -> bool | None:
    model = sample.null_model if ":" in name else sample.model
    return _rejects(joint_test(model, [term for term in model.terms if term.name == name], test).p_value)


def _global(test: str, sample: Replicate) -> bool | None:
    return _rejects(global_test(sample.null_model, test).p_value)


def _slope(interval: str, sample: Replicate) -> bool | None:
    model = sample.model
    contrast = model.to_parameters[model.places_of(model.terms[:1])[:1]]
    found = estimate_contrasts(model, contrast, np.ones(1, bool), 1 - LEVEL, interval)
    return _misses(found["conf_low"][0], found["conf_high"][0], SLOPE)


def _marginal_effect(sample: Replicate) -> bool | None:
    x = find_predictor("x", variables_of(sample.model))
    found = marginal_effects(sample.model, [x], 1 - LEVEL).iloc[-1]
    # The delta method takes the predictors as fixed, so the truth is the mean slope in this very sample.
    eta, scenario = sample.table["eta"].to_numpy(), sample.scenario
    slopes = (scenario.risk(eta + SLOPE * _STEP) - scenario.risk(eta)) / _STEP
    truth = np.average(slopes, weights=sample.table["weight"] if "weights" in scenario.options else None)
    return _misses(found["conf_low"], found["conf_high"], truth)


def _of_risks(prefix: str, truth: Callable[[float, float], float], sample: Replicate) -> bool | None:
    """`truth` turns the true risks, with t and without it, into the figure whose limits have this prefix."""
    exposed, unexposed = map(sample.scenario.population_risk, (1, 0))
    return _misses(sample.risks[f"{prefix}_low"], sample.risks[f"{prefix}_high"], truth(exposed, unexposed))


def _prediction(sample: Replicate) -> bool | None:
    found = Fit(sample.model).predict({"x": 1, "t": 1, "z": 0, "g": 0}, interval=True).iloc[-1]
    return _misses(found["conf_low"], found["conf_high"], sample.scenario.risk(np.array([SLOPE + EFFECT]))[0])


def _linearity(sample: Replicate) -> bool | None:
    return _rejects(Fit(sample.model).linearity().set_index("term")["p_value"].get("x", math.nan))


def _proportional_odds(sample: Replicate) -> bool | None:
    return _rejects(Fit(sample.model).proportional_odds_test()["p_value"])


def _group_test(sample: Replicate) -> bool | None:
    """The groups are drawn afresh by lot, so that their true spread is zero."""
    table = sample.table.assign(group=sample.table["lot"])
    return _rejects(Fit(Replicate(sample.scenario, table).null_model).group_spread()["p_value"][0])


def _group_sd(sample: Replicate) -> bool | None:
    found = Fit(sample.model).group_spread().iloc[0]
    return _misses(found["conf_low"], found["conf_high"], sample.scenario.group_sd)


def _group_level(sample: Replicate) -> bool | None:
    model = sample.fitted("x + t + v")
    return _rejects(joint_test(model, model.terms[-1:], "auto").p_value)


def _propensity(approach: str, sample: Replicate) -> bool | None:
    """The interval of the risk difference, in the population that the approach describes."""
    low, high = effects_of(sample.exposure_model, approach).measures.limits(1 - LEVEL)
    unexposed, exposed = (sample.scenario.population_risk(t, _TILTS[approach]) for t in (0, 1))
    return _misses(low[0], high[0], exposed - unexposed)


def _reri(sample: Replicate) -> bool | None:
    """Since u has no effect, the true excess risk is zero."""
    found = Fit(sample.fitted("x + t * I(u > 0)")).joint_effects("t", "I(u > 0)").set_index("measure")
    return _misses(found["conf_low"]["reri"], found["conf_high"]["reri"], 0.0)


MEASURES: Mapping[str, Measure] = {
    **{test: Measure(partial(_term, "z", test), need) for test, need in TESTS.items()},
    **{f"joint_{test}": Measure(partial(_term, "g", test), need) for test, need in TESTS.items()},
    "joint_auto": Measure(partial(_term, "g", "auto")),
    "group_level": Measure(_group_level, suits=lambda model: model.options.cluster or model.options.group),
    **{f"global_{test}": Measure(partial(_global, test), need) for test, need in TESTS.items()},
    **{f"interaction_{test}": Measure(partial(_term, "u:g", test), TESTS[test]) for test in ("wald", "lr")},
    "linearity": Measure(_linearity),
    "proportional_odds": Measure(_proportional_odds, suits=lambda model: model.is_ordinal),
    "group_test": Measure(_group_test, suits=lambda model: model.options.group),
    "group_sd": Measure(_group_sd, suits=lambda model: model.options.group),
    "interval": Measure(partial(_slope, "wald")),
    "profile": Measure(partial(_slope, "profile"), Need.LR_TESTS),
    "marginal_effect": Measure(_marginal_effect, Need.PROBABILITIES),
    "risk": Measure(partial(_of_risks, "conf", lambda exposed, _: exposed), Need.PROBABILITIES),
    "risk_difference": Measure(partial(_of_risks, "difference", operator.sub), Need.PROBABILITIES),
    "risk_ratio": Measure(partial(_of_risks, "ratio", operator.truediv), Need.PROBABILITIES),
    "prediction": Measure(_prediction, Need.PROBABILITIES),
    **{approach: Measure(partial(_propensity, approach)) for approach in ("ate", "att", "overlap")},
    "match": Measure(partial(_propensity, "match"), suits=lambda model: model.estimator.is_independent),
    "reri": Measure(_reri),
}
