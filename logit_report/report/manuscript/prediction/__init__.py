"""The paper about a prediction model, in the order of TRIPOD: its development and any validation."""

from __future__ import annotations

from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.inference.results.evaluation import Validation
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.manuscript.parts import Parts, paragraphs
from logit_report.report.manuscript.prediction import figures, methods, results, tables
from logit_report.report.manuscript.prediction.equation import equation_table
from logit_report.report.manuscript.prediction.study import Study
from logit_report.report.manuscript.risk_factors import ratios_table
from logit_report.report.paper import labels


def parts(context: Context, validation: Validation | None) -> Parts:
    model = context.model
    model.require(Need.PROBABILITIES)
    if study_type(model).is_case_control:
        raise LogitReportError(
            "Cases and controls were chosen by their outcome, so they give no risks to validate. If these "
            "rows were not chosen so, fit with study='prediction'."
        )
    if not model.terms:
        raise LogitReportError("A prediction model needs at least one predictor. Add some to the formula.")
    if validation and (context.by or context.test in ("p", "statistic")):
        raise LogitReportError(
            "With validation=, Table 1 compares the two sets by standardised differences. Leave out by= and "
            "test=, or give test='none'."
        )
    study = Study(context, validation)
    if study.page and study.page.is_of_fitted_rows:
        raise LogitReportError(
            "validation= holds the very rows that the model was fitted to. Give other rows, or leave it out "
            "and fit with study='prediction' for a validation by the bootstrap."
        )
    title = "title" if validation else "title_internal" if study.is_corrected else "title_unvalidated"
    shown = [
        tables.characteristics(study),
        ratios_table(context),
        equation_table(context),
        tables.performance(study),
        *tables.by_outcome(study),
    ]
    return Parts(
        study.say(title, outcome=labels.outcome(context)),
        paragraphs(methods.development(study), methods.assessment(study)),
        paragraphs(
            results.participants(study),
            results.model(study),
            results.performance(study),
            results.decisions(study),
        ),
        shown,
        figures.charts(study),
        to_do=list(methods.to_do(study)),
    )
