"""The paper that has no one exposure, and asks which of several factors go with the outcome."""

from __future__ import annotations

from dataclasses import replace

from logit_report.errors import LogitReportError
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.table import Table
from logit_report.report.manuscript import exposure, factor_findings
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import labels, methods, results
from logit_report.report.paper.phrases import Lead
from logit_report.report.sections import odds
from logit_report.report.sections.methods import model_terms
from logit_report.report.tables.characteristics import characteristics_table
from logit_report.report.tables.forest import MOST_FOREST_ROWS
from logit_report.report.wording import captions


def parts(context: Context) -> Parts:
    words, outcome = context.words, labels.outcome(context)
    if not context.estimates.entries:
        raise LogitReportError("A manuscript needs a model with at least one predictor. Add it right of ~.")
    figures = exposure.flow(context) if context.model.dataset.rows_outside else []
    forest = _forest(context)
    cited = [cite_table("odds_ratios"), *(cite_figure(chart.name) for chart in forest)]
    lead = Lead(words("paper.results.adjusted") if context.estimates.is_adjusted else "", cited)
    found = [*factor_findings.crude(context), *separation(context), *factor_findings.adjusted(context, lead)]
    # Only a curve that Results cites is drawn.
    curved = [p for p in context.displayed if cite_figure(f"curve:{p.name}") in " ".join(found)]
    figures += [*forest, *filter(None, (odds.curve(context, predictor) for predictor in curved))]
    sample = [*results.sample(context), *results.characteristics_of(context, names_differences=False)]
    return Parts(
        words("manuscript.title.factors", outcome=outcome),
        paragraphs(methods.description(context), _analysis(context)),
        paragraphs(sample, found),
        [characteristics_table(context), ratios_table(context)],
        figures,
    )


def ratios_table(context: Context) -> Table:
    key = "manuscript.title.both_ratios" if context.estimates.has_crude else "manuscript.title.ratios"
    return replace(odds.main_table(context), title=context.words(key, outcome=labels.odds_of(context)))


def _forest(context: Context) -> list[Chart]:
    chart = odds.forest(context) if context.estimates.is_adjusted else None
    if not chart or len(chart.categories) > MOST_FOREST_ROWS:
        return []
    fields = {"outcome": labels.odds_of(context), "level": context.numerals.confidence}
    return [replace(chart, caption=context.words("manuscript.title.forest", **fields))]


def _analysis(context: Context) -> list[str]:
    described = [labels.name(context, part) for part in context.model.dataset.described]
    opening, *ratios = captions.applicable(
        context,
        "manuscript.factors",
        {"model": True, "both": context.estimates.is_adjusted, "described": described},
        model=methods.model_name(context),
        outcome=labels.odds_of(context),
        level=context.numerals.confidence,
        variables=context.words.in_full(labels.predictors(context)),
        others=context.words.in_full(described),
    )
    return [opening, *methods.outcome_coding(context), *ratios, *model_terms(context)]
