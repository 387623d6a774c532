"""`load`, and the fit without rows that it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logit_report.api.fitted import Fit
from logit_report.export.reading import read_model
from logit_report.inference.public import public
from logit_report.options.of_presentation import PathName
from logit_report.report.context import Context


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
    """A loaded fit has no rows. A method that needs them refuses when it asks the model for them."""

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
