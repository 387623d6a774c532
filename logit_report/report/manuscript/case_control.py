"""The case-control study of one exposure, which compares cases with controls and states no risk."""

from __future__ import annotations

from dataclasses import replace

from logit_report.inference.exposure.models import group_counts
from logit_report.report.context import Context
from logit_report.report.manuscript import exposure
from logit_report.report.manuscript.parts import Parts
from logit_report.report.paper.models import exposure_levels
from logit_report.report.paper.phrases import among
from logit_report.report.wording import captions, numerals


def parts(context: Context) -> Parts:
    """The set of any exposure, with Table 1 by case status."""
    outcome = context.model.dataset.formula.outcome
    return exposure.parts(replace(context, by=context.by or outcome.name), _exposed(context))


def _exposed(context: Context) -> list[str]:
    """How many of the cases, and of the controls, were exposed."""
    model, groups = context.model, exposure_levels(context)
    if groups is None or len(groups) > 2 or not captions.has_cases(context):
        return []
    counts, weights = (table[1] for table in group_counts(model.fitted))
    controls, cases = (
        context.words("manuscript.results.of", count=round(count), total=round(total))
        for count, total in zip(counts, model.dataset.frequency, strict=True)
    )
    shares = list(map(numerals.percent, weights / model.dataset.weights))
    group = among(context, groups, 1)
    key = "manuscript.results.exposed" if group.kind == "yes" else "manuscript.results.in_group"
    return [context.words(key, group=group, cases=cases, controls=controls, shares=shares)]
