"""A manuscript's account of the joint effect of two factors whose product is in the formula."""

from __future__ import annotations

from logit_report.report.context import Context
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.sections.joint_effects import in_formula, joint_table, sentences


def joint_parts(context: Context) -> Parts:
    found = in_formula(context)
    return Parts(
        methods=paragraphs([context.words("joint.methods")] if found else []),
        results=paragraphs(*(sentences(context, effects) for effects in found)),
        tables=[joint_table(context, effects) for effects in found],
    )
