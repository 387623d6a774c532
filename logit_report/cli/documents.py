"""The command's tables, pages and figures: which goes into a file of each format, and which is printed."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import logit_report as lr
from logit_report.api.fitted import Fit
from logit_report.errors import LogitReportError
from logit_report.options.of_presentation import Choices
from logit_report.report import contents
from logit_report.report.choices import LAYOUTS, requests_in, require_honoured
from logit_report.report.output import Output
from logit_report.report.registry import ESTIMATES, FIGURES, SECTIONS, TABLES, Part, honoured_by
from logit_report.report.writers.files import checked_target, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".pdf", ".svg", ".eps", ".tif", ".tiff")
_TABLE_SUFFIXES = (".txt", ".md", ".tex")  # These hold no figures, so they get the table and not the report.


def require_choices_honoured(given: argparse.Namespace, choices: Choices) -> None:
    if len(given.formulas) > 1 and given.exposure:
        raise LogitReportError(
            "--exposure takes one formula, the full model. Give its other models with --adjust."
        )
    # Looking up a table or figure also refuses a wrong name before the fit.
    if (requests := requests_in(choices)) or given.table or given.figure:
        require_honoured(requests, [*_honoured(given), *_honoured_by_manuscript(given)], "these outputs")


def _honoured_by_manuscript(given: argparse.Namespace) -> list[str]:
    if not given.manuscript:
        return []
    from logit_report.report.manuscript import choices

    if len(given.formulas) > 1:
        return choices.of_several_models(given.style)
    predicts = bool(given.validation) or given.study == "prediction"
    return choices.of_one_model(predicts=predicts, has_exposure=bool(given.exposure))


def _honoured(given: argparse.Namespace) -> Collection[str]:
    """List the choices that change any of what the command is to print or write."""
    if len(given.formulas) > 1:
        from logit_report.report.tables.comparison import honoured

        return honoured(given.style)
    if given.figure:
        return FIGURES.named(given.figure, "figure").honours
    if given.table:
        return TABLES.named(given.table, "table").honours
    if given.textbook:
        return [*ESTIMATES, "columns", "threshold"]
    parts: list[Part[Any]] = [TABLES[_table_name(given)]]
    formats = set() if given.load else {Path(path).suffix.lower() for path in given.output}
    if ".json" in formats and not given.sections:  # It holds the numbers of every section.
        parts += SECTIONS.values()
    if given.sections or formats - {*_TABLE_SUFFIXES, ".csv", ".json"}:
        parts += contents.sections_named(given.sections, bool(given.exposure)).values()
    return honoured_by(parts)


def of_fits(fits: Sequence[Fit], given: argparse.Namespace, choices: Choices) -> str:
    """Write the files, and return the text to print."""
    fit, title = fits[0], given.title
    if given.figure:
        return _drawn(fit.figure(given.figure, **choices), given.output)
    comparison = lr.compare(*fits, **choices) if len(fits) > 1 else None
    if comparison:
        table = comparison.table(title=title)
    else:
        style: Choices = {"style": "textbook"} if given.textbook else {}
        table = fit.table(_table_name(given), title=title, **style | choices)

    @cache
    def page() -> Output:
        if comparison:
            return comparison.report(title=title)
        if given.textbook:
            own = ("sections", "answers", "standardise", "learning_rate")
            return fit.textbook(title=title, **{name: getattr(given, name) for name in own}, **choices)
        return fit.report(title=title, sections=given.sections, **choices)

    wants_page = given.textbook or given.sections
    for path in given.output:
        suffix = Path(path).suffix.lower()
        if given.table or (given.load and not wants_page) or suffix == ".json":
            table.save(path)
        elif suffix == ".csv" and not comparison:  # Its coefficients need no whole report.
            fit.report(sections=["odds_ratios"], **choices).save(path)
        else:
            (table if suffix in _TABLE_SUFFIXES and not wants_page else page()).save(path)
    if given.textbook and not given.output:
        print("The lesson is a page: add -o lesson.html to write it.", file=sys.stderr)
    return str(page() if given.sections and not given.output else table)


def write_manuscript(
    fits: Sequence[Fit], sensitivity: Mapping[str, Fit], given: argparse.Namespace, choices: Choices
) -> None:
    additions = {"validation": given.validation, "sensitivity": sensitivity}
    additions = {name: value for name, value in additions.items() if value}
    study: Any = lr.compare(*fits) if len(fits) > 1 else fits[0]
    manuscript = study.manuscript(title=given.title, **additions, **choices | {"strict": False})
    for path in given.manuscript:
        manuscript.save(path)


def of_evaluation(evaluation: lr.Evaluation, given: argparse.Namespace, choices: Mapping[str, Any]) -> str:
    """Write the files, and return the text to print."""
    if given.figure:
        return _drawn(evaluation.figure(given.figure, **choices), given.output)
    if given.table or not given.output:
        written = printed = evaluation.table(given.table or "performance", title=given.title, **choices)
    else:
        written = evaluation.report(title=given.title, **choices)
        conventions = {name: value for name, value in choices.items() if name not in requests_in(choices)}
        printed = evaluation.table(title=given.title, **conventions)
    for path in given.output:
        written.save(path)
    return str(printed)


def _table_name(given: argparse.Namespace) -> str:
    """With an exposure, its models are printed, unless a flag asks for a layout of the main table."""
    if given.table or given.propensity:
        return str(given.table or "propensity")
    is_about_covariates = given.textbook or given.columns or given.style in LAYOUTS
    return "models" if given.exposure and not is_about_covariates else "odds_ratios"


def _drawn(figure: Figure, paths: Sequence[str]) -> str:
    """Write the figure, and return its caption, which the files do not hold."""
    for path in paths:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=Path(path).suffix[1:].lower())
        write_atomically(checked_target(path, FIGURE_SUFFIXES, []), buffer.getvalue())
    return str(figure.chart.caption)  # type: ignore[attr-defined]
