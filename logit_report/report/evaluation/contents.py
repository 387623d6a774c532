"""An evaluation's report, tables and figures, by the names that users ask for them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from logit_report.errors import LogitReportError
from logit_report.report.choices import require_honoured
from logit_report.report.document.chart import MOST_SERIES, Chart
from logit_report.report.document.elements import Document, Section
from logit_report.report.document.table import Table
from logit_report.report.evaluation.page import Page
from logit_report.report.evaluation.sections import SECTIONS
from logit_report.report.registry import EVALUATION_FIGURES, EVALUATION_TABLES, honoured_by
from logit_report.report.wording.names import printable
from logit_report.report.writers.finishing import chart_with_capitals
from logit_report.version import VERSION


def report(page: Page, title: str | None) -> Document:
    require_honoured(page.context.requests, honoured_by(EVALUATION_TABLES.values()), "an evaluation's report")
    sections = [Section(key, page.say(f"section.{key}"), list(made(page))) for key, made in SECTIONS.items()]
    title = title or page.say("title", outcome=page.context.names.outcome)
    return Document(printable(title), printable(page.results.formula), sections)


def table(page: Page, name: str) -> Table:
    """A table that stands alone must itself say what was left out."""
    part = EVALUATION_TABLES.named(name)
    require_honoured(page.context.requests, part.honours, f"the table {name!r}")
    made = part.build(page)
    return replace(made, notes=[*made.notes, *filter(None, [" ".join(page.notes)])])


def chart(page: Page, name: str) -> Chart:
    part = EVALUATION_FIGURES.named(name)
    require_honoured(page.context.requests, part.honours, f"the figure {name!r}", has_notes=False)
    if len(page.results.outcomes) > MOST_SERIES:
        raise LogitReportError(f"There are too many outcomes to plot. {name}() gives the numbers.")
    return chart_with_capitals(part.build(page), page.context.words)


def record(page: Page) -> dict[str, Any]:
    results, level, dataset = page.results, page.context.level, page.sample.dataset
    return {
        "version": VERSION,
        "formula": results.formula,
        "family": results.family,
        "outcomes": results.outcomes,
        "level": level,
        "threshold": page.threshold,
        "rows": {"read": dataset.rows_read, "used": dataset.rows_used, "missing": dict(dataset.missing)},
        "notes": page.notes,
        "performance": page.figures,
        "by_outcome": {results.outcomes[code]: figures for code, figures in page.by_outcome.items()},
        "original_performance": results.original_performance(),
        "characteristics": results.characteristics(),
        "calibration": results.calibration(level=level),
        "calibration_curve": results.calibration_curve(level=level),
        "classification": results.classification(page.threshold).to_dict("split"),
        "decision_curve": results.decision_curve(level=level),
    }
