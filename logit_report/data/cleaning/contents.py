"""What a column holds across the whole table, and what the formula and the options declare of it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from logit_report.blocks.reducers import Extent, add
from logit_report.data import numerals
from logit_report.data.cells import Cells, NumberKind, Numbers
from logit_report.data.numerals import MARK_STYLES, Style
from logit_report.formula.parser import quoted
from logit_report.support import dates, limits
from logit_report.support.linalg import Array
from logit_report.support.names import find_level
from logit_report.support.questions import QuestionError, refusal

_MOST_SPELLINGS = 4 * limits.PARAMETERS


def about_cell(key: str, name: str, spelling: str, **fields: Any) -> QuestionError:
    """A question about the first cell of column `name` that has this spelling."""
    cell, as_categories = spelling.strip()[:60], f"C({quoted(name)})"
    return refusal(key, name, spelling=spelling, cell=cell, as_categories=as_categories, **fields)


class Declaration(NamedTuple):
    """What the formula and the options say about a column."""

    categorical: bool = False
    levels: Sequence[Any] | None = None
    named: Sequence[Any] = ()  # These values are named as the reference, the baseline or the event.
    identifier: bool = False  # It names groups, so it may have any number of levels, and none are merged.
    fitted_as_text: bool | None = None  # It is set only for new rows, whose `levels` are those of the fit.
    calculated: bool = False  # It must hold numbers, as in log(x), I(x > 2) or weights=.
    compared: Sequence[Any] = ()  # It is tested against these constants, such as the 2 of I(x == 2).
    thresholds: Sequence[Any] = ()  # It is ranked against these constants, such as the 2 of I(x > 2).
    missing: Sequence[Any] = ()
    labelled: Sequence[str] = ()  # These values are named in labels=.
    is_amount: bool = False  # Its numbers enter the model, and are not declared to be categories.
    is_answered: bool = True  # There is no need to ask which of its values mean no answer.
    must_vary: bool = False  # It is the outcome or a term of its own, so one value would be too few.

    def as_fitted(self, levels: Sequence[Any] | None) -> Declaration:
        """The declaration for new rows, where the fit has settled whether the column has `levels`."""
        kept = {name: getattr(self, name) for name in ("compared", "missing", "is_amount", "is_answered")}
        return Declaration(levels=levels, fitted_as_text=levels is not None, **kept)

    @property
    def may_hold_codes(self) -> bool:
        """Whether a code for no answer, such as 99, would pass for a real value."""
        return self.is_amount and not self.is_answered

    def mentions(self, *spellings: Any) -> bool:
        """Whether the user has named this value, and so knows of it, as in the condition x != 99."""
        values = (*self.missing, *self.compared, *self.named, *self.labelled)
        return any(find_level(value, spellings) is not None for value in values)

    @property
    def keeps_spelling(self) -> bool:
        """Whether cells stay text even if they look like numbers, dates or times."""
        names_a_time = any(dates.DURATION.match(str(value)) for value in self.compared)
        return bool(self.categorical or self.named or self.identifier or self.fitted_as_text or names_a_time)


@dataclass
class Contents:
    """What some chunks of a column hold. `words` and `numerals` count the cells of each spelling."""

    kinds: set[NumberKind] = field(default_factory=set)  # These kinds of cell arrived as numbers.
    words: dict[str, int] = field(default_factory=dict)
    numerals: dict[str, int] = field(default_factory=dict)
    proofs: dict[str, str] = field(default_factory=dict)  # It maps a decimal mark to a cell that proves it.
    doubtful: set[str] = field(default_factory=set)  # These numerals, such as 1.234, have two readings.
    categories: dict[str, Any] | None = None
    most: int | None = _MOST_SPELLINGS  # No more spellings than this are kept.
    is_ordered: bool = False
    emptied: dict[str, int] = field(default_factory=dict)  # It counts the cells that missing= named.
    # The next three fields describe only the cells that arrived as numbers.
    extent: Extent = field(default_factory=Extent)
    has_gaps: bool = False
    has_sas_zeros: bool = False
    has_text: bool = False  # At least one chunk arrived as text.

    @classmethod
    def of(cls, cells: Cells, declaration: Declaration) -> Contents:
        if isinstance(cells, Numbers):
            extent, has_gaps = _range_of(cells.values)
            return cls(
                {cells.kind},
                dict(cells.markers),
                proofs=dict(cells.proofs),
                emptied=dict(cells.emptied),
                extent=extent,
                has_gaps=has_gaps,
                has_sas_zeros=_has_sas_zeros(cells.values, extent, declaration),
            )
        most = None if declaration.identifier else _MOST_SPELLINGS
        contents, counts = cls(most=most, emptied=dict(cells.emptied), has_text=True), cells.counts
        if cells.categories is not None and declaration.fitted_as_text is not False:
            contents.most, contents.is_ordered = None, cells.is_ordered
            contents.categories = dict(zip(cells.spellings.to_pylist(), cells.categories, strict=True))
            used = zip(contents.categories.items(), counts.tolist(), strict=False)
            contents.words = {word: n for (word, level), n in used if n and isinstance(level, str)}
            return contents
        every = Style.WORD if declaration.identifier else numerals.styles(cells.spellings)
        styles = np.where(counts > 0, every, -1)  # Other chunks may be the only ones with a spelling.

        def counted(chosen: Array) -> dict[str, int]:
            places = np.flatnonzero(chosen)[:most]
            spellings = cells.spellings if len(places) == len(chosen) else cells.spellings.take(places)
            return dict(zip(spellings.to_pylist(), counts[places].tolist(), strict=True))

        contents.words = counted(styles == Style.WORD)
        if (is_numeral := styles > Style.WORD).any():
            contents.numerals, contents.doubtful = counted(is_numeral), set(counted(styles == Style.EITHER))
            for mark, style in MARK_STYLES.items():
                if (styles == style).any():
                    contents.proofs[mark] = cells.spellings[int(np.argmax(styles == style))].as_py()
        return contents

    @property
    def is_cut_short(self) -> bool:
        """Whether there may be more spellings than were kept."""
        return self.most is not None and max(len(self.words), len(self.numerals)) >= self.most

    def __add__(self, other: Contents) -> Contents:
        self.kinds |= other.kinds
        add(self.emptied, other.emptied)
        self.extent += other.extent
        self.has_gaps |= other.has_gaps
        self.has_sas_zeros |= other.has_sas_zeros
        self.has_text |= other.has_text
        self.is_ordered |= other.is_ordered
        for mine, theirs in ((self.words, other.words), (self.numerals, other.numerals)):
            if self.most is None or len(mine) < self.most:
                add(mine, theirs)
        self.proofs = other.proofs | self.proofs
        if len(self.doubtful) < _MOST_SPELLINGS:
            self.doubtful |= other.doubtful
        if other.categories is not None:
            self.categories = _united(self.categories or {}, other.categories)
        return self


def _range_of(values: Array) -> tuple[Extent, bool]:
    """The extent of the filled cells, and whether any is empty."""
    values = np.ascontiguousarray(values)  # A strided column is slow to read, and it is read twice below.
    if not len(values):
        return Extent(), False
    if not np.isnan(low := values.min()):
        return Extent(float(low), float(values.max())), False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return Extent() if np.isnan(low) else Extent(float(low), float(high)), True


def _has_sas_zeros(values: Array, extent: Extent, declaration: Declaration) -> bool:
    """Whether the column holds 5.4e-79, which is how pandas reads a zero from a SAS transport file.

    Without negative values it would be the minimum. With them, finding it takes a pass over the column,
    which is spared for a plain slope, where so small a number does no harm.
    """
    is_slope = declaration.is_amount and not (
        declaration.calculated or declaration.compared or declaration.named or declaration.labelled
    )
    if extent.low >= 0 or is_slope:
        return bool(numerals.is_sas_zero(extent.low))
    return bool(numerals.is_sas_zero(values).any())


def _united(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The categories of two chunks. If each sorted the ones that it happened to hold, the union is sorted."""
    both = first | second
    if first and list(first) != list(second):
        with suppress(TypeError):
            if all(list(part.values()) == sorted(part.values()) for part in (first, second)):
                return dict(sorted(both.items(), key=lambda item: item[1]))
    return both
