"""The whole command, start-up included, beside a script that writes statsmodels' summary."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import best_time, duration, print_table
from benchmarks.workloads import Workload

STATSMODELS = """
import sys, pathlib, pandas, statsmodels.formula.api as smf
data, formula, page = sys.argv[1:]
table = pandas.read_csv(data) if data.endswith(".csv") else pandas.read_parquet(data)
pathlib.Path(page).write_text(smf.logit(formula, table).fit().summary().as_html())
"""
BIRTHWT = Path(__file__).parents[1] / "examples" / "birthwt.csv"


def run(seed):
    workload = Workload(1_000_000, 20)
    with tempfile.TemporaryDirectory() as folder:
        large, page = Path(folder, "table.parquet"), Path(folder, "page.html")
        # Both sides run from bytecode, as installed packages do.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=folder)
        workload.table(seed).to_parquet(large)
        jobs = [
            ("birthwt.csv, 189 rows", BIRTHWT, "low ~ age + lwt + race + smoke"),
            ("Parquet, 1,000,000 × 20", large, workload.formula),
        ]
        print_table(
            "The command. The targets on small data are 0.55× and 1.4×", (row(*job, page) for job in jobs)
        )


def row(name, data, formula, page):
    theirs = seconds("-c", STATSMODELS, data, formula, page)
    table, report = (seconds("-m", "logit_report", data, formula, *more) for more in ([], ["-o", page]))
    return {
        "Data": name,
        "statsmodels script": duration(theirs),
        "Text table": f"{duration(table)} ({table / theirs:.2f}×)",
        "Full report": f"{duration(report)} ({report / theirs:.2f}×)",
    }


def seconds(*arguments):
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), seconds=8, runs=3)
