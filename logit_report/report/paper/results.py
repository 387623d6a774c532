"""The paragraphs of Results, which the report and the manuscript share."""

from __future__ import annotations

import re
from collections.abc import Iterator

from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.paper import findings, flow, labels, risks
from logit_report.report.paper.phrases import among
from logit_report.report.tables import characteristics
from logit_report.report.wording import captions, numerals

_MOST_OUTCOMES = 6  # A sentence lists at most so many values of the outcome.


def association(context: Context) -> list[str]:
    return [*findings.association(context), *risks.risk_sentences(context)]


def sample(context: Context) -> list[str]:
    return [flow.sample_sentence(context), *_informative_sets(context), *_outcomes(context)]


def _informative_sets(context: Context) -> Iterator[str]:
    figures = context.model.figures
    if figures.get("uninformative_sets"):
        key = "paper.results.whole_sets" if captions.has_cases(context) else "paper.results.mixed_sets"
        yield context.words(key, count=int(figures["sets"]))


def _outcomes(context: Context) -> Iterator[str]:
    """How common the outcome was. In a case-control study that was chosen, and is no finding."""
    model, words, study = context.model, context.words, study_type(context.model)
    counts, shares = model.dataset.frequency, model.dataset.weights / model.dataset.weights.sum()
    if study.is_case_control or len(counts) > _MOST_OUTCOMES:
        return

    def percent(code: int) -> str:
        key = "paper.results.weighted_percent" if model.options.is_survey else "paper.results.percent"
        return words(key, percent=numerals.percent(shares[code]))

    if len(counts) == 2:
        # Only an event can be said to have occurred. Without follow-up, the outcome may be a state.
        is_event = context.names.event in re.findall(r":(\S+)", words("event.nouns"))
        key = (
            "present"
            if study.kind == "cross-sectional"
            else "events"
            if study.kind or is_event
            else "recorded"
        )
        yield words(
            f"paper.results.{key}", event=labels.outcome(context), count=counts[1], percent=percent(1)
        )
        return
    outcome, codes = model.dataset.formula.outcome, model.dataset.outcome.natural
    values = [context.names.level_in_sentence(outcome, label) for label in model.dataset.outcome.labels]
    each = [
        words("paper.results.share", value=values[k], count=round(counts[k]), percent=percent(k))
        for k in codes
    ]
    yield words(
        "paper.results.outcomes", outcome=context.names.outcome, shares=each, figure=cite_figure("outcomes")
    )


def characteristics_of(context: Context, names_differences: bool = True) -> Iterator[str]:
    """A pointer to Table 1 and, where that has P values, what differs between its columns."""
    described, words = characteristics.description(context), context.words
    yield words("paper.results.table", table=cite_table("characteristics"))
    if not names_differences or context.test not in ("p", "statistic"):
        return
    tests = zip(described.characteristics, described.tests, strict=True)
    differing = [one.subject for one, test in tests if test.p_value < 1 - context.level]
    if variables := [labels.name(context, one.expression) for one in differing if one.predictor]:
        yield words(
            "paper.results.differed", variables=variables, between=_between(context, described.grouping)
        )


def _between(context: Context, grouping: Grouping | None) -> str:
    words = context.words
    if grouping is None:
        key = "yes_no" if context.names.has_yes_no_outcome else "outcomes"
        return words(
            f"paper.between.{'cases' if captions.has_cases(context) else key}", by=context.names.event
        )
    is_yes_no = not grouping.cut_points and among(context, grouping, 1).kind in ("yes", "no")
    return words(
        "paper.between.yes_no" if is_yes_no else "paper.between.groups", by=labels.by(context, grouping)
    )
