"""Which set of tables, figures and paragraphs a study gets."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from logit_report.estimation.model import FittedModel
from logit_report.inference.propensity.scores import arms_of
from logit_report.inference.results.evaluation import Validation
from logit_report.inference.study_type import study_type
from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.elements import Document
from logit_report.report.manuscript import (
    case_control,
    choices,
    design,
    exposure,
    prediction,
    propensity,
    risk_factors,
    trial,
)
from logit_report.report.manuscript.joint_effects import joint_parts
from logit_report.report.manuscript.parts import Parts, assemble
from logit_report.report.manuscript.sensitivity import sensitivity_parts
from logit_report.report.paper.flow import rows_are_people
from logit_report.report.wording.names import printable


def usual_choices(model: FittedModel, is_validated: bool = False) -> dict[str, str]:
    """Journals expect P values in Table 1, except in a trial, where any imbalance is known to be chance."""
    if is_validated:  # Table 1 then describes two sets of rows, which TRIPOD compares without tests.
        return {}
    return {"test": "none" if study_type(model).kind == "trial" else "p"}


def manuscript(
    context: Context,
    title: str | None = None,
    *,
    validation: Validation | None = None,
    sensitivity: Mapping[str, FittedModel] | None = None,
) -> Document:
    if context.propensity:
        arms_of(context.fitted)  # It refuses, with the reason, a fit that has no propensity analysis.
    predicts = validation is not None or study_type(context.model).kind == "prediction"
    honoured = choices.of_one_model(predicts=predicts, has_exposure=bool(context.model.options.exposure))
    require_honoured(context.requests, honoured, "this manuscript")
    context = for_journal(context)
    parts = prediction.parts(context, validation) if predicts else _own_set(context) + joint_parts(context)
    if sensitivity:
        parts += sensitivity_parts(context, sensitivity)
    return assemble(context, replace(parts, title=printable(title or _with_design(context, parts.title))))


def for_journal(context: Context) -> Context:
    """Rows without a name are called participants, except in clusters, where they may be visits."""
    words = copy(context.words)
    if words.unit is None and rows_are_people(context):
        words.unit = words("manuscript.unit")
    return replace(context, words=words, for_journal=True)


def _own_set(context: Context) -> Parts:
    study = study_type(context.model)
    if context.propensity:
        return propensity.parts(context)
    if study.kind == "trial":
        return trial.parts(context)
    if not context.model.options.exposure:
        return risk_factors.parts(context)
    return case_control.parts(context) if study.is_case_control else exposure.parts(context)


def _with_design(context: Context, title: str) -> str:
    """Reporting guidelines ask that the title name the design."""
    key = f"manuscript.subtitle.{design.kind(context)}"
    return context.words(key, title=title) if key in context.words else title
