"""Adjusted risks as estimates for the population."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special

import logit_report as lr


def people(seed=0, rows=600, sites=12, spread=0.6):
    rng = np.random.default_rng(seed)
    site = rng.integers(sites, size=rows)
    z, t = rng.normal(size=sites)[site] + rng.normal(size=rows), rng.integers(2, size=rows)
    y = rng.logistic(size=rows) < -0.5 + 0.7 * t + 0.8 * z + rng.normal(0, spread, sites)[site]
    return pd.DataFrame({"y": y * 1, "t": t, "z": z, "site": site, "w": rng.lognormal(0, 0.4, rows)})


def test_a_survey_s_errors_are_those_of_the_weights_own_influence():
    """The influence of a row is the derivative of the whole estimate by its weight."""
    table = people(rows=240).assign(h=lambda t: t["site"] // 3)
    design = np.column_stack([np.ones(len(table)), table["t"], table["z"]])

    def figures(weights):
        beta = np.zeros(3)
        for _ in range(12):
            p = special.expit(design @ beta)
            hessian = design.T * (weights * p * (1 - p)) @ design
            beta += np.linalg.solve(hessian, design.T @ (weights * (table["y"].to_numpy() - p)))
        low, high = (
            np.average(special.expit(beta[0] + beta[1] * t + beta[2] * table["z"]), weights=weights)
            for t in (0, 1)
        )
        return np.array([low, high, high - low, np.log(high / low)])

    w, site = table["w"].to_numpy(), table["site"].to_numpy()
    steps = [1e-5 * w * (site == unit) for unit in range(12)]
    totals = np.array([(figures(w + step) - figures(w - step)) / 2e-5 for step in steps]).reshape(4, 3, -1)
    errors = np.sqrt(3 * totals.var(axis=1, ddof=1).sum(axis=0))

    found = lr.fit("y ~ t + z", table, weights="w", strata="h", cluster="site").adjusted_risks(
        "t", [0, 1], 0.5
    )
    assert_allclose(found["std_error"], errors[:2], rtol=1e-6)
    last, t = found.iloc[1], special.stdtrit(8, 0.75)
    assert last["difference_high"] - last["risk_difference"] == pytest.approx(t * errors[2])
    assert np.log(last["ratio_high"] / last["risk_ratio"]) == pytest.approx(t * errors[3])


def test_independent_rows_add_the_spread_of_their_probabilities():
    table = people(rows=3000)
    theirs, treated = smf.logit("y ~ t + z", table).fit(disp=0), table.assign(t=1)
    p = theirs.predict(treated).to_numpy()
    gradient = np.column_stack([np.ones(3000), treated[["t", "z"]]]).T @ (p * (1 - p)) / 3000
    expected = np.sqrt(gradient @ theirs.cov_params() @ gradient + p.var() / 3000)
    found = lr.fit("y ~ t + z", table).adjusted_risks("t", [0, 1])
    assert found["std_error"][1] == pytest.approx(expected, rel=0.02)  # the two parts' chance covariance


@pytest.mark.parametrize(("sites", "spread"), [(8, 1.2), (200, 2.0)])
def test_under_a_random_intercept_the_risks_bracket_the_observed_one(sites, spread):
    table = people(1, sites=sites, spread=spread)
    table = pd.concat([table, people(2, 900, 1).assign(site=-1, y=lambda t: t["y"] * (t.index % 5 == 0))])
    risks = lr.fit("y ~ t + (1 | site)", table).adjusted_risks("t", [0, 1])["risk"]
    assert risks[0] < table["y"].mean() < risks[1]
    assert np.average(risks, weights=np.bincount(table["t"])) == pytest.approx(table["y"].mean(), abs=0.003)


def test_a_ratio_never_contradicts_the_p_beside_it():
    verdicts = set()
    for seed in range(40):
        table = people(seed, 160, 4, 1.0)
        row = lr.fit("y ~ t + z", table, cluster="site").adjusted_risks("t", [0, 1], level=0.8).iloc[1]
        assert row["ratio_low"] < row["risk_ratio"] < row["ratio_high"]
        verdicts.add((row["p_value"] < 0.2, not row["ratio_low"] < 1 < row["ratio_high"]))
    assert verdicts == {(True, True), (False, False)}


def test_only_the_variable_that_rests_on_one_cluster_loses_its_limits():
    table = people().assign(dose=lambda t: 2.0 * (t["site"] == 0))
    fit = lr.fit("y ~ t + z + dose", table, cluster="site")
    assert fit.adjusted_risks("dose", [0, 2])["conf_low"].isna().tolist() == [False, True]
    assert fit.adjusted_risks("dose", [0, 2])[["p_value", "ratio_low"]].isna().all(axis=None)
    assert fit.adjusted_risks("t", [0, 1]).iloc[1].notna().all()
    assert fit.marginal_effects()["std_error"].isna().tolist() == [False, False, True]


def test_a_trial_in_a_few_unequal_centres_has_risks_that_agree_with_its_odds_ratio():
    for seed in range(5):
        rng, site = np.random.default_rng(seed), np.repeat(range(4), [164, 413, 22, 3])
        t, z = rng.integers(2, size=602), rng.normal(size=602)
        y = rng.logistic(size=602) < np.where(site, -2.1, -0.9) - 0.75 * t + 0.4 * z
        fit = lr.fit("y ~ t + z + (1 | site)", {"y": y, "t": t, "z": z, "site": site})
        risks = fit.adjusted_risks("t", [0, 1])
        assert special.ndtri(risks["p_value"][1] / 2) == pytest.approx(
            fit.coefficients()["statistic"][1], rel=0.12
        )
        assert risks["conf_high"].max() < 0.7
