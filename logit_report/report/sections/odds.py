"""The main table, with the curves of variables whose odds ratio is not constant."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logit_report.formula.learnt import curve_of
from logit_report.inference.estimates.contrasts import Contrast, Setting, estimate_comparisons
from logit_report.inference.estimates.predictors import Predictor
from logit_report.report.choices import LAYOUTS
from logit_report.report.context import Context
from logit_report.report.document.chart import MOST_SERIES, Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures
from logit_report.report.document.table import Table
from logit_report.report.registry import ESTIMATES, FIGURES, RATIOS, SECTIONS, TABLES
from logit_report.report.sections.probabilities import plotted_range, value_axis
from logit_report.report.tables.coefficients import coefficient_table, economics_table, textbook_table
from logit_report.report.tables.forest import MOST_FOREST_ROWS, forest_chart, scale_for
from logit_report.report.tables.odds_ratios import Layout, odds_ratio_table, resolved
from logit_report.report.wording import captions

_MOST_CURVES = 6


@SECTIONS.register("odds_ratios", place=20, honours=[*ESTIMATES, "columns"])
def blocks(context: Context) -> Iterator[Element]:
    table = main_table(context)
    yield table
    curved = list(_curved(context).values())
    charts = [curve(context, predictor) for predictor in curved[:_MOST_CURVES]]
    if not (table.has_forest or context.columns) and len(table.rows) <= MOST_FOREST_ROWS:
        plot = forest(context)  # Stacked outcomes make it longer than the table.
        charts.insert(0, plot if plot and len(plot.categories) <= MOST_FOREST_ROWS else None)
    if any(charts):
        yield Figures(list(filter(None, charts)))


@TABLES.register("odds_ratios", honours=[*ESTIMATES, "columns"], needs_rows=False)
def main_table(context: Context) -> Table:
    layouts = {"economics": economics_table, "textbook": textbook_table}
    return layouts.get(context.style, odds_ratio_table)(context)


@TABLES.register("coefficients", honours=ESTIMATES, needs_rows=False)
def coefficients_table(context: Context) -> Table:
    return main_table(context) if context.style in LAYOUTS else coefficient_table(context)


@FIGURES.register("forest", honours=[*RATIOS, "columns"], needs_rows=False)
def forest(context: Context) -> Chart | None:
    entries = context.estimates.entries
    if not any(entry.comparisons for entry in entries):
        return None
    layout, columns = Layout(context), ["adjusted", "forest", "p"]
    if context.columns is not None:
        columns = [name for name in resolved(context, context.columns) if name != "crude_p"]
        columns = list(dict.fromkeys([*columns, "forest"]))
    elif any(map(context.estimates.frequency, entries)):
        columns = resolved(context, ["events", *columns])
    table = layout.table(columns, stack=True)
    return forest_chart(replace(table, notes=layout.notes(columns, table)), captions.odds_title(context))


def _curved(context: Context) -> dict[str, Predictor]:
    return {predictor.name: predictor for predictor in context.displayed if predictor.is_curved}


@FIGURES.register("curve:VARIABLE", each=_curved)
def curve(context: Context, predictor: Predictor) -> Chart | None:
    model, names = context.model, context.names
    entry = next(entry for entry in context.estimates.entries if entry.predictor is predictor)
    strata = dict.fromkeys(comparison.stratum for comparison in entry.comparisons)
    if not 0 < len(strata) * len(entry.adjusted) <= MOST_SERIES:
        return None
    reference = entry.comparisons[0].reference
    grid, series = np.union1d(plotted_range(context, predictor, 60), reference.value), []
    for stratum in strata:
        comparisons = [Contrast(Setting(predictor, value), reference, stratum) for value in grid]
        frame = estimate_comparisons(model, comparisons, context.level, "wald")
        ratios = np.exp(frame[["estimate", "conf_low", "conf_high"]].to_numpy()).reshape(-1, len(grid), 3)
        for equation, figures in enumerate(ratios):
            figures[grid == reference.value] = 1
            label = list(map(names.stratum, stratum))
            if model.is_multinomial:
                label.insert(0, names.against_baseline(equation))
            ratio, low, high = figures.clip(1e-6, 1e6).T
            series.append(Series("line", grid, ratio, low, high, ", ".join(label)))
    scale = scale_for(np.ravel([np.asarray([s.low, s.high]) for s in series]))
    series.append(Series("reference", [reference.value], [1.0]))
    curves = (curve_of(factor.expression.node) for factor in predictor.factors)
    knots = [k for one in curves if one and one.is_of_column for k in one.knots if grid[0] <= k <= grid[-1]]
    if knots:
        series.append(Series("knots", knots, label=context.words("figure.knots")))
    tests = {"figure.overall": entry.test, "figure.nonlinearity": entry.nonlinearity}
    return Chart(
        f"curve:{predictor.name}",
        _curve_caption(context, reference),
        value_axis(context, predictor, grid),
        Axis(context.words("figure.odds_ratio"), (scale.low, scale.high), True, scale.ticks, guide=1),
        series,
        remarks=[
            context.words(key, p=context.numerals.p_phrase(test.p_value))
            for key, test in tests.items()
            if test and not np.isnan(test.p_value)
        ],
    )


def _curve_caption(context: Context, reference: Setting) -> str:
    words, names, expression = context.words, context.names, reference.predictor.expression
    return words(
        "figure.curve",
        outcome=captions.outcome_phrase(context),
        variable=names.in_sentence(expression),
        reference=names.amount(reference),
        level=context.numerals.confidence,
    )
