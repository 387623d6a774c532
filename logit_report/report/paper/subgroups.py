"""The exposure's odds ratio in each subgroup: a table, the same as a forest plot, and their sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.models import group_counts
from logit_report.inference.exposure.subgroups import (
    Division,
    Subgroup,
    counts_by_arm,
    divisions_of,
    fewest_events,
)
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.paper import comparisons, labels
from logit_report.report.paper.findings import is_curved
from logit_report.report.paper.models import exposure_levels, stages
from logit_report.report.paper.phrases import Lead, among, direction, has_interval, is_clear, named_p, quoted
from logit_report.report.registry import FIGURES, RATIOS, TABLES
from logit_report.report.tables.forest import MOST_FOREST_ROWS, forest_chart, scale_for
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions
from logit_report.report.wording.capitals import capitalised

_FOREST = -2  # The forest is the last column but one.


def divisions(context: Context) -> list[Division]:
    return divisions_of(context.fitted, context.level, context.estimates.interval)


@TABLES.register("subgroups", honours=RATIOS)
def subgroups_table(context: Context) -> Table:
    model, words = context.model, context.words
    if not divisions(context):
        raise LogitReportError("This study has no subgroups. Name them with subgroups= in fit().")
    ratio = captions.interval_column(context, words("column.ratio"))
    columns = [*_count_columns(context), ratio, ratio, Column(words("paper.subgroups.interaction"))]
    contrasts, parts = _contrasts(context), []
    for equation in range(len(model.compared_outcomes)):
        for place, contrast in enumerate(contrasts):
            titles = [context.names.against_baseline(equation)] if model.is_multinomial else []
            if len(contrasts) > 1:
                titles.append(contrast)
            rows = list(_rows(context, equation, place))
            parts.append(Table(": ".join(titles), words("paper.subgroups.stub"), columns, rows))
    table = stacked(parts)
    scale = scale_for(value for row in table.rows for value in table.cells(row)[_FOREST].values)
    columns[_FOREST] = replace(ratio, scale=scale)
    note = [*labels.abbreviations(context), *_explanation(context)]
    if not context.for_journal:
        note += captions.methods(context)
    notes = [" ".join(note), *captions.cell_notes(context, table)]
    return replace(table, title=_title(context), columns=columns, notes=notes, key="subgroups")


@FIGURES.register("subgroups", honours=RATIOS)
def subgroups_chart(context: Context) -> Chart | None:
    if not divisions(context):
        return None
    table = subgroups_table(context)
    caption = [f"{table.title}.", *_explanation(context), *labels.abbreviations(context)]
    return forest_chart(table, " ".join(caption), "subgroups")


def readable_chart(context: Context) -> Chart | None:
    """The forest plot, unless there are no subgroups or so many that only the table can be read."""
    chart = subgroups_chart(context)
    return chart if chart and len(chart.categories) <= MOST_FOREST_ROWS else None


def interactions(context: Context) -> Iterator[str]:
    """An association is said to differ only if its interaction survives Holm's correction."""
    words, alpha = context.words, 1 - context.level
    tested = [division for division in divisions(context) if not math.isnan(division.interaction.p_value)]
    citation = cite_figure("subgroups") if readable_chart(context) else cite_table("subgroups")
    lead, unclear = Lead(cited=[citation]), []
    for division in sorted(tested, key=lambda division: division.corrected_p >= alpha):
        name = labels.variable(context, division.grouping)
        p = named_p(context, "interaction", division.interaction.p_value)
        if division.corrected_p < alpha:
            if len(tested) > 1:
                p = words("paper.p.corrected", p=p, corrected=context.numerals.p_phrase(division.corrected_p))
            key = "effect_differed" if study_type(context.model).kind == "trial" else "interaction"
            yield words(f"paper.finding.{key}", variable=name, p=p, **lead.take(context))
            yield from _where_it_differs(context, division)
        elif is_clear(context, division.interaction):
            p = context.numerals.p_phrase(division.interaction.p_value)
            yield words("paper.finding.by_chance", variable=name, p=p, **lead.take(context))
        else:
            unclear.append(name)
    if unclear:
        yield words("paper.finding.no_interaction", variables=unclear, **lead.take(context))
    elif divisions(context) and not tested:
        yield words("paper.finding.untested", **lead.take(context))


def _where_it_differs(context: Context, division: Division) -> Iterator[str]:
    """The subgroups' ratios. Of an exposure with several levels, those of its last level are quoted."""
    words, groups = context.words, exposure_levels(context)
    if context.model.is_multinomial:
        return
    last = [code for code in groups.levels.natural if code][-1] if groups else 1
    named = [
        (among(context, division.grouping, one.code), one.ratios[0][last - 1]) for one in division.subgroups
    ]
    named = [(group, ratio) for group, ratio in named if has_interval(ratio)]
    ratios = comparisons.listed(context, [(group.where, ratio) for group, ratio in named])
    if not 0 < len(named) <= comparisons.MOST_COMPARISONS:
        return
    if groups and len(groups) > 2:
        value, base = (among(context, groups, code) for code in (last, 0))
        yield words("paper.finding.level_by_subgroup", value=value, base=base, ratios=ratios)
        return
    by_size = sorted(named, key=lambda pair: abs(pair[1].value))
    (there, weak), (here, strong) = by_size[0], by_size[-1]
    if len(named) == 2 and direction(strong) != "unclear" and weak.value * strong.value > 0:
        figures = {"strong": quoted(context, strong, "brief"), "weak": quoted(context, weak, "brief")}
        yield words("paper.finding.stronger", here=here, there=there, **figures)
    else:
        yield words("paper.finding.by_subgroup", ratios=ratios)


def _title(context: Context) -> str:
    words, groups, target = context.words, exposure_levels(context), labels.odds_of(context)
    if groups is None:
        label, amount = labels.step(context)
        return words("paper.subgroups.per", target=target, exposure=label, amount=amount)
    if len(groups) > 2 or (kind := among(context, groups, 1).kind) == "yes":
        return words("paper.subgroups.levels", target=target, exposure=labels.exposure(context))
    value, base = (among(context, groups, code) for code in (1, 0))
    key = "paper.subgroups.versus" if kind == "group" else "paper.subgroups.against"
    fields = {"exposure": labels.exposure(context), "comparison": _contrasts(context)[0]}
    return words(key, target=target, value=value, base=base, **fields)


def _contrasts(context: Context) -> list[str]:
    if (groups := exposure_levels(context)) is None:
        return [""]
    base, *others = (labels.group(context, groups, code) for code in range(len(groups)))
    return [context.words("name.versus", value=value, base=base) for value in others]


def _arms(context: Context) -> Grouping | None:
    """The exposure's groups, if each one's events are shown: in a trial, and where each has a panel."""
    is_shown = study_type(context.model).kind == "trial" or len(_contrasts(context)) > 1
    return exposure_levels(context) if is_shown and context.model.family.outcomes == 2 else None


def _count_columns(context: Context) -> list[Column]:
    words, arms = context.words, _arms(context)
    column = labels.count_column(context, captions.has_cases(context))
    if arms is None:
        return [column]
    titles = [labels.group(context, arms, code) for code in (1, 0)]
    if len(arms) > 2:
        titles[0] = words("paper.subgroups.compared")
    elif among(context, arms, 1).kind in ("yes", "grade"):  # A bare "Yes" or "2" would not name the arm.
        titles = [among(context, arms, code).noun for code in (1, 0)]
    return [replace(column, title=capitalised(title, words)) for title in titles]


def _rows(context: Context, equation: int, place: int) -> Iterator[Row]:
    model, full, arms = context.model, stages(context)[-1], _arms(context)
    overall = full.linear or full.groups
    assert overall is not None

    def cells(subgroup: Subgroup, grouping: Grouping | None) -> list[Cell]:
        ratio = _ratio_cell(context, subgroup, subgroup.ratios[equation][place])
        tallies = [(subgroup.counts, subgroup.weights)]
        if arms:
            by_arm = counts_by_arm(model.fitted, grouping) if grouping else group_counts(model.fitted)
            counts, weights = (table[:, subgroup.code] if grouping else table for table in by_arm)
            tallies = [(counts[arm], weights[arm]) for arm in (place + 1, 0)]
        counted = [labels.count_cell(context, captions.has_cases(context), *one, equation) for one in tallies]
        return [*counted, ratio, Cell(values=ratio.values)]

    everyone = cells(Subgroup(0, model.dataset.frequency, model.dataset.weights, overall), None)
    yield Row(context.words("paper.subgroups.overall"), everyone)
    for division in divisions(context):
        grouping, test = division.grouping, captions.p_cell(context, division.interaction)
        name = context.names.expression(labels.subject(context, grouping))
        yield Row(name, [*(Cell() for _ in everyone), test], role="heading")
        for subgroup in division.subgroups:
            yield Row(labels.group(context, grouping, subgroup.code), cells(subgroup, grouping), 1)


def _ratio_cell(context: Context, subgroup: Subgroup, estimate: Estimate) -> Cell:
    """An analyst is told why a subgroup has no ratio. A journal's reader sees that from its counts."""
    ratio = ratio_cell(context, estimate)
    if subgroup.problem and not ratio.values:
        return Cell(context.words(f"paper.problem.{'unfitted' if context.for_journal else subgroup.problem}"))
    if math.isinf(estimate.value) and not context.for_journal:
        return replace(ratio, text=context.words("paper.problem.with_ratio", ratio=ratio))
    return ratio


def _explanation(context: Context) -> list[str]:
    """The sentences that the table's footnote and the figure's caption share."""
    words, found, is_brief = context.words, divisions(context), context.for_journal
    subgroups = [subgroup for division in found for subgroup in division.subgroups]
    problems = {subgroup.problem for subgroup in subgroups}
    sentences, covariates = labels.adjusted_for(context), labels.full_covariates(context)
    by_level = [one.grouping.subject for one in found if one.grouping.is_of_values]
    if sentences and not is_brief:
        key = "paper.subgroups.in_sets" if context.model.options.matched else "paper.subgroups.adjusted"
        sentences = [words(key, adjusted=sentences[0])]
    elif any(labels.variable_name(context, subject) in covariates for subject in by_level):
        sentences = [words("paper.subgroups.except_own", covariates=context.words.in_full(covariates))]
    for one in found:
        if one.unknown:
            name = labels.variable(context, one.grouping)
            sentences.append(words("paper.subgroups.unknown", name=name, count=one.unknown))
    halved = [labels.name(context, one.grouping.subject) for one in found if one.grouping.is_halves]
    conditions = {
        "curved": is_curved(context),
        "halves": halved,
        "too_small": "too_small" in problems,
        "one_cluster": "one_cluster" in problems,
        "joint": context.model.is_multinomial or len(_contrasts(context)) > 1,
        "uncorrected": len(found) > 1,
        "cases_by_arm" if captions.has_cases(context) else "by_arm": _arms(context),
    }
    sentences += captions.applicable(
        context, "paper.subgroups", conditions, variables=halved, fewest=fewest_events(context.fitted)
    )
    return sentences + labels.counting(context, np.array([subgroup.counts for subgroup in subgroups]))
