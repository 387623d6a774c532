"""The Methods' sentences on how the sample was described and how an exposure was analysed."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.inference.exposure.spline import spline_of
from logit_report.inference.exposure.study import exposure_groups, study_of, subgroupings
from logit_report.report.context import Context
from logit_report.report.paper import labels
from logit_report.report.paper.figures import knots
from logit_report.report.paper.models import left_out_interactions, stages
from logit_report.report.paper.risks import has_risks, measure
from logit_report.report.paper.subgroups import divisions
from logit_report.report.tables import characteristics
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.forms import covariate_forms
from logit_report.report.wording.names import transformation_of


def description(context: Context) -> Iterator[str]:
    """How Table 1 summarises the variables, and how it compares its groups."""
    words, shown = context.words, characteristics.description(context).characteristics
    summaries = {
        "counts": any(one.counts is not None for one in shown),
        "means": any(one.counts is None and one.quartiles is None for one in shown),
        "medians": any(one.quartiles is not None for one in shown),
    }
    if used := captions.applicable(context, "paper.summaries", summaries):
        yield words("paper.methods.summarised", summaries=used)
    yield from characteristics.comparison_notes(context)


def model_name(context: Context) -> str:
    """A paper says just "logistic regression" of the usual model."""
    name = captions.model_name(context)
    return context.words("paper.methods.usual_model") if name == context.words("family.binary") else name


def exposure_models(context: Context) -> Iterator[str]:
    fields = {"exposure": labels.exposure(context), "outcome": labels.outcome(context)}
    level = context.numerals.confidence
    yield context.words("paper.methods.model", model=model_name(context), level=level, **fields)
    yield from outcome_coding(context)
    yield from labels.adjustments(context)
    yield from left_out_interactions(context)
    yield from forms(context)


def outcome_coding(context: Context) -> Iterator[str]:
    """How an outcome of more than two values was modelled."""
    model, names = context.model, context.names
    values = list(map(names.outcome_value, range(model.family.outcomes)))
    if len(values) > 2:
        key = "paper.methods.ordinal" if model.is_ordinal else "paper.methods.multinomial"
        yield context.words(key, outcome=names.outcome, base=values[0], order=", ".join(values))


def forms(context: Context) -> Iterator[str]:
    """The forms in which the exposure entered the models."""
    model, words = context.model, context.words
    study, groups, spline = study_of(model.fitted), exposure_groups(model.fitted), spline_of(model.fitted)
    if study.is_measured:
        if transformation_of(study.exposure.expression):
            yield from covariate_forms(context.names, [study.factor])
        label, amount = labels.step(context)
        kind = labels.kind_of_groups(groups) if groups else "linear"
        yield words(f"paper.methods.{kind}", exposure=label, amount=amount)
    if stages(context)[-1].trend:
        yield words("paper.methods.trend_medians" if study.is_measured else "paper.methods.trend_ranks")
    yield from adjustment_forms(context)
    if spline:
        is_usual = spline.factor not in study.forms and len(spline.knots) == 4
        key = "usual_knots" if is_usual else "knots" if len(spline.knots) else "spline"
        yield words(f"paper.methods.{key}", knots=knots(context), count=len(spline.factor.suffixes) + 1)
        if model.options.is_survey and is_usual:
            yield words("paper.methods.weighted_quantiles")


def adjustment_forms(context: Context) -> Iterator[str]:
    terms = study_of(context.fitted).stages[-1]
    return covariate_forms(context.names, dict.fromkeys(factor for term in terms for factor in term))


def risks_and_subgroups(context: Context) -> Iterator[str]:
    if has_risks(context) and study_of(context.fitted).stages[-1]:
        yield context.words(f"{measure(context)}.method", model=labels.full_model(context))
    yield from subgroup_methods(context)


def subgroup_methods(context: Context) -> Iterator[str]:
    words, model = context.words, labels.full_model(context)
    if found := subgroupings(context.fitted):
        names = dict.fromkeys(labels.variable(context, one) for one in found)
        key = "subgroups_in_sets" if context.model.options.matched else "subgroups"
        yield words(f"paper.methods.{key}", model=model, variables=context.words.in_full(list(names)))
        if len(found) > 1:
            yield words("paper.methods.holm")
    yield from _score_tests(context)


def _score_tests(context: Context) -> Iterator[str]:
    """Say that score tests replaced Wald's, unless the sentences on the whole model already do."""
    tests = [test for stage in stages(context) for test in (stage.joint, stage.nonlinear)]
    tests += [division.interaction for division in divisions(context)]
    if any(test and test.result.is_score for test in tests) and not captions.has_score_tests(context):
        yield context.words("methods.score_for_several")


def level(context: Context) -> str:
    return context.words("paper.methods.level", alpha=numerals.plain(1 - context.level))
