"""Separation, collinearity and bad scaling: the right answer, explained in the data's terms."""

import formulaic
import numpy as np
import pandas as pd
import pytest
from brute_force import BruteForce, change_of_basis, independent_columns
from scipy.special import logit
from scipy.stats import chi2

import logit_report as lr
from logit_report.inference.estimates.explanations import aliasing_notes, separation_notes
from logit_report.inference.estimates.predictors import variables_of

TERMS = ["x", "x + z", "g + x", "g * h", "g * x", "g + h + x + z", "h * x + z", "0 + g + x"]
TERMS += ["x + z + total + h", "x + I(x**2) + h", "x * z"]
SCALES = [(0, 1), (2000, 1), (0, 2.0**-33), (1.7e12, 2.0**24), (0, 2.0**30)]  # origin and unit of x
ANSWERS = [
    "covariance",
    "contrasts",
    "marginal_effects",
    "performance",
    "vif",
    "linearity",
    "influence",
    "dfbetas",
]


class RandomCase:
    """A small table that is separated more often than not, fitted by the package and by brute force."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.terms, rows = TERMS[seed % len(TERMS)], random.integers(12, 50)
        fineness = random.choice([1, 4, 128])  # coarse values tie on the boundary
        x, z = np.round(random.normal(size=(2, rows)) * 2 * fineness) / fineness
        g = np.append(["a", "b"], random.choice(list("abcd"), rows - 2, p=random.dirichlet([2] * 4)))
        tame = pd.DataFrame({"x": x, "z": z, "h": (random.random(rows) < 0.4) * 1, "g": g})
        causes = pd.get_dummies(tame).to_numpy(float)
        effects = random.normal(size=(causes.shape[1], random.choice([2, 2, 3, 4]))) * random.choice(
            [0.3, 1, 3]
        )
        y = np.argmax(causes @ effects + random.gumbel(size=(rows, effects.shape[1])), axis=1)
        if random.random() < 0.2 or len(set(y)) < 2:
            y = np.where(x == z, random.integers(2, size=rows), x > z)
        tame["y"] = np.unique(y, return_inverse=True)[1]
        tame["shift"] = random.normal(size=rows) * (random.random() < 0.2)
        origin, unit = SCALES[random.integers(2 if self.terms in TERMS[-3:] else len(SCALES))]
        self.table = tame.assign(x=origin + unit * x, total=origin + unit * x + z)
        self.fit = lr.fit(f"y ~ {self.terms}", self.table, offset="shift")

        raw, design = (
            formulaic.model_matrix(self.terms, t).to_numpy(float)
            for t in (self.table, tame.assign(total=x + z))
        )
        kept, equations = independent_columns(design), tame.y.max()
        self.truth = BruteForce.of(design[:, kept], tame.y.to_numpy(), tame["shift"].to_numpy())
        self.contrasts = np.kron(np.eye(equations), change_of_basis(raw[:, kept], design[:, kept]))
        self.estimable = np.tile(np.isin(range(design.shape[1]), kept), equations)

    def likelihood_ratio(self, place, value):
        size = np.linalg.norm(self.contrasts[place])
        return 2 * (
            self.truth.loglik - self.truth.holding(self.contrasts[[place]] / size, [value / size]).loglik
        )


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_get_the_extended_maximum_likelihood_estimate(seed):
    case = RandomCase(seed)
    found = case.fit.coefficients()
    assert found.estimate[~case.estimable].isna().all()
    found = found[case.estimable]
    estimates, errors = np.transpose([case.truth.estimate(contrast) for contrast in case.contrasts])
    np.testing.assert_allclose(found.std_error, errors, rtol=1e-6)
    scale = np.nan_to_num(errors, nan=1)
    np.testing.assert_allclose(found.estimate / scale, estimates / scale, rtol=0, atol=1e-6)
    assert case.fit.statistics().loglik == pytest.approx(case.truth.loglik, abs=1e-8)
    probabilities = case.truth.probabilities(case.truth.coefficients)
    np.testing.assert_allclose(case.fit.predict(case.table), probabilities, atol=1e-6)


@pytest.mark.parametrize("seed", range(22))
def test_random_tables_get_profile_limits_and_every_other_answer(seed):
    case = RandomCase(seed)
    place, row = len(case.contrasts) - 1, case.fit.coefficients(interval="profile")[case.estimable].iloc[-1]
    assert row.statistic**2 == pytest.approx(case.likelihood_ratio(place, 0), abs=1e-6)
    for side, limit in ((-np.inf, row.conf_low), (np.inf, row.conf_high)):
        if np.isnan(row.estimate) or row.estimate == side:
            assert limit == side
        else:
            assert case.likelihood_ratio(place, limit) == pytest.approx(chi2.ppf(0.95, 1), abs=1e-5)
    for method in ANSWERS:
        getattr(case.fit, method)()
    assert bool(notes_of(case.fit)) == case.fit.separated


def notes_of(fit):
    return separation_notes(fit._model, variables_of(fit._model))


def regions(outcomes=2, rows=300):
    """Everyone in the west has outcome 0."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": random.normal(size=rows), "region": random.choice(["east", "north", "west"], rows)}
    )
    y = np.digitize(table.x + random.logistic(size=rows), [0, 1][: outcomes - 1])
    return table.assign(
        y=y * (table.region != "west"), site=np.arange(rows) % 25, weight=1 + np.arange(rows) % 3
    )


@pytest.mark.parametrize("options", [{}, {"cov": "HC0"}, {"cov": "HC3"}, {"cluster": "site"}])
@pytest.mark.parametrize(("outcomes", "ordinal"), [(2, None), (3, None), (3, [0, 1, 2])])
def test_the_rest_of_the_model_equals_the_fit_without_the_separated_level(outcomes, ordinal, options):
    table = regions(outcomes)
    whole, rest = (
        lr.fit("y ~ x + region", t, ordinal=ordinal, **options)
        for t in (table, table[table.region != "west"])
    )
    found = whole.coefficients(interval="wald" if options else "profile")
    west = found.term == "region[T.west]"
    assert (found.estimate[west] == -np.inf).all()
    expected = rest.coefficients(interval="wald" if options else "profile")
    pd.testing.assert_frame_equal(found[~west].reset_index(drop=True), expected, rtol=1e-5)
    for test in ("wald", "score"):
        assert whole.term_tests(test).statistic[0] == pytest.approx(
            rest.term_tests(test).statistic[0], rel=1e-5
        )
    assert whole.linearity().statistic[0] == pytest.approx(rest.linearity().statistic[0], rel=1e-5)
    pd.testing.assert_frame_equal(
        whole.dfbetas().dropna(axis=1).loc[rest.dfbetas().index], rest.dfbetas(), atol=1e-6
    )
    assert np.isnan(whole.term_tests().statistic[1])
    assert whole.term_tests("score").p_value[1] < 0.01
    risks = whole.adjusted_risks("region", ["west"])
    assert list(risks.risk) == ([0] if outcomes == 2 else [1, 0, 0])
    assert risks.std_error.isna().all()


@pytest.mark.parametrize("outlier", [1e4, 1e8])
def test_an_outlier_among_the_separated_rows_changes_nothing(outlier):
    table = regions()
    wild = table.assign(x=table.x.mask(table.index == (table.region == "west").idxmax(), outlier))
    pd.testing.assert_frame_equal(*(lr.fit("y ~ x + region", t).coefficients() for t in (table, wild)))


def test_one_sided_profile_limit_has_a_closed_form():
    table = pd.DataFrame({"g": ["a", "b", "b"], "y": [0, 0, 1], "n": [14, 5, 5]})
    row = lr.fit("y ~ 0 + g", table, counts="n").coefficients(interval="profile").iloc[0]
    assert row.estimate == row.conf_low == -np.inf
    assert row.conf_high == pytest.approx(logit(1 - np.exp(-chi2.ppf(0.95, 1) / 2 / 14)))


def test_an_ordinal_model_can_be_separated_at_one_cut_point():
    table = pd.DataFrame({"h": [0, 0, 1, 1], "y": [0, 1, 1, 2], "n": [6, 3, 4, 8]})
    fit = lr.fit("y ~ h", table, counts="n", ordinal=[0, 1, 2])
    found = fit.coefficients(interval="profile")
    np.testing.assert_allclose(found.estimate, [np.inf, np.log(2), np.inf])
    assert found.std_error[1] == pytest.approx(np.sqrt(1 / 6 + 1 / 3))
    assert 0 < found.conf_low[0] < found.conf_high[0] == np.inf
    np.testing.assert_allclose(fit.predict()[::2], [[2 / 3, 1 / 3, 0], [0, 1 / 3, 2 / 3]])


def test_predictions_inside_the_gap_are_undefined():
    fit = lr.fit("y ~ x", pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [0, 0, 1, 1, 1]}))
    predicted = fit.predict(pd.DataFrame({"x": [-9, 2, 2.1, 2.9, 3, 99]}))[1]
    np.testing.assert_array_equal(predicted, [0, 0, np.nan, np.nan, 1, 1])
    with pytest.raises(lr.LogitReportError, match="x diverges"):
        fit.wald_test("x = 0")
    threshold, advice = notes_of(fit)
    assert (threshold.key, threshold.fields["below"], threshold.fields["above"]) == ("threshold", 2, 3)
    assert advice.key == "use_firth"


def test_an_empty_cell_is_named():
    table = regions()
    note = notes_of(lr.fit("y ~ x + region", table))[0]
    ((predictor, code),) = note.fields["settings"]
    assert (note.key, predictor.name, predictor.levels.labels[code]) == ("cell_none", "region", "west")
    assert (note.fields["outcomes"], note.fields["count"]) == ([1], (table.region == "west").sum())


def test_a_boundary_names_only_the_measurements_that_make_it():
    random = np.random.default_rng(1)
    before, after = random.integers(5, size=(2, 200))
    y = np.where(before == after, random.integers(2, size=200), after > before)
    table = pd.DataFrame({"before": before, "after": after, "x": random.normal(size=200), "y": y})
    note = notes_of(lr.fit("y ~ before + after + x", table))[0]
    assert [predictor.name for predictor in note.fields["predictors"]] == ["before", "after"]
    assert (note.key, note.fields["count"]) == ("boundary", np.sum(before != after))


def test_redundant_columns_are_explained():
    table = regions().query("region != 'west'").assign(double=lambda d: 2 * d.x, five=5, zero=0)
    notes = aliasing_notes(lr.fit("y ~ x + double + five + zero", table)._model)
    found = [(note.key, note.fields["column"], note.fields["columns"]) for note in notes]
    assert found == [("collinear", 2, [1]), ("constant", 3, [0]), ("empty", 4, [])]


def test_nothing_is_said_about_a_cell_without_people():
    table = regions().query("region != 'west'").assign(h=lambda d: 1 * (d.site < 12) * (d.region == "east"))
    fit = lr.fit("y ~ region * h", table)
    assert list(fit.term_tests("lr").df) == [1, 1, 0]
    cells = pd.DataFrame({"region": ["east", "north", "north"], "h": [1, 0, 1]})
    shares = table.groupby(["region", "h"]).y.mean()
    np.testing.assert_allclose(fit.predict(cells)[1], [shares["east", 1], shares["north", 0], np.nan])
    assert np.isnan(fit.odds_ratio("h", 1, 0, at={"region": "north"}).odds_ratio[0])
    assert fit.marginal_effects().estimate.isna().all()


@pytest.mark.parametrize("outcomes", [2, 3])
def test_a_term_is_tested_only_for_what_the_others_cannot_supply(outcomes):
    table = regions(outcomes).query("region != 'west'").assign(ward=lambda d: d.site % 4)
    table["town"] = np.where(table.ward == 0, "zero", table.region)  # the same people as in ward 0
    whole, without = (lr.fit(f"y ~ x + {terms}", table) for terms in ("C(ward) + town", "town"))
    ward = whole.term_tests("lr").iloc[1]
    assert ward.df == 2 * (outcomes - 1)
    assert ward.statistic == pytest.approx(2 * (whole.statistics().loglik - without.statistics().loglik))
    reordered = lr.fit("y ~ x + town + C(ward)", table)
    for test in ("wald", "score"):
        assert whole.term_tests(test).statistic[1] == pytest.approx(reordered.term_tests(test).statistic[2])


@pytest.mark.parametrize("outcomes", [2, 3])
def test_a_million_rows_with_one_small_empty_cell(outcomes):
    table = regions(outcomes, rows=1_500_000 if outcomes == 2 else 150_000)
    rest = table[table.region != "west"]
    few = pd.concat([rest, table[table.region == "west"][:3]])
    found = lr.fit("y ~ x + region", few, reference={"region": "west"}).coefficients()
    expected = lr.fit("y ~ x + region", rest).coefficients()
    assert list(found.estimate[found.term != "x"]) == [-np.inf, np.inf, np.inf] * (outcomes - 1)
    figures = [frame[frame.term == "x"][["estimate", "std_error"]] for frame in (found, expected)]
    np.testing.assert_allclose(*figures, rtol=1e-6)


def test_the_variables_named_are_enough_to_separate():
    named = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(14, 4)), columns=list("abcd"))
        table["y"] = table.sum(axis=1) + random.logistic(size=14) > 0
        for note in (note for note in notes_of(lr.fit("y ~ .", table)) if note.key == "boundary"):
            named.append([predictor.name for predictor in note.fields["predictors"]])
            assert lr.fit(f"y ~ {' + '.join(named[-1])}", table).separated
    assert {len(names) for names in named} > {4}
