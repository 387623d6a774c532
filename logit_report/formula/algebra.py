"""Expands crossed, nested and removed terms with formulaic, which sees aliases and evaluates nothing.

Importing formulaic takes a tenth of a second, so a formula that is a plain sum never comes here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from graphlib import TopologicalSorter
from typing import Any

from formulaic.errors import FormulaicError  # type: ignore[import-untyped]
from formulaic.parser import DefaultFormulaParser  # type: ignore[import-untyped]
from formulaic.parser.types import ASTNode  # type: ignore[import-untyped]

from logit_report.support import limits
from logit_report.support.questions import refusal

Restore = Callable[[str], str]  # Such a function puts the columns' names back into aliased text.

_PARSER = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)


def expanded(predictors: str, restore: Restore, dot: Collection[str], has_others: bool) -> list[list[str]]:
    """The factors of each term, lowest order first. Text that cannot be read raises a SyntaxError.

    `dot` holds the alias of `.`, if the formula has one, and `has_others` says that it was replaced.
    """
    try:
        tree = _PARSER.get_ast(predictors)
        _check_expansion(tree, restore, set(dot), has_others)
        terms = sorted(tree.to_terms() if tree else [], key=lambda term: term.degree)
    except FormulaicError as error:
        raise SyntaxError(str(error)) from None
    return [[factor.expr for factor in term.factors] for term in terms]


def _check_expansion(tree: Any, restore: Restore, dot: set[str], has_others: bool) -> None:
    """Refuse what would expand to too many terms, and arithmetic that would silently vanish."""
    # A long sum is a deep tree, so it is walked from the leaves up without recursion.
    graph, waiting = TopologicalSorter[int](), [tree]
    nodes: dict[int, ASTNode] = {}
    while waiting:
        if isinstance(node := waiting.pop(), ASTNode):
            nodes[id(node)] = node
            graph.add(id(node), *(id(part) for part in node.args if isinstance(part, ASTNode)))
            waiting += node.args
    sizes: dict[int, float] = {}
    factors: dict[int, set[str]] = {}
    for node in map(nodes.__getitem__, graph.static_order()):
        symbol, parts = node.operator.symbol, list(node.args)
        counts = [sizes.get(id(part), 1) for part in parts]
        is_power = symbol == "**" and str(parts[1]).isdigit()
        kept = 0 if symbol in (":", "in") else sum(counts)
        crossed = 0 if symbol in "+-/" else math.prod(counts)
        size = work = kept + crossed
        if is_power:
            degree = min(int(str(parts[1])), 64)
            size = sum(math.comb(int(counts[0]), k + 1) for k in range(degree))
            work = counts[0] ** degree / 100  # formulaic lists every ordering before it merges them.
        if max(size, work) > limits.FORMULA_TERMS + 1:
            raise refusal("too_many_terms", most=limits.FORMULA_TERMS)
        sizes[id(node)] = size
        sides = [factors.pop(id(part)) if isinstance(part, ASTNode) else {str(part)} for part in parts]
        factors[id(node)] = set.union(*sides)
        # Checked before `.` is expanded, since it may hold what is removed from it or crossed with it.
        if not has_others and not dot & factors[id(node)]:
            _refuse_lost_arithmetic(node, sides, restore)


def _refuse_lost_arithmetic(node: ASTNode, sides: list[set[str]], restore: Restore) -> None:
    """`sides` are the factors in each of the operator's arguments."""
    symbol, left, right = node.operator.symbol, sides[0] if len(sides) > 1 else set(), sides[-1]
    if symbol == "-" and (absent := right - left - {"0", "1"}):
        raise refusal("nothing_to_remove", term=restore(min(absent)))
    is_square = symbol in ("*", ":") and min(map(len, sides)) == 1 and left & right
    if is_square or (symbol == "**" and _term_count(node) == _term_count(node.args[0])):
        name = restore(max(left & right if is_square else left))
        raise refusal("crossed_with_itself", term=name)


def _term_count(part: Any) -> int:
    return len(part.to_terms())
