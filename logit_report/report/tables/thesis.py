"""Blocks of variables side by side, as theses set them out after SPSS."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from logit_report.estimation.gaps import Need
from logit_report.inference.hypotheses.comparison import NestedTest
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.tables.coefficients import textbook_parts
from logit_report.report.wording import captions, numerals
from logit_report.support.distributions import HypothesisTest

_B, _SE, _STATISTIC, _DF, _P, _RATIO, _LIMITS = range(7)  # the textbook's columns
_ORDER = [_B, _SE, _STATISTIC, _RATIO, _LIMITS, _P]


def thesis_part(context: Context) -> Table:
    """One model's B, SE, Wald χ², odds ratio, interval and P."""
    table = stacked(textbook_parts(context))
    columns = list(table.columns)
    columns[_RATIO] = Column(context.words("column.ratio"))
    return replace(table, columns=columns).with_columns(_ORDER)


def thesis_rows(contexts: Sequence[Context], tests: Sequence[NestedTest]) -> list[Row]:
    """What stands beneath the estimates. A row that no model can fill is left out."""
    blocks = [HypothesisTest(), *(test.result for test in tests)]
    by_model = [_cells(context, block) for context, block in zip(contexts, blocks, strict=True)]
    rows: list[Row] = []
    for key in by_model[0]:
        cells = [cell for own in by_model for cell in own[key]]
        if any(cell.values for cell in cells):
            rows.append(Row(captions.row_name(contexts[0], key), cells, role="body" if rows else "ruled"))
    return rows


def thesis_notes(context: Context, rows: Sequence[Row]) -> list[str]:
    words, labels = context.words, {row.label for row in rows}
    is_binary = context.model.family.outcomes == 2
    conditions = {
        "thesis_abbreviations": True,
        "model_test": words("compare.model_chi_square") in labels,
        "block_test": words("compare.block_chi_square") in labels,
        "threshold" if is_binary else "likeliest": words("compare.correct") in labels,
    }
    notes = captions.applicable(context, "compare", conditions, threshold=numerals.plain(_threshold(context)))
    conditions = {"cuts": context.model.is_ordinal, "no_units": bool(context.model.options.units)}
    return notes + captions.applicable(context, "footnote", conditions)


def _cells(context: Context, block: HypothesisTest) -> dict[str, list[Cell]]:
    """By the catalogue's key for the row. A figure stands under B, any df beside it, and P under P."""
    statistics, calibration, share_correct = context.statistics, HypothesisTest(), math.nan
    if context.model.provides(Need.PROBABILITIES):
        counts = context.results.classification(_threshold(context)).to_numpy()
        share_correct = counts.trace() / counts.sum()
        if context.model.family.outcomes == 2:
            calibration = _test_in(dict(context.results.performance()), "hosmer_lemeshow", "hosmer_lemeshow")
    between = [Cell()] * (len(_ORDER) - 2)

    def figure(cell: Cell) -> list[Cell]:
        return [cell if cell.values else Cell(), *between, Cell()]

    def test(found: HypothesisTest) -> list[Cell]:
        if math.isnan(found.p_value):
            return figure(Cell())
        statistic, df, p = captions.test_cells(context, found)
        return [statistic, numerals.combined("({})", df), *between[1:], p]

    return {
        "statistic.nobs": figure(numerals.whole(statistics["nobs"])),
        "statistic.deviance": figure(numerals.fixed(statistics["deviance"], 2)),
        "compare.model_chi_square": test(_test_in(statistics, "lr", "lr_statistic")),
        "compare.block_chi_square": test(block),
        "statistic.nagelkerke_r2": figure(numerals.fixed(statistics["nagelkerke_r2"], 3)),
        "compare.hosmer_lemeshow": test(calibration),
        "compare.correct": figure(numerals.percent(share_correct)),
    }


def _test_in(figures: Mapping[str, float], name: str, statistic: str) -> HypothesisTest:
    p_value = figures[f"{name}_p_value"]
    if math.isnan(p_value):
        return HypothesisTest()
    return HypothesisTest(figures[statistic], int(figures[f"{name}_df"]), p_value)


def _threshold(context: Context) -> float:
    return 0.5 if context.threshold is None else context.threshold
