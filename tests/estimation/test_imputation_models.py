"""What the imputation models must hold and draw: uncertainty, weights, groups, rules and a paper's tests."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import logit_report as lr
from logit_report.blocks.rows import Rows


def events(rng, log_odds):
    return (rng.logistic(size=len(log_odds)) < log_odds) * 1


def copies_of(fit):
    rows = (Rows.joined(copy.rows.sum(lambda some: [some])) for copy in fit._model.copies)
    return [pd.DataFrame({**some.columns, "y": some.y}) for some in rows]


def last(fit, column="estimate"):
    return fit.coefficients()[column].iloc[-1]


@pytest.mark.parametrize("kind", ["category", "number"])
def test_imputed_values_add_no_information(kind):
    """Sixty observed values say no more for standing among 3,000 rows, if each copy draws its own model."""
    rng = np.random.default_rng(1)
    x = rng.integers(2, size=3000) if kind == "category" else rng.normal(size=3000)
    table = pd.DataFrame({"x": np.where(np.arange(3000) < 60, x, np.nan), "y": events(rng, x / 2)})
    pooled, complete = lr.fit("y ~ x", table, impute=40), lr.fit("y ~ x", table)
    assert 0.7 < last(pooled, "std_error") / last(complete, "std_error") < 1.4


@pytest.mark.parametrize("kind", ["category", "number"])
@pytest.mark.parametrize("what_differs", ["level", "effect"])
def test_the_weights_inform_the_imputation(kind, what_differs):
    """Rows of weight 9 are nearly the whole population, and unlike the others."""
    rng = np.random.default_rng(2)
    is_heavy = rng.random(8000) < 0.3
    latent = rng.normal(size=8000) + (1.5 * is_heavy - 1 if what_differs == "level" else 0)
    x = (latent > 0) * 1.0 if kind == "category" else latent
    y = events(rng, 2 * is_heavy - 1 if what_differs == "level" else 1.2 * is_heavy * x)
    whole = pd.DataFrame({"x": x, "y": y, "w": np.where(is_heavy, 9.5, 1)})
    table = whole.assign(x=whole.x.mask(rng.random(8000) < np.where(is_heavy, 0.6, 0.1)))
    before, pooled = lr.fit("y ~ x", whole, weights="w"), lr.fit("y ~ x", table, weights="w", impute=10)
    assert abs(last(pooled) - last(before)) < 0.15
    means = [np.average(copy.x, weights=whole.w) for copy in copies_of(pooled)]
    assert_allclose(np.mean(means), np.average(whole.x, weights=whole.w), atol=0.04)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ z + x", {"cluster": "site"}),
        ("y ~ z + I(x > 0)", {"cluster": "site"}),
        ("y ~ z + kind + (1 | site)", {}),
        ("y ~ z + x", {"strata": "site"}),
    ],
)
def test_a_property_of_the_centre_is_drawn_once_or_read_from_its_other_rows(formula, options):
    rng = np.random.default_rng(3)
    site = np.arange(600) // 20
    whole = pd.DataFrame({"site": site, "x": rng.normal(size=30)[site], "z": rng.normal(size=600)})
    whole = whole.assign(y=events(rng, whole.x), kind=np.where(whole.x > 0, "public", "private"))
    lost = (site < 8) | (rng.random(600) < 0.2)
    fit = lr.fit(formula, whole.assign(x=whole.x.mask(lost), kind=whole.kind.mask(lost)), impute=6, **options)
    name = "kind" if "kind" in formula else "x"
    values = np.array([copy[name] for copy in copies_of(fit)]).reshape(6, 30, 20)
    assert (np.ptp(values, axis=2) < 1e-12).all() and np.ptp(values[:, :8], axis=0).any()
    truth = whole.x > 0 if name == "kind" else whole.x
    assert_allclose(values[:, 8:, 0], np.tile(truth[160::20], (6, 1)), atol=1e-12)


@pytest.mark.parametrize("name", ["x", "b"])
def test_pairs_that_differ_greatly_keep_their_odds_ratio(name):
    rng = np.random.default_rng(4)
    pair = np.arange(6000) // 2
    x = rng.normal(size=6000) + 2 * rng.normal(size=3000)[pair]
    whole = pd.DataFrame({"pair": pair, "x": x, "b": (x > 0) * 1})
    scores = 0.6 * whole[name] + rng.gumbel(size=6000)
    whole["y"] = (scores == scores.groupby(pair).transform("max")) * 1
    table = whole.assign(**{name: whole[name].mask(rng.random(6000) < 0.4)})
    before, pooled = (
        lr.fit(f"y ~ {name}", whole, matched="pair"),
        lr.fit(f"y ~ {name}", table, matched="pair", impute=5),
    )
    assert abs(last(pooled) - last(before)) < 1.5 * last(pooled, "std_error")


def test_few_groups_that_are_also_terms_do_not_freeze_the_chain():
    rng = np.random.default_rng(5)
    whole = pd.DataFrame({"site": np.arange(2000) % 5, "x": rng.normal(size=2000)})
    whole["y"] = events(rng, whole.x)
    table = whole.assign(x=whole.x.mask(rng.random(2000) < 0.5))
    fit = lr.fit("y ~ C(site) + x", table, strata="site", impute=5)
    assert abs(last(fit) - last(lr.fit("y ~ C(site) + x", whole))) < 0.15


@pytest.mark.parametrize("source", ["crp", "district"])
def test_a_category_that_an_auxiliary_settles_is_read_from_it(source):
    rng = np.random.default_rng(6)
    whole = pd.DataFrame(
        {"crp": rng.lognormal(0, 1.5, 500).round(1), "district": rng.choice(list("abcdefghijkl"), 500)}
    )
    whole["g"] = np.digitize(whole.crp, [1, 3]) if source == "crp" else whole.district.map(ord) % 3
    whole["y"] = events(rng, whole.g - 1.0)
    table = whole.assign(g=whole.g.mask(rng.random(500) < np.where(whole.y & whole.g, 0.6, 0.2)))
    fit = lr.fit("y ~ C(g)", table, impute=3, auxiliary=[source])
    assert np.mean(copies_of(fit)[0].g != whole.g) < 0.005
    assert_allclose(
        fit.coefficients().iloc[:, 1:3], lr.fit("y ~ C(g)", whole).coefficients().iloc[:, 1:3], atol=0.03
    )


def test_a_rare_value_is_not_taken_for_a_rule():
    """Three exposed rows have the highest z by chance, and the imputations must still vary."""
    rng = np.random.default_rng(7)
    z = np.sort(rng.normal(size=200))
    table = pd.DataFrame({"z": z, "y": np.arange(200) % 2, "x": (np.arange(200) >= 197) * 1.0})
    copies = copies_of(lr.fit("y ~ x + z", table.assign(x=table.x.mask(table.index % 4 == 0)), impute=10))
    assert np.ptp([copy.x.sum() for copy in copies]) > 0


def test_close_relatives_that_are_missing_together_keep_their_effect():
    rng = np.random.default_rng(8)
    x, chance = rng.normal(size=4000), rng.random(4000)
    whole = pd.DataFrame({"x": x, "twin": x + 0.1 * rng.normal(size=4000), "y": events(rng, x)})
    table = whole.assign(
        x=whole.x.mask(chance < 0.5), twin=whole.twin.mask((chance > 0.02) & (chance < 0.55))
    )
    assert (
        abs(last(lr.fit("y ~ x", table, impute=4, auxiliary=["twin"])) - last(lr.fit("y ~ x", whole))) < 0.1
    )


@pytest.mark.parametrize("term", ["I(x**2)", "x:I(age >= 60)"])
def test_a_confounder_is_imputed_with_the_curve_and_the_products_that_a_paper_tests(term):
    """The term acts only through z, so imputing z without it would leave the term with z's effect."""
    rng = np.random.default_rng(9)
    whole = pd.DataFrame({"x": rng.normal(size=6000), "age": rng.integers(30, 90, 6000)})
    whole["z"] = (whole.x**2 if term == "I(x**2)" else 2 * whole.x * (whole.age >= 60)) + rng.normal(
        size=6000
    )
    whole["y"] = events(rng, whole.z / 2 - 0.5)
    table = whole.assign(z=whole.z.mask(rng.random(6000) < 0.5))
    fit = lr.fit("y ~ x + z + age", table, impute=4, exposure="x", subgroups=["age >= 60"])
    tested = [last(lr.fit(f"y ~ z + x + {term}", copy)) for copy in [whole, *copies_of(fit)]]
    assert abs(np.mean(tested[1:]) - tested[0]) < 0.08


@pytest.mark.parametrize(
    ("groups", "added", "subgroup", "options"),
    [
        (10, "", "g", {}),
        (4, " + cut(age, [40, 50, 60])", "age", {}),
        (12, "", "g", {"strata": "g"}),
        (6, " + (1 | g)", "g", {}),
        (12, "", "g in [1, 3, 5, 7, 9, 11]", {"strata": "g"}),
    ],
)
def test_a_confounder_is_imputed_within_the_subgroups_that_are_analysed(groups, added, subgroup, options):
    """Only z's relation to x differs between odd and even groups, and x has no effect in any."""
    rng = np.random.default_rng(11)
    table = pd.DataFrame({"x": rng.normal(size=6000), "g": rng.integers(groups, size=6000)})
    z = np.where(table.g % 2, table.x, -table.x) + rng.normal(size=6000)
    table = table.assign(age=30 + 10 * table.g + rng.integers(1, 10, 6000), y=events(rng, z))
    table["z"] = np.where(rng.random(6000) < 0.4, np.nan, z)
    fit = lr.fit("y ~ x + z" + added, table, impute=5, exposure="x", subgroups=[subgroup], **options)
    slopes = np.log(fit.subgroups()["odds_ratio"])
    assert abs(slopes[1::2].mean() - slopes[::2].mean()) < 0.25


def test_numbers_are_imputed_with_observed_values_and_keep_their_zeros():
    rng = np.random.default_rng(10)
    z = rng.normal(size=2000)
    packs = np.where(z + rng.normal(size=2000) > 0, rng.lognormal(z, 1.5), 0)
    whole = pd.DataFrame({"z": z, "packs": packs, "y": events(rng, z)})
    table = whole.assign(packs=whole.packs.mask(whole.index % 2 == 0))
    for copy in copies_of(lr.fit("y ~ log1p(packs) + z", table, impute=2)):
        assert_array_equal(np.unique(copy.packs), np.unique(table.packs.dropna()))
        assert abs(np.mean(copy.packs == 0) - np.mean(packs == 0)) < 0.04


def with_dummies(rows=1500, sites=None):
    rng = np.random.default_rng(7)
    site = np.arange(rows) % (sites or rows)
    z = rng.normal(size=rows)[site]
    level = np.digitize(z + rng.logistic(size=rows)[site], [-0.7, 0.7])
    whole = pd.DataFrame({"z": z, "site": site, "y": events(rng, (level == 2) - z / 2)})
    return rng, whole.assign(**{name: (level == k) * 1.0 for k, name in enumerate(["none", "low", "high"])})


@pytest.mark.parametrize("names", [["low", "high"], ["low", "high", "none"]], ids=str)
@pytest.mark.parametrize("lost", ["together", "apart", "only one", "as words", "by site"])
def test_dummies_are_imputed_as_their_factor(names, lost):
    rng, whole = with_dummies(sites=300 if lost == "by site" else None)
    gaps = rng.random((1500, len(names) if lost == "apart" else 1)) < 0.3
    table, masked = whole.copy(), names[:1] if lost == "only one" else names
    table[masked] = np.where(gaps[whole.site], np.nan, whole[masked])
    given = table.replace({name: {0: "no", 1: "yes"} for name in names}) if lost == "as words" else table
    options = {"cluster": "site"} if lost == "by site" else {}
    copies = copies_of(lr.fit("y ~ z + " + " + ".join(names), given, impute=5, **options))
    for copy in copies:
        drawn = copy[names].round()
        assert set(drawn.sum(axis=1)) == set(whole[names].sum(axis=1))
        assert_array_equal(drawn.where(table[names].notna()), table[names])
        assert (drawn.groupby(whole.site).nunique() == 1).all(axis=None)
    assert_allclose(pd.concat(copies)[names].mean(), whole[names].mean(), atol=0.04)


def test_dummies_that_are_missing_together_give_what_their_factor_gives():
    rng, whole = with_dummies(600)
    table = whole.assign(level=whole.low + 2 * whole.high)
    table.loc[rng.random(600) < np.where(whole.y & (whole.z > 0), 0.6, 0.1), ["low", "high", "level"]] = (
        np.nan
    )
    ours, theirs = (lr.fit(f"y ~ z * {part}", table, impute=5) for part in ("(low + high)", "C(level)"))
    assert_allclose(ours.coefficients()["estimate"], theirs.coefficients()["estimate"], atol=0.15)
