"""The report's sections, tables and figures, by the names that users ask for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from logit_report.errors import LogitReportError, require_choice
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Document, Element, Section
from logit_report.report.document.table import Table
from logit_report.report.paper import contents as paper
from logit_report.report.sections import (
    appendix,
    design,
    diagnostics,
    effects,
    equation,
    goodness,
    methods,
    nomogram,
    odds,
    performance,
    performance_charts,
    probabilities,
    sample,
    summary,
)
from logit_report.report.tables import characteristics
from logit_report.report.wording.names import printable
from logit_report.support.progress import track

S = TypeVar("S", bound=Context)

SECTIONS: dict[str, Callable[[Context], Iterable[Element]]] = {
    "summary": summary.blocks,
    "odds_ratios": odds.blocks,
    "data": sample.blocks,
    "design": design.blocks,
    "effects": effects.blocks,
    "fit": goodness.blocks,
    "performance": performance.blocks,
    "diagnostics": diagnostics.blocks,
    "methods": methods.blocks,
    "appendix": appendix.blocks,
}
TABLES: dict[str, Callable[[Context], Table]] = {
    "odds_ratios": odds.main_table,
    "coefficients": odds.coefficients_table,
    "characteristics": characteristics.characteristics_table,
    "tests": effects.tests_table,
    "effects": effects.effects_table,
    "fit": goodness.statistics_table,
    "global_tests": goodness.global_tests_table,
    "performance": performance.performance_table,
    "classification": performance.classification_table,
    "collinearity": diagnostics.collinearity_table,
    "linearity": diagnostics.linearity_table,
    "influence": diagnostics.influence_table,
    "equation": equation.equation_table,
    "covariance": appendix.covariance_table,
    "history": appendix.history_table,
    "crosscheck": appendix.crosscheck_table,
}


def report(context: Context, title: str | None, sections: Sequence[str] | None) -> Document:
    if isinstance(sections, str) or (sections is not None and not len(sections)):
        raise LogitReportError("sections= takes a list, such as ['summary', 'odds_ratios'].")
    offered = SECTIONS
    if context.model.options.exposure:  # the paper's set, though any other section can be asked for
        offered = SECTIONS | paper.SECTIONS
        sections, title = sections or paper.usual_sections(context), title or paper.title(context)
    for key in sections or ():
        require_choice("sections", key, offered)
    title = title or context.words("title.report", outcome=context.names.outcome)
    chosen = {key: offered[key] for key in sections or SECTIONS}
    outputs = outputs_of(list(chosen), is_paper=bool(context.model.options.exposure))
    require_honoured(context.requests, outputs, "these sections")
    made = _with_details_last(built(context, chosen, "section"))
    return Document(printable(title), printable(context.results.formula), made)


def outputs_of(sections: Sequence[str] | None, is_paper: bool) -> list[str]:
    """These sections, or the usual ones, by the names that say which choices they honour."""
    if not is_paper:
        return list(sections or SECTIONS)
    return [f"{key}:paper" for key in sections or paper.SECTIONS]


def _with_details_last(sections: list[Section]) -> list[Section]:
    """Where there is an appendix, the diagnostics keep their verdict and give it their tables and plot."""
    by_key = {section.key: section for section in sections}
    if {"diagnostics", "appendix"} <= by_key.keys():
        verdict, *details = by_key["diagnostics"].blocks
        by_key["diagnostics"] = replace(by_key["diagnostics"], blocks=[verdict])
        by_key["appendix"] = replace(by_key["appendix"], blocks=[*details, *by_key["appendix"].blocks])
    return list(by_key.values())


def built(context: S, builders: Mapping[str, Callable[[S], Iterable[Element]]], titles: str) -> list[Section]:
    """`titles` is where the catalogue has the sections' titles."""
    blocks = {key: list(builders[key](context)) for key in track(builders, "Sections")}
    return [Section(key, context.words(f"{titles}.{key}"), some) for key, some in blocks.items() if some]


def table(context: Context, name: str) -> Table:
    """A table that stands alone must itself say what separates, and what was merged or left out."""
    tables = TABLES | design.TABLES | paper.TABLES
    require_choice("name", name, tables)
    require_honoured(context.requests, [f"{name}:table"], f"the table {name!r}")
    made = tables[name](context)
    unsaid = [note for note in context.notes if note not in " ".join(made.notes)]
    if context.check and name != "crosscheck":
        unsaid.append(summary.status(context))
    return replace(made, notes=[*made.notes, *unsaid])


def chart(context: Context, name: str) -> Chart:
    makers: dict[str, Callable[[], Chart | None]] = {
        "forest": partial(odds.forest, context),
        "roc": partial(performance_charts.roc_chart, context),
        "calibration": partial(performance_charts.calibration_chart, context),
        "decision_curve": partial(performance_charts.decision_chart, context),
        "influence": partial(diagnostics.influence_chart, context),
        "nomogram": partial(nomogram.nomogram_chart, context),
        "history": partial(appendix.history_chart, context),
    }
    if has_groups(context.model):
        makers["groups"] = partial(design.groups_chart, context)
    makers |= {key: partial(make, context) for key, make in paper.FIGURES.items()}
    for predictor in context.predictors:
        makers[f"probability:{predictor.name}"] = partial(probabilities.probability_chart, context, predictor)
    for predictor in filter(odds.is_curved, context.displayed):
        makers[f"curve:{predictor.name}"] = partial(odds.curve, context, predictor)
    require_choice("name", name, makers)
    require_honoured(context.requests, [name], f"the figure {name!r}", has_notes=False)
    if (made := makers[name]()) is None:
        raise LogitReportError(
            f"The figure {name!r} would be empty, or too crowded to read. Use table() instead."
        )
    return made
