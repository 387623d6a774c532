"""Decides what a saved file or a calculator may tell of the people in the data.

Neither holds an extreme or rare value that fewer than five people share, or a name that the model does not
need, unless the user typed it or allowed it. Summaries are rounded and B-splines get new bounds, so that
most models meet this rule by themselves. A model that cannot is refused here.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from logit_report.data.new_data import ANY_OTHER
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel, Model
from logit_report.export.rare_values import rare_levels, rare_measurements
from logit_report.formula.expressions import CONDITION, Call, ColumnRef, Constant, Node
from logit_report.formula.learnt import curve_of
from logit_report.inference.estimates.rarity import FEWEST_PEOPLE, Holders, roundest
from logit_report.inference.estimates.summaries import summaries_of
from logit_report.support.names import find_level

_MOST_ANSWERS = 5  # A column with no more levels than this holds answers, and not names.
_OR_ALLOW = "or allow that with rare_values=True"


@dataclass(frozen=True)
class Consent:
    """Each flag lets a file or page give away something that it otherwise may not."""

    rare_values: bool = False
    boundary_rows: bool = False


def require_discretion(model: Model, consent: Consent) -> None:
    """Refuse a model from which somebody's own value could be read or worked out."""
    if consent.rare_values:
        return
    if model.provides(Need.ROWS):
        _refuse_rare_values(model.fitted)
    if not consent.boundary_rows and (exposed := _exposed_measurements(model)):
        cause = "together separate" if len(exposed) > 1 else "separates"
        raise LogitReportError(
            f"{listed(exposed)} {cause} the outcomes, so this model's predictions rest on the few rows next "
            "to the boundary, and it would give their values away. Fit it with method='firth', or allow "
            "that with boundary_rows=True."
        )


def _refuse_rare_values(model: FittedModel) -> None:
    if rare := next(rare_levels(model), None):
        raise LogitReportError(
            f"Fewer than {FEWEST_PEOPLE} people have the level {rare[1]!r} of {rare[0]!r}, which the model "
            f"would give away. Merge it with another level, list the levels in levels=, {_OR_ALLOW}."
        )
    if term := next(rare_measurements(model), None):
        raise LogitReportError(
            f"The slope of {term} rests on the values of fewer than {FEWEST_PEOPLE} people, which could be "
            f"worked out from the model. Leave that term out, use a condition such as I(x > 0), {_OR_ALLOW}."
        )
    for factor in model.design.factors:
        for column, named in _uses_of_text(factor.expression.node):
            if named is column.levels and len(named or ()) > _MOST_ANSWERS:
                raise LogitReportError(
                    f"{factor.name} compares two columns, so the model would list every name in "
                    f"{column.name!r}. Add the comparison to the data as a column, {_OR_ALLOW}."
                )


def knot_refusal(factor: Factor) -> LogitReportError:
    curve = curve_of(factor.expression.node)
    if curve is None:
        remedy = "Choose round cut points with cut()"
    elif curve.kind == "rcs":
        remedy = "List round knots, as in rcs(x, [30, 50, 70])"
    else:
        low, high = curve.knots[0], curve.knots[-1]
        margin = (high - low) / 20
        lower, upper = roundest(low - margin, low - margin / 9), roundest(high + margin / 9, high + margin)
        remedy = f"Give it round bounds, such as lower_bound={lower:g}, upper_bound={upper:g}, use rcs()"
    return LogitReportError(
        f"{factor.name} has a knot or bound at the smallest or largest value, which fewer than "
        f"{FEWEST_PEOPLE} people share and which the model would give away. {remedy}, {_OR_ALLOW}."
    )


def needed_levels(model: Model) -> dict[str, list[Any]]:
    """Return, for each column of text, the levels that have a coefficient or that the formula names.

    In a column that is only compared with such names, `ANY_OTHER` stands for all the rest.
    """
    outcome = Factor(model.dataset.formula.outcome, model.dataset.outcome)
    known: dict[str, tuple[Any, ...]] = {}
    needed: dict[str, set[Any]] = {}
    categories = set()
    for factor in (outcome, *model.design.factors):
        for column, named in _uses_of_text(factor.expression.node):
            known[column.name] = column.levels or ()
            if named is None and factor.levels:
                categories.add(column.name)
                named = factor.levels.labels
            needed.setdefault(column.name, set()).update(named or ())
    kept = {name: [level for level in levels if level in needed[name]] for name, levels in known.items()}
    has_others = {name for name in known.keys() - categories if len(kept[name]) < len(known[name])}
    return {name: [*levels, ANY_OTHER] if name in has_others else levels for name, levels in kept.items()}


def _uses_of_text(node: Node) -> Iterator[tuple[ColumnRef, tuple[Any, ...] | None]]:
    """Yield each column of text with the levels that it is compared with, or None if it is not compared."""
    if isinstance(node, ColumnRef) and node.levels is not None:
        yield node, None
    elif isinstance(node, Call):
        typed = [side.value for side in node.arguments if isinstance(side, Constant)]
        for side in node.arguments:
            for column, named in _uses_of_text(side):
                if named is None and node.name == CONDITION:
                    levels = column.levels or ()
                    # Comparing two columns with each other needs all their levels.
                    named = tuple(levels[find_level(value, levels) or 0] for value in typed) or levels
                yield column, named


def _exposed_measurements(model: Model) -> list[str]:
    """Return the measurements in a separation. Its margins hold their values in the rows at the boundary."""
    if not model.separation:
        return []
    design, summaries = model.design, summaries_of(model)
    loose = np.hstack([separation.loose for separation in model.separations])
    loose = loose.reshape(model.family.equations, design.width, -1)
    moved = np.abs(design.mixing @ loose).max(axis=(0, 2)) > 1e-9
    factors = (factor for column in np.flatnonzero(moved) for factor, _ in design.coding.pieces[column])
    names = dict.fromkeys(name for factor in factors if not factor.levels for name in factor.variables)
    measured = [name for name in names if name in summaries and not summaries[name].is_indicator]
    if len(measured) != 1:
        return measured
    # One measurement exposes just the two values beside its boundary, and a loaded file held those already.
    if not model.provides(Need.ROWS):
        return []
    holders = Holders.of(model.fitted, lambda rows: rows.columns[measured[0]])
    return [] if all(map(holders.is_common, holders.tally[0])) else measured
