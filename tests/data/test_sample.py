"""Which rows a fit uses: stepwise criteria, described columns, joint and replicate columns, and doubts."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import logit_report as lr
from logit_report.blocks.rows import Rows
from logit_report.data.sample.inheritance import Reading
from logit_report.data.sample.new_rows import read_observed
from logit_report.estimation.described import described
from logit_report.estimation.fitting import computing, refit
from logit_report.support.questions import QuestionError


def people(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=rows), "age": rng.integers(10, 80, rows).astype(float)})
    table["y"] = (rng.logistic(size=rows) < table.x) * 1
    table["bmi"] = (25 + 2 * table.y + 4 * rng.normal(size=rows)).mask(rng.random(rows) < 0.2)
    table["ward"] = pd.Series(rng.choice(["icu", "general", "day"], rows)).mask(rng.random(rows) < 0.1)
    table["age"] = table.age.mask(rng.random(rows) < 0.05)
    return table.assign(id=np.arange(rows) // 4, w=rng.lognormal(3, 0.5, rows))


def rows_of(fit):
    return Rows.joined(fit._model.rows.sum(lambda rows: [rows]))


def question(*arguments, **options):
    with pytest.raises(QuestionError) as raised:
        lr.fit(*arguments, **options)
    assert raised.value.worded("ko") != str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("memory", [None, "5KB"])
def test_criteria_are_counted_in_order(memory, tmp_path):
    table = people()
    table.to_csv(tmp_path / "people.csv", index=False)
    subset = [{"adults": "age >= 18"}, "ward != 'day'"]
    fit = lr.fit("y ~ x + bmi", tmp_path / "people.csv", subset=subset, cluster="id", memory=memory)
    adults = table[table.age >= 18]
    inpatients = adults[adults.ward.isin(["icu", "general"])]
    assert [(s.words, s.failed, s.unknown, s.remaining) for s in fit._model.dataset.steps] == [
        ("adults", (table.age < 18).sum(), table.age.isna().sum(), len(adults)),
        (None, (adults.ward == "day").sum(), adults.ward.isna().sum(), len(inpatients)),
    ]
    stages = table, adults, inpatients, inpatients.dropna()
    assert fit._model.dataset.groups == [stage.id.nunique() for stage in stages]
    assert_frame_equal(fit.coefficients(), lr.fit("y ~ x + bmi", inpatients, cluster="id").coefficients())
    assert f"{table.age.isna().sum()} lacked a value that “adults” depends on" in " ".join(fit.notes)


def test_the_criterion_that_leaves_nobody_is_named():
    with pytest.raises(lr.LogitReportError, match="earlier criteria leave meets the condition 'age < 15'"):
        lr.fit("y ~ x", people(), subset=["age >= 18", "age < 15", "x > 0"])


def test_new_rows_inherit_each_criterion_that_they_all_meet():
    table = people().assign(year=lambda t: 2020 + t.id % 2)
    fit = lr.fit("y ~ x", table, subset={"adults": "age >= 18", "early": "year == 2020"})
    later = table[table.year == 2021]
    with pytest.raises(lr.LogitReportError, match="where age >= 18"):
        fit.evaluate(later)
    chosen = fit.evaluate(later, subset=["age >= 18"]).performance()
    assert_allclose(chosen, fit.evaluate(later[later.age >= 18]).performance())


@pytest.mark.parametrize("options", [{}, {"impute": 3}], ids=str)
def test_described_columns_cost_no_row_and_change_no_estimate(options):
    table = people()
    plain = lr.fit("y ~ x + age", table, **options)
    fit = lr.fit("y ~ x + age", table, describe=["bmi", "ward", "x"], **options)
    assert_frame_equal(fit.coefficients(), plain.coefficients())
    used = table if options else table[table.age.notna()]
    bmi, ward = described(fit._model)
    assert (bmi.gaps, ward.gaps) == (used.bmi.isna().sum(), used.ward.isna().sum())
    assert ward.factor.levels.labels == ("day", "general", "icu")
    for one in (bmi, ward):
        expected = smf.logit(f"y ~ {one.factor.name}", used).fit(disp=0)
        with computing():
            estimates, errors, _ = refit(fit._model, [(one.factor,)]).estimates
        assert_allclose([estimates, errors], [expected.params, expected.bse], rtol=1e-5, atol=1e-9)


def test_a_dot_leaves_out_described_columns():
    fit = lr.fit("y ~ .", people()[["y", "x", "bmi"]], describe="bmi")
    assert fit.coefficients()["term"].tolist() == ["Intercept", "x"]


@pytest.mark.parametrize(
    ("name", "mentions"), [("y", "is the outcome"), ("empty", "no value"), ("bim", "bmi")]
)
def test_an_unsuitable_described_column_is_refused(name, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit("y ~ x", people().assign(empty=np.nan), describe=[name])


@pytest.mark.parametrize("role", ["strata", "cluster"])
def test_several_columns_name_a_group_together(role):
    table = people().assign(
        year=lambda t: np.where(t.index < 200, "early", "late"), area=lambda t: t.index % 7
    )
    table["both"] = table.year + table.area.astype(str)
    joint, one = (lr.fit("y ~ x", table, weights="w", **{role: name}) for name in (["year", "area"], "both"))
    assert_frame_equal(joint.coefficients(), one.coefficients())
    assert_allclose(joint.evaluate(table).performance(), one.evaluate(table).performance())


def test_a_gap_in_one_part_of_a_cluster_costs_the_row():
    table = people()
    fit = lr.fit("y ~ x", table, cluster=["id", "ward"])
    assert fit.statistics()[["nobs", "clusters"]].tolist() == [
        table.ward.count(),
        table.groupby(["id", "ward"]).ngroups,
    ]


def with_replicates(count=8):
    table = people().assign(reported=1)
    for number in range(count):
        table[f"rep{number + 1}"] = table.w * (table.id % count != number) * count / (count - 1)
    return table


REPLICATED = {"weights": "w", "replicates": "rep", "replicate_scale": 7 / 8}


def test_replicate_weights_travel_as_factors_of_the_full_weight():
    table = with_replicates()
    fit = lr.fit("y ~ x + bmi", table, **REPLICATED)
    used, rows = table[table.bmi.notna()], rows_of(fit)
    assert fit._model.dataset.replicates == tuple(f"rep{k}" for k in range(1, 9))
    assert_array_equal(rows.position, used.index)
    assert_allclose(rows.roles["replicates"], used.filter(regex=r"rep\d").div(used.w, axis=0))


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        (lambda t: t.assign(rep3=t.rep3.mask(t.index == 5)), "Row 6 .*'rep3' is missing"),
        (lambda t: t.assign(rep3=t.rep3.mask(t.index == 5, -9)), "Row 6 .*'rep3' is -9"),
        (lambda t: t.assign(rep3=t.rep3 * 100), "'rep3' adds up to"),
        (lambda t: t.assign(**t.filter(regex=r"rep\d").div(t.w, axis=0)), "multipliers of 'w'"),
        (lambda t: t.drop(columns=t.filter(regex="rep[2-8]")), "names 1 column"),
    ],
    ids=["gap", "negative", "scale", "multipliers", "one"],
)
def test_faulty_replicate_weights_are_named(change, mentions):
    with pytest.raises(QuestionError, match=mentions):
        lr.fit("y ~ x", change(with_replicates()), **REPLICATED)


def test_negative_replicate_weights_can_be_confirmed():
    table = with_replicates()
    table.loc[5, "rep3"] = -2
    fit = lr.fit("y ~ x", table, confirmed=["rep3"], **REPLICATED)
    assert rows_of(fit).roles["replicates"][5, 2] == -2 / table.w[5]


def stacked(name, first=0):
    return pd.concat([people(60).assign(**{name: copy}) for copy in range(first, 4)], ignore_index=True)


@pytest.mark.parametrize(
    ("name", "first"), [("Imputation_", 0), ("_Imputation_", 1), (".imp", 0), ("_mi_m", 0)]
)
def test_stacked_imputations_are_questioned(name, first, tmp_path):
    stacked(name, first).to_csv(file := tmp_path / "stacked.csv", index=False)
    assert f"imputed={name!r}" in question("y ~ x", file)
    answers = {"imputed": name}, {"subset": f"`{name}` == 1"}, {"confirmed": [name]}
    assert [lr.fit("y ~ x", file, **answer).statistics()["nobs"] for answer in answers] == [
        60,
        60,
        240 - 60 * first,
    ]


def test_statas_compact_form_of_imputations_is_questioned():
    table = stacked("_mi_m")
    assert "3 sets of" in question("y ~ x", table[(table._mi_m == 0) | table.bmi.isna()])


@pytest.mark.parametrize(
    "values", [np.arange(400) % 2, np.arange(400) // 7 % 3, np.arange(400.0)], ids=range(3)
)
def test_a_column_that_is_only_named_like_an_imputation_is_left_alone(values):
    assert lr.fit("y ~ x", people().assign(imp=values)).statistics()["nobs"] == 400


def cells(levels, rng, mean=20):
    table = pd.DataFrame(
        itertools.product(*map(range, levels), range(2)), columns=[*"abc"[: len(levels)], "y"]
    )
    table["k"] = rng.poisson(mean * np.where(table.y, 0.4, 1))
    return table[table.k > 0]


@pytest.mark.parametrize(
    ("formula", "levels", "mean"),
    [
        ("y ~ a", [2], 20),
        ("y ~ a", [2, 3, 4], 50),
        ("y ~ a + b + c", [9, 8, 7], 1.5),
        ("y ~ a + b", [9, 8, 3], 8),
    ],
)
def test_a_table_of_counts_given_as_weights_is_questioned(formula, levels, mean):
    table = cells(levels, np.random.default_rng(0), mean)
    assert "counts='k'" in question(formula, table, weights="k")
    assert lr.fit(formula, table, counts="k").statistics()["nobs"] == table.k.sum()
    assert lr.fit(formula, table, weights="k", confirmed="k").statistics()["nobs"] == len(table)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ age", "y ~ ward", "y ~ ward + age"])
def test_a_surveys_whole_weights_are_questioned_only_as_counts(formula):
    for seed, rows in enumerate([80, 150, 400, 1000]):
        table = people(rows, seed).assign(k=lambda t: (t.w * 50).round())
        assert lr.fit(formula, table, weights="k").statistics()["nobs"] <= rows
        assert "weights='k'" in question(formula, table, counts="k")
    assert lr.fit(formula, table, counts="k", confirmed="k").statistics()["nobs"] > 500_000


def test_large_counts_of_a_large_table_are_not_questioned():
    table = cells([9, 8, 3], np.random.default_rng(0), 5000).rename(columns={"k": "weight"})
    assert lr.fit("y ~ a", table, counts="weight").statistics()["nobs"] == table.weight.sum()


def test_new_rows_are_questioned_as_fitted_ones_are():
    with pytest.raises(QuestionError, match="imp' splits the rows"):
        lr.fit("y ~ x", people()).evaluate(stacked(".imp"))
    table = cells([3, 4], np.random.default_rng(0))
    with pytest.raises(QuestionError, match="counts='k'"):
        lr.fit("y ~ a", table).evaluate(table, weights="k")


@pytest.mark.parametrize(
    ("cov", "lacking", "kept"),
    [("CR1", "w", True), ("CR1", "id", False), ("linearised", "bmi", True), ("linearised", "w", False)],
)
def test_new_rows_keep_the_chosen_estimator_where_it_applies(cov, lacking, kept):
    dataset = lr.fit("y ~ x", people(), weights="w", cluster="id", cov=cov)._model.dataset
    with read_observed(people(seed=1).drop(columns=lacking), dataset, Reading()) as observed:
        assert observed.options.cov == (cov if kept else None)


def test_new_rows_carry_the_described_columns_that_they_have():
    dataset = lr.fit("y ~ x", people(), describe=["bmi", "ward", "age"])._model.dataset
    new = people(seed=1).drop(columns="age").replace({"ward": {"day": "annex"}})
    with read_observed(new, dataset, Reading()) as observed:
        rows = Rows.joined(observed.selected.sum(lambda some: [some.rows]))
    assert list(rows.columns) == ["x", "bmi", "ward"]
    assert_array_equal(rows.columns["bmi"], new.bmi)
    assert_array_equal(rows.columns["ward"], new.ward.map({"general": 1, "icu": 2}).fillna(-1))


def test_the_advice_on_new_rows_keeps_every_criterion():
    table = people()
    fit = lr.fit("y ~ x", table, subset=["age >= 20", "bmi > 30 or x > 0"])
    inside, condition = fit.statistics()["nobs"], "(age >= 20) and (bmi > 30 or x > 0)"
    with pytest.raises(lr.LogitReportError) as raised:
        fit.evaluate(table)
    assert f"{inside:.0f} of the 400" in str(raised.value) and f"subset={condition!r}" in str(raised.value)
    assert_allclose(*(fit.evaluate(table, subset=some).performance() for some in (condition, True)))
