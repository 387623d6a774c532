"""A model judged on new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from logit_report.api.keywords import PathName, spelt_out
from logit_report.api.presentation import Presentation, context_of
from logit_report.data.new_data import Unseen
from logit_report.data.observed import Reading
from logit_report.errors import LogitReportError, listed, suggestion
from logit_report.estimation.fitting import computing
from logit_report.inference.performance.new_rows import new_rows
from logit_report.inference.results.base import Base
from logit_report.inference.results.evaluation import Validation
from logit_report.options import Options
from logit_report.report.document.elements import Document
from logit_report.report.evaluation import contents
from logit_report.report.evaluation.page import Page
from logit_report.report.output import Output
from logit_report.report.record import as_json
from logit_report.report.wording.names import printable
from logit_report.report.writers.spreadsheets import frame_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NewRowsOptions(TypedDict, total=False):
    """How to read new rows.

    counts: The column of how many observations each row stands for.
    weights: The column of sampling weights.
    unweighted: Count each row once, whatever the fit or an SPSS file says.
    cluster: The column of clusters, or of a survey's primary sampling units.
    strata: The column of a survey's strata.
    fpc: The column of how many sampling units each stratum's population has.
    missing: Values that mean "no answer": a list for all columns, or one for each.
    memory: Files that need more, such as "2GB", are streamed.
    sheet: Of a workbook: a name, or a number from 0.
    encoding: Of a text file, if it is not recognised.
    decimal: The decimal mark, where a file leaves it open.
    """

    counts: str | None
    weights: str | None
    unweighted: bool
    cluster: str | None
    strata: str | None
    fpc: str | None
    missing: Mapping[str, Sequence[Any]] | Sequence[Any] | None
    memory: str | int | None
    sheet: str | int | None
    encoding: str | None
    decimal: Literal[".", ","] | None


class EvaluationChoices(TypedDict, total=False):
    """The choices of presentation that an evaluation has.

    style: A journal's number formats.
    lang: "en" or "ko".
    level: The confidence level.
    unit: What the observations are, such as "births".
    threshold: The probability from which the event is predicted.
    templates: A folder with your own wording and templates.
    """

    style: Literal["default", "jama", "nejm", "apa"]
    lang: str
    level: float
    unit: str | None
    threshold: float | None
    templates: PathName | None


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Validation):
    """A model's discrimination, calibration and net benefit on new rows. It prints as a table."""

    _inputs: Sequence[Path | None]  # the files that no output may overwrite

    @property
    @computing()
    def notes(self) -> list[str]:
        """Which rows were left out, and which of the fit's columns the new table lacks."""
        return self._page({}).notes

    @spelt_out(EvaluationChoices, Presentation())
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

    @spelt_out(EvaluationChoices, Presentation())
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
        exports = {
            ".csv": lambda: frame_csv(page.figures.rename_axis("figure").to_frame("value"), index=True)
        }
        return self._output(page, contents.report(page, title), exports).saved(path)

    @spelt_out(EvaluationChoices, Presentation())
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
        _require_known(choices, EvaluationChoices, "An evaluation's tables and reports have")
        return Page(context_of(self._model, choices), self)

    def _output(self, page: Page, document: Document, exports: Mapping[str, Any]) -> Output:
        exports = {".json": lambda: as_json(contents.record(page)), **exports}
        return Output(document, page.context.words, self._inputs, exports)


class Evaluating(Base):
    @spelt_out(NewRowsOptions, Options())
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
        _require_known(options, NewRowsOptions, "evaluate() has")
        new = new_rows(self._model, data, Reading(options, subset, independent, unseen))
        return Evaluation(self._model, new, [*self._inputs, new.sample.dataset.path])

    @property
    def _inputs(self) -> list[Path | None]:
        """The files that no output may overwrite."""
        return [self._model.dataset.path]


def _require_known(given: Mapping[str, Any], keywords: type, opening: str) -> None:
    known = list(keywords.__annotations__)
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f" There are {listed(known, len(known))}."
            raise LogitReportError(f"{opening} no option {name!r}.{hint}")
