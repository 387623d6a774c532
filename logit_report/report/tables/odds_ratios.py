"""The main table: events, crude and adjusted odds ratios, a forest column and P values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from logit_report.errors import LogitReportError, require_choice
from logit_report.estimation.gaps import needs_rows
from logit_report.formula.learnt import bands_of
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.main_table import Entry, Estimate, JointTest
from logit_report.inference.estimates.univariable import crude_test, of_described
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, side_by_side, stacked
from logit_report.report.tables.forest import scale_for
from logit_report.report.wording import captions, numerals

COLUMNS = ("events", "crude", "adjusted", "forest", "p")
_RATIOS = ("crude", "adjusted", "forest")
_COUNTS = ("events", "cases", "controls")
# `resolved` turns the columns that users name into these. Their widths are in characters.
_WIDTHS = {"events": 14, "cases": 12, "controls": 12}
_WIDTHS |= {"crude": 18, "crude_p": 7, "adjusted": 18, "forest": 20, "p": 7}
# A column of `describe=` has a model of its own, whose only ratio and P are shown as the crude ones.
_OF_DESCRIBED = {"crude": "adjusted", "crude_p": "p"} | {name: name for name in _COUNTS}
_PAGE_WIDTH = 90  # A page has room for so many characters beside the labels.


@dataclass(frozen=True)
class _Line:
    """One row of the main table, before its columns are chosen.

    `place` is the number of its comparison within the `entry`, and None for a heading or a reference level.
    `cell` holds the levels whose events it counts, and `test` is the joint test that it shows.
    """

    entry: Entry
    label: str
    indent: int = 0
    place: int | None = None
    is_reference: bool = False
    cell: Sequence[Setting] = ()
    test: JointTest | None = None
    is_inestimable: bool = False

    @property
    def is_test(self) -> bool:
        """Whether it holds nothing but a P value, as an interaction's does."""
        return self.test is not None and self.indent > 0

    def row(self, cells: Sequence[Cell]) -> Row:
        is_heading = not (self.indent or self.is_inestimable) and self.place is None
        return Row(self.label, cells, self.indent, "heading" if is_heading else "body")


def odds_ratio_table(context: Context) -> Table:
    layout = Layout(context)
    chosen = layout.default_columns() if context.columns is None else resolved(context, context.columns)
    table = layout.table(chosen, stack=not layout.fits(chosen))
    notes = layout.notes(chosen, table)
    return replace(table, title=captions.odds_title(context), notes=notes, key="odds_ratios")


def resolved(context: Context, columns: Sequence[str]) -> list[str]:
    """Check the columns that a user names, and turn them into those that are laid out.

    A P is that of the ratio before it. A case-control study has cases and controls in place of events.
    """
    if isinstance(columns, str) or not len(columns):
        raise LogitReportError("columns= takes a list, such as ['adjusted', 'p'].")
    ratio = next((column for column in columns if column in _RATIOS), "adjusted")
    found = []
    for column in columns:
        require_choice("columns", column, COLUMNS)
        if column in ("events", "crude") and not context.has_rows:
            raise LogitReportError(needs_rows(f"The column {column!r}"))
        ratio = column if column in _RATIOS else ratio
        if column == "events" and captions.has_cases(context):
            found += ["cases", "controls"]
        else:
            found.append("crude_p" if (column, ratio) == ("p", "crude") else column)
    return list(dict.fromkeys(found))


class Layout:
    """The table's rows, from which any choice of columns can be filled in, for each equation."""

    def __init__(self, context: Context, ratio_name: str | None = None) -> None:
        usual = "column.adjusted" if context.estimates.is_adjusted else "column.ratio"
        self._ratio_name = ratio_name or context.words(usual)
        self._context, self._estimates, self._words = context, context.estimates, context.words
        self._equations = range(len(context.model.compared_outcomes))
        self._lines = [line for entry in self._estimates.entries for line in self._lines_of(entry)]

    @cached_property
    def _described(self) -> list[Layout]:
        """The columns of `describe=` are each laid out from a model of their own."""
        return [Layout(replace(self._context, estimates=own)) for own in of_described(self._estimates)]

    def default_columns(self) -> list[str]:
        """Every column that has something to show, or fewer if that lets the outcomes stand side by side."""
        layouts, for_journal = [self, *self._described], self._context.for_journal
        has_counts = any(one._estimates.frequency(e) for one in layouts for e in one._estimates.entries)
        crude = ["crude"] if self._estimates.has_crude or self._described else []
        if crude and (for_journal or self._described):
            crude.append("p")
        events, forest = ["events"] if has_counts else [], [] if for_journal else ["forest"]
        options = [*events, *crude, "adjusted", *forest, "p"], [*crude, "adjusted", "p"], ["adjusted", "p"]
        choices = [resolved(self._context, option) for option in options]
        return next(filter(self.fits, choices), choices[0])

    def fits(self, columns: Sequence[str]) -> bool:
        """Whether the outcomes can stand side by side."""
        count = len(self._equations)
        return count == 1 or count * sum(map(_WIDTHS.__getitem__, columns)) <= _PAGE_WIDTH

    def table(self, columns: Sequence[str], stack: bool) -> Table:
        headers = [self._column(name) for name in columns]
        # Where outcomes are stacked, the joint tests get a panel of their own at the end.
        keeps_tests = "p" in columns and not (stack and len(self._equations) > 1)
        parts = [self._part(columns, headers, equation, keeps_tests) for equation in self._equations]
        if len(parts) == 1:
            return parts[0]
        if "p" not in columns:
            return stacked(parts) if stack else side_by_side(parts)
        if not stack:
            tests = [line.row([self._joint_p(line.test)]) for line in self._lines]
            return side_by_side([*parts, Table("", "", [Column(self._words("column.joint_p"))], tests)])
        before = [Cell()] * columns.index("p")
        tested = [line for line in self._lines if line.test]
        tests = [Row(line.label, [*before, self._joint_p(line.test)], line.indent) for line in tested]
        return stacked([*parts, Table(self._words("table.all_outcomes"), "", headers, tests)])

    def notes(self, columns: Sequence[str], table: Table) -> list[str]:
        context, entries = self._context, self._estimates.entries
        first = [entry.comparisons[0] for entry in entries if entry.comparisons]
        is_adjusted, has_interactions = self._estimates.is_adjusted, any(e.interactions for e in entries)
        shows_crude = is_adjusted and "crude" in columns
        described = [own._context for own in self._described] if "crude" in columns else []
        partial = [
            self._words("name.with_count", name=_in_sentence(own)[0], count=own.model.dataset.nobs)
            for own in described
            if own.model.dataset.nobs < context.model.dataset.nobs
        ]
        has_counts = bool({"events", "cases"} & set(columns))
        has_yes_no = any(own.names.is_yes_no(p) for own in (context, *described) for p in own.displayed)
        has_p = "p" in columns
        conditions = {
            "abbreviations": set(_RATIOS) & set(columns),
            "no_predictors": not entries,
            "ordinal": context.model.is_ordinal,
            "adjusted": is_adjusted and {"adjusted", "forest", "p"} & set(columns),
            "no_intercept": entries and not context.model.design.coding.intercept,
            "crude_in_strata" if has_interactions else "crude": shows_crude,
            "described": described,
            "described_gaps": partial,
            "crude_conditional": shows_crude and context.model.options.matched,
            "per_one": any(is_per_unit(entry) and hides_its_step(context, entry) for entry in entries),
            "yes_no_events" if has_counts else "yes_no": has_yes_no,
            "curve": any(not c.per_unit and not c.value.predictor.levels for c in first),
            "strata": len(first) < len(entries),
            "weighted_events": has_counts and context.model.options.is_survey,
            "imputed_events": has_counts and context.fitted.imputations,
            "joint_outcomes": has_p and len(self._equations) > 1,
            "joint": has_p and any(map(self._has_joint_p, self._lines)),
            "score_for_several": has_p and captions.has_score_tests(context),
        }
        fields = {"variables": _in_sentence(context), "partial": partial}
        return captions.footnotes(
            context, captions.applicable(context, "footnote", conditions, **fields), table
        )

    def _lines_of(self, entry: Entry) -> Iterator[_Line]:
        names, predictor = self._context.names, entry.predictor
        is_one_row, label = is_per_unit(entry) or names.is_yes_no(predictor), _label(self._context, entry)
        if entry.is_inestimable and (entry.interactions or self._context.model.options.matched):
            yield _Line(entry, label, is_inestimable=True)  # It has no crude ratio either.
            return
        if is_one_row and not entry.interactions:
            yield _Line(entry, label, place=0, cell=[entry.comparisons[0].value], test=entry.test)
            return
        yield _Line(entry, label, test=entry.test)
        for stratum, group in groupby(enumerate(entry.comparisons), lambda item: item[1].stratum):
            places = {comparison.value: place for place, comparison in group}
            where = ", ".join(map(names.stratum, stratum))
            if is_one_row:
                ((value, place),) = places.items()
                yield _Line(entry, where, 1, place, cell=(value, *stratum))
                continue
            if stratum:
                yield _Line(entry, where, 1)
            reference = entry.comparisons[0].reference
            for value in _in_order([reference, *places]):
                shown = names.value(value), 2 if stratum else 1, places.get(value)
                yield _Line(entry, *shown, value == reference, (value, *stratum))
        if entry.nonlinearity:
            yield _Line(entry, self._words("table.nonlinearity"), 1, test=entry.nonlinearity)
        for other, test in entry.interactions.items():
            label = self._words("table.interaction", other=names.in_sentence(other.expression))
            yield _Line(entry, label, 1, test=test)

    def _part(
        self, names: Sequence[str], columns: Sequence[Column], equation: int, keeps_tests: bool
    ) -> Table:
        lines = [line for line in self._lines if not line.is_test or keeps_tests]
        rows = [line.row([self._cell(name, line, equation) for name in names]) for line in lines]
        for alone in self._described if "crude" in names else ():
            shown = [_OF_DESCRIBED.get(name) for name in names]
            rows += [
                line.row([alone._cell(name, line, equation) if name else Cell() for name in shown])
                for line in alone._lines
            ]
        title = self._context.names.against_baseline(equation)
        return Table(title, self._words("column.stub"), columns, rows)

    def _column(self, name: str) -> Column:
        words, context = self._words, self._context
        if name == "p":
            return Column(words("column.p"))
        if name == "crude_p":
            return Column(words("column.p"), [words("part.crude_p")])
        if name == "events":
            return captions.events_column(context)
        if name in ("cases", "controls"):
            return captions.status_column(context, name)
        crude = words("column.crude_conditional" if context.model.options.matched else "column.crude")
        column = captions.interval_column(context, crude if name == "crude" else self._ratio_name)
        if name != "forest":
            return column
        marks = (self._cell(name, line, equation) for line in self._lines for equation in self._equations)
        return replace(column, scale=scale_for(value for mark in marks for value in mark.values))

    def _cell(self, name: str, line: _Line, equation: int) -> Cell:
        if name in _COUNTS:
            return self._counts(name, line, equation)
        if name in ("p", "crude_p"):
            return self._p(line, equation, is_crude=name == "crude_p")
        if name == "forest":
            return Cell(values=self._cell("adjusted", line, equation).values)
        if line.is_inestimable:
            return Cell(self._words("table.not_estimable"))
        if line.is_reference:
            return captions.reference_cell(self._context)
        if line.place is None:
            return Cell()
        estimates = self._estimates.crude(line.entry) if name == "crude" else line.entry.adjusted
        return ratio_cell(self._context, estimates[equation][line.place])

    def _counts(self, name: str, line: _Line, equation: int) -> Cell:
        frequency = self._estimates.frequency(line.entry)
        if not frequency or not line.cell:
            return Cell()
        counts, weights = (table[tuple(int(setting.value) for setting in line.cell)] for table in frequency)
        if name == "events":
            return captions.events_cell(self._context, counts, weights, equation)
        code = int(name == "cases")
        share = weights[code] / frequency[1][..., code].sum()
        return numerals.count_and_percent(counts[code], share)

    def _p(self, line: _Line, equation: int, is_crude: bool) -> Cell:
        if line.place is not None:
            estimates = self._estimates.crude(line.entry) if is_crude else line.entry.adjusted
            estimate = estimates[equation][line.place]
            return captions.p_cell(self._context, estimate) if estimate.estimable else Cell()
        if not self._has_joint_p(line) or (is_crude and line.is_test):
            return Cell()
        return self._joint_p(crude_test(self._estimates, line.entry) if is_crude else line.test)

    def _has_joint_p(self, line: _Line) -> bool:
        """Whether the column of P values holds this row's joint test. Several outcomes have theirs apart.

        A variable with one comparison and one coefficient would only repeat that row's P value.
        """
        is_repeat = len(line.entry.comparisons) == 1 and line.entry.test.result.df <= 1
        return line.test is not None and len(self._equations) == 1 and not is_repeat

    def _joint_p(self, test: JointTest | None) -> Cell:
        return captions.p_cell(self._context, test) if test and test.result.df else Cell()


def is_per_unit(entry: Entry) -> bool:
    return bool(entry.comparisons) and entry.comparisons[0].per_unit


def hides_its_step(context: Context, entry: Entry) -> bool:
    """Whether a measurement's label leaves a footnote to say that its odds ratio is per one unit."""
    return _label(context, entry) == context.names.predictor(entry.predictor)


def _label(context: Context, entry: Entry) -> str:
    """A variable's label. A journal's table states even a step of one, if the label has a unit."""
    if not is_per_unit(entry):
        return context.names.predictor(entry.predictor)
    return context.names.per_unit(entry.predictor, entry.comparisons[0].value.value, context.for_journal)


def _in_sentence(context: Context) -> list[str]:
    """The model's variables, but for those that have no estimate."""
    predictors = (entry.predictor for entry in context.estimates.entries)
    return [context.names.in_sentence(p.expression) for p in predictors if context.model.places_of(p.terms)]


def _in_order(settings: Sequence[Setting]) -> list[Setting]:
    """Levels are listed from the reference, but numbers and bands are listed from low to high."""
    is_banded = bands_of(settings[0].predictor.expression.node) is not None
    return sorted(settings, key=lambda setting: setting.raw if is_banded else setting.value)


def ratio_cell(context: Context, estimate: Estimate) -> Cell:
    if math.isnan(estimate.value):
        return captions.missing_cell(context, estimate)
    cell = context.numerals.interval(*context.numerals.ratios(estimate.value, estimate.low, estimate.high))
    return captions.marked(cell, estimate)
