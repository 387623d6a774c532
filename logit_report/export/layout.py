"""Declares the entries of a saved file, and computes what its writer and its reader both need.

msgspec checks a file against these types. An entry that a later release added has a default, so that
earlier files still open.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from logit_report.errors import LogitReportError
from logit_report.estimation.model import Model
from logit_report.formula.expressions import Node
from logit_report.inference.estimates.summaries import SHARES, Summarised, Summary
from logit_report.support import limits
from logit_report.support.linalg import Array

FORMAT = "logit_report model"
VERSION = 1
MOST_BYTES = 100_000_000

# These options say how the model was fitted, or how new rows are to be read.
OPTIONS = (
    *("study", "subset", "counts", "trials", "offset", "weights", "cluster", "strata", "fpc", "matched"),
    *("replicates", "replicate_scale", "impute", "imputed", "cov", "method", "units", "reference"),
    *("missing", "encoding", "decimal"),
)

Number = Annotated[float, Meta(gt=-1e300, lt=1e300)]
Positive = Annotated[float, Meta(gt=0, lt=1e300)]
Count = Annotated[int, Meta(ge=0, lt=2**62)]
Figure = Number | Literal["inf", "-inf"] | None  # None stands for NaN.
Level = str | int | float | bool
Triangle = list[list[Number]]  # A symmetric matrix is saved as the rows of its lower triangle.


class VariableEntry(Struct):
    type: Literal["text", "number", "boolean", "date", "duration"]
    levels: tuple[Level, ...] = ()


class FactorEntry(Struct, kw_only=True):
    levels: Annotated[tuple[Level, ...], Meta(min_length=2, max_length=limits.PARAMETERS)] | None = None
    reference: Level | None = None
    values: list[Number] | None = None
    columns: tuple[str, ...] = ("",)
    transforms: list[dict[str, Any]] = []
    at_percentiles: list[Figure] = []


class OutcomeEntry(FactorEntry, kw_only=True):
    counts: list[Positive]
    weighted_counts: list[Positive]


class SummaryEntry(Struct):
    """It has either two `values`, or all of the rest."""

    values: tuple[Number, Number] | None = None
    range: tuple[Number, Number] | None = None
    percentiles: dict[str, Number] = {}
    step: Positive = 1.0


class CaseMixEntry(Struct):
    levels: tuple[Level, ...] = ()
    shares: list[Figure] = []
    mean: Figure = None
    sd: Figure = None


class DummiesEntry(Struct):
    columns: Annotated[tuple[str, ...], Meta(min_length=2)]
    complete: bool


class Sentence(Struct):
    en: str
    ko: str


class NotesEntry(Struct):
    estimates: list[Sentence]
    errors: list[Sentence]


class RowsEntry(Struct):
    read: Count
    outside_subset: Count
    incomplete: Count
    used: Count
    missing: dict[str, Count]


class SeparationEntry(Struct):
    direction: list[Number]
    undetermined: Annotated[list[list[Number]], Meta(min_length=1)]
    margins: Annotated[list[list[Number]], Meta(min_length=1)]


class GroupLevelEntry(Struct):
    between: Triangle
    total: Triangle
    groups: Count
    columns: Count


class FreedomEntry(Struct):
    """It holds the degrees of freedom of each coefficient, and of the main table's other contrasts."""

    of_coefficients: list[Figure]
    contrasts: list[list[Number]]
    of_contrasts: list[Figure]


class ScoreTestEntry(Struct):
    statistic: Figure
    df: Count
    p_value: Figure


class StandardisedEntry(Struct):
    columns: tuple[str, ...]
    centre: list[Number]
    scale: list[Positive]
    residualised: dict[str, list[Number]]
    aliased: dict[str, list[Number]]
    coefficients: list[Number]
    covariance: Triangle
    separations: list[SeparationEntry]
    model_covariance: Triangle | None = None
    one_cluster_covariance: Triangle | None = None
    group_level: GroupLevelEntry | None = None
    freedom: FreedomEntry | None = None
    imputations: Annotated[int, Meta(ge=2, lt=2**62)] | None = None
    imputation_covariance: Triangle = []


class ModelFile(Struct):
    """The outer `coefficients` and `covariance` are for other programs. This one reads `standardised`."""

    formula: str
    family: Literal["binary", "multinomial", "ordinal"]
    outcome: OutcomeEntry
    variables: dict[str, VariableEntry]
    factors: dict[str, FactorEntry]
    terms: list[list[str]]
    functions: list[str]
    coefficients: list[Any]
    covariance_type: str
    degrees_of_freedom: Positive | Literal["inf"]
    group_sd: Number | None
    summaries: dict[str, SummaryEntry]
    options: dict[str, Any]
    labels: dict[str, str]
    notes: NotesEntry
    rows: RowsEntry
    standardised: StandardisedEntry
    dummies: list[DummiesEntry] = []
    score_tests: dict[str, ScoreTestEntry] = {}
    statistics: dict[str, Figure] = {}
    performance: dict[str, Figure] = {}
    case_mix: dict[str, CaseMixEntry] = {}


class DamageError(Exception):
    """Its message says what is wrong with a file, as the end of a sentence."""


def require(condition: object, problem: str) -> None:
    """Refuse a file whose entries disagree with each other, which their types cannot show."""
    if not condition:
        raise DamageError(problem)


def checksum(entries: Mapping[str, Any]) -> str:
    """Hash all entries but the labels, which may be edited. Spacing, order and 1 for 1.0 do not count."""
    fixed = {key: value for key, value in entries.items() if key not in ("labels", "checksum")}
    canonical = json.dumps(json.loads(json.dumps(fixed), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def probe(node: Node, summaries: Mapping[str, Summary]) -> Array:
    """Evaluate an expression at its variables' percentiles, to recognise a user's function later."""
    try:
        return np.ravel(Summarised(summaries).evaluated(node, SHARES)).astype(float)
    except (LogitReportError, LookupError):  # A function need not accept values that no row had.
        return np.zeros(0)


def selection(model: Model) -> tuple[Array, Array]:
    """Return each parameter's place in `beta`, and the sign that it has there."""
    places = [parameter.equation * model.design.width + parameter.column for parameter in model.parameters]
    return np.array(places), np.array([-1.0 if parameter.is_cut else 1.0 for parameter in model.parameters])


def spreading(model: Model) -> Array:
    """Return the matrix that turns the parameters into `beta`. Ordinal equations share their slopes."""
    (places, signs), width = selection(model), model.design.width
    spread = np.zeros((width * model.family.equations, len(places)))
    spread[places, np.arange(len(places))] = signs
    if model.is_ordinal:
        by_equation = spread.reshape(-1, width, len(places))
        by_equation[1:, 1:] = by_equation[0, 1:]
    return spread
