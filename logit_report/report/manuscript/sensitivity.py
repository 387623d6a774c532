"""Several analyses of one exposure, each in a row of one table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.exposure.sensitivity import Analysis, analysis_of
from logit_report.inference.exposure.study import study_of
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.table import Cell, Column, Row, Table, stacked
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.paper import labels
from logit_report.report.paper.findings import is_curved
from logit_report.report.paper.phrases import direction, has_interval, quoted
from logit_report.report.tables.odds_ratios import ratio_cell
from logit_report.report.wording import captions
from logit_report.report.wording.names import printable


@dataclass(frozen=True)
class _Line:
    """One analysis, or one equation of a multinomial one. The keys of `ratios` say what each compares."""

    name: str
    context: Context
    equation: int
    ratios: Mapping[str, Estimate]

    @property
    def target(self) -> str:
        """What the odds are of. "The outcome" would not tell two outcomes apart, so its column names it."""
        target = self.context.names.target(self.equation)
        return self.context.names.outcome if target == self.context.words("event.any") else target


def sensitivity_parts(context: Context, others: Mapping[str, FittedModel]) -> Parts:
    model, words = context.model, context.words
    if not model.options.exposure:
        raise LogitReportError(
            "sensitivity= sets one exposure's odds ratios side by side. Name it with exposure= in fit(), "
            "or show whole models beside each other with compare()."
        )
    # These are regressions, so under a propensity analysis they do not test the main result.
    section = "propensity.sensitivity" if context.propensity else "manuscript.sensitivity"
    lines: list[_Line] = []
    for name, other in [(words(f"{section}.main"), context.fitted), *others.items()]:
        analysis = analysis_of(context.estimates, name, other, in_groups=is_curved(context))
        own = replace(context, estimates=replace(context.estimates, model=analysis.model))
        compared = _comparisons(context, own, analysis)
        for equation, ratios in enumerate(analysis.ratios):
            lines.append(_Line(printable(name), own, equation, dict(zip(compared, ratios, strict=True))))
    names = [words("name.quoted", text=printable(name)) for name in others]
    method = words(f"{section}.method", count=len(others), names=names)
    return Parts(
        methods=paragraphs([method]),
        results=paragraphs(_findings(context, lines)),
        tables=[_table(context, lines)],
    )


def _comparisons(main: Context, own: Context, analysis: Analysis) -> list[str]:
    """What each ratio compares. They name their variable only if it is not the main study's."""
    words, groups, exposure = own.words, analysis.groups, study_of(own.model.fitted).exposure
    if groups is None:
        texts = [words("manuscript.sensitivity.per", amount=labels.increase(own, exposure, analysis.unit))]
    else:  # Quantile groups are the main study's, and are printed as they are there.
        base, *others = (
            labels.group(main if groups.cut_points else own, groups, code) for code in range(len(groups))
        )
        texts = [
            words("name.versus", value=value, base=base.partition(" (")[0] if groups.cut_points else base)
            for value in others
        ]
    if exposure.name == study_of(main.model.fitted).exposure.name:
        return texts
    return [words("name.has", name=labels.name(own, exposure.expression), value=text) for text in texts]


def _table(context: Context, lines: Sequence[_Line]) -> Table:
    """Analyses of different outcomes stand under those outcomes."""
    words, main = context.words, lines[0]
    has_cases = all(captions.has_cases(line.context) for line in lines)
    counted = labels.count_column(context, has_cases)
    columns = [counted, captions.interval_column(context, words("column.ratio")), Column(words("column.p"))]
    shared = next(iter(main.ratios)) if _are_alike(lines) else ""
    by_target: dict[str, list[Row]] = {}
    for line in lines:
        dataset = line.context.model.dataset
        count = labels.count_cell(line.context, has_cases, dataset.frequency, dataset.weights, line.equation)
        ratios = {
            label: [ratio_cell(context, one), captions.p_cell(context, one)]
            for label, one in line.ratios.items()
        }
        rows = by_target.setdefault(line.target, [])
        if shared:
            rows.append(Row(line.name, [count, *ratios[shared]]))
        else:
            rows += [
                Row(line.name, [count], role="heading"),
                *(Row(label, [Cell(), *cells], 1) for label, cells in ratios.items()),
            ]
    stub = words("manuscript.sensitivity.stub")
    panels = {words("manuscript.sensitivity.panel", target=key): rows for key, rows in by_target.items()}
    table = stacked([Table(heading, stub, columns, rows) for heading, rows in panels.items()])
    key = "title" if len(by_target) == 1 else "title_of_outcomes"
    title = words(
        f"manuscript.sensitivity.{key}", exposure=labels.exposure(context), target=labels.odds_of(context)
    )
    notes = [" ".join(_notes(context, lines, shared)), *captions.cell_notes(context, table)]
    return replace(table, title=title, notes=notes, key="sensitivity")


def _are_alike(lines: Sequence[_Line]) -> bool:
    """Whether every analysis has one ratio, and all of the same comparison."""
    return len({label for line in lines for label in line.ratios}) == 1


def _notes(context: Context, lines: Sequence[_Line], shared: str) -> Iterator[str]:
    words, usual = context.words, labels.full_covariates(lines[0].context)
    yield from labels.abbreviations(context)
    if shared:
        key = "each_step" if study_of(context.fitted).is_measured else "each_comparison"
        yield words(f"manuscript.sensitivity.{key}", comparison=shared, exposure=labels.exposure(context))
    by_name = {line.name: labels.full_covariates(line.context) for line in lines}
    exceptions = {name: own for name, own in by_name.items() if set(own) != set(usual)}
    if usual:
        yield words(f"manuscript.sensitivity.{'adjusted_unless' if exceptions else 'adjusted'}")
    for name, own in exceptions.items():
        changes = {"adds": [c for c in own if c not in usual], "omits": [c for c in usual if c not in own]}
        said = [
            words(f"manuscript.sensitivity.{key}", covariates=some) for key, some in changes.items() if some
        ]
        yield words("manuscript.sensitivity.exception", name=name, changes=said)
    if any(line.context.model.options.is_survey for line in lines):
        yield words("paper.note.weighted")


def _findings(context: Context, lines: Sequence[_Line]) -> Iterator[str]:
    """The range of the ratios for the main outcome, and the ratio for each other outcome."""
    words, table, (main, *others) = context.words, cite_table("sensitivity"), lines
    estimates = [next(iter(line.ratios.values())) for line in lines]
    if not (_are_alike(lines) and all(map(has_interval, estimates))) or context.model.is_multinomial:
        yield words("manuscript.sensitivity.shown", table=table)
        return
    pairs = list(zip(others, estimates[1:], strict=True))
    same = [(line, estimate) for line, estimate in pairs if line.target == main.target]
    cite = words("paper.finding.cite", label=table)
    if len(same) > 1:
        ordered = sorted((estimate for _, estimate in same), key=lambda estimate: estimate.value)
        low, high = (quoted(context, estimate, "bracketed") for estimate in (ordered[0], ordered[-1]))
        key = "range" if len(same) == len(pairs) else "range_of"
        yield words(
            f"manuscript.sensitivity.{key}", low=low, high=high, target=labels.odds_of(context), cite=cite
        )
    elif same:
        yield words("manuscript.sensitivity.one", ratio=quoted(context, same[0][1], "bracketed"), cite=cite)
    if len(same) > 1 and (way := direction(estimates[0])) != "unclear":
        changed: dict[str, list[str]] = {"lost": [], "reversed": []}
        for line, estimate in same:
            if direction(estimate) != way:
                key = "lost" if direction(estimate) == "unclear" else "reversed"
                changed[key].append(words("name.quoted", text=line.name))
        said = [words(f"manuscript.sensitivity.{key}", names=some) for key, some in changed.items() if some]
        yield from said or [words("manuscript.sensitivity.kept")]
    for place, (line, estimate) in enumerate(pair for pair in pairs if pair[0].target != main.target):
        ratio = quoted(context, estimate, "bracketed")
        own_cite = "" if same or place else cite
        yield words("manuscript.sensitivity.other", target=line.target, ratio=ratio, cite=own_cite)
