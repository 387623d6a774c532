"""Reading files, every method of a fit, every table and the pages, on small and on large data."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import logit_report as lr
from benchmarks.measuring import best_time, duration, print_table
from benchmarks.workloads import Workload

WORKLOADS = {
    f"{family}, {rows:,}": Workload(rows, 18, factors=(3, 5), outcomes=outcomes)
    for family, outcomes in (("Binary", 2), ("3 outcomes", 3))
    for rows in (1_000, 100_000, 1_000_000)
}
TABLES = ("odds_ratios", "characteristics", "tests", "effects", "performance", "linearity", "influence")
CALLS = [
    ("coefficients",),
    ("coefficients", 0.95, "profile"),
    ("odds_ratios",),
    ("contrasts",),
    ("odds_ratio", "g0", "level002", "level001"),
    ("covariance",),
    ("statistics",),
    ("term_tests", "wald"),
    ("term_tests", "lr"),
    ("term_tests", "score"),
    ("wald_test", "x0 = x1"),
    ("predict",),
    ("predict", None, True),
    ("history",),
    ("marginal_effects",),
    ("adjusted_risks", "g0"),
    ("performance",),
    ("roc",),
    ("calibration",),
    ("classification",),
    ("vif",),
    ("linearity",),
    ("influence",),
    ("dfbetas",),
    ("crosscheck",),
]


def run(seed):
    columns = {}
    for name, workload in WORKLOADS.items():
        with tempfile.TemporaryDirectory() as folder:
            found = tasks(workload, seed, Path(folder))
            columns[name] = {task: best_time(work, seconds=0.5, runs=1) for task, work in found.items()}
    rows = (
        {"Task": task} | {name: duration(times[task]) for name, times in columns.items()} for task in found
    )
    print_table("18 numbers and 2 factors, by outcome and rows", rows)


def tasks(workload, seed, folder):
    table, csv, parquet = workload.table(seed), folder / "table.csv", folder / "table.parquet"
    table.to_parquet(parquet)
    table.to_csv(csv, index=False, float_format="%.8g")
    model = lr.fit(workload.formula, table)._model

    def call(method, *arguments):
        """On a new `Fit`, which has nothing cached."""
        return getattr(lr.Fit(replace(model)), method)(*arguments)

    def save(*what):
        call(*what).save(folder / "page.html")

    sources = {"a DataFrame": table, "Parquet": parquet, "CSV": csv}
    return {
        **{f"Fit from {name}": partial(lr.fit, workload.formula, data) for name, data in sources.items()},
        **{spelt(*what): partial(call, *what) for what in CALLS},
        "`predict(table)`": partial(call, "predict", table),
        **{spelt("table", name): partial(save, "table", name) for name in TABLES},
        **{spelt(page): partial(save, page) for page in ("report", "textbook")},
    }


def spelt(method, *arguments):
    return f"`{method}({', '.join(map(repr, arguments))})`"
