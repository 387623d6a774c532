"""The closing sections: the cross-check, and the tables that SPSS prints, in its order."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from logit_report.inference.estimates.predictors import cross_tabulate
from logit_report.inference.performance.calibration import hosmer_lemeshow
from logit_report.inference.performance.sample import fitted_rows
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.sections.goodness import global_tests_table, statistics_table
from logit_report.report.sections.performance import classification_table
from logit_report.report.tables.coefficients import textbook_table
from logit_report.report.tables.odds_ratios import odds_ratio_table
from logit_report.report.tables.plain import plain_table
from logit_report.report.textbook.inference import kind_of
from logit_report.report.textbook.lesson import Lesson, lowered
from logit_report.report.textbook.model import coding_table
from logit_report.report.wording import captions, numerals, remarks

_MOST_CODED = 12  # A variable with more indicators than this is left out of the table of codings.


def agreement(lesson: Lesson) -> Iterator[Element]:
    yield Paragraph(f"{lesson.text('agreement')} {remarks.verdict_sentence(lesson.verdict(), lesson.names)}")


def tables(lesson: Lesson) -> Iterator[Element]:
    """A table that an earlier section has shown is not repeated."""
    is_binary = lesson.model.family.outcomes == 2
    yield lesson.say("tables")
    yield _case_summary(lesson)
    if "coding" not in lesson.sections:
        yield coding_table(lesson)
    if (codings := _category_codings(lesson)).rows:
        yield codings
    if (tests := global_tests_table(lesson)).rows:
        yield tests
    yield statistics_table(lesson)
    if is_binary:
        yield from _hosmer_lemeshow(lesson)
    if not (is_binary and "classification" in lesson.sections):
        yield classification_table(lesson)
    variables = textbook_table(lesson)
    yield replace(variables, title=lesson.text("variables"), notes=[variables.title + ".", *variables.notes])
    # Exp(B) is the odds ratio, except where several columns share a variable.
    if any(kind_of(lesson, slope) == "entangled" for slope in lesson.slopes):
        yield odds_ratio_table(replace(lesson, columns=["adjusted", "p"]))


def _case_summary(lesson: Lesson) -> Table:
    dataset = lesson.model.dataset
    used, read = dataset.rows_used, dataset.rows_read
    rows = [
        Row(lesson.text(name), [numerals.whole(count), numerals.percent(count / read)])
        for name, count in {"included": used, "excluded": read - used, "total": read}.items()
    ]
    notes = [lesson.words("data.grouped", count=dataset.nobs)] if dataset.nobs != used else []
    return plain_table(lesson, "lesson.cases", [Column(lesson.text("rows")), "n", "percent"], rows, notes)


def _category_codings(lesson: Lesson) -> Table:
    """Each level's count, and the value that it gives each of its variable's indicators."""
    names, pieces = lesson.names, lesson.model.design.coding.pieces
    categories = [p for p in lesson.predictors if p.levels and not p.is_indicator]
    rows, widest, notes = [], 0, [lesson.text("codings_note")]
    frequencies = cross_tabulate(lesson.fitted, [[p] for p in categories])
    for predictor, counts in zip(categories, frequencies, strict=True):
        assert predictor.levels
        coded = {
            pieces[c.column][0][1]: f"x{lowered(c.index)}"
            for c in lesson.slopes
            if len(pieces[c.column]) == 1 and pieces[c.column][0][0].expression == predictor.expression
        }
        if len(coded) > _MOST_CODED:
            notes[1:] = [lesson.text("codings_long", most=_MOST_CODED)]
        if not 0 < len(coded) <= _MOST_CODED:
            continue
        widest = max(widest, len(coded))
        rows.append(Row(names.predictor(predictor), [Cell(), *map(Cell, coded.values())], role="heading"))
        for level, label in enumerate(predictor.levels.labels):
            cells = list(map(numerals.whole, [counts[level].sum(), *(int(level == own) for own in coded)]))
            rows.append(Row(names.level(predictor.expression, label), cells, indent=1))
    columns = [Column(f"({k + 1})", group=lesson.text("parameter_coding")) for k in range(widest)]
    return plain_table(lesson, "lesson.codings", ["stub", "n", *columns], rows, notes)


def _hosmer_lemeshow(lesson: Lesson) -> Iterator[Table]:
    words, test = lesson.words, hosmer_lemeshow(fitted_rows(lesson.model.fitted), 1)
    if math.isnan(test.p_value):
        return
    rows = [Row(words("test.hosmer_lemeshow"), captions.test_cells(lesson, test))]
    notes = [lesson.text("hosmer_null")]
    yield plain_table(lesson, "lesson.hosmer", ["test", "chi_square", "df", "p"], rows, notes)
    rows = []
    groups = lesson.results.calibration()[["n", "events", "expected"]].to_numpy()
    for group, (count, events, expected) in enumerate(groups, 1):
        cells = [numerals.whole(count - events), numerals.fixed(count - expected, 3)]
        cells += [numerals.whole(events), numerals.fixed(expected, 3), numerals.whole(count)]
        rows.append(Row(str(group), cells))
    columns = [
        Column(lesson.text(name), group=lesson.names.outcome_in_sentence(code))
        for code in (0, 1)
        for name in ("observed", "expected")
    ]
    columns.append(Column(lesson.text("total")))
    yield Table(lesson.text("contingency"), lesson.text("group"), columns, rows, key="contingency")
