import pickle

import numpy as np
import pandas as pd
import pytest
from samples import read
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import logit_report as lr
from logit_report.sklearn import LogitClassifier

BIRTHS = read("birthwt").assign(visits=np.random.default_rng(0).integers(0, 4, 189))


def unpenalised():
    return LogisticRegression(C=1e12, solver="newton-cg", tol=1e-10)


@pytest.mark.filterwarnings("ignore:The data are separated", "ignore:Some columns were constant")
@parametrize_with_checks([LogitClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("outcome", ["low", "visits"])
def test_a_pipeline_scores_as_scikit_learns_own_model_does(outcome):
    # With all its dummies, race repeats the intercept.
    steps = make_column_transformer((StandardScaler(), ["age", "lwt"]), (OneHotEncoder(), ["race"]))
    y = BIRTHS[outcome].clip(upper=2)
    ours, theirs = (
        cross_val_score(make_pipeline(steps, last), BIRTHS, y, scoring="neg_log_loss", error_score="raise")
        for last in (LogitClassifier(), unpenalised())
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_a_formula_is_tuned_and_its_fit_is_at_hand():
    formulas = ["smoke", "log(lwt) + race + smoke"]
    search = GridSearchCV(LogitClassifier(), {"formula": formulas}, scoring="roc_auc", error_score="raise")
    best = pickle.loads(pickle.dumps(search.fit(BIRTHS, BIRTHS["low"]).best_estimator_))
    expected = lr.fit(f"low ~ {best.formula}", BIRTHS)
    pd.testing.assert_frame_equal(best.fit_.coefficients(), expected.coefficients())
    np.testing.assert_allclose(best.predict_proba(BIRTHS), expected.predict())
    assert str(best.fit_) == str(expected)


@pytest.mark.parametrize("options", [{}, {"event": "b"}, {"ordinal": ["c", "a", "b"]}, {"baseline": "c"}])
def test_columns_follow_the_classes_whatever_the_baseline(options):
    y = BIRTHS["visits"].clip(upper=1 if "event" in options else 2).map(dict(enumerate("bac")))
    classifier = LogitClassifier("age", options=options).fit(BIRTHS, y)
    expected = lr.fit("visits ~ age", BIRTHS.assign(visits=y), **options).predict()[classifier.classes_]
    np.testing.assert_allclose(classifier.predict_proba(BIRTHS), expected, rtol=1e-7)


@pytest.mark.parametrize("weights", [BIRTHS["visits"], BIRTHS["age"] / 7])
def test_weights_mean_what_they_do_in_scikit_learn(weights):
    x = BIRTHS[["age", "lwt"]]
    ours, theirs = (each.fit(x, BIRTHS["low"], weights) for each in (LogitClassifier(), unpenalised()))
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), rtol=1e-6)


def test_weights_have_one_meaning_whether_or_not_they_are_whole():
    expected = lr.fit("low ~ age", BIRTHS, weights="visits", confirmed=["visits"]).coefficients()
    for weights in (BIRTHS["visits"], 1.5 * BIRTHS["visits"]):
        classifier = LogitClassifier("age").fit(BIRTHS, BIRTHS["low"], weights)
        pd.testing.assert_frame_equal(classifier.fit_.coefficients(), expected)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 1, 1: 3.5}])
@pytest.mark.parametrize("classes", [2, 3])
def test_coefficients_and_class_weights_are_scikit_learns(class_weight, classes):
    x, y = BIRTHS[["age", "lwt"]] / 10, BIRTHS["visits"].clip(upper=classes - 1)
    ours = LogitClassifier(class_weight=class_weight, options={"baseline": 1}).fit(x, y)
    theirs = unpenalised().set_params(class_weight=class_weight).fit(x, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)
    np.testing.assert_allclose(ours.predict_log_proba(x), theirs.predict_log_proba(x), atol=1e-5)


GRADES = ["mild", "bad", "worst"]
GRADED = BIRTHS[["age"]].assign(grade=pd.cut(-BIRTHS["lwt"], [-999, -140, -110, 0], labels=GRADES))


def test_an_ordered_outcome_keeps_its_order():
    classifier = LogitClassifier("age", options={"ordinal": True}).fit(GRADED[["age"]], GRADED["grade"])
    expected = lr.fit("grade ~ age", GRADED, ordinal=True)
    pd.testing.assert_frame_equal(classifier.fit_.coefficients(), expected.coefficients())
    np.testing.assert_allclose(classifier.predict_proba(GRADED[["age"]]), expected.predict()[sorted(GRADES)])
    above_mild = classifier.intercept_[0] + classifier.coef_[0, 0] * GRADED["age"]
    np.testing.assert_allclose(1 / (1 + np.exp(above_mild)), expected.predict()["mild"])


@pytest.mark.parametrize(("columns", "ordinal"), [(["age", "grade"], True), (["age"], GRADES)])
def test_cross_validation_neither_loses_the_order_nor_lets_the_outcome_predict_itself(columns, ordinal):
    train, test = np.arange(0, 189, 2), np.arange(1, 189, 2)
    classifier, folds = LogitClassifier(".", options={"ordinal": ordinal}), [(train, test), (test, train)]
    found = cross_val_predict(classifier, GRADED[columns], GRADED["grade"], cv=folds, method="predict_proba")
    expected = lr.fit("grade ~ age", GRADED.iloc[train], ordinal=True).predict(GRADED.iloc[test])
    np.testing.assert_allclose(found[test], expected[sorted(GRADES)])


def test_options_that_the_classifier_also_sets_are_honoured_or_refused():
    x, y = BIRTHS[["age", "visits"]], BIRTHS["low"]
    firth = LogitClassifier(options={"method": "firth", "offset": "visits"}).fit(x, y).fit_
    expected = lr.fit("low ~ age", BIRTHS, method="firth", offset="visits")
    pd.testing.assert_frame_equal(firth.coefficients(), expected.coefficients())
    for classifier, weights, reason in [
        (LogitClassifier(method="ml", options={"method": "firth"}), None, "contradicts"),
        (LogitClassifier(options={"weights": "visits"}), BIRTHS["age"], "take the place of weights="),
        (LogitClassifier(method="firth"), BIRTHS["age"] / 7, "only whole weights"),
        (LogitClassifier(options={"trials": "visits"}), None, "no trials="),
    ]:
        with pytest.raises(lr.LogitReportError, match=reason):
            classifier.fit(x, y, weights)
    with pytest.raises(lr.LogitReportError, match="'low' is the outcome"):
        LogitClassifier().fit(BIRTHS[["age", "low"]], y.to_numpy())
    with pytest.raises(lr.LogitReportError, match="text without an order"):
        LogitClassifier(options={"ordinal": True}).fit(x, GRADED["grade"].astype(str))


def test_separation_and_constant_columns_do_not_stop_a_search():
    x, y = np.array([[1, 0], [2, 0], [3, 0], [6, 0], [7, 0.0]]), [0, 0, 0, 1, 1]
    with pytest.warns(UserWarning, match="Firth"):
        classifier = LogitClassifier().fit(x, y)
    with pytest.warns(UserWarning, match="count as zero"):
        np.testing.assert_allclose(classifier.predict_proba([[4, 9]]), classifier.predict_proba([[4, 0]]))
    with pytest.raises(lr.LogitReportError, match="Row 2 has no probability"):
        LogitClassifier(method="ml").fit(x, y).predict([[1, 0], [4.5, 0]])


def test_mistakes_are_refused():
    with pytest.raises(lr.LogitReportError, match="only the right side"):
        LogitClassifier("low ~ age").fit(BIRTHS, BIRTHS["low"])
    with pytest.raises(lr.LogitReportError, match="Row 1 has no probability: it has a missing value"):
        LogitClassifier("age").fit(BIRTHS, BIRTHS["low"]).predict(BIRTHS.assign(age=BIRTHS["age"].shift()))
