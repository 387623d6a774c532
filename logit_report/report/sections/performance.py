"""Discrimination and calibration on the fitted rows, and what an evaluation's report shares of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.performance import calibration, decisions, metrics, optimism
from logit_report.inference.performance.sample import Sample, fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.judged import Judged
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_SERIES
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.registry import SECTIONS, TABLES
from logit_report.report.sections.performance_charts import calibration_chart, roc_chart, threshold_text
from logit_report.report.wording import captions, numerals
from logit_report.support.memo import once

MOST_CLASSIFIED = 20


@SECTIONS.register("performance", place=70, honours=["bootstrap", "threshold"], needs=[Need.PROBABILITIES])
def blocks(context: Context) -> Iterator[Element]:
    yield performance_table(context)
    outcomes = context.model.family.outcomes
    if outcomes > MOST_SERIES:
        yield Paragraph(context.words("performance.no_charts"), "aside")
    elif _has_risks(context):
        yield Figures([roc_chart(context), calibration_chart(context)])
    else:
        yield Figures([roc_chart(context)])
    if outcomes <= MOST_CLASSIFIED:
        yield classification_table(context)
    else:
        yield Paragraph(context.words("performance.no_classification"), "aside")


def threshold_of(context: Context) -> float:
    """The threshold for the fitted rows."""
    return context.results._threshold(context.threshold)


@once
def resamples_of(context: Context) -> int:
    """The number of resamples is that of `bootstrap=`, or else the usual one if most can be fitted."""
    if context.bootstrap is not None:
        return context.bootstrap
    count = optimism.usual_resamples(context.fitted, context.for_journal)
    try:
        return count if count and optimism.optimism(context.fitted, count, 0) else 0
    except LogitReportError:
        return 0


def own_figures(context: Context, names: Sequence[str], codes: Sequence[int]) -> dict[str, float]:
    """Figures on the fitted rows, with any correction for optimism.

    An interval that optimism would invalidate is left out, unless the user declined the correction.
    """
    model = context.model
    found = metrics.figures(fitted_rows(model.fitted), names, codes, context.level)
    if count := resamples_of(context):
        found |= optimism.corrected(model.fitted, codes, context.level, count)
    if count or _is_uncorrected(context):
        withheld = {f"{name}_{end}" for name in names for end in ("low", "high")}
        return {name: value for name, value in found.items() if name not in withheld}
    return found


def discrimination_sentence(context: Context) -> list[str]:
    """One sentence for the summary, or none if the model gives no probabilities that differ."""
    model = context.model
    if not (model.provides(Need.PROBABILITIES) and model.terms):
        return []
    measure = discrimination(fitted_rows(model.fitted))
    figures = own_figures(context, [measure], reported_outcomes(model))
    is_corrected = bool(resamples_of(context))
    kind = "corrected" if is_corrected else "optimistic" if _is_uncorrected(context) else "apparent"
    value = figure_cell(context, figures, f"{measure}_corrected" if is_corrected else measure, decimals=2)
    return [context.words(f"performance.found.{kind}", name=discrimination_name(context), value=value)]


def methods_sentences(context: Context) -> list[str]:
    if not (count := resamples_of(context)):
        return []
    used = optimism.optimism(context.fitted, count, 0).resamples
    key = "methods_bootstrap" if _has_risks(context) else "methods_bootstrap_auc"
    return [context.words(f"performance.{key}", count=used)]


def discrimination(sample: Sample) -> str:
    return "concordance" if sample.is_ordered else "auc"


def discrimination_name(context: Context) -> str:
    key = "mean_auc" if context.model.is_multinomial else discrimination(fitted_rows(context.fitted))
    return context.words(f"measure.{key}")


def design_key(context: Context, sample: Sample) -> str:
    """The catalogues' name for the sample's design. Weights alone make no survey."""
    options, sampling = sample.dataset.options, sample.copies[0].sampling
    is_survey = options.strata or options.fpc or options.replicates or study_type(context.model).is_survey
    return "weights" if sampling == "survey" and not is_survey else sampling


@TABLES.register("performance", honours=["bootstrap"])
def performance_table(context: Context) -> Table:
    """Ordered outcomes take one row, since the model ranks them all by one predictor."""
    words, names, sample = context.words, context.names, fitted_rows(context.fitted)
    measure, codes = discrimination(sample), reported_outcomes(context.model)
    has_risks, is_independent = _has_risks(context), sample.copies[0].is_independent
    apparent = [measure, "brier"] if has_risks else [measure]
    corrected = [*apparent, "calibration_slope"] if has_risks else apparent
    corrected = corrected if resamples_of(context) else []
    has_test = sample.is_independent and not sample.is_ordered and has_risks
    parts = (
        [(names.outcome, codes)] if sample.is_ordered else [(names.outcome_setting(k), [k]) for k in codes]
    )
    rows = []
    for label, own in parts:
        figures = own_figures(context, apparent, own)
        shown = [*(f"{name}_corrected" for name in corrected), *apparent]
        cells = [figure_cell(context, figures, name) for name in shown]
        if has_test:
            cells += captions.test_cells(context, calibration.hosmer_lemeshow(sample, own[0]))
        rows.append(Row(label, cells))
    columns = [Column(words(f"measure.{name}"), group=words("column.corrected")) for name in corrected]
    over = words("performance.apparent") if corrected else ""
    columns += [Column(words(f"measure.{name}"), group=over) for name in apparent]
    has_limits = any(len(row.cells[0].values) > 1 for row in rows)
    if has_limits:
        columns[0] = replace(captions.interval_column(context, columns[0].title), group=columns[0].group)
    if has_test:
        columns += captions.test_columns(context, words("test.hosmer_lemeshow"))
    applicable = {
        f"performance.meaning.{measure}": True,
        f"performance.meaning.{'summed_brier' if sample.is_ordered else 'brier'}": has_risks,
        "footnote.one_against_rest": context.model.is_multinomial,
        "performance.corrected": corrected,
        "performance.shrinkage": corrected and has_risks,
        "performance.overfitted" if _is_uncorrected(context) else "performance.uncorrected": not corrected,
        "performance.hosmer_lemeshow": has_test,
        "performance.no_test": has_risks and not (is_independent or sample.is_ordered),
        "performance.pooled": sample.imputations,
        f"performance.{design_key(context, sample)}": has_limits and not is_independent,
        "footnote.binned": sample.is_binned,
    }
    count = int(figures.get("bootstrap", 0))
    note = " ".join(words(key, count=count) for key, applies in applicable.items() if applies)
    return Table(words("title.performance"), words("column.outcome"), columns, rows, [note], "performance")


def figure_cell(context: Context, figures: Mapping[str, float], name: str, decimals: int = 3) -> Cell:
    """A figure with its limits, if it has any. Rates are in percent, and `decimals` are an AUC's."""

    def cell(value: float) -> Cell:
        if name in decisions.RATES:
            return numerals.percent(value)
        if name.startswith("brier"):
            return numerals.visible(round(value, 12), 3)
        return numerals.fixed(value, decimals if name.startswith(metrics.DISCRIMINATION) else 2)

    estimate, low, high = (figures.get(key, np.nan) for key in (name, f"{name}_low", f"{name}_high"))
    return context.numerals.interval(cell(estimate), cell(low), cell(high), signed=bool(low < 0))


@TABLES.register("classification", honours=["threshold"])
def classification_table(context: Context) -> Table:
    return classification_of(context, context.results)


def classification_of(context: Context, results: Judged) -> Table:
    words, names, sample = context.words, context.names, results._sample
    codes = context.model.dataset.outcome.natural
    counts = results.classification(context.threshold).to_numpy()
    correct = counts.diagonal() / counts.sum(axis=1)
    rows = [
        Row(names.outcome_answer(code), [*map(numerals.whole, own), numerals.percent(share)])
        for code, own, share in zip(codes, counts, correct, strict=True)
    ]
    overall = numerals.percent(counts.trace() / counts.sum())
    rows.append(Row(words("column.all"), [*[Cell()] * len(codes), overall]))
    columns = [Column(names.outcome_answer(code), group=words("column.predicted")) for code in codes]
    notes = [_rule(context, results) if len(codes) == 2 else words("footnote.likeliest")]
    if sample.dataset.options.is_survey:
        notes.append(words("footnote.weighted_counts"))
    if sample.imputations:
        notes.append(words("performance.mean_counts"))
    title = words("title.classification", outcome=names.outcome)
    columns.append(Column(words("column.correct")))
    return Table(title, words("column.observed"), columns, rows, notes, key="classification")


def threshold_origin(context: Context, threshold: float) -> list[str]:
    """Where the threshold comes from, unless the user gave the number or it is a half."""
    if isinstance(context.threshold, str):
        return [context.words("performance.youden")]
    return [context.words("performance.rare")] if context.threshold is None and threshold != 0.5 else []


def _rule(context: Context, results: Judged) -> str:
    words, threshold = context.words, results._threshold(context.threshold)
    rates = decisions.rates(results._sample, 1, threshold)
    shown = {name: numerals.percent(rate) for name, rate in rates.items()}
    event, limit = context.names.outcome_stratum(1), threshold_text(context, threshold)
    sentences = [words("performance.threshold", event=event, threshold=limit, **shown)]
    if _has_risks(context):
        known = (name for name in ("ppv", "npv") if shown[name].values)
        sentences += [words(f"performance.{name}", percent=shown[name]) for name in known]
    return " ".join([*sentences, *threshold_origin(context, threshold)])


def _has_risks(context: Context) -> bool:
    """Among cases and controls, the probabilities reflect only how many of each were chosen."""
    return not study_type(context.model).is_case_control


def _is_uncorrected(context: Context) -> bool:
    """Whether optimism matters, and the default could not correct for it."""
    return context.bootstrap is None and not resamples_of(context) and optimism.is_material(context.fitted)
