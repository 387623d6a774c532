"""Sentences that compare the odds between the groups of one variable, be it the exposure or a risk factor."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from logit_report.inference.estimates.main_table import Estimate, JointTest
from logit_report.inference.exposure.refits import Ratios
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.paper import labels
from logit_report.report.paper.phrases import Among, Lead, among, direction, has_interval, is_clear, quoted

MOST_COMPARISONS = 6  # A sentence quotes at most this many ratios.


def between_groups(
    context: Context, groups: Grouping, ratios: Ratios, joint: JointTest | None, lead: Lead
) -> Iterator[str]:
    """One comparison is a sentence. Several get their overall test and then, unless they are many, a list."""
    words = context.words
    if len(groups) == 2 and len(ratios) == 1:
        yield _one_comparison(context, groups, ratios[0][0], lead)
        return
    p_value = joint.p_value if joint else math.nan
    key = "unknown" if math.isnan(p_value) else "overall" if is_clear(context, joint) else "no_overall"
    if len(ratios) > 1 and key != "unknown":  # An outcome of several values has no one odds.
        key += "_of_several"
    yield words(
        f"paper.finding.{key}",
        exposure=labels.variable(context, groups),
        outcome=labels.odds_of(context),
        target=labels.odds_of(context),
        p=context.numerals.p_phrase(p_value),
        **lead.take(context),
    )
    if len(ratios) * (len(groups) - 1) > MOST_COMPARISONS:
        return
    named = [among(context, groups, code) for code in range(len(groups))]
    if all(one.kind == "grade" for one in named):
        are_ranges = not all(one.level.isalnum() for one in named)
        named = [_in_brief(context, one, labels.variable(context, groups), are_ranges) for one in named]
    for equation, own in enumerate(ratios):
        places = [(named[code].where, own[code - 1]) for code in groups.levels.natural if code]
        yield from against(context, named[0].noun, places, equation)


def _in_brief(context: Context, group: Among, name: str, are_ranges: bool) -> Among:
    """Once its variable has been named, a range stands alone, and "histological stage 2" is "stage 2"."""
    if are_ranges:
        return replace(group, noun=group.level, where=context.words("paper.where.range", level=group.level))
    last = name.rpartition(" ")[2]
    return replace(group, noun=group.noun.replace(name, last), where=group.where.replace(name, last))


def against(
    context: Context, reference: str, places: Sequence[tuple[str, Estimate]], equation: int = 0
) -> Iterator[str]:
    """A sentence such as "Compared with placebo, the OR was 0.9 (…) with aspirin and 0.7 (…) with …"."""
    if ratios := listed(context, places):
        key = "paper.finding.against_of" if context.model.is_multinomial else "paper.finding.against"
        yield context.words(key, reference=reference, ratios=ratios, target=context.names.target(equation))


def listed(context: Context, places: Sequence[tuple[str, Estimate]]) -> list[str]:
    """Each ratio that has an interval, with the place where it holds."""
    return [quoted(context, ratio, "listed", where=where) for where, ratio in places if has_interval(ratio)]


def _one_comparison(context: Context, groups: Grouping, estimate: Estimate, lead: Lead) -> str:
    value, reference = (among(context, groups, code) for code in (1, 0))
    name = labels.variable(context, groups)
    fields = {"exposure": name, "target": context.names.target(0), **lead.take(context)}
    if not has_interval(estimate):
        return context.words("paper.finding.unknown", **fields)
    kind = "yes" if value.kind == "yes" else "group" if value.kind == "group" else "versus"
    return context.words(
        f"paper.finding.{kind}_{direction(estimate)}",
        value=value,
        reference=reference,
        figures=quoted(context, estimate),
        **fields,
    )
