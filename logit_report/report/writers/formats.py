"""The formats that a document can be saved in. A new one is a module in this folder and a line below."""

from __future__ import annotations

import importlib
from dataclasses import dataclass

from logit_report.errors import optional_module
from logit_report.report.document.elements import Document
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.finishing import Draws, finished, with_capitals


@dataclass(frozen=True)
class Format:
    """`writer` names a module and its function, which takes a document and words and gives text or bytes.

    It loads on first use, so that printing a table needs neither Jinja nor matplotlib.
    """

    writer: str
    draws: Draws = "nothing"
    needs: tuple[str, str, str] | None = None  # These are an optional package, its extra and its purpose.
    lone_table: bool = False  # The format holds one table and nothing else.

    def holds(self, document: Document) -> bool:
        return not self.lone_table or (not document.title and any(document.tables))

    def write(self, document: Document, words: Words) -> str | bytes:
        if self.needs:
            optional_module(*self.needs)
        module, function = self.writer.split(".")
        write = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        if not self.lone_table:  # A program that reads a CSV file looks for the data's own spelling.
            document = with_capitals(document, words)
        content: str | bytes = write(finished(document, words, self.draws), words)
        return content


WRITERS = {
    ".html": Format("markup.html", draws="everything"),
    ".htm": Format("markup.html", draws="everything"),
    ".txt": Format("text.write"),
    ".md": Format("markup.markdown"),
    ".tex": Format("markup.latex"),
    ".docx": Format("word.write", draws="figures", needs=("docx", "office", "Writing Word")),
    ".xlsx": Format("spreadsheets.excel", needs=("xlsxwriter", "office", "Writing Excel")),
    ".csv": Format("spreadsheets.table_csv", lone_table=True),
}
FRAGMENT = Format("markup.html_fragment", draws="everything")
