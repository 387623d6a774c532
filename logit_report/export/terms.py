"""Rebuilds the description of the data, and the formula's terms, from the entries of a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.data.cleaning.variables import Variable
from logit_report.data.dataset import Dataset
from logit_report.data.levels import Levels
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.model import Model
from logit_report.estimation.single import Terms
from logit_report.export import layout
from logit_report.export.layout import FactorEntry, ModelFile, VariableEntry, require
from logit_report.formula.expressions import bind, text_levels
from logit_report.formula.learnt import curve_of, restored
from logit_report.formula.parser import OTHER_COLUMNS, Expression, Formula, parse
from logit_report.inference.estimates.summaries import summaries_of
from logit_report.inference.prediction.equation import own_functions
from logit_report.options import Options
from logit_report.support import limits

Functions = Mapping[str, Callable[..., Any]]


def restored_terms(file: ModelFile, functions: Functions) -> tuple[Dataset, Terms]:
    used = {name: functions[name] for name in file.functions}
    variables = {name: _variable(name, entry) for name, entry in file.variables.items()}
    formula = _formula(file, variables, used)
    require({part.name for part in formula.expressions} <= file.factors.keys(), "it lacks one of its factors")
    factors = {part.name: _factor(part, file.factors[part.name], variables) for part in formula.expressions}
    terms = [tuple(factors[part.name] for part in term) for term in formula.terms]
    outcome = _factor(formula.outcome, file.outcome, variables)
    formula = replace(
        formula, outcome=outcome.expression, terms=tuple(tuple(f.expression for f in term) for term in terms)
    )
    levels, counts, weights = outcome.levels, file.outcome.counts, file.outcome.weighted_counts
    require(
        len(levels or ()) == len(counts) == len(weights) in range(2, limits.OUTCOMES + 1),
        "the outcome's levels and counts do not match",
    )
    assert levels is not None
    options = _options(file, used, levels).with_group(formula.group)
    dataset = Dataset(
        formula=formula,
        options=options,
        variables={name: variables[name] for name in formula.predictors},
        labels=options.labels,
        outcome=levels,
        frequency=np.array(counts)[np.argsort(levels.natural)],
        weights=np.array(weights)[np.argsort(levels.natural)],
        rows_read=file.rows.read,
        rows_used=file.rows.used,
        rows_incomplete=file.rows.incomplete,
        rows_outside=file.rows.outside_subset,
        missing=file.rows.missing,
        pilot=Rows({}, np.zeros(0, int), np.zeros(0, int)),
        notes=[],
        path=None,
        index=None,
    )
    return dataset, terms


def check_functions(file: ModelFile, model: Model) -> None:
    """Refuse a function that has the fitted one's name but other values, since it would predict wrongly."""
    parts = [(factor.expression, file.factors[factor.name]) for factor in model.design.factors]
    for part, entry in [(model.dataset.formula.outcome, file.outcome), *parts]:
        if names := own_functions(part.node):
            fitted = np.array(entry.at_percentiles, float)
            given = layout.probe(part.node, summaries_of(model))
            if fitted.shape != given.shape or not np.allclose(fitted, given, 1e-7, 1e-12, equal_nan=True):
                raise LogitReportError(
                    f"With these functions, {part.name} has other values than it had in the fit. Give the "
                    f"same {listed(names)} that the model was fitted with."
                )


def _variable(name: str, entry: VariableEntry) -> Variable:
    if entry.type != "text":
        return Variable(name, entry.type)
    require(0 < len(set(entry.levels)) == len(entry.levels), f"{name!r:.60} must list each level once")
    return Variable(name, "text", entry.levels)


def _formula(file: ModelFile, variables: Mapping[str, Variable], functions: Functions) -> Formula:
    """Parse the formula, and keep the terms that the file lists. A `.` stands for the file's variables."""
    formula = parse(file.formula, functions)
    if OTHER_COLUMNS in formula.mentioned and (
        others := [name for name in variables if name not in formula.outcome.variables]
    ):
        formula = parse(file.formula, functions, others)
    known = {frozenset(part.name for part in term) for term in formula.terms}
    distinct = {frozenset(term) for term in file.terms if len(set(term)) == len(term)}
    require(len(distinct) == len(file.terms) and distinct <= known, "its terms are not the formula's")
    by_name = {part.name: part for part in formula.expressions}
    return replace(formula, terms=tuple(tuple(by_name[name] for name in term) for term in file.terms))


def _factor(part: Expression, entry: FactorEntry, variables: Mapping[str, Variable]) -> Factor:
    require(set(part.variables) <= variables.keys(), f"{part.name:.60} uses a column that is not listed")
    node = bind(part.node, {name: variables[name].levels for name in part.variables})
    part = replace(part, node=restored(node, entry.transforms))
    if entry.levels or text_levels(part.node) is not None:
        return Factor(part, _levels(part, entry))
    curve = curve_of(part.node)
    if curve or not own_functions(part.node):
        width = len(curve.basis(np.zeros(1))) if curve else 1
        require(len(entry.columns) == width, f"{part.name:.60} must have {width} columns")
    return Factor(part, None, entry.columns)


def _levels(part: Expression, entry: FactorEntry) -> Levels:
    labels, keys = entry.levels or (), entry.values
    if (text := text_levels(part.node)) is not None:
        codes = {level: code for code, level in enumerate(text)}
        keys = [codes[label] for label in labels if label in codes]
    elif keys is None:
        keys = [float(label) for label in labels if not isinstance(label, str) and abs(label) < 1e300]
    require(
        len(set(keys)) == len(set(labels)) == len(keys) == len(labels) and entry.reference in labels,
        f"the levels of {part.name:.60} do not suit its variable or its reference",
    )
    return Levels(labels, np.array(keys), tuple(range(len(labels)))).with_first(labels.index(entry.reference))


def _options(file: ModelFile, functions: Functions, outcome: Levels) -> Options:
    require(file.options.keys() <= set(layout.OPTIONS), "it has an option that a saved model cannot have")
    ordinal = list(outcome.labels) if file.family == "ordinal" else None
    return Options.of(file.options | {"ordinal": ordinal, "labels": file.labels, "functions": functions})
