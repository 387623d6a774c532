"""Several models side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from logit_report.inference.hypotheses.comparison import Discrimination, NestedTest
from logit_report.report.choices import LAYOUTS
from logit_report.report.context import Context
from logit_report.report.document.elements import Bullets, Code, Document, Element, Paragraph, Section
from logit_report.report.document.table import Column, Row, Table, side_by_side, stacked
from logit_report.report.registry import ESTIMATES
from logit_report.report.sections import methods, summary
from logit_report.report.tables.beneath import OF_SIZE_AND_FIT, Standing, cut_off, statistic_rows
from logit_report.report.tables.coefficients import economics_parts, thesis_part
from logit_report.report.tables.odds_ratios import Layout, hides_its_step, is_per_unit, resolved
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.capitals import capitalised
from logit_report.report.wording.names import printable
from logit_report.support.distributions import HypothesisTest

_MOST_MODELS_WITH_P = 3
_OF_THESIS = ("deviance", "model_chi_square", "block_chi_square", "nagelkerke_r2", "hosmer_lemeshow")
_TESTS_AND_AUC = ("hosmer_lemeshow", "chi_square", "auc", "auc_p")


@dataclass(frozen=True)
class Compared:
    """The models and how they compare. `tests` set each but the first against the one before it."""

    contexts: Sequence[Context]
    given_names: Sequence[str] | None
    same_rows: bool
    tests: Sequence[NestedTest]

    @cached_property
    def names(self) -> list[str]:
        """The names that the user gave the models, or else "Model 1" and so on."""
        words = self.contexts[0].words
        numbered = (words("compare.model", number=place + 1) for place in range(len(self.contexts)))
        return list(map(printable, self.given_names or numbered))

    @cached_property
    def outcomes(self) -> list[str]:
        """The models' distinct outcomes, in words."""
        return list(dict.fromkeys(map(captions.outcome_phrase, self.contexts)))

    @cached_property
    def headings(self) -> list[str]:
        """Models of different outcomes are headed by their outcomes, unless the user has named them."""
        if self.given_names or len(self.outcomes) == 1:
            return self.names
        words = self.contexts[0].words
        plain = [context.names.outcome for context in self.contexts]
        if self.contexts[0].for_journal or len(set(plain)) < len(self.outcomes):  # The event must be named.
            plain = list(map(captions.outcome_phrase, self.contexts))
        if len(self.outcomes) < len(self.contexts):
            plain = [words("name.has", name=own, value=self.names[k]) for k, own in enumerate(plain)]
        return [capitalised(heading, words) for heading in plain]


def honoured(style: str | None) -> list[str]:
    """The choices that a comparison honours. Only the textbook's style has a percentage correct."""
    return [*ESTIMATES, "columns", *(["threshold"] if style == "textbook" else [])]


def comparison_table(compared: Compared, aucs: Sequence[Discrimination] = ()) -> Table:
    contexts, first = compared.contexts, compared.contexts[0]
    parts = [_part(context, len(contexts)) for context in contexts]
    table = side_by_side([replace(p, title=name) for p, name in zip(parts, compared.headings, strict=True)])
    gains = [HypothesisTest(), *(test.result for test in compared.tests)]
    models = list(map(Standing, contexts, gains, aucs or [Discrimination()] * len(gains)))
    beneath = statistic_rows(models, parts[0].columns, _statistics(compared))
    if first.style == "economics":
        table = replace(table, columns=list(map(Column, compared.headings)))
    notes = [" ".join([*_abbreviations(first), *_legend(compared, beneath)]).strip(), *_notes(compared)]
    key = "compare.log_odds" if first.style == "economics" else "compare.odds"
    return replace(
        table,
        title=first.words(captions.for_reader(first, key), outcomes=compared.outcomes, count=len(contexts)),
        rows=[*table.rows, *beneath],
        notes=list(filter(None, [*notes, *captions.cell_notes(first, table)])),
        key="comparison",
    )


def comparison_report(compared: Compared, table: Table, title: str | None) -> Document:
    words = compared.contexts[0].words
    sections = [Section("comparison", words("compare.section"), [table])]
    for number, (context, name) in enumerate(zip(compared.contexts, compared.headings, strict=True), 1):
        sections.append(Section(f"model-{number}", name, list(_about(context))))
    outcomes = list(dict.fromkeys(context.names.outcome for context in compared.contexts))
    return Document(title or words("title.report", outcome=outcomes), "", sections)


def _about(context: Context) -> Iterator[Element]:
    yield Code(printable(context.results.formula))
    yield from methods.blocks(context)
    if cautions := summary.cautions(context):
        yield Bullets(context.words("summary.cautions"), cautions, "caution")
    yield Paragraph(summary.status(context), "aside")


def _part(context: Context, models: int) -> Table:
    if context.style == "economics":
        return stacked(economics_parts(context))
    if context.style == "textbook":
        return thesis_part(context, is_crowded=models > 2)
    usual = ["adjusted", "p"] if models <= _MOST_MODELS_WITH_P else ["adjusted"]
    columns = usual if context.columns is None else resolved(context, context.columns)
    return Layout(context, context.words("column.ratio")).table(columns, stack=True)


def _abbreviations(context: Context) -> list[str]:
    keys = {"economics": ["footnote.stars"], "textbook": ["compare.thesis_abbreviations"]}
    return list(map(context.words, keys.get(context.style, ["footnote.abbreviations", "compare.adjusted"])))


def _statistics(compared: Compared) -> list[str]:
    """The names of the statistics beneath the estimates. A thesis has its own customary set."""
    first, events = compared.contexts[0], ["events"] if len(compared.outcomes) > 1 else []
    if first.style == "textbook" or first.for_journal:
        return ["nobs", *events, *_OF_THESIS, *(["correct"] if first.style == "textbook" else [])]
    criteria = ["aic", "bic"] if compared.same_rows else []
    return [*events, *OF_SIZE_AND_FIT, "nagelkerke_r2", *criteria, *_TESTS_AND_AUC]


def _legend(compared: Compared, beneath: Sequence[Row]) -> list[str]:
    """Explain the statistics that are shown, and tell an analyst why any test is missing."""
    first, labels = compared.contexts[0], {row.label for row in beneath}
    words, is_textbook = first.words, first.style == "textbook"
    explained = {
        "model_chi_square": "model_test",
        "block_chi_square": "block_test",
        "chi_square": "test",
        "auc": "auc_note",
        "auc_p": "delong",
        "correct": "threshold" if first.model.family.outcomes == 2 else "likeliest",
    }
    keys = [f"compare.{note}" for name, note in explained.items() if words(f"compare.{name}") in labels]
    entries = [(c.names, e) for c in compared.contexts for e in c.estimates.entries if e.comparisons]
    steps = [(c, e) for c in compared.contexts for e in c.estimates.entries if is_per_unit(e)]
    has_yes_no = any(names.is_yes_no(entry.predictor) for names, entry in entries)
    conditions = {
        "performance.paired": "compare.delong" in keys
        and len({c.fitted.rank for c in compared.contexts}) > 1,
        "footnote.per_one": first.style not in LAYOUTS and any(hides_its_step(*step) for step in steps),
        "footnote.yes_no": has_yes_no and first.style != "economics",
        "footnote.cuts": is_textbook and first.model.is_ordinal,
        "footnote.no_units": is_textbook and steps,
    }
    keys += [key for key, holds in conditions.items() if holds]
    if not first.for_journal:
        keys += [] if compared.same_rows else ["compare.rows"]
        keys += [test.obstacle for test in compared.tests if test.obstacle]
    threshold = numerals.plain(cut_off(first)) if "compare.threshold" in keys else ""
    return [words(captions.for_reader(first, key), threshold=threshold) for key in dict.fromkeys(keys)]


def _notes(compared: Compared) -> list[str]:
    """Each sentence once, under the names of the models that it is true of, unless that is all of them."""
    contexts, names = compared.contexts, compared.headings
    holders: dict[str, list[str]] = {}
    for context, name in zip(contexts, names, strict=True):
        is_unsaid = len(compared.outcomes) > 1 and (compared.given_names or not context.for_journal)
        sentences = [captions.odds_title(context) + "."] if is_unsaid else []
        if not context.for_journal:
            sentences += captions.reading_aids(context)
            sentences += captions.methods(context, intervals=context.style != "economics") + context.notes
        if context.check:
            sentences.append(summary.status(context))
        for sentence in sentences:
            holders.setdefault(sentence, []).append(name)
    grouped: dict[tuple[str, ...], list[str]] = {}
    for sentence, some in holders.items():
        grouped.setdefault(tuple(some) if len(some) < len(names) else (), []).append(sentence)
    words = contexts[0].words
    return [
        words("compare.note", names=some, text=" ".join(texts)) if some else " ".join(texts)
        for some, texts in grouped.items()
    ]
