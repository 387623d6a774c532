"""Which set of tables, figures and paragraphs a study gets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from logit_report.estimation.model import FittedModel
from logit_report.inference.study_type import study_type
from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.elements import Document
from logit_report.report.manuscript import exposure, risk_factors
from logit_report.report.manuscript.parts import assemble
from logit_report.report.registry import RATIOS
from logit_report.report.wording.names import printable


def usual_choices(model: FittedModel) -> dict[str, str]:
    """Journals expect P values in Table 1, except in a trial, where any imbalance is known to be chance."""
    return {"test": "none" if study_type(model).kind == "trial" else "p"}


def manuscript(
    context: Context, title: str | None = None, *, sensitivity: Mapping[str, FittedModel] | None = None
) -> Document:
    require_honoured(context.requests, [*RATIOS, "by", "test"], "this manuscript")
    parts = exposure.parts(context) if context.model.options.exposure else risk_factors.parts(context)
    return assemble(context, replace(parts, title=printable(title or parts.title)))
