"""What the paper's sentences, tables and figures share, so that they cannot disagree."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from logit_report.errors import LogitReportError
from logit_report.inference.performance import decisions, metrics, optimism
from logit_report.inference.performance.sample import fitted_rows
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.inference.results.evaluation import Validation
from logit_report.inference.results.judged import Judged
from logit_report.inference.table1.descriptives import Characteristic, side_by_side
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart
from logit_report.report.evaluation.page import Page
from logit_report.report.sections import performance
from logit_report.report.sections.nomogram import nomogram_chart
from logit_report.report.sections.performance_charts import threshold_text


@dataclass(frozen=True)
class Study:
    context: Context
    validation: Validation | None

    @property
    def is_binary(self) -> bool:
        return self.context.model.family.outcomes == 2

    @property
    def discrimination(self) -> str:
        return performance.discrimination(fitted_rows(self.context.fitted))

    @property
    def sets(self) -> dict[str, Judged]:
        """The results in each set of rows, by the catalogues' name for the set."""
        own: dict[str, Judged] = {"development": self.context.results}
        return own | {"validation": self.validation} if self.validation else own

    def context_of(self, name: str) -> Context:
        """The context with one set's counts of rows and outcomes in place of the fit's."""
        context = self.context
        if name == "development":
            return context
        model = replace(context.model, dataset=self.sets[name]._sample.dataset, figures={})
        return replace(context, estimates=replace(context.estimates, model=model))

    @property
    def measures(self) -> list[str]:
        """The rows of the table of performance.

        On its own rows a model is right on average by construction, so there only the slope is informative.
        """
        calibration = metrics.CALIBRATION if self.is_binary and self.validation else ["calibration_slope"]
        return [self.discrimination, "brier", *calibration]

    @cached_property
    def threshold(self) -> float | None:
        """Only a threshold that the user asked for is reported. Youden's comes from the development set.

        One that was tuned on the validation set would flatter the model there too.
        """
        return None if self.context.threshold is None else performance.threshold_of(self.context)

    @property
    def percentage(self) -> str:
        """The threshold as the paper prints it, in percent."""
        return threshold_text(self.context, 100 * self.threshold) if self.threshold else ""

    @cached_property
    def page(self) -> Page | None:
        context = replace(self.context, threshold=self.threshold)
        return Page(context, self.validation) if self.validation else None

    @cached_property
    def own(self) -> dict[str, float]:
        """The development set's figures. The apparent ones have limits only if optimism is slight."""
        context, sample = self.context, fitted_rows(self.context.fitted)
        codes, is_fair = reported_outcomes(context.model), not optimism.is_material(context.fitted)
        figures = performance.own_figures(context, self.measures, codes)
        if is_fair:
            figures |= metrics.figures(sample, [self.discrimination], codes, context.level)
        if self.threshold:
            has_limits = is_fair and sample.estimator and not isinstance(context.threshold, str)
            figures |= decisions.rates(sample, 1, self.threshold, context.level if has_limits else None)
        return figures

    @property
    def is_corrected(self) -> bool:
        return "bootstrap" in self.own

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        assert self.validation is not None
        return side_by_side(self.context.fitted, self.validation._new.rows, self.validation._new.unfamiliar)

    @cached_property
    def nomogram(self) -> Chart | None:
        try:
            return nomogram_chart(self.context)
        except LogitReportError:  # The model is not a sum of points, or has too many lines.
            return None

    def say(self, key: str, **fields: Any) -> str:
        return self.context.words(f"prediction.{key}", level=self.context.numerals.confidence, **fields)
