"""An evaluation's sections, in the order of TRIPOD's items for a validation."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from logit_report.report.document.chart import MOST_SERIES
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Bullets, Element, Figures, Paragraph
from logit_report.report.evaluation.charts import calibration_chart, decision_chart, roc_chart
from logit_report.report.evaluation.page import Page
from logit_report.report.evaluation.tables import (
    characteristics_table,
    classification_table,
    outcomes_table,
    performance_table,
    threshold_table,
)
from logit_report.report.sections import performance
from logit_report.report.sections.performance import figure_cell
from logit_report.report.wording import captions
from logit_report.version import VERSION

_ENOUGH = 100  # observations of each outcome, the usual least for a validation
_VERY_FEW = 30


def _summary(page: Page) -> Iterator[Element]:
    context, original, measure = page.context, page.results.original_performance(), page.discrimination
    fields = {
        "outcome": captions.outcome_phrase(context),
        "original": captions.size_phrase(context, context.model.dataset, page.is_binary),
    }
    yield Paragraph(
        page.say(
            "question", new=captions.size_phrase(context, page.sample.dataset, page.is_binary), **fields
        ),
        "lead",
    )
    key = measure if page.is_binary or measure == "concordance" else "mean_auc"
    findings = []
    if page.shown(measure).values:
        was = figure_cell(context, original.filter([measure]), measure)
        findings.append(page.say(f"found.{key}", new=page.shown(measure), original=was))
    for name in ("observed_expected", "calibration_slope"):
        if page.shown(name).values:
            findings.append(
                " ".join([page.say(f"found.{name}", value=page.shown(name)), *_verdict(page, name)])
            )
    yield Bullets(context.words("summary.findings"), findings)
    if page.sample.sampling != "unknown":
        yield Paragraph(page.say("found.brackets"), "aside")
    cautions = list(page.notes)
    if (fewest := int(page.sample.dataset.frequency.min())) < _ENOUGH:
        keys = ["few_events", "very_few_events"] if fewest < _VERY_FEW else ["few_events"]
        cautions.insert(0, " ".join(page.say(key, count=fewest, enough=_ENOUGH) for key in keys))
    if np.isnan(page.figures["calibration_slope"]):
        cautions.append(page.say("no_slope"))
    if cautions:
        yield Bullets(context.words("summary.cautions"), cautions, "caution")


def _verdict(page: Page, name: str) -> list[str]:
    """What the interval says about the ideal value, which is 1."""
    low, high = page.figures[f"{name}_low"], page.figures[f"{name}_high"]
    if np.isnan(low):
        return []
    if name == "calibration_slope" and high < 0:
        return [page.say("verdict.reversed")]
    return [page.say(f"verdict.{name}_{'above' if low > 1 else 'below' if high < 1 else 'unclear'}")]


def _methods(page: Page) -> Iterator[Element]:
    context, model, dataset = page.context, page.context.model, page.sample.dataset
    names, sampling = context.names, page.sample.sampling
    roles = {role: names.variable(name) for role, name in dataset.options.roles.items()}
    applicable = {
        "model": True,
        "terms": model.terms,
        "averaged": model.options.group,
        "complete": True,
        page.discrimination: True,
        "one_against_rest": not page.is_binary,
        "calibration": True,
        "benefit": True,
        "weights": "weights" in roles,
        sampling: sampling != "unknown",
        "software": True,
    }
    fields = {
        "model": context.words(f"family.{model.family.name}"),
        "outcome": captions.outcome_phrase(context),
        "count": model.dataset.nobs,
        "terms": list(map(names.term, model.terms)),
        "weights": roles.get("weights"),
        "cluster": roles.get("cluster"),
        "level": context.numerals.confidence,
        "version": VERSION,
    }
    yield Paragraph(" ".join(captions.applicable(context, "evaluation.methods", applicable, **fields)))


def _participants(page: Page) -> Iterator[Element]:
    dataset = page.sample.dataset
    rows = page.say(
        "rows", read=dataset.rows_read, used=dataset.rows_used, table=cite_table("characteristics")
    )
    yield Paragraph(" ".join([rows, *page.notes]))
    yield characteristics_table(page)


def _performance(page: Page) -> Iterator[Element]:
    yield performance_table(page)
    if not page.is_binary:
        yield outcomes_table(page)
    if len(page.results.outcomes) <= MOST_SERIES:
        yield Figures([roc_chart(page), calibration_chart(page)])
    else:
        yield Paragraph(page.context.words("performance.no_charts"), "aside")


def _decisions(page: Page) -> Iterator[Element]:
    if len(page.results.outcomes) <= MOST_SERIES:
        keys = ["benefit"] if page.is_binary else ["benefit", "benefit_each"]
        yield Paragraph(" ".join(page.say(key, figure=cite_figure("decision_curve")) for key in keys))
        yield Figures([decision_chart(page)])
    if len(page.results.outcomes) <= performance.MOST_CLASSIFIED:
        yield classification_table(page)
    else:
        yield Paragraph(page.context.words("performance.no_classification"), "aside")
    if page.is_binary:
        yield threshold_table(page)


def _to_add(page: Page) -> Iterator[Element]:
    items = [
        page.say(f"to_add.{key}") for key in ("source", "definitions", "size", "differences", "discussion")
    ]
    yield Bullets(page.say("to_add.title"), items)


SECTIONS: dict[str, Callable[[Page], Iterator[Element]]] = {
    "summary": _summary,
    "methods": _methods,
    "participants": _participants,
    "performance": _performance,
    "decisions": _decisions,
    "to_add": _to_add,
}
