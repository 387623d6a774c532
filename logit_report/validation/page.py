"""The findings as a document. Its prose is in templates/validation.toml."""

from __future__ import annotations

import math
import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from logit_report.report.document.elements import Bullets, Document, Element, Paragraph, Section
from logit_report.report.document.table import Cell, Column, Row, Table
from logit_report.report.output import Output
from logit_report.report.sections.appendix import versions
from logit_report.report.wording import numerals
from logit_report.report.wording.catalogue import Words
from logit_report.validation import agreement, measures, problems, scenarios, simulation, stored
from logit_report.validation.agreement import SOLVERS, Trial
from logit_report.validation.simulation import Rate
from logit_report.validation.study import Findings

_MOST_FAILURES = 20
_FEWEST_TELLING = 100  # Fewer samples say little about a rate.


def page(findings: Findings) -> Output:
    words = Words("validation")
    contents = {
        "verdict": _verdict,
        "agreement": _agreement,
        "stored": _stored,
        "simulation": _simulation,
        "versions": _versions,
    }
    sections = [
        Section(key, words(f"{key}.title"), list(blocks(findings, words))) for key, blocks in contents.items()
    ]
    return Output(Document(words("validation.title"), "", sections, numbered=False), words)


def summary(findings: Findings) -> str:
    agreed = sum(trial.result == "agrees" for trial in findings.trials)
    words = Words("validation")
    verdict = words(
        "verdict.passed" if findings.passed else "verdict.failed",
        agreed=agreed,
        failed=len(findings.failed_trials),
        apart=len(findings.trials) - agreed - len(findings.failed_trials),
        matched=sum(outcome.passed for outcome in findings.outcomes),
        cases=len(findings.outcomes),
        held=sum(rate.passed for rate in findings.rates),
        rates=len(findings.rates),
    )
    is_thin = any(rate.replicates < _FEWEST_TELLING for rate in findings.rates)
    return f"{verdict} {words('verdict.thin')}" if is_thin else verdict


def _verdict(findings: Findings, words: Words) -> Iterator[Element]:
    yield Paragraph(summary(findings), "lead" if findings.passed else "caution")
    failures = [
        *(_failed_rate(rate, words) for rate in findings.rates if not rate.passed),
        *(_failed_case(outcome, words) for outcome in findings.outcomes if not outcome.passed),
        *(_failure(trial, words) for trial in findings.failed_trials),
    ]
    if shown := failures[:_MOST_FAILURES]:
        yield Bullets(words("verdict.failures", shown=len(shown), count=len(failures)), shown, "caution")
    yield Paragraph(words("verdict.rule", share=agreement.LEAST_COMPARED), "aside")


def _failed_rate(rate: Rate, words: Words) -> str:
    return words(
        "verdict.rate",
        scenario=words(f"scenario.{rate.scenario.name}"),
        family=words(f"family.{rate.scenario.family}").lower(),
        measure=words(f"measure.{rate.measure}"),
        errors=rate.errors,
        defined=rate.defined,
        replicates=rate.replicates,
    )


def _failed_case(outcome: stored.Outcome, words: Words) -> str:
    remark = outcome.refusal or words("verdict.differs", quantities=outcome.beyond)
    return f"{_case_name(outcome.case, words)}: {remark}"


def _failure(trial: Trial, words: Words) -> str:
    remark, table = trial.remark, trial.differences
    if trial.result == "differs":
        beyond = table["quantity"][table["difference"] > table["tolerance"]]
        remark = words("verdict.differs", quantities=[words(f"compared.{name}").lower() for name in beyond])
    name = trial.problem.name
    problem = name if trial.problem.is_shipped else words("verdict.design", seed=name)
    return words("verdict.failure", problem=problem, solver=trial.solver, remark=remark)


def _agreement(findings: Findings, words: Words) -> Iterator[Element]:
    shipped = [trial for trial in findings.trials if trial.problem.is_shipped]
    yield Paragraph(
        words(
            "agreement.method",
            shipped=len(shipped) // len(SOLVERS),
            designs=len({trial.problem.name for trial in findings.trials if not trial.problem.is_shipped}),
            rows=problems.ROWS,
            predictors=problems.PREDICTORS,
            outcomes=sorted(set(problems.OUTCOMES)),
            correlations=[numerals.plain(r) for r in problems.CORRELATIONS],
            rare=problems.RARE_SHARE,
            power=str(problems.WIDEST_SCALE).translate(numerals.SUPERSCRIPTS),
        )
    )
    yield _differences_table(findings.trials, words)
    yield _results_table(findings.trials, words)
    yield _variants_table(findings.trials, words)
    yield _shipped_table(shipped, words)


def _solver_columns(words: Words) -> list[Column]:
    return [Column(words(f"agreement.{solver}")) for solver in SOLVERS]


def _differences_table(trials: Sequence[Trial], words: Words) -> Table:
    rows = []
    for heading, is_exact in (("exact", True), ("numerical", False)):
        differences = agreement.worst_differences([trial for trial in trials if trial.is_exact == is_exact])
        if len(differences):
            rows.append(Row(words(f"agreement.{heading}"), role="heading"))
        for name, worst in differences.iterrows():
            cells = [numerals.significant(worst[key], 2) for key in (*SOLVERS, "tolerance")]
            rows.append(Row(words(f"compared.{name}"), cells, indent=1))
    columns, note = [*_solver_columns(words), Column(words("agreement.tolerance"))], words("agreement.scales")
    return Table(words("agreement.worst"), words("agreement.quantity"), columns, rows, [note])


def _results_table(trials: Sequence[Trial], words: Words) -> Table:
    counts = Counter((trial.result, trial.solver) for trial in trials)
    rows = [
        Row(words(f"result.{result}"), [numerals.whole(counts[result, solver]) for solver in SOLVERS])
        for result in get_args(agreement.Result)
    ]
    note = words("agreement.apart", steps=agreement.PLAIN_STEPS)
    return Table(words("agreement.counts"), words("agreement.result"), _solver_columns(words), rows, [note])


def _variants_table(trials: Sequence[Trial], words: Words) -> Table:
    fitted = Counter(trial.problem.variant for trial in trials)
    agreed = Counter(trial.problem.variant for trial in trials if trial.result == "agrees")
    rows = [
        Row(words(f"variant.{name}"), [numerals.whole(fitted[name]), numerals.whole(agreed[name])])
        for name in problems.VARIANTS
    ]
    columns = [Column(words("agreement.fits")), Column(words("agreement.agreed"))]
    return Table(words("agreement.variants"), words("agreement.variant"), columns, rows)


def _shipped_table(trials: Sequence[Trial], words: Words) -> Table:
    rows = []
    for start in range(0, len(trials), len(SOLVERS)):
        problem, own = trials[start].problem, trials[start : start + len(SOLVERS)]
        cells = [numerals.whole(len(problem.table)), *(Cell(words(f"result.{one.result}")) for one in own)]
        rows.append(Row(f"{problem.name}: {problem.formula}", cells))
    columns = [Column(words("agreement.rows")), *_solver_columns(words)]
    return Table(words("agreement.shipped"), words("agreement.model"), columns, rows)


def _stored(findings: Findings, words: Words) -> Iterator[Element]:
    yield Paragraph(words("stored.method", count=len(findings.outcomes)))
    rows = []
    for outcome in findings.outcomes:
        case = outcome.case
        largest = np.max(list(outcome.differences.values()) or [np.nan])
        cells = [
            Cell(case.program),
            numerals.whole(sum(map(len, case.values.values()))),
            *(numerals.significant(value, 2) for value in (largest, case.tolerance)),
            Cell(words("result.agrees" if outcome.passed else "stored.fails")),
        ]
        rows.append(Row(_case_name(case, words), cells))
    keys = ("program", "values", "largest", "tolerance", "result")
    columns = [Column(words(f"stored.{key}")) for key in keys]
    note = words("stored.scale", smallest=stored.SMALLEST_SCALE)
    yield Table(words("stored.table"), words("stored.fit"), columns, rows, [note])


def _case_name(case: stored.StoredCase, words: Words) -> str:
    family, _, variant = case.name.partition(".")
    if variant:
        return f"{words(f'family.{family}')}, {words(f'case_variant.{variant}')}"
    return words(f"case.{case.name}")


def _simulation(findings: Findings, words: Words) -> Iterator[Element]:
    terms = {"main": measures.MAIN_TERMS, "null": measures.NULL_TERMS}
    truth = {"slope": scenarios.SLOPE, "effect": scenarios.EFFECT, "correlation": scenarios.CORRELATION}
    yield Paragraph(words("simulation.method", **terms, **truth))
    low, high = simulation.USUAL_RANGE
    limits = {"low": low, "high": high, "most": simulation.MOST_IF_LIBERAL, "share": simulation.LEAST_DEFINED}
    yield Paragraph(words("simulation.rule", odds=round(1 / simulation.FALSE_ALARM), **limits))
    for key, group in scenarios.SCENARIOS.items():
        if rates := [rate for rate in findings.rates if rate.scenario in group]:
            yield _rates_table(words(f"simulation.{key}"), rates, words)


def _rates_table(title: str, rates: Sequence[Rate], words: Words) -> Table:
    """One column per scenario."""
    cells = {(rate.measure, rate.scenario.name): _rate_cell(rate, words) for rate in rates}
    examples = {rate.scenario.name: rate for rate in rates}
    rows = [
        Row(words(f"measure.{measure}"), [cells.get((measure, name), Cell()) for name in examples])
        for measure in measures.MEASURES
        if any(rate.measure == measure for rate in rates)
    ]
    errors = [100 * math.sqrt(0.05 * 0.95 / rate.replicates) for rate in examples.values()]
    sizes = [numerals.whole(rate.scenario.rows) for rate in examples.values()]
    rows += [
        Row(words("simulation.rows"), sizes, role="ruled"),
        Row(words("simulation.samples"), [numerals.whole(rate.replicates) for rate in examples.values()]),
        Row(words("simulation.error"), [numerals.fixed(error, 1) for error in errors]),
    ]
    columns = [
        Column(words(f"family.{rate.scenario.family}"), group=words(f"scenario.{name}"))
        for name, rate in examples.items()
    ]
    return Table(title, words("simulation.measure"), columns, rows, [words("simulation.marks")])


def _rate_cell(rate: Rate, words: Words) -> Cell:
    cell, (low, high) = numerals.fixed(100 * rate.observed, 1), rate.allowed
    if low < simulation.USUAL_RANGE[0]:
        cell = cell.marked("↓")
    if high > simulation.USUAL_RANGE[1]:
        cell = cell.marked("↑")
    return cell if rate.passed else cell.marked(words("simulation.fails"))


def _versions(findings: Findings, words: Words) -> Iterator[Element]:
    yield Bullets("", [*versions(), f"{platform.system()} on {platform.machine()}"])
