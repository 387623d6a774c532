"""From the rows read to those analysed: the flow diagram, and the sentence that opens Results."""

from __future__ import annotations

import re
from dataclasses import replace

from logit_report.data.sample.criteria import Step
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart, FlowBox
from logit_report.report.document.citations import cite_figure
from logit_report.report.registry import FIGURES
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.captions import has_cases
from logit_report.report.wording.conditions import condition_in_words
from logit_report.report.wording.names import printable
from logit_report.support.names import fold_name

_MOST_REASONS = 8
# What groups are, by the label or name of their column.
_GROUP_KINDS = {
    "patient": r"\bpatient|환자",
    "child": r"\bchild|아동",
    "participant": r"\b(participant|subject|subjid|usubjid|person|respondent)|대상자|참여자",
    "household": r"\b(household|hhid)|가구",
    "hospital": r"\bhospital|병원",
    "clinic": r"\bclinics?(id)?\b|의원",
    "school": r"\bschool|학교",
    "centre": r"\b(centre|center|site)|기관|센터",
    "pair": r"\bpair",
}
_GROUPS_OF_PEOPLE = {"household", "hospital", "clinic", "school", "centre", "set"}


@FIGURES.register("flow")
def flow_chart(context: Context) -> Chart:
    """Draw a box for the data, for each criterion and for the analysis, with exclusions between them."""
    dataset, words = context.model.dataset, context.words
    texts = [words("paper.flow.read", size=_stage_size(context, dataset.rows_read, 0))]
    for number, step in enumerate(dataset.steps, 1):
        size = _stage_size(context, step.remaining, number)
        texts.append(
            words("paper.flow.criterion", criterion=capitalised(criterion(context, step), words), size=size)
        )
    exclusions = [*(_failures(context, step) for step in dataset.steps), _gaps(context)]
    stages = [FlowBox(text, excluded) for text, excluded in zip(texts, exclusions, strict=True)]
    chart = Chart.flow("flow", words("paper.flow.caption"), [*stages, FlowBox("\n".join(_analysed(context)))])
    return replace(chart, wide=any(exclusions))  # One column of boxes is narrow.


def sample_sentences(context: Context, cites_figure: bool = True) -> list[str]:
    """Say who was analysed, from the same counts as the diagram."""
    dataset, words = context.model.dataset, context.words
    unknown = sum(step.unknown for step in dataset.steps)
    counts = {
        "ineligible": dataset.rows_outside - unknown,
        "incomplete": dataset.rows_incomplete + unknown,
        "weightless": _weightless(context),
    }
    reasons = [words(f"paper.sample.{reason}", count=count) for reason, count in counts.items() if count]
    sample = analysed_size(context)
    if has_cases(context):
        sample = _with_groups(context, _cases_and_controls(context), -1)
    # The exclusions count rows, and not whom they stand for.
    if reasons and dataset.nobs != dataset.rows_used:
        sample = words("paper.sample.in_rows", rows=size(context, dataset.rows_used), sample=sample)
    read = size(context, dataset.rows_read)
    if len(set(dataset.groups)) > 1:  # Otherwise the sentence would count the same groups twice.
        read = _with_groups(context, read, 0)
    fields = {
        "sample": sample,
        "read": read,
        "reasons": reasons,
        "figure": words("paper.sample.figure", figure=cite_figure("flow")) if cites_figure else "",
    }
    return [words("paper.sample.some" if reasons else "paper.sample.all", **fields)]


def analysed_size(context: Context) -> str:
    """Repeated rows are counted both ways, as in "444 visits of 111 patients"."""
    return _with_groups(context, context.words.counted(context.model.dataset.nobs), -1)


def rows_are_people(context: Context) -> bool:
    """Rows are taken for people unless their groups may be people, whose visits they would then be."""
    if not context.model.dataset.groups or study_type(context.model).is_survey or has_cases(context):
        return True
    return group_kind(context) in _GROUPS_OF_PEOPLE


def size(context: Context, rows: int) -> str:
    """`unit=` names those who were analysed, so rows that may include others are just records."""
    return context.words("paper.flow.rows", count=rows)


def _stage_size(context: Context, rows: int, stage: int) -> str:
    options = context.model.options
    if context.model.dataset.groups or options.counts or options.trials:
        return _with_groups(context, size(context, rows), stage)
    return context.words("paper.flow.n", count=rows)


def _with_groups(context: Context, rows: str, stage: int) -> str:
    groups = context.model.dataset.groups
    if not groups or study_type(context.model).is_survey:
        return rows
    return context.words(f"paper.groups.{group_kind(context)}", rows=rows, count=groups[stage])


def group_kind(context: Context) -> str:
    """Tell what the groups are from the label or name of their column, or of the last of several."""
    options = context.model.options
    role = next(role for role in ("group", "matched", "cluster") if role in options.roles)
    name = options.role_columns[role][-1]
    spelt = fold_name(f"{context.names.variable(name)} {name}")
    for kind, pattern in _GROUP_KINDS.items():
        if re.search(pattern, spelt):
            return kind
    if options.matched and has_cases(context):
        return "set"
    return "participant" if fold_name(name) in ("id", "pid") else "cluster" if options.cluster else "group"


def criterion(context: Context, step: Step) -> str:
    return printable(step.words) if step.words else condition_in_words(context.names, step.condition)


def _failures(context: Context, step: Step) -> list[str]:
    words, names = context.words, context.names
    variables = list(map(names.column_in_sentence, step.condition.variables))
    failed = words("paper.flow.not_met") if step.words else condition_in_words(names, step.condition, False)
    counts = {failed: step.failed, words("paper.flow.unknown", variables=variables): step.unknown}
    reasons = {reason: count for reason, count in counts.items() if count}
    if len(reasons) < 2:
        return [words("paper.flow.excluded_for", reason=reason, count=n) for reason, n in reasons.items()]
    return [words("paper.flow.excluded", count=sum(reasons.values())), *_listed(context, reasons)]


def _gaps(context: Context) -> list[str]:
    dataset, words, names, lines = context.model.dataset, context.words, context.names, []
    by_size = sorted(dataset.exclusions.items(), key=lambda gap: -gap[1])
    gaps = [(names.column_in_sentence(name), count) for name, count in by_size if count]
    if dataset.rows_incomplete and len(gaps) == 1:
        reason = words("paper.flow.missing", name=gaps[0][0])
        lines.append(words("paper.flow.excluded_for", reason=reason, count=dataset.rows_incomplete))
    elif dataset.rows_incomplete:
        lines.append(words("paper.flow.incomplete", count=dataset.rows_incomplete))
        lines += _listed(context, dict(gaps[:_MOST_REASONS]))
        if len(gaps) > _MOST_REASONS:
            lines.append(words("paper.flow.more", count=len(gaps) - _MOST_REASONS))
        if sum(count for _, count in gaps) > dataset.rows_incomplete:
            lines.append(words("paper.flow.overlap"))
    if weightless := _weightless(context):
        lines.append(words("paper.flow.weightless", count=weightless))
    return lines


def _listed(context: Context, counts: dict[str, int]) -> list[str]:
    words = context.words
    return [
        words("paper.flow.missing_in", name=capitalised(name, words), count=n) for name, n in counts.items()
    ]


def _weightless(context: Context) -> int:
    dataset = context.model.dataset
    return dataset.rows_read - dataset.rows_outside - dataset.rows_incomplete - dataset.rows_used


def _analysed(context: Context) -> list[str]:
    model, words = context.model, context.words
    dataset = model.dataset
    has_groups = dataset.groups and not study_type(model).is_survey
    sample = analysed_size(context) if has_groups else words("paper.flow.n", count=dataset.nobs)
    if dataset.nobs != dataset.rows_used:
        sample = words(
            "paper.sample.in_rows", rows=size(context, dataset.rows_used), sample=analysed_size(context)
        )
    lines = [words("paper.flow.analysed", size=sample, count=dataset.nobs)]
    if has_cases(context):
        lines.append(_cases_and_controls(context))
    elif model.family.outcomes == 2:
        event = capitalised(context.names.event, words)
        lines.append(words("paper.flow.events", count=round(dataset.frequency[1]), event=event))
    return lines


def _cases_and_controls(context: Context) -> str:
    controls, cases = map(round, context.model.dataset.frequency)
    return context.words("paper.sample.cases", cases=cases, controls=controls)
