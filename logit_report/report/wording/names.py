"""What a reader sees in place of `race[T.black]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logit_report.encoding.coding import Term
from logit_report.encoding.factors import Factor
from logit_report.estimation.dummies import DummySet
from logit_report.estimation.model import Model
from logit_report.families import Parameter
from logit_report.formula.bands import Bands, QuantileBands
from logit_report.formula.expressions import Call, ColumnRef, Constant, is_condition
from logit_report.formula.learnt import bands_of, curve_of
from logit_report.formula.parser import Expression
from logit_report.inference.estimates.contrasts import Setting
from logit_report.inference.estimates.predictors import Predictor
from logit_report.report.wording.capitals import uncapitalised, uncapitalised_level
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.events import event_noun, outcome_against
from logit_report.report.wording.numerals import SUPERSCRIPTS, marks, plain, typeset
from logit_report.support.answers import is_denial
from logit_report.support.names import fold

SIGNS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_NO_AND_YES = {
    *(("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("absent", "present")),
    *((no, yes) for no in ("아니오", "아니요") for yes in ("예", "네")),
    *(("없음", "있음"), ("무", "유")),
}
_QUANTILES = {3: "tertile", 4: "quartile", 5: "quintile", 10: "decile"}
_UNIT_IN_LABEL = re.compile(r"(.+?)(?: ?\(([^()]+)\)|, ([^,]+))")
_RATE = re.compile(r"\S*[a-zμµ]/[^\W\d]\S{0,3}", re.IGNORECASE)  # Any unit like fmol/L counts as one.
_QUESTION = re.compile(r"[?？]|(?:니까|나요|가요|세요|시오|니다)[.\s]*$")
_LONGEST_IN_SENTENCE = 60  # characters


def printable(text: Any) -> str:
    """A user's text on one line, and without the characters that XML forbids."""
    return _UNPRINTABLE.sub(" ", str(text))


def after_per(amount: str) -> str:
    """What follows "per": "10 years", and "year" for one, but "1 s", as a lone letter is cryptic."""
    return re.sub("^1 (?=..)", "", amount)


def cut_points(bands: Bands) -> list[str]:
    """The cut points as the user typed them or, if they are quantiles of the data, rounded."""
    return marks(bands.cut_points) if bands.kind == "quantiles" else list(map(plain, bands.cut_points))


def _is_yes_no(labels: Sequence[Any]) -> bool:
    """Whether two levels say just "no" and then "yes", so that the variable's name can stand for them."""
    return tuple(fold(str(label)) for label in labels) in _NO_AND_YES


def transformation_of(expression: Expression) -> tuple[str, ColumnRef, float] | None:
    """The function, column and added constant of a common transformation, such as `log(x + 1)`."""
    match expression.node:
        case Call(name="center" | "scale" | "standardize" as name, arguments=(ColumnRef() as column,)):
            is_usual = expression.name.startswith(name) and "," not in expression.name  # It has no settings.
            return ("center" if name == "center" else "scale", column, 0) if is_usual else None
        case Call(name="log1p", arguments=(ColumnRef() as column,)):
            return "log", column, 1
        case Call(name="log" | "log2" | "log10" | "sqrt" as name, arguments=(argument,)):
            match argument:
                case ColumnRef():
                    return name, argument, 0
                case Call(function=np.add, arguments=(ColumnRef() as column, Constant(value=shift))):
                    return name, column, float(shift)
    return None


@dataclass(frozen=True)
class Names:
    model: Model
    words: Words
    for_journal: bool = False  # An outcome is then a noun such as "death", and never "status = died".

    def variable(self, name: str) -> str:
        return printable(self.model.dataset.labels.get(name, name))

    def expression(self, expression: Expression) -> str:
        """A variable's label with its unit. What has no label and no usual name stays as it was typed."""
        if expression.name in self.model.dataset.labels:
            return self.variable(expression.name)
        if transformed := self._transformed(expression):
            return transformed[0]
        match node := expression.node:
            case ColumnRef(name=column):
                return self.variable(column)
            case Call(arguments=(ColumnRef(name=column), *_)) if curve := curve_of(node):
                key = "name.polynomial" if curve.kind == "poly" else "name.spline"
                return self.words(key, name=self.column_in_sentence(column))
            case Call(arguments=(ColumnRef(name=column), *_)) if bands := bands_of(node):
                return self._banded(self.variable(column), bands)
            case Call(name="mean"):
                items = list(map(self.column_in_sentence, expression.variables))
                key = "name.mean" if len(items) <= 3 else "name.mean_of_many"
                return self.words(key, items=items, count=len(items), first=items[0], last=items[-1])
        # This import is late, because `conditions` needs this class to name columns and levels.
        from logit_report.report.wording.conditions import in_words

        if is_condition(node) and (phrase := in_words(self, node, holds=True)):
            return phrase
        text = re.sub(r"^[IC]\((.*)\)$", r"\1", expression.name)
        names = "|".join(map(re.escape, sorted(expression.variables, key=len, reverse=True)))
        pattern = rf"`?(?<![\w.])(?P<name>{names})(?![\w(])`?| ?(?:\*\*|\^) ?(?P<power>\d+)(?![\d.])|\bnp\."
        return printable(re.sub(pattern + "|[<>!=]=", self._readable_part, text))

    def _transformed(self, expression: Expression) -> tuple[str, str] | None:
        """A journal's name for `log(x)` and the like, with the unit that is left after the transformation."""
        found = self.for_journal and transformation_of(expression)
        if not found or expression.name in self.model.dataset.labels:
            return None
        function, column = found[0], Expression(found[1].name, found[1])
        unit = {"center": self.unit(column), "scale": self.words("transformed.sd")}.get(function, "")
        return self.words(f"transformed.{function}", name=self.in_sentence(column)), unit

    def in_sentence(self, expression: Expression) -> str:
        """The label without its unit or its capital. A questionnaire's question gives way to its column."""
        label = self._name_and_unit(expression)[0]
        if expression.column and (_QUESTION.search(label) or len(label) > _LONGEST_IN_SENTENCE):
            return printable(expression.column)
        # A column's own short name, such as "Infl", is likely an abbreviation.
        is_abbreviated = label == expression.column and len(label) < 5
        return (uncapitalised_level if is_abbreviated else uncapitalised)(label, self.words)

    def column_in_sentence(self, name: str) -> str:
        return self.in_sentence(Expression(name, ColumnRef(name)))

    def level_in_sentence(self, expression: Expression, value: Any) -> str:
        return uncapitalised_level(typeset(self.level(expression, value)), self.words)

    def value_in_sentence(self, setting: Setting) -> str:
        return uncapitalised_level(typeset(self.value(setting)), self.words)

    def unit(self, expression: Expression) -> str:
        """The "lb" of "Weight (lb)" or "Weight, lb"; empty if the label names no unit."""
        return self._name_and_unit(expression)[1]

    def with_unit(self, amounts: str, expression: Expression) -> str:
        unit = self.unit(expression)
        return self.words("name.amount", amount=amounts, measure=unit) if unit else amounts

    def _name_and_unit(self, expression: Expression) -> tuple[str, str]:
        if transformed := self._transformed(expression):
            return transformed
        label = self.expression(expression)
        if split := _UNIT_IN_LABEL.fullmatch(label):
            unit = split[2] or split[3]
            variable = self.model.dataset.all_variables.get(expression.column or "")
            is_measured = expression.column and not (variable and variable.levels)
            if (is_measured and _RATE.fullmatch(unit)) or unit in self.words("name.measures").split():
                return split[1], unit
        return label, ""

    def predictor(self, predictor: Predictor) -> str:
        return self.expression(predictor.expression)

    def term(self, term: Term) -> str:
        return " × ".join(self.expression(factor.expression) for factor in term.factors)

    def term_in_sentence(self, term: Term) -> str:
        return " × ".join(self.in_sentence(factor.expression) for factor in term.factors)

    def level(self, expression: Expression, value: Any) -> str:
        if label := self._own_label(expression, value):
            return label
        if isinstance(expression.node, Call) and isinstance(dummies := expression.node.function, DummySet):
            if value not in dummies.columns:
                return self.words("name.no_dummy")
            return printable(self.model.dataset.labels.get(value, dummies.level_in(value)))
        if (bands := bands_of(expression.node)) and value in bands.levels:
            return self._band(bands, bands.levels.index(value))
        if isinstance(value, bool):
            return self.words(f"name.{value}".lower())
        if isinstance(value, int | float):
            return re.sub("^-", "−", str(value))
        return typeset(printable(value)) if self.for_journal else printable(value)

    def is_yes_no(self, variable: Predictor | Factor) -> bool:
        """Whether a variable needs only one row, under its own name. Levels with labels keep their rows."""
        labels = variable.levels.labels if variable.levels else ()
        shown = [self._own_label(variable.expression, label) or label for label in labels]
        if len(shown) == 2 and fold(str(shown[1])) == fold(self.expression(variable.expression)):
            return is_denial(*shown)  # "Smoker" may have the levels non-smoker and smoker.
        return _is_yes_no(shown)

    def value(self, setting: Setting) -> str:
        predictor = setting.predictor
        if predictor.levels:
            return self.level(predictor.expression, setting.label)
        if self.kind(predictor) == "date":
            return str(np.datetime64(round(setting.value), "D"))
        return plain(setting.value)

    def setting(self, setting: Setting) -> str:
        """A variable with its value, such as "sex = female" or "age = 50 years"."""
        return self._equals(self.in_sentence(setting.predictor.expression), typeset(self.amount(setting)))

    def amount(self, setting: Setting) -> str:
        """A value with its unit, if it has one: "50 years"."""
        value, predictor = self.value(setting), setting.predictor
        return value if predictor.levels else self.with_unit(value, predictor.expression)

    def answer(self, setting: Setting) -> str:
        """Like `value`, but "no" and "yes" stand for a bare 0 and 1."""
        value = self.value(setting)
        return self._no_or_yes(value) if self.is_yes_no(setting.predictor) else value

    def stratum(self, setting: Setting) -> str:
        """Like `setting`, but "no" and "yes" stand for a bare 0 and 1."""
        if not self.is_yes_no(setting.predictor):
            return self.setting(setting)
        return self._equals(self.in_sentence(setting.predictor.expression), self.answer(setting))

    def per_unit(self, predictor: Predictor, unit: float, states_one: bool = False) -> str:
        """A row's label: "Weight, per 10 lb"."""
        label, amount = self.step(predictor, unit)
        if unit == 1 and self.kind(predictor) == "number":
            if not (states_one and self.unit(predictor.expression)):
                return self.predictor(predictor)
            amount = after_per(amount)
        return self.words("name.per", label=label, amount=amount)

    def step(self, predictor: Predictor, unit: float) -> tuple[str, str]:
        """The label without its unit of measurement, and the amount with it."""
        label, amount = self.predictor(predictor), plain(unit)
        if self.kind(predictor) in ("date", "duration"):
            return label, self.words("name.one_day" if unit == 1 else "name.days", amount=amount)
        name, measure = self._name_and_unit(predictor.expression)
        if unit == 1 and re.fullmatch("[a-z]{3,}s", measure):  # One of "years" is "1 year".
            measure = measure[:-1]
        return name, self.words("name.amount", amount=amount, measure=measure) if measure else amount

    def column(self, index: int) -> str:
        """The name of one column of the design matrix."""
        parts = []
        for factor, place in self.model.design.coding.pieces[index]:
            name = self.expression(factor.expression)
            if factor.levels:
                parts.append(self._equals(name, self.level(factor.expression, factor.levels.labels[place])))
            else:
                parts.append(f"{name} {factor.suffixes[place]}".strip())
        return " × ".join(parts) or self.words("name.intercept")

    def parameter(self, parameter: Parameter) -> str:
        if self.model.is_ordinal and not parameter.column:
            lower, upper = (self.outcome_value(parameter.equation + step) for step in (0, 1))
            return self.words("name.cut", lower=lower, upper=upper)
        return self.column(parameter.column)

    def raw(self, term: str) -> str:
        """A coefficient as the frames name it. Only the intercept is a word of ours, to be translated."""
        return re.sub(r"\bIntercept$", lambda _: self.words("name.intercept"), printable(term))

    @property
    def outcome(self) -> str:
        """The outcome's name, as it stands inside a sentence or a title."""
        return self.in_sentence(self.model.dataset.formula.outcome)

    def outcome_value(self, code: int) -> str:
        dataset = self.model.dataset
        if self.model.options.trials:
            return self.words("name.event" if code else "name.no_event")
        return self.level(dataset.formula.outcome, dataset.outcome.labels[code])

    def outcome_setting(self, code: int) -> str:
        return self._equals(self.outcome, self.outcome_value(code))

    def outcome_answer(self, code: int) -> str:
        """Like `outcome_value`, but "no" and "yes" stand for a bare 0 and 1."""
        value = self.outcome_value(code)
        return self._no_or_yes(value) if self.has_bare_outcome else value

    def outcome_stratum(self, code: int) -> str:
        return self._equals(self.outcome, self.outcome_answer(code))

    @property
    def event(self) -> str:
        """The event in words. If the outcome's values are just no and yes, that is the outcome's name."""
        if self.for_journal and not self.model.options.trials:
            return event_noun(self.words, self.outcome, self.outcome_value(1), self.outcome_value(0))
        return self.outcome if self.has_yes_no_outcome else self.outcome_in_sentence(1)

    @property
    def has_bare_outcome(self) -> bool:
        """Whether the outcome's values are 0 and 1, without labels."""
        return self.model.family.outcomes == 2 and list(map(self.outcome_value, (0, 1))) == ["0", "1"]

    @property
    def has_yes_no_outcome(self) -> bool:
        return _is_yes_no(self.model.dataset.outcome.labels)

    def against_baseline(self, equation: int) -> str:
        """An equation's title, such as "high vs low". A value that is a bare number gets its variable."""
        value = self.outcome_value(equation + 1)
        named = self.outcome_setting(equation + 1) if value.lstrip("-−").isdigit() else value
        return self.words("name.versus", value=named, base=self.outcome_value(0))

    def target(self, equation: int) -> str:
        """What an equation gives the odds of, for use within a sentence."""
        if self.for_journal and self.model.is_multinomial:
            value, base = self.outcome_value(equation + 1), self.outcome_value(0)
            return outcome_against(self.words, self.outcome, value, base)
        fields = {
            "outcome": self.outcome,
            "event": self.outcome_in_sentence(equation + 1) if self.model.is_multinomial else self.event,
            "base": self.outcome_value(0),
        }
        return self.words(f"target.{self.model.family.name}", **fields)

    @cached_property
    def _level_keys(self) -> dict[str, str]:
        """Keys such as `race[White]`, which match in any letter case unless a level is spelt just so."""
        variables = self.model.dataset.all_variables
        exact = {f"{name}[{level}]" for name, one in variables.items() for level in one.levels or ()}
        return {fold(key): key for key in self.model.dataset.labels if key not in exact}

    def _own_label(self, expression: Expression, value: Any) -> str | None:
        key = f"{expression.column or expression.name}[{value}]"
        spelt = key if key in self.model.dataset.labels else self._level_keys.get(fold(key))
        return self.variable(spelt) if spelt else None

    def _banded(self, label: str, bands: Bands) -> str:
        """The label of a measurement that is cut into groups. Any unit stays last: "Age category (years)"."""
        kind = _QUANTILES.get(bands.ends[-1], "quantile") if isinstance(bands, QuantileBands) else "bands"
        split = re.fullmatch(r"(.+?)( ?\([^()]+\))", label)
        name, measure = split.groups() if split else (label, "")
        return self.words(f"name.{kind}", name=name) + measure

    def _band(self, bands: Bands, place: int) -> str:
        """One group's range: "18.5 to <25", or "Q2 (>110 to 121)"."""
        low, high = ["", *cut_points(bands), ""][place : place + 2]
        shape = "first" if not low else "last" if not high else "between"
        span = self.words(f"band.{bands.kind}_{shape}", low=low, high=high)
        if bands.kind != "quantiles":
            return span
        return self.words("band.group", group=bands.levels[place], span=span)

    def outcome_in_sentence(self, code: int) -> str:
        """One value of the outcome. Some languages let it stand alone, if it is a word with a meaning."""
        value = self.outcome_value(code)
        if not value[:1].isalpha() or any(fold(value) in pair for pair in _NO_AND_YES):
            return self.outcome_setting(code)
        return self.words("name.level", name=self.outcome, value=value)

    def _no_or_yes(self, value: str) -> str:
        return {"0": self.words("name.false"), "1": self.words("name.true")}.get(value, value)

    def _equals(self, name: str, value: str) -> str:
        has_sign = re.search("[<>=≤≥]", name + value)
        return self.words("name.has" if has_sign else "name.equals", name=name, value=value)

    def kind(self, predictor: Predictor) -> str:
        column = predictor.expression.column
        return self.model.dataset.all_variables[column].kind if column else "number"

    def _readable_part(self, found: re.Match[str]) -> str:
        name, power = found["name"], found["power"] or ""
        return self.variable(name) if name else SIGNS.get(found[0], power.translate(SUPERSCRIPTS))
