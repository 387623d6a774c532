"""The `Fit` that users get: its numbers, and the tables, pages and figures made from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import pandas as pd

from logit_report.api.display import ShownAsTable
from logit_report.api.other_names import no_attribute
from logit_report.api.presentation import context_of
from logit_report.data.new_data import Unseen
from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import computing
from logit_report.estimation.gaps import Need
from logit_report.inference.public import public
from logit_report.inference.results.fitted import Results
from logit_report.options.of_fit import NewRowsOptions
from logit_report.options.of_presentation import Choices, PathName, Wording
from logit_report.report import contents
from logit_report.report.choices import require_honoured
from logit_report.report.context import Context
from logit_report.report.document.elements import Document, Section
from logit_report.report.output import Output
from logit_report.report.wording import remarks
from logit_report.report.wording.names import printable
from logit_report.report.writers.files import checked_target, write_atomically
from logit_report.report.writers.terminal import for_stdout
from logit_report.support.questions import Question, QuestionError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from logit_report.api.evaluation import Evaluation


@dataclass(frozen=True, repr=False, kw_only=True)
class CrossCheck(Output):
    """The comparison with statsmodels, which prints and saves like a table.

    `table` has each quantity's largest difference, and `reason` says what was compared, or why nothing was.
    """

    status: Literal["agrees", "differs", "unavailable"]
    reason: str
    table: pd.DataFrame


class Fit(Results, ShownAsTable):
    """A fitted model. It cannot be changed, and every method returns a new object.

    In the methods' examples, `fit` is `lr.fit("low ~ age + lwt + race + smoke", "examples/birthwt.csv")`.
    """

    @property
    @computing()
    def notes(self) -> list[str]:
        """What separates, what is not estimable, and what was merged, read as missing or left out."""
        return context_of(self._model, {}).notes

    @public(Choices)
    def crosscheck(self, full: bool = False, **choices: Unpack[Choices]) -> CrossCheck:
        """Compare with statsmodels' own fit of the same rows.

        Args:
            full: Fit all rows with statsmodels. Otherwise large data gets a quicker check.

        Example:
            >>> fit.crosscheck().status
        """
        from logit_report.report.sections.appendix import crosscheck_block

        context = context_of(self._model, {**choices, "check": full or choices.get("check", False)})
        require_honoured(context.requests, [], "a cross-check")
        verdict = context.verdict()
        return CrossCheck(
            Document("", "", [Section("crosscheck", "", [crosscheck_block(context)])]),
            context.words,
            self._inputs,
            status=verdict.status,
            reason=remarks.verdict_reason(verdict, context.names),
            table=verdict.table.copy(),
        )

    @public(Choices)
    def table(
        self, name: str = "odds_ratios", *, title: str | None = None, **choices: Unpack[Choices]
    ) -> Output:
        """The main table, or another of the report's. It prints, displays in a notebook, and saves.

        Args:
            name: Such as "coefficients", "characteristics", "effects" or "equation".
            title: In place of its own.

        Example:
            >>> fit.table(style="jama", columns=["events", "adjusted", "p"]).save("table.md")
        """
        context = context_of(self._model, choices)
        table = contents.table(context, name)
        document = Document.of(replace(table, title=printable(title or table.title)))
        return Output(document, context.words, self._inputs, {".json": lambda: self._json(context)})

    @public(Choices)
    def report(
        self,
        path: PathName | None = None,
        *,
        title: str | None = None,
        sections: Sequence[str] | None = None,
        **choices: Unpack[Choices],
    ) -> Output:
        """The whole report.

        Args:
            path: Where to save it, as .html, .docx, .xlsx, .tex, .md or .txt.
            title: In place of its own.
            sections: Only these, such as ["summary", "odds_ratios", "methods"].

        Example:
            >>> fit.report("report.html", lang="ko")
        """
        context = context_of(self._fitted, choices)
        return self._page(contents.report(context, title, sections), context, path)

    @public(Choices)
    def manuscript(
        self,
        path: PathName | None = None,
        *,
        title: str | None = None,
        validation: Any = None,
        sensitivity: Mapping[str, Fit] | None = None,
        **choices: Unpack[Choices],
    ) -> Output:
        """The paper for a journal: Methods, Results, tables and figures, as the kind of study needs them.

        Args:
            path: Where to save it, as .docx or .html.
            title: In place of its own.
            validation: New rows to validate a prediction model on, or this fit's `evaluate()` of them.
            sensitivity: Other fits of the same exposure, by the name that each has in the table.

        Example:
            >>> fit.manuscript("paper.docx", unit="births")
        """
        from logit_report.report.manuscript import contents as paper

        others = sensitivity or {}
        if not (isinstance(others, Mapping) and all(isinstance(fit, Fit) for fit in others.values())):
            raise LogitReportError("sensitivity= takes fits by name, such as {'Complete cases': other_fit}.")
        evaluation = self._evaluation_of(validation)
        context = context_of(self._model, {**paper.usual_choices(self._fitted, bool(evaluation)), **choices})
        models = {str(name): fit._fitted for name, fit in others.items()}
        document = paper.manuscript(context, title, validation=evaluation, sensitivity=models)
        return self._page(document, context, path, evaluation._inputs if evaluation else ())

    @public(Choices)
    def textbook(
        self,
        path: PathName | None = None,
        *,
        title: str | None = None,
        sections: Sequence[str | int] | str | None = None,
        answers: bool = True,
        standardise: bool = True,
        learning_rate: float | None = None,
        **choices: Unpack[Choices],
    ) -> Output:
        """A textbook's chapter, with every formula worked on this data.

        Args:
            path: Where to save it, as .html, .docx, .tex, .md or .txt.
            title: In place of its own.
            sections: Only these, by name or number, such as ["1-8", "exercises"].
            answers: False leaves out the answers to the exercises.
            standardise: False descends on the raw columns, as a calculation by hand does.
            learning_rate: Of the lesson's descent. By default the fit's own, or a round, safe one.

        Example:
            >>> fit.textbook("lesson.html")
        """
        from logit_report.report import textbook

        context = context_of(self._fitted, {"style": "textbook", **choices})
        document = textbook.page(context, title, standardise, learning_rate, sections, answers)
        return self._page(document, context, path, suffixes=textbook.SUFFIXES)

    @public(Choices)
    def figure(self, name: str = "forest", **choices: Unpack[Choices]) -> Figure:
        """One of the report's figures, from matplotlib.

        Args:
            name: Such as "forest", "roc", "calibration", "nomogram" or "probability:age".

        Example:
            >>> fit.figure("forest").savefig("forest.pdf")
        """
        from logit_report.report.writers import drawing

        context = context_of(self._model, choices)
        return drawing.figure(contents.chart(context, name))

    @public(Wording)
    def calculator(
        self,
        path: PathName,
        *,
        title: str | None = None,
        rare_values: bool = False,
        boundary_rows: bool = False,
        **choices: Unpack[Wording],
    ) -> Path:
        """Write an offline page on which a reader enters values and sees the probability with its interval.

        Args:
            path: Where to save it, as .html.
            title: In place of its own.
            rare_values: Write it even if it gives away a value that fewer than five people share.
            boundary_rows: Write it even if it gives away the values of rows at a separating boundary.

        Example:
            >>> fit.calculator("risk.html")
        """
        from logit_report.export.disclosure import Consent
        from logit_report.export.writing import as_saved
        from logit_report.report.calculator import SUFFIXES, calculator_page, refuse_unsuitable

        refuse_unsuitable(self._model)
        model = as_saved(self._model, Consent(rare_values, boundary_rows))
        context = context_of(model, choices)
        page = Output(calculator_page(context, title), context.words, self._inputs, suffixes=SUFFIXES)
        return page.save(path)

    @public()
    def save(self, path: PathName, *, rare_values: bool = False, boundary_rows: bool = False) -> Path:
        """Write the model, without its rows, as a small file that `load` opens.

        Args:
            path: Where to save it, as .json. A file that is already there is replaced.
            rare_values: Save it even if it gives away a value that fewer than five people share.
            boundary_rows: Save it even if it gives away the values of rows at a separating boundary.

        Example:
            >>> fit.save("model.json")
        """
        from logit_report.export.disclosure import Consent
        from logit_report.export.writing import model_file

        target = checked_target(path, [".json"], [self._model.dataset.path])
        write_atomically(target, model_file(self._model, Consent(rare_values, boundary_rows)))
        return Path(path)

    @public(NewRowsOptions)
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
        from logit_report.api.evaluation import Evaluation
        from logit_report.data.sample.inheritance import Reading
        from logit_report.inference.performance.new_rows import new_rows

        new = new_rows(self._model, data, Reading(options, subset, independent, unseen))
        return Evaluation(self._model, new, [*self._inputs, new.sample.dataset.path])

    def _evaluation_of(self, validation: Any) -> Evaluation | None:
        """A manuscript's `validation=` is new rows or, where reading them takes options, their evaluation."""
        from logit_report.api.evaluation import Evaluation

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

    def _page(
        self,
        document: Document,
        context: Context,
        path: PathName | None,
        inputs: Sequence[Path | None] = (),
        suffixes: Sequence[str] | None = None,
    ) -> Output:
        from logit_report.report.writers.spreadsheets import frame_csv

        exports = {".csv": lambda: frame_csv(context.estimates.frame), ".json": lambda: self._json(context)}
        return Output(document, context.words, [*self._inputs, *inputs], exports, suffixes).saved(path)

    def _json(self, context: Context) -> bytes:
        from logit_report.report.record import as_json, fit_record

        return as_json(fit_record(context))

    if not TYPE_CHECKING:  # Type checkers would otherwise accept every misspelt attribute.

        def __getattr__(self, name: str) -> Any:
            raise no_attribute(name, dir(self))

    def __getstate__(self) -> dict[str, Any]:
        if self._model.provides(Need.ROWS) and not self._fitted.blocks.resident:
            raise LogitReportError(
                "This fit cannot be pickled, since its rows are in a temporary file or on Dask's workers. "
                "Use save(), which keeps the model without its rows."
            )
        return vars(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __repr__(self) -> str:
        size = f"{self._model.dataset.nobs:,} observations"
        return for_stdout(f"<Fit: {self.family} model {self.formula!r}, {size}>")
