"""Advice about a formula works when it is pasted, and the commonest mistakes are worded in Korean too."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logit_report as lr
from logit_report.formula.parser import parse, quoted
from logit_report.support.questions import QuestionError

RNG = np.random.default_rng(0)
AWKWARD = ["blood pressure", "LDL-C", "BMI (kg/m2)", "나이(세)", "a/z", "Crohn's score"]
TABLE = pd.DataFrame({name: RNG.uniform(1, 5, 120) for name in ["a", "b", "c", *AWKWARD]}).assign(
    y=np.arange(120) % 2, k=RNG.integers(3, size=120), set=np.arange(120) // 2, g=RNG.choice(["u", "v"], 120)
)


def mistake(formula, **options):
    with pytest.raises(QuestionError) as raised:
        lr.fit(formula, TABLE, **options)
    english, korean = str(raised.value), raised.value.worded("ko")
    assert "`" not in english + korean and re.search("(니다|세요)", korean) and "Cannot" not in korean
    return english


@pytest.mark.parametrize("name", AWKWARD)
def test_a_bare_name_gets_the_whole_corrected_formula(name):
    corrected = mistake(f"y ~ b + {name} + k").partition("formula as: ")[2]
    assert shlex.split(f'"{corrected}"') == [corrected]
    assert lr.fit(corrected, TABLE).coefficients()["term"].tolist()[1:] == ["b", name, "k"]
    assert lr.fit("y ~ b", TABLE, subset=f"{quoted(name)} > 2 & g == 'u'").statistics()["nobs"] == np.sum(
        (TABLE[name] > 2) & (TABLE.g == "u")
    )


@pytest.mark.parametrize(
    ("term", "advised"),
    [
        ("as.factor(k)", "C(k)"),
        ("ns(Q('blood pressure'), df=3)", "rcs(Q('blood pressure'), 4)"),
        ("rowMeans(a, b, c)", "mean(a, b, c)"),
        ("MEAN(a, b, c)", None),
        ("ifelse(a > 2, 1, 0)", "where(a > 2, 1, 0)"),
        ("pd.qcut(a, 4)", "quantiles(a, 4)"),
        ("g.isin(['u'])", "I(g in ['u'])"),
        ("a.between(2, 3)", "I(2 <= a <= 3)"),
        ("LN(a)", "log(a)"),
    ],
)
def test_another_programs_function_is_translated(term, advised):
    message = mistake(f"y ~ {term}")
    if advised:
        assert message.endswith(f"Write {advised} instead.")
        lr.fit(f"y ~ {advised}", TABLE)
    else:
        assert "Did you mean 'mean'?" in message


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ a + strata(set)", "give matched='set'."),
        ("y ~ a + cluster(set)", "give cluster='set'."),
        ("y ~ a + offset(log(b))", "Add log(b) to the data"),
        ("cbind(y, k) ~ a", "Write y ~ ..."),
        ("y ~ relevel(g, 'v')", "reference="),
        ("Surv(a, y) ~ b", "survival"),
        ("y ~ mean(a)", "center(a)"),
        ("y = a + b", "one ~"),
        ("y ~ a, b", "with +"),
        ("y ~ a b", "Put + between"),
        ("y ~ log(a + b", "bracket"),
        ("y ~ a > 2", "inside I()"),
        ("y ~ a^2", "I(a**2)"),
        ("y ~ a - b", "I(a - b)"),
        ("y ~ a + y", "both sides"),
        ("y ~ log(g)", "holds text"),
        ("y ~ a + (b | set)", "no random slopes"),
        *(
            (hole, "the shell has removed it")
            for hole in ("y ~  + a", "y ~ a +  + b", "y ~ a + ", "y ~ a *  + b")
        ),
    ],
)
def test_common_mistakes(formula, advice):
    assert advice in mistake(formula)


def test_only_a_slip_gets_a_nearest_function():
    assert "Did you mean 'log'?" in mistake("y ~ lgo(a)")
    assert "Did you mean" not in mistake("y ~ start(a)") + mistake("y ~ rank(a)")


@pytest.mark.parametrize(
    ("subset", "advice"),
    [
        ("g = 'u'", "Write =="),
        ("k == 'F'", "'k', which holds numbers"),
        ("a.notnull()", "notna(a)"),
        ("!is.na(a)", "notna(x)"),
    ],
)
def test_common_mistakes_in_a_condition(subset, advice):
    assert advice in mistake("y ~ a", subset=subset)


@pytest.mark.parametrize("function", ["mean", "sum"])
def test_a_scale_score_is_the_column_that_pandas_would_make(function):
    table = TABLE.assign(a=TABLE.a.mask(TABLE.index < 7))
    score = table[["a", "b"]].assign(c=6 - table.c).agg(function, axis=1, skipna=False)
    fit, plain = lr.fit(f"y ~ {function}(a, b, 6 - c) + k", table), lr.fit("y ~ s + k", table.assign(s=score))
    assert_allclose(fit.coefficients().iloc[:, 1:], plain.coefficients().iloc[:, 1:], rtol=1e-6)
    assert_allclose(fit.predict(table), plain.predict(), rtol=1e-6)


@pytest.mark.parametrize(
    "terms", ["C(k) + log(a) + a + C( k )", "I((a + 1) * 2) + cut(b, [2, 3]) + I(g == 'u+)')"]
)
def test_a_plain_sum_is_read_as_formulaic_reads_it(terms):
    short, long = (parse(f"y ~ {text}", {}) for text in (terms, f"1 + {terms}"))
    assert [[part.name for part in term] for term in short.terms] == [
        [p.name for p in term] for term in long.terms
    ]


def test_a_plain_sum_does_not_import_formulaic():
    script = (
        "import sys; from logit_report.formula import arithmetic, parser;"
        "parser.parse('y ~ a + C(k) + rcs(b, 4)', {}); assert 'formulaic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
