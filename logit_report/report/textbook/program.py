"""The whole fit in some twenty lines of numpy, which the reader can run."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping

import numpy as np

from logit_report.report.document.elements import Code, Element
from logit_report.report.sections.appendix import call
from logit_report.report.textbook.lesson import Lesson
from logit_report.support.linalg import Array

# Each family's functions take the columns and the coefficients, and give sums over the rows.
# <w> weighs a row by its count and <o> adds its offset, where the fit has those.
_BINARY = """
def derivatives(X, b):  # <derivatives>
    p = 1 / (1 + np.exp(-(X @ b<o>)))
    return <w>(p - y) @ X, X.T * (<w>p * (1 - p)) @ X
"""
_MULTINOMIAL = """
def derivatives(X, b):  # <derivatives>
    odds = np.exp(b.reshape(K, -1) @ X.T<o>)
    p = odds / (1 + odds.sum(axis=0))
    Y = y == np.arange(1, K + 1)[:, None]
    H = [[X.T * (<w>p[k] * ((k == l) - p[l])) @ X for l in range(K)] for k in range(K)]
    return (<w>(p - Y) @ X).ravel(), np.block(H)
"""
_ORDINAL = """
def derivatives(X, b):  # <derivatives>
    U, V = (np.c_[X[:, 1:], -np.eye(K + 2)[k, 1:-1]] for k in (y, y + 1))
    A = np.where(y > 0, 1 / (1 + np.exp(-(U @ b<o>))), 1)
    B = np.where(y < K, 1 / (1 + np.exp(-(V @ b<o>))), 0)
    dA, dB = U.T * A * (1 - A) / (A - B), V.T * B * (1 - B) / (A - B)
    H = <w>(dA - dB) @ (dA - dB).T - <w>dA * (1 - 2 * A) @ U + <w>dB * (1 - 2 * B) @ V
    return np.sum(<w>dB - <w>dA, axis=1), H
"""
_DESCENT = """
for step in range(100_000):  # <descent>
    g = derivatives(<Z>, b)[0] / <n>
    b = b - <rate> * g
    if np.abs(g).max() < 1e-10:
        break
"""
_NEWTON = """
for step in range(30):  # <newton>
    g, H = derivatives(<Z>, b)
    b = b - np.linalg.solve(H, g)
"""
_FUNCTIONS = {"binary": _BINARY, "multinomial": _MULTINOMIAL, "ordinal": _ORDINAL}
_COMMENTS = ("derivatives", "descent", "newton", "standardise", "undo", "errors")


def program(lesson: Lesson) -> Iterator[Element]:
    yield lesson.say("program.descends" if _descends(lesson) else "program.leaps")
    if not lesson.shows_rows:
        file = _file_name(lesson)
        yield lesson.say("program.file" if file else "program.arrays", file=file)
    yield Code(_source(lesson))
    yield lesson.say(lesson.variant("program.prints"))


def _descends(lesson: Lesson) -> bool:
    """Whether the lesson's descent converges soon enough for the program to repeat it."""
    return lesson.walk.main.arrived and lesson.walk.main.steps < 1000


def _source(lesson: Lesson) -> str:
    model, options = lesson.model, lesson.model.options
    is_counted, descends = bool(options.counts or options.trials), _descends(lesson)
    is_scaled = bool(lesson.slopes) and (lesson.standardise or not descends)
    lines = []
    if model.family.name != "binary":
        lines.append(f"K = {model.family.equations}")
    lines.append(_FUNCTIONS[model.family.name])
    if is_scaled:
        lines += _standardising(model.design.coding.intercept, is_counted)
    if model.is_ordinal:
        lines.append(f"below = np.bincount({'y, w' if is_counted else 'y'}).cumsum()")
        lines.append("b = np.r_[np.zeros(X.shape[1] - 1), np.log(below[:-1] / (below[-1] - below[:-1]))]")
    else:
        lines.append("b = np.zeros(K * X.shape[1])" if model.is_multinomial else "b = np.zeros(X.shape[1])")
    lines.append((_DESCENT if descends else _NEWTON).lstrip())
    if is_scaled:
        if model.is_multinomial:
            lines.append("T = np.kron(np.eye(K), T)")
        elif model.is_ordinal:
            lines.append("T = np.block([[T[1:, 1:], 0 * T[1:, [0] * K]], [-T[[0] * K, 1:], np.eye(K)]])")
        lines.append("beta = T @ b  # <undo>")
        lines.append("V = T @ np.linalg.inv(derivatives(Z, b)[1]) @ T.T")
    else:
        lines.append("beta, V = b, np.linalg.inv(derivatives(X, b)[1])")
    lines += ["se = np.sqrt(np.diag(V))  # <errors>", "print(np.column_stack([beta, se]))"]
    fills = {
        "w": "w * " if is_counted else "",
        "o": " + o" if options.offset else "",
        "n": "w.sum()" if is_counted else "len(y)",
        "Z": "Z" if is_scaled else "X",
        "rate": f"{lesson.walk.main.rate:g}",
    }
    text = "\n".join(lines)
    for mark, fill in (fills | {name: lesson.text(f"program.{name}") for name in _COMMENTS}).items():
        text = text.replace(f"<{mark}>", fill)
    return "\n".join([*_data(lesson, is_counted), text])


def _data(lesson: Lesson, is_counted: bool) -> list[str]:
    attributes = {"X": "x", "y": "y"}
    if is_counted:
        attributes["w"] = "weight"
    if lesson.model.options.offset:
        attributes["o"] = "offset"
    if not lesson.shows_rows:
        return _own_or_made_up_rows(lesson, attributes)
    arrays = lesson.results.arrays()
    columns = ",\n              ".join(map(_listed, arrays.x.T))
    listings = {name: _listed(getattr(arrays, own)) for name, own in attributes.items() if name != "X"}
    others = [f"{name} = np.array({listing})" for name, listing in listings.items()]
    return ["import numpy as np", "", f"X = np.array([{columns}]).T", *others]


def _file_name(lesson: Lesson) -> str | None:
    """The data's file, if the fit can be repeated from it. The user's own functions are not on the page."""
    path = lesson.model.dataset.path
    return path.name if path and not lesson.model.options.functions else None


def _own_or_made_up_rows(lesson: Lesson, attributes: Mapping[str, str]) -> list[str]:
    """The page holds no rows, so without the data the program makes some up, and says so when it runs."""
    model, lines = lesson.model, ["import numpy as np", ""]
    if file := _file_name(lesson):
        refit = textwrap.indent(call(lesson).replace("\n\n", "\n"), "    ")
        lines = ["import os", *lines, f"if os.path.exists({file!r}):", refit]
    width, cuts = len(model.design.estimable), model.family.equations
    count = max(200, 30 * width * cuts)
    edges = np.linspace(-2, 2, cuts + 2)[1:-1].round(2).tolist()
    made_up = {
        "X": f"rng.normal(size=({count}, {width}))",
        "y": f"np.digitize(X[:, -1] + rng.logistic(size={count}), {edges})",
        "w": f"np.ones({count})",
        "o": f"np.zeros({count})",
    }
    if model.design.coding.intercept:
        made_up["X"] = f"np.c_[np.ones({count}), rng.normal(size=({count}, {width - 1}))]"
    return [
        *lines,
        'if "fit" in globals():',
        "    rows = fit.arrays()",
        f"    {', '.join(attributes)} = {', '.join(f'rows.{name}' for name in attributes.values())}",
        "else:",
        f"    print({lesson.text('program.made_up')!r})",
        "    rng = np.random.default_rng(1)",
        *(f"    {name} = {made_up[name]}" for name in attributes),
    ]


def _listed(values: Array) -> str:
    return "[" + ", ".join(f"{value:.13g}" for value in np.ravel(values)) + "]"


def _standardising(has_intercept: bool, is_counted: bool) -> list[str]:
    weights = ", weights=w" if is_counted else ""
    if not has_intercept:
        scale = f"T = np.diag(np.average(X**2, axis=0{weights}) ** -0.5)"
        return [scale, "Z = X @ T  # <standardise>"]
    if is_counted:
        moments = [
            "m = np.average(X[:, 1:], axis=0, weights=w)",
            "s = np.average((X[:, 1:] - m) ** 2, axis=0, weights=w) ** 0.5",
        ]
    else:
        moments = ["m, s = X[:, 1:].mean(axis=0), X[:, 1:].std(axis=0)"]
    return [*moments, "T = np.diag(np.r_[1, 1 / s])", "T[0, 1:] = -m / s", "Z = X @ T  # <standardise>"]
