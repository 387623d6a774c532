"""rcs, quantiles and cut against R's glm, quantile and cut, and Hmisc's rcspline.eval and wtd.quantile."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from clean_table import assert_matches, assert_refused
from numpy.testing import assert_allclose, assert_array_equal
from samples import ROOT

import logit_report as lr
from logit_report.blocks.quantiles import Distribution
from logit_report.blocks.rows import Rows
from logit_report.blocks.sources import Memory
from logit_report.formula.bases import RestrictedCubicSpline, nonlinear_contrasts
from logit_report.formula.learnt import bands_of, curve_of

BIRTHS = pd.read_csv(ROOT / "examples" / "birthwt.csv")
ALL_THREE = "low ~ rcs(lwt, 4) + quantiles(age, 3) + cut(lwt, [120]):smoke"


def learnt(term, data=BIRTHS, **options):
    node = lr.fit(f"low ~ {term}", data, **options)._model.design.factors[0].expression.node
    return curve_of(node) or bands_of(node)


@pytest.mark.parametrize(
    ("term", "estimates", "errors"),
    [
        (
            "rcs(lwt, 4)",
            [5.46512621657, -0.0571903028171, 0.246965236045, -0.628538073042],
            [3.10770177121, 0.0299848455642, 0.200145710863, 0.556164178308],
        ),
        (
            "rcs(age, [18, 23, 30])",
            [-1.42364582629, 0.0427523620208, -0.146592172286],
            [1.55352632274, 0.0774771877568, 0.11189881071],
        ),
        (
            "quantiles(lwt, 4)",
            [-0.113328685307, -1.08059378317, -0.928125189521, -0.957112726394],
            [0.275162289775, 0.453891304188, 0.434119089368, 0.433150144429],
        ),
        (
            "cut(age, [20, 25, 30])",
            [-0.875468737354, 0.310154928304, 0.287682072452, -0.873731117455],
            [0.307318148576, 0.396448883428, 0.4451383472, 0.622834412436],
        ),
    ],
)
def test_fits_are_those_of_r(term, estimates, errors):
    found = lr.fit(f"low ~ {term}", BIRTHS).coefficients()
    assert_allclose(found["estimate"], estimates, rtol=1e-5)
    assert_allclose(found["std_error"], errors, rtol=1e-6)


@pytest.mark.parametrize(
    "knots",
    [
        [99.6, 121, 170],
        [94.4, 115, 130.2, 188.2],
        [94.4, 110, 121, 137.3, 188.2],
        [94.4, 110, 120, 130, 145.8, 188.2],
        [90, 105, 115, 121, 131.766666667, 153.533333333, 205.9],
    ],
)
def test_default_knots_are_those_of_hmisc(knots):
    assert_allclose(learnt(f"rcs(lwt, {len(knots)})").knots, knots, rtol=1e-10)


def test_the_spline_and_its_slope_beyond_the_knots():
    spline, x = RestrictedCubicSpline((90, 110, 140, 190)), np.array([50.0, 100, 130, 190, 200, 1000])
    assert_allclose(spline(x), [x, [0, 0.1, 6.4, 75, 90, 1290], [0, 0, 0.8, 31.2, 38.4, 614.4]], rtol=1e-12)
    differences = (spline(x + 1e-4) - spline(x - 1e-4)) / 2e-4
    assert_allclose(spline(x + 1e-100j).imag * 1e100, differences, rtol=1e-6)


def test_the_wald_test_of_the_bends_is_that_of_r():
    fit = lr.fit("low ~ rcs(lwt, 4)", BIRTHS)
    rows = nonlinear_contrasts(learnt("rcs(lwt, 4)").basis)
    bends = rows @ fit.coefficients()["estimate"].to_numpy()[1:]
    covariance = rows @ fit.covariance().to_numpy()[1:, 1:] @ rows.T
    assert bends @ np.linalg.solve(covariance, bends) == pytest.approx(2.35409195535, rel=1e-5)


def test_sampling_weights_count_as_in_hmisc_but_not_for_the_other_transforms():
    survey = BIRTHS.assign(x=BIRTHS.lwt + BIRTHS.age / 40, w=1 + (BIRTHS.age % 7) ** 2 / 3, same=0.1)
    assert_allclose(learnt("quantiles(x, 4)", survey, weights="w").cut_points, [110.45, 121.5, 148.45])
    assert_allclose(learnt("rcs(x, 4)", survey, weights="w").knots, [91.935, 117.79, 132.8, 188.825])
    assert_allclose(learnt("quantiles(x, 4)", survey, weights="same").cut_points, [110.575, 121.8, 140.725])
    assert learnt("bs(x, df=5)", survey, weights="w") == learnt("bs(x, df=5)", survey)


@pytest.mark.parametrize("seed", range(20))
def test_quantiles_of_blocks_are_those_of_repeated_values(seed):
    random = np.random.default_rng(seed)
    size = random.integers(3, 3000)
    x = (random.standard_cauchy(size) ** 3).round(random.integers(0, 9))
    frequency, shares = random.integers(1, 4, size), np.linspace(0, 1, 41)
    rows = Rows({"x": x}, np.arange(size), np.zeros(size), frequency * 1.0, frequency * random.random())
    blocks = Memory([rows.take(part) for part in np.array_split(np.arange(size), 3)])
    found = Distribution(blocks, lambda rows: rows.columns["x"]).weighted_quantiles(shares)
    assert_allclose(found, np.quantile(np.repeat(x, frequency), shares), rtol=1e-9, atol=1e-12)


def test_a_quantile_that_is_one_of_the_values_is_exactly_that():
    x = np.arange(91.0)  # 0.7 × 90 is 62.99999999999999 in floating point
    source = Memory([Rows({"x": x}, np.arange(91), np.zeros(91))])
    found = Distribution(source, lambda rows: rows.columns["x"]).weighted_quantiles(np.arange(11) / 10)
    assert_array_equal(found, np.arange(0, 91, 9))


def test_counts_equal_repeated_rows():
    counts = BIRTHS.age % 3
    counted = lr.fit(ALL_THREE, BIRTHS.assign(n=counts), counts="n")
    repeated = lr.fit(ALL_THREE, BIRTHS.loc[BIRTHS.index.repeat(counts)].reset_index(drop=True))
    assert_allclose(counted.predict(BIRTHS), repeated.predict(BIRTHS), atol=1e-6)


@pytest.mark.parametrize("source", ["file", "dask"])
def test_rows_outside_memory(source, tmp_path):
    BIRTHS.to_csv(tmp_path / "births.csv", index=False)
    data = dd.from_pandas(BIRTHS, npartitions=3) if source == "dask" else tmp_path / "births.csv"
    fit = lr.fit(ALL_THREE, data, memory="1KB")
    assert not fit._model.blocks.resident
    assert_allclose(fit.predict(BIRTHS), lr.fit(ALL_THREE, BIRTHS).predict(BIRTHS), atol=1e-6)


@pytest.mark.parametrize(
    ("term", "options"),
    [
        ("cut(age, [20, 25], reference='20 to <25')", {}),
        ("C(cut(age, [25, 20]), Treatment('20 to <25'))", {}),
        ("C(cut(age, [20, 25]), levels=['20 to <25', '<20', '≥25'])", {}),
        ("cut(age, [20, 25])", {"reference": {"cut(age, [20, 25])": "20 to <25"}}),
    ],
)
def test_bands_take_a_reference_and_interact(term, options):
    fit = lr.fit(f"low ~ {term} * smoke", BIRTHS, **options)
    by_hand = BIRTHS.assign(band=np.select([BIRTHS.age < 20, BIRTHS.age >= 25], ["b", "c"], "a"))
    assert_matches(fit, "low ~ band * smoke", by_hand, names=False)
    assert fit.coefficients()["term"][2].endswith("[T.≥25]")


def test_predictions_reuse_the_cut_points():
    found = lr.fit("low ~ quantiles(lwt, 4)", BIRTHS).predict({"lwt": [1, 110, 110.01, 999]})[1]
    risks = BIRTHS.low.groupby(pd.cut(BIRTHS.lwt, [0, 110, 121, 140, 999], labels=False)).mean()
    assert_allclose(found, risks[[0, 0, 1, 3]], rtol=1e-6)


def test_a_32_bit_value_is_cut_as_it_was_typed():
    narrow = BIRTHS.assign(x=(BIRTHS.age / 10).astype("float32"))  # 2.3 becomes 2.2999999523
    assert_matches(lr.fit("low ~ cut(x, [2.3])", narrow), "low ~ I(age >= 23)", BIRTHS, names=False)


@pytest.mark.parametrize(
    ("low", "high", "levels", "cut_points"),
    [(110, 188, ("Q1-Q2", "Q3", "Q4"), (110, 141)), (0, 120, ("Q1", "Q2", "Q3-Q4"), (47, 94))],
)
def test_a_group_that_ties_empty_joins_the_one_below(low, high, levels, cut_points):
    bands = learnt(
        "quantiles(x, 4)", BIRTHS.assign(x=np.random.default_rng(1).permutation(189).clip(low, high))
    )
    assert (bands.levels, bands.cut_points) == (levels, cut_points)


@pytest.mark.parametrize(("floor", "knots"), [(100, [100, 122.2, 178.6]), (158, [161, 173, 185])])
def test_tied_knots(floor, knots):
    tied = BIRTHS.assign(x=np.random.default_rng(1).permutation(189).clip(floor))
    assert_allclose(learnt("rcs(x, 4)", tied).knots, knots)


def test_a_curve_describes_itself():
    curve = learnt("rcs(log(lwt), 3, reference=120)")
    assert (curve.kind, curve.variable, curve.is_of_column, curve.reference) == ("rcs", "lwt", False, 120)
    curve = learnt("bs(lwt, df=4)")
    assert (curve.kind, curve.knots, curve.is_of_column, curve.reference) == (
        "bs",
        (80, 121, 250),
        True,
        None,
    )


@pytest.mark.parametrize(
    ("term", "words"),
    [
        *((term, "from 3 to 7") for term in ["rcs(age)", "rcs(age, 2)", "rcs(age, 8)", "rcs(age, 4.5)"]),
        ("rcs(age, [20, 20, 30])", "different knots"),
        ("rcs(age, [0.1, 0.5, 0.9])", "from 14 to 45"),
        ("rcs(ht, 3)", "3 different values"),
        ("rcs(age, 4, reference=250)", "14 to 45"),
        ("rcs(age / lwt, 4, reference=0.2)", "one column"),
        ("rcs(race, 4)", "needs numbers"),
        ("quantiles(age, 1)", "from 2 to 100"),
        ("quantiles(1 - ht, 4)", "one group"),
        ("quantiles(age, 4, reference='Q5')", "'Q4'"),
        ("C(quantiles(age, 4, reference='Q2'), Treatment('Q3'))", "twice"),
        ("cut(age, 4)", "list of cut points"),
        ("cut(age, [20, 20])", "different cut points"),
        ("cut(age, ['20'])", "not a finite number"),
        ("cut(log(age - 14), [1])", "no finite value"),
        ("log(cut(age, [20]))", "outermost"),
    ],
)
def test_refusals(term, words):
    assert_refused([words], f"low ~ {term}", BIRTHS)
