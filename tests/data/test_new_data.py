"""New rows, coded as the fitted ones were."""

import numpy as np
import pytest
from clean_table import clean_table

import logit_report as lr
from logit_report.blocks.rows import Rows
from logit_report.data.new_data import read_new_data
from logit_report.data.sample.inheritance import Reading
from logit_report.data.sample.new_rows import read_observed
from logit_report.encoding.factors import with_seen_levels

TABLE = clean_table()


def observed(fit, data):
    with read_observed(data, fit._model.dataset, Reading()) as found:
        return Rows.joined(found.selected.sum(lambda some: [some.rows]))


def test_an_unseen_level_may_count_as_missing():
    model = lr.fit("y ~ x + g + C(k)", TABLE)._model
    factors = model.design.factors
    new = {"x": 5, "g": ["east", "west", "south", "south"], "k": [1, 1, 7, 2]}
    with read_new_data(new, model.dataset, unseen="missing") as (source, index):
        assert source.sum(lambda rows: with_seen_levels(factors, rows).position.tolist()) == [0, 3]
        assert len(index) == 4


def test_outcomes_keep_the_fits_coding():
    fit = lr.fit("h ~ x", TABLE, event="new", missing={"h": ["unsure"]})
    rows = observed(fit, {"x": 5, "h": ["NEW", "unsure", "old", None, "new"]})
    assert (rows.position.tolist(), rows.y.tolist(), rows.weight) == ([0, 2, 4], [1, 0, 1], None)
    assert observed(lr.fit("I(k > 2) ~ x", TABLE), {"x": 5, "k": [9, 1]}).y.tolist() == [1, 0]
    with pytest.raises(lr.LogitReportError, match=r"Row 2.*'y' is 2"):
        observed(lr.fit("y ~ x", TABLE), {"x": 5, "y": [0, 2]})


def test_counts_weights_trials_and_offsets():
    fit = lr.fit("y ~ x", TABLE, counts="k", weights="income", offset="z")
    rows = observed(fit, TABLE)
    np.testing.assert_array_equal(
        [rows.frequency, rows.weight, rows.offset], [TABLE.k, TABLE.k * TABLE.income, TABLE.z]
    )
    assert observed(fit, TABLE[["y", "x", "z"]]).weight is None
    rows = observed(lr.fit("y ~ x", TABLE, trials="k"), {"x": 5, "y": [2, 0], "k": [5, 4]})
    assert (rows.y.tolist(), rows.frequency.tolist()) == ([0, 1, 0], [3, 2, 4])
