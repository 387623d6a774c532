"""The tables, each with the development and validation sets side by side."""

from __future__ import annotations

from dataclasses import replace

from logit_report.inference.performance.decisions import RATES
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.evaluation.tables import outcomes_table
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.sections.performance import figure_cell
from logit_report.report.tables import characteristics as table_one
from logit_report.report.wording import captions, numerals


def characteristics(study: Study) -> Table:
    """Without a validation set, Table 1 goes by the outcome."""
    context, words = study.context, study.context.words
    if not study.page:
        return table_one.characteristics_table(context)
    everything, has_smd = study.characteristics, context.test != "none"
    datasets = [results._sample.dataset for results in study.sets.values()]
    has_gaps = any(one.subject.gaps for one in everything)
    rows = [Row(words("column.n"), [numerals.whole(dataset.nobs) for dataset in datasets])]
    for one in everything:
        last = [numerals.whole(one.subject.gaps)] * has_gaps + [numerals.fixed(one.smd, 2)] * has_smd
        # The first column of a characteristic is everyone's, which two separate samples do not have.
        rows += [replace(row, cells=row.cells[1:]) for row in table_one.rows_of(context, one, last)]
    parts = table_one.parts_of(context, everything)
    columns = [Column(study.say(f"set.{name}"), parts) for name in study.sets]
    columns += [Column(study.say("table.missing"))] * has_gaps
    columns += [Column(words("paper.table_one.smd"))] * has_smd
    applicable = {
        "weighted": any(dataset.options.is_survey for dataset in datasets),
        "imputed": context.fitted.imputations and has_gaps,
        "known": any(one.subject.gaps and one.subject.reading.is_known for one in everything),
    }
    note = captions.applicable(context, "paper.table_one", applicable)
    note += table_one.abbreviations(context, everything, has_smd)
    title = study.say("table.characteristics")
    return Table(title, words("column.stub"), columns, rows, [" ".join(note)], "characteristics")


def performance(study: Study) -> Table:
    context, words, page = study.context, study.context.words, study.page
    # Each column has a title, the name of its set, its figures, and the ending of their names.
    shown = [(words("performance.apparent"), "development", study.own, "")]
    if study.is_corrected:
        shown.append((study.say("table.corrected"), "development", study.own, "_corrected"))
    if page:
        shown.append(("", "validation", page.figures, ""))

    def row(label: str, name: str, indent: int = 0) -> Row:
        cells = [
            figure_cell(context, own, name + end) if name + end in own else Cell() for *_, own, end in shown
        ]
        return Row(label, cells, indent)

    rows = [row(words(f"measure.{name}"), name) for name in study.measures]
    if study.threshold:
        rows.append(Row(study.say("table.at_threshold", threshold=study.percentage), role="heading"))
        rows += [row(words(f"evaluation.rate.{name}"), name, 1) for name in RATES]
    parts, columns = captions.interval_column(context, study.say("table.estimate")).parts, []
    for title, name, *_ in shown:
        over = study.say(f"set.{name}") if page else ""
        columns.append(
            Column(title, parts, over) if study.is_corrected and title else Column(over or title, parts)
        )
    applicable = {
        "limits": any(len(cell.values) > 1 for one in rows for cell in one.cells),
        "apparent": not study.is_corrected,
        context.model.family.name: True,
        "youden": isinstance(context.threshold, str),
        study.discrimination: True,
    }
    note = captions.applicable(context, "prediction.note", applicable, level=context.numerals.confidence)
    title = study.say("table.performance" if page else "table.own_performance")
    return Table(title, words("evaluation.measure"), columns, rows, [" ".join(note)], "performance")


def by_outcome(study: Study) -> list[Table]:
    """Over several outcomes the errors of calibration cancel, so each outcome needs its own figures."""
    if not study.page or study.is_binary:
        return []
    return [replace(outcomes_table(study.page), title=study.say("table.outcomes"), key="outcomes")]
