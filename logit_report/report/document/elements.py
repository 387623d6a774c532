"""A page as plain data. Each block's `kind` names the partial that renders it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from logit_report.report.document.chart import Chart
from logit_report.report.document.table import Table

Tone = Literal["plain", "lead", "aside", "caution"]


@dataclass(frozen=True)
class Paragraph:
    """The text may cite a table or a figure: see `citations`."""

    kind: ClassVar[str] = "paragraph"
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    title: str
    items: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Figures:
    """Charts that stand side by side. Axes with the same title are given the same limits."""

    kind: ClassVar[str] = "figures"
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Maths:
    """Lines of LaTeX. They hold symbols and numbers, and never a user's text."""

    kind: ClassVar[str] = "formula"
    lines: Sequence[str]
    worked: bool = False  # A worked formula has the reader's own numbers in it.


@dataclass(frozen=True)
class Code:
    kind: ClassVar[str] = "code"
    text: str


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    kind: ClassVar[str] = "heading"
    text: str


@dataclass(frozen=True)
class Fold:
    """Blocks that a screen hides until the reader opens them. Print and every other format show them."""

    kind: ClassVar[str] = "fold"
    title: str
    blocks: Sequence[Paragraph | Maths]


@dataclass(frozen=True)
class Slider:
    """`values` word each position, and `start` is the one that the page is drawn at."""

    label: str
    values: Sequence[str]
    start: int


@dataclass(frozen=True)
class Explorer:
    """Charts and a table that sliders move. They are complete as they stand, without the script.

    `name` picks the function in lesson.js that moves them, and `frames` are the numbers that it reads.
    `readings` are labels and values beneath the sliders. `hint` shows only where the sliders work.
    """

    kind: ClassVar[str] = "explorer"
    name: Literal["descent", "threshold"]
    hint: str
    sliders: Sequence[Slider]
    readings: Sequence[tuple[str, str]]
    charts: Sequence[Chart]
    frames: Mapping[str, Any]
    table: Table | None = None

    @property
    def still(self) -> list[Figures | Table]:
        return [self.table, Figures(self.charts)] if self.table else [Figures(self.charts)]


Element = Paragraph | Bullets | Figures | Maths | Code | Table | Heading | Fold | Explorer


@dataclass(frozen=True)
class Section:
    """The tables and figures of the sections "appendix" and "supplement" are numbered apart, as A1 or S1."""

    key: str
    title: str
    blocks: Sequence[Element]
    is_optional: bool = False  # Nobody asked for it, so a page folds it away and Word leaves it out.


@dataclass(frozen=True)
class Document:
    """Without a title it is a bare table, to be set within a text of the user's own.

    With a title, its tables and figures are numbered unless `numbered` is false.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    numbered: bool = True
    is_manuscript: bool = False  # Word then spaces it widely, and starts its tables on a new page.

    @classmethod
    def of(cls, table: Table) -> Document:
        return cls("", "", [Section("table", "", [table])])

    @property
    def tables(self) -> Iterator[Table]:
        return (block for block in self.unfolded().blocks if isinstance(block, Table))

    @property
    def charts(self) -> Iterator[Chart]:
        blocks = self.unfolded().blocks
        return (chart for block in blocks if isinstance(block, Figures) for chart in block.charts)

    @property
    def blocks(self) -> Iterator[Element]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def is_interactive(self) -> bool:
        return any(isinstance(block, Fold | Explorer) for block in self.blocks)

    def unfolded(self) -> Document:
        """The document as it is printed, with every fold open and every explorer standing still."""

        def flat(block: Element, _: Section) -> Sequence[Element]:
            if isinstance(block, Fold):
                return [Heading(block.title), *block.blocks]
            return block.still if isinstance(block, Explorer) else [block]

        return self.rewritten(flat)

    def rewritten(self, rewrite: Callable[[Element, Section], Iterable[Element]]) -> Document:
        """Replace each block, in reading order, by the blocks that `rewrite` returns for it."""
        sections = [
            replace(section, blocks=[new for block in section.blocks for new in rewrite(block, section)])
            for section in self.sections
        ]
        return replace(self, sections=sections)
