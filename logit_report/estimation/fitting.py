"""From a formula and data to a fitted model, and from a model to its relatives on the same rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory, Source, single_threaded_blas
from logit_report.data.cleaning.variables import Variable
from logit_report.data.dataset import Dataset
from logit_report.data.preparation import prepare
from logit_report.data.request import open_data
from logit_report.data.sample.roles import is_missing
from logit_report.data.sample.selection import pilot_rows
from logit_report.errors import LogitReportError
from logit_report.estimation.described import described
from logit_report.estimation.imputation.pooling import Copy, fit_copies
from logit_report.estimation.model import FittedModel
from logit_report.estimation.single import Terms, design_of, encoded, fit_blocks, fit_rows, terms_of
from logit_report.formula.parser import quoted
from logit_report.options import Options
from logit_report.support.linalg import Array
from logit_report.support.memo import once
from logit_report.support.questions import Answer, Question, QuestionError

Condition = Callable[[Rows], Array]

_FEWEST_CLUSTERS = 4


@contextmanager
def computing() -> Iterator[None]:
    """Silence numpy's warnings, since infinities and NaN are valid results, and limit BLAS to one thread."""
    with np.errstate(all="ignore"), single_threaded_blas():
        yield


def fit_models(formulas: Sequence[str], data: Any, options: Options) -> list[FittedModel]:
    """Several formulas are fitted on the same rows: those that are complete for all of them."""
    models = []
    with computing():
        table, request = open_data(formulas, data, options)
        for formula in request.formulas:
            with table.locating_errors():
                model = _fit(*prepare(table, request, formula, options))
                described(model)  # An unsuitable column is refused now, and not when a table is asked for.
            _ask_about_few_clusters(model)
            models.append(model)
    return models


def refit(
    model: FittedModel, terms: Terms, where: Condition | None = None, intercept: bool = True
) -> FittedModel:
    """Fit other terms by the same method and design, on the model's rows or those that meet a condition.

    Rows with a gap in a column from outside the formula, such as one of `describe=`, are left out. In a
    survey, all rows that are left out stay in the design. Imputed copies are each refitted, and pooled.
    """
    names = {name for term in terms for factor in term for name in factor.variables}
    columns = {factor.expression.column for term in terms for factor in term}
    if outside := [variable for name, variable in model.dataset.other_variables.items() if name in columns]:
        where = partial(_are_known, outside, where or _every_row)
    copies = [_narrowed(copy.dataset, copy.rows, names, where) for copy in model.copies]
    if model.imputations:
        return fit_copies(copies, terms, intercept)
    return fit_rows(*copies[0], terms, intercept)


@once
def complete_case_model(model: FittedModel) -> FittedModel | None:
    """Fit the same model without the rows that had values imputed, or give None if that fails."""
    if model.original is None:
        return None
    try:
        dataset, rows = _narrowed(model.dataset, model.original, set(model.design.variables), _every_row)
        return fit_rows(dataset, rows, [term.factors for term in model.terms], model.design.coding.intercept)
    except LogitReportError:
        return None


def _fit(dataset: Dataset, rows: Source[Rows]) -> FittedModel:
    if dataset.options.impute or dataset.options.imputed:
        from logit_report.estimation.imputation.copies import fit_imputed

        return fit_imputed(dataset, rows)
    design = design_of(dataset, terms_of(dataset, rows), dataset.formula.intercept)
    blocks = encoded(dataset, design, rows)
    del rows  # This frees what was read from a file.
    return fit_blocks(dataset, design, blocks)


def _narrowed(dataset: Dataset, source: Source[Rows], names: set[str], where: Condition | None) -> Copy:
    """Keep just these columns of the chosen rows. A refit always uses the default solver."""
    options = dataset.options.changed(solver="preconditioned", learning_rate=None, max_steps=None)
    dataset, rows = replace(dataset, options=options), source.expand(partial(_chosen, names, where))
    is_much_narrower = 4 * len(names) <= len(dataset.variables)
    if source.resident and is_much_narrower and (parts := rows.sum(lambda some: [some])):
        rows = Memory([Rows.joined(parts)])  # Blocks that suit a wide model are too short for a narrow one.
    if where:
        variables = {**dataset.variables, **{name: dataset.all_variables[name] for name in names}}
        dataset = replace(dataset.of_rows(rows), variables=variables)
        dataset = replace(dataset, pilot=Rows.joined(rows.sum(partial(pilot_rows, dataset.rows_used))))
    if where and options.group and len(set(rows.sum(_outer_groups))) == 1:
        # One group's random intercept is just the intercept.
        formula = replace(dataset.formula, group=None)
        dataset = replace(dataset, formula=formula, options=options.changed(group=None))
    return dataset, rows


def _outer_groups(rows: Rows) -> list[float]:
    return [rows.roles["group"].min(), rows.roles["group"].max()]


def _every_row(rows: Rows) -> Array:
    return np.ones(len(rows), bool)


def _are_known(variables: Sequence[Variable], where: Condition, rows: Rows) -> Array:
    gaps = [is_missing(variable, rows.columns[variable.name]) for variable in variables]
    return np.asarray(where(rows) & ~np.any(gaps, axis=0))


def _chosen(names: set[str], where: Condition | None, rows: Rows) -> list[Rows]:
    rows = rows.where(where(rows)) if where else rows
    return [rows.keeping(names)] if len(rows) else []


def _ask_about_few_clusters(model: FittedModel) -> None:
    options, clusters = model.options, model.figures.get("clusters", _FEWEST_CLUSTERS)
    if clusters < _FEWEST_CLUSTERS and not (options.strata or options.cov):
        term = ":".join(f"C({quoted(name)})" for name in options.role_columns["cluster"])
        answers: dict[str, Any] = {"strata": Answer("strata"), "insist": Answer("cov", "CR3")}
        raise QuestionError(
            Question("few_clusters", options.cluster, count=int(clusters), term=term, **answers)
        )
