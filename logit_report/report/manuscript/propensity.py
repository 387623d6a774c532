"""The paper whose main analysis weights or matches by the propensity score."""

from __future__ import annotations

from logit_report.report.context import Context
from logit_report.report.manuscript import exposure
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.paper import contents, methods, propensity, results
from logit_report.report.wording import captions


def parts(context: Context) -> Parts:
    own = Parts(
        contents.title(context),
        paragraphs(propensity.method_sentences(context), methods.subgroup_methods(context)),
        paragraphs(
            results.sample(context),
            propensity.balance_sentences(context),
            propensity.effect_sentences(context),
        ),
        [propensity.balance_table(context), propensity.effects_table(context)],
        [*exposure.flow(context), propensity.overlap_chart(context), propensity.love_plot(context)],
        to_do=_to_do(context),
    )
    return own + exposure.subgroup_parts(context)


def _to_do(context: Context) -> list[str]:
    conditions = {
        "confounders": True,
        "unbalanced": propensity.still_unbalanced(context),
        "withheld": propensity.effects(context).overlap_may_help,
    }
    return captions.applicable(context, "propensity.author", conditions)
