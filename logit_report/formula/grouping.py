"""Takes the random intercept, `(1 | site)`, out of a formula."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from logit_report.support.questions import Answer, Question, refusal

_PIECE = re.compile(r"""'[^']*'|"[^"]*"|(?P<opening>(?:\w\s*)?\(|[{\[])|(?P<closing>[)}\]])|\|""")
_COLUMN = re.compile(r"v\d+_")


def split_group(predictors: str, restore: Callable[[str], str]) -> tuple[str, str | None]:
    """The other terms, and the group's alias. `restore` puts the columns' names back, for messages."""
    spans = list(_bracketed_bars(predictors))
    if not spans:
        return predictors, None
    groups = [_group(restore(predictors[start:end]), predictors[start:end]) for start, end in spans]
    start, end = spans[0]
    written = restore(predictors[start:end])
    if len(groups) > 1:
        raise refusal("several_intercepts", count=len(groups), term=written)
    before, after = predictors[:start].strip(), predictors[end:].strip()
    if before[-1:] not in ("", "+") or after[:1] not in ("", "+", "-"):
        raise refusal("misplaced_bar")
    rest = f"{before[:-1]} {after}" if before else after.removeprefix("+")
    return rest.strip() or "1", groups[0]


def _bracketed_bars(text: str) -> Iterator[tuple[int, int]]:
    """Find the start and end of the brackets around each |. Inside a function, | means "or" instead."""
    opened: list[re.Match[str]] = []
    calls, has_bar = 0, False
    for piece in _PIECE.finditer(text):
        if piece["opening"]:
            opened.append(piece)
            calls += piece[0] != "("
        elif piece["closing"] and opened:
            opening = opened.pop()
            calls -= opening[0] != "("
            if has_bar and not opened:
                yield opening.start(), piece.end()
                has_bar = False
        elif piece[0] == "|" and not calls:
            if len(opened) != 1:
                raise refusal("misplaced_bar")
            has_bar = True


def _group(written: str, term: str) -> str:
    effects, _, group = (side.strip() for side in term[1:-1].partition("|"))
    if group.startswith("|"):
        reason = "double_bar"
    elif effects != "1":
        reason = "random_slope"
    elif re.search(r"[/:*+]|%in%", group):
        reason = "nested_groups"
    elif not _COLUMN.fullmatch(group):
        reason = "group_not_a_column"
    else:
        return group
    advice = Question(reason, answer=Answer("cluster"))
    raise refusal("unusable_term", term=written, advice=advice)
