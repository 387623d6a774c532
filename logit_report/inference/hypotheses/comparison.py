"""Whether models can be compared at all, and the tests of their likelihoods and their AUCs."""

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
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.inference.hypotheses.classical import lr_test
from logit_report.inference.performance.paired import paired_auc_test
from logit_report.inference.performance.sample import fitted_rows
from logit_report.options import GROUPING_ROLES
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array, invert
from logit_report.support.memo import once

_OUTCOME, _OFFSET = "~outcome", "~offset"
_Prints = Mapping[str, Array]


@dataclass(frozen=True)
class NestedTest:
    """`obstacle` is the key of the catalogues' sentence on why there is no result."""

    result: HypothesisTest = field(default_factory=HypothesisTest)
    obstacle: str | None = None


@dataclass(frozen=True)
class Discrimination:
    """A model's AUC, and DeLong's test of it against that of the model before."""

    auc: float = math.nan
    test: HypothesisTest = field(default_factory=HypothesisTest)


def compare_aucs(models: Sequence[FittedModel]) -> list[Discrimination]:
    """DeLong's test needs two outcomes and independent rows, which must be in memory to be paired."""
    found = []
    for before, model in zip([None, *models], models, strict=False):
        auc = fitted_rows(model).ranking(1).concordance if _has_auc(model) else math.nan
        if before and _can_pair(before, model):
            found.append(Discrimination(auc, paired_auc_test(before, model)))
        else:
            found.append(Discrimination(auc))
    return found


def _has_auc(model: FittedModel) -> bool:
    return model.family.outcomes == 2 and all(
        map(model.provides, (Need.PROBABILITIES, Need.INDEPENDENT_ROWS))
    )


def _can_pair(first: FittedModel, second: FittedModel) -> bool:
    are_ready = all(_has_auc(model) and model.blocks.resident for model in (first, second))
    return are_ready and _same_rows(_fingerprints(first), _fingerprints(second))


def compare_models(models: Sequence[FittedModel]) -> tuple[bool, list[NestedTest]]:
    """Whether all are on the same rows, and the test of each model against the one before."""
    prints = list(map(_fingerprints, models))
    tests = [
        _nested_test(*pair, marks) for pair, marks in zip(pairwise(models), pairwise(prints), strict=True)
    ]
    return all(_same_rows(*marks) for marks in combinations(prints, 2)), tests


def _same_rows(first: _Prints, second: _Prints) -> bool:
    """Whether the fits have the same people and outcomes, and equal values in their shared variables."""
    return all(_alike(first[name], second[name]) for name in first.keys() & second.keys() - {_OFFSET})


def _nested_test(first: FittedModel, second: FittedModel, prints: tuple[_Prints, _Prints]) -> NestedTest:
    smaller, larger = sorted((first, second), key=lambda model: model.rank)
    if not _same_rows(*prints):
        return NestedTest(obstacle="compare.rows")
    if gap := first.gaps.get(Need.NESTED_TESTS) or second.gaps.get(Need.NESTED_TESTS):
        return NestedTest(obstacle=f"gap.{gap.key}")
    if first.method.name != second.method.name or _grouping(first) != _grouping(second):
        return NestedTest(obstacle="compare.not_nested")
    same_offset = _alike(prints[0][_OFFSET], prints[1][_OFFSET])
    if smaller.rank == larger.rank or not same_offset or not _is_nested(smaller, larger):
        return NestedTest(obstacle="compare.not_nested")
    test = lr_test(smaller.loss, larger.loss, larger.rank - smaller.rank)
    narrow, wide = smaller.variance.freedom, larger.variance.freedom
    if isinstance(narrow, GroupLevel) and isinstance(wide, GroupLevel) and wide.columns > narrow.columns:
        test = wide.likelihood_ratio(test)
    return NestedTest(test)


def _grouping(model: FittedModel) -> list[str | None]:
    return [model.options.roles.get(role) for role in GROUPING_ROLES]


def _is_nested(smaller: FittedModel, larger: FittedModel) -> bool:
    """Nesting is decided on the data, so that `age` is found within `bs(age)` and within `C(age)`."""
    known = larger.dataset.variables
    if (
        smaller.family != larger.family
        or (smaller.is_ordinal and smaller.dataset.outcome.labels != larger.dataset.outcome.labels)
        or any(
            name not in known or known[name].kind != own.kind
            for name, own in smaller.dataset.variables.items()
        )
    ):
        return False
    recoding = {
        name: np.array(
            [(own.levels.index(level) if level in own.levels else -1) for level in known[name].levels or ()]
        )
        for name, own in smaller.dataset.variables.items()
        if own.levels
    }
    gram, products, squares = larger.blocks.sum(partial(_regression_sums, smaller.design, recoding))
    kept = larger.design.estimable
    explained = products[kept] @ invert(gram[np.ix_(kept, kept)]) @ products[kept]
    return bool(squares - explained <= 1e-10 * squares)


def _regression_sums(
    smaller: Design, recoding: Mapping[str, Array], block: Block
) -> tuple[Array, Array, float]:
    """The sums that regress an arbitrary mix of the smaller model's columns on the larger model's."""
    rows = block.unencoded()
    rows = rows.setting({name: codes[rows.columns[name]] for name, codes in recoding.items()})
    mix = smaller.matrix(rows).times(2 + np.cos(np.arange(smaller.width))[None])
    return block.matrix.gram(), block.matrix.transposed_times(mix)[0], float(mix[0] @ mix[0])


@once
def _fingerprints(model: Model) -> dict[str, Array]:
    """Sums with a pseudo-random weight for each row's label. They do not depend on the rows' order."""
    dataset = model.dataset
    codes = {name: _hashed(list(map(str, v.levels))) for name, v in dataset.variables.items() if v.levels}
    codes[_OUTCOME] = _hashed(list(map(str, dataset.outcome.labels)))
    labels = None if dataset.index is None else _hashed(dataset.index)
    return model.fitted.blocks.sum(partial(_block_fingerprints, labels, codes))


def _block_fingerprints(labels: Array | None, codes: Mapping[str, Array], block: Block) -> dict[str, Array]:
    rows = block.unencoded()
    weights = rows.weigh(_hashed(rows.position.astype(np.int64)) if labels is None else labels[rows.position])
    columns: dict[str, Array] = {
        **rows.columns,
        _OUTCOME: rows.y,
        _OFFSET: np.zeros(len(rows)) if rows.offset is None else rows.offset,
    }
    terms = {
        name: weights * (codes[name][values] if name in codes else values) for name, values in columns.items()
    }
    return {name: np.array([parts.sum(), np.abs(parts).sum()]) for name, parts in terms.items()}


def _hashed(values: Any) -> Array:
    index = values if isinstance(values, pd.Index) else pd.Index(values)
    return np.asarray(pd.util.hash_pandas_object(index, index=False).to_numpy() / 2.0**64 - 0.5)


def _alike(first: Array, second: Array) -> bool:
    return bool(abs(first[0] - second[0]) <= 1e-12 * first[1])
