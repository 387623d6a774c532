"""Finds the values that the outcome takes, and decides which of them is the baseline."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.data.cleaning.declarations import answers_for
from logit_report.data.cleaning.strays import strays
from logit_report.data.cleaning.variables import Variable
from logit_report.data.levels import Counts, Levels
from logit_report.errors import LogitReportError
from logit_report.formula.expressions import Call, ColumnRef
from logit_report.formula.parser import Expression, quoted
from logit_report.options import Options
from logit_report.support import limits
from logit_report.support.answers import in_order, is_denial, is_scale
from logit_report.support.linalg import Array
from logit_report.support.names import find_level, require_level
from logit_report.support.notes import Note
from logit_report.support.questions import Answer, Question, refusal


def outcome_levels(
    outcome: Expression,
    frequency: Counts,
    labels: Sequence[Any],
    options: Options,
    sample: Array,
    row_of: Callable[[float], int],
    variable: Variable | None = None,
) -> Levels:
    """Checks the outcome's values, and orders them with the baseline first.

    `labels` belong to the sorted keys of `frequency`, and `sample` holds the keys of some rows.
    """
    name, keys = outcome.column or outcome.name, sorted(frequency)
    order = options.outcome_order or outcome.levels or options.levels.get(name)
    declared = outcome.categorical or order is not None
    is_typed = variable is not None and variable.order == "type"
    _refuse_unsuitable(outcome, labels, sum(frequency.values()), declared, sample)
    if len(labels) > 2 and outcome.column and not (declared or is_typed or answers_for(options, name)):
        people = {label: frequency[key] for label, key in zip(labels, keys, strict=True)}
        _ask_about_strays(name, people, options, lambda label: row_of(keys[labels.index(label)]))
    if options.ordinal is True and order is None and not is_typed:
        order = _own_order(name, labels, variable, options)
    levels = Levels.of(keys, labels, name, order, row_of)
    for level in options.outcome_order or ():
        require_level(level, levels.labels, name, "ordinal=")
    first = _named_baseline(outcome, levels, options)
    if options.ordinal or options.trials:
        return levels
    if len(levels) > 2:
        # Only an ordered type or a scale counts, since the order of labelled codes is often arbitrary.
        is_ordered = (variable is not None and variable.is_ordered) or is_scale(levels.labels)
        notes = (Note("looks_ordered", variable=name),) if is_ordered and not outcome.categorical else ()
        return replace(levels.with_first(first or 0), notes=notes)
    if first is not None or order is not None:
        return levels.with_first(first or 0)
    return _with_likely_event(name, levels, options, is_typed)


def _ask_about_strays(
    name: str, people: Mapping[Any, float], options: Options, row_of: Callable[[Any], int]
) -> None:
    odd = strays(people, bool(options.ordinal))
    if odd := [label for label in odd if find_level(options.baseline, [label]) is None]:
        usual = [label for label in people if label not in odd]
        count, total = round(sum(people[label] for label in odd)), round(sum(people.values()))
        fields = {"odd": odd, "usual": usual, "count": count, "total": total, "term": f"C({quoted(name)})"}
        answer = Answer("missing", {name: odd})
        raise refusal("stray_outcome", name, row_of(odd[0]), answer=answer, **fields)


def _own_order(
    name: str, labels: Sequence[Any], variable: Variable | None, options: Options
) -> Sequence[Any]:
    """The order that ordinal=True implies: that of numbers, labelled codes, bands, or no before yes."""
    if len(labels) == 2 and (event := affirmative_of(name, labels, options)) is not None:
        return [labels[1 - event], labels[event]]
    if not isinstance(labels[0], str) or (variable is not None and variable.order == "codes"):
        return labels
    if not is_scale(labels):
        asker, answer = Answer("ordinal", True), Answer("ordinal", ["low", "medium", "high"])
        raise refusal("unknown_order", name, values=labels, answer=answer, asker=asker)
    return in_order(labels)


def affirmative_of(name: str, labels: Sequence[Any], options: Options) -> int | None:
    """Finds which of two values plainly means yes. A number is judged by its label, if it has one."""
    first, second = (options.labels.get(f"{name}[{label}]", label) for label in labels)
    if not (isinstance(first, str | bool) or isinstance(second, str | bool)):
        return None
    return 1 if is_denial(first, second) else 0 if is_denial(second, first) else None


def _with_likely_event(name: str, levels: Levels, options: Options, is_typed: bool) -> Levels:
    """The later value is the event, unless the earlier one plainly means yes. A note states any guess."""
    affirmative = affirmative_of(name, levels.labels, options)
    if affirmative == 1 or (affirmative is None and levels.labels in ((0, 1), ("0", "1"))):
        return levels
    if affirmative == 0 and not is_typed:
        levels = levels.with_first(1)
    other, event = levels.labels
    shown = options.labels.get(f"{name}[{event}]", event)
    return replace(levels, notes=(Note("event_chosen", variable=name, level=shown, other=repr(other)),))


def _named_baseline(outcome: Expression, levels: Levels, options: Options) -> int | None:
    name = outcome.column or outcome.name
    named = options.baseline, options.reference.get(name), outcome.reference
    baseline = next((value for value in named if value is not None), None)
    if options.ordinal and baseline is not None:
        raise LogitReportError(f"ordinal= orders {name!r} itself, so it takes no reference level.")
    first = None if baseline is None else require_level(baseline, levels.labels, name, "baseline=")
    if options.event is not None:
        if len(levels) > 2:
            answers: dict[str, Any] = {"answer": Answer("baseline"), "event": Answer("event")}
            term = f"I({quoted(name)} == {options.event!r})"
            raise refusal("event_of_many", name, values=levels.labels, term=term, **answers)
        event = require_level(options.event, levels.labels, name, "event=")
        if event == first:
            raise LogitReportError(f"event= and baseline= both name {options.event!r}. Give just one.")
        first = 1 - event
    return first


def _refuse_unsuitable(
    outcome: Expression, labels: Sequence[Any], frequency: float, declared: bool, sample: Array
) -> None:
    name = outcome.column or outcome.name
    if len(labels) < 2:
        raise refusal("one_outcome", name, value=labels[0])
    fractional = len(labels) > 2 and any(isinstance(label, float) for label in labels)
    each = frequency / len(labels)
    is_long_scale = len(labels) > 20 and each < 100 and not isinstance(labels[0], str)
    is_thin = is_long_scale or (len(labels) > 6 and each < 4)
    if len(labels) > limits.OUTCOMES or (not declared and (fractional or is_thin)):
        count = f"{limits.OUTCOMES}+" if len(labels) > limits.OUTCOMES else str(len(labels))
        fields: dict[str, Any] = {"count": count, "some": labels[:3], "most": limits.OUTCOMES}
        raise refusal("measured_outcome", name, remedy=_remedy(outcome, labels, sample), **fields)


def _remedy(outcome: Expression, labels: Sequence[Any], sample: Array) -> Question:
    node = outcome.node
    match node.arguments[0] if isinstance(node, Call) and node.name == "I" else node:
        case Call(function=np.divide, arguments=(ColumnRef(name=events), ColumnRef(name=trials))):
            answer = Answer("trials", trials)
            return Question("for_proportion", term=quoted(events), answer=answer, weights=Answer("weights"))
    spelt = quoted(outcome.column) if outcome.column else outcome.name
    if not isinstance(labels[0], int | float):
        return Question("pick_one", term=f"I({spelt} == {labels[0]!r})", as_categories=f"C({spelt})")
    median = np.quantile(sample, 0.5, method="lower")
    cut = median if median < sample.max() else labels[0]
    term = f"I({spelt} > {cut:.10g})"
    return Question("cut_it", term=term, answer=Answer("trials"), as_categories=f"C({spelt})")
