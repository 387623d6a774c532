"""The choices that tables, pages and figures share, checked once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from logit_report.api.keywords import PathName
from logit_report.errors import LogitReportError, suggestion
from logit_report.estimation.gaps import Need
from logit_report.estimation.model import FittedModel
from logit_report.inference.estimates.main_table import estimates_of
from logit_report.options import Options
from logit_report.report.choices import requests_in
from logit_report.report.context import Context
from logit_report.report.wording.catalogue import Words
from logit_report.report.wording.names import printable

_MOST_DIGITS = 8
_LONGEST_UNIT = 40


@dataclass(frozen=True)
class Presentation:
    """`Choices` says what each one means."""

    style: str = "default"
    lang: str = "en"
    level: float = 0.95
    interval: str | None = None
    columns: Sequence[str] | None = None
    digits: int | None = None
    unit: str | None = None
    by: str | None = None
    test: str = "smd"
    threshold: float | None = None
    bootstrap: int = 0
    check: bool = False
    templates: PathName | None = None
    strict: bool = True

    def __post_init__(self) -> None:
        digits, unit = self.digits, self.unit
        is_whole = isinstance(digits, Integral) and not isinstance(digits, bool)
        if digits is not None and not (is_whole and 1 <= digits <= _MOST_DIGITS):
            raise LogitReportError(
                f"digits= is the number of decimals of a ratio, from 1 to {_MOST_DIGITS}, not {digits!r}."
            )
        is_noun = isinstance(unit, str) and len(unit) <= _LONGEST_UNIT and any(map(str.isalpha, unit))
        if unit is not None and not is_noun:
            raise LogitReportError(
                f"unit= names the observations in a word or two, such as 'births', not {unit!r:.60}. "
                "For the step of an odds ratio, pass units= to fit()."
            )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Presentation:
        known = list(vars(cls()))
        for name in given.keys() - known:
            hint = " Pass it to fit()." if name in Options.keywords() else suggestion(name, known)
            raise LogitReportError(f"Tables and reports have no option {name!r}.{hint}")
        return cls(**given)


def context_of(model: FittedModel, choices: Mapping[str, Any]) -> Context:
    chosen = Presentation.of(choices)
    usual = model.method.interval if model.provides(Need.LR_TESTS) else "wald"
    return Context(
        estimates_of(model, chosen.level, chosen.interval or usual),
        Words(chosen.lang, chosen.templates, chosen.unit and printable(chosen.unit).strip()),
        chosen.style,
        check=bool(chosen.check),
        columns=chosen.columns,
        bootstrap=chosen.bootstrap,
        threshold=chosen.threshold,
        ratio_digits=chosen.digits,
        by=chosen.by,
        test=chosen.test,
        requests=requests_in(choices) if chosen.strict else {},
    )
