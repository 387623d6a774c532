"""Table 2: the exposure down, and the models across. For a factor, its adjusted risks too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.estimation.gaps import Need
from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.models import Stage, group_counts, risks_of, stages_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.paper import labels
from logit_report.report.registry import RATIOS, TABLES
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions, remarks

_MOST_RISKS = 40  # rows


def stages(context: Context) -> list[Stage]:
    return stages_of(context.model, context.level, context.estimates.interval)


@TABLES.register("models", honours=RATIOS)
def models_table(context: Context) -> Table:
    model, words, fitted = context.model, context.words, stages(context)
    columns = [captions.events_column(context)]
    for number in range(1, len(fitted) + 1):
        group = words("paper.model.name", number=number) if len(fitted) > 1 else ""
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
    title = words("paper.models.title", exposure=labels.exposure(context), outcome=labels.outcome(context))
    return replace(table, title=title, notes=_notes(context, table), key="models")


def _ratio_rows(context: Context, equation: int) -> Iterator[Row]:
    model, words, fitted = context.model, context.words, stages(context)
    study, groups = study_of(model), exposure_groups(model)
    if study.is_measured:
        label, amount = labels.step(context)
        key = "paper.models.per" if study.exposure.expression.column else "paper.models.per_in"
        events = captions.events_cell(context, model.dataset.frequency, model.dataset.weights, equation)
        estimates = [stage.linear[equation][0] for stage in fitted if stage.linear]
        yield Row(words(key, amount=amount, label=label), [events, *_ratio_cells(context, estimates)])
    if groups is None:
        return
    if study.is_measured:
        yield Row(words(f"paper.heading.{labels.kind_of_groups(groups)}"), role="heading")
    counts, weights = group_counts(model)
    for code in groups.levels.natural:
        if code:
            cells = _ratio_cells(context, [s.groups[equation][code - 1] for s in fitted if s.groups])
        else:
            cells = [Cell(words("table.reference"), (1.0,)), Cell()] * len(fitted)
        events = captions.events_cell(context, counts[code], weights[code], equation)
        yield Row(labels.group(context, groups, code), [events, *cells], 1 if study.is_measured else 0)


def _ratio_cells(context: Context, estimates: Sequence[Estimate]) -> list[Cell]:
    pairs = (
        (ratio_cell(context, e), captions.p_cell(context, e) if e.estimable else Cell()) for e in estimates
    )
    return [cell for pair in pairs for cell in pair]


def _test_rows(context: Context) -> Iterator[Row]:
    fitted = stages(context)
    groups = exposure_groups(context.model)
    is_one_comparison = groups is not None and len(groups) == 2 and not context.model.is_multinomial
    tests = {
        "joint": []
        if study_of(context.model).is_measured or is_one_comparison
        else [s.joint for s in fitted],
        "trend": [stage.trend for stage in fitted],
        "nonlinear": [stage.nonlinear for stage in fitted],
    }
    for name, by_model in tests.items():
        cells = [cell for test in by_model if test for cell in (Cell(), captions.p_cell(context, test))]
        if cells:
            yield Row(context.words(f"paper.models.{name}"), [Cell(), *cells])


def _notes(context: Context, table: Table) -> list[str]:
    model, words, full = context.model, context.words, stages(context)[-1]
    sentences = [words("footnote.abbreviations"), *labels.counting(context)]
    if model.is_ordinal:
        sentences.append(words("footnote.ordinal"))
    if full.trend:
        sentences.append(words("paper.note.medians" if study_of(model).is_measured else "paper.note.ranks"))
    if full.nonlinear:
        sentences.append(words("paper.note.nonlinear"))
    sentences += [*remarks.conditioning(context.names), *captions.methods(context)]
    return [" ".join(labels.adjustments(context)), " ".join(sentences), *captions.cell_notes(context, table)]


def has_risks(context: Context) -> bool:
    model = context.model
    levels = study_of(model).exposure.levels
    rows = len(levels or ()) * len(reported_outcomes(model))
    is_meaningful = model.provides(Need.PROBABILITIES) and not study_type(model).is_case_control
    return 0 < rows <= _MOST_RISKS and is_meaningful


def risks_table(context: Context) -> Table:
    model, words, names, show = context.model, context.words, context.names, context.numerals
    frame, groups = risks_of(model, context.level), exposure_groups(model)
    assert groups is not None
    titles = ("risk", "difference", "ratio")
    columns = [captions.interval_column(context, words(f"paper.risks.{title}")) for title in titles]
    stub, outcomes, parts = labels.exposure_heading(context), reported_outcomes(model), []
    for place, outcome in enumerate(outcomes):
        rows = []
        for code in groups.levels.natural:
            risk = frame.iloc[code * len(outcomes) + place]
            cells = [show.probability(*risk[["risk", "conf_low", "conf_high"]])]
            if code:
                cells += compared_risks(context, risk)
            else:
                cells += [Cell(words("table.no_difference"), (0.0,)), Cell(words("table.reference"), (1.0,))]
            rows.append(Row(labels.group(context, groups, code), cells))
        parts.append(Table(names.outcome_setting(outcome), stub, columns, rows))
    target = names.event if len(outcomes) == 1 else names.outcome
    title = words("paper.risks.title", target=target, exposure=labels.exposure(context))
    note = " ".join(
        [words("paper.risks.note", exposure=labels.exposure(context)), *remarks.covariance(names)]
    )
    return replace(stacked(parts), title=title, notes=[note], key="risks")


def compared_risks(context: Context, risk: pd.Series[float]) -> tuple[Cell, Cell]:
    """A level's risk difference, in percentage points, and its risk ratio."""
    show = context.numerals
    difference, low, high = 100 * risk[["risk_difference", "difference_low", "difference_high"]]
    logs = np.log(risk[["risk_ratio", "ratio_low", "ratio_high"]].to_numpy(float))
    return show.difference(difference, low, high, 1), show.interval(*show.ratios(*logs))
