"""`load`, and the fit without rows that it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

from logit_report.api.fitted import Fit
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import needs_rows
from logit_report.export.reading import read_model
from logit_report.inference.public import public
from logit_report.options.of_presentation import PathName
from logit_report.report.context import Context

_METHODS = (
    *("coefficients", "odds_ratios", "odds_ratio", "contrasts", "covariance", "statistics", "term_tests"),
    *("wald_test", "predict", "evaluate", "table", "figure", "calculator", "save"),
)


@public()
def load(path: PathName, functions: Mapping[str, Callable[..., Any]] | None = None) -> Fit:
    """Open a model that `Fit.save` wrote. No code in the file is run.

    It predicts, gives its coefficients, odds ratios and Wald tests, and can be evaluated on new rows.
    Whatever needs the fitted rows refuses.

    Args:
        path: The .json file.
        functions: Your own functions that the formula uses, by name, just as the fit had them.

    Example:
        >>> fit.save("model.json")
        >>> lr.load("model.json").predict({"age": 25, "lwt": 120, "race": "white", "smoke": "no"})
    """
    return LoadedFit(read_model(path, functions), Path(path).expanduser().resolve())


@dataclass(frozen=True, eq=False, repr=False)
class LoadedFit(Fit):
    """A loaded fit has no rows. Only the methods in `_METHODS` work, so no new one passes with blanks."""

    _file: Path

    @property
    def _inputs(self) -> list[Path | None]:
        return [*super()._inputs, self._file]

    def _json(self, context: Context) -> bytes:
        from logit_report.report.record import as_json

        level = context.level
        record = {
            "formula": self.formula,
            "family": self.family,
            "outcomes": self.outcomes,
            "level": level,
            "coefficients": self.coefficients(level),
            "odds_ratios": self.odds_ratios(level),
            "contrasts": self.contrasts(level),
            "covariance": self.covariance().to_numpy(),
            "statistics": self.statistics(),
        }
        return as_json(record)

    def __repr__(self) -> str:
        return super().__repr__().removesuffix(">") + ", loaded without its rows>"


def _refusing(method: Callable[..., Any]) -> Callable[..., NoReturn]:
    @wraps(method)
    def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
        raise LogitReportError(needs_rows(f"{method.__name__}()"))

    return refuse


for _name, _method in inspect.getmembers(Fit, inspect.isfunction):
    if not _name.startswith("_") and _name not in _METHODS:
        setattr(LoadedFit, _name, _refusing(_method))
