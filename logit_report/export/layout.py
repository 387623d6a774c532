"""What the writer and the reader of a saved model agree on."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from logit_report.errors import LogitReportError
from logit_report.estimation.model import Model
from logit_report.formula.expressions import Node
from logit_report.inference.estimates.summaries import SHARES, Summarised, Summary
from logit_report.support.linalg import Array

FORMAT = "logit_report model"
VERSION = 1
MOST_BYTES = 100_000_000

# The options that say how the model was fitted, or how new rows are to be read.
OPTIONS = (
    *("counts", "trials", "offset", "weights", "cluster", "strata", "fpc", "matched", "subset"),
    *("impute", "imputed", "cov", "method", "units", "reference", "missing", "encoding", "decimal"),
)


def checksum(entries: Mapping[str, Any]) -> str:
    """Of all but the labels, which may be edited. Spacing, order and 1 for 1.0 do not count."""
    fixed = {key: value for key, value in entries.items() if key not in ("labels", "checksum")}
    canonical = json.dumps(json.loads(json.dumps(fixed), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def probe(node: Node, summaries: Mapping[str, Summary]) -> Array:
    """An expression at its variables' percentiles, to tell whether a function is the one that was fitted."""
    try:
        return np.ravel(Summarised(summaries).evaluated(node, SHARES)).astype(float)
    except (LogitReportError, LookupError):  # a function need not accept values that no row had
        return np.zeros(0)


def selection(model: Model) -> tuple[Array, Array]:
    """Each parameter's place in `beta`, and the sign that it has there."""
    places = [parameter.equation * model.design.width + parameter.column for parameter in model.parameters]
    return np.array(places), np.array([-1.0 if parameter.is_cut else 1.0 for parameter in model.parameters])
