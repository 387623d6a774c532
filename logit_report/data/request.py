"""What a call asks of a table: its formulas, and the other columns and conditions that its options name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from logit_report.data.cleaning.declarations import find_columns
from logit_report.data.readers import open_table
from logit_report.data.readers.table import InputTable
from logit_report.data.sample.criteria import Step
from logit_report.data.sample.doubts import ask_about_table
from logit_report.data.sample.replicates import require_replicates, with_prefix
from logit_report.errors import LogitReportError
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.parser import (
    OTHER_COLUMNS,
    Expression,
    Formula,
    parse,
    parse_condition,
    refuse_empty_terms,
    with_names_quoted,
)
from logit_report.options import Options
from logit_report.support.names import fold_name, matching_columns
from logit_report.support.questions import QuestionError, refusal


@dataclass(frozen=True)
class Request:
    formulas: Sequence[Formula]
    steps: Sequence[Step]
    subgroups: Sequence[Expression]
    auxiliary: Sequence[Expression]
    described: Sequence[Expression]
    replicates: tuple[str, ...] = ()

    @property
    def extras(self) -> list[Expression]:
        """These are read beside the formulas, and a gap in them does not make a row incomplete."""
        return [*(step.condition for step in self.steps), *self.subgroups, *self.auxiliary, *self.described]

    @property
    def groups(self) -> list[str]:
        return [formula.group for formula in self.formulas if formula.group]


def steps_of(options: Options) -> list[Step]:
    return [
        Step(words, parse_condition(text, options.functions, "subset")) for words, text in options.criteria
    ]


def open_data(texts: Sequence[str], data: Any, options: Options) -> tuple[InputTable, Request]:
    """Open the table, and read the formulas in the light of its header."""
    formulas = [_parsed(text, data, options) for text in texts]
    names = [name for formula in formulas for name in formula.mentioned if name != OTHER_COLUMNS]
    request = Request(
        formulas,
        steps_of(options),
        [_subgroup(text, names, options) for text in options.subgroups],
        [_column(name, names) for name in options.auxiliary],
        [_column(name, names) for name in options.describe],
    )
    roles = [*(name for parts in options.role_columns.values() for name in parts), *request.groups]
    wanted = [*names, *roles, *(name for extra in request.extras for name in extra.variables)]
    table = open_table(data, list(dict.fromkeys(wanted)), options)
    if not all(matching_columns(names, table.header).values()):
        for text in texts:
            _ask_about_bare_names(text, table.header)
    ask_about_table(table, options, [*names, *roles])
    replicates = options.replicates or ()
    if isinstance(replicates, str):
        replicates = with_prefix(replicates, table.header, wanted)
    if options.replicates:
        require_replicates(replicates, options, table.header)
    places = find_columns(table, [*wanted, *replicates, *options.expected_columns], formulas, options)
    aside = [*roles, *replicates, *(part.name for part in (*request.auxiliary, *request.described))]
    expanded = []
    for formula in formulas:
        outcomes = {places.get(name) for name in formula.outcome.variables}
        for name in formula.predictors:
            if places.get(name, -1) in outcomes:
                raise refusal("both_sides", name)
        for part in request.described:
            if places[part.name] in outcomes and formula.outcome.column:
                raise LogitReportError(f"{part.name!r} is the outcome. Leave it out of describe=.")
        if OTHER_COLUMNS in formula.mentioned:
            taken = outcomes | {places[name] for name in aside}
            spelt = dict(enumerate(table.header)) | {places[name]: name for name in names}
            others = [name for place, name in spelt.items() if place not in taken and name.strip()]
            if not others:
                raise LogitReportError("The data has no other columns for '.' to stand for. Write 1 instead.")
            formula = parse(formula.text, options.functions, others)
        expanded.append(formula)
    return table, replace(request, formulas=expanded, replicates=replicates)


def _parsed(text: str, data: Any, options: Options) -> Formula:
    """A formula often fails over a name such as "blood pressure" or "LDL-C", which the header reveals."""
    try:
        formula = parse(text, options.functions)
        refuse_empty_terms(text)
        return formula
    except QuestionError as mistake:
        try:
            header = open_table(data, [], options).header
        except LogitReportError:
            raise mistake from None
        _ask_about_bare_names(text, header)
        raise


def _ask_about_bare_names(text: str, header: Sequence[str]) -> None:
    if (corrected := with_names_quoted(text, header)) != text:
        raise refusal("bare_names", formula=corrected) from None


def _subgroup(text: str, names: Sequence[str], options: Options) -> Expression:
    if text not in names and re.search(r"[<>=≤≥≠]| in *[(\[]", text):
        return parse_condition(text, options.functions, "subgroups")
    return _column(text.strip("`"), names)


def _column(name: str, names: Sequence[str]) -> Expression:
    """The column is spelt as in the formulas, if they name it too."""
    if name not in names:
        name = next((known for known in names if fold_name(known) == fold_name(name)), name)
    return Expression(name, ColumnRef(name))
