"""Builds the report, or one table or figure, from what is registered under the names that were asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.gaps import Need
from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Document, Element, Paragraph, Section
from logit_report.report.document.table import Table
from logit_report.report.registry import (
    EXPOSURE_SECTIONS,
    FIGURES,
    SECTIONS,
    TABLES,
    Part,
    Registry,
    honoured_by,
)
from logit_report.report.sections import odds  # noqa: F401  # The main table then needs no other module.
from logit_report.report.wording import remarks
from logit_report.report.wording.names import printable
from logit_report.report.writers.finishing import chart_with_capitals
from logit_report.support.progress import track

S = TypeVar("S", bound=Context)
T = TypeVar("T")


def report(context: Context, title: str | None, sections: Sequence[str] | None) -> Document:
    has_exposure = bool(context.model.options.exposure)
    parts = sections_named(sections, has_exposure)
    require_honoured(context.requests, honoured_by(parts.values()), "these sections")
    made = built(context, {key: partial(_blocks, part) for key, part in parts.items()}, "section")
    if sections and not made:
        raise LogitReportError(f"This fit has nothing to show in the sections {list(sections)}.")
    made = _with_details_last(made)
    if sections is None:
        made = [replace(section, is_optional=section.key == "appendix") for section in made]
    return Document(printable(title or _title(context)), printable(context.results.formula), made)


def _title(context: Context) -> str:
    if context.model.options.exposure:
        from logit_report.report.paper.contents import title

        return title(context)
    return context.words("title.report", outcome=context.names.outcome)


def sections_named(names: Sequence[str] | None, has_exposure: bool) -> dict[str, Part[Iterable[Element]]]:
    """The registrations of the sections with these names, or of the usual ones if `names` is None."""
    if names is None:
        return dict(EXPOSURE_SECTIONS if has_exposure else SECTIONS)
    if isinstance(names, str) or not len(names):
        raise LogitReportError("sections= takes a list, such as ['summary', 'odds_ratios'].")
    offered = {**SECTIONS, **EXPOSURE_SECTIONS} if has_exposure else SECTIONS
    for name in names:
        require_choice("sections", name, offered)
    return {name: offered[name] for name in names}


def _blocks(part: Part[Iterable[Element]], context: Context) -> Iterable[Element]:
    reasons = remarks.gaps(context.names, *part.needs)
    return [Paragraph(reasons[0])] if reasons else part.build(context)


def _with_details_last(sections: list[Section]) -> list[Section]:
    """Move the diagnostics' tables and plot to the appendix, if there is one. Their verdict stays."""
    by_key = {section.key: section for section in sections}
    if {"diagnostics", "appendix"} <= by_key.keys():
        verdict, *details = by_key["diagnostics"].blocks
        by_key["diagnostics"] = replace(by_key["diagnostics"], blocks=[verdict])
        by_key["appendix"] = replace(by_key["appendix"], blocks=[*details, *by_key["appendix"].blocks])
    return list(by_key.values())


def built(context: S, builders: Mapping[str, Callable[[S], Iterable[Element]]], titles: str) -> list[Section]:
    """The sections that are not empty. `titles` is where the catalogue has their titles."""
    blocks = {key: list(builders[key](context)) for key in track(builders, "Sections")}
    return [Section(key, context.words(f"{titles}.{key}"), some) for key, some in blocks.items() if some]


def table(context: Context, name: str) -> Table:
    """A table that stands alone must itself say what separates, and what was merged or left out."""
    made = _one(TABLES, context, name)
    unsaid = [note for note in context.notes if note not in " ".join(made.notes)]
    if context.check and name != "crosscheck":
        unsaid.append(remarks.verdict_sentence(context.verdict(), context.names))
    return replace(made, notes=[*made.notes, *unsaid])


def chart(context: Context, name: str) -> Chart:
    if (made := _one(FIGURES, context, name)) is None:
        raise LogitReportError(
            f"The figure {name!r} would be empty, or too crowded to read. Use table() instead."
        )
    if Need.PROBABILITIES in FIGURES.named(name).needs:
        made = replace(made, caption=" ".join([made.caption, *context.chosen_cases]))
    return chart_with_capitals(made, context.words)


def _one(registry: Registry[T], context: Context, name: str) -> T:
    part, kind = registry.named(name), registry.kind
    if part.needs_rows and not context.has_rows:
        offered = ", ".join(key for key, other in registry.items() if not other.needs_rows)
        raise LogitReportError(
            f"A saved model has no rows, so its only {kind}s are {offered}. For {name!r}, fit the model "
            "again, or judge it on new rows with evaluate()."
        )
    for need in part.needs:
        context.model.require(need)
    require_honoured(context.requests, part.honours, f"the {kind} {name!r}", has_notes=kind == "table")
    return part.build(context, *_member(part, context, name))


def _member(part: Part[Any], context: Context, name: str) -> list[Any]:
    """What follows the colon in a name such as "probability:age", if the part is such a family."""
    if not part.each:
        return []
    members = {f"{name.partition(':')[0]}:{key}": member for key, member in part.each(context).items()}
    if not members:
        raise LogitReportError(f"This model has no variable for {name!r}.")
    require_choice("name", name, members)
    return [members[name]]
