"""The Results: the participants, the model, its performance, and its use in decisions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from logit_report.inference.performance.decisions import RATES
from logit_report.inference.performance.metrics import miscalibrated
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.evaluation.sections import side_of_one
from logit_report.report.manuscript import factor_findings
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.manuscript.separation import separation
from logit_report.report.paper import labels
from logit_report.report.paper.phrases import Lead
from logit_report.report.paper.results import outcomes
from logit_report.report.sections.performance import discrimination_name, figure_cell
from logit_report.report.wording import numerals

_NOTABLE_SMD = 0.1
_MOST_NAMED = 3
_SHORTEST_RANGE = 3  # A benefit is stated only if it holds at this many thresholds in a row.


def participants(study: Study) -> Iterator[str]:
    context, page = study.context, study.page
    for name in study.sets:
        yield _size(study, name)
        yield from outcomes(study.context_of(name))
    if not page:
        yield context.words("paper.results.table", table=cite_table("characteristics"))
        return
    if page.shared_rows:
        yield study.say("results.shared", count=page.shared_rows)
    differing = [one for one in study.characteristics if one.subject.predictor and one.smd > _NOTABLE_SMD]
    largest = []
    for one in sorted(differing, key=lambda one: -one.smd)[:_MOST_NAMED]:
        name = labels.variable_name(context, one.subject.expression)
        largest.append(study.say("results.smd", name=name, smd=numerals.fixed(one.smd, 2)))
    key = "alike" if not differing else "differ" if len(differing) <= _MOST_NAMED else "differ_most"
    yield study.say(f"results.{key}", variables=largest, table=cite_table("characteristics"))


def model(study: Study) -> Iterator[str]:
    context = study.context
    ratio = numerals.fixed(context.statistics["events_per_parameter"], 1)
    counts_events = study.is_binary and np.argmin(context.model.dataset.frequency) == 1
    key = "results.model" if counts_events else "results.model_by_outcomes"
    yield study.say(key, count=len(context.predictors), ratio=ratio, table=cite_table("odds_ratios"))
    yield from separation(context)
    yield from factor_findings.adjusted(context, Lead())
    key = "equation_and_nomogram" if study.nomogram else "equation"
    yield study.say(f"results.{key}", table=cite_table("equation"), figure=cite_figure("nomogram"))


def performance(study: Study) -> Iterator[str]:
    measure, page = study.discrimination, study.page
    fields = {
        "name": discrimination_name(study.context),
        "table": cite_table("performance"),
        "figure": cite_figure("roc"),
    }
    key = ("corrected" if study.is_corrected else "apparent") + ("" if page else "_alone")
    apparent = _stated(study, {measure: study.own[measure]} if study.is_corrected else study.own, measure)
    corrected = _stated(study, study.own, f"{measure}_corrected")
    yield study.say(f"results.{key}", apparent=apparent, corrected=corrected, **fields)
    if math.isfinite(study.own.get("calibration_slope_corrected", math.nan)):
        yield study.say("results.shrinkage", slope=_stated(study, study.own, "calibration_slope_corrected"))
    if not page:
        yield study.say("results.own_curves", roc=cite_figure("roc"), calibration=cite_figure("calibration"))
        return
    if math.isfinite(page.figures[measure]):
        yield study.say("results.validated", value=_stated(study, page.figures, measure), **fields)
    yield from _calibration(study)


def decisions(study: Study) -> Iterator[str]:
    if not study.is_binary:
        return
    *_, (name, results) = study.sets.items()
    curve = results.decision_curve()
    is_useful = curve["net_benefit"] > curve["treat_all"].clip(lower=0) + 1e-12
    runs = [list(run) for useful, run in groupby(curve.index, is_useful.__getitem__) if useful]
    longest = max(runs, key=len, default=[])
    ends = [numerals.plain(100 * curve["threshold"][place]) for place in longest[:1] + longest[-1:]]
    key = "benefit" if len(longest) >= _SHORTEST_RANGE else "no_benefit"
    benefit = study.say(f"results.benefit_in_{name}")
    yield study.say(f"results.{key}", benefit=benefit, ends=ends, figure=cite_figure("decision_curve"))
    if not study.threshold:
        return
    figures = study.page.figures if study.page else study.own
    rates = {rate: _stated(study, figures, rate) for rate in ("sensitivity", "specificity")}
    key = "youden" if isinstance(study.context.threshold, str) else "threshold"
    yield study.say(f"results.{key}_in_{name}", threshold=study.percentage, **rates)


def _size(study: Study, name: str) -> str:
    dataset = study.context_of(name).model.dataset
    unpredicted = study.validation._new.rows_unpredicted if study.validation and name == "validation" else 0
    counts = {
        "ineligible": dataset.rows_outside,
        "incomplete": dataset.rows_incomplete,
        "unpredicted": unpredicted,
    }
    reasons = [study.say(f"results.{reason}", count=count) for reason, count in counts.items() if count]
    return study.say(
        "results.size_after" if reasons else "results.size",
        set=study.say(f"the.{name if study.page else 'sample'}"),
        count=dataset.nobs,
        reasons=reasons,
        figure=cite_figure(f"flow_{name}"),
    )


def _calibration(study: Study) -> Iterator[str]:
    """The validation set's figures, and then any fault that their intervals show."""
    assert study.page is not None
    page, names, figure = study.page, study.context.names, cite_figure("calibration")
    measures = ["observed_expected", "calibration_slope"] if study.is_binary else ["calibration_slope"]
    known = [name for name in measures if math.isfinite(page.figures[name])]
    if stated := [study.say(f"results.{name}", value=_stated(study, page.figures, name)) for name in known]:
        yield study.say("results.calibration", figures=stated, figure=figure)
    sides = {name: side_of_one(page.figures, name) for name in known}
    faults = [study.say(f"fault.{key}_{side}") for key, side in sides.items() if side and side != "unclear"]
    if not study.is_binary:
        ratios = [own["observed_expected"] for own in page.by_outcome.values()]
        low, high = (numerals.fixed(end(ratios), 2) for end in (min, max))
        yield study.say("results.ratios", low=low, high=high, table=cite_table("outcomes"))
        for side, codes in miscalibrated(page.sample, list(page.by_outcome), study.context.level).items():
            faults.append(study.say(f"fault.outcomes_{side}", outcomes=list(map(names.outcome_value, codes))))
    if faults:
        yield study.say("results.faults", faults=faults)


def _stated(study: Study, figures: Mapping[str, float], name: str) -> str:
    """A figure as a sentence gives it: "0.862 (95% CI 0.817–0.898)"."""
    context, sign = study.context, "%" if name in RATES else ""
    estimate, low, high = (
        figure_cell(context, {name: figures.get(name + end, math.nan)}, name) for end in ("", "_low", "_high")
    )
    if not (low.values and high.values):
        return estimate.text + sign
    limits = context.numerals.limits(low.marked(sign), high.marked(sign), signed=low.values[0] < 0)
    return study.say("results.stated", estimate=estimate.text + sign, limits=limits)
