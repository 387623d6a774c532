"""The last page: what the author must still supply or look at."""

from __future__ import annotations

from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.sections import summary


def to_do(context: Context) -> list[str]:
    items = [context.words("manuscript.author.setting")]
    if study_type(context.model).kind is None:
        items.append(context.words("manuscript.author.study"))
    return [*items, *summary.cautions(context)]
