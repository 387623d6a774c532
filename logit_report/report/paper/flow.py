"""From the rows read to those analysed: the flow diagram, and the sentence that opens Results."""

from __future__ import annotations

import re
from dataclasses import replace

from logit_report.data.sample.criteria import Step
from logit_report.inference.exposure.models import group_counts
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.document.chart import Chart, FlowBox
from logit_report.report.document.citations import cite_figure
from logit_report.report.paper.models import exposure_levels, treated_first
from logit_report.report.paper.phrases import among
from logit_report.report.registry import FIGURES
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.captions import has_cases
from logit_report.report.wording.conditions import condition_in_words
from logit_report.report.wording.names import printable
from logit_report.support.linalg import Array
from logit_report.support.names import fold_name

MOST_ARMS = 5  # More would not fit side by side.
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
    """A trial's diagram ends in a column for each arm, as CONSORT asks."""
    chart = undivided_chart(context)
    if not (arms := arms_in_flow(context)):
        return chart
    dataset, words, (*earlier, eligible, _) = context.model.dataset, context.words, chart.stages
    lost = [round(dataset.incomplete_by_arm.get(key, 0)) for key in arms.levels.keys.tolist()]
    unplaced = dataset.rows_incomplete - sum(lost)  # Their arm is unknown, or has no complete row.
    branches = [_branch(context, arms, code, lost) for code in treated_first(arms)]
    excluded = [words("paper.flow.incomplete", count=unplaced)] if unplaced else []
    return replace(chart, wide=True, stages=[*earlier, FlowBox(eligible.text, excluded, branches)])


def arms_in_flow(context: Context) -> Grouping | None:
    """A trial's arms, if they are one column's few values and each row is one observation."""
    dataset, options = context.model.dataset, context.model.options
    if options.study != "trial" or not options.exposure or options.counts or options.trials:
        return None
    arms = exposure_levels(context)
    is_plain = arms and arms.subject.column == options.exposure and len(arms) <= MOST_ARMS
    return arms if is_plain and not dataset.rows_weightless else None


def _branch(context: Context, arms: Grouping, code: int, lost: list[int]) -> list[str]:
    """An arm's boxes: its size, its exclusions if any arm has some, and those who were analysed."""
    words, counts = context.words, group_counts(context.fitted)[0][code]
    name, analysed = capitalised(among(context, arms, code).noun, words), round(counts.sum())
    first = words("paper.flow.criterion", criterion=name, size=_counted(context, analysed + lost[code]))
    if not any(lost):
        return ["\n".join([first, *_outcomes(context, counts)])]
    excluded = words("paper.flow.incomplete", count=lost[code])
    return [first, excluded, _analysed(context, words.counted(analysed), counts)]


def undivided_chart(context: Context) -> Chart:
    """A box for the data, for each criterion and for the analysis, with exclusions between them."""
    dataset, words = context.model.dataset, context.words
    texts = [words("paper.flow.read", size=_counted(context, dataset.rows_read, 0))]
    for number, step in enumerate(dataset.steps, 1):
        met, size = capitalised(criterion(context, step), words), _counted(context, step.remaining, number)
        texts.append(words("paper.flow.criterion", criterion=met, size=size))
    exclusions = [*(_failures(context, step) for step in dataset.steps), _gaps(context)]
    stages = [FlowBox(text, excluded) for text, excluded in zip(texts, exclusions, strict=True)]
    sample = _in_records(context, _with_groups(context, words.counted(dataset.nobs), -1))
    last = FlowBox(_analysed(context, sample, dataset.frequency))
    chart = Chart.flow("flow", words("paper.flow.caption"), [*stages, last])
    return replace(chart, wide=any(exclusions))  # One column of boxes is narrow.


def sample_sentence(context: Context) -> str:
    """Who was analysed, from the same counts as the diagram."""
    dataset, words = context.model.dataset, context.words
    unknown = sum(step.unknown for step in dataset.steps)
    counts = {
        "ineligible": dataset.rows_outside - unknown,
        "incomplete": dataset.rows_incomplete + unknown,
        "weightless": dataset.rows_weightless,
    }
    reasons = [words(f"paper.sample.{reason}", count=count) for reason, count in counts.items() if count]
    people = _outcomes(context, dataset.frequency)[0] if has_cases(context) else words.counted(dataset.nobs)
    sample, read = _with_groups(context, people, -1), _records(context, dataset.rows_read)
    return words(
        "paper.sample.some" if reasons else "paper.sample.all",
        sample=_in_records(context, sample) if reasons else sample,
        # If no group was lost, the sentence counts the groups only once.
        read=_with_groups(context, read, 0) if len(set(dataset.groups)) > 1 else read,
        reasons=reasons,
        figure=words("paper.sample.figure", figure=cite_figure("flow")),
    )


def rows_are_people(context: Context) -> bool:
    """Rows are taken for people unless their groups may be people, whose visits they would then be."""
    if not context.model.dataset.groups or study_type(context.model).is_survey or has_cases(context):
        return True
    return group_kind(context) in _GROUPS_OF_PEOPLE


def _records(context: Context, rows: int) -> str:
    """`unit=` names those who were analysed, so rows that may include others are just records."""
    return context.words("paper.flow.rows", count=rows)


def _in_records(context: Context, sample: str) -> str:
    """Exclusions count rows. If a row stands for several people, what is left must be given in rows too."""
    dataset = context.model.dataset
    if dataset.nobs == dataset.rows_used:
        return sample
    return context.words("paper.sample.in_rows", rows=_records(context, dataset.rows_used), sample=sample)


def _counted(context: Context, rows: int, stage: int | None = None) -> str:
    """The size in a box. It is a bare "n = 40" only if the rows are not grouped in any way."""
    options = context.model.options
    if not (context.model.dataset.groups or options.counts or options.trials):
        return context.words("paper.flow.n", count=rows)
    return _records(context, rows) if stage is None else _with_groups(context, _records(context, rows), stage)


def _with_groups(context: Context, rows: str, stage: int) -> str:
    """Repeated rows are counted both ways, as in "444 visits of 111 patients"."""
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
    if dataset.rows_weightless:
        lines.append(words("paper.flow.weightless", count=dataset.rows_weightless))
    return lines


def _listed(context: Context, counts: dict[str, int]) -> list[str]:
    words = context.words
    return [
        words("paper.flow.missing_in", name=capitalised(name, words), count=n) for name, n in counts.items()
    ]


def _analysed(context: Context, sample: str, counts: Array) -> str:
    """The last box. `sample` is its size in words, which only grouped rows need."""
    words, total = context.words, round(round(counts.sum(), 6))
    size = words("paper.flow.n", count=total) if sample == words.counted(total) else sample
    return "\n".join([words("paper.flow.analysed", size=size, count=total), *_outcomes(context, counts)])


def _outcomes(context: Context, counts: Array) -> list[str]:
    """A line with the cases and controls, or with the events. An outcome of more values has none."""
    words = context.words
    if has_cases(context):
        return [words("paper.sample.cases", cases=round(counts[1]), controls=round(counts[0]))]
    if len(counts) > 2:
        return []
    return [words("paper.flow.events", count=round(counts[1]), event=capitalised(context.names.event, words))]
