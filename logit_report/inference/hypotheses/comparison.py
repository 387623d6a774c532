"""Decides whether models can be compared, and tests the differences of their likelihoods and AUCs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.rows import Block
from logit_report.encoding.encoder import Design
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.inference.hypotheses.classical import lr_test
from logit_report.inference.performance.paired import paired_auc_test
from logit_report.inference.performance.sample import fitted_rows
from logit_report.options import GROUPING_ROLES
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, invert
from logit_report.support.memo import once

_OUTCOME, _OFFSET = "~outcome", "~offset"


@dataclass(frozen=True)
class NestedTest:
    """`obstacle` is the key of the catalogues' sentence on why there is no result."""

    result: HypothesisTest = field(default_factory=HypothesisTest)
    obstacle: str | None = None


@dataclass(frozen=True)
class Discrimination:
    """`test` is DeLong's, of this model's AUC against that of the model before."""

    auc: float = math.nan
    test: HypothesisTest = field(default_factory=HypothesisTest)


def compare_aucs(models: Sequence[FittedModel]) -> list[Discrimination]:
    """DeLong's test needs two outcomes and independent rows, which must be in memory to be paired."""
    found = []
    for before, model in zip([None, *models], models, strict=False):
        auc = fitted_rows(model).ranking(1).concordance if _has_auc(model) else math.nan
        test = paired_auc_test(before, model) if before and _can_pair(before, model) else HypothesisTest()
        found.append(Discrimination(auc, test))
    return found


def _has_auc(model: FittedModel) -> bool:
    needs = Need.PROBABILITIES, Need.INDEPENDENT_ROWS
    return model.family.outcomes == 2 and all(map(model.provides, needs))


def _can_pair(first: FittedModel, second: FittedModel) -> bool:
    are_ready = all(_has_auc(model) and model.blocks.resident for model in (first, second))
    return are_ready and _same_rows(first, second)


def compare_models(models: Sequence[FittedModel]) -> tuple[bool, list[NestedTest]]:
    """Tell whether all are on the same rows, and test each model against the one before."""
    tests = [_nested_test(*pair) for pair in pairwise(models)]
    return all(_same_rows(*pair) for pair in combinations(models, 2)), tests


def _same_rows(first: FittedModel, second: FittedModel) -> bool:
    """Tell whether the fits have the same people and outcomes, and equal values in their shared variables."""
    shared = _fingerprints(first).keys() & _fingerprints(second).keys() - {_OFFSET}
    return all(_same_column(first, second, name) for name in shared)


def _same_column(first: FittedModel, second: FittedModel, name: str) -> bool:
    (ours, size), (theirs, _) = _fingerprints(first)[name], _fingerprints(second)[name]
    return bool(abs(ours - theirs) <= 1e-12 * size)


def _nested_test(first: FittedModel, second: FittedModel) -> NestedTest:
    smaller, larger = sorted((first, second), key=lambda model: model.rank)
    if not _same_rows(first, second):
        return NestedTest(obstacle="compare.rows")
    if gap := first.gaps.get(Need.NESTED_TESTS) or second.gaps.get(Need.NESTED_TESTS):
        return NestedTest(obstacle=f"gap.{gap.key}")
    if not (smaller.rank < larger.rank and _same_kind(first, second) and _is_nested(smaller, larger)):
        return NestedTest(obstacle="compare.not_nested")
    test = lr_test(smaller.loss, larger.loss, larger.rank - smaller.rank)
    narrow, wide = smaller.variance.freedom, larger.variance.freedom
    if isinstance(narrow, GroupLevel) and isinstance(wide, GroupLevel) and wide.columns > narrow.columns:
        test = wide.likelihood_ratio(test)
    return NestedTest(test)


def _same_kind(first: FittedModel, second: FittedModel) -> bool:
    """Tell whether the two likelihoods differ in nothing but their terms."""
    return (
        (first.method.name, first.family) == (second.method.name, second.family)
        and all(first.options.roles.get(role) == second.options.roles.get(role) for role in GROUPING_ROLES)
        and (not first.is_ordinal or first.dataset.outcome.labels == second.dataset.outcome.labels)
        and _same_column(first, second, _OFFSET)
    )


def _is_nested(smaller: FittedModel, larger: FittedModel) -> bool:
    """Nesting is decided on the data, so that `age` is found within `bs(age)` and within `C(age)`."""
    known, recoding = larger.dataset.variables, {}
    for name, own in smaller.dataset.variables.items():
        if name not in known or known[name].kind != own.kind:
            return False
        if own.levels:
            places = {level: place for place, level in enumerate(own.levels)}
            recoding[name] = np.array([places.get(level, -1) for level in known[name].levels or ()])
    gram, products, squares = larger.blocks.sum(partial(_regression_sums, smaller.design, recoding))
    kept = larger.design.estimable
    explained = products[kept] @ invert(gram[np.ix_(kept, kept)]) @ products[kept]
    return bool(squares - explained <= 1e-10 * squares)


def _regression_sums(
    smaller: Design, recoding: Mapping[str, Array], block: Block
) -> tuple[Array, Array, float]:
    """Return the sums that regress an arbitrary mix of the smaller model's columns on the larger model's."""
    rows = block.unencoded()
    rows = rows.setting({name: codes[rows.columns[name]] for name, codes in recoding.items()})
    mix = smaller.matrix(rows).times(2 + np.cos(np.arange(smaller.width))[None])
    return block.matrix.gram(), block.matrix.transposed_times(mix)[0], float(mix[0] @ mix[0])


@once
def _fingerprints(model: FittedModel) -> dict[str, Array]:
    """Sum each column, weighting every row by a hash of its label, so that the rows' order does not matter.

    Each sum comes with the sum of its terms' sizes, which is the scale of its rounding error.
    """
    dataset = model.dataset
    codes = {name: _hashed(list(map(str, v.levels))) for name, v in dataset.variables.items() if v.levels}
    codes[_OUTCOME] = _hashed(list(map(str, dataset.outcome.labels)))
    labels = None if dataset.index is None else _hashed(dataset.index)
    return model.blocks.sum(partial(_block_fingerprints, labels, codes))


def _block_fingerprints(labels: Array | None, codes: Mapping[str, Array], block: Block) -> dict[str, Array]:
    rows = block.unencoded()
    weights = rows.weigh(_hashed(rows.position.astype(np.int64)) if labels is None else labels[rows.position])
    offset: Array = np.zeros(len(rows)) if rows.offset is None else rows.offset
    sums = {}
    for name, values in {**rows.columns, _OUTCOME: rows.y, _OFFSET: offset}.items():
        terms = weights * (codes[name][values] if name in codes else values)
        sums[name] = np.array([terms.sum(), np.abs(terms).sum()])
    return sums


def _hashed(values: Any) -> Array:
    index = values if isinstance(values, pd.Index) else pd.Index(values)
    return np.asarray(pd.util.hash_pandas_object(index, index=False).to_numpy() / 2.0**64 - 0.5)
