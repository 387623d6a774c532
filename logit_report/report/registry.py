"""Every table, figure and section, under the name that users ask for it by.

Each is registered once, by a decorator on the function that builds it:

    @TABLES.register("influence", needs=[Need.INFLUENCE])
    def influence_table(context: Context) -> Table: ...

The methods of a fit, the command's lists, the offer of a loaded model and the refusal of a choice that
would change nothing all follow from that registration.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from logit_report.errors import require_choice
from logit_report.estimation.gaps import Need
from logit_report.report.document.chart import Chart
from logit_report.report.document.elements import Element
from logit_report.report.document.table import Table

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

RATIOS = ("interval", "digits")  # Whatever shows odds ratios honours these choices.
ESTIMATES = (*RATIOS, "style")  # A table that can list coefficients also honours a style.


@dataclass(frozen=True)
class Part(Generic[T]):
    """One registration. `Registry.register` explains the fields."""

    name: str
    build: Callable[..., T]
    honours: Collection[str]
    needs: Sequence[Need]
    needs_rows: bool
    place: float
    each: Callable[[Any], Mapping[str, Any]] | None


class Registry(Mapping[str, Part[T]]):
    """The parts of one kind, in the order of their places.

    The modules of `folders`, which lie beside this file, are imported only when a name is not yet known or
    all names are wanted. So a new module needs no mention elsewhere, and one table does not load the rest.
    """

    def __init__(self, kind: str, folders: Sequence[str]) -> None:
        self.kind = kind
        self._folders = folders
        self._parts: dict[str, Part[T]] = {}

    def register(
        self,
        name: str,
        *,
        honours: Collection[str] = (),
        needs: Sequence[Need] = (),
        needs_rows: bool = True,
        place: float = 0,
        each: Callable[[Any], Mapping[str, Any]] | None = None,
    ) -> Callable[[F], F]:
        """A decorator for the function that builds the part from a context.

        Args:
            name: What users ask for. A section's title is `section.NAME` in the catalogue.
            honours: The choices that change it. Any other request, in the sense of `choices.py`, is refused.
            needs: What the fit must provide. Otherwise a table or figure is refused, and a section
                holds only the reason. A figure of probabilities gets a warning in a case-control study.
            needs_rows: False if a loaded model can give it too.
            place: Sections and findings stand in rising order of this.
            each: For a family, which has a name such as "probability:VARIABLE". It gives the members by
                what follows the colon, and the function takes a member as its second argument.
        """

        def add(build: F) -> F:
            self._parts[name.partition(":")[0]] = Part(name, build, honours, needs, needs_rows, place, each)
            return build

        return add

    def named(self, name: str, keyword: str = "name") -> Part[T]:
        """The part that a user asked for with this keyword, or a refusal that lists the names."""
        family = name.partition(":")[0] if isinstance(name, str) else None
        if family not in self or (family != name and not self[family].each):
            require_choice(keyword, name, self.names)
        return self[str(family)]

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.values()]

    def __getitem__(self, name: str) -> Part[T]:
        return self._parts[name] if name in self._parts else self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._all(), key=lambda name: (self._parts[name].place, name)))

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, Part[T]]:
        for folder in self._folders:
            _import_modules(folder)
        return self._parts


@cache
def _import_modules(folder: str) -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).with_name(folder))]):
        importlib.import_module(f"{__package__}.{folder}.{module.name}")


def honoured_by(parts: Iterable[Part[Any]]) -> set[str]:
    return {choice for part in parts for choice in part.honours}


# These are built from a `Context`.
TABLES: Registry[Table] = Registry("table", ["sections", "tables", "paper"])
FIGURES: Registry[Chart | None] = Registry("figure", ["sections", "tables", "paper"])
SECTIONS: Registry[Iterable[Element]] = Registry("section", ["sections"])  # An empty one is left out.
FINDINGS: Registry[Iterable[str]] = Registry("finding", ["sections"])  # They join the summary.
# With an exposure, the report has these sections, and any other only if it is asked for.
EXPOSURE_SECTIONS: Registry[Iterable[Element]] = Registry("section", ["paper"])

# These are built from an evaluation's `Page`.
EVALUATION_TABLES: Registry[Table] = Registry("table", ["evaluation"])
EVALUATION_FIGURES: Registry[Chart] = Registry("figure", ["evaluation"])
