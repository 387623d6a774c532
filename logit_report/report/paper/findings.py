"""What was found about the exposure: for the summary, and as a manuscript's Results."""

from __future__ import annotations

import math
from collections.abc import Iterator

from logit_report.inference.estimates.main_table import Estimate, JointTest
from logit_report.inference.exposure.models import risks_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Bullets, Element, Paragraph
from logit_report.report.paper import labels
from logit_report.report.paper.figures import named_p
from logit_report.report.paper.flow import size
from logit_report.report.paper.models import compared_risks, has_risks, stages
from logit_report.report.paper.subgroups import divisions
from logit_report.report.registry import EXPOSURE_SECTIONS, RATIOS
from logit_report.report.sections import summary
from logit_report.report.wording import numerals, remarks

_MOST_COMPARISONS = 6


@EXPOSURE_SECTIONS.register("summary", place=10, honours=RATIOS)
def summary_blocks(context: Context) -> Iterator[Element]:
    words, model = context.words, context.model
    fields = {"exposure": labels.exposure(context), "outcome": labels.outcome(context)}
    yield Paragraph(words("paper.summary.question", count=model.dataset.nobs, **fields), "lead")
    found = [*_ratios(context, -1), *_shape(context), *_risks(context), *_interactions(context)]
    yield Bullets(words("summary.findings"), found)
    covariates = labels.covariates(context, stages(context)[-1].covariates)
    key = "paper.summary.adjusted" if covariates else "paper.summary.crude"
    adjusted = words(key, covariates=labels.in_full(context, covariates), table=cite_table("models"))
    aside = [adjusted, *remarks.conditioning(context.names), *remarks.pooling(context.names)]
    yield Paragraph(" ".join([*aside, words("paper.summary.not_risks")]), "aside")
    if cautions := summary.cautions(context):
        yield Bullets(words("summary.cautions"), cautions, "caution")
    yield Paragraph(summary.status(context), "aside")


@EXPOSURE_SECTIONS.register("results", place=60, honours=RATIOS)
def results_blocks(context: Context) -> Iterator[Element]:
    yield Paragraph(" ".join(_who(context)))
    words, count = context.words, len(stages(context))
    sentences = [words("paper.results.models", exposure=labels.exposure(context), table=cite_table("models"))]
    if count > 1:
        sentences += _ratios(context, 0, words("paper.results.crude"), in_brief=True)
    opening = words("paper.results.adjusted", number=count) if count > 1 else ""
    sentences += [*_ratios(context, -1, opening), *_shape(context), *_risks(context)]
    yield Paragraph(" ".join(sentences))
    if interactions := list(_interactions(context)):
        yield Paragraph(" ".join(interactions))


def _who(context: Context) -> Iterator[str]:
    model, words = context.model, context.words
    dataset = model.dataset
    key = "paper.results.all" if dataset.rows_used == dataset.rows_read else "paper.results.some"
    yield words(key, count=dataset.nobs, size=size(context, dataset.rows_read), figure=cite_figure("flow"))
    if model.family.outcomes == 2:
        yield words(
            "paper.results.weighted_events" if model.options.is_survey else "paper.results.events",
            event=context.names.event,
            count=round(dataset.frequency[1]),
            percent=numerals.percent(dataset.weights[1] / dataset.weights.sum()),
        )
    yield words("paper.results.table", table=cite_table("characteristics"))


def _ratios(context: Context, place: int, opening: str = "", in_brief: bool = False) -> list[str]:
    """Of one model: per unit and the highest group, or each level. `opening` starts the first sentence."""
    model, stage = context.model, stages(context)[place]
    study, groups = study_of(model), exposure_groups(model)
    found: list[tuple[str, Estimate, dict[str, str]]] = []
    for equation in range(len(model.compared_outcomes)):
        target = context.names.target(equation)
        if stage.linear:
            label, amount = labels.step(context)
            found.append(
                ("per", stage.linear[equation][0], {"target": target, "exposure": label, "amount": amount})
            )
        if groups is None or stage.groups is None or (study.is_measured and in_brief):
            continue
        codes = [code for code in groups.levels.natural if code]
        for code in codes[-1:] if study.is_measured else codes:
            value, reference = (labels.group(context, groups, k) for k in (code, 0))
            fields = {"exposure": labels.exposure(context), "value": value, "reference": reference}
            found.append(
                (
                    _kind_of_comparison(context, groups),
                    stage.groups[equation][code - 1],
                    fields | {"target": target},
                )
            )
    if len(found) > _MOST_COMPARISONS:
        return _overall(context, stage.overall or stage.joint, opening, len(found))
    first, *others = (_sentence(context, *finding) for finding in found)
    return [
        _opened(context, opening, first),
        *(_opened(context, opening if in_brief else "", sentence) for sentence in others),
    ]


def _kind_of_comparison(context: Context, groups: Grouping) -> str:
    if groups.cut_points:
        return "group"
    return "yes" if context.names.is_yes_no(groups.factor) else "versus"


def _sentence(context: Context, kind: str, estimate: Estimate, fields: dict[str, str]) -> str:
    words, show = context.words, context.numerals
    if math.isnan(estimate.low) or math.isnan(estimate.value):
        return words(
            "paper.finding.per_unknown" if kind == "per" else "paper.finding.versus_unknown", **fields
        )
    ratio, low, high = show.ratios(estimate.value, estimate.low, estimate.high)
    figures = words(
        "paper.finding.figures",
        ratio=ratio,
        level=show.confidence,
        limits=show.limits(low, high),
        p=show.p_phrase(estimate.p_value),
    )
    direction = "higher" if estimate.low > 0 else "lower" if estimate.high < 0 else "unclear"
    return words(f"paper.finding.{kind}_{direction}", figures=figures, **fields)


def _overall(context: Context, test: JointTest | None, opening: str, count: int) -> list[str]:
    """Where there are too many comparisons to put into words."""
    fields = {"exposure": labels.exposure(context), "outcome": context.names.outcome}
    sentences = []
    if test and not math.isnan(test.p_value):
        key = "paper.finding.overall" if _is_clear(context, test) else "paper.finding.no_overall"
        sentences.append(
            _opened(context, opening, context.words(key, p=context.numerals.p_phrase(test.p_value), **fields))
        )
    return [*sentences, context.words("paper.finding.many", count=count, table=cite_table("models"))]


def _shape(context: Context) -> Iterator[str]:
    full = stages(context)[-1]
    for name, test in {"trend": full.trend, "nonlinear": full.nonlinear}.items():
        if test and not math.isnan(test.p_value):
            key = f"paper.finding.{name}" if _is_clear(context, test) else f"paper.finding.no_{name}"
            yield context.words(key, p=named_p(context, name, test.p_value), figure=cite_figure("spline"))


def _risks(context: Context) -> Iterator[str]:
    model, show, groups = context.model, context.numerals, exposure_groups(context.model)
    if (
        not has_risks(context)
        or groups is None
        or model.family.outcomes > 2
        or len(groups) > _MOST_COMPARISONS
    ):
        return
    frame = risks_of(model, context.level)
    for code in filter(None, groups.levels.natural):
        risk = frame.iloc[code]
        if risk[["difference_low", "ratio_low"]].isna().any():
            continue
        difference, ratio = compared_risks(context, risk)
        yield context.words(
            "paper.finding.risk",
            event=context.names.event,
            exposure=labels.exposure(context),
            value=labels.group(context, groups, code),
            reference=labels.group(context, groups, 0),
            risk=numerals.percent(risk["risk"]),
            base=numerals.percent(frame["risk"].iloc[0]),
            level=show.confidence,
            difference=difference,
            ratio=ratio,
            table=cite_table("risks"),
        )


def _interactions(context: Context) -> Iterator[str]:
    words, figure, unclear = context.words, cite_figure("subgroups"), []
    for division in divisions(context):
        name, test = labels.name(context, division.grouping.subject), division.interaction
        if _is_clear(context, test):
            p = named_p(context, "interaction", test.p_value)
            yield words("paper.finding.interaction", variable=name, p=p, figure=figure)
        elif not math.isnan(test.p_value):
            unclear.append(name)
    if unclear:
        yield words("paper.finding.no_interaction", variables=unclear, figure=figure)


def _is_clear(context: Context, test: JointTest) -> bool:
    return test.p_value < 1 - context.level


def _opened(context: Context, opening: str, sentence: str) -> str:
    """A sentence that can follow an opening is in lower case, unless it starts with a user's own name."""
    if opening or context.words("paper.finding.capitalise") != "yes":
        return opening + sentence
    return sentence[0].upper() + sentence[1:]
