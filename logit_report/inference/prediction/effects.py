"""Estimates marginal effects and adjusted risks, which are probabilities averaged over the rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.encoding.encoder import Design
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, sample_of
from logit_report.estimation.variance.pooled import rubin
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.prediction.averages import Average, Response, diverges, mean_over, risks_at
from logit_report.inference.prediction.population import PopulationRisks, coefficients_part
from logit_report.inference.prediction.probabilities import Support, reported_outcomes
from logit_report.support.linalg import Array
from logit_report.support.progress import track

# Derivatives take a complex step: the imaginary part of f(x + ih) is h · f′(x), without cancellation.
_STEP = 1e-100


def marginal_effects(
    model: FittedModel, predictors: Sequence[Predictor], level: float, most_rows: int | None = None
) -> pd.DataFrame:
    """The rows are taken as fixed. With `most_rows`, the averages are over a sample of them."""
    model.require(Need.PROBABILITIES)
    by_copy = [_effects(copy, predictors, sample_of(copy, most_rows)) for copy in model.copies]
    labels, records = model.dataset.outcome.labels, []
    if terms := list(by_copy[0]):
        joined = (Average.joined(effects.values()) for effects in by_copy)
        columns = _pooled(list(map(coefficients_part, model.copies, joined))).columns(level)
        figures = np.column_stack(list(columns.values())).reshape(len(terms), len(labels), -1)
        for term, by_outcome in zip(terms, figures, strict=True):
            records += [(labels[k], term, *by_outcome[k]) for k in reported_outcomes(model)]
    names = ["outcome", "term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
    frame = pd.DataFrame(records, columns=names).astype(dict.fromkeys(names[2:], float))
    return frame if model.family.outcomes > 2 else frame.drop(columns="outcome")


def _effects(
    model: FittedModel, predictors: Sequence[Predictor], blocks: Source[Block]
) -> dict[str, Average]:
    constant = [p for p in predictors if not p.levels and p.name in model.design.held and len(p.terms) == 1]
    slopes = dict(zip(constant, _constant_slopes(model, constant, blocks), strict=True))
    effects: dict[str, Average] = {}
    for predictor in track(predictors, "Marginal effects"):
        if predictor.levels:
            settings = [Setting(predictor, code) for code in range(len(predictor.levels))]
            first, *others = risks_at(model, Response(model.equations), settings, blocks)
            effects |= {predictor.term_name(code): risk - first for code, risk in enumerate(others, 1)}
            continue
        slope, places = slopes.get(predictor), model.places_of(predictor.terms)
        if slope is None:
            total = partial(_slope, model.design, Support.of(model, model.relations), predictor.moves[0])
            slope = mean_over(blocks, total)[0] * predictor.slope_factor
        if model.variance.rests_on_one_cluster(model.to_parameters[places]).any():
            slope = Average(slope.value, slope.gradient * np.nan)
        is_defined = places and not diverges(model, predictor)
        effects[predictor.name] = slope * (
            model.options.units.get(predictor.name, 1) if is_defined else np.nan
        )
    return effects


def adjusted_risks(
    model: FittedModel,
    settings: Sequence[Setting],
    level: float,
    most_rows: int | None = None,
    held: Setting | None = None,
) -> pd.DataFrame:
    """Estimate the risk if everyone had each setting, and any that is `held`. Compare each with the first."""
    model.require(Need.PROBABILITIES)
    outcomes = reported_outcomes(model)
    by_copy = [
        PopulationRisks.of(copy, settings, outcomes, _held_at(sample_of(copy, most_rows), held))
        for copy in model.copies
    ]
    risk = _pooled([risks.themselves() for risks in by_copy])
    difference = _pooled([risks.differences() for risks in by_copy])
    log_ratio = _pooled([risks.log_ratios() for risks in by_copy])
    columns: dict[str, Any] = {
        "outcome": [model.dataset.outcome.labels[k] for k in outcomes] * len(settings),
        "term": settings[0].predictor.name,
        "value": [setting.label for setting in settings for _ in outcomes],
        "risk": risk.estimate,
        "std_error": risk.error,
    }
    # On the logit scale, the limits of a risk stay between 0 and 1.
    columns["conf_low"], columns["conf_high"] = special.expit(risk.on_logits().limits(level))
    columns["risk_difference"] = difference.estimate
    columns["difference_low"], columns["difference_high"] = difference.limits(level)
    columns["risk_ratio"] = np.exp(log_ratio.estimate)
    columns["ratio_low"], columns["ratio_high"] = np.exp(_limits_in_step(log_ratio, difference, level))
    columns["p_value"] = difference.p_value
    frame = pd.DataFrame(columns)
    return frame if model.family.outcomes > 2 else frame.drop(columns="outcome")


def _limits_in_step(log_ratio: Wald, difference: Wald, level: float) -> tuple[Array, Array]:
    """Return the ratio's limits, which must not contradict the difference's limits and P beside them.

    A ratio of 1 is a difference of 0, but the delta method judges each on its own scale. Where the two
    disagree, the limit that faces the null is Miettinen's test-based one, from the difference's test.
    """
    low, high = log_ratio.limits(level)
    ends = np.array(difference.limits(level))
    tested_low, tested_high = ends * log_ratio.estimate / difference.estimate
    disagrees = (low * high > 0) != (ends[0] * ends[1] > 0)
    disagrees &= np.isfinite(low + tested_low) & (log_ratio.estimate * difference.estimate > 0)
    is_above = log_ratio.estimate > 0
    return (
        np.where(disagrees, np.where(is_above, tested_low, np.minimum(low, tested_low)), low),
        np.where(disagrees, np.where(is_above, np.maximum(high, tested_high), tested_high), high),
    )


def _pooled(by_copy: Sequence[Wald]) -> Wald:
    estimates, errors, df = np.swapaxes([(each.estimate, each.error, each.df) for each in by_copy], 0, 1)
    errors = np.where(np.isfinite(estimates), errors, np.nan)
    return Wald(*rubin(estimates, errors, df), by_copy[0].widening)


def _held_at(blocks: Source[Block], setting: Setting | None) -> Source[Block]:
    if setting is None:
        return blocks
    return blocks.view(lambda block: Block(block.unencoded().setting(setting.columns), block.matrix, {}))


def _slope(design: Design, support: Support, name: str, block: Block) -> list[Average]:
    """Sum the derivatives of the rows' probabilities by one variable."""
    equations, slope = support.equations, design.slope(block.unencoded(), name)
    total, jacobian = _slope_along(equations, block, slope.times(equations.coefficients))
    # The change in the linear predictors depends on the coefficients too.
    by_change = slope.transposed_times(jacobian.reshape(-1, len(block.rows))).reshape(len(jacobian), -1)
    total.gradient[:, : by_change.shape[1]] += by_change
    return [total * (np.nan if support.breaks_relation(slope).any() else 1)]


def _constant_slopes(
    model: FittedModel, predictors: Sequence[Predictor], blocks: Source[Block]
) -> list[Average]:
    """A variable that is just one column moves every row's log-odds alike, so one pass serves them all."""
    if not predictors:
        return []
    equations, unit_changes = model.equations, np.eye(model.family.equations)[:, :, None]
    by_equation = mean_over(blocks, lambda b: [_slope_along(equations, b, one)[0] for one in unit_changes])
    values = np.array([response.value for response in by_equation])  # equations × outcomes
    gradients = np.array([response.gradient for response in by_equation])
    effects = []
    for predictor in predictors:
        column = model.design.to_raw[predictor.terms[0].columns[0]]
        slopes = equations.coefficients @ column
        gradient = np.tensordot(slopes, gradients, 1)
        gradient[:, : len(model.beta)] += np.kron(values.T, column)
        effects.append(Average(slopes @ values, gradient))
    return effects


def _slope_along(equations: Equations, block: Block, change: Array) -> tuple[Average, Array]:
    """Sum the derivatives of the probabilities along a fixed change of the linear predictors.

    The rows' weighted derivatives by each linear predictor are returned too.
    """
    family, rows, stepped = equations.family, block.rows, equations.of(block) + 1j * _STEP * change
    jacobian = rows.weigh(family.jacobian(stepped))
    by_beta = block.matrix.transposed_times(jacobian.imag.reshape(-1, len(rows)) / _STEP)
    by_nuisance = rows.weigh(family.nuisance_jacobian(stepped).imag / _STEP).sum(axis=2)
    gradient = np.hstack([by_beta.reshape(family.outcomes, -1), by_nuisance])
    return Average(np.einsum("kan,an->k", jacobian.real, change), gradient), jacobian.real
