"""Respells advice, which names options as Python does, so that it can be pasted where the user works.

`method='firth'` becomes `--method firth` in the command, and `method = "firth"` in a study file.
"""

from __future__ import annotations

import ast
import re
import shlex
from typing import Any

from logit_report.cli.declarations import OPTIONS
from logit_report.support.questions import Answer, Spell

_TEXT = r"""'[^']*'|"[^"]*\""""
_LITERAL = (
    rf"""{_TEXT}|\d+(?:\.\d+)?(?:e[-+]?\d+)?|(?:True|False)\b|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\{{[^{{}}]*\}}"""
)
_CALL = r"\w\([^()]*\)"  # A keyword within a call, as in rcs(x, 4, reference=25), is no option.
_KEYWORD = rf"{_CALL}|(?<![\w'(-])(?P<name>{'|'.join(OPTIONS)})=(?P<value>{_LITERAL})?"


def respelt(message: str, spell: Spell) -> str:
    def replacement(found: re.Match[str]) -> str:
        if not found["name"]:
            return found[0]
        try:
            return spell(Answer(found["name"], ast.literal_eval(found["value"] or "...")))
        except (ValueError, SyntaxError):
            return f"{spell(Answer(found['name']))} {found['value']}"

    return re.sub(_KEYWORD, replacement, message)


def options_named(message: str) -> list[str]:
    return [found["name"] for found in re.finditer(_KEYWORD, message) if found["name"]]


def as_flag(answer: Answer) -> str:
    flag = "--" + answer.option.replace("_", "-")
    if answer.value is True or answer.value is ...:
        return flag
    return " ".join(f"{flag} {quoted(argument)}" for argument in _arguments(answer)) or flag


def quoted(argument: str) -> str:
    """Quote for a shell: in double quotes where those will do, since Windows knows no others."""
    if re.fullmatch(r"[\w.,=+:/-]+", argument):
        return argument
    return shlex.quote(argument) if re.search(r'["$`\\!]', argument) else f'"{argument}"'


def _arguments(answer: Answer) -> list[str]:
    """Return one argument for each time that the flag is given."""
    value = answer.value
    if isinstance(value, dict):
        between = ": " if answer.option == "subset" else "="
        return [f"{key}{between}{_joined(item)}" for key, item in value.items()]
    if isinstance(value, list) and value and (isinstance(value[0], list) or answer.option == "subset"):
        return list(map(_joined, value))
    return [_joined(value)]


def _joined(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(f'"{text}"' if "," in text else text for text in map(_joined, value))
    return "..." if value is ... else str(value)
