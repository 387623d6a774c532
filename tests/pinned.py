"""Finds a report's numbers as a reader does, by their labels, and holds them to the expected ones.

A test lists what a table should show as `{at(row, column): values}` and calls `assert_shows`, which also
fails on any number that the list leaves out. Titles come from the catalogue, so their wording may change.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from samples import read

import logit_report as lr
from logit_report.report.wording.catalogue import Words

words = Words()
FOREST = "forest: "  # a forest column repeats its neighbour's title, so its place starts with this

_NUMBER = re.compile(r"([<>]?) ?(−?(?=\.?\d)(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d+))?)(?:×10([⁻⁰¹²³⁴-⁹]+))?")
_PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")


# Fits


@dataclass(eq=False)
class Case:
    outcome: str
    terms: list[str]
    data: pd.DataFrame
    options: dict = field(default_factory=dict)
    level: float = 0.95
    interval: str = "wald"

    @cached_property
    def fit(self):
        return lr.fit(f"{self.outcome} ~ {' + '.join(self.terms)}", self.data, **self.options)

    @cached_property
    def report(self):
        return self.fit.report(**self.choices).document

    @cached_property
    def rows(self):
        """The complete rows, with the people that each stands for (`n`) and their weight (`w`)."""
        rows = self.data.dropna()
        n = rows[self.options["counts"]] if "counts" in self.options else 1
        return rows.assign(n=n, w=rows[self.options["weights"]] if "weights" in self.options else n)

    @property
    def choices(self):
        return {"level": self.level, "interval": self.interval}

    @property
    def variables(self):
        return [variable for term in self.terms for variable in self.variables_in(term)]

    @property
    def reported_outcomes(self):
        return self.fit.outcomes[1:] if self.fit.family == "binary" else self.fit.outcomes

    @property
    def is_independent(self):
        return not {"weights", "cluster"} & set(self.options)

    def variables_in(self, term):
        return [name for name in re.findall(r"\w+", term) if name in self.data]

    def has_levels(self, variable):
        values = self.rows[variable]
        return values.nunique() == 2 or not pd.api.types.is_numeric_dtype(values)

    def is_yes_no(self, variable):
        return variable in self.data and set(self.rows[variable]) in ({0, 1}, {"no", "yes"})

    def refit(self, terms):
        """A separate fit of some of the terms, on the same rows."""
        options, kept = dict(self.options), self.variables_in(" ".join(terms))
        for name in {"reference", "units"} & set(options):
            options[name] = {variable: value for variable, value in options[name].items() if variable in kept}
        return lr.fit(f"{self.outcome} ~ {' + '.join(terms)}", self.data.dropna(), **options)

    def table(self, name="odds_ratios", **choices):
        return next(self.fit.table(name, strict=False, **self.choices, **choices).document.tables)


def _cases():
    births, votes = read("birthwt"), read("anes96").iloc[::2].reset_index(drop=True)
    gaps = births.assign(age=births["age"].mask(births.index % 40 == 3))
    votes = votes.assign(
        party=pd.cut(votes["PID"], [-1, 1, 4, 6], labels=["left", "centre", "right"]).astype(str),
        bloc=votes["PID"].map(dict(enumerate("abcccde"))),
        school=pd.cut(votes["educ"], [0, 3, 5, 7], labels=["basic", "college", "degree"]).astype(str),
        vote=np.where(votes["PID"] > 3, "yes", "no"),
        weight=1 + votes.index % 7 * votes["educ"] / 3,
        district=votes.index // 20,
    )
    simple, by_ten = ["selfLR", "age", "school"], {"units": {"age": 10}}
    return {
        "binary": Case(
            "low",
            ["age", "lwt", "race", "smoke", "ht"],
            gaps,
            {"reference": {"race": "white"}, "units": {"lwt": 10}},
        ),
        "interaction": Case("low", ["bs(lwt, df=3)", "race * smoke", "age * ui"], births, level=0.9),
        "firth": Case("low", ["lwt", "smoke"], births, {"method": "firth", "event": 0}, interval="profile"),
        "multinomial": Case("party", simple, votes, {"baseline": "left", **by_ten}, level=0.9),
        "five_outcomes": Case("bloc", ["bs(age, df=3)", "selfLR"], votes, {"baseline": "c"}),
        "ordinal": Case("party", simple, votes, {"ordinal": ["left", "centre", "right"], **by_ten}),
        "counts": Case("Sat", ["Infl", "Cont"], read("housing"), {"counts": "Freq", "baseline": "Low"}),
        "weights": Case("vote", simple, votes, {"weights": "weight"}, level=0.99),
        "clusters": Case("vote", ["selfLR", "bs(age, df=3)", "school"], votes, {"cluster": "district"}),
    }


CASES = _cases()
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def records(frame):
    """A frame's rows. Where the model has one equation, their `outcome` is None."""
    return list((frame if "outcome" in frame else frame.assign(outcome=None)).itertuples())


# Labels


def column(name, **fields):
    return words(f"column.{name}", **fields)


def confidence(case):
    return f"{100 * case.level:g}"


def with_interval(name, case):
    return f"{column(name)} ({column('interval', level=confidence(case))})"


def equals(name, value):
    return words("name.equals", name=name, value=str(value))


def stratum_label(case, variable, value):
    answers = {"0": "no", "1": "yes"} if case.is_yes_no(variable) else {}
    return equals(variable, answers.get(str(value), value))


def versus(case, outcome):
    """The title of a multinomial equation."""
    return outcome and words("name.versus", value=outcome, base=case.fit.outcomes[0])


def variable_label(case, variable):
    unit = case.options.get("units", {}).get(variable)
    return words("name.per", label=variable, amount=unit) if unit else variable


def term_label(term):
    """`race:smoke` is "race × smoke", and `bs(age, df=3)` is "spline of age"."""
    term = re.sub(r"bs\((\w+).*?\)", lambda found: words("name.spline", name=found[1]), term)
    return term.replace(":", " × ")


def contrast_row(case, contrast, reference=False):
    """The main table's row for a row of `contrasts()`, or for the level that it is compared with.

    Where the reference has no row, as with a yes/no variable, both are the same.
    """
    labels = [variable_label(case, contrast.term)]
    if contrast.stratum:
        labels.append(stratum_label(case, *contrast.stratum.split(" = ")))
    if " vs " in contrast.comparison and not case.is_yes_no(contrast.term):
        labels.append(contrast.comparison.split(" vs ")[1 if reference else 0])
    return tuple(labels)


def with_limits(figures, name):
    return figures[[name, f"{name}_low", f"{name}_high"]]


def ratio_of(contrast):
    return contrast.odds_ratio, contrast.conf_low, contrast.conf_high


# Tables


class Place(NamedTuple):
    row: tuple[str, ...]  # the label, after those that it is indented under
    column: str
    under: frozenset[str]  # the titles of the panel and the column group, since either layout may be chosen


def at(row, column, *under):
    labels = row if isinstance(row, tuple) else (row,)
    return Place(tuple(map(str, labels)), str(column), frozenset(filter(None, under)))


def table_of(output, key):
    return next(table for table in output.document.tables if table.key == key)


def labelled(table, start):
    """The label of the row or column that starts so, since a group's label goes on with its range."""
    labels = [*(row.label for row in table.rows), *(header.title for header in table.columns)]
    spellings = start, {"0": "no", "1": "yes"}.get(start)
    return next(label for label in labels if label in spellings or label.startswith(f"{start} ("))


def cells_of(table):
    """Every cell that is not blank, by its place."""
    cells, panel, above = {}, "", {}
    for row in table.rows:
        if row.role == "panel":
            panel = row.label
        elif row.role == "ruled":
            panel = ""
        above = {indent: label for indent, label in above.items() if indent < row.indent}
        above[row.indent] = row.label
        for header, cell in zip(table.columns, table.cells(row), strict=True):
            if cell.text or cell.values:
                title = FOREST + header.title if header.scale else header.title
                place = at(tuple(above.values()), title, panel, header.group)
                assert place not in cells, f"Two cells share {place}."
                cells[place] = cell
    return cells


def assert_shows(table, expected):
    """The table has these numbers and no others, unrounded and in print. NaN stands for no number."""
    cells = cells_of(table)
    texts = {place: text for place, text in expected.items() if isinstance(text, str)}
    numbers = {place: np.atleast_1d(v).astype(float) for place, v in expected.items() if place not in texts}
    numbers = {place: v[~np.isnan(v)] for place, v in numbers.items() if not np.isnan(v).all()}
    shown = {place for place, cell in cells.items() if cell.values or re.search(r"\d", cell.text)}
    assert shown - set(texts) == set(numbers)
    assert {place: cells[place].text if place in cells else "" for place in texts} == texts
    for place, values in numbers.items():
        assert_close(cells[place].values, values, place)
        if not place.column.startswith(FOREST):
            assert_prints(cells[place].text, *values)


def assert_close(shown, expected, where=""):
    shown, expected = np.asarray(shown, float), np.asarray(expected, float)
    assert shown.shape == expected.shape, where
    np.testing.assert_allclose(shown, expected, rtol=1e-6, atol=1e-12, err_msg=str(where))


def assert_prints(text, *values):
    """The text has these values in this order, each rounded to its last digit or bounded, as in "<0.001"."""
    assert re.findall("−?∞", text) == ["∞" if v > 0 else "−∞" for v in values if np.isinf(v)]
    found, values = _NUMBER.findall(text), [value for value in values if not np.isinf(value)]
    assert len(found) == len(values), f"{text!r} should show {values}."
    for (bound, digits, decimals, exponent), value in zip(found, values, strict=True):
        scale = 10.0 ** int(exponent.translate(_PLAIN) or 0)
        printed, half_digit = float(digits.translate(_PLAIN)) * scale, 0.5 * 10.0 ** -len(decimals) * scale
        verdicts = {
            "<": value < printed,
            ">": value > printed,
            "": abs(value - printed) <= half_digit * 1.001,
        }
        assert verdicts[bound], f"{text!r} should show {values}."


# Sentences


class _Blanks(Words):
    """Leaves each field's name between NULs."""

    def get_value(self, key, args, kwargs):
        return key

    def format_field(self, value, format_spec):
        return f"\0{value}\0"


def said(key, texts):
    """What fills the fields of the catalogue's sentence, for each time that the texts say it."""
    pieces = _Blanks()(key).split("\0")
    # A field stays within its sentence.
    pieces[1::2] = [rf"(?P<{name}>(?:(?!\. ).)*?)" for name in pieces[1::2]]
    pieces[::2] = map(re.escape, pieces[::2])
    pattern = rf"(?:^|(?<=\. )){''.join(pieces)}(?= |$)" if pieces[-1] else f"^{''.join(pieces)}$"
    return [found.groupdict() for text in texts for found in re.finditer(pattern, text)]


def blocks_of(document, kind, section=None):
    sections = [one for one in document.sections if section in (None, one.key)]
    return [block for one in sections for block in one.blocks if block.kind == kind]


def sentences_of(document, section):
    items = [item for bullets in blocks_of(document, "bullets", section) for item in bullets.items]
    return [paragraph.text for paragraph in blocks_of(document, "paragraph", section)] + items


# Charts


def charts_of(document):
    return {chart.name: chart for figures in blocks_of(document, "figures") for chart in figures.charts}


def series_of(chart):
    """The series that hold data, by their labels in the legend."""
    series = [one for one in chart.series if one.shape not in ("guide", "knots", "reference")]
    assert len({one.label for one in series}) == len(series)
    return {one.label: one for one in series}


def along(chart, series, title):
    """The series' values on the axis that has this title."""
    return np.asarray({chart.x.title: series.x, chart.y.title: series.y}[title], float)


def marks_of(chart, series):
    """Each mark with its limits, by the label of its row after those that it is indented under."""
    rows, above = [], {}
    for category in chart.categories:
        depth = category.count("\u2003")
        above = {indent: label for indent, label in above.items() if indent < depth}
        above[depth] = category.lstrip("\u2003")
        rows.append(tuple(above.values()))
    marks = zip(series.y, series.x, series.low, series.high, strict=True)
    return {rows[int(y)]: [v for v in mark if not np.isnan(v)] for y, *mark in marks if not np.isnan(mark[0])}
