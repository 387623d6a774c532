"""Known models that the simulation draws its samples from.

The measurement x and the two-level factor t have effects, and x confounds t. The measurements z and u, the
factor g and the groups' own property v have no effect.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import hadamard
from scipy.special import expit, ndtr, softmax

from logit_report.options import Options
from logit_report.support.linalg import Array

SLOPE, EFFECT = 0.6, 0.7  # of x and of t
CORRELATION = 0.2  # within a group: of each predictor but z, and of the outcome's latent noise
MISSING_SHARE = 0.2
_CUTS = {"binary": [0.8], "ordinal": [-1.6, -0.3, 0.9, 1.2, 2.2]}  # one of the ordered outcomes is rare
_REPLICATES = 16
_MULTINOMIAL_INTERCEPTS = [-0.3, -0.8]
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)

# Measures that are known to miss their level in some kinds of sample.
_JOINT_WALD = frozenset({"joint_wald", "global_wald", "interaction_wald"})
_LIKELIHOOD = frozenset({"lr", "joint_lr", "global_lr", "interaction_lr", "profile"})
_DELTA_METHOD = frozenset({"marginal_effect", "risk", "risk_difference", "risk_ratio"})
_SINGLE_WALD = frozenset({"wald", "interval", "prediction"})
_UNCORRECTED = _JOINT_WALD | _SINGLE_WALD | _DELTA_METHOD  # These ignore leverage, or err with few units.
_OF_EXPOSURE = frozenset({"ate", "att", "overlap", "match", "reri"})
_OF_DESIGN = frozenset({"interval", "joint_auto", "group_level", "risk", "risk_difference", "risk_ratio"})
_OF_FORM = frozenset({"linearity", "proportional_odds"})


@dataclass(frozen=True)
class Scenario:
    name: str
    family: str
    rows: int
    options: Mapping[str, Any] = field(default_factory=dict)
    groups: int = 0  # clusters, sampling units, matched sets or groups with an intercept of their own
    inequality: float = 0.0  # the standard deviation of the logarithms of the groups' expected sizes
    group_sd: float = 0.0  # If the intercepts do not vary, the groups correlate the outcomes' noise instead.
    confounding: float = 0.7  # the slope of t's log-odds on x
    conservative: frozenset[str] = frozenset()  # the measures that may err less often than they should
    liberal: frozenset[str] = frozenset()  # and those that may err more often
    effort: float = 1.0  # the share of the plan's replicates, for a scenario that is slow to fit
    only: frozenset[str] = frozenset()  # the measures to try; by default, all but those of an exposure
    untried: frozenset[str] = frozenset()  # measures for which it has too few degrees of freedom

    def tries(self, measure: str) -> bool:
        return measure in self.only if self.only else measure not in _OF_EXPOSURE | self.untried

    @property
    def has_random_intercept(self) -> bool:
        return bool(self.group_sd) and "matched" not in self.options

    @property
    def fit_options(self) -> Options:
        return Options.of({**self.options, "ordinal": self.family == "ordinal"})

    def draw(self, seed: int) -> pd.DataFrame:
        random = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        count = self.groups or self.rows
        group = np.arange(self.rows) % count
        if self.inequality:
            sizes = random.lognormal(0, self.inequality, count)
            group[count:] = random.choice(count, self.rows - count, p=sizes / sizes.sum())

        def normal(correlation: float = CORRELATION) -> Array:
            shared, own = random.normal(size=count)[group], random.normal(size=self.rows)
            return np.asarray(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)

        x = normal()
        t = (ndtr(normal()) < self._propensity(x)).astype(int)
        eta = SLOPE * x + EFFECT * t + self.group_sd * normal(1)  # This holds each group's own intercept.
        chance = ndtr(normal(0 if self.group_sd else CORRELATION))
        columns = {
            "y": (chance[:, None] > self._within_group(eta).cumsum(axis=1)[:, :-1]).sum(axis=1),
            "x": x,
            "t": pd.Categorical(t),
            "z": x / 2 + normal(0.9),  # mostly a property of the group
            "u": normal(),
            "g": pd.Categorical(np.digitize(normal(), [-0.6, 0, 0.7])),
            "v": group % 2,
            "group": group,
            "stratum": group // 2,
            "weight": random.lognormal(0, 0.6, self.rows),
            "eta": SLOPE * x + EFFECT * t,
        }
        if "impute" in self.options:  # missing at random: twice as often where t is 1
            for name in ("x", "u"):
                is_missing = random.random(self.rows) < MISSING_SHARE * (1 + t) / (1 + t.mean())
                columns[name] = np.where(is_missing, np.nan, columns[name])
        if "replicates" in self.options:  # Fay's balanced half-samples, of two units in each stratum
            factors = 1 + 0.5 * hadamard(_REPLICATES)[1 + group // 2].T * (-1) ** group
            columns |= {f"rep{r}": columns["weight"] * factor for r, factor in enumerate(factors)}
        return pd.DataFrame(columns | {"lot": random.permutation(group)})

    def risk(self, eta: Array) -> Array:
        """The true probability of the last outcome, averaged over any intercepts of groups."""
        shifted = np.add.outer(eta, self.group_sd * _NODES)
        risks = self._within_group(shifted.ravel())[:, -1].reshape(shifted.shape)
        return np.asarray(risks @ _WEIGHTS / _WEIGHTS.sum())

    def population_risk(self, t: int, tilt: Callable[[Array], Array] = np.ones_like) -> float:
        """The true risk if everyone had this t. `tilt` weights people by a function of their propensity."""
        weights = _WEIGHTS * tilt(self._propensity(_NODES))
        return float(np.average(self.risk(SLOPE * _NODES + EFFECT * t), weights=weights))

    def _propensity(self, x: Array) -> Array:
        """The chance that t is 1."""
        return np.asarray(expit(self.confounding * x - 0.5))

    def _within_group(self, eta: Array) -> Array:
        """Each row's probability of each outcome, given its group's intercept."""
        if self.family == "multinomial":
            log_odds = np.pad(np.add.outer(eta, _MULTINOMIAL_INTERCEPTS), ((0, 0), (1, 0)))
            return np.asarray(softmax(log_odds, axis=1))
        below = expit(np.array(_CUTS[self.family]) - eta[:, None])
        return np.asarray(np.diff(below, prepend=0, append=1))


_BY_CLUSTER = {"cluster": "group"}
_BY_SURVEY = {"weights": "weight", "strata": "stratum", "cluster": "group"}
_BY_REPLICATES = {"weights": "weight", "replicates": "rep", "replicate_scale": 4 / _REPLICATES}

# Each of these makes scenarios of one kind.
_clustered = partial(
    Scenario,
    options=_BY_CLUSTER,
    inequality=0.7,
    conservative=_JOINT_WALD | _SINGLE_WALD | {"risk", "group_level"},
)
_surveyed = partial(Scenario, options=_BY_SURVEY, inequality=0.3, liberal=_UNCORRECTED)
_few = partial(Scenario, only=_OF_DESIGN, conservative=_OF_DESIGN)
_few_and_slow = partial(_few, liberal=_UNCORRECTED, effort=0.5)
_exposed = partial(Scenario, only=_OF_EXPOSURE, conservative=frozenset({"match", "reri"}))
_small = partial(Scenario, conservative=_JOINT_WALD, liberal=_LIKELIHOOD | _DELTA_METHOD)

SCENARIOS = {
    "independent": (
        Scenario("large", "binary", 1000),
        Scenario(
            "binary",
            "binary",
            60,
            conservative=_JOINT_WALD | {"global_score"},
            liberal=_LIKELIHOOD | _DELTA_METHOD | {"linearity"},
        ),
        _small("multinomial", "multinomial", 100),
        Scenario("ordinal", "ordinal", 100, liberal=_DELTA_METHOD | {"global_lr", "global_score"}),
        Scenario(
            "firth",
            "binary",
            50,
            {"method": "firth"},
            conservative=_JOINT_WALD | _SINGLE_WALD | _DELTA_METHOD | {"global_lr", "interaction_lr"},
        ),
    ),
    "sandwiches": (
        Scenario("HC0", "binary", 100, {"cov": "HC0"}, liberal=_DELTA_METHOD),
        Scenario("HC1", "ordinal", 100, {"cov": "HC1"}, conservative=_OF_FORM, liberal=_JOINT_WALD),
        Scenario(
            "HC3", "multinomial", 100, {"cov": "HC3"}, conservative=_JOINT_WALD | _SINGLE_WALD | _OF_FORM
        ),
        Scenario("weights", "binary", 100, {"weights": "weight"}, liberal=_UNCORRECTED),
        _clustered("clusters", "binary", 200, groups=10, untried=frozenset({"global_wald"})),
        _clustered("ordinal_clusters", "ordinal", 200, groups=40, effort=0.5),
    ),
    "designs": (
        _surveyed("survey", "binary", 200, groups=20),
        _surveyed("multinomial_survey", "multinomial", 200, groups=40),
        _small("matched", "binary", 160, {"matched": "group"}, groups=40, group_sd=1.0),
        _small(
            "random",
            "binary",
            200,
            groups=25,
            group_sd=1.0,
            liberal=_LIKELIHOOD | _DELTA_METHOD | {"group_sd"},
            effort=0.5,
        ),
        Scenario(
            "imputed",
            "binary",
            120,
            {"impute": 5},
            conservative=_JOINT_WALD | _OF_FORM,
            liberal=_DELTA_METHOD,
            effort=0.5,
        ),
    ),
    "few_units": (
        _few("weighted_clusters", "binary", 200, _BY_CLUSTER | {"weights": "weight"}, 10, inequality=0.9),
        _few_and_slow("six_groups", "binary", 200, groups=6, inequality=0.5, group_sd=0.7),
        Scenario("replicates", "binary", 200, _BY_REPLICATES, groups=30, only=_OF_DESIGN),
        Scenario("large_replicates", "binary", 2000, _BY_REPLICATES, groups=30, only=_OF_DESIGN),
        _few_and_slow("imputed_survey", "binary", 300, {**_BY_SURVEY, "impute": 5}, groups=30),
    ),
    "exposures": (
        _exposed("exposure", "binary", 200),
        _exposed("large_exposure", "binary", 2000),
        _exposed("confounded_exposure", "binary", 2000, confounding=1.5),
        _exposed("imputed_exposure", "binary", 200, {"impute": 5}, effort=0.5),
        _exposed("clustered_exposure", "binary", 400, _BY_CLUSTER, groups=20, inequality=0.5, effort=0.5),
        _exposed("surveyed_exposure", "binary", 400, _BY_SURVEY, groups=30, liberal=_OF_EXPOSURE, effort=0.5),
    ),
}
