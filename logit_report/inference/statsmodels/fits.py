"""Has statsmodels estimate the model on the rows of a fit, for the cross-check."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, solve_triangular
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.discrete_model import DiscreteModel

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sampling import collected, with_frequency
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.inference.statsmodels import peers
from logit_report.inference.statsmodels.likelihoods import Integrated, Penalised, Weighted, row_model
from logit_report.inference.statsmodels.peers import PeerFit, UnavailableError
from logit_report.inference.statsmodels.variances import Maximum, pooled, variance_of
from logit_report.support.linalg import Array

_MOST_CELLS = 4e8  # A dense design with one row per observation may hold so many numbers.
_CONVERGED = 1e-5  # A fit has converged if its next step is shorter than so many standard errors.


@dataclass(frozen=True)
class _Inputs:
    model: FittedModel
    rows: Rows  # There is one for each observation.
    design: Array  # These orthogonal columns span the same space as the model's.
    jacobian: Array  # This turns statsmodels' parameters into ours.

    def row_model(self, rows: Rows, design: Array) -> Any:
        return row_model(peers.peer_of(self.model), rows.y, design, rows.offset, self.model.family.outcomes)

    @property
    def our_estimate(self) -> Array:
        """Return our estimate in statsmodels' parameters."""
        return np.linalg.solve(self.jacobian, self.model.estimates[0][self.model.estimable])


def their_fit(model: FittedModel) -> PeerFit:
    try:
        fits = [_fit_of_copy(copy) for copy in model.copies]
    except UnavailableError:
        raise
    except Exception as error:  # Whatever goes wrong inside statsmodels is a finding, and not our crash.
        raise UnavailableError("check_failed", problem=f"{type(error).__name__}: {error}") from None
    return pooled(fits) if model.imputations else fits[0]


def their_loglik_and_score(model: FittedModel) -> tuple[float, Array]:
    """Evaluate statsmodels' log-likelihood and score at our estimate, in our working basis."""
    if not model.options.matched:
        return model.blocks.sum(partial(_loglik_and_score, peers.peer_of(model), model.equations))
    block = _one_row_each(collected(model.blocks))
    peer, slopes = _conditional(block.rows, block.matrix.to_dense().T), model.beta[1:]
    return peer.loglike(slopes), np.append(0, peer.score(slopes))


def _loglik_and_score(name: str, equations: Equations, block: Block) -> tuple[float, Array]:
    rows, parameters = block.rows, equations.coefficients.ravel()
    peer = row_model(name, rows.y, block.matrix.to_dense().T, rows.offset, equations.family.outcomes)
    peer = peer if rows.weight is None else Weighted(peer, rows.weight)
    return peer.loglike(parameters), peer.score(parameters)


def _fit_of_copy(model: FittedModel) -> PeerFit:
    _require_room(model, model.dataset.nobs)
    inputs = _inputs(model)
    if model.options.group:
        return _integrated_fit(inputs)
    rows, jacobian = inputs.rows, inputs.jacobian
    peer = (
        _conditional(rows, inputs.design) if model.options.matched else inputs.row_model(rows, inputs.design)
    )
    if model.method.name == "firth":
        outcomes = (np.full(len(rows), outcome) for outcome in range(model.family.outcomes))
        supposed = [inputs.row_model(replace(rows, y=y), inputs.design) for y in outcomes]
        loglik, estimate, bread = _newton_step(Penalised(peer, supposed), inputs.our_estimate)
    else:
        start = getattr(peer, "start_params", np.zeros(len(jacobian)))
        if model.is_ordinal or model.method.name == "pseudo_likelihood":
            peer = Weighted(peer, rows.weights)
        loglik, estimate, bread = _maximised(peer, start)
    covariance, df = variance_of(model, Maximum(peer, rows, estimate, bread))
    errors = None if covariance is None else _errors(jacobian, covariance)
    return PeerFit(loglik, jacobian @ estimate, errors, df)


def _maximised(peer: Any, start: Array) -> tuple[float, Array, Array]:
    """Find the log-likelihood, the estimate and the inverse information with statsmodels' optimisers.

    Its Newton steps are not damped, and can diverge from afar. BFGS brings them near if they do, and also
    wherever a Hessian is dear.
    """
    if isinstance(peer, DiscreteModel):
        with suppress(UnavailableError, np.linalg.LinAlgError):
            return _by_newton(peer, start)
    # Before statsmodels 0.15, ConditionalLogit fails if it is told to skip the Hessian.
    skips = not isinstance(peer, ConditionalLogit)
    near = peer.fit(start, method="bfgs", maxiter=200, gtol=1e-7, skip_hessian=skips, disp=0).params
    return _by_newton(peer, near.ravel("F"))


def _by_newton(peer: Any, start: Array) -> tuple[float, Array, Array]:
    result = peer.fit(start, method="newton", maxiter=25, tol=1e-7, disp=0)
    estimate, bread = result.params.ravel("F"), np.asarray(result.cov_params())
    score = peer.score(estimate)
    has_stopped = getattr(result, "mle_retvals", {}).get("converged", True)  # ConditionalLogit does not say.
    if not (has_stopped and abs(score @ bread @ score) < _CONVERGED**2 and bread.diagonal().min() > 0):
        raise UnavailableError("check_not_converged")
    return _finite(peer.loglike(estimate), estimate, bread)


def _newton_step(peer: Any, start: Array) -> tuple[float, Array, Array]:
    """Like `_maximised`, by one step from our estimate. The step is nil if that estimate is the maximum."""
    bread = np.linalg.inv(-peer.hessian(start))
    estimate = start + bread @ peer.score(start)
    return _finite(peer.loglike(start), estimate, bread)


def _finite(loglik: float, estimate: Array, bread: Array) -> tuple[float, Array, Array]:
    if not math.isfinite(loglik + estimate.sum()):  # statsmodels overflows on extreme rows.
        raise UnavailableError("check_not_converged")
    return float(loglik), estimate, bread


def _integrated_fit(inputs: _Inputs) -> PeerFit:
    model, count = inputs.model, len(inputs.rows)
    sd, groups = model.figures["group_sd"], pd.factorize(inputs.rows.roles["group"])[0]
    step = peers.grid_step(sd, np.bincount(groups).max())
    grid = step * np.arange(-(half := math.ceil(peers.GRID_REACH / step)), half + 1)
    _require_room(model, count * len(grid))
    repeated = np.tile(np.arange(count), len(grid))
    design = np.column_stack([inputs.design[repeated], np.repeat(grid, count)])
    peer = Integrated(inputs.row_model(inputs.rows.take(repeated), design), groups, grid)
    # The standard deviation follows the slopes, and so comes before any cut points.
    place = inputs.design.shape[1] - model.is_ordinal
    loglik, estimate, covariance = _newton_step(peer, np.insert(inputs.our_estimate, place, sd))
    jacobian = np.insert(inputs.jacobian, place, 0, axis=1)
    spread = float(estimate[place]), float(np.sqrt(abs(covariance[place, place])))
    return PeerFit(loglik, jacobian @ estimate, _errors(jacobian, covariance), group_sd=spread)


def _conditional(rows: Rows, design: Array) -> Any:
    offset = np.zeros(len(rows)) if rows.offset is None else rows.offset  # It fails on offset=None.
    groups = rows.roles["matched"]
    return ConditionalLogit(rows.y.astype(int), design[:, 1:], groups=groups, offset=offset, hasconst=False)


def _errors(jacobian: Array, covariance: Array) -> Array:
    return np.asarray(np.sqrt(np.sum(jacobian @ covariance * jacobian, axis=1)))


def _require_room(model: FittedModel, rows: float) -> None:
    if rows * model.design.width > _MOST_CELLS:
        raise UnavailableError("check_too_large", count=model.dataset.nobs)


def _one_row_each(block: Block) -> Block:
    """A row that stands for several observations is written out once for each."""
    if block.rows.frequency is None:
        return block
    places = np.repeat(np.arange(len(block.rows)), block.rows.frequency.astype(int))
    return with_frequency(block.take(places), np.ones(len(places)))


def _inputs(model: FittedModel) -> _Inputs:
    block, design = _one_row_each(collected(model.blocks)), model.design
    rows, weights = block.unencoded(), np.ones(len(block.rows))
    columns = sorted({0, *design.estimable}) if design.coding.intercept else design.estimable
    raw = design.raw_matrix(rows).to_dense()[columns].T
    if model.options.matched:  # Only differences within a set count.
        raw[:, 1:] -= pd.DataFrame(raw[:, 1:]).groupby(rows.roles["matched"]).transform("mean").to_numpy()
    else:  # A row whose outcome is all but certain carries no information, however far out it lies.
        weights = rows.weigh(1 + 1e-12 - np.sum(model.equations.probabilities(block) ** 2, axis=0))
    orthogonal, to_raw = _orthogonalised(raw, weights, design.coding.intercept)
    if model.options.matched:
        jacobian = to_raw[1:, 1:]
    elif model.is_ordinal:  # The cut points follow the slopes, and take in the centring of the columns.
        jacobian = block_diag(to_raw[1:, 1:], np.eye(model.family.equations))
        jacobian[len(to_raw) - 1 :, : len(to_raw) - 1] = -to_raw[0, 1:]
    else:
        jacobian = np.kron(np.eye(model.family.equations), to_raw)
    return _Inputs(model, rows, orthogonal, jacobian)


def _orthogonalised(raw: Array, weights: Array, intercept: bool) -> tuple[Array, Array]:
    """statsmodels' Newton steps fail on badly scaled columns, so it gets a basis of the same space.

    The basis is orthonormal under these weights. It is made afresh here, so that a fault in the design's
    own working basis would show.
    """
    shares = weights / weights.sum()
    centre = shares @ raw if intercept else np.zeros(raw.shape[1])
    centre[0] = 0
    triangle = np.asarray(np.linalg.qr((raw - centre) * np.sqrt(shares)[:, None], mode="r"))
    to_raw = solve_triangular(triangle, np.diag(np.sign(triangle.diagonal())))
    orthogonal = (raw - centre) @ to_raw
    to_raw[0] -= centre @ to_raw
    return orthogonal, to_raw
