"""The first screen: the question, the findings in plain sentences, and what to be careful about."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.estimation.gaps import Need
from logit_report.formula.parser import quoted
from logit_report.inference.diagnostics.checks import HIGH_COOKS_DISTANCE, HIGH_INFLATION
from logit_report.inference.diagnostics.fit_statistics import events_per_parameter
from logit_report.inference.estimates.predictors import find_predictor
from logit_report.inference.estimates.univariable import of_described
from logit_report.report.context import Context
from logit_report.report.document.elements import Bullets, Element, Paragraph
from logit_report.report.registry import FINDINGS, RATIOS, SECTIONS
from logit_report.report.sections.diagnostics import clearly_curved
from logit_report.report.sections.performance import discrimination_sentence
from logit_report.report.wording import captions, numerals, remarks
from logit_report.report.wording.names import printable

_FEW_EVENTS = 10
_SMALL_ERROR = 0.002  # A log odds ratio this precise needs a third or fourth decimal.
_MANY_INCOMPLETE = 0.05


@SECTIONS.register("summary", place=10, honours=RATIOS)
def blocks(context: Context) -> Iterator[Element]:
    words, estimates = context.words, context.estimates
    fields = {"outcome": captions.outcome_phrase(context), "model": captions.model_name(context)}
    question = words("summary.question", count=context.model.dataset.nobs, **fields)
    yield Paragraph(" ".join([question, *_base_rate(context), *discrimination_sentence(context)]), "lead")
    found = [sentence for part in FINDINGS.values() for sentence in part.build(context)]
    if estimates.entries:
        yield Bullets(words("summary.ranked"), found)
        conditions = {
            "adjusted": estimates.is_adjusted,
            "overall": any(entry.interactions and estimates.overall(entry) for entry in estimates.entries),
        }
        aside = [*captions.applicable(context, "summary", conditions), *remarks.conditioning(context.names)]
        aside += [*remarks.pooling(context.names), words("summary.not_causes")]
        yield Paragraph(" ".join(aside), "aside")
    else:
        yield Paragraph(" ".join([words("footnote.no_predictors"), *found]))
    if found := cautions(context):
        yield Bullets(words("summary.cautions"), found, "caution")
    yield Paragraph(status(context), "aside")


def _base_rate(context: Context) -> list[str]:
    """How common each outcome is. Where the numbers of cases and controls were chosen, it says just those."""
    dataset, words, names = context.model.dataset, context.words, context.names
    if captions.has_cases(context):
        return [words("summary.cases", size=captions.size_phrase(context, dataset, with_events=True))]
    shares = [numerals.percent(weight / dataset.weights.sum()) for weight in dataset.weights]
    weighted = [words("summary.weighted")] if context.model.options.is_survey else []
    if len(shares) == 2:
        is_named = names.has_yes_no_outcome and dataset.formula.outcome.name in dataset.labels
        event = names.outcome if is_named else words("summary.event")
        fields = {"event": event, "count": round(dataset.frequency[1]), "percent": shares[1]}
        return [words("summary.base_rate", **fields), *weighted]
    parts = [
        words("summary.share", value=names.outcome_value(code), percent=shares[code])
        for code in dataset.outcome.natural
    ]
    return [words("summary.shares", shares=parts), *weighted]


def status(context: Context) -> str:
    """The cross-check in a line, if it agrees. The appendix then says the rest of how it was done."""
    verdict = context.verdict()
    if verdict.complete and verdict.status == "agrees":
        verdict = replace(verdict, notes=verdict.notes[:1])
    return remarks.verdict_sentence(verdict, context.names)


def cautions(context: Context) -> list[str]:
    words, model, checks = context.words, context.model, context.checks
    found = []
    if not context.for_journal and (verdict := context.verdict()).status == "differs":
        found.append(status(context) if verdict.is_explained else words("check.differs"))
    found += [*context.notes, *_incomplete(context)]
    if model.separation and model.provides(Need.FIRTH):
        found.append(words("caution.firth"))
    if (events := events_per_parameter(model.fitted)) < _FEW_EVENTS - 0.05:
        found.append(words("caution.few_events", events=numerals.fixed(events, 1)))
    if (p_value := checks.proportional_odds.p_value) < 1 - context.level:
        found.append(words("caution.proportional_odds", p=context.numerals.p_phrase(p_value)))
    found += [*_collinear(context), *_curved(context), *_small_steps(context)]
    if rows := [str(int(row)) for cook, *_, row in checks.influential if cook > HIGH_COOKS_DISTANCE]:
        found.append(words("caution.influential", rows=rows, limit=HIGH_COOKS_DISTANCE))
    return found


def _incomplete(context: Context) -> Iterator[str]:
    """Imputation brings back only those who lack a predictor, and cannot complete a table of counts."""
    model, dataset = context.model, context.model.dataset
    share = dataset.rows_incomplete / (dataset.rows_read - dataset.rows_outside)
    could_help = dataset.missing.keys() & set(dataset.formula.predictors)
    is_possible = not (model.fitted.imputations or remarks.has_grouped_rows(context.names))
    if share > _MANY_INCOMPLETE and could_help and is_possible:
        yield context.words("caution.incomplete", percent=numerals.percent(share))


def _small_steps(context: Context) -> Iterator[str]:
    """A journal's reader learns little from an odds ratio such as 1.0015."""
    every = [context.estimates, *of_described(context.estimates)] if context.for_journal else []
    entries = [entry for own in every for entry in own.entries if entry.comparisons]
    small = [e for e in entries if e.comparisons[0].per_unit and e.adjusted[0][0].error < _SMALL_ERROR]
    if small:
        variables = [context.names.in_sentence(entry.predictor.expression) for entry in small]
        yield context.words("caution.small_steps", variables=variables)


def _collinear(context: Context) -> Iterator[str]:
    model = context.model
    if not model.design.coding.intercept:  # The factors then mostly reflect the variables' means.
        return
    # Products and powers are correlated with their own variables by construction, and harmlessly so.
    alone = {p.terms[0] for p in context.predictors if len(p.terms) == 1}
    inflation = zip(model.terms, context.checks.inflation["adjusted_gvif"], strict=True)
    if inflated := [term for term, factor in inflation if term in alone and factor**2 > HIGH_INFLATION]:
        variables = list(map(context.names.term_in_sentence, inflated))
        yield context.words("caution.collinear", variables=variables)


def _curved(context: Context) -> Iterator[str]:
    """The exposure needs no caution, since it gets a spline of its own."""
    words, name_of = context.words, context.names.column_in_sentence
    curved = [name for name in clearly_curved(context) if name != context.model.options.exposure]
    has_few_values = context.checks.has_few_whole_values
    graded = [name for name in curved if has_few_values(find_predictor(name, context.predictors))]
    if measured := [name for name in curved if name not in graded]:
        yield words("caution.curved", variables=list(map(name_of, measured)))
    if graded:
        calls = [printable(f"C({quoted(name)})") for name in graded]
        yield words("caution.graded", variables=list(map(name_of, graded)), calls=calls)
