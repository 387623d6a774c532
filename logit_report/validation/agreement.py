"""Fits each problem with both solvers, and compares each fit with statsmodels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from logit_report.errors import ConvergenceError, LogitReportError
from logit_report.estimation.fitting import computing, fit_models
from logit_report.inference.statsmodels.crosscheck import crosscheck
from logit_report.inference.statsmodels.peers import has_exact_derivatives
from logit_report.options import CHOICES, Options
from logit_report.validation.problems import Specimen

SOLVERS = CHOICES["solver"]
PLAIN_STEPS = 20_000  # a few badly conditioned problems would otherwise take most of the time
LEAST_COMPARED = 0.8  # This share of fits must be compared, or a solver that never finished would pass.

Result = Literal["agrees", "differs", "refused", "unfinished", "separated", "peer_failed"]
FAILURES = ("differs", "refused")


@dataclass(frozen=True)
class Trial:
    problem: Specimen
    solver: str
    result: Result
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)  # the cross-check's table
    remark: str = ""
    is_exact: bool = True  # statsmodels has analytic derivatives, and so the narrow tolerances apply


def run_trials(problem: Specimen) -> list[Trial]:
    solvers = SOLVERS[:1] if "matched" in problem.options else SOLVERS
    return [_run_trial(problem, solver) for solver in solvers]


def _run_trial(problem: Specimen, solver: str) -> Trial:
    options = Options(solver=solver, max_steps=PLAIN_STEPS if solver == "plain" else None, **problem.options)
    try:
        (model,) = fit_models([problem.formula], problem.table, options)
    except LogitReportError as error:
        history = error.history if isinstance(error, ConvergenceError) else None
        ran_out = history is not None and len(history) > PLAIN_STEPS
        return Trial(problem, solver, "unfinished" if ran_out else "refused", remark=str(error))
    with computing():
        verdict = crosscheck(model, full=True)
    if verdict.status == "unavailable":
        return Trial(problem, solver, "separated" if model.separation else "peer_failed")
    return Trial(problem, solver, verdict.status, verdict.table, is_exact=has_exact_derivatives(model))


def worst_differences(trials: Sequence[Trial]) -> pd.DataFrame:
    """Each quantity's tolerance and each solver's largest difference. All trials share the tolerances."""
    tables = [trial.differences.assign(solver=trial.solver) for trial in trials if len(trial.differences)]
    if not tables:
        return pd.DataFrame()
    every = pd.concat(tables)
    worst = every.pivot_table("difference", ["quantity", "tolerance"], "solver", "max", sort=False)
    return worst.reindex(columns=SOLVERS).reset_index("tolerance")


def enough_compared(trials: Sequence[Trial]) -> bool:
    by_solver = ([len(t.differences) > 0 for t in trials if t.solver == solver] for solver in SOLVERS)
    return all(compared and sum(compared) >= LEAST_COMPARED * len(compared) for compared in by_solver)
