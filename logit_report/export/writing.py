"""Turns a model into the entries of its file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from logit_report.data.levels import Levels
from logit_report.data.new_data import ANY_OTHER
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.estimation.variance.covariance import Freedom
from logit_report.estimation.variance.freedom import Remembered
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.export import layout
from logit_report.export.disclosure import Consent, needed_levels, require_discretion
from logit_report.export.estimates import restored_model
from logit_report.export.portable import portable
from logit_report.export.rare_values import gives_away
from logit_report.formula.expressions import ColumnRef, text_levels
from logit_report.formula.learnt import state_of
from logit_report.formula.parser import Expression
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.estimates.contrasts import contrast_rows, standard_comparisons
from logit_report.inference.estimates.intervals import covariance
from logit_report.inference.estimates.main_table import score_tests
from logit_report.inference.estimates.predictors import displayed, dummy_sets
from logit_report.inference.estimates.summaries import SHARES, Summary, summaries_of
from logit_report.inference.performance.case_mix import case_mix, described
from logit_report.inference.performance.metrics import original_performance
from logit_report.inference.prediction.equation import own_functions
from logit_report.report.wording import remarks
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import Names
from logit_report.support.catalogue import LANGUAGES
from logit_report.support.linalg import Array
from logit_report.support.names import find_level, fold
from logit_report.support.notes import Note
from logit_report.support.strict_json import plain
from logit_report.version import VERSION


def model_file(model: Model, consent: Consent) -> bytes:
    entries = _entries(model, consent) | {
        "score_tests": {
            key: test.series().to_dict() | {"df": test.df} for key, test in score_tests(model).items()
        },
        "statistics": fit_statistics(model).to_dict(),
        "performance": _performance(model),
        "case_mix": _case_mix(model),
    }
    entries = plain(entries, as_floats=True)
    entries["checksum"] = layout.checksum(entries)
    content = (_laid_out(entries, 0) + "\n").encode(errors="backslashreplace")
    if len(content) > layout.MOST_BYTES:
        raise LogitReportError(
            f"With {len(model.parameters):,} parameters the file would take {len(content) / 1e6:,.0f} MB, "
            f"and the limit is {layout.MOST_BYTES / 1e6:,.0f} MB. Group levels or leave out terms."
        )
    return content


def as_saved(model: Model, consent: Consent) -> Model:
    """Return the model as its file would load, so that a page made from it tells no more than the file."""
    file = msgspec.convert(plain(_entries(model, consent), as_floats=True), layout.ModelFile)
    return restored_model(file, model.options.functions)


def _entries(original: Model, consent: Consent) -> dict[str, Any]:
    require_discretion(original, consent)
    model, dataset, summaries = portable(original, consent), original.dataset, summaries_of(original)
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
        "dummies": [{"columns": each.columns, "complete": each.is_complete} for each in dummy_sets(original)],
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
        "labels": _labels(model, summaries),
        "notes": {"estimates": _worded(model, model.notes), "errors": _worded(model, model.variance.notes)},
        "rows": {
            "read": dataset.rows_read,
            "outside_subset": dataset.rows_outside,
            "incomplete": dataset.rows_incomplete,
            "used": dataset.rows_used,
            "missing": dataset.missing,
        },
        "standardised": _standardised(model, original),
    }


def _parts(model: Model) -> list[Expression]:
    return [model.dataset.formula.outcome, *(factor.expression for factor in model.design.factors)]


def _variables(model: Model) -> dict[str, Any]:
    levels, known = needed_levels(model), model.dataset.variables
    return {
        name: {"type": "text", "levels": levels[name]}
        if name in levels
        else {"type": known[name].kind if name in known else "number"}
        for part in _parts(model)
        for name in part.variables
    }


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
    """Return the options to save. One with an entry for each variable keeps only the model's variables."""
    options = {name: value for name, value in model.options.given().items() if name in layout.OPTIONS}
    named = _named(model)
    return {
        option: {name: value[name] for name in value if name in named}
        if isinstance(value, Mapping) and option != "subset"
        else value
        for option, value in options.items()
    }


def _labels(model: Model, summaries: Mapping[str, Summary]) -> dict[str, str]:
    """Keep only the labels of the model's own variables and levels, since a codebook may also name people."""
    levels: dict[str, Sequence[Any]] = {name: each.two_values or () for name, each in summaries.items()}
    codings = [model.dataset.outcome, *(factor.levels for factor in model.design.factors)]
    for part, coding in zip(_parts(model), codings, strict=True):
        if coding:
            levels[part.name] = levels[part.column or part.name] = coding.labels
    levels = {fold(name): own for name, own in (levels | needed_levels(model)).items()}

    def is_of_a_level(key: str) -> bool:
        splits = ((fold(key[:k]), key[k + 1 : -1]) for k, sign in enumerate(key) if sign == "[")
        return any(find_level(level, levels.get(name, ())) is not None for name, level in splits)

    named = _named(model)
    return {key: label for key, label in model.dataset.labels.items() if key in named or is_of_a_level(key)}


def _named(model: Model) -> set[str]:
    options = model.options
    amounts = filter(None, (options.counts, options.trials, options.offset, options.weights))
    return {*amounts, *(name for part in _parts(model) for name in (part.name, *part.variables))}


def _worded(model: Model, notes: Iterable[Note]) -> list[dict[str, str]]:
    """Notes are saved as finished sentences, so a later release can print them without our catalogues."""
    names = {language: Names(model, Words(language)) for language in LANGUAGES}
    return [
        {language: remarks.worded([note], names[language])[0] for language in LANGUAGES}
        for note in notes
        if "spellings" not in note.fields  # Such a note names strata or groups.
    ]


def _performance(model: Model) -> dict[str, float]:
    figures = original_performance(model) if model.provides(Need.PROBABILITIES) else {}
    return {name: float(figure) for name, figure in figures.items()}


def _case_mix(model: Model) -> dict[str, Any]:
    summaries, kept = summaries_of(model), needed_levels(model)
    entries: dict[str, Any] = {}
    for name, (levels, factor) in described(model).items():
        if not (mix := case_mix(model).get(name)):
            continue
        if factor:
            entries[name] = {"levels": levels, "shares": mix}
        elif levels:
            shares = dict.fromkeys([*kept[name], ANY_OTHER], 0.0)
            for level, share in zip(levels, mix, strict=True):
                shares[level if level in shares else ANY_OTHER] += share
            entries[name] = {"levels": kept[name], "shares": [shares[level] for level in kept[name]]}
        # If nearly everyone has one of two values, the mean and the SD would tell the rest.
        elif summaries[name].low < summaries[name].high and not (
            model.provides(Need.ROWS) and gives_away(model.fitted, ColumnRef(name))
        ):
            entries[name] = {"mean": mix[0], "sd": mix[1]}
    return entries


def _standardised(model: Model, original: Model) -> dict[str, Any]:
    """Return the model on its standardised columns, from which a loaded model predicts.

    The covariance in the formula's own columns has too few digits for terms such as year and year².
    """
    design, variance, names = model.design, model.variance, model.design.coding.names
    places, signs = layout.selection(model)

    def triangle(matrix: Array) -> list[Array]:
        nuisance = np.arange(len(model.beta), len(matrix))
        chosen, signed = np.append(places, nuisance), np.append(signs, np.ones(len(nuisance)))
        return _triangle(matrix[np.ix_(chosen, chosen)] * np.outer(signed, signed))

    entry: dict[str, Any] = {
        "columns": names,
        "centre": design.centre,
        "scale": design.scale,
        "residualised": {names[column]: mix for column, mix in design.repairs.items()},
        "aliased": {names[column]: mix for column, mix in design.aliased.items()},
        "coefficients": model.beta[places] * signs,
        "covariance": triangle(variance.matrix),
    }
    if variance.model_based is not None:
        entry["model_covariance"] = triangle(variance.model_based)
    if variance.lone is not None:
        entry["one_cluster_covariance"] = triangle(variance.lone)
    if isinstance(freedom := variance.freedom, GroupLevel):
        matrices = {"between": triangle(freedom.between), "total": triangle(freedom.total)}
        entry["group_level"] = matrices | {"groups": freedom.groups, "columns": freedom.columns}
    elif freedom:
        entry["freedom"] = _freedom(model, original, freedom)
    if isinstance(variance, PooledVariance):
        entry |= {"imputations": variance.copies, "imputation_covariance": triangle(variance.added)}
    entry["separations"] = [
        {
            "direction": boundary.drift.ravel()[places] * signs,
            "undetermined": boundary.loose.T[:, places] * signs,
            "margins": boundary.generators,
        }
        for boundary in model.separations
    ]
    return entry


def _freedom(model: Model, original: Model, freedom: Freedom) -> dict[str, Any]:
    """Return the degrees of freedom of the coefficients and of the main table's contrasts.

    Those of any other contrast would need each cluster's own sums, which must not be saved.
    """
    comparisons = filter(None, (standard_comparisons(original, p) for p in displayed(original)))
    rows = np.vstack([model.to_parameters[:0], *(contrast_rows(model, some)[0] for some in comparisons)])
    of_coefficients = freedom.each(model.to_parameters)
    is_new = np.isnan(Remembered(model.to_parameters, of_coefficients, np.nan).each(rows))
    return {
        "of_coefficients": of_coefficients,
        "contrasts": rows[is_new] @ layout.spreading(model),
        "of_contrasts": freedom.each(rows[is_new]),
    }


def _triangle(matrix: Array) -> list[Array]:
    return [row[: place + 1] for place, row in enumerate(matrix)]


def _laid_out(value: Any, depth: int) -> str:
    """Write JSON in which each coefficient, and each row of a matrix, takes one line."""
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
