"""Why an odds ratio in Results is zero or infinite, in the data's terms."""

from __future__ import annotations

import math
from collections.abc import Iterator

from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.explanations import separation_notes
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.paper import labels
from logit_report.report.paper.phrases import among
from logit_report.report.wording import captions, remarks
from logit_report.report.wording.events import event_noun
from logit_report.support.notes import Note


def separation(context: Context) -> Iterator[str]:
    """The report's advice on how to refit is left to the author's page."""
    if context.fitted.imputations:  # The counts would be those of just one completed copy.
        return
    for note in separation_notes(context.model, context.predictors):
        if note.key in ("cell_all", "cell_none"):
            yield _one_outcome_only(context, note)
        elif note.key == "threshold":
            yield _threshold(context, note)
        elif not note.key.startswith("use_firth"):
            yield from remarks.worded([note], context.names, "manuscript.note")


def _threshold(context: Context, note: Note) -> str:
    """One measurement is low with one outcome and high with the other."""
    words, fields = context.words, note.fields
    (predictor,), kind = fields["predictors"], "cases" if captions.has_cases(context) else "events"
    below, above = (context.names.amount(Setting(predictor, fields[limit])) for limit in ("below", "above"))
    lower, upper = (
        words(f"manuscript.separation.{kind}.{fields[side]}", event=labels.outcome(context))
        for side in ("lower", "upper")
    )
    name = labels.name(context, predictor.expression)
    return words(
        "manuscript.separation.threshold", name=name, below=below, lower=lower, above=above, upper=upper
    )


def _one_outcome_only(context: Context, note: Note) -> str:
    words, names, settings = context.words, context.names, note.fields["settings"]
    is_binary = context.model.family.outcomes == 2
    values = [event_noun(words, names.outcome, names.outcome_value(code)) for code in note.fields["outcomes"]]
    # Only a single level other than the reference has a ratio of its own, whose side can be named.
    own = [
        ratio.value
        for entry in context.estimates.entries
        for comparison, ratio in zip(entry.comparisons, entry.adjusted[0], strict=True)
        if is_binary and settings == [(entry.predictor, comparison.value.value)]
    ]
    side = "infinite" if own == [math.inf] else "zero" if own == [-math.inf] else "either"
    return words(
        f"manuscript.separation.{note.key}{'_of_cases' if captions.has_cases(context) else ''}",
        event=labels.outcome(context) if is_binary else words.joined(values, "or"),
        count=note.fields["count"],
        where=" ".join(among(context, Grouping.of(predictor), code).where for predictor, code in settings),
        so=words(f"manuscript.separation.so.{side}"),
    )
