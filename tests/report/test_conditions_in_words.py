"""Conditions as a reader would say them."""

from functools import cache

import pytest
from studies import cohort

import logit_report as lr
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.conditions import condition_in_words
from logit_report.report.wording.names import Names

CONDITIONS = {
    "age >= 60": ("age ≥60 years", "age <60 years"),
    "60 < age": ("age >60 years", "age ≤60 years"),
    "40 <= age < 65": ("age ≥40 and <65 years", "age <40 or ≥65 years"),
    "region in ['east', 'west']": ("region east or west", "region other than east or west"),
    "smoker == 'no'": ("no smoking", "smoking"),
    "arm == 1": ("arm", "no arm"),
    "unit == 1": ("unit 1", "unit other than 1"),
    "not (age < 50 or smoker == 'yes')": ("age ≥50 years and no smoking", "age <50 years or smoking"),
    "bmi > 25 and (crp > 1 or sex == 'f')": (
        "bmi >25 and (crp >1 or sex f)",
        "bmi ≤25 or (crp ≤1 and sex other than f)",
    ),
    "crp / bmi >= 0.1": ("crp / bmi ≥ 0.1", "anything but crp / bmi ≥ 0.1"),
}


@cache
def model():
    labels = {"age": "Age (years)", "smoker": "Smoking"}
    return lr.fit("y ~ bmi + arm", cohort(), exposure="bmi", subgroups=list(CONDITIONS), labels=labels)._model


@pytest.mark.parametrize(("place", "expected"), list(enumerate(CONDITIONS.values())))
def test_a_condition_and_its_negation(place, expected):
    names, condition = Names(model(), Words()), model().dataset.subgroups[place]
    assert tuple(condition_in_words(names, condition, holds) for holds in (True, False)) == expected


def test_in_korean_a_limit_follows_its_amount():
    fit = lr.fit("y ~ bmi", cohort(), exposure="bmi", subgroups=["age >= 60"], labels={"age": "나이(세)"})
    (condition,) = fit._model.dataset.subgroups
    assert condition_in_words(Names(fit._model, Words("ko")), condition) == "나이 60세 이상"
