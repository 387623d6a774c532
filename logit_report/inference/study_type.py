"""What kind of study a fit describes, which decides what may be said about it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.inference.designs.matched_sets import matched_sets
from logit_report.support.memo import once
from logit_report.support.names import fold

_CASE = re.compile(r"\W*\d*\W*(cases?|환자군?|사례군?|증례군?)")
_CONTROL = re.compile(r"\W*\d*\W*((healthy )?controls?|(정상 ?)?대조군?)")


@dataclass(frozen=True)
class StudyType:
    """`kind` is a value of `study=`, or None if neither the user nor the design says what the study is."""

    kind: str | None
    is_survey: bool  # Weights that are not known to come from a sample survey are called just "weights".

    @property
    def is_case_control(self) -> bool:
        return self.kind == "case-control"

    @property
    def states_risks(self) -> bool:
        """Whether absolute risks may be stated, because the rows were not chosen by their outcome."""
        return self.kind is not None and not self.is_case_control


@once
def study_type(model: Model) -> StudyType:
    """What `study=` says, or else what the outcome's spelling or the design implies."""
    options = model.options
    is_sampled = bool(options.strata or options.fpc or options.replicates)
    kind = options.study
    if kind is None and (_is_spelt_case_and_control(model) or _has_one_case_a_set(model)):
        kind = "case-control"
    elif kind is None and is_sampled:
        kind = "cross-sectional"
    return StudyType(kind, is_sampled or (kind == "cross-sectional" and bool(options.weights)))


def _is_spelt_case_and_control(model: Model) -> bool:
    """The spelling is that of the outcome's values, or of the labels that they were given."""
    dataset = model.dataset
    name = dataset.formula.outcome.column or dataset.formula.outcome.name
    values = dataset.outcome.labels
    spellings = [fold(str(text)) for v in values for text in (v, dataset.labels.get(f"{name}[{v}]", ""))]
    return all(any(map(word.fullmatch, spellings)) for word in (_CASE, _CONTROL))


def _has_one_case_a_set(model: Model) -> bool:
    """A few sets may have lost their case to a missing value. In a panel, most subjects could have none."""
    if not model.options.matched or not model.provides(Need.ROWS):
        return False
    sets = matched_sets(model.fitted).groupby("cases")["sets"].sum()
    return bool(sets.index.max() == 1 and sets[1] > sets.get(0, 0))
