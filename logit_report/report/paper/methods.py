"""The Methods' sentences on how the sample was described and how an exposure was analysed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from logit_report.encoding.factors import Factor
from logit_report.formula.expressions import Call, ColumnRef, Constant
from logit_report.formula.learnt import bands_of, curve_of
from logit_report.formula.parser import Expression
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


def description(context: Context) -> Iterator[str]:
    """How Table 1 summarises the variables, and how it compares its groups."""
    words, shown = context.words, characteristics.description(context).characteristics
    summaries = {
        "counts": any(one.counts is not None for one in shown),
        "means": any(one.counts is None and one.quartiles is None for one in shown),
        "medians": any(one.quartiles is not None for one in shown),
    }
    if used := [words(f"paper.summaries.{key}") for key, is_used in summaries.items() if is_used]:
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
        label, amount = labels.step(context)
        kind = labels.kind_of_groups(groups) if groups else "linear"
        yield words(f"paper.methods.{kind}", exposure=label, amount=amount)
    if stages(context)[-1].trend:
        yield words("paper.methods.trend_medians" if study.is_measured else "paper.methods.trend_ranks")
    yield from covariate_forms(context, dict.fromkeys(factor for term in study.stages[-1] for factor in term))
    if spline:
        is_usual = spline.factor not in study.forms and len(spline.knots) == 4
        key = "usual_knots" if is_usual else "knots" if len(spline.knots) else "spline"
        yield words(f"paper.methods.{key}", knots=knots(context), count=len(spline.factor.suffixes) + 1)
        if model.options.is_survey and is_usual:
            yield words("paper.methods.weighted_quantiles")


def covariate_forms(context: Context, factors: Iterable[Factor]) -> Iterator[str]:
    """How those variables were modelled that did not enter as they are."""
    for factor in factors:
        column = Expression(factor.variables[0], ColumnRef(factor.variables[0]))
        if found := _form(context, factor, column):
            key, points = found
            yield context.words(
                f"paper.methods.{key}",
                name=labels.name(context, factor.expression if key == "score" else column),
                points=labels.with_unit(context, labels.in_full(context, points), column),
                count=len(factor.variables if key == "score" else factor.suffixes),
            )


def _form(context: Context, factor: Factor, column: Expression) -> tuple[str, list[str]] | None:
    """The key of the sentence that describes a factor's form, and its knots or cut points."""
    node = factor.expression.node
    if (curve := curve_of(node)) and curve.is_of_column and curve.knots:
        return "rcs" if curve.kind == "rcs" else "other_spline", labels.values(context, column, curve.knots)
    if curve:
        return "poly" if curve.kind == "poly" else "some_spline", []
    if (bands := bands_of(node)) and bands.kind == "quantiles":
        return "at_quantiles", labels.values(context, column, bands.cut_points, are_cut_points=True)
    if bands:
        return "at_cut", list(map(numerals.plain, bands.cut_points))
    match node:
        case Call(name="log" | "log2" | "log10", arguments=(ColumnRef(),)):
            return "logged", []
        case Call(
            name="log" | "log2" | "log10",
            arguments=(
                Call(function=np.add, arguments=(ColumnRef(), Constant(value=float(shift) | int(shift)))),
            ),
        ):
            return "shifted", [numerals.plain(shift)]
        case Call(name="mean") if factor.name in context.model.dataset.labels:
            return "score", []
    return None


def risks_and_subgroups(context: Context) -> Iterator[str]:
    if has_risks(context) and study_of(context.fitted).stages[-1]:
        yield context.words(f"{measure(context)}.method", model=labels.full_model(context))
    yield from subgroup_methods(context)


def subgroup_methods(context: Context) -> Iterator[str]:
    words, model = context.words, labels.full_model(context)
    if found := subgroupings(context.fitted):
        names = dict.fromkeys(labels.variable(context, one) for one in found)
        key = (
            "paper.methods.subgroups_in_sets" if context.model.options.matched else "paper.methods.subgroups"
        )
        yield words(key, model=model, variables=labels.in_full(context, list(names)))
        if len(found) > 1:
            yield words("paper.methods.holm")
    yield from _score_tests(context)


def _score_tests(context: Context) -> Iterator[str]:
    """A sentence on the score tests that stood in for Wald's, unless those on the full model have one."""
    tests = [test for stage in stages(context) for test in (stage.joint, stage.nonlinear)]
    tests += [division.interaction for division in divisions(context)]
    if any(test and test.result.is_score for test in tests) and not captions.has_score_tests(context):
        yield context.words("methods.score_for_several")


def level(context: Context) -> str:
    return context.words("paper.methods.level", alpha=numerals.plain(1 - context.level))
