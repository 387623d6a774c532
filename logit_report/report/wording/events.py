"""An outcome's value as a noun for sentences: "death" for status = Died, and "low birth weight" for Low."""

from __future__ import annotations

from logit_report.report.wording.capitals import uncapitalised_level
from logit_report.report.wording.catalogue import Words
from logit_report.support.answers import is_denial, side_of
from logit_report.support.names import fold


def event_noun(words: Words, outcome: str, value: str, base: str = "") -> str:
    """The noun for the event `value`, as against `base`. `outcome` is the variable's name in a sentence."""
    is_vague = fold(outcome) in words("event.vague").split()
    if (base, value) == ("0", "1") or (side_of(value) and side_of(base) is False):
        is_case = {fold(value), fold(outcome)} & set(words("event.cases").split())
        return words("event.case" if is_case else "event.any") if is_vague else outcome
    if noun := words.pairs("event.nouns").get(fold(value)):
        return noun
    if side_of(value) is False and side_of(base) and not is_vague:
        return words("event.absent", outcome=outcome)
    if value.isdigit() and base.isdigit():  # Which code is the event stands on the author's page.
        return words("event.any")
    if not value[:1].isalpha() or side_of(value) is not None:
        return words("event.valued", outcome=outcome, value=value)
    if is_denial(base, value) and not is_vague:  # The values are a pair, such as not infected and infected.
        return outcome
    value = uncapitalised_level(value, words)
    needs_name = fold(value) in words("event.adjectives").split() and fold(outcome) not in fold(value)
    return words("event.qualified", outcome=outcome, value=value) if needs_name and not is_vague else value


def outcome_against(words: Words, outcome: str, value: str, base: str) -> str:
    """One of several values against the baseline, as in "low rather than high satisfaction"."""
    nouns = words.pairs("event.nouns")
    event, other = (nouns.get(fold(text), uncapitalised_level(text, words)) for text in (value, base))
    are_adjectives = {fold(value), fold(base)} <= set(words("event.adjectives").split())
    key = "adjectives" if are_adjectives else "nouns" if value[:1].isalpha() else "values"
    return words(f"event.against_{key}", outcome=outcome, event=event, base=other)
