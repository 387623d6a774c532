"""From a model to the entries of its file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from logit_report.data.levels import Levels
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.export import layout
from logit_report.formula.expressions import Call, ColumnRef, Node, text_levels
from logit_report.formula.learnt import state_of
from logit_report.formula.parser import Expression
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.estimates.intervals import covariance
from logit_report.inference.estimates.summaries import SHARES, Summary, summaries_of
from logit_report.inference.performance.case_mix import case_mix, described
from logit_report.inference.performance.metrics import original_performance
from logit_report.inference.prediction.equation import own_functions
from logit_report.inference.prediction.portable import exposed_measurements, portable
from logit_report.report.wording import remarks
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import Names
from logit_report.support.catalogue import LANGUAGES
from logit_report.support.linalg import Array
from logit_report.support.names import fold
from logit_report.support.notes import Note
from logit_report.support.strict_json import plain
from logit_report.version import VERSION


def model_file(model: Model, boundary_rows: bool) -> bytes:
    if not boundary_rows and (exposed := exposed_measurements(model)):
        raise LogitReportError(
            f"{listed(exposed)} together separate the outcomes, so this model's predictions rest on the few "
            "rows next to the boundary, and its file would give their values away. Fit it with "
            "method='firth', or allow that with boundary_rows=True."
        )
    entries = plain(_entries(model), as_floats=True)
    entries["checksum"] = layout.checksum(entries)
    content = (_laid_out(entries, 0) + "\n").encode(errors="backslashreplace")
    if len(content) > layout.MOST_BYTES:
        raise LogitReportError(
            f"With {len(model.parameters):,} parameters the file would take {len(content) / 1e6:,.0f} MB, "
            f"and the limit is {layout.MOST_BYTES / 1e6:,.0f} MB. Group levels or leave out terms."
        )
    return content


def _entries(model: Model) -> dict[str, Any]:
    dataset, summaries = model.dataset, summaries_of(model)
    outcome, natural = dataset.formula.outcome, list(dataset.outcome.natural)
    estimates, errors, _ = model.estimates
    return {
        "format": layout.FORMAT,
        "version": layout.VERSION,
        "written_by": VERSION,
        "formula": dataset.formula.text,
        "family": model.family.name,
        "outcome": {
            **_expression(outcome, dataset.outcome, summaries),
            "counts": dataset.frequency[natural],
            "weighted_counts": dataset.weights[natural],
        },
        "variables": _variables(model),
        "factors": {factor.name: _factor(factor, summaries) for factor in model.design.factors},
        "terms": [[factor.name for factor in term.factors] for term in model.terms],
        "functions": sorted({name for part in _parts(model) for name in own_functions(part.node)}),
        "coefficients": [
            ({} if parameter.outcome is None else {"outcome": parameter.outcome})
            | {"term": parameter.term, "estimate": estimate, "std_error": error}
            for parameter, estimate, error in zip(model.parameters, estimates, errors, strict=True)
        ],
        "covariance": _triangle(covariance(model)),
        "covariance_type": model.variance.kind,
        "degrees_of_freedom": float(model.variance.df),
        "group_sd": model.figures.get("group_sd"),
        "summaries": {name: _summary(summary) for name, summary in summaries.items()},
        "options": _options(model),
        "labels": _labels(model),
        "notes": {"estimates": _worded(model, model.notes), "errors": _worded(model, model.variance.notes)},
        "rows": {
            "read": dataset.rows_read,
            "outside_subset": dataset.rows_outside,
            "incomplete": dataset.rows_incomplete,
            "used": dataset.rows_used,
            "missing": dataset.missing,
        },
        "statistics": fit_statistics(model).to_dict(),
        "performance": _performance(model),
        "case_mix": _case_mix(model),
        "standardised": _standardised(model),
    }


def _parts(model: Model) -> list[Expression]:
    return [model.dataset.formula.outcome, *(factor.expression for factor in model.design.factors)]


def _variables(model: Model) -> dict[str, Any]:
    """A column that is only used as categories keeps just the levels of the rows that were fitted."""
    dataset, parts = model.dataset, _parts(model)
    codings = [dataset.outcome, *(factor.levels for factor in model.design.factors)]
    fitted = {part.column: set(levels.labels) for part, levels in zip(parts, codings, strict=True) if levels}
    compared = {name for part in parts if not part.column for name in part.variables}
    entries: dict[str, Any] = {}
    for column in (column for part in parts for column in _columns_in(part.node)):
        name, known = column.name, dataset.variables.get(column.name)
        if column.levels is None:
            entries[name] = {"type": known.kind if known else "number"}
        else:
            levels = [level for level in column.levels if name in compared or level in fitted[name]]
            entries[name] = {"type": "text", "levels": levels}
    return entries


def _columns_in(node: Node) -> list[ColumnRef]:
    if isinstance(node, Call):
        return [column for argument in node.arguments for column in _columns_in(argument)]
    return [node] if isinstance(node, ColumnRef) else []


def _factor(factor: Factor, summaries: Mapping[str, Summary]) -> dict[str, Any]:
    entry = _expression(factor.expression, factor.levels, summaries)
    return entry if factor.suffixes == ("",) else entry | {"columns": factor.suffixes}


def _expression(part: Expression, levels: Levels | None, summaries: Mapping[str, Summary]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    if levels:
        labels, keys = [levels.labels[code] for code in levels.natural], levels.keys[list(levels.natural)]
        entry |= {"levels": labels, "reference": levels.labels[0]}
        if text_levels(part.node) is None and keys.tolist() != labels:
            entry["values"] = keys
    if transforms := state_of(part.node):
        entry["transforms"] = transforms
    if own_functions(part.node):
        entry["at_percentiles"] = layout.probe(part.node, summaries)
    return entry


def _summary(summary: Summary) -> dict[str, Any]:
    if summary.two_values:
        return {"values": summary.two_values}
    percentiles = {f"{100 * share:.0f}": v for share, v in zip(SHARES, summary.percentiles, strict=True)}
    return {"range": [summary.low, summary.high], "percentiles": percentiles, "step": summary.step}


def _options(model: Model) -> dict[str, Any]:
    options = {name: value for name, value in model.options.given().items() if name in layout.OPTIONS}
    named = _named(model)
    return {
        option: {name: value[name] for name in value if name in named}
        if isinstance(value, Mapping)
        else value
        for option, value in options.items()
    }


def _labels(model: Model) -> dict[str, str]:
    """Only those of the model's own variables and levels. A codebook may also name clusters."""
    named = _named(model)
    starts = tuple(fold(f"{name}[") for name in named)
    labels = model.dataset.labels
    return {key: labels[key] for key in labels if key in named or fold(key).startswith(starts)}


def _named(model: Model) -> set[str]:
    options = model.options
    amounts = filter(None, (options.counts, options.trials, options.offset, options.weights))
    return {*amounts, *(name for part in _parts(model) for name in (part.name, *part.variables))}


def _worded(model: Model, notes: Iterable[Note]) -> list[dict[str, str]]:
    """As finished sentences, which a later release can print whatever its catalogues hold."""
    names = {language: Names(cast(FittedModel, model), Words(language)) for language in LANGUAGES}
    return [
        {language: remarks.worded([note], names[language])[0] for language in LANGUAGES}
        for note in notes
        if "spellings" not in note.fields  # those are the names of strata or groups
    ]


def _performance(model: Model) -> dict[str, float]:
    figures = original_performance(model) if model.provides(Need.PROBABILITIES) else {}
    return {name: float(figure) for name, figure in figures.items()}


def _case_mix(model: Model) -> dict[str, Any]:
    levels = {name: own for name, (own, _) in described(model).items()}
    return {
        name: {"levels": levels[name], "shares": mix} if levels[name] else {"mean": mix[0], "sd": mix[1]}
        for name, mix in case_mix(model).items()
    }


def _standardised(model: Model) -> dict[str, Any]:
    """Predictions are made from these, since the raw covariance of year and year² has lost its digits."""
    kept = portable(model)
    design, variance, names = kept.design, kept.variance, kept.design.coding.names
    places, signs = layout.selection(model)

    def triangle(matrix: Array) -> list[Array]:
        nuisance = np.arange(len(kept.beta), len(matrix))
        chosen, signed = np.append(places, nuisance), np.append(signs, np.ones(len(nuisance)))
        return _triangle(matrix[np.ix_(chosen, chosen)] * np.outer(signed, signed))

    entry: dict[str, Any] = {
        "columns": names,
        "centre": design.centre,
        "scale": design.scale,
        "residualised": {names[column]: mix for column, mix in design.repairs.items()},
        "aliased": {names[column]: mix for column, mix in design.aliased.items()},
        "coefficients": kept.beta[places] * signs,
        "covariance": triangle(variance.matrix),
    }
    if variance.model_based is not None:
        entry["model_covariance"] = triangle(variance.model_based)
    if isinstance(variance, PooledVariance):
        entry |= {"imputations": variance.copies, "imputation_covariance": triangle(variance.added)}
    entry["separations"] = [
        {
            "direction": boundary.drift.ravel()[places] * signs,
            "undetermined": boundary.loose.T[:, places] * signs,
            "margins": boundary.generators,
        }
        for boundary in kept.boundaries
    ]
    return entry


def _triangle(matrix: Array) -> list[Array]:
    return [row[: place + 1] for place, row in enumerate(matrix)]


def _laid_out(value: Any, depth: int) -> str:
    """Only the outer levels are spread over lines, so a coefficient or a row of a matrix takes one."""
    items = list(value.values()) if isinstance(value, dict) else value
    is_nested = isinstance(items, list) and any(isinstance(item, list | dict) for item in items)
    if not value or not (is_nested if isinstance(value, list) else isinstance(value, dict) and depth < 2):
        return json.dumps(value, ensure_ascii=False)
    indent = "  " * depth
    if isinstance(value, dict):
        keys, brackets = [json.dumps(key, ensure_ascii=False) + ": " for key in value], "{}"
    else:
        keys, brackets = [""] * len(items), "[]"
    lines = (f"{indent}  {key}{_laid_out(item, depth + 1)}" for key, item in zip(keys, items, strict=True))
    return brackets[0] + "\n" + ",\n".join(lines) + f"\n{indent}{brackets[1]}"
