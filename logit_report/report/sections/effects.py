"""Tests of each term, and effects on the scale of probabilities."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.encoding.coding import Term
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.estimates.contrasts import readable_unit
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.hypotheses.classical import joint_test, valid_tests
from logit_report.inference.prediction.effects import adjusted_risks, marginal_effects
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Row, Table, side_by_side, stacked
from logit_report.report.registry import SECTIONS, TABLES
from logit_report.report.sections.probabilities import level_settings, probability_chart
from logit_report.report.tables import risk_cells
from logit_report.report.tables.plain import columns_of, plain_table
from logit_report.report.wording import captions, remarks
from logit_report.support.distributions import HypothesisTest

# Each kind of test is made only up to this amount of work, which takes about a second.
_AFFORDABLE_REFITS = {"wald": math.inf, "lr": 3e8, "score": 5e7}
_MOST_CHARTS = 6
_MOST_OUTCOMES_ABREAST = 4
_RISK, _DIFFERENCE, _RATIO, _P = range(4)  # These are the places of the cells in a row of effects.


@SECTIONS.register("effects", place=50, honours=["digits", "interval"])
def blocks(context: Context) -> Iterator[Element]:
    if not context.model.terms:
        yield Paragraph(context.words("footnote.no_predictors"))
        return
    yield _tests_table(context, ["lr" if context.estimates.interval == "profile" else "auto"])
    if study_type(context.model).is_case_control:
        return
    if reasons := remarks.gaps(context.names, Need.PROBABILITIES):
        yield Paragraph(reasons[0])
        return
    yield effects_table(context)
    predictors = context.predictors
    if len(predictors) > _MOST_CHARTS:
        wald = {p: np.nan_to_num(joint_test(context.model, p.terms, "wald").p_value) for p in predictors}
        clearest = sorted(predictors, key=wald.__getitem__)[:_MOST_CHARTS]
        predictors = [predictor for predictor in predictors if predictor in clearest]
        yield Paragraph(context.words("effects.clearest", count=_MOST_CHARTS), "aside")
    predictors = sorted(predictors, key=lambda predictor: bool(predictor.levels))  # Curves stand together.
    if charts := [chart for predictor in predictors if (chart := probability_chart(context, predictor))]:
        yield Figures(charts)


@TABLES.register("tests")
def tests_table(context: Context) -> Table:
    """Every test that is valid for this fit, unless its refits would be slow."""
    model = context.model
    work = len(model.terms) * model.dataset.rows_used * (model.fitted.rank + model.fitted.rank**2 / 25)
    valid = valid_tests(model)
    tests = [test for test in valid if work <= _AFFORDABLE_REFITS[test]]
    return _tests_table(context, tests, is_complete=tests == valid)


def _tests_table(context: Context, tests: Sequence[str], is_complete: bool = True) -> Table:
    model = context.model
    results = [[_term_test(context, term, test) for test in tests] for term in model.terms]
    rows = [
        Row(context.names.term(term), [cell for test in found for cell in captions.test_cells(context, test)])
        for term, found in zip(model.terms, results, strict=True)
    ]
    has_interactions = any(len(term.factors) > 1 for term in model.terms)
    has_scores = any(test.is_score for found in results for test in found)
    conditions = {
        "tests": True,
        "score_for_several": has_scores,
        "wald_marginality" if tests == ["auto"] else "marginality": has_interactions,
        "costly_tests": not is_complete,
        "undefined_test": any(math.isnan(test.statistic) for found in results for test in found),
    }
    sentences = captions.applicable(context, "footnote", conditions)
    sentences += remarks.small_sample_tests(context.names)
    if "wald" in tests:  # Every valid test was asked for, so the note says why any is missing.
        sentences += remarks.gaps(context.names, Need.LR_TESTS, Need.SCORE_TESTS)
    headings = ["" if has_scores else captions.test_name(context, t.replace("auto", "wald")) for t in tests]
    columns = [column for heading in headings for column in captions.test_columns(context, heading)]
    return plain_table(context, "title.tests", ["term", *columns], rows, sentences)


@TABLES.register("effects", honours=["digits"], needs=[Need.PROBABILITIES])
def effects_table(context: Context) -> Table:
    model, words, names, predictors = context.model, context.words, context.names, context.predictors
    costly = [p for p in predictors if p.levels or p.name not in model.design.held]
    passes = sum(len(p.levels) if p.levels else 3 for p in costly)
    size, sampled = context.rows_for_passes(passes + 1)
    slopes = marginal_effects(model.fitted, [p for p in predictors if not p.levels], context.level, size)
    factors = [p for p in predictors if p.levels]
    risks = {p: adjusted_risks(model.fitted, level_settings(p), context.level, size) for p in factors}
    codes = reported_outcomes(model)
    abreast = 1 < len(codes) <= _MOST_OUTCOMES_ABREAST
    kept = [_DIFFERENCE] if abreast else [_RISK, _DIFFERENCE, _P, _RATIO] if risks else [_DIFFERENCE, _P]
    titles = (words(f"column.{name}") for name in ("risk", "effect", "risk_ratio"))
    columns = columns_of(context, *(captions.interval_column(context, title) for title in titles), "p")
    parts = []
    for place, code in enumerate(codes):
        slope = iter(slopes.iloc[place :: len(codes)].iterrows())
        rows: list[Row] = []
        for predictor in predictors:
            if predictor.levels:
                rows += _level_rows(context, predictor, risks[predictor].iloc[place :: len(codes)])
            else:
                rows.append(_slope_row(context, predictor, next(slope)[1]))
        part = Table(names.outcome_setting(code), words("column.stub"), columns, rows)
        parts.append(part.with_columns(kept))
    target = names.event if len(codes) == 1 else names.outcome
    table = side_by_side(parts) if abreast else stacked(parts)
    conditions = {
        "risks": _RISK in kept,
        "effects" if risks and len(slopes) else "level_effects" if risks else "slope_effects": True,
        "own_groups": risks and model.options.group,
        "case_control": not study_type(model).states_risks,
        "undefined_effect": model.separation or model.design.aliased,
        "separated_effect": model.separation,
    }
    notes = captions.applicable(context, "footnote", conditions) + sampled
    return replace(table, title=words("title.effects", target=target), notes=[" ".join(notes)])


def _term_test(context: Context, term: Term, test: str) -> HypothesisTest:
    with suppress(LogitReportError):
        return joint_test(context.model, [term], test)
    return HypothesisTest(df=len(context.model.places_of([term])))


def _level_rows(context: Context, predictor: Predictor, risks: pd.DataFrame) -> Iterator[Row]:
    yield Row(context.names.predictor(predictor), role="heading")
    for setting, (_, row) in zip(level_settings(predictor), risks.iterrows(), strict=True):
        cells = [risk_cells.share(context, row), *risk_cells.compared(context, row, int(setting.value))]
        if setting.value:
            cells.append(context.numerals.p(row["p_value"]))
        yield Row(context.names.answer(setting), cells, 1)


def _slope_row(context: Context, predictor: Predictor, slope: pd.Series[float]) -> Row:
    unit = readable_unit(context.model, predictor)
    rescale = unit / context.model.options.units.get(predictor.name, 1.0)
    estimate, low, high = 100 * (slope[["estimate", "conf_low", "conf_high"]].to_numpy(float) * rescale)
    effect = context.numerals.difference(estimate, low, high, 1)
    cells = [Cell(), effect, Cell(), context.numerals.p(slope["p_value"])]
    return Row(context.names.per_unit(predictor, unit), cells)
