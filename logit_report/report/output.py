"""A table or a page that prints, displays in a notebook and saves itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from logit_report.estimation.fitting import computing
from logit_report.inference.public import public
from logit_report.report.document.elements import Document
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers import files
from logit_report.report.writers.escaping import escape_markdown
from logit_report.report.writers.formats import FRAGMENT, WRITERS, Format
from logit_report.report.writers.terminal import for_stdout


@dataclass(frozen=True, repr=False)
class Output:
    """A table, a report or a lesson: print it, show it in a notebook, or save it in any format.

    It can be pickled. The pickle holds what the files would show, and not the table that was fitted.

    Example:
        >>> table = fit.table()
        >>> print(table)
        >>> table.save("table.docx")
    """

    document: Document
    words: Words
    inputs: Sequence[Path | None] = ()  # These files of data are never written over.
    exports: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)  # These go by suffix.
    suffixes: Sequence[str] | None = None  # Only these formats suit the document. None allows all.
    path: Path | None = None  # `saved` records here where it put the file.

    @public()
    def to_html(self, fragment: bool = False) -> str:
        """A whole HTML page that loads nothing, with its styles and figures inside it.

        Args:
            fragment: Give one `<div>` to set in a page of your own. Its styles apply only within it.

        Example:
            >>> page = fit.report().to_html()
        """
        return self._text(FRAGMENT if fragment else WRITERS[".html"])

    def to_text(self) -> str:
        """Plain text with aligned columns, and no figures.

        `print` shows the same, but spells more plainly what the terminal's encoding lacks.

        Example:
            >>> lines = fit.table().to_text().splitlines()
        """
        return self._text(WRITERS[".txt"])

    def to_markdown(self) -> str:
        """Markdown with pipe tables, and no figures.

        Example:
            >>> text = fit.table(columns=["adjusted", "p"]).to_markdown()
        """
        return self._text(WRITERS[".md"])

    def to_latex(self) -> str:
        """LaTeX, without figures: a fragment for a table, and a whole document for a report.

        A fragment's first line names the packages, and if need be the engine, that it needs.

        Example:
            >>> fragment = fit.table(style="economics").to_latex()
        """
        return self._text(WRITERS[".tex"])

    @public()
    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file, whole or not at all, and never over the data.

        Args:
            path: The file, in a folder that exists. Its suffix picks the format: .html, .docx, .xlsx,
                .tex, .md, .txt, .csv or .json. A file that is already there is replaced.

        Example:
            >>> report = fit.report()
            >>> report.save("report.html")
            >>> report.save("report.docx")
        """
        writers: dict[str, Callable[[], str | bytes]] = {
            suffix: partial(WRITERS[suffix].write, self.document, self.words)
            for suffix in self.suffixes or WRITERS
            if WRITERS[suffix].holds(self.document)
        }
        writers |= self.exports
        target = files.checked_target(path, writers, self.inputs)
        with computing():
            content = writers[Path(path).suffix.lower()]()
        files.write_atomically(target, content.encode() if isinstance(content, str) else content)
        return Path(path)

    @public()
    def saved(self, path: str | os.PathLike[str] | None) -> Self:
        """Save it, and give a copy that a notebook shows as a link to the file, not as the whole page.

        Args:
            path: As for `save`. With None, nothing is saved and the output stays as it is.

        Example:
            >>> fit.report().saved("report.html")
        """
        return self if path is None else replace(self, path=self.save(path))

    def __str__(self) -> str:
        return for_stdout(self.to_text().rstrip("\n"))

    def __repr__(self) -> str:
        return for_stdout(f"<{self.words('page.saved')} {self.path.name}>") if self.path else str(self)

    def __html__(self) -> str:
        """What Jinja2, Django and MarkupSafe insert for `{{ table }}`."""
        return self.to_html(fragment=True)

    def _repr_markdown_(self) -> str:
        """Quarto and nbconvert use this for PDF and Word, which cannot take HTML."""
        return escape_markdown(repr(self)) if self.path else self.to_markdown()

    def _repr_html_(self) -> str:
        if self.path is None:
            return self.__html__()
        from logit_report.report.writers.markup import html_link

        return html_link(self.path, self.document, self.words)

    @computing()
    def __getstate__(self) -> dict[str, Any]:
        """The exports are made now, since they would otherwise take along the fit and all its rows."""
        exports = {suffix: partial(bytes, export()) for suffix, export in self.exports.items()}
        return vars(self) | {"exports": exports}

    @computing()
    def _text(self, form: Format) -> str:
        return str(form.write(self.document, self.words))
