"""Compares fits with values that R gave. tests/r/reference.R wrote the folder `reference`."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logit_report.api.fitted import Fit
from logit_report.api.functions import fit
from logit_report.errors import LogitReportError
from logit_report.inference.statsmodels.peers import shipped_data

SMALLEST_SCALE = 0.01  # differences are relative to R's value, or to this if that is smaller

_FOLDER = Path(__file__).parent / "reference"
# Any other quantity is one of `statistics()`.
_QUANTITIES: Mapping[str, Callable[[Fit], Any]] = {
    "estimate": lambda fit: fit.coefficients()["estimate"],
    "std_error": lambda fit: fit.coefficients()["std_error"],
    "p_value": lambda fit: fit.coefficients()["p_value"],
    "profile_limits": lambda fit: fit.coefficients(interval="profile")[["conf_low", "conf_high"]],
    "profile_p_value": lambda fit: fit.coefficients(interval="profile")["p_value"],
    "wald": lambda fit: fit.term_tests("wald")["statistic"],
    "wald_p_value": lambda fit: fit.term_tests("wald")["p_value"],
    "score": lambda fit: fit.term_tests("score")["statistic"],
    "lr": lambda fit: fit.term_tests("lr")["statistic"],
    "marginal_effects": lambda fit: fit.marginal_effects()[["estimate", "std_error"]],
    "risks": lambda fit: fit.adjusted_risks("school")[["risk", "std_error"]],
    "linearity": lambda fit: fit.linearity().set_index("term")["statistic"]["age"],
    "proportional_odds": lambda fit: fit.proportional_odds_test()["statistic"],
}


@dataclass(frozen=True)
class StoredCase:
    name: str
    program: str
    table: str
    formula: str
    options: Mapping[str, Any]
    tolerance: float
    values: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Outcome:
    case: StoredCase
    differences: Mapping[str, float] = field(default_factory=dict)  # the largest, by quantity
    refusal: str = ""

    @property
    def beyond(self) -> list[str]:
        return [name for name, size in self.differences.items() if not size <= self.case.tolerance]

    @property
    def passed(self) -> bool:
        return not (self.refusal or self.beyond)


def cases() -> list[StoredCase]:
    entries = json.loads((_FOLDER / "cases.json").read_text("utf-8"))
    return [StoredCase(name, **entry) for name, entry in entries.items()]


def compare(case: StoredCase) -> Outcome:
    try:
        fitted = fit(case.formula, _table(case.table), **case.options)
        return Outcome(case, {name: _difference(fitted, name, known) for name, known in case.values.items()})
    except LogitReportError as error:
        return Outcome(case, refusal=str(error))


def _difference(fitted: Fit, quantity: str, known: Sequence[float]) -> float:
    found = _QUANTITIES[quantity](fitted) if quantity in _QUANTITIES else fitted.statistics()[quantity]
    ours = np.asarray(found, float).ravel("F")  # R writes a matrix column by column
    if len(ours) != len(known):
        return np.inf
    return float(np.max(np.abs(ours - known) / np.maximum(np.abs(known), SMALLEST_SCALE)))


@cache
def _table(name: str) -> pd.DataFrame:
    if name != "voters":
        return pd.read_csv(_FOLDER / f"{name}.csv")
    voters = shipped_data("anes96")
    party = np.digitize(voters["PID"], [0, 2, 5])
    return voters.assign(
        party=party,
        republican=party == 3,
        school=pd.cut(voters["educ"], [0, 3, 5, 7], labels=["a", "b", "c"]),
        shift=voters["logpopul"] / 5,
        weight=1 + voters["age"] % 4,
    )
