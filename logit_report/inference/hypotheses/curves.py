"""Tests whether a spline or polynomial is more than a straight line."""

from __future__ import annotations

import numpy as np

from logit_report.encoding.coding import Term
from logit_report.encoding.factors import Factor
from logit_report.estimation.model import Model
from logit_report.formula.bases import nonlinear_contrasts
from logit_report.formula.learnt import curve_of
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.hypotheses.classical import raw_contrast_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array


def nonlinearity_test(model: Model, predictor: Predictor, test: str) -> HypothesisTest:
    """Test that a variable has no bend, in any stratum of an interaction.

    It has no degrees of freedom unless the model could reduce the variable to a straight line.
    """
    rows = [
        row
        for factor in _bending_factors(predictor)
        for term in predictor.terms
        if factor in term.factors
        for row in _bends(model, term, factor)
    ]
    bends = np.reshape(rows, (-1, model.design.width))
    bends[:, list(model.design.aliased)] = 0  # Those coefficients are held at zero already.
    return raw_contrast_test(model, bends, test)


def _bending_factors(predictor: Predictor) -> list[Factor]:
    """Find a spline or polynomial, or the functions beside the variable itself, as in x + I(x**2)."""
    if predictor.levels:
        return []
    own = [factor for factor in predictor.factors if factor.variables == predictor.moves]
    if any(factor.name == predictor.name for factor in own):
        return [factor for factor in own if factor.name != predictor.name]
    return own if len(own) == 1 and curve_of(own[0].expression.node) else []


def _bends(model: Model, term: Term, factor: Factor) -> Array:
    """Return contrasts of the raw coefficients that are all zero if this factor adds no bend to the term."""
    curve, identity = curve_of(factor.expression.node), np.eye(model.design.width)
    if curve is None:
        return identity[term.columns]
    by_stratum: dict[tuple[tuple[Factor, int], ...], list[int]] = {}
    for column in term.columns:
        others = tuple(piece for piece in model.design.coding.pieces[column] if piece[0] is not factor)
        by_stratum.setdefault(others, []).append(column)
    bends = nonlinear_contrasts(curve.basis)
    return np.vstack([bends @ identity[columns] for columns in by_stratum.values()])
