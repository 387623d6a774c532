"""What was found about the exposure, for the report's summary and for Results."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.models import Stage
from logit_report.inference.exposure.refits import Ratios
from logit_report.inference.exposure.spline import spline_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.paper import comparisons, labels
from logit_report.report.paper.models import stages
from logit_report.report.paper.phrases import (
    Lead,
    among,
    direction,
    has_interval,
    is_clear,
    named_p,
    named_ps,
    quoted,
)


def association(context: Context) -> Iterator[str]:
    """Sentences on the full model's odds ratios and, where it has just one, on the unadjusted ratio."""
    words, groups, table = context.words, exposure_groups(context.fitted), cite_table("models")
    crude, full = stages(context)[0], stages(context)[-1]
    opening = "" if full is crude else words("paper.results.adjusted")
    lead = Lead(opening, [table])
    if is_curved(context):
        yield from _curve(context, full, Lead(opening))
        if groups:
            yield words("paper.finding.by_group", groups=labels.by(context, groups), table=table)
        return
    if full.linear:
        yield from _per_unit(context, full.linear, lead)
    elif groups and full.groups:
        yield from comparisons.between_groups(context, groups, full.groups, full.joint, lead)
    unadjusted = [estimate for some in crude.linear or crude.groups or () for estimate in some]
    if opening and len(unadjusted) == 1 and has_interval(unadjusted[0]):
        yield quoted(context, unadjusted[0], "unadjusted")
    yield from _trend(context, full)


def is_curved(context: Context) -> bool:
    """Whether the spline clearly bends. One ratio per unit, or a trend, would then misdescribe it."""
    return is_clear(context, stages(context)[-1].nonlinear)


def _per_unit(context: Context, ratios: Ratios, lead: Lead) -> Iterator[str]:
    label, amount = labels.step(context)
    for equation, (estimate,) in enumerate(ratios[: comparisons.MOST_COMPARISONS]):
        yield context.words(
            f"paper.finding.per_{direction(estimate)}" if has_interval(estimate) else "paper.finding.unknown",
            exposure=label,
            amount=amount,
            target=context.names.target(equation),
            figures=quoted(context, estimate),
            **lead.take(context),
        )


def _trend(context: Context, full: Stage) -> Iterator[str]:
    """A measurement's highest group against its reference, the trend, and the spline's test."""
    words, groups = context.words, exposure_groups(context.fitted)
    if groups and full.groups and full.linear and len(full.groups) == 1:
        highest = [code for code in groups.levels.natural if code][-1]
        places = [(among(context, groups, highest).where, full.groups[0][highest - 1])]
        yield from comparisons.against(context, among(context, groups, 0).noun, places)
    p = named_ps(context, trend=full.trend, nonlinear=full.nonlinear)
    if groups and is_clear(context, full.trend):
        yield words(f"paper.finding.{_course(groups, full)}", p=p.pop("trend"))
    if len(p) == 2:
        yield words("paper.finding.neither", figure=cite_figure("spline"), **p)
    elif p:
        ((key, figures),) = p.items()
        yield words(f"paper.finding.no_{key}", p=figures, figure=cite_figure("spline"))


def _course(groups: Grouping, full: Stage) -> str:
    """A significant trend is called a rise or a fall only if every step between the groups goes that way."""
    if full.groups is None or len(full.groups) > 1:
        return "trend"
    heights = np.array([0, *(estimate.value for estimate in full.groups[0])])
    steps = np.diff(heights[list(groups.levels.natural)])
    return "rising" if (steps > 0).all() else "falling" if (steps < 0).all() else "uneven"


def _curve(context: Context, full: Stage, lead: Lead) -> Iterator[str]:
    model, words = context.model, context.words
    spline = spline_of(model.fitted)
    assert spline is not None and full.nonlinear is not None

    def amount(value: float) -> str:
        return labels.with_unit(context, labels.values(context, study_of(model.fitted).quantity, [value])[0])

    shape, exposure = full.shape, labels.exposure(context)
    turn = amount(shape.turn) if shape and shape.turn is not None else ""
    yield words(
        "paper.finding.shaped" if shape else "paper.finding.curved",
        exposure=exposure,
        outcome=labels.odds_of(context),
        p=named_p(context, "nonlinear", full.nonlinear.p_value),
        shape=shape and words(f"paper.shape.{shape.name}", turn=turn, exposure=exposure),
        **lead.take(context, cite_figure("spline")),
    )
    if full.curve is not None and len(full.curve) == 1:
        places = []
        for end in (end for end in spline.ends if end != spline.reference):
            value, low, high = full.curve[0, :, np.searchsorted(spline.grid, end)]
            where = words("paper.where.value", amount=amount(end))
            places.append((where, Estimate(True, value, low=low, high=high)))
        yield from comparisons.against(context, amount(spline.reference), places)
