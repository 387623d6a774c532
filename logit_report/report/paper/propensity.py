"""A propensity analysis in tables, figures and sentences: balance, overlap, and the effect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.models import group_counts, risks_of
from logit_report.inference.propensity.balance import descriptions, overlap, standardised_differences
from logit_report.inference.propensity.effects import Effects, effects_of
from logit_report.inference.propensity.matching import CALIPER
from logit_report.inference.propensity.scores import arms_of
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.descriptives import Characteristic
from logit_report.report.context import Context
from logit_report.report.document.chart import Axis, Chart, Series
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.document.elements import Element, Figures, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.paper import labels, methods, risks
from logit_report.report.paper.models import stages
from logit_report.report.paper.phrases import among, direction, has_interval, quoted
from logit_report.report.registry import EXPOSURE_SECTIONS, FIGURES, TABLES
from logit_report.report.tables import characteristics, risk_cells
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.capitals import capitalised
from logit_report.support.linalg import Array

BALANCED_BELOW = 0.1  # This standardised difference is the conventional limit.
_MOST_PLOTTED = 50  # With more rows, the Love plot gives each variable just its largest difference.


def approach_of(context: Context) -> str:
    return context.propensity or "ate"


def effects(context: Context) -> Effects:
    return effects_of(context.fitted, approach_of(context))


def say(context: Context, key: str, **fields: object) -> str:
    """Fill in a sentence under `propensity`. Each may use the common fields, which are listed here."""
    words, approach, arms = context.words, approach_of(context), arms_of(context.fitted)
    exposed, unexposed = among(context, arms, 1), among(context, arms, 0)
    groups = {"exposed": exposed.where, "unexposed": unexposed.where}
    return words(
        f"propensity.{key}",
        how=words("propensity.matching" if approach == "match" else "propensity.weighting"),
        covariates=context.words.in_full(labels.full_covariates(context)),
        population=words(f"propensity.population.{approach}", **groups),
        other=words("paper.where.without") if unexposed.kind == "no" else unexposed.where,
        exposure=labels.exposure(context),
        outcome=labels.outcome(context),
        level=context.numerals.confidence,
        **groups | fields,
    )


@EXPOSURE_SECTIONS.register("propensity", place=45, honours=["propensity", "digits"])
def _section(context: Context) -> Iterator[Element]:
    if context.propensity:
        yield Paragraph(" ".join(method_sentences(context)))
        yield Paragraph(" ".join([*balance_sentences(context), *effect_sentences(context)]))
        yield from (effects_table(context), balance_table(context))
        yield from (Figures([love_plot(context)]), Figures([overlap_chart(context)]))


@TABLES.register("balance", honours=["propensity", "digits"])
def balance_table(context: Context) -> Table:
    """Table 1 before and after, side by side."""
    words, (before, after) = context.words, descriptions(context.fitted, approach_of(context))
    is_matched = approach_of(context) == "match"
    parts = characteristics.parts_of(context, before.characteristics)
    columns = [
        column
        for group in (say(context, "before"), say(context, "after"))
        for column in (
            *(Column(_group_name(context, code), parts, group) for code in before.codes),
            Column(words("paper.table_one.smd"), group=group),
        )
    ]
    counts = [*map(numerals.whole, before.nobs[1:]), Cell(), *map(numerals.whole, after.nobs[1:])]
    rows = [Row(words("column.n"), counts)]
    if not is_matched:
        sizes = effects(context).effective_sizes[list(before.codes)]
        rows.append(Row(say(context, "effective_size"), [Cell()] * 3 + list(map(numerals.whole, sizes))))
    for pair in zip(before.characteristics, after.characteristics, strict=True):
        left, right = (characteristics.rows_of(context, one, []) for one in pair)
        first, second = _cells_of_differences(pair[0], len(left), *standardised_differences(*pair))
        for row, other, earlier, later in zip(left, right, first, second, strict=True):
            own = [*row.cells[1:], Cell(), Cell()][:2]
            weighted = [*other.cells[1:], Cell(), Cell()][:2]
            if pair[0].counts is not None and not is_matched:
                weighted = [_only_percent(cell) for cell in weighted]
            rows.append(replace(row, cells=[*own, earlier, *weighted, later]))
    notes = characteristics.abbreviations(context, before.characteristics, has_smd=True)
    notes.append(say(context, "note.matched" if is_matched else "note.weighted"))
    notes += labels.counting(context, after.nobs)
    title = say(context, "title.balance")
    return Table(title, words("column.stub"), columns, rows, [" ".join(notes)], "balance")


def _cells_of_differences(one: Characteristic, row_count: int, *sides: Array) -> list[list[Cell]]:
    """A factor of three or more levels has a difference beside each, and any other variable just one."""
    levels = one.subject.levels
    if levels and len(levels) > 2:
        return [[Cell(), *(numerals.fixed(side[code], 3) for code in levels.natural)] for side in sides]
    return [[numerals.fixed(side[-1], 3), *[Cell()] * (row_count - 1)] for side in sides]


def _only_percent(cell: Cell) -> Cell:
    if not cell.values:
        return cell
    percent = numerals.percent(cell.values[1] / 100)
    return Cell(f"({percent})", (np.nan, *percent.values))


@TABLES.register("propensity", honours=["propensity", "digits"])
def effects_table(context: Context) -> Table:
    words, show, found = context.words, context.numerals, effects(context)
    regression, arms = risks_of(context.fitted, context.level), arms_of(context.fitted)
    section, odds, adjusted = risks.measure(context), _odds_ratio(context), _regression_ratio(context)
    rows = [Row(words("column.n"), [numerals.whole(n.sum()) for n in (found.analysed, found.everyone)])]
    for code in arms.levels.natural:
        events = (found.events, found.analysed), (group_counts(context.fitted)[0][:, 1], found.everyone)
        cells = [numerals.combined("{}/{}", *(numerals.whole(n[code]) for n in pair)) for pair in events]
        rows.append(Row(say(context, "row.events", where=among(context, arms, code).where), cells))
    if _states_risks(context):
        shares = expit(np.array([found.risks.estimate, *found.risks.limits(context.level)]))
        for code in arms.levels.natural:
            label = say(context, f"row.{_kind(context)}", where=among(context, arms, code).where)
            both = [show.probability(*shares[:, code]), risk_cells.share(context, regression.iloc[code])]
            rows.append(Row(label, both))
        compared = (
            risk_cells.compared(context, one, 1) for one in (_compared_risks(context), regression.iloc[1])
        )
        for name, pair in zip(("difference", "ratio"), zip(*compared, strict=True), strict=True):
            rows.append(Row(words(f"{section}.{name}"), pair))
    rows.append(Row(say(context, "odds_ratio"), [ratio_cell(context, each) for each in (odds, adjusted)]))
    rows.append(Row(say(context, "p"), [show.p(each.p_value) for each in (odds, adjusted)]))
    parts = captions.interval_column(context, "").parts
    columns = [Column(say(context, f"column.{key}"), parts) for key in ("score", "regression")]
    note = " ".join([say(context, "note.effects"), *_withheld(context)])
    return Table(say(context, "title.effects"), say(context, "stub"), columns, rows, [note], "propensity")


@FIGURES.register("balance", honours=["propensity"])
def love_plot(context: Context) -> Chart:
    names, before, after = zip(*_plotted(context), strict=True)
    sides = {"before": before, "after": after}
    series = [Series("rows", x, np.arange(len(names)), label=say(context, key)) for key, x in sides.items()]
    axis = Axis(say(context, "axis.difference"), (-0.01, np.nan), guide=BALANCED_BELOW)
    return Chart("balance", say(context, "caption.balance"), axis, Axis(), series, names, wide=True)


@FIGURES.register("overlap", honours=["propensity"])
def overlap_chart(context: Context) -> Chart:
    (edges, shares), arms = overlap(context.fitted), arms_of(context.fitted)
    steps = np.repeat(edges, 2)[1:-1]
    series = [
        Series("line", steps, np.repeat(100 * shares[code], 2), label=_group_name(context, code))
        for code in arms.levels.natural
    ]
    axes = Axis(say(context, "axis.score"), (0, 1)), Axis(say(context, "axis.share"), (0, np.nan))
    return Chart("overlap", say(context, "caption.overlap"), *axes, series, wide=True)


def method_sentences(context: Context) -> Iterator[str]:
    model, approach = context.model, approach_of(context)
    yield say(context, "method.score")
    yield from methods.adjustment_forms(context)
    yield say(context, f"method.{approach}", caliper=numerals.plain(CALIPER))
    if model.options.is_survey:
        yield say(context, "method.sampling_weights")
    yield say(context, "method.balance", limit=numerals.plain(BALANCED_BELOW))
    yield say(context, "method.risks" if _states_risks(context) else "method.odds")
    yield say(context, "method.pairs" if approach == "match" else "method.stacked")
    if effects(context).is_widened:
        yield say(context, "method.widened")
    if model.fitted.imputations:
        yield say(context, "method.imputed")
    yield say(context, "method.regression")


def balance_sentences(context: Context) -> Iterator[str]:
    found = effects(context)
    yield say(context, "result.groups", counts=np.round(found.everyone).astype(int).tolist())
    if approach_of(context) == "match":
        pairs, unmatched = round(found.analysed[1]), np.round(found.everyone - found.analysed).astype(int)
        yield say(context, "result.mean_pairs" if context.fitted.imputations else "result.pairs", pairs=pairs)
        left = {code: int(unmatched[code]) for code in (1, 0) if unmatched[code]}
        if groups := [say(context, f"result.unmatched_{code}", count=n) for code, n in left.items()]:
            yield say(context, "result.unmatched", groups=groups)
    yield say(context, "result.overlap", figure=cite_figure("overlap"))
    before, after = (numerals.fixed(most, 3) for most in np.nanmax([row[1:] for row in _plotted(context)], 0))
    table, figure = cite_table("balance"), cite_figure("balance")
    yield say(context, "result.balance", before=before, after=after, table=table, figure=figure)
    if unbalanced := still_unbalanced(context):
        yield say(context, "result.unbalanced", variables=unbalanced, limit=numerals.plain(BALANCED_BELOW))


def still_unbalanced(context: Context) -> list[str]:
    unbalanced = (one for one, _, after in _balance(context) if np.any(after >= BALANCED_BELOW))
    return [labels.name(context, one.subject.expression) for one in unbalanced]


def effect_sentences(context: Context) -> Iterator[str]:
    show, odds, table = context.numerals, _odds_ratio(context), cite_table("propensity")
    yield say(context, "result.population")
    if _states_risks(context):
        shares = [numerals.percent(share) for share in expit(effects(context).risks.estimate)]
        yield say(context, f"result.{_kind(context)}", first=shares[1], second=shares[0])
    if not has_interval(odds):
        ratio = show.ratios(odds.value, odds.low, odds.high)[0]
        yield say(context, "result.estimate", ratio=ratio, table=table)
        yield from _withheld(context)
    else:
        if _states_risks(context):
            yield from risks.difference_sentence(context, _compared_risks(context))
        yield say(context, f"result.{direction(odds)}", figures=quoted(context, odds), table=table)
    if has_interval(adjusted := _regression_ratio(context)):
        yield say(context, "result.regression", ratio=quoted(context, adjusted, "bracketed"))


def _states_risks(context: Context) -> bool:
    """A journal gets risks only if the kind of study is known to allow them."""
    return study_type(context.model).states_risks or not context.for_journal


def _kind(context: Context) -> str:
    """The ending of the keys: "risks", or "prevalence" in a cross-sectional study."""
    return risks.measure(context).removeprefix("paper.")


def _odds_ratio(context: Context) -> Estimate:
    columns = effects(context).measures.columns(context.level).values()
    return Estimate(True, *(odds for _, _, odds in columns))


def _compared_risks(context: Context) -> pd.Series[float]:
    """The difference and the ratio, under the names that adjusted risks have, so that both print alike."""
    measures = effects(context).measures
    difference, ratio, _ = np.transpose([measures.estimate, *measures.limits(context.level)])
    names = ["risk_difference", "difference_low", "difference_high", "risk_ratio", "ratio_low", "ratio_high"]
    return pd.Series([*difference, *np.exp(ratio)], names)


def _regression_ratio(context: Context) -> Estimate:
    groups = stages(context)[-1].groups
    assert groups is not None
    return groups[0][0]


def _withheld(context: Context) -> list[str]:
    reason = effects(context).withheld
    if not reason:
        return []
    has_advice = effects(context).overlap_may_help and not context.for_journal
    return [say(context, f"withheld.{reason}"), *([say(context, "advice")] if has_advice else [])]


def _balance(context: Context) -> list[tuple[Characteristic, Array, Array]]:
    """Each covariate, with its standardised differences before and after."""
    before, after = descriptions(context.fitted, approach_of(context))
    pairs = zip(before.characteristics, after.characteristics, strict=True)
    return [(pair[0], *standardised_differences(*pair)) for pair in pairs]


def _plotted(context: Context) -> Iterator[tuple[str, float, float]]:
    """The rows of the Love plot: each variable or level, with its difference before and after."""
    names, balance = context.names, _balance(context)
    is_crowded = sum(len(one.subject.levels or "-") for one, _, _ in balance) > _MOST_PLOTTED
    for one, before, after in balance:
        expression, levels = one.subject.expression, one.subject.levels
        name = names.expression(expression)
        if not levels or len(levels) == 2 or is_crowded:
            yield name, before.max(), after.max()
            continue
        for code in levels.natural:
            yield f"{name}: {names.level(expression, levels.labels[code])}", before[code], after[code]


def _group_name(context: Context, code: int) -> str:
    """A column or a legend has no heading that names the exposure, so a bare yes or no would not do."""
    return capitalised(among(context, arms_of(context.fitted), code).noun, context.words)
