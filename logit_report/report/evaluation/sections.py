"""An evaluation's sections, in the order of TRIPOD's items for a validation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from logit_report.inference.performance.metrics import miscalibrated
from logit_report.report.document.chart import MOST_SERIES
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Bullets, Element, Figures, Paragraph
from logit_report.report.evaluation.charts import calibration_chart, decision_chart, roc_chart
from logit_report.report.evaluation.page import Page
from logit_report.report.evaluation.tables import (
    characteristics_table,
    classification_table,
    original_figures,
    outcomes_table,
    performance_table,
    threshold_table,
)
from logit_report.report.sections import performance
from logit_report.report.sections.performance import design_key, figure_cell
from logit_report.report.wording import captions, numerals
from logit_report.version import VERSION

ENOUGH = 100  # A validation is usually asked to have so many observations of each outcome.


def _summary(page: Page) -> Iterator[Element]:
    context, measure = page.context, page.discrimination
    datasets = {"original": context.model.dataset, "new": page.sample.dataset}
    sizes = {name: captions.size_phrase(context, one, page.is_binary) for name, one in datasets.items()}
    question = "same_question" if page.is_of_fitted_rows else "question"
    yield Paragraph(page.say(question, outcome=captions.outcome_phrase(context), **sizes), "lead")
    key = measure if page.is_binary or measure == "concordance" else "mean_auc"
    findings = []
    if page.shown(measure).values:
        was = figure_cell(context, original_figures(page), measure)
        findings.append(page.say(f"found.{key}", new=page.shown(measure), original=was))
    # On its own rows a model is well calibrated by construction, which is no finding.
    if not page.is_of_fitted_rows:
        key = "found.mean_slope" if context.model.is_multinomial else "found.calibration_slope"
        slope = _finding(page, "calibration_slope", key)
        findings += filter(None, map(" ".join, (_level_findings(page), slope)))
    yield Bullets(context.words("summary.findings"), findings)
    if page.sample.estimator:
        yield Paragraph(page.say("found.brackets"), "aside")
    cautions = list(page.notes)
    if (fewest := int(page.sample.dataset.frequency.min())) < ENOUGH:
        cautions.append(page.say("few_events", count=fewest, enough=ENOUGH))
    if np.isnan(page.figures["calibration_slope"]):
        cautions.append(page.say("no_slope"))
    if cautions:
        yield Bullets(context.words("summary.cautions"), cautions, "caution")


def _level_findings(page: Page) -> Iterator[str]:
    """Whether the probabilities are right on average: the event's, or each of several outcomes'."""
    if not page.has_risks:
        return
    if page.is_binary:
        yield from _finding(page, "observed_expected", "found.observed_expected")
        return
    ratios = {code: figures["observed_expected"] for code, figures in page.by_outcome.items()}
    codes, named = [code for code in ratios if np.isfinite(ratios[code])], page.context.names.outcome_value
    first, last = min(codes, key=ratios.__getitem__), max(codes, key=ratios.__getitem__)
    low, high = (numerals.fixed(ratios[code], 2) for code in (first, last))
    yield page.say("found.ratios", low=low, high=high, first=named(first), last=named(last))
    if page.sample.estimator:
        sides = miscalibrated(page.sample, codes, page.context.level)
        for side, some in sides.items():
            yield page.say(f"verdict.outcomes_{side}", outcomes=list(map(named, some)))
        if not sides:
            yield page.say("verdict.observed_expected_unclear")


def _finding(page: Page, name: str, key: str) -> Iterator[str]:
    """State a figure whose ideal value is 1, and then what its interval shows."""
    if page.shown(name).values:
        yield page.say(key, value=page.shown(name))
        if side := side_of_one(page.figures, name):
            yield page.say("verdict.reversed" if side == "reversed" else f"verdict.{name}_{side}")


def side_of_one(figures: Mapping[str, float], name: str) -> str | None:
    """On which side of the ideal value, 1, a figure's interval lies. Without an interval it is None."""
    low, high = figures[f"{name}_low"], figures[f"{name}_high"]
    if np.isnan(low):
        return None
    return "reversed" if high < 0 else "above" if low > 1 else "below" if high < 1 else "unclear"


def _methods(page: Page) -> Iterator[Element]:
    context, model, dataset = page.context, page.context.model, page.sample.dataset
    names, sampling = context.names, design_key(context, page.sample)
    roles = {role: names.variable(name) for role, name in dataset.options.roles.items()}
    applicable = {
        "model": True,
        "terms": model.terms,
        "averaged": model.options.group,
        "complete": True,
        page.discrimination if page.has_risks else "case_control": True,
        "one_against_rest": not page.is_binary,
        "calibration": page.has_risks,
        "benefit": page.has_risks,
        "weights": "weights" in roles,
        "weighted" if sampling == "weights" else sampling: page.sample.estimator,
        "newcombe": page.has_risks and page.sample.is_independent,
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
    dataset, table = page.sample.dataset, cite_table("characteristics")
    rows = page.say("rows", read=dataset.rows_read, used=dataset.rows_used, table=table)
    yield Paragraph(" ".join([rows, *page.notes]))
    yield characteristics_table(page)


def _performance(page: Page) -> Iterator[Element]:
    yield performance_table(page)
    if not page.is_binary:
        yield outcomes_table(page)
    if len(page.results.outcomes) <= MOST_SERIES:
        yield Figures([roc_chart(page), calibration_chart(page)] if page.has_risks else [roc_chart(page)])
    else:
        yield Paragraph(page.context.words("performance.no_charts"), "aside")


def _decisions(page: Page) -> Iterator[Element]:
    if len(page.results.outcomes) <= MOST_SERIES and page.has_risks:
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
    keys = ("source", "definitions", "size", "differences", "discussion")
    yield Bullets(page.say("to_add.title"), [page.say(f"to_add.{key}") for key in keys])


SECTIONS: dict[str, Callable[[Page], Iterator[Element]]] = {
    "summary": _summary,
    "methods": _methods,
    "participants": _participants,
    "performance": _performance,
    "decisions": _decisions,
    "to_add": _to_add,
}
