"""Tables with one row per coefficient: the plain one, the economist's and the textbook's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from logit_report.encoding.coding import Term
from logit_report.inference.estimates.main_table import Estimate
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, side_by_side, stacked
from logit_report.report.tables.plain import columns_of
from logit_report.report.wording import captions, numerals

STARS = (0.1, 0.05, 0.01)
_MOST_ECONOMICS_COLUMNS = 6
_B, _SE, _STATISTIC, _DF, _P, _RATIO, _LIMITS = range(7)  # These are the textbook's columns.
_THESIS_ORDER = [_B, _SE, _STATISTIC, _RATIO, _LIMITS, _P]


@dataclass(frozen=True)
class _CoefficientLine:
    """A coefficient, a factor's heading (with its `term`) or a reference level (with neither)."""

    label: str
    indent: int = 0
    estimate: Estimate | None = None
    term: Term | None = None
    is_cut: bool = False


def coefficient_table(context: Context, raw_names: bool = False) -> Table:
    show = context.numerals

    def cells(estimate: Estimate) -> list[Cell]:
        limits = show.limits(show.coefficient(estimate.low), show.coefficient(estimate.high), signed=True)
        return [
            show.coefficient(estimate.value),
            show.coefficient(estimate.error),
            numerals.fixed(estimate.statistic, 2),
            captions.p_cell(context, estimate),
            Cell(numerals.UNDEFINED) if math.isnan(estimate.low) else limits,
        ]

    statistic = "t" if np.isfinite(context.model.estimates[2]).any() else "z"
    columns = columns_of(context, "coefficient", "error", statistic, "p", captions.limits_column(context))
    parts = _parts(context, columns, lambda line: [_row(context, line, cells)], raw_names)
    return _finished(context, stacked(parts), [])


def textbook_table(context: Context) -> Table:
    """The coefficients, laid out like SPSS's "Variables in the Equation"."""
    scores = {"score_for_several": captions.has_score_tests(context) and not context.model.is_multinomial}
    notes = captions.applicable(context, "footnote", scores)
    return _finished(context, stacked(textbook_parts(context)), notes)


def textbook_parts(context: Context) -> list[Table]:
    """One table for each equation, with the columns B, SE, Wald, df, P, Exp(B) and its interval."""
    show, model = context.numerals, context.model

    def rows(line: _CoefficientLine) -> list[Row]:
        if line.term and len(line.term.columns) > 1 and not model.is_multinomial:
            test = context.estimates.joint_test([line.term])
            statistic, df, p = captions.test_cells(context, test.result)
            return [
                Row(line.label, [Cell(), Cell(), statistic, df, captions.marked(p, test)], role="heading")
            ]
        row = _row(context, line, cells)
        return [replace(row, cells=row.cells[:_RATIO]) if line.is_cut else row]

    def cells(estimate: Estimate) -> list[Cell]:
        ratio, low, high = show.ratios(estimate.value, estimate.low, estimate.high, 3)
        return [
            show.coefficient(estimate.value),
            show.coefficient(estimate.error),
            numerals.fixed(estimate.statistic**2, 2),
            numerals.whole(1),
            captions.p_cell(context, estimate),
            ratio,
            show.limits(low, high) if low.values else low,
        ]

    statistic = "lr" if context.estimates.interval == "profile" else "wald"
    columns = columns_of(context, "b", "se", statistic, "df", "p", "exp_b", captions.limits_column(context))
    return _parts(context, columns, rows)


def thesis_part(context: Context, is_crowded: bool) -> Table:
    """One model's B, SE, Wald χ², odds ratio, interval and P. A crowded page gets a decimal less."""
    table = stacked(textbook_parts(replace(context, style="default") if is_crowded else context))
    columns = columns_of(context, *table.columns[:_RATIO], "ratio", table.columns[_LIMITS])
    table = replace(table, columns=columns)
    return (_narrowed(context, table) if is_crowded else table).with_columns(_THESIS_ORDER)


def _narrowed(context: Context, table: Table) -> Table:
    """Shorten the headers, and drop the intercept's limits, which SPSS does not print either."""
    words, columns = context.words, list(table.columns)
    for place, name in {_SE: "se", _RATIO: "ratio", _LIMITS: "interval", _P: "p"}.items():
        title = words(f"compare.short.{name}", level=context.numerals.confidence)
        columns[place] = replace(columns[place], title=title)
    rows = []
    for row in table.rows:
        cells = row.cells[:_LIMITS] if row.label == words("name.intercept") else row.cells
        is_reference = list(cells) == [Cell(words("table.reference_level"))]
        rows.append(replace(row, cells=[Cell(words("compare.short.reference"))] if is_reference else cells))
    return replace(table, columns=columns, rows=rows)


def economics_table(context: Context) -> Table:
    from logit_report.report.tables.beneath import OF_SIZE_AND_FIT, Standing, statistic_rows

    parts = economics_parts(context)
    if 1 < len(parts) <= _MOST_ECONOMICS_COLUMNS:
        table = replace(side_by_side(parts), columns=[Column(part.title) for part in parts])
    else:
        table = stacked(parts)
    beneath = statistic_rows([Standing(context)], table.columns, [*OF_SIZE_AND_FIT, "aic", "bic"])
    table = replace(table, rows=[*table.rows, *beneath])
    return _finished(context, table, [context.words("footnote.stars")])


def economics_parts(context: Context) -> list[Table]:
    """One table for each equation, with starred coefficients above their standard errors."""
    show = context.numerals

    def starred(estimate: Estimate) -> list[Cell]:
        stars = "*" * sum(estimate.p_value < threshold for threshold in STARS)
        return [captions.marked(show.coefficient(estimate.value).marked(stars), estimate)]

    def rows(line: _CoefficientLine) -> list[Row]:
        row = _row(context, line, starred)
        if not line.estimate or math.isnan(line.estimate.error):
            return [row]
        error = numerals.combined("({})", show.coefficient(line.estimate.error))
        return [row, Row("", [error], line.indent + 1)]

    return _parts(context, columns_of(context, "coefficient"), rows)


def _parts(
    context: Context,
    columns: Sequence[Column],
    rows_of: Callable[[_CoefficientLine], list[Row]],
    raw_names: bool = False,
) -> list[Table]:
    parts, stub = [], context.words("column.term")
    for equation in range(len(context.model.compared_outcomes)):
        rows = [row for line in _lines(context, equation, raw_names) for row in rows_of(line)]
        parts.append(Table(context.names.against_baseline(equation), stub, columns, rows))
    return parts


def _lines(context: Context, equation: int, raw_names: bool) -> Iterator[_CoefficientLine]:
    model, names = context.model, context.names
    term_of = {column: term for term in model.terms for column in term.columns}
    pairs = zip(model.parameters, context.estimates.coefficients, strict=True)
    of_equation = [(p, estimate) for p, estimate in pairs if p.equation == equation or model.is_ordinal]
    for term, group in groupby(of_equation, lambda pair: term_of.get(pair[0].column)):
        factor = term.factors[0] if term and len(term.factors) == 1 and not raw_names else None
        if factor and model.design.coding.intercept and names.is_yes_no(factor):
            yield from (_CoefficientLine(names.expression(factor.expression), 0, own) for _, own in group)
            continue
        if not (term and factor and factor.levels):
            for parameter, estimate in group:
                label = names.raw(parameter.term) if raw_names else names.parameter(parameter)
                yield _CoefficientLine(label, 0, estimate, is_cut=model.is_ordinal and not term)
            continue
        yield _CoefficientLine(names.term(term), term=term)
        estimates = {model.design.coding.pieces[p.column][0][1]: estimate for p, estimate in group}
        for code, level in enumerate(factor.levels.labels):
            yield _CoefficientLine(names.level(factor.expression, level), 1, estimates.get(code))


def _row(context: Context, line: _CoefficientLine, cells_of: Callable[[Estimate], list[Cell]]) -> Row:
    if line.term:
        return Row(line.label, role="heading")
    if not line.estimate:
        return Row(line.label, [Cell(context.words("table.reference_level"))], line.indent)
    if math.isnan(line.estimate.value):
        return Row(line.label, [captions.missing_cell(context, line.estimate)], line.indent)
    return Row(line.label, cells_of(line.estimate), line.indent)


def _finished(context: Context, table: Table, content: Sequence[str]) -> Table:
    conditions = {"cuts": context.model.is_ordinal, "no_units": context.model.options.units}
    sentences = [*content, *captions.applicable(context, "footnote", conditions)]
    notes = captions.footnotes(context, sentences, table)
    return replace(table, title=captions.odds_title(context, "log_odds"), notes=notes)
