"""Lessons of every kind, and a calculator for what they print."""

import math
import re
from functools import cache

import numpy as np
from samples import DATA, read, sample

import logit_report as lr

TOY = {"x": [1, 2, 3, 4, 5], "y": [0, 0, 1, 1, 1]}
CLASSROOM = {
    "x": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
    "u": [2.5, 0.5, 1.5, 3, 1, 2, 0.5, 3.5, 1, 2, 4, 1.5],
    "y": [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1],
    "k": [1, 0, 0, 2, 1, 0, 1, 2, 0, 2, 1, 2],
    "n": [1, 2, 1, 3, 1, 2, 2, 1, 1, 4, 1, 2],
}
_RAW = {"standardise": False}
_SAMPLES = ("binary", "multinomial", "seven_outcomes", "ordinal", "interaction", "trials", "long_labels")
_LESSONS = {
    "one_slope": (lambda: lr.fit("low ~ lwt", DATA / "birthwt.csv"), {}),
    "by_hand": (lambda: lr.fit("y ~ x - 1", TOY), _RAW | {"learning_rate": 0.1}),
    "no_intercept": (lambda: lr.fit("y ~ x - 1", TOY), {}),
    "classroom": (lambda: lr.fit("y ~ x + u", CLASSROOM), {}),
    "counted_classroom": (lambda: lr.fit("y ~ x", CLASSROOM, counts="n", offset="u"), _RAW),
    "multinomial_classroom": (lambda: lr.fit("k ~ x", CLASSROOM), {}),
    "ordinal_classroom": (lambda: lr.fit("k ~ x + u", CLASSROOM, ordinal=True), {}),
    "seven_grades": (lambda: lr.fit("PID ~ selfLR + age", DATA / "anes96.csv", ordinal=True), {}),
    "offset": (lambda: lr.fit("any_affair ~ age + rating", DATA / "affairs.csv", offset="log_years"), {}),
    "years": (lambda: lr.fit("low ~ year + I(year**2)", read("birthwt").eval("year = 2010 - age")), {}),
    "tiny_units": (lambda: lr.fit("low ~ x", read("birthwt").eval("x = lwt * 1e-10")), {}),
    "too_fast": (lambda: lr.fit("low ~ lwt", DATA / "birthwt.csv"), _RAW | {"learning_rate": 0.1}),
    **{
        kind: (lambda kind=kind: sample(kind), {})
        for kind in (*_SAMPLES, "intercept_only", "toy", "separated")
    },
}
LESSONS = list(_LESSONS)


@cache
def fitted(name):
    return _LESSONS[name][0]()


@cache
def lesson(name):
    return fitted(name).textbook(**_LESSONS[name][1])


def blocks_of(page, section, kind):
    """With every fold open. None stands for all sections."""
    sections = [s for s in page.document.unfolded().sections if section in (None, s.key)]
    return [block for s in sections for block in s.blocks if block.kind == kind]


def columns_of(table):
    """The printed numbers, by column, without the row of sums."""
    rows = [table.cells(row) for row in table.rows if row.role == "body"]
    return {
        column.title: np.array([float(cell.text.replace("−", "-").replace(",", "")) for cell in cells])
        for column, cells in zip(table.columns, zip(*rows, strict=True), strict=True)
    }


def descent(z, y, rate, steps):
    """The textbook rule: each step's coefficients, gradient and loss."""
    b, history = np.zeros(z.shape[1]), []
    for _ in range(steps + 1):
        eta = z @ b
        gradient = z.T @ (1 / (1 + np.exp(-eta)) - y) / len(y)
        history.append([*b, *gradient, np.mean(np.logaddexp(0, eta) - y * eta)])
        b = b - rate * gradient
    return np.array(history)


CALCULATOR = {"ln": math.log, "exp": math.exp, "sqrt": math.sqrt, "Phi": lambda z: math.erfc(-z / 2**0.5) / 2}
CALCULATOR["sigma"] = lambda eta: 1 / (1 + math.exp(-eta))


def worked_lines(page, section=None):
    """The shaded formulas, one equation each, with continued lines joined."""
    blocks = blocks_of(page, section, "formula")
    text = "\n".join(line for block in blocks if block.worked for line in block.lines)
    return re.split(r"\n|, \\qquad ", text.replace("\n\\qquad", ""))


def calculate(latex):
    """None unless the LaTeX is all numbers and operations."""
    text = (
        re.sub(r"([\d.]+) \\times 10\^\{(-?\d+)\}", r"\1e\2", latex)
        .replace(r"\times", "*")
        .replace(r"\,", "*")
    )
    text = re.sub(r"\be\^", "exp", text).replace("^", "**").replace("}{", "}/{").replace(r"\frac", "")
    text = text.replace("{", "(").replace("}", ")").replace("\\", "")
    if re.sub(rf"{'|'.join(CALCULATOR)}|\de-?\d|[-+*/(). \d]", "", text):
        return None
    return eval(text, dict(CALCULATOR))


def unhatted(latex):
    return re.sub(r"\\hat\{(.*?)\}", r"\1", latex)


def result(page, section, start):
    return calculate(
        next(line for line in worked_lines(page, section) if unhatted(line).startswith(start)).split("=")[-1]
    )


def printed_matrix(page, section):
    body = re.search(r"pmatrix\}(.*)\\end", worked_lines(page, section)[0])[1]
    return np.array([list(map(calculate, row.split("&"))) for row in body.split(r"\\")])
