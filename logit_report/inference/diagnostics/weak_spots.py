"""Diagnoses collinearity, nonlinearity in the log-odds, and influential rows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Distributed
from logit_report.encoding.collinearity import weighted_gram
from logit_report.estimation.gaps import Need
from logit_report.estimation.leverage import Leverage
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.variance.pooled import pooled_test
from logit_report.inference.hypotheses.classical import score_tests
from logit_report.inference.prediction.probabilities import input_index
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, invert
from logit_report.support.memo import once
from logit_report.support.progress import track

INFLUENCE = ("leverage", "cooks_distance", "pearson_residual", "deviance_residual", "standardized_residual")
_POWERS_AT_ONCE = 50  # One pass tests at least so many variables.


@once
def variance_inflation(model: FittedModel) -> pd.DataFrame:
    """Compute Fox and Monette's generalised VIF, from the correlations of the coefficients.

    A multinomial or separated fit has no single finite covariance of its slopes, so the columns' is used.
    """
    columns = [c for term in model.terms for c in term.columns if c not in model.design.aliased]
    if len(model.compared_outcomes) > 1 or model.separation:
        kept = np.eye(model.design.width)[:, model.design.estimable]
        gram = weighted_gram(model.blocks)
        working = (kept @ invert(kept.T @ gram @ kept) @ kept.T)[np.ix_(columns, columns)]
    else:
        working = model.bread[np.ix_(columns, columns)]
    # Inverting the raw covariance would lose the digits of year and year², so invert in the working basis.
    to_raw = model.design.to_raw[np.ix_(columns, columns)]
    to_working = np.linalg.inv(to_raw)
    covariance, precision = to_raw @ working @ to_raw.T, to_working.T @ invert(working) @ to_working
    records, places = [], {column: place for place, column in enumerate(columns)}
    for term in model.terms:
        own = [places[column] for column in term.columns if column in places]
        part = np.ix_(own, own)
        inflation = np.exp(np.linalg.slogdet(covariance[part])[1] + np.linalg.slogdet(precision[part])[1])
        figures = (inflation, inflation ** (1 / (2 * len(own)))) if len(own) else (np.nan, np.nan)
        records.append((term.name, len(own), *figures))
    return pd.DataFrame(records, columns=["term", "df", "gvif", "adjusted_gvif"])


@once
def linearity(model: FittedModel) -> pd.DataFrame:
    """For each variable that enters as a straight line, make the score test of adding its square and cube."""
    estimated = {term.variables for term in model.terms if model.places_of([term])}
    names = [name for name in model.design.held if (name,) in estimated]
    # The powers of all variables at once would make a wide model's Hessian nine times as large.
    count = max(model.design.width // 4, _POWERS_AT_ONCE)
    records = []
    for first in track(range(0, len(names), count), "Linearity"):
        some = names[first : first + count]
        by_variable = zip(*(_tests_of_powers(copy, some) for copy in model.copies), strict=True)
        tests = zip(some, map(pooled_test, by_variable), strict=True)
        records += [(name, test.df, test.statistic, test.p_value) for name, test in tests if test.df]
    return pd.DataFrame(records, columns=["term", "df", "statistic", "p_value"])


def _tests_of_powers(model: FittedModel, names: Sequence[str]) -> list[HypothesisTest]:
    """Add the powers as further columns, and test each variable's at the estimate, where they are zero."""
    width, added, limit = model.design.width, 2 * len(names), model.limit.unpenalised()
    size = (width + added) * model.family.equations
    old = np.flatnonzero(np.arange(size) % (width + added) < width)

    def widened(values: Array) -> Array:
        """Pad an array over the model's coefficients with zeros for those of the powers."""
        padded = np.zeros((size, *values.shape[1:]))
        padded[old] = values
        return padded

    wider = replace(
        limit,
        blocks=limit.blocks.view(partial(_with_powers, [model.design.held[name][0] for name in names])),
        width=width + added,
        free=widened(limit.basis),
        drift=None if limit.drift is None else np.pad(limit.drift, ((0, 0), (0, added))),
    ).with_expected_information()
    # The inverse is zero outside the old coefficients, and far cheaper to form among those alone.
    point = replace(wider, free=np.zeros((size, 0))).at(widened(model.beta), curvature=True)
    assert point.curvature is not None
    point = replace(point, inverse=widened(widened(limit.inverse(point.curvature[np.ix_(old, old)])).T))
    powers = [np.eye(wider.width, 2, -width - 2 * k) for k in range(len(names))]
    additions = [np.kron(model.family.slope_sets, pair) for pair in powers]
    return score_tests(wider, point, additions, model.dataset)


def influence(model: FittedModel) -> pd.DataFrame:
    model.require(Need.INFLUENCE)
    figures = partial(row_influence, model.equations, model.bread, model.rank)
    return _per_row(model, figures, pd.Index(INFLUENCE))


def dfbetas(model: FittedModel) -> pd.DataFrame:
    """Estimate, in one step, by how many standard errors each coefficient falls without an observation."""
    model.require(Need.INFLUENCE)
    pull = model.to_parameters @ model.bread / model.estimates[1][:, None]
    return _per_row(model, partial(_dfbetas, model.equations, model.bread, pull), parameter_index(model))


def parameter_index(model: Model) -> pd.Index[str]:
    if model.is_multinomial:
        pairs = [(parameter.outcome, parameter.term) for parameter in model.parameters]
        return pd.MultiIndex.from_tuples(pairs, names=["outcome", "term"])
    return pd.Index([parameter.term for parameter in model.parameters], name="term")


def row_influence(equations: Equations, bread: Array, parameters: int, block: Block) -> Array:
    """The result has a row for each of `INFLUENCE`. Residuals have a sign only with two outcomes."""
    leverage, rows = Leverage.of(equations, bread, block), block.rows
    loglik, score = equations.family.loglik_and_score(equations.of(block), rows.y)
    cook, pearson = leverage.cooks_distance(parameters), np.expm1(-loglik)
    # With two outcomes, this is pearson / (1 − leverage).
    standardized = pearson + (score * leverage.shift).sum(axis=0)
    sign = 2.0 * rows.y - 1 if equations.family.outcomes == 2 else 1.0
    return np.vstack([leverage.value, cook, sign * np.sqrt([pearson, -2 * loglik, standardized]) + 0.0])


def _dfbetas(equations: Equations, bread: Array, pull: Array, block: Block) -> Array:
    scores = Leverage.of(equations, bread, block).score
    parts = zip(np.hsplit(pull, len(scores)), scores, strict=True)
    return np.asarray(reduce(operator.iadd, (block.matrix.times(part) * score for part, score in parts)))


def _per_row(model: FittedModel, figures: Callable[[Block], Array], columns: pd.Index[str]) -> pd.DataFrame:
    """Put these figures in a frame on the input's index, with NaN for the rows that were left out.

    With trials, each row appears twice, since its events and non-events have different figures.
    """
    index = input_index(model.dataset.index, model.dataset.rows_read)
    copies = 2 if model.options.trials else 1
    values = np.full((len(columns), len(index) * copies), np.nan)

    def placed(block: Block) -> tuple[Array, Array]:
        return block.rows.position.astype(int) * copies + block.rows.y * (copies - 1), figures(block)

    def store(part: tuple[Array, Array]) -> None:
        places, found = part
        is_unbroken = np.all(np.diff(places) == 1)  # A slice is filled several times as fast.
        values[:, slice(places[0], places[-1] + 1) if is_unbroken else places] = found

    if isinstance(model.blocks, Distributed):
        for part in model.blocks.sum(lambda block: [placed(block)]):
            store(part)
    else:  # Threads write straight into the result, so that it is not held twice.
        model.blocks.sum(lambda block: store(placed(block)))
    frame = pd.DataFrame(values.T, index.repeat(copies) if copies > 1 else index, columns, copy=False)
    if copies > 1:
        frame.insert(0, "outcome", np.tile([0, 1], len(index)))
    return frame


def _with_powers(dense_rows: Sequence[int], block: Block) -> Block:
    matrix = block.matrix
    powers = np.empty((len(dense_rows), 2, matrix.rows))
    for pair, row in zip(powers, dense_rows, strict=True):
        np.square(matrix.dense[row], out=pair[0])
        np.multiply(pair[0], matrix.dense[row], out=pair[1])
    columns = range(len(matrix.layout), len(matrix.layout) + 2 * len(dense_rows))
    return replace(block, matrix=matrix.with_columns(columns, powers.reshape(-1, matrix.rows)))
