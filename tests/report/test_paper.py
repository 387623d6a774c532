"""The paper's set: its order, and every number held to its frame."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pinned import (
    FOREST,
    assert_close,
    assert_prints,
    assert_shows,
    at,
    charts_of,
    labelled,
    marks_of,
    said,
    words,
)
from samples import HOSTILE
from studies import STUDIES, cohort, study

import logit_report as lr

RATIO = "OR (95% CI)"
every_study = pytest.mark.parametrize("name", STUDIES)


@cache
def paper(name):
    return study(name).report(test="p").document


def table_of(name, key):
    return next(table for table in paper(name).tables if table.key == key)


def interval(name):
    return "profile" if name == "firth" else "wald"


def without_counts(table):
    return table.with_columns(
        [k for k, c in enumerate(table.columns) if not re.match("Events|N$|Cases|Controls", c.title)]
    )


def panel(row):
    return (
        words("name.versus", value=row.outcome, base="mild")
        if isinstance(getattr(row, "outcome", 0), str)
        else ""
    )


@every_study
def test_table_two(name):
    fit, table, options = study(name), table_of(name, "models"), STUDIES[name][1]
    frame, expected = fit.exposure_models(interval=interval(name)), {}
    is_measured = "linear" in set(frame["contrast"])
    under = ("Quartile",) if is_measured else ()
    reference = next(row.label for row in table.rows if "1 (reference)" in map(str, row.cells))
    for row in frame.itertuples():
        model = f"Model {row.model}"
        if row.contrast in ("trend", "nonlinear"):
            joint = words("table.all_outcomes") if fit.family == "multinomial" else ""
            expected[at(words(f"paper.models.{row.contrast}"), "P", model, joint)] = row.p_value
            continue
        per_unit = next((r.label for r in table.rows if r.label.startswith("Per ")), "")
        label = per_unit if row.contrast == "linear" else (*under, labelled(table, row.contrast))
        expected[at(label, RATIO, model, panel(row))] = row.odds_ratio, row.conf_low, row.conf_high
        expected[at(label, "P", model, panel(row))] = row.p_value
        expected[at((*under, reference), RATIO, model, panel(row))] = 1
    if not is_measured and frame["contrast"].nunique() > 1:
        exposure, test = options["exposure"], "lr" if name == "firth" else "wald"
        crude = lr.fit(STUDIES[name][0].replace(" + age", "").replace(" + sex", ""), cohort(), **options)
        for model, own in (("Model 1", crude), ("Model 2", fit)):
            expected[at("P overall", "P", model)] = own.term_tests(test).set_index("term")["p_value"][
                exposure
            ]
    assert_shows(without_counts(table), expected)


@pytest.mark.parametrize("name", ["measured", "survey"])
def test_table_two_counts_each_quartile_within_its_printed_range(name):
    rows = cohort().query("age > 35") if name == "survey" else cohort().assign(weight=1)
    table = table_of(name, "models")
    for row in [table.rows[0], *table.rows[2:6]]:
        low, high = re.search(r">([\d.]+)", row.label), re.search(r"(?:≤|to )([\d.]+)", row.label)
        own = rows[rows["bmi"].between(float(low[1]) if low else 0, float(high[1]) if high else 99, "right")]
        figures = own["y"].sum(), len(own), 100 * np.average(own["y"], weights=own["weight"])
        assert_close(row.cells[0].values, figures)
        assert_prints(row.cells[0].text, *figures)


@pytest.mark.parametrize("name", ["factor", "ordered", "arm", "random"])
def test_the_table_of_risks(name):
    expected, frame = {}, study(name).adjusted_risks(STUDIES[name][1]["exposure"])
    for row in frame.assign(value=frame["value"].replace({0: "no", 1: "yes"})).itertuples():
        difference = np.array([row.risk_difference, row.difference_low, row.difference_high])
        expected |= {
            at(row.value, "Risk, % (95% CI)"): 100 * np.array([row.risk, row.conf_low, row.conf_high]),
            at(row.value, "Risk difference, points (95% CI)"): 100 * difference if row.Index else 0,
            at(row.value, "Risk ratio (95% CI)"): (row.risk_ratio, row.ratio_low, row.ratio_high)
            if row.Index
            else 1,
        }
    assert_shows(table_of(name, "risks"), expected)


@every_study
def test_the_subgroups_table_and_figure(name):
    fit, expected, marks = study(name), {}, {}
    (table,) = fit.table("subgroups").document.tables
    models, groups = fit.exposure_models(interval=interval(name)), fit.subgroups(interval=interval(name))
    base = {"factor": "east", "ordered": "low"}.get(name, "none")

    def note(label, row):
        title = words("name.versus", value=row.contrast, base=base) if "contrast" in groups else panel(row)
        figures = row.odds_ratio, row.conf_low, row.conf_high
        expected[at(label, RATIO, title)] = expected[at(label, FOREST + RATIO, title)] = figures
        marks[tuple(filter(None, [title, *label]))] = figures
        return title

    full = models[(models["model"] == models["model"].max()) & models["odds_ratio"].notna()]
    for row in full[~full["contrast"].str.startswith("Q")].itertuples():
        note(("Overall",), row)
    counted = iter(row.cells[0].values for row in table.rows if row.indent)
    order = groups.sort_values([c for c in ("outcome",) if c in groups], kind="stable")
    for row in order.itertuples():
        variable = row.variable.removesuffix(" >= 60")
        title = note((variable, {"True": "≥60", "False": "<60"}.get(row.level, row.level)), row)
        expected[at(variable, "P for interaction", title)] = row.p_interaction
        if "contrast" not in groups:
            counts = {"ordinal": [row.nobs], "matched": [row.events, row.nobs - row.events]}
            assert_close(next(counted)[:2], counts.get(name, [row.events, row.nobs]))
    first_ratio = [column.title for column in table.columns].index(RATIO)
    assert_shows(table.with_columns(range(first_ratio, len(table.columns))), expected)
    chart = charts_of(paper(name))["subgroups"]
    drawn = marks_of(chart, chart.series[0])
    assert drawn.keys() == marks.keys()
    assert_close([drawn[key] for key in marks], list(marks.values()))


@pytest.mark.parametrize(
    ("name", "spline"),
    [("measured", "rcs(bmi, 4)"), ("survey", "rcs(bmi, 4)"), ("logged", "rcs(log(crp), 4)")],
)
def test_the_spline_is_that_of_a_fit_with_rcs(name, spline):
    formula, options = STUDIES[name]
    exposure = options["exposure"]
    design = {key: value for key, value in options.items() if key not in ("adjust", "subgroups", "units")}
    fit = lr.fit(re.sub(r"~ \S+", f"~ {spline}", formula), cohort(), **design)
    chart = charts_of(paper(name))["spline"]
    line, reference, knots = chart.series
    for place in (0, 20, 70):
        ratio = fit.odds_ratio(exposure, line.x[place], reference.x[0]).iloc[0]
        assert_close(
            [line.y[place], line.low[place], line.high[place]], ratio[["odds_ratio", "conf_low", "conf_high"]]
        )
    overall, nonlinear = chart.remarks
    assert_prints(overall, fit.term_tests()["p_value"][0])
    assert_prints(nonlinear, study(name).exposure_models()["p_value"].iloc[-1])
    rows = cohort().query("age > 35") if name == "survey" else cohort().assign(weight=1)
    counts, _ = np.histogram(rows[exposure], chart.histogram.edges, weights=rows["weight"])
    assert_close(chart.histogram.counts, 100 * counts / rows["weight"].sum())
    if name != "survey":
        np.testing.assert_allclose(knots.x, rows[exposure].quantile([0.05, 0.35, 0.65, 0.95]), rtol=1e-4)
        assert reference.x[0] == pytest.approx(rows[exposure].median(), rel=0.005)
    assert_prints(said("paper.spline.at", [chart.caption])[0]["knots"], *knots.x)


def test_the_splines_reference_can_be_chosen():
    fit = lr.fit("y ~ rcs(bmi, 4, reference=22) + age", cohort(), exposure="bmi")
    line, reference, _ = charts_of(fit.report(sections=["association"]).document)["spline"].series
    assert reference.x == [22] and line.y[line.x == 22] == 1


def test_an_ordinal_outcome_has_a_bar_for_each_arm():
    bars = charts_of(paper("ordinal"))["outcomes"].series
    shares = pd.crosstab(cohort()["grade"], cohort()["arm"], normalize="columns")
    assert_close([bar.x for bar in bars], 100 * shares.loc[[bar.label for bar in bars]])


def test_the_summary_speaks_of_the_exposure_alone():
    findings = next(block for block in paper("measured").sections[0].blocks if block.kind == "bullets").items
    assert not any(re.search(r"\bcrp\b", finding) for finding in findings)
    (clear,) = filter(None, (re.search(r"differed by sex \((?P<p>.*?)\)", finding) for finding in findings))
    p_value = study("measured").subgroups()["p_interaction"][0]
    assert_prints(clear["p"], p_value, 4 * p_value)


def test_the_set_comes_in_the_papers_order_and_is_cited_by_number():
    text = study("survey").report().to_text()
    pieces = [
        "Figure 1. Sel",
        "Table 1. Char",
        "Table 2. Assoc",
        "Figure 2. Odds",
        "Figure 3. Odds",
        "\nMethods\n",
    ]
    places = [text.index(piece) for piece in [*pieces, "\nResults\n", "Table A1. "]]
    assert places == sorted(places)
    results = " ".join(text[places[-2] : places[-1]].split())
    cited = dict.fromkeys(re.findall(r"(?:Figure|Table) \d", results))
    assert list(cited) == ["Figure 1", "Table 1", "Table 2", "Figure 2", "Table 3", "Figure 3"]


def test_any_section_can_be_asked_for():
    document = study("arm").report(sections=["results", "effects"]).document
    assert [section.key for section in document.sections] == ["results", "effects"]


@every_study
def test_a_korean_paper_has_no_english_sentence(name):
    text = study(name).report(lang="ko", test="p").to_text().partition("import logit_report")[0]
    assert not re.search(r"[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}|\bnan\b", text.replace("logit_report", ""))


def test_each_figure_can_be_had_alone():
    for name, figure in (
        ("survey", "flow"),
        ("survey", "spline"),
        ("survey", "subgroups"),
        ("ordinal", "outcomes"),
    ):
        assert study(name).figure(figure).get_children()[1:]
    with pytest.raises(lr.LogitReportError, match="exposure="):
        lr.fit("y ~ bmi", cohort()).table("models")


def test_the_json_has_the_papers_frames(tmp_path):
    fit = study("arm")
    fit.report(tmp_path / "paper.json")
    record = json.loads((tmp_path / "paper.json").read_text())
    frames = {"exposure_models": fit.exposure_models(), "subgroups": fit.subgroups()}
    for key, frame in (frames | {"characteristics": fit.characteristics("arm")}).items():
        assert_close(pd.DataFrame(record[key])["p_value"], frame["p_value"])


def test_a_users_text_stays_text():
    table = cohort().assign(
        region=lambda t: t["region"].map(dict(zip(["east", "north", "west"], HOSTILE, strict=False)))
    )
    labels = {"region": "<b>{0}</b>", "sex": "{sex}"}
    html = (
        lr.fit("y ~ region + sex", table, exposure="region", subgroups=["sex"], labels=labels)
        .report()
        .to_html()
    )
    assert "<img src=x" not in html and "<b>{0}" not in html and "&lt;b&gt;{0}" in html
