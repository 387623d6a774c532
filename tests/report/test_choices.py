"""A choice is honoured or refused, and never ignored in silence."""

from functools import partial

import pytest
from outputs import PLAIN_TABLES
from samples import prose, read, sample

import logit_report as lr
from logit_report.report.registry import EVALUATION_FIGURES, EVALUATION_TABLES

CHOICES = [
    {"style": "economics"},
    {"style": "textbook"},
    {"interval": "profile"},
    {"digits": 5},
    {"columns": ["crude"]},
    {"threshold": 0.3},
    {"bootstrap": 5},
    {"by": "smoke"},
    {"test": "p"},
]


def changes_or_is_refused(make, choice):
    try:
        return make(**choice) != make()
    except lr.LogitReportError as refusal:
        return f"{next(iter(choice))}=" in str(refusal)


@pytest.mark.parametrize("name", PLAIN_TABLES)
def test_a_choice_changes_a_table_or_is_refused(name):
    def make(**choice):
        return sample("binary").table(name, **choice).document

    ignored = [choice for choice in CHOICES if not changes_or_is_refused(make, choice)]
    assert not ignored


@pytest.mark.parametrize(
    "name", ["forest", "roc", "calibration", "influence", "probability:age", "curve:lwt"]
)
def test_a_choice_changes_a_figure_or_is_refused(name, monkeypatch):
    monkeypatch.setattr("logit_report.report.writers.drawing.figure", repr)

    def make(**choice):
        return sample("interaction").figure(name, **choice)

    ignored = [choice for choice in [*CHOICES, {"check": True}] if not changes_or_is_refused(make, choice)]
    assert not ignored


@pytest.mark.parametrize("style", ["default", "economics", "textbook"])
def test_a_choice_changes_a_comparison_or_is_refused(style):
    models = lr.compare(sample("intercept_only"), sample("binary"), style=style)

    def make(**choice):
        return models.table(**choice).document

    ignored = [
        choice for choice in [*CHOICES[2:], {"check": True}] if not changes_or_is_refused(make, choice)
    ]
    assert not ignored


def test_a_report_refuses_what_none_of_its_sections_honours():
    with pytest.raises(lr.LogitReportError, match=r"bootstrap=5 would change nothing.*'performance'"):
        sample("binary").report(sections=["summary", "odds_ratios"], bootstrap=5)
    with pytest.raises(lr.LogitReportError, match="columns of its own"):
        sample("binary").report(style="textbook", columns=["p"])


def test_a_paper_takes_the_choices_of_the_main_table_in_its_appendix():
    fit = lr.fit("low ~ smoke + age", read("birthwt"), exposure="smoke")
    assert "Exp(B)" in prose(fit.report(sections=["appendix"], style="textbook"))
    with pytest.raises(lr.LogitReportError, match="bootstrap="):
        fit.report(sections=["association"], bootstrap=5)


def test_a_table_states_the_verdict_of_a_check():
    assert "cross-check agrees" in prose(sample("binary").table(check=True))


def test_several_outputs_can_share_their_choices():
    assert str(sample("binary").table("fit", digits=3, bootstrap=5, strict=False)) == str(
        sample("binary").table("fit")
    )


@pytest.mark.parametrize("choice", [{"bootstrap": 5}, {"threshold": 0.3}])
def test_a_paper_refuses_the_choices_of_the_performance_unless_it_has_that_section(choice):
    fit = lr.fit("low ~ smoke + age", read("birthwt"), exposure="smoke")
    with pytest.raises(lr.LogitReportError, match="would change nothing"):
        fit.report(**choice)
    sections = ["methods", "performance"]
    assert fit.report(sections=sections, **choice).document != fit.report(sections=sections).document


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_a_crosscheck_refuses_the_choices_of_other_tables(choice):
    with pytest.raises(lr.LogitReportError, match="would change nothing in a cross-check"):
        sample("binary").crosscheck(**choice)


def test_a_choice_changes_an_evaluation_or_is_refused(monkeypatch):
    monkeypatch.setattr("logit_report.report.writers.drawing.figure", repr)
    evaluation = lr.fit("low ~ smoke + age", read("birthwt")).evaluate(read("birthwt"))

    def table(name, **choice):
        return evaluation.table(name, **choice).document

    makers = {name: partial(table, name) for name in EVALUATION_TABLES}
    makers |= {name: partial(evaluation.figure, name) for name in EVALUATION_FIGURES}
    makers["report"] = lambda **choice: str(evaluation.report(**choice))
    ignored = [
        (name, choice)
        for name, make in makers.items()
        for choice in ({"style": "economics"}, {"style": "textbook"}, {"threshold": 0.3})
        if not changes_or_is_refused(make, choice)
    ]
    assert not ignored
