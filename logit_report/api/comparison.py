"""`compare`, and the `Comparison` that it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from logit_report.api.display import ShownAsTable
from logit_report.api.fitted import Fit
from logit_report.api.presentation import context_of
from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import computing
from logit_report.inference.hypotheses.comparison import (
    Discrimination,
    NestedTest,
    compare_aucs,
    compare_models,
)
from logit_report.inference.public import public
from logit_report.options.of_presentation import Choices, PathName
from logit_report.report.choices import requests_in, require_honoured
from logit_report.report.context import Context
from logit_report.report.document.elements import Document
from logit_report.report.output import Output
from logit_report.report.record import as_json, fit_record
from logit_report.report.tables.comparison import Compared, comparison_report, comparison_table, honoured
from logit_report.report.wording.names import printable
from logit_report.report.writers.spreadsheets import frame_csv


@dataclass(frozen=True, repr=False)
class Comparison(ShownAsTable):
    """Several fits. It prints, displays and saves as its table.

    In the methods' examples, `models` is what `compare` or `fit_models` returned.
    """

    fits: Sequence[Fit]
    names: Sequence[str] | None
    choices: Mapping[str, Any]

    def statistics(self) -> pd.DataFrame:
        """One row per model, with its tests against the one before. NaN where a test would be invalid.

        `lr_` is the likelihood-ratio test of nested models, and `auc_` DeLong's paired test of their AUCs.

        Example:
            >>> models.statistics()["lr_p_value"]
        """
        names = ["nobs", "parameters", "loglik", "aic", "bic", "mcfadden_r2"]
        frame = pd.DataFrame([fit.statistics()[names] for fit in self.fits])
        same_rows, nested = self._nested_tests
        if not same_rows:
            frame[["aic", "bic"]] = np.nan
        tests = [(np.nan,) * 3] + [
            (t.result.statistic, t.result.df or np.nan, t.result.p_value) for t in nested
        ]
        frame[["lr_statistic", "lr_df", "lr_p_value"]] = tests
        frame[["auc", "auc_statistic", "auc_p_value"]] = [
            (d.auc, d.test.statistic, d.test.p_value) for d in self._aucs
        ]
        frame.insert(0, "model", self._untested({}).names)
        return frame

    @public(Choices)
    def table(self, *, title: str | None = None, **choices: Unpack[Choices]) -> Output:
        """The models' estimates side by side, with their fit statistics beneath.

        Args:
            title: In place of its own.

        Example:
            >>> models.table(style="economics")
        """
        compared = self._compared(choices)
        _require_honoured(compared.contexts[0])
        table = comparison_table(compared, self._aucs)
        document = Document.of(replace(table, title=printable(title or table.title)))
        return self._output(compared, document, {})

    @public(Choices)
    def report(
        self, path: PathName | None = None, *, title: str | None = None, **choices: Unpack[Choices]
    ) -> Output:
        """The table, then each model's methods, cautions and cross-check.

        Args:
            path: Where to save it.
            title: In place of its own.

        Example:
            >>> models.report("models.html")
        """
        compared, table = self._compared(choices), self.table(**choices)
        document = comparison_report(compared, next(table.document.tables), title and printable(title))
        return self._page(compared, document).saved(path)

    @public(Choices)
    def manuscript(
        self, path: PathName | None = None, *, title: str | None = None, **choices: Unpack[Choices]
    ) -> Output:
        """A thesis chapter: Methods, Results block by block, the characteristics and the models' table.

        Args:
            path: Where to save it, as .docx or .html.
            title: In place of its own.

        Example:
            >>> models.manuscript("chapter.docx", style="textbook")
        """
        from logit_report.report.manuscript.blocks import chapter

        compared = self._compared({"test": "statistic", **choices})
        return self._page(compared, chapter(compared, title)).saved(path)

    @public(Choices)
    def coefficients(self, **choices: Unpack[Choices]) -> pd.DataFrame:
        """Every model's coefficients, stacked, with its name in the column `model`.

        Args:

        Example:
            >>> models.coefficients(level=0.9)
        """
        if choices.get("strict", True):  # The choices given to `compare` are only for the table.
            require_honoured(requests_in(choices), ["interval"], "a frame of coefficients", has_notes=False)
        return self._coefficients(self._untested(choices))

    @public()
    def save(self, path: PathName) -> Path:
        """Save the table, in the format that the suffix names.

        Args:
            path: Such as "models.docx".

        Example:
            >>> models.save("models.md")
        """
        return self.table().save(path)

    def __repr__(self) -> str:
        return str(self.table())

    @cached_property
    @computing()
    def _nested_tests(self) -> tuple[bool, list[NestedTest]]:
        return compare_models([fit._fitted for fit in self.fits])

    @cached_property
    @computing()
    def _aucs(self) -> list[Discrimination]:
        return compare_aucs([fit._fitted for fit in self.fits])

    def _untested(self, choices: Mapping[str, Any]) -> Compared:
        """Return the models without the tests between them, which need rows that a loaded model lacks."""
        contexts = [context_of(fit._model, {**self.choices, **choices}) for fit in self.fits]
        return Compared(contexts, self.names, same_rows=False, tests=[])

    def _compared(self, choices: Mapping[str, Any]) -> Compared:
        same_rows, tests = self._nested_tests
        return replace(self._untested(choices), same_rows=same_rows, tests=tests)

    def _page(self, compared: Compared, document: Document) -> Output:
        return self._output(compared, document, {".csv": lambda: frame_csv(self._coefficients(compared))})

    def _output(self, compared: Compared, document: Document, exports: Mapping[str, Any]) -> Output:
        exports = {".json": lambda: self._json(compared.contexts), **exports}
        inputs = [path for fit in self.fits for path in fit._inputs]
        return Output(document, compared.contexts[0].words, inputs, exports)

    def _coefficients(self, compared: Compared) -> pd.DataFrame:
        frames = [context.estimates.frame for context in compared.contexts]
        stacked = pd.concat(frames, keys=compared.names, names=["model"])
        return stacked.reset_index(level=0).reset_index(drop=True)

    def _json(self, contexts: Sequence[Context]) -> bytes:
        return as_json({"comparison": self.statistics(), "models": list(map(fit_record, contexts))})


@public(Choices)
def compare(*fits: Fit, names: Sequence[str] | None = None, **choices: Unpack[Choices]) -> Comparison:
    """Set models side by side, and test each against the one before where they are nested.

    Args:
        fits: Two or more.
        names: One for each. By default "Model 1", "Model 2", ...

    Example:
        >>> models = lr.compare(lr.fit("low ~ smoke", "examples/birthwt.csv"), fit, names=["Crude", "Full"])
    """
    if len(fits) < 2 or not all(isinstance(fit, Fit) for fit in fits):
        raise LogitReportError("compare() takes two or more fits, as in compare(small, large).")
    if names is not None and (isinstance(names, str) or not len(set(names)) == len(names) == len(fits)):
        raise LogitReportError(f"names= needs {len(fits)} different names, one for each model.")
    # A wrong choice is refused now, not when the table is first shown.
    _require_honoured(context_of(fits[0]._model, choices))
    return Comparison(fits, names and tuple(names), choices)


def _require_honoured(context: Context) -> None:
    require_honoured(context.requests, honoured(context.style), "a comparison")
