"""Does impute= recover an effect, where values are missing at random in a way that misleads?

Each scenario draws a table and deletes some values. Its last coefficient is estimated three times: before
the deletion, with imputation, and from the complete cases.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import logit_report as lr
from benchmarks.measuring import print_table

REPLICATES = 200
COPIES = 10


@dataclass(frozen=True)
class Scenario:
    """`draw` gives a whole table and, by column, the cells to delete. `analysis` is fitted to each copy."""

    draw: Callable
    formula: str
    truth: float
    options: dict = field(default_factory=dict)
    imputing: dict = field(default_factory=dict)
    analysis: str | None = None


def events(rng, log_odds):
    return (rng.logistic(size=len(log_odds)) < log_odds) * 1


def people(rng, rows):
    z = rng.normal(size=rows)
    return pd.DataFrame({"z": z, "x": 0.5 * z + 0.87 * rng.normal(size=rows), "b": events(rng, z / 2)})


def misleading(rng, table, names, cause="z"):
    """Events with a high value of `cause` lose 55% of their values, and the other rows 12%."""
    chance = np.where(table.y & (table[cause] > table[cause].median()), 0.55, 0.12)
    return table, {name: rng.random(len(table)) < chance for name in names}


def plain(names, rows=300, product=0.0):
    def draw(rng):
        t = people(rng, rows)
        t["y"] = events(rng, -0.5 + 0.7 * t.x + 0.6 * t.b - 0.5 * t.z + product * t.x * t.b)
        return misleading(rng, t, names)

    return draw


def dummies(rng):
    t = people(rng, 300)
    level = np.digitize(t.z + rng.logistic(size=300), [-0.7, 0.7])
    t = t.assign(low=(level == 1) * 1, high=(level == 2) * 1)
    t["y"] = events(rng, -0.5 + 0.3 * t.low + 0.8 * t.high - 0.5 * t.z)
    return misleading(rng, t, ["low", "high"])


def matched(name, sets, size):
    def draw(rng):
        t = people(rng, sets * size).assign(set=np.arange(sets * size) // size)
        t["x"] += rng.normal(size=sets)[t.set]
        t["b"] = events(rng, t.z / 2 + rng.normal(size=sets)[t.set])
        scores = 0.5 * t.x + 0.6 * t.b - 0.5 * t.z + rng.gumbel(size=len(t))
        t["y"] = (scores == scores.groupby(t.set).transform("max")) * 1
        return misleading(rng, t, name)

    return draw


def centres(count, size, of_centre=None):
    """A quarter of the centres lack the column `of_centre`, which is then the same for all their rows."""

    def draw(rng):
        t = people(rng, count * size).assign(site=np.arange(count * size) // size)
        t["x"] += rng.normal(size=count)[t.site]
        if of_centre:
            t[of_centre] = t.groupby("site")[of_centre].transform("first")
        spread = 0 if of_centre else rng.normal(size=count)[t.site]
        t["y"] = events(rng, -0.5 + 0.7 * t.x + 0.6 * t.b - 0.5 * t.z + spread)
        return (t, {of_centre: (rng.random(count) < 0.25)[t.site]}) if of_centre else misleading(rng, t, "x")

    return draw


def survey(rng):
    """A fifth of the population is half of the sample, and only there has b no effect."""
    t = people(rng, 600).assign(unit=np.arange(600) // 15, stratum=np.arange(600) // 30)
    t["w"] = rng.choice([1.0, 4.0], 600)
    t["b"] = rng.integers(2, size=600)
    t["y"] = events(rng, -0.5 + 1.2 * t.b * (t.w == 4))
    return misleading(rng, t, "b")


def quartiles(rng):
    t = people(rng, 500)
    t["y"] = events(rng, -1 + 0.4 * np.searchsorted([-0.674, 0, 0.674], t.x) - 0.5 * t.z)
    return misleading(rng, t, "x")


def cut_from_auxiliary(names):
    def draw(rng):
        t = people(rng, 400)
        t = t.assign(crp=np.exp(1.2 * t.x), high=np.where(t.x > 0, "yes", "no"))
        t["y"] = events(rng, -1 + (t.x > 0) - 0.5 * t.z)
        lost = rng.random(400) < np.where(
            t.y & (t.crp > 1) if names == ["high"] else t.y & (t.z > 0), 0.6, 0.2
        )
        return t, dict.fromkeys(names, lost)

    return draw


def close_relatives(rng):
    t = people(rng, 300)
    t = t.assign(twin=t.x + 0.15 * rng.normal(size=300), y=events(rng, 0.7 * t.x - 0.5 * t.z))
    return t, dict.fromkeys(["x", "twin"], rng.random(300) < 0.4)


def curved(name):
    def draw(rng):
        t = people(rng, 600)
        t["z"] = 0.7 * t.x + 0.7 * rng.normal(size=600)
        t["y"] = events(rng, -1 + 0.6 * t.x**2 + 1.2 * t.z)
        return t, {name: rng.random(600) < 0.4}

    return draw


def modified(name):
    def draw(rng):
        t = people(rng, 600)
        t["z"] = 0.7 * t.x + 0.7 * rng.normal(size=600)
        t["y"] = events(rng, -0.5 + 0.7 * t.x * t.b - 1.2 * t.z)
        return t, {name: rng.random(600) < 0.4}

    return draw


X_LAST, B_LAST, IN_SETS = "y ~ z + b + x", "y ~ z + x + b", {"matched": "set"}
SURVEY = {"weights": "w", "strata": "stratum", "cluster": "unit"}
OF_X, BY_B = {"exposure": "x"}, {"exposure": "x", "subgroups": ["b"]}
SCENARIOS = {
    "A number, 150 rows": Scenario(plain("x", 150), "y ~ x + b + z", -0.5),
    "A category": Scenario(plain("b"), B_LAST, 0.6),
    "Both": Scenario(plain("xb"), X_LAST, 0.7),
    "Two dummies of a factor": Scenario(dummies, "y ~ z + low + high", 0.8),
    "A number in an interaction": Scenario(plain("x", product=-0.7), "y ~ z + x * b", -0.7),
    "A number cut into quartiles": Scenario(quartiles, "y ~ z + quantiles(x, 4)", 1.2),
    "A category, in a survey": Scenario(
        survey, "y ~ b", logit(0.8 * expit(0.7) + 0.2 * expit(-0.5)) + 0.5, SURVEY, {"auxiliary": ["z"]}
    ),
    "A number, in 50 pairs": Scenario(matched("x", 50, 2), X_LAST, 0.5, IN_SETS),
    "A category, in 50 pairs": Scenario(matched("b", 50, 2), B_LAST, 0.6, IN_SETS),
    "A number, in 80 sets of five": Scenario(matched("x", 80, 5), X_LAST, 0.5, IN_SETS),
    "A number, with a random intercept": Scenario(centres(30, 10), X_LAST + " + (1 | site)", 0.7),
    "A number of the centre": Scenario(centres(40, 20, "x"), X_LAST, 0.7, {"cluster": "site"}),
    "A category of the centre": Scenario(centres(40, 20, "b"), B_LAST, 0.6, {"cluster": "site"}),
    "A category cut from an auxiliary": Scenario(
        cut_from_auxiliary(["high"]), "y ~ z + high", 1, {}, {"auxiliary": ["crp"]}
    ),
    "The same, missing together": Scenario(
        cut_from_auxiliary(["high", "crp"]), "y ~ z + high", 1, {}, {"auxiliary": ["crp"]}
    ),
    "A number and its auxiliary, together": Scenario(
        close_relatives, X_LAST, 0.7, {}, {"auxiliary": ["twin"]}
    ),
    "An exposure; its curve": Scenario(curved("x"), "y ~ z + x", 0.6, {}, OF_X, "y ~ z + x + I(x**2)"),
    "A confounder; the curve": Scenario(curved("z"), "y ~ z + x", 0.6, {}, OF_X, "y ~ z + x + I(x**2)"),
    "An exposure; its interaction": Scenario(modified("x"), X_LAST, 0.7, {}, BY_B, "y ~ z + x * b"),
    "A confounder; the interaction": Scenario(modified("z"), X_LAST, 0.7, {}, BY_B, "y ~ z + x * b"),
    "A subgroup; the interaction": Scenario(modified("b"), X_LAST, 0.7, {}, BY_B, "y ~ z + x * b"),
}


def run(seed):
    title = f"Means of a log odds ratio over {REPLICATES:,} tables, with {COPIES} imputed copies of each"
    print_table(title, (row(name, seed) for name in SCENARIOS))


def row(name, seed, replicates=REPLICATES):
    scenario = SCENARIOS[name]
    found = np.array([trial(scenario, np.random.default_rng([seed, k])) for k in range(replicates)])
    whole, imputed, complete, covers = found[np.isfinite(found).all(axis=1)].mean(axis=0)
    return {
        "Missing": name,
        "Truth": f"{scenario.truth:.2f}",
        "Before deletion": f"{whole:.2f}",
        "Imputed": f"{imputed:.2f}",
        "Complete cases": f"{complete:.2f}",
        "Coverage, %": f"{100 * covers:.1f}",
    }


def trial(scenario, rng):
    whole, gaps = scenario.draw(rng)
    table = whole.assign(**{name: whole[name].mask(lost) for name, lost in gaps.items()})
    options, formula = scenario.options, scenario.analysis or scenario.formula
    seed = int(rng.integers(2**31))
    pooled = lr.fit(scenario.formula, table, impute=COPIES, seed=seed, **options, **scenario.imputing)
    if scenario.analysis:
        pooled = lr.fit(formula, stacked_copies(pooled), imputed="copy", **options)
    fits = lr.fit(formula, whole, **options), pooled, lr.fit(formula, table, **options)
    before, imputed, complete = (fit.coefficients().iloc[-1] for fit in fits)
    covers = imputed.conf_low <= scenario.truth <= imputed.conf_high
    return before.estimate, imputed.estimate, complete.estimate, covers


def stacked_copies(fit):
    """The completed copies, on which a paper refits its spline and its subgroups."""
    copies = (copy.rows.sum(lambda rows: [rows])[0] for copy in fit._model.copies)
    return pd.concat(
        pd.DataFrame({**rows.columns, "y": rows.y, "copy": k}) for k, rows in enumerate(copies, 1)
    )
