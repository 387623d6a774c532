"""The flow diagram and the sentence that goes with it, held to counts made in pandas."""

import numpy as np
import pandas as pd
import pytest

import logit_report as lr
from logit_report.api.presentation import context_of
from logit_report.report.document.citations import resolved
from logit_report.report.paper.flow import flow_chart, rows_are_people, sample_sentence


def visits():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": np.arange(400) // 4, "x": rng.normal(size=400)})
    table["age"] = (10.0 + table.patient * 7 % 70).mask(table.patient < 3)
    table["vent"] = np.where(rng.random(400) < 0.6, "yes", "no")
    table["died"] = (rng.logistic(size=400) < table.x) * 1
    return table.assign(x=table.x.mask(table.index % 9 == 0))


def told(fit, **choices):
    context = context_of(fit._model, choices)
    sentence = resolved(sample_sentence(context), {}, str)
    return [(box.text, list(box.excluded)) for box in flow_chart(context).stages], sentence


def test_each_criterion_has_its_box_in_words():
    table = visits()
    adults = table[table.age >= 18]
    ventilated = adults[adults.vent == "yes"]
    used, young = ventilated.dropna(), (table.age < 18).sum()
    subset = ["age >= 18", {"ventilated": "vent == 'yes'"}]
    boxes, sentence = told(lr.fit("died ~ x", table, subset=subset, labels={"age": "Age (years)"}))
    assert boxes == [
        (
            "Assessed for eligibility\n(n = 400)",
            [f"Excluded (n = {young + 12})", f"– Age <18 years (n = {young})", "– Age unknown (n = 12)"],
        ),
        (
            f"Age ≥18 years\n(n = {len(adults)})",
            [f"Excluded: criterion not met (n = {len(adults) - len(ventilated)})"],
        ),
        (
            f"Ventilated\n(n = {len(ventilated)})",
            [f"Excluded: missing data on x (n = {ventilated.x.isna().sum()})"],
        ),
        (f"Included in the analysis\n(n = {len(used)})\nDied (n = {used.died.sum()})", []),
    ]
    assert sentence == (
        f"Of 400 records, {388 - len(ventilated)} did not meet the inclusion criteria and "
        f"{12 + ventilated.x.isna().sum()} had missing data, which left {len(used)} observations "
        "for analysis."
    )


@pytest.mark.parametrize(
    ("formula", "options"), [("died ~ x", {"cluster": "patient"}), ("died ~ x + (1 | patient)", {})]
)
def test_repeated_rows_are_counted_both_ways(formula, options):
    table = visits()
    fit = lr.fit(formula, table, subset="age >= 18", **options)
    adults = table[table.age >= 18]
    boxes, sentence = told(fit, unit="visits")
    assert [text.split("\n")[1] for text, _ in boxes] == [
        "(400 records of 100 patients)",
        f"({len(adults)} records of {adults.patient.nunique()} patients)",
        f"({adults.x.count()} visits of {adults.patient.nunique()} patients)",
    ]
    assert f"left {adults.x.count()} visits of {adults.patient.nunique()} patients for" in sentence
    assert (
        f"환자 {adults.patient.nunique()}명의 {adults.x.count()}건을 분석"
        in told(fit, lang="ko", unit="건")[1]
    )


@pytest.mark.parametrize("codes", [["Placebo", "Aspirin"], [0, 1]])
def test_a_trials_diagram_divides_by_arm(codes):
    table = visits().assign(drug=lambda t: pd.Series(np.resize(codes, 400)).mask(t.index % 50 == 13))
    labels = {"drug[0]": "Placebo", "drug[1]": "Aspirin"} if codes[0] == 0 else {}
    fit = lr.fit("died ~ drug + x", table, study="trial", exposure="drug", subset="age >= 18", labels=labels)
    adults, last = table[table.age >= 18], flow_chart(context_of(fit._model, {})).stages[-1]
    assert last.excluded == [f"Excluded for missing data (n = {adults.drug.isna().sum()})"]
    for branch, name, code in zip(last.branches, ["Aspirin", "Placebo"], codes[::-1], strict=True):
        arm = adults[adults.drug == code]
        assert branch == [
            f"{name}\n(n = {len(arm)})",
            f"Excluded for missing data (n = {arm.x.isna().sum()})",
            f"Included in the analysis\n(n = {arm.x.count()})\nDied (n = {arm.dropna().died.sum()})",
        ]


def test_a_case_control_study_has_cases_and_controls():
    boxes, sentence = told(lr.fit("case ~ spontaneous", "examples/infert.csv", matched="set"), unit="women")
    assert sentence == "The analysis included 83 cases and 165 controls in 83 matched sets."
    assert "83 cases and 165 controls" in boxes[-1][0]


@pytest.mark.parametrize(
    ("cluster", "phrase", "are_people"),
    [
        (["id"], "of 100 participants", False),
        (["hospital_id"], "in 100 hospitals", True),
        (["doctor_id"], "in 100 clusters", False),
        (["site", "patient_no"], "of 100 patients", False),
    ],
)
def test_groups_are_named_only_as_far_as_their_column_says(cluster, phrase, are_people):
    table = visits()
    fit = lr.fit("died ~ vent", table.assign(**dict.fromkeys(cluster, table.patient)), cluster=cluster)
    assert told(fit, unit="rows")[1] == f"The analysis included 400 rows {phrase}."
    assert rows_are_people(context_of(fit._model, {})) == are_people


@pytest.mark.parametrize("condition", ["preg == 0", "preg != 1", "not preg"])
def test_a_criterion_on_zeros_and_ones_outside_the_formula_is_a_yes_or_no(condition):
    table = visits().assign(preg=lambda t: (t.index % 10 == 0) * 1)
    boxes, _ = told(lr.fit("died ~ vent", table, subset=condition, labels={"preg": "Pregnancy"}))
    assert (boxes[0][1], boxes[1][0]) == (["Excluded: pregnancy (n = 40)"], "No pregnancy\n(n = 360)")


@pytest.mark.parametrize("role", ["counts", "trials"])
def test_rows_that_stand_for_several_people_still_add_up(role):
    table = visits().assign(k=lambda t: 1 + t.index % 3)
    used = table.dropna(subset="x")
    boxes, sentence = told(lr.fit("died ~ x", table, **{role: "k"}), unit="patients")
    left = f"{len(used)} records representing {used.k.sum()} patients"
    assert sentence == f"Of 400 records, {400 - len(used)} had missing data, which left {left} for analysis."
    assert left in boxes[-1][0]
