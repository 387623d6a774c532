"""Table 1: each variable, overall and by the outcome or another grouping."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logit_report.estimation.variance import estimator_for
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.exposure.study import exposure_groups
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.descriptives import Characteristic, Description, describe, description_of
from logit_report.inference.table1.significance import GroupTest
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.paper import labels
from logit_report.report.registry import TABLES
from logit_report.report.wording import captions, numerals

_EXACT = "†"  # This marks a P value that has no statistic beside it.
_SYMBOLS = ("χ²", "t", "F", "z")


def description(context: Context) -> Description:
    """Table 1 goes by `by=`, or else by the exposure or the outcome. A trial's shows only its baseline."""
    model = context.model
    if context.by is None and model.options.exposure:
        described = description_of(model.fitted, exposure_groups(model.fitted))
    else:
        described = describe(model.fitted, context.by)
    return described.without_outcome if study_type(model).kind == "trial" else described


@TABLES.register("characteristics", honours=["by", "test", "digits"])
def characteristics_table(context: Context) -> Table:
    return table_of(context, description(context))


def table_of(context: Context, described: Description) -> Table:
    """Lay out any description as Table 1. The context's `test` chooses the last columns."""
    words, everything = context.words, described.characteristics
    parts = parts_of(context, everything)
    over, titles = _group_titles(context, described)
    columns = [Column(words("column.all"), parts), *(Column(title, parts, over) for title in titles)]
    rows = [Row(words("column.n"), list(map(numerals.whole, described.nobs)))]
    # A journal needs the number of clusters only where whole clusters make up the columns.
    units = described.units
    if units is not None and (not context.for_journal or units[0] == units[1:].sum()):
        label = words(f"paper.table_one.{estimator_for(context.model.dataset).unit_role}")
        rows.append(Row(label, list(map(numerals.whole, units))))
    last_titles, last_cells = _last_columns(context, described)
    for one, last in zip(everything, last_cells, strict=True):
        rows += rows_of(context, one, last)
    columns += map(Column, last_titles)
    notes = list(filter(None, map(" ".join, (_note(context, described), _details(context, described)))))
    table = Table(_title(context, described), words("column.stub"), columns, rows, notes, "characteristics")
    # Journals put the cases first. A signed statistic needs the order that it was computed in.
    if described.grouping is None and captions.has_cases(context) and context.test != "statistic":
        places = [1 + list(described.codes).index(code) for code in (1, 0)]
        return table.with_columns([0, *places, *range(3, len(table.columns))])
    return table


def parts_of(context: Context, characteristics: Sequence[Characteristic]) -> list[str]:
    """The names of a cell's numbers, for the formats that give each its own column."""
    parts = ["mean_or_n", "sd_or_percent"]
    if any(one.quartiles is not None for one in characteristics):
        parts = ["median_or_n", "quartile_or_percent", "upper_quartile"]
    return [context.words(f"part.{part}") for part in parts]


def rows_of(context: Context, one: Characteristic, last: Sequence[Cell]) -> list[Row]:
    """The first row ends with the `last` cells."""
    first, *others = [_measurement_row(context, one)] if one.counts is None else _category_rows(context, one)
    return [replace(first, cells=[*first.cells, *last]), *others]


def abbreviations(context: Context, characteristics: Sequence[Characteristic], has_smd: bool) -> list[str]:
    used = {
        "iqr": any(one.quartiles is not None for one in characteristics),
        "sd": any(one.counts is None and one.quartiles is None for one in characteristics),
        "smd": has_smd,
    }
    meanings = list(filter(None, captions.applicable(context, "table_one.abbreviation", used)))
    return ["; ".join(meanings) + "."] if meanings else []


def comparison_notes(context: Context) -> Iterator[str]:
    """How Table 1's groups were compared, for the Methods."""
    words, described = context.words, description(context)
    if context.test == "smd":
        yield words(f"paper.table_one.smd_of_{'two' if len(described.codes) == 2 else 'many'}")
    elif used := _tests_used(context, described):
        yield words("paper.table_one.tests", tests=[words(f"paper.test.{name}") for name in used])
        yield from _design_of_tests(context)


def _by(context: Context, described: Description) -> str:
    return labels.by(context, described.grouping) if described.grouping else context.names.outcome


def _title(context: Context, described: Description) -> str:
    words, grouping = context.words, described.grouping
    if grouping is None and captions.has_cases(context):
        return words("table_one.title.cases")
    key = "title.characteristics"
    if context.for_journal and study_type(context.model).kind == "trial":
        key = "table_one.title.trial"
    elif context.for_journal and grouping is None and context.names.has_yes_no_outcome:
        key = "table_one.title.yes_no"
    return words(key, outcome=_by(context, described))


def _group_titles(context: Context, described: Description) -> tuple[str, list[str]]:
    """The heading over the groups' columns, and each column's title."""
    names, words, grouping = context.names, context.words, described.grouping
    if grouping is None and captions.has_cases(context):
        return "", [words("part.cases" if code else "part.controls") for code in described.codes]
    if grouping is None:
        subject = context.model.dataset.formula.outcome
        titles = list(map(names.outcome_value, described.codes))
    else:
        subject = labels.subject(context, grouping)
        titles = [labels.group(context, grouping, code) for code in described.codes]
    if titles == ["0", "1"]:
        titles = [words("table_one.without"), words("table_one.with")]
    if grouping and grouping.cut_points:  # A narrow column may break before the range, but not within it.
        titles = [title.replace(" ", "\u00a0").replace("\u00a0(", " (") for title in titles]
    return names.expression(subject), titles


def _last_columns(context: Context, described: Description) -> tuple[list[str], list[list[Cell]]]:
    """The titles of the columns after the groups, and each variable's cells in them."""
    words, everything, columns = context.words, described.characteristics, {}
    if any(gaps := [_missing(context, one) for one in everything]):
        columns[words("paper.table_one.missing")] = list(map(numerals.whole, gaps))
    comparisons = {}
    if context.test == "smd":
        comparisons[words("paper.table_one.smd")] = [numerals.fixed(one.smd, 2) for one in everything]
    if context.test == "statistic":
        symbols = [symbol for symbol in _SYMBOLS if any(test.symbol == symbol for test in described.tests)]
        if symbols:
            comparisons[words.joined(symbols, "or")] = [_statistic(context, test) for test in described.tests]
    if context.test in ("p", "statistic"):
        comparisons[words("column.p")] = [_p(context, test) for test in described.tests]
    for title, cells in comparisons.items():
        columns[title] = [cells[k] if one.is_compared else Cell() for k, one in enumerate(everything)]
    return list(columns), [[cells[place] for cells in columns.values()] for place in range(len(everything))]


def _missing(context: Context, one: Characteristic) -> int:
    """A journal's reader finds those who were excluded in the flow of participants."""
    return one.subject.gaps if context.for_journal else one.subject.missing


def _statistic(context: Context, test: GroupTest) -> Cell:
    return Cell() if _is_exact(test) else numerals.fixed(test.statistic, context.ratio_digits or 2)


def _p(context: Context, test: GroupTest) -> Cell:
    cell = context.numerals.p(test.p_value)
    return cell.marked(_EXACT) if context.test == "statistic" and _is_exact(test) else cell


def _is_exact(test: GroupTest) -> bool:
    return bool(test.name) and not test.symbol


def _tests_used(context: Context, described: Description) -> list[str]:
    """Tests of means are named first, then those of ranks, and then those of categories."""
    used = {test.name for test in described.tests} if context.test in ("p", "statistic") else set()
    return [name for name in GroupTest.NAMES if name in used]


def _design_of_tests(context: Context) -> Iterator[str]:
    model, estimator = context.model, estimator_for(context.model.dataset)
    if estimator.unit_role and estimator.sampling == "clusters":
        name = context.names.column_in_sentence(model.options.roles[estimator.unit_role])
        yield context.words(f"table_one.allow_for.{estimator.unit_role}", name=name)
    if model.fitted.imputations:
        yield context.words("paper.table_one.pooled")


def _note(context: Context, described: Description) -> Iterator[str]:
    """The first note holds what any reader needs, within three lines."""
    model, words, everything = context.model, context.words, described.characteristics
    gaps = [one.subject for one in everything if one.subject.gaps]
    applicable = {
        "within": any(one.counts is not None for one in everything) and not model.options.is_survey,
        "weighted": model.options.is_survey,
        "imputed": any(not subject.reading.is_known for subject in gaps),
        "known": any(subject.reading.is_known for subject in gaps),
    }
    yield from captions.applicable(context, "paper.table_one", applicable)
    counts = [described.nobs, *(one.counts for one in everything if one.counts is not None)]
    if any(np.any(some.round(6) % 1) for some in counts):  # Once rounded, they may not add up.
        yield words("footnote.imputed_events")
    if unknown := round(model.dataset.nobs - description(context).nobs[0]):
        yield words("paper.subgroups.unknown", name=_by(context, described), count=unknown)
    used = _tests_used(context, described)
    is_marked = context.test == "statistic" and any(name.startswith("fisher") for name in used)
    if named := [words(f"table_one.test.{name}") for name in used if not (is_marked and "fisher" in name)]:
        yield words("table_one.tests", tests=list(dict.fromkeys(named)))
    if is_marked:
        yield _EXACT + words("table_one.exact")
    if context.test in ("p", "statistic"):
        tested = zip(everything, described.tests, strict=True)
        if untested := [one.subject for one, test in tested if one.is_compared and not test.name]:
            are_matched = all(map(described.is_matched_on, untested))
            yield words("table_one.matched_on" if are_matched else "paper.table_one.untested")
    if context.test == "smd" and len(described.codes) > 2:
        yield words("table_one.largest_smd")
    yield from abbreviations(context, everything, context.test == "smd")


def _details(context: Context, described: Description) -> Iterator[str]:
    """The second note holds what a journal's reader would find in the Methods and the flow diagram."""
    if context.for_journal:
        return
    if any(one.subject.excluded for one in described.characteristics):
        yield context.words("paper.table_one.left_out")
    if _tests_used(context, described):
        yield from _design_of_tests(context)


def _category_rows(context: Context, one: Characteristic) -> list[Row]:
    """A yes or no takes one row, which counts the yeses."""
    names, predictor, levels = context.names, one.subject.predictor, one.subject.levels
    assert one.counts is not None and one.shares is not None and levels is not None
    label, rows = context.words("data.shares", name=names.expression(one.subject.expression)), []
    # An order that is only alphabetical gives way to that of the odds ratios, which start with the reference.
    spelt = [levels.labels[code] for code in levels.natural]
    is_alphabetical = all(isinstance(label, str) for label in spelt) and spelt == sorted(spelt)
    codes = range(len(levels)) if predictor and is_alphabetical else levels.natural
    for code in codes:
        cells = [
            numerals.count_and_percent(count, share) if math.isfinite(share) else Cell(numerals.UNDEFINED)
            for count, share in zip(one.counts[code], one.shares[code], strict=True)
        ]
        level = names.value(Setting(predictor, code)) if predictor else names.outcome_value(code)
        rows.append(Row(level, cells, 1))
    is_trials = predictor is None and context.model.options.trials
    if names.is_yes_no(predictor) if predictor else names.has_yes_no_outcome and not is_trials:
        return [Row(label, rows[codes.index(1)].cells)]
    return [Row(label, [Cell()] * len(one.nobs), role="heading"), *rows]


def _measurement_row(context: Context, one: Characteristic) -> Row:
    names, predictor = context.names, one.subject.predictor
    assert predictor is not None and one.moments is not None
    decimals, is_date = _decimals(context, one), names.kind(predictor) == "date"

    def amount(value: float) -> Cell:
        return numerals.fixed(value, decimals) if decimals < 9 else numerals.significant(value, 3)

    def point(value: float) -> Cell:
        return Cell(names.value(Setting(predictor, value))) if is_date else amount(value)

    def summary(middle: float, *around: float) -> Cell:
        if math.isnan(middle):
            return Cell(numerals.UNDEFINED)
        if len(around) == 1:
            return numerals.combined("{} ({})", point(middle), amount(*around))
        has_dashes = around[0] < 0 or is_date
        between = context.words("number.to") if has_dashes else context.numerals.style.between
        return numerals.combined("{} ({}" + between + "{})", *map(point, (middle, *around)))

    key, figures = "data.mean", one.moments
    if one.quartiles is not None:
        key, figures = "paper.table_one.median", one.quartiles
    cells = [summary(*column) for column in figures.T]
    if is_date:  # A date is no number, so a spreadsheet gets the whole text.
        cells = [Cell(cell.text) for cell in cells]
    return Row(context.words(key, name=names.predictor(predictor)), cells)


def _decimals(context: Context, one: Characteristic) -> int:
    """Unless `digits=` says otherwise, the spread gets two digits. Whole quartiles need no decimals."""
    assert one.moments is not None
    if context.ratio_digits:
        return context.ratio_digits
    spread = one.moments[1, 0]
    if one.quartiles is not None:
        spread = (one.quartiles[2, 0] - one.quartiles[1, 0]) or spread
        known = one.quartiles[np.isfinite(one.quartiles)]
        if (np.abs(known - known.round()) < 1e-9 * spread).all():
            return 0
    spread = spread if spread > 0 else 1.0
    return max(1 - math.floor(math.log10(spread)), 1 if spread < 100 else 0)
