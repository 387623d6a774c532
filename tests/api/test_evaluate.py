"""How `evaluate` reads new rows, and what it says of those that it leaves out."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import DATA, HOSTILE, ROOT, numbers, prose, read, sample

import logit_report as lr

FORMULA = "low ~ age + lwt + race + smoke"
BIRTHS = read("birthwt").assign(site=np.arange(189) % 9, w=1 + np.arange(189) % 4)
OLD, NEW = BIRTHS[::2], BIRTHS[1::2]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def fitted(formula=FORMULA, **options):
    return lr.fit(formula, OLD, **options)


def assert_same(first, second, tolerance=1e-7):
    pd.testing.assert_series_equal(first.performance(), second.performance(), rtol=0, atol=tolerance)
    thresholds = [0.2, 0.4]
    assert_allclose(first.decision_curve(thresholds), second.decision_curve(thresholds), atol=tolerance)


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        *(("binary", "birthwt"), ("interaction", "birthwt"), ("intercept_only", "birthwt")),
        *(("multinomial", "housing"), ("ordinal", "housing"), ("seven_outcomes", "anes96")),
        *(
            ("separated", "endometrial"),
            ("firth", "endometrial"),
            ("survey", "apiclus1"),
            ("trials", "esoph"),
        ),
    ],
)
def test_the_fitted_rows_give_the_fits_own_figures(kind, file, tmp_path):
    fit = sample(kind)
    evaluation, own = (
        fit.evaluate(DATA / f"{file}.csv"),
        fit.performance().filter(regex="^(?!hosmer)").dropna(),
    )
    assert isinstance(evaluation, lr.Evaluation)
    assert_allclose(evaluation.performance()[own.index], own, atol=1e-7)
    pd.testing.assert_frame_equal(evaluation.classification(), fit.classification())
    pd.testing.assert_frame_equal(evaluation.calibration(), fit.calibration())
    mix = evaluation.characteristics()
    assert_allclose(mix["new"], mix["original"])
    assert "nan" not in evaluation.report(lang="ko").to_text()
    record = json.loads(evaluation.report().save(tmp_path / "report.json").read_bytes())
    assert record["performance"]["brier"] == pytest.approx(own["brier"])


def test_a_loaded_model_gives_the_same_report(tmp_path):
    fitted().save(tmp_path / "model.json")
    with pytest.raises(lr.LogitReportError):
        lr.load(tmp_path / "model.json").evaluate(NEW).report(tmp_path / "model.json")
    assert (
        lr.load(tmp_path / "model.json").evaluate(NEW).report().to_text()
        == fitted().evaluate(NEW).report().to_text()
    )


def test_an_offset_counts_once():
    fit = fitted("low ~ age", offset="w")
    assert fit.evaluate(NEW).calibration()["expected"].sum() == pytest.approx(fit.predict(NEW)[1].sum())


def test_counts_equal_rows_written_out():
    assert_same(fitted().evaluate(NEW, counts="w"), fitted().evaluate(NEW.loc[NEW.index.repeat(NEW["w"])]))


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}, {"weights": "w", "strata": "race"}])
def test_a_streamed_file_gives_what_memory_does(design, tmp_path):
    rows = NEW.sample(30_000, replace=True, random_state=0)
    rows.to_csv(path := tmp_path / "new.csv", index=False)
    streamed = fitted().evaluate(path, memory="200KB", **design)
    assert "not held in memory" in prose(streamed.table())
    # Binning the log-odds moves Hosmer–Lemeshow's groups, and everything else hardly at all.
    figures = [
        one.performance().filter(regex="^(?!hosmer)") for one in (streamed, fitted().evaluate(rows, **design))
    ]
    assert_allclose(*figures, atol=2e-4)


def test_later_changes_to_the_table_do_not_reach_an_evaluation():
    rows = NEW.copy()
    evaluation = fitted().evaluate(rows)
    rows.loc[:, "low"], rows.loc[:, "lwt"] = 0, 1
    assert_same(pickle.loads(pickle.dumps(evaluation)), fitted().evaluate(NEW))


def test_incomplete_rows_are_counted_and_said():
    gaps = NEW.assign(age=NEW["age"].mask(NEW.index < 10), low=NEW["low"].mask(NEW.index > 184))
    evaluation = fitted().evaluate(gaps)
    assert_same(evaluation, fitted().evaluate(gaps.dropna()))
    (note,) = evaluation.notes
    assert sorted(numbers(note)) == [2, 5, 7, 94]
    assert "age in 5 and low in 2" in note
    assert evaluation.notes[0] in prose(evaluation.table())


@pytest.mark.parametrize(
    ("formula", "column", "value"), [(FORMULA, "race", "new"), ("low ~ age + C(w)", "w", 7)]
)
def test_an_unseen_level_is_refused_or_left_out(formula, column, value):
    rows = OLD.assign(age=OLD["age"] + 0.5)
    rows.loc[[0, 2], column] = value
    with pytest.raises(lr.LogitReportError, match=str(value)):
        fitted(formula).evaluate(rows)
    evaluation = fitted(formula).evaluate(rows, unseen="missing")
    assert_same(evaluation, fitted(formula).evaluate(rows[2:]))
    assert len(evaluation.notes) == 1
    assert "cannot predict 2 rows" in evaluation.notes[0]


def test_rows_that_predict_leaves_open_are_left_out():
    fit = lr.fit("y ~ x", {"x": [1, 2, 5, 6], "y": [0, 0, 1, 1]})
    evaluation = fit.evaluate({"x": [0, 3, 4, 7, 9], "y": [0, 1, 0, 1, 0]})
    assert "cannot predict 2 rows" in evaluation.notes[0]
    assert evaluation.performance()[["nobs", "brier"]].tolist() == pytest.approx([3, 1 / 3])
    assert "There is no calibration slope" in prose(evaluation.report())


def test_new_rows_may_lack_one_of_several_outcomes():
    rows = read("housing").query("Sat != 'Medium'")
    for kind in ("multinomial", "ordinal"):
        evaluation = sample(kind).evaluate(rows)
        assert np.isnan(evaluation.performance("Medium")["auc"])
        assert evaluation.performance("High")["auc"] > 0.6
        assert "nan" not in evaluation.report().to_text()


def test_the_fits_design_carries_over():
    assert_same(fitted(cluster="site").evaluate(NEW), fitted().evaluate(NEW, cluster="site"))
    assert_same(fitted(cluster="site").evaluate(NEW, independent=True), fitted().evaluate(NEW))


def test_without_the_fits_clusters_there_are_no_intervals():
    evaluation = fitted(cluster="site").evaluate(NEW.drop(columns="site"))
    assert evaluation.performance().filter(regex="_low|_high|p_value").isna().all()
    assert evaluation.performance()["auc"] == pytest.approx(fitted().evaluate(NEW).performance()["auc"])
    for frame in (evaluation.calibration(), evaluation.calibration_curve(), evaluation.decision_curve()):
        assert frame["conf_low"].isna().all()
    assert "independent=True" in prose(evaluation.report())
    assert "95%" not in prose(evaluation.report())


def test_one_new_cluster_is_judged_for_itself():
    evaluation = fitted(cluster="site").evaluate(NEW.assign(site="Busan"))
    assert_same(evaluation, fitted().evaluate(NEW))
    assert "this one cluster" in evaluation.notes[0]


def test_an_evaluation_can_be_pickled_after_it_was_used():
    evaluation = fitted().evaluate(NEW)
    figures = evaluation.performance()
    assert pickle.loads(pickle.dumps(evaluation)).performance().equals(figures)


def test_one_new_cluster_with_weights_has_no_intervals_unless_asked():
    fit, rows = fitted(cluster="site", weights="w"), NEW.assign(site="Busan")
    assert np.isnan(fit.evaluate(rows).performance()["auc_low"])
    assert "independent=True" in fit.evaluate(rows).notes[0]
    assert_same(fit.evaluate(rows, independent=True), fitted(weights="w").evaluate(NEW))


def test_a_model_of_cases_and_controls_is_judged_by_nothing_that_needs_risks():
    evaluation = fitted(study="case-control").evaluate(NEW)
    assert "not risks" in evaluation.notes[0]
    text = " ".join(evaluation.report().to_text().lower().split())
    assert all(word in text for word in ("auc", "calibration slope", "sensitivity"))
    for word in ("brier", "expected", "intercept", "hosmer", "predictive value", "net benefit", "events"):
        assert word not in text


def test_the_fits_subset_is_asked_about_only_where_it_matters():
    fit = fitted(subset="age >= 20")
    with pytest.raises(lr.LogitReportError, match=r"subset='age >= 20'.*subset=False"):
        fit.evaluate(NEW)
    assert_same(fit.evaluate(NEW, subset="age >= 20"), fit.evaluate(NEW.query("age >= 20")))
    assert fit.evaluate(NEW, subset=False).performance()["nobs"] == 94
    assert "was not applied" in fit.evaluate(NEW.query("age < 20"), confirmed=["age"]).notes[0]
    (note,) = fit.evaluate(NEW.query("age >= 20")).notes
    assert note.endswith("as do the new rows used: age >= 20.")


def test_a_code_for_no_answer_is_asked_about():
    rows = NEW.assign(age=NEW["age"].mask(NEW.index < 8, 999))
    with pytest.raises(lr.LogitReportError, match="'age' holds 999"):
        fitted().evaluate(rows)
    assert_same(fitted().evaluate(rows, missing={"age": [999]}), fitted().evaluate(NEW[4:]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.evaluate(NEW.drop(columns="low")), "no column 'low'"),
        (lambda fit: fit.evaluate(NEW.assign(low=0)), "'low' is 0"),
        (lambda fit: fit.evaluate(NEW.assign(low=NEW["low"] + 1)), "'low' is 2"),
        (lambda fit: fit.evaluate(NEW[:0]), "no rows"),
        (lambda fit: fit.evaluate(NEW, subset="age > 99"), "94 are outside the subset"),
        (lambda fit: fit.evaluate(NEW, cluster="ward"), "no column 'ward'"),
        (lambda fit: fit.evaluate(NEW, weight="w"), "Did you mean 'weights'"),
        (lambda fit: fit.evaluate(NEW, cluster="site", independent=True), "Choose one"),
        (lambda fit: fit.evaluate(NEW).report(bootstrap=9), "no option 'bootstrap'"),
        (lambda fit: fit.evaluate(NEW).decision_curve([10, 20]), "0.2 for 20%, not 10"),
        (lambda fit: fit.evaluate(NEW).table(threshold=30), "threshold="),
        (lambda fit: fit.decision_curve([]), "thresholds="),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lr.LogitReportError, match=message):
        call(fitted())


def test_matched_sets_have_no_probabilities_to_judge():
    with pytest.raises(lr.LogitReportError, match="no probabilities"):
        fitted("low ~ age", matched="site").evaluate(NEW)


@pytest.mark.parametrize("method", ["performance", "roc", "calibration", "classification", "decision_curve"])
@pytest.mark.parametrize(
    "data", [NEW, "new.csv", DATA / "birthwt.csv", NEW.to_dict("list"), NEW.to_dict("records")]
)
def test_a_table_given_by_mistake_is_pointed_to_evaluate(method, data):
    with pytest.raises(lr.LogitReportError, match=rf"^.{{,60}}fit\.evaluate\(data\)\.{method}\(\)\.$"):
        getattr(fitted(), method)(data)


def test_the_report_keeps_text_as_text_and_spares_the_data(tmp_path):
    rows = BIRTHS.assign(race=np.resize(HOSTILE, 189))
    rows.to_csv(path := tmp_path / "new.csv", index=False)
    evaluation = lr.fit("low ~ age + race", rows).evaluate(path)
    html = evaluation.report().to_html()
    assert "<img" not in html
    assert str(tmp_path) not in html
    assert evaluation.report(tmp_path / "report.docx", lang="ko").path.stat().st_size > 10_000
    with pytest.raises(lr.LogitReportError):
        evaluation.report(path)


def test_a_fits_subset_may_name_a_level_that_the_new_rows_lack():
    table = pd.read_csv(ROOT / "examples/birthwt.csv")
    fit, new = lr.fit("low ~ age", table, subset="race != 'black'"), table[table["race"] != "black"]
    assert fit.evaluate(new).performance()["auc"] == pytest.approx(fit.performance()["auc"])


@pytest.mark.parametrize("own", [[19], {"age": [19]}])
@pytest.mark.parametrize("added", [[120], {"lwt": [120]}])
def test_new_missing_codes_add_to_the_models_own(own, added):
    table = pd.read_csv(ROOT / "examples/birthwt.csv")
    fit = lr.fit("low ~ age + lwt", table, missing=own)
    expected = fit.evaluate(table.query("age != 19 and lwt != 120")).performance()["auc"]
    assert fit.evaluate(table, missing=added).performance()["auc"] == pytest.approx(expected)
