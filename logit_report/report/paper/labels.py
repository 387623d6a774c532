"""What a paper calls its exposure, its groups and its models."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from logit_report.encoding.factors import Factor
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.inference.exposure.study import Covariates, study_of
from logit_report.inference.table1.partitions import Grouping, as_measured
from logit_report.report.context import Context
from logit_report.report.wording import captions, numerals
from logit_report.support.linalg import Array

_WITH_UNIT = re.compile(r"(.+?) ?\(([^() ]+)\)")


def exposure(context: Context) -> str:
    """For use within a sentence."""
    return name(context, study_of(context.model).quantity)


def exposure_heading(context: Context) -> str:
    """With its unit, for the head of a column or an axis."""
    return heading(context, context.names.expression(study_of(context.model).quantity))


def name(context: Context, expression: Expression) -> str:
    """A variable's label without its unit, which a sentence puts after the numbers."""
    return _name_and_unit(context, expression)[0]


def with_unit(context: Context, amounts: str) -> str:
    """Values of the exposure."""
    unit = _name_and_unit(context, study_of(context.model).quantity)[1]
    return context.words("name.amount", amount=amounts, measure=unit) if unit else amounts


def _name_and_unit(context: Context, expression: Expression) -> tuple[str, str]:
    label = context.names.expression(expression)
    split = _WITH_UNIT.fullmatch(label) if expression.column else None
    if split and ("/" in split[2] or split[2] in context.words("name.measures").split()):
        return split[1], split[2]
    return label, ""


def step(context: Context) -> tuple[str, str]:
    """The measurement without its unit, and the increase that its odds ratio is for."""
    study = study_of(context.model)
    label, unit = _name_and_unit(context, study.exposure.expression)
    if not unit:
        return context.names.step(study.exposure, study.unit)
    if study.unit == 1 and re.fullmatch("[a-z]{3,}s", unit):  # as in "1 year"
        unit = unit[:-1]
    return label, context.words("name.amount", amount=numerals.plain(study.unit), measure=unit)


def heading(context: Context, label: str) -> str:
    """A label written for use within sentences starts a row with a capital. "pH" and column names stay."""
    is_given = any(
        given.split()[:1] == label.replace(",", " ").split()[:1]
        for given in context.model.dataset.labels.values()
    )
    is_word = context.model.options.exposure and is_given and re.match(r"[a-z]{2,}(?:[ ,]|$)", label)
    return label[0].upper() + label[1:] if is_word else label


def values(
    context: Context, measurement: Expression, numbers: Sequence[float] | Array, are_cut_points: bool = False
) -> list[str]:
    """Knots or cut points, with as many decimals as the measurement needs."""
    dataset = context.model.dataset
    variable = {**dataset.variables, **dataset.other_variables}.get(measurement.column or "")
    if variable and variable.kind == "date":
        return [str(np.datetime64(int(np.floor(number)), "D")) for number in numbers]
    return list(map(numerals.plain, as_measured(context.model, measurement, numbers, are_cut_points)))


def group(context: Context, grouping: Grouping, code: int) -> str:
    """A level, or a quantile group with its range."""
    words, label = context.words, grouping.levels.labels[code]
    if not grouping.cut_points:
        is_banded = bands_of(grouping.expression.node) is not None
        return context.names.level(grouping.expression if is_banded else grouping.subject, label)
    place, points = (
        int(grouping.levels.keys[code]),
        values(context, grouping.subject, grouping.cut_points, are_cut_points=True),
    )
    low, high = ["", *points, ""][place : place + 2]
    shape = "first" if not low else "last" if not high else "between"
    span = words(f"band.quantiles_{shape}", low=low, high=high)
    return span if grouping.is_halves else words("band.group", group=label, span=span)


def kind_of_groups(grouping: Grouping) -> str:
    """The catalogues' key for what a measurement's groups are."""
    if not grouping.cut_points:
        return "bands"
    last = str(grouping.levels.labels[grouping.levels.natural[-1]]).rpartition("Q")[2]
    return {"3": "tertiles", "4": "quartiles", "5": "quintiles"}.get(last, "quantiles")


def halving(context: Context, groupings: Sequence[Grouping]) -> list[str]:
    """A sentence that names the measurements that were split in two, if any were."""
    halved = [name(context, one.subject) for one in groupings if one.is_halves]
    return [context.words("paper.subgroups.halves", variables=halved)] if halved else []


def covariates(context: Context, terms: Covariates) -> list[str]:
    """Each variable once, whatever its form, and then their interactions."""
    shown = (" × ".join(_covariate(context, factor) for factor in term) for term in terms)
    return list(dict.fromkeys(shown))


def _covariate(context: Context, factor: Factor) -> str:
    column, *others = factor.variables
    return name(context, factor.expression if others else Expression(column, ColumnRef(column)))


def in_full(context: Context, names: Sequence[str]) -> str:
    """A paper lists every covariate, however many."""
    if len(names) < 2:
        return "".join(names)
    return context.words("list.and", first=", ".join(names[:-1]), last=names[-1])


def adjustments(context: Context) -> list[str]:
    """One sentence for each model."""
    study, sentences = study_of(context.model), []
    for number, terms in enumerate(study.stages, 1):
        listed = in_full(context, covariates(context, terms))
        key = "paper.model.adjusted" if terms else "paper.model.crude"
        sentences.append(context.words(key, number=number, covariates=listed))
    if study.moderators:
        others = [name(context, other.expression) for other in study.moderators]
        sentences.append(context.words("paper.model.main_effects", exposure=exposure(context), others=others))
    return sentences


def outcome(context: Context) -> str:
    """A yes or no needs only its name."""
    return context.names.outcome if context.names.has_yes_no_outcome else captions.outcome_phrase(context)


def counting(context: Context) -> list[str]:
    """How counts and percentages were found, where that is not plain."""
    sentences = []
    if context.model.options.is_survey and not context.model.is_ordinal:
        sentences.append(context.words("paper.note.weighted"))
    if context.model.imputations:
        sentences.append(context.words("paper.note.averaged"))
    return sentences
