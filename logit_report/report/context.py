"""A fit together with the choices of presentation: what every table and section is built from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from logit_report.encoding.factors import Factor
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.diagnostics.checks import Checks, rows_in_sample
from logit_report.inference.diagnostics.fit_statistics import likelihood_statistics
from logit_report.inference.estimates.explanations import aliasing_notes, separation_notes
from logit_report.inference.estimates.main_table import Estimates
from logit_report.inference.estimates.predictors import Dummies, Predictor, displayed, variables_of
from logit_report.inference.hypotheses.lone_clusters import lone_cluster_notes
from logit_report.inference.results.fitted import Results
from logit_report.inference.statsmodels.crosscheck import Verdict, crosscheck
from logit_report.inference.study_type import study_type
from logit_report.report.wording import remarks
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import Names
from logit_report.report.wording.numerals import STYLES, Numerals

_SAMPLE_SIZES = (2_000, 10_000, 50_000)
_AFFORDABLE_CELLS = 5e7


@dataclass(frozen=True)
class Context:
    """Most fields are the choices that `options/of_presentation.py` describes.

    `for_journal` says that the reader is a journal's, who finds the design in the Methods and so needs
    short footnotes. `requests` are the choices that an output must either honour or refuse.
    """

    estimates: Estimates
    words: Words
    style: str
    check: bool = False
    columns: Sequence[str] | None = None
    bootstrap: int | None = None
    threshold: float | Literal["youden"] | None = None
    ratio_digits: int | None = None
    by: str | None = None
    test: str = "smd"
    propensity: str | None = None
    for_journal: bool = False
    requests: Mapping[str, Any] = field(default_factory=dict)

    @property
    def unit(self) -> str | None:
        """What the observations are, such as "births". A sentence counts them with `{count:unit}`."""
        return self.words.unit

    @property
    def results(self) -> Results:
        return Results(self.model)

    @property
    def model(self) -> Model:
        return self.estimates.model

    @property
    def fitted(self) -> FittedModel:
        """The model with its rows. A loaded model has none, and refuses."""
        return self.model.fitted

    @property
    def has_rows(self) -> bool:
        """Whether the model has its rows. One that was saved and loaded does not."""
        return self.model.provides(Need.ROWS)

    @property
    def predictors(self) -> list[Predictor]:
        return variables_of(self.model)

    @property
    def displayed(self) -> list[Predictor]:
        return displayed(self.model)

    def verdict(self) -> Verdict:
        return crosscheck(self.model.fitted, self.check)

    @property
    def level(self) -> float:
        return self.estimates.level

    @cached_property
    def names(self) -> Names:
        return Names(self.model, self.words, self.for_journal)

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals(STYLES[self.style], self.words, self.level, self.ratio_digits)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.model.fitted)

    @cached_property
    def statistics(self) -> dict[str, float]:
        return {str(name): value for name, value in likelihood_statistics(self.model).items()}

    @cached_property
    def separation(self) -> list[str]:
        """A paragraph that says what separates the outcomes. The list is empty if nothing does."""
        if not self.model.separation:
            return []
        causes = separation_notes(self.model, self.predictors)
        return [" ".join([self.words("note.separated"), *remarks.worded(causes, self.names)])]

    @cached_property
    def aliasing(self) -> list[str]:
        """Sentences on the effects that the data cannot tell apart."""
        return remarks.worded([*aliasing_notes(self.model), *lone_cluster_notes(self.model)], self.names)

    @cached_property
    def reading(self) -> list[str]:
        """Sentences on which values were merged or read as missing, and which rows were left out."""
        dataset, dummies = self.model.dataset, [p for p in self.predictors if isinstance(p, Dummies)]
        coded: list[Factor | Predictor] = [*self.model.design.factors, *dummies]
        codings = [dataset.outcome, *(each.levels for each in coded if each.levels)]
        notes = [*dataset.notes, *(note for levels in codings for note in levels.notes)]
        return remarks.worded(notes, self.names) + remarks.rows_left_out(self.names)

    @property
    def notes(self) -> list[str]:
        return [*self.separation, *self.aliasing, *self.reading]

    @property
    def chosen_cases(self) -> list[str]:
        """The warning that probabilities need in a case-control study, unless weights undo its sampling."""
        is_needed = study_type(self.model).is_case_control and not self.model.options.weights
        return [self.words("footnote.chosen_cases")] if is_needed else []

    def rows_within(self, affordable: float) -> tuple[int | None, list[str]]:
        """The size of a sample of about so many rows, and a sentence that says that one was used.

        The size is None if all rows are affordable, or nearly so.
        """
        size = max((size for size in _SAMPLE_SIZES if size <= affordable), default=_SAMPLE_SIZES[0])
        total = self.model.dataset.rows_used
        if total <= max(affordable, 2 * size):
            return None, []
        drawn = rows_in_sample(self.model.fitted, size)
        return size, [self.words("rows.sample", count=drawn, total=total)]

    def rows_for_passes(self, passes: int) -> tuple[int | None, list[str]]:
        """Like `rows_within`, for a job of so many passes that each build the design matrix anew."""
        cells = len(self.model.design.variables) + 5 * self.model.family.equations**2
        return self.rows_within(_AFFORDABLE_CELLS / passes / cells / len(self.model.fitted.copies))
