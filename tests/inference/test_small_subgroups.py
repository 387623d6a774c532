"""A subgroup with too few events for a sandwich has no ratio, and is left out of the test."""

import numpy as np
import pandas as pd
import pytest

import logit_report as lr

SURVEY = {"weights": "weight", "strata": "stratum", "cluster": "unit"}
FIGURES = ["odds_ratio", "conf_low", "conf_high", "p_value"]


def wards(**events):
    """Each ward has 120 rows, spread over all 30 sampling units, and so many events."""
    rng, size = np.random.default_rng(0), 120 * len(events)
    table = pd.DataFrame({"ward": np.repeat(list(events), 120), "unit": np.arange(size) % 30})
    return table.assign(
        y=np.concatenate([rng.permutation(120) < count for count in events.values()]).astype(int),
        x=rng.normal(size=size),
        weight=rng.lognormal(0, 0.5, size),
        stratum=table["unit"] // 2,
    )


def fitted(table, **options):
    return lr.fit("y ~ x", table, exposure="x", subgroups=["ward"], **options)


@pytest.mark.parametrize(
    ("options", "is_withheld"),
    [
        (SURVEY, True),
        ({"weights": "weight"}, True),
        ({"cluster": "unit", "cov": "CR1"}, True),
        ({"cov": "HC0"}, True),
        ({"cov": "HC1"}, True),
        ({"cov": "HC3"}, False),
        ({"cluster": "unit"}, False),
        ({}, False),
    ],
)
def test_a_plain_sandwich_needs_fifteen_of_each_outcome(options, is_withheld):
    found = fitted(wards(a=15, b=105, c=14, d=106), **options).subgroups()
    assert found[FIGURES].isna().to_numpy().tolist() == [[False] * 4] * 2 + [[is_withheld] * 4] * 2


def test_the_interaction_is_that_of_the_other_subgroups():
    table = wards(a=40, b=30, c=14)
    others = lr.fit("y ~ x * ward", table, subset="ward != 'c'", **SURVEY).coefficients()
    found = fitted(table, **SURVEY).subgroups()
    assert found["p_interaction"][0] == pytest.approx(others["p_value"].iloc[-1], rel=1e-6)
    assert fitted(wards(a=40, c=14), **SURVEY).subgroups()["p_interaction"].isna().all()


def test_the_table_gives_the_reason_and_the_limit_of_its_design():
    for options, fewest in ((SURVEY, 15), ({}, 5)):
        (table,) = fitted(wards(a=40, b=30, c=fewest - 1), **options).table("subgroups").document.tables
        assert table.rows[-1].cells[1].text == "too small"
        assert f"fewer than {fewest} of either outcome" in table.notes[0]
        assert "left out of the test of interaction" in table.notes[0]
