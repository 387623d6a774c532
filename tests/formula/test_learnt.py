"""What transforms learn can be saved and put back without the data, and tells a line from a curve."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from logit_report import LogitReportError
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.encoding.transforms import learn
from logit_report.formula.bases import nonlinear_contrasts
from logit_report.formula.expressions import evaluate, text_levels
from logit_report.formula.learnt import curve_of, restored, state_of
from logit_report.formula.parser import parse

X = np.random.default_rng(3).lognormal(size=400)
SOURCE = Memory([Rows({"x": X}, np.arange(len(X)), np.zeros(len(X)))])
BENDS = {
    "poly(x, 1)": 0,
    "poly(x, 3)": 2,
    "poly(x, 2, raw=True)": 1,
    "bs(x, df=6)": 5,
    "bs(x, df=1, degree=1)": 0,
    "bs(x, df=5, degree=1, include_intercept=True)": 3,
    "cs(x, df=4)": 2,
    "cr(x, df=4, constraints='center')": 3,
    "cc(x, df=3, constraints='center')": 3,
    "rcs(x, 5, reference=1)": 3,
}
TERMS = [*BENDS, "standardize(x)", "quantiles(x, 3)", "cut(x, [1, 2.5])", "I(center(x) * scale(log(x)))"]


def parsed(term):
    return parse(f"y ~ {term}", {}).expressions[0].node


def learnt(term):
    return learn(parsed(term), SOURCE, term)


@pytest.mark.parametrize("term", [*TERMS, "rcs(center(x), 4)"])
def test_round_trips_keep_every_bit(term):
    node, columns = learnt(term), {"x": np.geomspace(0.001, 100, 50)}
    states = json.loads(json.dumps(state_of(node), allow_nan=False))
    assert states == state_of(node)
    for copy in (restored(parsed(term), states), pickle.loads(pickle.dumps(node))):
        assert (state_of(copy), text_levels(copy)) == (states, text_levels(node))
        assert_array_equal(evaluate(copy, columns), evaluate(node, columns))


def test_transforms_are_listed_innermost_first():
    centring, spline = state_of(learnt("rcs(center(x), 3)"))
    assert_allclose([centring["centre"], spline["knots"][1]], [X.mean(), np.median(X) - X.mean()])


@pytest.mark.parametrize("term", TERMS)
def test_a_damaged_state_is_refused(term):
    *earlier, state = states = state_of(learnt(term))
    changed = [{name: value for name, value in state.items() if name != key} for key in state]
    changed += [state | {key: bad} for key in state for bad in ("1", np.nan, {}, [None], [[1]], 10**400)]
    changed += [state | {key: state[key][::-1]} for key in ("knots", "cut_points", "ends") if key in state]
    changed += [state | {key: state[key][1:]} for key in ("norms", "means", "ends") if state.get(key)]
    changed += [state | {"extra": 1}, None]
    for damaged in [None, earlier, [*states, state], *([*earlier, last] for last in changed)]:
        with pytest.raises(LogitReportError, match="damaged"):
            restored(parsed(term), damaged)


@pytest.mark.parametrize(("term", "bends"), BENDS.items())
def test_nonlinear_contrasts_vanish_for_straight_lines_only(term, bends):
    basis = curve_of(learnt(term)).basis
    rows, columns = nonlinear_contrasts(basis), basis(X).T
    curved = columns - np.polynomial.polynomial.polyval(X, np.polynomial.polynomial.polyfit(X, columns, 1)).T
    assert rows.shape == (bends, columns.shape[1])
    assert np.linalg.matrix_rank(curved, 1e-8) == bends
    assert_allclose(curved @ rows.T @ rows, curved, atol=1e-8)  # the rows span all that is not straight
