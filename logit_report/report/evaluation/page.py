"""What every part of an evaluation's report is built from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from logit_report.inference.performance.sample import Sample
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.evaluation import Validation
from logit_report.report.context import Context
from logit_report.report.document.table import Cell, Column
from logit_report.report.sections.performance import figure_cell, threshold_of
from logit_report.report.wording import captions, remarks
from logit_report.report.wording.names import Names, printable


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
    def discrimination(self) -> str:
        return "concordance" if self.sample.is_ordered else "auc"

    @cached_property
    def figures(self) -> pd.Series[float]:
        return self.results.performance(None, self.context.level, threshold_of(self.context))

    @cached_property
    def by_outcome(self) -> dict[int, pd.Series[float]]:
        results, level, threshold = self.results, self.context.level, threshold_of(self.context)
        codes = reported_outcomes(self.context.model)
        return {code: results.performance(results.outcomes[code], level, threshold) for code in codes}

    @cached_property
    def notes(self) -> list[str]:
        """What was left out or read in a way of its own, and what the new table lacks."""
        new, model = self.results._new, self.context.model
        # Rows that the model cannot predict have a sentence of their own.
        dataset = replace(self.sample.dataset, rows_used=self.sample.dataset.rows_used + new.rows_unpredicted)
        is_applied = bool(dataset.options.subset)
        if not dataset.rows_outside:
            dataset = replace(dataset, options=dataset.options.changed(subset=None))
        names = Names(replace(model, dataset=dataset), self.context.words)
        sentences = remarks.rows_left_out(names)
        if new.rows_unpredicted:
            sentences.append(self.say("unpredicted", count=new.rows_unpredicted))
        if model.options.subset and not is_applied:
            sentences.append(self.say("all_rows", condition=printable(model.options.subset)))
        return sentences + remarks.worded([*new.notes, *dataset.notes], names)

    def say(self, key: str, **fields: Any) -> str:
        return self.context.words(f"evaluation.{key}", level=self.context.numerals.confidence, **fields)

    def shown(self, name: str) -> Cell:
        return figure_cell(self.context, self.figures, name)

    def new_column(self, name: str) -> Column:
        return (
            Column(name)
            if self.sample.sampling == "unknown"
            else captions.interval_column(self.context, name)
        )
