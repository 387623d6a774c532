"""What every part of an evaluation's report is built from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from logit_report.inference.performance import metrics
from logit_report.inference.performance.sample import Sample
from logit_report.inference.performance.shared_rows import shared_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.evaluation import Validation
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column
from logit_report.report.sections.performance import discrimination, figure_cell
from logit_report.report.wording import captions, remarks
from logit_report.report.wording.names import Names, printable

_FREE_OF_PREVALENCE = ("auc", "concordance", "calibration_slope", "sensitivity", "specificity")


@dataclass(frozen=True)
class Page:
    """An evaluation's numbers, with the choices of presentation."""

    context: Context
    results: Validation

    @property
    def sample(self) -> Sample:
        return self.results._sample

    @property
    def is_binary(self) -> bool:
        return len(self.results.outcomes) == 2

    @property
    def has_risks(self) -> bool:
        return not study_type(self.context.model).is_case_control

    def meaningful(self, *names: str) -> list[str]:
        """Of these figures, a model of cases and controls gets only those that need no true risks."""
        return [name for name in names if self.has_risks or name in _FREE_OF_PREVALENCE]

    @property
    def discrimination(self) -> str:
        return discrimination(self.sample)

    @cached_property
    def threshold(self) -> float:
        return self.results._threshold(self.context.threshold)

    @cached_property
    def figures(self) -> dict[str, float]:
        return self.results._summary(None, self.context.level, self.threshold)

    @cached_property
    def by_outcome(self) -> dict[int, dict[str, float]]:
        summary = partial(metrics.summary, self.sample, level=self.context.level, threshold=self.threshold)
        return {code: summary([code]) for code in reported_outcomes(self.context.model)}

    @property
    def shared_rows(self) -> int:
        return shared_rows(self.sample, self.context.model)

    @property
    def is_of_fitted_rows(self) -> bool:
        return self.shared_rows >= self.sample.dataset.nobs

    @property
    def doubts(self) -> list[str]:
        """How the new rows were read, where that differs from the fit or may be wrong."""
        notes = [*self.results._new.notes, *self.sample.dataset.notes]
        return remarks.worded(notes, self.context.names)

    @cached_property
    def notes(self) -> list[str]:
        """Whether the rows are really new, what was left out, and what the new table lacks."""
        new, model = self.results._new, self.context.model
        # Rows that the model cannot predict have a sentence of their own.
        dataset = replace(self.sample.dataset, rows_used=self.sample.dataset.rows_used + new.rows_unpredicted)
        sentences = [*self._of_overlap(), *self._of_the_fits_subset()]
        if not self.has_risks:
            sentences.append(self.say("case_control"))
        if not dataset.rows_outside:
            dataset = replace(dataset, options=dataset.options.changed(subset=None))
        names = Names(replace(model, dataset=dataset), self.context.words)
        sentences += remarks.rows_left_out(names)
        if new.rows_unpredicted:
            sentences.append(self.say("unpredicted", count=new.rows_unpredicted))
        return sentences + self.doubts

    def _of_overlap(self) -> list[str]:
        key = "same_rows" if self.is_of_fitted_rows else "shared_rows"
        return [self.say(key, count=self.shared_rows)] if self.shared_rows else []

    def _of_the_fits_subset(self) -> list[str]:
        """A model that was fitted to some of the rows may be meant only for such rows."""
        applied = {criterion.condition for criterion in self.sample.dataset.options.criteria}
        groups: dict[str, list[str]] = {}
        for criterion in self.context.model.options.criteria:
            key = "fitted_to" if criterion.condition in applied else "all_rows"
            groups.setdefault(key, []).append(printable(criterion.words or criterion.condition))
        return [self.say(key, condition="; ".join(texts)) for key, texts in groups.items()]

    def say(self, key: str, **fields: Any) -> str:
        return self.context.words(f"evaluation.{key}", level=self.context.numerals.confidence, **fields)

    def shown(self, name: str) -> Cell:
        return figure_cell(self.context, self.figures, name)

    def new_column(self, name: str) -> Column:
        return captions.interval_column(self.context, name) if self.sample.estimator else Column(name)
