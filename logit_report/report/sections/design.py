"""What is particular to the study's design: a survey, matched sets, a random intercept or imputation."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.estimation.imputation.chained import SWEEPS
from logit_report.inference.designs.imputed_values import complete_cases_of, imputed_values
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.inference.estimates.contrasts import Contrast, standard_comparisons
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.registry import FIGURES, FINDINGS, SECTIONS, TABLES
from logit_report.report.tables.forest import scale_for
from logit_report.report.tables.plain import plain_table
from logit_report.report.wording import captions, numerals, remarks

_SURVEY_FIGURES = ("nobs", "weighted_nobs", "effective_nobs", "strata", "clusters", "replicates", "design_df")
_WITHOUT_SURVEY = {"survey": "weighting", "clusters": "plain_clusters"}  # Weights alone get other words.
_MOST_SHAPES = 12
_MOST_GROUPS = 150  # A plot cannot tell more groups apart.


@SECTIONS.register("design", place=40, honours=["digits"])
def blocks(context: Context) -> Iterator[Element]:
    """The section is left out for independent, complete rows."""
    model = context.model
    if model.dataset.strata:
        yield survey_table(context)
    if model.options.matched:
        yield sets_table(context)
    if has_groups(model.fitted):
        yield spread_table(context)
        if chart := groups_chart(context):
            yield Figures([chart])
    if model.fitted.imputations:
        yield Paragraph(" ".join(methods(context)))
        if len(imputed_values(model.fitted)):
            yield gaps_table(context)
        yield complete_cases_table(context)


@FINDINGS.register("design", place=20)
def findings(context: Context) -> list[str]:
    """The summary's sentence on how much the groups differ."""
    if not has_groups(context.fitted):
        return []
    spread = context.results.group_spread(context.level).set_index("term")
    icc, p_value = spread["estimate"]["icc"], spread["p_value"]["icc"]
    key = "no_spread" if not icc else "spread" if p_value < 1 - context.level else "unclear_spread"
    ratio = numerals.fixed(spread["estimate"]["median_odds_ratio"], 2)
    figures = {"icc": numerals.visible(icc, 2), "ratio": ratio, "p": context.numerals.p_phrase(p_value)}
    return [context.words(f"design.{key}", name=_group_name(context), **figures)]


def _group_name(context: Context) -> str:
    return context.names.column_in_sentence(str(context.model.options.group))


def methods(context: Context) -> list[str]:
    """The sentences that say how missing values were imputed."""
    model, words, names = context.model, context.words, context.names
    if not (count := len(model.fitted.imputations)):
        return []
    if not model.options.impute:
        return [words("design.imputed_elsewhere", count=count)]
    variables = list(map(names.column_in_sentence, imputed_values(model.fitted)["variable"]))
    sentences = [words("design.chained", variables=variables, count=count, sweeps=SWEEPS)]
    if helping := [names.column_in_sentence(part.name) for part in model.dataset.auxiliary]:
        sentences.append(words("design.auxiliary", variables=helping))
    return [*sentences, words("design.at_random")]


@TABLES.register("survey")
def survey_table(context: Context) -> Table:
    if not context.model.dataset.strata:
        raise LogitReportError(
            "This fit is not of a survey. Name the design with weights=, strata= and cluster=."
        )
    words, figures = context.words, {"nobs": context.model.dataset.nobs, **context.model.figures}
    keys = {} if study_type(context.model).is_survey else _WITHOUT_SURVEY
    shown = [name for name in _SURVEY_FIGURES if name in figures]
    if context.model.variance.kind == "CR3":  # Each contrast has degrees of freedom of its own.
        shown = [name for name in shown if name != "design_df"]
    rows = [Row(words(f"design.{keys.get(name, name)}"), [numerals.whole(figures[name])]) for name in shown]
    conditions = {"subpopulation": "strata" in figures, "kish": "effective_nobs" in figures}
    notes = [*remarks.covariance(context.names), *captions.applicable(context, "design", conditions)]
    return plain_table(context, f"design.{keys.get('survey', 'survey')}", ["statistic", "value"], rows, notes)


@TABLES.register("sets")
def sets_table(context: Context) -> Table:
    words, shapes = context.words, context.results.matched_sets()
    shapes = shapes.sort_values("sets", ascending=False, kind="stable")
    rows = [
        Row(f"{cases}:{controls}", [numerals.whole(sets)])
        for cases, controls, sets in shapes.to_numpy()[:_MOST_SHAPES].tolist()
    ]
    if rest := shapes["sets"].iloc[_MOST_SHAPES:].sum():
        rows.append(Row(words("design.other_shapes"), [numerals.whole(rest)]))
    note = " ".join(remarks.worded(context.model.notes, context.names))
    return Table(words("design.matched"), words("design.shape"), [Column(words("design.sets"))], rows, [note])


@TABLES.register("spread")
def spread_table(context: Context) -> Table:
    words, show, spread = context.words, context.numerals, context.results.group_spread(context.level)
    rows = []
    for term, *figures in spread[["term", "estimate", "conf_low", "conf_high"]].to_numpy():
        cells = (numerals.fixed(value, 3 if term == "icc" else 2) for value in figures)
        rows.append(Row(words(f"design.{term}"), [show.interval(*cells)]))
    rows.append(Row(words("design.spread_test"), [show.p(spread["p_value"].iloc[0])], role="ruled"))
    notes = [words("design.spread_note")]
    if spread[["conf_low", "conf_high"]].isna().any(axis=None):
        notes.append(words("footnote.unfound_limit"))
    headers: list[str | Column] = ["statistic", captions.interval_column(context, words("design.estimate"))]
    count = int(context.model.figures["groups"])
    return plain_table(context, "design.groups", headers, rows, notes, name=_group_name(context), count=count)


@FIGURES.register("groups")
def groups_chart(context: Context) -> Chart | None:
    """The groups are shown by rank, never by name. There is no chart if they do not differ."""
    effects, words = context.results.group_effects(context.level), context.words
    if not effects["estimate"].any():
        return None
    ranks = np.unique(np.linspace(0, len(effects) - 1, _MOST_GROUPS).round().astype(int))
    ranked = effects.sort_values("estimate", kind="stable").iloc[ranks]
    ratio, low, high = np.exp(ranked[["estimate", "conf_low", "conf_high"]].to_numpy().T)
    scale = scale_for([low.min(), high.max()])
    caption = [words("design.caterpillar", name=_group_name(context), level=context.numerals.confidence)]
    if len(ranks) < len(effects):
        caption.append(words("design.thinned", shown=len(ranks), count=len(effects)))
    x = Axis(words("design.rank"), whole=True)
    y = Axis(words("design.against_typical"), (scale.low, scale.high), True, scale.ticks, guide=1)
    series = Series("points", ranks + 1, ratio, low, high)
    return Chart("groups", " ".join(caption), x, y, [series], wide=True)


@TABLES.register("imputed")
def gaps_table(context: Context) -> Table:
    if not context.fitted.imputations:
        raise LogitReportError("This fit has no imputed values. Use impute= or imputed=.")
    rows = [
        Row(context.names.variable(name), [numerals.whole(missing), numerals.percent(share)])
        for name, missing, share in imputed_values(context.fitted).to_numpy()
    ]
    headers: list[str | Column] = ["stub", Column(context.words("design.imputed")), "percent"]
    return plain_table(context, "design.gaps", headers, rows, count=context.model.dataset.nobs)


@TABLES.register("complete_cases", honours=["digits"])
def complete_cases_table(context: Context) -> Table:
    model, words, names = context.model, context.words, context.names
    frames = {one: complete_cases_of(model.fitted, one, context.level) for one in context.displayed}
    sizes = [frame["complete_nobs"].iloc[0] for frame in frames.values() if len(frame)]
    has_complete = bool(sizes) and not math.isnan(sizes[0])
    ratio = captions.interval_column(context, words("column.ratio"))
    columns = [replace(ratio, group=words("design.pooled", count=model.dataset.nobs))]
    columns.append(Column(words("design.missing_information"), group=columns[0].group))
    if has_complete:
        columns.append(replace(ratio, group=words("design.complete", count=int(sizes[0]))))
    parts = []
    for equation in range(len(model.compared_outcomes)):
        rows = []
        for predictor, frame in frames.items():
            comparisons = standard_comparisons(model, predictor)
            own = frame.iloc[equation * len(comparisons) :].to_dict("records")
            is_one_row = names.is_yes_no(predictor) and len(comparisons) == 1
            has_heading = not is_one_row and any(not comparison.per_unit for comparison in comparisons)
            if has_heading:
                rows.append(Row(names.predictor(predictor), role="heading"))
            for comparison, figures in zip(comparisons, own, strict=False):
                cells = [_ratio(context, figures, ""), numerals.fixed(figures["missing_information"], 2)]
                cells.append(_ratio(context, figures, "complete_"))
                label = names.predictor(predictor) if is_one_row else _label(context, comparison)
                rows.append(Row(label, cells[: len(columns)], int(has_heading)))
        parts.append(Table(names.against_baseline(equation), words("column.stub"), columns, rows))
    source = words("design.complete_note" if has_complete else "design.no_complete")
    note = f"{words('design.information_note')} {source}"
    return replace(stacked(parts), title=words("design.comparison"), notes=[note])


def _ratio(context: Context, figures: dict[Any, Any], prefix: str) -> Cell:
    logs = np.log([figures[prefix + name] for name in ("odds_ratio", "conf_low", "conf_high")])
    return context.numerals.interval(*context.numerals.ratios(*logs))


def _label(context: Context, comparison: Contrast) -> str:
    names, predictor = context.names, comparison.value.predictor
    if comparison.per_unit:
        label = names.per_unit(predictor, comparison.value.value, context.for_journal)
    else:
        value, base = names.value(comparison.value), names.value(comparison.reference)
        label = context.words("name.versus", value=value, base=base)
    return ", ".join([label, *map(names.setting, comparison.stratum)])
