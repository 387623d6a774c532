"""Harrell's bootstrap: how much better the model looks on the data that it was fitted to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logit_report.blocks.rows import Block
from logit_report.blocks.sources import Source
from logit_report.errors import LogitReportError
from logit_report.estimation.gaps import Need
from logit_report.estimation.likelihood import MAX_STEPS, Equations
from logit_report.estimation.model import FittedModel, once_per_model
from logit_report.estimation.solver.descent import Preconditioned, descend
from logit_report.inference.performance import calibration
from logit_report.inference.performance.ranking import Target, by_log_odds, rankings
from logit_report.inference.prediction.probabilities import reported_outcomes
from logit_report.support.linalg import Array
from logit_report.support.progress import track

_TOLERANCE = 1e-3  # standard errors, which is far below the bootstrap's own noise
_SMALLEST_HESSIAN_COST = 3.0


@dataclass(frozen=True)
class Optimism:
    """For each target, means: the excess of the AUC and of the Brier score on a resample, and the slope."""

    figures: Mapping[Target, Array]
    resamples: int  # that could be fitted


def corrected(
    model: FittedModel, apparent: Mapping[str, float], codes: Sequence[int], replicates: int, seed: int
) -> dict[str, float]:
    if not isinstance(replicates, int | np.integer) or not 2 <= replicates <= 100_000:
        raise LogitReportError(
            f"bootstrap= takes a number of resamples from 2 to 100,000, not {replicates!r:.60}."
        )
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise LogitReportError(f"seed= takes a whole number, 0 or more, not {seed!r:.60}.")
    found = optimism(model, replicates, seed)
    auc, brier, slope = np.array([found.figures[code] for code in codes]).T
    figures = {
        "auc_corrected": apparent["auc"] - auc.mean(),
        "brier_corrected": apparent["brier"] - brier.sum(),
        "bootstrap": found.resamples,
        "calibration_slope_corrected": slope.mean(),
    }
    if "concordance" in apparent:
        excess, _, figures["calibration_slope_corrected"] = found.figures[None]
        figures["concordance_corrected"] = apparent["concordance"] - excess
    return figures


@once_per_model
def optimism(model: FittedModel, replicates: int, seed: int) -> Optimism:
    model.require(Need.INDEPENDENT_ROWS)
    targets: list[Target] = [*reported_outcomes(model)]
    if model.is_ordinal:
        targets.append(None)
    results = []
    for blocks in _resamples(model, replicates, seed):
        if fitted := _refitted(model, blocks):
            figures = np.array([_judged(fitted, blocks, target) for target in targets])
            if np.isfinite(figures[:, :2]).all():  # a resample can lack an outcome
                results.append(figures)
    if len(results) < replicates / 2:
        raise LogitReportError("Most bootstrap resamples could not be fitted: the data has too few events.")
    # A refit that ranks the data perfectly, or not at all, has no slope.
    means = np.nansum(results, axis=0) / np.isfinite(results).sum(axis=0)
    figures_of = dict(zip(targets, means, strict=True))
    if model.family.outcomes == 2:
        figures_of[0] = figures_of[1]
    return Optimism(figures_of, len(results))


def _resamples(model: FittedModel, replicates: int, seed: int) -> Iterator[Source[Block]]:
    sizes = model.blocks.sum(lambda block: {_key(block): block.rows.frequencies.sum()})
    shares = np.array(list(sizes.values())) / model.dataset.nobs
    for replicate in track(range(replicates), "Bootstrap"):
        draws = np.random.default_rng([seed, replicate]).multinomial(model.dataset.nobs, shares)
        resampled = partial(_resampled, dict(zip(sizes, draws, strict=True)), [seed, replicate])
        yield model.blocks.map(resampled)


def _key(block: Block) -> tuple[int, int]:
    return int(block.rows.position[0]), int(block.rows.y[0])


def _resampled(draws: Mapping[tuple[int, int], int], seed: list[int], block: Block) -> Block:
    """The rows keep their own frequencies as a role, so that one ranking serves both."""
    rows, random = block.rows, np.random.default_rng([*seed, *_key(block), 1])
    if rows.frequency is None:
        drawn = np.bincount(random.integers(len(rows), size=draws[_key(block)]), minlength=len(rows))
    else:
        drawn = random.multinomial(draws[_key(block)], rows.frequency / rows.frequency.sum())
    drawn = drawn.astype(float)
    return replace(block, rows=replace(rows, frequency=drawn, weight=drawn, roles={"data": rows.frequencies}))


def _refitted(model: FittedModel, blocks: Source[Block]) -> Equations | None:
    """A resample's curvature is near the model's own, which therefore preconditions its descent."""
    likelihood = replace(model.likelihood, blocks=blocks)
    if model.separation:
        descent = likelihood.minimise(model.null_beta)
    else:
        cost = max(likelihood.hessian_cost, _SMALLEST_HESSIAN_COST)
        rule = Preconditioned(model.bread, cost, certify=False, tolerance=_TOLERANCE)
        descent = descend(likelihood, likelihood.at(model.beta), rule, MAX_STEPS)
    return likelihood.equations(descent.point.beta) if descent.converged else None


def _judged(fitted: Equations, blocks: Source[Block], target: Target) -> tuple[float, float, float]:
    resample, data = rankings(blocks, *by_log_odds(fitted, blocks, target), _both_weights)
    brier = 0.0 if target is None else resample.brier - data.brier
    return resample.concordance - data.concordance, brier, calibration.slope(data)


def _both_weights(block: Block) -> Array:
    return np.array([block.rows.weights, block.rows.roles["data"]])
