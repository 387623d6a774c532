"""From a file's entries to the coefficients and their covariance, and so to a whole model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from logit_report.data.dataset import Dataset
from logit_report.encoding.coding import Coding, code
from logit_report.encoding.encoder import Design
from logit_report.estimation.gaps import Gap, Need, needs_rows
from logit_report.estimation.methods import method_for
from logit_report.estimation.methods.marginal_likelihood import LARGEST_SD
from logit_report.estimation.model import Model
from logit_report.estimation.separation.detection import Boundary
from logit_report.estimation.single import Terms
from logit_report.estimation.variance import Variance, estimator_for
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.export import layout
from logit_report.export.entries import JsonEntry
from logit_report.families import Family, family_for
from logit_report.families.averaged import Averaged
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.estimates.predictors import displayed, two_valued
from logit_report.inference.estimates.summaries import Summarised, Summary, measurements
from logit_report.inference.performance.case_mix import case_mix, described
from logit_report.inference.performance.metrics import original_performance
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

_MOST_DENSE = 8  # columns of one product; more are kept as indicators
_NEED_ROWS = {
    Need.ROWS: "This",
    Need.LR_TESTS: "A likelihood-ratio test or profile interval",
    Need.SCORE_TESTS: "A score test",
    Need.NESTED_TESTS: "A test between models",
    Need.INFLUENCE: "Influence",
    Need.PEER: "The cross-check",
}


def restored_model(
    file: JsonEntry, dataset: Dataset, terms: Terms, summaries: Mapping[str, Summary]
) -> Model:
    entry, method = file["standardised"], method_for(dataset.options)
    family = family_for(len(dataset.outcome), dataset.options)
    file["family"].require(file["family"].value == family.name, "does not suit the outcome")
    intercept = dataset.formula.intercept or not method.estimates_intercept
    file["terms"].require(intercept or (terms and not family.has_cut_points), "need an intercept")
    design = _design(entry, code(terms, intercept, family.equations))
    unknown = np.zeros(0)
    statistics = {name: figure.figure() for name, figure in file["statistics"].members().items()}
    model = Model(
        dataset=dataset,
        design=design,
        method=method,
        family=family,
        beta=unknown,
        variance=Variance(unknown),
        response=_response(file["group_sd"], family) if dataset.options.group else family,
        gaps={
            **estimator_for(dataset).gaps,
            **method.gaps,
            **{need: Gap("no_rows", needs_rows(what)) for need, what in _NEED_ROWS.items()},
        },
        figures=statistics | ({"group_sd": file["group_sd"].number()} if dataset.options.group else {}),
        notes=_notes(file["notes"]["estimates"]),
    )
    # These two are for readers. Their size is checked before any matrix of that size is made.
    file["coefficients"].items(len(model.parameters))
    file["covariance"].items(len(model.parameters))
    spread = _spreading(model)
    separations = [_separation(each, design.width, spread) for each in entry["separations"].items()]
    model = replace(
        model,
        beta=spread @ entry["coefficients"].numbers(spread.shape[1]),
        variance=_variance(file, spread, method.nuisance_parameters),
        separations=separations,
        kept={
            measurements: Summarised(summaries),
            two_valued: {name: each.two_values for name, each in summaries.items() if each.two_values},
            fit_statistics: pd.Series(statistics, dtype=float),
            original_performance: {
                name: each.figure() for name, each in file["performance"].members().items()
            },
            case_mix: _case_mix(file["case_mix"], model),
        },
    )
    for predictor in displayed(model):
        file["summaries"].require(
            predictor.levels or predictor.name in summaries, f"lacks {predictor.name!r}"
        )
    return model


def _design(entry: JsonEntry, coding: Coding) -> Design:
    names = list(coding.names)
    entry["columns"].require(entry["columns"].value == names, "are not those of the terms and their levels")
    centre, scale = entry["centre"].numbers(len(names)), entry["scale"].numbers(len(names))
    for product in coding.products:
        columns, is_centred = list(product.columns), product.numbers and not product.categories
        entry["scale"].require(scale[columns].min() > 0 and not np.ptp(scale[columns]), "is not valid")
        entry["centre"].require(
            (is_centred and coding.intercept) or not centre[columns].any(), "is not valid"
        )

    def mixes(entry: JsonEntry) -> dict[int, Array]:
        entry.require(entry.members().keys() <= set(names), "names a column that the model lacks")
        return {names.index(name): mix.numbers(len(names)) for name, mix in entry.members().items()}

    return Design(
        coding,
        tuple(product for product in coding.products if len(product.columns) <= _MOST_DENSE),
        tuple(product for product in coding.products if len(product.columns) > _MOST_DENSE),
        centre,
        scale,
        mixes(entry["residualised"]),
        mixes(entry["aliased"]),
    )


def _spreading(model: Model) -> Array:
    """The matrix that turns the parameters into `beta`, where ordinal equations repeat their slopes."""
    (places, signs), width = layout.selection(model), model.design.width
    spread = np.zeros((width * model.family.equations, len(places)))
    spread[places, np.arange(len(places))] = signs
    if model.is_ordinal:
        by_equation = spread.reshape(-1, width, len(places))
        by_equation[1:, 1:] = by_equation[0, 1:]
    return spread


def _response(sd: JsonEntry, family: Family) -> Family:
    sd.require(0 <= sd.number() <= 2 * LARGEST_SD, "is out of range")
    return Averaged(family.outcomes, family, sd.number())


def _variance(file: JsonEntry, spread: Array, nuisance_parameters: int) -> Variance:
    spread = block_diag(spread, np.eye(nuisance_parameters))
    entry, df = file["standardised"], file["degrees_of_freedom"].figure()
    file["degrees_of_freedom"].require(df > 0, "is not positive")

    def matrix(key: str) -> Array:
        covariance = entry[key].symmetric(spread.shape[1])
        sizes = np.linalg.eigvalsh(covariance)
        entry[key].require(sizes[0] >= -1e-9 * max(sizes[-1], 1e-9), "has a negative variance")
        return np.asarray(spread @ covariance @ spread.T)

    variance = Variance(
        matrix("covariance"),
        df,
        matrix("model_covariance") if "model_covariance" in entry else None,
        file["covariance_type"].text(),
        notes=_notes(file["notes"]["errors"]),
    )
    if "imputations" not in entry:
        return variance
    entry["imputations"].require((copies := entry["imputations"].count()) > 1, "are too few")
    return PooledVariance(**vars(variance), added=matrix("imputation_covariance"), copies=copies)


def _separation(entry: JsonEntry, width: int, spread: Array) -> Boundary:
    count = spread.shape[1]
    drift = spread @ entry["direction"].numbers(count)
    directions = [direction.numbers(count) for direction in entry["undetermined"].items()]
    margins = np.array([margin.numbers(len(directions)) for margin in entry["margins"].items()])
    entry.require(0 < len(directions) <= count and len(margins), "is incomplete")
    loose = spread @ np.array(directions).T
    entry["undetermined"].require(np.allclose(loose.T @ loose, np.eye(len(directions))), "is not orthonormal")
    is_valid = np.allclose(np.linalg.norm(margins, axis=1), 1) and np.all(margins @ (drift @ loose) > 0)
    entry["margins"].require(is_valid, "are not unit vectors that the direction raises")
    return Boundary(drift.reshape(-1, width), loose, margins)


def _case_mix(entry: JsonEntry, model: Model) -> dict[str, list[float]]:
    mixes = {}
    for name, (levels, _) in described(model).items():
        if name in entry and levels:
            entry[name].require(entry[name]["levels"].value == list(levels), "has other levels")
            mixes[name] = entry[name]["shares"].figures(len(levels)).tolist()
        elif name in entry:
            mixes[name] = [entry[name]["mean"].figure(), entry[name]["sd"].figure()]
    return mixes


def _notes(entry: JsonEntry) -> list[Note]:
    return [Note("saved", en=note["en"].text(), ko=note["ko"].text()) for note in entry.items()]
