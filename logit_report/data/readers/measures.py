"""Decides whether a column of a Stata or SPSS file holds amounts, or codes for categories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from logit_report.data.cells import spelling_of
from logit_report.data.readers.table import Code
from logit_report.options import Options
from logit_report.support.names import find_level, fold_name
from logit_report.support.notes import Note

_CATEGORICAL = ("nominal", "ordinal")
_MANY_VALUES = 24  # SPSS itself takes a column with this many values for a scale.


def declared_measures(described: Any) -> dict[str, str]:
    """The numeric columns' measure levels: "scale", "ordinal" or "nominal".

    Older versions of SPSS, and R's haven, call every number a scale, so a file of scales declares nothing.
    """
    kinds = described.readstat_variable_types
    measures = {name: level for name, level in described.variable_measure.items() if kinds[name] != "string"}
    if set(measures.values()) == {"scale"}:
        return {}
    return {name: level for name, level in measures.items() if level != "unknown"}


class Decoded(NamedTuple):
    values: pd.Series[Any]
    codes: Mapping[Any, Code] = {}
    levels: Mapping[Any, str] = {}  # It maps codes to levels, if the column is read as categories.
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class CodedColumn:
    name: str
    values: pd.Series[Any]
    labels: Mapping[Any, str]
    measure: str | None

    def read(self, as_categories: bool, options: Options) -> Decoded:
        if not self.labels and (as_categories or not self._may_be_codes(options)):
            return Decoded(self.values)
        counts = self.values.value_counts().drop("", errors="ignore").sort_index().to_dict()
        codes = {code: Code(self.labels.get(code), count) for code, count in counts.items()}
        gaps = self._missing_codes(options)
        answers = [code for code in codes if all(find_level(gap, [code]) is None for gap in gaps)]
        labelled = [code for code in answers if code in self.labels]
        if (as_categories and labelled) or self._holds_categories(answers, labelled):
            notes = [] if labelled else [Note("measure_categories", variable=self.name)]
            return self._as_categories(codes, notes)
        return Decoded(self.values, codes, notes=self._notes_on_numbers(answers, labelled))

    def _may_be_codes(self, options: Options) -> bool:
        """SPSS calls any column of a few whole numbers nominal, even if it counts people or events."""
        counts_something = options.trials or self.name in options.roles.values()
        return self.measure in _CATEGORICAL and self.values.dtype.kind == "f" and not counts_something

    def _holds_categories(self, answers: Sequence[Any], labelled: Sequence[Any]) -> bool:
        if any(isinstance(code, str) for code in labelled):
            return True
        if labelled and len(labelled) >= len(answers) * 2 / 3:
            # With two values the model is the same either way, and the labels read better.
            return self.measure != "scale" or len(self.labels) <= 2
        return (
            self.measure in _CATEGORICAL
            and 2 < len(answers) < _MANY_VALUES
            and all(float(code).is_integer() for code in answers)
        )

    def _as_categories(self, codes: Mapping[Any, Code], notes: Sequence[Note]) -> Decoded:
        names = {code: self.labels.get(code, spelling_of(code)) for code in codes}
        uses = Counter(names.values())
        levels = {
            code: f"{name} ({spelling_of(code)})" if uses[name] > 1 else name for code, name in names.items()
        }
        places = pd.Index(list(codes)).get_indexer(pd.Index(self.values))
        categories = pd.Categorical.from_codes(places, pd.Index(list(levels.values())))
        return Decoded(pd.Series(categories), codes, levels, notes)

    def _missing_codes(self, options: Options) -> Sequence[Any]:
        if not isinstance(options.missing, Mapping):
            return options.missing or ()
        own = (codes for name, codes in options.missing.items() if fold_name(name) == fold_name(self.name))
        return next(own, ())

    def _notes_on_numbers(self, answers: Sequence[Any], labelled: Sequence[Any]) -> list[Note]:
        if labelled and self.measure == "scale":
            return [Note("measure_scale", variable=self.name)]
        if labelled:
            meanings = [f"{spelling_of(code)} = {self.labels[code]}" for code in labelled]
            return [Note("partly_labelled", variable=self.name, spellings=meanings)]
        if self.measure in _CATEGORICAL and len(answers) > 2:
            return [Note("measure_overruled", variable=self.name, count=len(answers))]
        return []
