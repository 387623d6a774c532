"""The paper that has no one exposure, and asks which of several factors go with the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from logit_report.errors import LogitReportError
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.manuscript import exposure, factor_findings
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import labels, methods, results
from logit_report.report.paper.phrases import Lead
from logit_report.report.sections import odds
from logit_report.report.tables.characteristics import characteristics_table
from logit_report.report.tables.forest import MOST_FOREST_ROWS
from logit_report.report.wording import captions


def parts(context: Context) -> Parts:
    words, outcome = context.words, labels.outcome(context)
    if not context.estimates.entries:
        raise LogitReportError("A manuscript needs a model with at least one predictor. Add it right of ~.")
    key = "manuscript.title.both_ratios" if context.estimates.has_crude else "manuscript.title.ratios"
    table = replace(odds.main_table(context), title=words(key, outcome=labels.odds_of(context)))
    figures = exposure.flow(context) if context.model.dataset.rows_outside else []
    forest = list(_forest(context))
    cited = [cite_table("odds_ratios"), *(cite_figure(chart.name) for chart in forest)]
    lead = Lead(words("paper.results.adjusted") if context.estimates.is_adjusted else "", cited)
    found = [*factor_findings.crude(context), *separation(context), *factor_findings.adjusted(context, lead)]
    # Only a curve that Results cites is drawn.
    curved = [p for p in context.displayed if cite_figure(f"curve:{p.name}") in " ".join(found)]
    figures += [*forest, *filter(None, (odds.curve(context, predictor) for predictor in curved))]
    sample = [*results.sample(context), *results.characteristics_of(context, names_differences=False)]
    return Parts(
        words("manuscript.title.factors", outcome=outcome),
        paragraphs(methods.description(context), analysis(context)),
        paragraphs(sample, found),
        [characteristics_table(context), table],
        figures,
    )


def _forest(context: Context) -> Iterator[Chart]:
    chart = odds.forest(context) if context.estimates.is_adjusted else None
    if chart and len(chart.categories) <= MOST_FOREST_ROWS:
        yield replace(
            chart,
            caption=context.words(
                "manuscript.title.forest", outcome=labels.odds_of(context), level=context.numerals.confidence
            ),
        )


def analysis(context: Context) -> Iterator[str]:
    model, words, entries = context.model, context.words, context.estimates.entries
    fields = {"outcome": labels.odds_of(context), "level": context.numerals.confidence}
    yield words("manuscript.factors.model", model=methods.model_name(context), **fields)
    yield from methods.outcome_coding(context)
    conditions = {"both": context.estimates.is_adjusted, "described": model.dataset.described}
    yield from captions.applicable(
        context,
        "manuscript.factors",
        conditions,
        variables=labels.in_full(
            context, labels.covariates(context, tuple(term.factors for term in model.terms))
        ),
        others=labels.in_full(context, [labels.name(context, part) for part in model.dataset.described]),
    )
    yield from methods.covariate_forms(context, model.design.factors)
    tests = {
        "nonlinearity": any(entry.nonlinearity for entry in entries),
        "interactions": any(entry.interactions for entry in entries),
    }
    yield from captions.applicable(context, "methods", tests)
