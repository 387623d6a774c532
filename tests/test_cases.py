"""Every case with a known answer. tests/cases/SOURCES.md says where the answers come from."""

import json
from pathlib import Path

import numpy as np
import pytest

import logit_report as lr

CASES = sorted((Path(__file__).parent / "cases").glob("*/cases/*.json"))
PERFORMANCE = {"auc", "brier"}
ESTIMATES = {"estimate": "estimate", "std_error": "std_error"}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def near(want, scale=None):
    """Within a millionth of `scale`, or else of the value. None stands for NaN."""
    want = np.nan if want is None else float(want)
    size = abs(want) if np.isfinite(want) else 0
    return pytest.approx(want, abs=1e-6 * (scale or size) + 1e-9 * size, nan_ok=True)


def by_term(rows):
    return {(str(row.get("outcome", "")), "".join(row["term"].split())): row for row in rows}


def assert_rows(frame, rows, columns):
    """`columns` maps the case's keys to the frame's columns."""
    if "outcome" not in rows[0]:
        frame = frame.drop(columns="outcome", errors="ignore")
    found, wanted = by_term(frame.to_dict("records")), by_term(rows)
    assert found.keys() == wanted.keys()
    for term, row in wanted.items():
        for key, column in columns.items():
            if key in ("estimate", "profile_low", "profile_high"):
                scale = row["std_error"]
            else:
                scale = None if key == "std_error" else max(abs(row[key] or 0), 0.01)
            assert found[term][column] == near(row[key], scale), (term, key)


def assert_fit(fit, expect):
    coefficients = expect["coefficients"]
    assert_rows(fit.coefficients(), coefficients, ESTIMATES)
    if "profile_low" in coefficients[0]:
        limits = {"profile_low": "conf_low", "profile_high": "conf_high"}
        assert_rows(fit.coefficients(interval="profile"), coefficients, limits)
    for name, want in expect["statistics"].items():
        figures = fit.performance() if name in PERFORMANCE else fit.statistics()
        assert figures[name] == near(want, max(abs(want), 0.01)), name
    if tests := expect.get("term_tests"):
        assert_rows(fit.term_tests(), tests, {"df": "df", "wald": "statistic"})
        if "lr" in tests[0]:
            assert_rows(fit.term_tests(test="lr"), tests, {"lr": "statistic"})
    if effects := expect.get("marginal_effects"):
        assert_rows(fit.marginal_effects(), effects, ESTIMATES)
    for name, values in expect.get("influence", {}).items():
        first_rows = fit.influence()[name].tolist()[: len(values)]
        assert first_rows == [near(value) for value in values], name


def assert_figures(got, want, tolerance):
    for name, value in want.items():
        if isinstance(value, str):
            continue
        if name.startswith("p_"):  # its relative error is about z² times that of the statistic
            scale = 10 * value * (1 - 2 * np.log(value or 1))
        elif "std_error" in want and name in ("estimate", "std_error", "conf_low", "conf_high"):
            scale = want["std_error"] * (4 if name.startswith("conf") else 1)
        else:
            scale = 3 * max(abs(value), 1)
        assert got[name] == near(value, scale * tolerance / 1e-6), (want, name)


def assert_call(fit, call, folder):
    """A row is found by its text cells or, if it has none, by its place."""
    result, tolerance = fit, call.get("tolerance", 1e-6)
    for step in call["steps"]:
        arguments = {
            key: folder / value if key == "data" else value for key, value in step["arguments"].items()
        }
        result = getattr(result, step["method"])(**arguments)
    if "values" in call:
        assert_figures(result, call["values"], tolerance)
        return
    found = result.to_dict("records")
    assert len(found) == len(call.get("rows", found))
    for place, row in enumerate(call.get("rows") or call["some_rows"]):
        labels = {key: value for key, value in row.items() if isinstance(value, str)}
        same = [own for own in found if all(str(own[key]) == value for key, value in labels.items())]
        (own,) = same if labels else [found[place]]
        assert_figures(own, row, tolerance)


def test_every_folder_has_cases():
    assert {path.parents[1].name for path in CASES} >= {"designs", "files", "hard", "reference"}


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    data = path.parents[1] / "data" / case["data"]
    if error := case["expect"].get("error"):
        with pytest.raises(lr.LogitReportError) as refusal:
            lr.fit(case["formula"], data, **case["options"])
        message = str(refusal.value).replace(str(data), "").replace(data.name, "")
        assert all(word in message for word in error["mentions"]), message
    elif calls := case["expect"].get("calls"):
        fit = lr.fit(case["formula"], data, **case["options"])
        for call in calls:
            assert_call(fit, call, data.parent)
    else:
        assert_fit(lr.fit(case["formula"], data, **case["options"]), case["expect"])
