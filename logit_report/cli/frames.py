"""--result and --predict: a method's numbers, printed or written as they are."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from logit_report.errors import LogitReportError
from logit_report.options.kinds import key_and_value, literal
from logit_report.report.writers.files import checked_target, write_atomically

SUFFIXES = (".csv", ".json")
_MOST_PRINTED = 20  # No more rows are printed if a file gets them all.


def results_of(owner: type) -> list[str]:
    """List the public methods that give a frame or a series."""
    methods = inspect.getmembers(owner, inspect.isfunction)
    return [
        name
        for name, method in methods
        if not name.startswith("_") and str(inspect.signature(method).return_annotation).startswith("pd.")
    ]


def result(
    owner: object, request: Sequence[str], choices: Mapping[str, Any], shared: Sequence[str]
) -> pd.DataFrame:
    """Call the method that `request` names, with the KEY=VALUE arguments that follow the name.

    Flags such as --level reach the method too. One that it does not take is refused, unless it is among the
    `shared` ones, which another output uses.
    """
    name, *pairs = request
    method = getattr(owner, name)
    signature = inspect.signature(method)
    if "approach" in signature.parameters:
        choices = {"approach" if key == "propensity" else key: value for key, value in choices.items()}
    for key in choices.keys() - signature.parameters.keys() - set(shared):
        raise LogitReportError(f"{key}= would change nothing in --result {name}. Leave it out.")
    keywords = {key: value for key, value in choices.items() if key in signature.parameters}
    try:
        keywords |= {key: literal(value) for key, value in map(key_and_value, pairs)}
        signature.bind(**keywords)
    except (TypeError, ValueError) as error:
        usage = ", ".join(signature.parameters) or "none"
        raise LogitReportError(f"--result {name}: {error}. Its KEY=VALUE keys are: {usage}.") from None
    found = method(**keywords)
    frame = found.rename_axis("name").reset_index(name="value") if isinstance(found, pd.Series) else found
    return pd.DataFrame(frame)


def written(frame: pd.DataFrame, paths: Sequence[str], inputs: Sequence[Path]) -> str:
    """Write the frame to each file, and return the text to print."""
    from logit_report.report.record import as_json
    from logit_report.report.writers.spreadsheets import frame_csv

    has_labels = any(frame.index.names)
    for path in paths:
        if Path(path).suffix.lower() == ".csv":
            content = frame_csv(frame, has_labels)
        else:
            content = as_json(frame.reset_index() if has_labels else frame)
        write_atomically(checked_target(path, SUFFIXES, inputs), content)
    return frame.to_string(index=has_labels, max_rows=_MOST_PRINTED if paths else None)


def numbered(predicted: pd.DataFrame) -> pd.DataFrame:
    """Add each line's row of the file, counted from 1, since a row takes a line for each outcome."""
    return predicted.set_axis(pd.Index(pd.factorize(predicted.index)[0] + 1, name="row")).reset_index()


def gaps_in(predicted: pd.DataFrame) -> str:
    """Return a paragraph that counts the rows without a probability, if there are any."""
    lacking = predicted.index[predicted["probability"].isna()].nunique()
    if not lacking:
        return ""
    return (
        f"\n\nNo probability for {lacking:,} of {predicted.index.nunique():,} rows: a value is missing, or "
        "the fitted data had no such level or combination."
    )
