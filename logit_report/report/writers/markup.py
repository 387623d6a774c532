"""HTML, Markdown and LaTeX, from the Jinja templates. Each escapes every value that it prints."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import TemplateSyntaxError
from markupsafe import Markup

from logit_report.errors import LogitReportError
from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Document
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers.escaping import beyond_pdflatex, escape_latex, escape_markdown
from logit_report.report.writers.svg import svg
from logit_report.report.writers.text import column_widths
from logit_report.support.catalogue import TEMPLATES


def html(document: Document, words: Words) -> str:
    return _render("page.html", None, document, words)


def html_fragment(document: Document, words: Words) -> str:
    """One styled element, for a notebook's cell or a page of the user's own."""
    return _render("cell.html", None, document, words, is_fragment=True)


def html_link(path: Path, document: Document, words: Words) -> str:
    """A link to a saved file. It is relative if it can be, since a notebook's server follows no other."""
    target = path.expanduser().absolute()
    is_within = target.is_relative_to(Path.cwd())
    address = quote(os.fsencode(target.relative_to(Path.cwd()).as_posix())) if is_within else target.as_uri()
    return _render("link.html", None, document, words, address=address, file=path.name)


def markdown(document: Document, words: Words) -> str:
    text = _render("document.md.jinja", escape_markdown, document, words)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def latex(document: Document, words: Words) -> str:
    return _render("document.tex.jinja", escape_latex, document, words)


def _render(
    name: str, escape: Callable[[str], str] | None, document: Document, words: Words, **more: object
) -> str:
    try:
        # A user's folder is read afresh, since its files change while they work on them.
        environment = _environment(words.folder, escape) if words.folder else _built_in(None, escape)
        return environment.get_template(name).render(document=document, words=words, **more)
    except jinja2.TemplateError as error:
        where = f" ({error.name}, line {error.lineno})" if isinstance(error, TemplateSyntaxError) else ""
        message = f"A template is at fault{where}: {error}. Check the folder in templates=."
        raise LogitReportError(message) from error


def _environment(folder: Path | None, escape: Callable[[str], str] | None) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(TEMPLATES)
    own = [jinja2.FileSystemLoader(folder, "utf-8-sig")] if folder else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"default": built_in})]),
        autoescape=escape is None,
        finalize=escape and partial(_escaped, escape),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",  # The usual {# is also valid LaTeX.
    )
    environment.filters |= {"svg": _svg, "mathml": _mathml, "column_widths": column_widths}
    environment.filters["beyond_pdflatex"] = lambda value: beyond_pdflatex(re.sub("[ -~]", "", repr(value)))
    environment.tests["in_hangul"] = lambda value: bool(re.search("[가-힣ㄱ-ㆎ]", repr(value)))
    return environment


_built_in = cache(_environment)


def _escaped(escape: Callable[[str], str], value: Any) -> str:
    return value if isinstance(value, Markup) else escape(str(value))


def _svg(chart: Chart, width: float | None = None) -> Markup:
    return Markup(svg(chart, width))


def _mathml(equation: str) -> Markup:
    from logit_report.report.writers import mathml  # Only a lesson has formulas.

    return Markup("".join(mathml.pieces(equation)))
