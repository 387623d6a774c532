"""Fits whose tables need many refits, each beside the time that its table and report may take."""

from dataclasses import dataclass, field, replace
from operator import methodcaller

import logit_report as lr
from benchmarks.measuring import best_time, duration, print_table
from benchmarks.methods import spelt
from benchmarks.workloads import WORKLOADS, Workload


@dataclass(frozen=True)
class Case:
    workload: Workload
    options: dict = field(default_factory=dict)
    separators: tuple[str, ...] = ()  # columns whose standardised sum decides the outcome

    def table(self, seed):
        table = self.workload.table(seed)
        if self.separators:
            total = sum(table[name] / table[name].std() for name in self.separators)
            table["y"] = (total > total.median()).astype(int)
        return table


CASES = {
    "8,000 rows, 5% events, 400 levels": Case(Workload(8_000, 3, factors=(400,), intercept=-3.3)),
    "Firth, 5,000 rows, 200 levels": Case(Workload(5_000, 3, factors=(200,)), {"method": "firth"}),
    "200,000 × 20, separated by one column": Case(Workload(200_000, 20), separators=("x0",)),
    "200,000 × 20, separated by two": Case(Workload(200_000, 20), separators=("x0", "x5")),
    "300 × 500": Case(Workload(300, 500)),
    "10,000 × 1,999": Case(Workload(10_000, 1_999)),
}
GROWING = [
    ("coefficients", 0.95, "profile"),
    ("term_tests", "lr"),
    ("term_tests", "score"),
    ("marginal_effects",),
    ("linearity",),
    ("influence",),
    ("dfbetas",),
]


def run(seed):
    small = WORKLOADS["small"]
    lr.fit(small.formula, small.table(seed)).report().to_html()  # so that no case pays for the imports
    print_table("Worst cases", (row(name, case, seed) for name, case in CASES.items()))
    for outcomes in (2, 3):
        print_table(f"18 numbers and 2 factors, {outcomes} outcomes", growth(outcomes, seed))


def row(name, case, seed):
    table = case.table(seed)

    def fit():
        return lr.fit(case.workload.formula, table, **case.options)

    model, fitting = fit()._model, best_time(fit, runs=1)
    return {
        "Input": name,
        "Fit": duration(fitting),
        "Main table": duration(afresh(model, str)),
        "5 fits + 1 s": duration(5 * fitting + 1),
        "Report": duration(afresh(model, lambda fit: fit.report().to_html())),
        "15 fits + 3 s": duration(15 * fitting + 3),
    }


def growth(outcomes, seed):
    workloads = [Workload(rows, 18, factors=(3, 5), outcomes=outcomes) for rows in (100_000, 1_000_000)]
    models = [lr.fit(workload.formula, workload.table(seed))._model for workload in workloads]
    for method, *arguments in GROWING:
        fewer, more = (afresh(model, methodcaller(method, *arguments)) for model in models)
        yield {
            "Task": spelt(method, *arguments),
            "100,000 rows": duration(fewer),
            "1,000,000 rows": duration(more),
            "Ratio": f"{more / fewer:.0f}",
        }


def afresh(model, work):
    """The time of some work on a new `Fit`, which has no results kept."""

    def unused():
        return lr.Fit(replace(model, separations=list(map(replace, model.separations))))

    return best_time(lambda: work(unused()), runs=1)
