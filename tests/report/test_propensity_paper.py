"""The tables, figures and sentences of a propensity analysis, against its frames."""

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, prose, row

import logit_report as lr

BIRTHS = pd.read_csv(ROOT / "examples/birthwt.csv")
FORMULA = "low ~ smoke + age + lwt + race"
LABELS = {"low": "Low birth weight", "smoke": "Smoking", "age": "Age", "lwt": "Weight", "race": "Race"}
FIT = lr.fit(FORMULA, BIRTHS, exposure="smoke", study="cohort", labels=LABELS)


def values(output, key):
    (table,) = (table for table in output.document.tables if table.key == key)
    return {line.label.lower(): [cell.values for cell in line.cells] for line in table.rows}


@pytest.mark.parametrize("approach", ["overlap", "match"])
def test_the_effects_stand_beside_the_regressions(approach):
    paper, frame = FIT.manuscript(propensity=approach), FIT.propensity(approach)
    shown, risks = values(paper, "propensity"), FIT.adjusted_risks("smoke")
    difference, ratio, odds = frame[["estimate", "conf_low", "conf_high"]].to_numpy()
    theirs, adjusted = risks.iloc[1], FIT.contrasts().iloc[0]
    expected = {
        "n": [[frame["nobs"][0]], [189]],
        "risk difference, points": [
            100 * difference,
            100 * theirs[["risk_difference", "difference_low", "difference_high"]],
        ],
        "risk ratio": [ratio, theirs[["risk_ratio", "ratio_low", "ratio_high"]]],
        "or": [odds, adjusted[["odds_ratio", "conf_low", "conf_high"]]],
        "p value of the or": [[frame["p_value"][2]], [adjusted["p_value"]]],
    }
    for label, figures in expected.items():
        np.testing.assert_allclose(shown[label], np.array(figures, float), err_msg=label)
    exposed, unexposed = (shown[f"risk {where} smoking, %"] for where in ("with", "without"))
    assert exposed[0][0] - unexposed[0][0] == pytest.approx(100 * difference[0])
    assert [unexposed[1][0], exposed[1][0]] == pytest.approx(list(100 * risks["risk"]))
    text = prose(paper)
    assert f"{exposed[0][0]:.1f}% with smoking and {unexposed[0][0]:.1f}% without" in text
    assert "(OR {:.2f}; 95% CI {:.2f}–{:.2f};".format(*odds) in text
    assert (
        f"risk ratio {ratio[0]:.2f}" in text
        and f"regression gave an OR of {adjusted['odds_ratio']:.2f}" in text
    )


@pytest.mark.parametrize("approach", ["overlap", "match"])
def test_balance_is_the_same_in_the_table_the_plot_and_the_text(approach):
    paper, frame = FIT.manuscript(propensity=approach), FIT.balance(approach)
    lines = [cells for cells in list(values(paper, "balance").values()) if cells[2]]
    np.testing.assert_allclose([(cells[2][0], cells[5][0]) for cells in lines], frame[["before", "after"]])
    assert [mean for mean, _ in lines[0][:2]] == pytest.approx(list(BIRTHS.groupby("smoke")["age"].mean()))
    spread = np.hypot(lines[0][0][1], lines[0][1][1]) / np.sqrt(2)
    assert abs(lines[0][3][0] - lines[0][4][0]) / spread == pytest.approx(frame["after"][0], abs=1e-9)
    plotted = FIT.figure("balance", propensity=approach).chart.series
    np.testing.assert_allclose([series.x for series in plotted], frame[["before", "after"]].T)
    assert "was {:.3f} before".format(frame["before"].max()) in prose(paper)
    assert "and {:.3f} after".format(frame["after"].max()) in prose(paper)


def test_those_left_unmatched_are_counted():
    pairs = FIT.propensity("match")["nobs"][0] // 2
    text = prose(FIT.manuscript(propensity="match"))
    assert f"{pairs} pairs. It left {74 - pairs} of the exposed and {115 - pairs} of the unexposed" in text
    assert row(FIT.table("balance", propensity="match"), "N") == ["115", "74", str(pairs), str(pairs)]


def test_each_groups_events_are_counted():
    table = FIT.table("propensity", propensity="overlap")
    assert row(table, "Events/N with smoking") == ["30/74"] * 2
    assert row(table, "Events/N without smoking") == ["29/115"] * 2
    assert "There were 74 participants with smoking and 115 without." in prose(
        FIT.manuscript(propensity="att")
    )


@pytest.mark.parametrize(("yes", "no"), [("Yes", "No"), ("Drug", "Placebo"), ("시험약", "위약")])
def test_a_studys_exposed_are_the_affirmative_whatever_their_code(yes, no):
    rows = BIRTHS.assign(smoke=np.where(BIRTHS.smoke == "yes", 1, 2))
    fit = lr.fit(FORMULA, rows, exposure="smoke", study="cohort", labels={"smoke[1]": yes, "smoke[2]": no})
    pd.testing.assert_frame_equal(fit.propensity("overlap"), FIT.propensity("overlap"))


def test_the_overlap_figure_bins_each_groups_scores():
    scores = lr.fit("smoke ~ age + lwt + race", BIRTHS).predict()["yes"]
    for series, (_, own) in zip(
        FIT.figure("overlap").chart.series, scores.groupby(BIRTHS.smoke), strict=True
    ):
        np.testing.assert_allclose(series.y[::2], 100 * np.histogram(own, 20, (0, 1))[0] / len(own))


def test_only_the_analyst_is_told_what_to_choose_where_the_interval_is_withheld():
    fit = lr.fit(
        f"{FORMULA} + z",
        BIRTHS.assign(z=(BIRTHS.smoke == "yes") * 0.8 + BIRTHS.index % 10 / 9),
        exposure="smoke",
    )
    assert "Choose 'overlap'" in prose(fit.table("propensity"))
    paper, _, for_author = prose(fit.manuscript(propensity="ate")).partition("Add the setting")
    assert "No confidence intervals" in paper and "Choose" not in paper and "overlap weights" in for_author
    assert "the risk of" not in paper  # The kind of study is not known.


@pytest.mark.parametrize(
    "options", [{"cluster": "site"}, {"weights": "w", "strata": "site"}, {"impute": 3}], ids=str
)
def test_each_design_has_its_paper_in_both_languages(options, tmp_path):
    rows = BIRTHS.assign(
        site=BIRTHS.index % 20, w=1 + BIRTHS.index % 3 / 2, age=BIRTHS.age.mask(BIRTHS.index % 9 == 0)
    )
    fit = lr.fit(FORMULA, rows, exposure="smoke", study="cohort", **options)
    odds = fit.propensity("overlap")["estimate"][2]
    for output in (fit.manuscript(propensity="overlap", lang="ko"), fit.report(propensity="overlap")):
        assert values(output, "propensity")["오즈비" if "오즈비" in prose(output) else "or"][0][
            0
        ] == pytest.approx(odds)
        assert "nan" not in output.to_text().split()
