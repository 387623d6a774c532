"""The report's Methods: one paragraph to paste, which is true of this very fit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from logit_report.estimation.gaps import Need
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.registry import SECTIONS
from logit_report.report.sections import design, performance
from logit_report.report.wording import captions, remarks
from logit_report.report.wording.forms import covariate_forms
from logit_report.support.notes import Note
from logit_report.version import VERSION


@SECTIONS.register("methods", place=90, honours=["interval", "bootstrap"])
def blocks(context: Context) -> Iterator[Element]:
    judged = performance.methods_sentences(context) if context.model.provides(Need.PROBABILITIES) else []
    level = context.words("methods.level", level=context.numerals.confidence)
    yield Paragraph(
        " ".join([*_specification(context), *estimation(context), level, *judged, *software(context)])
    )


def _specification(context: Context) -> list[str]:
    """The model, its variables and their coding."""
    model, names, options = context.model, context.names, context.model.options
    references = [
        names.setting(Setting(p, 0)) for p in context.predictors if p.levels and not names.is_yes_no(p)
    ]
    conditions = {
        "model": True,
        "terms": model.terms,
        "no_intercept": not model.design.coding.intercept,
        "references": references,
        "counts": options.counts,
    }
    opening = captions.applicable(
        context,
        "methods",
        conditions,
        model=captions.model_name(context),
        outcome=captions.outcome_phrase(context),
        count=model.dataset.nobs,
        terms=list(map(names.term_in_sentence, model.terms)),
        references=references,
        name=names.variable(options.counts or ""),
    )
    checks = {"proportional_odds": model.is_ordinal and context.checks.proportional_odds.p_value >= 0}
    return [*opening, *model_terms(context), *captions.applicable(context, "methods", checks)]


def model_terms(context: Context) -> list[str]:
    """The forms of the model's variables, and how curves and interactions were tested."""
    model, entries = context.model, context.estimates.entries
    tests = {
        "nonlinearity": any(entry.nonlinearity for entry in entries),
        "interactions": any(entry.interactions for entry in entries),
    }
    return [
        *covariate_forms(context.names, model.design.factors),
        *captions.applicable(context, "methods", tests),
    ]


def estimation(context: Context) -> list[str]:
    """The observations used, the design, and the estimates with their tests and intervals."""
    model, names, notes = context.model, context.names, notes_of_fit(context)
    details = {
        "within_group": model.dataset.formula.group,
        "no_lonely": "strata" in model.figures and not any(note.key == "lonely" for note in notes),
        "weighted_percent": model.options.is_survey,
        "aliased": not model.estimable.all(),
    }
    return [
        *remarks.rows_left_out(names),
        *design.methods(context),
        context.words(remarks.without_survey(names, f"estimation.{model.method.name}")),
        *remarks.worded(notes, names, "methods.note"),
        *special_cases(context, details),
        *captions.inference(context, in_past=True),
    ]


def notes_of_fit(context: Context) -> list[Note]:
    model = context.model
    return [*model.notes, *(model.variance.notes if captions.has_errors(context) else ())]


def special_cases(context: Context, others: Mapping[str, object]) -> list[str]:
    """The sentences under `methods` that only some fits need. `others` are the caller's own conditions."""
    model, dataset = context.model, context.model.dataset
    conditions = {
        "offset": model.options.offset,
        "subpopulation": study_type(model).is_survey and dataset.rows_outside + dataset.rows_incomplete > 0,
        **others,
        "separated": model.separation,
        "separated_profile": model.separation and model.provides(Need.LR_TESTS),
    }
    offset = context.names.variable(model.options.offset or "")
    return captions.applicable(context, "methods", conditions, name=offset)


def software(context: Context) -> list[str]:
    found = [context.words("methods.software", version=VERSION)]
    if (verdict := context.verdict()).status == "agrees":
        is_whole = verdict.complete and "std_error" in set(verdict.table["quantity"])
        found.append(context.words("methods.checked" if is_whole else "methods.partly_checked"))
    return found
