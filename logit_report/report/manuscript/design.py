"""What every manuscript says of its design, whatever the analysis: in Methods, and in the supplement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from logit_report.inference.designs.imputed_values import complete_cases_of, imputed_values
from logit_report.inference.designs.random_intercept import has_groups
from logit_report.inference.estimates.main_table import Estimate
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.exposure.spline import spline_of
from logit_report.inference.exposure.study import study_of, subgroupings
from logit_report.inference.study_type import study_type
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_table
from logit_report.report.document.table import Table
from logit_report.report.paper import flow, labels, methods
from logit_report.report.paper.findings import is_curved
from logit_report.report.paper.phrases import quoted
from logit_report.report.sections import design
from logit_report.report.sections.methods import notes_of_fit, special_cases
from logit_report.report.wording import captions, numerals, remarks
from logit_report.version import VERSION

# The notes of a fit that this module's own sentences replace. Any other note is worded as in the report.
_SURVEY_NOTES = {"weights", "fpc_weights", "strata", "sampling_units", "fpc"}
_SAID_ELSEWHERE = {"matched", "concordant", "nothing_to_impute", "pooled"}
_CENTRES = ("centre", "hospital", "clinic")
_MOST_IMPUTED = 4  # Methods names up to this many imputed variables. Table 1 counts the gaps of all.


def sample(context: Context) -> Iterator[str]:
    """The kind of study, who was included, and what became of missing values."""
    model, words, dataset = context.model, context.words, context.model.dataset
    if (key := f"manuscript.design.{kind(context)}") in words:
        yield words(key)
    criteria = [flow.criterion(context, step) for step in dataset.steps]
    if any(step.words for step in dataset.steps):  # The author's own words may not fit after "with".
        key = "manuscript.methods.criteria" if criteria[1:] else "manuscript.methods.criterion"
        yield words(key, criteria="; ".join(criteria))
    elif criteria:
        yield words("manuscript.methods.included", criteria=criteria)
    if dataset.rows_incomplete:
        lacking = list(map(context.names.column_in_sentence, dataset.exclusions))
        key = "lacking" if model.fitted.imputations or len(lacking) == 1 else "complete_cases"
        yield words(f"manuscript.methods.{key}", variables=lacking)
    yield from _matching(context)
    yield from _imputation(context)


def _imputation(context: Context) -> Iterator[str]:
    model, words, name = context.model, context.words, context.names.column_in_sentence
    if not model.fitted.imputations:
        return
    variables = list(map(name, imputed_values(model.fitted)["variable"]))
    key = "elsewhere" if not model.options.impute else "named" if len(variables) <= _MOST_IMPUTED else "many"
    yield words(f"manuscript.imputation.{key}", variables=variables, count=len(model.fitted.imputations))
    if model.options.impute:
        auxiliary = [name(part.name) for part in model.dataset.auxiliary]
        is_tested = model.options.exposure and spline_of(model.fitted) and subgroupings(model.fitted)
        tested = words("manuscript.imputation.tested") if is_tested else ""
        key = "helped" if auxiliary else "held"
        yield words(f"manuscript.imputation.{key}", variables=auxiliary, tested=tested)
    if model.dataset.pending:
        yield words("manuscript.imputation.pending")


def kind(context: Context) -> str:
    """The catalogues' key for the kind of study."""
    study = study_type(context.model)
    if study.is_case_control and context.model.options.matched:
        return "matched"
    if study.kind == "trial" and context.model.dataset.groups and flow.group_kind(context) in _CENTRES:
        return "multicentre"
    return "survey" if study.is_survey and study.kind == "cross-sectional" else str(study.kind)


def _matching(context: Context) -> Iterator[str]:
    """The ratio of controls to cases, in the sets that hold both."""
    if not (column := context.model.options.matched):
        return
    if not study_type(context.model).is_case_control:
        yield context.words("manuscript.methods.within", name=context.names.column_in_sentence(column))
        return
    sets = context.results.matched_sets().query("cases > 0 and controls > 0")
    fewest, most = int(sets["controls"].min()), int(sets["controls"].max())
    key = "sets" if sets["cases"].max() > 1 else {0: "ratio", 1: "two_ratios"}.get(most - fewest, "ratios")
    is_whole = context.model.dataset.rows_used == context.model.dataset.rows_read
    opening = "" if is_whole else context.words("manuscript.methods.after_exclusions")
    yield context.words(f"manuscript.methods.{key}", opening=opening, fewest=fewest, most=most)


def inference(context: Context) -> Iterator[str]:
    """The estimates' standard errors, tests and intervals, and the software."""
    model, notes, is_survey = context.model, notes_of_fit(context), study_type(context.model).is_survey
    said = _SAID_ELSEWHERE | _SURVEY_NOTES if is_survey else _SAID_ELSEWHERE
    if is_survey:
        yield _survey(context, {note.key for note in notes})
    unsaid = (note for note in notes if note.key not in said)
    yield from remarks.worded(unsaid, context.names, "manuscript.note", "methods.note")
    yield from special_cases(context, {"aliased": not (model.estimable.all() or model.options.matched)})
    yield from captions.inference(context, in_past=True)
    if study_type(model).kind != "prediction":  # Such a model is judged by its performance, not by tests.
        yield methods.level(context)
    yield context.words("journal.methods.software", version=VERSION)


def _survey(context: Context, notes: set[str]) -> str:
    figures, words = context.model.figures, context.words
    features = [words("manuscript.survey.weights")] if notes & {"weights", "fpc_weights"} else []
    counted = (name for name in ("strata", "clusters") if name in figures)
    features += [words(f"manuscript.survey.{name}", count=int(figures[name])) for name in counted]
    if "fpc" in notes:
        features.append(words("manuscript.survey.fpc"))
    return words("manuscript.survey.accounted", features=features)


def supplement(context: Context) -> tuple[list[str], list[Table]]:
    """Sentences for Results on the variation between groups and on imputation, and the tables they cite."""
    model, words, sentences, tables = context.model, context.words, [], []
    if has_groups(model.fitted):
        spread = context.results.group_spread(context.level).set_index("term")["estimate"]
        icc, ratio = numerals.fixed(spread["icc"], 3), numerals.fixed(spread["median_odds_ratio"], 2)
        name = context.names.column_in_sentence(str(model.options.group))
        cited = cite_table("spread")
        sentences.append(words("manuscript.results.spread", name=name, icc=icc, ratio=ratio, table=cited))
        title = words("manuscript.title.spread", outcome=labels.odds_of(context), name=name)
        tables.append(replace(design.spread_table(context), title=title, key="spread"))
    if model.fitted.imputations and len(imputed_values(model.fitted)):
        table = design.complete_cases_table(context)
        if len(table.groups) > 1:  # There were enough complete cases to fit.
            has_numbers = any(not (p.levels or p.is_curved) for p in context.displayed)
            note = [*labels.abbreviations(context), words("manuscript.imputation.information")]
            note += captions.applicable(context, "footnote", {"per_one": has_numbers})
            tables.append(replace(table, notes=[" ".join(note)], key="complete_cases"))
            sentences.append(_complete_cases(context))
    return sentences, tables


def _complete_cases(context: Context) -> str:
    """The exposure's odds ratio in the complete cases if it has just one, or else what changes there."""
    model, words, table = context.model, context.words, cite_table("complete_cases")
    study = study_of(model.fitted) if model.options.exposure else None
    compared = [study.exposure] if study else context.displayed
    if study and (is_curved(context) or study.forms != [study.factor]):
        compared = []  # The table does not have the ratios that Results has quoted.
    frames = {p: f for p in compared if len(f := complete_cases_of(model.fitted, p, context.level))}
    complete = pd.concat(frames.values()).filter(like="complete_") if frames else pd.DataFrame()
    if complete.empty or complete.isna().any(axis=None):
        return words("manuscript.results.imputed", table=table)
    count, *figures, _ = complete.iloc[0]
    if study and len(complete) == 1:
        value, low, high = np.log(figures)
        ratio = quoted(context, Estimate(True, value, low=low, high=high), "bracketed")
        key = "propensity.result.complete" if context.propensity else "manuscript.results.complete"
        return words(key, count=count, ratio=ratio, table=table)
    if changes := _changes(context, frames):
        return words("manuscript.results.changed", count=count, changes=changes, table=table)
    key, name = ("same_for", labels.exposure(context)) if study else ("same", "")
    return words(f"manuscript.results.{key}", count=count, name=name, table=table)


def _changes(context: Context, frames: Mapping[Predictor, pd.DataFrame]) -> list[str]:
    """Clauses on the variables with a ratio that is reversed, or loses or gains significance."""
    changed: dict[str, list[str]] = defaultdict(list)
    for predictor, frame in frames.items():
        pooled, complete = _sides(frame, ""), _sides(frame, "complete_")
        kinds = {
            "reversed": pooled * complete < 0,
            "lost": abs(pooled) > abs(complete),
            "gained": abs(pooled) < abs(complete),
        }
        for key in (key for key, holds in kinds.items() if holds.any()):
            changed[key].append(labels.name(context, predictor.expression))
    words = context.words
    return [
        words(f"manuscript.change.{key}{'_each' if names[1:] else ''}", variables=words.in_full(names))
        for key, names in changed.items()
    ]


def _sides(frame: pd.DataFrame, prefix: str) -> pd.Series[int]:
    """Code each interval as 1 if it lies above 1, as −1 if it lies below, and otherwise as 0."""
    return (frame[f"{prefix}conf_low"] > 1).astype(int) - (frame[f"{prefix}conf_high"] < 1)
