"""Lets a text cite a table or a figure before anyone knows its number.

    Paragraph(words("results.models", table=cite_table("models")))  # "… in every model ({table})."

A citation may stand in a paragraph, a list's item, a table's note or a figure's caption. If its target is
not in the document, a citation in brackets is dropped with them, and another reads "a table not shown".
In Korean, follow it with a particle that does not vary (에, 의) or put it in brackets.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

# Between two non-characters, which `printable` removes from all users' text: none of it can pass for this.
_CITATION = re.compile(
    "(?P<opening> ?\\()?(?P<mark>\ufffe(?P<kind>table|figure):[0-9a-f]*\uffff)(?(opening)\\))"
)


def cite_table(key: str) -> str:
    """Stands for the label of the table with this `key`, such as "Table 2"."""
    return _mark("table", key)


def cite_figure(name: str) -> str:
    """Stands for the label of the chart with this `name`, such as "Figure 1"."""
    return _mark("figure", name)


def resolved(text: str, labels: Mapping[str, str], absent: Callable[[str], str]) -> str:
    """Replace each citation by its label. `absent` words a "table" or "figure" that is not in `labels`."""

    def label(found: re.Match[str]) -> str:
        if found["mark"] in labels:
            return found[0].replace(found["mark"], labels[found["mark"]])
        return "" if found["opening"] else absent(found["kind"])

    return _CITATION.sub(label, text)


def _mark(kind: str, name: str) -> str:
    return f"\ufffe{kind}:{name.encode(errors='replace').hex()}\uffff"
