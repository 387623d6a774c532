"""What the command does with its arguments."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import logit_report as lr
from logit_report.api.fitted import Fit
from logit_report.api.functions import fit_each, whole_formulas
from logit_report.cli import documents, frames
from logit_report.cli.invocation import Invocation, overlaid
from logit_report.errors import LogitReportError
from logit_report.inference.statsmodels.crosscheck import verdicts
from logit_report.options import Options
from logit_report.options.declaration import declared
from logit_report.options.kinds import key_and_value
from logit_report.options.of_fit import NewRowsOptions, ReadingOptions
from logit_report.options.of_presentation import Choices, EvaluationChoices, Wording
from logit_report.report.writers.files import checked_target
from logit_report.report.writers.formats import WRITERS
from logit_report.report.writers.terminal import for_stdout
from logit_report.support.catalogue import Catalogue


def run(invocation: Invocation) -> bool:
    """Return False if a cross-check differs. Files come first, in case nobody reads what is printed."""
    given = invocation.given
    if given.init or not (given.formulas or given.load):
        from logit_report.cli.overview import describe_data

        describe_data(invocation)
        return True
    offered = frames.results_of(lr.Evaluation if given.evaluate else Fit) if given.result else []
    if given.result and given.result[0] not in offered:
        invocation.parser.error(f"--result takes one of {', '.join(offered)}")
    choices = _choices(invocation)
    inputs = _inputs(given)
    written = _checked_outputs(given, inputs)

    fits = [_loaded(invocation)] if given.load else _fitted(invocation)
    if given.manuscript:
        documents.write_manuscript(fits, _sensitivity_fits(invocation), given, choices)
    consent = {"rare_values": given.rare_values, "boundary_rows": given.boundary_rows}
    if given.save:
        fits[0].save(given.save, **consent)
    if given.calculator:
        fits[0].calculator(given.calculator, **consent, **invocation.among(["title", *declared(Wording)]))
    print(for_stdout(_main_output(fits, invocation, choices, inputs)), flush=True)
    for fit in fits:
        if given.check or _differs(fit):
            print(f"\n{fit.crosscheck(given.check, **invocation.among(declared(Wording)))}", flush=True)
    for path in written:
        print(Catalogue(invocation.lang)("study.wrote_file", file=path), file=sys.stderr)
    return not any(map(_differs, fits))


def _choices(invocation: Invocation) -> Choices:
    """Refuse, before any work is done, a choice that would change none of the outputs."""
    given, choices = invocation.given, cast(Choices, invocation.among(declared(Choices)))
    if given.predict:
        # The language also words the questions about the rows.
        usable = ["level", "lang", "check", *(["title", *declared(Wording)] if given.calculator else [])]
        _refuse_others(invocation, usable, "the predictions")
    elif given.evaluate and not given.result:
        _refuse_others(invocation, ["title", *declared(EvaluationChoices)], "an evaluation")
    elif not given.result:
        documents.require_choices_honoured(given, choices)
        choices["strict"] = False  # Several outputs share them, and each is honoured by at least one.
    return choices


def _refuse_others(invocation: Invocation, usable: Sequence[str], output: str) -> None:
    for name in invocation.among(["title", *declared(Choices)]).keys() - set(usable):
        raise LogitReportError(f"{name}= would change nothing in {output}. Leave it out.")


def _main_output(
    fits: Sequence[Fit], invocation: Invocation, choices: Choices, inputs: Sequence[Path]
) -> str:
    """Write the files that -o names, and return the text to print."""
    given, unseen = invocation.given, invocation.among(["unseen"])
    if given.predict:
        predicted = fits[0].predict(given.predict, True, **invocation.among(["level", "unseen"]))
        return frames.written(frames.numbered(predicted), given.output, inputs) + frames.gaps_in(predicted)
    if given.evaluate:
        about_rows = invocation.among(Options.keywords()) if given.load else {}
        if about_rows.get("subset") == "False":  # This asks for all rows, though the fit had a subset.
            about_rows["subset"] = False
        evaluation = fits[0].evaluate(given.evaluate, independent=given.independent, **unseen, **about_rows)
        if given.result:
            return _result(evaluation, given, choices, inputs)
        return documents.of_evaluation(evaluation, given, choices)
    if given.result:
        return _result(fits[0], given, {**choices, **unseen}, inputs)
    return documents.of_fits(fits, given, choices)


def _inputs(given: argparse.Namespace) -> list[Path]:
    """List the files that the command reads, which no output may overwrite."""
    pairs = [pair for pair in (given.result or ())[1:] if pair.replace(" ", "").startswith("data=")]
    others = [
        analysis.get("data") for analysis in (given.sensitivity or {}).values() if isinstance(analysis, dict)
    ]
    names = [given.data, given.load, given.predict, given.evaluate, given.validation, *others]
    names += [key_and_value(pair)[1] for pair in pairs]
    return [Path(name).expanduser().resolve() for name in names if name]


def _checked_outputs(given: argparse.Namespace, inputs: Sequence[Path]) -> list[str]:
    """List all the files to write. One that could not be written is refused before any work is done."""
    of_output = documents.FIGURE_SUFFIXES if given.figure else (*WRITERS, ".json")
    kinds = [
        ([given.save], [".json"]),
        ([given.calculator], [".html", ".htm"]),
        (given.manuscript or (), list(WRITERS)),
        (given.output, frames.SUFFIXES if given.result or given.predict else of_output),
    ]
    wanted = [(path, endings) for paths, endings in kinds for path in dict.fromkeys(paths) if path]
    targets = [checked_target(path, endings, inputs) for path, endings in wanted]
    if len(set(targets)) < len(targets):
        raise LogitReportError("Two outputs have the same file. Give each a name of its own.")
    return [path for path, _ in wanted]


def _fitted(invocation: Invocation) -> list[Fit]:
    given, options = invocation.given, invocation.among(Options.keywords())
    if given.textbook and given.solver != "plain":
        options["learning_rate"] = None  # The rate is then the lesson's alone.
    # A heading with brackets may name a term, such as mean(a, b), and the fit checks those itself.
    headings = [name for name in invocation.study.columns if "(" not in name] if invocation.study else []
    return fit_each(given.formulas, given.data, Options.of(options).changed(expected_columns=headings))


def _sensitivity_fits(invocation: Invocation) -> dict[str, Fit]:
    """Each analysis is the main one, but for what it changes."""
    fits, main = {}, invocation.among(["data", "formulas", *Options.keywords()])
    main.pop("adjust", None)  # Only the full model is shown, and it may lack a covariate of the others.
    for name, changes in (invocation.given.sensitivity or {}).items():
        own = overlaid(main, {"formulas": [changes]} if isinstance(changes, str) else changes)
        formula = whole_formulas([*main["formulas"], *own.pop("formulas")])[-1]
        data = own.pop("data")
        try:
            fits[name] = fit_each([formula], data, Options.of(own))[0]
        except LogitReportError as refusal:
            raise LogitReportError(f"In the analysis {name!r}: {refusal}") from None
    return fits


def _loaded(invocation: Invocation) -> Fit:
    """With a saved model, the options that remain are about the new rows."""
    given, options = invocation.given, invocation.among(Options.keywords())
    allowed = ["subset", *declared(NewRowsOptions)] if given.evaluate else declared(ReadingOptions)
    for name in options:
        if name not in allowed or not (given.evaluate or given.predict):
            raise LogitReportError(
                f"{name}= belongs to fitting, and a saved model is fitted already. Leave it out."
            )
    if given.check:
        raise LogitReportError("check=True needs the fitted rows, and a saved model has none. Leave it out.")
    fit = lr.load(given.load)
    if not (given.predict and options):
        return fit
    from logit_report.data.sample.inheritance import inherited_options

    # `predict` reads a file by the model's own options, and uses their sheet only for the model's own path.
    dataset, checked = fit._model.dataset, Options.of(options)
    inherited = inherited_options(dataset.options, checked, list(dataset.variables))
    reading = dataset.options.changed(**{name: getattr(inherited, name) for name in options})
    dataset = replace(dataset, options=reading, path=Path(given.predict).resolve())
    return replace(fit, _model=replace(fit._model, dataset=dataset))


def _result(owner: Any, given: argparse.Namespace, choices: Mapping[str, Any], inputs: Sequence[Path]) -> str:
    shared = ["lang", "check", *(declared(Wording) if given.calculator or given.check else ())]
    frame = frames.result(owner, given.result, choices, shared)
    return "\n\n".join([frames.written(frame, given.output, inputs), *owner.notes])


def _differs(fit: Fit) -> bool:
    return any(verdict.status == "differs" for verdict in verdicts(fit._model).values())
