"""A method of estimation from outside the package gets right answers by the general path."""

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, prose
from scipy.optimize import minimize
from scipy.special import expit

import logit_report as lr
from logit_report.estimation import methods
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.methods import Method, Optimum
from logit_report.estimation.solver.problem import Problem

BIRTHS = pd.read_csv(ROOT / "examples/birthwt.csv").assign(ward=lambda d: d.index % 10)
FORMULA, STRENGTH = "low ~ age + race + smoke", 4.0


class RidgeMethod(Method):
    """Subtracts STRENGTH / 2 times the sum of the squared slopes from the log-likelihood."""

    name = keyword = "ridge"
    is_penalised = True

    def estimate(self, dataset, design, blocks):
        problem = Problem.of(dataset, design, blocks)
        plain, slopes = problem.likelihood, problem.design.to_raw[1:]
        penalty = STRENGTH * slopes.T @ slopes

        class Penalised(Likelihood):
            def at(self, beta, curvature=False):
                loss, gradient, information = self._sums(beta, curvature)
                information = information + penalty if curvature else None
                return self._point(
                    beta, loss + beta @ penalty @ beta / 2, gradient + penalty @ beta, information
                )

            def unpenalised(self):
                return self.rowwise

        objective = Penalised(plain.family, plain.blocks, plain.width, 0, plain.free)
        descent = objective.minimise(problem.null_beta, certify=True)
        return Optimum(problem.design, objective, problem.null_beta, descent.point, descent.history)


@pytest.fixture
def ridge(monkeypatch):
    monkeypatch.setattr(methods, "METHODS", [*methods.METHODS, RidgeMethod()])
    return lr.fit(FORMULA, BIRTHS, method="ridge")


def ridge_ratios(*names):
    columns = pd.get_dummies(BIRTHS[list(names)], drop_first=True).to_numpy(float)
    x, y = np.column_stack([np.ones(len(BIRTHS)), columns - columns.mean(axis=0)]), BIRTHS.low.to_numpy()

    def loss(beta):
        eta, pull = x @ beta, STRENGTH * np.append(0, beta[1:])
        return np.sum(np.logaddexp(0, eta) - y * eta) + pull @ beta / 2, (expit(eta) - y) @ x + pull

    return np.exp(minimize(loss, np.zeros(x.shape[1]), jac=True, tol=1e-10).x[1:])


def test_its_ratios_are_its_own_both_crude_and_adjusted(ridge):
    names = ["age", "race", "smoke"]
    np.testing.assert_allclose(ridge.contrasts()["odds_ratio"], ridge_ratios(*names), rtol=1e-6)
    crude = np.concatenate([ridge_ratios(name) for name in names])
    np.testing.assert_allclose(ridge.crude()["odds_ratio"], crude, rtol=1e-6)


def test_it_gets_a_whole_report(ridge, tmp_path):
    (tmp_path / "en.toml").write_text(
        '[estimation]\nridge = "Coefficients were shrunk by a ridge penalty."\n'
    )
    text = prose(ridge.report(templates=tmp_path))
    assert "shrunk by a ridge penalty" in text
    assert f"{ridge_ratios('smoke')[0]:.2f} (" in text
    assert "statsmodels has no counterpart" in text
    assert "Firth" not in text


def test_an_unknown_method_and_an_unsuitable_design_are_refused(ridge):
    with pytest.raises(lr.LogitReportError, match=r"cannot be 'lasso'.*'ridge'"):
        lr.fit(FORMULA, BIRTHS, method="lasso")
    with pytest.raises(lr.LogitReportError, match="not offered for this design"):
        lr.fit(FORMULA, BIRTHS, method="ridge", matched="ward")
