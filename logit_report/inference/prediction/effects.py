"""Effects on the probability scale, averaged over the rows: marginal effects and adjusted risks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from logit_report.blocks.matrix import Matrix
from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sources import Source
from logit_report.encoding.encoder import Design
from logit_report.errors import LogitReportError, RowError
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel, sample_of
from logit_report.estimation.separation.cones import generic_direction
from logit_report.estimation.variance.pooled import rubin
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.hypotheses.wald import Wald
from logit_report.inference.prediction.probabilities import Support, probability_limits, reported_outcomes
from logit_report.support.linalg import Array
from logit_report.support.progress import track

_STEP = 1e-100  # imaginary: f(x + ih) has the imaginary part h · f′(x), without cancellation


@dataclass(frozen=True)
class Average:
    """A figure per outcome, and its gradient by the parameters, for the delta method."""

    value: Array
    gradient: Array

    def __add__(self, other: Average) -> Average:
        return Average(self.value + other.value, self.gradient + other.gradient)

    def __sub__(self, other: Average) -> Average:
        return self + other * -1

    def __mul__(self, factor: float) -> Average:
        return Average(self.value * factor, self.gradient * factor)

    @staticmethod
    def joined(parts: Collection[Average]) -> Average:
        return Average(np.concatenate([p.value for p in parts]), np.concatenate([p.gradient for p in parts]))

    def log(self) -> Average:
        return Average(np.log(self.value), self.gradient / self.value[:, None])


def marginal_effects(
    model: FittedModel, predictors: Sequence[Predictor], level: float, most_rows: int | None = None
) -> pd.DataFrame:
    """With `most_rows`, the averages are over a sample."""
    model.require(Need.PROBABILITIES)
    labels = model.dataset.outcome.labels
    by_copy = [_effects(copy, predictors, sample_of(copy, most_rows)) for copy in model.copies]
    records = []
    if terms := list(by_copy[0]):
        columns = _delta_method(model, [Average.joined(effects.values()) for effects in by_copy]).columns(
            level
        )
        figures = np.column_stack(list(columns.values())).reshape(len(terms), model.family.outcomes, -1)
        shown = reported_outcomes(model)
        records = [
            (labels[k], term, *rows[k]) for term, rows in zip(terms, figures, strict=True) for k in shown
        ]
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
            first, *others = _risks_at(model, settings, blocks)
            effects |= {predictor.term_name(code): risk - first for code, risk in enumerate(others, 1)}
            continue
        slope = slopes.get(predictor)
        if slope is None:
            (slope,) = _mean(blocks, partial(_slope, model.design, _support(model), predictor.moves[0]))
            slope *= predictor.slope_factor
        undefined = _diverges(model, predictor) or not model.places_of(predictor.terms)
        effects[predictor.name] = slope * (
            np.nan if undefined else model.options.units.get(predictor.name, 1)
        )
    return effects


def adjusted_risks(
    model: FittedModel,
    settings: Sequence[Setting],
    level: float,
    most_rows: int | None = None,
    held: Setting | None = None,
) -> pd.DataFrame:
    """The mean probability if everyone had each setting, and any that is `held`, compared with the first."""
    model.require(Need.PROBABILITIES)
    by_copy = [_risks_at(copy, settings, _held_at(sample_of(copy, most_rows), held)) for copy in model.copies]
    labels, firsts, records = model.dataset.outcome.labels, [risks[0] for risks in by_copy], []
    for setting, risks in zip(settings, zip(*by_copy, strict=True), strict=True):
        pairs = list(zip(risks, firsts, strict=True))
        risk = _delta_method(model, risks)
        difference = _delta_method(model, [own - first for own, first in pairs])
        log_ratio = _delta_method(model, [own.log() - first.log() for own, first in pairs])
        figures: dict[str, Any] = {"risk": risk.estimate, "std_error": risk.error}
        figures["conf_low"], figures["conf_high"] = probability_limits(risk, level)
        figures["risk_difference"] = difference.estimate
        figures["difference_low"], figures["difference_high"] = difference.limits(level)
        figures["risk_ratio"] = np.exp(log_ratio.estimate)
        figures["ratio_low"], figures["ratio_high"] = np.exp(log_ratio.limits(level))
        figures["p_value"] = difference.p_value
        for k in reported_outcomes(model):
            described = {"outcome": labels[k], "term": setting.predictor.name, "value": setting.label}
            records.append(described | {name: values[k] for name, values in figures.items()})
    frame = pd.DataFrame(records)
    return frame if model.family.outcomes > 2 else frame.drop(columns="outcome")


def _delta_method(model: FittedModel, averages: Sequence[Average]) -> Wald:
    """`averages` has the same figure from each of the model's copies."""
    values = np.array([average.value for average in averages])
    found = [copy.variance.errors(a.gradient) for copy, a in zip(model.copies, averages, strict=True)]
    errors, df = np.swapaxes(found, 0, 1)
    return Wald(*rubin(values, np.where(np.isfinite(values), errors, np.nan), df))


def _held_at(blocks: Source[Block], setting: Setting | None) -> Source[Block]:
    if setting is None:
        return blocks
    return blocks.view(lambda block: Block(block.unencoded().setting(setting.columns), block.matrix, {}))


def _risks_at(model: FittedModel, settings: Sequence[Setting], blocks: Source[Block]) -> list[Average]:
    """NaN for a setting that takes anyone to where the fitted data says nothing."""
    predictor, family = settings[0].predictor, model.family
    risk = partial(_risk, model.design, _support(model), predictor, _diverges(model, predictor))
    try:
        # The pilot rows usually show that a risk is undefined, which saves a pass over all rows.
        values = [s.raw for s in settings if np.isfinite(risk(s.raw, model.dataset.pilot).value).all()]
        averages = dict(zip(values, _mean(blocks, partial(_risks, risk, values)), strict=True))
    except RowError as error:
        raise LogitReportError(error.problem) from None
    unknown = (
        Average(np.zeros(family.outcomes), np.zeros((family.outcomes, len(model.variance.matrix)))) * np.nan
    )
    return [averages.get(s.raw, unknown) if model.places_of(predictor.terms) else unknown for s in settings]


def _support(model: FittedModel) -> Support:
    return Support.of(model, model.relations)


def _diverges(model: FittedModel, predictor: Predictor) -> bool:
    return (
        bool(model.separation) and not np.isfinite(model.estimates[0][model.places_of(predictor.terms)]).all()
    )


def _mean(blocks: Source[Block], totals: Callable[[Block], list[Average]]) -> list[Average]:
    weight, sums = blocks.sum(lambda block: (block.rows.weights.sum(), tuple(totals(block))))
    return [total * (1 / weight) for total in sums]


def _risks(risk: Callable[[Any, Rows], Average], values: Sequence[Any], block: Block) -> list[Average]:
    rows = block.unencoded().detached()
    return [risk(value, rows) for value in values]


def _risk(
    design: Design, support: Support, predictor: Predictor, diverges: bool, value: Any, rows: Rows
) -> Average:
    """The sum of the probabilities, with the predictor set to `value`."""
    family, matrix = support.equations.family, design.matrix(rows.setting(predictor.columns_at(value)))
    eta = support.equations.eta(matrix, rows.offset)
    probabilities = family.probabilities(eta)
    jacobian = rows.weigh(family.jacobian(eta)).reshape(-1, len(rows))
    by_nuisance = rows.weigh(family.nuisance_jacobian(eta)).sum(axis=2)
    gradient = np.hstack([matrix.transposed_times(jacobian).reshape(family.outcomes, -1), by_nuisance])
    if diverges:  # a risk that has run into 0 or 1 is uncertain, but the delta method cannot see it
        gradient[((probabilities == 0) | (probabilities == 1)).any(axis=1)] = np.nan
    undefined = support.breaks_relation(matrix).any() or (
        diverges and _doubts_any(support, matrix, probabilities, eta)
    )
    return Average(rows.weigh(probabilities).sum(axis=1), gradient) * (np.nan if undefined else 1)


def _doubts_any(support: Support, matrix: Matrix, probabilities: Array, eta: Array) -> bool:
    """One row stands for all that share its likeliest outcome and its place along the loose directions."""
    assert support.loose is not None
    direction = support.loose @ generic_direction(support.loose.shape[1])
    keys = matrix.times(direction.reshape(len(eta), -1)).sum(axis=0) + np.pi * probabilities.argmax(axis=0)
    rows = np.unique(keys.round(12), return_index=True)[1]
    return support.doubts_any(matrix.take(rows), eta[:, rows])


def _slope(design: Design, support: Support, name: str, block: Block) -> list[Average]:
    equations, rows = support.equations, block.rows
    slope = design.slope(block.unencoded(), name)
    eta, change = equations.of(block), slope.times(equations.coefficients)
    stepped = eta + 1j * _STEP * change
    jacobian = rows.weigh(equations.family.jacobian(stepped))
    flat = jacobian.reshape(-1, len(rows))
    gradient = slope.transposed_times(flat.real) + block.matrix.transposed_times(flat.imag / _STEP)
    gradient = np.hstack([gradient.reshape(len(jacobian), -1), _by_nuisance(equations, stepped, rows)])
    total = Average(np.einsum("kan,an->k", jacobian.real, change), gradient)
    return [total * (np.nan if support.breaks_relation(slope).any() else 1)]


def _constant_slopes(
    model: FittedModel, predictors: Sequence[Predictor], blocks: Source[Block]
) -> list[Average]:
    """For a variable that is just one column, every row has the same slope, so one pass serves them all."""
    if not predictors:
        return []
    equations = model.equations
    by_equation = _mean(blocks, partial(_responses, equations))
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


def _responses(equations: Equations, block: Block) -> list[Average]:
    """For each equation, how the probabilities respond to its linear predictor."""
    family, eta, responses = equations.family, equations.of(block), []
    for equation, direction in enumerate(np.eye(family.equations)):
        stepped = eta + 1j * _STEP * direction[:, None]
        jacobian = block.rows.weigh(family.jacobian(stepped))
        gradient = block.matrix.transposed_times(jacobian.imag.reshape(-1, len(block.rows)) / _STEP)
        gradient = np.hstack(
            [gradient.reshape(family.outcomes, -1), _by_nuisance(equations, stepped, block.rows)]
        )
        responses.append(Average(jacobian.real[:, equation].sum(axis=1), gradient))
    return responses


def _by_nuisance(equations: Equations, stepped: Array, rows: Rows) -> Array:
    """How the summed slope along a complex step changes with the nuisance parameters."""
    return np.asarray(rows.weigh(equations.family.nuisance_jacobian(stepped).imag / _STEP).sum(axis=2))
