"""The paragraphs of Results, which the report and the manuscript share."""

from __future__ import annotations

from collections.abc import Iterator

from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.paper import findings, flow, labels, risks
from logit_report.report.paper.phrases import among
from logit_report.report.tables import characteristics
from logit_report.report.wording import captions, numerals

_MOST_OUTCOMES = 6  # A sentence lists at most this many values of the outcome.


def association(context: Context) -> list[str]:
    return [*findings.association(context), *risks.risk_sentences(context)]


def sample(context: Context) -> list[str]:
    return [flow.sample_sentence(context), *_informative_sets(context), *outcomes(context)]


def _informative_sets(context: Context) -> Iterator[str]:
    figures = context.model.figures
    if figures.get("uninformative_sets"):
        key = "paper.results.whole_sets" if captions.has_cases(context) else "paper.results.mixed_sets"
        yield context.words(key, count=int(figures["sets"]))


def outcomes(context: Context) -> Iterator[str]:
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
        has_occurred = study.kind or context.names.event in words.pairs("event.nouns").values()
        key = "present" if study.kind == "cross-sectional" else "events" if has_occurred else "recorded"
        yield words(f"paper.results.{key}", event=context.names.event, count=counts[1], percent=percent(1))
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
    if variables := [labels.variable_name(context, one.expression) for one in differing if one.predictor]:
        yield words(
            "paper.results.differed", variables=variables, between=_between(context, described.grouping)
        )


def _between(context: Context, grouping: Grouping | None) -> str:
    """What the columns of Table 1 are. Without a grouping, they are the outcome's values."""
    if grouping:
        is_yes_no = among(context, grouping, 1).kind in ("yes", "no")
        key, by = "answers" if is_yes_no else "groups", labels.by(context, grouping)
    else:
        key, by = "yes_no" if context.names.has_yes_no_outcome else "outcomes", context.names.event
        key = "cases" if captions.has_cases(context) else key
    return context.words(f"paper.between.{key}", by=by)
