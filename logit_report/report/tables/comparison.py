"""Several models side by side."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from logit_report.inference.hypotheses.comparison import Discrimination, NestedTest
from logit_report.report.context import Context
from logit_report.report.document.elements import Bullets, Code, Document, Element, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table, side_by_side, stacked
from logit_report.report.registry import ESTIMATES
from logit_report.report.sections import methods, summary
from logit_report.report.tables.coefficients import economics_parts, spread_out, statistics_rows
from logit_report.report.tables.odds_ratios import Layout, resolved
from logit_report.report.tables.thesis import thesis_notes, thesis_part, thesis_rows
from logit_report.report.wording import captions, numerals

_MOST_MODELS_WITH_P = 3


def honoured(style: str | None) -> list[str]:
    """The choices that a comparison honours. Only the textbook's style has a percentage correct."""
    return [*ESTIMATES, "columns", *(["threshold"] if style == "textbook" else [])]


def comparison_table(
    contexts: Sequence[Context],
    names: Sequence[str],
    tests: Sequence[NestedTest],
    same_rows: bool,
    aucs: Sequence[Discrimination],
) -> Table:
    """`tests` compare each model but the first with the one before it."""
    first, words = contexts[0], contexts[0].words
    parts = [replace(_part(c, len(contexts)), title=name) for c, name in zip(contexts, names, strict=True)]
    table, span = side_by_side(parts), len(parts[0].columns)
    if first.style == "textbook":
        beneath = thesis_rows(contexts, tests)
        content = thesis_notes(first, beneath)
    else:
        beneath = [*statistics_rows(contexts, same_rows, span), *_test_rows(first, tests, span)]
        beneath += _auc_rows(first, aucs, span)
        content = _legend(contexts, tests, aucs)
    if first.style == "economics":
        table = replace(table, columns=list(map(Column, names)))
    obstacles = [test.obstacle for test in tests if test.obstacle]
    if not same_rows:
        obstacles.insert(0, "compare.rows")
    content += map(words, dict.fromkeys(obstacles))
    outcomes = list(dict.fromkeys(map(captions.outcome_phrase, contexts)))
    notes = [
        " ".join(content).strip(),
        *_notes(contexts, names, len(outcomes) > 1),
        *captions.cell_notes(first, table),
    ]
    title = words(
        "compare.log_odds" if first.style == "economics" else "compare.odds",
        outcomes=outcomes,
        count=len(contexts),
    )
    return replace(table, title=title, rows=[*table.rows, *beneath], notes=notes)


def comparison_report(
    contexts: Sequence[Context], names: Sequence[str], table: Table, title: str | None
) -> Document:
    words = contexts[0].words
    sections = [Section("comparison", words("compare.section"), [table])]
    for number, (context, name) in enumerate(zip(contexts, names, strict=True), 1):
        sections.append(Section(f"model-{number}", name, list(_about(context))))
    outcomes = list(dict.fromkeys(context.names.outcome for context in contexts))
    return Document(title or words("title.report", outcome=outcomes), "", sections)


def _about(context: Context) -> Iterator[Element]:
    yield Code(context.results.formula)
    yield from methods.blocks(context)
    if cautions := summary.cautions(context):
        yield Bullets(context.words("summary.cautions"), cautions, "caution")
    yield Paragraph(summary.status(context), "aside")


def _part(context: Context, models: int) -> Table:
    if context.style == "economics":
        return stacked(economics_parts(context))
    if context.style == "textbook":
        return thesis_part(context)
    usual = ["adjusted", "p"] if models <= _MOST_MODELS_WITH_P else ["adjusted"]
    columns = usual if context.columns is None else resolved(context, context.columns)
    return Layout(context, context.words("column.ratio")).table(columns, stack=True)


def _legend(
    contexts: Sequence[Context], tests: Sequence[NestedTest], aucs: Sequence[Discrimination]
) -> list[str]:
    keys = (
        ["footnote.stars"]
        if contexts[0].style == "economics"
        else ["footnote.abbreviations", "compare.adjusted"]
    )
    if any(not test.obstacle for test in tests):
        keys.append("compare.test")
    if any(not math.isnan(found.auc) for found in aucs):
        keys.append("compare.auc_note")
    paired = [place for place, found in enumerate(aucs) if not math.isnan(found.test.p_value)]
    if paired:
        keys.append("compare.delong")
    if any(contexts[place].model.rank != contexts[place - 1].model.rank for place in paired):
        keys.append("performance.paired")
    return list(map(contexts[0].words, keys))


def _auc_rows(context: Context, aucs: Sequence[Discrimination], span: int) -> list[Row]:
    figures = {
        "auc": [numerals.fixed(found.auc, 3) for found in aucs],
        "auc_p": [Cell(), *(context.numerals.p(found.test.p_value) for found in aucs[1:])],
    }
    return [
        Row(context.words(f"compare.{key}"), spread_out(cells, span))
        for key, cells in figures.items()
        if any(cell.values for cell in cells)
    ]


def _test_rows(context: Context, tests: Sequence[NestedTest], span: int) -> list[Row]:
    if all(test.obstacle for test in tests):
        return []
    figures = [[Cell()] * 3]
    figures += [
        [Cell(numerals.UNDEFINED)] * 3 if t.obstacle else captions.test_cells(context, t.result)
        for t in tests
    ]
    return [
        Row(context.words(f"compare.{label}"), spread_out(cells, span))
        for label, cells in zip(("chi_square", "df", "p"), zip(*figures, strict=True), strict=True)
    ]


def _notes(contexts: Sequence[Context], names: Sequence[str], outcomes_differ: bool) -> list[str]:
    """Each sentence once, under the names of the models that it is true of, unless that is all of them."""
    holders: dict[str, list[str]] = {}
    for context, name in zip(contexts, names, strict=True):
        sentences = [captions.odds_title(context) + "."] if outcomes_differ else []
        sentences += captions.reading_aids(context)
        sentences += captions.methods(context, intervals=context.style != "economics") + context.notes
        if context.check:
            sentences.append(summary.status(context))
        for sentence in sentences:
            holders.setdefault(sentence, []).append(name)
    grouped: dict[tuple[str, ...], list[str]] = {}
    for sentence, some in holders.items():
        grouped.setdefault(tuple(some) if len(some) < len(names) else (), []).append(sentence)
    words = contexts[0].words
    return [
        words("compare.note", names=some, text=" ".join(texts)) if some else " ".join(texts)
        for some, texts in grouped.items()
    ]
