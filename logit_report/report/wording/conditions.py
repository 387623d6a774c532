"""A condition as a reader would say it: "age ≥60 years" for `age >= 60`, "no diabetes" for `dm == "no"`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from logit_report.formula.expressions import CONDITION, NOTNA, Call, ColumnRef, Constant, Node
from logit_report.formula.functions import all_true, any_true, none_true
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import variables_of
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import Names, printable
from logit_report.report.wording.numerals import plain
from logit_report.support.names import fold, plain_number

_OPERATORS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_SIGNS: dict[Callable[..., Any], str] = dict(zip(_OPERATORS, "=≠<≤>≥", strict=True))
_NEGATED = dict(zip("=≠<≤>≥", "≠=≥>≤<", strict=True))
_MIRRORED = dict(zip("=≠<≤>≥", "=≠>≥<≤", strict=True))
_LIMITS = {"<": "below", "≤": "at_most", ">": "above", "≥": "at_least"}


@dataclass(frozen=True)
class Comparison:
    """One column against one value. The value None stands for any that is known."""

    column: Expression
    sign: str
    value: Any

    @property
    def is_limit(self) -> bool:
        return self.sign in _LIMITS

    def limit(self, names: Names, has_unit: bool = False) -> str:
        """The limit in words, such as "≥60". A date is typed as text, and stays so."""
        amount = printable(self.value) if isinstance(self.value, str) else plain(self.value)
        amount = names.with_unit(amount, self.column) if has_unit else amount
        return names.words(f"condition.{_LIMITS[self.sign]}", amount=amount)


def condition_in_words(names: Names, condition: Expression, holds: bool = True) -> str:
    """A phrase that can follow "with". If `holds` is false, it describes those who fail the condition."""
    if text := in_words(names, condition.node, holds):
        return text
    text = names.expression(condition)  # It calculates with its columns, or compares one with another.
    return text if holds else names.words("condition.not", condition=text)


def comparison_in(node: Node, holds: bool = True) -> Comparison | None:
    """The condition as a `Comparison`, or None if it is not of one column with one value."""
    node, holds = _unwrapped(node, holds)
    value: Any
    match node:
        case ColumnRef() as column:
            sign, value = "=", True
        case Call(name=name, arguments=(ColumnRef() as column,)) if name in (CONDITION, NOTNA):
            sign, value = "=", None if name == NOTNA else True
        case Call(function=partial(args=(op, *_)), arguments=(ColumnRef() as column, Constant(value=value))):
            sign = _SIGNS.get(op, "")
        case Call(function=partial(args=(op, *_)), arguments=(Constant(value=value), ColumnRef() as column)):
            sign = _MIRRORED.get(_SIGNS.get(op, ""), "")
        case _:
            return None
    if not sign:
        return None
    return Comparison(Expression(column.name, column), sign if holds else _NEGATED[sign], value)


def in_words(names: Names, node: Node, holds: bool, is_inner: bool = False) -> str | None:
    """The phrase for a condition, or None if any part does more than compare a column with a value."""
    node, holds = _unwrapped(node, holds)
    if not (isinstance(node, Call) and node.function in (all_true, any_true)):
        comparison = comparison_in(node, holds)
        return _of_one_column(names, [comparison], "and") if comparison else None
    conjunction = "and" if (node.function is all_true) == holds else "or"  # Negation swaps them.
    found = [one for part in node.arguments if (one := comparison_in(part, holds))]
    kinds = {(one.column.name, one.is_limit or one.sign, one.value is None) for one in found}
    if len(found) == len(node.arguments) and len(kinds) == 1:
        return _of_one_column(names, found, conjunction)
    phrases = [in_words(names, part, holds, is_inner=True) for part in node.arguments]
    text = names.words.joined(phrases, conjunction)
    return None if None in phrases else f"({text})" if is_inner else text


def _unwrapped(node: Node, holds: bool) -> tuple[Node, bool]:
    """The condition without any I() or `not` around it, and whether that must hold."""
    while isinstance(node, Call) and (node.name == "I" or node.function is none_true):
        holds, node = holds == (node.name == "I"), node.arguments[0]
    return node, holds


def _of_one_column(names: Names, comparisons: Sequence[Comparison], conjunction: str) -> str:
    """One phrase for comparisons of one column that are all limits, all equalities or all inequalities."""
    words, (*others, last) = names.words, comparisons
    name, is_denied = names.in_sentence(last.column), last.sign == "≠"
    if last.value is None:
        return words("condition.unknown" if is_denied else "condition.known", name=name)
    if last.is_limit:
        limits = [*(one.limit(names) for one in others), last.limit(names, has_unit=True)]
        return words("condition.range", name=name, range=words.joined(limits, conjunction))
    values = [plain_number(one.value) if isinstance(one.value, float) else one.value for one in comparisons]
    levels = [names.level_in_sentence(last.column, value) for value in values]
    if not others and (is_yes := answer_in(words, levels[0], _is_indicator(names, last.column))) is not None:
        return words("condition.absent" if is_yes == is_denied else "condition.present", name=name)
    return words("condition.other" if is_denied else "condition.level", name=name, levels=levels)


def answer_in(words: Words, level: str, is_indicator: bool) -> bool | None:
    """Whether a level says yes or no. A 1 says yes only in a column that is known to hold 0 and 1."""
    for is_yes, key in ((False, "condition.noes"), (True, "condition.yeses")):
        if fold(level) in words(key).split() or (is_indicator and level == str(int(is_yes))):
            return is_yes
    return None


def _is_indicator(names: Names, column: Expression) -> bool:
    is_yes_no = any(p.name == column.name and names.is_yes_no(p) for p in variables_of(names.model))
    return is_yes_no or column.name in names.model.dataset.indicators
