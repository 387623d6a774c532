"""What the command does with its arguments."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from logit_report.api.evaluation import Evaluation
from logit_report.api.fitted import Fit
from logit_report.api.keywords import Choices
from logit_report.api.loaded import load
from logit_report.cli import documents, frames
from logit_report.errors import LogitReportError
from logit_report.estimation.fitting import fit_models
from logit_report.inference.exposure.study import check_study
from logit_report.inference.statsmodels.crosscheck import verdicts
from logit_report.options import Options
from logit_report.options.kinds import key_and_value
from logit_report.options.of_fit import NewRowsOptions, ReadingOptions
from logit_report.report.writers.files import checked_target
from logit_report.report.writers.terminal import for_stdout

# With a saved model, these options are about the new rows.
_OF_NEW_FILES = tuple(ReadingOptions.__annotations__)
_OF_NEW_COHORTS = ("subset", *NewRowsOptions.__annotations__)
_OF_WORDING = ("lang", "unit", "templates")


def run(parser: argparse.ArgumentParser, given: argparse.Namespace) -> bool:
    """False if a cross-check differs. Files come first, so that they are written even if nobody reads."""
    values = {name: value for name, value in vars(given).items() if value is not None and value is not False}
    offered = frames.results_of(Evaluation if given.evaluate else Fit)
    if given.result and given.result[0] not in offered:
        parser.error(f"--result takes one of {', '.join(offered)}")
    options = _among(values, Options.keywords())
    choices = cast(Choices, _among(values, Choices.__annotations__))
    if not (given.result or given.predict or given.evaluate):
        documents.require_choices_honoured(given, choices)
        choices["strict"] = False  # they are shared by several outputs, of which one honours each
    inputs = _inputs(given)
    written = _checked_outputs(given, inputs)

    fits = [_loaded(given, options)] if given.load else _fitted(given, options)
    fit, unseen = fits[0], _among(values, ["unseen"])
    if given.save:
        fit.save(given.save, boundary_rows=given.boundary_rows)
    if given.calculator:
        fit.calculator(given.calculator, **_among(values, ["title", "level", *_OF_WORDING]))
    if given.predict:
        predicted = fit.predict(given.predict, True, **_among(values, ["level", "unseen"]))
        text = frames.written(frames.numbered(predicted), given.output, inputs) + frames.gaps_in(predicted)
    elif given.evaluate:
        about_rows = options if given.load else {}
        if about_rows.get("subset") == "False":  # all rows, though the fit had a subset
            about_rows["subset"] = False
        evaluation = fit.evaluate(given.evaluate, independent=given.independent, **unseen, **about_rows)
        if given.result:
            text = _result(evaluation, given, choices, inputs)
        else:
            text = documents.of_evaluation(evaluation, given, choices)
    elif given.result:
        text = _result(fit, given, {**choices, **unseen}, inputs)
    else:
        text = documents.of_fits(fits, given, choices)

    print(for_stdout(text), flush=True)
    for fit in fits:
        if given.check or _differs(fit):
            print(f"\n{fit.crosscheck(bool(given.check), **_among(values, _OF_WORDING))}", flush=True)
    for path in written:
        print(f"Wrote {path}", file=sys.stderr)
    return not any(map(_differs, fits))


def _among(values: Mapping[str, Any], names: Any) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}


def _inputs(given: argparse.Namespace) -> list[Path]:
    pairs = [pair for pair in (given.result or ())[1:] if pair.replace(" ", "").startswith("data=")]
    names = [given.data, given.load, given.predict, given.evaluate, *(key_and_value(p)[1] for p in pairs)]
    return [Path(name).expanduser().resolve() for name in names if name]


def _checked_outputs(given: argparse.Namespace, inputs: Sequence[Path]) -> list[str]:
    """All the files to write. What could not be written is refused before any work is done."""
    suffixes = frames.SUFFIXES if given.result or given.predict else documents.suffixes(given)
    wanted = [(given.save, [".json"]), (given.calculator, [".html", ".htm"])]
    wanted = [(path, endings) for path, endings in wanted if path]
    wanted += [(path, list(suffixes)) for path in dict.fromkeys(given.output)]
    targets = [checked_target(path, endings, inputs) for path, endings in wanted]
    if len(set(targets)) < len(targets):
        raise LogitReportError("Two outputs have the same file. Give each a name of its own.")
    return [path for path, _ in wanted]


def _fitted(given: argparse.Namespace, options: Mapping[str, Any]) -> list[Fit]:
    if given.textbook and given.solver != "plain":  # the rate is then the lesson's alone
        options = {**options, "learning_rate": None}
    models = fit_models(given.formulas, given.data, Options.of(options))
    for model in models:
        check_study(model)
    return list(map(Fit, models))


def _loaded(given: argparse.Namespace, options: Mapping[str, Any]) -> Fit:
    allowed = _OF_NEW_COHORTS if given.evaluate else _OF_NEW_FILES if given.predict else ()
    for name in sorted(options.keys() - allowed):
        raise LogitReportError(
            f"{name}= belongs to fitting, and a saved model is fitted already. Leave it out."
        )
    if given.check:
        raise LogitReportError("check=True needs the fitted rows, and a saved model has none. Leave it out.")
    fit = load(given.load)
    if not (given.predict and options):
        return fit
    # Predictions read a file by the model's own options, and use its sheet only for its own path.
    checked, dataset = Options.of(options), fit._model.dataset
    reading = dataset.options.changed(**{name: getattr(checked, name) for name in options})
    dataset = replace(dataset, options=reading, path=Path(given.predict).resolve())
    return replace(fit, _model=replace(fit._model, dataset=dataset))


def _result(owner: Any, given: argparse.Namespace, choices: Mapping[str, Any], inputs: Sequence[Path]) -> str:
    text = frames.written(frames.result(owner, given.result, choices), given.output, inputs)
    return "\n\n".join([text, *owner.notes])


def _differs(fit: Fit) -> bool:
    return any(verdict.status == "differs" for verdict in verdicts(fit._model).values())
