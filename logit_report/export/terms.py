"""From a file's entries to the description of the data, and the columns of the design."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.cells import NumberKind
from logit_report.data.cleaning.variables import Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import Levels
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.model import Model
from logit_report.estimation.single import Terms
from logit_report.export import layout
from logit_report.export.entries import JsonEntry
from logit_report.formula.expressions import bind, text_levels
from logit_report.formula.learnt import curve_of, restored
from logit_report.formula.parser import OTHER_COLUMNS, Expression, Formula, parse
from logit_report.inference.estimates.summaries import SHARES, Summary, summaries_of
from logit_report.inference.prediction.portable import own_functions
from logit_report.options import Options
from logit_report.support import limits

Functions = Mapping[str, Callable[..., Any]]


def restored_terms(file: JsonEntry, functions: Functions) -> tuple[Dataset, Terms, dict[str, Summary]]:
    used = {entry.text(): functions[entry.text()] for entry in file["functions"].items()}
    variables = {name: _variable(name, entry) for name, entry in file["variables"].members().items()}
    formula = _formula(file, variables, used)
    factors = {
        part.name: _factor(part, file["factors"][part.name], variables) for part in formula.expressions
    }
    terms = [tuple(factors[part.name] for part in term) for term in formula.terms]
    outcome = _factor(formula.outcome, file["outcome"], variables)
    formula = replace(
        formula, outcome=outcome.expression, terms=tuple(tuple(f.expression for f in term) for term in terms)
    )
    levels = outcome.levels
    file["outcome"].require(levels and len(levels) <= limits.OUTCOMES, "has no levels, or too many")
    assert levels is not None
    counts, weights = (file["outcome"][key].numbers(len(levels)) for key in ("counts", "weighted_counts"))
    file["outcome"].require(min(*counts, *weights) > 0, "has a level that nobody had")
    summaries = {name: _summary(entry) for name, entry in file["summaries"].members().items()}
    options, rows = _options(file, used, levels).with_group(formula.group), file["rows"]
    if options.offset and options.offset not in variables:
        file["summaries"].require(options.offset in summaries, "lacks the offset")
    predictors = {name: variables[name] for name in formula.predictors}
    dataset = Dataset(
        formula=formula,
        options=options,
        variables=predictors,
        labels=options.labels,
        outcome=levels,
        frequency=counts[np.argsort(levels.natural)],
        weights=weights[np.argsort(levels.natural)],
        rows_read=rows["read"].count(),
        rows_used=rows["used"].count(),
        rows_incomplete=rows["incomplete"].count(),
        rows_outside=rows["outside_subset"].count(),
        missing={name: entry.count() for name, entry in rows["missing"].members().items()},
        pilot=Rows({}, np.zeros(0, int), np.zeros(0, int)),
        notes=[],
        path=None,
        index=None,
    )
    return dataset, terms, summaries


def check_functions(file: JsonEntry, model: Model) -> None:
    """Another function under the same name would give wrong predictions without a sign."""
    parts = [(factor.expression, file["factors"][factor.name]) for factor in model.design.factors]
    for part, entry in [(model.dataset.formula.outcome, file["outcome"]), *parts]:
        if names := list(dict.fromkeys(own_functions(part.node))):
            fitted, given = entry["at_percentiles"].figures(), layout.probe(part.node, summaries_of(model))
            if fitted.shape != given.shape or not np.allclose(fitted, given, 1e-7, 1e-12, equal_nan=True):
                raise LogitReportError(
                    f"With these functions, {part.name} has other values than it had in the fit. Give the "
                    f"same {listed(names)} that the model was fitted with."
                )


def _variable(name: str, entry: JsonEntry) -> Variable:
    kind: Any = entry["type"].choice("text", *get_args(NumberKind))
    return Variable(name, kind, entry["levels"].levels() if kind == "text" else None)


def _formula(file: JsonEntry, variables: Mapping[str, Variable], functions: Functions) -> Formula:
    """The file's terms count, since a `.` in the formula stood for columns of a table that is gone."""
    text = file["formula"].text()
    formula = parse(text, functions)
    if OTHER_COLUMNS in formula.mentioned and (
        others := [name for name in variables if name not in formula.outcome.variables]
    ):
        formula = parse(text, functions, others)
    known, parts = {frozenset(p.name for p in term) for term in formula.terms}, formula.expressions
    terms = [[part.text() for part in term.items()] for term in file["terms"].items()]
    distinct = {frozenset(term) for term in terms if len(set(term)) == len(term)}
    file["terms"].require(len(distinct) == len(terms) and distinct <= known, "are not the formula's")
    by_name = {part.name: part for part in parts}
    return replace(formula, terms=tuple(tuple(by_name[name] for name in term) for term in terms))


def _factor(part: Expression, entry: JsonEntry, variables: Mapping[str, Variable]) -> Factor:
    entry.require(set(part.variables) <= variables.keys(), "uses a column that is not among the variables")
    node = bind(part.node, {name: variables[name].levels for name in part.variables})
    part = replace(part, node=restored(node, entry.get("transforms", []).value))
    if "levels" in entry or text_levels(part.node) is not None:
        return Factor(part, _levels(part, entry))
    curve = curve_of(part.node)
    columns = entry.get("columns", [""])
    if not any(own_functions(part.node)) or curve:
        columns.items(len(curve.basis(np.zeros(1))) if curve else 1)
    return Factor(part, None, tuple(suffix.text() for suffix in columns.items()))


def _levels(part: Expression, entry: JsonEntry) -> Levels:
    labels = entry["levels"].levels()
    entry["levels"].require(2 <= len(labels) <= limits.PARAMETERS, "are too few or too many")
    if (text := text_levels(part.node)) is not None:
        codes = {level: code for code, level in enumerate(text)}
        entry["levels"].require(set(labels) <= codes.keys(), "are not those of its variable")
        keys = np.array([codes[label] for label in labels])
    else:
        numbers = [int(label) if isinstance(label, bool) else label for label in labels]
        keys = entry.get("values", numbers).numbers(len(labels))
    first = labels.index(entry["reference"].choice(*labels))
    return Levels(labels, keys, tuple(range(len(labels)))).with_first(first)


def _summary(entry: JsonEntry) -> Summary:
    if "values" in entry:
        low, high = entry["values"].numbers(2).tolist()
        entry.require(low < high, "is out of order")
        return Summary.of_two(low, high)
    low, high = entry["range"].numbers(2).tolist()
    percentiles = [entry["percentiles"][f"{100 * share:.0f}"].number() for share in SHARES]
    entry.require(np.all(np.diff([low, *percentiles, high]) >= 0), "is out of order")
    entry["step"].require(entry["step"].number() > 0, "is not positive")
    return Summary(low, high, percentiles, entry["step"].number())


def _options(file: JsonEntry, functions: Functions, outcome: Levels) -> Options:
    given = {name: entry.value for name, entry in file["options"].members().items()}
    file["options"].require(given.keys() <= set(layout.OPTIONS), "names one that a saved model cannot have")
    if "encoding" in given:
        file["options"]["encoding"].text()
    if "missing" in given:
        missing = file["options"]["missing"]
        for codes in missing.members().values() if isinstance(missing.value, dict) else [missing]:
            codes.require(
                not any(isinstance(c.value, list | dict) for c in codes.items()), "is no list of codes"
            )
    family = file["family"].choice("binary", "multinomial", "ordinal")
    return Options.of(
        given
        | {
            "ordinal": list(outcome.labels) if family == "ordinal" else None,
            "labels": {name: label.text() for name, label in file["labels"].members().items()},
            "functions": functions,
        }
    )
