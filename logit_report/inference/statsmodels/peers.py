"""statsmodels' side of the cross-check."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from logit_report.blocks.rows import Block, Rows
from logit_report.blocks.sampling import collected
from logit_report.estimation.likelihood import Equations
from logit_report.estimation.model import FittedModel
from logit_report.support.linalg import Array
from logit_report.support.notes import Note

_MOST_CELLS = 4e8  # of a dense design with one row per observation


class UnavailableError(Exception):
    def __init__(self, key: str, **fields: Any) -> None:
        self.note = Note(key, **fields)


@dataclass(frozen=True)
class PeerFit:
    """Estimates and standard errors are in our order. `errors` is None if statsmodels has none like ours."""

    loglik: float
    estimates: Array
    errors: Array | None


@dataclass(frozen=True)
class _Inputs:
    rows: Rows  # one per observation
    design: Array  # orthogonal columns
    to_raw: Array
    settings: dict[str, Any]


def peer_of(model: FittedModel) -> str:
    return model.method.peer or model.family.peer


def has_exact_derivatives(model: FittedModel) -> bool:
    return peer_of(model) in ("Logit", "MNLogit")


def work_per_observation(model: FittedModel) -> float:
    if peer_of(model) == "ConditionalLogit":  # it recurses over each set's rows and cases, in Python
        return 2e4 * (model.rank + 2) * float(model.dataset.frequency[1] / model.figures["sets"])
    if not has_exact_derivatives(model):
        return 1000.0 * model.rank**2 + 10_000
    return float((model.design.width**2 + 400) * model.family.equations**2)


def shipped_data(name: str) -> pd.DataFrame:
    """One of the data sets that are installed with statsmodels."""
    from statsmodels import datasets

    return pd.DataFrame(getattr(datasets, name).load_pandas().data)


def import_statsmodels() -> Any:
    from statsmodels.discrete import discrete_model

    return discrete_model


def their_loglik_and_score(equations: Equations, block: Block) -> tuple[float, Array]:
    rows, parameters = block.rows, equations.coefficients.ravel()
    peer = _nominal(rows, block.matrix.to_dense().T, equations.family.outcomes)
    if rows.frequency is None:
        return peer.loglike(parameters), peer.score(parameters)
    logliks = peer.loglikeobs(parameters).reshape(len(rows), -1).sum(axis=1)
    return rows.frequency @ logliks, rows.frequency @ peer.score_obs(parameters)


def their_fit(model: FittedModel) -> PeerFit:
    nobs, kind = model.dataset.nobs, model.variance.kind
    if nobs * model.design.width > _MOST_CELLS:
        raise UnavailableError("check_too_large", count=nobs)
    inputs = _inputs(model)
    try:
        result, estimates, jacobian = _FITS[peer_of(model)](inputs)
        covariance = _jackknife(result, inputs) if kind == "CR3" else np.asarray(result.cov_params())
    except Exception as error:  # whatever goes wrong inside statsmodels is a finding, not our crash
        raise UnavailableError("check_failed", problem=f"{type(error).__name__}: {error}") from None
    variances = np.einsum("ij,jk,ik->i", jacobian, covariance, jacobian, optimize=True)
    is_sound = kind != "hessian" or variances.min() > 0
    converged = getattr(result, "mle_retvals", {"converged": True})["converged"]
    if not (converged and is_sound and np.isfinite(estimates + result.llf).all()):
        raise UnavailableError("check_not_converged")
    if kind == "CR1":
        variances *= model.figures["clusters"] / (model.figures["clusters"] - 1)
    elif kind == "HC1":
        variances *= nobs / (nobs - model.rank)
    is_comparable = kind != "HC3" and np.isfinite(variances).all()
    return PeerFit(float(result.llf), estimates, np.sqrt(variances) if is_comparable else None)


def _inputs(model: FittedModel) -> _Inputs:
    rows, design = collected(model.blocks).unencoded(), model.design
    if rows.frequency is not None:
        rows = rows.take(np.repeat(np.arange(len(rows)), rows.frequency.astype(int)))
    columns = sorted({0, *design.estimable}) if design.coding.intercept else design.estimable
    settings: dict[str, Any] = {"disp": 0}
    if model.variance.kind == "CR1":
        groups = np.unique(rows.roles["cluster"], return_inverse=True)[1]
        settings |= {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    elif model.variance.kind.startswith("HC"):
        settings["cov_type"] = "HC0"
    raw = design.raw_matrix(rows).to_dense()[columns].T
    if "matched" in rows.roles:  # only differences within a set count
        raw[:, 1:] -= pd.DataFrame(raw[:, 1:]).groupby(rows.roles["matched"]).transform("mean").to_numpy()
    return _Inputs(rows, *_orthogonalised(raw, design.coding.intercept), settings)


def _orthogonalised(raw: Array, intercept: bool) -> tuple[Array, Array]:
    """statsmodels' Newton steps fail on badly scaled columns, so it gets a basis of the same space.

    This is done here afresh, so that a fault in the design's own working basis would show.
    """
    centre = raw.mean(axis=0) if intercept else np.zeros(raw.shape[1])
    centre[0] = 0
    orthonormal, triangle = np.linalg.qr(raw - centre)
    size = np.sqrt(len(raw)) * np.sign(triangle.diagonal())
    to_raw = solve_triangular(triangle, np.diag(size))
    to_raw[0] -= centre @ to_raw
    return orthonormal * size, to_raw


def _jackknife(result: Any, inputs: _Inputs) -> Array:
    """CR3 from statsmodels' scores and Hessians of each cluster. NaN if a cluster cannot be left out."""
    peer, rows, beta = result.model, inputs.rows, result.params.ravel("F")
    if not isinstance(peer, import_statsmodels().DiscreteModel):
        return np.full((len(beta), len(beta)), np.nan)
    whole, steps = peer.hessian(beta), []
    for chosen in pd.Series(rows.y).groupby(rows.roles["cluster"]).indices.values():
        own = _nominal(rows.take(np.asarray(chosen)), inputs.design[chosen], int(rows.y.max()) + 1)
        rest = own.hessian(beta) - whole
        is_singular = np.linalg.cond(rest) > 1e8
        steps.append(np.full(len(beta), np.nan) if is_singular else np.linalg.solve(rest, own.score(beta)))
    return np.asarray(np.transpose(steps) @ steps * (1 - 1 / len(steps)))


def _nominal(rows: Rows, design: Array, outcomes: int) -> Any:
    library, settings = import_statsmodels(), {"check_rank": False, "hasconst": False}
    if outcomes == 2:
        return library.Logit(rows.y, design, offset=rows.offset, **settings)
    return library.MNLogit(np.eye(outcomes)[rows.y], design, **settings)


def _fit_nominal(inputs: _Inputs) -> tuple[Any, Array, Array]:
    """statsmodels' result, its estimates in our terms, and their derivatives by its own."""
    rows, equations = inputs.rows, int(inputs.rows.y.max())
    peer = _nominal(rows, inputs.design, equations + 1)
    # Its Newton steps are undamped, and can diverge from zero when there is an offset.
    start = None if rows.offset is None else peer.fit(method="bfgs", maxiter=200, disp=0).params
    result = peer.fit(start, method="newton", maxiter=100, tol=1e-10, **inputs.settings)
    jacobian = np.kron(np.eye(equations), inputs.to_raw)
    return result, jacobian @ result.params.ravel("F"), jacobian


def _fit_ordinal(inputs: _Inputs) -> tuple[Any, Array, Array]:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    y, design, to_raw = inputs.rows.y.astype(int), inputs.design, inputs.to_raw
    peer = OrderedModel(y, design[:, 1:], offset=inputs.rows.offset, distr="logit")
    start = peer.fit(method="bfgs", maxiter=500, disp=0).params
    result = peer.fit(start, method="newton", maxiter=20, tol=1e-7, **inputs.settings)
    slopes, cuts = design.shape[1] - 1, int(y.max())
    # Its cut points are the first one and the logarithms of the gaps.
    linear = np.zeros((slopes + cuts, slopes + cuts))
    linear[:slopes, :slopes], linear[slopes:, :slopes] = to_raw[1:, 1:], -to_raw[0, 1:]
    linear[slopes:, slopes:] = np.tri(cuts)
    gaps = np.exp(result.params[slopes + 1 :])
    estimates = linear @ np.concatenate([result.params[: slopes + 1], gaps])
    return result, estimates, linear * np.concatenate([np.ones(slopes + 1), gaps])


def _fit_conditional(inputs: _Inputs) -> tuple[Any, Array, Array]:
    from statsmodels.discrete.conditional_models import ConditionalLogit

    rows, to_raw = inputs.rows, inputs.to_raw[1:, 1:]
    offset = np.zeros(len(rows)) if rows.offset is None else rows.offset  # it fails on offset=None
    peer = ConditionalLogit(
        rows.y.astype(int), inputs.design[:, 1:], groups=rows.roles["matched"], offset=offset
    )
    start = peer.fit(method="bfgs", maxiter=200).params
    result = peer.fit(start, method="newton", maxiter=10)
    score = peer.score(result.params)  # its result does not say whether it converged
    result.mle_retvals = {"converged": score @ result.cov_params() @ score < 1e-10}
    return result, to_raw @ result.params, to_raw


_FITS = {
    "Logit": _fit_nominal,
    "MNLogit": _fit_nominal,
    "OrderedModel": _fit_ordinal,
    "ConditionalLogit": _fit_conditional,
}
