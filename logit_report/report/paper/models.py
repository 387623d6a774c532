"""Table 2, which has the exposure down and the models across."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.models import Stage, group_counts, stages_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.paper import labels
from logit_report.report.paper.phrases import is_clear
from logit_report.report.registry import RATIOS, TABLES
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions, numerals, remarks
from logit_report.support.linalg import Array


def stages(context: Context) -> list[Stage]:
    return stages_of(context.fitted, context.level, context.estimates.interval)


def exposure_levels(context: Context) -> Grouping | None:
    """The groups of a categorical exposure. A measurement's quartiles do not count."""
    return None if study_of(context.fitted).is_measured else exposure_groups(context.fitted)


def treated_first(arms: Grouping) -> list[int]:
    """The codes of a trial's arms in the order in which they are shown. The control arm's code is 0."""
    return [*(code for code in arms.levels.natural if code), 0]


@TABLES.register("models", honours=RATIOS)
def models_table(context: Context) -> Table:
    model, words, fitted = context.model, context.words, stages(context)
    columns = _count_columns(context)
    for number in range(1, len(fitted) + 1):
        key = ("first", "last")[number - 1] if labels.has_named_models(context) else "name"
        group = words(f"paper.model.{key}", number=number) if len(fitted) > 1 else ""
        ratio = captions.interval_column(context, words("column.ratio"))
        columns += [replace(ratio, group=group), Column(words("column.p"), group=group)]
    stub, tests = labels.exposure_heading(context), list(_test_rows(context))
    parts = [
        Table(context.names.against_baseline(equation), stub, columns, list(_ratio_rows(context, equation)))
        for equation in range(len(model.compared_outcomes))
    ]
    if len(parts) == 1:
        parts = [replace(parts[0], rows=[*parts[0].rows, *tests])]
    elif tests:
        parts.append(Table(words("table.all_outcomes"), stub, columns, tests))
    table = stacked(parts)
    outcome = labels.odds_of(context) if context.for_journal else captions.outcome_phrase(context)
    title = words("paper.models.title", exposure=labels.exposure(context), outcome=outcome)
    return replace(table, title=title, notes=_notes(context, table), key="models")


def _ratio_rows(context: Context, equation: int) -> Iterator[Row]:
    model, words, fitted = context.model, context.words, stages(context)
    study, groups = study_of(model.fitted), exposure_groups(model.fitted)
    if study.is_measured:
        label, amount = labels.step(context)
        key = "paper.models.per" if study.exposure.expression.column else "paper.models.per_in"
        counted = _count_cells(context, model.dataset.frequency, model.dataset.weights, equation)
        estimates = [stage.linear[equation][0] for stage in fitted if stage.linear]
        yield Row(words(key, amount=amount, label=label), [*counted, *_ratio_cells(context, estimates)])
    if groups is None:
        return
    if study.is_measured:
        yield Row(words(f"paper.heading.{labels.kind_of_groups(groups)}"), role="heading")
    counts, weights = group_counts(model.fitted)
    for code in groups.levels.natural:
        if code:
            cells = list(_ratio_cells(context, [s.groups[equation][code - 1] for s in fitted if s.groups]))
        else:
            cells = [captions.reference_cell(context), Cell()] * len(fitted)
        counted = _count_cells(context, counts[code], weights[code], equation)
        yield Row(labels.group(context, groups, code), [*counted, *cells], 1 if study.is_measured else 0)


def _count_columns(context: Context) -> list[Column]:
    if not captions.has_cases(context):
        return [captions.events_column(context)]
    return [captions.status_column(context, name) for name in ("cases", "controls")]


def _count_cells(context: Context, counts: Array, weights: Array, equation: int) -> list[Cell]:
    """Events are a share of the group, but cases and controls are shares of all cases and all controls."""
    if not captions.has_cases(context):
        return [captions.events_cell(context, counts, weights, equation)]
    shares = weights / context.model.dataset.weights
    return [numerals.count_and_percent(counts[k], shares[k]) for k in (1, 0)]


def _ratio_cells(context: Context, estimates: Sequence[Estimate]) -> Iterator[Cell]:
    for estimate in estimates:
        yield ratio_cell(context, estimate)
        yield captions.p_cell(context, estimate) if estimate.estimable else Cell()


def _test_rows(context: Context) -> Iterator[Row]:
    fitted = stages(context)
    levels = exposure_levels(context)
    has_several_ratios = levels and (len(levels) > 2 or context.model.is_multinomial)
    tests = {
        "joint": [stage.joint for stage in fitted] if has_several_ratios else [],
        "trend": [stage.trend for stage in fitted],
        "nonlinear": [stage.nonlinear for stage in fitted],
    }
    for name, by_model in tests.items():
        cells = [cell for test in by_model if test for cell in (Cell(), captions.p_cell(context, test))]
        if cells:
            yield Row(context.words(f"paper.models.{name}"), [Cell()] * len(_count_columns(context)) + cells)


def _notes(context: Context, table: Table) -> list[str]:
    model, full = context.model, stages(context)[-1]
    counts = group_counts(model.fitted)[0] if exposure_groups(model.fitted) else model.dataset.frequency
    sentences = [*labels.abbreviations(context), *labels.counting(context, counts)]
    sentences += captions.applicable(context, "footnote", {"ordinal": model.is_ordinal})
    sentences += captions.applicable(context, "paper.note", {"curved": is_clear(context, full.nonlinear)})
    if context.for_journal:  # A manuscript's Methods say the rest.
        return [" ".join([*labels.adjustments(context), *sentences]), *captions.cell_notes(context, table)]
    scores = "medians" if study_of(model.fitted).is_measured else "ranks"
    sentences += captions.applicable(context, "paper.note", {scores: full.trend, "nonlinear": full.nonlinear})
    sentences += [*remarks.conditioning(context.names), *captions.methods(context)]
    models = [*labels.adjustments(context), *left_out_interactions(context)]
    return [" ".join(models), " ".join(sentences), *captions.cell_notes(context, table)]


def left_out_interactions(context: Context) -> Iterator[str]:
    if others := [labels.name(context, other.expression) for other in study_of(context.fitted).moderators]:
        yield context.words("paper.model.main_effects", exposure=labels.exposure(context), others=others)
