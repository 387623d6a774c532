"""Which set of tables, figures and paragraphs a study gets."""

from __future__ import annotations

from dataclasses import replace

from logit_report.report.context import Context
from logit_report.report.document.elements import Document
from logit_report.report.manuscript import exposure, risk_factors
from logit_report.report.manuscript.parts import Parts, assemble
from logit_report.report.wording.names import printable


def manuscript(context: Context, title: str | None = None, *additions: Parts) -> Document:
    """`additions` are further analyses, such as those of sensitivity, which follow the study's own."""
    parts = exposure.parts(context) if context.model.options.exposure else risk_factors.parts(context)
    parts = sum(additions, parts)
    return assemble(context, replace(parts, title=printable(title or parts.title)))
