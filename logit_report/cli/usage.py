"""Which of the command's arguments go together."""

from __future__ import annotations

import argparse
from pathlib import Path

from logit_report.cli.advice import quoted


def mistake_in_words(given: argparse.Namespace) -> str | None:
    """Say so if the shell has split a file's name or a formula, for lack of quotes."""
    words = [given.data, *given.formulas]
    for count in range(2, len(words) + 1):
        if _is_file(name := " ".join(words[:count])) and not _is_file(given.data):
            return f"the file's name has a space, so put it in quotes: {quoted(name)}"
    for stray in given.formulas[1:]:
        if "~" not in stray and not (stray.startswith("+") and stray != "+"):
            return f"{stray!r} is not a formula; put a formula in quotes, and commas within a list"
    return None


def mistake_in_options(given: argparse.Namespace) -> str | None:
    several, has_model = len(given.formulas) > 1, given.formulas or given.load
    modes = given.textbook, given.table, given.figure, given.result, given.predict, several
    is_exported, allows = given.save or given.calculator, given.boundary_rows or given.rare_values
    writes = given.output or given.manuscript or is_exported
    mistakes = {
        "give DATA, a study file, or a saved model with --load": not (given.data or given.load),
        "--load takes the place of DATA and FORMULA; name new rows with --predict or --evaluate": (
            given.load and (given.data or given.formulas)
        ),
        "--init describes DATA, and not a saved model": given.init and given.load,
        'give a FORMULA, such as "y ~ age + sex"; DATA alone lists the columns': (
            not (has_model or given.init) and (writes or any(modes) or given.evaluate)
        ),
        "choose one of --textbook, --table, --figure, --result, --predict and several formulas": (
            sum(map(bool, modes)) > 1
        ),
        "--sections chooses among those of one fit's report or lesson": given.sections and any(modes[1:]),
        "--evaluate goes with one formula, and not with --textbook, --sections or --predict": (
            given.evaluate and (several or given.textbook or given.sections or given.predict)
        ),
        "--save and --calculator take one formula": several and is_exported,
        "--figure needs a file, as in -o figure.png": given.figure and not given.output,
        "--manuscript needs a file, as in --manuscript paper.docx": given.manuscript is True,
        "--validation and --sensitivity belong to the --manuscript of one formula": (
            (given.validation or given.sensitivity) and (several or not given.manuscript)
        ),
        "--no-standardise and --no-answers belong to --textbook": (
            not (given.standardise and given.answers) and not given.textbook
        ),
        "--unseen belongs to --predict or --evaluate": (
            given.unseen and not (given.predict or given.evaluate or given.result)
        ),
        "--independent belongs to --evaluate": given.independent and not given.evaluate,
        "--boundary-rows and --rare-values belong to --save or --calculator": allows and not is_exported,
    }
    return next((mistake for mistake, applies in mistakes.items() if applies), None)


def _is_file(name: str) -> bool:
    try:
        return Path(name).expanduser().exists()
    except OSError:  # A long formula is too long to be a file's name.
        return False
