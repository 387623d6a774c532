"""The command's flags. Nothing heavy is imported here, so that --help is instant."""

from __future__ import annotations

import argparse
from typing import Any

from logit_report.cli.declarations import GROUPS
from logit_report.options import kinds
from logit_report.options.declaration import Option
from logit_report.version import VERSION

_USAGE = """%(prog)s DATA                     list the columns, and the questions about them
       %(prog)s DATA FORMULA [-o FILE]   fit, print the table and write a report
       %(prog)s DATA --init study.toml   write a study file to edit
       %(prog)s study.toml               run it
       %(prog)s --load FILE              use a saved model"""
_EXAMPLES = """examples:
  logit-report birthwt.csv "low ~ age + race + smoke" --reference race=white -o report.html
  logit-report birthwt.csv "low ~ smoke + age" --study cohort --exposure smoke --manuscript paper.docx
  logit-report birthwt.csv "low ~ smoke" "+ age + race" --style economics -o models.tex
  logit-report birthwt.csv "low ~ lwt" --textbook --lang ko -o lesson.html
  logit-report birthwt.csv "low ~ age + race" --result term_tests test=lr
  logit-report birthwt.csv "low ~ age + race" --save model.json --calculator risk.html
  logit-report --load model.json --predict new.csv -o risks.csv

A flag that takes a list, a file or VAR=... can be repeated.
exit status: 0 done, 1 refused, 2 usage, 3 the cross-check differs"""


def parser() -> argparse.ArgumentParser:
    """A flag that is not given is None, so that a study file can fill it in."""
    made = argparse.ArgumentParser(
        "logit-report",
        usage=_USAGE,
        description="Logistic regression, from a data file to a report or a manuscript.",
        epilog=_EXAMPLES,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30),
    )
    add = made.add_argument
    add("data", metavar="DATA", nargs="?", help="A CSV, Excel, Parquet, Feather, Stata, SPSS or SAS file.")
    add(
        "formulas",
        metavar="FORMULA",
        nargs="*",
        help='Such as "low ~ age + race". Several are compared, and "+ smoke" adds to the one before.',
    )
    add("--version", action="version", version=f"%(prog)s {VERSION}")
    add("--init", metavar="FILE.toml", help="Write the columns and all other flags into a study file.")
    add(
        "--result",
        metavar=("NAME", "KEY=VALUE"),
        nargs="+",
        help="Print, or write as .csv or .json, the numbers of any method, such as term_tests.",
    )
    for title, options in GROUPS.items():
        group = made.add_argument_group(title)
        for option in options:
            group.add_argument(*_flags(option), help=option.help, **_reading(option.kind))
    return made


def _flags(option: Option) -> list[str]:
    short = ["-o"] if option.name == "output" else []
    hyphenated = f"--{option.name.replace('_', '-')}"
    # A keyword that is copied from Python works too, except where it would double --x and --no-x.
    as_in_python = [] if isinstance(option.kind, kinds.Switch) else [f"--{option.name}"]
    return list(dict.fromkeys([*short, hyphenated, *as_in_python]))


def _reading(kind: kinds.Kind) -> dict[str, Any]:
    if isinstance(kind, kinds.Switch):
        return {"action": argparse.BooleanOptionalAction}
    optional = {"nargs": "?", "const": True} if kind.is_value_optional else {}
    return {"action": _Read, "kind": kind, "metavar": kind.metavar, **optional}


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
