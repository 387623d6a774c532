"""Both solvers, against stored answers from R and against a Newton fit that is written out here."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import logit_report as lr
from logit_report.estimation import likelihood
from logit_report.estimation.solver import descent

REFERENCE = Path(__file__).parents[1] / "cases" / "reference"
BIRTHWT = REFERENCE / "data" / "birthwt.csv"
LBW = REFERENCE / "data" / "lbw.csv"
SOLVERS = ["preconditioned", "plain"]
ORDINARY = [
    "affairs_offset",
    "anes96_multinomial",
    "apiclus1_weights_cluster",
    "birthwt_interaction",
    "birthwt_no_intercept",
    "endometrial_firth",
    "esoph_trials",
    "flchain_rare",
    "housing_ordinal",
    "psid_badly_scaled",
    "verbagg_many_levels",
]


def assert_reaches(coefficients, estimates, errors):
    assert_allclose((coefficients["estimate"] - estimates) / errors, 0, atol=1e-6)
    assert_allclose(coefficients["std_error"], errors, rtol=1e-6)


@pytest.mark.parametrize("name", ORDINARY)
def test_plain_solver_reaches_the_maximum_with_its_defaults(name):
    case = json.loads((REFERENCE / "cases" / f"{name}.json").read_text(encoding="utf-8"))
    fit = lr.fit(case["formula"], REFERENCE / "data" / case["data"], solver="plain", **case["options"])
    expected = pd.DataFrame(case["expect"]["coefficients"])
    keys = dict.fromkeys(expected.filter(["outcome", "term"]), str)
    both = fit.coefficients().astype(keys).merge(expected, on=list(keys), suffixes=("", "_r"))
    assert len(both) == len(expected)
    assert_reaches(both, both["estimate_r"], both["std_error_r"])


def test_plain_history_is_the_textbook_rule_from_zero():
    table = pd.read_csv(BIRTHWT)
    history = lr.fit("low ~ age + lwt", table, solver="plain", learning_rate=0.5).history()
    columns, y = table[["age", "lwt"]].to_numpy(), table["low"].to_numpy()
    x = np.column_stack([np.ones(len(y)), (columns - columns.mean(axis=0)) / columns.std(axis=0)])
    beta = np.zeros(3)
    for step in history.head(20).itertuples():
        p = special.expit(x @ beta)
        gradient = x.T @ (p - y) / len(y)
        assert step.loss == pytest.approx(-np.log(np.where(y, p, 1 - p)).mean(), rel=1e-12)
        assert step.gradient_norm == pytest.approx(np.linalg.norm(gradient), rel=1e-10)
        beta -= 0.5 * gradient


@pytest.mark.parametrize("solver", SOLVERS)
def test_history_falls_to_the_mean_loss(solver):
    fit = lr.fit("low ~ age + lwt + race + smoke", BIRTHWT, solver=solver)
    history, statistics = fit.history(), fit.statistics()
    assert history["step"].tolist() == list(range(len(history)))
    assert (history["loss"].diff().dropna() <= 1e-15).all()
    assert history["loss"].iloc[-1] == pytest.approx(-statistics["loglik"] / statistics["nobs"], rel=1e-12)
    assert history["gradient_norm"].iloc[-1] < 1e-7 < history["gradient_norm"].iloc[0]


@pytest.mark.parametrize("solver", SOLVERS)
def test_too_few_steps_raise_with_the_history(solver):
    with pytest.raises(lr.ConvergenceError, match=r"after 2 steps.*standard errors.*max_steps=") as raised:
        lr.fit("low ~ age + lwt + race + smoke", BIRTHWT, solver=solver, max_steps=2)
    assert raised.value.history["step"].tolist() == [0, 1, 2]


def test_too_large_a_learning_rate_is_named():
    with pytest.raises(lr.ConvergenceError, match="learning_rate=50 is too large") as raised:
        lr.fit("low ~ age + lwt", BIRTHWT, solver="plain", learning_rate=50, max_steps=100)
    assert raised.value.history["loss"].iloc[1] > raised.value.history["loss"].iloc[0]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("low ~ age + lwt", {"learning_rate": 9}),
        ("low ~ age + lwt", {"learning_rate": 1e300}),
        ("low ~ age + lwt", {"learning_rate": 1e6, "method": "firth"}),
        ("race ~ age + lwt", {"learning_rate": 1e6, "ordinal": ["white", "other", "black"]}),
    ],
    ids=str,
)
def test_an_unstable_learning_rate_is_given_up_soon(formula, options):
    with pytest.raises(lr.ConvergenceError, match="is too large") as raised:
        lr.fit(formula, BIRTHWT, solver="plain", **options)
    assert raised.value.history["step"].max() <= 2000


def test_a_learning_rate_that_overshoots_only_at_first_arrives():
    table = large_table(0, intercept=-3).head(500)
    fit = lr.fit("y ~ a", table, solver="plain", learning_rate=50)
    assert (fit.history()["loss"].diff() > 1e-3).any()
    assert_reaches(fit.coefficients(), *newton(np.column_stack([np.ones(500), table["a"]]), table["y"]))


@pytest.fixture
def hessians(monkeypatch):
    """The coefficients at which the Hessian has been formed."""
    formed, at = [], likelihood.Likelihood.at

    def counting(self, beta, curvature=False):
        if curvature:
            formed.append(beta)
        return at(self, beta, curvature)

    monkeypatch.setattr(likelihood.Likelihood, "at", counting)
    return formed


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("low ~ age + lwt + race + smoke + ht + ui", {}),
        ("race ~ age + lwt + smoke", {}),
        ("race ~ age + lwt + smoke", {"ordinal": ["white", "other", "black"]}),
    ],
    ids=["binary", "multinomial", "ordinal"],
)
def test_a_small_fit_forms_the_hessian_only_at_its_end(formula, options, hessians):
    """Once to certify the maximum, and once more for the covariance after the closing step."""
    fit = lr.fit(formula, BIRTHWT, **options)
    assert len(fit.history()) > 5
    assert len(hessians) == 2
    assert_allclose(hessians[0], hessians[1], atol=1e-6)


def test_a_stalled_descent_renews_its_preconditioner(hessians):
    """With so skewed a predictor, the curvature at the start says little about that at the maximum."""
    rng = np.random.default_rng(0)
    x = np.exp(3 * rng.normal(size=(200, 2)))
    y = (x @ [0.5, -0.5] + rng.logistic(size=200) > 0).astype(int)
    fit = lr.fit("y ~ a + b", {"a": x[:, 0], "b": x[:, 1], "y": y})
    assert 2 < len(hessians) < len(fit.history()) / 2
    assert_reaches(fit.coefficients(), *newton(np.column_stack([np.ones(200), x]), y))


@pytest.mark.parametrize("name", ["birthwt_interaction", "anes96_multinomial", "housing_ordinal"])
def test_plain_solver_never_takes_a_step_of_the_default_one(name, monkeypatch):
    monkeypatch.setattr(descent.Preconditioned, "step", lambda *_: pytest.fail("a preconditioned step"))
    test_plain_solver_reaches_the_maximum_with_its_defaults(name)


def test_plain_solver_descends_on_the_limit_of_separated_data():
    """Everyone with NV = 1 has the event, so the other slopes are those of the remaining rows."""
    table = pd.read_csv(REFERENCE / "data" / "endometrial.csv")
    coefficients = lr.fit("HG ~ PI + EH + NV", table, solver="plain").coefficients()
    rest = table[table["NV"] == 0]
    assert coefficients["estimate"].iloc[-1] == np.inf
    x = np.column_stack([np.ones(len(rest)), rest[["PI", "EH"]]])
    assert_reaches(coefficients.iloc[:-1], *newton(x, rest["HG"].to_numpy()))


def test_plain_solver_reaches_firths_estimates_on_separated_data():
    """In a 2 × 2 table, Firth's method adds ½ to every cell."""
    table = {"x": [0] * 7 + [1] * 12, "y": [0] * 7 + [1] * 12}
    coefficients = lr.fit("y ~ x", table, solver="plain", method="firth").coefficients()
    assert_allclose(coefficients["estimate"], np.log([0.5 / 7.5, 12.5 * 7.5 / 0.25]), atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_standard_errors_have_the_digits_that_stata_prints(solver):
    table = pd.read_csv(LBW)
    fit = lr.fit("low ~ age + lwt + C(race) + smoke + ptl + ht + ui", table, solver=solver)
    errors = fit.coefficients().set_index("term")["std_error"]
    assert f"{errors['C(race)[T.3]']:.7f}" == "0.4391532"


def newton(x, y):
    """Estimates and standard errors of a multinomial model, one equation after the other."""
    observed = np.eye(y.max() + 1)[y, 1:]
    equations = range(observed.shape[1])
    beta = np.zeros((len(equations), x.shape[1]))
    for _ in range(100):
        p = special.softmax(np.pad(x @ beta.T, ((0, 0), (1, 0))), axis=1)[:, 1:]
        hessian = np.block(
            [[x.T * (p[:, a] * ((a == b) - p[:, b])) @ x for b in equations] for a in equations]
        )
        step = np.linalg.solve(hessian, ((observed - p).T @ x).ravel())
        beta += step.reshape(beta.shape) / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-10:
            return beta.ravel(), np.sqrt(np.linalg.inv(hessian).diagonal())
    raise AssertionError("Newton's method has not converged")


def large_table(seed, outcomes=2, intercept=-0.5, rare_level=0, rare_flag=0, heavy_tails=False):
    """Enough rows that the descent starts from a sample."""
    rng, rows = np.random.default_rng(seed), 50_000
    numbers = rng.normal(size=(rows, 3)).cumsum(axis=1) / 2
    level = rng.integers(4, size=rows)
    level[:rare_level] = 4
    flag = np.arange(rows)[::-1] < (rare_flag or rows / 2)
    eta = intercept + np.column_stack([numbers, level / 3, flag]) @ rng.normal(0, 0.4, (5, outcomes - 1))
    y = (np.pad(eta, ((0, 0), (1, 0))) + rng.gumbel(size=(rows, outcomes))).argmax(axis=1)
    if heavy_tails:
        numbers[:, 2] = np.exp(2 * numbers[:, 2])
    return pd.DataFrame(numbers, columns=list("abc")).assign(flag=flag * 1.0, level=level, y=y)


@pytest.mark.parametrize("order", [[], ["y", "a"], ["level", "c"]], ids="+".join)
@pytest.mark.parametrize(
    "features",
    [{}, {"intercept": -7}, {"rare_level": 25}, {"rare_flag": 20}, {"heavy_tails": True}, {"outcomes": 4}],
    ids=str,
)
def test_large_tables_reach_the_maximum(features, order):
    table = large_table(len(order) and len(order[0]), **features)
    table = table.sort_values(order) if order else table
    x = np.column_stack(
        [np.ones(len(table)), table[["a", "b", "c", "flag"]], pd.get_dummies(table["level"], drop_first=True)]
    )
    fit = lr.fit("y ~ a + b + c + flag + C(level)", table)
    assert_reaches(fit.coefficients(), *newton(x, table["y"].to_numpy()))
    assert len(fit.history()) < 30


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize("outlier", [1e7, 1e9])
def test_an_outlier_on_its_own_side_changes_nothing(outlier, outcomes):
    """At the maximum it has no weight, though on the way there it carries most of the curvature."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=60)
    y = (np.outer(x, range(outcomes)) + rng.gumbel(size=(60, outcomes))).argmax(axis=1)
    fit = lr.fit("y ~ x", {"x": [*x, outlier], "y": [*y, outcomes - 1]})
    assert_reaches(fit.coefficients(), *newton(np.column_stack([np.ones(60), x]), y))


def test_a_separated_level_that_the_sample_hardly_sees_is_found():
    table = large_table(0, rare_level=3)
    table.loc[table["level"] == 4, "y"] = 0
    coefficients = lr.fit("y ~ a + b + C(level)", table).coefficients()
    rest = table[table["level"] < 4]
    x = np.column_stack(
        [np.ones(len(rest)), rest[["a", "b"]], pd.get_dummies(rest["level"], drop_first=True)]
    )
    assert coefficients["estimate"].iloc[-1] == -np.inf
    assert_reaches(coefficients.iloc[:-1], *newton(x, rest["y"].to_numpy()))
