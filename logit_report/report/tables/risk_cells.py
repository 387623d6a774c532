"""Prints one row of `adjusted_risks()`: its risk, and that risk against the reference group's."""

from __future__ import annotations

import numpy as np
import pandas as pd

from logit_report.report.context import Context
from logit_report.report.document.table import Cell
from logit_report.report.wording import captions


def share(context: Context, risk: pd.Series[float]) -> Cell:
    return context.numerals.probability(*risk[["risk", "conf_low", "conf_high"]])


def compared(context: Context, risk: pd.Series[float], code: int) -> tuple[Cell, Cell]:
    """A group's risk difference, in percentage points, and its risk ratio. The reference has the code 0."""
    show = context.numerals
    if not code:
        return Cell(context.words("table.no_difference"), (0.0,)), captions.reference_cell(context)
    return show.difference(*in_points(risk), 1), show.interval(*show.ratios(*log_ratio(risk)))


def in_points(risk: pd.Series[float]) -> tuple[float, float, float]:
    """The risk difference and its limits, in percentage points."""
    difference, low, high = 100 * risk[["risk_difference", "difference_low", "difference_high"]]
    return difference, low, high


def log_ratio(risk: pd.Series[float]) -> tuple[float, float, float]:
    ratio, low, high = np.log(risk[["risk_ratio", "ratio_low", "ratio_high"]].to_numpy(float))
    return ratio, low, high
