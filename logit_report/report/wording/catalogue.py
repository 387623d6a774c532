"""The catalogue as outputs use it, with the user's own name for the observations."""

from __future__ import annotations

import os
from typing import Any

from logit_report.report.wording.capitals import capitalised
from logit_report.support.catalogue import Catalogue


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

    def counted(self, count: float) -> str:
        """Word a number of observations, as in "189 births"."""
        whole = round(count)
        lacks_singular = whole == 1 and "|" in self._entries["unit.usual"]  # the user's noun is a plural
        if self.unit is None or lacks_singular:
            return self("unit.usual", count=whole)
        return self("unit.named", count=whole, unit=self.unit)

    def _formatted(self, value: Any, format_spec: str) -> str:
        return self.counted(value) if format_spec == "unit" else super()._formatted(value, format_spec)
