"""A manuscript's account of the joint effect of two factors whose product is in the formula."""

from __future__ import annotations

from logit_report.inference.estimates.joint_effects import JointEffects
from logit_report.inference.exposure.study import study_of
from logit_report.report.context import Context
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.sections.joint_effects import in_formula, joint_table, sentences


def joint_parts(context: Context) -> Parts:
    if not (found := in_formula(context)):
        return Parts()
    are_stated = [_is_stated(context, effects) for effects in found]
    methods = ["joint.methods", *([] if all(are_stated) else ["joint.product_method"])]
    return Parts(
        methods=paragraphs(map(context.words, methods)),
        results=paragraphs(*(sentences(context, *one) for one in zip(found, are_stated, strict=True))),
        tables=[joint_table(context, effects) for effects in found],
    )


def _is_stated(context: Context, effects: JointEffects) -> bool:
    """Whether the paper has already tested this interaction, among its risk factors or its subgroups."""
    if not context.model.options.exposure:
        return True
    return study_of(context.fitted).exposure.name in (predictor.name for predictor in effects.pair)
