"""Builds a table whose title and headers are fixed entries of the catalogue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from logit_report.report.context import Context
from logit_report.report.document.table import Column, Row, Table


def columns_of(context: Context, *headers: str | Column) -> list[Column]:
    """A header that is given as text names an entry under `column` in the catalogue."""
    return [Column(context.words(f"column.{one}")) if isinstance(one, str) else one for one in headers]


def plain_table(
    context: Context,
    title: str,
    headers: Sequence[str | Column],
    rows: Sequence[Row],
    sentences: Iterable[str] = (),
    **fields: object,
) -> Table:
    """`title` is a key of the catalogue, which `fields` fill in. A text cites the table by its last part.

    The first of the `headers` stands over the rows' labels, and the `sentences` make one note.
    """
    stub, *columns = columns_of(context, *headers)
    notes = [note] if (note := " ".join(sentences)) else []
    return Table(context.words(title, **fields), stub.title, columns, rows, notes, title.rpartition(".")[2])
