"""Ways of writing the same data must give the same numbers."""

import mpmath
import numpy as np
import pandas as pd
import pytest

import logit_report as lr
from logit_report.inference.hypotheses.classical import valid_tests

FORMULA = "y ~ g + x + z + h + g:h"
FAMILIES = {"binary": (2, {}), "multinomial": (3, {}), "ordinal": (3, {"ordinal": [0, 1, 2]})}
OPTIONS = {
    "plain": {},
    "offset": {"offset": "shift"},
    "HC1": {"cov": "HC1"},
    "HC3": {"cov": "HC3"},
    "weights": {"weights": "weight"},
    "cluster": {"cluster": "site"},
    "firth": {"method": "firth"},
}
CASES = [
    (family, option) for family in FAMILIES for option in OPTIONS if (family, option) != ("ordinal", "firth")
]


def random_table(seed, outcomes, rows=150):
    random = np.random.default_rng(seed)
    x, z = random.integers(-16, 17, (2, rows)) / 8  # exact in floating point, even once shifted
    columns = {
        "y": np.argmax(
            np.outer(x - z / 2, range(outcomes)) / 2 + random.gumbel(size=(rows, outcomes)), axis=1
        ),
        "g": random.choice(["a", "b", "c"], rows),
        "h": random.integers(2, size=rows),
        "n": random.integers(1, 4, rows),
        "shift": random.normal(size=rows) / 2,
        "weight": random.uniform(1, 5, rows),
        "site": random.integers(30, size=rows),
    }
    return pd.DataFrame({"x": x, "z": z, **columns})


def case(family, option):
    outcomes, options = FAMILIES[family]
    return random_table(CASES.index((family, option)), outcomes), options | OPTIONS[option]


def summaries(fit):
    """All that describes the fit as a whole."""
    tests = valid_tests(fit._model)
    return {
        "coefficients": fit.coefficients(interval="profile" if "lr" in tests else "wald"),
        "statistics": fit.statistics(),
        "contrasts": fit.contrasts(),
        "marginal_effects": fit.marginal_effects(),
        "adjusted_risks": fit.adjusted_risks("x"),
        "performance": fit.performance(fit.outcomes[1]),
        "roc": fit.roc(),
        "calibration": fit.calibration(),
        "classification": fit.classification(),
        "vif": fit.vif(),
        "linearity": fit.linearity(),
    } | {test: fit.term_tests(test) for test in tests}


def per_row(fit):
    return pd.concat([fit.influence(), fit.dfbetas(), fit.predict()], axis=1)


def assert_same(left, right, name=""):
    if isinstance(left, dict):
        for key in left:
            assert_same(left[key], right[key], key)
    else:
        pd.testing.assert_frame_equal(pd.DataFrame(left), pd.DataFrame(right), rtol=1e-5, atol=1e-6, obj=name)


@pytest.mark.parametrize(("family", "option"), CASES)
def test_counts_equal_repeated_rows_in_any_order(family, option):
    table, options = case(family, option)
    people = table.loc[table.index.repeat(table.n)].sample(frac=1, random_state=0)
    counted, repeated = lr.fit(FORMULA, table, counts="n", **options), lr.fit(FORMULA, people, **options)
    assert_same(summaries(counted), summaries(repeated))
    assert_same(per_row(counted).loc[people.index], per_row(repeated))


@pytest.mark.parametrize("option", OPTIONS)
def test_trials_equal_repeated_rows(option):
    table, options = case("binary", option)
    table = table.assign(y=table.y * 2, n=table.n + 1)
    people = table.loc[table.index.repeat(table.n)]
    people = people.assign(y=(people.groupby(level=0).cumcount() < people.y).astype(int))
    grouped, repeated = lr.fit(FORMULA, table, trials="n", **options), lr.fit(FORMULA, people, **options)
    assert_same(summaries(grouped), summaries(repeated))
    influence = grouped.influence().set_index("outcome", append=True)
    assert_same(
        influence.loc[list(zip(people.index, people.y, strict=True))].droplevel(1), repeated.influence()
    )


@pytest.mark.parametrize(("origin", "unit"), [(2000, 1), (1.7e12, 2.0**24), (0, 2.0**-33)])
@pytest.mark.parametrize("family", FAMILIES)
def test_origin_and_unit_do_not_matter(family, origin, unit):
    table, options = case(family, "plain")
    formula = "y ~ g * z + x + I(x**2)" if origin < 1e6 else "y ~ g * x + z"
    plain, moved = (lr.fit(formula, t, **options) for t in (table, table.assign(x=origin + unit * table.x)))

    def unchanged(fit, origin, unit):
        effects = fit.marginal_effects()
        at = {"g": "b"}
        return {
            "statistics": fit.statistics(),
            "last term": pd.concat([fit.term_tests(test)[-1:] for test in ("wald", "lr", "score")]),
            "effects": effects[["estimate", "std_error"]].mul(np.where(effects.term == "x", unit, 1), axis=0),
            "ratio": fit.odds_ratio("x", origin + unit, origin, at, interval="profile").filter(
                regex="odds|conf"
            ),
            "predictions": fit.predict(interval=True),
            "influence": fit.influence(),
            "linearity": fit.linearity(),
        }

    assert_same(unchanged(plain, 0, 1), unchanged(moved, origin, unit))


@pytest.mark.parametrize("option", [option for option in OPTIONS if option != "offset"])
@pytest.mark.parametrize("family", ["binary", "multinomial"])
def test_the_baseline_does_not_matter(family, option):
    table, options = case(family, option)
    first, second = (lr.fit(FORMULA, table, baseline=baseline, **options) for baseline in (0, 1))
    for method in ("statistics", "predict", "term_tests", "linearity", "classification", "vif"):
        assert_same(getattr(first, method)(), getattr(second, method)(), method)
    assert_same(first.influence().abs(), second.influence().abs())
    width = len(first.coefficients()) // (len(first.outcomes) - 1)
    np.testing.assert_allclose(
        first.coefficients().estimate[:width], -second.coefficients().estimate[:width], atol=1e-6
    )


@pytest.mark.parametrize(("family", "option"), CASES)
def test_a_redundant_column_changes_nothing(family, option):
    table, options = case(family, option)
    lean = summaries(lr.fit("y ~ x + z + g + h", table, **options))
    padded = summaries(
        lr.fit("y ~ x + z + total + g + h", table.assign(total=table.x + table.z + 7), **options)
    )
    for name, frame in padded.items():
        if "term" in frame:
            redundant = frame[frame.term == "total"].select_dtypes(float)
            assert redundant.isna().all(axis=None), name
            padded[name] = frame[frame.term != "total"].reset_index(drop=True)
    assert_same(lean, padded)


def test_two_ordered_outcomes_equal_binary():
    table, _ = case("binary", "plain")
    binary, ordinal = summaries(lr.fit(FORMULA, table)), summaries(lr.fit(FORMULA, table, ordinal=[0, 1]))
    assert_same(binary.pop("coefficients")[1:].reset_index(drop=True), ordinal["coefficients"][:-1])
    assert_same(binary, ordinal)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_constant_offset_moves_only_the_intercepts(family):
    table, options = case(family, "offset")
    near, far = (
        summaries(lr.fit(FORMULA, table.assign(shift=table["shift"] + c), **options)) for c in (0, 40)
    )
    for summary in (near, far):
        summary["coefficients"] = summary["coefficients"][
            ~summary["coefficients"].term.str.contains(r"Intercept|\|")
        ]
    assert_same(near, far)


@pytest.mark.parametrize("people", [10, 100, 600])
def test_p_values_stay_accurate_far_into_the_tail(people):
    table = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": np.array([3, 1, 1, 3]) * people})
    fit = lr.fit("y ~ x", table, counts="n")
    statistics = {
        "wald": mpmath.log(9) ** 2 * 3 * people / 8,
        "score": 2 * people,
        "lr": 4 * people * (3 * mpmath.log(1.5) + mpmath.log(0.5)),
    }
    exact = {
        test: pytest.approx(float(mpmath.erfc(mpmath.sqrt(s / 2))), rel=1e-6, abs=0)
        for test, s in statistics.items()
    }
    assert fit.coefficients().p_value[1] == exact["wald"]
    assert fit.coefficients(interval="profile").p_value[1] == exact["lr"]
    for test in statistics:
        assert fit.term_tests(test).p_value[0] == exact[test]
