"""Plain text, aligned for a terminal."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from logit_report.report.document.elements import Bullets, Code, Document, Element, Heading, Maths, Paragraph
from logit_report.report.document.table import Table
from logit_report.report.wording.catalogue import Words

_GAP = "  "
_LINE = 96


def write(document: Document, words: Words) -> str:
    paragraphs = [_underlined(document.title, "="), document.subtitle]
    for section in document.sections:
        paragraphs += [_underlined(section.title, "-"), *map(_block, section.blocks)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def display_width(text: str) -> int:
    """Hangul takes two columns, and a combining accent none."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def column_widths(table: Table) -> list[int]:
    """The width in characters of the labels and then of each column, not counting the headers."""
    grid = [[0] * (len(table.columns) + 1)]
    for row, cells in table.aligned():
        if row.role != "panel":
            figures = (len(lead) + display_width(cell.text) for lead, cell in cells)
            grid.append([2 * row.indent + display_width(row.label), *figures])
    return list(map(max, zip(*grid, strict=True)))


def wrapped(text: str, columns: int, bullet: str = "") -> str:
    characters = columns * max(len(text), 1) // max(display_width(text), 1)
    return textwrap.fill(
        text,
        characters,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _block(block: Element) -> str:
    match block:
        case Table():
            return "\n".join(line.rstrip() for line in _table(block.without_forest()))
        case Paragraph():
            return wrapped(block.text, _LINE)
        case Heading():
            return _underlined(block.text, "·")
        case Bullets():
            return "\n".join([block.title, *(wrapped(item, _LINE, "- ") for item in block.items)]).strip()
        case Maths():
            return textwrap.indent("\n".join(block.lines), "    ")
        case Code():
            return textwrap.indent(block.text, "    ")
    return ""


def _table(table: Table) -> Iterator[str]:
    headers = [table.stub, *(column.title for column in table.columns)]
    widths = list(map(max, map(display_width, headers), column_widths(table)))
    spans, start = [widths[0]], 1
    for title, count in table.groups:
        within = sum(widths[start : start + count]) + len(_GAP) * (count - 1)
        spans.append(max(within, display_width(title)))
        start += count
        widths[start - 1] += spans[-1] - within
    rule = "─" * (sum(widths) + len(_GAP) * (len(widths) - 1))
    prose = min(max(len(rule), 72), _LINE)
    yield from (wrapped(table.full_title, prose), rule)
    if table.groups:
        titles = ["", *(title for title, _ in table.groups)]
        yield _line(titles, spans)
        yield _line(["─" * span if title else "" for title, span in zip(titles, spans, strict=True)], spans)
    yield from (_line(headers, widths), rule)
    for place, (row, cells) in enumerate(table.aligned()):
        if place and row.role in ("panel", "ruled"):
            yield rule if row.role == "ruled" else ""
        figures = (" " * len(lead) + cell.text for lead, cell in cells)
        yield _line(["  " * row.indent + row.label, *figures], widths)
    yield rule
    yield from (wrapped(note, prose) for note in table.notes)


def _line(texts: Sequence[str], widths: Sequence[int]) -> str:
    pairs = zip(texts, widths, strict=True)
    return _GAP.join(text + " " * (width - display_width(text)) for text, width in pairs)


def _underlined(title: str, mark: str) -> str:
    return f"{title}\n{mark * display_width(title)}".strip()
