"""Propensity analyses against their definitions, written out with statsmodels and numerical derivatives."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from statsmodels.tools.numdiff import approx_fprime

import logit_report as lr
from logit_report.inference.propensity.matching import pairs_of

FORMULA = "y ~ drug + age + stage"
WEIGHTS = {
    "ate": lambda a, e: a / e + (1 - a) / (1 - e),
    "att": lambda a, e: a + (1 - a) * e / (1 - e),
    "overlap": lambda a, e: a * (1 - e) + (1 - a) * e,
}


def cohort(rows=600, confounding=0.7, seed=4):
    random = np.random.default_rng(seed)
    z, stage = random.normal(size=rows), random.integers(3, size=rows)
    drug = (random.logistic(size=rows) < confounding * z + 0.4 * stage - 0.9) * 1
    y = (random.logistic(size=rows) < 0.8 * z + 0.3 * stage - 0.5 * drug - 0.6) * 1
    columns = {
        "y": y,
        "drug": drug,
        "age": (60 + 10 * z).round(),
        "stage": np.array(["I", "II", "III"])[stage],
    }
    return pd.DataFrame(columns).assign(
        w=random.uniform(0.5, 2, rows), unit=np.arange(rows) % 40, h=np.arange(rows) % 4
    )


def fitted(rows, formula=FORMULA, **options):
    return lr.fit(formula, rows, exposure="drug", **options)


def scores_of(rows, sampling=None):
    x = np.column_stack([np.ones(len(rows)), rows.age / 10 - 6, rows.stage == "II", rows.stage == "III"])
    model = sm.GLM(rows.drug, x, sm.families.Binomial(), var_weights=sampling)
    return x, model.fit(tol=1e-13).params.to_numpy()


def measures(risks):
    return np.array([risks[0] - risks[1], np.log(risks[0] / risks[1]), logit(risks[0]) - logit(risks[1])])


def stacked(rows, approach, sampling=None):
    """The three measures, and each row's influence on them."""
    s = np.ones(len(rows)) if sampling is None else sampling.to_numpy()
    (x, alpha), a, y = scores_of(rows, s), rows.drug.to_numpy(), rows.y.to_numpy()

    def equations(theta):
        e = expit(x @ theta[:-2])
        w = WEIGHTS[approach](a, e)
        return s[:, None] * np.column_stack(
            [x * (a - e)[:, None], w * a * (y - theta[-2]), w * (1 - a) * (y - theta[-1])]
        )

    w = s * WEIGHTS[approach](a, expit(x @ alpha))
    risks = np.array([np.average(y, weights=w * a), np.average(y, weights=w * (1 - a))])
    theta = np.r_[alpha, risks]
    jacobian = approx_fprime(theta, lambda t: equations(t).sum(axis=0), centered=True)
    influence = -equations(theta) @ np.linalg.inv(jacobian).T
    return measures(risks), influence[:, -2:] @ approx_fprime(risks, measures, centered=True).T


def assert_gives(frame, estimates, errors, df=np.inf):
    margins = stats.t.ppf(0.975, df) * errors
    expected = np.array([estimates, estimates - margins, estimates + margins]).T
    expected[1:] = np.exp(expected[1:])
    assert list(frame["measure"]) == ["risk_difference", "risk_ratio", "odds_ratio"]
    np.testing.assert_allclose(frame[["estimate", "conf_low", "conf_high"]], expected, atol=1e-6)
    np.testing.assert_allclose(frame["p_value"], 2 * stats.t.sf(abs(estimates / errors), df), atol=1e-6)


def greedy(log_odds, exposed):
    pairs, free = [], ~exposed
    for row in sorted(np.flatnonzero(exposed), key=lambda row: -log_odds[row]):
        gaps = np.where(free, np.abs(log_odds - log_odds[row]).round(9), np.inf)
        if gaps.min() <= 0.2 * log_odds.std(ddof=1):
            pairs.append([gaps.argmin(), row])
            free[gaps.argmin()] = False
    return np.reshape(pairs, (-1, 2)).T


@pytest.mark.parametrize("approach", WEIGHTS)
def test_weighting_solves_the_stacked_equations(approach):
    estimates, influence = stacked(cohort(), approach)
    assert_gives(fitted(cohort()).propensity(approach), estimates, np.linalg.norm(influence, axis=0))


def test_a_survey_linearises_the_same_influence():
    rows = cohort()
    estimates, influence = stacked(rows, "ate", rows.w)
    totals = pd.DataFrame(influence).groupby([rows.h, rows.unit]).sum()
    errors = np.sqrt((totals.groupby(level=0).var() * 10).sum()).to_numpy()
    assert_gives(fitted(rows, weights="w", strata="h", cluster="unit").propensity(), estimates, errors, df=36)


def test_counts_and_streaming_give_the_figures_of_the_plain_rows(tmp_path):
    rows = cohort()[["y", "drug", "age", "stage"]]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    counted, plain = fitted(rows.value_counts().reset_index(), counts="count"), fitted(rows)
    pd.testing.assert_frame_equal(counted.propensity("att"), plain.propensity("att"))
    pd.testing.assert_frame_equal(counted.balance("att"), plain.balance("att"))
    streamed = fitted(tmp_path / "rows.csv", memory="1kB")
    pd.testing.assert_frame_equal(streamed.propensity("match"), plain.propensity("match"))


@pytest.mark.parametrize("seed", range(30))
def test_matching_is_greedy_and_ties_go_to_the_earlier_row(seed):
    random = np.random.default_rng(seed)
    log_odds = random.normal(size=80).round(seed % 3 + 1) * 0.7
    exposed = random.logistic(size=80) < log_odds + seed % 2
    np.testing.assert_array_equal(pairs_of(log_odds, exposed), greedy(log_odds, exposed))


def test_matched_errors_are_clustered_by_pair():
    rows = cohort()
    x, alpha = scores_of(rows)
    events = rows.y.to_numpy()[greedy((x @ alpha).round(9), rows.drug.to_numpy() == 1)][::-1]
    risks, frame = events.mean(axis=1), fitted(rows).propensity("match")
    influence = approx_fprime(risks, measures, centered=True) @ (events - risks[:, None]) / events.shape[1]
    assert_gives(frame, measures(risks), np.linalg.norm(influence, axis=1))
    assert set(frame["nobs"]) == {events.size}


def test_imputed_copies_are_estimated_apart_and_pooled():
    copies = [cohort().assign(copy=number + 1) for number in range(4)]
    for number, copy in enumerate(copies):
        copy.loc[::4, "age"] += np.random.default_rng(number).normal(0, 6, 150).round()
    each = [stacked(copy, "overlap") for copy in copies]
    estimates, within = np.array([e for e, _ in each]), np.mean([(u**2).sum(axis=0) for _, u in each], axis=0)
    added = 1.25 * estimates.var(axis=0, ddof=1)
    frame = fitted(pd.concat(copies), imputed="copy").propensity("overlap")
    assert_gives(frame, estimates.mean(axis=0), np.sqrt(within + added), df=3 * (1 + within / added) ** 2)


def test_balance_keeps_the_unweighted_spread():
    rows = cohort()
    (x, alpha), a = scores_of(rows), rows.drug.to_numpy()
    balance = fitted(rows).balance("att")
    assert list(balance["variable"]) == ["age", "stage", "stage", "stage"]
    assert list(balance["level"][1:]) == ["I", "II", "III"]
    for place, values, ddof in [(0, rows.age, 1), (3, (rows.stage == "III") * 1, 0)]:
        spread = np.sqrt(values.groupby(a).var(ddof=ddof).mean())
        for column, w in [("before", 1), ("after", WEIGHTS["att"](a, expit(x @ alpha)))]:
            gap = np.average(values, weights=w * a) - np.average(values, weights=w * (1 - a))
            assert balance[column][place] == pytest.approx(abs(gap) / spread)
    assert fitted(rows).balance("overlap")["after"].max() < 1e-7  # These weights balance the means exactly.


def test_without_overlap_the_interval_is_withheld():
    fit = fitted(cohort(confounding=3.5))
    with pytest.warns(UserWarning, match="'overlap'"):
        frame = fit.propensity()
    assert frame["estimate"].notna().all() and frame[["conf_low", "conf_high", "p_value"]].isna().all(
        axis=None
    )
    assert fit.propensity("overlap").notna().all(axis=None)


def test_confounding_that_matching_leaves_widens_the_interval():
    """Many partners lie at the caliper's lower edge here, since the exposed outnumber them."""
    rows = cohort(2000, confounding=2)
    x, alpha = scores_of(rows)
    pairs = greedy((x @ alpha).round(9), rows.drug.to_numpy() == 1)
    events, log_odds = rows.y.to_numpy()[pairs], (x @ alpha)[pairs]
    arms = np.repeat(np.eye(2), pairs.shape[1], axis=0)
    slope = sm.OLS(events.ravel(), np.column_stack([log_odds.ravel(), arms])).fit().params[0]
    bias, variance = slope * np.diff(log_odds, axis=0).mean(), np.diff(events, axis=0).var() / pairs.shape[1]
    assert bias**2 > 0.09 * variance
    difference = fitted(rows).propensity("match").iloc[0]
    margin = stats.norm.ppf(0.975) * np.sqrt(0.91 * variance + bias**2)
    assert difference["conf_high"] - difference["estimate"] == pytest.approx(margin)


def test_a_level_that_nobody_exposed_has_only_stops_the_effect_in_everyone():
    rows = cohort()
    rows.loc[rows.index[rows.drug == 0][:12], "stage"] = "IV"
    with pytest.raises(lr.LogitReportError, match=r"'stage' in 12 of 600.*'overlap'"):
        fitted(rows).propensity()
    for approach in ("att", "overlap", "match"):
        figures = [
            fitted(some).propensity(approach).drop(columns="nobs")
            for some in (rows, rows[rows.stage != "IV"])
        ]
        pd.testing.assert_frame_equal(*figures, atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "options", "approach", "says"),
    [
        (FORMULA, {"exposure": "stage"}, "ate", "'stage' has 3"),
        (FORMULA, {"exposure": "age"}, "ate", "'age' is a measurement"),
        (FORMULA, {"exposure": None}, "ate", "exposure="),
        (FORMULA, {}, "ipw", "'overlap'"),
        (FORMULA, {"study": "case-control"}, "ate", "case-control"),
        (FORMULA, {"cluster": "unit"}, "match", "across clusters"),
        ("y ~ drug", {}, "ate", "confounders"),
        ("stage ~ drug + age", {}, "ate", "two values"),
        (f"{FORMULA} + dose", {}, "overlap", "predicted perfectly by .*'dose'"),
        (f"{FORMULA} + (1 | unit)", {}, "ate", "cluster="),
    ],
)
def test_a_refusal_names_its_cause(formula, options, approach, says):
    rows = cohort().assign(dose=lambda rows: rows.drug * (1 + rows.w))
    with pytest.raises(lr.LogitReportError, match=says):
        lr.fit(formula, rows, **{"exposure": "drug"} | options).propensity(approach)
