"""Each design's own tables, manuscript and report, by Python and by command, on small and large data."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import logit_report as lr
from benchmarks.measuring import best_time, duration, print_table, timed
from benchmarks.workloads import Workload

STUDY = {"exposure": "g0", "subgroups": "g1", "study": "cohort"}
DESIGNS = {  # Each has its options, and the tables that belong to it.
    "independent": ({}, ["models", "subgroups"]),
    "survey": ({"weights": "w", "strata": "stratum", "cluster": "unit"}, ["survey"]),
    "replicates": ({"weights": "w", "replicates": "rep", "replicate_scale": 0.1}, ["survey"]),
    "clusters": ({"cluster": "site"}, ["odds_ratios"]),
    "matched": ({"matched": "set", "study": "case-control"}, ["sets"]),
    "random_intercept": ({}, ["spread"]),
    "imputation": ({"impute": 5}, ["imputed", "complete_cases"]),
}


def run(seed, *names):
    for rows in (1_000, 1_000_000):
        print_table(
            f"{rows:,} rows, 8 numbers and 2 factors. Python's outputs are timed without the fit",
            (row(name, rows, seed) for name in names or DESIGNS),
        )


def row(name, rows, seed):
    formula, table, options = study(name, rows, seed)
    tables = DESIGNS[name][1]
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(data := Path(folder, "table.parquet"))
        page = Path(folder, "page.html")

        def in_python(work):
            """On a new fit, which has nothing cached. A small one is repeated, to leave out the imports."""
            runs = 1 if rows > 1_000 else 3
            return min(timed(partial(work, lr.fit(formula, table, **options)))[0] for _ in range(runs))

        def by_command(*arguments):
            flags = [f"--{option}={value}" for option, value in options.items()]
            command = [sys.executable, "-m", "logit_report", data, formula, *flags, *arguments, "-o", page]
            return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]

        seconds = {
            "Fit": best_time(lambda: lr.fit(formula, table, **options), 0.5, 1),
            "Its tables": in_python(lambda fit: [fit.table(each).to_html() for each in tables]),
            "Manuscript": in_python(lambda fit: fit.manuscript(page)),
            "Report": in_python(lambda fit: fit.report(page)),
            "First table, by command": by_command("--table", tables[0]),
            "Manuscript, by command": by_command("--manuscript"),
        }
    return {"Design": name} | {task: duration(each) for task, each in seconds.items()}


def study(name, rows, seed):
    """The formula, the table and the options of one design."""
    rng, workload = np.random.default_rng(seed), Workload(rows, 8, factors=(2, 4))
    formula, table = workload.formula, workload.table(seed)
    table["w"], table["set"] = rng.lognormal(0, 0.7, rows), table.index // 4
    table["stratum"], table["unit"] = rng.integers(40, size=rows), rng.integers(2, size=rows)
    table["site"] = rng.integers(int(rows**0.5), size=rows)
    if name == "replicates":
        signs = rng.choice([-1, 1], (40, 40))[table["stratum"]] * (-1) ** table[["unit"]].to_numpy()
        table = table.join(pd.DataFrame(table[["w"]].to_numpy() * (1 + signs / 2)).add_prefix("rep"))
    if name == "random_intercept":
        formula += " + (1 | site)"
        table["y"] |= rng.random(rows) < rng.beta(1, 4, rows)[table["site"]]
    if name == "imputation":
        table[["x0", "x1"]] = table[["x0", "x1"]].mask(rng.random((rows, 2)) < 0.1)
    return formula, table, STUDY | DESIGNS[name][0]
