"""Every series of every chart against the fit's tidy frames, and what matplotlib draws against the series."""

import re
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from pinned import (
    CASES,
    Case,
    along,
    assert_close,
    assert_prints,
    charts_of,
    column,
    confidence,
    contrast_row,
    equals,
    every_case,
    marks_of,
    ratio_of,
    records,
    said,
    series_of,
    stratum_label,
    versus,
    with_interval,
    words,
)

from logit_report.report.writers import drawing
from logit_report.report.writers.sheets import sheet_of
from logit_report.report.writers.svg import svg

PROBABILITY = words("figure.probability_axis")


@cache
def charts(case):
    """The textbook's table has no forest column, so that style adds the forest plot as a figure."""
    textbook = case.fit.report(sections=["odds_ratios"], style="textbook", **case.choices)
    return charts_of(textbook.document) | charts_of(case.report)


def by_outcome(case, chart):
    """Each reported outcome with its series. A single one needs no label."""
    outcomes, series = case.reported_outcomes, series_of(chart)
    labels = outcomes if len(outcomes) > 1 else [""]
    assert set(series) == set(labels)
    return [(outcome, series[label]) for outcome, label in zip(outcomes, labels, strict=True)]


def assert_marks(shown, expected):
    assert set(shown) == set(expected)
    for row, values in expected.items():
        assert_close(shown[row], values, row)


def is_among(points, others):
    return np.isclose(points[:, None], others, rtol=1e-6, atol=1e-9).all(axis=2).any(axis=1)


def assert_spans_the_data(grid, values):
    assert (np.diff(grid) > 0).all()
    assert values.min() <= grid[0] <= values.quantile(0.05)
    assert values.quantile(0.95) <= grid[-1] <= values.max()


@every_case
def test_the_report_has_no_chart_but_the_pinned_ones(case):
    """A new chart fails here until it has a test below."""
    names = {"forest", "roc", "calibration", "influence", "history"}
    names |= {f"probability:{variable}" for variable in case.variables}
    names |= {f"curve:{case.variables_in(term)[0]}" for term in case.terms if term.startswith("bs(")}
    assert set(charts(case)) == names


@every_case
def test_forest(case):
    chart, expected = charts(case)["forest"], {}
    for contrast in records(case.fit.contrasts(**case.choices)):
        part = [versus(case, contrast.outcome)] if contrast.outcome else []
        expected[*part, *contrast_row(case, contrast, reference=True)] = [1]
        expected[*part, *contrast_row(case, contrast)] = ratio_of(contrast)
    shown = {}
    for label, series in series_of(chart).items():
        shown |= {(label, *row) if label else row: mark for row, mark in marks_of(chart, series).items()}
    assert_marks(shown, expected)
    assert (chart.x.title, chart.x.log, chart.x.guide) == (with_interval("adjusted", case), True, 1)


@every_case
def test_influence(case):
    chart, frame = charts(case)["influence"], case.fit.influence().dropna()
    shown = {
        label: np.column_stack([along(chart, series, column(name)) for name in ("leverage", "residual")])
        for label, series in series_of(chart).items()
    }
    assert set(shown) == {"", words("title.influence")}
    everyone = frame[["leverage", "standardized_residual"]].abs()
    assert_close(shown[words("title.influence")], everyone.loc[frame["cooks_distance"].nlargest(5).index])
    assert is_among(shown[""], everyone.to_numpy()).all()
    # Points that would overlap are drawn once, so each row need only be near one.
    gaps = np.abs(everyone.to_numpy()[:, None] - shown[""]) / everyone.max().to_numpy()
    assert gaps.max(axis=2).min(axis=1).max() < 0.02


@every_case
def test_history(case):
    chart, history = charts(case)["history"], case.fit.history()
    (series,) = chart.series
    assert_close(along(chart, series, column("step")), history["step"])
    assert_close(along(chart, series, column("gradient")), history["gradient_norm"])


def risks(case, variable, values, other, level):
    """Mean predictions with everyone set to each value, and to one level of the other variable."""
    rows = [case.rows.assign(**{variable: value, other: level}) for value in values]
    return [100 * case.fit.predict(setting).iloc[:, -1].mean() for setting in rows]


@every_case
def test_probabilities(case):
    for variable in case.variables:
        chart = charts(case)[f"probability:{variable}"]
        if any(equals(other, "") in series.label for series in chart.series for other in case.variables):
            continue  # drawn by stratum, which the next test covers
        for outcome, series in by_outcome(case, chart):
            grid = None if case.has_levels(variable) else along(chart, series, variable)
            frame = case.fit.adjusted_risks(variable, grid, case.level)
            frame = frame[frame["outcome"] == outcome] if "outcome" in frame else frame
            expected = 100 * frame[["risk", "conf_low", "conf_high"]].to_numpy()
            if grid is None:
                levels = list(map(str, frame["value"]))
                rows = [(variable, level) for level in (["no", "yes"] if levels == ["0", "1"] else levels)]
                assert chart.x.title == PROBABILITY
                assert_marks(marks_of(chart, series), dict(zip(rows, expected, strict=True)))
                continue
            assert_spans_the_data(grid, case.rows[variable])
            assert_close(along(chart, series, PROBABILITY), expected[:, 0])
            if len(case.fit.outcomes) <= 4:  # more bands could not be told apart
                assert_close([series.low, series.high], expected[:, 1:].T)
                (caption,) = said("figure.probability", [chart.caption])
                assert (caption["variable"], caption["level"]) == (variable, confidence(case))


@pytest.mark.parametrize(("variable", "other"), [("race", "smoke"), ("smoke", "race"), ("age", "ui")])
def test_probabilities_by_stratum(variable, other):
    case = CASES["interaction"]
    chart, strata = charts(case)[f"probability:{variable}"], case.rows[other].unique()
    assert set(series_of(chart)) == {stratum_label(case, other, level) for level in strata}
    for level in strata:
        series = series_of(chart)[stratum_label(case, other, level)]
        if case.has_levels(variable):
            values = case.rows[variable].unique()
            risk, low, high = np.transpose([marks_of(chart, series)[variable, value] for value in values])
        else:
            values, risk = along(chart, series, variable), along(chart, series, PROBABILITY)
            low, high = series.low, series.high
        assert_close(risk, risks(case, variable, values, other, level))
        assert (low < risk).all()
        assert (risk < high).all()


@pytest.mark.parametrize(
    ("kind", "variable"), [("interaction", "lwt"), ("five_outcomes", "age"), ("clusters", "age")]
)
def test_curve(kind, variable):
    case = CASES[kind]
    chart = charts(case)[f"curve:{variable}"]
    (caption,) = said("figure.curve", [chart.caption])
    reference = float(caption["reference"].removeprefix(equals(variable, "")))
    assert caption["level"] == confidence(case)
    assert (chart.y.log, chart.y.guide) == (True, 1)
    grid = along(chart, chart.series[0], variable)
    assert_spans_the_data(grid, case.rows[variable])
    marks = {series.shape: series for series in chart.series}
    assert (list(marks["reference"].x), list(marks["reference"].y)) == ([reference], [1])
    for remark, p_value in zip(chart.remarks, case.fit.curve_tests()["p_value"], strict=True):
        assert_prints(remark, p_value)
    expected = {}
    for value in grid[grid != reference]:
        for one in records(case.fit.odds_ratio(variable, value, reference, level=case.level)):
            expected.setdefault(versus(case, one.outcome) or "", []).append(ratio_of(one))
    assert set(series_of(chart)) == set(expected)
    for label, series in series_of(chart).items():
        shown = np.column_stack([along(chart, series, words("figure.odds_ratio")), series.low, series.high])
        assert_close(along(chart, series, variable), grid)
        assert_close(shown[grid != reference], expected[label])
        assert (shown[grid == reference] == 1).all()


def test_a_curve_marks_its_knots_and_the_chosen_reference():
    rows = CASES["interaction"].data
    fit = Case("low", ["rcs(lwt, 4)"], rows, {"reference": {"lwt": 100}}).fit
    marks = {
        s.shape: s.x for s in charts_of(fit.report(sections=["odds_ratios"]).document)["curve:lwt"].series
    }
    assert_close(marks["knots"], rows["lwt"].quantile([0.05, 0.35, 0.65, 0.95]))
    assert list(marks["reference"]) == [100]


def test_curves_by_stratum():
    case = Case("low", ["bs(lwt, df=3) * smoke"], CASES["interaction"].data)
    chart = charts_of(case.fit.report(sections=["odds_ratios"]).document)["curve:lwt"]
    (caption,) = said("figure.curve", [chart.caption])
    reference = float(caption["reference"].removeprefix(equals("lwt", "")))
    for level in ("no", "yes"):
        series = series_of(chart)[equals("smoke", level)]
        for value, *shown in np.column_stack([series.x, series.y, series.low, series.high])[:40:7]:
            (contrast,) = records(case.fit.odds_ratio("lwt", value, reference, at={"smoke": level}))
            assert_close(shown, ratio_of(contrast))


# What is drawn


def assert_draws_axis(drawn, axis, values):
    assert drawn.get_label_text() == axis.title
    assert drawn.get_scale() == ("log" if axis.log else "linear")
    start, end = drawn.get_view_interval()
    assert start <= np.nanmin(values) <= np.nanmax(values) <= end
    for position, label in zip(drawn.get_ticklocs(), drawn.get_ticklabels(), strict=True):
        assert_prints(label.get_text().replace("10⁻", "1×10⁻"), position)


def points_of(chart):
    """Every point and limit of its series. Marks that share a row stand a little apart from it."""
    for series in chart.series:
        yield np.column_stack([series.x, series.y])
        for limit in (series.low, series.high) if series.low is not None else ():
            yield np.column_stack([limit, series.y] if series.shape == "rows" else [series.x, limit])


def points_in_svg(chart):
    """Read back through the axes' printed ticks, or for categories through their labels."""
    root = ElementTree.fromstring(svg(chart))

    def vertices(element):
        paths = (re.sub("[a-z][^M]*", "", path.get("d")) for path in element.iterfind(".//{*}path"))
        return np.array(" ".join(paths).replace("M", " ").split(), float).reshape(-1, 2)

    found = vertices(root.find("{*}svg"))
    for place, (name, axis) in enumerate((("x", chart.x), ("y", chart.y))):
        if ticks := root.findall(f"{{*}}g[@class='tick-{name}']"):
            at = [vertices(tick)[0, place] for tick in ticks]
            values = [value for value, _ in getattr(sheet_of(chart).panels[0], name).ticks]
        else:
            heights = {text.text: float(text.get("y")) - 3.2 for text in root.iterfind("{*}text")}
            at, values = [heights[label] for label in chart.categories], range(len(chart.categories))
        line = np.polyval(np.polyfit(at, np.log(values) if axis.log else values, 1), found[:, place])
        found[:, place] = np.exp(line) if axis.log else line
    return found


@pytest.mark.parametrize("kind", ["binary", "interaction", "multinomial"])
def test_matplotlib_and_the_page_draw_the_series(kind):
    for name, chart in charts(CASES[kind]).items():
        if chart.columns is not None:  # test_drawing.py holds the forest figure to its table
            continue
        if name.startswith("curve"):  # and draws a curve's marks
            chart = replace(chart, series=list(series_of(chart).values()))
        figure = drawing.figure(chart)
        (axes,) = figure.axes
        artists = [line.get_xydata() for line in axes.lines] + [area.get_xy() for area in axes.patches]
        expected = np.concatenate(list(points_of(chart)))
        expected = expected[np.isfinite(expected).all(axis=1)]
        for drawn in (np.concatenate(artists), points_in_svg(chart)):
            spans = np.abs([np.diff(axes.get_xlim()), np.diff(axes.get_ylim())]).ravel()
            slack = np.where([chart.x.log, chart.y.log], 2e-3 * expected, 1e-3 * spans)
            slack[:, 1] += 0.3 * bool(chart.categories)
            assert (np.abs(drawn[:, None] - expected) <= slack).all(axis=2).any(axis=0).all(), name

        labels = [series.label for series in chart.series if series.label]
        assert [text.get_text() for text in figure.texts][: len(labels)] == labels
        colours = list(dict.fromkeys(key.get_color() for key in figure.artists))
        assert len(colours) == len(labels) and set(colours) <= {line.get_color() for line in axes.lines}
        assert_draws_axis(axes.xaxis, chart.x, np.concatenate([series.x for series in chart.series]))
        if not chart.categories:
            assert_draws_axis(axes.yaxis, chart.y, np.concatenate([series.y for series in chart.series]))
