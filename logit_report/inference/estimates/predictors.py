"""Finds the predictors as a reader thinks of them: one `age`, however many terms it appears in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.rows import Block, Rows
from logit_report.data.levels import Levels, labels_of, raw_values
from logit_report.encoding.coding import Term
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.dummies import DummySet, are_no_and_yes, dummy_sets_among
from logit_report.estimation.model import FittedModel, Model, kept_in_file
from logit_report.formula.arithmetic import text_of, tree_of
from logit_report.formula.expressions import Call, ColumnRef, Node, is_condition, variables_in
from logit_report.formula.functions import SCORES
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.rarity import rows_and_units
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.names import fold_name
from logit_report.support.notes import Note

NO_DUMMY = "none"  # This level has the rows in which all the dummies of a factor are 0.


@dataclass(frozen=True, eq=False)
class Predictor:
    """A predictor can be set to a value. It is a variable, or an expression such as `I(age > 65)`."""

    expression: Expression
    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]
    levels: Levels | None = None
    is_indicator: bool = False  # An indicator is a number or condition with two values, held as one column.

    @property
    def name(self) -> str:
        return self.expression.column or self.expression.name

    @property
    def is_linear(self) -> bool:
        return len(self.factors) == 1 and self.factors[0].name == self.name

    @property
    def is_curved(self) -> bool:
        return not (self.levels or self.is_linear)

    @property
    def moves(self) -> tuple[str, ...]:
        """Return the columns that change when the predictor is set to a value."""
        return (self.name,)

    @property
    def slope_factor(self) -> float:
        """A slope along this predictor is so many times that along the first column that it moves."""
        return 1.0

    def columns_at(self, raw: Any) -> dict[str, Any]:
        """Return what `Rows.setting` needs to give every row this raw value."""
        return {self.name: raw}

    def term_name(self, code: int) -> str:
        """An indicator's bare name stands for a step of one."""
        if self.levels is None or (self.is_indicator and np.ptp(self.levels.keys) == 1):
            return self.name
        return f"{self.expression.name}[T.{self.levels.labels[code]}]"

    def values(self, rows: Rows) -> Array:
        """Return each row's level code, or its number if the predictor has no levels."""
        raw = raw_values(self.expression, rows)
        return raw if self.levels is None else self.levels.codes(raw)

    def distribution(self, model: FittedModel) -> Distribution:
        return Distribution(model.rows, self.values)


@dataclass(frozen=True, eq=False, kw_only=True)
class Dummies(Predictor):
    """The data hold this factor as a 0/1 column for each level. Setting one of them clears the others."""

    members: Sequence[Predictor]
    chosen: Array  # For each raw value, this is the member that is 1, counted from 1.

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)

    def columns_at(self, raw: Any) -> dict[str, Any]:
        chosen = self.chosen[np.asarray(raw, int)]
        return {name: (chosen == place).astype(int) for place, name in enumerate(self.moves, 1)}

    def term_name(self, code: int) -> str:
        assert self.levels is not None
        return self.members[int(self.chosen[self.levels.keys[code]]) - 1].term_name(1)

    def as_member(self, member: Predictor) -> Dummies:
        """Return one dummy under its own name, where 1 is its level and 0 is the factor's reference."""
        assert self.levels is not None
        own = 1 + self.members.index(member)
        chosen = np.array([next(int(key) for key in self.levels.keys if key != own), own])
        return replace(self, expression=member.expression, levels=member.levels, chosen=chosen)


@dataclass(frozen=True, eq=False)
class Score(Predictor):
    """A score is the mean or sum of items that the model uses in no other way. It sets them all alike."""

    @property
    def moves(self) -> tuple[str, ...]:
        return self.expression.variables

    @property
    def slope_factor(self) -> float:
        _, direction = self._items[0]
        return self._items_per_unit / direction

    def columns_at(self, raw: Any) -> dict[str, Any]:
        each = raw * self._items_per_unit / len(self.moves)
        items = zip(self.moves, self._items, strict=True)
        return {name: (each - origin) / direction for name, (origin, direction) in items}

    @property
    def _items_per_unit(self) -> int:
        """The items' total rises by so much when the score rises by 1."""
        assert isinstance(self.expression.node, Call)
        return len(self.moves) if self.expression.node.name == "mean" else 1

    @property
    def _items(self) -> list[tuple[float, float]]:
        assert isinstance(self.expression.node, Call)
        return list(filter(None, map(_as_item, self.expression.node.arguments)))


def _as_item(node: Node) -> tuple[float, float] | None:
    """An item is a column q or its reverse, such as 6 - q. Return its value at q = 0, and its direction."""
    match tree_of(node):
        case ("column", _):
            return 0, 1
        case ("-", ("value", top), ("column", _)):
            return top, -1
    return None


@once
def variables_of(model: Model) -> list[Predictor]:
    """List the variables in formula order. A factor's dummies count as one, and so do a score's items."""
    found = {predictor.name: predictor for predictor in single_variables(model)}
    for joint in [*(_of_dummies(model, each, found) for each in dummy_sets(model)), *_scores(found)]:
        found |= dict.fromkeys(joint.moves, joint)
    return list(dict.fromkeys(found.values()))


@kept_in_file
def dummy_sets(model: FittedModel) -> list[DummySet]:
    confirmed = set(map(fold_name, model.options.confirmed))
    candidates = (p for p in single_variables(model) if is_dummy(p) and fold_name(p.name) not in confirmed)
    readers = {predictor.name: predictor.values for predictor in candidates}
    # Another program may have imputed the dummies one at a time, so only the complete rows count.
    rows = model.original or model.rows
    return dummy_sets_among(readers, model.dataset.pilot, rows, lambda: rows_and_units(model))


def is_dummy(predictor: Predictor) -> bool:
    """Tell whether it is a column of 0 and 1, or of no and yes, with the first as its reference."""
    if not (predictor.expression.column and predictor.levels and predictor.levels.keys.tolist() == [0, 1]):
        return False
    return are_no_and_yes(predictor.levels.labels)


def _of_dummies(model: Model, dummies: DummySet, singles: Mapping[str, Predictor]) -> Dummies:
    members = [singles[name] for name in dummies.columns]
    name = dummies.stem.removesuffix("T.").strip("_[:=.- ")
    if not name or name in model.dataset.all_variables or name in singles:
        name = " / ".join(dummies.columns)
    first = int(dummies.is_complete)
    keys = np.arange(first, len(members) + 1)
    note = Note("dummies", predictors=members)
    levels = Levels((NO_DUMMY, *dummies.columns)[first:], keys, tuple(range(len(keys))), (note,))
    if dummies.is_complete:  # The dummy that has no coefficient is the reference.
        levels = levels.with_first(int(np.argmin([len(model.places_of(m.terms)) for m in members])))
    node = Call("dummies", dummies, tuple(ColumnRef(name) for name in dummies.columns))
    factors, terms = _factors_and_terms(members)
    chosen = np.arange(len(members) + 1)
    return Dummies(Expression(name, node), factors, terms, levels, members=members, chosen=chosen)


def _scores(singles: Mapping[str, Predictor]) -> Iterator[Score]:
    """Yield the scores whose items are used nowhere else in the formula."""
    factors = dict.fromkeys(factor for predictor in singles.values() for factor in predictor.factors)
    uses: dict[str, dict[str, Node]] = {}
    for part in (part for factor in factors for part in _scores_and_columns(factor.expression.node)):
        for name in variables_in(part):
            uses.setdefault(name, {})[text_of(tree_of(part))] = part
    for text, node in {text: node for own in uses.values() for text, node in own.items()}.items():
        items = variables_in(node)
        if isinstance(node, Call) and all(name in singles and len(uses[name]) == 1 for name in items):
            own = next((factor.expression for factor in factors if factor.expression.node == node), None)
            yield Score(own or Expression(text, node), *_factors_and_terms([singles[name] for name in items]))


def _scores_and_columns(node: Node) -> Iterator[Node]:
    if isinstance(node, Call):
        is_score = node.name in SCORES and all(map(_as_item, node.arguments))
        if is_score and len(variables_in(node)) == len(node.arguments):
            yield node
        else:
            yield from (part for argument in node.arguments for part in _scores_and_columns(argument))
    elif isinstance(node, ColumnRef):
        yield node


def _factors_and_terms(members: Sequence[Predictor]) -> tuple[tuple[Factor, ...], tuple[Term, ...]]:
    terms = sorted({term for member in members for term in member.terms}, key=lambda term: term.columns.start)
    return tuple(dict.fromkeys(factor for member in members for factor in member.factors)), tuple(terms)


@once
def single_variables(model: Model) -> list[Predictor]:
    """Return a predictor for each column. One that is only cut into categories is represented by those."""
    users: dict[str, list[Factor]] = {}
    terms_of: dict[Factor, list[Term]] = {}
    for term in model.terms:
        for factor in term.factors:
            terms_of.setdefault(factor, []).append(term)
    for factor in model.design.factors:
        for name in factor.variables:
            users.setdefault(name, []).append(factor)
    pairs = two_valued(model)

    def predictor(expression: Expression, factors: Sequence[Factor], levels: Levels | None) -> Predictor:
        terms = {term for factor in factors for term in terms_of[factor]}
        in_order = tuple(sorted(terms, key=lambda term: term.columns.start))
        is_indicator = levels is None and (expression.name in pairs or is_condition(expression.node))
        boolean = expression.column is None or model.dataset.variables[expression.column].kind == "boolean"
        if is_indicator:
            keys = pairs.get(expression.name, (0.0, 1.0))
            levels = Levels(tuple(labels_of(keys, expression, boolean)), np.array(keys), (0, 1))
        return Predictor(expression, tuple(factors), in_order, levels, is_indicator)

    found = {}
    for name, factors in users.items():
        text = model.dataset.variables[name].levels
        if own := next((f for f in factors if f.levels and f.expression.column == name), None):
            found[name] = predictor(own.expression, factors, own.levels)
        elif all(factor.levels or is_condition(factor.expression.node) for factor in factors):
            found |= {
                factor.name: predictor(factor.expression, [factor], factor.levels) for factor in factors
            }
        else:
            levels = None if text is None else Levels.of(range(len(text)), text, name, None)
            found[name] = predictor(Expression(name, ColumnRef(name, text)), factors, levels)
    return list(found.values())


@once
def displayed(model: Model) -> list[Predictor]:
    """For tables, a variable that enters only as one number, such as `log(x)`, is shown as that number."""
    own_scales = {*model.options.units, *model.options.reference}
    shown = (p if p.name in own_scales else as_entered(model, p) for p in variables_of(model))
    return list({predictor.name: predictor for predictor in shown}.values())


def as_entered(model: Model, predictor: Predictor) -> Predictor:
    """Return the one number, such as `log(x)`, that stands for a variable, or else the variable itself."""
    (factor, *others) = predictor.factors
    if others or factor.levels or factor.suffixes != ("",) or predictor.is_linear:
        return predictor
    is_alone = all(p.factors == (factor,) for p in variables_of(model) if factor in p.factors)
    has_two_values = predictor.is_indicator and len(factor.variables) == 1
    if not is_alone or has_two_values:
        return predictor
    return Predictor(factor.expression, predictor.factors, predictor.terms)


def moderators(predictor: Predictor, everyone: Sequence[Predictor]) -> list[Predictor]:
    if all(len(term.factors) == len(term.variables) == 1 for term in predictor.terms):
        return []  # A wide model would otherwise compare every pair of its predictors.
    terms = set(predictor.terms)
    return [
        other for other in everyone if other.moves != predictor.moves and not terms.isdisjoint(other.terms)
    ]


def find_predictor(name: str, predictors: Sequence[Predictor]) -> Predictor:
    """Find a predictor or a dummy by its exact name or, failing that, in another letter case or spacing."""
    for spell in (str, fold_name, lambda text: text.replace(" ", "")):
        wanted = spell(str(name))
        for predictor in predictors:
            if wanted in (spell(predictor.name), spell(predictor.expression.name)):
                return predictor
        for dummies in (predictor for predictor in predictors if isinstance(predictor, Dummies)):
            if member := next((each for each in dummies.members if spell(each.name) == wanted), None):
                return dummies.as_member(member)
    names = [predictor.name for predictor in predictors]
    raise LogitReportError(
        f"The model has no variable {name!r}.{suggestion(str(name), names)} It has {listed(names, 20)}."
    )


def cross_tabulate(
    model: FittedModel, groups: Sequence[Sequence[Predictor]], weighted: bool = False
) -> list[Array]:
    """Count the observations by the levels of each group of predictors, and then by outcome."""
    if not groups:
        return []
    return list(model.blocks.sum(partial(_cross_tabulate, groups, model.family.outcomes, weighted)))


def frequencies_and_weights(
    model: FittedModel, groups: Sequence[Sequence[Predictor]]
) -> tuple[list[Array], list[Array]]:
    """Return the cross-tabulations without and with the sampling weights."""
    counts = cross_tabulate(model, groups)
    return counts, cross_tabulate(model, groups, weighted=True) if model.options.is_survey else counts


def cell_codes(group: Sequence[Predictor], rows: Rows) -> tuple[Array, tuple[int, ...]]:
    shape = tuple(len(predictor.levels or ()) for predictor in group)
    return np.asarray(np.ravel_multi_index([predictor.values(rows) for predictor in group], shape)), shape


def _cross_tabulate(
    groups: Sequence[Sequence[Predictor]], outcomes: int, weighted: bool, block: Block
) -> tuple[Any, ...]:
    rows, tables = block.unencoded(), []
    for group in groups:
        cells, shape = cell_codes(group, rows)
        frequency = np.bincount(
            cells * outcomes + rows.y, rows.weight if weighted else rows.frequency, np.prod(shape) * outcomes
        )
        tables.append(frequency.reshape(*shape, outcomes))
    return tuple(tables)


@kept_in_file
def two_valued(model: FittedModel) -> dict[str, tuple[float, float]]:
    """Find the numbers that have just two values. With `units=`, any pair but 0 and 1 stays a number."""
    pilot, variables = model.dataset.pilot, model.dataset.variables
    likely = [
        name
        for name in model.design.variables
        if not variables[name].levels and len(_some_values(pilot.columns[name])) <= 2
    ]
    if not likely:
        return {}
    found = model.blocks.sum(lambda block: {name: _some_values(block.columns[name]) for name in likely})
    pairs = {}
    for name, values in found.items():
        if set(values) <= {0, 1}:
            pairs[name] = (0.0, 1.0)
        elif len(set(values)) == 2 and variables[name].kind == "number" and name not in model.options.units:
            pairs[name] = (min(values), max(values))
    return pairs


def _some_values(values: Array) -> list[float]:
    """Return up to three different values."""
    return list(map(float, pd.unique(values)[:3]))
