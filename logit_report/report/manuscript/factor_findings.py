"""The Results of a paper on risk factors: which go with the outcome, before and after adjustment."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.main_table import Entry
from logit_report.inference.estimates.predictors import Predictor
from logit_report.inference.estimates.univariable import crude_p_values
from logit_report.inference.table1.partitions import groups_of
from logit_report.report.context import Context
from logit_report.report.document.citations import cite_figure, cite_table
from logit_report.report.paper import comparisons, labels
from logit_report.report.paper.phrases import Lead, among, direction, is_clear, named_p, quoted
from logit_report.report.wording.names import after_per
from logit_report.report.wording.numerals import plain

_MOST_QUOTED = 10  # Results gives the ratios of this many variables, and only names any others.


def crude(context: Context) -> Iterator[str]:
    if not (context.estimates.has_crude or context.model.dataset.described):
        return
    p_values = crude_p_values(context.estimates)
    clear = [_name(context, predictor) for predictor, p in p_values.items() if p < 1 - context.level]
    yield context.words(
        "manuscript.factors.crude" if clear else "manuscript.factors.no_crude",
        outcome=labels.outcome(context),
        variables=context.words.in_full(clear),
        table=cite_table("odds_ratios"),
    )


def adjusted(context: Context, lead: Lead) -> Iterator[str]:
    """The clearest associations with their ratios, then the interactions, and then the rest by name."""
    words, entries = context.words, context.estimates.entries
    alone = [entry for entry in entries if not entry.interactions]
    estimated = [entry for entry in alone if _is_estimated(entry)]
    tested = [entry for entry in estimated if entry.test.p_value >= 0]
    clear = [entry for entry in tested if is_clear(context, entry.test)]
    clearest = sorted(clear, key=lambda entry: entry.test.p_value)[:_MOST_QUOTED]
    # A test of several ratios can be significant when none of them is, and the other way round.
    featured = [e for e in clear if e in clearest and (_has_clear_ratio(e) or not _has_one_ratio(context, e))]
    featured += [
        e for e in tested if e not in clear and len(e.predictor.levels or ()) > 2 and _has_clear_ratio(e)
    ]
    simple = [entry for entry in featured if _has_one_ratio(context, entry)]
    simple.sort(key=lambda entry: not entry.predictor.levels)  # The "increasing" ones come last in a list.
    yield from _by_direction(context, simple, lead)
    for entry in featured:
        if entry not in simple:
            yield from _of_several_ratios(context, entry, lead)
    yield from _interactions(context, [entry for entry in entries if entry.interactions], lead)
    rest = {
        "jointly": [entry for entry in clearest if entry not in featured],
        "also": [entry for entry in clear if entry not in clearest],
        "unclear": [entry for entry in tested if entry not in clear + featured],
        "untested": [entry for entry in estimated if entry not in tested],
        "undetermined": [e for e in alone if e not in estimated and not context.model.options.matched],
    }
    for key, group in rest.items():
        if variables := [_name(context, entry.predictor) for entry in group]:
            yield words(f"manuscript.factors.{key}", variables=variables, **lead.take(context))


def _is_estimated(entry: Entry) -> bool:
    """Where other variables separate the outcomes completely, a P of 1 says nothing about this one."""
    return any(not math.isnan(r.value) for some in entry.adjusted for r in some)


def _has_clear_ratio(entry: Entry) -> bool:
    return any(direction(ratio) != "unclear" for some in entry.adjusted for ratio in some)


def _has_one_ratio(context: Context, entry: Entry) -> bool:
    """Whether each equation has a single ratio for the variable: per unit, or for a yes against a no."""
    if entry.predictor.levels:
        return (
            len(entry.predictor.levels) == 2 and among(context, groups_of(entry.predictor), 1).kind == "yes"
        )
    return len(entry.comparisons) == 1 and entry.comparisons[0].per_unit


def _by_direction(context: Context, entries: Sequence[Entry], lead: Lead) -> Iterator[str]:
    words = context.words
    for equation in range(len(context.model.compared_outcomes)):
        found: dict[str, list[str]] = {"higher": [], "lower": [], "unclear": []}
        for entry in entries:
            (estimate,), name = entry.adjusted[equation], _name(context, entry.predictor)
            if entry.predictor.levels:
                phrase = words("manuscript.factors.present", name=name, figures=quoted(context, estimate))
            else:
                figures = quoted(context, estimate, "per", amount=_step(context, entry))
                phrase = words("manuscript.factors.increasing", name=name, figures=figures)
            found[direction(estimate)].append(phrase)
        for key in ("higher", "lower"):
            if found[key]:
                yield words(
                    f"manuscript.factors.{'then_lower' if key == 'lower' and found['higher'] else key}",
                    target=context.names.target(equation),
                    factors=found[key],
                    **lead.take(context),
                )


def _of_several_ratios(context: Context, entry: Entry, lead: Lead) -> Iterator[str]:
    """Sentences on a factor's levels, or on a curve at the outer values that the table gives."""
    words, predictor = context.words, entry.predictor
    if predictor.levels:
        yield from comparisons.between_groups(context, groups_of(predictor), entry.adjusted, entry.test, lead)
        return
    is_bent = entry.nonlinearity is not None and is_clear(context, entry.nonlinearity)
    bends = named_p(context, "nonlinear", entry.nonlinearity.p_value) if entry.nonlinearity else ""
    yield words(
        "paper.finding.curved" if is_bent else "paper.finding.overall",
        exposure=_name(context, predictor),
        outcome=labels.odds_of(context),
        p=bends if is_bent else context.numerals.p_phrase(entry.test.p_value),
        **lead.take(context, cite_figure(f"curve:{predictor.name}")),
    )
    if len(entry.adjusted) == 1:
        ends = dict.fromkeys([0, len(entry.comparisons) - 1])
        places = [(_where(context, entry.comparisons[k].value), entry.adjusted[0][k]) for k in ends]
        yield from comparisons.against(context, _amount(context, entry.comparisons[0].reference), places)


def _interactions(context: Context, entries: Sequence[Entry], lead: Lead) -> Iterator[str]:
    """Each interaction's test, and the ratios in its strata if there are few."""
    words = context.words
    for pair in combinations(entries, 2):
        test = pair[0].interactions.get(pair[1].predictor)
        if test is None or math.isnan(test.p_value):
            continue
        yield words(
            f"manuscript.factors.{'interaction' if is_clear(context, test) else 'no_interaction'}",
            variable=_name(context, pair[0].predictor),
            other=_name(context, pair[1].predictor),
            p=named_p(context, "interaction", test.p_value),
            **lead.take(context),
        )
        for entry in filter(_has_one_ratio_per_stratum, pair):
            strata = zip(entry.comparisons, entry.adjusted[0], strict=True)
            places = [(_where(context, one.stratum[0]), ratio) for one, ratio in strata]
            if ratios := comparisons.listed(context, places):
                yield words("manuscript.factors.strata", comparison=_compared(context, entry), ratios=ratios)


def _has_one_ratio_per_stratum(entry: Entry) -> bool:
    is_simple = len(entry.adjusted) == len(entry.interactions) == 1 and not entry.predictor.is_curved
    values = [one.value for one in entry.comparisons]
    return is_simple and len(set(values)) == 1 and len(values) <= comparisons.MOST_COMPARISONS


def _compared(context: Context, entry: Entry) -> str:
    """What a variable's single ratio compares, such as "age, per 10 years" or "men vs women"."""
    words, name = context.words, _name(context, entry.predictor)
    if not entry.predictor.levels:
        return words("manuscript.factors.step", name=name, amount=_step(context, entry))
    value, base = (among(context, groups_of(entry.predictor), code) for code in (1, 0))
    return name if value.kind == "yes" else words("name.versus", value=value.noun, base=base.noun)


def _step(context: Context, entry: Entry) -> str:
    return after_per(labels.increase(context, entry.predictor, entry.comparisons[0].value.value))


def _where(context: Context, setting: Setting) -> str:
    if setting.predictor.levels:
        return among(context, groups_of(setting.predictor), int(setting.value)).where
    return context.words("paper.where.value", amount=_amount(context, setting))


def _amount(context: Context, setting: Setting) -> str:
    """A bare number, as in "compared with 1", would read like an odds ratio."""
    amount = context.names.amount(setting)
    return (
        context.words("manuscript.factors.value", amount=amount) if amount == plain(setting.value) else amount
    )


def _name(context: Context, predictor: Predictor) -> str:
    return labels.name(
        context, labels.subject(context, groups_of(predictor)) if predictor.levels else predictor.expression
    )
