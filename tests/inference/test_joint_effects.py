"""Joint effects, against a fit of the four cells and against a general optimiser."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import prose, read
from scipy import optimize, stats
from travelling import GRADES, people

import logit_report as lr

BIRTHS = read("birthwt")
PEOPLE = people().assign(
    set=lambda table: table.index // 4, placebo=lambda table: 1 * (table["arm"] == "placebo")
)
FIGURES = ["estimate", "conf_low", "conf_high", "p_value"]


def joint(fit, *arguments, **keywords):
    return fit.joint_effects(*arguments, **keywords).set_index("measure")


def reri(logs):
    return np.exp(logs) @ [-1, -1, 1] + 1


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("y", {}),
        ("y", {"method": "firth"}),
        ("y", {"cluster": "clinic"}),
        ("y", {"weights": "w", "strata": "stage"}),
        ("y", {"matched": "set"}),
        ("grade", {"ordinal": GRADES}),
    ],
)
def test_the_ratios_are_those_of_a_factor_of_the_four_cells(outcome, options):
    cells = lr.fit(f"{outcome} ~ C(placebo + 2 * flag) + age", PEOPLE, **options)
    expected = cells.contrasts()[:3].rename(columns={"odds_ratio": "estimate"})
    found = joint(lr.fit(f"{outcome} ~ placebo + age + flag", PEOPLE, **options), "placebo", "flag")
    assert_allclose(found[FIGURES][:3], expected[FIGURES], rtol=1e-6)
    product = lr.fit(f"{outcome} ~ placebo * flag + age", PEOPLE, **options)
    assert_allclose(
        found.loc["multiplicative", FIGURES], product.odds_ratios().iloc[-1, 1:].astype(float), 1e-6
    )
    assert_allclose(joint(product, "placebo", "flag"), found, rtol=1e-6)
    excess = reri(np.log(expected["estimate"].to_numpy()))
    assert_allclose(found["estimate"][4:6], [excess, excess / expected["estimate"][2]], rtol=1e-6)


def test_the_additive_limits_are_extremes_over_the_confidence_region():
    cells = lr.fit("low ~ C(I(smoke == 'yes') + 2 * ui) + age", BIRTHS)
    logs, covariance = cells.coefficients()["estimate"][1:4].to_numpy(), cells.covariance().iloc[1:4, 1:4]
    fit, inverse = lr.fit("low ~ smoke + ui + age", BIRTHS), np.linalg.inv(covariance)
    found = joint(fit, "smoke", "ui", level=0.9)

    def distance(measure, value):
        """In standard errors, to the nearest log odds ratios that give the measure this value."""
        on_it = {"type": "eq", "fun": lambda at: measure(at) - value}
        nearest = optimize.minimize(
            lambda at: (at - logs) @ inverse @ (at - logs), logs, constraints=on_it, tol=1e-12
        )
        return np.sqrt(nearest.fun)

    for name, measure in {
        "reri": reri,
        "attributable_proportion": lambda at: reri(at) / np.exp(at[2]),
    }.items():
        limits = found.loc[name, ["conf_low", "conf_high"]]
        assert_allclose([distance(measure, limit) for limit in limits], stats.norm.ppf(0.95), rtol=1e-5)
        assert found.loc[name, "p_value"] == pytest.approx(2 * stats.norm.sf(distance(measure, 0)), rel=1e-5)


def test_a_condition_can_be_named_as_it_was_typed():
    typed = lr.fit("low ~ smoke + I(age>=25)", BIRTHS).joint_effects("smoke", "I(age>=25)")
    column = lr.fit("low ~ smoke + older", BIRTHS.assign(older=BIRTHS["age"] >= 25))
    assert_allclose(typed[FIGURES], column.joint_effects("smoke", "older")[FIGURES], rtol=1e-6)


def test_the_two_sides_of_a_limit_are_headed_by_the_measurement():
    fit = lr.fit("low ~ smoke + I(age >= 25)", BIRTHS, labels={"age": "Age (years)"})
    lines = str(fit.table("joint_effects:smoke,I(age >= 25)")).splitlines()
    assert [line for line in lines if line.startswith("Age")] == ["Age (years): <25", "Age (years): ≥25"]


def test_imputed_copies_are_pooled():
    gaps = PEOPLE.assign(flag=PEOPLE["flag"].mask(PEOPLE.index % 5 == 0))
    copies = pd.concat(
        [gaps.fillna({"flag": 1 * (gaps["hour"] > cut)}).assign(copy=cut // 6) for cut in (6, 12, 18)]
    )
    found = joint(lr.fit("y ~ placebo + flag + age", copies, imputed="copy"), "placebo", "flag")
    cells = lr.fit("y ~ C(placebo + 2 * flag) + age", copies, imputed="copy").odds_ratios()
    assert_allclose(found[FIGURES][:3], cells.iloc[1:4, 1:], rtol=1e-6)


def test_a_protective_factor_is_recoded():
    protected = PEOPLE.assign(treated=1 - PEOPLE["placebo"], old=PEOPLE["age"] > 50)
    fit, harmful = (lr.fit(f"y ~ {name} + old", protected) for name in ("treated", "placebo"))
    found, expected = joint(fit, "treated", "old"), joint(harmful, "placebo", "old")
    assert found.loc["first", "conf_high"] < 1 and len(expected) == 6
    assert_allclose(found[6:], expected[4:], rtol=1e-6)
    table = fit.table("joint_effects:treated,old")
    assert "lowest odds is the reference" in prose(table)
    assert_allclose(values_in(table), values_in(harmful.table("joint_effects:placebo,old")), rtol=1e-6)


def values_in(output):
    rows = next(output.document.tables).rows
    return [value for row in rows for cell in row.cells for value in cell.values]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_the_table_and_the_sentences_hold_the_frames_numbers(lang):
    fit = lr.fit("low ~ smoke * ui + age", BIRTHS, study="cohort")
    found, section = joint(fit, "smoke", "ui"), fit.report(sections=["joint_effects"], lang=lang)
    counts = (
        BIRTHS.groupby(["ui", "smoke"])["low"].agg(["sum", "size", lambda low: 100 * low.mean()]).to_numpy()
    )
    cells = [[*counts[0], 1], *([*counts[k + 1], *found.iloc[k]] for k in range(3))]
    expected = [*np.concatenate(cells), *found.iloc[3], *found.iloc[4], *found.iloc[5, :3]]
    assert_allclose(values_in(section), expected)
    for text in (section.document.sections[0].blocks[0].text, prose(fit.manuscript(lang=lang))):
        for figure in found.iloc[:5, :3].to_numpy().ravel():
            assert f"{figure:.2f}".replace("-", "−") in text


@pytest.mark.parametrize(
    ("events", "multiplicative", "additive"),
    [
        (800, "greater than the product", "greater than the sum"),
        (200, "less than the product", "less than the sum"),
    ],
)
def test_the_sentences_give_the_direction_on_each_scale(events, multiplicative, additive):
    counts = pd.DataFrame(
        {"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "events": [100, 200, 200, events], "n": 1000}
    )
    text = prose(lr.fit("events ~ a * b", counts, trials="n").report(sections=["joint_effects"]))
    assert multiplicative in text and additive in text


def test_what_the_data_cannot_give_is_left_blank():
    matched_on = PEOPLE.assign(flag=PEOPLE["set"] % 2)
    found = joint(lr.fit("y ~ placebo + flag", matched_on, matched="set"), "placebo", "flag")
    assert found.index[found["estimate"].notna()].tolist() == ["first", "multiplicative"]
    no_events = BIRTHS.assign(low=BIRTHS["low"].mask((BIRTHS["smoke"] == "yes") & (BIRTHS["ui"] == 1), 0))
    fit = lr.fit("low ~ smoke * ui", no_events)
    found = joint(fit, "smoke", "ui")
    assert found.loc["both", "estimate"] == 0 and found[4:][FIGURES[1:]].isna().all(axis=None)
    assert "RERI has an interval only where" in prose(fit.report(sections=["joint_effects"]))


@pytest.mark.parametrize(
    ("formula", "pair", "reason"),
    [
        ("low ~ smoke + race", ("smoke", "race"), r"'race' has 3 levels.*I\(race == 'other'\)"),
        ("low ~ smoke + age", ("age", "smoke"), "'age' is a measurement"),
        ("low ~ smoke + age", ("smoke", "smoke"), "two separate variables"),
        ("low ~ smoke + age", ("smoke", "ui"), "no variable 'ui'"),
        ("low ~ smoke * age + ui", ("smoke", "ui"), "also depends on 'age'"),
        ("low ~ ht + ui", ("ht", "ui"), "No row has ht = 1 and ui = 1"),
        ("race ~ smoke + ui", ("smoke", "ui"), "multinomial"),
    ],
)
def test_unsuitable_variables_are_refused(formula, pair, reason):
    with pytest.raises(lr.LogitReportError, match=reason):
        lr.fit(formula, BIRTHS).joint_effects(*pair)
