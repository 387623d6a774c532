"""Tail probabilities and critical values. With infinite degrees of freedom, t is z and F is χ²."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from logit_report.errors import LogitReportError
from logit_report.support.linalg import Array


@dataclass(frozen=True)
class HypothesisTest:
    """`statistic` is on the scale of a χ², also where `p_value` comes from an F distribution."""

    statistic: float = math.nan
    df: int = 0
    p_value: float = math.nan
    is_score: bool = False  # a score test has taken the place of Wald's

    @classmethod
    def of(cls, statistic: float, df: int, variance_df: float = math.inf) -> HypothesisTest:
        """Refer a statistic to χ², or to Hotelling's F if its variance has finite degrees of freedom."""
        left = variance_df - df + 1
        if df <= 0 or left <= 0:
            return cls(statistic, df)
        scaled = statistic if math.isinf(left) else statistic * left / variance_df
        return cls(statistic, df, upper_tail(scaled, df, left))

    def series(self) -> pd.Series[float]:
        return pd.Series({"statistic": self.statistic, "df": self.df, "p_value": self.p_value})


def upper_tail(statistic: float, df: float, denominator_df: float) -> float:
    """The chance that df · F exceeds the statistic."""
    if math.isinf(denominator_df):
        return float(special.chdtrc(df, statistic))
    return float(special.fdtrc(df, denominator_df, statistic / df))


def two_sided_p(statistic: Array, df: Array | float = math.inf) -> Array:
    size = -np.abs(statistic)
    return np.asarray(2 * np.where(np.isinf(df), special.ndtr(size), special.stdtr(df, size)))


def critical_z(level: float) -> float:
    if not (isinstance(level, int | float | np.floating) and 0 < level < 1):
        raise LogitReportError(f"level= must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(-special.ndtri((1 - level) / 2))


def critical_t(level: float, df: Array | float) -> Array:
    return np.where(np.isinf(df), critical_z(level), -special.stdtrit(df, (1 - level) / 2))
