"""The bootstrap's correction for optimism, against refits one by one and against simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import prose, read
from scipy.stats import rankdata

import logit_report as lr
from logit_report.estimation.solver import together
from logit_report.inference.performance.resampling import resampled

NAMES = list("abcdefgh")
CORRECTED = ["auc_corrected", "brier_corrected", "calibration_slope_corrected"]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def people(random, size, slopes=(1, 0.7)):
    rows = pd.DataFrame(random.normal(size=(size, len(NAMES))), columns=NAMES)
    return rows.assign(y=1 * (random.logistic(size=size) < rows.iloc[:, :2] @ slopes - 0.7))


def auc(y, risk):
    return (rankdata(risk)[y == 1].mean() - (y.sum() + 1) / 2) / (y == 0).sum()


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}, {"method": "firth"}])
def test_the_correction_is_that_of_refitting_each_resample(options):
    rows, formula = read("birthwt").assign(site=np.arange(189) // 7), "low ~ lwt + race + smoke"
    fit, found = lr.fit(formula, rows, **options), []
    ((_, weights),) = resampled(fit._model, 4, [0, 0]).sum(lambda block: [block])
    for times in weights.astype(int):
        drawn = rows.loc[rows.index.repeat(times)]
        assert not options.get("cluster") or (pd.Series(times).groupby(rows.site).nunique() == 1).all()
        refit = lr.fit(formula, drawn, method=options.get("method", "ml"))
        (y, own), (low, risk) = ((t.low.to_numpy(), refit.predict(t)[1].to_numpy()) for t in (drawn, rows))
        slope = lr.fit("y ~ x", {"y": low, "x": np.log(risk / (1 - risk))}).coefficients()["estimate"].iloc[1]
        excess = np.mean((y - own) ** 2) - np.mean((low - risk) ** 2)
        found.append([auc(y, own.round(12)) - auc(low, risk.round(12)), excess, slope])
    figures, (of_auc, of_brier, slope) = fit.performance(bootstrap=4), np.mean(found, axis=0)
    assert_allclose(figures[CORRECTED], [figures.auc - of_auc, figures.brier - of_brier, slope], atol=2e-4)


@pytest.mark.parametrize("options", [{}, {"ordinal": ["Low", "Medium", "High"]}])
def test_refits_that_share_passes_equal_those_that_do_not(options, monkeypatch):
    def corrected():
        return lr.fit("Sat ~ Infl + Type", read("housing"), counts="Freq", **options).performance(bootstrap=5)

    shared = corrected()
    monkeypatch.setattr(together, "_MOST_STEPS_TOGETHER", 0)
    assert_allclose(shared, corrected(), atol=2e-4)


def test_resamples_may_lack_one_of_the_ordered_outcomes():
    rows = {"y": [0, 1, 1, 2, 2, 3] * 3, "g": list("abcabd") * 2 + list("bcaabd"), "x": np.arange(18) % 5}
    figures = lr.fit("y ~ x + g", rows, ordinal=True).performance(bootstrap=20)
    assert 10 <= figures.bootstrap <= 20
    assert figures.concordance_corrected < figures.concordance


def test_copying_every_row_within_its_cluster_leaves_the_optimism_as_it_is():
    rows = people(np.random.default_rng(0), 100).rename_axis("person").reset_index()
    formula = "y ~ " + " + ".join(NAMES)
    once, fourfold = (
        lr.fit(formula, pd.concat([rows] * times), cluster="person").performance(bootstrap=30)
        for times in (1, 4)
    )
    assert_allclose(fourfold.filter(like="corrected"), once.filter(like="corrected"), atol=1e-3)
    assert once.auc - once.auc_corrected > 0.04


def test_imputed_copies_take_the_resamples_in_turn():
    rows = people(np.random.default_rng(0), 100)
    whole = lr.fit("y ~ .", rows).performance(bootstrap=200)
    rows.loc[:4, "h"] = np.nan
    imputed = lr.fit("y ~ .", rows, impute=3).performance(bootstrap=200)
    assert imputed.bootstrap == 200
    assert_allclose(imputed.filter(like="auc_corrected"), whole.filter(like="auc_corrected"), atol=0.02)


def test_the_corrected_interval_covers_a_weak_models_true_auc():
    random, slopes = np.random.default_rng(0), (0.3, 0)
    population, covered = people(random, 4000, slopes), []
    for _ in range(60):
        fit = lr.fit("y ~ .", people(random, 100, slopes))
        truth = auc(
            population.y.to_numpy(), population[NAMES] @ fit.coefficients()["estimate"].to_numpy()[1:]
        )
        figures = fit.performance(bootstrap=40)
        covered.append(
            [figures[f"{name}_low"] < truth < figures[f"{name}_high"] for name in ("auc", "auc_corrected")]
        )
    apparent, corrected = np.mean(covered, axis=0)
    assert apparent < 0.85
    assert corrected > 0.89  # two standard errors below 95%


def test_a_report_of_small_data_leads_with_the_corrected_figure():
    fit = lr.fit("y ~ .", people(np.random.default_rng(0), 100))
    estimate, low, high = fit.performance(bootstrap=200).filter(like="auc_corrected")
    summary = prose(fit.report(sections=["summary"]))
    assert f"{estimate:.2f} ({low:.2f}–{high:.2f}) after correction for optimism" in summary
    (table,) = fit.table("performance").document.tables
    assert_allclose(table.rows[0].cells[0].values, [estimate, low, high])
    assert "200 resamples" in prose(fit.report(sections=["methods"]))
    assert "optimism" not in prose(fit.table("performance", bootstrap=0))


def test_a_report_of_ample_data_takes_no_bootstrap():
    fit = lr.fit("y ~ a + b + c", people(np.random.default_rng(0), 500))
    assert "optimism" not in prose(fit.report(sections=["summary", "performance", "methods"]))


def test_an_interval_that_cannot_be_corrected_is_withheld():
    rows = people(np.random.default_rng(0), 100).assign(site=np.arange(100) % 10)
    fit = lr.fit(f"y ~ {' + '.join(NAMES)} + (1 | site)", rows)
    (table,) = fit.table("performance").document.tables
    assert len(table.rows[0].cells[0].values) == 1
    assert "no interval is given" in table.notes[0]
    with pytest.raises(lr.LogitReportError, match="cannot refit a random intercept"):
        fit.performance(bootstrap=10)
