"""DeLong's test of whether two models rank the same rows equally well."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance import Influence
from logit_report.inference.performance.metrics import delong_influence
from logit_report.inference.performance.ranking import Ranking, cells_of
from logit_report.inference.performance.sample import Sample, fitted_rows
from logit_report.inference.prediction.probabilities import input_index
from logit_report.support.distributions import HypothesisTest, upper_tail
from logit_report.support.linalg import Array

_HARMLESS_SURPLUS = 2  # With no more extra parameters than these, the test of nested models is conservative.
_FEWEST_EVENTS = 5  # A larger surplus needs so many events for each parameter.


def paired_auc_test(first: FittedModel, second: FittedModel) -> HypothesisTest:
    """Compare two models on the rows that both were fitted to. Imputed rows give no test.

    On those rows more parameters raise the AUC even if they add nothing. So if the larger model wins, its
    gain in likelihood must exceed chance too, and P is the higher of the two tests' values.
    """
    if not all(model.provides(Need.PROBABILITIES) and model.provides(Need.ROWS) for model in (first, second)):
        return HypothesisTest()
    smaller, larger = sorted((first, second), key=lambda model: model.rank)
    surplus = larger.rank - smaller.rank
    events = larger.family.limiting_events(larger.dataset.frequency)
    if surplus > _HARMLESS_SURPLUS and events < _FEWEST_EVENTS * larger.rank:
        return HypothesisTest()
    samples = fitted_rows(larger), fitted_rows(smaller)
    test = paired_test(*samples)
    if math.isnan(test.p_value) or not surplus or _lead(*samples) < 0:
        return test
    if all(model.provides(Need.NESTED_TESTS) for model in (first, second)):
        chance = upper_tail(max(2 * (smaller.loss - larger.loss), 0), surplus, math.inf)
        return replace(test, p_value=max(test.p_value, chance))
    return test if surplus <= _HARMLESS_SURPLUS else HypothesisTest()


def paired_test(first: Sample, second: Sample) -> HypothesisTest:
    """Compare two AUCs or, with ordered outcomes, two concordances.

    There is no test if the rows or their designs differ, or if several outcomes have no order.
    """
    labels, other_labels = first.dataset.outcome.labels, second.dataset.outcome.labels
    is_binary = len(labels) == 2 and set(labels) == set(other_labels)
    are_ordered = first.is_ordered and second.is_ordered
    if not (is_binary or (are_ordered and labels == other_labels)) or _design(first) != _design(second):
        return HypothesisTest()
    if first.estimator is None or (places := _places(first, second)) is None:
        return HypothesisTest()
    keys, weights, influence = _by_row(first, None, np.arange(len(labels)))
    codes = np.array([labels.index(label) for label in other_labels])
    other_keys, other_weights, other_influence = _by_row(second, places, codes)
    if not (np.array_equal(keys, other_keys) and np.allclose(weights, other_weights)):
        return HypothesisTest()
    difference = partial(_influence, len(labels), keys, influence - other_influence)
    variance = first.variance_of(first.blocks, difference, 1)
    if not variance.matrix[0, 0] > 1e-24:  # The two rankings are the same.
        return HypothesisTest(df=1)
    return variance.test(np.array([_lead(first, second)]))


def _ranking(sample: Sample) -> Ranking:
    return sample.ranking(None if sample.is_ordered else 1)


def _lead(first: Sample, second: Sample) -> float:
    return _ranking(first).concordance - _ranking(second).concordance


def _design(sample: Sample) -> tuple[object, ...]:
    options = sample.dataset.options
    return sample.sampling, options.cluster or options.group, options.strata, options.fpc


def _places(first: Sample, second: Sample) -> Array | None:
    """Where each row of the second table stands in the first, by its label."""
    one, other = (input_index(s.dataset.index, s.dataset.rows_read) for s in (first, second))
    if one.equals(other):
        return np.arange(len(one))
    return np.asarray(pd.Index(one).get_indexer(other)) if one.is_unique else None


def _by_row(sample: Sample, places: Array | None, codes: Array) -> list[Array]:
    """Each row's key, weight and influence, in the order of the keys.

    A key combines the row's place in the first table with its outcome, since `trials=` gives a place two.
    """
    ranking = _ranking(sample)
    parts = sample.blocks.sum(partial(_listed, partial(cells_of, ranking.scorer, ranking.scores)))
    positions, y, weights, cells = map(np.concatenate, zip(*parts, strict=True))
    keys = (positions.astype(np.int64) if places is None else places[positions]) * len(codes) + codes[y]
    order = np.argsort(keys, kind="stable")
    return [keys[order], weights[order], delong_influence(sample, ranking).ravel()[cells[order]]]


def _listed(cells: Callable[[Block], Array], block: Block) -> list[tuple[Array, ...]]:
    return [(block.rows.position, block.rows.y, block.rows.weights, cells(block))]


def _influence(outcomes: int, keys: Array, by_key: Array, block: Block) -> Influence:
    rows = block.rows
    own = rows.position.astype(np.int64) * outcomes + rows.y
    return Influence.of(rows, by_key[np.searchsorted(keys, own)][None]).within(rows.y, outcomes)
