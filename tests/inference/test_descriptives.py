"""The numbers of Table 1, against R (tests/r/paper.R) and pandas."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.oneway import anova_oneway
from studies import ANSWERS, SURVEY, R, cohort, study

import logit_report as lr
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.inference.table1.descriptives import description_of
from logit_report.inference.table1.tabulation import Reading, tabulate

FORMULA = "y ~ age + crp + sex + region + dose + bmi"
TABLES = ANSWERS["tables"]


def by_variable(fit, by=None):
    return fit.characteristics(by).drop_duplicates("variable").set_index("variable")


@pytest.mark.parametrize("by", TABLES["plain"])
def test_tests_and_differences_match_r(by):
    found = by_variable(lr.fit(FORMULA, cohort()), by)
    for variable, expected in TABLES["plain"][by].items():
        assert found.loc[variable, ["p_value", "smd"]].tolist() == pytest.approx(expected, rel=1e-8)
    names = ["welch", "wilcoxon"] if by == "y" else ["welch_anova", "kruskal"]
    assert found.loc[["age", "crp", "sex"], "test"].tolist() == [*names, "chi_square"]


@pytest.mark.parametrize("by", ["y", "dose"])
def test_a_surveys_tests_match_r(by):
    found = by_variable(lr.fit(FORMULA, cohort(), **SURVEY, subset="age > 35"), by)["p_value"]
    for variable, expected in TABLES["survey"][by].items():
        assert found[variable] == pytest.approx(expected, rel=1e-8), variable


@pytest.mark.parametrize("by", ["y", "dose"])
@pytest.mark.parametrize("options", [{"cluster": "site"}, {}], ids=["clusters", "random_intercept"])
def test_tests_with_clusters_match_the_jackknife_in_r(options, by):
    found = by_variable(lr.fit(FORMULA if options else f"{FORMULA} + (1 | site)", cohort(), **options), by)
    for variable, expected in json.loads((R / "evaluation.json").read_text())["clustered"][by].items():
        statistic, df, left, p_value = found.loc[variable, ["statistic", "df", "denominator_df", "p_value"]]
        if np.isnan(left):  # t is the root of F
            statistic, df, left = statistic**2, 1, df
        assert p_value == pytest.approx(stats.f.sf(statistic, df, left))
        if found.loc[variable, "test"] == "rao_scott":
            assert [statistic, df] == pytest.approx(expected)
        else:  # clubSandwich's degrees of freedom take the groups to be equally spread
            assert statistic == pytest.approx(expected[0], rel=1e-3)
            assert left == pytest.approx(expected[1], rel=0.02)


def test_the_statistics_are_those_of_scipy():
    rows, fit = cohort(), lr.fit(FORMULA, cohort())
    found, (first, second) = by_variable(fit), (part for _, part in rows.groupby("y"))
    t = stats.ttest_ind(first["age"], second["age"], equal_var=False)
    assert found.loc["age", ["statistic", "df"]].tolist() == pytest.approx([t.statistic, t.df])
    assert found.loc["crp", "statistic"] == pytest.approx(stats.ranksums(first.crp, second.crp)[0], rel=1e-4)
    chi_square, _, df, _ = stats.chi2_contingency(pd.crosstab(rows["region"], rows["y"]))
    assert found.loc["region", ["statistic", "df"]].tolist() == pytest.approx([chi_square, df])
    welch = anova_oneway(rows["age"], rows["dose"])
    shown = by_variable(fit, "dose").loc["age", ["statistic", "df", "denominator_df"]]
    assert shown.tolist() == pytest.approx([welch.statistic, *welch.df])


def test_many_rows_are_ranked_finely_enough_whatever_their_tails():
    random = np.random.default_rng(0)
    y = random.integers(2, size=120_000)
    x = 1e6 + np.exp(4 * random.normal(size=len(y)) + 0.04 * y)
    found = by_variable(lr.fit("y ~ 1", {"y": y, "x": x}, describe=["x"]))
    assert found["statistic"].iloc[0] == pytest.approx(stats.ranksums(x[y == 0], x[y == 1])[0], abs=0.01)


def test_described_columns_keep_their_own_gaps():
    rows = cohort().assign(old=lambda t: (1.0 * (t["age"] > 60)).mask(t.index < 50))
    frame = lr.fit("y ~ bmi", rows, describe=["income", "smoker", "old"]).characteristics()
    for name in ("income", "smoker", "old"):
        alone = lr.fit(f"y ~ {name}", rows).characteristics()
        own = frame[frame["variable"] == name].reset_index(drop=True)
        pd.testing.assert_frame_equal(own.drop(columns="level"), alone.drop(columns="level"))
    assert frame["nobs"].iloc[0] == len(rows)


def test_a_scale_score_is_one_measurement():
    found = by_variable(lr.fit("y ~ mean(age, bmi) + log(crp)", cohort()))
    assert list(found.index) == ["mean(age, bmi)", "crp"]
    assert found["mean"].iloc[0] == pytest.approx(cohort()[["age", "bmi"]].mean(axis=None))


def test_other_rows_with_other_weights_can_be_described():
    model = lr.fit("y ~ age + sex", cohort())._model
    chosen = model.rows.map(lambda rows: replace(rows, weight=rows.columns["age"]).where(rows.position < 300))
    frame, rows = replace(description_of(model, None), sources=[chosen]).frame(), cohort()[:300]
    assert frame["mean"].iloc[0] == pytest.approx(np.average(rows["age"], weights=rows["age"]))
    assert frame["nobs"].iloc[0] == 300


def test_moments_add_up_over_blocks_that_are_far_apart():
    values = 1e9 + np.sort(np.random.default_rng(0).lognormal(size=90))
    parts = [Rows({"x": part}, np.arange(30), np.zeros(30, int)) for part in np.split(values, 3)]
    (found,) = tabulate(Memory(parts), [Reading(lambda rows: rows.columns["x"])])
    expected = np.var(values - 1e9, ddof=1), stats.skew(values - 1e9)
    assert [found.variances[0], found.skewness[0]] == pytest.approx(expected)


@pytest.mark.parametrize("design", [{}, {"cov": "CR1"}, {"strata": "pair", "weights": "w"}])
def test_groups_of_few_whole_clusters_keep_the_level(design):
    random, site, p_values = np.random.default_rng(0), np.repeat(np.arange(24), 8), []
    for _ in range(40):
        columns = random.normal(size=(4, 24))[:, site] + random.normal(size=(4, len(site)))
        rows = {"a": columns[0], "b": columns[1], "c": 1 * (columns[2] > 0), "d": 1 * (columns[3] > 0)}
        rows |= {
            "y": np.arange(len(site)) % 2,
            "g": np.isin(site, [0, 2, 4]),
            "site": site,
            "pair": site // 2,
        }
        fit = lr.fit(
            "y ~ a + b + c + d",
            rows | {"w": random.lognormal(0, 0.3, len(site))},
            describe=["g"],
            cluster="site",
            **design,
        )
        p_values += by_variable(fit, "g")["p_value"].tolist()[:4]
    # With the design's own degrees of freedom, a fifth are rejected.
    assert np.mean(~(np.array(p_values) > 0.05)) < 0.09


def test_a_survey_has_plain_counts_and_weighted_figures():
    frame = lr.fit(FORMULA, cohort(), **SURVEY, subset="age > 35").characteristics()
    everyone, expected = frame[frame["group"].isna()].set_index("variable"), TABLES["survey_figures"]
    assert everyone.loc["age", ["mean", "sd"]].tolist() == pytest.approx([expected["mean"], expected["sd"]])
    assert everyone.loc["crp", ["median", "q1", "q3"]].tolist() == pytest.approx(expected["quartiles"])
    assert everyone.loc["region", "percent"].tolist() == pytest.approx(expected["percent"])
    counts = cohort().query("age > 35")["region"].value_counts().sort_index()
    assert everyone.loc["region", "count"].tolist() == counts.tolist()


def test_small_counts_get_fishers_test():
    found, expected = by_variable(lr.fit("y ~ age + sex + region", cohort().head(18))), TABLES["few"]
    assert found["test"].tolist() == ["welch", "fisher", "fisher_simulated"]
    assert found["p_value"][["age", "sex"]].tolist() == pytest.approx([expected["age"], expected["sex"]])
    assert found["p_value"]["region"] == pytest.approx(expected["region"], abs=0.011)  # three standard errors


def test_figures_match_pandas_and_gaps_are_counted():
    fit, rows = lr.fit("y ~ income + crp + sex + dose", cohort()), cohort().dropna(subset="income")
    frame = fit.characteristics("dose").fillna({"group": "all"}).set_index(["variable", "group"]).sort_index()
    for group, part in [("all", rows), *rows.groupby("dose")]:
        income, crp, sex = (frame.loc[[(name, group)]] for name in ("income", "crp", "sex"))
        expected = len(part), part["income"].mean(), part["income"].std(), len(cohort()) - len(rows)
        assert income[["nobs", "mean", "sd", "missing"]].iloc[0].tolist() == pytest.approx(expected)
        assert income["median"].isna().all()
        assert crp[["median", "q1", "q3"]].iloc[0].tolist() == pytest.approx(
            part["crp"].quantile([0.5, 0.25, 0.75]).tolist()
        )
        shares = part["sex"].value_counts(normalize=True)
        assert sex["percent"].tolist() == pytest.approx((100 * shares[sex["level"]]).tolist())


def test_a_subgroup_variable_with_gaps_can_head_the_columns():
    frame = study("measured").characteristics("smoker").query("variable == 'age'")
    known = cohort().dropna(subset="smoker")
    assert frame["mean"].tolist() == pytest.approx(
        [known["age"].mean(), *known.groupby("smoker")["age"].mean()]
    )


def test_matched_pairs_get_the_paired_test():
    pairs = cohort().groupby(["set", "y"]).head(1).assign(town=lambda t: t["set"] % 7 + 0.5)
    found = by_variable(lr.fit("y ~ age + town", pairs, matched="set"))
    ages = pairs.pivot_table("age", "set", "y")
    assert found["p_value"]["age"] == pytest.approx(stats.ttest_rel(ages[0], ages[1]).pvalue)
    assert np.isnan(found["p_value"]["town"])  # they were matched on it


def test_imputed_values_are_counted_and_complete_variables_keep_their_test():
    found = by_variable(study("imputed"))
    assert found["missing"].tolist() == cohort()[["income", "age", "smoker"]].isna().sum().tolist()
    assert found["p_value"]["age"] == pytest.approx(TABLES["plain"]["y"]["age"][0])


def test_a_group_of_two_gives_no_ones_value_away():
    table = pd.concat([cohort().query("y == 0"), cohort().query("y == 1").head(2)])
    frame = lr.fit("y ~ age + crp", table, method="firth").characteristics().query("group == '1'")
    assert frame[["mean", "sd", "median", "q1", "q3", "smd"]].isna().all(axis=None)


def test_an_unknown_variable_is_refused():
    with pytest.raises(lr.LogitReportError, match=r"by= names 'sexx'.*Did you mean 'sex'"):
        study("arm").characteristics("sexx")
