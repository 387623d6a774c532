"""From a formula's text to its outcome and terms.

Column names are first replaced by aliases such as `v0_`, so that Python and formulaic can read any name.
"""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from logit_report.errors import LogitReportError
from logit_report.formula.conditions import as_condition
from logit_report.formula.expressions import BANDS, Call, ColumnRef, Compiler, Node, bind, variables_in
from logit_report.formula.functions import CONSTANTS
from logit_report.formula.grouping import split_group
from logit_report.support import limits
from logit_report.support.questions import Answer, Question, QuestionError, refusal

OTHER_COLUMNS = "."
_SIDES = "\0"  # This marks the ~ between the sides, since a ~ in brackets means "not".
_WORD = r"""[^\s+\-*/^:~～∼˜()\[\]{},=<>!&|%'"`;@]"""
_TOKEN = re.compile(
    rf"""`(?P<quoted>[^`]+)` | \bQ\((?P<mark>['"])(?P<patsy>.+?)(?P=mark)\)
    | '[^']*' | "[^"]*" | %in% | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!{_WORD})
    | (?P<name>{_WORD}+)(?P<follower>\s*(?:\(|=(?!=)))? | (?P<symbol>[\^~～∼˜(){{}}])""",
    re.VERBOSE,
)
# formulaic pairs brackets even inside quoted text, as in I(band == '(20, 30]').
_ESCAPED_BRACKETS = {ord(bracket): f"\\x{ord(bracket):x}" for bracket in "()[]{}"}
_ALIAS = re.compile(r"\bv\d+_\b")
# A factor is a column, or a function of columns.
_FACTOR = re.compile(r"v\d+_|[A-Za-z_][\w.]*\((?:[^()]|\([^()]*\))*\)")
_PLAIN_SUM = re.compile(rf" *(\()?(?:{_FACTOR.pattern})(?: *\+ *(?:{_FACTOR.pattern}))*(?(1)\)) *")
_RESERVED_WORDS = {"and", "or", "not", "in", "True", "False", "None", *CONSTANTS}
_TREATMENT = ("Treatment", "contr.treatment")
_EMPTY_TERM = r"(^|[+*:]) *[+:]|[+:] *\*|[+*:] *$"
# An unreadable formula gets the advice of the first pattern that it matches outside any function.
_MISTAKES = {
    "lone_sign": _EMPTY_TERM,
    "unbalanced": r"[(){}]",
    "comma_in_formula": r"[,，;]",
    "arithmetic_in_formula": r"\*\*|[<>=!&%]",
    "missing_plus": r"\w +\w",
    "formula_form": "",
}
_QUOTED_TEXT = r"""'[^']*'|"[^"]*\""""
_CONDITION_SIGNS = {
    **{"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "~": " not "},
    **{"≥": ">=", "≤": "<=", "≠": "!="},
}
_VERBATIM = rf"""`[^`]+`|\bQ\('.+?'\)|{_QUOTED_TEXT}"""
_CONDITION_SIGN = re.compile(rf"{_VERBATIM}|&&?|\|\|?|[~≥≤≠]")
_CONDITION_MISTAKES = {
    "comparisons": r"=[<>]|<>",
    "single_equals": r"(?<![=!<>])=(?!=)",
    "several_values": r"%in%",
    "negation": r"!(?!=)",
    "condition_form": "",
}


@dataclass(frozen=True)
class Expression:
    """One factor of a term, or the outcome, as the formula gives it."""

    name: str
    node: Node
    categorical: bool = False
    reference: Any = None
    levels: Sequence[Any] | None = None

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_in(self.node)

    @cached_property
    def column(self) -> str | None:
        """The column's name, if the expression is just a column, with or without C()."""
        return self.node.name if isinstance(self.node, ColumnRef) else None

    def bound(self, levels: Mapping[str, tuple[Any, ...] | None]) -> Expression:
        """The same expression, in which each column of text knows its levels."""
        node = bind(self.node, levels)
        return self if node is self.node else replace(self, node=node)


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Expression
    terms: tuple[tuple[Expression, ...], ...]
    intercept: bool
    mentioned: tuple[str, ...]  # The text names these columns, even if it then removes them with -.
    group: str | None = None  # It names the column of a random intercept, as in (1 | group).

    @cached_property
    def expressions(self) -> list[Expression]:
        return list({part.name: part for term in self.terms for part in term}.values())

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.expressions for name in part.variables))


def parse(text: str, functions: Mapping[str, Callable[..., Any]], others: Sequence[str] = ()) -> Formula:
    """`others` are the columns that `.` stands for. Without them it stays a column of that name."""
    if not isinstance(text, str):
        raise LogitReportError("The formula comes first and is text, as in fit('y ~ age + sex', data).")
    if len(text) > limits.FORMULA_CHARACTERS:
        raise LogitReportError(f"The formula is longer than {limits.FORMULA_CHARACTERS:,} characters.")
    outcome, predictors, group, aliases = _parts(text, ())
    if others := [name for name in others if name != group]:
        outcome, predictors, group, aliases = _parts(text, others)
    read = partial(_factor, aliases, functions)
    try:
        factors = _expanded(predictors, aliases, bool(others))
        terms = (tuple(map(read, term)) for term in factors if term != ["1"])
        formula = Formula(
            text=text.strip(),
            outcome=read(outcome),
            terms=tuple({tuple(part.name for part in term): term for term in terms}.values()),
            intercept=["1"] in factors,
            mentioned=tuple(aliases.values()),
            group=group,
        )
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise _unreadable(text, f"{outcome} + {predictors}") from None
    if not formula.terms and not formula.intercept:
        raise refusal("no_terms")
    if any(len(term) > limits.TERM_FACTORS for term in formula.terms):
        raise LogitReportError(f"An interaction can join at most {limits.TERM_FACTORS} variables.")
    if group in (OTHER_COLUMNS, *formula.outcome.variables):
        raise LogitReportError(f"{group!r} cannot be the group of (1 | ...). Name the column of the groups.")
    return formula


def parse_condition(text: str, functions: Mapping[str, Callable[..., Any]], option: str) -> Expression:
    """Reads the condition of an option such as "subset", for `conditions.truth` to evaluate."""
    if not isinstance(text, str) or not text.strip():
        raise LogitReportError(f'{option}= takes a condition as text, such as "age >= 20".')
    if len(text) > limits.FORMULA_CHARACTERS:
        raise LogitReportError(f"{option}= is longer than {limits.FORMULA_CHARACTERS:,} characters.")
    text = text.strip()
    # As in R and SQL, &, | and ~ apply to whole comparisons, where Python would bind them tighter.
    spelt = _CONDITION_SIGN.sub(lambda sign: _CONDITION_SIGNS.get(sign[0], sign[0]), text)
    aliased, aliases = _aliased(spelt, (), depth=1)
    try:
        tree = ast.parse(aliased.strip(), mode="eval").body
        node = Compiler(aliases, functions, repr(text), partial(_restored, aliases), option).compile(tree)
        return Expression(text, as_condition(node, option, text))
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        advice = _first_found(_CONDITION_MISTAKES, re.sub(_QUOTED_TEXT, "", aliased))
        raise refusal("unreadable_condition", option=Answer(option), text=text, advice=advice) from None


def quoted(name: str) -> str:
    """A column's name as a formula can spell it, in a form that is safe to paste into a shell."""
    if name.isidentifier() and not keyword.iskeyword(name):
        return name
    return f'Q("{name}")' if "')" in name else f"Q('{name}')"


def backticked(name: str) -> str:
    """A column's name as it stands within the name of a coefficient."""
    if "`" in name:
        return f'Q("{name}")' if "'" in name else f"Q('{name}')"
    return name if quoted(name) == name else f"`{name}`"


def with_names_quoted(text: str, header: Iterable[str]) -> str:
    """The formula with Q() around each column that it names bare, though the name holds spaces or signs."""
    awkward = [name for name in map(str.strip, header) if re.search(r"[^\W\d]", name)]
    awkward = [name for name in awkward if name in text and not re.fullmatch(f"{_WORD}+", name)]
    if not awkward:
        return text
    names = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True)))
    pattern = rf"(?<!{_WORD})(?P<name>{names})(?!{_WORD})|{_VERBATIM}"
    return re.sub(pattern, lambda found: quoted(found["name"]) if found["name"] else found[0], text)


def refuse_empty_terms(text: str) -> None:
    """A shell runs what stands between backticks and leaves a hole, which formulaic would overlook."""
    predictors = _aliased(text, ())[0].partition(_SIDES)[2]
    if re.search(_EMPTY_TERM, _FACTOR.sub("x", re.sub(_QUOTED_TEXT, "x", predictors))):
        raise refusal("unreadable_formula", text=text[:200], advice=Question("lone_sign"))


def _expanded(predictors: str, aliases: Mapping[str, str], has_others: bool) -> list[list[str]]:
    """The factors of each term, lowest order first."""
    # Most formulas are plain sums, also the long ones, for which formulaic's time grows with the square.
    if _PLAIN_SUM.fullmatch(predictors) and len(terms := _FACTOR.findall(predictors)) <= limits.FORMULA_TERMS:
        return [["1"], *([term] for term in terms)]
    from logit_report.formula.algebra import expanded

    dot = [alias for alias, name in aliases.items() if name == OTHER_COLUMNS]
    return expanded(predictors, partial(_restored, aliases), dot, has_others)


def _unreadable(text: str, aliased: str) -> QuestionError:
    outside = _FACTOR.sub("x", re.sub(_QUOTED_TEXT, "x", aliased))
    if outside.count("(") == outside.count(")"):
        outside = re.sub("[()]", "", outside)
    return refusal("unreadable_formula", text=text[:200], advice=_first_found(_MISTAKES, outside))


def _first_found(mistakes: Mapping[str, str], text: str) -> Question:
    return Question(next(key for key, pattern in mistakes.items() if re.search(pattern, text)))


def _restored(aliases: Mapping[str, str], text: str, spell: Callable[[str], str] = quoted) -> str:
    return _ALIAS.sub(lambda alias: spell(aliases.get(alias[0], alias[0])), text)


def _parts(text: str, others: Sequence[str]) -> tuple[str, str, str | None, dict[str, str]]:
    """Splits a formula into its aliased outcome and predictors, its group, and the names by alias."""
    aliased, aliases = _aliased(text, others)
    sides = aliased.split(_SIDES)
    if len(sides) != 2 or not all(side.strip() for side in sides):
        raise refusal("no_sides", text=text)
    outcome = sides[0].strip()
    predictors, alias = split_group(sides[1], partial(_restored, aliases))
    if alias not in aliases:
        return outcome, predictors, None, aliases
    is_named_elsewhere = alias in _ALIAS.findall(f"{outcome} {predictors}")
    return outcome, predictors, aliases[alias] if is_named_elsewhere else aliases.pop(alias), aliases


def _aliased(text: str, others: Sequence[str], depth: int = 0) -> tuple[str, dict[str, str]]:
    """The text with every column name replaced, and the names by alias. `depth` counts open brackets."""
    by_name: dict[str, str] = {}

    def alias(name: str) -> str:
        return by_name.setdefault(name, f"v{len(by_name)}_")

    def substitute(token: re.Match[str]) -> str:
        nonlocal depth
        name, symbol = token["name"], token["symbol"]
        if token["quoted"] or token["patsy"]:
            return alias(token["quoted"] or token["patsy"])
        if name == OTHER_COLUMNS and others:
            return f"({' + '.join(map(alias, others))})"
        if name and not token["follower"] and not (depth and name in _RESERVED_WORDS):
            return alias(name)
        if token[0][0] in "'\"":
            return token[0].translate(_ESCAPED_BRACKETS)
        if symbol or token["follower"]:
            depth += (token[0][-1] in "({") - (token[0][-1] in ")}")
        if symbol and symbol in "~～∼˜":  # Keyboards and PDFs write it in several ways.
            return "~" if depth else _SIDES
        if name and name.startswith(("as.", "is.")):  # R's as.factor is no valid Python, but gets advice.
            return token[0][3:]
        return "**" if symbol == "^" else token[0]

    aliased = _TOKEN.sub(substitute, text.replace("\n", " "))
    return aliased, {alias: name for name, alias in by_name.items()}


def _factor(aliases: Mapping[str, str], functions: Mapping[str, Callable[..., Any]], text: str) -> Expression:
    """Reads the aliased text of the outcome, or of one factor of a term."""
    if text in aliases:
        return Expression(aliases[text], ColumnRef(aliases[text]))
    tree, restore = ast.parse(text, mode="eval").body, partial(_restored, aliases)
    name = restore(ast.unparse(tree), backticked)
    compiler = Compiler(aliases, functions, restore(ast.unparse(tree)), restore)
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "C" and tree.args:
        expression = _categorical(name, tree, compiler)
    else:
        expression = Expression(name, compiler.compile(tree, outermost=True))
    if not expression.variables:
        raise refusal("term_without_column", term=name, as_column=quoted(name))
    if name in aliases.values():
        raise LogitReportError(f"{name} is both a column and a calculation. Write I({name}) for the latter.")
    return _with_band_reference(expression)


def _with_band_reference(expression: Expression) -> Expression:
    """cut(..., reference=) and quantiles(..., reference=) choose a level, just as Treatment() does."""
    node = expression.node
    if not isinstance(node, Call) or node.name not in BANDS or "reference" not in node.keywords:
        return expression
    if expression.reference is not None:
        raise LogitReportError(f"{expression.name} chooses its reference twice. Keep one.")
    keywords = dict(node.keywords)
    reference = keywords.pop("reference")
    return replace(expression, node=replace(node, keywords=keywords), reference=reference)


def _categorical(name: str, call: ast.Call, compiler: Compiler) -> Expression:
    """C(x), C(x, Treatment('a')), C(x, contr.treatment('a')) or C(x, levels=[...])."""
    settings = {setting.arg: setting.value for setting in call.keywords}
    levels = compiler.literal(settings.pop("levels")) if "levels" in settings else None
    reference = None
    for coding in [*call.args[1:], *settings.values()]:
        if not isinstance(coding, ast.Call) or ast.unparse(coding.func) not in _TREATMENT:
            advice = Question("other_contrasts", answer=Answer("reference"))
            raise refusal("unusable_term", term=compiler.source, advice=advice)
        for value in [*coding.args, *(setting.value for setting in coding.keywords)]:
            reference = compiler.literal(value)
    if not isinstance(levels, list | tuple | None):
        raise LogitReportError(f"Cannot use {name}: give the levels as a list.")
    inner = call.args[0]
    is_banded = isinstance(inner, ast.Call) and ast.unparse(inner.func) in BANDS
    return Expression(name, compiler.compile(inner, outermost=is_banded), True, reference, levels)
