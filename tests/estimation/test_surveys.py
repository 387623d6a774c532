"""Surveys and subsets. tests/cases/designs holds them to R; these are the laws and the refusals."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import logit_report as lr

DESIGN = {"weights": "w", "strata": "h", "cluster": "psu"}
FAMILIES = {"binary": ("y", {}), "multinomial": ("k", {}), "ordinal": ("k", {"ordinal": True})}


def sample(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"h": rng.integers(6, size=rows), "psu": rng.integers(3, size=rows)})
    table["x"], table["w"] = rng.normal(size=rows), rng.lognormal(3, 0.5, rows)
    latent = table.x + rng.logistic(size=rows)
    table["y"], table["k"] = (latent > 0) * 1, np.digitize(latent, [-1, 1])
    return table.assign(
        g=rng.choice(list("abc"), rows), age=rng.integers(10, 70, rows), big=200 + 10 * table.h
    )


def assert_same(left, right):
    pd.testing.assert_frame_equal(left.coefficients(), right.coefficients(), rtol=1e-6)


@pytest.mark.parametrize(
    "design", [DESIGN, {"weights": "w", "strata": "h", "fpc": "big"}], ids=["units", "rows"]
)
@pytest.mark.parametrize("family", FAMILIES)
def test_streamed_and_dask_equal_memory(family, design, tmp_path):
    (outcome, options), table = FAMILIES[family], sample()
    table.to_parquet(tmp_path / "survey.parquet", row_group_size=100)
    sources = [(table, {}), (tmp_path / "survey.parquet", {"memory": "5KB"}), (dd.from_pandas(table, 3), {})]
    first, *others = (
        lr.fit(f"{outcome} ~ x + g", data, subset="age >= 20", **design, **options, **how)
        for data, how in sources
    )
    for other in others:
        assert_same(first, other)


def test_rows_outside_the_subset_or_incomplete_stay_in_the_design():
    table = sample()
    inside = (table.age >= 20) & ((table.psu > 0) | (table.h > 1))
    fit = lr.fit("y ~ x", table, subset="age >= 20 and (psu > 0 or h > 1)", **DESIGN)
    assert_same(fit, lr.fit("y ~ x", table.assign(x=table.x.where(inside)), **DESIGN))
    assert_same(fit, lr.fit("y ~ x", table.assign(w=table.w * inside), **DESIGN))
    assert fit.statistics()["design_df"] == 16 - 6
    deleted = lr.fit("y ~ x", table[inside], **DESIGN).coefficients()
    assert_allclose(deleted["estimate"], fit.coefficients()["estimate"])
    assert not np.allclose(deleted["std_error"], fit.coefficients()["std_error"], rtol=1e-3)


def test_a_subset_without_a_design_is_the_filtered_table():
    table = sample().assign(age=lambda t: t.age.mask(t.index % 10 == 0))
    fit = lr.fit("y ~ x", table, subset="age >= 20 or g == 'a'")
    inside = (table.age >= 20) | (table.g == "a")
    assert_same(fit, lr.fit("y ~ x", table[inside]))
    assert fit.predict()[1].notna().tolist() == inside.tolist()
    assert str(inside.sum()) in fit.notes[0] and "missing" not in " ".join(fit.notes)


def test_the_degrees_of_freedom_reach_every_interval_and_test():
    fit, t = lr.fit("y ~ x + g", sample(), **DESIGN), stats.t(12)
    for frame in (fit.coefficients(), fit.marginal_effects()):
        assert_allclose(frame["conf_high"] - frame["estimate"], t.ppf(0.975) * frame["std_error"])
        assert_allclose(frame["p_value"], 2 * t.sf(abs(frame["statistic"])))
    joint = fit.wald_test("g[T.b] = g[T.c] = 0")
    assert joint["p_value"] == pytest.approx(stats.f.sf(joint["statistic"] * 11 / 24, 2, 11))
    assert_allclose(np.log(fit.contrasts()["conf_low"]), fit.coefficients()["conf_low"][1:])
    assert_allclose(fit.crude().iloc[:1, 3:], lr.fit("y ~ x", sample(), **DESIGN).contrasts().iloc[:, 3:])


def test_population_sizes_alone_imply_the_weights():
    table = sample()
    implied = table.big / table.groupby("h").h.transform("size")
    fit = lr.fit("y ~ x", table, strata="h", fpc="big")
    assert_same(fit, lr.fit("y ~ x", table.assign(w=implied), strata="h", fpc="big", weights="w"))
    assert fit.statistics()["weighted_nobs"] == pytest.approx(table.groupby("h").big.first().sum())
    assert fit.statistics()["effective_nobs"] == pytest.approx(implied.sum() ** 2 / (implied**2).sum())


def test_a_stratum_with_one_unit_is_named():
    table = sample().assign(psu=lambda t: t.psu * (t.h != 4), h=lambda t: "area " + t.h.astype(str))
    assert "“area 4”" in str(lr.fit("y ~ x", table, **DESIGN).table()).replace("\n", " ")


@pytest.mark.parametrize(
    ("change", "options", "mentions"),
    [
        ({"h": lambda t: t.h.mask(t.index == 4)}, DESIGN, "Row 5.*column 'h' is empty.*Fill it in"),
        ({"psu": lambda t: t.psu.mask(t.index == 4)}, DESIGN, "Row 5.*column 'psu' is empty"),
        ({"w": lambda t: t.w.mask(t.index == 4, -2.5)}, DESIGN, "'w' holds -2.5.*cannot be negative"),
        ({"big": 2}, DESIGN | {"fpc": "big"}, "'big' is 2 in the stratum 0, but 3 units were sampled"),
        ({}, DESIGN | {"fpc": "age"}, "'age' is both"),
        ({}, DESIGN | {"subset": "age > 200"}, "None of the 600 rows meets.*subset="),
        ({}, DESIGN | {"subset": "agee > 20"}, "Did you mean 'age'"),
        ({"psu": 1}, DESIGN, "no degrees of freedom"),
        ({}, {"weights": "w", "cluster": "psu"}, "'psu' has only 3 values.*strata="),
        ({}, {"cluster": "psu"}, "'psu' has only 3 values.*strata="),
        ({}, DESIGN | {"cov": "CR3"}, "Leave out cov="),
        ({}, {"cov": "CR1"}, "Add cluster="),
    ],
)
def test_refusals(change, options, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit("y ~ x", sample().assign(**change), **options)


def test_few_unequal_clusters_keep_the_level():
    rng, rejected = np.random.default_rng(11), []
    for _ in range(300):
        site = np.repeat(np.arange(8), 5 + rng.lognormal(3, 0.8, 8).astype(int))
        y = rng.logistic(size=len(site)) < 0.6 * rng.normal(size=8)[site]
        fit = lr.fit("y ~ arm", {"y": y, "arm": site % 2, "site": site}, cluster="site")
        rejected.append(fit.coefficients()["p_value"][1] < 0.05)
    assert 0.02 < np.mean(rejected) < 0.085
