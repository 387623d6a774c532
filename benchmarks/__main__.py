"""Run benchmarks, and print their results as Markdown tables."""

import argparse
import importlib
import os
import platform
import secrets

import psutil
import threadpoolctl

# Imported only when asked for, so that each needs only its own peers.
SUITES = {
    "fits": ("fits", "run"),
    "inference": ("inference", "run"),
    "methods": ("methods", "run"),
    "studies": ("studies", "run"),
    "documents": ("documents", "run"),
    "propensity": ("propensity", "run"),
    "designs": ("designs", "run"),
    "outputs": ("outputs", "run"),
    "imputation": ("imputation", "run"),
    "worst": ("worst", "run"),
    "command": ("command", "run"),
    "streaming": ("streaming", "run"),
    "huge": ("streaming", "run_huge"),
    "cluster": ("cluster", "run"),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, default="fits")
    parser.add_argument("workloads", nargs="*", help="of the suite fits, designs or outputs; default: all")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    arguments = parser.parse_args()
    if arguments.workloads and arguments.suite not in ("fits", "designs", "outputs"):
        parser.error("only the suites fits, designs and outputs take workloads")
    module, function = SUITES[arguments.suite]
    run = getattr(importlib.import_module(f"benchmarks.{module}"), function)
    kernels = {library.get("architecture") for library in threadpoolctl.threadpool_info()} - {None}
    print(
        f"Seed {arguments.seed}; {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"load {psutil.getloadavg()[0]:.1f}; Python {platform.python_version()}; "
        f"BLAS kernel {', '.join(kernels)}."
    )
    run(arguments.seed, *arguments.workloads)


if __name__ == "__main__":
    main()
