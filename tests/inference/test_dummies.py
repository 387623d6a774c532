"""Ready-made dummies give what their factor gives, and the items of a score what the score's column gives."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from samples import prose, read, rows_of
from travelling import people, reloaded

import logit_report as lr

ARMS = ["placebo", "low dose", "high dose"]
PEOPLE = people().astype({"arm": pd.CategoricalDtype(ARMS)})
ROWS = PEOPLE.join(pd.get_dummies(PEOPLE["arm"].str.split().str[0], prefix="given"))
ROWS = ROWS.assign(
    low=1 * ROWS["given_low"],
    high=1 * ROWS["given_high"],
    took_low=np.where(ROWS["given_low"], "yes", "no"),
    took_high=np.where(ROWS["given_high"], "yes", "no"),
    score=ROWS[["hour", "stage", "crp"]].mean(axis=1),
    reversed_score=(ROWS["hour"] + 4 - ROWS["stage"]) / 2,
    total=ROWS[["hour", "stage", "crp"]].sum(axis=1),
)


def assert_same_numbers(ours, theirs):
    np.testing.assert_allclose(ours.select_dtypes(float), theirs.select_dtypes(float), rtol=1e-6, atol=1e-10)


def is_merged(fit):
    return any("levels of one variable" in note for note in fit.notes)


@pytest.mark.parametrize(
    ("dummies", "factor", "options"),
    [
        ("y ~ given_low + given_high + age", "y ~ arm + age", {}),
        ("y ~ low + age + high", "y ~ arm + age", {"cluster": "clinic"}),
        ("y ~ took_low + took_high + age", "y ~ arm + age", {"weights": "w"}),
        ("y ~ C(low) + C(high) + age", "y ~ arm + age", {"method": "firth"}),
        ("y ~ given_low + given_high + given_placebo + age", "y ~ arm + age", {}),
        ("grade ~ (low + high) * age + sex", "grade ~ arm * age + sex", {}),
        ("y ~ mean(hour, stage, crp) + age", "y ~ score + age", {}),
        ("y ~ mean(4 - stage, hour) + age", "y ~ reversed_score + age", {}),
        ("y ~ rcs(sum(hour, stage, crp), 3) * sex + age", "y ~ rcs(total, 3) * sex + age", {}),
    ],
)
def test_effects_and_ratios_are_those_of_the_one_variable(tmp_path, dummies, factor, options):
    ours, theirs = (lr.fit(formula, ROWS, **options) for formula in (dummies, factor))
    for method in ("marginal_effects", "contrasts", "crude", "overall"):
        assert_same_numbers(getattr(ours, method)(), getattr(theirs, method)())
    names = [fit.contrasts()["term"][0] for fit in (ours, theirs)]
    assert_same_numbers(ours.adjusted_risks(names[0]), theirs.adjusted_risks(names[1]))
    assert [row[1:] for row in rows_of(ours.table())] == [row[1:] for row in rows_of(theirs.table())]
    assert_frame_equal(reloaded(ours, tmp_path).contrasts(), ours.contrasts(), rtol=1e-8)


def test_a_dummy_keeps_its_name_and_stands_against_the_reference():
    ours, theirs = lr.fit("y ~ (low + high) * sex", ROWS), lr.fit("y ~ arm * sex", ROWS)
    assert ours.coefficients()["term"][1:3].tolist() == ours.marginal_effects()["term"][:2].tolist()
    assert_same_numbers(ours.adjusted_risks("high"), theirs.adjusted_risks("arm", ["placebo", "high dose"]))
    at = {"sex": "M"}
    assert_same_numbers(ours.odds_ratio("low", 1, 0, at), theirs.odds_ratio("arm", ARMS[1], ARMS[0], at))
    ratios = (
        ours.odds_ratio("sex", "M", "F", {"high": 1}),
        theirs.odds_ratio("sex", "M", "F", {"arm": ARMS[2]}),
    )
    assert_same_numbers(*ratios)


def test_the_table_names_the_levels_and_states_the_guess():
    fit = lr.fit("y ~ given_low + given_high + age", ROWS, labels={"given_high": "40 mg"})
    assert [row[0].lower() for row in rows_of(fit.table())[1:5]] == ["given", "none of these", "low", "40 mg"]
    assert "No row has more than one of given_low and 40 mg" in prose(fit.table())
    assert "한 변수의 범주" in prose(fit.table(lang="ko"))
    assert not is_merged(lr.fit("y ~ low + high", ROWS, confirmed=["low"]))


def test_every_document_takes_dummies_and_scores(tmp_path):
    fit = lr.fit("y ~ low + high + mean(hour, stage) + age", ROWS, exposure="high", subgroups=["sex"])
    assert fit.report().to_text() and fit.manuscript().to_text() and fit.textbook().to_text()
    assert fit.figure("nomogram")
    assert fit.calculator(tmp_path / "risk.html").read_text("utf-8").count("<select") == 1


@pytest.mark.parametrize("names", [["low", "high"], ["low", "high", "given_placebo"]])
def test_imputed_dummies_are_still_one_factor(names):
    gaps = ROWS.assign(**{name: (1.0 * ROWS[name]).mask(ROWS.index % 6 == 0) for name in names})
    assert "levels of one variable" in prose(lr.fit("y ~ age + " + " + ".join(names), gaps, impute=2).table())


def test_conditions_that_never_meet_by_chance_stay_apart():
    births = read("birthwt")
    assert not (births["ht"] & births["ui"]).any() and not is_merged(lr.fit("low ~ ht + ui", births))
    rng, merged = np.random.default_rng(0), 0
    for visits in [1, 10] * 15:
        flags = pd.DataFrame(1 * (rng.random((120, 8)) < 0.08), columns=[f"had_{k}" for k in "abcdefgh"])
        rows = flags.loc[flags.index.repeat(visits)].reset_index(names="person")
        rows["y"] = rng.integers(2, size=len(rows))
        merged += is_merged(lr.fit("y ~ " + " + ".join(flags), rows, cluster="person"))
    assert not merged


def test_a_rare_level_joins_its_factor_by_name_but_a_rare_condition_does_not():
    rare = ROWS.index.isin(ROWS.index[ROWS["given_placebo"]][:4])
    for name, terms in (("given_sham", ["given"] * 3), ("gout", ["given", "given", "gout"])):
        fit = lr.fit(f"y ~ given_low + given_high + {name}", ROWS.assign(**{name: rare}))
        assert fit.contrasts()["term"].tolist() == terms


def test_an_item_that_is_also_used_alone_is_no_part_of_a_score():
    assert lr.fit("y ~ mean(hour, crp) + crp", ROWS).marginal_effects()["term"].tolist() == ["hour", "crp"]
