"""Odds ratios, and the tests of curves, as the tidy frames that users get."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from logit_report.errors import require_choice
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.inference.estimates import contrasts, intervals
from logit_report.inference.estimates.main_table import Entry, Estimate, estimates_of
from logit_report.inference.estimates.predictors import displayed
from logit_report.inference.estimates.univariable import of_described
from logit_report.inference.hypotheses.classical import joint_test
from logit_report.inference.hypotheses.curves import nonlinearity_test


def of_coefficients(model: Model, level: float, interval: str) -> pd.DataFrame:
    estimates = intervals.coefficients(model, level, interval)
    units, pieces = model.options.units, model.design.coding.pieces
    scale = np.array(
        [np.prod([units.get(f.name, 1.0) for f, _ in pieces[p.column]]) for p in model.parameters]
    )
    frame = estimates.filter(["outcome", "term"]).join(contrasts.as_ratios(estimates, scale))
    return frame.loc[np.array([not parameter.is_cut for parameter in model.parameters])]


def adjusted(model: Model, level: float, interval: str) -> pd.DataFrame:
    found = (contrasts.standard_comparisons(model, predictor) for predictor in displayed(model))
    return _stacked([of_comparisons(model, some, level, interval) for some in found if some])


def crude(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    estimates = estimates_of(model, level, interval)
    described = [(entry, entry.adjusted) for own in of_described(estimates) for entry in own.entries]
    return _listed(model, [(e, estimates.crude(e)) for e in estimates.entries] + described)


def overall(model: FittedModel, level: float, interval: str) -> pd.DataFrame:
    estimates = estimates_of(model, level, interval)
    entries = filter(None, map(estimates.overall, estimates.entries))
    return _listed(model, [(entry, entry.adjusted) for entry in entries])


def curve_tests(model: FittedModel, test: str) -> pd.DataFrame:
    records = []
    require_choice("test", test, ("auto", "wald", "lr"))
    if test == "lr":
        model.require(Need.LR_TESTS)
    for predictor in displayed(model):
        if (bends := nonlinearity_test(model, predictor, test)).df:
            tests = {"overall": joint_test(model, predictor.terms, test), "nonlinear": bends}
            records += [(predictor.name, key, t.df, t.statistic, t.p_value) for key, t in tests.items()]
    return pd.DataFrame(records, columns=["term", "hypothesis", "df", "statistic", "p_value"])


def of_comparisons(
    model: Model, comparisons: Sequence[contrasts.Contrast], level: float, interval: str
) -> pd.DataFrame:
    estimates = contrasts.estimate_comparisons(model, comparisons, level, interval)
    return contrasts.odds_ratio_frame(model, comparisons, estimates)


def _listed(model: Model, found: Sequence[tuple[Entry, Sequence[Sequence[Estimate]]]]) -> pd.DataFrame:
    frames = []
    for entry, by_equation in found:
        if figures := [(e.value, e.low, e.high, e.p_value) for some in by_equation for e in some]:
            logs = pd.DataFrame(figures, columns=["estimate", "conf_low", "conf_high", "p_value"])
            frames.append(contrasts.odds_ratio_frame(model, entry.comparisons, logs))
    return _stacked(frames)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
