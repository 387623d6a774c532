"""The factors of a formula's terms, once the data has fixed their levels and transforms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Source
from logit_report.data.cleaning.declarations import has_labelled_values
from logit_report.data.dataset import Dataset
from logit_report.data.levels import (
    Counts,
    Levels,
    count_values,
    first_row,
    labels_of,
    raw_values,
    unseen_level,
)
from logit_report.data.outcome import affirmative_of
from logit_report.encoding.transforms import chosen_reference, first_column_number, learn
from logit_report.errors import LogitReportError
from logit_report.formula.expressions import text_levels
from logit_report.formula.parser import Expression, quoted
from logit_report.support import limits
from logit_report.support.linalg import Array
from logit_report.support.names import IDENTIFIER_NAME, require_level
from logit_report.support.questions import Answer, Question, QuestionError

_SMALL_SET = 6  # A dummy for each set of so few observations biases log-odds by a fifth or more.
_LARGEST_SET = 21  # A matched set has at most one case and twenty controls.


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor holds categories if it has `levels`. Otherwise it holds numbers, in one column per suffix."""

    expression: Expression
    levels: Levels | None = None
    suffixes: tuple[str, ...] = ("",)

    @property
    def name(self) -> str:
        return self.expression.name

    @property
    def variables(self) -> tuple[str, ...]:
        return self.expression.variables

    @property
    def is_plain_number(self) -> bool:
        return self.levels is None and self.expression.column is not None

    def values(self, rows: Rows) -> Array:
        """The rows' level codes, or their numbers as an array of suffixes × rows."""
        if self.is_plain_number:
            return rows.columns[self.name][None]
        raw = raw_values(self.expression, rows)
        if self.levels is None:
            return np.atleast_2d(raw)
        codes = self.levels.codes(raw.real)
        if codes.min(initial=0) < 0:
            row = int(np.argmin(codes))
            (unseen,) = labels_of([raw[row]], self.expression, boolean=False)
            raise unseen_level(
                self.expression.column or self.name, unseen, self.levels.labels, rows.position[row]
            )
        return codes


def learn_factors(dataset: Dataset, source: Source[Rows]) -> dict[str, Factor]:
    expressions = [
        part if part.column else replace(part, node=learn(part.node, source, part.name))
        for part in dataset.formula.expressions
    ]
    categorical = [part for part in expressions if _is_categorical(part, dataset)]
    frequency = source.sum(partial(_count_levels, categorical)) if categorical else {}
    factors = {
        part.name: _categories(part, frequency[part.name], dataset, source)
        if part.name in frequency
        else _numbers(part, dataset)
        for part in expressions
    }
    for name in dataset.options.units:
        if any(part.column == name for part in categorical):
            raise LogitReportError(f"units= is for numbers, but {name!r} is used as categories.")
    return factors


def with_seen_levels(factors: Iterable[Factor], rows: Rows) -> Rows:
    """The rows in which every factor has a level that the fit saw."""
    seen = np.ones(len(rows), bool)
    for factor in factors:
        if factor.levels is not None:
            seen &= factor.levels.codes(raw_values(factor.expression, rows)) >= 0
    return rows if seen.all() else rows.take(np.flatnonzero(seen))


def _is_categorical(part: Expression, dataset: Dataset) -> bool:
    if part.categorical or text_levels(part.node) is not None:
        return True
    options, name = dataset.options, part.column
    if name in options.levels or (name in options.reference and not _is_bent(part, dataset)):
        return True
    is_number = name is not None and dataset.variables[name].kind == "number"
    return bool(is_number and options.labels and has_labelled_values(options, str(name)))


def _is_bent(part: Expression, dataset: Dataset) -> bool:
    """Whether the column also enters a curve, as in `age + I(age**2)`. Its reference is then no level."""
    return any(
        other.column is None and other.variables == part.variables and not other.categorical
        for other in dataset.formula.expressions
    )


def _count_levels(parts: list[Expression], rows: Rows) -> dict[str, Counts]:
    return {
        part.name: count_values(raw_values(part, rows), rows.frequency, limits.PARAMETERS) for part in parts
    }


def _placed_values(part: Expression, rows: Rows) -> tuple[Array, Array]:
    return raw_values(part, rows), rows.position


def _categories(
    part: Expression, frequency: Mapping[float, float], dataset: Dataset, source: Source[Rows]
) -> Factor:
    name, options = part.column or part.name, dataset.options
    order = part.levels or options.levels.get(name)
    _refuse_identifier(name, len(frequency), dataset.nobs)
    if order is None and len(dataset.formula.terms) > 1:
        _refuse_small_sets(part, frequency, dataset, source)
    keys = sorted(frequency)
    boolean = part.column is not None and dataset.variables[name].kind == "boolean"
    row_of = partial(first_row, source, partial(_placed_values, part))
    levels = Levels.of(keys, labels_of(keys, part, boolean), name, order, row_of)
    if len(levels) < 2:
        raise QuestionError(Question("one_level", name, value=levels.labels[0]))
    reference = chosen_reference(part, options.reference)
    if reference is not None:
        levels = levels.with_first(require_level(reference, levels.labels, name, "reference="))
    elif options.study and order is None and len(levels) == 2 and not _has_typed_order(part, dataset):
        # A paper compares those who have a factor with those who lack it, even if yes is 1 and no is 2.
        levels = levels.with_first(int(affirmative_of(name, levels.labels, options) == 0))
    return Factor(part, levels)


def _has_typed_order(part: Expression, dataset: Dataset) -> bool:
    return part.column is not None and dataset.variables[part.column].order == "type"


def _refuse_identifier(name: str, count: int, nobs: int) -> None:
    if count > limits.PARAMETERS or count > max(nobs / 2, 9) or count == nobs > 4:
        shown = Question("more_than", count=limits.PARAMETERS) if count > limits.PARAMETERS else count
        answers: dict[str, Any] = {role: Answer(role, name) for role in ("cluster", "matched")}
        raise QuestionError(Question("many_levels", name, count=shown, total=nobs, **answers))


def _refuse_small_sets(
    part: Expression, frequency: Mapping[float, float], dataset: Dataset, source: Source[Rows]
) -> None:
    """A dummy for every m rows inflates the other log-odds by about m/(m − 1), however large the study."""
    name, sizes = part.column or part.name, np.array(list(frequency.values()))
    if len(sizes) < 10 or sizes.mean() > _LARGEST_SET:
        return
    is_matched = len(dataset.outcome) == 2 and _has_one_case_each(part, frequency, source)
    if is_matched or (len(sizes) >= 20 and sizes[sizes <= _SMALL_SET].sum() > sizes.sum() / 2):
        groups = "" if is_matched else Question("for_other_groups", term=quoted(name))
        fields: dict[str, Any] = {"count": len(sizes), "total": dataset.nobs, "groups": groups}
        raise QuestionError(Question("small_sets", name, answer=Answer("matched", name), **fields))


def _has_one_case_each(part: Expression, frequency: Mapping[float, float], source: Source[Rows]) -> bool:
    events = source.sum(partial(_count_events, part))
    return all(events.get(key) == 1 for key in frequency)


def _count_events(part: Expression, rows: Rows) -> Counts:
    return count_values(raw_values(part, rows), rows.frequencies * rows.y, limits.PARAMETERS)


def _numbers(part: Expression, dataset: Dataset) -> Factor:
    if part.column is None:
        values = raw_values(part, dataset.pilot)
        first = first_column_number(part.node)
        return Factor(
            part, None, tuple(f"[{first + k}]" for k in range(len(values))) if values.ndim > 1 else ("",)
        )
    values = dataset.pilot.columns[part.name]
    _refuse_lost_digits(part.name, values)
    if IDENTIFIER_NAME.fullmatch(part.name) and _are_serial_numbers(values, dataset.rows_read):
        raise QuestionError(Question("serial_numbers", part.name, term=quoted(part.name)))
    return Factor(part)


def _are_serial_numbers(sample: Array, rows: int) -> bool:
    """Measurements would repeat in so narrow a range, and would not rise from each row to the next."""
    values = sample.astype(float)
    if not len(set(values.tolist())) == len(values) >= 20 or (values % 1).any():
        return False
    return bool(np.ptp(values) < 2 * rows or (np.diff(values) > 0).all())


def _refuse_lost_digits(name: str, values: Array) -> None:
    """Giant numbers that differ only in their last digits would pass for a constant."""
    if (size := abs(float(values[0]))) < 1e12:
        return
    spread = float(np.std(values - float(values[0])))
    is_rounded = size >= 2**53  # Whatever set its values apart may be gone already.
    if spread < 1e-10 * size if is_rounded else 0 < spread < 1e-12 * size:
        raise LogitReportError(
            f"{name!r} holds numbers near {size:.3g} that differ only in their last digits, which are lost "
            "in computing. Subtract the smallest from all of them in the data."
        )
