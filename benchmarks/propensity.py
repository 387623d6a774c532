"""Propensity analyses, from a table in memory to effects with errors. They need `Rscript` with MatchIt."""

import warnings

import numpy as np
from scipy.special import expit, ndtr

import logit_report as lr
from benchmarks.designs import _in_r, _outcome, _predictors
from benchmarks.measuring import best_time, duration, print_table

RUNS = 400
# Each approach's population is the whole one, tilted by this function of the score. Matching loses the
# exposed who outnumber the unexposed.
TILTS = {
    "ate": np.ones_like,
    "att": lambda e: e,
    "overlap": lambda e: e * (1 - e),
    "match": lambda e: np.minimum(e, 1 - e),
}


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


def run_coverage(seed):
    """How often the 95% interval of the risk difference misses, of those that are not withheld."""
    designs = {
        "Independent rows": (0.7, {}),
        "The same, strong confounding": (1.5, {}),
        "20 clusters": (0.7, {"cluster": "unit"}),
        "Survey, 20 units in 10 strata": (0.7, {"cluster": "unit", "strata": "stratum", "weights": "w"}),
        "A fifth of a confounder imputed": (0.7, {"impute": 5}),
    }
    rng = np.random.default_rng(seed)
    rows = (
        {"Design": name, "Rows": f"{size:,}", **_misses(rng, size, *design)}
        for name, design in designs.items()
        for size in (200, 2000)
    )
    print_table(f"Misses of {RUNS} intervals, and in brackets the share withheld", rows)


def _misses(rng, size, confounding, options):
    approaches = list(TILTS)[: 3 if "cluster" in options else 4]
    z = rng.normal(size=1_000_000)
    gains, scores = expit(0.8 * z - 0.2) - expit(0.8 * z - 0.7), expit(confounding * z - 1)
    truths = [np.average(gains, weights=TILTS[approach](scores)) for approach in approaches]
    limits = []
    for _ in range(RUNS):
        fit = lr.fit("y ~ a + z + u", _sample(rng, size, confounding, options), exposure="a", **options)
        with warnings.catch_warnings(action="ignore"):
            limits.append([fit.propensity(each).loc[0, ["conf_low", "conf_high"]] for each in approaches])
    low, high = np.array(limits, float).transpose(2, 0, 1)
    is_given, missed = np.isfinite(low), (low > truths) | (high < truths)
    rates = zip(approaches, missed.sum(axis=0) / is_given.sum(axis=0), 1 - is_given.mean(axis=0), strict=True)
    return dict.fromkeys(TILTS, "") | {name: f"{rate:.1%} ({withheld:.0%})" for name, rate, withheld in rates}


def _sample(rng, size, confounding, options):
    unit, shared = np.arange(size) % 20, 0.2 if "cluster" in options else 0

    def normal():
        return shared**0.5 * rng.normal(size=20)[unit] + (1 - shared) ** 0.5 * rng.normal(size=size)

    z = normal()
    a = ndtr(normal()) < expit(confounding * z - 1)
    y = ndtr(normal()) < expit(0.8 * z + 0.5 * a - 0.7)
    z[rng.random(size) < (0.2 if "impute" in options else 0)] = np.nan
    design = {"unit": unit, "stratum": unit // 2, "w": rng.lognormal(0, 0.4, size)}
    return {"y": y * 1, "a": a * 1, "z": z, "u": normal(), **design}
