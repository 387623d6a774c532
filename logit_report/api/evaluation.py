"""A model judged on new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from logit_report.api.keywords import PathName, spelt_out
from logit_report.api.presentation import context_of
from logit_report.data.new_data import Unseen
from logit_report.data.sample.inheritance import Reading
from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import computing
from logit_report.inference.performance.new_rows import new_rows
from logit_report.inference.results.base import Base
from logit_report.inference.results.evaluation import Validation
from logit_report.options.declaration import declared, require_known
from logit_report.options.of_fit import NewRowsOptions
from logit_report.options.of_presentation import EvaluationChoices
from logit_report.report.document.elements import Document
from logit_report.report.evaluation import contents
from logit_report.report.evaluation.page import Page
from logit_report.report.output import Output
from logit_report.report.record import as_json
from logit_report.report.wording.names import printable
from logit_report.report.writers.spreadsheets import frame_csv
from logit_report.support.questions import Question, QuestionError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Validation):
    """A model's discrimination, calibration and net benefit on new rows. It prints as a table."""

    _inputs: Sequence[Path | None]  # the files that no output may overwrite

    @property
    @computing()
    def notes(self) -> list[str]:
        """Whether the rows are the fitted ones, which were left out, and which columns the table lacks."""
        return self._page({}).notes

    @spelt_out(EvaluationChoices)
    @computing()
    def table(
        self, name: str = "performance", *, title: str | None = None, **choices: Unpack[EvaluationChoices]
    ) -> Output:
        """One of the report's tables.

        Args:
            name: "performance", "outcomes", "characteristics", "classification" or "threshold".
            title: In place of its own.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").table("threshold", threshold=0.3)
        """
        page = self._page(choices)
        table = contents.table(page, name)
        return self._output(page, Document.of(replace(table, title=printable(title or table.title))), {})

    @spelt_out(EvaluationChoices)
    @computing()
    def report(
        self, path: PathName | None = None, *, title: str | None = None, **choices: Unpack[EvaluationChoices]
    ) -> Output:
        """The new rows beside the original ones, in the order of TRIPOD's items.

        Args:
            path: Where to save it, as .html, .docx, .xlsx, .tex, .md, .txt, .json or .csv.
            title: In place of its own.

        Example:
            >>> fit.evaluate("examples/birthwt.csv").report("validation.html")
        """
        page = self._page(choices)
        exports = {".csv": lambda: frame_csv(pd.DataFrame(page.figures.items(), columns=["figure", "value"]))}
        return self._output(page, contents.report(page, title), exports).saved(path)

    @spelt_out(EvaluationChoices)
    @computing()
    def figure(self, name: str = "calibration", **choices: Unpack[EvaluationChoices]) -> Figure:
        """One of the report's figures, from matplotlib.

        Args:
            name: "calibration", "roc" or "decision_curve".

        Example:
            >>> fit.evaluate("examples/birthwt.csv").figure("decision_curve").savefig("benefit.pdf")
        """
        from logit_report.report.writers import drawing

        return drawing.figure(contents.chart(self._page(choices), name))

    def __repr__(self) -> str:
        return f"<Evaluation: {self.formula!r} on {self._sample.dataset.nobs:,} new observations>"

    def __str__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def _page(self, choices: Mapping[str, Any]) -> Page:
        require_known(choices, declared(EvaluationChoices), "An evaluation's tables and reports have")
        return Page(context_of(self._model, choices), self)

    def _output(self, page: Page, document: Document, exports: Mapping[str, Any]) -> Output:
        exports = {".json": lambda: as_json(contents.record(page)), **exports}
        return Output(document, page.context.words, self._inputs, exports)


class Evaluating(Base):
    @spelt_out(NewRowsOptions)
    @computing()
    def evaluate(
        self,
        data: Any,
        *,
        subset: str | bool | None = None,
        independent: bool = False,
        unseen: Unseen = "error",
        **options: Unpack[NewRowsOptions],
    ) -> Evaluation:
        """Judge the model on new rows. The fit's columns of counts, weights, clusters and strata carry over.

        Args:
            data: A path or a table, with the outcome and the predictors.
            subset: The rows to use, as in "year >= 2020". False uses all, though the fit had a subset.
            independent: The new rows are independent, though the fitted ones were in clusters or strata.
            unseen: For a level that the fit never saw: "error" refuses, and "missing" leaves the row out.

        Example:
            >>> fit.evaluate("examples/birthwt.csv", subset="age >= 25").performance()
        """
        require_known(options, declared(NewRowsOptions), "evaluate() has")
        new = new_rows(self._model, data, Reading(options, subset, independent, unseen))
        return Evaluation(self._model, new, [*self._inputs, new.sample.dataset.path])

    def _evaluation_of(self, validation: Any) -> Evaluation | None:
        """A manuscript's `validation=` is new rows or, where reading them takes options, their evaluation."""
        if validation is None:
            return None
        if not isinstance(validation, Evaluation):
            try:
                return self.evaluate(validation)
            except QuestionError as error:
                raise QuestionError(*error.questions, afterword=Question("new.in_manuscript")) from None
        if validation._model is not self._model:
            raise LogitReportError(
                "validation= is the evaluation of another fit. Give this fit's, or the rows."
            )
        return validation

    @property
    def _inputs(self) -> list[Path | None]:
        """The files that no output may overwrite."""
        return [self._model.dataset.path]
