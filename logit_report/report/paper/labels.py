"""What a paper calls its exposure, its groups and its models."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from logit_report.encoding.factors import Factor
from logit_report.formula.expressions import ColumnRef, is_condition
from logit_report.formula.learnt import bands_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.exposure.study import Covariates, study_of
from logit_report.inference.table1.partitions import Grouping, as_measured, has_whole_values
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.conditions import answer_in, comparison_in
from logit_report.support.linalg import Array


def exposure(context: Context) -> str:
    """The exposure's name within a sentence."""
    return name(context, study_of(context.fitted).quantity)


def exposure_heading(context: Context) -> str:
    """The exposure's name with its unit, for the head of a column or an axis."""
    return context.names.expression(study_of(context.fitted).quantity)


def name(context: Context, expression: Expression) -> str:
    """A variable or condition within a sentence, which puts any unit after the numbers."""
    label = context.names.in_sentence(expression)
    return context.words(f"paper.name.{label}") if label in ("male", "female") else label


def subject(context: Context, grouping: Grouping) -> Expression:
    """The variable that defines the groups. For the two sides of `age >= 60`, that is age."""
    is_labelled = grouping.subject.name in context.model.dataset.labels
    limit = None if is_labelled else comparison_in(grouping.subject.node)
    return limit.column if limit and limit.is_limit else grouping.subject


def variable(context: Context, grouping: Grouping) -> str:
    """The name of the variable that defines the groups."""
    return variable_name(context, subject(context, grouping))


def variable_name(context: Context, expression: Expression) -> str:
    """Like `name`, but of the whole variable: odds are higher with "male sex", but adjusted for "sex"."""
    label = name(context, expression)
    is_sex = label in (context.words("paper.name.male"), context.words("paper.name.female"))
    return context.words("paper.name.sex") if is_sex else label


def with_unit(context: Context, amounts: str) -> str:
    """Put the exposure's unit after its values."""
    return context.names.with_unit(amounts, study_of(context.fitted).quantity)


def step(context: Context) -> tuple[str, str]:
    """The measurement without its unit, and the increase that its odds ratio is for."""
    study = study_of(context.fitted)
    return name(context, study.exposure.expression), increase(context, study.exposure, study.unit)


def increase(context: Context, measurement: Predictor, size: float) -> str:
    """The size of a step, such as "10 lb", or "10 units" if the label names no unit."""
    amount = context.names.step(measurement, size)[1]
    if amount != numerals.plain(size):
        return amount
    return context.words("paper.models.one_unit" if size == 1 else "paper.models.units", amount=amount)


def values(
    context: Context, measurement: Expression, numbers: Iterable[float], are_cut_points: bool = False
) -> list[str]:
    """Knots or cut points, with as many decimals as the measurement needs."""
    variable = context.model.dataset.all_variables.get(measurement.column or "")
    if variable and variable.kind == "date":
        return [str(np.datetime64(int(np.floor(number)), "D")) for number in numbers]
    rounded = as_measured(context.fitted, measurement, numbers, are_cut_points)
    texts = list(map(numerals.plain, rounded))
    decimals = max((len(text.partition(".")[2]) for text in texts if "×" not in text), default=0)
    return [numerals.fixed(value, decimals).text for value in rounded] if decimals else texts


def group(context: Context, grouping: Grouping, code: int) -> str:
    """A level, one side of a limit, or a quantile group with its range."""
    words, names, label = context.words, context.names, grouping.levels.labels[code]
    if subject(context, grouping) is not grouping.subject:
        side = comparison_in(grouping.subject.node, holds=bool(label))
        assert side is not None
        return side.limit(names)
    if not grouping.cut_points:
        is_banded = bands_of(grouping.expression.node) is not None
        level = names.level(grouping.expression if is_banded else grouping.subject, label)
        is_digit = level in ("0", "1") and yes_code(context, grouping) is not None
        return words("name.true" if label else "name.false") if is_digit else level
    span = _span(context, grouping, int(grouping.levels.keys[code]))
    return span if grouping.is_halves else words("band.group", group=label, span=span)


def _span(context: Context, grouping: Grouping, place: int) -> str:
    """A quantile group's range. Whole numbers are given as the values that it holds, such as "8–10"."""
    words, column = context.words, grouping.subject.column
    points = values(context, grouping.subject, grouping.cut_points, are_cut_points=True)
    low, high = ["", *points, ""][place : place + 2]
    if low.isdigit() and column and not grouping.is_halves and has_whole_values(context.fitted, column):
        first = str(int(low) + 1)
        if not high:
            return words("band.cut_last", low=first)
        return first if first == high else f"{first}–{high}"
    shape = "first" if not low else "last" if not high else "between"
    return words(f"band.quantiles_{shape}", low=low, high=high)


def yes_code(context: Context, grouping: Grouping) -> int | None:
    """The code of the group that has what the variable names, if the two groups are a yes and a no."""
    if context.names.is_yes_no(Factor(grouping.subject, grouping.levels)):
        return 1
    levels = (context.names.level(grouping.subject, label) for label in grouping.levels.labels)
    answers = [answer_in(context.words, level, is_indicator=True) for level in levels]
    return answers.index(True) if answers in ([False, True], [True, False]) else None


def kind_of_groups(grouping: Grouping) -> str:
    """The catalogues' key for what a measurement's groups are."""
    if not grouping.cut_points:
        return "bands"
    last = str(grouping.levels.labels[grouping.levels.natural[-1]]).rpartition("Q")[2]
    return {"3": "tertiles", "4": "quartiles", "5": "quintiles"}.get(last, "quantiles")


def by(context: Context, grouping: Grouping) -> str:
    """What follows "by" in a title, as in "by quartile of zinc"."""
    label = variable(context, grouping)
    is_banded = grouping.subject.column and bands_of(grouping.expression.node)
    is_cut = is_banded or (grouping.cut_points and not grouping.is_halves)
    return context.words(f"paper.by.{kind_of_groups(grouping)}", name=label) if is_cut else label


def covariates(context: Context, terms: Covariates) -> list[str]:
    """Each variable once, whatever its form, and then their interactions."""
    shown = (" × ".join(_covariate(context, factor) for factor in term) for term in terms)
    return list(dict.fromkeys(shown))


def predictors(context: Context) -> list[str]:
    """The variables and interactions of the whole model."""
    return covariates(context, tuple(term.factors for term in context.model.terms))


def full_covariates(context: Context) -> list[str]:
    """What the exposure's last model is adjusted for."""
    return covariates(context, study_of(context.fitted).stages[-1])


def _covariate(context: Context, factor: Factor) -> str:
    column, *others = factor.variables
    is_own = others or is_condition(factor.expression.node)
    return variable_name(context, factor.expression if is_own else Expression(column, ColumnRef(column)))


def has_named_models(context: Context) -> bool:
    """A journal calls two models unadjusted and adjusted, and numbers them only if there are more."""
    return context.for_journal and len(study_of(context.fitted).stages) == 2


def full_model(context: Context) -> str:
    count = len(study_of(context.fitted).stages)
    key = "only" if count == 1 else "second" if has_named_models(context) else "numbered"
    return context.words(f"paper.model.{key}", number=count)


def adjustments(context: Context) -> list[str]:
    """What each model is adjusted for. A model that extends the one before it names only what it adds."""
    words, study = context.words, study_of(context.fitted)
    by_model = [covariates(context, terms) for terms in study.stages]
    if has_named_models(context):
        return [words("paper.model.included", covariates=context.words.in_full(by_model[1]))]
    sentences = [words("paper.model.crude", number=1) if len(by_model) > 1 else words("paper.note.crude")]
    for number, (before, own) in enumerate(pairwise(by_model), 2):
        added = [one for one in own if one not in before]
        is_extension = before and added and len(before) + len(added) == len(own)
        key = "paper.model.further" if is_extension else "paper.model.adjusted"
        sentences.append(words(key, number=number, covariates=words.in_full(added if is_extension else own)))
    return sentences


def adjusted_for(context: Context) -> list[str]:
    """A sentence on the full model's covariates, if it has any."""
    names = full_covariates(context)
    return [context.words("paper.note.adjusted", covariates=context.words.in_full(names))] if names else []


def outcome(context: Context) -> str:
    """What the study is about: the event, or an outcome that has several values."""
    return context.names.event if context.model.family.outcomes == 2 else context.names.outcome


def odds_of(context: Context) -> str:
    """What the odds are of: the event, a higher value of an ordinal outcome, or a multinomial outcome."""
    return context.names.outcome if context.model.is_multinomial else context.names.target(0)


def abbreviations(context: Context) -> list[str]:
    """The footnote that spells out CI and OR, in a language that abbreviates them."""
    return captions.applicable(context, "footnote", {"abbreviations": True})


def count_column(context: Context, has_cases: bool) -> Column:
    """One column for a group's counts: its cases and controls, or else its events."""
    words = context.words
    if has_cases:
        return Column(words("paper.subgroups.cases"), [words("part.cases"), words("part.controls")])
    return captions.events_column(context)


def count_cell(context: Context, has_cases: bool, counts: Array, weights: Array, equation: int) -> Cell:
    if has_cases:
        return numerals.combined("{}/{}", *map(numerals.whole, counts[::-1]))
    return captions.events_cell(context, counts, weights, equation)


def counting(context: Context, counts: Array) -> list[str]:
    """Footnotes that say if percentages are weighted, and if counts are means over imputed copies."""
    model, are_whole = context.model, np.allclose(counts, np.round(counts), 0, 1e-6)
    conditions = {
        "weighted": model.options.is_survey and not model.is_ordinal,
        "averaged": model.fitted.imputations and not are_whole,
    }
    return captions.applicable(context, "paper.note", conditions)
