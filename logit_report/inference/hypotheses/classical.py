"""Tests terms and linear hypotheses, by the Wald, likelihood-ratio or score test."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from logit_report.data.dataset import Dataset
from logit_report.encoding.coding import Term
from logit_report.errors import ConvergenceError, LogitReportError, require_choice
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Likelihood
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.solver.descent import Descent, Point
from logit_report.estimation.variance import estimator_for
from logit_report.estimation.variance.pooled import pooled_test
from logit_report.families import Ordinal
from logit_report.inference.estimates.profile import loss_at_zero
from logit_report.inference.hypotheses.constraints import parse_constraints
from logit_report.inference.hypotheses.wald import wald_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, row_space
from logit_report.support.memo import once
from logit_report.support.progress import track

TESTS = {"wald": None, "lr": Need.LR_TESTS, "score": Need.SCORE_TESTS}


def term_tests(model: Model, test: str) -> pd.DataFrame:
    require_choice("test", test, [*TESTS, "auto"])
    if need := TESTS.get(test):
        model.require(need)
    results = {term.name: joint_test(model, [term], test) for term in track(model.terms, "Term tests")}
    records = [(name, result.df, result.statistic, result.p_value) for name, result in results.items()]
    return pd.DataFrame(records, columns=["term", "df", "statistic", "p_value"])


def valid_tests(model: Model) -> list[str]:
    return [test for test, need in TESTS.items() if need is None or model.provides(need)]


def joint_test(model: Model, terms: Sequence[Term], test: str) -> HypothesisTest:
    """The tests "lr" and "score" respect marginality: they leave out the interactions that hold a term."""
    return _joint_test(model, tuple(terms), test)


@once
def _joint_test(model: Model, terms: Sequence[Term], test: str) -> HypothesisTest:
    others = [other for other in model.terms if other not in terms]
    relatives = [other for other in others if len(other.factors) > 1 and any(map(other.contains, terms))]
    tested = model.testable(terms, beside=[other for other in others if other not in relatives])
    return contrast_test(model, tested, test, model.to_parameters[model.places_of(relatives)])


def contrast_test(
    model: Model, tested: Array, test: str = "auto", held: Array | None = None
) -> HypothesisTest:
    """Test that these independent contrasts are zero. "lr" and "score" keep those `held` at zero.

    "auto" is the test that keeps its level. That is Wald's, which agrees with the intervals, except for
    several contrasts under the cluster jackknife. Wald's is far too cautious there, so it is the score test.
    """
    if not len(tested) or test not in (*valid_tests(model), "auto"):
        return HypothesisTest(df=len(tested))
    if test == "auto" and _prefers_score_test(model, tested):
        with suppress(ConvergenceError):
            return replace(_score_test(model.fitted, tested, tested[:0]), is_score=True)
    if test in ("wald", "auto"):
        return wald_test(model, tested)
    model, held = model.fitted, tested[:0] if held is None else held
    if test == "score":
        return _score_test(model, tested, held)
    losses = lowest_loss(model, np.vstack([tested, held])), lowest_loss(model, held)
    return for_few_groups(model, tested, lr_test(*losses, len(tested)))


def raw_contrast_test(model: Model, rows: Array, test: str) -> HypothesisTest:
    """Test, in every equation, contrasts of the formula's own coefficients. They need not be independent."""
    used = np.flatnonzero(rows.any(axis=0))
    if not len(used):
        return HypothesisTest()
    scale = model.design.scale[used]
    spanned = row_space(rows[:, used] / scale) * scale
    return contrast_test(model, model.in_each_equation(spanned @ model.design.to_raw[used]), test)


def _prefers_score_test(model: Model, tested: Array) -> bool:
    if len(tested) == 1 or not model.provides(Need.SCORE_TESTS):
        return False
    return model.fitted.estimator.prefers_score_tests and not model.diverges(tested)


def _score_test(model: FittedModel, tested: Array, held: Array) -> HypothesisTest:
    if model.variance.rests_on_one_cluster(tested).any():
        return HypothesisTest(df=len(tested))
    null, point = restricted(model, np.vstack([tested, held]), certify=True)
    wider = model.likelihood.holding(held) if len(held) else model.likelihood
    added = wider.basis @ row_space(tested @ wider.basis).T
    (found,) = score_tests(null, null.for_score_test(point), [added], model.dataset)
    return HypothesisTest.of(found.statistic, len(tested), model.figures.get("design_df", np.inf))


def lr_test(narrow_loss: float, wide_loss: float, df: int) -> HypothesisTest:
    return HypothesisTest.of(float(np.maximum(2 * (narrow_loss - wide_loss), 0.0)), df)


def for_few_groups(model: Model, tested: Array, test: HypothesisTest) -> HypothesisTest:
    """Give a likelihood-ratio test the small-sample P, if its contrasts are group-level."""
    freedom = model.variance.freedom
    return freedom.of(tested).likelihood_ratio(test) if freedom and not model.diverges(tested) else test


def restricted(model: FittedModel, zero: Array, certify: bool = False) -> tuple[Likelihood, Point]:
    """Find the best fit with these combinations of slopes held at zero."""
    null = model.holding(zero)
    start, inverse = model.null_beta, None
    leaves_slopes = null.rank > model.family.equations
    if leaves_slopes and not model.separation:
        basis = row_space(zero)
        pull = model.bread @ basis.T
        nearby = model.beta - pull @ np.linalg.solve(basis @ pull, basis @ model.beta)
        # The quadratic approximation is a good start only while the restriction costs little.
        if (nearby - model.beta) @ model.curvature @ (nearby - model.beta) < model.loss / 4:
            start, inverse = nearby, null.inverse(model.curvature)
    descent = null.minimise(start, inverse, certify)
    if not np.isfinite(descent.point.loss):  # The start may have had cut points that cross.
        descent = null.minimise(model.null_beta, None, certify)
    return null, converged(descent)


def lowest_loss(model: FittedModel, zero: Array) -> float:
    if not len(zero):
        return model.loss
    return loss_at_zero(model, zero[0]) if len(zero) == 1 else restricted(model, zero)[1].loss


def converged(descent: Descent) -> Point:
    if not descent.converged:
        raise ConvergenceError(
            f"A restricted fit stopped about {descent.remaining:.2g} standard errors from its maximum. "
            "Use Wald tests and intervals, or method='firth'."
        )
    return descent.point


def score_tests(
    null: Likelihood, point: Point, additions: Sequence[Array], dataset: Dataset
) -> list[HypothesisTest]:
    """At the minimum of `null`, test each set of further directions (columns).

    With a sandwich this is the generalised score test. Directions that add nothing cost no degree of freedom.
    """
    assert point.curvature is not None and point.inverse is not None
    added = np.hstack(additions)
    # Scale by the Hessian's diagonal, as rounding error does, so that one threshold finds empty directions.
    added = added / np.sqrt((point.curvature.diagonal() + 1e-12) @ added**2)
    efficient = added - point.inverse @ (point.curvature @ added)
    score = point.full_gradient @ efficient
    information = efficient.T @ point.curvature @ efficient
    variance = estimator_for(dataset).of_score(null, point).of(efficient.T)
    results = []
    for start, end in pairwise(accumulate((part.shape[1] for part in additions), initial=0)):
        own = slice(start, end)
        sizes, vectors = np.linalg.eigh(information[own, own])
        kept = np.eye(len(score), end - start, -start) @ vectors[:, sizes > 1e-11]
        results.append(variance.of(kept.T).test(score @ kept))
    return results


@once
def proportional_odds_test(model: FittedModel) -> HypothesisTest:
    """Make the score test against slopes that differ between the cut points."""
    if not isinstance(model.family, Ordinal):
        raise LogitReportError("Only an ordinal model assumes proportional odds. Fit one with ordinal=.")
    added = model.family.unequal_slopes(model.design.width, model.design.estimable)
    if model.separation or not added.size:
        return HypothesisTest(df=added.shape[1])
    tests = []
    for copy in model.copies:
        likelihood = copy.likelihood.with_expected_information()
        tests += score_tests(likelihood, likelihood.at(copy.beta, curvature=True), [added], copy.dataset)
    return pooled_test(tests)


def linear_hypothesis(model: Model, hypothesis: str) -> HypothesisTest:
    """In a multinomial model, `[k]age` is age in outcome k's equation, and a bare `age` is age in each."""
    parsed = [
        parse_constraints(hypothesis, _places_by_name(model, equation), len(model.parameters))
        for equation in range(len(model.compared_outcomes))
    ]
    weights, values = map(np.concatenate, zip(*parsed, strict=True))
    diverges = model.diverges(weights @ model.to_parameters)
    for place in np.flatnonzero(weights.any(axis=0)):
        term = model.parameters[place].term
        if not model.estimable[place]:
            raise LogitReportError(f"{term} is not estimable, so it cannot be tested.")
        if diverges and not np.isfinite(model.estimates[0][place]):
            raise LogitReportError(
                f"{term} diverges, so it has no Wald test. Use term_tests(test='lr') or method='firth'."
            )
    if not weights.any():
        raise LogitReportError(
            f"The hypothesis {hypothesis!r} involves no coefficient. Write it like 'age = 0'."
        )
    return wald_test(model, weights @ model.to_parameters, values)


def _places_by_name(model: Model, equation: int) -> dict[str, int]:
    places = {}
    for place, parameter in enumerate(model.parameters):
        if parameter.outcome is not None:
            places[f"[{parameter.outcome}]{parameter.term}"] = place
        if parameter.outcome is None or parameter.equation == equation:
            places[parameter.term] = place
    return places
