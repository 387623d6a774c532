"""Every number of every table, and of the sentences around them, against the fit's tidy frames."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pinned import (
    CASES,
    FOREST,
    Case,
    assert_prints,
    assert_shows,
    at,
    blocks_of,
    cells_of,
    column,
    confidence,
    contrast_row,
    equals,
    every_case,
    ratio_of,
    records,
    said,
    sentences_of,
    stratum_label,
    term_label,
    variable_label,
    versus,
    with_interval,
    words,
)
from samples import read
from scipy import stats

import logit_report as lr

COLUMNS = ["events", "crude", "adjusted", "forest", "p"]
PINNED = [
    *("odds_ratios", "coefficients", "characteristics", "tests", "effects", "fit", "global_tests"),
    *("performance", "classification", "collinearity", "linearity", "influence", "covariance", "history"),
    "crosscheck",
]


def chi_square(row, statistic, df, p_value, group=""):
    figures = {"chi_square": statistic, "df": df, "p": p_value}
    return {at(row, column(name), group): value for name, value in figures.items()}


def term_tests(case, fit):
    return fit.term_tests("lr" if case.interval == "profile" else "auto").set_index("term")


def joint_p(case, fit, variable):
    """Of all the terms that hold the variable."""
    tests = term_tests(case, fit)
    own = [term for term in tests.index if variable in case.variables_in(term)]
    if len(own) == 1:
        return tests.loc[own[0], "p_value"]
    estimates = fit.coefficients().set_index("term")["estimate"]
    names = [name for name in estimates.index if variable in case.variables_in(name)]
    statistic = estimates[names] @ np.linalg.solve(fit.covariance().loc[names, names], estimates[names])
    return stats.chi2.sf(statistic, len(names))


def interactions(case, fit):
    """The P value of each pair of variables, in both orders."""
    pairs = {tuple(term.split(":")): p for term, p in term_tests(case, fit)["p_value"].items() if ":" in term}
    return pairs | {pair[::-1]: p for pair, p in pairs.items()}


# The main table


def odds_ratios(case, fit, title, *under):
    expected = {}
    for contrast in records(fit.contrasts(**case.choices)):
        part = versus(case, contrast.outcome), *under
        expected[at(contrast_row(case, contrast, reference=True), title, *part)] = 1
        expected[at(contrast_row(case, contrast), title, *part)] = ratio_of(contrast)
    return expected


def p_values(case, fit, is_stacked, *under):
    expected, contrasts = {}, fit.contrasts(**case.choices)
    for contrast in records(contrasts):
        place = at(contrast_row(case, contrast), column("p"), versus(case, contrast.outcome), *under)
        expected[place] = contrast.p_value
    joint = [column("p")]
    if fit.family == "multinomial":
        joint = [column("p"), words("table.all_outcomes")] if is_stacked else [column("joint_p")]
    for variable, count in contrasts["term"].value_counts().items():
        if count > 1:
            expected[at(variable_label(case, variable), *joint, *under)] = joint_p(case, fit, variable)
    for test in fit.curve_tests("lr" if case.interval == "profile" else "auto").itertuples():
        row = (test.term, words("table.nonlinearity")) if test.hypothesis == "nonlinear" else test.term
        expected[at(row, *joint, *under)] = test.p_value
    for (variable, other), p_value in interactions(case, fit).items():
        expected[at((variable, words("table.interaction", other=other)), *joint, *under)] = p_value
    return expected


def events(case):
    expected = {}
    for contrast in records(case.fit.contrasts()):
        variables = [contrast.term, *case.variables_in(contrast.stratum)]
        if not all(map(case.has_levels, variables)):
            continue
        for is_reference in (True, False):
            row = contrast_row(case, contrast, is_reference)
            values = [contrast.comparison.split(" vs ")[is_reference], *contrast.stratum.split(" = ")[1:]]
            rows = case.rows[(case.rows[variables].astype(str) == values).all(axis=1)]
            if case.fit.family == "ordinal":
                expected[at(row, column("n"))] = rows["n"].sum()
                continue
            having = rows[rows[case.outcome] == (contrast.outcome or case.fit.outcomes[1])]
            figures = having["n"].sum(), rows["n"].sum(), 100 * having["w"].sum() / rows["w"].sum()
            expected[at(row, column("events"), versus(case, contrast.outcome))] = figures
    return expected


@cache
def main_table(case, is_stacked):
    adjusted = with_interval("adjusted", case)
    expected = events(case) | p_values(case, case.fit, is_stacked)
    expected |= odds_ratios(case, case.fit, adjusted) | odds_ratios(case, case.fit, FOREST + adjusted)
    for term in case.terms:
        expected |= odds_ratios(case, case.refit([term]), with_interval("crude", case))
    return expected


def assert_same_ratios(frame, fits):
    """The frame holds the contrasts of each variable in the fit that is given for it."""
    expected = pd.concat([own[own["term"] == variable] for variable, own in fits.items()], ignore_index=True)
    pd.testing.assert_frame_equal(frame, expected, rtol=1e-6)


@every_case
def test_crude_is_each_term_fitted_alone(case):
    alone = {v: case.refit([t]).contrasts(**case.choices) for t in case.terms for v in case.variables_in(t)}
    assert_same_ratios(case.fit.crude(**case.choices), {name: alone[name] for name in case.variables})


@every_case
def test_overall_is_the_fit_without_that_variables_interactions(case):
    def without(variable):
        terms = [
            term.replace("*", "+") if variable in case.variables_in(term) else term for term in case.terms
        ]
        return (case.fit if terms == case.terms else case.refit(terms)).contrasts(**case.choices)

    assert_same_ratios(case.fit.overall(**case.choices), {name: without(name) for name in case.variables})


def has_panels(table):
    return any(row.role == "panel" for row in table.rows)


@every_case
def test_main_table_with_every_column(case):
    table = case.table(columns=COLUMNS)
    assert_shows(table, main_table(case, has_panels(table)))


@every_case
def test_main_table_with_its_default_columns(case):
    table = case.table()
    titles = {place.column for place in cells_of(table)}
    assert {with_interval("adjusted", case), column("p")} <= titles
    expected = main_table(case, has_panels(table))
    assert_shows(table, {place: values for place, values in expected.items() if place.column in titles})


def test_an_infinite_odds_ratio_has_the_profile_limit_and_test():
    case = Case("HG", ["NV", "PI", "EH"], read("endometrial"))
    title = with_interval("adjusted", case)
    expected = odds_ratios(case, case.fit, title) | p_values(case, case.fit, False)
    profiled = records(case.fit.contrasts(interval="profile"))[0]
    assert (profiled.term, profiled.odds_ratio) == ("NV", np.inf)
    expected[at(contrast_row(case, profiled), title)] = ratio_of(profiled)
    expected[at(contrast_row(case, profiled), column("p"))] = profiled.p_value
    assert_shows(case.table(columns=["adjusted", "p"]), expected)


@pytest.mark.parametrize("name", ["odds_ratios", "effects"])
def test_a_unit_that_the_report_chooses_is_applied_as_if_it_were_given(name):
    rows = read("birthwt").eval("grams = lwt * 454")
    chosen = Case("low", ["grams", "age"], rows).table(name)
    given = Case("low", ["grams", "age"], rows, {"units": {"grams": 10_000}}).table(name)
    assert_shows(chosen, {place: cell.values for place, cell in cells_of(given).items()})


@pytest.mark.parametrize("choices", [{"style": "jama"}, {"style": "nejm"}, {"style": "apa"}, {"lang": "ko"}])
def test_journal_styles_and_korean_print_the_same_numbers(choices):
    case = CASES["binary"]
    for name in ("odds_ratios", "coefficients", "effects", "performance", "characteristics"):
        plain, styled = (cells_of(case.table(name, **chosen)).values() for chosen in ({}, choices))
        assert [cell.values for cell in styled] == [cell.values for cell in plain]
        for cell in styled:
            if cell.text:
                assert_prints(cell.text, *cell.values)


@every_case
def test_titles_name_the_event_and_count_the_sample(case):
    rows, outcomes = case.rows, list(map(str, case.fit.outcomes))
    fields = {"outcome": case.outcome, "base": outcomes[0], "event": outcomes[1]}
    outcome = words(f"outcome.{case.fit.family}", order=" < ".join(outcomes), **fields)
    if outcomes == ["0", "1"]:
        outcome = case.outcome
    count, events = rows["n"].sum(), rows["n"][rows[case.outcome] == case.fit.outcomes[1]].sum()
    size = words("title.size_binary" if len(outcomes) == 2 else "title.size", events=events, count=count)
    assert case.table().title == words("title.odds", outcome=outcome, size=size)
    assert case.table("coefficients").title == words("title.log_odds", outcome=outcome, size=size)


@every_case
def test_a_spreadsheet_heads_the_limits_in_the_order_of_their_values(case):
    limits = [words(f"part.{side}", level=confidence(case)) for side in ("low", "high")]
    headers = [header for table in case.report.tables for header in table.columns]
    intervals = [header for header in headers if column("interval", level=confidence(case)) in header.title]
    assert {tuple(header.parts[-2:]) for header in intervals} == {tuple(limits)}


def test_a_spreadsheet_heads_counts_in_the_order_of_their_values():
    (counts,) = CASES["binary"].table(columns=["events"]).columns
    assert list(counts.parts) == [words(f"part.{name}") for name in ("events", "n", "percent")]


# Coefficients


def coefficient_row(term):
    if level := re.fullmatch(r"(\w+)\[T\.(\w+)\]", term):
        return (level[1],) if level[2] == "yes" else level.groups()
    if cut := re.fullmatch(r"(\w+)\|(\w+)", term):
        return (words("name.cut", lower=cut[1], upper=cut[2]),)
    if term == "Intercept":
        return (words("name.intercept"),)
    term = re.sub(r"(\w+)\[T\.(\w+)\]", lambda found: equals(*found.groups()), term)
    return (term_label(term).replace("[", " ["),)


def coefficients(case, row_of):
    expected = {}
    for one in records(case.fit.coefficients(**case.choices)):
        figures = {
            column("coefficient"): one.estimate,
            column("error"): one.std_error,
            column("z" if case.is_independent else "t"): one.statistic,
            column("p"): one.p_value,
            column("interval", level=confidence(case)): (one.conf_low, one.conf_high),
        }
        expected |= {
            at(row_of(one.term), title, versus(case, one.outcome)): v for title, v in figures.items()
        }
    return expected


@every_case
def test_coefficients(case):
    assert_shows(case.table("coefficients"), coefficients(case, coefficient_row))


@every_case
def test_coefficients_under_their_raw_names(case):
    title = case.table("coefficients").title
    (table,) = [table for table in blocks_of(case.report, "table", "appendix") if table.title == title]
    assert_shows(table, coefficients(case, str))


@every_case
def test_textbook_style(case):
    expected, statistic = {}, column("lr" if case.interval == "profile" else "wald")
    for one in records(case.fit.coefficients(**case.choices)):
        figures = {column("b"): one.estimate, column("se"): one.std_error, statistic: one.statistic**2}
        figures |= {column("df"): 1, column("p"): one.p_value}
        if "|" not in one.term:  # a cut point has no odds ratio
            figures[column("exp_b")] = np.exp(one.estimate)
            figures[column("interval", level=confidence(case))] = np.exp([one.conf_low, one.conf_high])
        row = coefficient_row(one.term)
        expected |= {at(row, title, versus(case, one.outcome)): v for title, v in figures.items()}
    for test in term_tests(case, case.fit).itertuples():
        if test.Index in case.data and test.df > 1 and case.fit.family != "multinomial":
            figures = {statistic: test.statistic, column("df"): test.df, column("p"): test.p_value}
            expected |= {at(test.Index, title): value for title, value in figures.items()}
    assert_shows(case.table(style="textbook"), expected)


def starred_coefficients(case, fit, table, place_of):
    """Checks the stars, and returns the coefficients with their errors beneath them."""
    expected, cells = {}, cells_of(table)
    for one in records(fit.coefficients(**case.choices)):
        row, part = coefficient_row(one.term), versus(case, one.outcome)
        expected |= {place_of(row, part): one.estimate, place_of((*row, ""), part): one.std_error}
        stars = sum(one.p_value < threshold for threshold in (0.1, 0.05, 0.01))
        assert cells[place_of(row, part)].text.count("*") == stars
    return expected


def statistics_beneath(fit, *where):
    names = ["nobs", "parameters", "clusters", "loglik", "mcfadden_r2", "aic", "bic"]
    return {at(words(f"statistic.{name}"), *where): fit.statistics().get(name, np.nan) for name in names}


@every_case
def test_economics_style(case):
    table = case.table(style="economics")
    expected = starred_coefficients(
        case, case.fit, table, lambda row, part: at(row, part or column("coefficient"))
    )
    assert_shows(table, expected | statistics_beneath(case.fit, table.columns[0].title))
    legend = re.findall(r"(\*+) P < (0\.\d+)", " ".join(table.notes))
    assert dict(legend) == {"*": "0.1", "**": "0.05", "***": "0.01"}


def shown_test(key, model, first, statistic, df, p_value):
    """Its P stands in the column of P values or, if a model has just one column, in a row of its own."""
    label = words(f"compare.{key}")
    place = at((label, column("p")), model) if first == (model,) else at(label, column("p"), model)
    return {} if np.isnan(p_value) else {at(label, *first): [statistic, df], place: p_value}


@pytest.mark.parametrize("style", ["default", "economics"])
@pytest.mark.parametrize("kind", ["binary", "interaction", "multinomial", "ordinal"])
def test_comparison(kind, style):
    case = CASES[kind]
    fits = {"Small": case.refit(case.terms[:1]), "Medium": case.refit(case.terms[:2])}
    fits["Large"] = case.refit(case.terms)
    comparison = lr.compare(*fits.values(), names=list(fits), style=style, **case.choices)
    table, expected, previous = next(comparison.table().document.tables), {}, None
    for (name, fit), listed in zip(fits.items(), comparison.statistics().itertuples(), strict=True):
        if style == "economics":
            first = (name,)
            expected |= starred_coefficients(case, fit, table, lambda row, part, n=name: at(row, n, part))
        else:
            first = with_interval("ratio", case), name
            expected |= odds_ratios(case, fit, *first) | p_values(case, fit, True, name)
        expected |= statistics_beneath(fit, *first)
        expected[at(words("statistic.nagelkerke_r2"), *first)] = fit.statistics()["nagelkerke_r2"]
        if fit.family == "binary":
            expected |= shown_test("hosmer_lemeshow", name, first, *fit.performance().filter(like="hosmer_l"))
            assert listed.auc == pytest.approx(fit.performance()["auc"])
            expected[at(words("compare.auc"), *first)] = listed.auc
            expected[at(words("compare.auc_p"), *first)] = listed.auc_p_value
        if previous is not None:
            gain = fit.statistics() - previous.statistics()
            test = {"chi_square": 2 * gain["loglik"], "df": gain["parameters"]}
            test["p"] = stats.chi2.sf(*test.values())
            assert [listed.lr_statistic, listed.lr_df, listed.lr_p_value] == pytest.approx([*test.values()])
            expected |= shown_test("chi_square", name, first, *test.values())
        previous = fit
    assert_shows(table, expected)


@pytest.mark.parametrize(("kind", "threshold"), [("binary", None), ("binary", 0.3), ("ordinal", None)])
def test_the_thesis_table(kind, threshold):
    case = CASES[kind]
    fits = {"Small": case.refit(case.terms[:1]), "Large": case.refit(case.terms)}
    comparison = lr.compare(*fits.values(), names=list(fits), style="textbook", threshold=threshold)
    table, expected = next(comparison.table().document.tables), {}
    titles = [*map(column, ("b", "se", "wald", "ratio")), column("interval", level=95), column("p")]
    assert [header.title for header in table.columns] == titles * 2
    for (name, fit), listed in zip(fits.items(), comparison.statistics().itertuples(), strict=True):
        for one in records(fit.coefficients()):
            ratios = np.exp([one.estimate, one.conf_low, one.conf_high]) * (np.nan if "|" in one.term else 1)
            figures = one.estimate, one.std_error, one.statistic**2, ratios[0], ratios[1:], one.p_value
            expected |= {
                at(coefficient_row(one.term), t, name): v for t, v in zip(titles, figures, strict=True)
            }
        for test in fit.term_tests().query("df > 1").itertuples():
            expected |= {
                at(test.term, titles[2], name): test.statistic,
                at(test.term, titles[5], name): test.p_value,
            }
        figures, counts = fit.statistics(), fit.classification(threshold or 0.5).to_numpy()
        beneath = {f"statistic.{key}": figures[key] for key in ("nobs", "deviance", "nagelkerke_r2")}
        beneath["compare.correct"] = 100 * counts.trace() / counts.sum()
        tests = {
            "model_chi_square": figures[["lr_statistic", "lr_df", "lr_p_value"]],
            "block_chi_square": (listed.lr_statistic, listed.lr_df, listed.lr_p_value),
        }
        if kind == "binary":
            tests["hosmer_lemeshow"] = fit.performance().filter(like="hosmer_lemeshow")
        for key, (statistic, df, p_value) in tests.items():
            beneath[f"compare.{key}"] = statistic
            expected[at(words(f"compare.{key}"), column("se"), name)] = df
            expected[at(words(f"compare.{key}"), column("p"), name)] = p_value
        expected |= {at(words(key), column("b"), name): value for key, value in beneath.items()}
    assert_shows(table, expected)


# The data


@every_case
def test_outcome_coding(case):
    (table,) = [table for table in case.report.tables if table.title == words("title.coding")]
    expected, family = {}, case.fit.family
    for code, outcome in enumerate(case.fit.outcomes):
        rows = case.rows[case.rows[case.outcome] == outcome]
        roles = {"binary": "event", "multinomial": "compared", "ordinal": "rank"}
        role = roles[family] if code or family == "ordinal" else "baseline"
        expected[at(outcome, column("coding"))] = words(f"data.{role}", code=code, rank=code + 1)
        expected[at(outcome, column("n"))] = rows["n"].sum()
        expected[at(outcome, column("percent"))] = 100 * rows["w"].sum() / case.rows["w"].sum()
    assert_shows(table, expected)


@every_case
def test_sentences_count_the_rows(case):
    sentences, left_out = sentences_of(case.report, "data"), len(case.data) - len(case.rows)
    every = [{**found, "used": found["read"]} for found in said("data.all_rows", sentences)]
    (rows,) = said("data.rows", sentences) + every
    assert_prints(rows["read"], len(case.data))
    assert_prints(rows["used"], len(case.rows))
    if left_out:
        (incomplete,) = said("rows.incomplete", sentences)
        assert_prints(incomplete["count"], left_out)
        assert_prints(incomplete["total"], len(case.data))
        assert incomplete["columns"] == words("rows.missing_in", name="age", count=left_out)
    counts = said("summary.question", sentences_of(case.report, "summary"))
    counts += said("methods.model", sentences_of(case.report, "methods"))
    counts += said("data.grouped", sentences)
    assert len(counts) == 2 + ("counts" in case.options)
    for fields in counts:
        assert_prints(fields["count"], case.rows["n"].sum())


def test_notes_count_the_clusters():
    case = CASES["clusters"]
    (note,) = said("note.cr3", case.table().notes)
    assert_prints(note["count"], case.rows["district"].nunique())


# Tests and effects


def name_of_test(case, test):
    return words("test.penalised" if test == "lr" and "method" in case.options else f"test.{test}")


@every_case
def test_term_tests(case):
    expected = {}
    for test in ("wald", "lr", "score"):
        try:
            frame = case.fit.term_tests(test)
        except lr.LogitReportError:  # not valid for this fit, so the table must not have it
            continue
        for one in frame.itertuples():
            name = name_of_test(case, test)
            expected |= chi_square(term_label(one.term), one.statistic, one.df, one.p_value, name)
    assert_shows(case.table("tests"), expected)


@every_case
def test_effects(case):
    risk, effect, ratio = (with_interval(name, case) for name in ("risk", "effect", "risk_ratio"))
    expected = {}

    def add(row, outcome, figures):
        part = outcome and equals(case.outcome, outcome)
        expected.update({at(row, title, part): values for title, values in figures.items()})

    for one in records(case.fit.marginal_effects(case.level)):
        if one.term in case.data and not case.has_levels(one.term):
            points = 100 * np.array([one.estimate, one.conf_low, one.conf_high])
            add(variable_label(case, one.term), one.outcome, {effect: points, column("p"): one.p_value})
    for variable in filter(case.has_levels, case.variables):
        risks = records(case.fit.adjusted_risks(variable, level=case.level))
        for one in risks:
            figures = {risk: 100 * np.array([one.risk, one.conf_low, one.conf_high]), effect: 0, ratio: 1}
            if one.value != risks[0].value:
                figures[effect] = 100 * np.array(
                    [one.risk_difference, one.difference_low, one.difference_high]
                )
                figures |= {ratio: (one.risk_ratio, one.ratio_low, one.ratio_high), column("p"): one.p_value}
            is_bare = [str(each) for each in dict.fromkeys(each.value for each in risks)] == ["0", "1"]
            add((variable, ("no", "yes")[one.value] if is_bare else one.value), one.outcome, figures)
    if 2 < len(case.fit.outcomes) <= 4:  # side by side, there is room only for the differences
        expected = {place: values for place, values in expected.items() if place.column == effect}
    assert_shows(case.table("effects"), expected)


# Fit and performance


@every_case
def test_fit_statistics(case):
    names = [
        "nobs",
        "clusters",
        "design_df",
        "parameters",
        "events_per_parameter",
        "deviance",
        "penalized_loglik",
    ]
    names += ["aic", "bic", "mcfadden_r2", "cox_snell_r2", "nagelkerke_r2"]
    figures = case.fit.statistics().reindex(names).items()
    assert_shows(case.table("fit"), {at(words(f"statistic.{k}"), column("value")): v for k, v in figures})


@every_case
def test_global_tests(case):
    expected, figures = {}, case.fit.statistics()
    for test in ("lr", "score", "wald"):
        if not np.isnan(figures[f"{test}_p_value"]):
            own = figures[[f"{test}_statistic", f"{test}_df", f"{test}_p_value"]]
            expected |= chi_square(name_of_test(case, test), *own)
    if case.fit.family == "ordinal":
        own = case.fit.proportional_odds_test()[["statistic", "df", "p_value"]]
        expected |= chi_square(words("test.proportional_odds"), *own)
    assert_shows(case.table("global_tests"), expected)


# Diagnostics and the appendix


@every_case
def test_collinearity(case):
    figures = case.fit.vif().set_index("term").stack().items()
    assert_shows(case.table("collinearity"), {at(term_label(t), column(name)): v for (t, name), v in figures})


@every_case
def test_linearity(case):
    expected = {}
    for one in case.fit.linearity().itertuples():
        expected |= chi_square(one.term, one.statistic, one.df, one.p_value)
    assert_shows(case.table("linearity"), expected)


@every_case
def test_influence(case):
    table, frame = case.table("influence"), case.fit.influence()
    listed = frame.iloc[[int(row.label) - 1 for row in table.rows]]  # rows count from 1
    assert list(listed["cooks_distance"]) == pytest.approx(list(frame["cooks_distance"].nlargest(5)))
    expected = {}
    for one in listed.itertuples():
        figures = {"cook": one.cooks_distance, "leverage": one.leverage}
        figures["residual"] = abs(one.standardized_residual)
        expected |= {at(one.Index + 1, column(name)): value for name, value in figures.items()}
    assert_shows(table, expected)


def covariances(case, most=None):
    matrix, expected = case.fit.covariance().iloc[:most, :most], {}
    for number, (name, values) in enumerate(matrix.iterrows(), 1):
        row = f"({number}) {name if isinstance(name, str) else ': '.join(name)}"
        expected |= {at(row, f"({other})"): value for other, value in enumerate(values.iloc[:number], 1)}
    return expected


@every_case
def test_covariance(case):
    assert_shows(case.table("covariance"), covariances(case))
    (abridged,) = [table for table in case.report.tables if table.title == words("title.covariance")]
    shown, count = len(abridged.rows), len(case.fit.covariance())
    assert_shows(abridged, covariances(case, shown))
    assert (words("footnote.abridged_covariance", shown=shown, count=count) in abridged.notes) == (
        shown < count
    )


@every_case
def test_history(case):
    table, history = case.table("history"), case.fit.history().set_index("step")
    steps = [int(row.label) for row in table.rows]
    assert (steps[0], steps[-1]) == (history.index[0], history.index[-1])
    expected = {at(step, column("loss")): history.loc[step, "loss"] for step in steps}
    expected |= {at(step, column("gradient")): history.loc[step, "gradient_norm"] for step in steps}
    assert_shows(table, expected)
    (status,) = said("summary.converged", table.notes)
    assert_prints(status["steps"], steps[-1])


@every_case
def test_crosscheck(case):
    expected = {}
    for one in case.fit.crosscheck().table.itertuples():
        figures = {"logit_report": one.logit_report, "statsmodels": one.statsmodels}
        figures |= {column("difference"): one.difference, column("tolerance"): one.tolerance}
        figures[column("worst_term")] = one.term
        expected |= {at(words(f"quantity.{one.quantity}"), title): value for title, value in figures.items()}
    assert_shows(case.table("crosscheck"), expected)


# The report as a whole


@every_case
def test_the_report_has_no_table_but_the_pinned_ones(case):
    """A new table fails here until it has a test above and its name is in PINNED."""
    pinned = [(table.columns, table.rows) for table in map(case.table, PINNED)]
    others = [
        table.title
        for table in case.report.tables
        if not any(
            table.columns == columns and all(r in rows for r in table.rows) for columns, rows in pinned
        )
    ]
    variants = [words("title.coding"), words("title.covariance"), case.table("coefficients").title]
    variants += [words("design.survey"), case.table("equation").title]  # pinned in files of their own
    variants += [words("title.tests"), "Weights"]
    assert set(others) <= set(variants)
    lone_test = next(table for table in case.report.tables if table.title == words("title.tests"))
    shown = [row.cells[-1].values[0] for row in lone_test.rows]
    assert shown == pytest.approx(list(term_tests(case, case.fit)["p_value"]))


def findings_in(sentences):
    """Each sentence that quotes an odds ratio, and whether it calls that clear."""
    found = []
    for text in sentences:
        kinds = ("per_unit", "contrast", "yes_no")  # the last would match the others too
        keys = [f"finding.{clarity}{kind}" for kind in kinds for clarity in ("unclear_", "")]
        matches = ((fields, "unclear" not in key) for key in keys for fields in said(key, [text]))
        if match := next(matches, None):
            found.append(match)
    return found


def assert_findings_quote_the_contrasts(case, sentences):
    contrasts = {}
    interacting = {name for term in case.terms if "*" in term for name in case.variables_in(term)}
    for one in records(case.fit.contrasts(**case.choices)) + records(case.fit.overall(**case.choices)):
        event = equals(case.outcome, one.outcome or case.fit.outcomes[1])
        target = words(
            f"target.{case.fit.family}", event=event, outcome=case.outcome, base=case.fit.outcomes[0]
        )
        if case.fit.outcomes in [(0, 1), ("no", "yes")]:
            target = case.outcome
        where = words("finding.across_strata") if one.term in interacting else ""
        if one.stratum:
            where = words("finding.where", stratum=stratum_label(case, *one.stratum.split(" = ")))
        compared = "" if case.is_yes_no(one.term) else one.comparison.lower()
        contrasts[one.term.lower(), compared, where, target] = one
    assert findings_in(sentences)
    for found, is_clear in findings_in(sentences):
        compared = f"{found['value']} vs {found['reference']}" if "value" in found else ""
        if "amount" in found:
            compared = f"per {found['amount']}"
        contrast = contrasts[found["variable"].lower(), compared.lower(), found["where"], found["target"]]
        assert_prints(f"{found['ratio']} {found['limits']}", *ratio_of(contrast))
        assert_prints(found["p"], contrast.p_value)
        assert found["level"] == confidence(case)
        assert is_clear == (contrast.p_value < 1 - case.level)
        if is_clear:
            assert found["direction"] == words(f"finding.{'higher' if contrast.odds_ratio > 1 else 'lower'}")


@every_case
def test_findings_quote_the_contrasts(case):
    sentences = sentences_of(case.report, "summary")
    assert_findings_quote_the_contrasts(case, sentences)
    bends = case.fit.curve_tests().query("hypothesis == 'nonlinear'")["p_value"]
    for key in ("bent", "straight"):
        for found in said(f"finding.{key}", sentences):
            assert_prints(found["p"], bends.item())
            assert (key == "bent") == (bends.item() < 1 - case.level)


def trial(effects, rows=400, seed=0):
    """`effects` are the log odds ratios of treatment in each region."""
    rng = np.random.default_rng(seed)
    region, treated = rng.integers(len(effects), size=rows), rng.integers(2, size=rows)
    y = rng.logistic(size=rows) < (treated - 0.5) * np.array(effects)[region]
    data = pd.DataFrame({"y": 1 * y, "treated": treated, "region": np.array(list("abcdef"))[region]})
    return Case("y", ["treated * region"], data)


def test_a_clear_overall_effect_is_stated_though_no_stratum_shows_it():
    case = trial([0.5] * 6, seed=32)
    sentences = summary_of(case.fit)
    assert joint_p(case, case.fit, "treated") > 0.05 > 0.01 > case.fit.overall()["p_value"][0]
    assert_findings_quote_the_contrasts(case, sentences)
    ((found, is_clear),) = findings_in(sentences)
    assert (found["variable"], found["where"], is_clear) == ("Treated", words("finding.across_strata"), True)
    assert not said("finding.unclear", sentences)
    (region,) = said("finding.unclear_overall", sentences)
    assert_prints(region["p"], case.refit(["treated", "region"]).term_tests()["p_value"][1])


def test_effects_that_cancel_overall_are_given_in_every_stratum_after_the_interaction():
    case = trial([1.2, -1.2, 0])
    (findings,) = [b.items for b in blocks_of(case.report, "bullets") if b.title == words("summary.ranked")]
    assert_findings_quote_the_contrasts(case, findings)
    assert [is_clear for _, is_clear in findings_in(findings)] == [False, True, True, False]
    assert said("finding.interaction", findings[-4:-3])
    assert not said("finding.unclear", findings)


@pytest.mark.parametrize("kind", ["counts", "five_outcomes"])
def test_the_clearest_comparison_has_the_smallest_p(kind):
    case = CASES[kind]
    contrasts = case.fit.contrasts(**case.choices)
    sentences = [text for text in sentences_of(case.report, "summary") if said("finding.clearest", [text])]
    assert sentences
    for text in sentences:
        (found,) = said("finding.per_unit", [text]) + said("finding.contrast", [text])
        own = contrasts[contrasts["term"] == found["variable"]]
        assert_prints(found["ratio"], own.loc[own["p_value"].idxmin(), "odds_ratio"])
        assert_prints(said("finding.clearest", [text])[0]["count"], len(own))


def summary_of(fit, **choices):
    return sentences_of(fit.report(sections=["summary"], **choices).document, "summary")


def test_a_finding_without_a_clear_comparison_quotes_the_joint_test():
    rows = pd.DataFrame({"group": ["a", "b", "c"], "events": [50, 40, 60], "total": 100})
    fit = lr.fit("events ~ group", rows, trials="total")
    (found,) = said("finding.overall", summary_of(fit))
    assert_prints(found["p"], fit.term_tests()["p_value"].item())


@every_case
def test_the_summary_calls_unclear_just_what_the_tests_do(case):
    sentences = sentences_of(case.report, "summary")
    alone = [name for term in case.terms if "*" not in term for name in case.variables_in(term)]
    unclear = [name for name in alone if joint_p(case, case.fit, name) >= 1 - case.level]
    named = [case.variables_in(found["variables"]) for found in said("finding.unclear", sentences)]
    assert named == ([unclear] if unclear else [])


@pytest.mark.parametrize("level", [0.95, 0.7])
def test_the_summary_quotes_the_interactions(level):
    case = CASES["interaction"]
    sentences = summary_of(case.fit, level=level)
    keys = ["finding.interaction", "finding.no_interaction"]
    quoted = [(key, found) for key in keys for found in said(key, sentences)]
    assert len(quoted) == 2
    for key, found in quoted:
        p_value = interactions(case, case.fit)[found["variable"], found["other"]]
        assert_prints(found["p"], p_value)
        assert (key == "finding.interaction") == (p_value < 1 - level)


@every_case
def test_the_diagnostics_quote_their_tables(case):
    sentences = [
        re.sub(" \\(\ufffe.*?\\)", " (T)", text) for text in sentences_of(case.report, "diagnostics")
    ]
    worst = case.fit.vif().nlargest(1, "adjusted_gvif", keep="all")
    (collinearity,) = said("diagnostics.collinearity", sentences)
    assert_prints(collinearity["factor"], worst["adjusted_gvif"].max())
    assert collinearity["name"] in map(term_label, worst["term"])
    (influence,) = said("diagnostics.influence", sentences)
    assert_prints(influence["cook"], case.fit.influence()["cooks_distance"].max())
    tests = case.fit.linearity().sort_values("p_value")
    quoted = said("diagnostics.linearity", sentences) + said("diagnostics.one_linearity", sentences)
    assert [found["name"] for found in quoted] == list(tests["term"][:1])
    for found in quoted:
        assert_prints(found["p"], tests["p_value"].min())


@every_case
def test_cautions_quote_the_statistics(case):
    sentences, figures = sentences_of(case.report, "summary"), case.fit.statistics()
    quoted = {
        ("few_events", "events"): (figures["events_per_parameter"], 10),
    }
    if case.fit.family == "ordinal":
        quoted["proportional_odds", "p"] = case.fit.proportional_odds_test()["p_value"], 1 - case.level
    for (key, name), (value, limit) in quoted.items():
        cautions = said(f"caution.{key}", sentences)
        assert len(cautions) == (value < limit)
        for found in cautions:
            assert_prints(found[name], value)


def test_cautions_name_the_collinear_and_the_curved_variables():
    rng = np.random.default_rng(0)
    bent, first, noise, straight = rng.normal(size=(4, 500))
    rows = pd.DataFrame({"bent": bent, "first": first, "twin": first + noise / 5, "straight": straight})
    fit = lr.fit("y ~ bent + first + twin + straight", rows.assign(y=rng.logistic(size=500) < bent**2 - 1))
    sentences = summary_of(fit)
    assert list(fit.vif().query("gvif > 10")["term"]) == ["first", "twin"]
    assert said("caution.collinear", sentences) == [{"variables": words.joined(["first", "twin"])}]
    assert list(fit.linearity().query("p_value < 0.05 / 4")["term"]) == ["bent"]
    assert said("caution.curved", sentences) == [{"variables": "bent"}]


def test_a_caution_names_the_influential_rows():
    rows = CASES["interaction"].data.copy()
    rows.loc[150, ["lwt", "low"]] = 500, 1
    fit = lr.fit("low ~ lwt", rows)
    (found,) = said("caution.influential", summary_of(fit))
    distances = fit.influence()["cooks_distance"]
    assert_prints(found["rows"], *distances.index[distances > float(found["limit"])] + 1)


@pytest.mark.parametrize(
    ("key", "pattern"),
    {
        "column.crude": "crude|unadjusted",
        "column.adjusted": "^adjusted",
        "column.cook": "cook",
        "column.leverage": "leverage",
        "column.observed": "observed",
        "column.predicted": "predicted",
        "statistic.aic": "aic",
        "statistic.mcfadden_r2": "mcfadden",
        "statistic.nagelkerke_r2": "nagelkerke",
        "test.wald": "wald",
        "test.score": "score",
        "finding.higher": "higher",
        "figure.sensitivity": "sensitivity",
        "figure.false_positives": "− specificity|false.positive",
        "figure.observed": "observed",
    }.items(),
)
def test_the_catalogue_says_what_its_keys_say(key, pattern):
    """The tests above find titles by key, so they cannot see two titles swapped in the catalogue."""
    assert re.search(pattern, words(key), re.IGNORECASE)


@pytest.mark.parametrize(("lang", "pattern"), [("en", r"THIS \w+( \w+)? BASE"), ("ko", "BASE 대비 THIS")])
def test_a_comparison_names_its_two_sides_the_right_way_round(lang, pattern):
    rows = CASES["binary"].rows
    rows = rows.assign(two=rows["low"].map({0: "BASE", 1: "THIS"}))
    rows = rows.assign(three=rows["race"].map({"white": "BASE", "black": "THIS", "other": "rest"}))
    binary = lr.fit("two ~ lwt", rows, event="THIS").table(lang=lang)
    multinomial = lr.fit("three ~ lwt", rows, baseline="BASE").table(lang=lang)
    assert re.search(pattern, next(binary.document.tables).title)
    assert re.search(pattern, " | ".join(title for title, _ in next(multinomial.document.tables).groups))


def test_a_finding_names_the_level_before_its_reference():
    sentences = " ".join(sentences_of(CASES["binary"].report, "summary"))
    assert re.search(r"black \w+( \w+)? white", sentences)
