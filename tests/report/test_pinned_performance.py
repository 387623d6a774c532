"""Each number that a fit or an evaluation shows of its performance is that of its frame."""

import re
from functools import cache

import numpy as np
import pytest
from pinned import (
    CASES,
    assert_close,
    assert_prints,
    assert_shows,
    at,
    charts_of,
    column,
    confidence,
    equals,
    said,
    sentences_of,
    series_of,
    with_limits,
    words,
)
from samples import prose

import logit_report as lr

KINDS = ["binary", "firth", "multinomial", "ordinal", "counts", "weights", "clusters"]
BINARY = ["binary", "firth", "weights", "clusters"]
CALIBRATION = ["observed_expected", "calibration_intercept", "calibration_slope"]
every_kind = pytest.mark.parametrize("kind", KINDS)
both = pytest.mark.parametrize("is_new", [False, True], ids=["fit", "evaluation"])


def new_rows(kind):
    return CASES[kind].data.sample(frac=0.8, replace=True, random_state=1)


@cache
def judged(kind, is_new):
    return CASES[kind].fit.evaluate(new_rows(kind)) if is_new else CASES[kind].fit


@cache
def document(kind, is_new):
    only = {} if is_new else {"sections": ["performance"]}
    return judged(kind, is_new).report(level=CASES[kind].level, **only).document


def table(kind, is_new, name, **choices):
    return next(judged(kind, is_new).table(name, level=CASES[kind].level, **choices).document.tables)


def measure(name):
    return words(f"measure.{name}")


def say(key, **fields):
    return words(f"evaluation.{key}", **fields)


def with_ci(title, kind):
    return f"{title} ({column('interval', level=confidence(CASES[kind]))})"


def curves(kind, chart):
    case, series = CASES[kind], series_of(chart)
    labels = [""] if case.fit.family == "binary" else list(map(str, case.reported_outcomes))
    assert set(series) == set(labels)
    return zip(case.reported_outcomes, map(series.get, labels), strict=True)


# Of a fit


@pytest.mark.parametrize(
    ("kind", "bootstrap"), [*((kind, 0) for kind in KINDS), ("binary", 9), ("ordinal", 9), ("counts", 9)]
)
def test_a_fits_performance(kind, bootstrap):
    case, expected = CASES[kind], {}
    name = "concordance" if kind == "ordinal" else "auc"
    for outcome in [None] if kind == "ordinal" else case.reported_outcomes:
        figures = case.fit.performance(outcome, case.level, bootstrap)
        row = case.outcome if outcome is None else equals(case.outcome, outcome)
        if bootstrap:
            over = column("corrected")
            expected[at(row, with_ci(measure(name), kind), over)] = with_limits(figures, f"{name}_corrected")
            for own in ("brier", "calibration_slope"):
                expected[at(row, measure(own), over)] = figures[f"{own}_corrected"]
            for own in (name, "brier"):
                expected[at(row, measure(own), words("performance.apparent"))] = figures[own]
        else:
            expected[at(row, with_ci(measure(name), kind))] = with_limits(figures, name)
            expected[at(row, measure("brier"))] = figures["brier"]
        if case.is_independent and outcome is not None:
            for title, value in zip(["chi_square", "df", "p"], figures.filter(like="hosmer"), strict=True):
                expected[at(row, column(title), words("test.hosmer_lemeshow"))] = value
    assert_shows(table(kind, False, "performance", bootstrap=bootstrap), expected)


def test_a_rare_outcome_is_not_classified_at_a_half():
    random = np.random.default_rng(0)
    x = random.normal(size=1000)
    rows = {"x": x, "y": x + random.logistic(size=1000) > 3.3}
    fit, share = lr.fit("y ~ x", rows), float(f"{rows['y'].mean():.2}")
    assert fit.performance(threshold=0.5)["sensitivity"] < 0.1
    for results in (fit, fit.evaluate(rows)):
        assert results.performance()["threshold"] == share
        assert results.classification().equals(results.classification(share))
    for output in (fit.table("classification"), fit.evaluate(rows).table("classification")):
        (found,) = said("performance.threshold", next(output.document.tables).notes)
        assert float(found["threshold"]) == share
        assert_prints(found["sensitivity"], 100 * fit.performance(threshold=share)["sensitivity"])
        assert "one outcome is rare" in prose(output)
    assert "probability of 0.5 or more" in prose(fit.table("classification", threshold=0.5))


# Of both


@both
@every_kind
def test_classification(kind, is_new):
    threshold = 0.3 if kind in BINARY else 0.5
    counts = judged(kind, is_new).classification(threshold)
    if kind == "binary":
        counts = counts.rename(index={0: "no", 1: "yes"}, columns={0: "no", 1: "yes"})
    expected = {at(*pair, column("predicted")): count for pair, count in counts.stack().items()}
    for outcome, row in counts.iterrows():
        expected[at(outcome, column("correct"))] = 100 * row[outcome] / row.sum()
    accuracy = judged(kind, is_new).performance(threshold=threshold)["accuracy"]
    expected[at(column("all"), column("correct"))] = 100 * accuracy
    shown = table(kind, is_new, "classification", threshold=threshold)
    assert shown.stub == column("observed")
    assert_shows(shown, expected)


@pytest.mark.parametrize("kind", BINARY)
@pytest.mark.parametrize(
    ("lang", "names"),
    [
        ("en", ["sensitivity", "specificity", "positive predictive", "negative predictive"]),
        ("ko", ["민감도", "특이도", "양성예측도", "음성예측도"]),
    ],
)
def test_the_rates_under_the_classification(kind, lang, names):
    fit = CASES[kind].fit
    note = " ".join(table(kind, False, "classification", lang=lang, threshold=0.6).notes)
    counts, figures, (no, yes) = fit.classification(0.6), fit.performance(threshold=0.6), fit.outcomes
    rates = {
        "sensitivity": counts.loc[yes, yes] / counts.loc[yes].sum(),
        "specificity": counts.loc[no, no] / counts.loc[no].sum(),
        "ppv": counts.loc[yes, yes] / counts[yes].sum(),
        "npv": counts.loc[no, no] / counts[no].sum(),
    }
    event = {"en": "yes", "ko": "예"}[lang] if kind == "binary" else yes
    assert equals(CASES[kind].outcome, event) in note.lower()
    for name, (key, rate) in zip(names, rates.items(), strict=True):
        assert figures[key] == pytest.approx(rate)
        assert_prints(re.search(rf"{name}\D*([\d.]+)%", note)[1], 100 * rate)


@both
@every_kind
def test_roc(kind, is_new):
    results, chart = judged(kind, is_new), charts_of(document(kind, is_new))["roc"]
    assert (chart.x.title, chart.y.title) == (words("figure.false_positives"), words("figure.sensitivity"))
    for outcome, series in curves(kind, chart):
        frame, points = results.roc(outcome), np.column_stack([series.x, series.y])
        whole = 100 * np.column_stack([1 - frame["specificity"], frame["sensitivity"]])
        assert np.isclose(points[:, None], whole).all(axis=2).any(axis=1).all()
        assert_close(points[[0, -1]], [[0, 0], [100, 100]])
        # The curve is thinned, which may cost it a sliver of its area.
        area = np.diff(points[:, 0]) @ (points[1:, 1] + points[:-1, 1]) / 2
        assert area / 100**2 == pytest.approx(results.performance(outcome)["auc"], abs=0.002)


def test_cases_and_controls_get_no_figure_that_depends_on_the_prevalence():
    fit = lr.fit("low ~ lwt + smoke", CASES["binary"].data, study="case-control")
    text = prose(fit.report(sections=["performance"]))
    assert "AUC" in text
    assert not re.search("Brier|Calibration|Hosmer|predictive value", text)


def test_the_roc_curve_marks_a_chosen_threshold():
    fit = CASES["binary"].fit
    mark = charts_of(fit.report(sections=["performance"], threshold=0.3).document)["roc"].series[-1]
    figures = 100 * fit.performance(threshold=0.3)
    assert_close([*mark.x, *mark.y], [100 - figures["specificity"], figures["sensitivity"]])


@both
@every_kind
def test_calibration(kind, is_new):
    results, chart, level = (
        judged(kind, is_new),
        charts_of(document(kind, is_new))["calibration"],
        CASES[kind].level,
    )
    assert (chart.x.title, chart.y.title) == (words("figure.probability_axis"), words("figure.observed"))
    assert_close(chart.series[0].x, chart.series[0].y)
    frame_of = results.calibration_curve if is_new else results.calibration
    if is_new and kind in BINARY:
        series = series_of(chart)
        pairs = [
            (results.calibration(level=level), series.pop(say("groups"))),
            (frame_of(level=level), series.pop(say("curve"))),
        ]
        assert not series
        risks = 100 * CASES[kind].fit.predict(new_rows(kind).dropna())[results.outcomes[1]]
        weights = new_rows(kind)["weight"] / new_rows(kind)["weight"].mean() if kind == "weights" else None
        assert_close(chart.histogram.counts, np.histogram(risks, chart.histogram.edges, weights=weights)[0])
        assert sum(chart.histogram.counts) == pytest.approx(len(risks))
    else:
        pairs = [(frame_of(outcome, level=level), series) for outcome, series in curves(kind, chart)]
    for frame, series in pairs:
        assert_close([series.x, series.y], 100 * frame[["predicted", "observed"]].T)
        if kind in BINARY:
            assert_close([series.low, series.high], 100 * frame[["conf_low", "conf_high"]].T)


# Of an evaluation


@every_kind
def test_an_evaluation_has_only_the_pinned_tables_and_charts(kind):
    titles = [
        say("characteristics"),
        say("performance"),
        words("title.classification", outcome=CASES[kind].outcome),
    ]
    titles.append(say("threshold", threshold="0.5") if kind in BINARY else say("outcomes"))
    assert sorted(shown.title for shown in document(kind, True).tables) == sorted(titles)
    assert list(charts_of(document(kind, True))) == ["roc", "calibration", "decision_curve"]


@every_kind
def test_the_new_rows_beside_the_original_ones(kind):
    case, new = CASES[kind], with_ci(say("new"), kind)
    figures, original = judged(kind, True).performance(level=case.level), case.fit.performance()
    names = [
        "concordance" if kind == "ordinal" else "auc",
        "brier",
        *CALIBRATION[0 if kind in BINARY else 2 :],
    ]
    expected = {at(measure(name), say("original")): original[name] for name in names}
    expected |= {at(measure(name), new): with_limits(figures, name) for name in names}
    for title, own, rows in ((say("original"), original, case.rows), (new, figures, new_rows(kind).dropna())):
        expected[at(words("statistic.nobs"), title)] = own["nobs"]
        if kind in BINARY:
            expected[at(words("part.events"), title)] = (rows[case.outcome] == case.fit.outcomes[1]).sum()
    shown = table(kind, True, "performance")
    assert_shows(shown, expected)
    tests = said("evaluation.note.hosmer_lemeshow", shown.notes)
    assert len(tests) == (kind in ("binary", "firth"))
    for test in tests:
        assert_prints(" ".join(test.values()), *figures.filter(like="hosmer"))


@pytest.mark.parametrize("kind", ["multinomial", "ordinal", "counts"])
def test_each_outcome(kind):
    case, names = CASES[kind], CALIBRATION if kind == "ordinal" else ["auc", *CALIBRATION]
    expected = {
        at(outcome, with_ci(measure(name), kind)): with_limits(
            judged(kind, True).performance(outcome, case.level), name
        )
        for outcome in case.reported_outcomes
        for name in names
    }
    assert_shows(table(kind, True, "outcomes"), expected)


@pytest.mark.parametrize("kind", BINARY)
def test_decisions_at_a_threshold(kind):
    results, level, new = judged(kind, True), CASES[kind].level, with_ci(say("new"), kind)
    figures, benefit = (
        100 * results.performance(None, level, 0.3),
        100 * results.decision_curve([0.3], level=level).iloc[0],
    )
    expected = {
        at(say(f"rate.{name}"), new): with_limits(figures, name)
        for name in ("sensitivity", "specificity", "ppv", "npv")
    }
    expected[at(say("rate.net_benefit"), new)] = benefit[["net_benefit", "conf_low", "conf_high"]]
    expected[at(say("rate.treat_all"), new)] = benefit["treat_all"]
    assert_shows(table(kind, True, "threshold", threshold=0.3), expected)


@pytest.mark.parametrize("kind", ["firth", "multinomial", "counts", "weights"])
def test_characteristics(kind):
    case, expected = CASES[kind], {}
    for title, rows in ((say("original"), case.data), (say("new"), new_rows(kind))):
        weights = rows.get(case.options.get("counts") or case.options.get("weights"), np.ones(len(rows)))
        size = weights.sum() if kind == "counts" else len(rows)
        expected[at(column("n"), title)] = size
        for name in (case.outcome, *case.variables):
            if case.is_yes_no(name) and not (kind == "firth" and name == case.outcome):
                share = np.average(rows[name].isin([1, "yes"]), weights=weights)
                expected[at(say("shares", name=name), title)] = 100 * share
            elif name == case.outcome or case.has_levels(name):
                for level in set(rows[name]):
                    share = np.average(rows[name] == level, weights=weights)
                    expected[at((say("shares", name=name), level), title)] = 100 * share
            else:
                mean = np.average(rows[name], weights=weights)
                variance = np.average((rows[name] - mean) ** 2, weights=weights) * size / (size - 1)
                expected[at(words("data.mean", name=name), title)] = mean, variance**0.5
    assert_shows(table(kind, True, "characteristics"), expected)


@every_kind
def test_the_decision_curve(kind):
    results, chart = judged(kind, True), charts_of(document(kind, True))["decision_curve"]
    if kind not in BINARY:
        for outcome, series in curves(kind, chart):
            assert_close(
                [series.x, series.y],
                100 * results.decision_curve(None, outcome)[["threshold", "net_benefit"]].T,
            )
        return
    frame = 100 * results.decision_curve(level=CASES[kind].level)
    model, everyone = (series_of(chart)[words(f"performance.{key}")] for key in ("model", "treat_all"))
    assert_close([model.x, model.y, everyone.y, model.low, model.high], frame.T)
    assert_close(everyone.x, model.x)


def test_the_summary():
    figures, sentences = (
        judged("binary", True).performance(),
        sentences_of(document("binary", True), "summary"),
    )
    (auc,) = said("evaluation.found.auc", sentences)
    assert_prints(auc["new"], *with_limits(figures, "auc"))
    assert_prints(auc["original"], CASES["binary"].fit.performance()["auc"])
    for name in ("observed_expected", "calibration_slope"):
        (found,) = said(f"evaluation.found.{name}", sentences)
        assert_prints(found["value"], *with_limits(figures, name))


@pytest.mark.parametrize(
    ("intercept", "slope", "verdict"),
    [
        (1, 1, "too low on average."),
        (-1, 1, "are too high on average."),
        (0, 0.4, "are too extreme:"),
        (0, 2, "are too moderate:"),
        (0, -1, "run against"),
    ],
)
def test_the_summary_words_the_direction_of_an_error(intercept, slope, verdict):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=1000), random.logistic(size=(2, 1000))
    fit = lr.fit("y ~ x", {"x": x, "y": x > noise[0]})
    report = fit.evaluate({"x": x, "y": intercept + slope * x > noise[1]}).report()
    found = [sentence for sentence in sentences_of(report.document, "summary") if verdict in sentence]
    assert len(found) == 1
    assert "no clear evidence" not in found[0]
