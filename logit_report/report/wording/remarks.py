"""Sentences that several tables and sections share: what was done, and what to know about the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from logit_report.estimation.gaps import Need
from logit_report.formula.learnt import curve_of
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.statsmodels.crosscheck import Verdict
from logit_report.inference.study_type import study_type
from logit_report.report.wording.forms import knots_of
from logit_report.report.wording.names import Names, printable
from logit_report.report.wording.numerals import plain
from logit_report.report.wording.subset import subset_sentences
from logit_report.support.notes import Note


def worded(notes: Iterable[Note], names: Names, *preferred: str) -> list[str]:
    """Turn notes into sentences, from the first `preferred` section that has one, or else from `note`."""
    sentences = []
    for note in notes:
        key = _key(note, names)
        section = next((one for one in preferred if f"{one}.{key}" in names.words), "note")
        sentences.append(names.words(without_survey(names, f"{section}.{key}"), **_fields(note, names)))
    return sentences


def without_survey(names: Names, key: str) -> str:
    """Weights alone do not make a survey, so a sentence that speaks of one has a twin under `unsampled`."""
    has_twin = f"unsampled.{key}" in names.words
    return f"unsampled.{key}" if has_twin and not study_type(names.model).is_survey else key


def verdict_reason(verdict: Verdict, names: Names) -> str:
    return " ".join(worded(verdict.notes, names))


def verdict_sentence(verdict: Verdict, names: Names) -> str:
    return f"{names.words(f'check.{verdict.headline}')} {verdict_reason(verdict, names)}"


def has_grouped_rows(names: Names) -> bool:
    """Whether a row can stand for several observations, so that a count of rows must say "rows"."""
    return bool(names.model.options.counts or names.model.options.trials)


def rows_left_out(names: Names) -> list[str]:
    dataset, words = names.model.dataset, names.words
    inside = dataset.rows_read - dataset.rows_outside
    grouped = "_grouped" if has_grouped_rows(names) else ""
    sentences = subset_sentences(names, bool(grouped))
    if dataset.rows_incomplete:
        columns = [
            words("rows.missing_in", name=names.column_in_sentence(name), count=count)
            for name, count in dataset.exclusions.items()
        ]
        sentences.append(
            words(f"rows.incomplete{grouped}", count=dataset.rows_incomplete, total=inside, columns=columns)
        )
    if dataset.rows_weightless:
        sentences.append(words("rows.weightless", count=dataset.rows_weightless))
    return sentences


def estimation(names: Names) -> list[str]:
    """What sets the fit apart from plain maximum likelihood."""
    sentences = worded(names.model.notes, names)
    if offset := names.model.options.offset:
        sentences.append(names.words("method.offset", name=names.variable(offset)))
    return sentences


def conditioning(names: Names) -> list[str]:
    """What the odds ratios are conditional on, beside the other variables."""
    group = names.model.dataset.formula.group
    return [names.words("footnote.within_group", group=names.column_in_sentence(group))] if group else []


def pooling(names: Names) -> list[str]:
    copies = len(names.model.fitted.imputations)
    return [names.words("summary.imputed", count=copies)] if copies else []


def small_sample_tests(names: Names) -> list[str]:
    """Why a P may be larger than a table of χ² gives."""
    is_f = names.model.fitted.imputations or np.isfinite(names.model.variance.df)
    return [names.words("footnote.referred_to_f")] if is_f else []


def knots(names: Names) -> list[str]:
    """A sentence for each spline that says where its knots are."""
    sentences = []
    for factor in names.model.design.factors:
        if (curve := curve_of(factor.expression.node)) and curve.knots:
            key = "footnote.knots" if curve.is_of_column else "footnote.transformed_knots"
            name = (
                names.column_in_sentence(factor.variables[0])
                if curve.is_of_column
                else printable(factor.name)
            )
            sentences.append(names.words(key, name=name, knots=", ".join(knots_of(names, curve))))
    return sentences


def covariance(names: Names) -> list[str]:
    """Sentences on how the standard errors were estimated. The usual way needs none."""
    return worded(names.model.variance.notes, names)


def gaps(names: Names, *needs: Need) -> list[str]:
    """Why the fit cannot give these things."""
    found = (names.model.gaps[need].key for need in needs if not names.model.provides(need))
    return [names.words(f"gap.{key}") for key in dict.fromkeys(found)]


def _key(note: Note, names: Names) -> str:
    means_no_events = note.key == "cell_none" and names.model.family.name == "binary"
    return "cell_no_events" if means_no_events else note.key


def _fields(note: Note, names: Names) -> dict[str, Any]:
    readable: dict[str, Any] = {
        "variable": names.column_in_sentence,
        "column": names.column,
        "columns": lambda columns: list(map(names.column, columns)),
        "predictors": lambda predictors: [names.in_sentence(p.expression) for p in predictors],
        "settings": lambda settings: [names.setting(Setting(*setting)) for setting in settings],
        "outcomes": lambda codes: list(map(names.outcome_setting, codes)),
        "spellings": lambda spellings: [names.words("name.quoted", text=printable(s)) for s in spellings],
        "lower": names.outcome_setting,
        "upper": names.outcome_setting,
        "below": plain,
        "above": plain,
        "count": int,
        "total": int,
        "df": int,
    }
    return {name: readable.get(name, printable)(value) for name, value in note.fields.items()}
