"""In the cross-check, statsmodels fits the same rows, and the two programs' figures are compared."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from logit_report.estimation.model import FittedModel, Model
from logit_report.support.memo import once
from logit_report.support.notes import Note

COLUMNS = ["quantity", "term", "logit_report", "statsmodels", "difference", "tolerance"]


@dataclass(frozen=True)
class Verdict:
    """`table` has each quantity's largest difference; `notes` say what was covered, or why nothing was."""

    notes: Sequence[Note]
    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    complete: bool = False  # The comparison covered all rows, and not a sample.
    is_explained: bool = False  # The notes name a fault of statsmodels' fit.

    @property
    def headline(self) -> str:
        """Return the key of the sentence, under [check], that goes before the notes."""
        return "explained" if self.status == "differs" and self.is_explained else self.status

    @property
    def status(self) -> Literal["agrees", "differs", "unavailable"]:
        if self.table.empty:
            return "unavailable"
        return "agrees" if (self.table["difference"] <= self.table["tolerance"]).all() else "differs"


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedModel(FittedModel):
    """This model came from a user's statsmodels result, and is compared with that."""

    verdict: Verdict


def crosscheck(model: FittedModel, full: bool) -> Verdict:
    """Compare the fit with statsmodels. Without `full`, the check keeps to a budget of work."""
    if isinstance(model, CheckedModel):
        return model.verdict
    made = verdicts(model)
    if full not in made:
        with warnings.catch_warnings():
            # statsmodels is slow to import. It also installs warning filters, so ours must come after.
            from logit_report.inference.statsmodels.comparison import compare

            warnings.simplefilter("ignore")
            made[full] = compare(model, full)
    return made[full]


@once
def verdicts(model: Model) -> dict[bool, Verdict]:
    """Return the cross-checks made so far, by whether they were asked to be full ones."""
    return {}
