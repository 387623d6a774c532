"""A model judged on new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from logit_report.api.display import ShownAsTable
from logit_report.api.presentation import context_of
from logit_report.estimation.fitting import computing
from logit_report.inference.public import public
from logit_report.inference.results.evaluation import Validation
from logit_report.options.of_presentation import EvaluationChoices, PathName
from logit_report.report.document.elements import Document
from logit_report.report.evaluation import contents
from logit_report.report.evaluation.page import Page
from logit_report.report.output import Output
from logit_report.report.record import as_json
from logit_report.report.wording.names import printable
from logit_report.report.writers.spreadsheets import frame_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Validation, ShownAsTable):
    """A model's discrimination, calibration and net benefit on new rows. It prints as a table."""

    _inputs: Sequence[Path | None]  # No output may overwrite these files.

    @property
    @computing()
    def notes(self) -> list[str]:
        """Whether the rows are the fitted ones, which were left out, and which columns the table lacks."""
        return self._page({}).notes

    @public(EvaluationChoices)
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

    @public(EvaluationChoices)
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

    @public(EvaluationChoices)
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

    def _page(self, choices: Mapping[str, Any]) -> Page:
        return Page(context_of(self._model, choices), self)

    def _output(self, page: Page, document: Document, exports: Mapping[str, Any]) -> Output:
        exports = {".json": lambda: as_json(contents.record(page)), **exports}
        return Output(document, page.context.words, self._inputs, exports)
