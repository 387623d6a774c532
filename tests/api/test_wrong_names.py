"""A name from another library, or a misspelt one, is answered with ours."""

import inspect
import re

import pytest
from samples import ROOT, sample

import logit_report as lr
from logit_report.api.other_names import OURS
from logit_report.options import Options


@pytest.mark.parametrize("name", OURS)
def test_a_name_from_statsmodels_or_scikit_learn_gets_advice_that_runs(name):
    fit = sample("binary")
    with pytest.raises(AttributeError, match="Use ") as refusal:
        getattr(fit, name)
    for advice in re.findall(r"fit\.\w+(?:\([\w=]*\)(?:\[.*\])?)?", str(refusal.value)):
        assert eval(advice) is not None


def test_a_misspelt_method_gets_the_nearest():
    with pytest.raises(AttributeError, match="Did you mean 'odds_ratios'"):
        sample("binary").oddsratios()


PUBLIC = [getattr(lr, name) for name in lr.__all__]
METHODS = {
    method: None
    for owner in (lr.Fit, lr.Comparison, lr.Evaluation, lr.Output)
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_") and len(inspect.signature(method).parameters) > 1
}


@pytest.mark.parametrize(
    "function", [*filter(inspect.isfunction, PUBLIC), *METHODS], ids=lambda each: each.__qualname__
)
def test_every_function_answers_an_unknown_keyword_with_the_nearest(function):
    *_, last = inspect.signature(function).parameters
    with pytest.raises(lr.LogitReportError, match=f"no option '{last}x'. Did you mean '{last}'"):
        function(**{f"{last}x": 1})


def test_an_option_in_the_wrong_call_is_sent_to_the_right_one():
    with pytest.raises(TypeError, match=r"pass it to fit\(\)"):
        sample("binary").table(labels={})
    with pytest.raises(TypeError, match=r"table\(\), report\(\)"):
        lr.fit("y ~ x", {}, lang="ko")


def test_the_package_asks_its_options_only_for_attributes_that_they_have():
    """`Options` is built from the declarations, so mypy cannot check this."""
    code = "".join(path.read_text("utf-8") for path in (ROOT / "logit_report").rglob("*.py"))
    asked = set(re.findall(r'(?<!logit_report\.)(?<!")\boptions\.([a-z_]+)', code))
    assert len(asked) > 30 and asked - {*dir(Options()), *dir(dict)} == set()  # Some are keywords.
