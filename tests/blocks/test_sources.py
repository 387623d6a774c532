"""Streamed files and Dask DataFrames give the numbers of the same table in memory."""

import os
import signal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import logit_report as lr
from logit_report.estimation.likelihood import Likelihood

ROWS = 24_000
SOURCES = ["parquet", "folder", "csv", "dask"]
MODELS = {
    "binary": ("sick ~ age * site + center(dose) + bs(income, df=4)", {"offset": "exposure"}),
    "multinomial": ("grade ~ age + site", {"counts": "people"}),
    "ordinal": ("grade ~ age + site", {"ordinal": ["low", "middle", "high"]}),
    "firth": ("sick ~ age + ward", {"method": "firth"}),
    "clusters": ("grade ~ age + dose", {"cluster": "doctor", "weights": "people"}),
    "separation": ("sick ~ age + ward", {}),
    "collinear": ("sick ~ age + dose + I(age - dose)", {"cov": "HC3"}),
}
METHODS = {
    "profile": lambda fit: fit.odds_ratios(interval="profile"),
    "contrasts": lambda fit: fit.contrasts(),
    "odds_ratio": lambda fit: fit.odds_ratio("age", 60, 50),
    "covariance": lambda fit: fit.covariance(),
    "statistics": lambda fit: fit.statistics(),
    "lr_tests": lambda fit: fit.term_tests("lr"),
    "score_tests": lambda fit: fit.term_tests("score"),
    "wald_test": lambda fit: fit.wald_test("age = 0"),
    "predict": lambda fit: fit.predict(interval=True),
    "marginal_effects": lambda fit: fit.marginal_effects(),
    "adjusted_risks": lambda fit: fit.adjusted_risks("age"),
    "classification": lambda fit: fit.classification(),
    "vif": lambda fit: fit.vif(),
    "linearity": lambda fit: fit.linearity(),
    "influence": lambda fit: fit.influence(),
    "dfbetas": lambda fit: fit.dfbetas(),
}


@pytest.fixture(scope="module")
def table():
    """Sorted, so that no part has every level or outcome. One Dask partition has no complete row."""
    rng = np.random.default_rng(7)
    age, dose = rng.normal(50, 12, ROWS), rng.gamma(2, 3, ROWS)
    site = np.sort(rng.choice(["east", "north", "west"], ROWS, p=[0.2, 0.5, 0.3]))
    risk = (age - 50) / 20 + dose / 10 - (site == "west")
    table = pd.DataFrame(
        {
            "sick": (risk + rng.logistic(size=ROWS) > 1).astype(int),
            "grade": np.array(["low", "middle", "high"])[np.digitize(risk + rng.logistic(size=ROWS), [0, 1])],
            "age": age,
            "dose": dose,
            "income": rng.lognormal(10, 0.5, ROWS),
            "exposure": rng.normal(0, 0.3, ROWS),
            "people": rng.integers(1, 4, ROWS),
            "site": site,
            "ward": rng.choice(["general", "surgical"], ROWS),
            "doctor": [f"d{number}" for number in rng.integers(300, size=ROWS)],
        }
    ).sort_values(["site", "sick"], ignore_index=True)
    table.loc[:11, "ward"] = "maternity"  # nobody is sick there
    table.loc[ROWS // 4 : ROWS // 2, "dose"] = np.nan
    return table


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module", params=SOURCES)
def data(request, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    if request.param == "dask":
        request.getfixturevalue("client")
        return dd.from_pandas(table, npartitions=4)
    if request.param == "folder":
        table.to_parquet(folder, partition_cols=["site"])
        return folder
    path = folder / f"table.{request.param}"
    getattr(table, f"to_{request.param}")(path, index=False)
    return path


def fit_outside_memory(formula, data, **options):
    fit = lr.fit(formula, data, memory="1MB", **options)
    assert not fit._model.blocks.resident
    return fit


def assert_same_fit(fit, expected):
    got, wanted = fit.coefficients(), expected.coefficients()
    assert got["term"].tolist() == wanted["term"].tolist()
    scale = wanted["std_error"].fillna(1)
    assert_allclose(got["estimate"] / scale, wanted["estimate"] / scale, rtol=0, atol=1e-6)
    assert_allclose(got["std_error"], wanted["std_error"], rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_fit_equals_that_in_memory(table, data, model):
    formula, options = MODELS[model]
    fit = fit_outside_memory(formula, data, **options)
    assert_same_fit(fit, lr.fit(formula, table, **options))
    assert fit.separated == (model == "separation")


def test_plain_solver_equals_that_in_memory(table, data):
    assert_same_fit(fit_outside_memory("sick ~ age", data, solver="plain"), lr.fit("sick ~ age", table))


@pytest.fixture(scope="module", params=["sick", "grade"])
def fits(request, table, data):
    formula = f"{request.param} ~ age + dose"
    return fit_outside_memory(formula, data), lr.fit(formula, table)


@pytest.mark.parametrize("method", METHODS)
def test_method_equals_that_in_memory(fits, method):
    got, wanted = (pd.DataFrame(METHODS[method](fit)) for fit in fits)
    pd.testing.assert_frame_equal(got, wanted, rtol=1e-6, atol=1e-8)


def test_binned_figures_are_close_to_those_in_memory(fits):
    streamed, whole = fits
    exact = ["auc", "auc_low", "auc_high", "brier", "accuracy"]
    assert_allclose(streamed.performance()[exact], whole.performance()[exact], atol=1e-5)
    # Whole bins go to one group or the next, so the groups hold slightly different people.
    assert_allclose(streamed.calibration()["predicted"], whole.calibration()["predicted"], atol=1e-3)
    assert streamed.calibration()["events"].sum() == whole.calibration()["events"].sum()
    assert streamed.roc()["sensitivity"].iloc[[0, -1]].tolist() == pytest.approx([0, 1])


def test_crosscheck_and_bootstrap_work(fits):
    assert fits[0].crosscheck().status == "agrees"
    figures = fits[0].performance(bootstrap=2)
    assert figures["auc_corrected"] == pytest.approx(figures["auc"], abs=0.02)


def test_report_holds_the_table_of_the_fit_in_memory(fits):
    streamed, whole = fits
    assert str(streamed.table()) == str(whole.table())
    assert str(whole.table()) in str(streamed.report())


def test_predicts_for_rows_outside_memory(fits, table, data):
    pd.testing.assert_frame_equal(fits[0].predict(data), fits[1].predict(table), atol=1e-8)


def test_categories_that_each_part_found_for_itself_are_sorted(table, tmp_path):
    table = table.sort_values("people", ascending=False)
    expected = lr.fit("sick ~ people", table.astype({"people": "category"}))
    table.astype({"people": "category"}).to_parquet(tmp_path / "table.parquet")
    for data in (
        tmp_path / "table.parquet",
        dd.from_pandas(table, 4, sort=False).astype({"people": "category"}),
    ):
        assert_same_fit(fit_outside_memory("sick ~ people", data), expected)


def test_fit_survives_a_worker_lost_in_mid_descent(table, client, monkeypatch):
    formula, options = MODELS["clusters"]
    expected, evaluate, victims = lr.fit(formula, table, **options), Likelihood.at, []

    def evaluate_then_lose_a_worker(likelihood, *arguments, **keywords):
        point = evaluate(likelihood, *arguments, **keywords)
        if not victims and not likelihood.blocks.resident:
            held = client.has_what()
            victims.append(client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))])
            os.kill(victims[0], signal.SIGTERM)
        return point

    monkeypatch.setattr(Likelihood, "at", evaluate_then_lose_a_worker)
    assert_same_fit(lr.fit(formula, dd.from_pandas(table, npartitions=4), **options), expected)
    assert victims[0] not in client.run(os.getpid).values()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_temporary_disk_is_named_even_for_a_small_file(monkeypatch, tmp_path):
    pd.DataFrame({"y": [0, 1, 1, 0] * 40, "x": range(160)}).to_csv(tmp_path / "small.csv", index=False)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(lr.LogitReportError, match="TMPDIR"):
        lr.fit("y ~ x", tmp_path / "small.csv", memory="1KB")
