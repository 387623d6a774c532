"""A reader with a calculator follows the lesson."""

import html
import math
import re
import subprocess
import sys

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lessons import (
    CLASSROOM,
    LESSONS,
    TOY,
    blocks_of,
    calculate,
    columns_of,
    descent,
    fitted,
    lesson,
    printed_matrix,
    result,
    unhatted,
    worked_lines,
)
from pinned import table_of
from samples import DATA, ROOT, numbers, prose, read, sample
from statsmodels.miscmodels.ordinal_model import OrderedModel

import logit_report as lr
from logit_report.report.wording.catalogue import Words
from logit_report.report.writers import word

# Sums of terms that are near 1 in size, and may cancel.
SUMS = (r"\eta", r"\beta_{0", r"\beta_{1,0", r"\theta", "b_", "g_")


@pytest.mark.parametrize("name", LESSONS)
def test_each_worked_line_and_each_answer_follows_by_calculator(name):
    checked = 0
    for line in worked_lines(lesson(name)):
        sides = line.split(" = ")
        *workings, answer = [None, *map(calculate, sides)]
        if len(sides) > 2 and re.search(r"\d\.\d", sides[-2]):
            assert None not in (workings[-1], answer), line
        for value in (value for value in workings if value is not None and answer is not None):
            last_digit = 10.0 ** -len(sides[-1].partition(".")[2]) if "times" not in sides[-1] else 0
            assert (
                abs(value - answer) <= 2e-3 * (abs(answer) + unhatted(line).startswith(SUMS)) + last_digit
            ), line
            checked += 1
    assert checked >= 18


def test_each_step_starts_from_the_one_before_and_ends_at_statsmodels():
    births = read("birthwt")
    page, theirs = lesson("one_slope"), smf.logit("low ~ lwt", births).fit(disp=0)
    information = printed_matrix(page, "hessian")
    assert information == pytest.approx(-theirs.model.hessian(theirs.params), rel=1e-5)
    assert np.linalg.inv(information) == pytest.approx(printed_matrix(page, "covariance"), rel=1e-3)
    expected = {
        ("descent", r"\beta_{1}"): theirs.params["lwt"],
        ("descent", r"\beta_{0}"): theirs.params["Intercept"],
        ("errors", r"\text{SE}_{1}"): theirs.bse["lwt"],
        ("wald", "Z_{1}"): theirs.tvalues["lwt"],
        ("ratios", r"\text{OR}_{1}"): math.exp(theirs.params["lwt"]),
        ("global", "G"): theirs.llr,
        ("prediction", "p ="): theirs.predict(pd.DataFrame({"lwt": [births["lwt"].median()]}))[0],
        ("classification", r"\text{Acc}"): np.trace(theirs.pred_table()) / 189,
    }
    assert {key: result(page, *key) for key in expected} == pytest.approx(expected, rel=5e-4)


def standardised_weight():
    births = read("birthwt")
    z = (births["lwt"] - births["lwt"].mean()) / births["lwt"].std(ddof=0)
    return np.column_stack([np.ones(189), z]), births["low"].to_numpy()


def assert_steps(page, z, y, rate):
    table = table_of(page, "steps")
    steps = [int(row.label) for row in table.rows]
    assert len(steps) > 8
    printed = np.column_stack(list(columns_of(table).values()))
    assert printed == pytest.approx(descent(z, y, rate, steps[-1])[steps], abs=5.1e-5)


@pytest.mark.parametrize("rate", [None, 0.3])
def test_the_printed_steps_are_those_of_the_textbook_rule(rate):
    page = fitted("one_slope").textbook(learning_rate=rate)
    said = float(re.search(r"here it is ([\d.]+)\.", prose(page))[1])
    assert said == (rate or 1)
    assert_steps(page, *standardised_weight(), said)


def test_the_raw_descent_matches_a_calculation_by_hand():
    page, x, y = lesson("by_hand"), np.array(TOY["x"]), np.array(TOY["y"])
    assert_steps(page, x[:, None], y, 0.1)
    assert [result(page, "gradient", "g_"), result(page, "descent", r"\beta_{1}^{(1)}")] == [-0.9, 0.09]
    p = 1 / (1 + np.exp(-0.09 * x))
    expected = [x, y, 0.09 * x, p, -np.log(np.where(y, p, 1 - p)), p - y, (p - y) * x]
    table = table_of(page, "by_hand")
    assert list(columns_of(table)) == ["x₁", "y", "η", "p", "Loss", "p − y", "(p − y)x₁"]
    assert np.array(list(columns_of(table).values())) == pytest.approx(np.array(expected), abs=5.1e-5)
    assert numbers(" ".join(map(str, table.rows[-1].cells))) == pytest.approx(
        np.sum(expected[4:], axis=1), abs=5.1e-5
    )


@pytest.mark.parametrize("name", [name for name in LESSONS if "classroom" in name])
def test_a_small_table_s_rows_add_up_to_the_descent_s_step(name):
    page = lesson(name)
    rows, steps = columns_of(table_of(page, "by_hand")), columns_of(table_of(page, "steps"))
    assert list(rows["x₁"]) == CLASSROOM["x"]
    along_x = next(values for title, values in rows.items() if re.fullmatch(r"\(.*\)[xz]₁", title))
    means = [np.average(values, weights=rows.get("n")) for values in (rows["Loss"], along_x)]
    assert means == pytest.approx([steps["Loss J"][1], steps.get("g₁", steps.get("g₁,₁"))[1]], abs=1e-4)


def test_made_up_rows_are_labelled_and_follow_the_descent_s_first_step():
    table, weight = table_of(lesson("one_slope"), "by_hand"), read("birthwt")["lwt"]
    rows, b = columns_of(table), descent(*standardised_weight(), 1, 1)[1, :2]
    z = (rows["x₁"] - weight.mean()) / weight.std(ddof=0)
    p = 1 / (1 + np.exp(-b[0] - b[1] * z))
    assert "Made-up" in table.title
    assert rows["Loss"] == pytest.approx(-np.log(np.where(rows["y"], p, 1 - p)), abs=5.1e-5)
    assert rows["(p − y)z₁"] == pytest.approx((p - rows["y"]) * z, abs=5.1e-5)


@pytest.mark.parametrize(("count", "is_shown"), [(20, True), (21, False)])
def test_real_rows_are_shown_only_for_a_table_of_at_most_twenty(count, is_shown):
    x = np.random.default_rng(0).normal(50, 10, count).round(5)
    page = lr.fit("y ~ x", {"x": x, "y": np.arange(count) % 2}).textbook()
    drawn = np.concatenate(
        [np.ravel(s.x) for c in page.document.charts for s in c.series if s.shape == "points"]
    )
    assert {str(value) in prose(page) for value in x} == {is_shown}
    assert {np.isclose(drawn, value, rtol=1e-9).any() for value in x} == {is_shown}


def test_overshooting_starts_at_half_the_rate_at_which_convergence_fails():
    z, y = standardised_weight()
    found = re.search(r"a learning rate below ([\d.]+) .* Above ([\d.]+), each", prose(lesson("one_slope")))
    overshoots, fails = map(float, found.groups())
    theirs = sm.Logit(y, z).fit(disp=0)
    steepest = np.linalg.eigh(-theirs.model.hessian(theirs.params))[1][:, -1]

    def distances(rate, steps):
        return (descent(z, y, rate, steps)[:, :2] - theirs.params) @ steepest

    for factor, changes_side in ((0.7, False), (1.4, True)):
        before, after = distances(factor * overshoots, 6)[-2:]
        assert (before * after < 0) == changes_side
    assert fails == pytest.approx(2 * overshoots, rel=0.005)
    assert abs(distances(0.99 * fails, 2000)[-1]) < 1e-6 < 1e-2 < abs(distances(1.01 * fails, 2000)[-1])


def test_a_rate_that_is_too_large_is_shown_and_named():
    assert "With α = 0.1 the descent does not settle" in prose(lesson("too_fast"))
    assert "has arrived" not in prose(lesson("too_fast"))


def test_the_straight_line_is_least_squares_and_leaves_the_range():
    page, theirs = lesson("one_slope"), smf.ols("low ~ lwt", read("birthwt")).fit().params
    *_, working, value = worked_lines(page, "line")[1].split(" = ")
    intercept, slope, x = numbers(working)
    assert [intercept, -slope] == pytest.approx(list(theirs), rel=5e-4)
    assert float(value) == pytest.approx(theirs @ [1, x], abs=1e-4)
    assert float(value) < 0 < x
    curve = next(chart for chart in page.document.charts if chart.name == "line").series[3]
    logistic = smf.logit("low ~ lwt", read("birthwt")).fit(disp=0)
    assert curve.y == pytest.approx(logistic.predict(pd.DataFrame({"lwt": curve.x})).to_numpy(), abs=1e-3)


def test_the_typical_case_is_the_median_and_counts_everyone():
    kilograms = read("birthwt").eval("kg = lwt * 0.4536")
    said = re.search(r"commonest level: kg = ([\d.]+?)\. ", prose(lr.fit("low ~ kg", kilograms).textbook()))
    assert float(said[1]) == pytest.approx(kilograms["kg"].median(), abs=0.5)
    commonest = read("housing").groupby("Infl")["Freq"].sum().idxmax()
    assert f"commonest level: Infl = {commonest}" in prose(lesson("ordinal"))


def test_the_ordinal_lesson_ends_at_statsmodels():
    page, table = lesson("ordinal_classroom"), pd.DataFrame(CLASSROOM)
    model = OrderedModel(table["k"], table[["x", "u"]], distr="logit")
    theirs = model.fit(method="newton", disp=0)
    case = [[6, np.quantile(table["u"], 0.5, method="inverted_cdf")]]
    expected = {
        ("descent", r"\beta_{1}"): theirs.params["x"],
        ("descent", r"\theta_{1}"): theirs.params.iloc[2],
        ("equation", r"\theta_{2}"): model.transform_threshold_params(theirs.params)[2],
        ("errors", r"\text{SE}_{2}"): theirs.bse["u"],
        ("global", "G"): theirs.llr,
        ("prediction", "p_{1}"): model.predict(theirs.params.to_numpy(), np.array(case))[0, 1],
    }
    assert {key: result(page, *key) for key in expected} == pytest.approx(expected, rel=5e-4)
    assert np.linalg.inv(printed_matrix(page, "hessian")) == pytest.approx(
        printed_matrix(page, "covariance"), rel=2e-3
    )
    test = fitted("ordinal_classroom").proportional_odds_test()
    assert result(page, "parallel", r"\chi^2") == pytest.approx(test["statistic"], abs=0.005)
    assert result(page, "parallel", r"\text{df}") == test["df"]


def test_the_answers_are_those_of_statsmodels():
    births, page = read("birthwt"), lesson("one_slope")
    theirs, steps = smf.logit("low ~ lwt", births).fit(disp=0), descent(*standardised_weight(), 1, 1)
    predicted, low = theirs.predict() >= 0.31, births["low"] == 1
    expected = {
        r"\eta = \ln": math.log(130 / 59),
        "b_{1}": steps[1, 1] - 0.5 * steps[1, 3],
        "p =": theirs.predict(pd.DataFrame({"lwt": [births["lwt"].quantile(0.75)]}))[0],
        r"\text{OR}": math.exp(5 * theirs.params["lwt"]),
        "x_1": (math.log(0.4 / 0.6) - theirs.params["Intercept"]) / theirs.params["lwt"],
        r"\text{Se}": predicted[low].mean(),
        r"\text{Sp}": 1 - predicted[~low].mean(),
        r"\text{PPV}": low[predicted].mean(),
        r"\text{AIC}": theirs.aic,
    }
    assert {start: result(page, "exercises", start) for start in expected} == pytest.approx(
        expected, rel=5e-4
    )
    limits = [calculate(line.split("=")[-1]) for line in worked_lines(page, "exercises") if "2.576" in line]
    assert limits == pytest.approx(list(theirs.conf_int(0.01).loc["lwt"]), rel=2e-3)
    assert "At a threshold of 0.31," in prose(page)


def test_the_weak_spots_are_what_refitting_finds():
    births, page = read("birthwt"), lesson("one_slope")
    whole = smf.logit("low ~ lwt", births).fit(disp=0)
    cook = whole.get_influence().cooks_distance[0]
    assert result(page, "weak_spots", "D") == pytest.approx(cook.max(), rel=5e-4)
    without = smf.logit("low ~ lwt", births.drop(index=cook.argmax())).fit(disp=0)
    shift = ((without.params - whole.params) / whole.bse).abs().max()
    assert shift == pytest.approx(result(page, "weak_spots", r"\sqrt"), rel=0.25)
    # A copy with the stated correlation, under the weights of the fit, and no bearing on the outcome.
    p, x = whole.predict(), whole.model.exog
    weights, noise = p * (1 - p), np.random.default_rng(0).normal(size=189)
    noise = sm.WLS(noise, np.column_stack([x, (births["low"] - p) / weights]), weights).fit().resid
    centred = x[:, 1] - np.average(x[:, 1], weights=weights)
    copy = centred + noise * np.sqrt(weights @ centred**2 / (weights @ noise**2) * (1 / 0.98**2 - 1))
    wider = sm.Logit(births["low"].to_numpy(), np.column_stack([x, copy])).fit(disp=0)
    assert result(page, "weak_spots", r"\text{SE}") == pytest.approx(wider.bse[1], rel=5e-4)


def test_dots_are_the_shares_of_their_groups():
    voters = read("anes96").assign(vote=lambda d: (d["PID"] > 3).astype(int))
    charts = {chart.name: chart for chart in lr.fit("vote ~ selfLR", voters).textbook().document.charts}
    shares = voters.groupby("selfLR")["vote"].mean()
    for name in ("line", "curve", "fitted", "form"):
        dots = charts[name].series[-1]
        assert np.array([dots.x, dots.y]) == pytest.approx(np.array([shares.index, shares]))
    expected = smf.logit("vote ~ selfLR", voters).fit(disp=0).predict(pd.DataFrame({"selfLR": shares.index}))
    assert charts["form"].series[0].y == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("name", [name for name in LESSONS if name not in ("toy", "separated")])
def test_the_numpy_program_gives_the_estimates_and_their_errors(name, capsys):
    (program,) = blocks_of(lesson(name), "program", "code")
    is_self_contained = "classroom" in name or name in ("by_hand", "no_intercept")
    found = {} if is_self_contained else {"fit": fitted(name)}
    exec(program.text, found)
    ours = fitted(name).coefficients().dropna(subset="estimate")
    assert found["beta"] == pytest.approx(ours["estimate"].to_numpy(), rel=1e-5)
    assert found["se"] == pytest.approx(ours["std_error"].to_numpy(), rel=1e-5)
    assert len(capsys.readouterr().out.splitlines()) == len(ours)
    assert len([line for line in program.text.splitlines() if line]) <= 45


@pytest.mark.parametrize("has_file", [True, False])
def test_the_program_runs_as_a_file_of_its_own(has_file, tmp_path):
    (program,) = blocks_of(lesson("one_slope"), "program", "code")
    (tmp_path / "program.py").write_text(program.text, "utf-8")
    command = [sys.executable, tmp_path / "program.py"]
    printed = subprocess.run(
        command, cwd=DATA if has_file else tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert ("made-up" in printed) != has_file
    if has_file:
        theirs = smf.logit("low ~ lwt", read("birthwt")).fit(disp=0)
        assert list(map(float, re.findall(r"-?[\d.]+", printed))) == pytest.approx(
            np.column_stack([theirs.params, theirs.bse]).ravel(), rel=1e-5
        )


@pytest.mark.parametrize("name", ["multinomial", "ordinal", "trials", "offset", "years", "intercept_only"])
def test_without_the_data_the_program_says_that_its_rows_are_made_up(name, capsys):
    (program,) = blocks_of(lesson(name), "program", "code")
    found = {}
    exec(program.text, found)
    assert "made-up" in capsys.readouterr().out
    assert np.isfinite([found["beta"], found["se"]]).all()


@pytest.mark.parametrize("sections", [["1-3", "exercises"], "exercises, odds,1,2", [21, *range(1, 4)]])
def test_sections_go_by_name_or_number_and_bring_their_own_exercises(sections):
    page = fitted("one_slope").textbook(sections=sections)
    assert [section.key for section in page.document.sections] == [
        "purpose",
        "coding",
        "line",
        "odds",
        "exercises",
    ]
    assert [fold.title for fold in page.document.sections[-1].blocks if fold.kind == "fold"] == ["Answer 1"]


@pytest.mark.parametrize(
    ("sections", "words"), [("hesian", "Did you mean 'hessian'"), ("9-30", "1 to 22"), ([], "empty")]
)
def test_a_wrong_section_is_refused(sections, words):
    with pytest.raises(lr.LogitReportError, match=words):
        fitted("one_slope").textbook(sections=sections)


def test_a_table_is_left_to_the_end_only_if_no_section_has_shown_it():
    titles = [table.title for table in lesson("binary").document.tables]
    assert len(set(titles)) == len(titles)
    assert "Tolerance" not in prose(lesson("binary"))
    alone = fitted("binary").textbook(sections="tables").document.tables
    assert {"Coding", "Classification"} < {table.title.split()[0] for table in alone}
    assert "closing table" not in prose(fitted("interaction").textbook(sections="1-19"))


def test_the_copy_without_answers_keeps_the_questions():
    whole, bare = (fitted("one_slope").textbook(sections="exercises", answers=a) for a in (True, False))
    questions = [block for block in whole.document.sections[-1].blocks if block.kind != "fold"]
    assert len(questions) == 8
    assert bare.document.sections[-1].blocks == questions


@pytest.mark.parametrize("name", ["one_slope", "multinomial_classroom", "ordinal_classroom", "toy"])
def test_word_has_every_formula_as_an_equation_with_its_numbers(name, tmp_path):
    document = (
        lesson(name).document.unfolded().rewritten(lambda block, _: [block] * (block.kind == "formula"))
    )
    (tmp_path / "a.docx").write_bytes(word.write(document, Words()))
    equations = docx.Document(tmp_path / "a.docx").element.xpath("//m:oMath")
    written = " ".join(text for equation in equations for text in equation.itertext())
    source = " ".join(line for block in document.blocks for line in block.lines)
    assert "\\" not in written
    assert re.findall(r"\d+\.\d+", written) == re.findall(r"\d+\.\d+", source)


def test_a_lesson_is_saved_as_word(tmp_path):
    fitted("one_slope").textbook(tmp_path / "a.docx", sections="odds", lang="ko")
    file = docx.Document(tmp_path / "a.docx")
    assert "이항 로지스틱" in file.paragraphs[0].text
    assert (len(file.inline_shapes), bool(file.element.xpath("//m:f"))) == (1, True)


def test_no_value_is_impossible_and_one_outside_the_data_is_called_so():
    births = read("birthwt")
    text = prose(lr.fit("older ~ age", births.assign(older=1 - births["low"])).textbook(sections="line"))
    value = float(re.search(r"no case with age at ([\d.]+),", text)[1])
    assert value > births["age"].max()
    rows = columns_of(table_of(lesson("years"), "by_hand"))
    assert "x₂" not in rows  # the square of a made-up year is not made up apart from it


def test_estimates_wear_hats():
    page = lesson("one_slope")
    assert worked_lines(page, "equation")[0].startswith(r"\hat{\eta} = ")
    assert worked_lines(page, "descent")[-1].startswith(r"\hat{\beta}_{0} = ")
    assert r"Z_j = \frac{\hat{\beta}_j}" in page.to_text()


def test_arrays_are_the_rows_that_were_fitted():
    births = read("birthwt")
    births.loc[3, "age"] = None
    rows, theirs = lr.fit("low ~ race + age", births).arrays(), smf.logit("low ~ race + age", births)
    assert list(rows.columns) == theirs.exog_names
    assert np.column_stack([rows.x, rows.y]) == pytest.approx(np.column_stack([theirs.exog, theirs.endog]))


def test_the_closing_tables_code_the_categories_and_add_up_to_hosmer_lemeshow():
    page = lesson("binary")
    codings = [[row.label, *map(str, row.cells)] for row in table_of(page, "codings").rows]
    assert codings[:4] == [
        ["race", "", "x₃", "x₄"],
        ["white", "96", "0", "0"],
        ["black", "26", "1", "0"],
        ["other", "67", "0", "1"],
    ]
    cells = np.array([numbers(" ".join(map(str, row.cells))) for row in table_of(page, "contingency").rows])
    observed, expected = cells[:, [0, 2]], cells[:, [1, 3]]
    assert list(observed.sum(axis=0)) == [130, 59]
    test = columns_of(table_of(page, "hosmer"))
    assert test["χ²"][0] == pytest.approx(((observed - expected) ** 2 / expected).sum(), abs=0.01)
    assert test["df"][0] == len(cells) - 2


def test_the_multinomial_lesson_takes_the_last_class_as_baseline():
    voters = read("anes96").assign(party=lambda d: d["PID"] // 3)
    page = lr.fit("party ~ selfLR", voters, baseline=2).textbook()
    theirs = smf.mnlogit("k ~ selfLR", voters.assign(k=(voters["party"] + 1) % 3)).fit(disp=0)
    assert "baseline, party = 2" in prose(page)
    assert printed_matrix(page, "hessian") == pytest.approx(
        -theirs.model.hessian(theirs.params.to_numpy().ravel("F")), rel=1e-4
    )
    probabilities = [result(page, "prediction", start) for start in ("p_{0}", "p_{1}", "p_{2}")]
    assert probabilities == pytest.approx(theirs.predict(pd.DataFrame({"selfLR": [4]})).iloc[0], abs=1e-4)


def test_the_toy_without_an_intercept_has_its_known_answer():
    page = lesson("no_intercept")
    assert [result(page, "descent", r"\beta_{1}"), result(page, "errors", r"\text{SE}")] == [0.3979, 0.3628]


def test_the_separated_toy_teaches_why_there_is_no_minimum():
    text = prose(lesson("toy"))
    assert "x is at most 2 wherever y = 0, and at least 3 wherever y = 1" in text
    assert all(phrase in text for phrase in ("the loss has no minimum", "still growing", "Firth"))
    assert "Covariance" not in text


def test_the_page_has_mathml_its_figures_and_the_classical_tables_in_order():
    page = lesson("binary")
    charts = [chart.name for chart in page.document.charts]
    assert charts == ["line", "sigmoid", "path", "loss", "curve", "rates", "fitted", "roc", "form"]
    titles = [table.title.split()[0] for table in page.document.sections[-1].blocks[1:]]
    assert " ".join(titles) == ("Case Categorical Tests Model Hosmer–Lemeshow Contingency Variables")
    source = page.to_html()
    assert source == sample("binary").textbook().to_html()
    assert len(source.encode()) < 300_000
    formulas = re.findall(r"<math.*?</math>", source)
    assert len(formulas) > 50
    assert not [formula for formula in formulas if "\\" in html.unescape(formula)]


def test_large_models_are_abridged():
    lines = worked_lines(lesson("long_labels"))
    assert any(r"\ddots" in line for line in lines)
    assert len(lines) < 130


def test_a_descent_that_does_not_arrive_says_so():
    assert "standard errors from the maximum" in prose(lesson("years"))


def test_korean_column_names():
    text = prose(
        lr.fit("출생체중 ~ 산모체중", ROOT / "examples/birthwt_ko.csv", event="저체중").textbook(lang="ko")
    )
    per_pound = smf.logit("low ~ lwt", read("birthwt")).fit(disp=0).params["lwt"]
    ratio = re.search(r"산모체중의 값이 1만큼 증가하면 저체중의 오즈는 ([\d.]+)배가 된다", text)[1]
    assert text.count("기울기") == 1  # the straight line's slope, and never the gradient
    assert float(ratio) == pytest.approx(math.exp(per_pound / 0.4536), abs=1e-3)


@pytest.mark.parametrize("name", ["one_slope", "multinomial", "ordinal_classroom", "toy"])
def test_every_format_and_language_holds_the_derivations_and_the_answers(name):
    for page in (lesson(name), fitted(name).textbook(lang="ko")):
        titles = [block.title for block in page.document.blocks if block.kind == "fold"]
        assert len(titles) >= 7
        for text in (page.to_text(), page.to_markdown(), page.to_latex()):
            assert titles[-1] in text
            assert r"\partial J_i" in text


@pytest.mark.parametrize(
    ("formula", "options", "named"),
    [
        ("low ~ lwt", {"method": "firth"}, "Firth"),
        ("low ~ lwt", {"weights": "age"}, "survey"),
        ("low ~ lwt", {"cluster": "age"}, "clustered"),
        ("low ~ lwt", {"cov": "HC3"}, "robust"),
        ("low ~ lwt", {"matched": "age"}, "matched sets"),
        ("low ~ lwt + (1 | age)", {}, "random intercept"),
        ("low ~ gappy + age", {"impute": 2}, "imputations"),
    ],
)
def test_what_the_lesson_would_misteach_is_refused(formula, options, named):
    births = read("birthwt").assign(gappy=lambda d: d["lwt"].where(d.index % 9 > 0))
    fit = lr.fit(formula, births, **options)
    with pytest.raises(lr.LogitReportError, match=f"would not give this fit's numbers.*{named}"):
        fit.textbook()


@pytest.mark.parametrize(
    "choice",
    [{"learning_rate": rate} for rate in (0, -1, math.nan, math.inf, 1e300, True, "0.1")]
    + [{"standardise": "no"}],
)
def test_a_bad_choice_is_refused_by_name(choice):
    with pytest.raises(lr.LogitReportError, match=f"{next(iter(choice))}= takes"):
        sample("toy").textbook(**choice)


def test_the_threshold_is_honoured_and_what_would_be_ignored_is_refused():
    births = read("birthwt")
    predicted = smf.logit("low ~ lwt", births).fit(disp=0).predict() >= 0.333
    page = fitted("one_slope").textbook(threshold=0.333)
    accuracy = np.mean(predicted == births["low"])
    assert result(page, "classification", r"\text{Acc}") == pytest.approx(accuracy, abs=5e-5)
    with pytest.raises(lr.LogitReportError, match="bootstrap=50"):
        fitted("one_slope").textbook(bootstrap=50)


def test_the_lesson_allows_for_the_number_of_its_tests_of_linearity():
    rng = np.random.default_rng(4)
    table = {f"x{k}": rng.normal(size=200) for k in range(6)} | {"y": rng.random(200) < 0.5}
    fit = lr.fit("y ~ x0 + x1 + x2 + x3 + x4 + x5", table)
    assert 0.05 / 6 < fit.linearity()["p_value"].min() < 0.05
    text = " ".join(fit.textbook(sections=["weak_spots"]).to_text().split())
    assert "Among 6 tests" in text and "seems too simple" not in text
