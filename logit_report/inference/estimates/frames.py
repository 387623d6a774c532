"""Lays out odds ratios, and the tests of curves, as the tidy frames that users get."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, product

import numpy as np
import pandas as pd

from logit_report.errors import require_choice
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.estimates import intervals
from logit_report.inference.estimates.contrasts import Contrast, contrast_rows, standard_comparisons
from logit_report.inference.estimates.main_table import Entry, Estimate, estimates_of
from logit_report.inference.estimates.predictors import displayed
from logit_report.inference.estimates.univariable import of_described
from logit_report.inference.hypotheses.classical import joint_test
from logit_report.inference.hypotheses.curves import nonlinearity_test

RATIO_COLUMNS = ["odds_ratio", "conf_low", "conf_high", "p_value"]
_LOGS = ["estimate", "conf_low", "conf_high"]


def of_coefficients(model: Model, level: float, interval: str) -> pd.DataFrame:
    estimates = intervals.coefficients(model, level, interval)
    units, pieces = model.options.units, model.design.coding.pieces
    scale = [np.prod([units.get(f.name, 1.0) for f, _ in pieces[p.column]]) for p in model.parameters]
    frame = estimates.filter(["outcome", "term"])
    frame[RATIO_COLUMNS] = np.column_stack(
        [np.exp(estimates[_LOGS].mul(scale, axis=0)), estimates["p_value"]]
    )
    return frame.loc[np.array([not parameter.is_cut for parameter in model.parameters])]


def adjusted(model: Model, level: float, interval: str) -> pd.DataFrame:
    by_variable = [standard_comparisons(model, predictor) for predictor in displayed(model)]
    return of_comparisons(model, by_variable, level, interval)


def crude(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    estimates = estimates_of(model, level, interval)
    described = [(entry, entry.adjusted) for own in of_described(estimates) for entry in own.entries]
    return _listed(model, [(e, estimates.crude(e)) for e in estimates.entries] + described)


def overall(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    estimates = estimates_of(model, level, interval)
    entries = filter(None, map(estimates.overall, estimates.entries))
    return _listed(model, [(entry, entry.adjusted) for entry in entries])


def curve_tests(model: FittedModel, test: str) -> pd.DataFrame:
    records = []
    require_choice("test", test, ("auto", "wald", "lr"))
    if test == "lr":
        model.require(Need.LR_TESTS)
    for predictor in displayed(model):
        if (bends := nonlinearity_test(model, predictor, test)).df:
            tests = {"overall": joint_test(model, predictor.terms, test), "nonlinear": bends}
            records += [(predictor.name, key, t.df, t.statistic, t.p_value) for key, t in tests.items()]
    return pd.DataFrame(records, columns=["term", "hypothesis", "df", "statistic", "p_value"])


def of_comparisons(
    model: Model, by_variable: Sequence[Sequence[Contrast]], level: float, interval: str
) -> pd.DataFrame:
    figures: list[Sequence[float]] = []
    for comparisons in filter(None, by_variable):
        columns = intervals.estimate_contrasts(model, *contrast_rows(model, comparisons), level, interval)
        figures += zip(*(columns[name] for name in (*_LOGS, "p_value")), strict=True)
    return _frame(model, by_variable, figures)


def _listed(model: Model, found: Sequence[tuple[Entry, Sequence[Sequence[Estimate]]]]) -> pd.DataFrame:
    figures = [(e.value, e.low, e.high, e.p_value) for _, by_equation in found for e in chain(*by_equation)]
    return _frame(model, [entry.comparisons for entry, _ in found], figures)


def _frame(
    model: Model, by_variable: Iterable[Sequence[Contrast]], figures: Iterable[Sequence[float]]
) -> pd.DataFrame:
    """`figures` are the log odds ratio, its limits and P, by variable, then equation, then comparison."""
    outcomes, records = model.compared_outcomes, []
    labels = chain.from_iterable(product(outcomes, comparisons) for comparisons in by_variable)
    for (outcome, c), (*logs, p_value) in zip(labels, figures, strict=True):
        compared = f"per {c.value.label}" if c.per_unit else f"{c.value.label} vs {c.reference.label}"
        stratum = ", ".join(f"{setting.predictor.name} = {setting.label}" for setting in c.stratum)
        records.append((outcome, c.value.predictor.name, compared, stratum, *np.exp(logs), p_value))
    frame = pd.DataFrame(records, columns=["outcome", "term", "comparison", "stratum", *RATIO_COLUMNS])
    return frame if len(outcomes) > 1 else frame.drop(columns="outcome")
