"""A name from another library, or a misspelt one, is answered with ours."""

import re

import pytest
from samples import sample

from logit_report.api.other_names import OURS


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
