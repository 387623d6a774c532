"""The data: rows read and used, the outcome's coding, and Table 1."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.report.context import Context
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.registry import SECTIONS
from logit_report.report.tables.characteristics import characteristics_table
from logit_report.report.tables.plain import plain_table
from logit_report.report.wording import numerals
from logit_report.report.wording.names import printable


@SECTIONS.register("data", place=30, honours=["by", "test"])
def blocks(context: Context) -> Iterator[Element]:
    dataset, words = context.model.dataset, context.words
    source = words("data.file", name=printable(dataset.path.name)) if dataset.path else words("data.table")
    key = "data.all_rows" if dataset.rows_read == dataset.rows_used else "data.rows"
    counts = words(key, source=source, read=dataset.rows_read, used=dataset.rows_used)
    grouped = [words("data.grouped", count=dataset.nobs)] if dataset.nobs != dataset.rows_used else []
    yield Paragraph(" ".join([counts, *grouped, *context.reading]))
    yield outcome_table(context)
    if context.predictors:
        yield characteristics_table(context)


def outcome_table(context: Context) -> Table:
    model, words = context.model, context.words
    dataset, rows = model.dataset, []
    modelled = "compared" if model.is_multinomial else "event"
    for code in dataset.outcome.natural:
        role = "rank" if model.is_ordinal else "baseline" if code == 0 else modelled
        share = numerals.percent(dataset.weights[code] / dataset.weights.sum())
        coding = Cell(words(f"data.{role}", code=code, rank=code + 1))
        cells = [coding, numerals.whole(dataset.frequency[code]), share]
        rows.append(Row(context.names.outcome_value(code), cells))
    notes = [words("footnote.weighted_percent")] if model.options.is_survey else []
    headers: list[str | Column] = [Column(context.names.outcome), "coding", "n", "percent"]
    return plain_table(context, "title.coding", headers, rows, notes)
