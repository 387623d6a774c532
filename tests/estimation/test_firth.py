"""Firth's penalised likelihood can have several maxima. The fit must be the highest."""

import mpmath
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

import logit_report as lr
from logit_report.support.bordered import inverse_and_log_determinant


def penalised_logliks(betas, x, y):
    """For many coefficient matrices, each equations × columns, at once."""
    eta = x @ betas.transpose(0, 2, 1)
    log_p = log_softmax(np.concatenate([0 * eta[..., :1], eta], axis=2), axis=2)
    p = np.exp(log_p[..., 1:])
    weights = p[..., None] * (np.eye(p.shape[2]) - p[:, :, None])
    information = np.tensordot(weights, x[:, :, None] * x[:, None], (1, 0)).transpose(0, 1, 3, 2, 4)
    sign, log_determinant = np.linalg.slogdet(information.reshape(len(betas), betas[0].size, -1))
    return np.where(sign > 0, log_p[:, np.arange(len(y)), y].sum(axis=1) + log_determinant / 2, -np.inf)


def climb(x, y, random, starts=30):
    """The heights that random steps reach from scattered starts. Steps grow while they succeed."""
    betas = random.normal(size=(starts, y.max(), x.shape[1])) * np.geomspace(0.01, 3, starts)[:, None, None]
    heights, strides = penalised_logliks(betas, x, y), np.full(starts, 0.1)
    for _ in range(200):
        trials = betas + strides[:, None, None] * (np.abs(betas) + 0.05) * random.normal(size=betas.shape)
        reached = penalised_logliks(trials, x, y)
        rose = reached > heights
        betas[rose], heights[rose] = trials[rose], reached[rose]
        strides *= np.where(rose, 1.5, 0.9)
    return heights


@pytest.mark.parametrize(("outcomes", "seed"), [(outcomes, seed) for outcomes in (2, 3) for seed in range(8)])
def test_no_other_start_leads_higher(outcomes, seed):
    """The tables are small, separated or nearly so, and have an outlier."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(16, 1))
    values[0] *= 30
    y = np.argmax(
        4 * values * np.arange(outcomes) - [0, 0, 2][:outcomes] + random.gumbel(size=(16, outcomes)), axis=1
    )
    y = np.unique(y, return_inverse=True)[1]
    x = np.column_stack([np.ones(16), values])
    beta = lr.fit_arrays(values, y, method="firth").coefficients().estimate.to_numpy()
    assert penalised_logliks(beta.reshape(1, -1, 2), x, y)[0] > climb(x, y, random).max() - 1e-7


@pytest.mark.parametrize("seed", [6, 8, 24])
def test_the_maximum_does_not_depend_on_the_baseline(seed):
    """An outlier can make a maximum of its own between any two outcomes."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(30, 2))
    x[0] *= 200
    y = np.argmax(x @ [[0, 6, 7], [0, 1, 2]] + random.gumbel(size=(30, 3)), axis=1)
    fits = [lr.fit_arrays(x, (y + turn) % 3, method="firth") for turn in range(3)]
    assert np.ptp([fit.statistics()["penalized_loglik"] for fit in fits]) < 1e-6


@pytest.mark.parametrize("levels", [slice(1, 61), slice(4, 64), slice(0, 0)])
def test_a_bordered_matrix_is_inverted_like_any_other(levels):
    x = np.random.default_rng(0).normal(size=(300, 64))
    x[:, levels] *= np.arange(300)[:, None] % 60 == np.arange(levels.stop - levels.start)
    inverse, log_determinant = inverse_and_log_determinant(x.T @ x)
    np.testing.assert_allclose(inverse, np.linalg.inv(x.T @ x), atol=1e-12)
    assert log_determinant == pytest.approx(np.linalg.slogdet(x.T @ x)[1])


def to_fifty_digits(x, y, start):
    """Solves Firth's score equations, in which each row gains half its leverage as events and non-events."""
    with mpmath.workdps(50):
        x, beta, step = mpmath.matrix(x.tolist()), mpmath.matrix(start.tolist()), [1]
        while mpmath.norm(step) > 1e-14:
            p = [1 / (1 + mpmath.exp(-eta)) for eta in x * beta]
            weighted = mpmath.matrix(
                [[v * q * (1 - q) for v in row] for q, row in zip(p, x.tolist(), strict=True)]
            )
            inverse = (x.T * weighted) ** -1
            spread = x * inverse
            leverages = [mpmath.fdot(spread[i, :], weighted[i, :]) for i in range(x.rows)]
            residuals = [int(own) - q + h * (0.5 - q) for own, q, h in zip(y, p, leverages, strict=True)]
            step = inverse * (x.T * mpmath.matrix(residuals))
            beta += step
        return np.array(beta.tolist(), float).ravel()


@pytest.mark.parametrize("steepness", [0, 1, 4, 7])
def test_estimates_have_ten_digits(steepness):
    random = np.random.default_rng(steepness)
    values = random.normal(size=(20, 2))
    y = (steepness * values[:, 0] + random.logistic(size=20) > 0) * 1
    beta = lr.fit_arrays(values, y, method="firth").coefficients().estimate.to_numpy()
    np.testing.assert_allclose(
        beta, to_fifty_digits(np.column_stack([np.ones(20), values]), y, beta), rtol=1e-10
    )


@pytest.mark.parametrize("outcomes", [2, 3])
def test_the_penalised_loglik_is_that_of_the_formulas_own_columns(outcomes):
    random = np.random.default_rng(0)
    values, y = random.normal(200, 50, (40, 1)), random.integers(outcomes, size=40)
    fit = lr.fit_arrays(values, y, method="firth")
    beta = fit.coefficients().estimate.to_numpy().reshape(1, -1, 2)
    expected = penalised_logliks(beta, np.column_stack([np.ones(40), values]), y)[0]
    assert fit.statistics()["penalized_loglik"] == pytest.approx(expected, abs=1e-8)


def over_many_magnitudes(seed):
    """Predictors that span up to ten powers of ten, and all but separate the outcomes."""
    random = np.random.default_rng(seed)
    shape = random.choice([30, 100, 400]), random.integers(1, 4)
    x = random.lognormal(0, random.choice([2, 3, 4]), shape) * random.choice([1, -1], shape, p=[0.8, 0.2])
    eta = x @ random.normal(size=shape[1]) * random.choice([3, 30])
    return x, (eta + random.logistic(size=len(x)) > 1) * 1


def test_a_higher_maximum_at_steeper_slopes_is_found():
    """A search without the steeper starts ends at a penalised log-likelihood that is lower by 1.7."""
    x, y = over_many_magnitudes(64)
    beta = lr.fit_arrays(x, y, method="firth").coefficients().estimate.to_numpy()
    design = np.column_stack([np.ones(len(x)), x])

    def loss(trial):
        with np.errstate(all="ignore"):
            return min(-penalised_logliks(trial[None, None], design, y)[0], 1e6)

    others = [minimize(loss, times * beta, method="Nelder-Mead").fun for times in (0.5, 2, 5)]
    assert loss(beta) < min(others) + 1e-6


@pytest.mark.parametrize("seed", [4, 45])
def test_rounding_in_the_penalty_does_not_stall_the_descent(seed):
    assert len(lr.fit_arrays(*over_many_magnitudes(seed), method="firth").history()) < 100
