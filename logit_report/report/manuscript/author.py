"""The last page, which the author deletes: what is still to be supplied or looked at."""

from __future__ import annotations

import re

from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.sections import summary
from logit_report.report.wording import captions, remarks

_PLAIN_WORD = re.compile(r"[^\W\d_]{5,}|[가-힣 ]+|age|sex|race|dose|pain|bmi", re.IGNORECASE)


def to_supply(context: Context) -> list[str]:
    """The items that no data file can supply, and the names that a reader would not understand."""
    model, kind = context.model, study_type(context.model).kind
    unlabelled, coded = _unlabelled(context), _coded(context)
    conditions = {
        "setting": True,
        "randomisation": kind == "trial",
        "selection": kind == "case-control" and not model.options.matched,
        "matching": kind == "case-control" and model.options.matched,
        "weights": model.options.weights and not study_type(model).is_survey,
        "study": kind is None,
        "unit": context.unit in (None, context.words("manuscript.unit")) and kind != "case-control",
        "labels": unlabelled,
        "levels": coded,
    }
    fields = {"variables": unlabelled, "coded": coded, "count": model.dataset.nobs}
    return captions.applicable(context, "manuscript.author", conditions, **fields)


def to_look_at(context: Context) -> list[str]:
    """The report's cautions, but for the rows left out, which Results has already counted."""
    counted = remarks.rows_left_out(context.names)
    return [caution for caution in summary.cautions(context) if caution not in counted]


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


def _coded(context: Context) -> list[str]:
    """The variables whose categories appear as bare numbers."""
    names = context.names
    return [
        predictor.name
        for predictor in context.predictors
        if predictor.levels
        and not names.is_yes_no(predictor)
        and all(names.level(predictor.expression, label).isdigit() for label in predictor.levels.labels)
    ]
