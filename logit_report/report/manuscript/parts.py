"""What one analysis contributes to a manuscript, and how the contributions become a document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Bullets, Document, Element, Figures, Paragraph, Section
from logit_report.report.document.table import Table
from logit_report.report.manuscript import author, design

_SHORTEST_PARAGRAPH = 120  # characters


@dataclass(frozen=True)
class Parts:
    """One analysis's share of a manuscript. `assemble` adds what Methods says of the sample and the errors.

    `to_do` is what the author must still supply or look at. Adding two sets of parts keeps the first title.
    """

    title: str = ""
    methods: Sequence[Element] = ()
    results: Sequence[Element] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Chart] = ()
    supplement: Sequence[Table | Figures] = ()
    to_do: Sequence[str] = ()

    def __add__(self, other: Parts) -> Parts:
        lists = {name: [*own, *vars(other)[name]] for name, own in vars(self).items() if name != "title"}
        return Parts(self.title or other.title, **lists)


def paragraphs(*sentences: Iterable[str]) -> list[Paragraph]:
    """One paragraph for each group of sentences that is not empty."""
    return [Paragraph(text) for group in sentences if (text := " ".join(group))]


def assemble(context: Context, parts: Parts) -> Document:
    """Tables and figures are numbered in the order in which Results cites them, as journals ask."""
    sentences, tables = design.supplement(context)
    closing = Parts("", paragraphs(design.inference(context)), paragraphs(sentences), supplement=tables)
    parts = Parts(methods=paragraphs(design.sample(context))) + parts + closing
    results = " ".join(block.text for block in parts.results if isinstance(block, Paragraph))

    def first_mention(citation: str) -> int:
        return results.index(citation) if citation in results else len(results)

    cited = [
        cite_table(table.key) for table in (*parts.tables, *parts.supplement) if isinstance(table, Table)
    ]
    cited += [cite_figure(chart.name) for chart in parts.figures]
    figures = sorted(parts.figures, key=lambda chart: first_mention(cite_figure(chart.name)))
    blocks: dict[str, Sequence[Element]] = {
        "methods": _short_ones_joined(parts.methods),
        "results": _short_ones_joined([_with_citations_merged(block, cited) for block in parts.results]),
        "tables": sorted(parts.tables, key=lambda table: first_mention(cite_table(table.key))),
        "figures": [Figures([chart]) for chart in figures],
        "supplement": parts.supplement,
        "author": [Bullets("", [*author.to_supply(context), *parts.to_do, *author.to_look_at(context)])],
    }
    sections = [
        Section(key, context.words(f"manuscript.section.{key}"), own) for key, own in blocks.items() if own
    ]
    return Document(parts.title, "", sections, is_manuscript=True)


def _with_citations_merged(block: Element, citations: Sequence[str]) -> Element:
    """A citation joins the figures in the bracket before it, as in "(OR 1.46; P = 0.002; Table 2)"."""
    if not isinstance(block, Paragraph):
        return block
    figures = r"\([^()]*[P%][^()]*\d"
    return Paragraph(re.sub(rf"({figures})\) ?\((?={'|'.join(citations)})", r"\1; ", block.text))


def _short_ones_joined(blocks: Sequence[Element]) -> list[Element]:
    """A paragraph of a line or so joins the one before it or, if it is the first, the one after it."""
    joined: list[Element] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if (
            isinstance(last, Paragraph)
            and isinstance(block, Paragraph)
            and min(len(last.text), len(block.text)) < _SHORTEST_PARAGRAPH
        ):
            joined[-1] = Paragraph(f"{last.text} {block.text}")
        else:
            joined.append(block)
    return joined
