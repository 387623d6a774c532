"""The command's arguments. Nothing heavy is imported here, so that --help is instant."""

from __future__ import annotations

import argparse
from typing import Any

from logit_report.options import kinds
from logit_report.options.declaration import declared
from logit_report.options.of_fit import SUBJECTS
from logit_report.options.of_presentation import Choices
from logit_report.version import VERSION

_EXAMPLES = """examples:
  logit-report birthwt.csv "low ~ age + race + smoke" --reference race=white -o report.html
  logit-report birthwt.csv "low ~ smoke" "low ~ smoke + race" --style economics -o models.tex
  logit-report birthwt.csv "low ~ lwt" --textbook --lang ko -o lesson.html
  logit-report birthwt.csv "low ~ age + race" --result term_tests test=lr
  logit-report birthwt.csv "low ~ age + race" --save model.json --calculator risk.html
  logit-report --load model.json --predict new.csv -o risks.csv
  logit-report --load model.json --evaluate new.csv -o validation.html

exit status: 0 done, 1 refused, 2 usage, 3 the cross-check differs"""


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        "logit-report",
        usage="%(prog)s DATA FORMULA [FORMULA ...] [-o FILE] [options]\n"
        "       %(prog)s --load FILE [options]",
        description="Fit a logistic regression, print its table and write a report.",
        epilog=_EXAMPLES,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30),
    )
    made.add_argument(
        "data", metavar="DATA", nargs="?", help="a CSV, Excel, Parquet, Feather, Stata, SPSS or SAS file"
    )
    made.add_argument(
        "formulas",
        metavar="FORMULA",
        nargs="*",
        help='such as "low ~ age + race"; several are fitted on the same rows and compared',
    )
    made.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    _add_output(made.add_argument_group("output").add_argument)
    _add_travel(made.add_argument_group("a model that travels").add_argument)
    _add_declared(made.add_argument_group("presentation"), Choices)
    for subject in SUBJECTS:
        _add_declared(made.add_argument_group(str(subject.__doc__).rstrip(".").lower()), subject)
    return made


def check_usage(parser: argparse.ArgumentParser, given: argparse.Namespace) -> None:
    """What argparse cannot check by itself."""
    if given.load and given.data:
        parser.error("--load takes the place of DATA and FORMULA; name new rows with --predict or --evaluate")
    if not (given.load or given.formulas):
        parser.error("give DATA and a FORMULA, or a saved model with --load")
    for stray in (text for text in given.formulas[1:] if "~" not in text):
        parser.error(f"{stray!r} is not a formula; put a formula in quotes, and commas within a list")
    several = len(given.formulas) > 1
    modes = given.textbook, given.table, given.figure, given.result, given.sections, given.predict, several
    mistakes = {
        "choose one of --textbook, --table, --figure, --result, --sections, --predict and several formulas": (
            sum(map(bool, modes)) > 1
        ),
        "--evaluate goes with one formula, and not with --textbook, --sections or --predict": (
            given.evaluate and (several or given.textbook or given.sections or given.predict)
        ),
        "--save and --calculator take one formula": several and (given.save or given.calculator),
        "--figure needs a file, as in -o figure.png": given.figure and not given.output,
        "--unseen belongs to --predict or --evaluate": (
            given.unseen and not (given.predict or given.evaluate or given.result)
        ),
        "--independent belongs to --evaluate": given.independent and not given.evaluate,
        "--boundary-rows belongs to --save": given.boundary_rows and not given.save,
    }
    for mistake, applies in mistakes.items():
        if applies:
            parser.error(mistake)


def _add_output(add: Any) -> None:
    add(
        "-o",
        "--output",
        metavar="FILE",
        action="append",
        default=[],
        help="the report as .html, .docx or .xlsx; the table as .tex, .md or .txt; coefficients as .csv; "
        "every number as .json (repeatable)",
    )
    add("--textbook", action="store_true", help="write a textbook's chapter, worked on this data")
    add(
        "--no-standardise",
        dest="standardise",
        action="store_false",
        help="the lesson descends on raw columns",
    )
    add(
        "--table",
        metavar="NAME",
        help="print and write just this table: odds_ratios, coefficients, characteristics, tests, ...",
    )
    add(
        "--result",
        metavar=("NAME", "KEY=VALUE"),
        nargs="+",
        help="print, or write as .csv or .json, the numbers of any method: coefficients, term_tests, ...",
    )
    add("--figure", metavar="NAME", help="write this figure as .png, .pdf or .svg: forest, nomogram, ...")
    add("--title", help="of the page or table")
    add(
        "--sections",
        action=_Read,
        kind=kinds.Items(),
        metavar="A,B",
        help="from summary, odds_ratios, data, design,"
        " effects, fit, performance, diagnostics, methods, appendix",
    )


def _add_travel(add: Any) -> None:
    add("--save", metavar="FILE", help="write the model, without its rows, as .json")
    add(
        "--boundary-rows",
        action="store_true",
        help="save it even if it rests on rows at a separating boundary",
    )
    add("--load", metavar="FILE", help="use a saved model in place of DATA and FORMULA")
    add("--predict", metavar="FILE", help="the probabilities of these rows, with intervals")
    add("--evaluate", metavar="FILE", help="judge the model on these rows; -o writes the report")
    add("--independent", action="store_true", help="those rows lack the fit's weights, strata and clusters")
    add("--unseen", choices=("error", "missing"), help="for a level that the fit never saw (default: error)")
    add("--calculator", metavar="FILE", help="write an offline page that gives probabilities, as .html")


def _add_declared(group: Any, keywords: type) -> None:
    for name, option in declared(keywords).items():
        kind = option.kind
        if name in ("functions", "strict"):  # Only Python has functions, and only the command shares choices.
            continue
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        if isinstance(kind, kinds.Switch):
            group.add_argument(*flags, action="store_true", default=None, help=option.help)
            continue
        optional = {"nargs": "?", "const": True} if isinstance(kind, kinds.LevelsOrSwitch) else {}
        group.add_argument(
            *flags, action=_Read, kind=kind, metavar=kind.metavar, help=option.help, **optional
        )


class _Read(argparse.Action):
    """Turns a flag's text into the value that its keyword takes in Python."""

    def __init__(self, kind: kinds.Kind, **settings: Any) -> None:
        super().__init__(**settings)
        self.kind = kind

    def __call__(self, parser: argparse.ArgumentParser, given: Any, text: Any, flag: Any = None) -> None:
        try:
            value = self.kind.read(text, getattr(given, self.dest)) if isinstance(text, str) else text
        except ValueError as mistake:
            raise argparse.ArgumentError(self, str(mistake)) from None
        setattr(given, self.dest, value)
