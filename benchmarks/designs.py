"""Surveys, matched sets, random intercepts, imputation, the bootstrap and a paper's set, beside their peers.

Each contender goes from a table in memory to estimates with standard errors. The R peers need `Rscript`.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import logit_report as lr
from benchmarks.measuring import best_time, duration, in_r, print_table
from benchmarks.workloads import Workload

SURVEY = {"weights": "w", "strata": "h", "cluster": "psu"}
R_DESIGN = "design <- survey::svydesign(~psu, strata = ~h, weights = ~w, nest = TRUE, data = d)"


def run(seed, *names):
    tasks = [TASKS[name] for name in names or TASKS]
    print_table(
        "Study designs. The targets are 8× svy for a survey, and 20× svyglm for replicates",
        (row for task in tasks for row in task(np.random.default_rng(seed))),
    )


def survey(rng):
    import polars
    import svy

    table, formula = _survey(rng, 300_000, 25)
    seconds, ours = _ours(formula, table, **SURVEY)
    frame, names = polars.from_pandas(table), list(table.filter(like="x"))

    def with_svy():
        sample = svy.Sample(frame, svy.Design(stratum="h", psu="psu", wgt="w"))
        return sample.glm.fit(y="y", x=names, family="binomial").to_polars()["estimate"].to_numpy()

    task = "Survey, 300,000 × 25, 2,000 units"
    yield _row(task, seconds, ours, "svy", best_time(with_svy), with_svy())
    work = f"{R_DESIGN}; coef(survey::svyglm({formula}, design, family = quasibinomial()))"
    yield _row(task, seconds, ours, "R svyglm", *in_r(table, "survey", work))


def replicates(rng):
    table, formula = _survey(rng, 100_000, 20)
    signs = rng.choice([-1, 1], (200, 80))[table["h"]] * (-1) ** table[["psu"]].to_numpy()
    table = table.join(pd.DataFrame(table[["w"]].to_numpy() * (1 + signs / 2)).add_prefix("rep"))
    work = f"""
    design <- svrepdesign(data = d, weights = ~w, repweights = "^rep", type = "Fay", rho = .5, mse = TRUE)
    SE(svyglm({formula}, design, family = quasibinomial()))
    """
    seconds, ours = _ours(formula, table, weights="w", replicates="rep", replicate_scale=0.05)
    errors = ours.assign(estimate=ours["std_error"])  # the replicates affect nothing else
    yield _row("80 replicates of 100,000 × 20", seconds, errors, "R svyglm", *in_r(table, "survey", work))


def clusters(rng):
    """The jackknife and its degrees of freedom should add at most twice the time of the plain fit."""
    table, eta, formula = _predictors(rng, 1_000_000, 20)
    for count in (50, 1000, 100_000):
        table["g"] = rng.integers(count, size=len(table))
        table["y"] = _outcome(rng, eta + rng.normal(0, 0.5, count)[table["g"]])
        with tempfile.TemporaryDirectory() as folder:
            table.to_parquet(path := Path(folder, "table.parquet"), row_group_size=100_000)
            for how, data, options in (("", table, {}), (", streamed", path, {"memory": "20MB"})):
                plain_seconds, plain = _ours(formula, data, **options)
                ours = _ours(formula, data, cluster="g", **options)
                task = f"Jackknife, 1,000,000 × 20, {count:,} clusters{how}"
                yield _row(task, *ours, "Our fit without clusters", plain_seconds, plain["estimate"])


def matched(rng):
    table, eta, formula = _predictors(rng, 200_000, 12)
    utility = (eta + rng.gumbel(size=len(eta))).reshape(-1, 5)
    table["y"], table["g"] = (utility == utility.max(axis=1, keepdims=True)).ravel() * 1, table.index // 5
    theirs = in_r(table, "survival", f"coef(clogit({formula} + strata(g), d))", runs=2)
    yield _row(
        "40,000 matched sets of 5, 12 columns", *_ours(formula, table, matched="g"), "R clogit", *theirs
    )


def random_intercept(rng):
    import gpboost

    table, eta, formula = _predictors(rng, 100_000, 10)
    table["g"] = rng.integers(2000, size=len(table))
    table["y"] = _outcome(rng, eta + rng.normal(size=2000)[table["g"]])

    def with_gpboost():
        x = np.column_stack([np.ones(len(table)), table.filter(like="x")])
        model = gpboost.GPModel(group_data=table["g"], likelihood="bernoulli_logit")
        model.fit(y=table["y"].to_numpy(float), X=x)
        return np.asarray(model.get_coef(std_err=True))[0]

    ours = _ours(formula + " + (1 | g)", table)
    task = "Random intercept, 100,000 × 10, 2,000 groups"
    yield _row(task, *ours, "GPBoost (Laplace)", best_time(with_gpboost), with_gpboost())


def imputation(rng):
    table, eta, formula = _predictors(rng, 10_000, 12)
    table["y"] = _outcome(rng, eta)
    for name, levels in {"x8": "ab", "x9": "ab", "x10": "abcd", "x11": "abcd"}.items():
        table[name] = pd.qcut(table[name], len(levels), list(levels)).astype(str)
    for name in ("x0", "x1", "x2", "x3", "x8", "x10"):
        table[name] = table[name].mask(rng.random(len(table)) < 0.12)
    work = f"summary(pool(with(mice(d, 20, printFlag = FALSE), glm({formula}, binomial))))$estimate"
    task = "20 imputations of 10,000 × 12, pooled"
    yield _row(task, *_ours(formula, table, impute=20), "R mice, half our sweeps", *in_r(table, "mice", work))


def bootstrap(rng):
    table, eta, formula = _predictors(rng, 10_000, 20)
    table["y"] = _outcome(rng, eta)

    def corrected():
        return lr.fit(formula, table).performance(bootstrap=200)

    found = corrected()
    error = (found["auc_high"] - found["auc_low"]) / 3.92
    ours = pd.DataFrame({"estimate": [found["auc_corrected"]], "std_error": error})
    work = f"validate(lrm({formula}, d, x = TRUE, y = TRUE), B = 200)['Dxy', 'index.corrected'] / 2 + 0.5"
    yield _row(
        "200 bootstrap refits of 10,000 × 20", best_time(corrected), ours, "R rms", *in_r(table, "rms", work)
    )


def paper(rng):
    table, formula = _survey(rng, 50_000, 16)
    splits = [f"x{j}" for j in range(10, 16)]
    for name, count in zip(splits, (2, 2, 2, 3, 3, 4), strict=True):
        table[name] = pd.qcut(table[name], count, list("abcd"[:count])).astype(str)
    options = {"exposure": "x0", "adjust": [["x1", "x10"]], "subgroups": splits, **SURVEY}

    def whole_set():
        fit = lr.fit(formula, table, **options)
        return fit.exposure_models(), fit.subgroups()

    found = whole_set()[1]
    ours = pd.DataFrame({"estimate": np.log(found["odds_ratio"])})
    ours["std_error"] = np.log(found["conf_high"] / found["conf_low"]) / 3.92
    work = f"""
    d$q <- cut(d$x0, quantile(d$x0, 0:4 / 4), include.lowest = TRUE); d$m <- ave(d$x0, d$q, FUN = median)
    {R_DESIGN}; others <- paste0("x", 1:15); splits <- others[10:15]
    fit <- function(terms, on = design) survey::svyglm(reformulate(terms, "y"), on, family = quasibinomial())
    for (beside in list(NULL, c("x1", "x10"), others))
      for (term in c("x0", "q", "m", "splines::ns(x0, 3)")) fit(c(term, beside))
    for (v in splits) fit(c("x0", others, paste0("x0:", v)))
    unlist(lapply(splits, function(v) lapply(levels(d[[v]]), function(level)
      coef(fit(c("x0", setdiff(others, v)), design[d[[v]] == level, ]))["x0"])))
    """
    task = "A paper's set, 50,000 survey rows"
    yield _row(task, best_time(whole_set), ours, "R svyglm", *in_r(table, "survey", work))


TASKS = {
    task.__name__: task
    for task in (survey, replicates, clusters, matched, random_intercept, imputation, bootstrap, paper)
}


def _predictors(rng, rows, count):
    """The table, linear predictors that are about as strong as in a real study, and the formula."""
    workload = Workload(rows, count)
    table = workload.table(int(rng.integers(10**9))).drop(columns="y")
    standard = ((table - table.mean()) / table.std()).to_numpy()
    return table, standard @ rng.normal(0, 0.7 / count**0.5, count), workload.formula


def _outcome(rng, eta):
    return (rng.logistic(size=len(eta)) < eta - 1) * 1


def _survey(rng, rows, count):
    table, eta, formula = _predictors(rng, rows, count)
    design = {"h": rng.integers(200, size=rows), "psu": rng.integers(10, size=rows)}
    return table.assign(y=_outcome(rng, eta), w=rng.lognormal(0, 0.7, rows), **design), formula


def _ours(formula, table, **options):
    def work():
        return lr.fit(formula, table, **options).coefficients()

    return best_time(work), work()


def _row(task, seconds, ours, peer, their_seconds, theirs):
    gap = np.abs((ours["estimate"] - np.asarray(theirs)) / ours["std_error"]).max()
    return {
        "Task": task,
        "logit_report": duration(seconds),
        "Peer": peer,
        "Its time": duration(their_seconds),
        "× peer": f"{their_seconds / seconds:.1f}",
        "Largest difference, in standard errors": f"{gap:.0e}",
    }
