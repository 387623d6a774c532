"""Crude odds ratios that come without a refit are those of the variable's own model."""

import numpy as np
import pandas as pd
import pytest

import logit_report as lr
from logit_report.inference.estimates.contrasts import estimate_comparisons, standard_comparisons
from logit_report.inference.estimates.crude import without_refits
from logit_report.inference.estimates.predictors import displayed


def table(outcomes, rows=90):
    """Level d has only the first outcome, and e only the last."""
    random = np.random.default_rng(outcomes)
    g, x = random.choice(list("abcde"), rows), random.normal(size=rows)
    y = np.digitize(x + random.logistic(size=rows), [0, 1][: outcomes - 1])
    y = np.select([g == "d", g == "e"], [0, outcomes - 1], y)
    columns = {"g": g, "h": random.integers(2, size=rows), "x": 2000 + 1e3 * x, "skewed": np.exp(2 * x)}
    return pd.DataFrame({"y": y, **columns, "n": random.integers(1, 4, rows), "shift": x**2 / 4})


def compare(terms, data, interval, **options):
    """The names of the variables that needed no refit."""
    model = lr.fit(f"y ~ {terms}", data, **options)._model
    comparisons = {predictor: standard_comparisons(model, predictor) for predictor in displayed(model)}
    with np.errstate(all="ignore"):
        found = without_refits(model, comparisons, 0.9, interval)
        for predictor, columns in found.items():
            own = lr.fit(f"y ~ {predictor.name}", data, **options)._model
            expected, profiled = (
                estimate_comparisons(own, comparisons[predictor], 0.9, kind) for kind in (interval, "profile")
            )
            infinite = np.isinf(expected.estimate)
            expected[infinite] = profiled[infinite]
            pd.testing.assert_frame_equal(pd.DataFrame(columns), expected, rtol=2e-6, atol=1e-9)
    return {predictor.name for predictor in found}


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize("reference", ["a", "d"])
@pytest.mark.parametrize(("method", "interval"), [("mle", "wald"), ("mle", "profile"), ("firth", "profile")])
def test_a_factor_needs_only_its_counts(outcomes, reference, method, interval):
    options = {"counts": "n", "reference": {"g": reference}} | (
        {"method": method} if method == "firth" else {}
    )
    assert compare("g", table(outcomes), interval, **options) == {"g"}


@pytest.mark.parametrize("options", [{}, {"counts": "n"}, {"offset": "shift"}])
def test_measurements_are_fitted_side_by_side(options):
    assert compare("x + skewed + h", table(2), "wald", **options) >= {"x", "skewed"}


def test_a_large_table_starts_from_a_sample():
    assert compare("x + h", table(2, rows=210_000), "wald") == {"x", "h"}


def test_what_separates_interacts_or_has_a_design_is_left_to_a_refit():
    data = table(2).assign(split=lambda d: d.y + d["shift"] / 100, tied=lambda d: d.y * d.n * (d.h + 1) * d.h)
    assert compare("x + split + tied + skewed * h", data, "wald") == {"x"}
    assert not compare("x + h", data, "wald", cov="HC3")
    assert not compare("x + h", data, "wald", weights="n", confirmed=["n"])
