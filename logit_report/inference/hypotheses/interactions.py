"""Tests whether one variable's odds ratio depends on another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logit_report.encoding.coding import Term
from logit_report.estimation.model import Model
from logit_report.inference.estimates.contrasts import Setting, raw_design
from logit_report.inference.estimates.predictors import Predictor, moderators
from logit_report.inference.estimates.summaries import measurements
from logit_report.inference.hypotheses.classical import joint_test, raw_contrast_test
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array

_MOST_NESTED_COLUMNS = 300
_DRAWS_PER_COLUMN = 15  # So many random draws, of four cells each, leave no cell out.


def interaction_test(
    model: Model, pair: Sequence[Predictor], everyone: Sequence[Predictor], test: str
) -> HypothesisTest:
    """In `a + a:b` the shared term also holds b's own effect, which must not count as interaction."""
    shared = [term for term in pair[0].terms if term in pair[1].terms]
    if all(_has_margins(model, term) for term in shared):
        return joint_test(model, shared, test)
    columns = [column for term in shared for column in term.columns]
    if len(columns) > _MOST_NESTED_COLUMNS or model.design.aliased.keys() & columns:
        return HypothesisTest()
    differences = np.zeros((_DRAWS_PER_COLUMN * (len(columns) + 4), model.design.width))
    differences[:, columns] = _double_differences(model, pair, everyone, len(differences))[:, columns]
    return raw_contrast_test(model, differences, test)


def _has_margins(model: Model, term: Term) -> bool:
    """Tell whether the model also has the term without each of its categorical factors."""
    present = {frozenset(other.factors) for other in model.terms}
    return all(frozenset(term.factors) - {factor} in present for factor in term.factors if factor.levels)


def _double_differences(
    model: Model, pair: Sequence[Predictor], everyone: Sequence[Predictor], count: int
) -> Array:
    """Draw contrasts of interaction: one variable's effect at a value of the other, less that at another."""
    rng = np.random.default_rng(0)

    def drawn(predictor: Predictor) -> list[Setting]:
        levels, node = predictor.levels, predictor.expression.node
        values = np.arange(len(levels)) if levels else measurements(model).some_values(node)
        return [Setting(predictor, value) for value in rng.choice(values, count)]

    rest = [drawn(other) for other in moderators(pair[0], everyone) if other is not pair[1]]
    firsts, seconds = ([drawn(predictor), drawn(predictor)] for predictor in pair)
    corners = [[raw_design(model, list(zip(a, b, *rest, strict=True))) for b in seconds] for a in firsts]
    return np.asarray((corners[0][0] - corners[0][1]) - (corners[1][0] - corners[1][1]))
