"""Manuscripts, reports and a saved model, through Python and the command, on small and on large data."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import logit_report as lr
from benchmarks.measuring import best_time, duration, print_table
from benchmarks.methods import spelt
from benchmarks.workloads import Workload

CALLS = ("crude", "overall", "characteristics", "exposure_models", "subgroups", "decision_curve")
EXPOSURE = ("--exposure", "x0", "--subgroups", "g0,x1", "--study", "cohort")


def run(seed):
    columns = {}
    for rows in (1_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            found = tasks(Workload(rows, 18, factors=(3, 5)), seed, Path(folder))
            columns[f"{rows:,}"] = {task: best_time(work, 0.3, 1) for task, work in found.items()}
    lines = ({"Task": task} | {name: duration(one[task]) for name, one in columns.items()} for task in found)
    print_table("18 numbers and 2 factors, by rows", lines)


def tasks(workload, seed, folder):
    table, formula = workload.table(seed), workload.formula
    data, saved, page = (folder / name for name in ("table.parquet", "model.json", "page.html"))
    table.to_parquet(data)
    model = lr.fit(formula, table, exposure="x0", subgroups=["g0", "x1"], study="cohort")._model
    factors, new_rows = lr.fit(formula, table)._model, workload.table(seed + 1, model_seed=seed)

    def call(method, *arguments, model=model):
        """On a new `Fit`, which has nothing cached."""
        return getattr(lr.Fit(replace(model)), method)(*arguments)

    def command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "logit_report", *arguments, "-o", page], check=True, capture_output=True
        )

    return {
        **{spelt(name): partial(call, name) for name in CALLS},
        "The exposure's report": partial(call, "report", page),
        "The exposure's manuscript": partial(call, "manuscript", page),
        "The manuscript on risk factors": partial(call, "manuscript", page, model=factors),
        "The prediction manuscript": lambda: lr.Fit(replace(factors)).manuscript(page, validation=new_rows),
        "Saving": partial(call, "save", saved),
        "The calculator": partial(call, "calculator", page),
        "Loading and predicting": lambda: lr.load(saved).predict(table),
        "The evaluation's report": lambda: lr.load(saved).evaluate(table).report(page),
        "The exposure's report, by command": partial(command, data, formula, *EXPOSURE),
        "Its manuscript, by command": partial(command, data, formula, *EXPOSURE, "--manuscript"),
        "The evaluation, by command": partial(command, "--load", saved, "--evaluate", data),
    }
