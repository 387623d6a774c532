"""Propensity analyses, from a table in memory to effects with errors. They need `Rscript` with MatchIt."""

import numpy as np

import logit_report as lr
from benchmarks.designs import _in_r, _outcome, _predictors
from benchmarks.measuring import best_time, duration, print_table


def run(seed):
    rng = np.random.default_rng(seed)
    table, eta, formula = _predictors(rng, 200_000, 10)
    table["a"] = _outcome(rng, eta)
    table["y"] = _outcome(rng, eta + 0.4 * table["a"])
    print_table("Propensity scores, 200,000 × 10", rows(table, formula))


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
    seconds, (theirs,) = _in_r(table, "MatchIt", work)
    answers = f"{plain().propensity('match')['estimate'][0]:.6f} and {theirs:.6f}"
    yield row("The fit, and matching", "match", "R MatchIt", seconds, "10", answers)
