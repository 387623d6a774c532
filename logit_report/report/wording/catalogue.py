"""The catalogue as outputs use it, with the user's own name for the observations."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from logit_report.report.wording.advice import respelt_entry
from logit_report.report.wording.capitals import capitalised
from logit_report.support.catalogue import Catalogue

# A Korean number stands directly before a counter. Any other noun needs one, and people have their own.
_COUNTER = re.compile("[명인건례예회개곳쌍안대편행]|마리|개소|가구|세대")
_PEOPLE = re.compile("(?:(?<![회검조])사|[자생인부아성년민모명]|[직교]원)$")
# A text with any of these is no plain noun, but a setting, a citation, an estimate or a clause.
_NO_NOUN = re.compile(r"[=:,<>≤≥]|\d[.%]|(?:[은는와과]|에서) ")


class Words(Catalogue):
    """In a sentence, `{count:unit}` counts observations under the user's name for them."""

    def __init__(
        self, name: str = "en", folder: str | os.PathLike[str] | None = None, unit: str | None = None
    ) -> None:
        super().__init__(name, folder)
        self.unit = unit

    def __call__(self, key: str, /, **fields: Any) -> str:
        """A sentence that opens with a field, such as a variable's name, gives that a capital."""
        text, entry = super().__call__(key, **fields), self._entries[key]
        return capitalised(text, self) if entry.startswith("{") and entry.endswith(".") else text

    def vformat(self, format_string: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
        fill = partial(super().vformat, args=args, kwargs=kwargs)
        return fill(respelt_entry(format_string, fill))

    def counted(self, count: float) -> str:
        """Word a number of observations, as in "189 births"."""
        whole = round(count)
        lacks_singular = whole == 1 and "|" in self._entries["unit.usual"]  # The user's noun is plural.
        if self.unit is None or lacks_singular:
            return self("unit.usual", count=whole)
        key = "unit.named"
        if self("language") == "ko" and not _COUNTER.fullmatch(self.unit):
            key = "unit.people" if _PEOPLE.search(self.unit) else "unit.things"
        return self(key, count=whole, unit=self.unit)

    def pairs(self, key: str) -> dict[str, str]:
        """Read an entry that is a small dictionary, such as "died:death passed:passing"."""
        return dict(pair.split(":") for pair in self(key).split())

    def in_full(self, names: Sequence[str]) -> str:
        """Join all the names. Other lists are cut short, but a paper must name every covariate."""
        if len(names) < 2:
            return "".join(names)
        return self("list.and", first=", ".join(names[:-1]), last=names[-1])

    def _formatted(self, value: Any, format_spec: str) -> str:
        # Korean joins two nouns by a particle, and any other list by commas.
        is_pair = isinstance(value, list | tuple) and len(value) == 2 and format_spec in ("", "and")
        if is_pair and "list.pair" in self and not any(_NO_NOUN.search(str(item)) for item in value):
            return self("list.pair", first=str(value[0]), last=str(value[1]))
        return self.counted(value) if format_spec == "unit" else super()._formatted(value, format_spec)
