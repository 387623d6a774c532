"""The paper on a trial: the events in each arm, and the effect in relative and in absolute terms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.inference.exposure.models import group_counts, risks_of
from logit_report.inference.exposure.study import study_of
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.manuscript import exposure
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import findings, flow, labels, methods, results, risks
from logit_report.report.paper.models import exposure_levels, left_out_interactions, stages, treated_first
from logit_report.report.paper.phrases import among, is_unnamed_arm
from logit_report.report.tables import risk_cells
from logit_report.report.tables.characteristics import characteristics_table
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions, numerals


def parts(context: Context) -> Parts:
    """A dose as a number, or an outcome of several values, has no events by arm and gets the general set."""
    model = context.model
    if not model.options.exposure:
        raise LogitReportError("A trial's manuscript compares its arms. Name their column with exposure=.")
    arms = exposure_levels(context)
    if arms is None or len(arms) > flow.MOST_ARMS:
        return exposure.parts(context)
    title = _title(context, arms)
    if model.family.outcomes > 2 or not risks.has_risks(context):
        return replace(exposure.parts(context), title=title)
    sample = [flow.sample_sentence(context), _sizes(context, arms), *results.characteristics_of(context)]
    effect = [_events(context, arms), *findings.association(context), *separation(context)]
    own = Parts(
        title,
        paragraphs(methods.description(context), _analysis(context)),
        paragraphs(sample, [*effect, *_absolute_effects(context, arms)]),
        [_baseline_table(context, arms), _effects_table(context, arms)],
        exposure.flow(context),
    )
    return own + exposure.subgroup_parts(context)


def _title(context: Context, arms: Grouping) -> str:
    """The title names the treatments if their labels do, and otherwise the variable."""
    control, *treated = (among(context, arms, code) for code in range(len(arms)))
    are_named = [
        one.kind in ("treatment", "group") and not is_unnamed_arm(context, arms, code)
        for code, one in enumerate([control, *treated])
    ]
    treatments = [one.level for one in treated] if all(are_named[1:]) else [labels.exposure(context)]
    key = "manuscript.title.versus" if all(are_named) else "manuscript.title.effect"
    return context.words(key, treatments=treatments, control=control.level, outcome=labels.outcome(context))


def _analysis(context: Context) -> Iterator[str]:
    words, study = context.words, study_of(context.fitted)
    fields = {"outcome": labels.outcome(context), "level": context.numerals.confidence}
    yield words("manuscript.trial.model", model=methods.model_name(context), **fields)
    if len(study.stages) > 1:
        yield from labels.adjustments(context)
    yield from left_out_interactions(context)
    yield from methods.forms(context)
    yield words("manuscript.trial.inverse")
    yield from methods.risks_and_subgroups(context)


def _baseline_table(context: Context, arms: Grouping) -> Table:
    """Table 1, with its arms in the order of the other tables. Its first column is the whole sample."""
    table = characteristics_table(context)
    if context.by:
        return table
    places = [1 + arms.levels.natural.index(code) for code in treated_first(arms)]
    return table.with_columns([0, *places, *range(len(arms) + 1, len(table.columns))])


def _sizes(context: Context, arms: Grouping) -> str:
    words, sizes = context.words, group_counts(context.fitted)[0].sum(axis=1)
    each = [
        words("manuscript.trial.size", count=round(sizes[code]), arm=_arm(context, arms, code))
        for code in treated_first(arms)
    ]
    return words("manuscript.trial.sizes", sizes=each)


def _arm(context: Context, arms: Grouping, code: int) -> str:
    """An arm as a group of people, such as "the placebo group"."""
    arm = among(context, arms, code)
    is_a_group = {"group", "arm"} & set(arm.noun.split())
    key = "control" if arm.kind in ("no", "none") else "as_named" if is_a_group else "given"
    return context.words(f"manuscript.arm.{key}", arm=arm.noun)


def _events(context: Context, arms: Grouping) -> str:
    words, (counts, weights) = context.words, group_counts(context.fitted)
    each = []
    for code in treated_first(arms):
        (_, events), share = counts[code], numerals.percent(weights[code, 1] / weights[code].sum())
        fields = {"count": round(events), "total": counts[code].sum(), "percent": share}
        each.append(words("manuscript.trial.share", arm=_arm(context, arms, code), **fields))
    return words("manuscript.trial.events", event=labels.outcome(context), shares=each)


def _absolute_effects(context: Context, arms: Grouping) -> Iterator[str]:
    words, frame = context.words, risks_of(context.fitted, context.level)
    for code in treated_first(arms)[:-1]:
        risk, where = frame.iloc[code], among(context, arms, code).where
        opening = words("manuscript.trial.opening", where=where) if len(arms) > 2 else ""
        yield from risks.difference_sentence(context, risk, opening)
        if needed := _number_needed_to_treat(risk):
            number, fewest, most = needed
            yield words(
                "manuscript.trial.prevent" if risk["risk_difference"] < 0 else "manuscript.trial.cause",
                event=labels.outcome(context),
                number=number,
                level=context.numerals.confidence,
                limits=context.numerals.limits(fewest, most),
            )


def _number_needed_to_treat(risk: pd.Series[float]) -> list[Cell]:
    """The inverse of the risk difference and of its limits, each rounded up.

    There is none if the difference may be zero, since the number's interval would pass through infinity.
    """
    low, high = risk["difference_low"], risk["difference_high"]
    if not low * high > 0:
        return []
    sizes = abs(risk["risk_difference"]), max(abs(low), abs(high)), min(abs(low), abs(high))
    return [numerals.whole(math.ceil(round(1 / size, 9))) for size in sizes]


def _effects_table(context: Context, arms: Grouping) -> Table:
    """Table 2, which has the arms across and the measures of effect down."""
    words, codes, fitted = context.words, treated_first(arms), stages(context)
    counts, weights = group_counts(context.fitted)
    events = [captions.events_cell(context, counts[code], weights[code], 0) for code in codes]
    rows = [Row(words("column.events"), events), *_ratio_rows(context, codes), *_risk_rows(context, codes)]
    over = labels.exposure_heading(context) if among(context, arms, 0).kind != "treatment" else ""
    columns = [Column(labels.group(context, arms, code), group=over) for code in codes]
    title = words("manuscript.trial.title", event=labels.outcome(context))
    table = Table(title, words("manuscript.trial.stub"), columns, rows, key="models")
    covariates = context.words.in_full(labels.full_covariates(context))
    conditions = {"standardised": covariates, "no_number": not all(cell.values for cell in rows[-1].cells)}
    note = [*labels.abbreviations(context), *(labels.adjustments(context) if len(fitted) > 2 else ())]
    note += captions.applicable(context, "manuscript.trial", conditions, covariates=covariates)
    note += labels.counting(context, counts)
    return replace(table, notes=[" ".join(note), *captions.cell_notes(context, table)])


def _ratio_rows(context: Context, codes: Sequence[int]) -> Iterator[Row]:
    """Each model's odds ratios and their P values. The last code is the control arm's."""
    words, fitted = context.words, stages(context)
    keys = {1: ["ratio"], 2: ["crude", "adjusted"]}.get(len(fitted), ["crude", *["model"] * len(fitted)])
    for number, (stage, key) in enumerate(zip(fitted, keys, strict=False), 1):
        assert stage.groups is not None
        estimates = [stage.groups[0][code - 1] for code in codes[:-1]]
        ratios = [*(ratio_cell(context, one) for one in estimates), captions.reference_cell(context)]
        label = words(f"manuscript.trial.row.{key}", number=number)
        yield Row(context.numerals.interval_title(label), ratios)
        yield Row(words("column.p"), [captions.p_cell(context, one) for one in estimates], 1)


def _risk_rows(context: Context, codes: Sequence[int]) -> Iterator[Row]:
    show, frame = context.numerals, risks_of(context.fitted, context.level)
    by_arm = [frame.iloc[code] for code in codes]
    contrasts = [risk_cells.compared(context, frame.iloc[code], code) for code in codes]
    shares = [risk_cells.share(context, risk) for risk in by_arm]
    needed = map(_number_needed_to_treat, by_arm[:-1])
    rows = {
        "adjusted_risk" if stages(context)[-1].covariates else "risk": shares,
        "difference": [difference for difference, _ in contrasts],
        "risk_ratio": [ratio for _, ratio in contrasts],
        "needed": [show.interval(*cells) if cells else Cell(numerals.UNDEFINED) for cells in needed],
    }
    for key, cells in rows.items():
        yield Row(show.interval_title(context.words(f"manuscript.trial.row.{key}")), cells)
