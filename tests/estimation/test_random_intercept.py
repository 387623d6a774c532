"""A random intercept against a likelihood that is summed over a fine, fixed grid."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import logit_report as lr
from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.methods.marginal_likelihood import Groups, _expected_information
from logit_report.families import Binary

GRID = np.linspace(-8, 8, 161)
PRIOR = special.softmax(-(GRID**2) / 2)
FORMULA = "y ~ x + (1 | site)"


def sites(seed=0, groups=30, size=8, sd=1.2):
    rng = np.random.default_rng(seed)
    site = rng.permutation(np.repeat(np.arange(groups), size))
    x = rng.normal(size=len(site))
    y = rng.logistic(size=len(site)) < 0.8 * x - 0.4 + sd * rng.normal(size=groups)[site]
    return pd.DataFrame({"y": y * 1, "x": x, "site": site})


def loglik(table, intercept, slope, sd):
    eta = np.add.outer(intercept + slope * table.x.to_numpy(), sd * GRID)
    rows = special.log_expit(eta * (2 * table.y.to_numpy() - 1)[:, None])
    return special.logsumexp(np.eye(table.site.max() + 1)[table.site].T @ rows, axis=1, b=PRIOR).sum()


def derivatives(function, at, step=2e-3):
    """By central differences of the fourth order."""
    moves = step * np.eye(len(at))
    near, far = (np.array([function(at + k * m) - function(at - k * m) for m in moves]) for k in (1, 2))
    return (8 * near - far) / (12 * step)


def parameters(fit):
    return np.append(fit.coefficients()["estimate"], fit.statistics()["group_sd"])


def covariance(table, fit):
    return np.linalg.inv(-derivatives(lambda t: derivatives(lambda u: loglik(table, *u), t), parameters(fit)))


def best(function, start):
    return -optimize.minimize(lambda t: -function(t), start, method="BFGS").fun


@pytest.mark.parametrize(("groups", "size", "sd"), [(30, 8, 1.2), (60, 2, 2.5), (40, 5, 5.0), (5, 60, 0.7)])
def test_it_reaches_the_maximum_of_the_exact_likelihood(groups, size, sd):
    table = sites(1, groups, size, sd)
    fit = lr.fit(FORMULA, table)
    found, spread = parameters(fit), covariance(table, fit)
    errors = np.sqrt(spread.diagonal())
    assert_allclose(spread @ derivatives(lambda t: loglik(table, *t), found) / errors, 0, atol=1e-5)
    assert_allclose(fit.coefficients()["std_error"], errors[:2], rtol=1e-5)
    assert fit.statistics()["loglik"] == pytest.approx(loglik(table, *found), abs=1e-5)
    assert fit.statistics()["aic"] == pytest.approx(6 - 2 * loglik(table, *found))


def test_the_spread_has_profile_limits_and_a_halved_p_value():
    table = sites()
    fit = lr.fit(FORMULA, table)
    spread, top = fit.group_spread().set_index("term"), fit.statistics()["loglik"]
    limits = spread.loc["group_sd", ["conf_low", "conf_high"]].to_numpy(float)
    drops = [2 * (top - best(lambda t, sd=sd: loglik(table, *t, sd), [0, 1])) for sd in limits]
    assert_allclose(drops, stats.chi2.ppf(0.95, 1), rtol=1e-4)
    assert_allclose(spread.loc["icc", ["conf_low", "conf_high"]], limits**2 / (limits**2 + np.pi**2 / 3))
    statistic = 2 * (top - lr.fit("y ~ x", table).statistics()["loglik"])
    assert_allclose(spread["p_value"], stats.chi2.sf(statistic, 1) / 2)


def test_a_profile_limit_far_above_the_estimate_gets_more_points():
    table = sites(4, groups=6, size=4, sd=1.5)
    fit = lr.fit(FORMULA, table)
    high = fit.group_spread()["conf_high"][0]
    assert high > 2 * fit.statistics()["group_sd"]
    drop = fit.statistics()["loglik"] - best(lambda t: loglik(table, *t, high), [0, 1])
    assert 2 * drop == pytest.approx(3.841459, rel=1e-4)


def test_tests_and_profiles_of_a_slope_let_the_spread_move():
    table = sites()
    fit = lr.fit(FORMULA, table)

    def drop(slope):
        return 2 * (fit.statistics()["loglik"] - best(lambda t: loglik(table, t[0], slope, t[1]), [0, 1]))

    assert fit.term_tests("lr")["statistic"][0] == pytest.approx(drop(0), rel=1e-5)
    assert drop(fit.coefficients(interval="profile")["conf_high"][1]) == pytest.approx(3.841459, rel=1e-4)


def test_a_score_test_uses_the_posterior_mean_of_each_rows_information():
    table = sites()
    intercept, sd = parameters(lr.fit("y ~ 1 + (1 | site)", table))
    score = derivatives(lambda t: loglik(table, *t, sd), np.array([intercept, 0]))
    p, information = special.expit(intercept + sd * GRID), 0
    for _, rows in table.groupby("site"):
        posterior = PRIOR * p ** rows.y.sum() * (1 - p) ** (1 - rows.y).sum()
        weight, x = posterior @ (p * (1 - p)) / posterior.sum(), np.column_stack([np.ones(len(rows)), rows.x])
        information += x.T @ np.linalg.solve(np.eye(len(rows)) / weight + sd**2, x)
    found = lr.fit(FORMULA, table).term_tests("score")["statistic"][0]
    assert found == pytest.approx(score @ np.linalg.solve(information, score), rel=1e-4)


def test_a_spread_whose_likelihood_rises_for_ever_is_refused():
    table = sites(3, groups=6, size=4, sd=1.5)
    assert np.all(np.diff([best(lambda t, sd=sd: loglik(table, *t, sd), [0, sd]) for sd in (1, 4, 16)]) > 0)
    with pytest.raises(lr.LogitReportError, match="too large to estimate"):
        lr.fit(FORMULA, table)


def test_a_variance_of_zero_is_an_answer():
    table = pd.concat([sites(groups=1, size=20).assign(site=site) for site in range(6)])
    fit, plain = lr.fit(FORMULA, table), lr.fit("y ~ x", table)
    # The intercept is a group-level term, so its P and limits allow for the few groups.
    pd.testing.assert_frame_equal(fit.coefficients()[1:], plain.coefficients()[1:])
    pd.testing.assert_frame_equal(fit.covariance(), plain.covariance())
    spread = fit.group_spread().iloc[0]
    assert (spread["estimate"], spread["conf_low"], spread["p_value"]) == (0, 0, 1) and spread[
        "conf_high"
    ] > 0
    assert not fit.group_effects()["estimate"].any()


def test_probabilities_are_averaged_over_the_intercept_with_its_uncertainty():
    table = sites()
    fit = lr.fit(FORMULA, table)
    at, spread = parameters(fit), covariance(table, fit)

    def risk(t, x):
        return np.mean(special.expit(np.add.outer(t[0] + t[1] * np.asarray(x), t[2] * GRID)) @ PRIOR)

    def with_error(function):
        gradient = derivatives(function, at)
        return function(at), np.sqrt(gradient @ spread @ gradient)

    logit, error = with_error(lambda t: special.logit(risk(t, [1.0])))
    groups = table["site"].nunique()
    critical = stats.t.ppf(0.975, groups - 1) * np.sqrt(groups / (groups - 1))
    expected = special.expit(logit + np.array([0, -1, 1]) * critical * error)
    assert_allclose(fit.predict({"x": 1.0}, interval=True).iloc[0], expected, rtol=1e-5)
    slope = with_error(lambda t: (risk(t, table.x + 1e-3) - risk(t, table.x - 1e-3)) / 2e-3)
    for formula in (FORMULA, "y ~ I(x + 0) + (1 | site)"):
        assert_allclose(lr.fit(formula, table).marginal_effects().iloc[0, 1:3].tolist(), slope, rtol=1e-5)


def test_a_separated_level_drops_out():
    table = sites().assign(rare=lambda t: ((t.y == 0) & (t.index % 15 == 0)) * 1)
    fit, rest = lr.fit("y ~ x + rare + (1 | site)", table), lr.fit(FORMULA, table[table.rare == 0])
    assert fit.coefficients()["estimate"][2] == -np.inf
    assert_allclose(fit.coefficients().iloc[:2, 1:], rest.coefficients().iloc[:, 1:], rtol=1e-4)
    limit = fit.coefficients(interval="profile")["conf_high"][2]
    held = lr.fit(FORMULA, table.assign(held=limit * table.rare), offset="held")
    assert 2 * (fit.statistics()["loglik"] - held.statistics()["loglik"]) == pytest.approx(3.841459, rel=1e-4)


def test_counts_equal_repeated_rows_and_many_blocks_equal_one(monkeypatch):
    table = sites().assign(n=lambda t: 1 + t.index % 3)
    counted = lr.fit(FORMULA, table, counts="n")
    monkeypatch.setattr("logit_report.estimation.methods.marginal_likelihood._ROWS_AT_ONCE", 50)
    repeated = lr.fit(FORMULA, table.loc[table.index.repeat(table.n)])
    for method in ("coefficients", "group_effects", "group_spread", "linearity"):
        pd.testing.assert_frame_equal(getattr(counted, method)(), getattr(repeated, method)(), rtol=1e-4)


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        ({"site": lambda t: t.index}, "its own value of 'site'"),
        ({"site": lambda t: t.site % 2}, r"too few groups.*C\(site\)"),
        ({"y": lambda t: t.site % 2}, "too large to estimate.*cluster='site'"),
        ({"y": lambda t: t.index % 3}, "Add ordinal="),
    ],
)
def test_refusals(change, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit(FORMULA, sites().assign(**change))


def test_an_ordinal_fit_with_a_wide_spread_has_the_inverse_hessian_as_its_covariance():
    """Its Hessian is indefinite in the directions that proportional odds rules out, which must not matter."""
    table = {
        "y": list(map(int, "001102010112001102000210")),
        "g": list("ddacabbdaaababbaddcabcdb"),
        "site": list("001232010222032131000220"),
    }
    check = lr.fit("y ~ g + (1 | site)", table, ordinal=True).crosscheck()
    assert check.status == "agrees" and "std_error" in set(check.table["quantity"])


def test_a_group_level_terms_profile_limit_lies_where_its_test_has_that_p():
    table = sites(3, groups=8, size=30).assign(arm=lambda d: d.site % 2)
    fit = lr.fit("y ~ x + arm + (1 | site)", table)
    p_value = fit.coefficients(interval="profile")["p_value"][2]
    assert p_value == pytest.approx(fit.term_tests("lr")["p_value"][1], rel=1e-6)
    arm = fit.coefficients(1 - p_value, "profile").iloc[2]
    assert min(abs(arm.conf_low), abs(arm.conf_high)) < 1e-5
    assert p_value > 2 * stats.norm.sf(abs(arm.statistic))


def test_a_score_test_far_from_the_null_stays_below_the_likelihood_ratio():
    """The observed information there is not even positive."""
    rng, site = np.random.default_rng(0), np.arange(900) // 30
    x, area = rng.normal(size=900), rng.normal(size=30)[site]
    y = rng.logistic(size=900) < 2 * (x + area) + rng.normal(size=30)[site]
    fit = lr.fit("y ~ x + area + (1 | site)", {"y": y, "x": x, "area": area, "site": site})
    shares = fit.term_tests("score")["statistic"] / fit.term_tests("lr")["statistic"]
    assert shares.between(0.5, 1).all()


@pytest.mark.parametrize(("size", "sd"), [(1, 1.0), (2, 1.0), (4, 2.0)])
def test_the_expected_information_is_near_the_variance_of_the_score_over_all_outcomes(size, sd):
    """Every pattern of outcomes is one group, and its probability weighs its squared score."""
    x, theta = np.linspace(-1, 1.5, size), np.array([-0.4, 0.8])
    patterns = [pd.DataFrame({"y": y, "x": x, "site": 0}) for y in product([0, 1], repeat=size)]
    chances = np.array([np.exp(loglik(one, *theta, sd)) for one in patterns])
    scores = np.array([derivatives(lambda t, one=one: loglik(one, *t, sd), theta) for one in patterns])
    matrix, equations = (
        Matrix(np.vstack([np.ones(size), x]), (), np.arange(2)),
        Equations(Binary(), theta[None]),
    )
    blocks = [Block(Rows({}, np.arange(size), one.y.to_numpy()), matrix, {}) for one in patterns]
    found = [_expected_information(equations, sd, 15, Groups(block, np.zeros(1, int), 0)) for block in blocks]
    assert_allclose(np.tensordot(chances, found, 1), scores.T * chances @ scores, rtol=0.04)


def test_the_sign_of_the_spread_at_which_the_descent_ends_changes_nothing(monkeypatch):
    """The likelihood is even in sd, so a descent may end at either sign."""
    expected = lr.fit(FORMULA, sites()).marginal_effects()
    monkeypatch.setattr("logit_report.estimation.methods.random_intercept._first_sd", lambda *_: -1.0)
    pd.testing.assert_frame_equal(lr.fit(FORMULA, sites()).marginal_effects(), expected, rtol=1e-4)
