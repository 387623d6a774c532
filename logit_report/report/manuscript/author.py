"""The last page, which the author deletes: what is still to be supplied or looked at."""

from __future__ import annotations

import re

from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.paper.flow import arms_in_flow
from logit_report.report.sections import summary
from logit_report.report.wording import captions, remarks
from logit_report.support.answers import is_scale

_PLAIN_WORD = re.compile(r"[^\W\d_]{5,}|[가-힣 ]+|age|sex|race|dose|pain|bmi", re.IGNORECASE)
_ADJECTIVE = re.compile(r"\w+(al|[^e]ed|ant|ive|ous|ese)")


def to_supply(context: Context) -> list[str]:
    """The items that no data file can supply, and the names that a reader would not understand."""
    model, kind = context.model, study_type(context.model).kind
    coded = [p for p in context.predictors if _is_coded(context, p)]
    lists = {
        "labels": _unlabelled(context),
        "formulas": [p.name for p in context.displayed if _reads_as_code(context, p)],
        "levels": [p.name for p in coded],
        "order": [p.name for p in context.predictors if _is_alphabetical(context, p)],
        "nouns": [p.name for p in context.predictors if _reads_badly(context, p)],
    }
    conditions = {
        "setting": True,
        "randomisation": kind == "trial",
        "by_arm": kind == "trial" and _has_unplaced_exclusions(context),
        "selection": kind == "case-control" and not model.options.matched,
        "matching": kind == "case-control" and model.options.matched,
        "weights": model.options.weights and not study_type(model).is_survey,
        "study": kind is None,
        "unit": context.unit in (None, context.words("manuscript.unit")) and kind != "case-control",
    }
    items = captions.applicable(context, "manuscript.author", conditions, count=model.dataset.nobs)
    example = next((f"{p.name}[{p.levels.labels[0]}]" for p in coded if p.levels), "")
    named = (
        context.words(f"manuscript.author.{key}", variables=some, example=example)
        for key, some in lists.items()
        if some
    )
    return [*items, *named]


def to_look_at(context: Context) -> list[str]:
    """The report's cautions, but for the rows left out, which Results has already counted."""
    counted = remarks.rows_left_out(context.names)
    return [caution for caution in summary.cautions(context) if caution not in counted]


def _has_unplaced_exclusions(context: Context) -> bool:
    """Whether the flow diagram excludes anyone without saying from which arm."""
    dataset = context.model.dataset
    placed = sum(dataset.incomplete_by_arm.values()) if arms_in_flow(context) else 0
    return dataset.rows_read - dataset.rows_used > placed


def _unlabelled(context: Context) -> list[str]:
    """The columns that appear under a name that may mean nothing to a reader."""
    dataset = context.model.dataset
    parts = [dataset.formula.outcome, *dataset.formula.expressions, *dataset.subgroups, *dataset.described]
    parts += [step.condition for step in dataset.steps if not step.words]
    vague = context.words("event.vague").split()
    shown = (name for part in parts if part.name not in dataset.labels for name in part.variables)
    return [
        name
        for name in dict.fromkeys(shown)
        if name not in dataset.labels and (name.lower() in vague or not _PLAIN_WORD.fullmatch(name))
    ]


def _reads_as_code(context: Context, predictor: Predictor) -> bool:
    """Whether a calculated variable, such as I(a / b), has no label and no usual name."""
    is_calculated = not predictor.expression.column and predictor.name not in context.model.dataset.labels
    return is_calculated and bool(re.search(r"\w\(|\*| [-+/] ", context.names.predictor(predictor)))


def _is_coded(context: Context, predictor: Predictor) -> bool:
    """Whether a variable's categories appear as bare numbers or letters."""
    shown = [
        context.names.level(predictor.expression, label)
        for label in (predictor.levels.labels if predictor.levels else ())
    ]
    is_bare = all(text.isdigit() or (len(text) == 1 and text.isascii()) for text in shown)
    return bool(shown) and is_bare and not context.names.is_yes_no(predictor)


def _is_alphabetical(context: Context, predictor: Predictor) -> bool:
    """Whether only their spelling has ordered three or more categories and chosen their reference."""
    options, variable = context.model.options, context.model.dataset.variables.get(predictor.name)
    is_chosen = predictor.name in (*options.levels, *options.reference) or predictor.expression.categorical
    if variable is None or variable.order != "spelling" or is_chosen:
        return False
    return len(variable.levels or ()) > 2 and not is_scale(variable.levels or ())


def _reads_badly(context: Context, predictor: Predictor) -> bool:
    """Whether a label is no noun: an adjective such as "Married", or a question that sentences leave out."""
    label, in_sentence = context.names.predictor(predictor), context.names.in_sentence(predictor.expression)
    is_left_out = in_sentence == predictor.name and not label.lower().startswith(in_sentence.lower())
    return is_left_out or (context.names.is_yes_no(predictor) and bool(_ADJECTIVE.fullmatch(label)))
