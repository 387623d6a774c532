"""Table 1: each variable, overall and by the outcome or another grouping."""

from __future__ import annotations

import math
from collections.abc import Iterator

from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.exposure.study import exposure_groups
from logit_report.inference.table1.descriptives import Characteristic, Description, describe, description_of
from logit_report.inference.table1.significance import unit_role
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.paper import labels
from logit_report.report.registry import TABLES
from logit_report.report.wording import captions, numerals


def description(context: Context) -> Description:
    model = context.model
    if context.by is None and model.options.exposure:
        return description_of(model, exposure_groups(model))
    return describe(model, context.by)


def grouping_name(context: Context) -> str:
    """What Table 1 goes by."""
    grouping = description(context).grouping
    if grouping is None:
        return context.names.outcome
    name = labels.name(context, grouping.subject)
    if not grouping.cut_points or grouping.is_halves:
        return name
    return context.words(f"paper.by.{labels.kind_of_groups(grouping)}", name=name)


@TABLES.register("characteristics", honours=["by", "test"])
def characteristics_table(context: Context) -> Table:
    """Table 1."""
    words, names, described = context.words, context.names, description(context)
    grouping, everything = described.grouping, described.characteristics
    has_medians = any(one.quartiles is not None for one in everything)
    parts = (
        ["median_or_n", "quartile_or_percent", "upper_quartile"]
        if has_medians
        else ["mean_or_n", "sd_or_percent"]
    )
    parts = [words(f"part.{part}") for part in parts]
    over = labels.heading(context, names.expression(grouping.subject) if grouping else names.outcome)
    columns = [Column(words("column.all"), parts)]
    for code in described.codes:
        title = labels.group(context, grouping, code) if grouping else names.outcome_value(code)
        if grouping and grouping.cut_points:  # a narrow column may break before the range, but not within it
            title = title.replace(" ", "\u00a0").replace("\u00a0(", " (")
        columns.append(Column(title, parts, over))
    has_gaps = any(one.missing for one in everything)
    if has_gaps:
        columns.append(Column(words("paper.table_one.missing")))
    if context.test != "none":
        columns.append(Column(words("column.p" if context.test == "p" else "paper.table_one.smd")))

    rows = [Row(words("column.n"), list(map(numerals.whole, described.nobs)))]
    if described.units is not None:
        label = words(f"paper.table_one.{unit_role(context.model)}")
        rows.append(Row(label, list(map(numerals.whole, described.units))))
    for place, one in enumerate(everything):
        last = [numerals.whole(one.missing)] if has_gaps else []
        if one.is_compared and context.test == "p":
            last.append(context.numerals.p(described.tests[place].p_value))
        elif one.is_compared and context.test == "smd":
            last.append(numerals.fixed(one.smd, 2))
        rows += (
            _measurement_rows(context, one, last)
            if one.counts is None
            else _category_rows(context, one, last)
        )
    title = words("title.characteristics", outcome=grouping_name(context))
    return Table(title, words("column.stub"), columns, rows, [" ".join(_notes(context))], "characteristics")


def comparison_notes(context: Context) -> Iterator[str]:
    """How Table 1's groups were compared."""
    model, words, described = context.model, context.words, description(context)
    if context.test == "smd":
        yield words(
            "paper.table_one.smd_of_two" if len(described.codes) == 2 else "paper.table_one.smd_of_many"
        )
    if context.test != "p":
        return
    if used := list(dict.fromkeys(test.name for test in described.tests if test.name)):
        yield words("paper.table_one.tests", tests=[words(f"paper.test.{name}") for name in used])
        if (role := unit_role(model)) and not model.options.is_survey:
            yield words("paper.table_one.allow_for", name=context.names.variable(model.options.roles[role]))
        if model.imputations:
            yield words("paper.table_one.pooled")


def _notes(context: Context) -> Iterator[str]:
    model, words, described = context.model, context.words, description(context)
    everything = described.characteristics
    applicable = {
        "within": any(one.counts is not None for one in everything),
        "sd": any(one.counts is None and one.quartiles is None for one in everything),
        "iqr": any(one.quartiles is not None for one in everything),
        "smd_stands_for": context.test == "smd",
        "weighted": model.options.is_survey,
        "imputed" if model.imputations else "left_out": any(one.missing for one in everything),
    }
    yield from captions.applicable(context, "paper.table_one", applicable)
    if unknown := round(model.dataset.nobs - described.nobs[0]):
        yield words("paper.subgroups.unknown", name=grouping_name(context), count=unknown)
    if model.imputations:
        yield words("paper.note.averaged")
    yield from comparison_notes(context)
    if context.test == "p" and any(
        one.is_compared and not test.name for one, test in zip(everything, described.tests, strict=True)
    ):
        yield words("paper.table_one.untested")


def _category_rows(context: Context, one: Characteristic, last: list[Cell]) -> list[Row]:
    """A yes or no takes one row, which counts the yeses."""
    assert one.counts is not None and one.shares is not None
    names, predictor = context.names, one.predictor
    levels = predictor.levels if predictor else context.model.dataset.outcome
    assert levels is not None
    name = labels.heading(context, names.predictor(predictor) if predictor else names.outcome)
    label, rows = context.words("data.shares", name=name), []
    for code in levels.natural:
        pairs = zip(
            map(numerals.whole, one.counts[code]), map(numerals.percent, one.shares[code]), strict=True
        )
        value = names.value(Setting(predictor, code)) if predictor else names.outcome_value(code)
        rows.append(Row(value, [numerals.combined("{} ({})", *pair) for pair in pairs], 1))
    is_trials = predictor is None and context.model.options.trials
    if names.is_yes_no(predictor) if predictor else names.has_yes_no_outcome and not is_trials:
        return [Row(label, [*rows[levels.natural.index(1)].cells, *last])]
    return [Row(label, [*(Cell() for _ in rows[0].cells), *last], role="heading"), *rows]


def _measurement_rows(context: Context, one: Characteristic, last: list[Cell]) -> list[Row]:
    """The overall spread sets the decimals."""
    assert one.predictor is not None and one.moments is not None
    predictor, names = one.predictor, context.names
    spread = (
        one.moments[1, 0]
        if one.quartiles is None
        else (one.quartiles[2, 0] - one.quartiles[1, 0]) or one.moments[1, 0]
    )
    spread = spread if spread > 0 else 1.0
    decimals = max(1 - math.floor(math.log10(spread)), 1 if spread < 100 else 0)

    def amount(value: float) -> Cell:
        return numerals.fixed(value, decimals) if decimals < 7 else numerals.significant(value, 3)

    def point(value: float) -> Cell:
        return (
            Cell(names.value(Setting(predictor, value))) if names.kind(predictor) == "date" else amount(value)
        )

    def summary(middle: float, *around: float) -> Cell:
        if math.isnan(middle):
            return Cell(numerals.UNDEFINED)
        if len(around) == 1:
            return numerals.combined("{} ({})", point(middle), amount(*around))
        has_dashes = around[0] < 0 or names.kind(predictor) == "date"
        between = context.words("number.to") if has_dashes else context.numerals.style.between
        return numerals.combined("{} ({}" + between + "{})", *map(point, (middle, *around)))

    key, figures = (
        ("data.mean", one.moments) if one.quartiles is None else ("paper.table_one.median", one.quartiles)
    )
    label = context.words(key, name=labels.heading(context, names.predictor(predictor)))
    return [Row(label, [*(summary(*column) for column in figures.T), *last])]
