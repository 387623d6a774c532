"""The expressions inside a formula, such as `log(lwt)`. They are interpreted; no Python code is run."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.formula.bands import Bands
from logit_report.formula.functions import (
    ARGUMENT_COUNTS,
    ARITHMETIC,
    COMPARISONS,
    CONSTANTS,
    FUNCTIONS,
    LOGIC,
    SCORES,
    Labels,
    differentiable,
    row_by_row,
    snapped,
)
from logit_report.formula.mistakes import advice_for
from logit_report.support.dates import read_dates
from logit_report.support.linalg import Array
from logit_report.support.names import find_level
from logit_report.support.questions import Answer, Question, QuestionError, refusal

BASES = ("poly", "bs", "cr", "cs", "cc", "rcs")
BANDS = ("quantiles", "cut")
TRANSFORMS = ("center", "scale", "standardize", *BASES, *BANDS)
CONDITION = "condition"
NOTNA = "notna"


@dataclass(frozen=True)
class ColumnRef:
    name: str
    levels: tuple[Any, ...] | None = None  # They are set once the column is known to hold text.


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class Call:
    """`function` is None for a transform that has not yet seen the data."""

    name: str
    function: Callable[..., Any] | None
    arguments: tuple[Node, ...]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    option: str | None = None  # Outside a formula, a refusal names this option, such as "subset".


Node = ColumnRef | Constant | Call


def variables_in(node: Node) -> tuple[str, ...]:
    if isinstance(node, Call):
        return tuple(dict.fromkeys(name for part in node.arguments for name in variables_in(part)))
    return (node.name,) if isinstance(node, ColumnRef) else ()


def is_condition(node: Node) -> bool:
    """Whether the expression is true or false, rather than a quantity."""
    if isinstance(node, Call) and node.name == "I":
        return is_condition(node.arguments[0])
    return isinstance(node, Call) and node.name in (CONDITION, NOTNA)


def text_levels(node: Node) -> tuple[Any, ...] | None:
    """The levels, if the expression is a column of text or a measurement cut into bands."""
    if isinstance(node, Call) and isinstance(node.function, Bands):
        return node.function.levels
    if isinstance(node, Call) and node.name == "I":
        return text_levels(node.arguments[0])
    return node.levels if isinstance(node, ColumnRef) else None


def bind(node: Node, levels: Mapping[str, tuple[Any, ...] | None]) -> Node:
    """Tell each column of the expression its levels, if it holds text."""
    if isinstance(node, Call):
        return replace(node, arguments=tuple(bind(argument, levels) for argument in node.arguments))
    if isinstance(node, ColumnRef) and levels[node.name] is not None:
        return ColumnRef(node.name, levels[node.name])
    return node


def evaluate(node: Node, columns: Mapping[str, Array]) -> Any:
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, ColumnRef):
        values = columns[node.name]
        if node.levels is not None:
            return Labels(node.name, values, node.levels)
        return values if values.dtype.kind == "c" else values.astype(float, copy=False)
    return applied(node, [evaluate(argument, columns) for argument in node.arguments])


def applied(node: Call, arguments: Sequence[Any]) -> Any:
    """The node's function of its evaluated arguments. Text can only be compared, and only with its like."""
    if labels := next((argument for argument in arguments if isinstance(argument, Labels)), None):
        if node.name not in ("I", CONDITION) or node.function in LOGIC.values():
            value = next(iter(labels.levels), "")
            raise refusal("calculates_with_text", labels.name, asker=_asker(node.option), value=value)
    else:
        for text in (argument for argument in arguments if isinstance(argument, str)):
            if np.isnan(read_dates([text])[0]):
                name = next(iter(variables_in(node)), "")
                raise refusal("compares_with_text", name, asker=_asker(node.option), value=text)
    if node.function is None:
        raise LogitReportError(f"{node.name}(...) cannot be used here. Put it right of ~.")
    try:
        return node.function(*arguments, **node.keywords)
    except LogitReportError:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        asker = _asker(node.option)
        raise refusal("function_failed", asker=asker, name=node.name, reason=str(error)) from error


@dataclass(frozen=True)
class Compiler:
    """Turns Python's syntax tree into nodes, and refuses all that is not on the list."""

    aliases: Mapping[str, str]
    own_functions: Mapping[str, Callable[..., Any]]
    source: str
    restore: Callable[[str], str]  # It puts the columns' names back into aliased text.
    option: str | None = None  # An expression outside a formula names its option, such as "subset".

    def compile(self, tree: ast.expr, outermost: bool = False) -> Node:
        node = self._node(tree, outermost)
        return replace(node, option=self.option) if self.option and isinstance(node, Call) else node

    def _node(self, tree: ast.expr, outermost: bool) -> Node:
        match tree:
            case ast.Name(id=alias) if alias in self.aliases:
                return ColumnRef(self.aliases[alias])
            case ast.Constant(value=int() | float() as number):
                return Constant(float(number))
            case ast.Constant(value=None):
                return Constant(None)
            case ast.Attribute() if ast.unparse(tree) in CONSTANTS:
                return Constant(CONSTANTS[ast.unparse(tree)])
            case ast.BinOp(left=left, op=op, right=right):
                return self._operation(op, left, right)
            case ast.UnaryOp(op=op, operand=operand):
                return self._operation(op, operand)
            case ast.BoolOp(op=op, values=values):
                return _all_joined(type(op), [self.compile(value) for value in values])
            case ast.Compare(left=left, ops=ops, comparators=rights):
                steps = zip([left, *rights], ops, rights, strict=False)
                return _all_joined(ast.And, [self._comparison(*step) for step in steps])
            case ast.Call():
                return self._call(tree, outermost)
        raise self._refusal("not_arithmetic")

    def literal(self, tree: ast.expr) -> Any:
        try:
            return ast.literal_eval(tree)
        except (ValueError, TypeError):
            raise self._refusal("not_literal") from None

    def _operation(self, op: ast.AST, *operands: ast.expr) -> Node:
        arguments = tuple(map(self.compile, operands))
        if type(op) in LOGIC:
            return Call(CONDITION, LOGIC[type(op)], arguments)
        if type(op) not in ARITHMETIC:
            raise self._refusal("operators")
        return Call("arithmetic", ARITHMETIC[type(op)], arguments)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Node:
        if any(isinstance(side, ast.BinOp) and type(side.op) in LOGIC for side in (left, right)):
            raise self._refusal("bracket_comparisons")
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple) and right.elts:
            found = _all_joined(ast.Or, [self._comparison(left, ast.Eq(), item) for item in right.elts])
            return found if isinstance(op, ast.In) else Call(CONDITION, LOGIC[ast.Not], (found,))
        if type(op) not in COMPARISONS:
            raise self._refusal("comparisons")
        sides = self._side(left), self._side(right)
        return Call(CONDITION, partial(_compare, COMPARISONS[type(op)], self.option), sides)

    def _side(self, tree: ast.expr) -> Node:
        """A side of a comparison may also be text, or a negative code such as -9."""
        match tree:
            case ast.Constant() | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
                return Constant(self.literal(tree))
        return self.compile(tree)

    def _call(self, tree: ast.Call, outermost: bool) -> Node:
        name = ast.unparse(tree.func).removeprefix("np.").removeprefix("numpy.")
        if name in (NOTNA, "isna") and name not in self.own_functions:
            return self._test_for_gaps(name, tree)
        known = [*self.own_functions, *FUNCTIONS, *TRANSFORMS]
        if name not in known and name != "C":
            raise self._refusal(advice_for(tree, known, self.restore, self.option))
        keywords = {str(keyword.arg): self.literal(keyword.value) for keyword in tree.keywords}
        if name in self.own_functions:
            own = partial(differentiable, partial(row_by_row, self.own_functions[name]))
            return Call(f"{name}()", own, tuple(map(self.compile, tree.args)), keywords)
        if name in TRANSFORMS and self.option:
            raise self._refusal("learns_from_rows", name=name)
        if name == "C" or (name in (*BASES, *BANDS) and not outermost):
            raise self._refusal("not_outermost", name=name)
        if name in TRANSFORMS and tree.args:
            settings = tuple(Constant(self.literal(setting)) for setting in tree.args[1:])
            return Call(name, None, (self.compile(tree.args[0]), *settings), keywords)
        # A surplus argument would be numpy's `out`, and overwrite a column.
        counts = (len(tree.args),) if name in SCORES else ARGUMENT_COUNTS.get(name, (1,))
        if name in SCORES and len(tree.args) < 2:
            column = self.restore(ast.unparse(tree.args[0])) if tree.args else "x"
            centring = Question("to_centre", term=column) if name == "mean" and not self.option else ""
            raise self._refusal("score_of_one", name=name, centring=centring)
        if keywords or len(tree.args) not in counts:
            raise self._refusal("argument_count", name=name, count=counts[-1])
        return Call(name, FUNCTIONS[name], tuple(map(self.compile, tree.args)))

    def _test_for_gaps(self, name: str, tree: ast.Call) -> Node:
        """`conditions.truth` evaluates this node, since only a condition meets missing values."""
        arguments = tuple(map(self.compile, tree.args))
        if not self.option:
            raise self._refusal("gaps_in_formula", answer=Answer("impute"))
        if tree.keywords or len(arguments) != 1 or not isinstance(arguments[0], ColumnRef):
            raise self._refusal("takes_a_column", name=name)
        is_known = Call(NOTNA, np.isfinite, arguments)
        return is_known if name == NOTNA else Call(CONDITION, LOGIC[ast.Not], (is_known,))

    def _refusal(self, advice: Question | str, **fields: Any) -> QuestionError:
        """`advice` is a clause, or the key of one that `fields` fill in."""
        advice = Question(advice, **fields) if isinstance(advice, str) else advice
        if not self.option:
            return refusal("unusable_term", term=self.source, advice=advice)
        return refusal("unusable_condition", text=self.source, option=Answer(self.option), advice=advice)


def _asker(option: str | None) -> Question | Answer:
    return Answer(option) if option else Question("the_formula")


def _all_joined(op: type[ast.AST], conditions: list[Node]) -> Node:
    return Call(CONDITION, LOGIC[op], tuple(conditions)) if len(conditions) > 1 else conditions[0]


def _compare(comparison: Callable[[Any, Any], Any], option: str | None, left: Any, right: Any) -> Array:
    if isinstance(right, Labels):
        left, right = right, left
    if isinstance(left, Labels):
        if comparison not in (operator.eq, operator.ne):
            raise refusal("ranks_text", left.name, asker=_asker(option))
        if isinstance(right, Labels):
            left, right = (np.array(side.levels, object)[side.codes] for side in (left, right))
        else:
            left, right = left.codes, level_named(right, left.levels, left.name, option)
        return np.asarray(comparison(left, right), float)
    if left is None or right is None:
        raise refusal("compares_with_none", asker=_asker(option))
    left, right = (read_dates([x])[0] if isinstance(x, str) else np.real(x) for x in (left, right))
    left, right = snapped(left, right), snapped(right, left)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, comparison(left, right))


def level_named(value: Any, levels: Sequence[Any], column: str, option: str | None) -> int:
    """The code of the level that a comparison names."""
    if (code := find_level(value, levels)) is None:
        raise refusal("no_level", column, asker=_asker(option), value=value, levels=levels)
    return code
