"""The command. Exit status: 0 passed, 1 failed or refused, 2 usage."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from logit_report.cli import guarded


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m logit_report.validation",
        description="Check this installation against statsmodels and R, and by simulation. Takes minutes.",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report, such as validation.html")
    parser.add_argument("--quick", action="store_true", help="run a small subset, in a few seconds")
    chosen = parser.parse_args(arguments)
    return guarded(lambda: _validate(chosen), "validation", str)


def _validate(chosen: argparse.Namespace) -> int:
    # Imported late, so that --help is instant.
    from logit_report.report.writers.files import checked_target
    from logit_report.report.writers.formats import WRITERS
    from logit_report.validation import page, study

    if chosen.output:
        checked_target(chosen.output, WRITERS, [])
    findings = study.run(study.QUICK if chosen.quick else study.FULL)
    if chosen.output:
        page.page(findings).save(chosen.output)
    print(page.summary(findings))
    return 0 if findings.passed else 1


if __name__ == "__main__":
    sys.exit(main())
