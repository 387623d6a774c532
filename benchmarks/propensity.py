"""Propensity analyses, from a table in memory to effects with errors. They need `Rscript` with MatchIt."""

import numpy as np

import logit_report as lr
from benchmarks.measuring import best_time, duration, in_r, print_table
from benchmarks.workloads import Workload


def run(seed):
    rng, workload = np.random.default_rng(seed), Workload(200_000, 10)
    table = workload.table(seed).drop(columns="y")
    confounding = ((table - table.mean()) / table.std()) @ rng.normal(0, 0.7 / 10**0.5, 10)
    table["a"] = 1 * (rng.logistic(size=len(table)) < confounding - 1)
    table["y"] = 1 * (rng.logistic(size=len(table)) < confounding + 0.4 * table["a"] - 1)
    print_table("Propensity scores, 200,000 × 10", rows(table, workload.formula))


def rows(table, formula):
    def plain():
        return lr.fit(f"{formula} + a", table, exposure="a")

    def row(task, approach, beside, theirs, target, answers=""):
        ours = best_time(lambda: plain().propensity(approach))
        return {
            "Task": task,
            "logit_report": duration(ours),
            "Beside": f"{beside}, {duration(theirs)}",
            "Its time ÷ ours": f"{theirs / ours:.2f}",
            "Target": target,
            "Risk differences": answers,
        }

    yield row("The fit, and weighting with errors", "ate", "the fit alone", best_time(plain), "0.33")
    work = f"""w <- matchit({formula.replace("y ~", "a ~")}, d, link = "linear.logit", caliper = 0.2)$weights
    diff(tapply(d$y[w > 0], d$a[w > 0], mean))"""
    seconds, (theirs,) = in_r(table, "MatchIt", work)
    answers = f"{plain().propensity('match')['estimate'][0]:.6f} and {theirs:.6f}"
    yield row("The fit, and matching", "match", "R MatchIt", seconds, "10", answers)
