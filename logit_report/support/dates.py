"""Dates and durations, which count as days. Only dates that start with the year are read from text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from logit_report.support.linalg import Array

YEAR_FIRST = re.compile(r"^\s*(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?(?!\d)(?:[ T]+(\d\d?)(?=:))?")
ANY_ORDER = re.compile(
    r"(?i)\d{1,4}([-/.] ?)(\d\d?|[a-z]{3,9})\1\d{2,4}\b.*|\d{4}([-/.] ?)\d\d?\3\d\b.*"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]+ \d{4}|\d\d[a-z]{3}\d{4}|\d{4}년 ?\d\d?월 ?\d\d?일"
)
# The seconds are required, since 1:40 may be a titre or a ratio.
DURATION = re.compile(r"\s*(?:(-?\d+) days?,? \+?)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)\s*$")
LAST_DAY = 2_932_896  # 9999-12-31, which databases write for a date that has not come yet
_SECONDS_PER_DAY = 86_400


def days(times: pd.Series[Any]) -> Array:
    """A column of pandas' own dates or durations, in days. Dates count from 1970."""
    if times.dtype.kind == "M":
        return np.asarray((times.to_numpy("datetime64[us]") - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    return np.asarray(times.to_numpy("timedelta64[us]") / np.timedelta64(1, "D"))


def read_dates(spellings: Iterable[str]) -> Array:
    """Reads dates as days since 1970, or NaN. pandas is not used, as its version 2 stops at the year 2262."""
    return np.fromiter(map(_date, spellings), float)


def read_durations(spellings: Iterable[str]) -> Array:
    """Reads durations such as 1:30:00 or "2 days, 1:30:00" as days, and anything else as NaN."""
    return np.fromiter(map(_duration, spellings), float)


def _date(text: str) -> float:
    if not (found := YEAR_FIRST.match(text)):
        return math.nan
    year, month, day, hour = found.groups()
    time = f"T{hour:0>2}{text[found.end() :].strip()}" if hour else ""
    if not hour and text[found.end() :].strip():  # Text such as 2024-03-31-01 numbers a specimen.
        return math.nan
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _SECONDS_PER_DAY


def _duration(text: str) -> float:
    if not (found := DURATION.match(text)):
        return math.nan
    whole_days, hours, minutes, seconds = map(float, found.groups("0"))
    return whole_days + (3600 * hours + 60 * minutes + seconds) / _SECONDS_PER_DAY
