"""Shows the four combinations of two factors against one reference, and their interaction on both scales."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from logit_report.errors import LogitReportError
from logit_report.inference.estimates.joint_effects import (
    RATIOS,
    JointEffects,
    interacting_pairs,
    joint_effects,
    two_level_variables,
)
from logit_report.inference.estimates.main_table import Estimate, estimates_of
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.table1.partitions import Grouping
from logit_report.report import registry
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.elements import Element, Paragraph
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.paper import labels, phrases
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions, numerals

Pair = tuple[Predictor, Predictor]

_MOST_PAIRS = 3  # A document shows at most so many pairs without being asked.
_RARE = 0.1  # Above this risk, odds ratios overstate risk ratios, and so does their RERI.


def _pairs(context: Context) -> dict[str, Pair]:
    return {f"{a.name},{b.name}": (a, b) for a, b in permutations(two_level_variables(context.fitted), 2)}


@registry.TABLES.register("joint_effects:FIRST,SECOND", honours=registry.RATIOS, each=_pairs)
def _table_of_pair(context: Context, pair: Pair) -> Table:
    return joint_table(context, _effects(context, pair))


@registry.SECTIONS.register("joint_effects", place=25, honours=registry.RATIOS)
def _section(context: Context) -> Iterator[Element]:
    for effects in in_formula(context):
        yield Paragraph(" ".join(sentences(context, effects)))
        yield joint_table(context, effects)


def in_formula(context: Context) -> list[JointEffects]:
    """The joint effects of the pairs whose product is in the formula, if all four cells have rows."""
    found = []
    for pair in interacting_pairs(context.fitted)[:_MOST_PAIRS]:
        with suppress(LogitReportError):
            found.append(_effects(context, pair))
    return found


def _effects(context: Context, pair: Pair) -> JointEffects:
    return joint_effects(context.fitted, pair, context.level, context.estimates.interval).recoded


def joint_table(context: Context, effects: JointEffects) -> Table:
    words, show, groups = context.words, context.numerals, list(map(Grouping.of, effects.pair))
    counts = _count_columns(context)
    rows, reference = [], captions.reference_cell(context)
    for cell, name in zip(effects.cells, (None, *RATIOS), strict=False):
        if cell[0] == effects.reference[0]:
            rows.append(Row(_level(context, groups[1], cell[1]), role="heading"))
        figures = _ratio_cells(context, effects.ratios[name]) if name else [reference]
        rows.append(Row(_level(context, groups[0], cell[0]), [*_counts(context, effects, cell), *figures], 1))
    blanks = [Cell()] * len(counts)
    product = _ratio_cells(context, effects.ratios["multiplicative"])
    rows.append(Row(words("joint.row.multiplicative"), [*blanks, *product], role="ruled"))
    for name, estimate in effects.additive.items():
        measure = show.difference(estimate.value, estimate.low, estimate.high, context.ratio_digits or 2)
        p = [show.p(estimate.p_value)] if name == "reri" else []
        rows.append(Row(words(f"joint.row.{name}"), [*blanks, measure, *p]))
    first, second = (labels.name(context, group.subject) for group in groups)
    table = Table(
        words("joint.title", first=first, second=second, outcome=captions.outcome_phrase(context)),
        words("joint.stub"),
        [*counts, captions.interval_column(context, words("joint.estimate")), Column(words("column.p"))],
        rows,
        key=_key(effects),
    )
    own = replace(context, estimates=estimates_of(effects.model, effects.level, effects.interval))
    return replace(table, notes=captions.footnotes(own, _notes(context, effects), table))


def sentences(context: Context, effects: JointEffects, is_sequel: bool = False) -> Iterator[str]:
    """`is_sequel` says that the text has just given the interaction on the multiplicative scale."""
    words, show, ratios = context.words, context.numerals, effects.ratios
    groups = zip(map(Grouping.of, effects.pair), effects.cells[3], strict=True)
    first, second = (phrases.among(context, group, code).noun for group, code in groups)
    has_ratios = all(phrases.has_interval(ratios[name]) for name in RATIOS[:3])
    yield words(
        "joint.shown" if not has_ratios else "joint.together" if is_sequel else "joint.ratios",
        first=first,
        second=second,
        target=context.names.target(0),
        table=cite_table(_key(effects)),
        **{f"of_{name}": phrases.quoted(context, ratios[name], "bracketed") for name in RATIOS[:3]},
    )
    if phrases.has_interval(product := ratios["multiplicative"]) and not is_sequel:
        ratio, low, high = show.ratios(product.value, product.low, product.high)
        yield _verdict(context, "multiplicative", product, ratio, show.limits(low, high))
    if phrases.has_interval(excess := effects.additive["reri"]):
        value, low, high = show.differences(excess.value, excess.low, excess.high, context.ratio_digits or 2)
        yield _verdict(context, "additive", excess, value, show.limits(low, high, signed=True))


def _verdict(context: Context, scale: str, estimate: Estimate, value: Cell, limits: Cell) -> str:
    show, key = context.numerals, captions.for_reader(context, f"joint.{scale}.{phrases.direction(estimate)}")
    p = show.p_phrase(estimate.p_value)
    return context.words(key, value=value, level=show.confidence, limits=limits, p=p)


def _notes(context: Context, effects: JointEffects) -> list[str]:
    model, own = context.model, {factor for predictor in effects.pair for factor in predictor.factors}
    others = tuple(term.factors for term in model.terms if own.isdisjoint(term.factors))
    covariates = labels.covariates(context, others)
    _, weights = effects.frequency
    is_common = (weights[..., 1:].sum(axis=2) > _RARE * weights.sum(axis=2)).any()
    conditions = {
        "abbreviations": True,
        "adjusted": covariates,
        "recoded": effects.reference != (0, 0),
        "definitions": not context.for_journal,
        "common": is_common and not captions.has_cases(context),
        "no_interval": math.isnan(effects.additive["reri"].low),
    }
    return captions.applicable(
        context, "joint.note", conditions, covariates=context.words.in_full(covariates)
    )


def _key(effects: JointEffects) -> str:
    return "joint_effects_" + "_".join(str(predictor.terms[0].columns.start) for predictor in effects.pair)


def _level(context: Context, group: Grouping, code: int) -> str:
    name = context.names.expression(labels.subject(context, group))
    return context.words("joint.level", name=name, level=labels.group(context, group, code))


def _ratio_cells(context: Context, estimate: Estimate) -> list[Cell]:
    return [ratio_cell(context, estimate), captions.p_cell(context, estimate)]


def _count_columns(context: Context) -> list[Column]:
    if captions.has_cases(context):
        return [Column(context.words(f"joint.{name}")) for name in ("cases", "controls")]
    return [captions.events_column(context)]


def _counts(context: Context, effects: JointEffects, cell: tuple[int, int]) -> list[Cell]:
    counts, weights = (table[cell] for table in effects.frequency)
    if captions.has_cases(context):
        return [numerals.whole(count) for count in counts[::-1]]
    return [captions.events_cell(context, counts, weights, 0)]
