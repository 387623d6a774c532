"""Counts the cases and controls in each matched set."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel
from logit_report.support.linalg import Array


def matched_sets(model: FittedModel) -> pd.DataFrame:
    if not model.options.matched:
        raise LogitReportError("This fit has no matched sets. Name their column with matched=.")
    shapes, sets = np.unique(members_by_group(model, "matched"), axis=0, return_counts=True)
    return pd.DataFrame({"cases": shapes[:, 0], "controls": shapes[:, 1], "sets": sets})


def members_by_group(model: FittedModel, role: str) -> Array:
    """For each value of the role's column, count its cases and its controls."""
    return model.copies[0].blocks.sum(partial(_members, role)).totals()[1].round().astype(int)


def _members(role: str, block: Block) -> Tally:
    rows = block.rows
    return Tally(rows.roles[role], rows.frequencies[:, None] * np.column_stack([rows.y > 0, rows.y == 0]))
