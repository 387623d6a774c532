"""The lesson: a chapter on logistic regression, worked on the reader's own data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import fields, replace

from logit_report.options import kinds
from logit_report.report.choices import require_honoured
from logit_report.report.contents import built
from logit_report.report.context import Context
from logit_report.report.document.elements import Document, Element
from logit_report.report.registry import ESTIMATES
from logit_report.report.textbook import (
    by_hand,
    classical,
    classification,
    descent,
    exercises,
    inference,
    line,
    model,
    prediction,
    program,
    rates,
    scope,
    weak_spots,
)
from logit_report.report.textbook.lesson import Lesson
from logit_report.report.wording.names import printable

SUFFIXES = (".html", ".htm", ".docx", ".md", ".tex", ".txt")

_Steps = dict[str, Callable[[Lesson], Iterable[Element]]]
_FINDING_THE_MAXIMUM: _Steps = {
    "coding": model.coding,
    "line": line.straight_line,
    "odds": model.odds,
    "equation": model.equation,
    "loss": model.loss,
    "gradient": descent.gradient,
    "descent": descent.updates,
    "by_hand": by_hand.by_hand,
    "rate": rates.learning_rate,
}
_USING_THE_MAXIMUM: _Steps = {
    "hessian": inference.hessian,
    "covariance": inference.covariance,
    "errors": inference.errors,
    "wald": inference.wald_tests,
    "ratios": inference.odds_ratios,
    "global": inference.global_tests,
    "parallel": weak_spots.proportional_odds,
    "prediction": prediction.one_case,
    "classification": classification.classification,
    "weak_spots": weak_spots.weak_spots,
    "program": program.program,
    "agreement": classical.agreement,
}
_CLOSING: _Steps = {"exercises": exercises.exercises, "tables": classical.tables}


def page(
    context: Context,
    title: str | None,
    standardise: bool,
    learning_rate: float | None,
    sections: Iterable[str | int] | str | None = None,
    answers: bool = True,
) -> Document:
    require_honoured(context.requests, [*ESTIMATES, "threshold"], "the lesson")
    scope.require_teachable(context, learning_rate)
    middle = {"separation": descent.no_minimum} if context.model.separation else _USING_THE_MAXIMUM
    steps = {**_FINDING_THE_MAXIMUM, **middle, **_CLOSING}
    if not context.model.is_ordinal:
        steps.pop("parallel", None)
    chosen = scope.chosen_sections(sections, list(steps))
    lesson = Lesson(
        **{field.name: getattr(context, field.name) for field in fields(context)},
        standardise=kinds.Switch().check("standardise", standardise),
        learning_rate=learning_rate,
        sections=chosen,
        answers=kinds.Switch().check("answers", answers),
    )
    opening = built(lesson, {"purpose": model.purpose}, "lesson.section")
    made = built(lesson, {name: steps[name] for name in chosen}, "lesson.section")
    numbered = [replace(part, title=f"{number}. {part.title}") for number, part in enumerate(made, 1)]
    title = title or lesson.text(lesson.variant("title"), outcome=context.names.outcome)
    return Document(printable(title), printable(context.results.formula), opening + numbered, numbered=False)
