"""The paper about a prediction model: its sentences, tables and figures, held to the frames."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pinned import (
    assert_close,
    assert_prints,
    assert_shows,
    at,
    charts_of,
    said,
    sentences_of,
    series_of,
    table_of,
    with_limits,
    words,
)
from samples import HOSTILE, ROOT, prose
from scipy.special import expit
from studies import cohort

import logit_report as lr

LABELS = {"glu": "Glucose (mg/dL)", "bmi": "BMI", "ped": "Pedigree score", "old": "Aged 40 or over"}
SETS = ["Development set", "Validation set"]
RATES = ["sensitivity", "specificity", "ppv", "npv"]
OLD, NEW = (
    pd.read_csv(ROOT / f"examples/pima_{name}.csv").assign(
        old=lambda rows: 1 * (rows["age"] >= 40),
        diabetes=lambda rows: 1 * rows["diabetes"].str.lower().eq("yes"),
    )
    for name in ("train", "test")
)
NEW.loc[:4, "bmi"] = np.nan


@cache
def fitted():
    return lr.fit("diabetes ~ glu + bmi + ped + old", OLD, labels=LABELS, study="prediction")


@cache
def paper():
    return fitted().manuscript(validation=NEW, threshold="youden", unit="women")


@cache
def figures():
    """Those of the development set, and those of the validation set at the same threshold."""
    own = fitted().performance(bootstrap=200, threshold="youden")
    return own, fitted().evaluate(NEW).performance(threshold=own["threshold"])


def table(key, output=None):
    return table_of(output or paper(), key)


def told(key, output=None):
    (fields,) = said(f"prediction.results.{key}", sentences_of((output or paper()).document, "results"))
    return {
        name: re.sub("95% CI|\ufffe.*?\uffff|(Table|Figure) \\d", "", text) for name, text in fields.items()
    }


def test_table_one_has_the_two_sets_side_by_side():
    sets, expected = dict(zip(SETS, (OLD, NEW.dropna()), strict=True)), {}
    for title, rows in sets.items():
        expected[at("N", title)] = len(rows)
        for name in ("glu", "bmi"):
            expected[at(f"{LABELS[name]}, mean (SD)", title)] = rows[name].mean(), rows[name].std()
        expected[at("Pedigree score, median (IQR)", title)] = rows["ped"].quantile([0.5, 0.25, 0.75])
        for name in ("old", "diabetes"):
            expected[at(f"{LABELS.get(name, name)}, n (%)", title)] = (
                rows[name].sum(),
                100 * rows[name].mean(),
            )
    for row, name in zip(table("characteristics").rows[1:], [*LABELS, "diabetes"], strict=True):
        first, second = (rows[name] for rows in sets.values())
        variances = [x.var(ddof=int(x.nunique() > 2)) for x in (first, second)]
        expected[at(row.label, "SMD")] = abs(first.mean() - second.mean()) / np.sqrt(np.mean(variances))
    assert_shows(table("characteristics"), expected)
    smds = sorted(
        (value for place, value in expected.items() if place.column == "SMD" and "diab" not in place.row[0])
    )
    assert_prints(
        re.search(r"(?:0.1|largest) for (.*?) \(Table", prose(paper()))[1].replace("aged 40", ""),
        *(smd for smd in smds[:-4:-1] if smd > 0.1),
    )


def test_table_one_describes_in_both_sets_what_both_have():
    fit = lr.fit("diabetes ~ glu + old", OLD.assign(even=OLD["age"] % 2), describe=["bmi", "even", "ped"])
    new = NEW.assign(even=NEW["age"] % 3, old=NEW["old"] + 1).drop(columns="ped")
    shown = table(
        "characteristics", fit.manuscript(validation=fit.evaluate(new, confirmed=["old"]), bootstrap=0)
    )
    _, _, old, bmi, even, ped, _ = (row.cells[1].values for row in shown.rows)
    assert old == ped == ()
    assert bmi == pytest.approx((new["bmi"].mean(), new["bmi"].std()))
    assert even[1] == pytest.approx(100 * new.query("even < 2")["even"].mean())


def test_the_performance_table():
    (own, new), expected = figures(), {}
    heading = f"At a risk threshold of {100 * own['threshold']:g}%"
    for name in ("auc", "brier", "observed_expected", "calibration_intercept", "calibration_slope", *RATES):
        label = (heading, words(f"evaluation.rate.{name}")) if name in RATES else words(f"measure.{name}")
        scale = 100 if name in RATES else 1
        expected[at(label, "Apparent", SETS[0])] = scale * own[name]
        if name == "auc":
            expected[at(label, "Apparent", SETS[0])] = with_limits(own, name)
        expected[at(label, "Corrected for optimism", SETS[0])] = own.filter(like=f"{name}_corrected")
        expected[at(label, SETS[1])] = scale * with_limits(new, name)
    assert_shows(table("performance"), expected)


def test_the_results_state_those_figures():
    own, new = figures()
    assert_prints(told("corrected")["corrected"], *with_limits(own, "auc_corrected"))
    assert_prints(told("corrected")["apparent"], own["auc"])
    assert_prints(told("shrinkage")["slope"], own["calibration_slope_corrected"])
    assert_prints(" ".join(told("validated").values()), *with_limits(new, "auc"))
    assert_prints(
        " ".join(told("calibration").values()),
        *with_limits(new, "observed_expected"),
        *with_limits(new, "calibration_slope"),
    )
    found = told("youden_in_validation")
    assert_prints(found["threshold"], 100 * own["threshold"])
    for name in RATES[:2]:
        assert_prints(found[name], *100 * with_limits(new, name))
    events = NEW.dropna()["diabetes"]
    assert "comprised 200 women. Diabetes occurred in 68 women (34.0%)." in prose(paper())
    assert (
        "327 women, after we excluded 5 records with missing values (Figure 1). "
        f"Diabetes occurred in {events.sum()} women ({events.mean():.1%})."
    ) in prose(paper())
    assert "The predicted risks were thus" not in prose(paper())


def test_the_model_is_of_use_throughout_the_stated_thresholds_and_not_just_beyond():
    text = re.search(r"thresholds from (\d+)% to (\d+)%", prose(paper()))
    thresholds = np.arange(int(text[1]) - 1, int(text[2]) + 1) / 100
    curve = fitted().evaluate(NEW).decision_curve(thresholds)
    is_useful = curve["net_benefit"] > curve["treat_all"].clip(lower=0) + 1e-12
    assert is_useful.tolist() == [False] + [True] * (len(thresholds) - 1)


@pytest.mark.parametrize(
    ("intercept", "slope", "fault"),
    [
        (1, 1, "too low on average"),
        (-1, 1, "too high on average"),
        (0, 0.4, "too extreme"),
        (0, 2, "not extreme enough"),
    ],
)
def test_the_results_name_a_fault_of_calibration(intercept, slope, fault):
    random = np.random.default_rng(0)
    (x, new), noise = random.normal(size=(2, 1000)), random.logistic(size=(2, 1000))
    fit = lr.fit("y ~ x", {"x": x, "y": x > noise[0]})
    output = fit.manuscript(validation={"x": new, "y": intercept + slope * new > noise[1]}, bootstrap=0)
    assert fault in told("faults", output)["faults"]


def test_the_curves_of_both_sets_are_overlaid():
    charts, judged = charts_of(paper().document), (fitted(), fitted().evaluate(NEW))
    assert list(charts) == ["flow_validation", "nomogram", "roc", "calibration", "decision_curve"]
    assert [int(re.search(r"\d+", box.text)[0]) for box in charts["flow_validation"].stages] == [332, 327]
    for (label, series), found, name in zip(series_of(charts["roc"]).items(), figures(), SETS, strict=True):
        assert label == f"{name}, AUC {found['auc']:.3f}"
        area = np.diff(series.x) @ (series.y[1:] + series.y[:-1]) / 2
        assert area / 100**2 == pytest.approx(found["auc"], abs=0.002)
    curves = series_of(charts["calibration"])
    for name, rows in zip(SETS, (OLD, NEW), strict=True):
        frame = 100 * fitted().evaluate(rows).calibration_curve()
        assert_close([curves[name].x, curves[name].y], frame[["predicted", "observed"]].T)
    assert_close(curves[""].y, 100 * judged[1].calibration()["observed"])
    lines = {series.label: series for series in charts["decision_curve"].series}
    for name, results in zip(SETS, judged, strict=True):
        model, everyone = (lines[f"{what}, {name.lower()}"] for what in ("Model", "Treat all"))
        frame = 100 * results.decision_curve(np.round(model.x / 100, 9))
        assert_close([model.y, everyone.y], frame[["net_benefit", "treat_all"]].T)


def test_the_printed_equation_gives_the_predictions():
    labels = {"age": "Age (years)", "crp": "CRP", "arm": "Treated", "region[north]": "The North"}
    fit = lr.fit("y ~ rcs(age, 3) + log(crp) + region + arm", cohort(), labels=labels, study="prediction")
    rows, total = cohort(), 0
    columns = {"Intercept": 1, "Age (years)": rows.age, "ln(CRP)": np.log(rows.crp)}
    columns |= {"Treated (1 = yes, 0 = no)": rows.arm, "Region: The North": rows.region == "north"}
    columns |= {f"Region: {level}": rows.region == level for level in set(rows.region) - {"north"}}
    for row in table("equation", fit.manuscript(bootstrap=0)).rows:
        knot = re.fullmatch(r"\(Age \(years\) − ([\d.]+)\)₊³", row.label)
        term = (rows.age - float(knot[1])).clip(lower=0) ** 3 if knot else columns[row.label]
        total += term * float(row.cells[0].text.replace("−", "-"))
    np.testing.assert_allclose(expit(total), fit.predict(rows)[1], atol=0.001)


def test_a_nomogram_marks_a_count_at_whole_numbers_and_a_yes_in_words():
    rows = OLD.assign(kids=OLD["age"] % 4)
    ticks = charts_of(
        lr.fit("diabetes ~ kids + old", rows, study="prediction").manuscript(bootstrap=0).document
    )
    marks = {ruler.title.lower(): {text for _, text in ruler.ticks} for ruler in ticks["nomogram"].rulers}
    assert (marks["kids"], marks["old"]) == (set("0123"), {"No", "Yes"})


def test_apparent_figures_have_limits_only_where_optimism_is_slight():
    fit = lr.fit("diabetes ~ glu + bmi", NEW, study="prediction")
    cells = {
        row.label: row.cells for row in table("performance", fit.manuscript(threshold=0.3, bootstrap=2)).rows
    }
    own = fit.evaluate(NEW).performance(threshold=0.3)
    assert_close(cells["AUC"][0].values, with_limits(own, "auc"))
    assert_close(cells["Sensitivity, %"][0].values, 100 * with_limits(own, "sensitivity"))
    small = lr.fit("diabetes ~ glu + bmi + ped + age", NEW[:50], study="prediction").manuscript(bootstrap=2)
    assert [len(cell.values) for cell in table("performance", small).rows[0].cells] == [1, 3]


def test_without_new_rows_the_validation_is_internal():
    output, own = fitted().manuscript(threshold=0.3), fitted().performance(threshold=0.3)
    assert output.document.title.startswith("Development and internal validation")
    assert "validation" not in fitted().manuscript(bootstrap=0).document.title
    assert "validation set" not in prose(output).lower()
    assert_prints(
        told("threshold_in_development", output)["sensitivity"].partition("(")[0], 100 * own["sensitivity"]
    )


@pytest.mark.parametrize(
    "options", [{"ordinal": ["mild", "moderate", "severe"]}, {}], ids=["ordinal", "multinomial"]
)
def test_several_outcomes_are_each_judged(options):
    fit, new = lr.fit("grade ~ age + arm", cohort()[:300], **options), cohort()[300:]
    new = new[(new["grade"] != "mild") | (new.index % 4 == 0)]
    output = fit.manuscript(validation=new, bootstrap=5)
    ratios = [fit.evaluate(new).performance(grade)["observed_expected"] for grade in fit.outcomes]
    assert_prints(" ".join(list(told("ratios", output).values())[:2]), min(ratios), max(ratios))
    assert "too high on average for mild" in told("faults", output)["faults"]
    assert "nan" not in fit.manuscript(validation=new, bootstrap=5, lang="ko").to_text()


def test_the_methods_are_short_and_hold_no_code():
    methods = " ".join(sentences_of(paper().document, "methods"))
    assert len(methods.split()) < 350
    assert not re.search(r"\b(glu|ped)\b|\w=|~", prose(paper()).partition("For the author")[0])


def test_it_is_written_in_word_and_korean_and_spares_the_validation_file(tmp_path):
    NEW.to_csv(path := tmp_path / "new.csv", index=False)
    output = fitted().manuscript(tmp_path / "paper.docx", validation=path, lang="ko", threshold="youden")
    assert "예측 모형의 개발과 검증" in output.to_text()
    with pytest.raises(lr.LogitReportError):
        output.save(path)


def test_users_text_stays_text():
    rows = cohort().assign(region=np.resize(HOSTILE, len(cohort())))
    output = lr.fit("y ~ age + region", rows[:300]).manuscript(validation=rows[300:], bootstrap=0)
    assert "<img" not in output.to_html()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fitted().manuscript(validation=OLD), "very rows"),
        (
            lambda: fitted().manuscript(validation=NEW.assign(glu=NEW["glu"] / 18)),
            r"validation=fit\.evaluate",
        ),
        (lambda: fitted().manuscript(validation=NEW, test="p"), "standardised differences"),
        (lambda: fitted().manuscript(validation=lr.fit("diabetes ~ glu", OLD).evaluate(NEW)), "another fit"),
        (lambda: lr.fit("diabetes ~ glu", OLD, study="case-control").manuscript(validation=NEW), "no risks"),
        (lambda: lr.fit("diabetes ~ glu", OLD).manuscript(threshold=0.3), "would change nothing"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lr.LogitReportError, match=message):
        call()
