"""What the steps of the lesson share: the symbols, the precision, and the descent that is shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logit_report.inference.estimates.main_table import Estimate
from logit_report.report.context import Context
from logit_report.report.document.elements import Paragraph, Tone
from logit_report.report.document.table import Cell
from logit_report.report.textbook import notation
from logit_report.report.textbook.walk import Walk
from logit_report.report.wording import numerals
from logit_report.support.linalg import Array

BETA = r"\beta"
MOST_TERMS = 10
MOST_EQUATIONS = 6
_MOST_WORKED = 6
_MOST_REAL_ROWS = 20
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def lowered(subscript: object) -> str:
    return str(subscript).translate(_SUBSCRIPTS)


@dataclass(frozen=True)
class Coefficient:
    """One estimable coefficient, with its symbol.

    `place` is its number among the coefficients, and `position` is that of its column among the estimable
    ones. `index` is the j of xⱼ, and 0 for an intercept or a cut point.
    """

    place: int
    equation: int
    column: int
    position: int
    index: int
    subscript: str
    estimate: Estimate
    is_cut: bool

    def symbol(self, letter: str = BETA) -> str:
        """A cut point is θ where a slope is β, and t where a slope is b."""
        if not self.is_cut:
            return f"{letter}_{{{self.subscript}}}"
        if own := {BETA: r"\theta", "b": "t"}.get(letter):
            return f"{own}_{{{self.subscript}}}"
        return rf"{letter}_{{\theta_{{{self.subscript}}}}}"

    @property
    def hat(self) -> str:
        """The symbol of its estimate."""
        letter = r"\theta" if self.is_cut else BETA
        return rf"\hat{{{letter}}}_{{{self.subscript}}}"

    def plain_symbol(self, letter: str) -> str:
        """The symbol in plain text, for a sentence or a table."""
        if self.is_cut and letter == "g":
            return f"g(θ{lowered(self.subscript)})"
        letters = {BETA: "θ", "b": "t"} if self.is_cut else {BETA: "β"}
        return letters.get(letter, letter) + lowered(self.subscript)


@dataclass(frozen=True)
class Lesson(Context):
    """A report's context, with the choices and the notation of the lesson."""

    standardise: bool = True
    learning_rate: float | None = None
    sections: Sequence[str] = ()  # The page holds the sections with these names.
    answers: bool = True  # The exercises come with their answers.

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        model = self.model
        found: list[Coefficient] = []
        positions = {column: position for position, column in enumerate(model.design.estimable)}
        for parameter, estimate in zip(model.parameters, self.estimates.coefficients, strict=True):
            equation, column, is_cut = parameter.equation, parameter.column, parameter.is_cut
            if column not in positions:
                continue
            position = positions[column]
            index = position if model.design.coding.intercept else position + 1
            subscript = f"{equation + 1},{index}" if model.is_multinomial else str(index)
            if is_cut:
                subscript = str(equation + 1)
            place = len(found)
            found.append(Coefficient(place, equation, column, position, index, subscript, estimate, is_cut))
        return found

    def equation(self, equation: int) -> list[Coefficient]:
        """The terms of one η. An ordinal model has a single η, without its cut points."""
        return [c for c in self.coefficients if c.equation == equation and not c.is_cut]

    @property
    def equations(self) -> int:
        return len(self.model.compared_outcomes)

    @property
    def slopes(self) -> list[Coefficient]:
        """The coefficients of the first equation, without its intercept."""
        return [coefficient for coefficient in self.equation(0) if coefficient.index]

    @property
    def cuts(self) -> list[Coefficient]:
        return [coefficient for coefficient in self.coefficients if coefficient.is_cut]

    @property
    def worked(self) -> list[Coefficient]:
        """The first few coefficients, for which each formula is worked with numbers."""
        return self.coefficients[:_MOST_WORKED]

    @property
    def followed(self) -> list[Coefficient]:
        """The few coefficients whose descent is tabulated."""
        return [*self.equation(0)[:2], self.cuts[0]] if self.cuts else self.equation(0)[:3]

    @property
    def shows_rows(self) -> bool:
        """Whether the data's rows are printed. Pages get passed around, so only a toy table's are."""
        return self.model.dataset.rows_read <= _MOST_REAL_ROWS

    @cached_property
    def walk(self) -> Walk:
        return Walk.of(self.fitted, self.standardise, self.learning_rate or self.model.options.learning_rate)

    @property
    def b(self) -> str:
        """The letter for the coefficients in the descent: b if they are standardised, and otherwise β."""
        return "b" if self.standardise else BETA

    @property
    def z(self) -> str:
        """The letter for the columns in the descent: z if they are standardised, and otherwise x."""
        return "z" if self.standardise else "x"

    @property
    def k(self) -> str:
        """The start of a subscript, which names the equation in a multinomial model."""
        return "k," if self.model.is_multinomial else ""

    def eta(self, equation: int, is_estimate: bool = False) -> str:
        letter = r"\hat{\eta}" if is_estimate else r"\eta"
        return f"{letter}_{{{equation + 1}}}" if self.model.is_multinomial else letter

    @cached_property
    def digits(self) -> int:
        """The digits to print: four, or more if large terms cancel in the linear predictor, as with years."""
        objective = self.walk.objective
        sizes = np.abs(objective.means) + 2 * objective.deviations
        terms = [c.estimate.value * sizes[c.column] for c in self.coefficients]
        largest = np.abs(np.nan_to_num(terms, posinf=0, neginf=0)).max()
        return int(np.clip(np.ceil(np.log10(largest + 1)) + 3, 4, 12))

    def number(self, value: float) -> str:
        return notation.number(value, self.digits)

    def shown(self, value: float) -> Cell:
        """A number as it stands in a sentence or a table, and not in a formula."""
        return numerals.visible(value, 4)

    def products(self, equation: int, beta: Array, x: Array, digits: int, offset: float = 0) -> list[str]:
        """The terms of one η as products. Zeros drop out, and those past the first few become one sum."""
        own, terms = [c for c in self.equation(equation) if x[c.position]], []
        for c in own[:MOST_TERMS]:
            value = notation.number(beta[c.place], digits)
            terms.append(
                notation.product(value, notation.shortest(x[c.position], digits)) if c.index else value
            )
        rest = offset + sum(beta[c.place] * x[c.position] for c in own[MOST_TERMS:])
        return [*terms, notation.number(rest, digits)] if rest else terms

    def text(self, key: str, **fields: Any) -> str:
        return self.words(f"lesson.{key}", **fields)

    def at_least(self, code: int) -> str:
        """The words for an ordinal outcome of this value or more."""
        return self.text("at_least", outcome=self.names.outcome, value=self.names.outcome_value(code))

    def say(self, key: str, tone: Tone = "plain", **fields: Any) -> Paragraph:
        return Paragraph(self.text(key, **fields), tone)

    def pointing(self, sentence: str, key: str) -> str:
        """A sentence, followed by one that refers to the closing tables if the page holds them."""
        return f"{sentence} {self.text(key)}" if "tables" in self.sections else sentence

    def variant(self, key: str) -> str:
        """The key of a sentence that differs between binary, multinomial and ordinal models."""
        return f"{key}_{self.model.family.name}"
