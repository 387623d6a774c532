"""A loaded model gives what the fit gave, and its file holds nothing of the rows."""

import inspect
import json
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from samples import DATA, HOSTILE, prose, rows_of, sample
from travelling import KINDS, PREDICTING, fitted_rows, model, new_rows, people, reloaded, saved

import logit_report as lr
from logit_report.estimation.separation import detection
from logit_report.export import layout
from logit_report.inference.estimates import rarity

CLOSE = {"rtol": 1e-10, "atol": 1e-13}
SOME = ["binary", "bands", "interactions", "aliased", "firth", "empty_level", "ordinal", "survey"]
SOME += ["random", "pooled", "matched", "one_cluster", "few_groups"]


def numbers_in(value):
    if isinstance(value, dict | list):
        return [
            n for item in (value.values() if isinstance(value, dict) else value) for n in numbers_in(item)
        ]
    return [value] if isinstance(value, float) else []


@pytest.mark.parametrize("kind", PREDICTING)
def test_a_loaded_model_predicts_as_the_fit_did(tmp_path, kind):
    fit = model(kind)
    loaded = reloaded(fit, tmp_path)
    for rows in (new_rows(), fitted_rows(kind).drop(columns="clinic", errors="ignore")):
        assert_frame_equal(loaded.predict(rows), fit.predict(rows), **CLOSE)
        assert_frame_equal(loaded.predict(rows, True, 0.9), fit.predict(rows, True, 0.9), rtol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_has_the_fits_estimates_and_tests(tmp_path, kind):
    fit = model(kind)
    loaded = reloaded(fit, tmp_path)
    for method in ("coefficients", "odds_ratios", "covariance", "contrasts"):
        assert_frame_equal(getattr(loaded, method)(), getattr(fit, method)(), rtol=1e-8, obj=method)
    ours, theirs = loaded.term_tests("wald"), fit.term_tests("wald")
    if kind == "one_cluster":  # for several columns at once, the file has only cautious degrees of freedom
        assert (ours.pop("p_value").fillna(1) / theirs.pop("p_value").fillna(1) > 0.5).all()
    assert_frame_equal(ours, theirs, rtol=1e-8)
    assert_series_equal(loaded.statistics(), fit.statistics())
    assert (loaded.family, loaded.outcomes, loaded.separated) == (fit.family, fit.outcomes, fit.separated)


@pytest.mark.parametrize("kind", SOME)
def test_a_loaded_model_prints_the_fits_tables(tmp_path, kind):
    fit = model(kind)
    loaded = reloaded(fit, tmp_path)
    assert str(loaded) and loaded.table(lang="ko").save(tmp_path / "table.json")
    if not fit.separated:  # the fit's table then has profile limits, which need the rows
        for choices in ({"columns": ["adjusted", "p"]}, {"style": "economics"}, {"name": "coefficients"}):
            assert rows_of(loaded.table(**choices)) == rows_of(fit.table(**choices, interval="wald"))


@pytest.mark.parametrize("kind", ["splines", "empty_slope", "survey", "ordinal", "one_cluster"])
def test_a_loaded_model_saves_the_same_file_again(tmp_path, kind):
    first = json.loads(saved(model(kind), tmp_path / "a.json").read_text("utf-8"))
    second = json.loads(lr.load(tmp_path / "a.json").save(tmp_path / "b.json").read_text("utf-8"))
    assert (first["notes"], first["factors"]) == (second["notes"], second["factors"])
    for key in first.keys() - {"standardised"}:
        np.testing.assert_allclose(numbers_in(second[key]), numbers_in(first[key]), rtol=1e-9)


@pytest.mark.parametrize("kind", ["binary", "trials", "hostile", "seven_outcomes"])
def test_labels_counts_and_files_carry_over(tmp_path, kind):
    fit = sample(kind)
    loaded = reloaded(fit, tmp_path)
    assert rows_of(loaded.table("coefficients"))[:3] == rows_of(fit.table("coefficients"))[:3]
    assert next(loaded.table().document.tables).title == next(fit.table().document.tables).title
    assert kind != "hostile" or set(loaded.outcomes) == set(HOSTILE[:3])


@pytest.mark.parametrize(
    "options",
    [
        {"study": "case-control", "subset": {"adults": "age >= 30", "awake": "hour > 3"}},
        {"subset": ["age >= 30", {"awake": "hour > 3"}], "weights": "w", "strata": ["stage", "flag"]},
        {"weights": "w", "cluster": ["clinic", "flag"], "cov": "linearised"},
        {"weights": "w", "replicates": "rep", "replicate_scale": 0.25},
        {"weights": "w", "replicates": [f"rep{k}" for k in range(12)], "replicate_scale": [0.4, 0.3] * 6},
    ],
)
def test_the_options_of_a_study_carry_over(tmp_path, options):
    rng = np.random.default_rng(0)
    rows = people()
    rows = rows.assign(**{f"rep{k}": rows["w"] * rng.choice([0.5, 1.5], len(rows)) for k in range(16)})
    fit = lr.fit("y ~ age + mean(hour, crp)", rows, **options)
    loaded = reloaded(fit, tmp_path)
    assert loaded._model.options.given() == fit._model.options.given()
    assert next(loaded.table().document.tables).title == next(fit.table().document.tables).title
    assert_frame_equal(loaded.coefficients(), fit.coefficients())
    assert_series_equal(*(each.evaluate(rows, subset=False).performance() for each in (loaded, fit)))
    assert str(loaded.evaluate(rows, subset=options.get("subset", False)))


def test_the_method_is_still_stated_in_each_language(tmp_path):
    loaded = reloaded(model("clustered"), tmp_path)
    assert "cluster jackknife (CR3), clustered by clinic (20 clusters)" in prose(loaded.table())
    assert "CR3" in prose(loaded.table(lang="ko")) and "jackknife" not in prose(loaded.table(lang="ko"))


def test_the_file_can_be_applied_by_hand(tmp_path):
    file = json.loads(model("binary").save(tmp_path / "model.json").read_text("utf-8"))
    person = {"Intercept": 1, "age": 61, "arm[T.low dose]": 1, "smokes": 1}
    x = np.array([person.get(entry["term"], 0) for entry in file["coefficients"]])
    eta = x @ [entry["estimate"] for entry in file["coefficients"]]
    variance = sum(
        (1 + (i > j)) * x[i] * x[j] * v for i, r in enumerate(file["covariance"]) for j, v in enumerate(r)
    )
    by_hand = 1 / (1 + np.exp(-eta - np.array([0, -1, 1]) * 1.959963984540054 * np.sqrt(variance)))
    predicted = model("binary").predict({"age": 61, "arm": "low dose", "smokes": True, "flag": 0}, True)
    np.testing.assert_allclose(predicted.iloc[0], by_hand, rtol=1e-10)


@pytest.mark.parametrize("kind", [*SOME, "offset"])
def test_the_file_has_no_ones_value_and_no_clusters_name(tmp_path, kind):
    text = model(kind).save(tmp_path / "model.json").read_text("utf-8")
    file = json.loads(text)
    for factor in file["factors"].values():  # a knot or cut point is a quantile, which a row may sit on
        factor.pop("transforms", None)
    values = fitted_rows(kind).select_dtypes(float).to_numpy().ravel()
    assert not np.isclose(np.array(numbers_in(file))[:, None], values, 1e-11, 0).any()
    assert "Secret" not in text and len(text) < 25_000


def test_the_file_names_no_folder_no_level_left_out_and_no_other_label(tmp_path):
    people().to_csv(tmp_path / "cohort.csv", index=False)
    labels = {"age": "Age", "clinic[St Secret 1]": "Secret", "crp": "Secret"}
    fit = lr.fit("y ~ age + arm", tmp_path / "cohort.csv", subset="stage < 3 and hour > 0", labels=labels)
    text = fit.save(tmp_path / "model.json").read_text("utf-8")
    assert '"Age"' in text and not re.search(f"Secret|cohort|{tmp_path.name}", text)
    rows = people().assign(crp=lambda table: table["crp"].mask(table["arm"] == "placebo"))
    assert "placebo" not in lr.fit("y ~ crp + arm", rows).save(tmp_path / "model.json").read_text("utf-8")


def test_the_range_is_round_and_just_inside_the_extremes(tmp_path):
    file = json.loads(sample("binary").save(tmp_path / "model.json").read_text("utf-8"))
    # The mothers' ages end ... 35, 35, 36, 36, 45, and their weights ... 200, 202, 215, 229, 235, 241, 250.
    assert (file["summaries"]["age"]["range"], file["summaries"]["lwt"]["range"]) == ([15, 35], [90, 200])


@pytest.mark.parametrize("most", [2000, 10])
def test_rows_at_a_boundary_are_saved_only_on_request(tmp_path, monkeypatch, most):
    monkeypatch.setattr(detection, "_MOST_GENERATORS", most)
    rows = people(150).assign(y=lambda table: table["age"] + table["hour"] > 60)
    fit = lr.fit("y ~ age + hour", rows)
    with pytest.raises(lr.LogitReportError, match=r"'age', 'hour' together separate.*boundary_rows=True"):
        fit.save(tmp_path / "model.json")
    path, new = fit.save(tmp_path / "model.json", boundary_rows=True), new_rows(600)
    assert_frame_equal(lr.load(path).predict(new), fit.predict(new))
    assert fit.predict(new).isna().any(axis=None)
    assert len(json.loads(path.read_text())["standardised"]["separations"][0]["margins"]) < 8


def test_own_functions_are_asked_for_again(tmp_path):
    functions = {"shrunk": lambda x, by=1: np.tanh(x / by), "unused": abs}
    fit = lr.fit("y ~ shrunk(crp, by=2) + age", people(), functions=functions)
    path = fit.save(tmp_path / "model.json")
    with pytest.raises(lr.LogitReportError, match=r"your own 'shrunk', and a file.*functions=\{'shrunk'"):
        lr.load(path)
    with pytest.raises(lr.LogitReportError, match="other values than it had in the fit"):
        lr.load(path, {"shrunk": lambda x, by=1: x / by})
    loaded = lr.load(path, {"shrunk": functions["shrunk"]})
    assert_frame_equal(loaded.predict(new_rows(), True), fit.predict(new_rows(), True), **CLOSE)


def test_codes_for_no_answer_and_32_bit_levels_hold_in_new_rows(tmp_path):
    rows = people().assign(dose=lambda table: (table["stage"] / 10).astype("float32"))
    fit = lr.fit("y ~ age + C(dose)", rows, missing={"age": [999]})
    new = rows[:5].assign(age=[999, 40, 50, 60, 999])
    assert_frame_equal(reloaded(fit, tmp_path).predict(new), fit.predict(new), **CLOSE)
    assert fit.predict(new)["yes"].isna().tolist() == [True, False, False, False, True]


@pytest.mark.parametrize("column", ["arm", "stage", "age"])
def test_a_batch_can_go_on_past_a_new_level(tmp_path, column):
    fit, rows = lr.fit("y ~ arm + C(stage) + cut(age, [40, 200])", people()), new_rows(4)
    strange = rows.copy()
    strange.loc[2, column] = {"arm": "sham", "stage": 7, "age": 300}[column]
    for each in (fit, reloaded(fit, tmp_path)):
        with pytest.raises(lr.LogitReportError, match="a level that the model was not fitted on"):
            each.predict(strange)
        predicted = each.predict(strange, interval=True, unseen="missing")
        assert predicted.loc[2].isna().all()
        assert_frame_equal(predicted.drop(2), fit.predict(rows, interval=True).drop(2), **CLOSE)
        assert each.predict(strange[2:3], unseen="missing").isna().all(axis=None)


def test_what_needs_the_rows_says_so(tmp_path):
    loaded = reloaded(model("binary"), tmp_path)
    calls = [
        loaded.predict,
        lambda: loaded.coefficients(interval="profile"),
        lambda: loaded.term_tests("lr"),
        lambda: loaded.term_tests("score"),
        lambda: loaded.table(columns=["crude"]),
        lambda: loaded.table("performance"),
        lambda: loaded.figure("roc"),
        lambda: loaded.report(sections=["odds_ratios"]),
        *(loaded.textbook, loaded.manuscript, loaded.marginal_effects, loaded.influence, loaded.arrays),
        lambda: lr.compare(loaded, loaded).statistics(),
        *(loaded.crude, loaded.performance, loaded.report, loaded.history, loaded.crosscheck, loaded.vif),
    ]
    for call in calls:
        with pytest.raises(lr.LogitReportError, match=r"saved model has no.*evaluate\(\)"):
            call()
    assert isinstance(loaded, lr.Fit) and "without its rows" in repr(loaded)
    assert inspect.getdoc(loaded.report) == inspect.getdoc(lr.Fit.report)
    assert_series_equal(loaded.wald_test("age = 0.1"), model("binary").wald_test("age = 0.1"))
    assert loaded.figure("forest").axes


@pytest.mark.parametrize("kind", ["binary", "bands", "ordinal", "empty_level", "survey", "random", "pooled"])
def test_a_loaded_model_is_evaluated_beside_the_original_rows(tmp_path, kind):
    ours, theirs = (
        fit.evaluate(people(seed=3), subset=False) for fit in (reloaded(model(kind), tmp_path), model(kind))
    )
    assert_series_equal(ours.performance(), theirs.performance(), rtol=1e-7)
    assert_frame_equal(ours.characteristics(), theirs.characteristics())
    assert str(ours) == str(theirs) and ours.report().to_text()


def test_a_matched_model_still_has_no_probabilities(tmp_path):
    with pytest.raises(lr.LogitReportError, match="no intercept"):
        reloaded(model("matched"), tmp_path).predict(new_rows())


def test_copies_that_are_separated_in_different_ways_all_count(tmp_path):
    rows = people(120)
    copies = [rows.assign(copy=k + 1, y=rows["y"].mask(rows["stage"] == k + 2, "no")) for k in range(2)]
    fit = lr.fit("y ~ age + C(stage)", pd.concat(copies), imputed="copy")
    assert np.isinf(fit.coefficients()["estimate"]).sum() == 2
    assert_frame_equal(reloaded(fit, tmp_path).coefficients(), fit.coefficients())


def test_the_range_of_a_large_table_comes_from_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(rarity, "_ENOUGH_ROWS", 150)
    fit = lr.fit("y ~ rcs(age, 3) + hour + (1 | clinic)", people())
    loaded = reloaded(fit, tmp_path)
    low, high = json.loads((tmp_path / "model.json").read_text())["summaries"]["hour"]["range"]
    assert people()["hour"].min() < low < 4 and 20 < high < people()["hour"].max()
    assert_frame_equal(loaded.contrasts(), fit.contrasts())


def test_a_streamed_fit_saves_too(tmp_path):
    fit = lr.fit("low ~ rcs(lwt, 3) + race", DATA / "birthwt.csv", memory="1kB")
    assert_frame_equal(reloaded(fit, tmp_path).predict(DATA / "birthwt.csv"), fit.predict(), **CLOSE)


def test_saving_never_harms_a_file(tmp_path, monkeypatch):
    loaded = reloaded(model("binary"), tmp_path)
    before = (tmp_path / "model.json").read_bytes()
    with pytest.raises(lr.LogitReportError, match="would overwrite"):
        loaded.table().save(tmp_path / "model.json")
    with pytest.raises(lr.LogitReportError, match=r"End the name with '\.json'"):
        loaded.save(tmp_path / "model.pkl")
    monkeypatch.setattr(layout, "MOST_BYTES", 1000)
    with pytest.raises(lr.LogitReportError, match="the limit is"):
        model("splines").save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_bytes() == before


def test_a_single_row_of_an_array_model_predicts(tmp_path):
    fit = lr.fit_arrays(people()[["age", "crp"]].to_numpy(), people()["y"])
    assert_frame_equal(
        reloaded(fit, tmp_path).predict([50, 2]), fit.predict(pd.DataFrame([[50, 2]])), **CLOSE
    )
