"""The Methods, and what only the author can add to them."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.report.evaluation.sections import ENOUGH
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.paper import labels, methods
from logit_report.report.sections.performance import design_key
from logit_report.report.wording import captions
from logit_report.report.wording.forms import covariate_forms


def development(study: Study) -> Iterator[str]:
    context, model = study.context, study.context.model
    if not study.page:
        yield from methods.description(context)
    yield study.say(
        "methods.developed" if study.page else "methods.model",
        model=methods.model_name(context),
        outcome=labels.outcome(context),
        predictors=context.words.in_full(labels.predictors(context)),
    )
    yield from methods.outcome_coding(context)
    yield from covariate_forms(context.names, model.design.factors)
    yield study.say("methods.ratios")


def assessment(study: Study) -> list[str]:
    context, page = study.context, study.page
    design = design_key(context, page.sample) if page else "unknown"
    is_youden = isinstance(context.threshold, str)
    applicable = {
        "bootstrap": study.is_corrected,
        "imputed": study.is_corrected and context.fitted.imputations,
        "validation": page,
        "complete": page and page.sample.dataset.rows_incomplete,
        "compared": page and context.test == "smd",
        "averaged": context.model.options.group,
        study.discrimination: True,
        "delong": study.is_binary
        and all(one._sample.copies[0].is_independent for one in study.sets.values()),
        "each": not study.is_binary,
        "calibration" if page else "own_calibration": True,
        "benefit": study.is_binary,
        "youden" if page else "own_youden": is_youden,
        "threshold": study.threshold and not is_youden,
        design: design not in ("independent", "unknown"),
    }
    units = "clusters" if context.model.options.cluster else "rows"
    resamples = study.say(f"methods.resamples_of_{units}", count=int(study.own.get("bootstrap", 0)))
    fields = {"resamples": resamples, "threshold": study.percentage}
    return captions.applicable(context, "prediction.methods", applicable, **fields)


def to_do(study: Study) -> Iterator[str]:
    yield study.say("author.selection" if study.is_corrected else "author.no_bootstrap")
    yield study.say("author.tripod")
    if not (page := study.page):
        return
    yield study.say("author.source")
    if (fewest := int(page.sample.dataset.frequency.min())) < ENOUGH:
        yield page.say("few_events", count=fewest, enough=ENOUGH)
    yield from page.doubts
