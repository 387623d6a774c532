"""What the command does with data alone: it lists the columns, or writes them into a study file."""

from __future__ import annotations

import sys
from pathlib import Path

from logit_report.cli.advice import as_flag, quoted
from logit_report.cli.invocation import Invocation
from logit_report.cli.study.writing import study_text
from logit_report.data.overview import overview
from logit_report.estimation.fitting import computing
from logit_report.options import Options
from logit_report.report.writers.files import checked_target, write_atomically
from logit_report.report.writers.terminal import for_stdout
from logit_report.support.catalogue import Catalogue
from logit_report.support.questions import Question, QuestionError


@computing()
def describe_data(invocation: Invocation) -> None:
    given, words = invocation.given, Catalogue(invocation.given.lang, invocation.given.templates)
    target = given.init and checked_target(given.init, [".toml"], [Path(given.data).expanduser().resolve()])
    if target and target.exists():
        raise QuestionError(Question("study.exists", file=given.init))
    found = overview(given.data, Options.of(invocation.among(Options.keywords())))
    if not target:
        print(for_stdout(f"{found.to_text(invocation.lang, as_flag)}\n\n{words('study.next')}"))
        return
    settings = {name: value for name, value in invocation.settings.items() if name not in ("init", "result")}
    write_atomically(target, study_text(settings, found, Path(given.init).expanduser()).encode())
    print(words("study.wrote", file=given.init, argument=quoted(given.init)), file=sys.stderr)
    if found.questions:
        print(words("study.wrote_questions", count=len(found.questions)), file=sys.stderr)
