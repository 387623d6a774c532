"""Models of every kind that can be saved, each with new rows to predict."""

from functools import cache

import numpy as np
import pandas as pd

import logit_report as lr


def people(count=400, seed=0, spread=1.0):
    """With a wider `spread`, many of them lie outside the range of the fit."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": 50 + 12 * spread * rng.uniform(-2, 2, count),
            "crp": rng.lognormal(0, spread, count),
            "hour": rng.uniform(0, 24 * spread, count),
            "year": rng.integers(2001, 2021, count),
            "arm": rng.choice(["placebo", "low dose", "high dose"], count),
            "sex": rng.choice(["F", "M"], count),
            "smokes": rng.random(count) < 0.3,
            "stage": rng.integers(1, 4, count),
            "flag": rng.integers(0, 2, count),
            "seen on": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, count), "D"),
            "exposure": rng.normal(0, 0.3, count),
            "clinic": [f"St Secret {k}" for k in rng.integers(0, 20, count)],
            "w": rng.uniform(1, 5, count),
        }
    )
    score = (table["age"] - 50) / 20 + 0.5 * np.log(table["crp"]) + (table["arm"] == "placebo") - 0.5
    score += rng.logistic(size=count)
    return table.assign(
        y=np.where(score > 0, "yes", "no"),
        grade=np.array(["mild", "moderate", "severe"])[np.digitize(score, [-0.8, 0.8])],
        dose=5 + 5 * table["flag"],
        twice=2 * table["age"] + (rng.random(count) < 0.3 if seed else 0),
    )


def _none_on_high_dose(table, outcome="y", value="no"):
    return table.assign(**{outcome: table[outcome].where(table["arm"] != "high dose", value)})


def _with_gaps(table):
    return table.assign(age=table["age"].mask(table.index % 5 == 0))


def _in_clinics(table):
    """The clinics differ, so that their intercepts have a spread."""
    number = table["clinic"].str.split().str[-1].astype(int)
    is_set = (table.index % 2 == 0) & (number % 3 > 0)
    return table.assign(
        y=table["y"].mask(is_set, np.where(number % 3 == 1, "yes", "no")),
        grade=table["grade"].mask(is_set, np.where(number % 3 == 1, "severe", "mild")),
    )


def _high_dose_in_one_clinic(table):
    is_there, arm = table["clinic"] == "St Secret 3", table["arm"].replace("high dose", "placebo")
    return table.assign(arm=arm.mask(is_there, "high dose"))


def _sex_by_clinic(table):
    number = table["clinic"].str.split().str[-1].astype(int) % 6
    return table.assign(clinic="St Secret " + number.astype(str), sex=np.where(number % 2, "F", "M"))


def _in_sets(table):
    return table.assign(set=[f"Secret {k // 4}" for k in table.index])


GRADES = ["mild", "moderate", "severe"]
# The formula, its options, and what to do to the people before they are fitted.
_RECIPES = {
    "binary": ("y ~ age + arm + smokes + flag", {"reference": {"arm": "placebo"}, "units": {"age": 10}}),
    "intercept_only": ("y ~ 1", {}),
    "no_intercept": ("y ~ 0 + arm + age", {}),
    "everything": ("y ~ . - twice", {}, lambda table: table[["y", "age", "twice", "sex"]]),
    "splines": (
        "y ~ rcs(age, 4) + bs(crp, df=5, lower_bound=0, upper_bound=20) + poly(year, 3)"
        " + cc(hour, df=3, constraints='center', lower_bound=0, upper_bound=24)",
        {},
    ),
    "more_splines": (
        "y ~ cr(log(crp), df=3, constraints='center', lower_bound=-4, upper_bound=3)"
        " + bs(age, knots=[45, 45], degree=2, lower_bound=25, upper_bound=75)",
        {},
    ),
    "scores": ("y ~ mean(hour, stage, crp) + sum(flag, smokes) + I(arm == 'placebo')", {}),
    "bands": ("y ~ quantiles(crp, 4) + cut(age, [40, 60]) + C(stage, Treatment(2))", {}),
    "interactions": ("y ~ scale(age) * arm + rcs(crp, 3) * sex + center(hour):age + arm:sex", {}),
    "expressions": ("y ~ I(age > 60 and sex == 'f') + np.log2(crp / age) + {hour % 12} + `seen on`", {}),
    "ill_conditioned": ("y ~ year + I(year**2) + I(year**3) + age", {}),
    "offset": ("y ~ age", {"offset": "exposure"}),
    "aliased": ("y ~ age + twice + sex", {}),
    "firth": ("y ~ age + arm", {"method": "firth"}, _none_on_high_dose),
    "empty_level": ("y ~ age + arm", {}, _none_on_high_dose),
    "empty_slope": ("y ~ age * arm", {}, _none_on_high_dose),
    "threshold": ("y ~ age", {}, lambda table: table.assign(y=table["age"] > 55)[:30]),
    "own_reference": ("y ~ log(crp) + dose", {"reference": {"crp": 2}}),
    "multinomial": ("grade ~ rcs(age, 3) + sex", {"baseline": "moderate"}),
    "multinomial_empty": ("grade ~ age + arm", {}, lambda table: _none_on_high_dose(table, "grade", "mild")),
    "ordinal": ("grade ~ age + log(crp) + arm", {"ordinal": GRADES}),
    "ordinal_empty": (
        "grade ~ age + arm",
        {"ordinal": GRADES},
        lambda t: _none_on_high_dose(t, "grade", "mild"),
    ),
    "robust": ("y ~ age + sex", {"cov": "HC3"}),
    "clustered": ("y ~ age + sex", {"cluster": "clinic"}),
    "one_cluster": ("y ~ rcs(age, 3) * sex + arm", {"cluster": "clinic"}, _high_dose_in_one_clinic),
    "few_groups": ("y ~ age + sex + (1 | clinic)", {}, lambda table: _sex_by_clinic(_in_clinics(table))),
    "random": ("y ~ age + sex + (1 | clinic)", {}, _in_clinics),
    "random_ordinal": ("grade ~ age + (1 | clinic)", {"ordinal": GRADES}, _in_clinics),
    "random_empty": (
        "y ~ age + arm + (1 | clinic)",
        {},
        lambda table: _none_on_high_dose(_in_clinics(table)),
    ),
    "pooled": ("y ~ rcs(age, 3) + sex", {"impute": 3}, _with_gaps),
    "pooled_clustered": ("y ~ age + sex", {"impute": 3, "cluster": "clinic"}, _with_gaps),
    "pooled_random": ("y ~ age + (1 | clinic)", {"impute": 2}, lambda table: _with_gaps(_in_clinics(table))),
    "pooled_empty": ("y ~ age + arm", {"impute": 2}, lambda table: _with_gaps(_none_on_high_dose(table))),
    "matched": ("y ~ age + sex + twice", {"matched": "set"}, _in_sets),
    "matched_empty": ("y ~ age + arm", {"matched": "set"}, lambda table: _in_sets(_none_on_high_dose(table))),
    "survey": (
        "grade ~ age + sex",
        {"weights": "w", "strata": "clinic", "cluster": "stage", "subset": "hour > 3"},
        lambda table: table[(table["clinic"] != "St Secret 7") | (table["stage"] == 1)],
    ),
}
KINDS = list(_RECIPES)
PREDICTING = [kind for kind in KINDS if not kind.startswith("matched")]


def fitted_rows(kind):
    _, _, *changes = _RECIPES[kind]
    return changes[0](people()) if changes else people()


@cache
def model(kind):
    formula, options, *_ = _RECIPES[kind]
    return lr.fit(formula, fitted_rows(kind), **options)


def new_rows(count=60):
    """No clinic is named, so that a random intercept is averaged over."""
    return people(count, seed=1, spread=1.3).drop(columns="clinic")


def saved(fit, path):
    return fit.save(path, boundary_rows=True)


def reloaded(fit, folder):
    return lr.load(saved(fit, folder / "model.json"))
