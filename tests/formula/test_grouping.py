"""A random intercept is taken out of the formula, and the rest reads as it would alone."""

from dataclasses import replace

import pytest

from logit_report import LogitReportError
from logit_report.formula.parser import parse


def summary(formula):
    return [[part.name for part in term] for term in formula.terms], formula.intercept, set(formula.mentioned)


@pytest.mark.parametrize(
    ("text", "rest", "group"),
    [
        ("y ~ x + (1 | site)", "y ~ x", "site"),
        ("y~(1|site)+x*z", "y ~ x*z", "site"),
        ("y ~ x +\n (  1 |\t`study site` ) + z", "y ~ x + z", "study site"),
        ("y ~ (1 | 병원)", "y ~ 1", "병원"),
        ("y ~ 0 + x + (1 | site)", "y ~ 0 + x", "site"),
        ("y ~ (1 | site) - 1 + x", "y ~ x - 1", "site"),
        ("y ~ x + (1 | site) - 1", "y ~ x - 1", "site"),
        ("y ~ x:site + (1 | site)", "y ~ x:site", "site"),
        ("y ~ I((a > 1) | b) + (1 | `a|b`)", "y ~ I((a > 1) | b)", "a|b"),
        ("y ~ I(g == '(1 | s') + (1 | site)", "y ~ I(g == '(1 | s')", "site"),
        ("y ~ (x + I(a | b)):z + {a | c}", "y ~ (x + I(a | b)):z + {a | c}", None),
    ],
)
def test_the_rest_is_unchanged(text, rest, group):
    formula = parse(text, {})
    assert (formula.group, formula.text) == (group, text)
    assert summary(formula) == summary(parse(rest, {}))


def test_the_dot_leaves_the_group_out():
    formula = parse("y ~ . + (1 | site)", {}, ["x", "site", "z"])
    assert formula == replace(parse("y ~ x + z", {}), text=formula.text, group="site")


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("(x | site)", "no random slopes"),
        ("(1 + x | site)", "no random slopes"),
        ("(1 | site) + (0 + x | site)", "no random slopes"),
        ("(1 || site)", "one bar"),
        ("(1 | site / ward)", "nested or crossed"),
        ("(1 | site:ward)", "nested or crossed"),
        ("(1 | site) + (1 | ward)", "only one"),
        ("(1 | C(site))", "just a column’s name"),
        ("(1 | study site)", "study site"),
        ("x | site", "by itself"),
        ("x * (1 | site)", "by itself"),
        ("x - (1 | site)", "by itself"),
        ("(x + (1 | site)):z", "by itself"),
        ("(1 | y)", "cannot be the group"),
        ("(1 | .)", "cannot be the group"),
        ("(1 | site", "Cannot read"),
    ],
)
def test_refusals(terms, words):
    with pytest.raises(LogitReportError, match=words):
        parse(f"y ~ {terms}", {})
