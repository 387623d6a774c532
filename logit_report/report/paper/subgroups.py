"""Figure 3: the exposure's odds ratio in each subgroup, and the same as a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.refits import Ratios
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.exposure.subgroups import (
    FEWEST_EVENTS,
    FEWEST_FOR_SANDWICH,
    Division,
    Subgroup,
    divisions_of,
)
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.paper import labels
from logit_report.report.paper.figures import adjusted_for
from logit_report.report.paper.models import stages
from logit_report.report.registry import FIGURES, RATIOS
from logit_report.report.tables.forest import forest_chart, scale_for
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions

_FOREST = 2  # its place among the columns


def divisions(context: Context) -> list[Division]:
    return divisions_of(context.model, context.level, context.estimates.interval)


def subgroups_table(context: Context) -> Table:
    model, words = context.model, context.words
    ratio = captions.interval_column(context, words("column.ratio"))
    columns = [captions.events_column(context), ratio, ratio, Column(words("paper.subgroups.interaction"))]
    comparisons, parts = _comparisons(context), []
    for equation in range(len(model.compared_outcomes)):
        for place, comparison in enumerate(comparisons):
            titles = [context.names.against_baseline(equation)] if model.is_multinomial else []
            if len(comparisons) > 1:
                titles.append(comparison)
            rows = list(_rows(context, equation, place))
            parts.append(Table(": ".join(titles), words("paper.subgroups.stub"), columns, rows))
    table = stacked(parts)
    scale = scale_for(value for row in table.rows for value in table.cells(row)[_FOREST].values)
    columns[_FOREST] = replace(ratio, scale=scale)
    notes = [" ".join([words("footnote.abbreviations"), *_explanation(context), *captions.methods(context)])]
    notes += captions.cell_notes(context, table)
    return replace(table, title=_title(context), columns=columns, notes=notes, key="subgroups")


@FIGURES.register("subgroups", honours=RATIOS)
def subgroups_chart(context: Context) -> Chart | None:
    if not divisions(context):
        return None
    table = subgroups_table(context)
    return forest_chart(table, " ".join([f"{table.title}.", *_explanation(context)]), "subgroups")


def _title(context: Context) -> str:
    model, words, comparisons = context.model, context.words, _comparisons(context)
    target = context.names.outcome if model.is_multinomial else context.names.target(0)
    if study_of(model).is_measured:
        label, amount = labels.step(context)
        return words("paper.subgroups.per", target=target, exposure=label, amount=amount)
    key = "paper.subgroups.versus" if len(comparisons) == 1 else "paper.subgroups.levels"
    return words(key, target=target, exposure=labels.exposure(context), comparison=comparisons[0])


def _comparisons(context: Context) -> list[str]:
    groups = exposure_groups(context.model)
    if groups is None or study_of(context.model).is_measured:
        return [""]
    base, *others = (labels.group(context, groups, code) for code in range(len(groups)))
    return [context.words("name.versus", value=value, base=base) for value in others]


def _rows(context: Context, equation: int, place: int) -> Iterator[Row]:
    dataset, full = context.model.dataset, stages(context)[-1]
    overall: Ratios | None = full.linear or full.groups
    assert overall is not None
    everyone = Subgroup(0, dataset.frequency, dataset.weights, overall)
    yield Row(context.words("paper.subgroups.overall"), _cells(context, everyone, equation, place))
    for division in divisions(context):
        grouping, test = division.grouping, captions.p_cell(context, division.interaction)
        name = labels.heading(context, context.names.expression(grouping.subject))
        yield Row(name, [Cell(), Cell(), Cell(), test], role="heading")
        for subgroup in division.subgroups:
            yield Row(
                labels.group(context, grouping, subgroup.code), _cells(context, subgroup, equation, place), 1
            )


def _cells(context: Context, subgroup: Subgroup, equation: int, place: int) -> list[Cell]:
    events = captions.events_cell(context, subgroup.counts, subgroup.weights, equation)
    estimate: Estimate = subgroup.ratios[equation][place]
    ratio = ratio_cell(context, estimate)
    if subgroup.problem == "separated" and ratio.values and not abs(estimate.value) < float("inf"):
        ratio = replace(ratio, text=context.words("paper.problem.with_ratio", ratio=ratio))
    elif subgroup.problem and not ratio.values:
        ratio = Cell(context.words(f"paper.problem.{subgroup.problem}"))
    return [events, ratio, Cell(values=ratio.values)]


def _explanation(context: Context) -> list[str]:
    words, found = context.words, divisions(context)
    sentences = adjusted_for(context)
    if sentences:
        sentences = [words("paper.subgroups.adjusted", adjusted=sentences[0])]
    sentences += labels.halving(context, [one.grouping for one in found])
    for one in found:
        if one.unknown:
            name = labels.name(context, one.grouping.subject)
            sentences.append(words("paper.subgroups.unknown", name=name, count=one.unknown))
    if any(subgroup.problem == "too_small" for one in found for subgroup in one.subgroups):
        sentences.append(words("paper.subgroups.too_small", fewest=FEWEST_EVENTS))
    if any(subgroup.problem == "one_cluster" for one in found for subgroup in one.subgroups):
        sentences.append(words("paper.subgroups.one_cluster"))
    if any(subgroup.is_fragile for one in found for subgroup in one.subgroups):
        sentences.append(words("paper.subgroups.fragile", fewest=FEWEST_FOR_SANDWICH))
    if context.model.is_multinomial or len(_comparisons(context)) > 1:
        sentences.append(words("paper.subgroups.joint"))
    return sentences + labels.counting(context)
