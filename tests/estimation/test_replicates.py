"""Replicate weights. tests/cases/designs holds a jackknife to R; these are the laws and the refusals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import logit_report as lr

FAY = {"weights": "w", "replicates": "rep", "replicate_scale": 4 / 16}
NAMES = [f"rep{number}" for number in range(16)]


def survey(rows=900, fay=0.5):
    """Two units in each of 15 strata, with Fay's balanced replicates."""
    rng = np.random.default_rng(0)
    unit = rng.integers(30, size=rows)
    table = pd.DataFrame({"h": unit // 2, "psu": unit, "w": rng.lognormal(3, 0.4, rows)})
    table["x"], table["t"] = (
        rng.normal(size=rows) + 0.4 * rng.normal(size=30)[unit],
        rng.integers(2, size=rows),
    )
    latent = 0.6 * table["x"] + 0.5 * table["t"] + 0.4 * rng.normal(size=30)[unit] + rng.logistic(size=rows)
    table["y"], table["k"] = (latent > 0) * 1, np.digitize(latent, [-1, 1])
    signs = linalg.hadamard(16)[1 + unit // 2] * (-1) ** unit[:, None]
    table[NAMES] = table[["w"]].to_numpy() * (1 + (1 - fay) * signs)
    return table


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ x + t", {}), ("k ~ x", {}), ("k ~ x", {"ordinal": True}), ("y ~ x + rare", {"subset": "t == 1"})],
    ids=["binary", "multinomial", "ordinal", "separated"],
)
def test_the_variance_is_that_of_the_refits(formula, options):
    table = survey().assign(rare=lambda t: (t["y"] == 0) & (t.index % 10 == 0))
    found = lr.fit(formula, table, **FAY, **options).coefficients()
    refits = [lr.fit(formula, table, weights=name, **options).coefficients()["estimate"] for name in NAMES]
    moves = pd.DataFrame(refits) - found["estimate"]
    assert_allclose(found["std_error"], np.sqrt((moves**2).sum(skipna=False) / 4), rtol=1e-6)
    assert_allclose(found["p_value"], 2 * stats.t.sf(found["statistic"].abs(), 15))


def test_streamed_equals_memory(tmp_path):
    survey().to_parquet(tmp_path / "survey.parquet", row_group_size=200)
    first, second = (lr.fit("y ~ x + t", tmp_path / "survey.parquet", memory=m, **FAY) for m in (None, "9KB"))
    pd.testing.assert_frame_equal(first.coefficients(), second.coefficients(), rtol=1e-6)


def test_balanced_replicates_give_every_total_its_linearised_variance():
    table, formula = survey(), "y ~ x + t"
    replicated, linearised = (
        lr.fit(formula, table, **FAY),
        lr.fit(formula, table, weights="w", strata="h", cluster="psu"),
    )
    for figures in (
        lambda fit: fit.term_tests("score")["p_value"],
        lambda fit: fit.performance()[["auc_low", "auc_high"]],
        lambda fit: fit.characteristics()["p_value"],
    ):
        assert_allclose(figures(replicated), figures(linearised), rtol=1e-6)


@pytest.mark.parametrize(("lang", "words"), [("en", "16 replicate weights"), ("ko", "반복 가중치 16개")])
def test_every_document_says_how_the_errors_were_found(lang, words):
    fit = lr.fit("y ~ C(t) + x", survey(400), exposure="t", **FAY)
    for document in (fit.table(lang=lang), fit.table("survey", lang=lang), fit.manuscript(lang=lang)):
        assert words in document.to_markdown()


@pytest.mark.parametrize("fay", [0, 0.5])
def test_a_level_of_one_unit_has_no_error(fay):
    table = survey(fay=fay).assign(lone=lambda t: t["psu"] == 4)
    fit = lr.fit("y ~ x + lone", table, **FAY | {"replicate_scale": 1 / 16 / (1 - fay) ** 2})
    assert fit.coefficients()["std_error"].isna().tolist() == [False, False, True]


def test_a_replicate_that_is_separated_takes_one_step_and_is_named():
    table = survey(fay=0)
    table["rare"] = (table["y"] == 0) & (table.index % 10 == 0)
    table.loc[table.query("y == 1 and psu == 0").index[:3], "rare"] = True
    fit = lr.fit("y ~ x + rare", table, **FAY | {"replicate_scale": 1 / 16})
    linearised = lr.fit("y ~ x + rare", table, weights="w", strata="h", cluster="psu")
    assert_allclose(fit.coefficients()["std_error"], linearised.coefficients()["std_error"], rtol=0.3)
    assert "8 replicates have no finite estimates" in fit.table().to_markdown()


@pytest.mark.parametrize(
    ("change", "scale", "mentions"),
    [
        ({}, None, "need replicate_scale=.*suggest about 0.25"),
        ({}, 1 / 16, "suggest about 0.25.*about 0.5 times.*confirmed="),
        ({}, 15 / 16, "about 1.9 times"),
        ({}, [0.25, 0.25], "2 numbers for 16"),
        ({name: lambda t: t["w"] for name in NAMES}, 0.25, "equal the full weight 'w'"),
    ],
)
def test_refusals(change, scale, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit("y ~ x", survey().assign(**change), **FAY | {"replicate_scale": scale})


def test_scales_that_are_confirmed_multiply_the_variance():
    usual = lr.fit("y ~ x", survey(), **FAY)
    larger = lr.fit("y ~ x", survey(), **FAY | {"replicate_scale": [1.0] * 16}, confirmed=["rep0"])
    assert_allclose(larger.covariance(), 4 * usual.covariance())
