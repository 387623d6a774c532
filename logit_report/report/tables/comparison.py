"""Several models side by side."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from logit_report.inference.hypotheses.comparison import Discrimination, NestedTest
from logit_report.report.context import Context
from logit_report.report.document.elements import Bullets, Code, Document, Element, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table, side_by_side, stacked
from logit_report.report.registry import ESTIMATES
from logit_report.report.sections import methods, summary
from logit_report.report.tables import thesis
from logit_report.report.tables.coefficients import economics_parts, spread_out, statistics_rows
from logit_report.report.tables.odds_ratios import Layout, resolved
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.names import printable

_MOST_MODELS_WITH_P = 3


@dataclass(frozen=True)
class Compared:
    """The models and how they compare. `tests` set each but the first against the one before it."""

    contexts: Sequence[Context]
    given_names: Sequence[str] | None
    same_rows: bool
    tests: Sequence[NestedTest]

    @cached_property
    def names(self) -> list[str]:
        """The names that the user gave the models, or else "Model 1" and so on."""
        words = self.contexts[0].words
        numbered = (words("compare.model", number=place + 1) for place in range(len(self.contexts)))
        return list(map(printable, self.given_names or numbered))

    @cached_property
    def outcomes(self) -> list[str]:
        """The models' distinct outcomes, in words."""
        return list(dict.fromkeys(map(captions.outcome_phrase, self.contexts)))

    @cached_property
    def headings(self) -> list[str]:
        """Models of different outcomes are headed by their outcomes, unless the user has named them."""
        if self.given_names or len(self.outcomes) == 1:
            return self.names
        words = self.contexts[0].words
        plain = [context.names.outcome for context in self.contexts]
        if self.contexts[0].for_journal or len(set(plain)) < len(self.outcomes):  # the event must be named
            plain = list(map(captions.outcome_phrase, self.contexts))
        if len(self.outcomes) < len(self.contexts):
            plain = [
                words("name.has", name=own, value=name) for own, name in zip(plain, self.names, strict=True)
            ]
        return [capitalised(heading, words) for heading in plain]


def honoured(style: str | None) -> list[str]:
    """The choices that a comparison honours. Only the textbook's style has a percentage correct."""
    return [*ESTIMATES, "columns", *(["threshold"] if style == "textbook" else [])]


def comparison_table(compared: Compared, aucs: Sequence[Discrimination] = ()) -> Table:
    contexts, first = compared.contexts, compared.contexts[0]
    parts = [_part(context, len(contexts)) for context in contexts]
    table = side_by_side([replace(p, title=name) for p, name in zip(parts, compared.headings, strict=True)])
    beneath, legend = _beneath(compared, aucs, parts[0].columns)
    if first.style == "economics":
        table = replace(table, columns=list(map(Column, compared.headings)))
    notes = [" ".join([*_abbreviations(first), *legend]).strip(), *_notes(compared)]
    key = "compare.log_odds" if first.style == "economics" else "compare.odds"
    return replace(
        table,
        title=first.words(key, outcomes=compared.outcomes, count=len(contexts)),
        rows=[*table.rows, *beneath],
        notes=list(filter(None, [*notes, *captions.cell_notes(first, table)])),
        key="comparison",
    )


def comparison_report(compared: Compared, table: Table, title: str | None) -> Document:
    words = compared.contexts[0].words
    sections = [Section("comparison", words("compare.section"), [table])]
    for number, (context, name) in enumerate(zip(compared.contexts, compared.headings, strict=True), 1):
        sections.append(Section(f"model-{number}", name, list(_about(context))))
    outcomes = list(dict.fromkeys(context.names.outcome for context in compared.contexts))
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
        return thesis.part(context, is_crowded=models > 2)
    usual = ["adjusted", "p"] if models <= _MOST_MODELS_WITH_P else ["adjusted"]
    columns = usual if context.columns is None else resolved(context, context.columns)
    return Layout(context, context.words("column.ratio")).table(columns, stack=True)


def _abbreviations(context: Context) -> list[str]:
    keys = {"economics": ["footnote.stars"], "textbook": ["compare.thesis_abbreviations"]}
    return list(map(context.words, keys.get(context.style, ["footnote.abbreviations", "compare.adjusted"])))


def _beneath(
    compared: Compared, aucs: Sequence[Discrimination], columns: Sequence[Column]
) -> tuple[list[Row], list[str]]:
    """The rows of statistics, and the sentences that explain them. `columns` are those of one model."""
    contexts, tests, first, span = compared.contexts, compared.tests, compared.contexts[0], len(columns)
    obstacles = [] if compared.same_rows else ["compare.rows"]
    obstacles += [test.obstacle for test in tests if test.obstacle]
    reasons = [] if first.for_journal else list(map(first.words, dict.fromkeys(obstacles)))
    if first.style == "textbook" or first.for_journal:
        rows = thesis.rows(contexts, tests, columns, thesis.statistics_of(first))
        return [replace(rows[0], role="ruled"), *rows[1:]], [*thesis.notes(first, rows), *reasons]
    rows = statistics_rows(contexts, compared.same_rows, span)
    rows += thesis.rows(contexts, tests, columns, ["nagelkerke_r2", "hosmer_lemeshow"])
    rows += [*_test_rows(first, tests, span), *_auc_rows(first, aucs, span)]
    return rows, [*_legend(contexts, tests, aucs), *reasons]


def _legend(
    contexts: Sequence[Context], tests: Sequence[NestedTest], aucs: Sequence[Discrimination]
) -> list[str]:
    keys = []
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


def _notes(compared: Compared) -> list[str]:
    """Each sentence once, under the names of the models that it is true of, unless that is all of them."""
    contexts, names = compared.contexts, compared.headings
    holders: dict[str, list[str]] = {}
    for context, name in zip(contexts, names, strict=True):
        is_unsaid = len(compared.outcomes) > 1 and (compared.given_names or not context.for_journal)
        sentences = [captions.odds_title(context) + "."] if is_unsaid else []
        if not context.for_journal:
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
