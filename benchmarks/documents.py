"""Documents of 1,000 rows, the first time in a process and from then on, and a table of 400 levels."""

import importlib
import tempfile
from dataclasses import replace
from pathlib import Path

import logit_report as lr
from benchmarks.measuring import best_time, duration, in_new_process, print_table, timed
from benchmarks.workloads import Workload

SMALL, MANY_LEVELS = Workload(1_000, 4, factors=(2, 4)), Workload(40_000, 2, factors=(400,))
EXPOSURE = {"exposure": "x0", "subgroups": ["g0", "x1"]}
CASES = {
    "Report": (SMALL, {}, "report"),
    "Report of an exposure": (SMALL, EXPOSURE, "report"),
    "Manuscript": (SMALL, {}, "manuscript"),
    "Manuscript of an exposure": (SMALL, EXPOSURE, "manuscript"),
    "Lesson": (SMALL, {}, "textbook"),
    "Main table, 400 levels": (MANY_LEVELS, {}, "table"),
}


def run(seed):
    rows = (
        {"Document": f"{name}, {suffix}", **in_new_process(times, *case, suffix, seed)}
        for name, case in CASES.items()
        for suffix in (".html", ".docx", ".xlsx")
        if (name, suffix) != ("Lesson", ".xlsx")
    )
    print_table("Documents, once statsmodels has been imported", rows)


def times(workload, options, method, suffix, seed):
    importlib.import_module("statsmodels.discrete.discrete_model")
    model = lr.fit(workload.formula, workload.table(seed), **options)._model
    with tempfile.TemporaryDirectory() as folder:

        def write():
            """From a new `Fit`, which has nothing cached."""
            getattr(lr.Fit(replace(model)), method)().save(Path(folder, "page" + suffix))

        return {"First": duration(timed(write)[0]), "Later": duration(best_time(write, 0.5))}
