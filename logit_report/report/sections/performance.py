"""Discrimination and calibration on the fitted rows, and what an evaluation's report shares of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from logit_report.estimation.gaps import Need
from logit_report.inference.performance.decisions import RATES, usual_threshold
from logit_report.inference.performance.sample import Sample, fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.performance import Judged
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_SERIES
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.registry import SECTIONS, TABLES
from logit_report.report.sections.performance_charts import calibration_chart, roc_chart
from logit_report.report.wording import captions, numerals
from logit_report.support.distributions import HypothesisTest

MOST_CLASSIFIED = 20
_FEW_EVENTS = 10  # per parameter


@SECTIONS.register("performance", place=70, honours=["bootstrap", "threshold"], needs=[Need.PROBABILITIES])
def blocks(context: Context) -> Iterator[Element]:
    yield performance_table(context)
    outcomes = context.model.family.outcomes
    if outcomes <= MOST_SERIES:
        yield Figures([roc_chart(context), calibration_chart(context)])
    else:
        yield Paragraph(context.words("performance.no_charts"), "aside")
    if outcomes <= MOST_CLASSIFIED:
        yield classification_table(context)
    else:
        yield Paragraph(context.words("performance.no_classification"), "aside")


def threshold_of(context: Context) -> float:
    return usual_threshold(context.model.dataset) if context.threshold is None else context.threshold


def methods_sentences(context: Context) -> list[str]:
    if not context.bootstrap:
        return []
    used = context.results.performance(bootstrap=context.bootstrap)["bootstrap"]
    return [context.words("performance.methods_bootstrap", count=int(used))]


@TABLES.register("performance", honours=["bootstrap"])
def performance_table(context: Context) -> Table:
    """Ordered outcomes take one row, since the model ranks them all by one predictor."""
    results, words, model = context.results, context.words, context.model
    sample = fitted_rows(model)
    measure = "concordance" if sample.is_ordered else "auc"
    has_test = sample.is_independent and not sample.is_ordered
    labels: dict[Any, str] = {
        results.outcomes[k]: context.names.outcome_setting(k) for k in reported_outcomes(model)
    }
    rows = []
    for outcome, label in ({None: context.names.outcome} if sample.is_ordered else labels).items():
        figures = results.performance(
            outcome, context.level, context.bootstrap, threshold=threshold_of(context)
        )
        cells = [figure_cell(context, figures, measure), figure_cell(context, figures, "brier")]
        if context.bootstrap:
            corrected = (f"{name}_corrected" for name in (measure, "brier", "calibration_slope"))
            cells += [figure_cell(context, figures, name) for name in corrected]
        if has_test:
            cells += captions.test_cells(context, hosmer_lemeshow(figures))
        rows.append(Row(label, cells))
    names = [words(f"measure.{name}") for name in (measure, "brier", "calibration_slope")]
    columns = [captions.interval_column(context, names[0]), Column(names[1])]
    if context.bootstrap:
        columns += [Column(name, group=words("column.corrected")) for name in names]
    if has_test:
        columns += captions.test_columns(context, words("test.hosmer_lemeshow"))
    applicable = {
        "performance.concordance" if sample.is_ordered else "footnote.performance": True,
        "footnote.one_against_rest": model.is_multinomial,
        "footnote.bootstrap" if context.bootstrap else "footnote.apparent": True,
        "performance.overfitted": not context.bootstrap and sample.is_independent and _is_overfitted(context),
        "performance.shrinkage": context.bootstrap,
        "footnote.hosmer_lemeshow": has_test,
        "performance.pooled": sample.imputations,
        f"performance.{sample.copies[0].sampling}": not sample.copies[0].is_independent,
        "performance.no_test": not sample.copies[0].is_independent and not sample.is_ordered,
        "footnote.binned": sample.is_binned,
    }
    count = int(figures.get("bootstrap", 0))
    note = " ".join(words(key, count=count) for key, applies in applicable.items() if applies)
    return Table(words("title.performance"), words("column.outcome"), columns, rows, [note])


def _is_overfitted(context: Context) -> bool:
    return context.statistics.get("events_per_parameter", np.inf) < _FEW_EVENTS


def figure_cell(context: Context, figures: pd.Series[float], name: str) -> Cell:
    """With its limits, if it has any. Rates are in percent."""

    def cell(value: float) -> Cell:
        if name in RATES:
            return numerals.percent(value)
        if name.startswith("brier"):
            return numerals.visible(round(value, 12), 3)
        return numerals.fixed(value, 3 if name.startswith(("auc", "concordance")) else 2)

    estimate, low, high = (figures.get(key, np.nan) for key in (name, f"{name}_low", f"{name}_high"))
    return context.numerals.interval(cell(estimate), cell(low), cell(high), signed=bool(low < 0))


def hosmer_lemeshow(figures: pd.Series[float]) -> HypothesisTest:
    statistic, df, p_value = (figures[f"hosmer_lemeshow{part}"] for part in ("", "_df", "_p_value"))
    return HypothesisTest(statistic, int(df), p_value)


@TABLES.register("classification", honours=["threshold"])
def classification_table(context: Context) -> Table:
    return classification_of(context, context.results, fitted_rows(context.model))


def classification_of(context: Context, results: Judged, sample: Sample) -> Table:
    words, names, threshold = context.words, context.names, threshold_of(context)
    codes, counts = context.model.dataset.outcome.natural, results.classification(threshold).to_numpy()
    correct = counts.diagonal() / counts.sum(axis=1)
    rows = [
        Row(names.outcome_value(code), [*map(numerals.whole, own), numerals.percent(share)])
        for code, own, share in zip(codes, counts, correct, strict=True)
    ]
    overall = numerals.percent(counts.trace() / counts.sum())
    rows.append(Row(words("column.all"), [*[Cell()] * len(codes), overall]))
    columns = [Column(names.outcome_value(code), group=words("column.predicted")) for code in codes]
    notes = [_rule(context, results) if len(codes) == 2 else words("footnote.likeliest")]
    if sample.dataset.options.is_survey:
        notes.append(words("footnote.weighted_counts"))
    if sample.imputations:
        notes.append(words("performance.mean_counts"))
    title = words("title.classification", outcome=names.outcome)
    columns.append(Column(words("column.correct")))
    return Table(title, words("column.observed"), columns, rows, notes, key="classification")


def _rule(context: Context, results: Judged) -> str:
    words, threshold = context.words, threshold_of(context)
    rates = {name: numerals.percent(rate) for name, rate in results._rates(threshold).items()}
    sentences = [
        words(
            "performance.threshold",
            event=context.names.outcome_setting(1),
            threshold=numerals.plain(threshold),
            sensitivity=rates["sensitivity"],
            specificity=rates["specificity"],
        )
    ]
    sentences += [
        words(f"performance.{name}", percent=rates[name]) for name in ("ppv", "npv") if rates[name].values
    ]
    if context.threshold is None and threshold != 0.5:
        sentences.append(words("performance.rare"))
    return " ".join(sentences)
