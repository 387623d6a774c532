import numpy as np
import pytest
import statsmodels.formula.api as smf
from samples import DATA, prose, read, row, sample
from scipy import stats

import logit_report as lr

BIRTHS = read("birthwt")


def against_previous(*fits):
    return lr.compare(*fits).statistics().iloc[-1]


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        ("age", "age + race + smoke"),
        ("1", "smoke"),
        ("lwt", "bs(lwt, df=4)"),
        ("race + smoke", "race * smoke"),
    ],
)
def test_nested_models_get_the_lr_test(smaller, larger):
    small, large = (smf.logit(f"low ~ {terms}", BIRTHS).fit(disp=0) for terms in (smaller, larger))
    statistic, df = 2 * (large.llf - small.llf), large.df_model - small.df_model
    fits = lr.fit(f"low ~ {smaller}", BIRTHS), lr.fit(f"low ~ {larger}", DATA / "birthwt.csv")
    for found in (against_previous(*fits), against_previous(*reversed(fits))):
        assert list(found[["lr_statistic", "lr_df", "lr_p_value"]]) == pytest.approx(
            [statistic, df, stats.chi2.sf(statistic, df)]
        )
    assert row(lr.compare(*fits).table(), "LR χ² (df) vs previous model")[0].startswith(f"{statistic:.2f} (")
    assert row(lr.compare(*fits).table(), "AIC") == [f"{small.aic:.2f}", f"{large.aic:.2f}"]


def test_multinomial_models_with_different_baselines_are_nested():
    voters = read("anes96")
    small, large = (smf.mnlogit(formula, voters).fit(disp=0) for formula in ("PID ~ age", "PID ~ age + educ"))
    found = against_previous(lr.fit("PID ~ age", voters), lr.fit("PID ~ age + educ", voters, baseline=6))
    assert list(found[["lr_statistic", "lr_df"]]) == pytest.approx([2 * (large.llf - small.llf), 6])


def test_rows_in_another_order_or_dropped_beforehand_are_the_same_rows():
    gaps = BIRTHS.assign(lwt=BIRTHS["lwt"].mask(BIRTHS.index < 5))
    shuffled = gaps.dropna().sample(frac=1, random_state=0)
    assert against_previous(lr.fit("low ~ age", shuffled), lr.fit("low ~ age + lwt", gaps))["lr_df"] == 1


@pytest.mark.parametrize(
    "other",
    [
        BIRTHS.assign(lwt=BIRTHS["lwt"].mask(BIRTHS.index == 3)),
        BIRTHS.drop(index=1),  # as many rows and as many events, but not the same ones
        BIRTHS.drop(index=0).assign(age=BIRTHS["age"] + (BIRTHS.index == 7)),
        BIRTHS.drop(index=0).assign(low=BIRTHS["ht"]),
    ],
)
def test_different_rows_get_no_test_and_no_aic(other):
    comparison = lr.compare(lr.fit("low ~ age", BIRTHS.drop(index=0)), lr.fit("low ~ age + lwt", other))
    assert comparison.statistics()[["aic", "bic", "lr_statistic", "lr_p_value"]].isna().all(axis=None)
    assert "different rows" in prose(comparison.table())
    assert "\nAIC " not in str(comparison)


@pytest.mark.parametrize(
    ("larger", "options", "reason"),
    [
        ("lwt + smoke", {}, "not nested"),
        ("log(age) + smoke", {}, "not nested"),
        ("age + smoke", {"offset": "ui"}, "not nested"),
        ("age + smoke", {"cov": "HC0"}, "sandwich"),
        ("age + smoke", {"method": "firth"}, "penalties differ"),
    ],
)
def test_a_test_without_meaning_is_left_out_with_the_reason(larger, options, reason):
    comparison = lr.compare(lr.fit("low ~ age", BIRTHS), lr.fit(f"low ~ {larger}", BIRTHS, **options))
    assert np.isnan(comparison.statistics()["lr_statistic"][1])
    assert reason in prose(comparison.table())


def test_rows_are_matched_across_models():
    comparison = lr.compare(
        lr.fit("low ~ race", BIRTHS, reference={"race": "white"}), sample("binary"), names=["Crude", "Full"]
    )
    assert row(comparison.table(columns=["adjusted"]), "black") == ["2.33 (0.94–5.77)", "3.60 (1.28–10.10)"]
    assert comparison.coefficients()["model"].value_counts().to_dict() == {"Full": 8, "Crude": 3}


def test_loaded_models_stack_their_coefficients(tmp_path):
    fits = [lr.fit(formula, BIRTHS) for formula in ("low ~ age", "low ~ age + smoke")]
    loaded = [lr.load(fit.save(tmp_path / "model.json")) for fit in fits]
    expected = [
        value for fit in fits for value in smf.logit(fit.formula, BIRTHS).fit(disp=0).params.sort_index()
    ]
    stacked = lr.compare(*loaded).coefficients().sort_values(["model", "term"])
    assert list(stacked["estimate"]) == pytest.approx(expected)


def test_compare_refuses_what_is_not_two_fits():
    with pytest.raises(lr.LogitReportError, match="two or more"):
        lr.compare(sample("binary"), "low ~ age")
    with pytest.raises(lr.LogitReportError, match="2 different names"):
        lr.compare(sample("binary"), sample("toy"), names=["one"])


def test_aucs_are_compared_as_by_proc():
    shuffled = BIRTHS.sample(frac=1, random_state=0)
    comparison = lr.compare(lr.fit("low ~ age + smoke", BIRTHS), lr.fit("low ~ lwt + race + ht", shuffled))
    figures = comparison.statistics()
    assert list(figures["auc"]) == pytest.approx([0.6110821382, 0.6898956975])  # roc.test of R's pROC
    assert list(figures.loc[1, ["auc_statistic", "auc_p_value"]]) == pytest.approx(
        [1.5466063792, 0.2136371313]
    )
    assert row(comparison.table(), "AUC vs previous model, P") == ["0.214"]
    assert "more parameters" in prose(comparison.table())
    assert "more parameters" not in prose(lr.fit_models(["low ~ age", "low ~ lwt"], BIRTHS).table())


@pytest.mark.parametrize(
    ("rows", "options"),
    [(BIRTHS.drop(index=3), {}), (BIRTHS, {"cluster": "age"}), (BIRTHS, {"matched": "age"})],
)
def test_aucs_of_other_or_dependent_rows_are_not_tested(rows, options):
    comparison = lr.compare(lr.fit("low ~ smoke", BIRTHS, **options), lr.fit("low ~ lwt", rows, **options))
    assert comparison.statistics()["auc_p_value"].isna().all()
    assert "DeLong" not in prose(comparison.table())


@pytest.mark.parametrize(
    ("options", "lacks"),
    [
        ({"weights": "age"}, ["−2 log", "Model χ²", "Block χ²", "Nagelkerke", "Hosmer"]),
        ({"matched": "age"}, ["Hosmer", "Correctly"]),
        ({"method": "firth"}, ["Block χ²", "Nagelkerke"]),
    ],
)
def test_the_thesis_table_has_only_the_rows_that_the_design_allows(options, lacks):
    table = lr.fit_models(["low ~ smoke", "low ~ smoke + lwt"], BIRTHS, **options).table(style="textbook")
    labels = " | ".join(line.label for line in next(table.document.tables).rows)
    assert "Observations" in labels
    assert not [label for label in lacks if label in labels]
