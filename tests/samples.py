"""Fits of every kind, and readers for what is written from them."""

import re
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd

import logit_report as lr

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/cases/reference/data"
BIRTHWT = "low ~ age + lwt + race + smoke + ht + ui"
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "=cmd|' /C calc'!A0",
    r"\input{x} 50% $a_b$ & #1",
    "**[a](b)** | `c`",
]


def read(name):
    return pd.read_csv(DATA / f"{name}.csv")


def _long_labels():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {"site": rng.choice([f"Regional teaching hospital {k:02}" for k in range(40)], 2000)}
    )
    table["x"], table["y"] = rng.normal(size=2000), rng.random(2000) < 0.4
    label = "Composite_score_of_self_reported_difficulty_with_the_activities_of_daily_living_at_discharge"
    return lr.fit("y ~ x + twice + site", table.assign(twice=2 * table["x"]), labels={"x": label, "y": label})


def _hostile():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"y": rng.choice(HOSTILE[:3], 300), "g": rng.choice(HOSTILE, 300)})
    labels = {
        "x": "</svg></title><script>alert(1)</script>{{ 7 * 191 }}",
        "y": "<b>y</b>\x07",
        "g": "@SUM(1)",
    }
    return lr.fit("y ~ x + g", table.assign(x=rng.normal(size=300)), labels=labels)


_MAKERS = {
    "binary": lambda: lr.fit(
        BIRTHWT,
        DATA / "birthwt.csv",
        reference={"race": "white"},
        units={"lwt": 10},
        labels={"lwt": "Weight (lb)"},
    ),
    "multinomial": lambda: lr.fit("Sat ~ Infl + Cont", DATA / "housing.csv", counts="Freq", baseline="Low"),
    "seven_outcomes": lambda: lr.fit("PID ~ selfLR + age", DATA / "anes96.csv", baseline=6),
    "ordinal": lambda: lr.fit(
        "Sat ~ Infl", DATA / "housing.csv", counts="Freq", ordinal=["Low", "Medium", "High"]
    ),
    "interaction": lambda: lr.fit("low ~ bs(lwt, df=3) + race * smoke + age * ui", DATA / "birthwt.csv"),
    "separated": lambda: lr.fit("HG ~ NV + PI + EH", DATA / "endometrial.csv"),
    "firth": lambda: lr.fit("HG ~ NV + PI + EH", DATA / "endometrial.csv", method="firth"),
    "survey": lambda: lr.fit("sch_wide ~ ell + stype", DATA / "apiclus1.csv", weights="pw", cluster="dnum"),
    "trials": lambda: lr.fit("ncases ~ alcgp", DATA / "esoph.csv", trials="total"),
    "intercept_only": lambda: lr.fit("low ~ 1", DATA / "birthwt.csv"),
    "toy": lambda: lr.fit("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [0, 0, 1, 1, 1]}),
    "long_labels": _long_labels,
    "hostile": _hostile,
}
KINDS = list(_MAKERS)


@cache
def sample(kind):
    return _MAKERS[kind]()


class _Tables(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tables, self._in_cell = [], False

    def handle_starttag(self, tag, attributes):
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_cell:
            self.tables[-1][-1][-1] += data


def html_tables(html):
    parser = _Tables()
    parser.feed(html)
    return parser.tables


def rows_of(output):
    """The first table's rows, as lists of the cells that are not empty."""
    return [[cell for cell in row if cell] for row in html_tables(output.to_html())[0]]


def row(output, label, occurrence=0):
    return [cells[1:] for cells in rows_of(output) if "".join(cells[:1]).lower() == label.lower()][occurrence]


def prose(output):
    return " ".join(output.to_text().split())


def numbers(text):
    found = re.findall(r"−?\d[\d,]*\.?\d*", text)
    return [float(number.replace("−", "-").replace(",", "")) for number in found]
