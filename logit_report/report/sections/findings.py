"""The findings in plain sentences.

A variable in an interaction gets its overall effect first, then the interaction's P, and its strata only
if that P is small: the most striking of several strata is striking by chance all too often.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from logit_report.inference.estimates.contrasts import Contrast
from logit_report.inference.estimates.main_table import Entry, Estimate
from logit_report.report.context import Context
from logit_report.report.registry import FINDINGS

_MOST_FINDINGS = 6
_MOST_STRATA = 6


@FINDINGS.register("odds_ratios", place=10)
def findings(context: Context) -> Iterator[str]:
    estimates, alpha = context.estimates, 1 - context.level
    overall = {entry: estimates.overall(entry) for entry in estimates.entries}
    p_values = {entry: _p_value(entry, own) for entry, own in overall.items()}
    clear = [entry for entry in overall if p_values[entry] < alpha]
    unclear = [entry for entry in overall if p_values[entry] >= alpha]
    featured = sorted(clear, key=p_values.__getitem__)[:_MOST_FINDINGS]
    featured += [entry for entry in unclear if entry.interactions][:_MOST_FINDINGS]
    for entry in sorted(featured, key=lambda entry: bool(entry.interactions)):
        yield from _findings_of(context, entry, overall[entry])
    yield from _interactions(context)
    rest = {
        "others": clear,
        # Effects that differ between strata can cancel overall.
        "unclear": [e for e in unclear if not any(t.p_value < alpha for t in e.interactions.values())],
        "untested": [entry for entry in overall if math.isnan(p_values[entry])],
    }
    for key, group in rest.items():
        unnamed = [entry.predictor.expression for entry in group if entry not in featured]
        if variables := list(map(context.names.in_sentence, unnamed)):
            yield context.words(f"finding.{key}", variables=variables)


def _p_value(entry: Entry, overall: Entry | None) -> float:
    """The P of a variable's overall effect or, if that cannot be fitted, of all its terms together."""
    if overall:
        return overall.test.p_value
    return math.nan if entry.is_inestimable else entry.test.p_value


def _findings_of(context: Context, entry: Entry, overall: Entry | None) -> list[str]:
    """Sentences on the comparisons whose intervals exclude 1, or on the clearest if those are many."""
    words, alpha = context.words, 1 - context.level
    variable = context.names.in_sentence(entry.predictor.expression)
    p_value = _p_value(entry, overall)
    p, is_clear = context.numerals.p_phrase(p_value), p_value < alpha
    if overall is None:
        return [words("finding.joint" if is_clear else "finding.unclear_overall", variable=variable, p=p)]
    where = words("finding.across_strata") if entry.interactions else ""
    every = _comparisons(overall)
    clear = [found for found in every if _excludes_one(found[0])]
    if len(every) == 1 and overall.test.result.df == 1:
        sentences = [_sentence(context, *every[0], where)]
    elif not is_clear:
        sentences = [words("finding.unclear_overall", variable=variable, p=p)]
    elif not clear:
        sentences = [words("finding.joint" if where else "finding.overall", variable=variable, p=p)]
    elif len(clear) <= 2:
        sentences = [_sentence(context, *found, where) for found in clear]
    else:
        clearest = _sentence(context, *min(clear, key=lambda found: found[0].p_value), where)
        sentences = [f"{clearest} {words('finding.clearest', count=len(every))}"]
    if is_clear and entry.nonlinearity and not math.isnan(bends := entry.nonlinearity.p_value):
        key = "finding.bent" if bends < alpha else "finding.straight"
        sentences[-1] += " " + words(key, p=context.numerals.p_phrase(bends))
    return sentences


def _interactions(context: Context) -> Iterator[str]:
    words, names, alpha = context.words, context.names, 1 - context.level
    interacting = [entry for entry in context.estimates.entries if entry.interactions]
    p_values = {
        (first, second): test.p_value
        for first, second in combinations(interacting, 2)
        if (test := first.interactions.get(second.predictor)) and not math.isnan(test.p_value)
    }
    quoted = sorted(p_values, key=p_values.__getitem__)[:_MOST_FINDINGS]
    stratified: set[Entry] = set()
    for pair in (pair for pair in p_values if pair in quoted):
        is_clear = p_values[pair] < alpha
        shown = _fewest_strata(pair, alpha) if is_clear else None
        first, second = pair[::-1] if shown is pair[1] else pair
        sentence = words(
            "finding.interaction" if is_clear else "finding.no_interaction",
            variable=names.in_sentence(first.predictor.expression),
            other=names.in_sentence(second.predictor.expression),
            p=context.numerals.p_phrase(p_values[pair]),
        )
        yield f"{sentence} {words('finding.see_strata')}" if is_clear and not shown else sentence
        if shown and shown not in stratified:
            stratified.add(shown)
            for estimate, equation, comparison in _comparisons(shown):
                where = words("finding.where", stratum=list(map(names.stratum, comparison.stratum)))
                yield _sentence(context, estimate, equation, comparison, where)
    if len(quoted) < len(p_values):
        yield words("finding.more_interactions", count=len(p_values) - len(quoted))


def _fewest_strata(pair: Sequence[Entry], alpha: float) -> Entry | None:
    """Of two interacting variables, the one with fewer odds ratios, if they are few enough to quote."""
    quotable = [
        entry
        for entry in pair
        if 0 < len(_comparisons(entry)) <= _MOST_STRATA
        and all(test.p_value < alpha for test in entry.interactions.values())
    ]
    return min(quotable, key=lambda entry: len(entry.comparisons), default=None)


def _comparisons(entry: Entry) -> list[tuple[Estimate, int, Contrast]]:
    """The variable's comparisons that have an interval, each with the number of its equation."""
    return [
        (estimate, equation, comparison)
        for equation, estimates in enumerate(entry.adjusted)
        for estimate, comparison in zip(estimates, entry.comparisons, strict=True)
        if not math.isnan(estimate.low)
    ]


def _excludes_one(estimate: Estimate) -> bool:
    return estimate.low > 0 or estimate.high < 0


def _sentence(context: Context, estimate: Estimate, equation: int, comparison: Contrast, where: str) -> str:
    words, names, show, predictor = context.words, context.names, context.numerals, comparison.value.predictor
    ratio, low, high = show.ratios(estimate.value, estimate.low, estimate.high)
    _, amount = names.step(predictor, comparison.value.value)
    kind = "per_unit" if comparison.per_unit else "yes_no" if names.is_yes_no(predictor) else "contrast"
    return words(
        f"finding.{kind}" if _excludes_one(estimate) else f"finding.unclear_{kind}",
        variable=names.in_sentence(predictor.expression),
        amount=amount,
        value=names.value_in_sentence(comparison.value),
        reference=names.value_in_sentence(comparison.reference),
        where=where,
        direction=words("finding.higher" if estimate.value > 0 else "finding.lower"),
        target=names.target(equation),
        ratio=ratio,
        level=show.confidence,
        limits=show.limits(low, high),
        p=show.p_phrase(estimate.p_value),
    )
