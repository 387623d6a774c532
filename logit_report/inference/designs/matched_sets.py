"""How the matched sets are made up."""

from __future__ import annotations

import numpy as np
import pandas as pd

from logit_report.blocks.reducers import Tally
from logit_report.blocks.rows import Block
from logit_report.errors import LogitReportError
from logit_report.estimation.model import FittedModel


def matched_sets(model: FittedModel) -> pd.DataFrame:
    if not model.options.matched:
        raise LogitReportError("This fit has no matched sets. Name their column with matched=.")
    _, members = model.copies[0].blocks.sum(_members).totals()
    shapes, sets = np.unique(members.round().astype(int), axis=0, return_counts=True)
    return pd.DataFrame({"cases": shapes[:, 0], "controls": shapes[:, 1], "sets": sets})


def _members(block: Block) -> Tally:
    rows = block.rows
    return Tally(rows.roles["matched"], rows.frequencies[:, None] * (rows.y[:, None] == [1, 0]))
