"""Every objective's derivatives, against numerical ones, on seeded random problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from logit_report.blocks.matrix import Indicators, Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Memory
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.methods.firth import Firth
from logit_report.families import Binary, Multinomial, Ordinal

FAMILIES = [Binary(), Multinomial(3), Multinomial(5), Ordinal(2), Ordinal(4)]
ROWS, WIDTH = 90, 8

pytestmark = pytest.mark.parametrize("seed", range(4))
every_family = pytest.mark.parametrize("family", FAMILIES, ids=repr)


def random_block(family, rng):
    """Numbers, a factor and slopes within another; half the blocks have weights and an offset."""
    dense = np.vstack([np.ones(ROWS), rng.normal(size=(2, ROWS))])
    factor = Indicators(rng.integers(3, size=ROWS), 3)
    slopes = Indicators(rng.integers(4, size=ROWS), 4, rng.normal(size=ROWS))
    matrix = Matrix(dense, (factor, slopes), layout=np.array([0, 4, 5, 1, 7, 8, 9, 2]))
    extras = {"weight": rng.uniform(0.2, 3, ROWS), "offset": rng.normal(size=ROWS)} if rng.integers(2) else {}
    y = rng.integers(family.outcomes, size=ROWS).astype(np.int8)
    return Block(Rows({}, np.arange(ROWS), y, **extras), matrix, {})


def random_problem(family, seed, kind=Likelihood):
    rng = np.random.default_rng(seed)
    objective = kind(family, Memory([random_block(family, rng) for _ in range(2)]), WIDTH, hessian_cost=0)
    beta = rng.normal(0, 0.08, (family.equations, WIDTH))
    beta[:, 0] += 1.5 - 2 * np.arange(family.equations)  # keeps ordinal cut points in order
    return objective, beta.ravel()


def derivative(function, beta, step=1e-5):
    moves = step * np.eye(len(beta))
    return np.array([(function(beta + move) - function(beta - move)) / (2 * step) for move in moves])


@every_family
def test_gradient_is_the_derivative_of_the_loss(family, seed):
    objective, beta = random_problem(family, seed)
    expected = derivative(lambda at: objective.at(at).loss, beta)
    assert_allclose(objective.at(beta).gradient, expected, atol=1e-6)


@every_family
def test_curvature_is_the_derivative_of_the_gradient(family, seed):
    objective, beta = random_problem(family, seed)
    expected = derivative(lambda at: objective.at(at).gradient, beta)
    assert_allclose(objective.at(beta, curvature=True).curvature, expected, atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES[:3], ids=repr)
def test_firth_adds_half_the_log_determinant_and_its_derivative(family, seed):
    firth, beta = random_problem(family, seed, Firth)
    plain = firth.unpenalised().at(beta, curvature=True)
    assert_allclose(firth.at(beta).loss, plain.loss - np.linalg.slogdet(plain.curvature)[1] / 2)
    expected = derivative(lambda at: firth.at(at).loss, beta)
    assert_allclose(firth.at(beta).gradient, expected, atol=1e-6)


@every_family
def test_loglik_and_jacobian_agree_with_the_probabilities(family, seed):
    rng = np.random.default_rng(seed)
    eta = -np.sort(rng.normal(0, 3, (family.equations, ROWS)), axis=0)
    y = rng.integers(family.outcomes, size=ROWS)
    probabilities = family.probabilities(eta)
    assert_allclose(probabilities.sum(axis=0), 1)
    assert_allclose(np.exp(family.loglik_and_score(eta, y)[0]), probabilities[y, np.arange(ROWS)])
    expected = derivative(lambda shift: family.probabilities(eta + shift[:, None]), np.zeros(len(eta)))
    assert_allclose(family.jacobian(eta), expected.swapaxes(0, 1), atol=1e-9)


@pytest.mark.parametrize(
    ("twin", "kind"), [(Multinomial(2), Likelihood), (Multinomial(2), Firth), (Ordinal(2), Likelihood)]
)
def test_two_outcomes_are_the_binary_model(twin, kind, seed):
    objective, beta = random_problem(Binary(), seed, kind)
    binary = objective.at(beta, curvature=True)
    other = random_problem(twin, seed, kind)[0].at(beta, curvature=True)
    for part in ("loss", "gradient", "curvature"):
        assert_allclose(getattr(other, part), getattr(binary, part), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("family", [Binary(), Multinomial(2), Ordinal(2)], ids=repr)
def test_digits_are_kept_far_into_both_tails(family, seed):
    rng = np.random.default_rng(seed)
    sign, eta = rng.choice([-1, 1], 500), rng.normal(size=500) * 10 ** rng.uniform(-3, 4, 500)
    y = (sign > 0).astype(np.int8)
    loglik, score = family.loglik_and_score(eta[None], y)
    weights = family.curvature(eta[None], y)[0, 0]
    assert_allclose(loglik, special.log_expit(sign * eta), rtol=1e-13, atol=1e-300)
    assert_allclose(score[0], sign * special.expit(-sign * eta), rtol=1e-13, atol=1e-300)
    assert_allclose(weights, special.expit(eta) * special.expit(-eta), rtol=1e-13, atol=1e-300)


@pytest.mark.parametrize("family", [Binary(), Multinomial(2)], ids=repr)
@pytest.mark.parametrize(
    ("centre", "spread"), [(0, 1), (6, 1), (40, 5), (-30, 5), (0, 1000)], ids="{:g}".format
)
def test_the_loglik_keeps_its_digits(family, centre, spread, seed):
    """From rows that are all fitted nearly perfectly, to those whose probabilities underflow."""
    rng = np.random.default_rng(seed)
    sign, margin = rng.choice([-1, 1], 500), rng.normal(centre, spread, 500)
    with np.errstate(all="ignore"):
        loglik, score = family.loglik_and_score(sign * margin[None], (sign > 0).astype(np.int8))
    assert_allclose(loglik, special.log_expit(margin), rtol=1e-13, atol=1e-290)
    assert_allclose(score[0], sign * special.expit(-margin), rtol=1e-13, atol=1e-290)


@pytest.mark.parametrize("family", [Binary(), Multinomial(4)], ids=repr)
@pytest.mark.parametrize(
    ("centre", "spread"), [(0, 1), (9, 1), (40, 5), (-30, 5), (-100, 1), (0, 1000)], ids="{:g}".format
)
def test_the_total_keeps_its_digits(family, centre, spread, seed):
    """Each row's own outcome leads the others by about `centre`."""
    rng = np.random.default_rng(seed)
    y, rows = rng.integers(family.outcomes, size=500), np.arange(500)
    full = rng.normal(0, spread, (family.outcomes, 500))
    full[y, rows] += centre
    against = full - full[y, rows]
    against[y, rows] = -np.inf
    weights = rng.lognormal(size=500)
    with np.errstate(all="ignore"):
        total, _ = family.total_loglik_and_score(full[1:] - full[0], y.astype(np.int8), None)
        weighted, _ = family.total_loglik_and_score(full[1:] - full[0], y.astype(np.int8), weights)
    expected = special.log_expit(-special.logsumexp(against, axis=0))
    assert_allclose([total, weighted], [expected.sum(), expected @ weights], rtol=1e-12)
