"""A manuscript's statistical methods, true of this very study."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.inference.exposure.models import spline_of
from logit_report.inference.exposure.study import exposure_groups, study_of, subgroupings
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.paper import labels
from logit_report.report.paper.figures import knots
from logit_report.report.paper.models import has_risks, stages
from logit_report.report.registry import EXPOSURE_SECTIONS
from logit_report.report.sections import methods
from logit_report.report.tables import characteristics
from logit_report.report.wording import captions


@EXPOSURE_SECTIONS.register("methods", place=50, honours=["interval", "by", "test"])
def blocks(context: Context) -> Iterator[Element]:
    for paragraph in (sample, description, exposure_models, inference):
        if text := " ".join(paragraph(context)):
            yield Paragraph(text)


def sample(context: Context) -> list[str]:
    kind = study_type(context.model).kind
    return [context.words(f"paper.design.{kind}")] if kind else []


def description(context: Context) -> Iterator[str]:
    described = characteristics.description(context)
    yield context.words(
        "paper.methods.described",
        by=characteristics.grouping_name(context),
        table=cite_table("characteristics"),
    )
    if any(one.quartiles is not None for one in described.characteristics):
        yield context.words("paper.methods.medians")
    yield from characteristics.comparison_notes(context)


def exposure_models(context: Context) -> Iterator[str]:
    model, words = context.model, context.words
    study, groups, spline = study_of(model), exposure_groups(model), spline_of(model)
    exposure, full = labels.exposure(context), stages(context)[-1]
    yield words(
        "paper.methods.model",
        model=captions.model_name(context),
        exposure=exposure,
        outcome=labels.outcome(context),
        table=cite_table("models"),
    )
    if len(study.stages) > 1:
        yield words("paper.methods.same_rows", count=model.dataset.nobs)
    yield from labels.adjustments(context)
    if study.is_measured:
        label, amount = labels.step(context)
        yield words("paper.methods.linear", exposure=label, amount=amount)
    if groups:
        kind = labels.kind_of_groups(groups) if study.is_measured else "levels"
        yield words(f"paper.methods.{kind}", reference=labels.group(context, groups, 0), exposure=exposure)
    if full.trend:
        yield words("paper.methods.trend_medians" if study.is_measured else "paper.methods.trend_ranks")
    if spline:
        yield words(
            "paper.methods.spline", count=len(spline.factor.suffixes) + 1, figure=cite_figure("spline")
        )
        if spline.factor not in study.forms and len(spline.knots) == 4:
            yield words("paper.methods.usual_knots", knots=knots(context))
        elif len(spline.knots):
            yield words("paper.methods.knots", knots=knots(context))
        if model.options.is_survey and spline.factor not in study.forms:
            yield words("paper.methods.weighted_quantiles")
    if has_risks(context):
        yield words("paper.methods.risks", table=cite_table("risks"))
    if found := subgroupings(model):
        variables = labels.in_full(context, [labels.name(context, one.subject) for one in found])
        yield words("paper.methods.subgroups", variables=variables, figure=cite_figure("subgroups"))
        yield from labels.halving(context, found)
    if model.options.impute and model.imputations and (spline or found):
        yield words("paper.methods.imputed_without")


def inference(context: Context) -> list[str]:
    return [*methods.estimation(context), *methods.software(context)]
