"""One estimator of variance serves every figure of a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import logit_report as lr
from logit_report.estimation import variance

DESIGN = {"weights": "w", "strata": "h", "cluster": "psu"}


def sample(seed=0, rows=900, units=24):
    rng = np.random.default_rng(seed)
    psu = rng.integers(units, size=rows)
    table = pd.DataFrame({"psu": psu, "h": psu // 3, "w": rng.lognormal(0, 0.4, rows)})
    table = table.assign(
        x=rng.normal(size=rows), t=rng.choice(["no", "yes"], rows), s=rng.choice(["f", "m"], rows)
    )
    latent = 0.7 * table["x"] + 0.6 * (table["t"] == "yes") + rng.normal(0, 0.6, units)[psu]
    return table.assign(y=(latent + rng.logistic(size=rows) > 0.5) * 1, arm=np.array(list("abc"))[psu % 3])


class Quadrupled(variance.Estimator):
    """A stand-in from outside the package, which implements just what it must."""

    @staticmethod
    def applies(options):
        return bool(options.strata)

    def of_total(self, source, influence):
        usual = variance.Linearised(self.dataset).of_total(source, influence)
        return replace(usual, matrix=4 * usual.matrix)


def width(frame, scale=np.log, low="conf_low", high="conf_high"):
    return scale(frame[high]) - scale(frame[low])


ERRORS = {
    "coefficients": lambda fit: fit.coefficients()["std_error"],
    "crude": lambda fit: width(fit.crude()),
    "subgroups": lambda fit: width(fit.subgroups()),
    "predictions": lambda fit: width(fit.predict(interval=True), special.logit),
    "marginal effects": lambda fit: fit.marginal_effects()["std_error"],
    "risks": lambda fit: fit.adjusted_risks("t")["std_error"],
    "score tests": lambda fit: fit.term_tests("score")["statistic"] ** -0.5,
    "table 1, t": lambda fit: 1 / fit.characteristics().query("variable == 'x'")["statistic"],
    "table 1, χ²": lambda fit: fit.characteristics().query("variable != 'x'")["statistic"] ** -0.5,
    "auc": lambda fit: width(fit.performance(), special.logit, "auc_low", "auc_high"),
    "new rows": lambda fit: width(
        fit.evaluate(sample(1)).performance(), special.logit, "auc_low", "auc_high"
    ),
}


def test_four_times_the_variance_doubles_every_standard_error(monkeypatch, tmp_path):
    def errors():
        fit = lr.fit("y ~ t + x + s", sample(), exposure="t", subgroups=["s"], **DESIGN)
        return fit, {name: np.atleast_1d(of(fit)) for name, of in ERRORS.items()}

    _, usual = errors()
    monkeypatch.setattr(variance, "ESTIMATORS", [Quadrupled, *variance.ESTIMATORS])
    fit, doubled = errors()
    for name in ERRORS:
        assert np.isfinite(usual[name]).all(), name
        assert_allclose(doubled[name], 2 * usual[name], rtol=1e-6, err_msg=name)
    assert "Taylor linearisation" in fit.report().to_markdown()


def test_strata_without_a_used_row_cost_no_degree_of_freedom():
    table = sample()
    assert lr.fit("y ~ x", table, subset="h < 5", **DESIGN).statistics()["design_df"] == 15 - 5
    rows = lr.fit("y ~ x", table, subset="h < 5", weights="w", strata="h").statistics()
    assert rows["design_df"] == (table["h"] < 5).sum() - 5


def test_a_factor_of_clusters_gets_the_score_test_and_one_contrast_keeps_wald_s():
    fit = lr.fit("y ~ x + arm", sample(), cluster="psu")
    usual, wald, score = (fit.term_tests(*test)["p_value"] for test in ([], ["wald"], ["score"]))
    assert usual.tolist() == [wald[0], score[1]]
    assert usual[0] == pytest.approx(fit.coefficients()["p_value"][1])
    assert not np.isclose(wald, score, rtol=0.01, atol=0).any()


@pytest.fixture(scope="module")
def fit():
    return lr.fit("y ~ x + arm + (1 | psu)", sample(rows=500, units=9))


class TestFewGroups:
    def test_a_group_level_coefficient_is_referred_to_the_groups(self, fit):
        found = fit.coefficients().set_index("term")
        arms, t = found.iloc[2:], stats.t(9 - 3)
        assert_allclose(arms["p_value"], 2 * t.sf(arms["statistic"].abs() * np.sqrt(6 / 9)))
        assert_allclose(
            arms["conf_high"] - arms["estimate"], t.ppf(0.975) * arms["std_error"] / np.sqrt(6 / 9)
        )
        assert found["p_value"]["x"] == pytest.approx(2 * stats.norm.sf(found["statistic"]["x"]))
        assert "t and F on 6 degrees" in fit.table().to_markdown()

    def test_so_are_its_joint_tests(self, fit):
        wald, lr_test = fit.term_tests().iloc[-1], fit.term_tests("lr").iloc[-1]
        assert wald["p_value"] == pytest.approx(stats.f.sf(wald["statistic"] * 6 / 9 / 2, 2, 6))
        assert lr_test["p_value"] == pytest.approx(
            stats.f.sf(np.expm1(lr_test["statistic"] / 9) * 6 / 2, 2, 6)
        )

    def test_a_coefficient_for_every_group_leaves_no_p(self):
        found = lr.fit("y ~ x + C(psu) + (1 | psu)", sample(rows=300, units=4)).coefficients()
        assert found["p_value"].notna().tolist() == (found["term"] == "x").tolist()
