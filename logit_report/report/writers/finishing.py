"""What is done to a document before any writer sees it: axes are shared, and tables and figures numbered."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from logit_report.report.document.chart import Axis, Chart
from logit_report.report.document.citations import cite_figure, cite_table, resolved
from logit_report.report.document.elements import Bullets, Document, Element, Figures, Paragraph, Section
from logit_report.report.document.nomogram import Nomogram
from logit_report.report.document.table import Table
from logit_report.report.tables.forest import MOST_FOREST_ROWS, forest_chart, scale_for
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.numerals import typeset

Draws = Literal["everything", "figures", "nothing"]  # Only "everything" includes a table's forest column.


def finished(document: Document, words: Words, draws: Draws) -> Document:
    if draws != "everything":
        document = document.unfolded()
    if draws == "figures":
        document = replace(document, sections=[one for one in document.sections if not one.is_optional])
        document = document.rewritten(lambda block, _: _with_forest_apart(block, words))
    if document.title and document.numbered:
        document = _numbered(document, words)
    document = _cited(document, words)
    if draws == "nothing":
        return document.rewritten(lambda block, _: _captions_alone(block, words))
    return document.rewritten(
        lambda block, _: [Figures(sharing_axes(block.charts)) if isinstance(block, Figures) else block]
    )


def with_capitals(document: Document, words: Words) -> Document:
    """Titles, labels and headers start with a capital, however the data or the user spelt them."""
    document = document.rewritten(lambda block, _: [_with_capitals(block, words)])
    return replace(document, title=capitalised(document.title, words))


def _with_capitals(block: Element, words: Words) -> Element:
    if isinstance(block, Figures):
        return Figures([chart_with_capitals(chart, words) for chart in block.charts])
    up = partial(capitalised, words=words)
    if not isinstance(block, Table) or block.verbatim:
        return block
    labels = _all_capitalised([row.label for row in block.rows], words)
    rows = [replace(row, label=label) for row, label in zip(block.rows, labels, strict=True)]
    columns = [replace(one, title=up(typeset(one.title)), group=up(one.group)) for one in block.columns]
    return replace(block, title=up(block.title), stub=up(block.stub), columns=columns, rows=rows)


def chart_with_capitals(chart: Chart, words: Words) -> Chart:
    if isinstance(chart, Nomogram):
        return replace(chart, rulers=[replace(r, title=capitalised(r.title, words)) for r in chart.rulers])
    labels = _all_capitalised([series.label for series in chart.series], words)
    return replace(
        chart,
        caption=capitalised(chart.caption, words),
        x=replace(chart.x, title=capitalised(chart.x.title, words)),
        y=replace(chart.y, title=capitalised(chart.y.title, words)),
        series=[replace(series, label=label) for series, label in zip(chart.series, labels, strict=True)],
        categories=_all_capitalised(chart.categories, words),
    )


def _all_capitalised(labels: Sequence[str], words: Words) -> list[str]:
    """Levels that differ only in a capital or a sign keep that difference."""
    taken = set(labels)
    return [label if (new := capitalised(typeset(label), words)) in taken else new for label in labels]


def sharing_axes(charts: Sequence[Chart]) -> list[Chart]:
    """Axes of several charts that have one title show one quantity, and so get the same limits."""
    alike: defaultdict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    for place, chart in enumerate(charts):
        for name, axis in (("x", chart.x), ("y", chart.y)):
            if axis.title and chart.columns is None:  # A forest figure stands alone.
                alike[axis.title, axis.log].append((place, name))
    shared = list(charts)
    for uses in alike.values():
        if len({place for place, _ in uses}) < 2:
            continue
        lows, highs = zip(*(charts[place].extent(name) for place, name in uses), strict=True)
        limits = float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))
        for place, name in uses:
            widened: dict[str, Any] = {name: _spanning(getattr(shared[place], name), limits)}
            shared[place] = replace(shared[place], **widened)
    return shared


def _spanning(axis: Axis, limits: tuple[float, float]) -> Axis:
    if not limits[0] < limits[1]:
        return axis
    if axis.log and axis.ticks:  # An axis of ratios needs ticks that cover its new span.
        scale = scale_for(limits)
        return replace(axis, limits=(scale.low, scale.high), ticks=scale.ticks)
    return replace(axis, limits=limits)


def _with_forest_apart(block: Element, words: Words) -> Iterator[Element]:
    if not (isinstance(block, Table) and block.has_forest):
        yield block
        return
    yield block.without_forest()
    chart = forest_chart(block, words("page.forest_caption", title=block.title), f"forest:{block.key}")
    if chart and len(chart.categories) <= MOST_FOREST_ROWS:
        yield Figures([chart])


def _numbered(document: Document, words: Words) -> Document:
    counts: Counter[tuple[str, str]] = Counter()

    def next_number(kind: str, section: Section) -> str:
        prefix = {"appendix": "A", "supplement": "S"}.get(section.key, "")
        counts[kind, prefix] += 1
        return f"{prefix}{counts[kind, prefix]}"

    def labelled(block: Element, section: Section) -> Iterator[Element]:
        if isinstance(block, Table):
            number = next_number("table", section)
            yield replace(block, number=number, label=words("page.table", number=number))
        elif isinstance(block, Figures):
            labels = [words("page.figure", number=next_number("figure", section)) for _ in block.charts]
            yield Figures([replace(c, label=label) for c, label in zip(block.charts, labels, strict=True)])
        else:
            yield block

    return document.rewritten(labelled)


def _cited(document: Document, words: Words) -> Document:
    """Fill in the citations. What has no number is cited by its title, and of equal keys the first counts."""
    targets = [(cite_table(t.key), t.label or f"“{t.title}”") for t in document.tables if t.key]
    targets += [(cite_figure(c.name), c.label or f"“{c.caption}”") for c in document.charts]
    labels = dict(reversed(targets))

    def text(source: str) -> str:
        return resolved(source, labels, lambda kind: words(f"page.absent_{kind}"))

    def with_labels(block: Element) -> Element:
        match block:
            case Paragraph():
                return replace(block, text=text(block.text))
            case Bullets():
                return replace(block, items=list(map(text, block.items)))
            case Table():
                return replace(block, notes=list(map(text, block.notes)))
            case Figures():
                return Figures([replace(chart, caption=text(chart.caption)) for chart in block.charts])
        return block

    return document.rewritten(lambda block, _: [with_labels(block)])


def _captions_alone(block: Element, words: Words) -> list[Element]:
    """A numbered figure leaves its caption, so that a text that cites it still leads somewhere."""
    if not isinstance(block, Figures):
        return [block]
    captions = [chart.full_caption for chart in block.charts if chart.label]
    return [Paragraph(words("page.undrawn", caption=caption), "aside") for caption in captions]
