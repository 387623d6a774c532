"""New rows that are not what they seem: in another coding or unit, or not new at all."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from samples import prose

import logit_report as lr

FORMULA = "y ~ glucose + log(crp) + sex"


def patients(seed, size=400):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "glucose": random.normal(110, 20, size).round(),
            "crp": random.lognormal(0, 1, size).round(4),
            "sex": random.integers(1, 3, size),
        }
    )
    return rows.assign(y=1 * (random.logistic(size=size) < (rows.glucose - 110) / 20 + rows.sex - 1.5))


@cache
def fitted():
    return lr.fit(FORMULA, patients(0))


@pytest.fixture(params=["fitted", "loaded"])
def model(request, tmp_path):
    if request.param == "fitted":
        return fitted()
    fitted().save(tmp_path / "model.json")
    return lr.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("sex", lambda x: x - 1, r"only as 1 and 2, but \d+ of the 400 new rows have 0\. Recode"),
        ("sex", lambda x: x.mask(x.index < 3, 3), r"3 of the 400 new rows have 3.*missing=\{'sex': \[3\]\}"),
        ("glucose", lambda x: x / 18, "400 of the 400 new rows lie outside"),
        ("crp", lambda x: x * 20, "new rows lie outside"),
        ("crp", lambda x: x / 10, "new rows lie (outside|close to zero)"),
    ],
)
def test_another_coding_or_unit_is_asked_about(model, column, change, message):
    rows = patients(1)
    rows[column] = change(rows[column])
    with pytest.raises(lr.LogitReportError, match=rf"{message}.*confirmed=\['{column}'\]"):
        model.evaluate(rows)
    evaluation = model.evaluate(rows, confirmed=[column])
    assert f"new values of {column} are unlike" in evaluation.notes[0]
    assert evaluation.characteristics().query("variable == @column")["new"].iloc[0] == pytest.approx(
        rows[column].mean()
    )


def test_a_smaller_unit_that_stays_within_the_range_is_asked_about():
    old, new = (patients(seed).assign(crp=lambda rows: rows.crp.round() * 3) for seed in (0, 1))
    with pytest.raises(lr.LogitReportError, match=r"'crp'.*lie close to zero"):
        lr.fit("y ~ crp", old).evaluate(new.assign(crp=new.crp / 18))


def test_all_questions_come_together(model):
    rows = patients(1)
    with pytest.raises(lr.LogitReportError, match=r"(?s)2 questions.*'glucose'.*'sex'"):
        model.evaluate(rows.assign(sex=rows.sex - 1, glucose=rows.glucose / 18))


@pytest.mark.parametrize(("fitted_size", "new_size"), [(16, 100), (40, 12), (400, 25)])
def test_another_sample_of_the_same_people_raises_nothing(fitted_size, new_size):
    for seed in range(0, 12, 2):
        fit = lr.fit(FORMULA, patients(seed, fitted_size), method="firth")
        assert fit.evaluate(patients(seed + 1, new_size)).notes == []


def test_an_ordinary_shift_or_one_sex_alone_raises_nothing(model):
    rows = patients(1).query("sex == 2")
    assert model.evaluate(rows.assign(glucose=rows.glucose + 25, crp=rows.crp / 2)).notes == []


def test_the_fitted_rows_are_recognised_in_any_order(model):
    evaluation = model.evaluate(patients(0).sample(frac=1, random_state=0))
    assert "the very rows that the model was fitted to" in prose(evaluation.table())
    summary = prose(evaluation.report()).partition("Methods")[0]
    assert "cannot show how well it predicts new data" in summary
    assert "no clear evidence" not in summary


@pytest.mark.parametrize(
    ("rows", "shared"), [(pd.concat([patients(0), patients(1, 150)]), 400), (patients(0)[:90], 90)]
)
def test_fitted_rows_among_the_new_ones_are_counted(rows, shared):
    (note,) = fitted().evaluate(rows).notes
    assert ("very rows" if len(rows) == shared else f"About {shared} of the new rows") in note


def test_rows_that_match_only_because_they_are_coarse_are_new():
    assert lr.fit("y ~ glucose + sex", patients(0)).evaluate(patients(1)).notes == []


def test_a_two_valued_number_is_counted_and_not_averaged(model):
    frame = model.evaluate(patients(1)).characteristics().query("variable == 'sex'")
    assert frame["level"].tolist() == [1, 2]
    for name, seed in (("original", 0), ("new", 1)):
        shares = patients(seed)["sex"].value_counts(normalize=True).sort_index()
        assert frame[name].tolist() == pytest.approx(shares.tolist())


@pytest.mark.parametrize("options", [{}, {"ordinal": True}], ids=["multinomial", "ordinal"])
def test_the_summary_names_the_outcomes_that_are_miscalibrated(options):
    def graded(seed, cuts):
        random = np.random.default_rng(seed)
        x = random.normal(size=600)
        return {"x": x, "grade": 1 + np.digitize(x + random.logistic(size=600), cuts)}

    fit = lr.fit("grade ~ x", graded(0, [-1, 1]), **options)
    evaluation = fit.evaluate(graded(1, [-2.5, -0.5]))
    low, high = (evaluation.performance(grade)["observed_expected"] for grade in (1, 3))
    summary = prose(evaluation.report()).partition("Methods")[0]
    assert f"from {low:.2f} (outcome 1) to {high:.2f} (outcome 3)" in summary
    assert "too high on average for 1" in summary
    assert "too low on average for 3" in summary
    assert "too high or too low" not in summary
    assert "too high or too low" in prose(fit.evaluate(graded(1, [-1, 1])).report())
    assert "too high on average for 1" in prose(fit.evaluate(graded(1, [-99, 1])).report())
