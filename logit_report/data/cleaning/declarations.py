"""Reads the columns that a model uses, in the light of what its formula and options declare."""

from __future__ import annotations

import operator
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from logit_report.data.cleaning.codes import ask_about_codes
from logit_report.data.cleaning.columns import Columns, inspect_columns
from logit_report.data.cleaning.contents import Declaration
from logit_report.data.cleaning.totals import without_totals
from logit_report.data.cleaning.variables import Variable
from logit_report.data.readers.table import InputTable
from logit_report.formula.expressions import CONDITION, NOTNA, Call, ColumnRef, Constant, Node
from logit_report.formula.parser import OTHER_COLUMNS, Expression, Formula
from logit_report.options import GROUPING_ROLES, Options
from logit_report.support.names import find_level, fold, fold_name, plain_number
from logit_report.support.questions import Answer, Question, QuestionError, nearest, refusal

_EQUALITIES = ((operator.eq,), (operator.ne,))
_MOST_CODES = 10  # A column with more different whole numbers is a measurement.


def read_columns(
    table: InputTable, formula: Formula, companions: Sequence[Formula], options: Options
) -> tuple[Options, Columns]:
    """Reads the columns, and returns the options with names and levels spelt as the formula and data do."""
    options = with_formula_spelling(options, [formula, *companions], table)
    declarations = declarations_for([formula, *companions], options)
    columns = inspected(table, declarations, options, formula.outcome.column)
    for name, levels in table.levels_by_code.items():
        codes = [code if isinstance(code, str) else plain_number(code) for code in levels]
        words, is_outcome = list(levels.values()), name == formula.outcome.column
        if columns.readers[name].variable.levels is not None:
            options = _respelt(options, name, is_outcome, codes, words)
        elif (use := declarations_for([formula], options).get(name)) and not use.calculated:
            # A condition such as g > 2 needs its codes, but as a term it still shows its labels.
            options = _respelt(options, name, is_outcome, words, codes)
            labels = {f"{name}[{code}]": word for code, word in zip(codes, words, strict=True)}
            options = options.changed(labels=labels | dict(options.labels))
    return options, columns


def find_columns(
    table: InputTable, names: Sequence[str], formulas: Sequence[Formula], options: Options
) -> dict[str, int]:
    """Finds the named columns. If one is unknown, the refusal also asks what the others leave open."""
    try:
        return table.find(names)
    except QuestionError as error:
        with table.locating_errors():
            table.ask(*error.questions)
            skipped = {OTHER_COLUMNS, *(question.column for question in error.questions)}
            options = with_formula_spelling(options, formulas, table)
            # No rows can be selected, so the outcome's codes are judged as a predictor's are.
            known = {
                name: use._replace(is_amount=use.is_amount or (use.must_vary and not use.categorical))
                for name, use in declarations_for(formulas, options).items()
                if name not in skipped
            }
            inspected(table, known, options)
        raise


def inspected(
    table: InputTable, declarations: Mapping[str, Declaration], options: Options, outcome: str | None = None
) -> Columns:
    """Decides how to read the declared columns, and leaves every question about them with the table."""
    columns = inspect_columns(table, declarations, options.decimal)
    if not columns.rows:
        table.require_answers()  # The rows may all have been ragged.
        raise refusal("no_rows")
    columns = without_totals(table, columns, outcome, options)
    # Whoever imputed the data has said what is missing, and the copies would repeat a single outlier.
    if not options.imputed:
        ask_about_codes(table, columns, declarations)
    return columns


def missing_codes(options: Options, name: str) -> Sequence[Any]:
    return options.missing.get(name, ()) if isinstance(options.missing, Mapping) else options.missing or ()


def answers_for(options: Options, name: str) -> bool:
    """Whether missing= settles this column's codes. A list for all columns does so only if it is empty."""
    return name in options.missing if isinstance(options.missing, Mapping) else options.missing == []


def is_measurement(options: Options, variable: Variable, values: Collection[float]) -> bool:
    """Whether a column that divides the rows holds amounts rather than codes, given its distinct values."""
    name = variable.name
    is_declared = name in (*options.grouping_columns, *options.levels) or has_labelled_values(options, name)
    if variable.levels or is_declared:
        return False
    return len(values) > _MOST_CODES or (len(values) > 4 and any(value % 1 for value in values))


def has_labelled_values(options: Options, name: str) -> bool:
    """Whether labels= has a key such as "race[1]", which makes a column of numbers categories."""
    return name not in options.units and bool(_labelled_values(options, name))


def _labelled_values(options: Options, name: str) -> list[str]:
    start, keys = fold(f"{name}["), (fold(key) for key in options.labels if key.endswith("]"))
    return [key[len(start) : -1] for key in keys if key.startswith(start)]


def with_formula_spelling(options: Options, all_formulas: Sequence[Formula], table: InputTable) -> Options:
    """Keys the per-variable options by the names in the formula, and asks about keys that name nothing."""
    parts = [part for formula in all_formulas for part in (formula.outcome, *formula.expressions)]
    names = [name for part in parts for name in part.variables]
    names += [name for parts in options.role_columns.values() for name in parts]
    changes = {}
    for option in ("reference", "levels", "labels", "units", "missing"):
        if (given := getattr(options, option)) and isinstance(given, Mapping):
            known = {name: name for name in (*table.header, *names)}
            for part in parts:
                known[part.name] = (part.column if option != "labels" else None) or part.name
            folded = {_as_key(name): target for name, target in known.items()}
            spelt = {key: key if key in names else folded.get(_as_key(key)) for key in given}
            # Labels may come from a codebook for other tables, so only a likely typo is refused.
            meant = [name for name in names if name not in spelt.values()] if option == "labels" else known
            unknown = (key for key, name in spelt.items() if name is None)
            for key in (key for key in unknown if not (option == "labels" and key.endswith("]"))):
                if (near := nearest(key, meant)) or option != "labels":
                    table.ask(Question("not_a_column", key, option=Answer(option), nearest=near))
            changes[option] = {spelt[key] or key: value for key, value in given.items()}
    return options.changed(**changes) if changes else options


def _as_key(name: str) -> str:
    """Folds a name, and drops the spaces around signs, so that mean(a,b) matches the term mean(a, b)."""
    return re.sub(r" ?([^\w ]) ?", r"\1", fold_name(name))


def _respelt(
    options: Options, name: str, is_outcome: bool, old: Sequence[Any], new: Sequence[Any]
) -> Options:
    """The options with `old` names of levels changed to `new`, since users may give a code or its label."""

    def spelt(value: Any) -> Any:
        place = find_level(value, old)
        return new[place] if place is not None and find_level(value, new) is None else value

    reference, levels = dict(options.reference), dict(options.levels)
    if name in reference:
        reference[name] = spelt(reference[name])
    if name in levels:
        levels[name] = list(map(spelt, levels[name]))
    keys = {f"{name}[{before}]": f"{name}[{spelt(before)}]" for before in old}
    labels = {keys.get(key, key): label for key, label in options.labels.items()}
    options = options.changed(reference=reference, levels=levels, labels=labels)
    if not is_outcome:
        return options
    return options.changed(
        baseline=None if options.baseline is None else spelt(options.baseline),
        event=None if options.event is None else spelt(options.event),
        ordinal=list(map(spelt, options.outcome_order or ())) or options.ordinal,
    )


def declarations_for(all_formulas: Sequence[Formula], options: Options) -> dict[str, Declaration]:
    """Gathers what the formulas and the options say about each column that they use."""
    declarations: dict[str, Declaration] = {}
    amounts: set[str] = set()  # In these columns, a code for no answer would pass for a value.
    nodes = []
    for formula in all_formulas:
        for part in (formula.outcome, *formula.expressions):
            is_outcome = part is formula.outcome
            if (name := part.column) is None:
                amounts.update(part.variables)
                nodes.append(part.node)
            elif not (name in declarations and declarations[name].categorical):
                declarations[name] = found = _bare_column(name, part, is_outcome, options)
                if not (is_outcome or found.categorical):
                    amounts.add(name)
            for variable in part.variables:
                declarations.setdefault(variable, Declaration(levels=options.levels.get(variable)))
    groups = [formula.group for formula in all_formulas if formula.group]
    groups += options.grouping_columns
    for name in groups:
        declarations.setdefault(name, Declaration(identifier=True))
    numbers = [name for role, name in options.roles.items() if role not in GROUPING_ROLES]
    numbers += options.replicates or ()
    for name in numbers:
        declarations.setdefault(name, Declaration(levels=options.levels.get(name)))
    compared: dict[str, list[Any]] = {}
    thresholds: dict[str, list[Any]] = {}
    for name, is_equality, constants in (use for node in nodes for use in _uses(node)):
        (compared if is_equality else thresholds).setdefault(name, []).extend(constants)
    return {
        name: declaration._replace(
            calculated=declaration.calculated or name in numbers or name in thresholds,
            compared=compared.get(name, ()),
            thresholds=thresholds.get(name, ()),
            missing=missing_codes(options, name),
            labelled=_labelled_values(options, name),
            is_amount=name in amounts,
            is_answered=answers_for(options, name),
            must_vary=declaration.must_vary or name in all_formulas[0].outcome.variables,
        )
        for name, declaration in declarations.items()
    }


def _bare_column(name: str, part: Expression, is_outcome: bool, options: Options) -> Declaration:
    """Declares a column that is the outcome or a term by itself, as x and C(x) are but log(x) is not."""
    levels = part.levels or options.levels.get(name)
    named = [part.reference, options.reference.get(name)]
    if is_outcome:
        levels = options.outcome_order or levels
        named += [options.baseline, options.event]
    return Declaration(
        categorical=part.categorical or levels is not None,
        levels=levels,
        named=[value for value in named if value is not None],
        calculated=is_outcome and options.trials is not None,
        must_vary=True,
    )


def _uses(node: Node) -> Iterator[tuple[str, bool, list[Any]]]:
    """Each use of a column: its name, whether it is a test for equality, and any constant compared."""
    if not isinstance(node, Call) or node.name == NOTNA:
        return
    is_equality = isinstance(node.function, partial) and node.function.args[:1] in _EQUALITIES
    constants = [part.value for part in node.arguments if isinstance(part, Constant)]
    for argument in node.arguments:
        if isinstance(argument, ColumnRef):
            yield argument.name, is_equality, constants if node.name == CONDITION else []
        else:
            yield from _uses(argument)
