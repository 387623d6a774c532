"""Pooling against Rubin's rules on separate fits, and what chained equations must preserve."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import logit_report as lr

FORMULA = "y ~ x + z + g"


def complete(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rows)
    table = pd.DataFrame(
        {"z": z, "x": 0.6 * z + 0.8 * rng.normal(size=rows), "g": rng.choice(list("abc"), rows)}
    )
    table["y"] = (rng.logistic(size=rows) < table.x - z / 2 + (table.g == "c")) * 1
    return table.assign(h=np.arange(rows) % 5, psu=np.arange(rows) // 5 % 4, w=rng.lognormal(0, 0.4, rows))


def with_gaps(table):
    return table.assign(x=table.x.mask(table.index % 4 == 0), g=table.g.mask(table.index % 7 == 0))


def stack(copies=4):
    original, others = with_gaps(complete()), (complete(seed=seed) for seed in range(1, copies + 1))
    tables = [original, *(original.fillna(other) for other in others)]
    return pd.concat([table.assign(copy=number) for number, table in enumerate(tables)], ignore_index=True)


def pooled(frames, estimate, complete_df):
    values, errors = (np.array([frame[name] for frame in frames]) for name in (estimate, "std_error"))
    added = (1 + 1 / len(frames)) * values.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + added
    df = (len(frames) - 1) * (total / added) ** 2
    observed = (1 - 2 / (complete_df + 3)) * complete_df * (1 - added / total)
    return values.mean(axis=0), np.sqrt(total), 1 / (1 / df + 1 / observed), added / total


def reference_of(estimates):
    """Read each row's degrees of freedom, and the factor on its error, off its 50% and 95% intervals."""
    narrow, wide = (estimates(level).eval("(conf_high - estimate) / std_error") for level in (0.5, 0.95))

    def excess(inverse, ratio):
        return stats.t.ppf(0.975, 1 / inverse) / stats.t.ppf(0.75, 1 / inverse) - ratio

    df = np.array(
        [1 / optimize.bisect(excess, 1e-9, 1, r) if excess(1e-9, r) < 0 else np.inf for r in wide / narrow]
    )
    return df, wide.to_numpy() / stats.t.ppf(0.975, df)


def of_intercept(fit, groups=4):
    """Its weight is twice the share of its variance that would remain if the slopes were known."""
    covariance = fit.covariance().to_numpy()
    weight = min(2 / np.linalg.inv(covariance)[0, 0] / covariance[0, 0], 1)
    return (groups - 1) / weight**2, np.sqrt(1 + weight / (groups - 1))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (FORMULA, {}),
        (FORMULA, {"weights": "w", "strata": "h", "cluster": "psu"}),
        (FORMULA, {"matched": "h"}),
        (FORMULA, {"method": "firth"}),
        (FORMULA + " + (1 | psu)", {}),
        ("g ~ x + z", {}),
        ("g ~ x + z", {"ordinal": list("abc")}),
    ],
    ids=str,
)
def test_everything_is_pooled_by_rubins_rules(formula, options):
    table = stack()
    fit = lr.fit(formula, table, imputed="copy", **options)
    fits = [lr.fit(formula, table[table["copy"] == number], **options) for number in range(1, 5)]
    for method in ["coefficients"] if "matched" in options else ["coefficients", "marginal_effects"]:
        frames = [getattr(one, method)() for one in fits]
        complete_df, widening = fits[0].statistics().get("design_df", np.inf), 1
        if "|" in formula:  # What involves the intercept has degrees of freedom of its own.
            dfs, (widening, *_) = zip(*(reference_of(getattr(one, method)) for one in fits), strict=True)
            complete_df = dfs[0] if method == "coefficients" else np.min(dfs, axis=0)
            assert method != "coefficients" or (dfs[0][0], widening[0]) == pytest.approx(
                of_intercept(fits[0])
            )
        mean, error, df, _ = pooled(frames, "estimate", complete_df)
        limit = mean + stats.t.ppf(0.975, df) * widening * error
        expected = [mean, error, limit, 2 * stats.t.sf(abs(mean / error / widening), df)]
        found = getattr(fit, method)()[["estimate", "std_error", "conf_high", "p_value"]]
        assert_allclose(found.T, expected, rtol=2e-5, atol=1e-8)
    assert fit.statistics()[["nobs", "imputations"]].tolist() == [300, 4]
    assert fit.statistics()[["loglik", "aic", "lr_p_value"]].isna().all()


def test_crude_ratios_complete_cases_and_missing_information():
    table = stack()
    fit = lr.fit(FORMULA, table, imputed="copy")
    alone = lr.fit("y ~ x", table, imputed="copy").contrasts()
    assert_allclose(fit.crude().iloc[:1, 3:], alone.iloc[:, 3:], rtol=1e-6)
    found, dropped = fit.complete_cases(), lr.fit(FORMULA, table[table["copy"] == 0])
    assert_allclose(found.loc[:, "complete_odds_ratio":], dropped.contrasts().iloc[:, 3:], rtol=1e-6)
    assert set(found["complete_nobs"]) == {dropped.statistics()["nobs"]}
    frames = [lr.fit(FORMULA, table[table["copy"] == number]).coefficients()[1:] for number in range(1, 5)]
    *_, df, share = pooled(frames, "estimate", np.inf)
    increase = share / (1 - share)
    assert_allclose(found["missing_information"], (increase + 2 / (df + 3)) / (increase + 1), rtol=1e-5)
    assert fit.term_tests()["p_value"][0] == pytest.approx(fit.coefficients()["p_value"][1])


def test_the_same_seed_gives_the_same_bytes():
    table = with_gaps(complete())
    first, again, other = (
        lr.fit(FORMULA, table, impute=3, seed=seed).report(sections=["odds_ratios", "design"]).to_html()
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert table.x.isna().sum() == 75


def test_rows_without_an_outcome_are_left_out_and_the_rest_are_predicted():
    table = with_gaps(complete()).assign(y=lambda t: t.y.mask(t.index < 10))
    fit = lr.fit(FORMULA, table, impute=3)
    assert fit.statistics()["nobs"] == 290
    own, afresh = fit.predict()[1], fit.predict(table)[1]
    assert own.notna().tolist() == table.y.notna().tolist()
    assert_allclose(own[table.notna().all(axis=1)], afresh[table.notna().all(axis=1)])


def test_a_table_without_gaps_is_fitted_once():
    fit = lr.fit(FORMULA, complete(), impute=5)
    pd.testing.assert_frame_equal(fit.coefficients(), lr.fit(FORMULA, complete()).coefficients())
    assert "nothing was imputed" in fit.notes[0]


def bias(formula, table, gaps, **options):
    """The largest distance from the fit before any value was deleted, in its standard errors."""
    whole = lr.fit(formula, table, **{k: v for k, v in options.items() if k not in ("impute", "auxiliary")})
    found = lr.fit(
        formula, table.mask(pd.DataFrame(gaps).reindex(columns=table.columns, fill_value=False)), **options
    )
    return max(
        abs(found.coefficients()["estimate"] - whole.coefficients()["estimate"])
        / found.coefficients()["std_error"]
    )


@pytest.mark.parametrize(
    ("formula", "eta"),
    [
        ("y ~ x + z", lambda t: t.x - t.z / 2),
        ("y ~ x * b", lambda t: t.x * (2 * t.b - 1)),
        ("y ~ b * z", lambda t: t.z * (2 * t.b - 1)),
        ("y ~ x + I(x**2)", lambda t: t.x**2 - 1),
    ],
    ids=["straight", "number by level", "level by number", "curve"],
)
def test_imputing_removes_the_bias_of_the_complete_cases(formula, eta):
    rng, table = np.random.default_rng(5), complete(6000).drop(columns="g")
    table["b"] = rng.integers(2, size=6000)
    table["y"] = (rng.logistic(size=6000) < eta(table)) * 1
    gaps = {
        "b" if formula == "y ~ b * z" else "x": rng.random(6000) < np.where(table.y & (table.z > 0), 0.6, 0.1)
    }
    assert bias(formula, table, gaps, impute=10, auxiliary=["z"]) < 2 < 4 < bias(formula, table, gaps)


def test_an_auxiliary_column_restores_the_information():
    table = complete().assign(twin=lambda t: t.x + t.w / 100)
    table["x"] = table.x.mask(table.index % 2 == 0)
    without, helped = (lr.fit("y ~ x", table, impute=10, auxiliary=extra) for extra in (None, ["twin"]))
    lost = [fit.complete_cases()["missing_information"][0] for fit in (without, helped)]
    assert lost[1] < lost[0] / 3


def test_a_level_that_another_predictor_fixes_is_imputed_so():
    table = complete().assign(band=lambda t: np.where(t.z > 0, "high", "low"), high=lambda t: t.z > 0)
    fit = lr.fit(
        "y ~ band", table.assign(band=table.band.mask(table.index % 3 == 0)), impute=5, auxiliary=["high"]
    )
    assert_allclose(
        fit.coefficients()["estimate"], lr.fit("y ~ band", table).coefficients()["estimate"], atol=0.08
    )


def test_a_separated_level_stays_infinite():
    table = with_gaps(complete()).assign(rare=lambda t: ((t.y == 1) & (t.index % 13 == 0)) * 1)
    fit = lr.fit("y ~ x + rare", table, impute=3)
    found = fit.coefficients()
    assert found["estimate"][2] == np.inf and np.isfinite(found["std_error"][1])
    assert "separated" in fit.report().to_text()


@pytest.mark.parametrize(
    ("table", "options", "mentions"),
    [
        (stack().iloc[:-1], {"imputed": "copy"}, "In 'copy', copy 1 has 300 rows but copy 4 has 299"),
        (stack(1), {"imputed": "copy"}, "'copy' numbers 1 completed"),
        (stack(), {"imputed": "w"}, "'w' holds.*whole number"),
        (stack(), {"imputed": "copy", "impute": 5}, "Give just one"),
        (complete().assign(x=np.nan), {"impute": 5}, "'x' has no value"),
        (with_gaps(complete()), {"impute": 1}, "from 2 to"),
        (with_gaps(complete()), {"impute": 50, "memory": "100KB"}, "Raise memory="),
        (with_gaps(complete()), {"auxiliary": ["w"]}, "belong to impute="),
        (with_gaps(complete()), {"impute": 5, "counts": "h"}, "one row for each"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(table, options, mentions):
    with pytest.raises(lr.LogitReportError, match=mentions):
        lr.fit(FORMULA, table, **options)


def gaps_in_exposed_events(rows=4000):
    """x does nothing. Leaving out the rows without a BMI halves its odds ratio."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"bmi": rng.normal(28, 5, rows), "x": rng.integers(2, size=rows)})
    table["y"] = (rng.logistic(size=rows) < -0.5 + 0.05 * (table.bmi - 28)) * 1
    lost = rng.random(rows) < np.where(table.x & table.y, 0.5, 0.1)
    return table, table.assign(bmi=table.bmi.mask(lost), waist=3 * table.bmi + rng.normal(0, 9, rows))


@pytest.mark.parametrize(("formula", "auxiliary"), [("y ~ bmi + x", []), ("y ~ x", ["bmi"])])
def test_a_subset_on_an_imputed_variable_is_applied_to_each_copy(formula, auxiliary):
    whole, table = gaps_in_exposed_events()
    truth = lr.fit(formula, whole, subset="bmi >= 25")
    fit = lr.fit(formula, table, subset="bmi >= 25", impute=10, auxiliary=[*auxiliary, "waist"])
    assert_allclose(
        fit.coefficients()["estimate"].iloc[-1], truth.coefficients()["estimate"].iloc[-1], atol=0.06
    )
    assert_allclose(fit.statistics()["nobs"], truth.statistics()["nobs"], rtol=0.02)
    dataset, sizes = fit._model.dataset, [copy.dataset.nobs for copy in fit._model.copies]
    (step,) = dataset.steps
    assert len(set(sizes)) > 1 and abs(step.remaining - np.mean(sizes)) <= 0.5
    assert (step.failed + dataset.rows_used, step.unknown, dataset.nobs) == (4000, 0, dataset.rows_used)
    assert dataset.missing["bmi"] == dataset.rows_used - (table.bmi >= 25).sum()
    assert set(fit.complete_cases()["complete_nobs"]) == {(table.bmi >= 25).sum()}
    assert "applied to the imputed values" in " ".join(fit.notes)


def test_rows_whose_criterion_is_unknown_are_counted_or_left_out_on_purpose():
    _, table = gaps_in_exposed_events(400)
    on_purpose = lr.fit("y ~ bmi + x", table, subset="notna(bmi) and bmi >= 25", impute=5)
    assert on_purpose.statistics()["nobs"] == (table.bmi >= 25).sum()
    notes = " ".join(lr.fit("y ~ x", table, subset="bmi >= 25", impute=5).notes)
    assert f"{table.bmi.isna().sum()} lacked a value" in notes and "auxiliary=" in notes


def test_a_criterion_without_gaps_is_applied_before_imputing():
    table = with_gaps(complete())
    fit = lr.fit(FORMULA, table, subset="z > -1", impute=3)
    assert_allclose(
        fit.coefficients()["estimate"],
        lr.fit(FORMULA, table[table.z > -1], impute=3).coefficients()["estimate"],
    )


@pytest.mark.parametrize("made", ["here", "elsewhere"])
def test_mean_counts_over_copies_add_up(made):
    for limit in np.linspace(-1, 0, 6):
        subset = [f"x > {limit}", "g != 'a'"]
        table, options = (
            (with_gaps(complete()), {"impute": 4}) if made == "here" else (stack(), {"imputed": "copy"})
        )
        model = lr.fit("y ~ x + g", table, subset=subset, **options)._model
        dataset, sizes = model.dataset, [copy.dataset.nobs for copy in model.copies]
        assert dataset.nobs == dataset.rows_used == dataset.steps[-1].remaining == round(np.mean(sizes))
        assert (dataset.rows_incomplete, dataset.rows_outside) == (0, 300 - dataset.nobs)
