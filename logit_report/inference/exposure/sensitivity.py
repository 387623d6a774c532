"""Sensitivity analyses: the main study's exposure, estimated in the other fits that the user supplies."""

from __future__ import annotations

from dataclasses import dataclass, replace

from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.main_table import Estimates
from logit_report.inference.exposure.refits import ExposureFit, Ratios
from logit_report.inference.exposure.study import exposure_groups, study_of
from logit_report.inference.table1.partitions import Grouping


@dataclass(frozen=True)
class Analysis:
    """The exposure's fully adjusted ratios: those of `groups`, or per `unit` if there are none."""

    model: FittedModel
    groups: Grouping | None
    unit: float
    ratios: Ratios


def analysis_of(main: Estimates, name: str, other: FittedModel, in_groups: bool) -> Analysis:
    """The exposure's ratios in another fit. `in_groups` divides a measurement whose effect is not linear.

    The same exposure keeps the main study's reference, unit and cut points, to make the ratios comparable.
    """
    model = other if other is main.model else _with_exposure(name, other, main.model.fitted)
    study, first = study_of(model), study_of(main.model.fitted)
    is_the_same = study.is_measured and first.is_measured and study.exposure.name == first.exposure.name
    unit, groups, factor = first.unit if is_the_same else study.unit, None, study.factor
    if not study.is_measured:
        groups = _against(exposure_groups(model), exposure_groups(main.model.fitted))
        factor = study.factor if groups is exposure_groups(model) else groups.factor
    elif in_groups and is_the_same and (groups := exposure_groups(main.model.fitted)):
        unit, factor = 1.0, groups.factor
    fit = ExposureFit.of(replace(main, model=model), factor, study.stages[-1])
    return Analysis(model, groups, unit, fit.ratios(unit))


def _against(groups: Grouping | None, main: Grouping | None) -> Grouping:
    """The groups with the main study's reference first, if they are of its exposure and have that level."""
    assert groups is not None
    labels = list(groups.levels.labels)
    if main is None or groups.name != main.name or main.levels.labels[0] not in labels[1:]:
        return groups
    return replace(groups, levels=groups.levels.with_first(labels.index(main.levels.labels[0])))


def _with_exposure(name: str, other: FittedModel, main: FittedModel) -> FittedModel:
    """The other fit takes the main one's exposure and labels wherever it has none of its own."""
    own, usual = list(other.dataset.outcome.labels), list(main.dataset.outcome.labels)
    is_same_outcome = other.dataset.formula.outcome.name == main.dataset.formula.outcome.name
    if is_same_outcome and set(own) == set(usual) and own[0] != usual[0]:
        raise LogitReportError(
            f"In sensitivity=, the fit {name!r} has the baseline outcome {own[0]!r}, but the main fit has "
            f"{usual[0]!r}, so their odds ratios would point in opposite directions. Give it the same "
            "event=, baseline= or ordinal=."
        )
    exposure = other.options.exposure or main.options.exposure
    options = other.options.changed(exposure=exposure)
    labels = {**main.dataset.labels, **other.dataset.labels}
    model = replace(other, dataset=replace(other.dataset, options=options, labels=labels))
    try:
        study_of(model)
    except LogitReportError:
        raise LogitReportError(
            f"In sensitivity=, the fit {name!r} does not hold the exposure {exposure!r}. Add that to its "
            "formula, or name what stands for it with exposure= in that fit."
        ) from None
    return model
