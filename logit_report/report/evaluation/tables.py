"""An evaluation's tables."""

from __future__ import annotations

from typing import Any

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.parser import Expression
from logit_report.inference.performance.calibration import hosmer_lemeshow
from logit_report.inference.performance.decisions import RATES
from logit_report.inference.performance.metrics import CALIBRATION, original_performance
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.evaluation.page import Page
from logit_report.report.registry import EVALUATION_TABLES
from logit_report.report.sections import performance
from logit_report.report.sections.performance import design_key, figure_cell
from logit_report.report.sections.performance_charts import threshold_text
from logit_report.report.wording import numerals


@EVALUATION_TABLES.register("performance")
def performance_table(page: Page) -> Table:
    context, words, original = page.context, page.context.words, original_figures(page)
    calibration = CALIBRATION if page.is_binary else CALIBRATION[-1:]
    counts = (context.model.dataset.frequency, page.sample.dataset.frequency)
    rows = [Row(words("statistic.nobs"), [numerals.whole(own.sum()) for own in counts])]
    if page.is_binary and page.has_risks:
        rows.append(Row(words("part.events"), [numerals.whole(own[1]) for own in counts]))
    for name in page.meaningful(page.discrimination, "brier", *calibration):
        rows.append(Row(words(f"measure.{name}"), [figure_cell(context, original, name), page.shown(name)]))
    columns = [Column(page.say("original")), page.new_column(page.say("new"))]
    notes = [words(f"performance.meaning.{page.discrimination}")]
    if page.has_risks:
        brier, family = ("brier", "binary") if page.is_binary else ("summed_brier", page.results.family)
        notes += [words(f"performance.meaning.{brier}"), page.say(f"note.{family}")]
    notes += [page.say("note.original"), *_how(page)]
    if page.is_binary and page.has_risks and (test := hosmer_lemeshow(page.sample, 1)).p_value >= 0:
        statistic, p = numerals.fixed(test.statistic, 2), context.numerals.p_phrase(test.p_value)
        notes.append(page.say("note.hosmer_lemeshow", statistic=statistic, df=test.df, p=p))
    title = page.say("performance")
    return Table(title, page.say("measure"), columns, rows, [" ".join(notes)], "performance")


@EVALUATION_TABLES.register("outcomes")
def outcomes_table(page: Page) -> Table:
    """Ordered outcomes have one figure of discrimination, which stands in the main table."""
    context, words = page.context, page.context.words
    measures = page.meaningful(*(CALIBRATION if page.sample.is_ordered else ("auc", *CALIBRATION)))
    rows = [
        Row(context.names.outcome_value(code), [figure_cell(context, figures, name) for name in measures])
        for code, figures in page.by_outcome.items()
    ]
    columns = [page.new_column(words(f"measure.{name}")) for name in measures]
    ideals = [page.say("note.binary")] if page.has_risks else []
    note = " ".join([words("footnote.one_against_rest"), *ideals, *_how(page)])
    return Table(page.say("outcomes"), context.names.outcome, columns, rows, [note])


@EVALUATION_TABLES.register("threshold", honours=["threshold"])
def threshold_table(page: Page) -> Table:
    if not page.is_binary:
        raise LogitReportError("The table 'threshold' is for two outcomes. Use 'classification' instead.")
    context, threshold = page.context, page.threshold
    cells = {name: page.shown(name) for name in page.meaningful(*RATES)}
    notes = performance.threshold_origin(context, threshold)
    if page.has_risks:
        at = 100 * page.results.decision_curve([threshold], level=context.level).iloc[0]
        net, low, high = (numerals.visible(at[key], 1) for key in ("net_benefit", "conf_low", "conf_high"))
        cells["net_benefit"] = context.numerals.interval(net, low, high, signed=at["conf_low"] < 0)
        cells["treat_all"] = numerals.visible(at["treat_all"], 1)
        notes.append(page.say("note.threshold"))
    rows = [Row(page.say(f"rate.{name}"), [cell]) for name, cell in cells.items()]
    title = page.say("threshold", threshold=threshold_text(context, threshold))
    notes = list(filter(None, [" ".join([*notes, *_how(page)])]))
    return Table(title, page.say("measure"), [page.new_column(page.say("new"))], rows, notes)


@EVALUATION_TABLES.register("characteristics")
def characteristics_table(page: Page) -> Table:
    context, words, names = page.context, page.context.words, page.context.names
    model, frame = context.model, page.results.characteristics()
    sizes = (model.dataset.nobs, page.sample.dataset.nobs)
    rows = [Row(words("column.n"), list(map(numerals.whole, sizes)))]
    predictors = {predictor.name: predictor for predictor in context.predictors}
    for place, (name, own) in enumerate(frame.groupby("variable", sort=False)):
        predictor, values = predictors.get(str(name)), own[["original", "new"]].to_numpy()
        expression = Expression(str(name), ColumnRef(str(name))) if place else model.dataset.formula.outcome
        if own["statistic"].iloc[0] == "mean":
            rows.append(Row(words("data.mean", name=names.expression(expression)), _means(*values)))
            continue
        label = page.say("shares", name=names.expression(expression))
        shares = dict(zip(own["level"], ([*map(numerals.percent, pair)] for pair in values), strict=True))
        if place and predictor and predictor.levels and names.is_yes_no(predictor):
            rows.append(Row(label, shares[predictor.levels.labels[1]]))
        elif not place and names.has_yes_no_outcome:
            rows.append(Row(label, shares[model.dataset.outcome.labels[1]]))
        else:
            rows.append(Row(label, role="heading"))
            rows += [Row(names.level(expression, level), cells, 1) for level, cells in shares.items()]
    parts = [page.say("mean_or_percent"), page.say("sd")]
    columns = [Column(page.say(key), parts) for key in ("original", "new")]
    note = page.say("note.characteristics")
    if model.options.is_survey or page.sample.dataset.options.is_survey:
        note += " " + page.say("note.weighted")
    return Table(page.say("characteristics"), words("column.stub"), columns, rows, [note], "characteristics")


def original_figures(page: Page) -> dict[str, float]:
    """The figures on the fitted rows lose their limits here, since those do not allow for optimism."""
    figures = original_performance(page.context.model)
    return {name: value for name, value in figures.items() if not name.endswith(("_low", "_high"))}


def _means(means: Any, deviations: Any) -> list[Cell]:
    """Both samples get the decimals that give the larger standard deviation three digits."""
    widest = np.nanmax(deviations)
    decimals = int(np.clip(2 - np.floor(np.log10(widest)), 0, 12)) if widest > 0 else 1
    return [
        numerals.combined("{} ({})", numerals.fixed(mean, decimals), numerals.fixed(deviation, decimals))
        if np.isfinite(mean)
        else numerals.fixed(mean, 0)
        for mean, deviation in zip(means, deviations, strict=True)
    ]


def _how(page: Page) -> list[str]:
    """How the intervals were found, where that is not the plain way."""
    sample, words = page.sample, page.context.words
    is_plain = sample.is_independent or not sample.estimator
    sentences = [] if is_plain else [words(f"performance.{design_key(page.context, sample)}")]
    return [*sentences, words("footnote.binned")] if sample.is_binned else sentences


@EVALUATION_TABLES.register("classification", honours=["threshold"])
def classification_table(page: Page) -> Table:
    return performance.classification_of(page.context, page.results)
