"""From a DataFrame and a formula to standard errors, beside statsmodels, glum and scikit-learn."""

import os
import warnings
from dataclasses import dataclass, replace

import numpy as np
import threadpoolctl

import logit_report as lr
from benchmarks.contenders import CONTENDERS
from benchmarks.measuring import (
    best_time,
    duration,
    in_new_process,
    megabytes,
    peak_memory,
    print_table,
    resident_memory,
    timed,
)
from benchmarks.workloads import WORKLOADS

US = "logit_report"
SCIKIT_LEARN = ("newton-cholesky", "lbfgs")
PEERS = ("glum", *SCIKIT_LEARN)
SECONDS = 2  # of repeated runs; slower contenders run twice
TARGETS = {  # times statsmodels, and times the fastest peer
    "tall": (30, 10),
    "wide": (15, 4),
    "rare": (28, 10),
    "multinomial": (28, 15),
    "factors": (130, 22),
    "small": (3, None),
}


@dataclass(frozen=True)
class Result:
    seconds: float
    seconds_to_estimates: float
    input_size: int
    memory: int  # beyond the input
    estimates: np.ndarray
    errors: np.ndarray

    def disagreement(self, other):
        """In standard errors for the estimates, and relative for the standard errors."""
        gaps = [(self.estimates - other.estimates) / self.errors, other.errors / self.errors - 1]
        return np.abs(gaps).max()


def run(seed, *names):
    if unknown := set(names) - set(WORKLOADS):
        raise SystemExit(f"There is no workload {min(unknown)!r}. Choose from {', '.join(WORKLOADS)}.")
    # Only the processes that are started from here see this.
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(setting, None)
    print(f"Left to choose, the contenders' BLAS runs the kernel {in_new_process(blas_kernels)}.")
    results = {name: compete(WORKLOADS[name], seed) for name in names or WORKLOADS}
    large = [name for name in results if name != "small"]
    print_table("Time", (time_row(*item) for item in results.items()))
    print_table("Our speed, and its target", (speed_row(*item) for item in results.items()))
    print_table("Largest difference from our answer", (agreement_row(*item) for item in results.items()))
    if large:
        print_table("Peak memory beyond the input", (memory_row(name, results[name]) for name in large))
        print_table("Our time over its floor", (in_new_process(floor_row, name, seed) for name in large))
    for name, found in results.items():
        if not all(found[US].disagreement(found[other]) < 1e-6 for other in ("statsmodels", "sorted")):
            raise SystemExit(f"The answers differ on the {name} workload.")


def blas_kernels():
    kernels = {library.get("architecture") for library in threadpoolctl.threadpool_info()} - {None}
    return ", ".join(sorted(kernels))


def compete(workload, seed):
    able = [name for name in CONTENDERS if name != "glum" or workload.outcomes == 2]
    results = {name: in_new_process(measure, name, workload, seed) for name in able}
    return results | {"sorted": in_new_process(measure, US, workload, seed, True)}


def measure(contender, workload, seed, sort=False):
    warnings.simplefilter("ignore")
    solve, table = CONTENDERS[contender], workload.table(seed, sort)
    warm_up = replace(workload, rows=400, numbers=2, factors=workload.factors[:1], intercept=0.0)
    solve_once(solve, warm_up, warm_up.table(seed))
    before = resident_memory()
    peak, (first, answer) = peak_memory(lambda: solve_once(solve, workload, table))
    times = [first]
    while len(times) < 2 or sum(whole for whole, _ in times) < SECONDS:
        times.append(solve_once(solve, workload, table)[0])
    return Result(*np.min(times, axis=0), table.memory_usage(deep=True).sum(), peak - before, *answer)


def solve_once(solve, workload, table):
    """The seconds in all and until the estimates, and the answer."""
    stages = solve(workload, table)
    (fitting, estimates), (rest, errors) = (timed(lambda: next(stages)) for _ in range(2))
    return (fitting + rest, fitting), (estimates, errors)


def time_row(name, found):
    times = {
        key: duration(found[key].seconds) if key in found else ""
        for key in (US, "sorted", "statsmodels", *PEERS)
    }
    bare = {f"{key}, no errors": duration(found[key].seconds_to_estimates) for key in SCIKIT_LEARN}
    return {"Workload": name, **times, **bare}


def speed_row(name, found):
    """The fastest peer is glum, or scikit-learn without standard errors."""
    peers = {key: found[key].seconds_to_estimates for key in SCIKIT_LEARN}
    if "glum" in found:
        peers["glum"] = found["glum"].seconds
    ours, fastest = found[US].seconds, min(peers, key=peers.get)
    return {
        "Workload": name,
        "× statsmodels": f"{found['statsmodels'].seconds / ours:.1f}",
        "Target": TARGETS[name][0],
        "Fastest peer": fastest,
        "× that peer": f"{peers[fastest] / ours:.1f}",
        "Its target": TARGETS[name][1] or "",
    }


def memory_row(name, found):
    used = found[US].input_size
    sizes = {key: megabytes(found[key].memory) if key in found else "" for key in CONTENDERS}
    return {
        "Workload": name,
        "Used columns": megabytes(used),
        **sizes,
        "Ours ÷ used": f"{found[US].memory / used:.2f}",
    }


def agreement_row(name, found):
    gaps = {
        key: f"{found[US].disagreement(found[key]):.0e}" if key in found else ""
        for key in ("sorted", "statsmodels", *PEERS)
    }
    return {"Workload": name, **gaps}


def floor_row(name, seed):
    """The floor is one gradient pass plus one Hessian pass, over a design that is already built."""
    workload = WORKLOADS[name]
    table = workload.table(seed)
    whole = best_time(lambda: list(CONTENDERS[US](workload, table)), seconds=1.5)
    model = lr.fit(workload.formula, table)._model
    gradient = best_time(lambda: model.likelihood.at(model.beta), seconds=0.5)
    hessian = best_time(lambda: model.likelihood.at(model.beta, curvature=True), seconds=1)
    return {
        "Workload": name,
        "Whole fit": duration(whole),
        "Gradient pass": duration(gradient),
        "Hessian pass": duration(hessian),
        "Passes": len(model.history),
        "Time ÷ floor": f"{whole / (gradient + hessian):.1f}",
        "Target": 2,
    }
