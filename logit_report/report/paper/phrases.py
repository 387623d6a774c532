"""The pieces that sentences about odds ratios are built from: a group of people, and a ratio's figures."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from logit_report.formula.learnt import bands_of
from logit_report.inference.estimates.main_table import Estimate, JointTest
from logit_report.inference.study_type import study_type
from logit_report.inference.table1.partitions import Grouping
from logit_report.report.context import Context
from logit_report.report.paper import labels
from logit_report.report.wording.capitals import uncapitalised, uncapitalised_level
from logit_report.report.wording.conditions import condition_in_words
from logit_report.support.distributions import HypothesisTest
from logit_report.support.names import fold

# A level such as "2", "≥60", "IIIa" or "B" says nothing without its variable's name.
_GRADE = re.compile(r"[\d<>≤≥−(\[]|[IVX]+[a-cA-C]?$|[A-Z]$")


@dataclass(frozen=True)
class Among:
    """How a sentence names one group: as a `noun` ("women"), or as the place `where` ("in women").

    `kind` is its key under `paper.noun` and `paper.where` in the catalogues.
    """

    kind: str
    noun: str
    where: str
    level: str = ""  # The level alone, for a sentence that has already named the variable.


@dataclass
class Lead:
    """The opening ("After adjustment, ") and the citations that go to a paragraph's first sentence only."""

    opening: str = ""
    cited: Sequence[str] = ()

    def take(self, context: Context, *cited: str) -> dict[str, str]:
        """Give a sentence its fields `opening` and `cite`, and use up the lead. `cited` are its own."""
        targets, opening = [*self.cited, *cited], self.opening
        self.opening, self.cited = "", ()
        cite = context.words("paper.finding.cite", label=targets) if targets else ""
        return {"opening": opening, "cite": cite}


def among(context: Context, grouping: Grouping, code: int) -> Among:
    kind, fields = _kind_of_group(context, grouping, code)
    noun, where = (context.words(f"paper.{form}.{kind}", **fields) for form in ("noun", "where"))
    return Among(kind, noun, where, fields.get("level", ""))


def _kind_of_group(context: Context, grouping: Grouping, code: int) -> tuple[str, dict[str, str]]:
    """The key under which the catalogue words such a group, and the fields that fill it."""
    words, subject = context.words, labels.subject(context, grouping)
    name, label = labels.name(context, subject), labels.group(context, grouping, code)
    level = uncapitalised_level(label, words)
    if grouping.cut_points and not grouping.is_halves:
        number = str(grouping.levels.labels[code]).replace("Q", "").replace("-", "–")
        return labels.kind_of_groups(grouping), {"number": number}
    if subject is not grouping.subject:
        return "condition", {"condition": condition_in_words(context.names, grouping.subject, bool(code))}
    if grouping.cut_points or bands_of(grouping.expression.node):
        return "grade", {"name": name, "level": _range_with_unit(context, grouping, level)}
    if (yes := labels.yes_code(context, grouping)) is not None:
        name, is_yes = re.sub(r" ?(여부|유무)$", "", name), code == yes
        if people := _people(context, context.names.in_sentence(subject)):
            return ("people", {"level": people}) if is_yes else ("others", {"level": people})
        return "yes" if is_yes else "no", {"name": name}
    if people := _people(context, level, name):
        return "people", {"level": people}
    if _GRADE.match(level):
        return "grade", {"name": name, "level": _range_with_unit(context, grouping, level)}
    degrees = {fold(labels.group(context, grouping, other)) for other in range(len(grouping))}
    if degrees <= {*words("event.adjectives").split(), *words("paper.vocabulary.degrees").split()}:
        name = re.sub(" (status|history|level)$", "", name)  # As in "current smoking" or "high dose".
        return "none" if fold(level) == "none" else "degree", {"name": name, "level": level}
    if _is_treatment(context, grouping):
        # A long word is taken for a drug's common name, and a short one for an abbreviation.
        level = uncapitalised(label, words) if re.match(r"[^\W\d_]{6}", label) else level
        has_unnamed = any(is_unnamed_arm(context, grouping, other) for other in range(len(grouping)))
        return "group" if has_unnamed else "treatment", {"level": level}
    return "group", {"level": level}


def _is_treatment(context: Context, grouping: Grouping) -> bool:
    """Whether the levels are things that are given, so that one says "with indomethacin"."""
    options = context.model.options
    if study_type(context.model).kind == "trial" and grouping.name == options.exposure:
        return True
    texts = [labels.name(context, grouping.subject), *map(str, grouping.levels.labels)]
    return not set(map(fold, texts)).isdisjoint(context.words("paper.vocabulary.treatments").split())


def is_unnamed_arm(context: Context, arms: Grouping, code: int) -> bool:
    """Whether its label, such as "control", says which group it is but not what was given."""
    return fold(labels.group(context, arms, code)) in context.words("paper.vocabulary.arms").split()


def _people(context: Context, level: str, variable: str = "") -> str | None:
    """The plural of a level that names people, such as "current smokers"."""
    plurals = context.words.pairs("paper.vocabulary.people")
    *first, last = re.split(r"(?<=[ -])", level)
    if len(last) == 1 and fold(variable) not in ("sex", "gender"):  # F and M could mean anything.
        return None
    plural = plurals.get(fold(last), fold(last))
    return "".join(first) + plural if plural in plurals.values() else None


def _range_with_unit(context: Context, grouping: Grouping, level: str) -> str:
    """The unit follows the last number, unless the level has a word of its own there."""
    parts = re.fullmatch(r"(.*\d)( 이[상하]| 미만| 초과)?", level)
    return context.names.with_unit(parts[1], grouping.subject) + (parts[2] or "") if parts else level


def has_interval(estimate: Estimate) -> bool:
    return not (math.isnan(estimate.value) or math.isnan(estimate.low))


def direction(estimate: Estimate) -> str:
    return "higher" if estimate.low > 0 else "lower" if estimate.high < 0 else "unclear"


def is_clear(context: Context, test: JointTest | HypothesisTest | None) -> bool:
    return test is not None and test.p_value < 1 - context.level


def quoted(context: Context, estimate: Estimate, form: str = "figures", **fields: str) -> str:
    """A ratio with its interval, in one of the forms under `paper.finding`: "OR 0.71; 95% CI 0.60–0.85"."""
    show = context.numerals
    ratio, low, high = show.ratios(estimate.value, estimate.low, estimate.high)
    limits, p = show.limits(low, high), show.p_phrase(estimate.p_value)
    return context.words(
        f"paper.finding.{form}", ratio=ratio, level=show.confidence, limits=limits, p=p, **fields
    )


def named_ps(context: Context, **tests: JointTest | None) -> dict[str, str]:
    """`named_p` for each of these tests that could be made."""
    made = {name: test.p_value for name, test in tests.items() if test and not math.isnan(test.p_value)}
    return {name: named_p(context, name, value) for name, value in made.items()}


def named_p(context: Context, name: str, value: float) -> str:
    """A P value under its name, as in "P for trend = 0.018"."""
    return context.numerals.p_phrase(value, f"paper.p.{name}")
