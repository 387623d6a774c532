"""Rebuilds a model, with its coefficients and their covariance, from the entries of a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from logit_report.encoding.coding import Coding, code
from logit_report.encoding.encoder import Design
from logit_report.errors import listed
from logit_report.estimation.dummies import DummySet
from logit_report.estimation.gaps import Gap, Need, needs_rows
from logit_report.estimation.methods import method_for
from logit_report.estimation.methods.marginal_likelihood import LARGEST_SD
from logit_report.estimation.model import Model
from logit_report.estimation.separation.detection import Boundary
from logit_report.estimation.variance import Variance, estimator_for
from logit_report.estimation.variance.covariance import Freedom
from logit_report.estimation.variance.freedom import Remembered
from logit_report.estimation.variance.grouped import GroupLevel
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.export import layout
from logit_report.export.layout import ModelFile, require
from logit_report.export.terms import Functions, restored_terms
from logit_report.families import Family, family_for
from logit_report.families.averaged import Averaged
from logit_report.inference.diagnostics.fit_statistics import fit_statistics
from logit_report.inference.estimates.main_table import score_tests
from logit_report.inference.estimates.predictors import (
    displayed,
    dummy_sets,
    is_dummy,
    single_variables,
    two_valued,
)
from logit_report.inference.estimates.summaries import SHARES, Summarised, Summary, measurements, summaries_of
from logit_report.inference.performance.case_mix import case_mix, described
from logit_report.inference.performance.metrics import original_performance
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

_MOST_DENSE = 8  # A product with more columns than this is kept as indicators.
_NEED_ROWS = {
    Need.ROWS: "This",
    Need.LR_TESTS: "A likelihood-ratio test or profile interval",
    Need.SCORE_TESTS: "A score test",
    Need.NESTED_TESTS: "A test between models",
    Need.INFLUENCE: "Influence",
    Need.PEER: "The cross-check",
}


def restored_model(file: ModelFile, functions: Functions) -> Model:
    dataset, terms = restored_terms(file, functions)
    options, entry = dataset.options, file.standardised
    method, family = method_for(options), family_for(len(dataset.outcome), options)
    intercept = dataset.formula.intercept or not method.estimates_intercept
    require(file.family == family.name, "its family does not suit its outcome")
    require(intercept or (terms and not family.has_cut_points), "its terms need an intercept")
    response = _averaged(family, file.group_sd) if options.group else family
    # The parameters follow from the design alone, and give the shape of every other entry.
    model = Model(
        dataset=dataset,
        design=_design(entry, code(terms, intercept, family.equations)),
        method=method,
        family=family,
        response=response,
        beta=np.zeros(0),
        variance=Variance(np.zeros((0, 0))),
        gaps={
            **estimator_for(dataset).gaps,
            **method.gaps,
            **{need: Gap("no_rows", needs_rows(what)) for need, what in _NEED_ROWS.items()},
        },
        figures=_figures(file.statistics) | ({"group_sd": response.nuisance[0]} if options.group else {}),
        notes=_notes(file.notes.estimates),
    )
    # This size is checked before any matrix of that size is made.
    require(len(file.coefficients) == len(model.parameters), "it lacks coefficients, or has too many")
    spread = layout.spreading(model)
    model = replace(
        model,
        beta=spread @ _vector(entry.coefficients, spread.shape[1]),
        variance=_variance(file, model, spread),
        separations=[_boundary(each, model.design.width, spread) for each in entry.separations],
        kept=_kept(file, model),
    )
    dummies = [column for entry in file.dummies for column in entry.columns]
    candidates = {predictor.name for predictor in single_variables(model) if is_dummy(predictor)}
    require(len(candidates.intersection(dummies)) == len(dummies), "its dummies are not columns of 0 and 1")
    _require_summaries(model)
    return model


def _design(entry: layout.StandardisedEntry, coding: Coding) -> Design:
    names = coding.names
    require(entry.columns == names, "its columns are not those of the terms and their levels")
    centre, scale = _vector(entry.centre, len(names)), _vector(entry.scale, len(names))
    for product in coding.products:
        columns = list(product.columns)
        may_be_centred = product.numbers and not product.categories and coding.intercept
        is_valid = not np.ptp(scale[columns]) and (may_be_centred or not centre[columns].any())
        require(is_valid, "a centre or scale does not suit its column")

    def by_column(mixes: Mapping[str, Sequence[float]]) -> dict[int, Array]:
        require(mixes.keys() <= set(names), "it names a column that the model lacks")
        return {names.index(name): _vector(mix, len(names)) for name, mix in mixes.items()}

    return Design(
        coding,
        tuple(product for product in coding.products if len(product.columns) <= _MOST_DENSE),
        tuple(product for product in coding.products if len(product.columns) > _MOST_DENSE),
        centre,
        scale,
        by_column(entry.residualised),
        by_column(entry.aliased),
    )


def _averaged(family: Family, sd: float | None) -> Family:
    require(sd is not None and 0 <= sd <= 2 * LARGEST_SD, "its group_sd is out of range")
    assert sd is not None
    return Averaged(family.outcomes, family, sd)


def _variance(file: ModelFile, model: Model, of_beta: Array) -> Variance:
    spread = block_diag(of_beta, np.eye(model.method.nuisance_parameters))
    entry, size = file.standardised, spread.shape[1]

    def matrix(rows: layout.Triangle) -> Array:
        require(list(map(len, rows)) == list(range(1, size + 1)), f"a covariance must have {size} rows")
        covariance = np.empty((size, size))
        covariance[np.tril_indices(size)] = covariance.T[np.tril_indices(size)] = np.concatenate(rows)
        sizes = np.linalg.eigvalsh(covariance)
        require(sizes[0] >= -1e-9 * max(sizes[-1], 1e-9), "it has a negative variance")
        return np.asarray(spread @ covariance @ spread.T)

    df = float(file.degrees_of_freedom)
    freedom: Freedom | None = None
    if groups := entry.group_level:
        require(groups.columns <= groups.groups, "it has more group-level columns than groups")
        freedom = GroupLevel(matrix(groups.between), matrix(groups.total), groups.groups, groups.columns)
    elif entry.freedom:
        freedom = _remembered(entry.freedom, df, model.to_parameters @ of_beta).of(of_beta)
    variance = Variance(
        matrix(entry.covariance),
        df,
        None if entry.model_covariance is None else matrix(entry.model_covariance),
        file.covariance_type,
        notes=_notes(file.notes.errors),
        lone=None if entry.one_cluster_covariance is None else matrix(entry.one_cluster_covariance),
        freedom=freedom,
    )
    if not entry.imputations:
        return variance
    added = matrix(entry.imputation_covariance)
    return PooledVariance(**vars(variance), added=added, copies=entry.imputations)


def _remembered(entry: layout.FreedomEntry, otherwise: float, coefficients: Array) -> Remembered:
    contrasts = np.array([*coefficients, *(_vector(row, len(coefficients)) for row in entry.contrasts)])
    df = np.array([*entry.of_coefficients, *entry.of_contrasts], float)
    require(len(df) == len(contrasts) and not np.any(df <= 0), "its degrees of freedom do not suit it")
    return Remembered(contrasts[~np.isnan(df)], df[~np.isnan(df)], otherwise)


def _boundary(entry: layout.SeparationEntry, width: int, spread: Array) -> Boundary:
    count = spread.shape[1]
    drift = spread @ _vector(entry.direction, count)
    loose = spread @ np.array([_vector(direction, count) for direction in entry.undetermined]).T
    margins = np.array([_vector(margin, loose.shape[1]) for margin in entry.margins])
    is_orthonormal = loose.shape[1] <= count and np.allclose(loose.T @ loose, np.eye(loose.shape[1]))
    require(is_orthonormal, "its undetermined directions are not orthonormal")
    is_valid = np.allclose(np.linalg.norm(margins, axis=1), 1) and np.all(margins @ (drift @ loose) > 0)
    require(is_valid, "its margins are not unit vectors that the direction raises")
    return Boundary(drift.reshape(-1, width), loose, margins)


def _kept(file: ModelFile, model: Model) -> dict[Callable[..., Any], Any]:
    """Return the results that the fit computed from its rows, by the function that gives each."""
    summaries = {name: _summary(entry) for name, entry in file.summaries.items()}
    return {
        measurements: Summarised(summaries),
        two_valued: {name: summary.two_values for name, summary in summaries.items() if summary.two_values},
        dummy_sets: [DummySet(entry.columns, entry.complete) for entry in file.dummies],
        score_tests: {
            key: HypothesisTest(_figure(test.statistic), test.df, _figure(test.p_value), is_score=True)
            for key, test in file.score_tests.items()
        },
        fit_statistics: pd.Series(_figures(file.statistics), dtype=float),
        original_performance: _figures(file.performance),
        case_mix: _case_mix(file.case_mix, model),
    }


def _summary(entry: layout.SummaryEntry) -> Summary:
    if entry.values:
        require(entry.values[0] < entry.values[1], "a summary is out of order")
        return Summary.of_two(*entry.values)
    low, high = entry.range or (np.nan, np.nan)
    percentiles = [entry.percentiles.get(f"{100 * share:.0f}", np.nan) for share in SHARES]
    require(np.all(np.diff([low, *percentiles, high]) >= 0), "a summary is incomplete or out of order")
    return Summary(low, high, percentiles, entry.step)


def _require_summaries(model: Model) -> None:
    """Tables and the calculator need the range and percentiles of every number that they show."""
    categories = {factor.expression.column for factor in model.design.factors if factor.levels}
    numbers = {name for name, variable in model.dataset.variables.items() if not variable.levels} - categories
    shown = {predictor.name for predictor in displayed(model) if not predictor.levels}
    offset = {model.options.offset} - {None, *model.dataset.variables}
    lacking = (numbers | shown | offset) - summaries_of(model).keys()
    require(not lacking, f"its summaries lack {listed(sorted(lacking))}")


def _case_mix(entries: Mapping[str, layout.CaseMixEntry], model: Model) -> dict[str, list[float]]:
    mixes = {}
    for name, (levels, _) in described(model).items():
        if entry := entries.get(name):
            is_valid = entry.levels == tuple(levels) and len(entry.shares) == len(levels)
            require(is_valid, f"the case mix of {name!r:.60} has other levels")
            mixes[name] = np.array(entry.shares or [entry.mean, entry.sd], float).tolist()
    return mixes


def _vector(values: Sequence[float], length: int) -> Array:
    require(len(values) == length, f"a list has {len(values):,} numbers in place of {length:,}")
    return np.array(values)


def _figures(entries: Mapping[str, layout.Figure]) -> dict[str, float]:
    return {name: _figure(figure) for name, figure in entries.items()}


def _figure(figure: layout.Figure) -> float:
    return np.nan if figure is None else float(figure)


def _notes(sentences: Sequence[layout.Sentence]) -> list[Note]:
    return [Note("saved", en=sentence.en, ko=sentence.ko) for sentence in sentences]
