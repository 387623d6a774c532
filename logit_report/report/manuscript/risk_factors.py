"""The paper that has no one exposure, and asks which of several factors go with the outcome."""

from __future__ import annotations

from logit_report.report.context import Context
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.paper import methods
from logit_report.report.sections import findings, odds
from logit_report.report.sections.methods import specification
from logit_report.report.tables.characteristics import characteristics_table


def parts(context: Context) -> Parts:
    return Parts(
        context.words("manuscript.title.factors", outcome=context.names.outcome),
        paragraphs(methods.description(context), specification(context)),
        paragraphs(findings.findings(context)),
        [characteristics_table(context), odds.main_table(context).without_forest()],
        list(filter(None, [odds.forest(context)])),
    )
