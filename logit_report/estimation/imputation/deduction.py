"""Gaps that need no drawing, because another column or the row's group settles the value.

"Obese" follows from a body mass index, a region from its district, and a hospital's number of beds from its
other patients. A regression would only approximate such a rule, and its slips would weaken the odds ratio.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.cleaning.variables import Variable
from logit_report.data.sample.roles import is_missing
from logit_report.estimation.imputation.groups import groupings
from logit_report.support.linalg import Array

_EVIDENCE = 8  # A rule is believed if unrelated columns would be expected to break it so many times.
_MOST_BANDS = 10


@dataclass(frozen=True)
class Deduced:
    """`rows` have the deduced values filled in, and `gaps` gives the places that are still to be drawn.

    For each variable, `sources` names the columns that settle it, and `groups` has the codes of the groups
    whose property it is.
    """

    rows: Rows
    gaps: dict[str, Array]
    sources: dict[str, set[str]] = field(default_factory=dict)
    groups: dict[str, Array] = field(default_factory=dict)


def deduce(rows: Rows, gaps: Mapping[str, Array], variables: Mapping[str, Variable]) -> Deduced:
    """`rows` has just the columns of the imputation models."""
    columns = {name: values.copy() if name in gaps else values for name, values in rows.columns.items()}
    is_known = {name: ~is_missing(variables[name], values) for name, values in columns.items()}
    found = Deduced(replace(rows, columns=columns), {})
    for codes in groupings(rows):
        order = np.argsort(codes, kind="stable")
        for name in gaps:
            if name not in found.groups and _fill(columns[name], is_known[name], codes, order, False):
                found.groups[name] = codes
    for source, keys in columns.items():
        order = np.flatnonzero(is_known[source])
        order = order[np.argsort(keys[order])]
        is_ranked = variables[source].levels is None
        for name in gaps:
            if name != source and _fill(columns[name], is_known[name], keys, order, is_ranked):
                found.sources.setdefault(name, set()).add(source)
    found.gaps.update({name: np.flatnonzero(~is_known[name]) for name in gaps if not is_known[name].all()})
    return found


def _fill(values: Array, is_known: Array, keys: Array, order: Array, is_ranked: bool) -> bool:
    """If the keys determine the values, fill in those that they settle, and update `is_known`.

    `order` sorts the rows that have a key. Equal keys must have equal values. If the keys are ranked and the
    values cut them into bands, a key that was not seen takes the value of the nearest.
    """
    known, gaps = order[is_known[order]], order[~is_known[order]]
    seen_keys, seen = keys[known], values[known]
    is_tied, changes = seen_keys[1:] == seen_keys[:-1], seen[1:] != seen[:-1]
    if not changes.any() or (is_tied & changes).any():
        return False
    shares = np.unique(seen, return_counts=True)[1] / len(seen)
    # A normal range lies between two abnormal ones, so there may be as many changes as values.
    is_banded = is_ranked and changes.sum() <= len(shares) <= _MOST_BANDS
    comparisons = np.sum(~changes) if is_banded else np.sum(is_tied)
    if comparisons * (1 - shares @ shares) < _EVIDENCE:
        return False
    nearest = np.searchsorted((seen_keys[1:] / 2 + seen_keys[:-1] / 2), keys[gaps])
    is_settled = is_banded | (seen_keys[nearest] == keys[gaps])
    values[gaps[is_settled]] = seen[nearest[is_settled]]
    is_known[gaps[is_settled]] = True
    return True
