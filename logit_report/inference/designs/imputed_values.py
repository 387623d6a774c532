"""Counts the gaps that were imputed, and compares the results with those of the complete rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import complete_case_model
from logit_report.estimation.model import FittedModel
from logit_report.estimation.variance.pooled import PooledVariance
from logit_report.inference.estimates.contrasts import contrast_rows, standard_comparisons
from logit_report.inference.estimates.frames import RATIO_COLUMNS, of_comparisons
from logit_report.inference.estimates.predictors import Predictor, displayed
from logit_report.support.memo import once


def imputed_values(model: FittedModel) -> pd.DataFrame:
    """Count each variable's gaps. For copies imputed elsewhere, that needs the original rows among them."""
    dataset = model.dataset
    subgroups = (name for part in dataset.subgroups for name in part.variables if name in dataset.imputable)
    analysed = {*dataset.variables, *dataset.pending, *subgroups}
    known = dataset.options.impute or model.original
    gaps = {name: count for name, count in dataset.missing.items() if known and name in analysed}
    frame = pd.DataFrame({"variable": list(gaps), "missing": np.array(list(gaps.values()), int)})
    return frame.assign(share=frame["missing"] / dataset.rows_used)


def complete_cases(model: FittedModel, level: float) -> pd.DataFrame:
    frames = [
        frame for predictor in displayed(model) if len(frame := complete_cases_of(model, predictor, level))
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


@once
def complete_cases_of(model: FittedModel, predictor: Predictor, level: float) -> pd.DataFrame:
    """Set one variable's pooled odds ratios beside those of the rows that needed no imputing."""
    if not isinstance(model.variance, PooledVariance):
        raise LogitReportError("This fit has no imputed values to compare with. Use impute= or imputed=.")
    if not (comparisons := standard_comparisons(model, predictor)):
        return pd.DataFrame()
    frame, complete = of_comparisons(model, [comparisons], level, "wald"), complete_case_model(model)
    information = model.variance.missing_information(contrast_rows(model, comparisons)[0])
    frame["missing_information"] = np.where(np.isfinite(np.log(frame["odds_ratio"])), information, np.nan)
    frame["complete_nobs"] = complete.dataset.nobs if complete else np.nan
    theirs = of_comparisons(complete, [comparisons], level, "wald") if complete else pd.DataFrame()
    return frame.join(theirs.reindex(columns=RATIO_COLUMNS).add_prefix("complete_"))
