"""Gives the rows of a fit as plain arrays, for a calculation of one's own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logit_report.blocks.sampling import collected
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.support.linalg import Array

_MOST_CELLS = 250_000_000


class Arrays(NamedTuple):
    x: Array
    y: Array
    weight: Array
    offset: Array
    columns: tuple[str, ...]


def arrays_of(model: FittedModel) -> Arrays:
    design = model.design
    if model.imputations:
        raise LogitReportError("An imputed fit has one set of rows for each copy, so it has no arrays().")
    if model.dataset.rows_used * design.width > _MOST_CELLS:
        raise LogitReportError(
            f"arrays() holds at most {_MOST_CELLS:,} numbers, and this fit has "
            f"{model.dataset.rows_used:,} rows of {design.width:,} columns. Fit a subset= of the rows."
        )
    rows = collected(model.blocks).unencoded()
    rows = rows.take(np.lexsort((rows.y, rows.position)))
    return Arrays(
        design.raw_matrix(rows).to_dense()[design.estimable].T,
        rows.y.astype(int),
        rows.weights.astype(float),
        np.zeros(len(rows)) if rows.offset is None else rows.offset,
        tuple(design.coding.names[column] for column in design.estimable),
    )
