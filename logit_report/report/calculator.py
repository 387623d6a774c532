"""Builds the page on which a reader enters values. templates/calculator.js computes the probability.

It is made from the saved form of a model, so it holds nothing that the saved file would not.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, cast

import numpy as np

from logit_report.data.levels import labels_of
from logit_report.data.new_data import ANY_OTHER
from logit_report.encoding.factors import Factor
from logit_report.errors import LogitReportError, listed
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import Model
from logit_report.estimation.variance import COLLAPSED, LONE, Variance
from logit_report.estimation.variance.pooled import PooledVariance, barnard_rubin
from logit_report.formula.arithmetic import Pieces, Tree, argument_of, plain_level, tree_of
from logit_report.formula.expressions import ColumnRef
from logit_report.formula.learnt import curve_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Dummies
from logit_report.inference.estimates.rarity import roundest
from logit_report.inference.estimates.summaries import Summary, summaries_of
from logit_report.inference.prediction.equation import level_tests, own_functions
from logit_report.inference.prediction.probabilities import for_predictions, reported_outcomes
from logit_report.report.context import Context
from logit_report.report.document.elements import Document, Element, Paragraph, Section
from logit_report.report.sections.equation import equation_table
from logit_report.report.wording import captions, numerals
from logit_report.report.wording.names import printable
from logit_report.support.distributions import critical_t

SUFFIXES = (".html", ".htm")
MOST_COEFFICIENTS = 1000
_MESSAGES = (
    "incomplete",
    "invalid",
    "undefined",
    "unseen",
    "undetermined",
    "certain",
    "no_interval",
    "extrapolated",
)


@dataclass(frozen=True)
class Field:
    """A field with `choices` is a list to choose from. Any other takes a typed number or date."""

    name: str
    label: str
    choices: Sequence[str] = ()
    settings: Sequence[Mapping[str, Any]] = ()  # Each choice sets these columns.
    is_date: bool = False
    range: tuple[float, float] = (0, 0)  # Beyond this, a probability comes with a caution.
    allowed: tuple[float, float] = (0, 0)  # Beyond this, there is no probability.
    messages: Mapping[str, str] = field(default_factory=dict)

    @property
    def keypad(self) -> bool:
        """A phone's keypad for decimals has no minus sign."""
        return not self.is_date and self.allowed[0] >= 0


@dataclass(frozen=True)
class Calculator:
    kind: ClassVar[str] = "calculator"
    fields: Sequence[Field]
    outcomes: Sequence[str]
    model: Mapping[str, Any]  # The script reads this.


def calculator_page(context: Context, title: str | None) -> Document:
    if context.chosen_cases:
        raise LogitReportError(
            "In a case-control study the share of cases was chosen, so its probabilities are nobody's risk. "
            "If the rows were not chosen by their outcome, fit with study='cohort'."
        )
    model, words, names = context.model, context.words, context.names
    inputs = dict.fromkeys([*model.dataset.variables, *filter(None, [model.options.offset])])
    factor_of = {name: p for p in context.predictors if isinstance(p, Dummies) for name in p.moves}
    fields = [
        _choice_of_dummy(context, each) if isinstance(each, Dummies) else _field(context, each)
        for each in dict.fromkeys(factor_of.get(name, name) for name in inputs)
    ]
    shown = reported_outcomes(model)
    outcomes = [names.event] if len(shown) == 1 else list(map(names.outcome_setting, shown))
    form = Calculator(fields, outcomes, _for_script(context, fields))
    about = words(
        "calculator.about",
        outcome=captions.outcome_phrase(context),
        count=model.dataset.nobs,
        level=context.numerals.confidence,
    )
    if "group_sd" in model.figures:
        about += " " + words("calculator.groups")
    return Document(
        printable(title or words("calculator.title", outcome=names.outcome)),
        "",
        [
            Section("calculator", "", [cast(Element, form)]),
            Section("model", words("calculator.model"), [Paragraph(about), equation_table(context)]),
        ],
        numbered=False,
    )


def refuse_unsuitable(model: Model) -> None:
    model.require(Need.PROBABILITIES)
    if own := [name for factor in model.design.factors for name in own_functions(factor.expression.node)]:
        raise LogitReportError(
            f"A page cannot run your own {listed(dict.fromkeys(own))}. Write the calculation in the formula "
            "itself, or add its result to the data as a column."
        )
    if len(model.beta) > MOST_COEFFICIENTS:
        raise LogitReportError(
            f"A calculator can hold {MOST_COEFFICIENTS:,} coefficients, and this model has "
            f"{len(model.beta):,}. Group levels or leave out terms."
        )


def _choice_of_dummy(context: Context, dummies: Dummies) -> Field:
    """A factor's dummies share one list, so that nobody can be given two levels at once."""
    choices = [Setting(dummies, code) for code in range(len(dummies.levels or ()))]
    settings = [
        {m.name: plain_level(Setting(m, choice.columns[m.name]).label) for m in dummies.members}
        for choice in choices
    ]
    names = context.names
    return Field(dummies.name, names.predictor(dummies), list(map(names.value, choices)), settings)


def _field(context: Context, name: str) -> Field:
    model, names, words = context.model, context.names, context.words
    variable, column = model.dataset.variables.get(name), Expression(name, ColumnRef(name))
    label, kind = names.variable(name), variable.kind if variable else "number"
    fitted = next((f.levels for f in model.design.factors if f.levels and f.expression.column == name), None)
    if fitted:
        levels = [fitted.labels[code] for code in fitted.natural]
    elif variable and variable.levels:
        levels = list(variable.levels)
    elif kind == "boolean":
        levels = [False, True]
    elif two_values := summaries_of(model)[name].two_values:
        levels = labels_of(two_values, column, boolean=False)
    else:
        label = words("calculator.in_days", label=label) if kind == "duration" else label
        return _typed_field(context, Field(name, label, is_date=kind == "date"), summaries_of(model)[name])
    texts = [words("name.any_other") if each == ANY_OTHER else names.level(column, each) for each in levels]
    if texts == ["0", "1"]:
        texts = [words("name.false"), words("name.true")]
    return Field(name, label, texts, [{name: plain_level(level)} for level in levels])


def _typed_field(context: Context, blank: Field, summary: Summary) -> Field:
    usual, allowed = (summary.low, summary.high), _allowed(summary, context.model.dataset.rows_used)
    show = _day if blank.is_date else numerals.plain

    def worded(key: str, ends: tuple[float, float]) -> str:
        return context.words(f"calculator.{key}", low=show(ends[0]), high=show(ends[1]))

    messages = {key: worded(key, usual) for key in ("range", "outside", "ambiguous")}
    messages["refused"] = worded("refused_date" if blank.is_date else "refused", allowed)
    return replace(blank, range=usual, allowed=allowed, messages=messages)


def _allowed(summary: Summary, rows: int) -> tuple[float, float]:
    """Move each end of the range outwards by as much as it lies from the median.

    A value beyond that is a slip of the finger or in other units, and so is a negative value of a measurement
    that is never negative.
    """
    low, high, (median,) = summary.low, summary.high, summary.at([0.5])
    # If nearly everyone has one value, the range has no width, and the odds ratio's step sets the scale.
    least = (high - low) / 4 or 100 * summary.step
    factor = 1 + 50 / rows  # The fewer the rows, the larger the share of them that the range leaves out.
    below, above = factor * max(median - low, least), factor * max(high - median, least)
    lowest = -roundest(below - low, 1.25 * below - low) + 0.0
    return max(lowest, 0) if low >= 0 else lowest, roundest(high + above, high + 1.25 * above)


def _day(days: float) -> str:
    return str(np.datetime64(round(days), "D"))


def _for_script(context: Context, fields: Sequence[Field]) -> dict[str, Any]:
    model = context.model
    design, variance, boundary = model.design, model.variance, model.separation
    places = {factor: place for place, factor in enumerate(design.factors)}
    return {
        "fields": list(map(asdict, fields)),
        "factors": [{"columns": _trees(f), "has_levels": f.levels is not None} for f in design.factors],
        "columns": [[(places[factor], k) for factor, k in pieces] for pieces in design.coding.pieces],
        "centre": design.centre.tolist(),
        "scale": design.scale.tolist(),
        "repairs": [(int(column), mix.tolist()) for column, mix in design.repairs.items()],
        "relations": [mix.tolist() for mix in design.aliased.values()],
        "offset": model.options.offset,
        "family": model.family.name,
        "outcomes": reported_outcomes(model),
        "beta": model.beta.tolist(),
        "group_sd": model.figures.get("group_sd", 0),
        "covariance": variance.matrix.tolist(),
        "model_based": None if variance.model_based is None else variance.model_based.tolist(),
        "lone": None if variance.lone is None else variance.lone.tolist(),
        "shares": {"collapsed": COLLAPSED, "lone": LONE},
        "added": variance.added.tolist() if isinstance(variance, PooledVariance) else None,
        "inverse_critical": _inverse_critical(variance, context.level),
        "separation": boundary
        and {
            "drift": boundary.drift.ravel().tolist(),
            "loose": boundary.loose.T.tolist(),
            "margins": boundary.generators.tolist(),
            "contrasts": model.family.contrasts().tolist(),
        },
        "words": {
            **{key: context.words(f"calculator.{key}") for key in _MESSAGES},
            "read_as": context.words("calculator.read_as", value="#"),
            "interval": context.words("column.interval", level=context.numerals.confidence),
        },
    }


def _trees(factor: Factor) -> list[Tree]:
    """Return an expression tree for each of the factor's columns, which the script evaluates."""
    if factor.levels:
        return level_tests(factor)
    if not (curve := curve_of(factor.expression.node)):
        return [tree_of(factor.expression.node)]
    pieces, argument = Pieces.of(curve.basis), argument_of(curve.basis, curve.argument)
    return [
        ("pieces", argument, ("value", pieces.breaks), ("value", pieces.origins), ("value", column.tolist()))
        for column in pieces.coefficients.transpose(1, 0, 2)
    ]


def _inverse_critical(variance: Variance, level: float) -> list[float]:
    """Tabulate the reciprocal of the interval's critical t, since the script has no t distribution.

    Under imputation, t depends on the share of the variance that imputing causes. The table has even steps
    of that share, and the script interpolates between them.
    """
    variance, widening = for_predictions(variance)
    df = np.full(2, variance.df)
    if isinstance(variance, PooledVariance):
        df = barnard_rubin(np.linspace(0, 1, 1001), variance.copies, variance.df)
    return list(map(float, np.nan_to_num(1 / (widening * critical_t(level, df)))))
