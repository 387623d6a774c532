"""A level that comes from one cluster or one group."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import logit_report as lr


def sites(seed, rows=600):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=rows), "site": rng.integers(10, size=rows)})
    table["y"] = (rng.logistic(size=rows) < 0.4 * table["x"] + rng.normal(0, 0.5, 10)[table["site"]]) * 1
    table["region"] = np.select([table["site"] == 0, table["site"] < 5], ["capital", "north"], "south")
    return table


@pytest.mark.parametrize("memory", [None, "10KB"])
def test_the_test_of_interaction_leaves_out_a_subgroup_of_one_cluster(tmp_path, memory):
    table, study = sites(1), {"cluster": "site", "exposure": "x"}
    table.to_parquet(tmp_path / "sites.parquet", row_group_size=100)
    fit = lr.fit("y ~ x", tmp_path / "sites.parquet", subgroups=["region", "site"], memory=memory, **study)
    found = fit.subgroups().set_index(["variable", "level"])
    assert found.loc["site"][["odds_ratio", "p_interaction"]].isna().all(axis=None)
    assert found.loc["region"]["odds_ratio"].isna().tolist() == [True, False, False]
    others = lr.fit("y ~ x * region", table[table["site"] > 0], cluster="site").coefficients()
    assert found.loc["region"]["p_interaction"].iloc[0] == pytest.approx(others["p_value"].iloc[-1], rel=0.1)
    assert "single cluster has no standard error" in fit.table("subgroups").to_markdown()


def test_a_level_of_one_cluster_is_pointed_out():
    table = sites(2)
    fit = lr.fit("y ~ x + region", table, cluster="site")
    assert [note for note in fit.notes if "comparison of region rests on a single cluster" in note]
    assert fit.contrasts()["conf_low"].isna().tolist() == [False, True, True]
    assert all(fit.term_tests(test)["p_value"].isna().tolist() == [False, True] for test in ("auto", "score"))
    assert "single cluster" in fit.table().to_markdown()
    assert not lr.fit("y ~ x + region", table[table["site"] > 0], cluster="site").notes


def test_a_subgroup_that_is_one_group_is_fitted_without_the_random_intercept():
    table = sites(3)
    found = lr.fit("y ~ x + (1 | site)", table, exposure="x", subgroups=["site"]).subgroups()
    expected = [smf.logit("y ~ x", one).fit(disp=0).params["x"] for _, one in table.groupby("site")]
    np.testing.assert_allclose(np.log(found["odds_ratio"]), expected, atol=1e-6)
