"""A saved file and a calculator hold no rare or extreme value, and no name that the model does not need."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import logit_report as lr

TERMS = [
    *("income", "log(income)", "scale(income)", "poly(income, 2)", "rcs(income, 3)", "quantiles(income, 3)"),
    *("bs(income, df=4)", "bs(log(income), df=3, degree=2) * sex", "bs(pressure, degree=1, df=2)"),
    *("cr(income, df=3, constraints='center')", "cc(pressure, df=3, constraints='center')"),
    *("pressure", "pressure * sex", "I(income / pressure)", "mean(pressure, stay)", "stay", "age"),
    *("payout", "log1p(payout)", "C(payout)"),
    *("I(doctor == 'Dr 1')", "I(doctor in ['Dr 1', 'Dr 2']):age", "where(doctor != 'Dr 2', stay, 0)"),
]
DESIGNS = {
    "one row each": {},
    "undeclared visits": {},
    "undeclared waves": {},
    "clusters": {"cluster": "id"},
    "groups": {},
    "panel": {"matched": "id"},
    "counts": {"counts": "n"},
    "trials": {"trials": "n"},
    "imputed": {"impute": 2},
    "offset": {"offset": "effort", "cluster": "id"},
}


def study(design, rng, count):
    """People whose measurements have enough digits to be recognised wherever they stand."""
    people = pd.DataFrame(
        {
            "id": np.arange(count),
            "income": rng.lognormal(10, 0.6, count).round(2),
            "pressure": rng.normal(120, 15, count).round(4),
            "stay": rng.exponential(5, count).round(5) + 1,
            "effort": rng.normal(0, 0.3, count).round(6),
            "age": np.append(rng.integers(20, 70, count - 1), 91),
            "payout": np.where(np.arange(count) == 7, 1375.25, 0),
            "sex": rng.choice(["F", "M"], count),
            "doctor": [f"Dr {k % 9}" for k in range(count)],
            "n": rng.integers(5, 30, count),
        }
    )
    if design == "undeclared waves":
        rows = pd.concat([people] * 6)
    elif design in ("one row each", "counts", "trials", "imputed"):
        rows = people.assign(sex=people["sex"].mask((people["id"] % 9 == 0) & (design == "imputed")))
    else:
        rows = people.loc[people.index.repeat(6)]
    rows = rows.reset_index(drop=True).assign(visit=rng.integers(6, size=len(rows)))
    return people, rows.assign(y=rng.binomial(rows["n"] if design == "trials" else 1, 0.4, len(rows)))


def numbers_in(text):
    text = re.sub(r"<style.*?</style>|<script>.*?</script>", "", text, flags=re.S)
    return np.array(re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", text.replace("−", "-")), float)


def assert_discreet(text, people, formula):
    extremes = [1375.25]
    for values in (people["income"], np.log(people["income"]), people["pressure"], people["stay"]):
        extremes += [*values.nsmallest(2), *values.nlargest(2)]
    extremes += [abs(people["effort"].min()), people["effort"].max()]
    held = numbers_in(text)
    assert not held[np.isclose(held[:, None], extremes, rtol=1e-9, atol=0).any(axis=1)].tolist()
    assert set(re.findall(r"Dr \d", text)) <= set(re.findall(r"Dr \d", formula))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("design", DESIGNS)
def test_no_design_or_formula_gives_anyone_away(tmp_path, design, seed):
    rng = np.random.default_rng([seed, list(DESIGNS).index(design)])
    people, rows = study(design, rng, rng.choice([40, 120]))
    terms = [TERMS[(4 * list(DESIGNS).index(design) + seed) % len(TERMS)], "visit"]
    formula = "y ~ " + " + ".join(terms) + (" + (1 | id)" if design == "groups" else "")
    labels = {f"doctor[Dr {k}]": f"Dr {k}, MD" for k in range(9)}
    fit = lr.fit(formula, rows, labels=labels, confirmed=["n"], **DESIGNS[design])
    try:
        text = fit.save(tmp_path / "model.json").read_text("utf-8")
    except lr.LogitReportError as refusal:
        assert re.search("(rare_values|boundary_rows)=True", str(refusal))
        assert re.search(r"c[rc]\(|payout", formula) or fit.separated or design == "panel"
        with pytest.raises(lr.LogitReportError, match=r"=True|no intercept"):
            fit.calculator(tmp_path / "risk.html")
        assert not list(tmp_path.iterdir())
        return
    assert_discreet(text, people, formula)
    assert json.loads(text)["summaries"].get("age", {"range": [0, 0]})["range"][1] < 91
    loaded = lr.load(tmp_path / "model.json")
    assert str(loaded)
    if design != "panel":
        assert_discreet(fit.calculator(tmp_path / "risk.html").read_text("utf-8"), people, formula)
        new = people.drop(columns="id").assign(visit=2)
        assert_frame_equal(loaded.predict(new, True), fit.predict(new, True), rtol=1e-7)


@pytest.fixture(scope="module")
def visits():
    return study("clusters", np.random.default_rng(1), 120)[1]


@pytest.mark.parametrize(
    "terms",
    [
        "bs(income, df=6) * sex + age",
        "bs(income) * bs(stay, degree=1)",
        "0 + bs(age, 5, include_intercept=True)",
    ],
)
def test_a_b_spline_is_saved_with_other_bounds_and_the_same_curve(tmp_path, visits, terms):
    fit = lr.fit(f"y ~ {terms}", visits)
    loaded = lr.load(fit.save(tmp_path / "model.json"))
    far = visits.assign(income=1.5 * visits["income"], age=visits["age"] - 15)
    for rows in (visits, far):
        assert_frame_equal(loaded.predict(rows, True), fit.predict(rows, True), rtol=1e-6, atol=1e-12)
    assert_frame_equal(loaded.contrasts()[:12], fit.contrasts()[:12], rtol=1e-7)
    assert "was saved with other bounds" in " ".join(str(loaded).split())
    whole = lr.load(fit.save(tmp_path / "model.json", rare_values=True))
    assert_frame_equal(whole.coefficients(), fit.coefficients(), rtol=1e-7)


def test_the_advice_for_a_natural_spline_works_when_it_is_pasted(tmp_path, visits):
    with pytest.raises(lr.LogitReportError, match="smallest or largest value") as refusal:
        lr.fit("y ~ cr(pressure, df=4) - 1", visits).save(tmp_path / "model.json")
    bounds = re.search(r"lower_bound=[\d.]+, upper_bound=[\d.]+", str(refusal.value))[0]
    assert lr.fit(f"y ~ cr(pressure, df=4, {bounds}) - 1", visits).save(tmp_path / "model.json")


def test_a_knot_on_one_persons_extreme_is_refused(tmp_path, visits):
    with pytest.raises(lr.LogitReportError, match="List round knots"):
        lr.fit("y ~ rcs(income, 4)", visits[visits["id"] < 15], cluster="id").save(tmp_path / "model.json")


def test_a_rare_number_as_a_level_must_be_typed_or_allowed(tmp_path, visits):
    with pytest.raises(lr.LogitReportError, match=r"Fewer than 5 people have the level 1375\.25"):
        lr.fit("y ~ C(payout)", visits).save(tmp_path / "model.json")
    assert lr.fit("y ~ C(payout)", visits).save(tmp_path / "model.json", rare_values=True)
    assert lr.fit("y ~ payout", visits, levels={"payout": [0, 1375.25]}).save(tmp_path / "model.json")


def test_a_rare_name_is_refused_also_when_its_people_have_many_visits(tmp_path, visits):
    rows = visits.assign(illness=np.where(visits["id"] < 3, "kuru", visits["sex"]), treated=visits["id"] < 3)
    for table, options in ((rows, {"cluster": "id"}), (rows[::6], {})):
        with pytest.raises(lr.LogitReportError, match="the level 'kuru' of 'illness'"):
            lr.fit("y ~ illness", table, **options).calculator(tmp_path / "risk.html")
    assert lr.fit("y ~ C(treated)", rows[::6], method="firth").save(tmp_path / "model.json")
    with pytest.raises(lr.LogitReportError, match="would list every name in 'doctor'"):
        lr.fit("y ~ I(doctor == usual)", rows.assign(usual=rows["doctor"].shift(3))).save(
            tmp_path / "model.json"
        )


def test_a_separating_measurement_is_refused_unless_its_values_are_common(tmp_path, visits):
    with pytest.raises(lr.LogitReportError, match=r"'pressure' separates.*boundary_rows=True"):
        lr.fit("high ~ pressure", visits.eval("high = pressure > 120")).calculator(tmp_path / "risk.html")
    scored = visits.assign(score=visits["id"] % 4, y=visits["id"] % 4 > 1)
    assert lr.fit("y ~ score", scored).save(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (np.tile([1, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5], 20), {}, [1, 5]),
        (np.repeat([0, 1, 2], [155, 31, 3]), {}, [0, 1]),
        (np.repeat(np.arange(2001, 2021), np.arange(130, 150)), {}, [2001, 2020]),
        (np.float32([0.1, 0.25, 0.5, 2.5]).repeat(2), {"counts": "n"}, [0.1, 2.5]),
    ],
)
def test_extremes_that_many_share_stay_in_the_range(tmp_path, values, options, expected):
    rows = pd.DataFrame({"x": values, "y": np.arange(len(values)) % 2, "n": 20})
    rows["y"] = rows["y"] if options else np.random.default_rng(0).integers(2, size=len(rows))
    text = lr.fit("y ~ x", rows, **options).save(tmp_path / "model.json").read_text("utf-8")
    assert json.loads(text)["summaries"]["x"]["range"] == expected


def test_a_column_that_is_only_compared_takes_any_other_value(tmp_path, visits):
    fit = lr.fit("y ~ I(doctor == 'Dr 1') + age", visits)
    loaded = lr.load(fit.save(tmp_path / "model.json"))
    new = visits[:60].replace({"doctor": {"Dr 3": "Dr New"}})
    assert_frame_equal(loaded.predict(new), fit.predict(visits[:60]))
    shares = loaded.evaluate(new).characteristics().query("variable == 'doctor'")
    share = (visits["doctor"] == "Dr 1").mean()
    np.testing.assert_allclose(shares[["original", "new"]], [[share, 0.1], [1 - share, 0.9]])


@pytest.mark.parametrize(
    "terms",
    [
        *("payout", "center(payout)", "I(scale(payout) + age)", "poly(dose, 2)", "standardize(dose)"),
        *(
            "center(maximum(age - 90, 0) * 20)",
            "I(ill * pressure)",
            "ill * pressure",
            "well * age",
            "falls * age",
        ),
    ],
)
def test_a_measurement_that_sets_one_person_apart_is_refused(tmp_path, visits, terms):
    """The centre of `payout` times the rows is that person's payout, and its coefficient tells it too."""
    rows = visits.assign(dose=visits["payout"].mask(visits["id"] > 60, 50), ill=visits["id"] == 7)
    rows["falls"] = rows["id"].map({7: 2, 8: 3}).fillna(0)
    rows["well"] = np.where(rows["ill"], "no", "yes")
    for fit in (
        lr.fit(f"y ~ {terms}", rows, cluster="id"),
        lr.fit(f"y ~ {terms}", rows[::6], method="firth"),
    ):
        for write, name in ((fit.save, "model.json"), (fit.calculator, "risk.html")):
            with pytest.raises(lr.LogitReportError, match=r"ewer than 5 people.*rare_values=True"):
                write(tmp_path / name)
    assert not list(tmp_path.iterdir())
    assert fit.save(tmp_path / "model.json", rare_values=True)


@pytest.mark.parametrize("terms", ["I(dose > 0)", "cut(dose, [10])", "scale(ill)", "log1p(share) * sex"])
def test_a_rare_value_that_the_model_does_not_use_is_left_out(tmp_path, visits, terms):
    rows = visits.assign(dose=visits["payout"].mask(visits["id"] > 60, 50), ill=1 * (visits["id"] == 7))
    rows["share"] = np.where(rows["id"] % 3, 0, 40)
    file = json.loads(
        lr.fit(f"y ~ {terms}", rows[::6], method="firth").save(tmp_path / "m.json").read_bytes()
    )
    assert "dose" not in file["case_mix"]  # Its mean and SD would give the one large dose.
