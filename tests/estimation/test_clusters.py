"""The cluster jackknife and its degrees of freedom, against their definitions written out in full."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special, stats

import logit_report as lr
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.estimation.variance import Influence, estimator_for, jackknife


def centres(count=14, rows=420, seed=0):
    rng = np.random.default_rng(seed)
    site = np.append(np.arange(count), rng.choice(count, rows - count, p=rng.dirichlet(np.full(count, 2))))
    table = pd.DataFrame({"site": site, "x": rng.normal(size=rows), "w": rng.lognormal(0, 0.4, rows)})
    latent = 0.5 * table["x"] + rng.normal(0, 0.5, count)[site] + rng.logistic(size=rows)
    return table.assign(
        y=(latent > 0) * 1, k=np.digitize(latent, [-0.7, 0.7]), arm=np.array(list("abc"))[site % 5 % 3]
    )


def by_definition(table, design, estimates, weights=1.0):
    """Each cluster's score and Hessian in a multinomial model with these columns."""
    outcomes = pd.get_dummies(table["outcome"]).to_numpy(float)[:, 1:]
    eta = np.column_stack([np.zeros(len(table)), design @ estimates.reshape(outcomes.shape[1], -1).T])
    p, weights = special.softmax(eta, axis=1)[:, 1:], np.broadcast_to(weights, len(table))
    curvature = p[:, :, None] * np.eye(p.shape[1]) - p[:, :, None] * p[:, None]
    scores, hessians = [], []
    for rows in table.groupby("site").indices.values():
        x, w = design[rows], weights[rows]
        scores.append(np.einsum("n,na,nj->aj", w, (outcomes - p)[rows], x).ravel())
        hessians.append(np.einsum("n,nab,nj,nk->ajbk", w, curvature[rows], x, x).reshape(len(estimates), -1))
    return np.array(scores), np.array(hessians)


def jackknife_errors(scores, hessians):
    whole = hessians.sum(axis=0)
    moves = np.array([np.linalg.pinv(whole - h, 1e-11) @ s for s, h in zip(scores, hessians, strict=True)])
    return np.sqrt((moves**2).sum(axis=0) * (1 - 1 / len(moves)))


def satterthwaite(hessians, contrasts):
    whitening = np.linalg.inv(linalg.sqrtm(hessians.sum(axis=0)).real)
    own = whitening @ hessians @ whitening
    a = np.linalg.solve(np.eye(len(whitening)) - own, (whitening @ contrasts.T)[None])
    gamma = -np.einsum("gia,hib->ghab", own @ a, own @ a)
    gamma[np.diag_indices(len(own))] += np.einsum("gia,gib->gab", a, own @ a)
    scaling = np.linalg.inv(linalg.sqrtm(np.einsum("ggab->ab", gamma)).real)
    gamma, q = scaling @ gamma @ scaling, len(contrasts)
    return q * (q + 1) / (np.sum(np.einsum("ghaa->gh", gamma) ** 2) + np.einsum("ghab,ghba->", gamma, gamma))


def columns(table):
    return np.column_stack([np.ones(len(table)), table["x"], table["arm"] == "b", table["arm"] == "c"])


@pytest.mark.parametrize(
    ("outcome", "count", "options"),
    [("y", 14, {}), ("y", 14, {"weights": "w"}), ("k", 14, {}), ("y", 150, {})],
)
def test_errors_and_degrees_of_freedom(outcome, count, options):
    table = centres(count).assign(outcome=lambda t: t[outcome])
    fit = lr.fit("outcome ~ x + arm", table, cluster="site", **options)
    found = fit.coefficients()
    weights = table["w"].to_numpy() if options else 1.0
    scores, hessians = by_definition(table, columns(table), found["estimate"].to_numpy(), weights)
    assert_allclose(found["std_error"], jackknife_errors(scores, hessians), rtol=1e-7)
    identity = np.eye(len(found))
    df = [satterthwaite(hessians, row[None]) for row in identity]
    assert_allclose(found["p_value"], 2 * stats.t.sf(found["statistic"].abs(), df), rtol=1e-6)

    joint, tested = fit.term_tests("wald").iloc[-1], identity[found["term"].str.startswith("arm")]
    d, q = satterthwaite(hessians, tested), len(tested)
    assert joint["p_value"] == pytest.approx(
        stats.f.sf(joint["statistic"] * (d - q + 1) / d / q, q, d - q + 1)
    )


@pytest.mark.parametrize("outcome", ["y", "k"])
def test_many_clusters_are_iterated_and_sampled(outcome, monkeypatch):
    table = centres(600, 2400).assign(outcome=lambda t: t[outcome])
    table["arm"] = np.select([table["site"] < 12, table["site"] < 300], ["c", "b"], "a")
    monkeypatch.setattr(jackknife, "_ALL_SOLVED", 200)
    monkeypatch.setattr(jackknife, "_SAMPLED", 200)
    found = lr.fit("outcome ~ x + arm", table, cluster="site").coefficients()
    scores, hessians = by_definition(table, columns(table), found["estimate"].to_numpy())
    assert_allclose(found["std_error"], jackknife_errors(scores, hessians), rtol=1e-6)
    df = [satterthwaite(hessians, row[None]) for row in np.eye(len(found))]
    margins = stats.t.ppf(0.975, df) * found["std_error"]
    assert_allclose(found["conf_high"] - found["estimate"], margins, rtol=3e-3)


@pytest.mark.parametrize(("outcome", "options"), [("y", {}), ("k", {"ordinal": True})])
def test_streamed_and_dask_equal_memory(outcome, options, tmp_path, monkeypatch):
    table = centres(60, 900)
    table.to_parquet(tmp_path / "centres.parquet", row_group_size=200)
    first = lr.fit(f"{outcome} ~ x + arm", table, cluster="site", **options).coefficients()
    monkeypatch.setattr("logit_report.estimation.variance.cluster_hessians._BACKLOG", 0)
    for data, how in [(tmp_path / "centres.parquet", {"memory": "5KB"}), (dd.from_pandas(table, 3), {})]:
        other = lr.fit(f"{outcome} ~ x + arm", data, cluster="site", **options, **how).coefficients()
        pd.testing.assert_frame_equal(first, other, rtol=1e-6)


@pytest.mark.parametrize("count", [14, 60], ids=["dense", "sparse"])
def test_a_dummy_for_every_cluster_leaves_the_other_errors(count):
    table = centres(count, 40 * count)
    table = table[table.groupby("site")["y"].transform("nunique") == 2].assign(outcome=lambda t: t["y"])
    found = lr.fit("y ~ x + C(site)", table, cluster="site").coefficients()
    assert found["std_error"].notna().tolist() == (found["term"] == "x").tolist()
    assert found["estimate"].notna().all()
    dummies = pd.get_dummies(table["site"], drop_first=True)
    design = np.column_stack([np.ones(len(table)), table["x"], dummies]).astype(float)
    expected = jackknife_errors(*by_definition(table, design, found["estimate"].to_numpy()))
    assert found["std_error"][1] == pytest.approx(expected[1])


@pytest.mark.parametrize(
    "options", [{}, {"cov": "CR1"}, {"weights": "w", "cov": "linearised"}, {"weights": "w", "strata": "h"}]
)
def test_a_dose_of_one_cluster_has_an_estimate_and_nothing_else(options):
    table = centres().assign(dose=lambda t: 2.5 * (t["site"] == 3), h=lambda t: t["site"] % 2)
    fit = lr.fit("y ~ x + dose", table, cluster="site", **options)
    found = fit.coefficients().set_index("term")
    assert found.loc["dose"].notna().tolist() == [True, False, False, False, False, False]
    assert found.drop("dose").notna().all(axis=None)
    assert fit.predict({"x": [0, 0], "dose": [0, 2.5]}, interval=True)["conf_low"].isna().tolist() == [
        False,
        True,
    ]


def test_means_within_domains_equal_the_regression_on_their_dummies():
    table = centres()
    domain, site = table["arm"].factorize(sort=True)[0], table["site"].to_numpy()
    domain[::7] = 0
    deviations = table["x"] - table["x"].groupby(domain).transform("mean")
    rows = Rows({}, np.arange(len(table)), domain, roles={"cluster": site})
    values = (deviations / np.bincount(domain)[domain]).to_numpy()
    estimator = estimator_for(lr.fit("y ~ x", table, cluster="site")._model.dataset)
    variance = estimator.of_total(
        Memory([rows]), lambda r: Influence.in_cells(r, r.y, 3, values).within(r.y, 3)
    )

    means = table["x"].groupby(domain).mean().to_numpy()
    moves = [table["x"][site != g].groupby(domain[site != g]).mean() - means for g in np.unique(site)]
    assert_allclose(variance.matrix, np.transpose(moves) @ moves * 13 / 14, atol=1e-12)
    precisions = pd.crosstab(site, domain) / deviations.pow(2).groupby(domain).mean()
    hessians, contrasts = (
        np.array([np.diag(row) for row in precisions.to_numpy()]),
        np.diff(np.eye(3), axis=0),
    )
    assert_allclose(variance.errors(contrasts)[1], [satterthwaite(hessians, row[None]) for row in contrasts])
    assert variance.of(contrasts).joint_df == pytest.approx(satterthwaite(hessians, contrasts))
