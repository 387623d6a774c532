"""Titles, headers and footnotes that the tables of estimates share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from logit_report.data.dataset import Dataset
from logit_report.inference.estimates.intervals import lacks_time_for_profiles
from logit_report.inference.estimates.main_table import Estimate, JointTest
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Table
from logit_report.report.wording import numerals, remarks
from logit_report.support.distributions import HypothesisTest
from logit_report.support.linalg import Array

BY_LIKELIHOOD = "†"


def odds_title(context: Context, scale: str = "odds") -> str:
    """A table's title. It names the event or the baseline, which no reader should have to guess."""
    dataset = context.model.dataset
    outcome = outcome_phrase(context)
    if group := dataset.formula.group:
        name = context.names.column_in_sentence(group)
        outcome = context.words("outcome.within", outcome=outcome, group=name)
    size = size_phrase(context, dataset, with_events=context.model.family.name == "binary")
    return context.words(f"title.{scale}", outcome=outcome, size=size)


def size_phrase(context: Context, dataset: Dataset, with_events: bool) -> str:
    """Such as "59 events in 189 births". The counts are rounded, since under imputation they are means."""
    if with_events and has_cases(context):
        controls, cases = map(round, dataset.frequency)
        return context.words("title.size_cases", cases=cases, controls=controls)
    key = "title.size_binary" if with_events else "title.size"
    return context.words(key, events=round(dataset.frequency[1]), count=dataset.nobs)


def has_cases(context: Context) -> bool:
    """Whether the two outcomes are cases and controls, whose numbers were chosen and so are not risks."""
    return context.model.family.outcomes == 2 and study_type(context.model).is_case_control


def outcome_phrase(context: Context) -> str:
    model, names = context.model, context.names
    if context.for_journal and model.family.outcomes == 2 and not model.options.trials:
        return names.event
    if names.has_bare_outcome:
        return names.outcome  # Everyone reads 1 as the event.
    return context.words(
        "outcome.trials" if model.options.trials else f"outcome.{model.family.name}",
        outcome=names.outcome,
        event=names.outcome_value(1),
        base=names.outcome_value(0),
        order=" < ".join(map(names.outcome_value, range(model.family.outcomes))),
        trials=names.variable(model.options.trials or ""),
    )


def model_name(context: Context) -> str:
    model = context.model
    if model.options.matched:
        return context.words("family.conditional")
    section = "mixed_family" if model.dataset.formula.group else "family"
    return context.words(f"{section}.{model.family.name}")


def methods(context: Context, intervals: bool = True) -> list[str]:
    """How the estimates, their errors, and the tests and intervals were obtained."""
    sentences = remarks.estimation(context.names)
    if has_errors(context):
        sentences += remarks.covariance(context.names)
    return sentences + inference(context, intervals)


def inference(context: Context, intervals: bool = True, in_past: bool = False) -> list[str]:
    """How the tests and intervals were obtained, if there are any."""
    by_likelihood = "penalised" if context.model.method.is_penalised else "profile"
    kind = by_likelihood if context.estimates.interval == "profile" else "wald"
    if kind == "wald" and not has_errors(context):
        return []
    if in_past:
        return applicable(context, "methods", {kind: True, "score_for_several": has_score_tests(context)})
    return [context.words(f"method.{kind}" if intervals else f"method.{kind}_tests")]


def has_score_tests(context: Context) -> bool:
    """Whether a score test stands in for Wald's in the main table, as it does for a factor under clusters."""
    entries = context.estimates.entries
    tests = [test for e in entries for test in (e.test, e.nonlinearity, *e.interactions.values()) if test]
    return any(test.result.is_score for test in tests)


def has_errors(context: Context) -> bool:
    """Whether any coefficient has a standard error. Under complete separation none has."""
    return not np.isnan(context.model.estimates[1]).all()


def reading_aids(context: Context) -> list[str]:
    """What a reader must know of the model to understand any of its estimates."""
    return remarks.conditioning(context.names) + remarks.knots(context.names)


def footnotes(context: Context, content: Sequence[str], table: Table) -> list[str]:
    """A table's notes: its own `content`, and then what is true of every table of estimates.

    A manuscript leaves the latter to its Methods.
    """
    if context.for_journal:
        return list(filter(None, [" ".join(content).strip(), *cell_notes(context, table)]))
    has_intervals = any(column.parts for column in table.columns)
    sentences = [*content, *reading_aids(context), *methods(context, has_intervals)]
    paragraphs = [" ".join(sentences).strip(), *cell_notes(context, table), *context.separation]
    return list(filter(None, [*paragraphs, " ".join(context.aliasing), " ".join(context.reading)]))


def cell_notes(context: Context, table: Table) -> list[str]:
    """Notes that explain the dagger and the word "undetermined", if any cell of the table has them."""
    words, texts, notes = context.words, {cell.text for row in table.rows for cell in row.cells}, []
    if any(BY_LIKELIHOOD in text for text in texts):
        notes.append(BY_LIKELIHOOD + words("footnote.by_likelihood"))
    tells_analyst = not context.for_journal and context.estimates.interval == "wald"
    if context.estimates.has_unprofiled:
        notes.append(words("footnote.unprofiled_infinite"))
    elif tells_analyst and lacks_time_for_profiles(context.model):
        notes.append(words("footnote.unprofiled"))
    if words("table.undetermined") in texts:
        notes.append(words("footnote.undetermined"))
    return notes


def applicable(context: Context, section: str, conditions: Mapping[str, object], **fields: Any) -> list[str]:
    """The sentences of this section of the catalogue whose conditions hold."""
    keys = [for_reader(context, f"{section}.{key}") for key, holds in conditions.items() if holds]
    return [sentence for key in keys if (sentence := context.words(key, **fields))]


def for_reader(context: Context, key: str) -> str:
    """A journal gets the entry of the same key under `journal`, if there is one. It may be empty."""
    return f"journal.{key}" if context.for_journal and f"journal.{key}" in context.words else key


def row_name(context: Context, key: str) -> str:
    """A statistic's label. The number of observations is just N in a journal, or if `unit=` names them."""
    is_n = key == "statistic.nobs" and (context.unit or context.for_journal)
    return context.words("column.n" if is_n else key)


def marked(cell: Cell, result: Estimate | JointTest) -> Cell:
    return cell.marked(BY_LIKELIHOOD) if result.by_likelihood else cell


def interval_column(context: Context, name: str) -> Column:
    limits = (context.words(f"part.{side}", level=context.numerals.confidence) for side in ("low", "high"))
    return Column(context.numerals.interval_title(name), [name, *limits])


def limits_column(context: Context) -> Column:
    title = context.words("column.interval", level=context.numerals.confidence)
    return Column(title, interval_column(context, "").parts[1:])


def events_column(context: Context) -> Column:
    words = context.words
    if context.model.is_ordinal:
        return Column(words("column.n"))
    return Column(words("column.events"), [words(f"part.{part}") for part in ("events", "n", "percent")])


def events_cell(context: Context, counts: Array, weights: Array, equation: int) -> Cell:
    """Events, total and percentage of one group, from its counts and weighted counts of each outcome."""
    total = numerals.whole(counts.sum())
    if context.model.is_ordinal or not counts.any():
        return total
    share = numerals.percent(weights[equation + 1] / weights.sum())
    return numerals.combined("{}/{} ({})", numerals.whole(counts[equation + 1]), total, share)


def status_column(context: Context, name: str) -> Column:
    """The column of the "cases" or of the "controls", which a case-control study has in place of events."""
    words = context.words
    return Column(words(f"column.{name}"), [words(f"part.{name}"), words("part.percent")])


def reference_cell(context: Context) -> Cell:
    """The reference group's ratio, which is 1."""
    return Cell(context.words("table.reference"), (1.0,))


def p_cell(context: Context, test: Estimate | JointTest) -> Cell:
    return marked(context.numerals.p(test.p_value), test)


def test_name(context: Context, test: str) -> str:
    is_penalised = test == "lr" and context.model.method.is_penalised
    return context.words("test.penalised" if is_penalised else f"test.{test}")


def test_columns(context: Context, group: str = "") -> list[Column]:
    return [Column(context.words(f"column.{name}"), group=group) for name in ("chi_square", "df", "p")]


def test_cells(context: Context, test: HypothesisTest) -> list[Cell]:
    return [numerals.fixed(test.statistic, 2), numerals.whole(test.df), context.numerals.p(test.p_value)]


def missing_cell(context: Context, estimate: Estimate) -> Cell:
    return Cell(context.words("table.undetermined" if estimate.estimable else "table.not_estimable"))
