"""The statistics that stand beneath the estimates of one model, or of several side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from logit_report.estimation.gaps import Need
from logit_report.inference.hypotheses.comparison import Discrimination
from logit_report.inference.performance.calibration import hosmer_lemeshow
from logit_report.inference.performance.sample import fitted_rows
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row
from logit_report.report.sections.performance import threshold_of
from logit_report.report.wording import captions, numerals
from logit_report.support.distributions import HypothesisTest

# The decimals of the figures of `statistics()` that a table may show.
DECIMALS = {
    **dict.fromkeys(("nobs", "strata", "clusters", "replicates", "design_df", "parameters"), 0),
    "events_per_parameter": 1,
    **dict.fromkeys(("loglik", "deviance", "penalized_loglik", "aic", "bic"), 2),
    **dict.fromkeys(("mcfadden_r2", "cox_snell_r2", "nagelkerke_r2"), 3),
}
OF_SIZE_AND_FIT = ("nobs", "parameters", "clusters", "loglik", "mcfadden_r2")


@dataclass(frozen=True)
class Standing:
    """One model of a table. `gain` is its likelihood-ratio test against the model before it."""

    context: Context
    gain: HypothesisTest = field(default_factory=HypothesisTest)
    discrimination: Discrimination = field(default_factory=Discrimination)


def statistic_rows(models: Sequence[Standing], columns: Sequence[Column], names: Sequence[str]) -> list[Row]:
    """A row for each of these statistics that any model has. `columns` are those of one model.

    A figure stands in a model's first column. A test's P stands in the column of P values or, if there is
    none, in a row of its own.
    """
    first, span, rows = models[0].context, len(columns), []
    has_p = span > 1 and columns[-1].title in map(first.words, ("column.p", "compare.short.p"))
    for name in names:
        cells: list[Cell] = []
        p_cells: list[Cell] = []
        for model in models:
            own, p = _cells(model.context, _statistic(model, name))
            cells += [*own, *[Cell()] * (span - len(own) - has_p), *[p] * has_p]
            p_cells += [Cell() if has_p else p, *[Cell()] * (span - 1)]
        label = captions.row_name(first, f"statistic.{name}" if name in DECIMALS else f"compare.{name}")
        rows += [Row(label, cells), Row(first.words("column.p"), p_cells, indent=1)]
    top, *others = (row for row in rows if any(cell.values for cell in row.cells))
    return [replace(top, role="ruled"), *others]


def statistic_cell(context: Context, name: str) -> Cell:
    value = context.statistics.get(name, math.nan)
    return context.numerals.r2(value) if name.endswith("_r2") else numerals.fixed(value, DECIMALS[name])


def model_test(context: Context) -> HypothesisTest:
    """The likelihood-ratio test of all predictors."""
    statistic, df, p_value = (context.statistics[f"lr_{name}"] for name in ("statistic", "df", "p_value"))
    return HypothesisTest() if math.isnan(p_value) else HypothesisTest(statistic, int(df), p_value)


def calibration_test(context: Context) -> HypothesisTest:
    """The Hosmer-Lemeshow test. It is empty unless the model gives the risks of two outcomes."""
    if context.model.family.outcomes > 2 or not _has_risks(context):
        return HypothesisTest()
    return hosmer_lemeshow(fitted_rows(context.fitted), 1)


def cut_off(context: Context) -> float:
    """A thesis classifies at 0.5, as SPSS does, however rare the event is."""
    return 0.5 if context.threshold is None else threshold_of(context)


def _statistic(model: Standing, name: str) -> Cell | HypothesisTest:
    context = model.context
    match name:
        case "chi_square" | "block_chi_square":
            return model.gain
        case "model_chi_square":
            return model_test(context)
        case "hosmer_lemeshow":
            return calibration_test(context)
        case "events":
            counts = context.model.dataset.frequency
            return numerals.whole(counts[1]) if len(counts) == 2 else Cell()
        case "auc":
            return numerals.fixed(model.discrimination.auc, 3)
        case "auc_p":
            return context.numerals.p(model.discrimination.test.p_value)
        case "correct":
            if not _has_risks(context):
                return Cell()
            classified = context.results.classification(cut_off(context)).to_numpy()
            return numerals.percent(classified.trace() / classified.sum())
    return statistic_cell(context, name)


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


def _has_risks(context: Context) -> bool:
    return context.has_rows and context.model.provides(Need.PROBABILITIES) and not captions.has_cases(context)
