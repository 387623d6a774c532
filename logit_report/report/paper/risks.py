"""Adjusted risks in the exposure's groups, with their differences and ratios: a table and its sentences."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.exposure.models import risks_of
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.table import Row, Table, stacked
from logit_report.report.paper import labels
from logit_report.report.paper.comparisons import MOST_COMPARISONS
from logit_report.report.paper.phrases import among
from logit_report.report.registry import TABLES
from logit_report.report.tables import risk_cells
from logit_report.report.wording import captions, numerals, remarks

_MOST_RISKS = 40  # A table with more rows is left out of a document.


def has_risks(context: Context) -> bool:
    """Whether the document has the table of adjusted risks.

    If the kind of study is unknown, only the report has it, only for a factor, and with a warning.
    """
    model, groups = context.model, exposure_groups(context.fitted)
    if not groups or len(groups) * len(reported_outcomes(model)) > _MOST_RISKS:
        return False
    study = study_type(model)
    is_offered = study.kind is None and not (context.for_journal or study_of(model.fitted).is_measured)
    return model.provides(Need.PROBABILITIES) and (study.states_risks or is_offered)


def measure(context: Context) -> str:
    """The catalogues' section: a cross-sectional study finds prevalences, not risks."""
    return "paper.prevalence" if study_type(context.model).kind == "cross-sectional" else "paper.risks"


@TABLES.register("risks", honours=["digits"], needs=[Need.PROBABILITIES])
def risks_table(context: Context) -> Table:
    model, words, names = context.model, context.words, context.names
    groups, study, section = exposure_groups(model.fitted), study_type(model), measure(context)
    if study.is_case_control:
        raise LogitReportError(
            "In a case-control study the share of cases was chosen, so the data give no risks. Use the odds "
            "ratios; or, if the rows were not chosen by their outcome, say so with study='cohort'."
        )
    if groups is None:
        raise LogitReportError("The exposure has too few values to be divided. Use adjusted_risks().")
    titles = ("risk", "difference", "ratio")
    columns = [captions.interval_column(context, words(f"{section}.{title}")) for title in titles]
    frame, outcomes, parts = risks_of(model.fitted, context.level), reported_outcomes(model), []
    for place, outcome in enumerate(outcomes):
        rows = []
        for code in groups.levels.natural:
            risk = frame.iloc[code * len(outcomes) + place]
            cells = [risk_cells.share(context, risk), *risk_cells.compared(context, risk, code)]
            rows.append(Row(labels.group(context, groups, code), cells))
        parts.append(Table(names.outcome_setting(outcome), labels.exposure_heading(context), columns, rows))
    target = names.event if len(outcomes) == 1 else words("paper.risks.each_value", outcome=names.outcome)
    covariates = context.words.in_full(labels.full_covariates(context))
    by = labels.by(context, groups)
    title = words(f"{section}.title", adjusted=_adjusted(context), target=target, exposure=by)
    conditions = {"abbreviations": True, "standardised": covariates, "by_outcome": study.kind is None}
    note = captions.applicable(context, "paper.risks", conditions, covariates=covariates)
    if not context.for_journal:
        note += [words("paper.risks.delta"), *remarks.covariance(names)]
    return replace(stacked(parts), title=title, notes=[" ".join(note)], key="risks")


def risk_sentences(context: Context) -> Iterator[str]:
    """Each group's risk and, if there are two, their contrast. Risks that are too many to quote are cited."""
    model, words, groups = context.model, context.words, exposure_groups(context.fitted)
    if not (groups and study_type(model).states_risks and has_risks(context)):
        return
    frame, section, table = risks_of(model.fitted, context.level), measure(context), cite_table("risks")
    shares, adjusted = frame["risk"].to_numpy(), _adjusted(context)
    if model.family.outcomes > 2 or len(groups) > MOST_COMPARISONS or np.isnan(shares).any():
        yield words(f"{section}.shown", adjusted=adjusted, table=table)
        return
    risks: list[str] = []
    for code in [1, 0] if len(groups) == 2 else groups.levels.natural:
        group = among(context, groups, code)
        where = words("paper.where.without") if group.kind == "no" and risks else group.where
        risks.append(words("paper.risks.listed", risk=numerals.percent(shares[code]), where=where))
    yield words(f"{section}.were", adjusted=adjusted, event=context.names.event, risks=risks, table=table)
    if len(groups) == 2:
        yield from difference_sentence(context, frame.iloc[1])


def _adjusted(context: Context) -> str:
    return context.words("paper.risks.adjusted") if study_of(context.fitted).stages[-1] else ""


def difference_sentence(context: Context, risk: pd.Series[float], opening: str = "") -> Iterator[str]:
    show = context.numerals
    if risk[["difference_low", "ratio_low"]].isna().any():
        return
    difference = show.differences(*risk_cells.in_points(risk), 1)
    ratio = show.ratios(*risk_cells.log_ratio(risk))
    yield context.words(
        f"{measure(context)}.compared",
        opening=opening,
        adjusted=_adjusted(context),
        level=show.confidence,
        difference=difference[0],
        difference_limits=show.limits(difference[1], difference[2], signed=True),
        ratio=ratio[0],
        ratio_limits=show.limits(ratio[1], ratio[2]),
    )
