"""What `subset=` did to the rows, for the analyst."""

from __future__ import annotations

from logit_report.report.wording.names import Names, printable


def subset_sentences(names: Names, has_grouped_rows: bool) -> list[str]:
    dataset, words = names.model.dataset, names.words
    if not (criteria := dataset.options.criteria):
        return []
    grouped = "_grouped" if has_grouped_rows else ""
    counts = {"count": dataset.rows_read - dataset.rows_outside, "total": dataset.rows_read}
    texts = [printable(criterion.words or criterion.condition) for criterion in criteria]
    if len(criteria) == 1 and not criteria[0].words:
        sentences = [words(f"rows.subset{grouped}", condition=texts[0], **counts)]
    else:
        sentences = [words(f"rows.criteria{grouped}", criteria="; ".join(texts), **counts)]
    for step, text in zip(dataset.steps, texts, strict=False):  # A loaded model has no steps.
        if step.unknown:
            sentences.append(words("rows.unknown", count=step.unknown, criterion=text))
            own = (*dataset.imputable, *dataset.formula.outcome.variables, *dataset.options.roles.values())
            unimputed = [name for name in step.condition.variables if name not in own]
            if dataset.options.impute and unimputed:
                sentences.append(words("rows.not_imputed", variables=list(map(printable, unimputed))))
    if dataset.pending:
        sentences.append(words("rows.pending", variables=list(map(names.variable, dataset.pending))))
    return sentences
