"""What theses print of each block of predictors, after SPSS: its coefficients and its statistics of fit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from logit_report.estimation.gaps import Need
from logit_report.inference.hypotheses.comparison import NestedTest
from logit_report.inference.performance.calibration import hosmer_lemeshow
from logit_report.inference.performance.sample import fitted_rows
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.sections.performance import threshold_of
from logit_report.report.tables.coefficients import textbook_parts
from logit_report.report.wording import captions, numerals
from logit_report.support.distributions import HypothesisTest

_B, _SE, _STATISTIC, _DF, _P, _RATIO, _LIMITS = range(7)  # the textbook's columns
_ORDER = [_B, _SE, _STATISTIC, _RATIO, _LIMITS, _P]
_DECIMALS = {"nobs": 0, "deviance": 2, "nagelkerke_r2": 3}


def part(context: Context, is_crowded: bool) -> Table:
    """One model's B, SE, Wald χ², odds ratio, interval and P. A crowded page gets a decimal less."""
    words = context.words
    table = stacked(textbook_parts(replace(context, style="default") if is_crowded else context))
    columns = list(table.columns)
    columns[_RATIO] = Column(words("column.ratio"))
    table = replace(table, columns=columns)
    return (_narrowed(context, table) if is_crowded else table).with_columns(_ORDER)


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


def statistics_of(context: Context) -> list[str]:
    """The names of the rows beneath a thesis's table."""
    usual = ["nobs", "deviance", "model_chi_square", "block_chi_square", "nagelkerke_r2", "hosmer_lemeshow"]
    return [*usual, "correct"] if context.style == "textbook" else usual


def rows(
    contexts: Sequence[Context], tests: Sequence[NestedTest], columns: Sequence[Column], names: Sequence[str]
) -> list[Row]:
    """These statistics, each in the first of a model's `columns`. One that no model has is left out.

    A test's P stands in the column of P values or, if there is none, in a row of its own.
    """
    words, span, made = contexts[0].words, len(columns), []
    has_p = span > 1 and columns[-1].title in (words("column.p"), words("compare.short.p"))
    blocks = [HypothesisTest(), *(test.result for test in tests)]
    for name in names:
        cells: list[Cell] = []
        p_cells: list[Cell] = []
        for context, block in zip(contexts, blocks, strict=True):
            own, p = _cells(context, _statistic(context, name, block))
            cells += [*own, *[Cell()] * (span - len(own) - has_p), *[p] * has_p]
            p_cells += [Cell() if has_p else p, *[Cell()] * (span - 1)]
        key = f"statistic.{name}" if name in _DECIMALS else f"compare.{name}"
        made += [Row(captions.row_name(contexts[0], key), cells), Row(words("column.p"), p_cells, indent=1)]
    return [row for row in made if any(cell.values for cell in row.cells)]


def notes(context: Context, rows: Sequence[Row]) -> list[str]:
    words, labels = context.words, {row.label for row in rows}
    is_binary, is_textbook = context.model.family.outcomes == 2, context.style == "textbook"
    conditions = {
        "model_test": words("compare.model_chi_square") in labels,
        "block_test": words("compare.block_chi_square") in labels,
        "threshold" if is_binary else "likeliest": words("compare.correct") in labels,
    }
    found = captions.applicable(context, "compare", conditions, threshold=numerals.plain(_threshold(context)))
    conditions = {"cuts": context.model.is_ordinal, "no_units": bool(context.model.options.units)}
    return found + (captions.applicable(context, "footnote", conditions) if is_textbook else [])


def model_test(context: Context) -> HypothesisTest:
    """The likelihood-ratio test of all predictors."""
    statistic, df, p_value = (context.statistics[f"lr_{name}"] for name in ("statistic", "df", "p_value"))
    return HypothesisTest() if math.isnan(p_value) else HypothesisTest(statistic, int(df), p_value)


def calibration_test(context: Context) -> HypothesisTest:
    """The Hosmer-Lemeshow test. It is empty unless the model gives the risks of two outcomes."""
    if context.model.family.outcomes > 2 or not _has_probabilities(context):
        return HypothesisTest()
    return hosmer_lemeshow(fitted_rows(context.model), 1)


def _statistic(context: Context, name: str, block: HypothesisTest) -> Cell | HypothesisTest:
    if name in _DECIMALS:
        return numerals.fixed(context.statistics[name], _DECIMALS[name])
    if name == "correct":
        if not _has_probabilities(context):
            return Cell()
        counts = context.results.classification(_threshold(context)).to_numpy()
        return numerals.percent(counts.trace() / counts.sum())
    if name == "block_chi_square":
        return block
    return model_test(context) if name == "model_chi_square" else calibration_test(context)


def _cells(context: Context, figure: Cell | HypothesisTest) -> tuple[list[Cell], Cell]:
    """A figure's cells and its P. A test's degrees of freedom get a column in the textbook's style."""
    if isinstance(figure, Cell):
        return [figure] if figure.values else [], Cell()
    if math.isnan(figure.p_value):
        return [], Cell()
    statistic, df, p = captions.test_cells(context, figure)
    if context.style == "textbook":
        return [statistic, numerals.combined("({})", df)], p
    return [numerals.combined("{} ({})", statistic, df)], p


def _has_probabilities(context: Context) -> bool:
    return context.has_rows and context.model.provides(Need.PROBABILITIES) and not captions.has_cases(context)


def _threshold(context: Context) -> float:
    return 0.5 if context.threshold is None else threshold_of(context)
