"""Refusals, pickles and copies, as a notebook meets them."""

import copy
import pickle

import dask.dataframe as dd
import pytest
from pandas.testing import assert_frame_equal
from samples import DATA, read, sample
from travelling import model, new_rows, reloaded

import logit_report as lr


def test_a_refusal_shows_the_callers_line_and_the_message():
    with pytest.raises(lr.LogitReportError) as caught:
        lr.fit("low ~ agee", DATA / "birthwt.csv")
    line, message = caught.value._render_traceback_()
    assert line.endswith('lr.fit("low ~ agee", DATA / "birthwt.csv")')
    assert message == f"{type(caught.value).__name__}: {caught.value}"


@pytest.mark.parametrize("kind", ["splines", "expressions", "random_empty", "pooled", "matched"])
def test_fits_and_their_tables_pickle(tmp_path, kind):
    for fit in (model(kind), reloaded(model(kind), tmp_path)):
        text = str(fit)
        again = pickle.loads(pickle.dumps(fit))
        assert str(again) == str(pickle.loads(pickle.dumps(fit.table()))) == text
        if not kind.startswith("matched"):
            assert_frame_equal(again.predict(new_rows()), fit.predict(new_rows()))


def test_a_comparison_pickles_after_it_has_been_shown():
    comparison = lr.compare(sample("binary"), sample("interaction"))
    text = str(comparison)
    assert str(pickle.loads(pickle.dumps(comparison))) == text


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_fit_whose_rows_are_elsewhere_points_to_save(on_dask):
    data = dd.from_pandas(read("birthwt"), npartitions=2) if on_dask else DATA / "birthwt.csv"
    fit = lr.fit("low ~ age", data, memory="1kB")
    for holder in (fit, lr.compare(fit, fit)):
        with pytest.raises(lr.LogitReportError, match=r"cannot be pickled.*save\(\)"):
            pickle.dumps(holder)
    assert copy.copy(fit) is copy.deepcopy(fit) is fit
    assert str(pickle.loads(pickle.dumps(fit.table()))) == str(fit)
